//! What can go wrong in a world or an engine.

use voxherd_storage::store::StoreError;

use crate::exec::ExecError;
use crate::{
    BadChunkSize, ChunkId, Damage, GameTime, NameError, NodeId, OutOfRange, RuleError, SimdError,
    Tie, VolumeTooLarge,
};

/// A call failed, and changed nothing.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages are the documentation")]
pub enum Error {
    #[error(
        "the store's labels are for a chunk size of {stored}, not {wanted}; either restore the size \
         to {stored}, or purge the labels (WorldOptions::purge_to_resize), which keeps every cell"
    )]
    #[non_exhaustive]
    ChunkSizeMismatch { stored: u32, wanted: u32 },
    #[error("node id {} is not in the world's name table", .0.0)]
    UnknownNode(NodeId),
    #[error("the tag {0:?} is not registered")]
    UnregisteredTag(String),
    #[error("{0:?} cannot be a tag, which is 1 to 255 bytes without spaces")]
    BadTag(String),
    #[error("the value {0:?} is the store's own, and cannot be set")]
    ReservedValue(String),
    #[error("these bytes are not exported labels")]
    BadLabels,
    #[error("these bytes are not an engine's exported state")]
    BadState,
    #[error("game time cannot go back from {now} to {asked}")]
    #[non_exhaustive]
    TimeWentBack { now: GameTime, asked: GameTime },
    #[error("worker {worker:?}: {tie}")]
    #[non_exhaustive]
    Tie { worker: String, tie: Tie },
    #[error("worker {0:?} is custom, and only an engine runs those")]
    CustomWorker(String),
    #[error("{0}")]
    BadOption(String),
    #[error("chunk {chunk} was not generated: {cause}")]
    #[non_exhaustive]
    Generator { chunk: ChunkId, cause: String },
    #[error("the engine's threads cannot be started, or have stopped: {0}")]
    Threads(String),
    #[error("interrupted")]
    Cancelled,
    #[error(transparent)]
    Store(StoreError),
    #[error(transparent)]
    Damage(#[from] Damage),
    #[error(transparent)]
    OutOfRange(#[from] OutOfRange),
    #[error(transparent)]
    Name(#[from] NameError),
    #[error(transparent)]
    Rules(#[from] RuleError),
    #[error(transparent)]
    ChunkSize(#[from] BadChunkSize),
    #[error(transparent)]
    Volume(#[from] VolumeTooLarge),
    #[error(transparent)]
    Simd(#[from] SimdError),
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Error {
        match error {
            StoreError::Damage(damage) => Error::Damage(damage),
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
