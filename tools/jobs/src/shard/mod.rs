//! Splits a job over several machines, and joins what they made.
//!
//! A shard works on a share of the world's columns and writes one file: the rows that it made,
//! and a manifest that says of which job it is and what it read. It changes no world. [`merge()`]
//! checks the manifests against each other and against the source, and only then writes.

mod file;
mod format1;
mod identity;
mod make;
mod manifest;
mod merge;
mod outcome;
mod records;

use std::path::PathBuf;

use voxherd_worlds::share::Shard;

pub use make::{Made, apply, convert};
pub use merge::{Merged, merge};

/// A shard cannot be made, or shards cannot be merged.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages are the documentation")]
pub enum ShardError {
    #[error("{} is not a shard, and it is left as it is", .0.display())]
    NotAShard(PathBuf),
    #[error("{} is a shard of format {version}, which a later voxherd wrote; use that one", path.display())]
    LaterFormat { path: PathBuf, version: u32 },
    #[error("{} is damaged: {why}; delete it, and run that shard again", path.display())]
    Damaged { path: PathBuf, why: &'static str },
    #[error("{} belongs to another job than {other}: they differ in {differences}", path.display())]
    OtherJob { path: PathBuf, other: String, differences: String },
    #[error("{} is shard {found}, and not {wanted}; give each shard a file of its own", path.display())]
    OtherShard { path: PathBuf, found: Shard, wanted: Shard },
    #[error("shard {shard} is there twice: {} and {}", paths[0].display(), paths[1].display())]
    Doubled { shard: Shard, paths: [PathBuf; 2] },
    #[error("of the job's {count} shards, these are missing: {missing}")]
    Missing { count: u32, missing: String },
    #[error("there is no shard to merge")]
    None,
    #[error(
        "{} was made from another world, or the world has changed since; delete it, and run that shard again",
        .0.display()
    )]
    OtherSource(PathBuf),
    #[error(
        "{} and {} do not fit together, so the world gained or lost blocks between their runs; \
         delete the shards, and run them again",
        .0.display(), .1.display()
    )]
    Gap(PathBuf, PathBuf),
    #[error("the world changed while the shard was reading it; stop the program that writes to it")]
    SourceMoved,
    #[error("{} is inside the world, which a shard never changes; choose a place outside", .0.display())]
    InsideSource(PathBuf),
}

voxherd_worlds::particular_errors!(ShardError);
