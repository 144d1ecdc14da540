//! Converts a world to Luanti, straight from regions to mapblocks.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use rayon::ThreadPoolBuilder;
use voxherd::CellPos;
use voxherd_formats::luanti::{Layout, MAP_FILE, SqliteMap, create_folder};
use voxherd_storage::Area;

use super::mapping::Mapping;
use super::rows::{Maker, Rows};
use super::source::Source;
use super::unit::{self, CHUNK_SIZE, Unit};
use super::{LeftOut, Losses, MinecraftWarning, spawn};
use crate::apply::apply_checked;
use crate::error::Doing;
use crate::luanti::rewrite::Update;
use crate::output::Staging;
use crate::{Conversion, Converted, Destination, Job, JobError, WorldPath};

/// With two more at the ends, this many units exist at once. Threads share the work inside each.
const DEPTH: usize = 1;
/// The allocator keeps freed memory for each thread, so more would pass 512 MiB.
const MAX_THREADS: usize = 16;
/// What even a flat chunk takes in a map: one mapchunk's height of the smallest rows.
const LEAST_CHUNK_BYTES: u64 = 5 * 48;

/// Stages the world at `path` as a Luanti world folder; or with `bare`, as a map alone.
pub(crate) fn to_luanti(
    path: &Path,
    staging: &Staging,
    bare: bool,
    job: &Job,
    conversion: Conversion<'_>,
    done: &mut Converted,
) -> Result<(), JobError> {
    let job = &with_few_threads(job)?;
    let mapping = Mapping::load(conversion.mapping, &job.game)?;
    // The area is in Minecraft's coordinates, and is cut out before the workers run.
    let game = job.game.for_id(mapping.game());
    let mut editing = Job { area: Area::Everywhere, dimension: None, game, ..job.clone() };
    editing.relight |= job.nodes.is_some() || mapping.game() == "minetest";
    if let Some(edit) = conversion.edit {
        edit.check_for_map(&editing, &mut done.notes.warnings)?;
    }
    let source = Source::open(path, job, &mut done.notes.warnings)?;
    let (out, mut losses) = (staging.path(), source.losses());
    let units = plan(&source, &mut losses)?;
    done.losses = Some(losses);
    // As few as 7% of the chunks may be finished.
    staging.check_space(units.values().sum::<u64>() / 16 * LEAST_CHUNK_BYTES)?;
    let spawn = if bare { None } else { spawn::find(&source, &mapping)? };
    write_world(&out, bare, &(mapping.game().to_owned(), spawn), done, |map, done| {
        make_units(&Maker::new(&source, &mapping), units, done, |rows| {
            Ok(rows.iter().try_for_each(|(pos, blob)| map.insert(*pos, blob))?)
        })?;
        job.start("saving", None);
        Ok(())
    })?;
    done.notes.warnings.extend(mapping.unused());
    job.warn_all(&mut done.notes.warnings, mapping.warnings())?;

    if let Some(edit) = conversion.edit {
        let in_place = Destination::InPlace { force: true };
        done.add_edit(apply_checked(&WorldPath::recognise(&out)?, &editing, edit, &in_place)?);
    }
    Ok(())
}

/// The job on no more threads than a conversion's memory allows.
pub(crate) fn with_few_threads(job: &Job) -> Result<Job, JobError> {
    let mut job = job.clone();
    if job.threads() > MAX_THREADS {
        job.pool = Arc::new(ThreadPoolBuilder::new().num_threads(MAX_THREADS).build()?);
    }
    Ok(job)
}

/// Writes a world of this game and spawn point, or with `bare` a map alone, whose rows `fill` inserts.
pub(crate) fn write_world(
    path: &Path,
    bare: bool,
    (game, spawn): &(String, Option<CellPos>),
    done: &mut Converted,
    fill: impl FnOnce(&mut SqliteMap, &mut Converted) -> Result<(), JobError>,
) -> Result<(), JobError> {
    if bare {
        done.notes.warnings.push(MinecraftWarning::MapAlone.into());
    } else {
        write_folder(path, game, *spawn)?;
    }
    let file = if bare { path.to_owned() } else { path.join(MAP_FILE) };
    let mut map = SqliteMap::create(&file, Layout::Pos)?;
    fill(&mut map, done)?;
    map.commit()?;
    if done.blocks == 0 {
        done.notes.warnings.push(MinecraftWarning::EmptyWorld.into());
    }
    Ok(())
}

/// The units that hold or touch a selected chunk, and how many each holds.
pub(super) fn plan(
    source: &Source<'_>,
    losses: &mut Losses,
) -> Result<BTreeMap<Unit, u64>, JobError> {
    let (mapchunks, mut units) = (unit::mapchunks(source.job.window), BTreeMap::new());
    source.list(|pos| {
        if !unit::is_inside_map(pos) {
            return losses.leave_out(LeftOut::FarChunks, 1);
        }
        let near = Unit::near(pos, mapchunks);
        let home = near.iter().position(|unit| unit.has(unit::column_of(pos), 0));
        for (nth, unit) in near.into_iter().enumerate() {
            *units.entry(unit).or_default() += u64::from(home == Some(nth));
        }
    })?;
    Ok(units)
}

/// Gives `write` the rows of these units, in order. They may be any of the plan's: a unit's rows, and
/// what it reports, are the same whichever others are made.
pub(super) fn make_units(
    maker: &Maker<'_>,
    units: BTreeMap<Unit, u64>,
    done: &mut Converted,
    mut write: impl FnMut(&[Update]) -> Result<(), JobError>,
) -> Result<(), JobError> {
    let job = maker.source.job;
    job.start_counting("converting", Some(units.values().sum()), "chunks");
    let mut put = |Rows { rows, sections, passed }| {
        done.blocks += rows.len() as u64;
        done.sections += sections;
        passed.report(job, &mut done.notes, done.losses.get_or_insert_default());
        write(&rows)
    };
    let mut units = units.into_keys();
    let make = |unit| Ok((unit, maker.make(unit)?));
    job.stream(
        DEPTH,
        || Ok(units.next()),
        make,
        |(unit, rows): (Unit, Option<Rows>)| {
            match rows {
                Some(rows) => put(rows)?,
                // Here, so that only one of these large parts exists at a time.
                None => unit.split().try_for_each(|part| {
                    job.pool.install(|| maker.make(part))?.map_or(Ok(()), &mut put)
                })?,
            }
            Ok(true)
        },
    )
}

fn write_folder(folder: &Path, game: &str, spawn: Option<CellPos>) -> Result<(), JobError> {
    create_folder(folder, game, CHUNK_SIZE as u32).doing("create", folder)?;
    spawn.map_or(Ok(()), |cell| spawn::write_mod(folder, cell))
}
