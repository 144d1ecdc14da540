//! Reads a Subspace map off the floor of one tile of any world.

use voxherd::{CellBox, Snapshot, TileId};
use voxherd_storage::{Area, MapblockPos};

use super::{Map, floor, home, tile_of};
use crate::seam::{Converted, Reading, SavedWorld};
use crate::{Cube, Job, JobError, Warning, census, stored};

/// The map in `tile`; or in the only one that a store has; or in the one at the origin.
pub(super) fn export(
    source: &dyn SavedWorld,
    tile: Option<TileId>,
    job: &Job,
    done: &mut Converted,
) -> Result<Map, JobError> {
    // Held to the end, so that the header and the tiles are of one commit.
    let store = source.store()?;
    let place = match (tile, &store) {
        (Some(tile), _) => tile,
        (None, Some(store)) => only_map(store)?,
        (None, None) => home(),
    };
    let header = store.as_ref().and_then(|store| store.value(&stored::header_key(place)));
    if let Some(store) = &store {
        let labelled = stored::labels_by_chunk(store, &job.within(Area::Inside(place.cells())));
        done.notes.warn_of(labelled.len() as u64, Warning::LvlHasNoLabels);
        stored::warn_of_host_values(store, &mut done.notes);
    }
    if store.as_ref().is_none_or(|store| store.value(stored::LUANTI_MAP).is_some()) {
        done.notes.warnings.push(Warning::LvlHasOnlyTiles);
    }

    let mut map = header.map_or_else(Map::default, Map::with_header);
    let mut elsewhere = 0;
    let mut with_param2 = 0;
    let reading = FloorReading { job, floor: floor(place) };
    // With a tile, the nodes of other tiles are nothing to warn of.
    let within = &job.within(tile.map_or(job.area, |tile| Area::Inside(tile.cells())));
    let (blocks, mut notes) = source.reader(within)?.run(source, within, &reading, |part| {
        part.tiles.into_iter().for_each(|(x, y, tile)| map.set(x, y, tile));
        elsewhere += part.elsewhere;
        with_param2 += part.with_param2;
        Ok(true)
    })?;
    if header.is_none() && map.tiles().next().is_none() {
        return Err(JobError::TileEmpty(place));
    }
    notes.warn_of(elsewhere, |cells| Warning::OffLvlFloor { floor: reading.floor.into(), cells });
    notes.warn_of(with_param2, Warning::LvlHasNoParam2);
    done.blocks = blocks;
    done.labels = 0;
    done.notes.merge(notes);
    Ok(map)
}

fn only_map(store: &Snapshot) -> Result<TileId, JobError> {
    let places = Vec::from_iter(stored::kept_maps(store).map(|(place, _)| place));
    match places[..] {
        [] => Ok(home()),
        [only] => Ok(only),
        _ => Err(JobError::WhichTile(
            Vec::from_iter(places.iter().map(TileId::to_string)).join(", "),
        )),
    }
}

struct FloorReading<'a> {
    job: &'a Job,
    floor: CellBox,
}

#[derive(Default)]
struct Floor {
    tiles: Vec<(usize, usize, u8)>,
    elsewhere: u64,
    with_param2: u64,
}

impl Reading for FloorReading<'_> {
    type Part = Floor;

    fn read(&self, pos: MapblockPos, cube: &Cube, part: &mut Floor) -> Result<(), JobError> {
        let tiles = Vec::from_iter(cube.names.iter().map(tile_of));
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
