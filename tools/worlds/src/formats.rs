//! The list of formats, and which of them a path is.

use std::path::Path;

use crate::JobError;
use crate::luanti::Luanti;
use crate::lvl::Lvl;
use crate::minecraft::{Minecraft, Schem};
use crate::mts::Mts;
use crate::seam::{Format, Found, SavedWorld};
use crate::store::Store;

/// Every format, in the order in which each is asked whether a path is its own.
pub const FORMATS: &[&dyn Format] = &[&Store, &Luanti, &Mts, &Schem, &Minecraft, &Lvl];

/// Finds out what is at `path`, by its content.
pub fn recognise(path: &Path) -> Result<Box<dyn SavedWorld>, JobError> {
    recognise_among(FORMATS, path)
}

/// As [`recognise`], with another list.
pub fn recognise_among(
    formats: &[&dyn Format],
    path: &Path,
) -> Result<Box<dyn SavedWorld>, JobError> {
    let found = Found::at(path)?;
    for format in formats {
        if let Some(world) = format.recognise(&found)? {
            return Ok(world);
        }
    }
    Err(found.refusal(if found.is_folder {
        "the folder has neither world.mt nor map.sqlite, no Minecraft regions, and is not a voxherd store"
    } else if found.start.is_empty() {
        "the file is empty"
    } else if found.is_zip() {
        "it is a zip archive; unpack it first"
    } else {
        "the file is not a SQLite database, nor any other kind that voxherd reads"
    }))
}
