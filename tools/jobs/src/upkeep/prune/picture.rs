//! What goes and what stays, from above. North is up.

use std::path::Path;

use foldhash::HashMap;
use voxherd_worlds::seam::{LandUnit, North};
use voxherd_worlds::{Context, JobError};

use super::Decision;
use crate::render;

/// A small world is drawn about this many pixels across.
const SIDE: u32 = 1024;
const MAX_SIDE: u32 = 4096;
const MAX_PIXELS_PER_CHUNK: u32 = 32;

const NOTHING_STORED: [u8; 3] = [24, 24, 32];
const ALL_GO: [u8; 3] = [213, 60, 40];
const SOME_GO: [u8; 3] = [240, 190, 70];
const ALL_STAY: [u8; 3] = [150, 160, 170];
const HAS_KEEPER: [u8; 3] = [30, 110, 220];

/// What happens in one column of mapchunks.
#[derive(Clone, Copy, Default)]
struct Column {
    goes: bool,
    stays: bool,
    has_keeper: bool,
}

pub(super) fn draw(
    decisions: &HashMap<LandUnit, Decision>,
    north: North,
    path: &Path,
) -> Result<(), JobError> {
    let mut columns = HashMap::<[i32; 2], Column>::default();
    for (&[x, _, z], &decision) in decisions {
        let column = columns.entry([x, -z * north.along_z()]).or_default();
        column.goes |= decision == Decision::Deleted;
        column.stays |= decision != Decision::Deleted;
        column.has_keeper |=
            !matches!(decision, Decision::InMargin | Decision::PartlySelected | Decision::Deleted);
    }
    let along = |axis: usize| columns.keys().map(move |place| place[axis]);
    let first = [0, 1].map(|axis| along(axis).min().unwrap_or(0));
    let chunks = [0, 1].map(|axis| along(axis).max().unwrap_or(0).abs_diff(first[axis]) + 1);
    let scale = (SIDE / chunks[0].max(chunks[1])).clamp(1, MAX_PIXELS_PER_CHUNK);
    // Chunks can lie millions apart, and then a pixel stands for many.
    let step = chunks[0].max(chunks[1]).div_ceil(MAX_SIDE);
    let mut pixels = HashMap::<[u32; 2], Column>::default();
    for (place, column) in columns {
        let sum =
            pixels.entry([0, 1].map(|axis| place[axis].abs_diff(first[axis]) / step)).or_default();
        sum.goes |= column.goes;
        sum.stays |= column.stays;
        sum.has_keeper |= column.has_keeper;
    }
    let pixel = |x: u32, y: u32| {
        let is_border = scale >= 8 && (x.is_multiple_of(scale) || y.is_multiple_of(scale));
        match pixels.get(&[x / scale, y / scale]).filter(|_| !is_border) {
            None => NOTHING_STORED,
            Some(Column { has_keeper: true, .. }) => HAS_KEEPER,
            Some(Column { stays: false, .. }) => ALL_GO,
            Some(Column { goes: true, .. }) => SOME_GO,
            Some(_) => ALL_STAY,
        }
    };
    let size = chunks.map(|chunks| chunks.div_ceil(step) * scale);
    let row = |y| (0..size[0]).flat_map(|x| pixel(x, y)).collect();
    render::save_picture(path, size, row).context("write", path)
}
