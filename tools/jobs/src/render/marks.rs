//! A grey map with some places in colour.

use std::path::Path;

use voxherd::CellBox;
use voxherd_worlds::places::Places;
use voxherd_worlds::seam::{North, SavedWorld};
use voxherd_worlds::{Context, Job, JobError};

use super::canvas::Canvas;
use super::colours::{Colours, Rgb};
use super::{Drawing, save_picture};

const MAX_SIDE: u32 = 4096;
/// One cell would be hard to find on a large map, so a mark grows by this part of the longer side.
const GROWTH_PARTS: u32 = 400;

pub(crate) struct Mark<'a> {
    pub(crate) places: &'a Places,
    pub(crate) colour: Rgb,
    /// Whether the land shows through, and the mark keeps its size.
    pub(crate) is_tint: bool,
}

/// A later mark covers an earlier one.
pub(crate) fn render_marked(
    world: &dyn SavedWorld,
    job: &Job,
    output: &Path,
    marks: &[Mark<'_>],
) -> Result<(), JobError> {
    let reader = world.reader(job)?;
    let land = reader.extent()?.and_then(|cells| job.area.part_in_bounds(cells));
    let marked = marks.iter().flat_map(|mark| mark.places.patches());
    let cells = marked.chain(land).reduce(CellBox::hull).ok_or(JobError::NothingToDraw)?;
    let mut canvas = Canvas::new(cells, MAX_SIDE, reader.facts().north == North::MinusZ);
    reader.run(world, job, &Drawing { job, colours: Colours::default() }, |tops| {
        tops.into_iter().for_each(|(x, z, top)| canvas.offer(x, z, top));
        Ok(true)
    })?;

    let [width, height] = canvas.size;
    // For each pixel, 1 + the index of its mark.
    let mut marked = vec![0u8; width as usize * height as usize];
    for (mark, number) in marks.iter().zip(1..) {
        let growth = if mark.is_tint { 0 } else { width.max(height) / GROWTH_PARTS };
        for patch in mark.places.patches() {
            let [a, b] = [patch.min(), patch.max()].map(|cell| canvas.pixel(cell.x, cell.z));
            let [columns, rows] = [0, 1].map(|axis| {
                let last = (a[axis].max(b[axis]) + growth).min(canvas.size[axis] - 1);
                a[axis].min(b[axis]).saturating_sub(growth) as usize..=last as usize
            });
            rows.for_each(|row| marked[row * width as usize..][columns.clone()].fill(number));
        }
    }
    let row = |row: u32| {
        let mut pixels = canvas.shaded_row(row);
        for (pixel, number) in
            pixels.as_chunks_mut::<3>().0.iter_mut().zip(&marked[(row * width) as usize..])
        {
            let grey = (pixel.iter().map(|&channel| u16::from(channel)).sum::<u16>() / 3) as u8;
            *pixel = match number.checked_sub(1).map(|index| &marks[usize::from(index)]) {
                None => [grey; 3],
                Some(mark) if mark.is_tint => mark.colour.map(|channel| channel.midpoint(grey)),
                Some(mark) => mark.colour,
            };
        }
        pixels
    };
    save_picture(output, canvas.size, row).context("write", output)
}
