//! Schematics, rotating and mirroring, and cutting a part out of a world.

mod kit;
mod mts;
mod refusals;
mod schem;
mod server;
mod turning;
