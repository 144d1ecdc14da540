//! The live engine, through its public interface and with an injected clock.

mod claims;
mod commands;
mod disks;
mod duplicates;
mod failures;
mod generation;
mod in_flight;
mod jobs;
mod kit;
mod lending;
mod living;
mod loads;
mod lockstep;
mod model;
mod model_tracker;
mod model_work;
mod names;
mod own_storage;
mod timing;
mod tracker;
mod waking;
