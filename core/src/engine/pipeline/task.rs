//! The units of the pipeline's work. Each is published whole, or not at all.

use std::sync::Arc;

use voxherd_storage::MapblockPos;
use voxherd_storage::labels::ChunkIndex;

use super::Piece;
use crate::engine::roster::Enabled;
use crate::exec::{Executor, LeafCells, Recording};
use crate::{ChunkId, Error, GameTime, Load, Tier};

pub(in crate::engine) type Prepare = dyn Fn() -> Result<Load, Error> + Send + Sync;

pub(in crate::engine) enum Task {
    Generate(Vec<ChunkId>),
    Visit(Batch),
    /// A visit to one chunk, whose cells the host has lent.
    Lent(Batch, Box<Prepare>),
    /// A part of a job.
    Piece(Piece),
}

pub(in crate::engine) struct Batch {
    pub(in crate::engine) time: GameTime,
    pub(in crate::engine) chunks: Vec<Taken>,
    pub(in crate::engine) workers: Enabled,
    /// With these, only the workers that wake on changes visit, and only here.
    pub(in crate::engine) woken: Option<Vec<MapblockPos>>,
}

/// A chunk as it was when it left the queue.
#[derive(Clone, Copy)]
pub(in crate::engine) struct Taken {
    pub(in crate::engine) id: ChunkId,
    pub(in crate::engine) index: ChunkIndex,
    pub(in crate::engine) tier: Tier,
}

/// A task that is not yet published.
#[derive(Clone)]
pub(in crate::engine) struct Formed {
    pub(in crate::engine) task: Arc<Task>,
    pub(in crate::engine) attempt: Attempt,
}

/// A task is done again when it has moved a cell that the host wrote meanwhile, or has changed one
/// that the host protected. The host's cells are then held still.
#[derive(Clone)]
pub(in crate::engine) enum Attempt {
    First,
    Second(Arc<LeafCells>),
    /// It is published whatever the host does, without the chains of moves that cannot stand. Its
    /// moves make one pass, so that no chain is long.
    Last(Arc<LeafCells>),
}

impl Task {
    /// The chunks that hold a place in the label table for it.
    pub(in crate::engine) fn taken(&self) -> &[Taken] {
        match self {
            Task::Visit(batch) | Task::Lent(batch, _) => &batch.chunks,
            Task::Generate(_) | Task::Piece(_) => &[],
        }
    }

    pub(in crate::engine) fn is_woken(&self) -> bool {
        matches!(self, Task::Visit(Batch { woken: Some(_), .. }))
    }
}

impl From<Task> for Formed {
    fn from(task: Task) -> Formed {
        Formed { task: Arc::new(task), attempt: Attempt::First }
    }
}

impl Attempt {
    pub(in crate::engine) fn next(&self, written: &Arc<LeafCells>) -> Attempt {
        match self {
            Attempt::First => Attempt::Second(Arc::clone(written)),
            Attempt::Second(_) | Attempt::Last(_) => Attempt::Last(Arc::clone(written)),
        }
    }

    pub(super) fn adapt<'a>(&'a self, exec: Executor<'a>) -> Executor<'a> {
        let exec = Executor { recording: Recording::Cells, ..exec };
        match self {
            Attempt::First => exec,
            Attempt::Second(held) => Executor { held_still: Some(held), ..exec },
            Attempt::Last(held) => Executor {
                held_still: Some(held),
                max_passes: 1,
                recording: Recording::Pairs,
                ..exec
            },
        }
    }
}
