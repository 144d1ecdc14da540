//! Change events, and listeners whose panics stop nothing.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering};

use voxherd_kernels::{Mask, MaskBuf};

use super::Snapshot;
use crate::LeafId;

/// What one batch did to one leaf.
#[derive(Clone, Debug)]
pub struct Change {
    leaf: LeafId,
    version: u64,
    cause: Cause,
    cells: Option<MaskBuf>,
    masks: Option<MaskBuf>,
}

/// Who made a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Cause {
    /// The host, through a call of its own.
    Host,
    /// A worker.
    Worker,
    /// The generator.
    Generator,
    /// A worker's after-hook.
    Hook,
}

impl Change {
    pub(super) fn new(
        leaf: LeafId,
        version: u64,
        cause: Cause,
        cells: Option<MaskBuf>,
        masks: Option<MaskBuf>,
    ) -> Change {
        Change { leaf, version, cause, cells, masks }
    }

    /// Which leaf.
    pub fn leaf(&self) -> LeafId {
        self.leaf
    }

    /// The leaf's version now.
    pub fn version(&self) -> u64 {
        self.version
    }

    /// Who made the change.
    pub fn cause(&self) -> Cause {
        self.cause
    }

    /// The cells whose node, light or param2 changed. [`LeafId::cell`] turns an index into a position.
    pub fn cells(&self) -> &Mask {
        self.cells.as_deref().unwrap_or(&Mask::EMPTY)
    }

    /// The cells whose side mask changed.
    pub fn sides(&self) -> &Mask {
        self.masks.as_deref().unwrap_or(&Mask::EMPTY)
    }

    pub(crate) fn has_cells(&self) -> bool {
        self.cells.is_some()
    }
}

/// Names a listener, so that it can be unregistered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ListenerId(u64);

type Listener<E> = Box<dyn FnMut(&E, &Snapshot) + Send>;

/// Called in the order of registration.
pub(crate) struct Listeners<E>(Vec<(ListenerId, Listener<E>)>);

impl<E> Default for Listeners<E> {
    fn default() -> Listeners<E> {
        Listeners(Vec::new())
    }
}

impl<E> Listeners<E> {
    pub(crate) fn add(&mut self, listener: Listener<E>) -> ListenerId {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        let id = ListenerId(NEXT.fetch_add(1, Ordering::Relaxed));
        self.0.push((id, listener));
        id
    }

    pub(crate) fn remove(&mut self, id: ListenerId) -> bool {
        self.0.extract_if(.., |(other, _)| *other == id).count() > 0
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn call(&mut self, event: &E, world: &Snapshot) {
        for (_, listener) in &mut self.0 {
            let _ = guarded("a listener", || listener(event, world));
        }
    }
}

/// Runs the host's code. A panic in it is logged, and its message returned.
pub(crate) fn guarded<R>(what: &str, code: impl FnOnce() -> R) -> Result<R, String> {
    catch_unwind(AssertUnwindSafe(code)).map_err(|panic| {
        let text = panic
            .downcast_ref::<&str>()
            .copied()
            .or(panic.downcast_ref::<String>().map(String::as_str));
        let message = format!("{what} panicked: {}", text.unwrap_or("no message"));
        tracing::error!("{message}");
        message
    })
}
