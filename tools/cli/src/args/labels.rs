//! `labels`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use voxherd::ChunkId;

use super::Output;
use crate::values;

/// List and edit the labels of a store
#[derive(Args)]
#[command(after_help = "\
Examples:
  voxherd labels my_store list --tag snowed
  voxherd labels my_store add grassy --chunk 0_0_0 --chunk -1_1_1 --in-place
  voxherd labels my_store remove snowed --area -500,-30,-500:500,120,500 --in-place
  voxherd labels my_store purge --dry-run")]
pub(crate) struct LabelsArgs {
    /// The store
    pub(crate) store: PathBuf,
    #[command(subcommand)]
    pub(crate) action: LabelAction,
}

#[derive(Subcommand)]
pub(crate) enum LabelAction {
    /// List each chunk's labels, with the game second at which each was added
    List {
        /// Only labels with this tag
        #[arg(long)]
        tag: Option<String>,
    },
    /// Add a label to some chunks, at the store's game time
    Add(LabelEdit),
    /// Remove a label from some chunks
    Remove(LabelEdit),
    /// Delete all labels and visit times, and no cell
    Purge {
        #[command(flatten)]
        output: Output,
    },
}

#[derive(Args)]
pub(crate) struct LabelEdit {
    /// The label's tag
    pub(crate) tag: String,
    /// A chunk, as X_Y_Z or as its key; may be given several times
    #[arg(long = "chunk", value_name = "CHUNK", allow_hyphen_values = true, value_parser = values::chunk)]
    pub(crate) chunks: Vec<ChunkId>,
    /// Every chunk of the store
    #[arg(long)]
    pub(crate) all: bool,
    #[command(flatten)]
    pub(crate) output: Output,
}
