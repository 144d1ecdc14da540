//! Makes a store from a world of any kind.

use std::path::Path;

use voxherd::{
    ChunkGrid, GameTime, LeafId, NodeDefs, NodeId, TileId, Unwritten, World, WorldOptions,
};
use voxherd_formats::luanti::{chunk_grid, game_time};
use voxherd_formats::lvl::Map;
use voxherd_storage::Leaf;

use super::change::copy;
use super::{Changing, labels};
use crate::game::Game;
use crate::luanti::rewrite::files_size;
use crate::luanti::{self, Import, Origin};
use crate::output::{Staging, tree_size};
use crate::{Conversion, Converted, Job, JobError, WorldPath, lvl, minecraft};

/// Leaves that are put together. A leaf whose neighbour comes later has its masks made again.
const BATCH: usize = 256;
/// Or fewer, once they take this much. Only large attachments do that.
const BATCH_BYTES: usize = 48 << 20;

/// For leaves that wait to be written. It holds those that the next batches lie against.
const MEMORY: usize = 64 << 20;

/// Makes the store `path`, which is inside `staging`, and leaves the last commit to the caller.
pub(crate) fn fill(
    source: &WorldPath,
    path: &Path,
    staging: &Staging,
    job: &Job,
    conversion: Conversion<'_>,
    done: &mut Converted,
) -> Result<Changing, JobError> {
    let defs = match &job.game {
        Game::Written(defs) => Some(NodeDefs::clone(defs)),
        _ => None,
    };
    let create = |options: WorldOptions| {
        let mut world = options.simd(job.simd).memory(MEMORY).open(path)?;
        world.set_node_defs(defs.clone().unwrap_or_default())?;
        Ok::<_, JobError>(world)
    };
    let world = match source {
        WorldPath::Luanti { folder, map } => {
            let folder = folder.as_deref();
            let grid = folder.map_or(Ok(ChunkGrid::default()), chunk_grid)?;
            let import = Import::plan(map, job, &mut done.notes)?;
            // The estimate is from a sample, so only a clear miss is refused.
            staging.check_space(import.estimate(job)? / 10 * 9 + files_size(folder))?;
            let mut world = create(WorldOptions::new().chunk_size(grid.chunk_size()))?;
            world.set_value(Origin::KEY, Some(&import.origin()?.to_bytes()))?;
            if let Some(folder) = folder {
                luanti::keep_files(folder, path, job, &mut done.notes.warnings)?;
                world.set_time(GameTime::from_secs(game_time(folder)?.unwrap_or(0)))?;
                done.labels = luanti::read_labels(folder, &mut world, job, &mut done.notes)?;
            }
            luanti::warn_of_cut_chunks(grid, job, &mut done.notes);
            put_mapblocks(&mut world, import, job, done)?;
            world
        }
        WorldPath::Lvl(file) => {
            let map = lvl::read(file)?;
            let mut world = create(WorldOptions::new().unwritten(Unwritten::Air))?;
            done.blocks =
                put_map(&mut world, &map, conversion.tile.unwrap_or_else(lvl::home), job)?;
            world
        }
        WorldPath::Minecraft(from) => {
            let mut world = create(WorldOptions::new().unwritten(Unwritten::Air))?;
            minecraft::set_origin(&mut world)?;
            let (names, mut putting) = (world.snapshot(), Putting::new(&mut world, job));
            minecraft::import(from, names.names(), job, done, |id, leaf| putting.put(id, leaf))?;
            putting.finish()?;
            world
        }
        WorldPath::Store(from) => {
            staging.check_space(tree_size(from))?;
            let mut world = copy(from, path, job, &mut done.notes.warnings)?;
            if let Some(defs) = defs {
                job.pool.install(|| world.set_node_defs(defs))?;
            }
            done.blocks = super::selected_blocks(&world, job).count() as u64;
            done.labels = labels::count(&labels::by_chunk(&world, job));
            world
        }
    };
    Ok(Changing::of(world))
}

/// Fails unless a tile is empty.
pub(crate) fn check_tile(world: &World, place: TileId) -> Result<(), JobError> {
    let has_map = world.value(&lvl::header_key(place)).is_some();
    match has_map || world.leaf_ids().iter().any(|id| id.tile() == place) {
        true => Err(JobError::TileTaken(place)),
        false => Ok(()),
    }
}

/// Lays a Subspace map in an empty tile, and returns how many mapblocks that makes.
pub(crate) fn put_map(
    world: &mut World,
    map: &Map,
    place: TileId,
    job: &Job,
) -> Result<u64, JobError> {
    check_tile(world, place)?;
    let unwritten = if world.unwritten() == Unwritten::Air { NodeId::AIR } else { NodeId::IGNORE };
    let leaves = lvl::leaves(map, place, unwritten, world.names(), job)?;
    let blocks = leaves.iter().map(|(_, leaf)| u64::from(leaf.present.count_ones())).sum();
    job.pool.install(|| world.put_leaves(leaves))?;
    world.set_value(&lvl::header_key(place), Some(map.header()))?;
    Ok(blocks)
}

fn put_mapblocks(
    world: &mut World,
    import: Import,
    job: &Job,
    done: &mut Converted,
) -> Result<(), JobError> {
    // Its name table is the world's own, and can be shared while the world is written.
    let (names, mut putting) = (world.snapshot(), Putting::new(world, job));
    done.blocks =
        import.run(names.names(), job, &mut done.notes, |id, leaf| putting.put(id, leaf))?;
    putting.finish()
}

/// Puts leaves in a world, a batch at a time.
struct Putting<'a> {
    world: &'a mut World,
    job: &'a Job,
    batch: Vec<(LeafId, Leaf)>,
    bytes: usize,
}

impl<'a> Putting<'a> {
    fn new(world: &'a mut World, job: &'a Job) -> Putting<'a> {
        Putting { world, job, batch: Vec::new(), bytes: 0 }
    }

    fn put(&mut self, id: LeafId, leaf: Leaf) -> Result<(), JobError> {
        self.bytes += leaf.heap_bytes();
        self.batch.push((id, leaf));
        if self.batch.len() == BATCH || self.bytes > BATCH_BYTES { self.finish() } else { Ok(()) }
    }

    /// Puts the leaves that wait. Side masks read the leaves around them, whose pages would
    /// otherwise stay in memory.
    fn finish(&mut self) -> Result<(), JobError> {
        let batch = std::mem::take(&mut self.batch);
        self.bytes = 0;
        self.job.pool.install(|| self.world.put_leaves(batch))?;
        self.world.release_pages();
        Ok(())
    }
}
