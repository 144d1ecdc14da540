//! Reads a Subspace map off the floor of one tile of any world.

use voxherd::{CellBox, TileId};
use voxherd_formats::Cube;
use voxherd_formats::lvl::{self, Map};
use voxherd_storage::{Area, MapblockPos};

use super::floor;
use crate::scan::{Opened, Reading};
use crate::{Job, JobError, Notes, Warning, WorldPath, census};

/// Sets the tiles of `map`, and returns how many mapblocks were read. Nodes elsewhere in `within`
/// are counted for a warning.
pub(crate) fn export(
    world: &WorldPath,
    place: TileId,
    within: Area,
    map: &mut Map,
    job: &Job,
) -> Result<(u64, Notes), JobError> {
    let (mut elsewhere, mut with_param2) = (0, 0);
    let reading = Flooring { job, floor: floor(place) };
    let job_within = job.within(within);
    let (blocks, mut notes) = Opened::new(world, &job_within)?.scan(&reading, |part| {
        part.tiles.into_iter().for_each(|(x, y, tile)| map.set(x, y, tile));
        elsewhere += part.elsewhere;
        with_param2 += part.with_param2;
        Ok(true)
    })?;
    notes.warn_of(elsewhere, |cells| Warning::OffLvlFloor { floor: reading.floor.into(), cells });
    notes.warn_of(with_param2, Warning::LvlHasNoParam2);
    Ok((blocks, notes))
}

struct Flooring<'a> {
    job: &'a Job,
    floor: CellBox,
}

#[derive(Default)]
struct Floor {
    tiles: Vec<(usize, usize, u8)>,
    elsewhere: u64,
    with_param2: u64,
}

impl Reading for Flooring<'_> {
    type Part = Floor;

    fn read(&self, pos: MapblockPos, cube: &Cube, part: &mut Floor) -> Result<(), JobError> {
        let tiles = Vec::from_iter(cube.names.iter().map(lvl::tile_of));
        if self.floor.intersection(pos.cells()).is_none() && self.job.area.covers(pos.cells()) {
            let counts = census::counts(self.job.simd, cube).into_iter().zip(tiles);
            part.elsewhere +=
                counts.filter(|(_, tile)| *tile != Some(0)).map(|(n, _)| u64::from(n)).sum::<u64>();
            return Ok(());
        }
        for (index, &id) in cube.cells.ids.iter().enumerate() {
            let (tile, cell) = (tiles[usize::from(id)], pos.cell(index));
            match tile {
                _ if tile == Some(0) || !self.job.area.contains(cell) => {}
                _ if !self.floor.contains(cell) => part.elsewhere += 1,
                None => return Err(JobError::NotATile { cell, name: cube.name_at(index).clone() }),
                Some(tile) => {
                    let corner = self.floor.min();
                    part.tiles.push((
                        (cell.x - corner.x) as usize,
                        (cell.z - corner.z) as usize,
                        tile,
                    ));
                    part.with_param2 += u64::from(cube.cells.param2[index] != 0);
                }
            }
        }
        Ok(())
    }
}
