//! A map as records: the 16 x 16 tiles of each mapblock, row by row.

use std::collections::{BTreeMap, BTreeSet};
use std::slice;

use voxherd::{CellPos, LeafId};
use voxherd_storage::{Area, MapblockPos};

use super::{Map, floor, home, name_of, tile_of};
use crate::seam::{Blob, Codec, Decoded, FileContents, Unreadable};
use crate::{Cube, JobError};

const SIDE: usize = MapblockPos::SIDE as usize;
const TILES: usize = SIDE * SIDE;

pub(super) struct TileCodec;

/// A mapblock with tiles in its lowest layer, and air above.
struct Tiles(Cube);

/// All of the map, which a worker may fill anywhere.
pub(super) fn all_blocks() -> Vec<MapblockPos> {
    floor(home()).mapblocks().collect()
}

/// What a job that only looks is shown: the leaves that hold a selected tile.
pub(super) fn filled_blocks(map: &Map, area: Area) -> Vec<MapblockPos> {
    let cells = map.tiles().map(|(x, y, _)| CellPos::new(x as i32, 0, y as i32));
    let leaves =
        BTreeSet::from_iter(cells.filter(|&cell| area.contains(cell)).map(LeafId::holding));
    leaves.into_iter().flat_map(|id| id.cells().mapblocks()).collect()
}

pub(super) fn split(map: Map, blocks: Vec<MapblockPos>) -> FileContents {
    let record = |pos: MapblockPos| {
        let tile = |[x, y]: [usize; 2]| if pos.y == 0 { map.get(x, y) } else { 0 };
        (pos, places(pos).map(tile).collect())
    };
    let records = blocks.into_iter().map(record).collect();
    let join = move |records: &BTreeMap<MapblockPos, Vec<u8>>| {
        let mut new = Map::with_header(map.header());
        for (&pos, tiles) in records {
            places(pos).zip(tiles).for_each(|([x, y], &tile)| new.set(x, y, tile));
        }
        Ok(new.encode())
    };
    FileContents { records, join: Box::new(join) }
}

/// Where in the file each tile of a record is.
fn places(pos: MapblockPos) -> impl Iterator<Item = [usize; 2]> {
    (0..TILES)
        .map(move |tile| pos.cell(cell_of(tile)))
        .map(|cell| [cell.x as usize, cell.z as usize])
}

/// From the index in a record to that in a cube.
fn cell_of(tile: usize) -> usize {
    tile / SIDE * TILES + tile % SIDE
}

impl Codec for TileCodec {
    fn decode(&self, blob: &Blob) -> Result<Box<dyn Decoded>, Unreadable> {
        let mut cube = Cube::filled(name_of(0));
        let mut ids = [0; 256];
        for (index, &tile) in blob.iter().flatten().enumerate().filter(|(_, tile)| **tile != 0) {
            let id = &mut ids[usize::from(tile)];
            if *id == 0 {
                *id = cube.names.len() as u16;
                cube.names.push(name_of(tile));
            }
            cube.cells.ids[cell_of(index)] = *id;
        }
        Ok(Box::new(Tiles(cube)))
    }
}

impl Tiles {
    /// Each tile, unless its cell holds a node that is none.
    fn tiles(&self) -> impl Iterator<Item = Option<u8>> {
        let by_id = Vec::from_iter(self.0.names.iter().map(tile_of));
        (0..TILES).map(move |tile| by_id[usize::from(self.0.cells.ids[cell_of(tile)])])
    }
}

impl Decoded for Tiles {
    fn cubes(&self) -> &[Cube] {
        slice::from_ref(&self.0)
    }

    fn cubes_mut(&mut self) -> &mut [Cube] {
        slice::from_mut(&mut self.0)
    }

    fn height(&self, _: usize) -> i32 {
        0
    }

    fn patched(&mut self) -> Vec<u8> {
        self.tiles().map(Option::unwrap_or_default).collect()
    }

    fn check(&self, pos: MapblockPos) -> Result<(), JobError> {
        match self.tiles().position(|tile| tile.is_none()).map(cell_of) {
            Some(cell) => {
                Err(JobError::NotATile { cell: pos.cell(cell), name: self.0.name_at(cell).clone() })
            }
            None => Ok(()),
        }
    }
}
