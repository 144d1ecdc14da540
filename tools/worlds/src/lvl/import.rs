//! Lays a map in a tile of a store.

use std::collections::BTreeMap;

use voxherd::tools::WorldTools;
use voxherd::{CellPos, LeafId, NameTable, NodeId, Simd, TileId, Unwritten, World};
use voxherd_kernels::Mask;
use voxherd_storage::{Leaf, MapblockPos, Nodes};

use super::{Map, name_of};
use crate::{Job, JobError, stored};

/// Fails unless a tile is empty.
pub(crate) fn check_tile(world: &World, place: TileId) -> Result<(), JobError> {
    let has_map = world.value(&stored::header_key(place)).is_some();
    if has_map || world.leaf_ids().iter().any(|id| id.tile() == place) {
        return Err(JobError::TileTaken(place));
    }
    Ok(())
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
    let leaves = leaves(map, place, unwritten, world.names(), job)?;
    let blocks = leaves.iter().map(|(_, leaf)| u64::from(leaf.present.count_ones())).sum();
    job.pool.install(|| world.put_leaves(leaves))?;
    world.set_value(&stored::header_key(place), Some(map.header()))?;
    Ok(blocks)
}

/// The leaves that hold a selected tile of `map`.
fn leaves(
    map: &Map,
    place: TileId,
    unwritten: NodeId,
    names: &NameTable,
    job: &Job,
) -> Result<Vec<(LeafId, Leaf)>, JobError> {
    let mut by_leaf = BTreeMap::<LeafId, Vec<(CellPos, u8)>>::new();
    for (x, y, tile) in map.tiles() {
        let cell = place.corner().offset([x as i32, 0, y as i32]);
        if job.area.contains(cell) {
            by_leaf.entry(LeafId::from_cell(cell)?).or_default().push((cell, tile));
        }
    }
    let build = |(id, tiles): (_, Vec<_>)| Ok((id, leaf_of(&tiles, unwritten, names, job.simd)?));
    by_leaf.into_iter().map(build).collect()
}

fn leaf_of(
    tiles: &[(CellPos, u8)],
    unwritten: NodeId,
    names: &NameTable,
    simd: Simd,
) -> Result<Leaf, JobError> {
    let (mut leaf, mut nodes) = (Leaf::filled(unwritten), Vec::new());
    // Where unwritten space is air, a new leaf is air throughout and workers may fill it.
    let mut present = if unwritten == NodeId::AIR { 0xff } else { 0 };
    for &(cell, tile) in tiles {
        present |= 1 << MapblockPos::of(cell).leaf()?.1;
        nodes.push((cell.index_in_leaf(), names.register(name_of(tile))?));
    }
    leaf.present = present;
    leaf.nodes.paste(simd, &Nodes::uniform(NodeId::AIR.0), &Mask::of_eighths(present))?;
    leaf.nodes.set_cells(simd, nodes.iter().map(|&(cell, node)| (cell, node.0)))?;
    Ok(leaf)
}
