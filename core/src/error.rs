//! What can go wrong in a world or an engine.

use voxherd_storage::store::StoreError;

use crate::exec::ExecError;
use crate::{
    BadChunkSize, CellPos, ChunkId, Damage, GameTime, GeneratorError, JobId, NameError, NodeId,
    OutOfRange, RuleError, SimdError, Tie, VolumeTooLarge,
};

/// A call failed, and changed nothing. From `tick` and `drain` it may instead be of earlier work.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum Error {
    /// A store was opened with another chunk size than its own.
    #[error(
        "the store's labels are for a chunk size of {stored}, not {wanted}; either restore the size \
         to {stored}, or purge the labels (WorldOptions::purge_to_resize), which keeps every cell"
    )]
    #[non_exhaustive]
    ChunkSizeMismatch { stored: u32, wanted: u32 },
    /// A write holds an id that no name was registered for.
    #[error("node id {} is not in the world's name table", .0.0)]
    UnknownNode(NodeId),
    /// A label needs its tag registered first, at each start.
    #[error("the tag {0:?} is not registered")]
    UnregisteredTag(String),
    /// A text that cannot be registered as a tag.
    #[error("{0:?} cannot be a tag: a tag has 1 to 255 bytes and no spaces")]
    BadTag(String),
    /// The name of a value starts with `voxherd/`.
    #[error("the value {0:?} cannot be set: names that start with voxherd/ are reserved")]
    ReservedValue(String),
    /// From [`ChunkLabels::from_bytes`](crate::ChunkLabels::from_bytes).
    #[error("these bytes are not exported labels")]
    BadLabels,
    /// From [`Engine::import_state`](crate::Engine::import_state).
    #[error("these bytes are not an engine's exported state")]
    BadState,
    /// A tick's time is before the world's.
    #[error("game time cannot go back from {now} to {asked}")]
    #[non_exhaustive]
    TimeWentBack { now: GameTime, asked: GameTime },
    /// Two patterns of a worker give one node different targets.
    #[error("worker {worker:?}: {tie}")]
    #[non_exhaustive]
    Tie { worker: String, tie: Tie },
    /// [`World::apply`](crate::World::apply) or a job was given this custom worker.
    #[error(
        "worker {0:?} is custom, so it cannot run in a job or in apply; register it with an engine"
    )]
    CustomWorker(String),
    /// The world was opened with [`side_masks(false)`](crate::WorldOptions::side_masks).
    #[error("this world keeps no side masks")]
    NoSideMasks,
    /// A [`Section`](crate::Section) cannot be read.
    #[error("the section at {corner} {cause}")]
    #[non_exhaustive]
    BadSection { corner: CellPos, cause: String },
    /// A job cannot be undone, or has stopped because it could not be undone any further.
    #[error("job {} {cause}", job.0)]
    #[non_exhaustive]
    NoUndo { job: JobId, cause: &'static str },
    /// An option or an argument is out of its range.
    #[error("{0}")]
    BadOption(String),
    /// The generator returned this error or panicked, or a new chunk is not valid.
    #[error("chunk {chunk} was not generated: {source}")]
    #[non_exhaustive]
    Generator { chunk: ChunkId, source: GeneratorError },
    /// The system refused a thread, or one of them died.
    #[error("the engine's threads cannot be started, or have stopped: {0}")]
    Threads(String),
    /// A progress callback asked to stop.
    #[error("interrupted")]
    Cancelled,
    /// The store cannot be opened or written.
    #[error(transparent)]
    Store(StoreError),
    /// A leaf cannot be read.
    #[error(transparent)]
    Damage(#[from] Damage),
    /// A position is outside the world.
    #[error(transparent)]
    OutOfRange(#[from] OutOfRange),
    /// A name cannot be registered.
    #[error(transparent)]
    Name(#[from] NameError),
    /// Rules or node definitions have mistakes.
    #[error(transparent)]
    Rules(#[from] RuleError),
    /// A chunk size is not from 1 to 16.
    #[error(transparent)]
    ChunkSize(#[from] BadChunkSize),
    /// A box is too large to copy.
    #[error(transparent)]
    Volume(#[from] VolumeTooLarge),
    /// `VOXHERD_SIMD` names no level of this CPU.
    #[error(transparent)]
    Simd(#[from] SimdError),
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Error {
        match error {
            StoreError::Damage(damage) => Error::Damage(damage),
            StoreError::Stopped => Error::Cancelled,
            error => Error::Store(error),
        }
    }
}

#[doc(hidden)]
impl From<ExecError> for Error {
    fn from(error: ExecError) -> Error {
        match error {
            ExecError::Tie { worker, tie } => Error::Tie { worker, tie },
            ExecError::Name(error) => error.into(),
            ExecError::Damage(damage) => damage.into(),
        }
    }
}
