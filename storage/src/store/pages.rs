//! A file as runs of pages that are written once, and free again when their owner is dropped.

use std::io::ErrorKind;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bytemuck::{Pod, Zeroable};
use parking_lot::Mutex;

use super::space::Space;
use super::{Disk, Part, StoreError};

/// A write never shares a page with bytes that must survive it.
pub(super) const PAGE: u64 = 4096;
const MAX_BYTES: usize = 2 << 30;
/// No file is this long, so no sum of pages overflows.
const MAX_PAGES: u64 = 1 << 50;

/// Where some bytes are, with their CRC-32. A checksum lives in whatever points to the data.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Extent {
    pub(super) page: u64,
    pub(super) len: u32,
    pub(super) crc: u32,
}

impl Extent {
    /// The pages of one copy.
    pub(super) fn pages(self) -> u64 {
        u64::from(self.len).div_ceil(PAGE).max(1)
    }

    /// Whether a store can have written it.
    pub(super) fn is_possible(self) -> bool {
        self.page < MAX_PAGES && self.len as usize <= MAX_BYTES
    }
}

/// One file of a store.
pub(super) struct Pages {
    pub(super) disk: Arc<dyn Disk>,
    part: Part,
    /// `None` unless the store is open to write.
    space: Mutex<Option<Space>>,
    /// Shared by both files. After a failed sync nobody knows what is on the disk.
    failed: Arc<AtomicBool>,
}

/// Owns a run of pages.
pub(super) struct Run {
    pub(super) pages: Arc<Pages>,
    pub(super) extent: Extent,
}

impl Pages {
    /// The index and the leaves.
    pub(super) fn of(disk: &Arc<dyn Disk>) -> [Arc<Pages>; 2] {
        let failed = Arc::<AtomicBool>::default();
        [Part::Index, Part::Leaves].map(|part| {
            Arc::new(Pages {
                disk: Arc::clone(disk),
                part,
                space: Mutex::new(None),
                failed: Arc::clone(&failed),
            })
        })
    }

    /// The index holds everything twice, since one lost record would cost the whole store.
    fn copies(&self) -> u64 {
        if self.part == Part::Index { 2 } else { 1 }
    }

    fn span(&self, extent: Extent) -> u64 {
        extent.pages() * self.copies()
    }

    pub(super) fn offset(&self, extent: Extent, copy: u64) -> u64 {
        extent.page.saturating_add(copy * extent.pages()).saturating_mul(PAGE)
    }

    pub(super) fn overlap(&self) -> StoreError {
        StoreError::damaged(self.part.file_name(), "two records claim the same pages")
    }

    /// Lets the file be written, from page `first` on, wherever `used` is not.
    pub(super) fn allow_writes(
        &self,
        first: u64,
        used: impl Iterator<Item = Extent>,
    ) -> Result<(), StoreError> {
        let used = used.map(|extent| (extent.page, self.span(extent))).collect();
        *self.space.lock() = Some(Space::around(first, used).ok_or_else(|| self.overlap())?);
        Ok(())
    }

    pub(super) fn forbid_writes(&self) {
        *self.space.lock() = None;
    }

    /// From now on, no page before the end of what is in use is written, nor some after it. What is
    /// written there can then be written again at the start, even if it has grown a little.
    pub(super) fn write_only_after_end(&self) {
        if let Some(space) = self.space.lock().as_mut() {
            space.skip_to(space.end() + space.end() / 8 + 64);
        }
    }

    /// The page after the last that is in use.
    pub(super) fn end(&self) -> Option<u64> {
        self.space.lock().as_ref().map(Space::end)
    }

    /// Writes `bytes` to free pages.
    pub(super) fn write(self: &Arc<Pages>, bytes: &[u8]) -> Result<Run, StoreError> {
        let run = self.take_for(bytes)?;
        for copy in 0..self.copies() {
            self.write_taken(run.extent.page + copy * run.extent.pages(), bytes)?;
        }
        Ok(run)
    }

    /// Free pages that `bytes` are to be written to.
    pub(super) fn take_for(self: &Arc<Pages>, bytes: &[u8]) -> Result<Run, StoreError> {
        if bytes.len() > MAX_BYTES {
            return Err(StoreError::TooLarge(bytes.len()));
        }
        self.take(Extent { page: 0, len: bytes.len() as u32, crc: crc32fast::hash(bytes) })
    }

    /// Gives an extent free pages.
    pub(super) fn take(self: &Arc<Pages>, mut extent: Extent) -> Result<Run, StoreError> {
        self.check_sound()?;
        let mut space = self.space.lock();
        extent.page = space.as_mut().ok_or(StoreError::ReadOnly)?.take(self.span(extent));
        Ok(Run { pages: Arc::clone(self), extent })
    }

    /// Writes to pages that were taken.
    pub(super) fn write_taken(&self, page: u64, bytes: &[u8]) -> Result<(), StoreError> {
        // Only now: another thread may have failed a commit and freed these very pages.
        self.check_sound()?;
        self.overwrite(page * PAGE, bytes)
    }

    pub(super) fn overwrite(&self, offset: u64, bytes: &[u8]) -> Result<(), StoreError> {
        self.disk.write(self.part, offset, bytes).map_err(StoreError::io("write", self.part))
    }

    /// One copy of an extent's bytes, or what is wrong with it.
    pub(super) fn read(&self, extent: Extent, copy: u64) -> Result<Vec<u8>, String> {
        self.check_length(extent)?;
        let mut bytes = vec![0; extent.len as usize];
        self.read_into(self.offset(extent, copy), extent.crc, &mut bytes).map(|()| bytes)
    }

    /// A length is not taken on trust, though it passed a checksum.
    pub(super) fn check_length(&self, extent: Extent) -> Result<(), String> {
        let is_longer = || self.disk.len(self.part).is_ok_and(|len| len < extent.len.into());
        if !extent.is_possible() || extent.len > 1 << 20 && is_longer() {
            return Err(self.cut_short(self.offset(extent, 0), extent.len as usize));
        }
        Ok(())
    }

    /// Fills `bytes` from `offset`, or says what is wrong with them.
    pub(super) fn read_into(&self, offset: u64, crc: u32, bytes: &mut [u8]) -> Result<(), String> {
        let file = self.part.file_name();
        match self.disk.read(self.part, offset, bytes) {
            Ok(()) if crc32fast::hash(bytes) == crc => Ok(()),
            Ok(()) => Err(format!("the checksum is wrong at byte {offset} of {file}")),
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => {
                Err(self.cut_short(offset, bytes.len()))
            }
            Err(error) => Err(format!("byte {offset} of {file} cannot be read: {error}")),
        }
    }

    fn cut_short(&self, offset: u64, len: usize) -> String {
        let end = offset.saturating_add(len as u64);
        format!("{} is cut short before byte {end}", self.part.file_name())
    }

    pub(super) fn sync(&self) -> Result<(), StoreError> {
        self.check_sound()?;
        self.disk
            .sync(self.part)
            .map_err(StoreError::io("sync", self.part))
            .inspect_err(|_| self.fail())
    }

    pub(super) fn fail(&self) {
        self.failed.store(true, Ordering::SeqCst);
    }

    pub(super) fn check_sound(&self) -> Result<(), StoreError> {
        if self.failed.load(Ordering::SeqCst) { Err(StoreError::Failed) } else { Ok(()) }
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        if let Some(space) = self.pages.space.lock().as_mut() {
            space.give(self.extent.page, self.pages.span(self.extent));
        }
    }
}
