//! Maps in PostgreSQL, moving a map between tables and databases, and `compact`.
#![cfg(unix)]

mod commands;
mod kit;
