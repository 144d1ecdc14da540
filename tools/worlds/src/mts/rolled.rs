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

    /// A cell that is left out holds `ignore`. In place of light, each says whether it is [`FORCED`].
    pub fn cube(&self, pos: MapblockPos, simd: Simd) -> Cube {
        let MtsFile { grid, chances, param2, .. } = &self.file;
        let mut cube = Cube { names: Vec::new(), cells: bytemuck::zeroed_box() };
        let mut ids: Ids = [NodeId::IGNORE.0; MapblockPos::CELLS];
        for (start, width) in schematic::rows_of(pos.cells().intersection(self.bounds())) {
            let Some(&y) = self.layers.get(start.y as usize) else { continue };
            let own = MapblockPos::index_of(start);
            let first = grid.index(CellPos { y, ..start });
            let chances = &chances[first..][..width];
            let row = &mut ids[own..][..width];
            row.copy_from_slice(&grid.ids[first..][..width]);
            cube.cells.light[own..][..width].copy_from_slice(chances);
            cube.cells.param2[own..][..width].copy_from_slice(&param2[first..][..width]);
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
