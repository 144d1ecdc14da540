//! The tests of the crate's interface.

mod biomes;
mod engine;
mod rule_files;
mod store;
mod support;
mod views;
mod world;
