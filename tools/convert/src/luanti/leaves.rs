//! Moves cells between mapblocks and the eighths of a leaf.

use bytemuck::Pod;
use voxherd::{Damage, NameTable, NodeId, Simd};
use voxherd_formats::Cube;
use voxherd_kernels::{HALF, SIDE, eighth_corner, eighths};
use voxherd_storage::{Leaf, MapblockPos, Plane};

use crate::JobError;
use crate::census::{self, Used};

/// The node ids of one mapblock, as a world's.
pub(crate) type Ids = [u16; MapblockPos::CELLS];

/// What must be known of a cube to put it in a leaf. It holds wherever the cube is.
pub(crate) struct Survey {
    used: Vec<Used>,
    /// The one value of each plane, if it has only one.
    light: Option<u8>,
    param2: Option<u8>,
}

/// A leaf that is being put together from cubes. What is not given is `ignore`.
pub(crate) struct LeafBuilder {
    present: u8,
    ids: PlaneBuilder<u16>,
    light: PlaneBuilder<u8>,
    param2: PlaneBuilder<u8>,
    summary: Vec<u16>,
}

/// Eighths of one value wait until the end, when it is known whether they need writing at all.
struct PlaneBuilder<T: Pod> {
    /// Of any values until every eighth is written.
    plane: Option<Plane<T>>,
    /// The value of each eighth that was not written.
    waiting: [Option<T>; 8],
}

impl Survey {
    /// Registers the names that the cube uses.
    pub(crate) fn of(simd: Simd, cube: &Cube, names: &NameTable) -> Result<Survey, JobError> {
        let only = |bytes: &[u8]| (bytes[1..] == bytes[..bytes.len() - 1]).then_some(bytes[0]);
        let (light, param2) = (only(&cube.cells.light), only(&cube.cells.param2));
        Ok(Survey { used: census::used(simd, cube, names)?, light, param2 })
    }
}

impl LeafBuilder {
    pub(crate) fn new() -> LeafBuilder {
        LeafBuilder {
            present: 0,
            ids: PlaneBuilder::new(NodeId::IGNORE.0),
            light: PlaneBuilder::new(0),
            param2: PlaneBuilder::new(0),
            summary: Vec::new(),
        }
    }

    /// Fills an eighth that was not filled before.
    pub(crate) fn add(
        &mut self,
        simd: Simd,
        eighth: usize,
        cube: &Cube,
        names: &NameTable,
    ) -> Result<(), JobError> {
        Ok(self.add_surveyed(eighth, cube, &Survey::of(simd, cube, names)?)?)
    }

    /// As [`LeafBuilder::add`], for a cube whose survey is at hand.
    pub(crate) fn add_surveyed(
        &mut self,
        eighth: usize,
        cube: &Cube,
        survey: &Survey,
    ) -> Result<(), Damage> {
        self.present |= 1 << eighth;
        self.summary.extend(survey.used.iter().map(|used| used.node.0));
        if let [only] = survey.used[..] {
            self.ids.waiting[eighth] = Some(only.node.0);
        } else {
            let mut ids = [0; MapblockPos::CELLS];
            census::translate(&cube.cells.ids, &census::pairs(&survey.used), &mut ids);
            self.ids.set(eighth, None, &ids)?;
        }
        self.light.set(eighth, survey.light, &cube.cells.light)?;
        self.param2.set(eighth, survey.param2, &cube.cells.param2)
    }

    pub(crate) fn finish(mut self) -> Result<Leaf, Damage> {
        self.summary.extend(eighths(!self.present).map(|_| NodeId::IGNORE.0));
        let mut leaf = Leaf::filled(NodeId::IGNORE);
        leaf.set_ids(self.ids.finish()?, self.summary);
        (leaf.light, leaf.param2) = (self.light.finish()?, self.param2.finish()?);
        leaf.present = self.present;
        Ok(leaf)
    }
}

impl<T: Pod + PartialEq> PlaneBuilder<T> {
    fn new(absent: T) -> PlaneBuilder<T> {
        PlaneBuilder { plane: None, waiting: [Some(absent); 8] }
    }

    /// Takes an eighth's values, which are all `only` if that is given.
    fn set(&mut self, eighth: usize, only: Option<T>, values: &[T]) -> Result<(), Damage> {
        self.waiting[eighth] = only;
        if only.is_none() {
            let rows = values.as_chunks().0;
            self.write(eighth, |row| rows[row])?;
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Plane<T>, Damage> {
        if let Some(only) = self.waiting[0].filter(|&only| self.waiting == [Some(only); 8]) {
            return Ok(Plane::uniform(only));
        }
        for eighth in 0..8 {
            if let Some(value) = self.waiting[eighth] {
                self.write(eighth, |_| [value; HALF])?;
            }
        }
        Ok(self.plane.unwrap_or(Plane::uniform(T::zeroed())))
    }

    fn write(&mut self, eighth: usize, row: impl Fn(usize) -> [T; HALF]) -> Result<(), Damage> {
        let plane = self.plane.get_or_insert_with(|| Plane::written(|_| {}));
        let ([x, y, z], plane) = (eighth_corner(eighth), plane.rows_mut()?);
        for (slab, rows) in plane.as_chunks_mut::<SIDE>().0[z..][..HALF].iter_mut().enumerate() {
            for (index, cells) in rows[y..][..HALF].iter_mut().enumerate() {
                cells[x..][..HALF].copy_from_slice(&row(slab * HALF + index));
            }
        }
        Ok(())
    }
}

/// A cube's ids as a world's.
pub(crate) fn world_ids(simd: Simd, cube: &Cube, names: &NameTable) -> Result<Ids, JobError> {
    let pairs = census::pairs(&census::used(simd, cube, names)?);
    let mut ids = [0; MapblockPos::CELLS];
    census::translate(&cube.cells.ids, &pairs, &mut ids);
    Ok(ids)
}

/// The ids of one eighth of a leaf.
pub(crate) fn ids_of(leaf: &Leaf, eighth: usize) -> Result<Ids, Damage> {
    let mut ids = [0; MapblockPos::CELLS];
    leaf.ids().view()?.copy_eighth(eighth, &mut ids);
    Ok(ids)
}

#[cfg(test)]
mod tests {
    use voxherd::Name;
    use voxherd_kernels::{CELLS, cell_at, eighth_of};
    use voxherd_storage::Cell;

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
            let mut builder = LeafBuilder::new();
            eighths(present).for_each(|at| builder.add(simd, at, &cubes[at], &names).unwrap());
            let (leaf, mut summary) = (builder.finish().unwrap(), Vec::new());
            for index in 0..CELLS {
                let (eighth, [x, y, z]) = (eighth_of(cell_at(index)), cell_at(index));
                let (cube, cell) = (&cubes[eighth], z % 16 * 256 + y % 16 * 16 + x % 16);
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
