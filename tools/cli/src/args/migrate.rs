//! What chooses a Luanti map's table and database.

use clap::{Args, Subcommand};

#[derive(Subcommand)]
pub(crate) enum MapCommand {}

#[derive(Args)]
pub(crate) struct MapOptions {}
