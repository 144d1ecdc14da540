//! What a source must do to be worked on in shards.

use std::fs::File;
use std::io::BufWriter;
use std::path::PathBuf;
use std::sync::Arc;

use voxherd::CellBox;
use voxherd_storage::MapblockPos;

use super::{Converted, NewLand, Tally};
use crate::error::Context;
use crate::log::LogWriter;
use crate::share::{Shard, Share};
use crate::{JobError, Warning};

/// An open source, and the job that is to be done on it.
pub trait ShardSource {
    /// The dimension that it reads, if it has one.
    fn dimension(&self) -> Option<&str> {
        None
    }

    /// The same for every run on the same source.
    fn plan(&mut self, shard: Shard) -> Result<Plan, JobError>;

    /// A checksum of what the source holds in these boxes.
    fn tally(&mut self, reads: &[CellBox]) -> Result<Tally, JobError>;

    /// Does the work. Fails if the source may no longer be as `before`, its tally, says.
    fn run(
        self: Box<Self>,
        plan: &Plan,
        before: Tally,
        log: ShardLog,
    ) -> Result<(Outcome, ShardLog), JobError>;
}

/// The part of a job that falls to one shard.
pub struct Plan {
    pub share: Share,
    /// All cells of the source that the shard's rows depend on.
    pub reads: Vec<CellBox>,
}

/// The part of a shard's file that takes its records.
pub struct ShardLog {
    pub writer: LogWriter<BufWriter<File>>,
    /// Names the shard in messages.
    pub path: PathBuf,
}

impl ShardLog {
    pub fn append(&mut self, pos: MapblockPos, bytes: &[u8]) -> Result<(), JobError> {
        self.writer.append(pos, bytes).context("write", &self.path)
    }
}

/// A report from which the conclusions that need the whole world are not drawn yet.
#[derive(Default)]
pub struct Outcome {
    /// Its `light_is_old` says only whether a cell holds another node.
    pub done: Converted,
    /// Warnings that something was never met, which are true only if every shard has them.
    pub unmatched: Vec<Warning>,
    /// For each worker, whether its changes are relit.
    pub relighting: Vec<bool>,
    /// Whether the node definitions came from a file.
    pub has_all_nodes: bool,
    /// The box that the workers fill, if they do.
    pub filled: Option<CellBox>,
    /// The game and the spawn point of a new world. The first shard finds them.
    pub land: Option<NewLand>,
    /// The text of a conversion's `--nodes`, which the new world keeps. The first shard has it.
    pub nodes: Option<Arc<str>>,
}
