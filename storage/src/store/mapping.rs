//! Reads slots in place, through a few large read-only mappings.
//!
//! A slice of a mapping is sound while nothing writes those bytes and the file keeps them:
//!
//! - Other processes: a writer holds an exclusive lock on the file and a reader a shared one, for
//!   as long as any slot exists. A program that ignores the lock is outside what can be promised.
//! - This process: it writes only to free pages, and cuts only free pages off the file. A [`Mapped`]
//!   lives in the slot that owns its pages, and they are freed only when that slot is dropped.
//! - A slot is touched only after a system call has read all of it, so it lies inside the file.
//!   Pages of a mapping beyond the file's end are never touched.
//! - Giving pages back to the system counts as writing them. So a slice lives only as long as a
//!   [`Borrow`], and pages are given back only with a [`NoBorrows`]; each excludes the other.
#![allow(unsafe_code)]

use std::cell::OnceCell;
use std::collections::hash_map::Entry;
use std::fs::File;
use std::sync::{Arc, LazyLock, PoisonError};

use crossbeam::sync::{ShardedLock, ShardedLockReadGuard, ShardedLockWriteGuard};
use foldhash::HashMap;
use memmap2::{MmapOptions, MmapRaw};
use parking_lot::Mutex;

use super::pages::PAGE;

const SEGMENT: u64 = 256 << 20;

/// Segments overlap by the largest part that is mapped, so that none is cut in two.
const OVERLAP: u64 = 64 << 10;

/// One for all files, since a leaf's planes may be in several. Each thread reads a shard of its
/// own. No writer ever waits for it, so a thread may hold two borrows.
static BORROWS: LazyLock<ShardedLock<()>> = LazyLock::new(ShardedLock::default);

/// Lets its thread hold slices of mappings. It costs nothing until it is first used for one.
pub(crate) struct Borrow(OnceCell<ShardedLockReadGuard<'static, ()>>);

/// Proof that no thread holds a slice of a mapping.
pub struct NoBorrows {
    _guard: ShardedLockWriteGuard<'static, ()>,
}

/// The mappings of one file, made on first use.
#[derive(Default)]
pub(super) struct Segments(Mutex<HashMap<u64, Arc<MmapRaw>>>);

/// The words of one slot, in a mapping.
pub struct Mapped {
    segment: Arc<MmapRaw>,
    /// Both in words.
    start: u32,
    len: u32,
}

impl Borrow {
    #[inline]
    pub(crate) fn new() -> Borrow {
        Borrow(OnceCell::new())
    }
}

impl NoBorrows {
    /// Unless some thread holds a [`Borrow`] at each of many tries. One lasts microseconds.
    pub(crate) fn soon() -> Option<NoBorrows> {
        const TRIES: usize = 1000;
        let try_once = |_| BORROWS.try_write().inspect_err(|_| std::thread::yield_now()).ok();
        (0..TRIES).find_map(try_once).map(|guard| NoBorrows { _guard: guard })
    }
}

impl Segments {
    /// `offset` and `len` are whole words.
    pub(super) fn slot(&self, file: &File, offset: u64, len: usize) -> Option<Mapped> {
        // Elsewhere a mapping cannot be longer than its file.
        if len as u64 > OVERLAP || !cfg!(unix) {
            return None;
        }
        let number = offset / SEGMENT;
        let segment = match self.0.lock().entry(number) {
            Entry::Occupied(known) => Arc::clone(known.get()),
            Entry::Vacant(new) => {
                let mut options = MmapOptions::new();
                options.offset(number * SEGMENT).len((SEGMENT + OVERLAP) as usize);
                Arc::clone(new.insert(Arc::new(options.map_raw_read_only(file).ok()?)))
            }
        };
        Some(Mapped { segment, start: (offset % SEGMENT / 4) as u32, len: len as u32 / 4 })
    }

    pub(super) fn release(&self, quiet: &NoBorrows) {
        self.0.lock().values().for_each(|segment| release(segment, 0, segment.len(), quiet));
    }
}

impl Mapped {
    #[inline]
    pub(super) fn words<'a>(&'a self, borrow: &'a Borrow) -> &'a [u32] {
        borrow.0.get_or_init(|| BORROWS.read().unwrap_or_else(PoisonError::into_inner));
        // SAFETY: the range is aligned and inside the segment, which `self` keeps mapped. The top
        // of the file argues that its bytes exist and do not change while `borrow` lives.
        unsafe { std::slice::from_raw_parts(self.first(), self.len as usize) }
    }

    /// Reads the pages in, and returns whether that worked. It fails where touching one would raise
    /// SIGBUS, and where the system cannot do it.
    pub(super) fn populate(&self) -> bool {
        #[cfg(target_os = "linux")]
        {
            let (start, len) = self.pages();
            self.segment.advise_range(memmap2::Advice::PopulateRead, start, len).is_ok()
        }
        #[cfg(not(target_os = "linux"))]
        false
    }

    /// One word, with no borrow.
    #[inline(always)]
    pub(super) fn word(&self, index: usize) -> u32 {
        assert!(index < self.len as usize, "the word is in its slot");
        // SAFETY: the word is aligned and mapped, and no reference to it is made. If its page is
        // just being given back, the read faults it in again with the same bytes.
        unsafe { self.first().add(index).read_volatile() }
    }

    pub(super) fn release(&self, quiet: &NoBorrows) {
        let (start, len) = self.pages();
        release(&self.segment, start, len, quiet);
    }

    /// The bytes of the segment from the start of its first page.
    fn pages(&self) -> (usize, usize) {
        let start = self.start as usize * 4;
        let before = start % PAGE as usize;
        (start - before, before + self.len as usize * 4)
    }

    #[inline(always)]
    fn first(&self) -> *const u32 {
        self.segment.as_ptr().cast::<u32>().wrapping_add(self.start as usize)
    }
}

/// Drops pages from this process. The next read gets them from the file again.
#[cfg_attr(not(unix), allow(unused_variables))]
fn release(segment: &MmapRaw, start: usize, len: usize, _: &NoBorrows) {
    #[cfg(unix)]
    // SAFETY: nothing borrows the mapping. It is shared and read-only, so the pages come back with
    // the same bytes.
    let _ =
        unsafe { segment.unchecked_advise_range(memmap2::UncheckedAdvice::DontNeed, start, len) };
}
