//! The land that the rows work on: generated, or copied from a real world.

use voxherd::tools::{SnapshotTools, TerrainTools, WorldTools};
use voxherd::{
    CellBox, ChunkId, Faces, LeafId, Name, NewChunk, NodeDef, NodeDefs, NodeId, Simd, Snapshot,
    Terrain, World, WorldOptions,
};
use voxherd_jobs::{Conversion, convert};
use voxherd_kernels::{CELLS, FACES};
use voxherd_storage::{Area, Leaf};
use voxherd_worlds::Job;
use voxherd_worlds::seam::SavedWorld;
use voxherd_worlds::store::Store;

use crate::BenchError;
use crate::leaves::{counts, unshared};

/// Of a real world, no more than this is copied.
const MAX_LEAVES: usize = 8192;

/// Some land in memory, and the parts of it that rows pick.
pub struct Scene {
    /// The land.
    pub world: Snapshot,
    /// The surface leaf that is richest in ground, water, foliage and air, with all six neighbours.
    pub surface: LeafId,
    /// The leaves with air, three other nodes or more, and all six neighbours.
    pub(crate) surfaces: Vec<LeafId>,
    /// The leaf with air in it, and the node there, whose share of the cells is nearest to a third.
    pub(crate) third: (LeafId, NodeId),
    /// The chunks that exist whole.
    pub(crate) chunks: Vec<ChunkId>,
    pub(crate) threads: usize,
}

/// 8 x 2 x 8 chunks around the origin.
fn default_area() -> CellBox {
    CellBox::new([-352, -112, -352], [287, 47, 287])
}

impl Scene {
    /// The built-in terrain.
    pub fn generated(job: &Job) -> Result<Scene, BenchError> {
        let mut world = WorldOptions::new().simd(job.simd).in_memory()?;
        let (terrain, grid) = (Terrain::new(12, world.names())?, world.chunk_grid());
        for chunk in grid.chunks_in(default_area()) {
            let mut chunk = NewChunk::new(grid, chunk)?;
            terrain.fill(chunk.volume_mut());
            world.write_volume(chunk.volume())?;
        }
        Scene::of(world, job)
    }

    /// The job's area of a real world, or else the land around its origin.
    pub fn from_world(source: &dyn SavedWorld, job: &mut Job) -> Result<Scene, BenchError> {
        let area = job.area.bounds().unwrap_or_else(default_area);
        let scratch = tempfile::tempdir()?;
        let store = match source.editor() {
            Some(_) => source.path().to_owned(),
            None => {
                job.area = Area::Inside(area);
                let conversion = Conversion::to(&Store);
                convert(source, &scratch.path().join("store"), job, conversion)?;
                scratch.path().join("store")
            }
        };
        let stored = WorldOptions::new().open_read_only(store)?;
        let ids =
            stored.leaf_ids().into_iter().filter(|id| area.intersection(id.cells()).is_some());
        Scene::of(
            copy(&stored, ids.take(MAX_LEAVES), WorldOptions::new().simd(job.simd).in_memory()?)?,
            job,
        )
    }

    /// A world of its own with the same land.
    pub(crate) fn copy_into(&self, world: World) -> Result<World, BenchError> {
        copy(&self.world, self.world.leaf_ids().into_iter(), world)
    }

    pub(crate) fn simd(&self) -> Simd {
        self.world.simd()
    }

    /// A leaf that shares no plane with the scene's.
    pub(crate) fn leaf(&self, id: LeafId) -> Result<Leaf, BenchError> {
        unshared(self.world.stored_leaf(id).ok_or(BenchError::Unsuitable("leaf"))?)
    }

    /// The nodes of a leaf from the lowest id, each with its cells.
    pub(crate) fn counts(&self, id: LeafId) -> Result<Vec<(NodeId, usize)>, BenchError> {
        counts(self.world.stored_leaf(id).ok_or(BenchError::Unsuitable("leaf"))?)
    }

    pub(crate) fn name(&self, node: NodeId) -> Name {
        self.world.names().name(node).unwrap_or_else(|| "ignore".into())
    }

