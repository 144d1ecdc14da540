//! Boxes of cells, in words and as JSON.

use std::fmt::Display;
use std::io;

use serde_json::{Value, json};
use voxherd_worlds::places::Place;

use crate::console::{Console, grouped, position, tallied};

/// The lines of one list that a person is shown.
const SHOWN: usize = 20;

/// Shows a heading and the first lines under it, unless there are none. `total` is of all lines.
pub(super) fn show_list(
    heading: &str,
    lines: impl Iterator<Item = impl Display>,
    total: usize,
    console: &Console,
) -> io::Result<()> {
    if total == 0 {
        return Ok(());
    }
    console.result(heading)?;
    lines.take(SHOWN).try_for_each(|line| console.result(line))?;
    match total.saturating_sub(SHOWN) {
        0 => Ok(()),
        more => {
            console.result(format_args!("  and {} more, which --json lists", grouped(more as u64)))
        }
    }
}

pub(super) fn show(heading: &str, places: &[Place], console: &Console) -> io::Result<()> {
    let line = |place: &Place| {
        let [min, max] = [place.bounds.min(), place.bounds.max()].map(position);
        tallied(place.cells, format_args!("{min}:{max}"))
    };
    show_list(heading, places.iter().map(line), places.len(), console)
}

pub(super) fn entry(place: &Place) -> Value {
    json!({
        "min_cell": place.bounds.min().to_array(),
        "max_cell": place.bounds.max().to_array(),
        "cells": place.cells,
    })
}
