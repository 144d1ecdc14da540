//! Checks that some files are one whole job on one source, and joins them.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use voxherd::CellBox;
use voxherd_formats::luanti::{MapSource, Tally};

use super::file::Finished;
use super::identity::{COMMAND, DIMENSION, FORMAT, POSTGRES, SOURCE};
use super::{Outcome, ShardError, luanti};
use crate::error::Doing;
use crate::luanti::rewrite::Rewrite;
use crate::migrate::{MapFormat, Target};
use crate::output::{Staging, is_bare_map};
use crate::{Converted, Destination, Job, JobError, WorldPath, minecraft};

/// What a job's shards came to.
#[derive(Clone, Debug)]
pub struct Merged {
    /// How many there were.
    pub shards: u32,
    /// Whether they were of `convert`, and not of `apply`.
    pub is_conversion: bool,
    /// What the job would have reported had it run whole.
    pub done: Converted,
}

/// Every shard of one job, in order.
struct Shards(Vec<Finished>);

/// Joins the shards at `paths`, which are files or folders of them, all or nothing. `source` is the
/// world that they were made from. A conversion's map gets `format`, or else the one it was run with.
pub fn merge(
    source: &WorldPath,
    paths: &[PathBuf],
    job: &Job,
    destination: &Destination,
    format: Option<&MapFormat>,
) -> Result<Merged, JobError> {
    let (shards, mut outcome) = Shards::open(paths)?;
    let identity = &shards.0[0].manifest.identity;
    let is_conversion = identity.get(COMMAND) == Some("convert");
    let format = format.cloned().or(identity.table().map(MapFormat::Sqlite));
    let usage = |why| Err(JobError::Usage(why));
    match (destination, &format) {
        (_, Some(_)) if !is_conversion => {
            return usage("--table and --pgsql are for the shards of convert");
        }
        (Destination::InPlace { .. }, _) if is_conversion => {
            return usage("the shards of convert make a new world; name it with -o");
        }
        (Destination::New(_), None) if identity.get(FORMAT) == Some(POSTGRES) => {
            return usage("a shard keeps no connection string; give --pgsql to merge too");
        }
        _ => {}
    }
    shards.read("checking", job, |shard| shard.rows(job, |_, _| Ok(())))?;

    let folder = outcome.folder.take();
    let job = &Job { kept_nodes: outcome.nodes.take(), ..job.clone() };
    let mut done = outcome.conclude();
    let warnings = [source.warnings(), std::mem::take(&mut done.notes.warnings)].concat();
    job.warn_all(&mut done.notes.warnings, warnings)?;
    match (source, identity.get(SOURCE), folder) {
        (WorldPath::Luanti { folder, map }, Some("luanti"), _) => {
            let folder = folder.as_deref();
            let moves = format.is_some() || is_conversion && matches!(map, MapSource::Postgres(_));
            if let (Destination::New(output), true) = (destination, moves) {
                let (target, blocks) = (Target::new(source, output, format.as_ref())?, done.blocks);
                target.fill(folder, map, None, job, &mut done, |to, _| shards.update(to, job))?;
                done.blocks = blocks;
            } else {
                let warnings = &mut done.notes.warnings;
                let rewrite = Rewrite::begin(folder, map, job, destination, warnings)?;
                shards.update(&rewrite, job)?;
                rewrite.commit(job, warnings)?;
            }
        }
        (WorldPath::Minecraft(path), Some("minecraft"), Some(folder)) => {
            let files = minecraft::Files::open(path, identity.get(DIMENSION))?;
            shards.check_source(job, |reads| files.tally(reads, job))?;
            let write = |path: &Path, bare: bool, done: &mut Converted| {
                minecraft::write_world(path, bare, &folder, done, |map, _| {
                    let mut insert = |pos, blob: &[u8]| Ok(map.insert(pos, blob)?);
                    shards.read("merging", job, |shard| shard.rows(job, &mut insert))
                })?;
                if bare { Ok(()) } else { job.keep_nodes(path) }
            };
            match (destination, &format) {
                (Destination::New(output), Some(format)) => {
                    let target = Target::new(source, output, Some(format))?;
                    target.fill_through(None, job, &mut done, |path, done| {
                        write(path, false, done)
                    })?;
                }
                (Destination::New(output), None) => {
                    let staging = Staging::new(output, shards.row_bytes())?.like(source.path());
                    write(&staging.path(), is_bare_map(output), &mut done)?;
                    staging.publish(job)?;
                }
                _ => {}
            }
        }
        _ => return Err(ShardError::OtherSource(shards.0[0].path.clone()).into()),
    }
    done.notes.damaged.sort();
    Ok(Merged { shards: shards.0.len() as u32, is_conversion, done })
}

