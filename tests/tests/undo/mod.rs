//! `undo`, and the records that jobs keep for it.

#[cfg(target_os = "linux")]
mod faults;
pub mod kit;
mod newer_work;
mod players;
#[cfg(unix)]
mod postgres;
mod records;
mod round_trips;
mod server;
mod stored;
