//! Running servers, files that change under a job, secrets and signals.
#![cfg(target_os = "linux")]

mod kit;
mod reading;
mod secrets;
mod servers;
mod signals;
mod two_keys;
