//! What each changed cell held before, and who changed it.

use std::collections::BTreeMap;
use std::mem::MaybeUninit;

use voxherd::{Cell, CellPos, Change, Damage, LeafId};

use crate::engine::{VoxherdEngine, with};
use crate::pointers::lend_list;
use crate::status::{VoxherdStatus, bad_argument};
use crate::types::{VoxherdBytes, VoxherdCell, VoxherdPos};

/// One cell of a change.
#[repr(C)]
pub struct VoxherdChangedCell {
    pub position: VoxherdPos,
    /// What it held before the first of the merged changes.
    pub old: VoxherdCell,
    /// The job that changed it last, or 0.
    pub job: u64,
    /// The name of the worker that changed it last. It is empty if that was no worker.
    pub worker: VoxherdBytes,
}

/// Those of a leaf's waiting change.
#[derive(Default)]
pub(crate) struct Details {
    /// By index: the old cell, the job, and the place of the worker in `names`.
    cells: BTreeMap<u16, (Cell, u64, usize)>,
    /// Each ends in a NUL.
    names: Vec<String>,
    damage: Option<Damage>,
}

/// Those of the change that was polled last.
#[derive(Default)]
pub(crate) struct Polled {
    cells: Vec<VoxherdChangedCell>,
    /// Holds the names that `cells` point to.
    details: Details,
}

impl Details {
    pub(crate) fn add(&mut self, change: &Change) {
        let job = change.job().map_or(0, |job| job.0);
        for index in change.cells().cells() {
            let name = self.place_of(change.worker_of(index).unwrap_or_default());
            match change.old_cell(index) {
                Ok(old) => {
                    let first = self.cells.get(&(index as u16)).map_or(old, |known| known.0);
                    self.cells.insert(index as u16, (first, job, name));
                }
                Err(damage) => return self.damage = Some(damage),
            }
        }
    }

    fn place_of(&mut self, worker: &str) -> usize {
        let known = self.names.iter().position(|name| name.strip_suffix('\0') == Some(worker));
        known.unwrap_or_else(|| {
            self.names.push(format!("{worker}\0"));
            self.names.len() - 1
        })
    }
}

impl Polled {
    pub(crate) fn of(corner: CellPos, mut details: Details) -> Polled {
        let leaf = LeafId::holding(corner);
        let cells = std::mem::take(&mut details.cells);
        let cell = |(index, (old, job, name)): (u16, (Cell, u64, usize))| {
            let name = &details.names[name];
            VoxherdChangedCell {
                position: leaf.cell(index.into()).into(),
                old: old.into(),
                job,
                worker: VoxherdBytes { data: name.as_ptr().cast(), length: name.len() - 1 },
            }
        };
        Polled { cells: cells.into_iter().map(cell).collect(), details }
    }
}

/// Lends the cells of the change that was polled last, until the next is. It needs the option
/// `change_details`.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_changed_cells(
    engine: Option<&mut VoxherdEngine>,
    cells: Option<&mut MaybeUninit<*const VoxherdChangedCell>>,
    count: Option<&mut MaybeUninit<usize>>,
) -> VoxherdStatus {
    with(engine, |handle| {
        let polled = handle.events.polled.as_ref();
        let polled = polled.ok_or_else(|| bad_argument("the option change_details is not set"))?;
        match &polled.details.damage {
            Some(damage) => Err(damage.clone().into()),
            None => lend_list(&polled.cells, cells, count),
        }
    })
}
