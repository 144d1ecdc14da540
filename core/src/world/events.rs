//! Change events, and listeners whose panics stop nothing.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use voxherd_kernels::{Mask, MaskBuf, Simd};
use voxherd_storage::Leaf;

use super::Snapshot;
use crate::exec::Records;
use crate::{Cell, Damage, JobId, LeafId};

/// What one batch did to one leaf.
pub struct Change {
    pub(super) leaf: LeafId,
    pub(super) version: u64,
    pub(super) origin: Arc<Origin>,
    pub(super) cells: Option<MaskBuf>,
    pub(super) masks: Option<MaskBuf>,
    /// A leaf never changes, so no panic can leave it half changed.
    pub(super) old: AssertUnwindSafe<Result<Arc<Leaf>, Damage>>,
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
    /// A [job](crate::Engine::start_job), or the undoing of one.
    Job,
}

/// Who made a batch of changes, cell by cell.
pub(crate) struct Origin {
    pub(crate) cause: Cause,
    pub(crate) job: Option<JobId>,
    pub(crate) records: Records,
}

impl From<Cause> for Origin {
    fn from(cause: Cause) -> Origin {
        Origin { cause, job: None, records: Records::default() }
    }
}

impl Change {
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
        self.origin.cause
    }

    /// The job that made the change, if one did.
    pub fn job(&self) -> Option<JobId> {
        self.origin.job
    }

    /// The names of the workers that changed a node or param2 here, in the order that they ran in.
    pub fn workers(&self) -> impl Iterator<Item = &str> {
        let written = self.origin.records.get(&self.leaf).into_iter().flat_map(|it| it.written());
        let shows = |cells: &Mask| cells.0.iter().zip(&self.cells().0).any(|(a, b)| a & b != 0);
        written.filter(move |(_, cells)| shows(cells)).map(|(author, _)| author.name.as_str())
    }

    /// The name of the last worker that changed the node or param2 of the cell with this index.
    pub fn worker_of(&self, index: usize) -> Option<&str> {
        let record =
            self.origin.records.get(&self.leaf).filter(|_| self.cells().contains(index))?;
        let (author, _) = record.written().rfind(|(_, cells)| cells.contains(index))?;
        Some(&author.name)
    }

    /// The cells whose node, light or param2 changed. [`LeafId::cell`] turns an index into a position.
    pub fn cells(&self) -> &Mask {
        self.cells.as_deref().unwrap_or(&Mask::EMPTY)
    }

    /// What the cell with this index, which must be under 32,768, held before.
    pub fn old_cell(&self, index: usize) -> Result<Cell, Damage> {
        self.old.as_ref().map_err(Damage::clone)?.cell(index)
    }

    /// The cells whose side mask changed.
    pub fn sides(&self) -> &Mask {
        self.masks.as_deref().unwrap_or(&Mask::EMPTY)
    }

    pub(crate) fn has_cells(&self) -> bool {
        self.cells.is_some()
    }
}

impl Clone for Change {
    /// A clone may be kept for long. So it holds neither the rest of its batch nor any part of a
    /// store, which would stay locked.
    fn clone(&self) -> Change {
        let own = self.origin.records.get(&self.leaf).map(|record| (self.leaf, record.clone()));
        let origin = Origin { records: own.into_iter().collect(), ..*self.origin };
        let copy = |old: Arc<Leaf>| old.cells_only().copied(Simd::any()).map(Arc::new);
        Change {
            origin: Arc::new(origin),
            cells: self.cells.clone(),
            masks: self.masks.clone(),
            old: AssertUnwindSafe(self.old.0.clone().and_then(copy)),
            ..*self
        }
    }
}

impl fmt::Debug for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Change")
            .field("leaf", &self.leaf)
            .field("version", &self.version)
            .field("cause", &self.cause())
            .field("cells", &self.cells)
            .field("masks", &self.masks)
            .finish_non_exhaustive()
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
