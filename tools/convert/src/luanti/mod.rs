//! Jobs on Luanti maps.

mod create;
pub(crate) mod edit;
mod export;
mod hold_back;
mod import;
mod labels;
pub(crate) mod leaves;
mod origin;
pub(crate) mod read;
pub(crate) mod relight;
mod rename;
pub(crate) mod rewrite;
pub(crate) mod sky;
mod window;
pub(crate) mod window_plan;
mod window_stream;

pub(crate) use create::create;
pub(crate) use edit::edit;
pub(crate) use export::{export, warn_of_cut_chunks};
pub(crate) use import::Import;
pub(crate) use labels::read_labels;
pub(crate) use origin::{Origin, keep_files, kept_files};
pub(crate) use read::{positions_in, scan};
pub(crate) use window_plan::MAX_REACH;
