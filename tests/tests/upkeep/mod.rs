//! The commands of upkeep, held to naive models and to the real server.

mod check;
mod clear;
mod copy;
mod items;
pub mod kit;
mod promises;
mod prune;
mod server;
