//! The list that `--unknown` gives before a job takes what is in it.

use serde_json::{Map, Value};
use voxherd_jobs::Unknown;

use super::read::key_of;
use crate::console::{Console, tallies};
use crate::json::by_name;

/// Shows the list, and returns the same as JSON.
pub(super) fn show(unknown: &Unknown, console: &Console) -> Value {
    let mut fields = Map::new();
    for (kind, counts) in &unknown.counts {
        let key = key_of(*kind);
        console.summary(format_args!(
            "Unknown {key}:{}",
            if counts.is_empty() { " none" } else { "" }
        ));
        tallies(counts).for_each(|line| console.summary(line));
        fields.insert(key, by_name(counts));
    }
    fields.into()
}
