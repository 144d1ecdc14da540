//! The world that a server embeds: cells, side masks and labels, in memory or in a store.
//!
//! Invariants:
//! - Every change is made on a [`Draft`] and installed whole, with its side masks, or not at all.
//! - A [`Snapshot`] never changes.

mod apply;
mod attachments;
mod backing;
mod biomes;
mod draft;
mod events;
mod faces;
mod journal;
mod label_plan;
mod labels;
mod light;
mod load;
mod masks;
mod nodes;
mod nodes_file;
mod options;
mod purge;
mod snapshot;
mod views;
mod volumes;
mod woken;
mod write;

use std::collections::BTreeSet;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

pub use apply::{Applied, AppliedWorker, ApplyOptions};
pub use attachments::Attachment;
use backing::Backing;
pub(crate) use backing::{CommitJob, Committed};
pub use biomes::{BiomeId, Blend, ZoneBiomes};
pub(crate) use draft::{Draft, Settled};
pub use events::{Cause, Change, ListenerId};
pub(crate) use events::{Listeners, Origin, guarded};
pub use faces::Faces;
pub(crate) use journal::{Flight, Journal, Writing};
pub(crate) use label_plan::LabelPlan;
pub use labels::{ChunkLabels, Label};
pub use load::{Load, LoadBuilder, Order, Section};
pub(crate) use masks::Shapes;
pub use nodes::{NodeDef, NodeDefs};
pub use options::{Unwritten, WorldOptions};
pub use purge::{Purge, PurgeReason};
pub use snapshot::Snapshot;
use views::Views;
pub use views::{LeafReader, LeafView, PlaneView};
pub(crate) use volumes::read_volume;
use voxherd_storage::store::StoreError;
pub(crate) use woken::mapblocks_near;

use crate::{Error, GameTime, LeafId};

/// A world, with its one writer. It reads like the [`Snapshot`] that it dereferences to.
///
/// Changes to a store are durable once [`World::commit`] returns; dropping the world discards the
/// rest.
///
/// ```
/// use voxherd::{CellPos, Faces, Unwritten, WorldOptions};
///
/// # let folder = tempfile::tempdir()?;
/// let mut world = WorldOptions::new().unwritten(Unwritten::Air).open(&folder)?;
/// let stone = world.names().register("default:stone")?;
/// world.write([(CellPos::new(0, 0, 0), stone), (CellPos::new(0, 1, 0), stone)])?;
/// assert_eq!(world.side_mask(CellPos::new(0, 0, 0))?, !Faces::POS_Y);
/// world.commit()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct World {
    pub(crate) now: Snapshot,
    backing: Option<Backing>,
    read_only: bool,
    tags: BTreeSet<String>,
    pub(crate) listeners: Listeners<Change>,
    purge_listeners: Listeners<Purge>,
    /// Kept while an engine runs the world.
    pub(crate) journal: Option<Journal>,
    /// Whose calls those of the host's interface are just now.
    pub(crate) caller: Cause,
    warnings: Vec<String>,
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("World").field(&self.now).finish_non_exhaustive()
    }
}

impl Deref for World {
    type Target = Snapshot;

    fn deref(&self) -> &Snapshot {
        &self.now
    }
}

impl World {
    /// The world as it is now, for any thread to read while this one goes on writing.
    ///
    /// It costs next to nothing. While it lives, the space of what it sees is not reused, and the
    /// store stays locked.
    pub fn snapshot(&self) -> Snapshot {
        self.now.clone()
    }

    /// Damage that opening the store got round.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Moves the game's clock forward. An engine does this in each tick.
    pub fn set_time(&mut self, time: GameTime) -> Result<(), Error> {
        if time < self.time() {
            return Err(Error::TimeWentBack { now: self.time(), asked: time });
        }
        self.now.state.time = time.as_millis();
        Ok(())
    }

    /// Calls `listener` once for each leaf that a batch changes, after the whole batch is visible.
    /// If it panics, that is logged and nothing else stops.
    pub fn on_change(
        &mut self,
        listener: impl FnMut(&Change, &Snapshot) + Send + 'static,
    ) -> ListenerId {
        self.listeners.add(Box::new(listener))
    }

