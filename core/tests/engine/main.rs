//! The live engine, through its public interface and with an injected clock.

#[path = "../support/mod.rs"]
mod support;

mod commands;
mod disks;
mod failures;
mod generation;
mod in_flight;
mod kit;
mod living;
mod lockstep;
mod model;
mod model_tracker;
mod own_storage;
mod timing;
mod tracker;
