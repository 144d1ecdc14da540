//! What a job has to say besides its result.

use voxherd_formats::luanti::BlockError;
use voxherd_storage::MapblockPos;

/// A mapblock that was passed over and left as it is.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Damaged {
    /// Which one.
    pub block: MapblockPos,
    /// Why.
    pub error: String,
    /// Whether it may be sound, and only beyond this reader.
    pub unsupported: bool,
}

/// What a job passed over, and what the user should know.
#[derive(Clone, Debug, Default)]
pub struct Notes {
    /// The first [`Notes::MAX_LISTED`] blocks that were passed over.
    pub damaged: Vec<Damaged>,
    /// How many there were in all.
    pub damaged_count: u64,
    /// Things that are allowed but probably not meant.
    pub warnings: Vec<String>,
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
    /// Whether any cell holds another node, and so may have the wrong light.
    pub light_is_old: bool,
    /// Damage and warnings.
    pub notes: Notes,
}

impl Damaged {
    pub(crate) fn mapblock(block: MapblockPos, error: &BlockError) -> Damaged {
        Damaged { block, error: error.to_string(), unsupported: error.is_unsupported() }
    }
}

impl Notes {
    /// Keeps the memory of a job bounded, even over a world that is damaged throughout.
    pub const MAX_LISTED: usize = 100_000;

    pub(crate) fn add_damaged(&mut self, damaged: Vec<Damaged>) {
        self.damaged_count += damaged.len() as u64;
        let room = Notes::MAX_LISTED - self.damaged.len();
        self.damaged.extend(damaged.into_iter().take(room));
    }

    pub(crate) fn add_strays(&mut self, rows: u64) {
        if rows > 0 {
            self.warnings.push(format!("{rows} rows have no valid position, and were passed over"));
        }
    }
}

impl EditReport {
    /// The sum over the workers.
    pub fn cells_changed(&self) -> u64 {
        self.workers.iter().map(|worker| worker.1).sum()
    }
}
