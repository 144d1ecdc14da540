//! Makes one shard, unless it is there already.

use std::fs;
use std::path::Path;

use voxherd_storage::Area;
use voxherd_worlds::seam::{Light, Request, SavedWorld, ShardSource};
use voxherd_worlds::share::Shard;
use voxherd_worlds::{Context, Edit, Job, JobError, Notes, read_text};

use super::ShardError;
use super::file::{self, Finished, Partial};
use super::identity::{DIMENSION, Identity, MAPPING, SOURCE, digest};
use super::manifest::Manifest;
use super::records::EditShard;
use crate::apply::settings_for;
use crate::convert::{Conversion, NOTHING_TO_DO};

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

/// Writes one shard of [`crate::apply()`], as the file `output`.
pub fn apply(
    world: &dyn SavedWorld,
    job: &Job,
    edit: Edit<'_>,
    shard: Shard,
    output: &Path,
) -> Result<Made, JobError> {
    let (job, rules) = &settings_for(world, job, edit)?;
    let edit = Edit { rules, ..edit };
    if job.relight && world.format().facts().light == Light::LeftToGame {
        return Err(JobError::Usage(
            "--shard takes no --relight for such a world; merge, and then run `voxherd relight`",
        ));
    }
    let source = Box::new(EditShard::open(world, job, Some(edit))?);
    make(world, source, output, job, Identity::new("apply", job, Some(edit), shard), shard)
}

/// Writes one shard of a conversion, as the file `output`.
pub fn convert(
    source: &dyn SavedWorld,
    output: &Path,
    job: &Job,
    conversion: Conversion<'_>,
    shard: Shard,
) -> Result<Made, JobError> {
    let Conversion { to, edit, options } = conversion;
    let job = &conversion.job(source, job)?;
    let request = Request { source, output, options, job, finds_damage: true };
    let mut identity = Identity::new("convert", job, edit, shard);
    if let Some(database) = options.database {
        identity.set_format(database);
    }
    let refuse = |why| Err(JobError::Usage(why));
    let opened: Box<dyn ShardSource> = match conversion.mapping(source) {
        _ if !to.takes_shards() => {
            return refuse(
                "--shard is for --to luanti; a store, a .lvl or a schematic is written by one machine",
            );
        }
        Some(_) if edit.is_some() => {
            return refuse(
                "from Minecraft, --shard takes no --rules, as workers need the converted neighbours; \
                 convert and merge, then run `apply --shard --relight` on the result",
            );
        }
        Some(mapping) => mapping.shard(request)?,
        None if conversion.keeps_format(source) && job.area == Area::Everywhere => {
            if edit.is_none() && !to.moves_records(request) {
                return refuse(NOTHING_TO_DO);
            }
            Box::new(EditShard::open(source, job, edit)?)
        }
        None => {
            return refuse(
                "a store, a .lvl or a schematic cannot be sharded, nor can a conversion that \
                 passes through a store; --shard is for Luanti and Minecraft worlds",
            );
        }
    };
    if let Some(name) = opened.dimension() {
        identity.set(DIMENSION, name);
    }
    if let Some(game) = options.game {
        identity.set("game", game.name);
    }
    if let Some(file) = options.mapping {
        identity.set(MAPPING, digest(read_text(file)?.as_bytes()));
    }
    make(source, opened, output, job, identity, shard)
}

fn make(
    world: &dyn SavedWorld,
    mut source: Box<dyn ShardSource>,
    output: &Path,
    job: &Job,
    mut identity: Identity,
    shard: Shard,
) -> Result<Made, JobError> {
    identity.set(SOURCE, world.format().name());
    let named = fs::canonicalize(world.path()).context("open", world.path())?;
    if file::partial_place(output)?.0.starts_with(named) {
        return Err(ShardError::InsideSource(output.to_owned()).into());
    }
    let is_there = || fs::symlink_metadata(output).is_ok();
    if is_there() {
        // Before the source is read for nothing.
        open_same(output, &identity, shard)?;
    }
    let plan = source.plan(shard)?;
    let ends = plan.share.ends;
    let tally = source.tally(&plan.reads)?;
    let write = || {
        let (partial, log) = Partial::create(output, world)?;
        let (mut outcome, log) = source.run(&plan, tally, log)?;
        outcome.nodes = job.kept_nodes.clone().filter(|_| shard.index() == 1);
        job.check_cancel()?;
        job.start("saving", None);
        partial.finish(
            log,
            &Manifest {
                identity: identity.clone(),
                shard,
                ends,
                reads: plan.reads.clone(),
                source: tally,
                outcome,
            },
        )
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
        job.start_counting("checking", Some(found.seal.bytes), "bytes");
        found.rows(job, |_, _| Ok(()))?;
    }
    file::sweep(output);
    let mut done = found.manifest.outcome.done;
    // A run that was not strict may have made it.
    let warnings = std::mem::take(&mut done.notes.warnings);
    job.warn_all(&mut done.notes.warnings, warnings)?;
    Ok(Made { was_there, blocks: done.blocks, bytes: found.seal.bytes, notes: done.notes })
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
