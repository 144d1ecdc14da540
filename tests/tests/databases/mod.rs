//! Maps in PostgreSQL, moving a map between tables and databases, and `compact`.
#![cfg(unix)]

mod commands;
mod compact;
mod compact_faults;
mod connections;
pub mod kit;
mod moving;
mod real_server;
mod tls;
