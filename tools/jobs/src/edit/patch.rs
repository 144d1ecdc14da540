//! Puts what the workers and light made of a window's core back in its records.

use std::mem;
use std::sync::Arc;

use rayon::prelude::*;
use voxherd::tools::{Executor, Work};
use voxherd_storage::MapblockPos;
use voxherd_worlds::leaves::world_ids;
use voxherd_worlds::log::Update;
use voxherd_worlds::seam::{Decoded, Param2};
use voxherd_worlds::{JobError, census};

use super::light::Lights;
use super::survey::{Block, Slot, Surveyed};
use super::workers::Worked;
use super::{Edited, Editing};

/// How one cube differs.
#[derive(Default)]
struct Difference {
    nodes: bool,
    param2: bool,
    lost_data: bool,
    deletes_stacks: bool,
    cells_with_old_metadata: usize,
    cells_without_param2: usize,
    cells_relit: usize,
}

pub(super) fn patch(
    editing: &Editing<'_>,
    mut window: Surveyed,
    worked: Worked,
    lights: &Lights,
) -> Result<Edited, JobError> {
    let mut edited = Edited { damaged: mem::take(&mut window.damaged), ..Edited::default() };
    let mut by_slot = vec![Vec::new(); window.slots.len()];
    for &block in window.blocks.iter().filter(|block| window.is_wanted(block.pos.cells())) {
        edited.blocks += u64::from(editing.job.area.touches(block.pos.cells()));
        if worked.touched(block.pos).is_some() || lights.contains_key(&block.pos) {
            by_slot[block.slot].push(block);
        }
    }
    let slots = window.slots.into_iter().zip(by_slot).filter(|(_, blocks)| !blocks.is_empty());
    let patch =
        |(slot, blocks): (Slot, Vec<Block>)| patch_record(editing, slot, &blocks, &worked, lights);
    let patched: Vec<_> =
        Vec::from_iter(slots).into_par_iter().map(patch).collect::<Result<_, _>>()?;
    for (differences, update) in patched {
        differences.iter().for_each(|difference| difference.add_to(&mut edited));
        edited.updates.extend(update);
    }
    Ok(Edited { cells_changed: worked.cells_changed, ..edited })
}

fn patch_record(
    editing: &Editing<'_>,
    Slot { record, held, .. }: Slot,
    blocks: &[Block],
    worked: &Worked,
    lights: &Lights,
) -> Result<(Vec<Difference>, Option<Update>), JobError> {
    editing.job.check_cancel()?;
    let mut decoded = match held.and_then(Arc::into_inner) {
        Some(opened) => opened.decoded,
        None => editing
            .decode(&record.blob)
            .expect("the same bytes were decoded when they were surveyed"),
    };
    let mut differences = Vec::new();
    for &block in blocks {
        let mut difference = match worked.touched(block.pos) {
            Some((work, eighth)) => put_cells(editing, work, eighth, block, &mut *decoded)?,
            None => Difference::default(),
        };
        if let Some(new) = lights.get(&block.pos) {
            let light = &mut decoded.cubes_mut()[block.cube].cells.light;
            difference.cells_relit =
                light.iter().zip(&**new).filter(|(old, new)| old != new).count();
            *light = **new;
        }
        differences.push(difference);
    }
    let mut blob = None;
    if differences.iter().any(Difference::is_any) {
        differences[0].deletes_stacks |= decoded.loses_stacks();
        blob = editing.encode(record.pos, &mut *decoded)?;
    }
    Ok((differences, blob.map(|blob| (record.pos, blob))))
}

/// Gives a cube the nodes and param2 of an eighth of a leaf.
fn put_cells(
    editing: &Editing<'_>,
    work: &Work,
    eighth: usize,
    block: Block,
    decoded: &mut dyn Decoded,
) -> Result<Difference, JobError> {
    let Executor { simd, names, .. } = editing.exec;
    let mut difference = Difference::default();
    if let Some(cleared) = &work.cleared {
        let is_cleared = |cell| cleared.contains(block.pos.cell(cell).index_in_leaf());
        difference.deletes_stacks = decoded.has_stacks(block.cube, &is_cleared);
        difference.lost_data = decoded.clear_data(block.cube, &is_cleared);
    }
    let with_data = decoded.cells_with_data(block.cube);
    let cube = &mut decoded.cubes_mut()[block.cube];

    let before = world_ids(simd, cube, names)?;
    let mut after = [0; MapblockPos::CELLS];
    work.leaf.nodes.copy_eighth(simd, eighth, &mut after)?;
    difference.nodes = before != after;
    difference.cells_with_old_metadata =
        with_data.iter().filter(|&&cell| before[cell] != after[cell]).count();
    census::set_nodes(simd, cube, &after, names);

    let mut param2 = [0; MapblockPos::CELLS];
    work.leaf.param2.copy_eighth(simd, eighth, &mut param2)?;
    match editing.facts.param2 {
        Param2::Stored => {
            difference.param2 = cube.cells.param2 != param2;
            cube.cells.param2 = param2;
        }
        Param2::Lost(_) => {
            difference.cells_without_param2 = param2.iter().filter(|&&it| it != 0).count()
        }
    }
    Ok(difference)
}

impl Difference {
    fn is_any(&self) -> bool {
        self.nodes || self.param2 || self.lost_data || self.cells_relit > 0
    }

    fn add_to(&self, edited: &mut Edited) {
        edited.blocks_changed += u64::from(self.is_any());
        edited.nodes_changed |= self.nodes;
        edited.deletes_stacks |= self.deletes_stacks;
        edited.cells_with_old_metadata += self.cells_with_old_metadata as u64;
        edited.cells_without_param2 += self.cells_without_param2 as u64;
        edited.cells_relit += self.cells_relit as u64;
    }
}
