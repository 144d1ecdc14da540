//! Making and opening worlds.

use std::path::Path;
use std::sync::Arc;

use voxherd_storage::store::{Disk, Files, LeafWriter, Store};
use voxherd_storage::{Leaf, State};

use super::{
    Backing, Cause, Listeners, NodeDefs, PurgeReason, Shapes, Snapshot, Views, World, nodes,
};
use crate::rules::WORKER_FAILED;
use crate::{ChunkGrid, Error, NodeId, Simd};

/// The value that a world has while it keeps no side masks.
const NO_MASKS: &str = "voxherd/no_side_masks";

/// What space that was never written reads as.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unwritten {
    /// `ignore`, for generated terrain.
    #[default]
    Ignore,
    /// `air`, for tile maps.
    Air,
}

/// How to make or open a [`World`].
#[derive(Clone, Debug)]
#[must_use]
pub struct WorldOptions {
    chunk_size: Option<u32>,
    purge_to_resize: bool,
    unwritten: Unwritten,
    memory: usize,
    simd: Option<Simd>,
    side_masks: Option<bool>,
}

impl Default for WorldOptions {
    fn default() -> WorldOptions {
        let unwritten = Unwritten::Ignore;
        WorldOptions {
            chunk_size: None,
            purge_to_resize: false,
            unwritten,
            memory: 128 << 20,
            simd: None,
            side_masks: None,
        }
    }
}

impl WorldOptions {
    /// The defaults.
    pub fn new() -> WorldOptions {
        WorldOptions::default()
    }

    /// The side of a chunk in mapblocks, from 1 to 16. A store of another size is refused. By
    /// default a new world has 5, and a store keeps its own.
    pub fn chunk_size(self, mapblocks: u32) -> WorldOptions {
        WorldOptions { chunk_size: Some(mapblocks), ..self }
    }

    /// Lets a store of another chunk size open, at the price of its labels: a migration purge.
    pub fn purge_to_resize(self, purge_to_resize: bool) -> WorldOptions {
        WorldOptions { purge_to_resize, ..self }
    }

    /// What unwritten space reads as in a new world. A store keeps its own choice.
    pub fn unwritten(self, unwritten: Unwritten) -> WorldOptions {
        WorldOptions { unwritten, ..self }
    }

    /// The bytes of uncommitted leaves that a store holds in memory, 128 MiB by default. The rest
    /// wait in free slots of its file.
    pub fn memory(self, bytes: usize) -> WorldOptions {
        WorldOptions { memory: bytes, ..self }
    }

    /// The instruction set, in place of [`Simd::detect`].
    pub fn simd(self, simd: Simd) -> WorldOptions {
        WorldOptions { simd: Some(simd), ..self }
    }

    /// Whether to keep side masks, which a host that draws nothing has no use for. By default a new
    /// world does, and a store keeps its own choice. Switching them on again recalculates them all.
    pub fn side_masks(self, side_masks: bool) -> WorldOptions {
        WorldOptions { side_masks: Some(side_masks), ..self }
    }

    /// A world with no files, for a host that has its own storage.
    pub fn in_memory(&self) -> Result<World, Error> {
        let mut world = self.world(State::new(self.grid()?, self.unwritten_node()), Vec::new())?;
        self.switch_masks(&mut world)?;
        Ok(world)
    }

    /// Opens the store in `folder` as its one writer, or makes one if the folder is missing or empty.
    pub fn open(&self, folder: impl AsRef<Path>) -> Result<World, Error> {
        let (folder, grid) = (folder.as_ref(), self.grid()?);
        let files = if Files::exist_in(folder) {
            Arc::new(Files::open(folder, true)?)
        } else {
            Files::create(folder, None, |disk| Store::format(&*disk, grid, self.unwritten_node()))?
        };
        let mut world = self.open_disk(files)?;
        world.now.folder = Some(Files::lasting_path(folder)?.into());
        Ok(world)
    }

