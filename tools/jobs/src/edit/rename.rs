//! The shortcut for workers that only rename: edit each block's name table, and build no leaf.
//!
//! What a node becomes is still the compiled worker's answer. The end-to-end tests hold this path
//! and the general one to the same oracle.

use std::sync::Arc;

use voxherd::NodeId;
use voxherd::tools::Executor;
use voxherd_storage::MapblockPos;
use voxherd_worlds::memo::{Memo, SMALL_EXTRAS};
use voxherd_worlds::seam::{Decoded, Record, Unreadable, stream_records};
use voxherd_worlds::{Cube, EditReport, JobError, census};

use super::{Edited, Editing};

/// What the workers do to one blob, wherever it is.
#[derive(Default)]
struct Renamed {
    blocks: u64,
    blocks_changed: u64,
    /// The index of a worker, and cells that it changed.
    cells_changed: Vec<(usize, u32)>,
    cells_with_old_metadata: u64,
    deletes_stacks: bool,
    blob: Option<Vec<u8>>,
}

pub(super) fn run(editing: &Editing<'_>, report: &mut EditReport) -> Result<(), JobError> {
    let records = editing.transaction.records();
    let memo = Memo::default();
    let work = |batch: Vec<Record>| {
        let mut edited =
            Edited { cells_changed: vec![0; editing.workers.len()], ..Edited::default() };
        for Record { pos, blob } in batch {
            editing.job.check_cancel()?;
            let compute = || match editing.decode(&blob) {
                Ok(mut decoded) => rename(editing, pos, &mut *decoded).map(|it| Ok(Arc::new(it))),
                Err(error) => Ok(Err(error)),
            };
            let is_small = |result: &Result<Arc<Renamed>, Unreadable>| {
                result.as_ref().is_ok_and(|it| it.blob.as_ref().map_or(0, Vec::len) <= SMALL_EXTRAS)
            };
            match memo.get(blob.as_deref().unwrap_or_default(), compute, is_small)? {
                Ok(renamed) => renamed.add_to(pos, &mut edited),
                Err(error) => edited.damaged.push(error.at(pos)),
            }
        }
        Ok(edited)
    };
    let write =
        |edited| editing.transaction.update(&editing.account(edited, report)?).map(|()| true);
    let strays = stream_records(records, editing.job, "editing", work, write)?;
    report.notes.add_strays(strays);
    Ok(())
}

impl Renamed {
    fn add_to(&self, pos: MapblockPos, edited: &mut Edited) {
        edited.blocks += self.blocks;
        edited.blocks_changed += self.blocks_changed;
        edited.nodes_changed |= self.blocks_changed > 0;
        edited.cells_with_old_metadata += self.cells_with_old_metadata;
        edited.deletes_stacks |= self.deletes_stacks;
        for &(worker, cells) in &self.cells_changed {
            edited.cells_changed[worker] += u64::from(cells);
        }
        edited.updates.extend(self.blob.clone().map(|blob| (pos, blob)));
    }
}

fn rename(
    editing: &Editing<'_>,
    pos: MapblockPos,
    decoded: &mut dyn Decoded,
) -> Result<Renamed, JobError> {
    let mut renamed = Renamed { blocks: decoded.cubes_left_out() as u64, ..Renamed::default() };
    for index in 0..decoded.cubes().len() {
        let with_data = decoded.cells_with_data(index);
        rename_cube(editing, &mut decoded.cubes_mut()[index], &with_data, &mut renamed)?;
    }
    if renamed.blocks_changed > 0 {
        renamed.deletes_stacks = decoded.loses_stacks();
        renamed.blob = editing.encode(pos, decoded)?;
    }
    Ok(renamed)
}

fn rename_cube(
    editing: &Editing<'_>,
    cube: &mut Cube,
    with_data: &[usize],
    renamed: &mut Renamed,
) -> Result<(), JobError> {
    let Executor { simd, names, .. } = editing.exec;
    renamed.blocks += 1;
    let before = census::used(simd, cube, names)?;
    let mut after = before.clone();
    for (index, worker) in editing.workers.iter().enumerate() {
        for used in &mut after {
            let target = worker.renamed(used.node, names)?;
            if target != used.node {
                renamed.cells_changed.push((index, used.cells));
                used.node = target;
            }
        }
    }
    let changed = before.iter().zip(&after).filter(|(old, new)| old.node != new.node);
    let changed: Vec<u16> = changed.map(|(old, _)| old.local).collect();
    if changed.is_empty() {
        return Ok(());
    }
    let is_changed = |cell: &&usize| changed.binary_search(&cube.cells.ids[**cell]).is_ok();
    renamed.cells_with_old_metadata += with_data.iter().filter(is_changed).count() as u64;
    renamed.blocks_changed += 1;

    let mut nodes: Vec<NodeId> = after.iter().map(|used| used.node).collect();
    nodes.sort_unstable();
    nodes.dedup();
    if nodes.len() == cube.names.len() {
        cube.names = after.iter().map(|used| census::name_of(names, used.node)).collect();
    } else {
        // Two ids now have one name, or one was unused: number them afresh.
        let mut ids = cube.cells.ids;
        census::translate(&cube.cells.ids, &census::pairs(&after), &mut ids);
        census::set_nodes(simd, cube, &ids, names);
    }
    Ok(())
}