    fn of(mut world: World, job: &Job) -> Result<Scene, BenchError> {
        if world.node_defs().iter().next().is_none() {
            world.set_node_defs(guessed_defs(&world.names().to_vec()))?;
        }
        let exists = |id: Option<LeafId>| id.is_some_and(|id| world.leaf(id).is_some());
        let (mut richest, mut nearest) = (None, None);
        let mut surfaces = Vec::new();
        for id in world
            .leaf_ids()
            .into_iter()
            .filter(|&id| FACES.iter().all(|&step| exists(id.beside(step))))
        {
            let counts = world.stored_leaf(id).map_or(Ok(Vec::new()), counts)?;
            let def = |node| {
                world.names().name(node).and_then(|name| world.node_defs().get(name).cloned())
            };
            let in_group = |group: Option<&str>| {
                let members = counts.iter().filter(|(node, _)| {
                    *node != NodeId::AIR
                        && def(*node).and_then(|d| d.transparency_group).as_deref() == group
                });
                members.map(|(_, cells)| cells).sum::<usize>()
            };
            if counts.len() >= 4 && counts[0].0 == NodeId::AIR {
                surfaces.push(id);
                let kinds = [None, Some("water"), Some("foliage")].map(in_group);
                richest = richest.max(Some((
                    kinds.iter().map(|&cells| cells.min(500)).sum::<usize>(),
                    counts.len(),
                    id,
                )));
                let thirds =
                    counts[1..].iter().map(|&(node, cells)| (cells.abs_diff(CELLS / 3), id, node));
                nearest = nearest.into_iter().chain(thirds).min();
            }
        }
        let ((_, _, surface), (_, leaf, node)) =
            richest.zip(nearest).ok_or(BenchError::Unsuitable("surface"))?;
        let grid = world.chunk_grid();
        let mut chunks: Vec<ChunkId> =
            world.leaf_ids().into_iter().map(|id| grid.chunk_of_eighth(id, 0)).collect();
        chunks.sort_unstable();
        chunks.dedup();
        chunks.retain(|&chunk| {
            world
                .read(grid.cells(chunk))
                .is_ok_and(|cells| !cells.nodes().contains(&NodeId::IGNORE))
        });
        if chunks.is_empty() {
            return Err(BenchError::Unsuitable("whole chunk"));
        }
        Ok(Scene {
            world: world.snapshot(),
            surface,
            surfaces,
            third: (leaf, node),
            chunks,
            threads: job.threads(),
        })
    }
}

/// `world` must be new, so that it gives the names the same ids.
fn copy(
    from: &Snapshot,
    ids: impl Iterator<Item = LeafId>,
    mut world: World,
) -> Result<World, BenchError> {
    from.names().to_vec().iter().try_for_each(|name| world.names().register(name).map(drop))?;
    world.set_node_defs(from.node_defs().clone())?;
    let leaves = ids.filter_map(|id| Some(unshared(from.stored_leaf(id)?).map(|leaf| (id, leaf))));
    world.put_leaves(leaves.collect::<Result<Vec<_>, _>>()?)?;
    Ok(world)
}

/// For a world with no definitions: water, foliage, plants and snow are known by name.
fn guessed_defs(names: &[Name]) -> NodeDefs {
    let guess = |name: &Name| {
        let text = name.to_text();
        let has = |words: &[&str]| words.iter().any(|word| text.contains(word));
        match () {
            () if has(&["water"]) => Some(NodeDef::cube().transparent(Some("water"))),
            () if has(&["leaves", "needles"]) => Some(NodeDef::cube().transparent(Some("foliage"))),
            () if has(&["grass_", "fern", "flower", "shrub"]) => {
                Some(NodeDef::partial(Faces::NONE))
            }
            () => None,
        }
    };
    let snow = NodeDefs::new().define("bench:snow", NodeDef::partial(Faces::NEG_Y));
    names
        .iter()
        .filter_map(|name| Some((name, guess(name)?)))
        .fold(snow, |defs, (name, def)| defs.define(name.clone(), def))
}
