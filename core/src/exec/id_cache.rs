//! Remembers an answer for each node id, so that a name is matched once and not once a leaf.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

const PAGE: usize = 256;

/// Filled as ids are met, which is how patterns cover names that are first seen later. Threads
/// that race to fill an entry compute the same answer.
#[derive(Debug)]
pub(crate) struct IdCache(Box<[OnceLock<Box<[AtomicU32; PAGE]>>]>);

impl IdCache {
    pub(crate) fn new() -> IdCache {
        IdCache((0..PAGE).map(|_| OnceLock::new()).collect())
    }

    #[inline]
    pub(crate) fn get(&self, id: u16) -> Option<u32> {
        let page = self.0[usize::from(id) / PAGE].get()?;
        page[usize::from(id) % PAGE].load(Relaxed).checked_sub(1)
    }

    pub(crate) fn set(&self, id: u16, answer: u32) {
        let new_page = || Box::new([const { AtomicU32::new(0) }; PAGE]);
        let page = self.0[usize::from(id) / PAGE].get_or_init(new_page);
        page[usize::from(id) % PAGE].store(answer + 1, Relaxed);
    }

    /// A yes or no, which `decide` gives the first time.
    #[inline]
    pub(crate) fn holds(&self, id: u16, decide: impl FnOnce() -> bool) -> bool {
        if let Some(answer) = self.get(id) {
            return answer != 0;
        }
        let answer = decide();
        self.set(id, answer.into());
        answer
    }

    /// The ids that have an answer.
    pub(crate) fn ids(&self) -> impl Iterator<Item = u16> + '_ {
        (0..=u16::MAX).filter(|&id| self.get(id).is_some())
    }
}
