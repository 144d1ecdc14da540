//! Masks on the heap: aligned, shared until one is written, and used again once freed.
//!
//! An allocator gives a run of freed masks back to the system, and faulting a page in again costs
//! many times what filling it does.

use std::cell::RefCell;
use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, PoisonError};

use triomphe::Arc;

use crate::{Mask, Simd};

/// Spare masks go between a thread and the common stock this many at a time.
const HANDFUL: usize = 64;

/// 16 MiB: about what a round of the engine replaces.
const MAX_STOCK: usize = 4096;

/// No vector load spans two cache lines.
#[repr(align(64))]
struct Aligned(Mask);

/// Masks are mostly made on one thread and freed on another.
static STOCK: Mutex<Vec<Arc<Aligned>>> = Mutex::new(Vec::new());

thread_local! {
    /// The last in is the first out, being the likeliest to be cached.
    static SPARE: RefCell<Vec<Arc<Aligned>>> = const { RefCell::new(Vec::new()) };
}

/// A mask on the heap. A clone shares it until one of the two is written.
#[derive(Clone)]
pub struct MaskBuf {
    /// `None` only while it is dropped.
    shared: Option<Arc<Aligned>>,
}

impl MaskBuf {
    /// A mask with any cells in it, to write over.
    pub fn dirty() -> MaskBuf {
        let spare = SPARE.try_with(|spare| take(&mut spare.borrow_mut())).ok().flatten();
        MaskBuf { shared: Some(spare.unwrap_or_else(|| Arc::new(Aligned(Mask::EMPTY)))) }
    }

    /// A mask with no cell.
    pub fn empty() -> MaskBuf {
        let mut mask = MaskBuf::dirty();
        mask.0.fill(0);
        mask
    }

    /// A mask with every cell.
    pub fn full() -> MaskBuf {
        let mut mask = MaskBuf::dirty();
        mask.0.fill(!0);
        mask
    }

    /// Whether both are one mask.
    pub fn is_same(&self, other: &MaskBuf) -> bool {
        std::ptr::eq::<Mask>(&**self, &**other)
    }
}

fn take(spare: &mut Vec<Arc<Aligned>>) -> Option<Arc<Aligned>> {
    if spare.is_empty() {
        let mut stock = STOCK.lock().unwrap_or_else(PoisonError::into_inner);
        let left = stock.len().saturating_sub(HANDFUL);
        spare.extend(stock.drain(left..));
    }
    spare.pop()
}

fn give(spare: &mut Vec<Arc<Aligned>>, mask: Arc<Aligned>) {
    if spare.len() == 2 * HANDFUL {
        let oldest = spare.drain(..HANDFUL);
        let mut stock = STOCK.lock().unwrap_or_else(PoisonError::into_inner);
        if stock.len() < MAX_STOCK {
            stock.extend(oldest);
        }
    }
    spare.push(mask);
}

impl From<&Mask> for MaskBuf {
    fn from(cells: &Mask) -> MaskBuf {
        let mut mask = MaskBuf::dirty();
        *mask = *cells;
        mask
    }
}

impl Deref for MaskBuf {
    type Target = Mask;

    #[inline]
    fn deref(&self) -> &Mask {
        &self.shared.as_deref().expect("it is not dropped").0
    }
}

impl DerefMut for MaskBuf {
    #[inline]
    fn deref_mut(&mut self) -> &mut Mask {
        if !self.shared.as_ref().is_some_and(Arc::is_unique) {
            *self = MaskBuf::from(&**self);
        }
        &mut self.shared.as_mut().and_then(Arc::get_mut).expect("it is not shared").0
    }
}

impl Drop for MaskBuf {
    fn drop(&mut self) {
        if let Some(mask) = self.shared.take().filter(Arc::is_unique) {
            // While its thread ends, the mask is simply freed.
            let _ = SPARE.try_with(|spare| give(&mut spare.borrow_mut(), mask));
        }
    }
}

impl fmt::Debug for MaskBuf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

#[doc(hidden)]
impl Simd {
    /// The cells of the eighths whose bits are set in `set`.
    pub fn mask_of_eighths(self, set: u8) -> MaskBuf {
        let mut mask = MaskBuf::dirty();
        self.fill_eighths(&mut mask, set);
        mask
    }
}
