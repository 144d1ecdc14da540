//! What a job has to say besides its result.

use std::collections::BTreeSet;

use voxherd::tools::WorkerTools;
use voxherd::{CellBox, Damage, LeafId, Name, Worker};
use voxherd_storage::MapblockPos;

use crate::{MapWarning, Warning};

/// A mapblock, or a leaf of a store, that was skipped and left as it is.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Damaged {
    /// Which mapblock; of a leaf, the lowest.
    pub block: MapblockPos,
    /// Which leaf, if it is a whole one.
    pub leaf: Option<LeafId>,
    /// Why.
    pub error: String,
    /// Whether it may be sound, and only beyond this reader.
    pub unsupported: bool,
}

/// What a job skipped, and what the user should know.
#[derive(Clone, Debug, Default)]
pub struct Notes {
    /// The first [`Notes::MAX_LISTED`] blocks that were skipped.
    pub damaged: Vec<Damaged>,
    /// How many there were in all.
    pub damaged_count: u64,
    /// Things that are allowed but probably not meant.
    pub warnings: Vec<Warning>,
}

/// What a job changed, or would change.
#[derive(Clone, Debug, Default)]
pub struct EditReport {
    /// The mapblocks that were selected and could be read.
    pub blocks: u64,
    /// The mapblocks that differ afterwards.
    pub blocks_changed: u64,
    /// Each worker that ran, and the cells whose node or param2 it changed.
    pub workers: Vec<(String, u64)>,
    /// Cells that hold another node and still have their old metadata or timer.
    pub cells_with_old_metadata: u64,
    /// Whether a cell holds another node and was not relit, and so may have the wrong light.
    pub light_is_old: bool,
    /// The cells whose light differs afterwards, if light was recomputed.
    pub cells_relit: Option<u64>,
    /// The nodes near recomputed light that have no definition, and were taken as opaque.
    pub undefined: BTreeSet<Name>,
    /// Damage and warnings.
    pub notes: Notes,
}

impl Damaged {
    /// `damaged` or `unsupported`.
    pub fn kind(&self) -> &'static str {
        if self.unsupported { "unsupported" } else { "damaged" }
    }

    /// Says which of two worlds it is in.
    pub fn of_world(self, which: &str) -> Damaged {
        Damaged { error: format!("in the {which} world, {}", self.error), ..self }
    }

    pub fn leaf(damage: &Damage) -> Damaged {
        let (block, error) = (MapblockPos::in_leaf(damage.leaf, 0), damage.to_string());
        Damaged { block, leaf: Some(damage.leaf), error, unsupported: false }
    }
}

impl Notes {
    /// Keeps the memory of a job bounded, even over a world that is damaged throughout.
    pub const MAX_LISTED: usize = 100_000;

    pub fn add_damaged(&mut self, damaged: Vec<Damaged>) {
        self.damaged_count += damaged.len() as u64;
        let room = Notes::MAX_LISTED - self.damaged.len();
        self.damaged.extend(damaged.into_iter().take(room));
    }

    pub fn add_strays(&mut self, rows: u64) {
        self.warn_of(rows, MapWarning::StrayRows);
    }

    /// Warns of `count` things, if there are any.
    pub fn warn_of<W: Into<Warning>>(&mut self, count: u64, warning: impl FnOnce(u64) -> W) {
        if count > 0 {
            self.warnings.push(warning(count).into());
        }
    }

    /// Puts the warnings of an earlier step of the same job first.
    pub fn begin_with(&mut self, mut earlier: Vec<Warning>) {
        self.warnings.retain(|warning| !earlier.contains(warning));
        earlier.append(&mut self.warnings);
        self.warnings = earlier;
    }

    /// Adds the notes of a later step of the same job, which may have met the same things.
    pub fn merge(&mut self, later: Notes) {
        self.damaged.sort();
        let unlisted = later.damaged_count - later.damaged.len() as u64;
        let is_new = |block: &Damaged| self.damaged.binary_search(block).is_err();
        self.add_damaged(later.damaged.into_iter().filter(is_new).collect());
        self.damaged_count = self.damaged_count.max(self.damaged.len() as u64 + unlisted);
        self.damaged.sort();
        let new = Vec::from_iter(later.warnings.into_iter().filter(|w| !self.warnings.contains(w)));
        self.warnings.extend(new);
    }
}

impl EditReport {
    /// The sum over the workers.
    pub fn cells_changed(&self) -> u64 {
        self.workers.iter().map(|worker| worker.1).sum()
    }

    /// Once workers have filled the box `cells`: warns if some of its mapblocks do not exist.
    pub fn absent_in(&self, cells: CellBox, notes: &Notes) -> Option<Warning> {
        let [low, high] = [cells.min(), cells.max()].map(|cell| MapblockPos::of(cell).to_array());
        let all = CellBox::new(low, high).size().into_iter().fold(1, u64::saturating_mul);
        let around =
            notes.damaged.iter().filter(|it| cells.intersection(it.block.cells()).is_none());
        let damaged = notes.damaged_count.saturating_sub(around.count() as u64);
        let absent = all.saturating_sub(self.blocks.saturating_add(damaged));
        (absent > 0).then_some(Warning::NotFilled { absent, all })
    }

    /// Once the `workers` have run: light is only old if one that changed cells did not relight.
    pub fn note_relit<'a>(&mut self, workers: impl Iterator<Item = &'a Worker>, all: bool) {
        let mut workers = workers.zip(&self.workers);
        self.light_is_old &= !all && workers.any(|(worker, ran)| ran.1 > 0 && !worker.relights());
    }
}
