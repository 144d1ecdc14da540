//! Rolls the chances of a schematic, as Luanti does when it places one, but by a seed.

use voxherd::{CellBox, CellPos, NodeId, Simd};
use voxherd_kernels::mix;
use voxherd_storage::MapblockPos;

use super::file::{ALWAYS, FORCED, MtsFile};
use crate::leaves::Ids;
use crate::{Cube, census, schematic};

pub struct Rolled {
    file: MtsFile,
    seed: u64,
    /// The layer of the file that is at each height. Those above one that is left out come down.
    layers: Vec<i32>,
}

fn hits(chance: u8, seed: u64, key: u64) -> bool {
    chance >= ALWAYS || u64::from(chance) > 1 + mix(seed, key) % u64::from(ALWAYS)
}

/// A whole row has a fixed length, and so needs no call.
fn copy<T: Copy>(to: &mut [T], from: &[T]) {
    match (to.first_chunk_mut::<16>(), from.first_chunk()) {
        (Some(to), Some(from)) => *to = *from,
        _ => to.copy_from_slice(from),
    }
}

impl Rolled {
    pub(super) fn new(file: MtsFile, seed: u64) -> Rolled {
        let chances = (0..).zip(&file.layer_chances);
        let layers = chances
            .filter(|&(y, &chance)| hits(chance, seed, !(y as u64)))
            .map(|(y, _)| y)
            .collect();
        Rolled { file, seed, layers }
    }

    pub fn bounds(&self) -> CellBox {
        schematic::bounds(self.file.grid.size)
    }

    /// The 16³ cells from `corner` on. One that is left out, or is not in `part`, holds `ignore`. In
    /// place of light, each says whether it is [`FORCED`].
    /// `part` lies within its bounds.
    pub fn cube(&self, corner: CellPos, part: CellBox, simd: Simd) -> Cube {
        let MtsFile { grid, chances, param2, .. } = &self.file;
        let mut cube = Cube { names: Vec::new(), cells: bytemuck::zeroed_box() };
        let mut ids: Ids = [NodeId::IGNORE.0; MapblockPos::CELLS];
        for (start, width) in
            schematic::rows_of(CellBox::cube(corner, MapblockPos::SIDE).intersection(part))
        {
            let Some(&y) = self.layers.get(start.y as usize) else { continue };
            let own = MapblockPos::index_of(CellPos::new(
                start.x - corner.x,
                start.y - corner.y,
                start.z - corner.z,
            ));
            let first = grid.index(CellPos { y, ..start });
            let chances = &chances[first..][..width];
            let row = &mut ids[own..][..width];
            copy(row, &grid.ids[first..][..width]);
            copy(&mut cube.cells.light[own..][..width], chances);
            copy(&mut cube.cells.param2[own..][..width], &param2[first..][..width]);
            if chances.iter().fold(ALWAYS, |all, chance| all & chance) != ALWAYS {
                for ((id, chance), key) in row.iter_mut().zip(chances).zip(first as u64..) {
                    *id =
                        if hits(chance & !FORCED, self.seed, key) { *id } else { NodeId::IGNORE.0 };
                }
            }
        }
        census::set_nodes(simd, &mut cube, &ids, &grid.names);
        cube
    }
}
