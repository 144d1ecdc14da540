//! Finds where a VoxelManip keeps its cells. That is no supported interface and has moved between
//! releases, so it is found by trying, with reads that cannot fault.

use std::ffi::c_void;

use voxherd::CellPos;

use crate::Block;

const WORD: usize = size_of::<usize>();
/// Lua's object is a flag and up to two pointers.
const OBJECT_WORDS: usize = 3;
const MANIP_WORDS: usize = 8;

/// A userdata points to Lua's object, that to the manipulator, and that to the cells.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    manip_word: usize,
    cells_word: usize,
}

impl Layout {
    /// The one layout under which a VoxelManip of the mapblock at `corner` holds `expected`.
    pub(crate) fn find(userdata: usize, corner: CellPos, expected: &Block) -> Option<Layout> {
        let word = |address: usize, number: usize| {
            let bytes = peek(address.checked_add(number * WORD)?, WORD)?;
            Some(usize::from_ne_bytes(bytes.try_into().ok()?))
        };
        let cells = Vec::from_iter(expected.iter().flat_map(|cell| {
            let [first, second] = cell.node.to_ne_bytes();
            [first, second, cell.light, cell.param2]
        }));
        let corner = corner.to_array().map(|part| (part as i16).to_ne_bytes()).concat();
        let object = word(userdata, 0)?;
        let mut found = Vec::new();
        for manip_word in 0..OBJECT_WORDS {
            // Its area follows its table of methods. Without this test, any pointer to a little
            // before the manipulator would match too.
            let has_area = |&manip: &usize| {
                peek(manip.saturating_add(WORD), corner.len()).is_some_and(|it| it == corner)
            };
            let Some(manip) = word(object, manip_word).filter(has_area) else { continue };
            for cells_word in 0..MANIP_WORDS {
                let held = word(manip, cells_word).and_then(|address| peek(address, cells.len()));
                if held.is_some_and(|held| held == cells) {
                    found.push(Layout { manip_word, cells_word });
                }
            }
        }
        found.first().copied().filter(|_| found.len() == 1)
    }

    /// The cells of a VoxelManip; null if it has none.
    ///
    /// # Safety
    /// `userdata` is the payload of a live VoxelManip of the program that the layout was found in.
    pub(crate) unsafe fn cells(self, userdata: *const c_void) -> *mut c_void {
        [0, self.manip_word, self.cells_word].into_iter().fold(userdata.cast_mut(), |at, word| {
            if at.is_null() {
                return at;
            }
            // SAFETY: `find` has shown that each of these objects has a pointer at this place.
            unsafe { at.cast::<*mut c_void>().add(word).read() }
        })
    }
}

/// Bytes of this process's memory, or `None` if they are not all readable.
#[cfg(target_os = "linux")]
fn peek(address: usize, count: usize) -> Option<Vec<u8>> {
    use std::os::unix::fs::FileExt;

    let mut bytes = vec![0; count];
    let memory = std::fs::File::open("/proc/self/mem").ok()?;
    memory.read_exact_at(&mut bytes, address as u64).ok().map(|()| bytes)
}

/// With no safe way to try a read, the mod uses the supported interface.
#[cfg(not(target_os = "linux"))]
fn peek(_: usize, _: usize) -> Option<Vec<u8>> {
    None
}
