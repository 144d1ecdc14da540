//! Jobs on Subspace maps. A map is small, so it is held whole.
//!
//! A map lies on the floor of a tile: file (x, y) is cell (corner.x + x, corner.y, corner.z + y).
//! On its own it is in tile (0, 0, 0), with air all around.

mod edit;
mod export;

use std::collections::BTreeMap;
use std::path::Path;

use voxherd::{CellBox, CellPos, LeafId, NameTable, NodeId, Simd, Snapshot, TileId};
use voxherd_formats::lvl::{self, Map};
use voxherd_kernels::Mask;
use voxherd_storage::{Leaf, MapblockPos, Nodes};

pub(crate) use edit::edit;
pub(crate) use export::export;

use crate::scan::{Reading, Scanned};
use crate::{Job, JobError, census, store};

pub(crate) fn read(path: &Path) -> Result<Map, JobError> {
    Map::read(path).map_err(|source| JobError::Lvl { path: path.to_owned(), source })
}

/// Where a map is that was given no place.
pub(crate) fn home() -> TileId {
    TileId::from_cell(CellPos::default()).expect("the origin is in the world")
}

/// The leaves that hold a selected tile of `map`.
pub(crate) fn leaves(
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

/// Runs a [`Reading`] over the leaves that hold a tile.
pub(crate) fn scan<R: Reading>(
    path: &Path,
    job: &Job,
    reading: &R,
    mut take: impl FnMut(Scanned<R::Part>) -> Result<bool, JobError>,
) -> Result<(), JobError> {
    let names = NameTable::default();
    for (id, leaf) in leaves(&read(path)?, home(), NodeId::AIR, &names, job)? {
        job.check_cancel()?;
        let mut scanned = Scanned::default();
        for (eighth, pos) in store::selected(id, leaf.present, job) {
            let cube = census::cube_of(job.simd, &leaf, eighth, &names)?;
            reading.read(pos, &cube, &mut scanned.part)?;
            scanned.blocks += 1;
        }
        if !take(scanned)? {
            break;
        }
    }
    Ok(())
}

/// The cells that a map covers.
pub(crate) fn floor(place: TileId) -> CellBox {
    let last = lvl::SIDE as i32 - 1;
    CellBox::new(place.corner(), place.corner().offset([last, 0, last]))
}

/// The name of the value in which a store keeps the header of the map in a tile. **A stored format**:
/// `lvl/` and the tile's id in hexadecimal. A map without a picture has a value of no bytes.
pub(crate) fn header_key(place: TileId) -> String {
    format!("lvl/{:016x}", place.to_bits())
}

/// The tile and the header of each map in a store.
pub(crate) fn kept_maps(world: &Snapshot) -> impl Iterator<Item = (TileId, &[u8])> {
    world.values().filter_map(|(key, header)| {
        let bits = u64::from_str_radix(key.strip_prefix("lvl/")?, 16).ok()?;
        Some((TileId::from_bits(bits)?, header))
    })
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
        nodes.push((cell.index_in_leaf(), names.register(lvl::name_of(tile))?));
    }
    leaf.present = present;
    leaf.nodes.paste(simd, &Nodes::uniform(NodeId::AIR.0), &Mask::of_eighths(present))?;
    leaf.nodes.set_cells(simd, nodes.iter().map(|&(cell, node)| (cell, node.0)))?;
    Ok(leaf)
}
