//! What a shard says of itself, and how that is written.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use voxherd::{CellBox, CellPos, Name};
use voxherd_worlds::losses::{LeftOut, Losses};
use voxherd_worlds::seam::{Converted, NewLand, Outcome, Tally};
use voxherd_worlds::share::Column;
use voxherd_worlds::{Damaged, EditReport, Notes, Warning};

use super::identity::{Identity, SHARD_FORMAT};
use super::{Shard, format1};

pub(super) struct Manifest {
    pub(super) identity: Identity,
    pub(super) shard: Shard,
    /// Where its share begins, and where the next one does.
    pub(super) ends: [Column; 2],
    /// All cells of the source that its rows depend on.
    pub(super) reads: Vec<CellBox>,
    /// What the source held there.
    pub(super) source: Tally,
    pub(super) outcome: Outcome,
}

/// The lowest and the highest cell of a box.
type Corners = [[i32; 3]; 2];

/// A manifest as it is stored. **The names of the fields are a stored format.**
#[derive(Serialize, Deserialize)]
struct StoredManifest {
    job: BTreeMap<String, String>,
    shard: String,
    columns: [Column; 2],
    reads: Vec<Corners>,
    /// Rows, bytes and checksum.
    source: [u64; 3],
    blocks: u64,
    sections: u64,
    edit: Option<StoredEdit>,
    losses: Option<StoredLosses>,
    /// Each with its cause, and whether it is only unsupported.
    damaged: Vec<([i32; 3], String, bool)>,
    damaged_count: u64,
    warnings: Vec<StoredWarning>,
    unmatched: Vec<StoredWarning>,
    nodes: Option<String>,
    relighting: Vec<bool>,
    has_all_nodes: bool,
    filled: Option<Corners>,
    /// The game and the spawn point.
    folder: Option<(String, Option<[i32; 3]>)>,
}

#[derive(Serialize, Deserialize)]
struct StoredEdit {
    blocks: u64,
    blocks_changed: u64,
    workers: Vec<(String, u64)>,
    cells_with_old_metadata: u64,
    nodes_changed: bool,
    cells_relit: Option<u64>,
    undefined: Vec<Vec<u8>>,
}

#[derive(Serialize, Deserialize)]
struct StoredLosses {
    unmapped: BTreeMap<String, u64>,
    unmapped_items: BTreeMap<String, u64>,
    left_out: BTreeMap<String, u64>,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum StoredWarning {
    /// Format 1 has only these.
    Sentence(String),
    /// One that only another release knows as a value keeps its message.
    Typed { message: String, value: Value },
}

impl Manifest {
    pub(super) fn to_json(&self) -> Vec<u8> {
        let corners = |cells: &CellBox| [cells.min().to_array(), cells.max().to_array()];
        let damaged = |it: &Damaged| (it.block.to_array(), it.error.clone(), it.unsupported);
        let outcome = &self.outcome;
        let done = &outcome.done;
        let stored = StoredManifest {
            job: self.identity.0.clone(),
            shard: self.shard.to_string(),
            columns: self.ends,
            reads: self.reads.iter().map(corners).collect(),
            source: [self.source.rows, self.source.bytes, self.source.checksum],
            blocks: done.blocks,
            sections: done.sections,
            edit: done.edit.as_ref().map(StoredEdit::of),
            losses: done.losses.as_ref().map(StoredLosses::of),
            damaged: done.notes.damaged.iter().map(damaged).collect(),
            damaged_count: done.notes.damaged_count,
            warnings: done.notes.warnings.iter().map(StoredWarning::of).collect(),
            unmatched: outcome.unmatched.iter().map(StoredWarning::of).collect(),
            nodes: outcome.nodes.as_deref().map(str::to_owned),
            relighting: outcome.relighting.clone(),
            has_all_nodes: outcome.has_all_nodes,
            filled: outcome.filled.as_ref().map(corners),
            folder: outcome.land.clone().map(|land| (land.game, land.spawn.map(CellPos::to_array))),
        };
        serde_json::to_vec(&stored).expect("all its keys are text")
    }

