//! What the formats of schematics share: a box of cells from 0,0,0, all in memory.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use voxherd::{CellBox, CellPos, NameTable, NodeId, Simd};
use voxherd_storage::{Area, MapblockPos};

use crate::leaves::{Ids, world_ids};
use crate::losses::{LeftOut, Losses};
use crate::seam::{Access, Converted, Decoded, Format, Reader, Reading, RecordReader, SavedWorld};
use crate::{Cube, Job, JobError, Warning, census};

/// Such as 1,024 x 128 x 1,024.
pub const MAX_CELLS: u64 = 1 << 27;
/// Luanti reads a side as a signed number of 16 bits.
const MAX_SIDE: u64 = 32_767;

#[derive(Debug, thiserror::Error)]
pub enum SchematicError {
    #[error("{} is not a valid schematic: {cause}", path.display())]
    Damaged { path: PathBuf, cause: String },
    #[error(
        "a schematic has 1 to {MAX_SIDE} cells along each side and at most {MAX_CELLS} in all, and this is {} x {} x {}",
        .0[0], .0[1], .0[2]
    )]
    Size([u64; 3]),
}

crate::particular_errors!(SchematicError);

/// The nodes of a schematic, x fastest and z slowest.
pub(crate) struct Grid {
    pub(crate) size: [usize; 3],
    pub(crate) names: NameTable,
    pub(crate) ids: Vec<u16>,
}

/// A part of a world that is to be saved. Where the world has nothing, it holds `ignore`.
pub(crate) struct Gathered {
    pub(crate) grid: Grid,
    pub(crate) param2: Vec<u8>,
    /// Each cell's [packed data](Decoded::packed_data).
    pub(crate) data: BTreeMap<CellPos, Vec<u8>>,
    pub(crate) game_version: Option<i32>,
}

pub(crate) fn damaged(path: &Path, cause: impl ToString) -> JobError {
    SchematicError::Damaged { path: path.to_owned(), cause: cause.to_string() }.into()
}

/// How many cells a schematic of this size has, if there may be one.
pub(crate) fn cell_count(size: [u64; 3]) -> Result<usize, SchematicError> {
    let are_sides_fine = size.iter().all(|side| (1..=MAX_SIDE).contains(side));
    let cells =
        are_sides_fine.then(|| size.iter().product::<u64>()).filter(|&cells| cells <= MAX_CELLS);
    cells.map(|cells| cells as usize).ok_or(SchematicError::Size(size))
}

pub(crate) fn bounds(size: [usize; 3]) -> CellBox {
    CellBox::new([0; 3], size.map(|side| side as i32 - 1))
}

/// The first cell and the length of each row along x, if there are any cells.
pub fn rows_of(cells: Option<CellBox>) -> impl Iterator<Item = (CellPos, usize)> {
    let [width, height, depth] = cells.map_or([0; 3], CellBox::size);
    let min = cells.map(CellBox::min).unwrap_or_default();
    let height = height as i32;
    (0..height * depth as i32).map(move |row| {
        (CellPos::new(min.x, min.y + row % height, min.z + row / height), width as usize)
    })
}

/// The cells of an area that are in a schematic.
pub(crate) fn own_area(area: Area, bounds: CellBox) -> Result<Area, JobError> {
    let cells = match area {
        Area::Everywhere => Some(bounds),
        Area::Inside(cells) => cells.intersection(bounds),
        Area::Outside(_) => return Err(JobError::Usage("--invert cannot be used on a schematic")),
    };
    cells
        .map(Area::Inside)
        .ok_or(JobError::Usage("--area is outside the schematic, whose lowest corner is 0,0,0"))
}

pub(crate) fn reader<'a>(
    file: &dyn SavedWorld,
    job: &'a Job,
) -> Result<Box<dyn Reader + 'a>, JobError> {
    let records = file.open(job, Access::Read, &mut Vec::new())?;
    let bounds = records.facts().bounds;
    let mut reader = RecordReader::new(records, job);
    reader.fixed_extent = Some(bounds);
    Ok(Box::new(reader))
}

/// A schematic has no place, light or game, so no world can be made of it alone.
pub(crate) fn check_conversion(from: &dyn Format, to: &dyn Format) -> Result<(), JobError> {
    if from.name() == to.name() {
        return Ok(());
    }
    Err(JobError::Usage(
        "a schematic is not converted; paste it into a world with `voxherd copy WORLD --from FILE`",
    ))
}

impl Grid {
    /// A grid of `ignore`.
    pub(crate) fn new(size: [u64; 3]) -> Result<Grid, SchematicError> {
        let ids = vec![NodeId::IGNORE.0; cell_count(size)?];
        Ok(Grid { size: size.map(|side| side as usize), names: NameTable::default(), ids })
    }

    pub(crate) fn index(&self, cell: CellPos) -> usize {
        (cell.z as usize * self.size[1] + cell.y as usize) * self.size[0] + cell.x as usize
    }

    /// The rows that a block shares with the grid, if that begins at `corner`: each as a range of the
    /// block's cells, and as one of the grid's.
    pub(crate) fn rows(&self, block: MapblockPos, corner: CellPos) -> Vec<[Range<usize>; 2]> {
        let far = corner.offset(bounds(self.size).max().to_array());
        let row = |(start, width): (CellPos, usize)| {
            let own = MapblockPos::index_of(start);
            let shared = self.index(CellPos::new(
                start.x - corner.x,
                start.y - corner.y,
                start.z - corner.z,
            ));
            [own..own + width, shared..shared + width]
        };
        rows_of(block.cells().intersection(CellBox::new(corner, far))).map(row).collect()
    }

