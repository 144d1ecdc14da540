//! Makes one shard, unless it is there already.

use std::fs;
use std::path::Path;

use voxherd::CellBox;
use voxherd_formats::luanti::{MapSource, Tally};

use super::file::{self, Finished};
use super::identity::{DIMENSION, Identity, MAPPING, SOURCE, digest};
use super::manifest::Manifest;
use super::{Outcome, Shard, ShardError, Share, Writer, luanti};
use crate::error::{Doing, read_text};
use crate::{Conversion, Job, JobError, Kind, Notes, WorldPath, minecraft};

/// A shard that is finished.
#[derive(Clone, Debug)]
pub struct Made {
    /// Whether another run had finished it.
    pub was_there: bool,
    /// The mapblocks that it read, or of a Minecraft world, made.
    pub blocks: u64,
    /// The bytes of its rows.
    pub bytes: u64,
    /// Its damage, and the warnings that hold whatever the other shards meet.
    pub notes: Notes,
}

/// The part of a job that falls to one shard.
pub(crate) struct Plan {
    pub(crate) share: Share,
    /// All cells of the source that the shard's rows depend on.
    pub(crate) reads: Vec<CellBox>,
}

/// An open source, and the job that is to be done on it.
pub(crate) trait Source {
    /// The same for every run on the same source.
    fn plan(&mut self, shard: Shard) -> Result<Plan, JobError>;
    /// A checksum of what the source holds in these boxes.
    fn tally(&mut self, reads: &[CellBox]) -> Result<Tally, JobError>;
    /// Does the work. Fails if the source may no longer be as `before`, its tally, says.
    fn run(self, plan: &Plan, before: Tally, rows: Writer) -> Result<(Outcome, Writer), JobError>;
}

/// Writes one shard of a conversion to Luanti, as the file `output`.
pub fn convert(
    source: &WorldPath,
    output: &Path,
    job: &Job,
    conversion: Conversion<'_>,
    shard: Shard,
) -> Result<Made, JobError> {
    let job = &conversion.job(source, job)?;
    let mut identity = Identity::new("convert", job, conversion.edit, shard);
    conversion.map.into_iter().for_each(|format| identity.set_format(format));
    let has_no_effect = conversion.edit.is_none() && conversion.map.is_none();
    let refuse = |why| Err(JobError::Usage(why));
    match source {
        _ if conversion.to != Kind::Luanti => {
            refuse("--shard is for --to luanti; a store or a .lvl is written by one machine")
        }
        WorldPath::Luanti { map: MapSource::Sqlite(_), .. } if has_no_effect => {
            refuse(crate::convert::NOTHING_TO_DO)
        }
        WorldPath::Minecraft(_) if conversion.edit.is_some() => refuse(
            "from Minecraft, --shard takes no --rules, as workers need the converted neighbours; \
             convert and merge, then run `apply --shard --relight` on the result",
        ),
        WorldPath::Minecraft(path) => {
            let job = &minecraft::with_few_threads(job)?;
            let opened = minecraft::Sharded::open(path, job, conversion.mapping)?;
            identity.set(SOURCE, "minecraft");
            opened.dimension().into_iter().for_each(|name| identity.set(DIMENSION, name));
            if let Some(file) = conversion.mapping {
                identity.set(MAPPING, digest(read_text(file)?.as_bytes()));
            }
            make(source, opened, output, job, identity, shard)
        }
        _ => luanti::make(source, output, job, conversion.edit, identity, shard),
    }
}

pub(super) fn make(
    world: &WorldPath,
    mut source: impl Source,
    output: &Path,
    job: &Job,
    identity: Identity,
    shard: Shard,
) -> Result<Made, JobError> {
    let named = fs::canonicalize(world.path()).doing("open", world.path())?;
    if file::partial_place(output)?.0.starts_with(named) {
        return Err(ShardError::InsideSource(output.to_owned()).into());
    }
    let is_there = || fs::symlink_metadata(output).is_ok();
    if is_there() {
        // Before the source is read for nothing.
        open_same(output, &identity, shard)?;
    }
    let plan = source.plan(shard)?;
    let (ends, tally) = (plan.share.ends, source.tally(&plan.reads)?);
    let write = || {
        let (mut outcome, rows) =
            source.run(&plan, tally, Writer::create(output, world.path())?)?;
        outcome.nodes = job.kept_nodes.clone().filter(|_| shard.index == 1);
        job.check_cancel()?;
        job.start("saving", None);
        let (identity, reads) = (identity.clone(), plan.reads.clone());
        rows.finish(&Manifest { identity, shard, ends, reads, source: tally, outcome })
    };
    let was_there = match (!is_there()).then(write) {
        Some(Ok(())) => false,
        // Another run has won, and may have deleted this one's file.
        Some(Err(JobError::Io { .. })) if is_there() => true,
        Some(Err(error)) => return Err(error),
        None => true,
    };
    let found = open_same(output, &identity, shard)?;
    if (found.manifest.ends, found.manifest.source) != (ends, tally) {
        return Err(ShardError::OtherSource(output.to_owned()).into());
    }
    if was_there {
        job.start_counting("checking", Some(found.row_bytes), "bytes");
        found.rows(job, |_, _| Ok(()))?;
    }
    file::sweep(output);
    let mut done = found.manifest.outcome.done;
    // A run that was not strict may have made it.
    let warnings = std::mem::take(&mut done.notes.warnings);
    job.warn_all(&mut done.notes.warnings, warnings)?;
    Ok(Made { was_there, blocks: done.blocks, bytes: found.row_bytes, notes: done.notes })
}

/// Opens what is at `path`, if it is this shard of this job.
fn open_same(path: &Path, identity: &Identity, shard: Shard) -> Result<Finished, JobError> {
    let (found, path) = (Finished::open(path)?, path.to_owned());
    match (identity.differences(&found.manifest.identity), found.manifest.shard) {
        (Some(differences), _) => {
            Err(ShardError::OtherJob { path, other: "this one".into(), differences }.into())
        }
        (None, found) if found != shard => {
            Err(ShardError::OtherShard { path, found, wanted: shard }.into())
        }
        _ => Ok(found),
    }
}
