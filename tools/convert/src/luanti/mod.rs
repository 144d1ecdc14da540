//! Jobs on Luanti maps.

mod create;
mod edit;
mod hold_back;
mod leaves;
mod read;
mod rename;
mod rewrite;
mod window;
mod window_plan;

pub(crate) use create::create;
pub(crate) use edit::edit;
pub(crate) use read::{positions_in, scan};
pub(crate) use window_plan::MAX_REACH;
