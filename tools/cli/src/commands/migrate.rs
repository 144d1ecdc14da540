//! The commands that move a Luanti map's rows.

use serde_json::Value;
use voxherd_convert::Job;
use voxherd_convert::migrate::{MapFormat, Migrated};

use crate::args::{MapCommand, MapOptions};
use crate::console::Console;
use crate::error::{CliError, Status};

pub(super) fn run(command: MapCommand, _: &Job, _: &Console) -> Result<Status, CliError> {
    match command {}
}

/// The format that the flags ask for, if they ask for one.
pub(super) fn format(_: &MapOptions) -> Result<Option<MapFormat>, CliError> {
    Ok(None)
}

/// Shows what was done to the rows, and adds it to the JSON.
pub(super) fn summarise(_: &Migrated, _: &mut Value, _: &Console) {}
