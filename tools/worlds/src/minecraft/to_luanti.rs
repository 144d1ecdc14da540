//! Converts a world to Luanti, straight from regions to mapblocks.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::ThreadPoolBuilder;
use voxherd_storage::Area;

use super::mapping::BlockMapping;
use super::rows::{Rows, UnitMaker};
use super::source::Selection;
use super::spawn;
use super::unit::{self, Unit};
use crate::game::{Game, MINETEST_GAME};
use crate::log::Update;
use crate::losses::{LeftOut, Losses};
use crate::luanti::Luanti;
use crate::output::Staging;
use crate::seam::{Converted, Format, NewLand, Request};
use crate::{Job, JobError, Warning};

/// With two more at the ends, this many units exist at once. Threads share the work inside each.
const DEPTH: usize = 1;
/// The allocator keeps freed memory for each thread, so more would pass 512 MiB.
const MAX_THREADS: usize = 16;
/// What even a flat chunk takes in a map: one mapchunk's height of the smallest rows.
const LEAST_CHUNK_BYTES: u64 = 5 * 48;

/// Stages the new world.
pub(super) fn write(
    staging: &Staging,
    request: Request<'_>,
    done: &mut Converted,
) -> Result<(), JobError> {
    let job = &with_few_threads(request.job)?;
    let mapping = BlockMapping::load(request.options, &job.game)?;
    let sources = sources(request, job, &mut done.notes.warnings)?;
    let mut losses = sources[0].losses(sources.len());
    let plans: Vec<_> =
        sources.iter().map(|source| plan(source, &mut losses)).collect::<Result<_, _>>()?;
    done.losses = Some(losses);
    // As few as 7% of the chunks may be finished.
    staging.check_space(
        plans.iter().flat_map(BTreeMap::values).sum::<u64>() / 16 * LEAST_CHUNK_BYTES,
    )?;
    let land =
        NewLand { game: mapping.game().to_owned(), spawn: spawn::find(&sources[0], &mapping)? };
    Luanti.create(staging, &land, job, done, &mut |map, done| {
        sources.iter().zip(&plans).try_for_each(|(source, units)| {
            make_units(&UnitMaker::new(source, &mapping), units, done, |rows| map.insert(rows))
        })
    })?;
    done.notes.warnings.extend(mapping.unused());
    job.warn_all(&mut done.notes.warnings, mapping.warnings())
}

/// The dimension that was asked for. Of a whole world, also the others that the game has room for.
fn sources(
    request: Request<'_>,
    job: &Job,
    warnings: &mut Vec<Warning>,
) -> Result<Vec<Selection>, JobError> {
    let mut sources = vec![Selection::to_map(request, job, warnings)?];
    let is_whole = job.dimension.is_none() && job.area == Area::Everywhere;
    for (name, _) in
        request.options.game.filter(|_| is_whole).into_iter().flat_map(|game| game.dimensions)
    {
        if sources[0].dimension.others.iter().any(|other| other == name) {
            let job = &Job { dimension: Some((*name).to_owned()), ..job.clone() };
            sources.push(Selection::to_map(request, job, warnings)?);
        }
    }
    Ok(sources)
}

/// The area is in Minecraft's coordinates, and is cut out before the workers run.
pub(super) fn job_on_result(request: Request<'_>) -> Result<Job, JobError> {
    let job = with_few_threads(request.job)?;
    let mapping = BlockMapping::load(request.options, &job.game)?;
    Ok(Job {
        area: Area::Everywhere,
        dimension: None,
        game: job.game.for_id(mapping.game()),
        relight: job.relight
            || matches!(job.game, Game::Written(_))
            || mapping.game() == MINETEST_GAME,
        ..job
    })
}

/// The job on no more threads than a conversion's memory allows.
pub(super) fn with_few_threads(job: &Job) -> Result<Job, JobError> {
    let mut job = job.clone();
    if job.threads() > MAX_THREADS {
        job.pool = Arc::new(ThreadPoolBuilder::new().num_threads(MAX_THREADS).build()?);
    }
    Ok(job)
}

/// The units that hold or touch a selected chunk, and how many each holds.
pub(super) fn plan(
    source: &Selection,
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
    maker: &UnitMaker<'_>,
    units: &BTreeMap<Unit, u64>,
    done: &mut Converted,
    mut write: impl FnMut(&[Update]) -> Result<(), JobError>,
) -> Result<(), JobError> {
    let job = &maker.source.job;
    job.start_counting("converting", Some(units.values().sum()), "chunks");
    let mut put = |Rows { rows, sections, skipped }| {
        done.blocks += rows.len() as u64;
        done.sections += sections;
        skipped.report(job, &mut done.notes, done.losses.get_or_insert_default());
        write(&rows)
    };
    let mut units = units.keys().copied();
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
