//! Converts a world to Luanti, straight from regions to mapblocks.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use rayon::ThreadPoolBuilder;
use voxherd_formats::luanti::{Layout, MAP_FILE, SqliteMap, create_folder};
use voxherd_storage::Area;

use super::mapping::Mapping;
use super::rows::{Maker, Rows};
use super::source::Source;
use super::unit::{self, CHUNK_SIZE, Unit};
use super::{LeftOut, Losses, spawn};
use crate::error::Doing;
use crate::output::Staging;
use crate::{Conversion, Converted, Destination, Job, JobError, WorldPath, apply};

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
    let mut job = job.clone();
    if job.threads() > MAX_THREADS {
        job.pool = Arc::new(ThreadPoolBuilder::new().num_threads(MAX_THREADS).build()?);
    }
    let job = &job;
    let mapping = Mapping::load(conversion.mapping, &job.game)?;
    conversion.edit.map(|edit| edit.check_without_labels(&mut Vec::new())).transpose()?;
    let source = Source::open(path, job, &mut done.notes.warnings)?;
    let (out, mut losses) = (staging.path(), source.losses());
    let (units, chunks) = plan(&source, &mut losses)?;
    // As few as 7% of the chunks may be finished.
    staging.check_space(chunks / 16 * LEAST_CHUNK_BYTES)?;
    if bare {
        done.notes.warnings.push(
            "a map alone has no spawn point, and does not stop the terrain generator; write a folder to have both".into(),
        );
    } else {
        write_folder(&out, &source, &mapping)?;
    }

    let mut map =
        SqliteMap::create(&if bare { out.clone() } else { out.join(MAP_FILE) }, Layout::Pos)?;
    job.start_counting("converting", Some(chunks), "chunks");
    make_units(&Maker::new(&source, &mapping), units, |Rows { rows, sections, passed }| {
        rows.iter().try_for_each(|(pos, blob)| map.insert(*pos, blob))?;
        done.blocks += rows.len() as u64;
        done.sections += sections;
        passed.report(job, &mut done.notes, &mut losses);
        Ok(())
    })?;
    job.start("saving", None);
    map.commit()?;
    if done.blocks == 0 {
        done.notes
            .warnings
            .push("the world is empty: no finished chunk has a selected block".into());
    }
    done.notes.warnings.extend(mapping.warnings());
    done.losses = Some(losses);

    if let Some(edit) = conversion.edit {
        // The area was in Minecraft's coordinates, and has been cut out already.
        let mut job = Job { area: Area::Everywhere, dimension: None, ..job.clone() };
        job.relight |= job.nodes.is_some() || mapping.game() == "minetest";
        let in_place = Destination::InPlace { force: true };
        done.add_edit(apply(&WorldPath::recognise(&out)?, &job, edit, &in_place)?);
    }
    Ok(())
}

/// The units that hold or touch a selected chunk, in order, and how many chunks are selected.
fn plan(source: &Source<'_>, losses: &mut Losses) -> Result<(BTreeSet<Unit>, u64), JobError> {
    let (mapchunks, mut units, mut far) =
        ((source.job.window * 3).div_ceil(4) as i32, BTreeSet::new(), 0);
    let chunks = source.list(|pos| match unit::is_inside_map(pos) {
        true => units.extend(Unit::near(pos, mapchunks)),
        false => far += 1,
    })?;
    losses.leave_out(LeftOut::FarChunks, far);
    Ok((units, chunks - far))
}

/// Gives `put` the rows of these units, in order. They may be any of the plan's: a unit's rows, and
/// what it reports, are the same whichever others are made.
fn make_units(
    maker: &Maker<'_>,
    units: impl IntoIterator<Item = Unit, IntoIter: Send>,
    mut put: impl FnMut(Rows) -> Result<(), JobError>,
) -> Result<(), JobError> {
    let (job, mut units) = (maker.source.job, units.into_iter());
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

fn write_folder(folder: &Path, source: &Source<'_>, mapping: &Mapping) -> Result<(), JobError> {
    let settings = folder.join("world.mt");
    let game = format!("gameid = {}\n", mapping.game());
    create_folder(folder, CHUNK_SIZE as u32)
        .and_then(|()| fs::read_to_string(&settings))
        .and_then(|text| fs::write(&settings, text.replace("gameid = minetest\n", &game)))
        .doing("create", folder)?;
    spawn::find(source, mapping)?.map_or(Ok(()), |cell| spawn::write_mod(folder, cell))
}
