//! The throughput benchmark: each row's work, its baselines, and the check of its answer.
//!
//! **Internal to voxherd**: run `voxherd bench` instead.
//!
//! Our side of a kernel's row goes through the executor, as a worker's visit does. A baseline is the
//! scalar code that a good engineer would write, on tables that are known only at run time. Beside
//! it stands the best plain loop that the compiler vectorises.

mod cold;
mod due;
mod jobs;
mod leaf_rows;
mod leaves;
mod masks;
mod measure;
mod moves;
mod pipeline;
mod plain;
mod scalar;
mod scene;
mod simulate;
mod stream;
mod writes;

use voxherd_worlds::JobError;

pub use measure::{Case, Measured, Side, measure};
pub use scene::Scene;
pub use simulate::{Simulation, SimulationReport, simulate};

/// Sets a row's work up, and checks its answer in full.
pub type Build = fn(&Scene) -> Result<Case, BenchError>;

/// Every row, in the order that they are reported in.
pub const ROWS: &[(&str, Build)] = &[
    ("replace_hot", leaf_rows::replace_hot),
    ("replace_stream", stream::replace_stream),
    ("replace_300_pairs", leaf_rows::replace_300_pairs),
    ("neighbour", leaf_rows::neighbour),
    ("chance", leaf_rows::chance),
    ("move_pass", moves::move_pass),
    ("side_masks", masks::side_masks),
    ("due_query", due::due_query),
    ("pipeline", pipeline::against_direct),
    ("pipeline_durable", pipeline::durable),
    ("pipeline_threads", pipeline::threads),
    ("pipeline_replace", pipeline::replace),
    ("batched_write", writes::batched_write),
    ("palette_rename", leaf_rows::palette_rename),
    ("store_rename", jobs::store_rename),
    ("store_seasons", jobs::store_seasons),
    ("store_count", jobs::store_count),
    ("dense_edit", jobs::dense_edit),
    ("dense_count", jobs::dense_count),
    ("pipeline_claims", pipeline::claims),
];

/// The benchmark cannot run, or must not be believed.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages are the documentation")]
pub enum BenchError {
    #[error("wrong answer, so no figure is reported: {0}")]
    WrongAnswer(&'static str),
    #[error("the world has no {0} in the area; choose another with --area")]
    Unsuitable(&'static str),
    #[error("cannot make a temporary folder: {0}")]
    Scratch(#[from] std::io::Error),
    #[error(transparent)]
    Threads(#[from] rayon::ThreadPoolBuildError),
    #[error(transparent)]
    Job(#[from] JobError),
    #[error(transparent)]
    Engine(#[from] voxherd::Error),
    #[error(transparent)]
    Exec(#[from] voxherd::tools::ExecError),
    #[error(transparent)]
    Damage(#[from] voxherd::Damage),
    #[error(transparent)]
    Name(#[from] voxherd::NameError),
}

fn check(holds: bool, what: &'static str) -> Result<(), BenchError> {
    if holds { Ok(()) } else { Err(BenchError::WrongAnswer(what)) }
}
