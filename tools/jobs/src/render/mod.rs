//! A shaded map from above.

mod canvas;
mod colour_file;
mod colours;
mod density;
mod marks;
mod png_file;

use std::path::Path;

use voxherd::CellBox;
use voxherd_storage::MapblockPos;
use voxherd_worlds::seam::{North, Reading, SavedWorld};
use voxherd_worlds::{Context, Cube, Job, JobError, Notes, Warning};

use self::canvas::{Canvas, Top};
use self::colours::Colours;
use self::density::Density;
pub(crate) use self::marks::{Mark, render_marked};
pub(crate) use self::png_file::check_picture;
pub use self::png_file::save_picture;

/// What was drawn.
#[derive(Clone, Debug)]
pub struct Picture {
    /// Its width and height in pixels.
    pub size: [u32; 2],
    /// Cells along each side of a pixel.
    pub scale: u32,
    /// The cells that it shows. North is up.
    pub cells: CellBox,
    /// The mapblocks that were read.
    pub blocks: u64,
    /// Damage and warnings.
    pub notes: Notes,
}

/// Draws the highest selected node of each column to a PNG file, at most `max_side` pixels wide
/// and high. It replaces an earlier picture, and no other kind of file. A node that the file of
/// `colours` lacks gets a guess.
pub fn render(
    world: &dyn SavedWorld,
    job: &Job,
    output: &Path,
    max_side: u32,
    colours: Option<&Path>,
) -> Result<Picture, JobError> {
    check_picture(output)?;
    let job = &job.for_reading(world)?;
    let colours = Colours::new(colours.map(colour_file::read).transpose()?.unwrap_or_default());
    let reader = world.reader(job)?;
    let selected = |cells: CellBox| job.area.part_in_bounds(cells);
    let cells = reader.extent()?.and_then(selected).ok_or(JobError::NothingToDraw)?;
    let mut canvas = Canvas::new(cells, max_side, reader.facts().north == North::MinusZ);
    let drawing = Drawing { job, colours };
    let mut density = Density::default();
    let (blocks, mut notes) = reader.run(world, job, &drawing, |tops| {
        if let Some(&(x, z, _)) = tops.first() {
            density.add(x, z, tops.len());
        }
        tops.into_iter().for_each(|(x, z, top)| canvas.offer(x, z, top));
        Ok(true)
    })?;
    if canvas.is_mostly_empty()
        && let Some(area) = density.around_most_land(cells, max_side)
    {
        let corners = [area.min(), area.max()].map(|at| format!("{},{},{}", at.x, at.y, at.z));
        let area = corners.join(":").into();
        let warning = Warning::LandIsScattered { scale: canvas.scale, area };
        job.warn(&mut notes.warnings, warning)?;
    }
    save_picture(output, canvas.size, |row| canvas.shaded_row(row)).context("write", output)?;
    Ok(Picture { size: canvas.size, scale: canvas.scale, cells, blocks, notes })
}

struct Drawing<'a> {
    job: &'a Job,
    colours: Colours,
}

impl Reading for Drawing<'_> {
    type Part = Vec<(i32, i32, Top)>;

    fn read(&self, pos: MapblockPos, cube: &Cube, tops: &mut Self::Part) -> Result<(), JobError> {
        const SIDE: usize = MapblockPos::SIDE as usize;
        let colours = self.colours.of(&cube.names);
        if colours.iter().all(Option::is_none) {
            return Ok(());
        }
        for foot in (0..SIDE).flat_map(|z| (0..SIDE).map(move |x| z * SIDE * SIDE + x)) {
            tops.extend((0..SIDE).rev().map(|y| foot + y * SIDE).find_map(|index| {
                let colour = colours[usize::from(cube.cells.ids[index])]?;
                let cell = pos.cell(index);
                self.job.area.contains(cell).then_some((cell.x, cell.z, Top { y: cell.y, colour }))
            }));
        }
        Ok(())
    }
}
