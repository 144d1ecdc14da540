//! One cell, with all that is stored with it.

use voxherd::{CellBox, CellPos, Name, Unwritten};
use voxherd_storage::{Area, MapblockPos};
use voxherd_worlds::extras::{CellData, Entity};
use voxherd_worlds::seam::{Decoded, Reading, SavedWorld};
use voxherd_worlds::{Cube, Job, JobError, Notes, Warning};

/// What a cell holds.
#[derive(Clone, Debug, Default)]
pub struct Shown {
    /// Its node, unless its block is damaged.
    pub node: Option<Name>,
    /// Whether a sound block is stored there. If none is, the node is that of unwritten space.
    pub is_stored: bool,
    /// Facing, liquid level or colour.
    pub param2: u8,
    /// Day light + 16 * night light.
    pub light: u8,
    /// Its metadata and timer.
    pub data: CellData,
    /// The objects that are in it.
    pub entities: Vec<Entity>,
}

/// Reads one cell.
pub fn show(world: &dyn SavedWorld, job: &Job, cell: CellPos) -> Result<(Shown, Notes), JobError> {
    world.check(job)?;
    // An object near a block's side may be stored in the next block.
    let job = &job.within(Area::Inside(CellBox::new(cell.offset([-1; 3]), cell.offset([1; 3]))));
    let reader = world.reader(job)?;
    let unwritten = if reader.facts().unwritten == Unwritten::Air { "air" } else { "ignore" };
    let mut shown = Shown::default();
    let mut entities = Vec::new();
    let (_, mut notes) = reader.run(world, job, &OneCell(cell), |mut part| {
        entities.append(&mut part.entities);
        if part.is_stored {
            shown = part;
        }
        Ok(true)
    })?;
    shown.entities = entities;
    if !shown.is_stored && notes.damaged_count == 0 {
        shown.node = Some(unwritten.into());
    }
    if world.format().has_unread_extras() {
        notes.warnings.push(Warning::ExtrasNotRead);
    }
    Ok((shown, notes))
}

struct OneCell(CellPos);

impl OneCell {
    fn index_in(&self, pos: MapblockPos) -> Option<usize> {
        pos.cells().contains(self.0).then(|| MapblockPos::index_of(self.0))
    }
}

impl Reading for OneCell {
    type Part = Shown;

    const READS_EXTRAS: bool = true;

    fn read(&self, pos: MapblockPos, cube: &Cube, shown: &mut Shown) -> Result<(), JobError> {
        if let Some(index) = self.index_in(pos) {
            shown.node = Some(cube.name_at(index).clone());
            shown.is_stored = true;
            shown.param2 = cube.cells.param2[index];
            shown.light = cube.cells.light[index];
        }
        Ok(())
    }

    fn read_extras(
        &self,
        pos: MapblockPos,
        record: &dyn Decoded,
        cube: usize,
        shown: &mut Shown,
    ) -> Result<(), JobError> {
        shown.entities.extend(record.entities(cube).into_iter().filter(|it| it.cell == self.0));
        if let Some(data) = self.index_in(pos).and_then(|index| record.data(cube).remove(&index)) {
            shown.data = data;
        }
        Ok(())
    }
}
