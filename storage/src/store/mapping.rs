//! Reads slots in place, through a few large read-only mappings.
//!
//! A slice of a mapping is sound while nothing writes those bytes and the file keeps them:
//!
//! - Other processes: a writer holds an exclusive lock on the file and a reader a shared one, for
//!   as long as any slot exists. A program that ignores the lock is outside what can be promised.
//! - This process: it writes only to free pages and never shortens the file. A [`Mapped`] lives in
//!   the slot that owns its pages, and they are freed only when that slot is dropped.
//! - A slot is mapped only after all of it was read with `pread`, so it lies inside the file. Pages
//!   of a mapping beyond the file's end are never touched.
#![allow(unsafe_code)]

use std::collections::hash_map::Entry;
use std::fs::File;
use std::sync::Arc;

use foldhash::HashMap;
use memmap2::{MmapOptions, MmapRaw};
use parking_lot::Mutex;

const SEGMENT: u64 = 256 << 20;
/// Segments overlap by the largest plane, so that none is cut in two.
const OVERLAP: u64 = 64 << 10;

/// The mappings of one file, made on first use.
#[derive(Default)]
pub(super) struct Segments(Mutex<HashMap<u64, Arc<MmapRaw>>>);

/// The bytes of one slot, in a mapping.
pub struct Mapped {
    segment: Arc<MmapRaw>,
    start: usize,
    len: usize,
}

impl Segments {
    pub(super) fn slot(&self, file: &File, offset: u64, len: usize) -> Option<Mapped> {
        // Elsewhere a mapping cannot be longer than its file.
        if len as u64 > OVERLAP || !cfg!(unix) {
            return None;
        }
        let (number, start) = (offset / SEGMENT, (offset % SEGMENT) as usize);
        let segment = match self.0.lock().entry(number) {
            Entry::Occupied(known) => Arc::clone(known.get()),
            Entry::Vacant(new) => {
                let mut options = MmapOptions::new();
                options.offset(number * SEGMENT).len((SEGMENT + OVERLAP) as usize);
                Arc::clone(new.insert(Arc::new(options.map_raw_read_only(file).ok()?)))
            }
        };
        Some(Mapped { segment, start, len })
    }

    pub(super) fn release(&self) {
        self.0.lock().values().for_each(|segment| release(segment, 0, segment.len()));
    }
}

impl Mapped {
    #[inline]
    pub(super) fn bytes(&self) -> &[u8] {
        // SAFETY: the range is inside the segment, which `self` keeps mapped. The top of the file
        // argues that its bytes exist and do not change.
        unsafe { std::slice::from_raw_parts(self.segment.as_ptr().add(self.start), self.len) }
    }

    pub(super) fn release(&self) {
        release(&self.segment, self.start, self.len);
    }
}

/// Drops pages from this process. The next read gets them from the file again.
#[cfg_attr(not(unix), allow(unused_variables))]
fn release(segment: &MmapRaw, start: usize, len: usize) {
    #[cfg(unix)]
    // SAFETY: the mapping is shared and read-only, so the pages come back with the same bytes.
    let _ =
        unsafe { segment.unchecked_advise_range(memmap2::UncheckedAdvice::DontNeed, start, len) };
}