    pub(super) fn from_json(json: &[u8], format: u32) -> Option<Manifest> {
        let stored: StoredManifest = serde_json::from_slice(json).ok()?;
        let mut identity = Identity(stored.job);
        identity.set(SHARD_FORMAT, format);
        let cells = |[min, max]: Corners| CellBox::new(min, max);
        let damaged = |(block, error, unsupported): ([i32; 3], _, _)| Damaged {
            block: block.into(),
            leaf: None,
            error,
            unsupported,
        };
        let notes = Notes {
            damaged: stored.damaged.into_iter().map(damaged).collect(),
            damaged_count: stored.damaged_count,
            warnings: stored.warnings.into_iter().map(|it| it.read(format1::warning)).collect(),
        };
        let losses = match stored.losses {
            Some(losses) => Some(losses.read()?),
            None => None,
        };
        let done = Converted {
            blocks: stored.blocks,
            sections: stored.sections,
            edit: stored.edit.map(StoredEdit::read),
            losses,
            notes,
            ..Converted::default()
        };
        let outcome = Outcome {
            done,
            unmatched: stored.unmatched.into_iter().map(|it| it.read(format1::unmatched)).collect(),
            nodes: stored.nodes.map(Into::into),
            relighting: stored.relighting,
            has_all_nodes: stored.has_all_nodes,
            filled: stored.filled.map(cells),
            land: stored.folder.map(|(game, spawn)| NewLand { game, spawn: spawn.map(Into::into) }),
        };
        let [rows, bytes, checksum] = stored.source;
        Some(Manifest {
            identity,
            shard: stored.shard.parse().ok()?,
            ends: stored.columns,
            reads: stored.reads.into_iter().map(cells).collect(),
            source: Tally { rows, bytes, checksum },
            outcome,
        })
    }
}

impl StoredWarning {
    fn of(warning: &Warning) -> StoredWarning {
        StoredWarning::Typed { message: warning.to_string(), value: json!(warning) }
    }

    fn read(self, understand: fn(String) -> Warning) -> Warning {
        match self {
            StoredWarning::Sentence(sentence) => understand(sentence),
            StoredWarning::Typed { message, value } => {
                serde_json::from_value(value).unwrap_or(Warning::Sentence(message))
            }
        }
    }
}

impl StoredEdit {
    fn of(report: &EditReport) -> StoredEdit {
        StoredEdit {
            blocks: report.blocks,
            blocks_changed: report.blocks_changed,
            workers: report.workers.clone(),
            cells_with_old_metadata: report.cells_with_old_metadata,
            nodes_changed: report.light_is_old,
            cells_relit: report.cells_relit,
            undefined: report.undefined.iter().map(|name| name.as_bytes().to_vec()).collect(),
        }
    }

    fn read(self) -> EditReport {
        EditReport {
            blocks: self.blocks,
            blocks_changed: self.blocks_changed,
            workers: self.workers,
            cells_with_old_metadata: self.cells_with_old_metadata,
            light_is_old: self.nodes_changed,
            cells_relit: self.cells_relit,
            undefined: self.undefined.iter().map(Name::from).collect(),
            notes: Notes::default(),
        }
    }
}

impl StoredLosses {
    fn of(losses: &Losses) -> StoredLosses {
        let left_out =
            losses.left_out.iter().map(|(what, &count)| (what.describe().0.to_owned(), count));
        StoredLosses {
            unmapped: losses.unmapped.clone(),
            unmapped_items: losses.unmapped_items.clone(),
            left_out: left_out.collect(),
        }
    }

    fn read(self) -> Option<Losses> {
        let kind = |key: String| LeftOut::ALL.into_iter().find(|what| what.describe().0 == key);
        let left_out = self.left_out.into_iter().map(|(key, count)| Some((kind(key)?, count)));
        Some(Losses {
            unmapped: self.unmapped,
            unmapped_items: self.unmapped_items,
            left_out: left_out.collect::<Option<_>>()?,
        })
    }
}
