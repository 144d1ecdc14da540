//! Masks that live for one handshake.
//!
//! It takes hundreds. Given back to the allocator, their pages would go to the system, and be
//! faulted in again for the next.

use std::cell::RefCell;
use std::ops::{Deref, DerefMut};

use voxherd_kernels::Mask;

/// 2 MiB for each thread.
const MAX_SPARE: usize = 512;

thread_local! {
    static SPARE: RefCell<Vec<Box<Mask>>> = const { RefCell::new(Vec::new()) };
}

/// A mask that its thread uses again. It is `None` only while it is dropped.
pub(super) struct Scratch(Option<Box<Mask>>);

impl Scratch {
    /// A mask with any cells in it, to write over.
    pub(super) fn dirty() -> Scratch {
        Scratch(Some(SPARE.with_borrow_mut(Vec::pop).unwrap_or_else(bytemuck::zeroed_box)))
    }

    #[inline]
    pub(super) fn unless_empty(self) -> Option<Scratch> {
        (!self.is_empty()).then_some(self)
    }
}

impl Deref for Scratch {
    type Target = Mask;

    #[inline]
    fn deref(&self) -> &Mask {
        self.0.as_deref().expect("it is not dropped")
    }
}

impl DerefMut for Scratch {
    #[inline]
    fn deref_mut(&mut self) -> &mut Mask {
        self.0.as_deref_mut().expect("it is not dropped")
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        SPARE.with_borrow_mut(|spare| {
            if spare.len() < MAX_SPARE {
                spare.extend(self.0.take());
            }
        });
    }
}