impl Shards {
    /// Also returns the sum of their outcomes, which are read one at a time to bound the memory.
    fn open(paths: &[PathBuf]) -> Result<(Shards, Outcome), JobError> {
        let mut found = BTreeMap::<u32, Finished>::new();
        for path in files(paths)? {
            let mut shard = Finished::open(&path)?;
            shard.manifest.outcome = Outcome::default();
            let (own, index) = (&shard.manifest.identity, shard.manifest.shard.index);
            if let Some(first) = found.values().next()
                && let Some(differences) = own.differences(&first.manifest.identity)
            {
                let other = first.path.display().to_string();
                return Err(ShardError::OtherJob { path, other, differences }.into());
            }
            if let Some(twin) = found.insert(index, shard) {
                let (shard, paths) = (twin.manifest.shard, [twin.path, path]);
                return Err(ShardError::Doubled { shard, paths }.into());
            }
        }
        let count = found.values().next().ok_or(ShardError::None)?.manifest.shard.count;
        let missing = Vec::from_iter((1..=count).filter(|index| !found.contains_key(index)));
        if !missing.is_empty() {
            return Err(ShardError::Missing { count, missing: runs(&missing) }.into());
        }
        let shards = Vec::from_iter(found.into_values());
        let meet = |pair: &[Finished]| pair[0].manifest.ends[1] == pair[1].manifest.ends[0];
        if let Some(pair) = shards.windows(2).find(|pair| !meet(pair)) {
            return Err(ShardError::Gap(pair[0].path.clone(), pair[1].path.clone()).into());
        }
        let outcome_of =
            |shard: &Finished| Finished::open(&shard.path).map(|it| it.manifest.outcome);
        let mut sum = outcome_of(&shards[0])?;
        for shard in &shards[1..] {
            sum.add(outcome_of(shard)?);
        }
        Ok((Shards(shards), sum))
    }

    fn row_bytes(&self) -> u64 {
        self.0.iter().map(|shard| shard.row_bytes).sum()
    }

    fn read(
        &self,
        phase: &'static str,
        job: &Job,
        each: impl FnMut(&Finished) -> Result<(), JobError>,
    ) -> Result<(), JobError> {
        job.start_counting(phase, Some(self.row_bytes()), "bytes");
        self.0.iter().try_for_each(each)
    }

    fn check_source(
        &self,
        job: &Job,
        tally: impl Fn(&[CellBox]) -> Result<Tally, JobError>,
    ) -> Result<(), JobError> {
        let total = self.0.iter().map(|shard| shard.manifest.source.rows).sum();
        job.start_counting("comparing", Some(total), "parts");
        for Finished { manifest, path, .. } in &self.0 {
            if tally(&manifest.reads)? != manifest.source {
                return Err(ShardError::OtherSource(path.clone()).into());
            }
        }
        Ok(())
    }

    /// The map is compared under the lock that it is then written under, so nothing comes between.
    fn update(&self, rewrite: &Rewrite, job: &Job) -> Result<(), JobError> {
        self.check_source(job, |reads| luanti::tally(&rewrite.map, reads, job))?;
        if rewrite.dry_run {
            return Ok(());
        }
        let mut map = rewrite.map.lock();
        self.read("merging", job, |shard| shard.rows(job, |pos, blob| Ok(map.update(pos, blob)?)))
    }
}

/// A folder stands for its files, without the hidden ones, which include unfinished shards.
fn files(paths: &[PathBuf]) -> Result<Vec<PathBuf>, JobError> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        for entry in fs::read_dir(path).doing("read", path)? {
            let entry = entry.doing("read", path)?;
            let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
            files.extend((!is_hidden).then(|| entry.path()));
        }
    }
    files.sort();
    Ok(files)
}

/// Rising numbers as `2, 5-9`.
fn runs(numbers: &[u32]) -> String {
    let run = |run: &[u32]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    Vec::from_iter(numbers.chunk_by(|a, b| a + 1 == *b).map(run)).join(", ")
}
