//! Relights a map. With no worker to run, no leaf is built: light takes its masks straight from each
//! decoded block. They are small, so windows can be large, and little is decoded twice as a margin.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;
use rayon::prelude::*;
use voxherd::exec::{BlockLighting, BlockSky, Cells, Land, NewLight, Optical, Optics};
use voxherd::{Damage, Mask, NameError, NameTable, NodeId, Simd};
use voxherd_formats::luanti::{BlockError, Mapblock, Row};
use voxherd_kernels::{BLOCK_CELLS, Block, ByteRange};
use voxherd_storage::{Area, MapblockPos};

use super::edit::{Edited, optics};
use super::rewrite::Rewrite;
use super::sky::Daylight;
use super::window_plan::{Margin, Window};
use super::window_stream::WindowStream;
use crate::memo::Memo;
use crate::{Damaged, EditReport, Job, JobError, census};

/// What is kept of a decoded block.
struct Seen {
    optical: Optical,
    light: StoredLight,
    /// By id, since a small blob can hold many megabytes of names.
    undefined: Vec<NodeId>,
}

enum StoredLight {
    /// Every cell that stores light has this byte.
    Only(u8),
    Each(Box<Block<u8>>),
}

/// A window's sound blocks, each with its place among the rows.
struct Blocks(HashMap<MapblockPos, (usize, Arc<Seen>)>);

/// A decoded window.
struct Loaded {
    blocks: Blocks,
    dirty: Vec<(MapblockPos, Cells)>,
    edited: Edited,
}

/// Recomputes the light in the job's area, and wherever that reaches, as one step of a rewrite.
pub(crate) fn relight_in(
    rewrite: &Rewrite,
    job: &Job,
    report: &mut EditReport,
) -> Result<(), JobError> {
    let margin = Margin::of_light_alone();
    let (optics, names, known) = (optics(job, margin)?, NameTable::default(), Memo::new());
    let load = |window: &Window| load(job, &optics, &names, &known, window);
    let relight = |window: &Window, loaded: Loaded, daylight: &mut Daylight| {
        let Loaded { blocks, dirty, mut edited } = loaded;
        let lighting = BlockLighting { simd: job.simd, land: &blocks, parallel: true };
        let is_wanted = |pos: MapblockPos| window.wanted.intersection(pos.cells()).is_some();
        let change = |pos, new: &NewLight<'_>| {
            let (row, seen) = &blocks.0[&pos];
            Ok::<_, JobError>(change(&window.rows[*row], &seen.light, new, rewrite))
        };
        let relit = lighting.run(&dirty, daylight.enter(window), is_wanted, change)?;
        daylight.leave(relit.handed_down);
        for (pos, cells, blob) in relit.results {
            edited.blocks_changed += 1;
            edited.cells_relit += cells;
            edited.updates.extend(blob.map(|blob| (pos, blob)));
        }
        let near = relit.near.iter().filter_map(|pos| blocks.0.get(pos));
        let mut undefined = BTreeSet::<NodeId>::new();
        undefined.extend(near.flat_map(|(_, seen)| &seen.undefined));
        edited.undefined = undefined.into_iter().map(|id| census::name_of(&names, id)).collect();
        Ok(edited)
    };
    WindowStream::plan(rewrite, job, margin, report)?.relight(load, relight, report)
}

