//! A part that format 1 stored as one flat array. It is read as planes until its leaf is written.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use crate::Damage;
use crate::store::Slot;

/// The most parts whose planes are kept: some 30 MiB, and 128 at the very most.
const MAX_KEPT: usize = 2048;

/// The parts whose planes are kept, the oldest first.
static KEPT: Mutex<VecDeque<Weak<dyn Forget>>> = Mutex::new(VecDeque::new());

pub(crate) struct Flat<T> {
    pub(crate) slot: Slot,
    /// Of nodes, the ids that occur, in rising order.
    pub(crate) summary: Box<[u16]>,
    planes: Mutex<Option<T>>,
}

trait Forget: Send + Sync {
    fn forget(&self);
}

impl<T: Send> Forget for Flat<T> {
    fn forget(&self) {
        self.planes.lock().take();
    }
}

impl<T: Clone + Send + 'static> Flat<T> {
    pub(crate) fn new(slot: Slot, summary: &[u16]) -> Arc<Flat<T>> {
        Arc::new(Flat { slot, summary: summary.into(), planes: Mutex::new(None) })
    }

    /// The planes that `convert` makes of the part, unless they are kept from an earlier call.
    pub(super) fn planes(
        self: &Arc<Self>,
        convert: impl FnOnce(&Self) -> Result<T, Damage>,
    ) -> Result<T, Damage> {
        if let Some(planes) = &*self.planes.lock() {
            return Ok(planes.clone());
        }
        let planes = convert(self)?;
        *self.planes.lock() = Some(planes.clone());
        let mut kept = KEPT.lock();
        kept.push_back(Arc::downgrade(self) as Weak<dyn Forget>);
        let oldest = if kept.len() > MAX_KEPT { kept.pop_front() } else { None };
        drop(kept);
        if let Some(oldest) = oldest.and_then(|oldest| oldest.upgrade()) {
            oldest.forget();
        }
        Ok(planes)
    }
}
