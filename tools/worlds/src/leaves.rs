//! Moves cells between mapblocks and the eighths of a leaf.

use voxherd::{NameTable, NodeId, Simd};
use voxherd_storage::{BlockBytes, BlockCells, ByteBits, LeafBuilder, MapblockPos};

use crate::{Cube, JobError, census};

/// The node ids of one mapblock, as a world's.
pub type Ids = [u16; MapblockPos::CELLS];

/// What must be known of a cube to put it in a leaf. It holds wherever the cube is.
pub struct Survey {
    nodes: Vec<(u16, u16)>,
    light: ByteBits,
    param2: ByteBits,
}

impl Survey {
    /// Registers the names that the cube uses.
    pub fn of(simd: Simd, cube: &Cube, names: &NameTable) -> Result<Survey, JobError> {
        Ok(Survey {
            nodes: pairs(simd, cube, names)?,
            light: ByteBits::of(simd, &cube.cells.light),
            param2: ByteBits::of(simd, &cube.cells.param2),
        })
    }

    /// Each id that the cube uses, in rising order, with its id in the world.
    pub fn nodes(&self) -> &[(u16, u16)] {
        &self.nodes
    }

    /// The cube that was surveyed, for a `LeafBuilder`.
    pub fn cells<'a>(&'a self, cube: &'a Cube) -> BlockCells<'a> {
        BlockCells {
            ids: &cube.cells.ids,
            nodes: &self.nodes,
            light: BlockBytes { bytes: &cube.cells.light, bits: self.light },
            param2: BlockBytes { bytes: &cube.cells.param2, bits: self.param2 },
        }
    }
}

/// A cube's ids as a world's.
pub fn world_ids(simd: Simd, cube: &Cube, names: &NameTable) -> Result<Ids, JobError> {
    let pairs = pairs(simd, cube, names)?;
    let mut ids = [0; MapblockPos::CELLS];
    census::translate(&cube.cells.ids, &pairs, &mut ids);
    Ok(ids)
}

/// Gives a leaf in the making air in each eighth that it lacks.
pub fn fill_with_air(simd: Simd, builder: &mut LeafBuilder) {
    const ZEROS: &[u8; MapblockPos::CELLS] = &[0; MapblockPos::CELLS];
    let zeros = BlockBytes { bytes: ZEROS, bits: ByteBits::of(simd, ZEROS) };
    let nodes = &[(0, NodeId::AIR.0)];
    let air = BlockCells { ids: &[0; MapblockPos::CELLS], nodes, light: zeros, param2: zeros };
    for eighth in 0..8 {
        if !builder.has(eighth) {
            builder.add(eighth, air);
        }
    }
}

fn pairs(simd: Simd, cube: &Cube, names: &NameTable) -> Result<Vec<(u16, u16)>, JobError> {
    let pair = |id: u16| Ok((id, names.register(&cube.names[usize::from(id)])?.0));
    census::ids_in(simd, &cube.cells.ids, cube.names.len()).into_iter().map(pair).collect()
}

#[cfg(test)]
mod tests {
    use voxherd::{Name, NodeId};
    use voxherd_kernels::{CELLS, cell_at, eighth_of, eighths};
    use voxherd_storage::{Cell, LeafBuilder};

    use super::*;

    /// Each of the three planes is all 0, all of another value, or mixed.
    fn cube(kind: usize) -> Cube {
        let value = |kind: usize, cell: usize| [0, 2, cell * cell / 7 % 3][kind % 3];
        let mut cube = Cube::filled("air".into());
        cube.names.extend(["ignore", "stone"].map(Name::from));
        for cell in 0..MapblockPos::CELLS {
            cube.cells.ids[cell] = value(kind, cell) as u16;
            cube.cells.light[cell] = value(kind / 3, cell) as u8;
            cube.cells.param2[cell] = value(kind / 9, cell) as u8;
        }
        cube
    }

    #[test]
    fn a_leaf_has_the_cells_of_its_cubes_whichever_planes_are_uniform() {
        let (simd, names) = (Simd::detect().unwrap(), NameTable::default());
        for (kind, step, present) in (0..27)
            .flat_map(|kind| [(kind, 0, 0xff), (kind, 0, 0b0110_0010), (kind, 5, 0b1111_1011)])
        {
            let cubes = Vec::from_iter((0..8).map(|eighth| cube(kind + step * eighth)));
            let mut builder = LeafBuilder::new(simd);
            for at in eighths(present) {
                builder.add(at, Survey::of(simd, &cubes[at], &names).unwrap().cells(&cubes[at]));
            }
            let (leaf, mut summary) = (builder.finish(), Vec::new());
            for index in 0..CELLS {
                let eighth = eighth_of(cell_at(index));
                let cube = &cubes[eighth];
                let cell = MapblockPos::index_of(cell_at(index).map(|part| part as i32).into());
                let expected = match present >> eighth & 1 {
                    0 => Cell::from(NodeId::IGNORE),
                    _ => Cell {
                        node: names.id(cube.name_at(cell)).unwrap(),
                        light: cube.cells.light[cell],
                        param2: cube.cells.param2[cell],
                    },
                };
                assert_eq!(leaf.cell(index).unwrap(), expected);
                summary.push(expected.node.0);
            }
            summary.sort_unstable();
            summary.dedup();
            assert_eq!((leaf.summary(), leaf.present), (&summary[..], present));
        }
    }
}