    /// Unregisters a listener of changes or of purges, and returns whether it was registered.
    pub fn remove_listener(&mut self, id: ListenerId) -> bool {
        self.listeners.remove(id) || self.purge_listeners.remove(id)
    }

    /// Replaces the node definitions, and recalculates the side masks that they affect.
    pub fn set_node_defs(&mut self, defs: NodeDefs) -> Result<(), Error> {
        if defs == *self.node_defs() {
            return Ok(());
        }
        let mut draft = self.draft()?;
        draft.now.state.values.insert_mut(nodes::VALUE.into(), defs.encode().into());
        draft.now.shapes = Arc::new(Shapes::new(defs));
        if !draft.now.shapes.same_masks_as(&self.now.shapes) {
            let reshaped = |id: &u16| draft.now.shape(*id) != self.now.shape(*id);
            let leaves = self
                .now
                .state
                .leaves
                .iter()
                .filter(|(_, leaf)| leaf.summary().iter().any(reshaped));
            let leaves: Vec<LeafId> = leaves.map(|(id, _)| id).collect();
            leaves.into_iter().for_each(|id| draft.remask_with_neighbours(id));
        }
        self.finish(draft, Cause::Host)?;
        self.journal.iter_mut().for_each(Journal::definitions_changed);
        Ok(())
    }

    /// Keeps bytes of the host's own under a name, or with `None` drops them. They are committed
    /// with the cells, and all are held in memory. Names that start with `voxherd/` are refused, and the
    /// converters use `luanti/` and `lvl/`.
    pub fn set_value(&mut self, name: &str, bytes: Option<&[u8]>) -> Result<(), Error> {
        if name.starts_with("voxherd/") {
            return Err(Error::ReservedValue(name.to_owned()));
        }
        self.set_own_value(name, bytes)
    }

    /// As [`World::set_value`], under any name.
    pub(crate) fn set_own_value(&mut self, name: &str, bytes: Option<&[u8]>) -> Result<(), Error> {
        self.check_writable()?;
        match bytes {
            Some(bytes) => self.now.state.values.insert_mut(name.to_owned(), bytes.into()),
            None => drop(self.now.state.values.remove_mut(name)),
        }
        Ok(())
    }

    pub(crate) fn check_writable(&self) -> Result<(), Error> {
        if self.read_only {
            return Err(StoreError::ReadOnly.into());
        }
        Ok(self.backing.iter().try_for_each(|backing| backing.writer.check_sound())?)
    }

    /// Begins a batch. Room is made first, so that a full disk fails it before it changes anything.
    pub(crate) fn draft(&mut self) -> Result<Draft, Error> {
        self.check_writable()?;
        self.keep_within_budget()?;
        let mut draft = Draft::new(self.snapshot());
        draft.spill =
            self.backing.as_ref().map(|backing| (backing.writer.clone(), backing.budget / 2));
        // An engine's threads are busy, and a host's write must not queue behind them.
        draft.parallel = self.journal.is_none();
        Ok(draft)
    }

    /// Recalculates a draft's masks and makes it the world. Returns the leaves that changed.
    pub(crate) fn finish(&mut self, draft: Draft, cause: Cause) -> Result<Vec<LeafId>, Error> {
        self.finish_as(draft, cause.into(), Writing::Cells)
    }

    /// Whether anything takes the events of a change.
    fn has_audience(&self) -> bool {
        !self.listeners.is_empty() || self.journal.is_some()
    }

    pub(crate) fn finish_as(
        &mut self,
        draft: Draft,
        mut origin: Origin,
        writing: Writing,
    ) -> Result<Vec<LeafId>, Error> {
        if origin.cause == Cause::Host {
            origin.cause = self.caller;
        }
        let origin = self.has_audience().then(|| Arc::new(origin));
        let Settled { world, leaves, changes } = draft.settle(origin.as_ref())?;
        self.now = world;
        self.mark_uncommitted(&leaves);
        if let Some(journal) = &mut self.journal {
            changes.iter().for_each(|change| journal.changed(change, writing));
        }
        changes.iter().for_each(|change| self.listeners.call(change, &self.now));
        Ok(leaves)
    }
}
