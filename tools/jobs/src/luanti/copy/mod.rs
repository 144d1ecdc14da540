//! Copies cells within a map or from another.
//!
//! The destination is cut into tiles. Along each axis they run against the offset, so a tile's
//! source lies in itself and in later tiles. Tiles are read in that order, and each is written only
//! after it is read: an overlapping copy reads the map as it was, and no block has to wait.

mod paste;
mod place;
mod source;
mod tile;

use std::collections::BTreeSet;

use foldhash::HashSet;
use voxherd::{CellBox, NameTable};
use voxherd_storage::{Area, MapblockPos};
use voxherd_worlds::game::Lacking;
use voxherd_worlds::luanti::{
    Decoder, LuantiWorld, MAP_BOUNDS, MAX_OBJECTS, PLAYABLE, game_time, has_mods,
};
use voxherd_worlds::output::Destination;
use voxherd_worlds::seam::{Record, Records, SavedWorld, Transaction, list_records};
use voxherd_worlds::{Job, JobError, Listed, Notes, Warning};

use self::place::Placer;
use self::source::Source;
use self::tile::{Copying, Done, TILE, Tile};
use super::UpkeepError;
use super::pass::in_transaction;
use crate::edit::relight_in;
use crate::named::{Kind, Named, Selection};
use crate::upkeep::{Copied, CopyPlan};

/// Copies the cells in the job's area, which is a part of the source, all or nothing.
pub(crate) fn copy(
    world: &dyn SavedWorld,
    job: &Job,
    plan: CopyPlan<'_>,
    destination: &Destination,
) -> Result<Copied, JobError> {
    let luanti = LuantiWorld::of(world, "copy")?;
    let mut notes = Notes::default();
    let (mut source, job) = Source::open(luanti, job, plan, &mut notes)?;
    let job = &job;
    plan.check(source.area, !source.is_other)?;
    if !plan.turn.is_none() {
        job.game.check_is_known()?;
        if source.area == Area::Everywhere {
            return Err(JobError::Usage("--rotate and --mirror need an --area"));
        }
    }
    let relight = job.relight || !source.has_light && job.game.check_is_known().is_ok();
    if relight {
        job.check_game(world, &mut notes.warnings)?;
    }
    let report =
        in_transaction("copy", world, job, destination, &mut notes, |transaction, notes| {
            if !source.is_other && !plan.turn.is_none() {
                source.set_aside(transaction, job)?;
            }
            let job = &Job { relight, ..job.within(source.area) };
            let report = run(transaction, &source, luanti, job, plan, notes)?;
            let losses = source.losses.take();
            source.close(job, notes)?;
            Ok(Copied { losses, ..report })
        })?;
    Ok(Copied { notes, ..report })
}

fn run(
    transaction: &Transaction,
    from: &Source,
    world: &LuantiWorld,
    job: &Job,
    plan: CopyPlan<'_>,
    notes: &mut Notes,
) -> Result<Copied, JobError> {
    let game_time = game_time(world.files())?.and_then(|now| now.try_into().ok()).unwrap_or(0);
    let grid = world.land_units("copy")?;
    let source = from.records(transaction);
    // What a placer makes is where it lands already.
    let (placer, landed) = from.placer(transaction, job, plan)?.unzip();
    let job = &job.within(landed.map_or(job.area, Area::Inside));
    let offset = if placer.is_some() { [0; 3] } else { from.offset };
    let (tiles, blocks) =
        placer.as_ref().map_or_else(|| tiles(source, job, offset), Placer::tiles)?;
    if blocks == 0 {
        notes.warnings.push(Warning::NothingToCopy);
    }
    let mut select =
        |names| Named::select(world, job, Kind::Node, Selection::of(names), &mut notes.warnings);
    let copying = Copying {
        only: select(plan.only)?,
        only_over: select(plan.only_over)?,
        job,
        transaction,
        offset,
        objects: plan.objects,
        is_from_other: from.is_other,
        newest_version: if from.is_other {
            newest_version(transaction.records())?
        } else {
            u8::MAX
        },
        game_time,
        lacking: from
            .is_other
            .then(|| Lacking::in_world(&job.game, has_mods(world.files()) == Some(false))),
        names: NameTable::default(),
        decoder: Decoder::default(),
    };
    job.start("copying", Some(blocks));
    let mut tiles = tiles.into_iter();
    let read = || {
        let Some(cells) = tiles.next() else { return Ok(None) };
        let origin = shifted(cells, offset.map(|part| -part));
        let sources = match &placer {
            Some(placer) => placer.rows(cells)?,
            None => sources(source, job.area, origin)?,
        };
        let targets = rows(
            transaction.records(),
            job.area.part_in_bounds(origin).map(|cells| shifted(cells, offset)),
        )?;
        Ok(Some(Tile { cells, sources, made: Vec::new(), targets }))
    };
    let work = |mut tile: Tile| {
        let damaged = placer.as_ref().map(|placer| placer.fill(&mut tile)).transpose()?;
        let mut done = copying.tile(tile)?;
        done.damaged.extend(damaged.into_iter().flatten());
        Ok(done)
    };
    let (mut report, mut unfinished, mut written) = (Copied::default(), 0, None);
    let landed = job.area.bounds().map_or(MAP_BOUNDS, |area| shifted(area, offset));
    // The mapchunks that get a new block, and of which the copy fills only a part.
    let mut cut = None;
    let mut unknown = BTreeSet::new();
    let mut crowded = 0;
    let write = |done: Done| {
        job.advance(done.sources);
        report.cells_copied += done.cells_copied;
        report.cells_changed += done.cells_changed;
        report.metadata_changed += done.metadata_changed;
        report.objects_copied += done.objects_copied;
        report.blocks_changed += done.blocks_changed;
        report.blocks_created += done.created.len() as u64;
        unfinished += done.unfinished;
        notes.add_damaged(done.damaged);
        unknown.extend(done.unknown);
        if done.deletes_stacks {
            job.warn(&mut notes.warnings, Warning::DeletesInventories)?;
        }
        for (pos, objects) in done.crowded.into_iter().take(Listed::SHOWN - crowded) {
            crowded += 1;
            let block = pos.to_string().into();
            job.warn(
                &mut notes.warnings,
                Warning::TooManyObjects {
                    block,
                    objects: objects as u64,
                    limit: MAX_OBJECTS as u64,
                },
            )?;
        }
        let blocks = done.updates.iter().chain(&done.inserts).map(|(pos, _)| pos.cells());
        written = blocks.chain(written).reduce(CellBox::hull);
        let chunks = done.created.iter().map(|&pos| grid.cells(grid.holding(pos)));
        cut = chunks.filter(|&chunk| !landed.covers(chunk)).chain(cut).reduce(CellBox::hull);
        transaction.update(&done.updates)?;
        transaction.insert(&done.inserts)?;
        Ok(true)
    };
    job.stream(job.depth(), read, work, write)?;
    placer.map_or(Ok(()), |placer| placer.report(notes))?;
    notes.warnings.extend(
        [&copying.only, &copying.only_over].into_iter().flat_map(|it| it.unmatched("node")),
    );
    if !unknown.is_empty() {
        job.warn(&mut notes.warnings, Warning::CopyBringsUnknownNodes(unknown.iter().collect()))?;
    }
    // Within one map, a block can be met as a source and as a destination.
    let listed = notes.damaged.len();
    notes.damaged.sort();
    notes.damaged.dedup();
    notes.damaged_count -= (listed - notes.damaged.len()) as u64;
    notes.warn_of(unfinished, Warning::CopyInUnfinishedBlocks);
    notes.warnings.extend(cut.map(|cells| Warning::CopyFillsPartsOfChunks(cells.into())));
    report.light.light_is_old = report.blocks_changed > 0 && !job.relight;
    // A dry run has written nothing, and so has no light to count.
    if let Some(cells) =
        written.and_then(|cells| cells.intersection(landed)).filter(|_| job.relight)
    {
        relight_in(transaction, &job.within(Area::Inside(cells)), &mut report.light)?;
        notes.merge(std::mem::take(&mut report.light.notes));
    }
    Ok(report)
}