fn load(
    job: &Job,
    optics: &Optics,
    names: &NameTable,
    known: &Memo<Result<Arc<Seen>, BlockError>>,
    window: &Window,
) -> Result<Loaded, JobError> {
    let see = |row: &Row| {
        job.check_cancel()?;
        let compute = || match row.decode() {
            Ok(block) => Seen::new(job.simd, optics, names, &block).map(|seen| Ok(Arc::new(seen))),
            Err(error) => Ok(Err(error)),
        };
        Ok(known.get(row.blob.as_deref().unwrap_or_default(), compute, Result::is_ok)?)
    };
    let seen: Vec<_> = window.rows.par_iter().map(see).collect::<Result<_, JobError>>()?;
    let (mut blocks, mut dirty, mut edited) = (HashMap::default(), Vec::new(), Edited::default());
    blocks.reserve(seen.len());
    for (index, (Row { pos, .. }, seen)) in window.rows.iter().zip(seen).enumerate() {
        let in_area = job.area.touches(pos.cells());
        let selected = in_area && window.wanted.intersection(pos.cells()).is_some();
        match seen {
            // To its neighbours, a damaged block is not stored.
            Err(error) => edited.damaged.extend(selected.then(|| Damaged::mapblock(*pos, &error))),
            Ok(seen) => {
                blocks.insert(*pos, (index, seen));
                edited.blocks += u64::from(selected);
                if in_area {
                    dirty.push((*pos, selected_cells(job.area, *pos)?));
                }
            }
        }
    }
    Ok(Loaded { blocks: Blocks(blocks), dirty, edited })
}

fn selected_cells(area: Area, pos: MapblockPos) -> Result<Cells, JobError> {
    if area.covers(pos.cells()) {
        return Ok(Cells::All);
    }
    let (id, eighth) = pos.leaf()?;
    let mut cells = Mask::of_eighths(1 << eighth);
    area.clip(id, &mut cells);
    Ok(Cells::in_leaf(id, &cells).next().map(|(_, cells)| cells).unwrap_or_default())
}

/// If a block's light differs: the block, in how many cells, and its new bytes.
fn change(
    row: &Row,
    stored: &StoredLight,
    new: &NewLight<'_>,
    rewrite: &Rewrite,
) -> Option<(MapblockPos, u64, Option<Vec<u8>>)> {
    let old = match stored {
        StoredLight::Only(byte) if new.only() == Some(*byte) => return None,
        StoredLight::Only(byte) => &[*byte; BLOCK_CELLS],
        StoredLight::Each(bytes) => bytes,
    };
    let mut light = *old;
    new.write(&mut light);
    if light == *old {
        return None;
    }
    let cells = light.iter().zip(old).filter(|(new, old)| new != old).count();
    let Ok(mut block) = row.decode() else {
        unreachable!("the same bytes were decoded when the window was loaded");
    };
    new.write(&mut block.cube.cells.light);
    Some((row.pos, cells as u64, rewrite.encode(&mut block)))
}

impl Seen {
    fn new(
        simd: Simd,
        optics: &Optics,
        table: &NameTable,
        block: &Mapblock,
    ) -> Result<Seen, NameError> {
        let (names, cells) = (&block.cube.names, &block.cube.cells);
        let nodes = Vec::from_iter((0..=u16::MAX).zip(names.iter().map(|it| optics.of_name(it))));
        let undefined = nodes.iter().zip(names).filter(|((id, optic), _)| {
            optic.is_undefined() && simd.contains_id(cells.ids.as_chunks().0, *id)
        });
        let undefined =
            undefined.map(|(_, name)| table.register(name)).collect::<Result<_, _>>()?;
        let mut optical = Optical::new(simd, &nodes, &cells.ids, BlockSky::of_flags(block.flags));
        let light = StoredLight::of(simd, &cells.light, optical.open());
        match light {
            StoredLight::Only(byte) => optical.read_one_light(byte),
            StoredLight::Each(_) => optical.read_light(simd, &cells.light),
        }
        Ok(Seen { optical, light, undefined })
    }
}

impl StoredLight {
    fn of(simd: Simd, light: &Block<u8>, open: &Cells) -> StoredLight {
        let Some(byte) = open.first().map(|cell| light[cell]) else {
            return StoredLight::Only(0);
        };
        match Cells::in_range(simd, light, ByteRange { bits: !0, min: byte, max: byte })
            .covers(open)
        {
            true => StoredLight::Only(byte),
            false => StoredLight::Each(Box::new(*light)),
        }
    }
}

impl Land for Blocks {
    fn block(&self, pos: MapblockPos) -> Result<Option<Cow<'_, Optical>>, Damage> {
        Ok(self.0.get(&pos).map(|(_, seen)| Cow::Borrowed(&seen.optical)))
    }
}
