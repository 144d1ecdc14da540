//! The shortcut for workers that only rename: edit each block's name table, and build no leaf.
//!
//! What a node becomes is still the compiled worker's answer. The end-to-end tests hold this path
//! and the general one to the same oracle.

use std::sync::Arc;

use voxherd::NodeId;
use voxherd_formats::luanti::{BlockError, Mapblock, Row};

use super::edit::{Edited, Editing};
use super::read::{SMALL_EXTRAS, stream_rows};
use crate::census::{self, Used};
use crate::memo::Memo;
use crate::{Damaged, EditReport, JobError};

/// What the workers do to one blob, wherever it is.
#[derive(Default)]
struct Renamed {
    /// The index of a worker, and cells that it changed.
    cells_changed: Vec<(usize, u32)>,
    changed: bool,
    cells_with_old_metadata: usize,
    blob: Option<Vec<u8>>,
}

pub(super) fn run(editing: &Editing<'_>, report: &mut EditReport) -> Result<(), JobError> {
    let memo = Memo::new();
    let work = |rows: Vec<Row>| {
        let mut edited =
            Edited { cells_changed: vec![0; editing.workers.len()], ..Edited::default() };
        for row in rows {
            editing.job.check_cancel()?;
            let compute = || match row.decode() {
                Ok(block) => rename(editing, block).map(|renamed| Ok(Arc::new(renamed))),
                Err(error) => Ok(Err(error)),
            };
            let is_small = |result: &Result<Arc<Renamed>, BlockError>| {
                result.as_ref().is_ok_and(|renamed| {
                    renamed.blob.as_ref().is_none_or(|b| b.len() <= SMALL_EXTRAS)
                })
            };
            match memo.get(row.blob.as_deref().unwrap_or_default(), compute, is_small)? {
                Ok(renamed) => {
                    edited.blocks += 1;
                    edited.blocks_changed += u64::from(renamed.changed);
                    edited.nodes_changed |= renamed.changed;
                    edited.cells_with_old_metadata += renamed.cells_with_old_metadata as u64;
                    for &(worker, cells) in &renamed.cells_changed {
                        edited.cells_changed[worker] += u64::from(cells);
                    }
                    edited.updates.extend(renamed.blob.clone().map(|blob| (row.pos, blob)));
                }
                Err(error) => edited.damaged.push(Damaged::mapblock(row.pos, &error)),
            }
        }
        Ok(edited)
    };
    let write =
        |edited: Edited| editing.rewrite.write(&edited.account(editing.job, report)).map(|()| true);
    let strays = stream_rows(&editing.rewrite.map, editing.job, "editing", work, write)?;
    report.notes.add_strays(strays);
    Ok(())
}

fn rename(editing: &Editing<'_>, mut block: Mapblock) -> Result<Renamed, JobError> {
    let (simd, names) = (editing.exec.simd, editing.exec.names);
    let mut renamed = Renamed::default();
    let before = census::used(simd, &block.cube, names)?;
    let mut after: Vec<Used> = before.clone();
    for (index, worker) in editing.workers.iter().enumerate() {
        for used in &mut after {
            let target = worker.renamed(used.node, names)?;
            if std::mem::replace(&mut used.node, target) != target {
                renamed.cells_changed.push((index, used.cells));
            }
        }
    }
    let changed = before.iter().zip(&after).filter(|(old, new)| old.node != new.node);
    let changed: Vec<u16> = changed.map(|(old, _)| old.local).collect();
    if changed.is_empty() {
        return Ok(renamed);
    }
    let is_changed = |cell: &usize| changed.binary_search(&block.cube.cells.ids[*cell]).is_ok();
    renamed.cells_with_old_metadata =
        block.cells_with_data().into_iter().filter(is_changed).count();
    renamed.changed = true;

    let mut nodes: Vec<NodeId> = after.iter().map(|used| used.node).collect();
    nodes.sort_unstable();
    nodes.dedup();
    if nodes.len() == block.cube.names.len() {
        block.cube.names = after.iter().map(|used| census::name_of(names, used.node)).collect();
    } else {
        // Two ids now have one name, or one was unused: number them afresh.
        let mut ids = block.cube.cells.ids;
        census::translate(&block.cube.cells.ids, &census::pairs(&after), &mut ids);
        census::set_nodes(simd, &mut block.cube, &ids, names);
    }
    renamed.blob = editing.rewrite.encode(&mut block);
    Ok(renamed)
}
