//! The formats that this run of the command knows.

use std::path::Path;
use std::sync::OnceLock;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use voxherd_worlds::game::{SHIPPED, Shipped};
use voxherd_worlds::seam::{Format, SavedWorld, Shape};
use voxherd_worlds::{FORMATS, JobError, recognise_among};

static CHOSEN: OnceLock<Vec<&'static dyn Format>> = OnceLock::new();

/// Has the command know these formats in place of the usual ones. Only the first call counts.
pub fn set_formats(formats: Vec<&'static dyn Format>) {
    CHOSEN.get_or_init(|| formats);
}

fn formats() -> &'static [&'static dyn Format] {
    CHOSEN.get().map_or(FORMATS, Vec::as_slice)
}

pub(crate) fn recognise(path: &Path) -> Result<Box<dyn SavedWorld>, JobError> {
    recognise_among(formats(), path)
}

/// Reads the name of a format that a conversion can write.
pub(crate) fn written() -> impl TypedValueParser<Value = &'static dyn Format> {
    let value =
        |format: &&dyn Format| Some(PossibleValue::new(format.name()).help(format.description()?));
    PossibleValuesParser::new(formats().iter().filter_map(value)).map(|name| {
        *formats().iter().find(|format| format.name() == name).expect("it is a possible value")
    })
}

/// What users call the pieces in which a world is stored.
pub(crate) fn record_noun(world: &dyn SavedWorld) -> &'static str {
    if world.format().facts().shape == Shape::Column { "chunk" } else { "block" }
}

/// Reads the name of a game that has a shipped mapping.
pub(crate) fn games() -> impl TypedValueParser<Value = &'static Shipped> {
    PossibleValuesParser::new(SHIPPED.iter().map(|game| game.name))
        .map(|name| SHIPPED.iter().find(|game| game.name == name).expect("it is a possible value"))
}