    /// The nodes of a block, with `ignore` beyond the grid.
    pub(crate) fn cube(&self, block: MapblockPos, simd: Simd) -> Cube {
        let mut ids: Ids = [NodeId::IGNORE.0; MapblockPos::CELLS];
        for [own, shared] in self.rows(block, CellPos::default()) {
            ids[own].copy_from_slice(&self.ids[shared]);
        }
        let mut cube = Cube { names: Vec::new(), cells: bytemuck::zeroed_box() };
        census::set_nodes(simd, &mut cube, &ids, &self.names);
        cube
    }

    /// Gives the grid the nodes of a block, and returns the rows that they share.
    pub(crate) fn put(
        &mut self,
        block: MapblockPos,
        corner: CellPos,
        cube: &Cube,
        simd: Simd,
    ) -> Result<Vec<[Range<usize>; 2]>, JobError> {
        let ids = world_ids(simd, cube, &self.names)?;
        let rows = self.rows(block, corner);
        for [own, shared] in rows.iter().cloned() {
            self.ids[shared].copy_from_slice(&ids[own]);
        }
        Ok(rows)
    }

    /// Numbers the nodes from 0, in the order of first use, and returns their names. `ignore` is air.
    pub(crate) fn renumber(&mut self) -> Vec<voxherd::Name> {
        let mut names = Vec::new();
        let mut new_ids = vec![None; 1 << 16];
        for id in &mut self.ids {
            let node = NodeId((*id).max(NodeId::AIR.0));
            *id = *new_ids[usize::from(node.0)].get_or_insert_with(|| {
                names.push(census::name_of(&self.names, node));
                names.len() as u16 - 1
            });
        }
        names
    }
}

/// What one batch of blocks holds.
#[derive(Default)]
struct Part {
    cubes: Vec<(MapblockPos, Cube)>,
    data: Vec<(CellPos, Vec<u8>)>,
    game_version: Option<i32>,
    losses: Losses,
}

struct Gathering(CellBox);

impl Reading for Gathering {
    type Part = Part;

    const READS_EXTRAS: bool = true;

    fn read(&self, pos: MapblockPos, cube: &Cube, part: &mut Part) -> Result<(), JobError> {
        part.cubes.push((pos, cube.clone()));
        Ok(())
    }

    fn read_extras(
        &self,
        pos: MapblockPos,
        record: &dyn Decoded,
        cube: usize,
        part: &mut Part,
    ) -> Result<(), JobError> {
        let packed = record.packed_data(cube);
        for (cell, data) in
            record.data(cube).into_iter().filter(|(cell, _)| self.0.contains(pos.cell(*cell)))
        {
            match packed.get(&cell) {
                Some(bytes) => part.data.push((pos.cell(cell), bytes.to_vec())),
                None => {
                    part.losses.leave_out(
                        LeftOut::Metadata,
                        u64::from(data.metadata != Default::default()),
                    );
                    part.losses.leave_out(LeftOut::Stacks, data.metadata.slots.len() as u64);
                    part.losses.leave_out(LeftOut::Timers, data.timer.is_some().into());
                }
            }
        }
        let inside =
            record.entities(cube).into_iter().filter(|entity| self.0.contains(entity.cell));
        part.losses.leave_out(LeftOut::Entities, inside.count() as u64);
        part.game_version = part.game_version.max(record.game_version());
        Ok(())
    }
}

impl Gathered {
    /// Reads the job's area of `source`, and notes what a schematic cannot hold.
    pub(crate) fn of(
        source: &dyn SavedWorld,
        job: &Job,
        done: &mut Converted,
    ) -> Result<Gathered, JobError> {
        let job = &job.for_reading(source)?;
        let Area::Inside(cells) = job.area else {
            return Err(JobError::Usage("a schematic needs --area, without --invert"));
        };
        let grid = Grid::new(cells.size())?;
        let mut all = Gathered {
            param2: vec![0; grid.ids.len()],
            grid,
            data: BTreeMap::new(),
            game_version: None,
        };
        let mut losses = Losses::default();
        // A format's own reader may skip air and block entities.
        let reader: Box<dyn Reader> = match source.editor() {
            Some(_) => source.reader(job)?,
            None => Box::new(RecordReader::new(
                source.open(job, Access::Read, &mut done.notes.warnings)?,
                job,
            )),
        };
        let (blocks, notes) = reader.run(source, job, &Gathering(cells), |part| {
            for (pos, cube) in part.cubes {
                for [own, shared] in all.grid.put(pos, cells.min(), &cube, job.simd)? {
                    all.param2[shared].copy_from_slice(&cube.cells.param2[own]);
                }
            }
            let back = cells.min().to_array().map(|part| -part);
            all.data.extend(part.data.into_iter().map(|(cell, bytes)| (cell.offset(back), bytes)));
            all.game_version = all.game_version.max(part.game_version);
            losses.merge(part.losses);
            Ok(true)
        })?;
        done.blocks = blocks;
        done.notes.merge(notes);
        let missing = all.grid.ids.iter().filter(|&&id| id == NodeId::IGNORE.0).count();
        done.notes.warn_of(missing as u64, Warning::SchematicHasNoLand);
        done.losses = Some(losses);
        Ok(all)
    }
}