/// The tiles that selected blocks land in, in the order of copying; and how many blocks those are.
fn tiles(
    source: &dyn Records,
    job: &Job,
    offset: [i32; 3],
) -> Result<(Vec<CellBox>, u64), JobError> {
    let (mut tiles, mut blocks, mut outside) = (HashSet::default(), 0, None);
    // Blocks that lie beyond the end already can be restored to where they were.
    let allowed = if offset == [0; 3] { MAP_BOUNDS } else { PLAYABLE };
    list_records(source, job, |pos| {
        blocks += 1;
        let cells = job.area.bounds().and_then(|area| area.intersection(pos.cells()));
        let corners = [CellBox::min, CellBox::max].map(|end| end(cells.unwrap_or(pos.cells())));
        // The highest, so that the message does not depend on the order of the map's rows.
        let beyond = corners.into_iter().filter(|cell| !allowed.contains(cell.offset(offset)));
        outside = beyond.chain(outside).max_by_key(|cell| cell.to_array());
        let landed = shifted(pos.cells(), offset);
        let [low, high] = [landed.min(), landed.max()]
            .map(|cell| cell.to_array().map(|part| part.div_euclid(TILE)));
        tiles.extend(CellBox::new(low, high).iter());
    })?;
    outside.map_or(Ok(()), |cell| Err(UpkeepError::OutOfBounds(cell)))?;
    let mut tiles = Vec::from_iter(tiles.into_iter().map(|tile| tile.to_array()));
    tiles.sort_unstable_by_key(|tile| {
        [2, 1, 0].map(|i| if offset[i] > 0 { -tile[i] } else { tile[i] })
    });
    let cells = |tile: [i32; 3]| CellBox::cube(tile.map(|part| part * TILE).into(), TILE);
    Ok((tiles.into_iter().map(cells).collect(), blocks))
}

/// The newest version among a map's first blocks. Its server reads at least that one.
fn newest_version(map: &dyn Records) -> Result<u8, JobError> {
    let rows = map.scan(None, true).next_batch()?.unwrap_or_default();
    let versions = rows.iter().filter_map(|row| row.blob.as_ref().ok()?.first().copied());
    Ok(versions.filter(|version| (25..=29).contains(version)).max().unwrap_or(u8::MAX))
}

/// The selected rows that hold some of `cells`.
fn sources(map: &dyn Records, area: Area, cells: CellBox) -> Result<Vec<Record>, JobError> {
    // Widened to whole mapblocks, so that a tile also gets those that it only has to count.
    let [min, max] = [cells.min(), cells.max()].map(|cell| MapblockPos::of(cell).cells());
    let mut sources = rows(map, area.part_in_bounds(min.hull(max)))?;
    sources.retain(|row| area.touches(row.pos.cells()));
    // A new block gets the header of its first source, whatever the order of the map's key.
    sources.sort_by_key(|row| row.pos);
    Ok(sources)
}

fn rows(map: &dyn Records, cells: Option<CellBox>) -> Result<Vec<Record>, JobError> {
    let Some(cells) = cells else { return Ok(Vec::new()) };
    Ok(map.read(cells, usize::MAX)?.unwrap_or_default())
}

fn shifted(cells: CellBox, offset: [i32; 3]) -> CellBox {
    CellBox::new(cells.min().offset(offset), cells.max().offset(offset))
}
