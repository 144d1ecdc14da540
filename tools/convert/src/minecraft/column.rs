//! Maps and turns 2 x 2 chunks into a column of leaves.

use std::collections::BTreeMap;

use voxherd::{NodeId, Simd};
use voxherd_formats::anvil::{BlockEntity, Chunk, Section, Wanted, split_state};
use voxherd_kernels::{HALF, Row, Rows, eighth_corner, row_index};
use voxherd_storage::{Leaf, MapblockPos, Plane};

use super::contents::Contents;
use super::mapping::{Mapping, Target};
use super::source::{Passed, Regions};
use super::unit::{self, SECTIONS_DOWN, Unit};
use super::{LeftOut, Losses};
use crate::JobError;

const CELLS: usize = MapblockPos::CELLS;

/// A column of leaves, in Luanti's nodes and axes and with no light yet.
#[derive(Default)]
pub(super) struct Column {
    /// By their height in leaves. The others are air.
    pub(super) leaves: BTreeMap<i32, Leaf>,
    /// Each mapblock that a section went to, and if it is the unit's own, what its cells hold.
    pub(super) blocks: Vec<(MapblockPos, Contents)>,
    /// Of the unit's own chunks only, so that each is reported once.
    pub(super) passed: Passed,
}

/// A leaf's planes while its sections come in.
struct Planes {
    ids: Plane<u16>,
    param2: Plane<u8>,
}

impl Column {
    /// Reads the chunks under the leaves at `[x, z]` that are in `unit` or its margin.
    pub(super) fn read(
        [x, z]: [i32; 2],
        unit: Unit,
        regions: &Regions<'_>,
        mapping: &Mapping,
        simd: Simd,
    ) -> Result<Column, JobError> {
        let (mut column, mut planes) = (Column::default(), BTreeMap::new());
        for place in [0, 1, 2, 3].map(|corner| [2 * x + corner % 2, 2 * z + corner / 2]) {
            let (pos, is_own) = (unit::chunk_of(place), unit.has(place, 0));
            if !unit.has(place, 1) || !unit::is_inside_map(pos) {
                continue;
            }
            let passed = if is_own { &mut column.passed } else { &mut Passed::default() };
            let wanted = Wanted { light: false, block_entities: is_own };
            let Some(Chunk { sections, block_entities, .. }) =
                regions.chunk(pos, wanted, passed)?
            else {
                continue;
            };
            for section in sections {
                let block = MapblockPos { x: place[0], y: section.y - SECTIONS_DOWN, z: place[1] };
                let targets = mapping.targets(&section.names)?;
                let planes = planes.entry(block.y >> 1).or_insert_with(Planes::air);
                planes.set(block.leaf()?.1, &section, &targets, is_own)?;
                let mut contents = Contents::default();
                if is_own {
                    let here = block_entities.iter().filter(|e| e.cell.y >> 4 == section.y);
                    let here = BTreeMap::from_iter(
                        here.map(|entity| (Section::index_of(entity.cell), entity)),
                    );
                    count_unmapped(&section, &targets, simd, &mut passed.losses);
                    contents = fill_cells(&section, &targets, here, mapping, &mut passed.losses);
                }
                column.blocks.push((block, contents));
            }
        }
        for (y, Planes { ids, param2 }) in planes {
            let mut leaf = Leaf::filled(NodeId::AIR);
            leaf.edit_ids(simd, |plane| {
                *plane = ids;
                Ok(())
            })?;
            (leaf.param2, leaf.present) = (param2, 0xff);
            column.leaves.insert(y, leaf);
        }
        Ok(column)
    }

    /// Roughly the memory that the column holds.
    pub(super) fn bytes(&self) -> usize {
        let leaves = self.leaves.values().map(Leaf::heap_bytes);
        leaves.chain(self.blocks.iter().map(|(_, contents)| contents.bytes())).sum()
    }
}

impl Planes {
    fn air() -> Planes {
        Planes { ids: Plane::uniform(NodeId::AIR.0), param2: Plane::uniform(0) }
    }

    /// Light needs no param2, so the margin goes without.
    fn set(
        &mut self,
        eighth: usize,
        section: &Section,
        targets: &[Target],
        with_param2: bool,
    ) -> Result<(), JobError> {
        let nodes = Vec::from_iter(targets.iter().map(|target| target.node.0));
        turn(&section.ids, &nodes, self.ids.rows_mut()?, eighth);
        if with_param2 && targets.iter().any(|target| target.param2 != 0) {
            let param2 = Vec::from_iter(targets.iter().map(|target| target.param2));
            turn(&section.ids, &param2, self.param2.rows_mut()?, eighth);
        }
        Ok(())
    }
}

/// Writes the value for each of a section's ids to the eighth of a leaf that the section becomes.
fn turn<T: Copy + Default>(ids: &[u16; CELLS], values: &[T], plane: &mut Rows<T>, eighth: usize) {
    // A table that any byte can index needs no test of the index.
    let mut small = [T::default(); 256];
    small.iter_mut().zip(values).for_each(|(slot, value)| *slot = *value);
    let [x, y, z] = eighth_corner(eighth);
    for (row, ids) in ids.as_chunks::<HALF>().0.iter().enumerate() {
        let row = row_index(y + row / HALF, z + HALF - 1 - row % HALF);
        let cells = plane[row][x..][..HALF].iter_mut().zip(ids);
        if *ids == [ids[0]; HALF] {
            cells.for_each(|(cell, _)| *cell = values[usize::from(ids[0])]);
        } else if values.len() <= small.len() {
            cells.for_each(|(cell, &id)| *cell = small[usize::from(id as u8)]);
        } else {
            cells.for_each(|(cell, &id)| *cell = values[usize::from(id)]);
        }
    }
}

/// From an index in a section to the one in its mapblock.
fn turned_index(index: usize) -> usize {
    let [x, z, y] = [index % HALF, index / HALF % HALF, index / (HALF * HALF)];
    ((HALF - 1 - z) * HALF + y) * HALF + x
}

fn count_unmapped(section: &Section, targets: &[Target], simd: Simd, losses: &mut Losses) {
    let rows: &[Row<u16>] = bytemuck::cast_slice(&section.ids[..]);
    for ((name, _), id) in section.names.iter().zip(targets).zip(0..).filter(|e| e.0.1.is_unmapped)
    {
        let cells = simd.count_id(rows, id) as u64;
        if cells > 0 {
            Losses::tally(&mut losses.unmapped, split_state(&name.to_text()).0, cells);
        }
    }
}

/// The metadata and timers of a section's cells.
fn fill_cells(
    section: &Section,
    targets: &[Target],
    mut entities: BTreeMap<usize, &BlockEntity>,
    mapping: &Mapping,
    losses: &mut Losses,
) -> Contents {
    let mut contents = Contents::default();
    if targets.iter().any(|&target| mapping.extras(target).is_some()) {
        let extras = Vec::from_iter(targets.iter().map(|&target| mapping.extras(target)));
        for (index, &id) in section.ids.iter().enumerate() {
            if let Some(extras) = extras[usize::from(id)] {
                let entity = entities.remove(&index);
                contents.add(turned_index(index) as u16, extras, entity, mapping, losses);
            }
        }
    }
    losses.leave_out(LeftOut::BlockEntities, entities.len() as u64);
    losses.leave_out(LeftOut::Stacks, entities.values().map(|e| e.stacks.len() as u64).sum());
    contents
}
