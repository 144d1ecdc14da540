//! Schematics, rotating and mirroring, and cutting a part out of a world.

mod kit;
mod mts;
mod refusals;
pub mod schem;
mod server;
mod turning;
