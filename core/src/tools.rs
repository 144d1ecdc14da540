//! What voxherd's own tools need besides the public interface. **It may change in any release.**
//!
//! Each trait shows methods that the crate otherwise keeps to itself, and documents where they are
//! written.
#![allow(missing_docs, reason = "each method is documented where it is written")]

use std::path::Path;
use std::sync::Arc;

use voxherd_storage::store::Disk;
use voxherd_storage::{Area, Leaf, Sides};

pub use crate::engine::due::DueRule;
pub use crate::exec::*;
pub use crate::rules::{Spellings, nearest, toml_value, wildcard};
use crate::{
    Applied, AppliedWorker, ApplyOptions, Damage, Error, Finder, LeafId, Mistake, Name, NodeDefs,
    Purge, PurgeReason, RuleError, Rules, Snapshot, StoreError, Terrain, Unmatched, Volume, Worker,
    World, WorldOptions,
};

/// A trait whose methods call the type's own.
macro_rules! show {
    ($name:ident for $type:ty {
        $(fn $method:ident $(<$life:lifetime>)? ($($argument:ident: $kind:ty),*) $(-> $result:ty)?;)*
    }) => {
        pub trait $name: Sized {
            $(fn $method $(<$life>)? ($($argument: $kind),*) $(-> $result)?;)*
        }

        impl $name for $type {
            $(fn $method $(<$life>)? ($($argument: $kind),*) $(-> $result)? {
                <$type>::$method($($argument),*)
            })*
        }
    };
}

show!(RulesTools for Rules {
    fn enables(self: &Self, worker: &Worker) -> bool;
    fn fills_air(self: &Self, worker: &Worker) -> bool;
    fn for_game(self: &Self, defs: &NodeDefs) -> Result<Rules, RuleError>;
    fn meaning(self: &Self) -> Vec<u8>;
    fn names_game_groups(self: &Self) -> bool;
    fn own_tags(self: &Self) -> &[String];
    fn periodic_workers(self: &Self) -> impl Iterator<Item = &str>;
});

show!(WorkerTools for Worker {
    fn all_pairs(self: &Self) -> impl Iterator<Item = &(Name, Name)>;
    fn has_label_conditions(self: &Self) -> bool;
    fn relights(self: &Self) -> bool;
    fn writes_labels(self: &Self) -> bool;
});

show!(FinderTools for Finder {
    fn lists(self: &Self) -> [&[String]; 4];
});

show!(MistakeTools for Mistake {
    fn new(cause: impl Into<String>) -> Self;
    fn unknown(kind: &str, word: &str, known: impl IntoIterator<Item = impl AsRef<str>>) -> Mistake;
});

show!(RuleErrorTools for RuleError {
    fn in_file(self: Self, path: &Path) -> RuleError;
});

show!(UnmatchedTools for Unmatched {
    fn new(worker: Option<String>, source: Name, nearest: Option<Name>) -> Self;
});

show!(NodeDefsTools for NodeDefs {
    fn resolve<'a>(self: &'a Self, name: &'a [u8]) -> Option<&'a [u8]>;
});

show!(TerrainTools for Terrain {
    fn fill(self: &Self, volume: &mut Volume);
});

show!(PurgeReasonTools for PurgeReason {
    fn from_name(name: &str) -> PurgeReason;
});

show!(WorldOptionsTools for WorldOptions {
    fn open_disk(self: &Self, disk: Arc<dyn Disk>) -> Result<World, Error>;
    fn open_scratch(self: &Self, folder: impl AsRef<Path>) -> Result<World, Error>;
});

show!(WorldTools for World {
    fn put_leaves(self: &mut Self, leaves: impl IntoIterator<Item = (LeafId, Leaf)>) -> Result<(), Error>;
    fn record_purge(self: &mut Self, purge: &Purge) -> Result<(), Error>;
    fn release_pages(self: &Self);
    fn relight_with(self: &mut Self, options: ApplyOptions<'_>) -> Result<Applied, Error>;
    fn set_own_value(self: &mut Self, name: &str, bytes: Option<&[u8]>) -> Result<(), Error>;
});

show!(SnapshotTools for Snapshot {
    fn executor(self: &Self) -> Executor<'_>;
    fn save_to_disk(self: &Self, disk: Arc<dyn Disk>, go_on: &dyn Fn() -> bool) -> Result<(), StoreError>;
    fn side_masks(self: &Self, id: LeafId, leaf: &Leaf, around: &dyn Surroundings) -> Result<Sides, Damage>;
    fn stored_leaf(self: &Self, id: LeafId) -> Option<&Leaf>;
});

/// The options of a job on a converted world: its area, and its game's definitions.
pub fn apply_options(area: Area, game: &Arc<NodeDefs>) -> ApplyOptions<'_> {
    ApplyOptions::new().area(area).game(game)
}

/// The eighths of a leaf that have other nodes after a batch, if that is known.
pub fn renamed_eighths(applied: &Applied, leaf: LeafId) -> Option<u8> {
    applied.renamed.get(&leaf).copied().unwrap_or(Some(0))
}

/// The nodes that a worker had to turn others into.
pub fn targets_of(worker: &AppliedWorker) -> &[Name] {
    &worker.targets
}
