//! Why a job failed. The world is then as it was, unless the error is [`JobError::Unsure`].

use std::io;
use std::path::{Path, PathBuf};

use voxherd::tools::ExecError;
use voxherd::{
    CellPos, Damage, Name, NameError, OutOfRange, RuleError, SimdError, TileId, VolumeTooLarge,
};
use voxherd_storage::text;

/// A job failed.
#[derive(Debug, thiserror::Error)]
pub enum JobError {
    #[error("{} does not exist", .0.display())]
    Missing(PathBuf),
    #[error("{} is not a world: {reason}", path.display())]
    NotAWorld { path: PathBuf, reason: &'static str },
    #[error("{} already exists, and voxherd never writes over it", .0.display())]
    OutputExists(PathBuf),
    #[error("{} is inside the world that would be copied to it; choose a place outside", .0.display())]
    OutputInsideSource(PathBuf),
    #[error("{} was changed, moved or replaced during the job, so voxherd wrote nothing; run the job again", .0.display())]
    Replaced(PathBuf),
    #[error("another voxherd is writing {}", .0.display())]
    OutputBusy(PathBuf),
    #[error("{} needs about {} MiB, and its disk has only {} MiB of free space", path.display(), needed.div_ceil(1 << 20), free >> 20)]
    NoSpace { path: PathBuf, needed: u64, free: u64 },
    #[error(
        "the world's game is {0:?}, and voxherd has only Minetest Game's node definitions built in; \
         run `voxherd nodes-mod` on the world and start its server once, or pass --nodes"
    )]
    UnknownGame(String),
    #[error(
        "the world has Minecraft's blocks, and voxherd has only Minetest Game's node definitions built in; \
         pass --nodes with definitions of those blocks, or convert the Minecraft world to Luanti first"
    )]
    MinecraftNames,
    #[error(
        "the target {new:?} of {old:?} cannot be a name in Luanti, where a name is like \"mod:thing\", with only \
         letters, digits and _; if the game does have such a node, pass its definitions with --nodes"
    )]
    NotANodeName { old: Name, new: Name },
    #[error("the rules have no worker; each starts with [[worker]]")]
    NoWorkers,
    #[error(
        "worker {0:?} has label conditions, and only a voxherd store has labels; \
         pass --ignore-labels to run it everywhere"
    )]
    NeedsLabels(String),
    #[error(
        "together the workers' tests, moves and light reach {cells} cells away, and the limit is {limit}; apply the rules in parts"
    )]
    ReachTooFar { cells: u32, limit: u32 },
    #[error("there is nothing to draw: no stored mapblock is selected")]
    NothingToDraw,
    #[error("{} is not a voxherd store; `voxherd convert --to store` makes one", .0.display())]
    NotAStore(PathBuf),
    #[error("{} is not a Luanti world, and `{command}` does not work on this kind of world; `voxherd convert --to luanti` makes a Luanti world", path.display())]
    NotLuanti { path: PathBuf, command: &'static str },
    #[error(
        "cell {cell} holds {name}, and a .lvl holds only air and subspace:tile_1 to subspace:tile_255"
    )]
    NotATile { cell: CellPos, name: Name },
    #[error(
        "tile {0} of the store is not empty, and voxherd never writes over it; choose another with --tile"
    )]
    TileTaken(TileId),
    #[error("there is nothing on the floor of tile {0}, where a map would lie")]
    TileEmpty(TileId),
    #[error("tile {0} reaches outside a Luanti map, which runs from -30,992 to 31,007")]
    TileBeyondMap(TileId),
    #[error("the store has several maps; choose one with --tile: {0}")]
    WhichTile(String),
    #[error("{0}")]
    Usage(&'static str),
    #[error("--strict refuses this, and nothing was changed: {0}")]
    Doubt(Box<crate::Warning>),
    #[error("interrupted")]
    Cancelled,
    #[error("interrupted; {} holds the simulation's last commit", .0.display())]
    SimulationStopped(PathBuf),
    #[error("cannot {doing} {}: {source}", path.display())]
    Io { doing: &'static str, path: PathBuf, source: io::Error },
    #[error("cannot write the results: {0}")]
    Results(io::Error),
    #[error("cannot start threads: {0}")]
    Threads(#[from] rayon::ThreadPoolBuildError),
    #[error(transparent)]
    Simd(#[from] SimdError),
    #[error(transparent)]
    Rules(#[from] RuleError),
    #[error(transparent)]
    Exec(#[from] ExecError),
    #[error(transparent)]
    Name(#[from] NameError),
    #[error(transparent)]
    Damage(#[from] Damage),
    #[error(transparent)]
    OutOfRange(#[from] OutOfRange),
    #[error(transparent)]
    Volume(#[from] VolumeTooLarge),
    #[error(transparent)]
    World(voxherd::Error),
    /// The commit failed in such a way that the world has either all of the changes or none.
    #[error(transparent)]
    Unsure(Box<dyn std::error::Error + Send + Sync>),
    /// An error that only one format or one job has.
    #[error(transparent)]
    Particular(Box<dyn std::error::Error + Send + Sync>),
}

/// Lets `?` turn these types into a [`JobError::Particular`].
#[macro_export]
macro_rules! particular_errors {
    ($($error:ty),*) => {$(
        impl From<$error> for $crate::JobError {
            fn from(error: $error) -> $crate::JobError {
                $crate::JobError::Particular(Box::new(error))
            }
        }
    )*};
}

impl From<voxherd::Error> for JobError {
    fn from(error: voxherd::Error) -> JobError {
        match error {
            voxherd::Error::Cancelled => JobError::Cancelled,
            error => JobError::World(error),
        }
    }
}

/// Says what was being done to which file.
pub trait Context<T> {
    fn context(self, doing: &'static str, path: &Path) -> Result<T, JobError>;
}

impl<T> Context<T> for io::Result<T> {
    fn context(self, doing: &'static str, path: &Path) -> Result<T, JobError> {
        self.map_err(|source| JobError::Io { doing, path: path.to_owned(), source })
    }
}

/// A file that a person may have typed.
pub fn read_text(path: &Path) -> Result<String, JobError> {
    text::read(path).map_err(io::Error::other).context("read", path)
}