    /// Opens a store to read, beside other readers. No byte of it changes.
    pub fn open_read_only(&self, folder: impl AsRef<Path>) -> Result<World, Error> {
        let (store, state) = Store::open(Arc::new(Files::open(folder.as_ref(), false)?))?;
        self.check_size(&state)?;
        let mut world = self.world(state, store.warnings().to_vec())?;
        world.read_only = true;
        world.now.folder = Some(Files::lasting_path(folder.as_ref())?.into());
        Ok(world)
    }

    /// Opens a store as [`WorldOptions::open_read_only`] does, but lets the world be changed.
    /// Changes beyond the memory budget go to a temporary file, and none is ever committed.
    pub(crate) fn open_scratch(&self, folder: impl AsRef<Path>) -> Result<World, Error> {
        let mut world = self.open_read_only(folder)?;
        let writer = LeafWriter::scratch(Arc::new(Files::scratch()?))?;
        (world.backing, world.read_only) = (Some(Backing::new(None, writer, self.memory)), false);
        Ok(world)
    }

    /// Opens the store on a formatted disk as its writer.
    pub(crate) fn open_disk(&self, disk: Arc<dyn Disk>) -> Result<World, Error> {
        let (mut store, state) = Store::open(disk)?;
        let resize = match self.check_size(&state) {
            Err(_) if self.purge_to_resize => Some(self.grid()?),
            checked => checked.map(|()| None)?,
        };
        let mut world = self.world(state, store.warnings().to_vec())?;
        store.allow_writes()?;
        let writer = store.leaf_writer();
        world.backing = Some(Backing::new(Some(store), writer, self.memory));
        if let Some(grid) = resize {
            world.purge_to(grid, PurgeReason::Migration)?;
        } else if world.last_purge().is_none() {
            world.purge(PurgeReason::Initialize)?;
        }
        self.switch_masks(&mut world)?;
        Ok(world)
    }

    /// The value is committed with the masks, so a store never has stale ones without it.
    fn switch_masks(&self, world: &mut World) -> Result<(), Error> {
        let Some(has_masks) = self.side_masks.filter(|&wanted| wanted != world.has_masks) else {
            return Ok(());
        };
        let mut draft = world.draft()?;
        draft.now.has_masks = has_masks;
        world.leaf_ids().into_iter().for_each(|id| draft.remask(id));
        world.finish(draft, Cause::Host)?;
        world.set_own_value(NO_MASKS, (!has_masks).then_some(&[]))
    }

    fn world(&self, state: State, warnings: Vec<String>) -> Result<World, Error> {
        let defs =
            state.values.get(nodes::VALUE).map(|bytes| NodeDefs::decode(bytes)).transpose()?;
        let now = Snapshot {
            blank: Arc::new(Leaf::filled(state.unwritten)),
            shapes: Arc::new(Shapes::new(defs.unwrap_or_default())),
            simd: self.simd.map_or_else(Simd::detect, Ok)?,
            has_masks: !state.values.contains_key(NO_MASKS),
            protection: None,
            state,
            folder: None,
            views: Views::default(),
        };
        Ok(World {
            now,
            backing: None,
            read_only: false,
            tags: [WORKER_FAILED.to_owned()].into(),
            listeners: Listeners::default(),
            purge_listeners: Listeners::default(),
            journal: None,
            caller: Cause::Host,
            warnings,
        })
    }

    fn grid(&self) -> Result<ChunkGrid, Error> {
        Ok(self.chunk_size.map_or(Ok(ChunkGrid::default()), ChunkGrid::new)?)
    }

    fn check_size(&self, state: &State) -> Result<(), Error> {
        match (state.grid.chunk_size(), self.chunk_size) {
            (stored, Some(wanted)) if stored != wanted => {
                Err(Error::ChunkSizeMismatch { stored, wanted })
            }
            _ => Ok(()),
        }
    }

    fn unwritten_node(&self) -> NodeId {
        match self.unwritten {
            Unwritten::Ignore => NodeId::IGNORE,
            Unwritten::Air => NodeId::AIR,
        }
    }
}
