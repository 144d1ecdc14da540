//! Why nothing was pruned.

use std::path::PathBuf;

use voxherd::Name;
use voxherd_worlds::Warning;

#[derive(Debug, thiserror::Error)]
pub(super) enum PruneError {
    #[error("nothing was pruned: {}. Each name of --keep must be in the world, since a typing mistake would delete builds. --keep-file allows names that are not", Vec::from_iter(.0.iter().map(Warning::to_string)).join("; and "))]
    KeepUnmatched(Vec<Warning>),
    #[error("nothing was pruned: {}, line {line}: {word:?} is not a name like \"mod:thing\" or \"mod:*\"", path.display())]
    KeepList { path: PathBuf, line: usize, word: Name },
    #[error("nothing was pruned, since {} names no node", .0.display())]
    EmptyKeepList(PathBuf),
    #[error("nothing was pruned, since nothing to keep was found, and the whole map would go")]
    NothingKept,
}

voxherd_worlds::particular_errors!(PruneError);
