//! Checks that some files are one whole job on one source, and joins them.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use voxherd::CellBox;
use voxherd_storage::MapblockPos;
use voxherd_worlds::database::MapFormat;
use voxherd_worlds::output::Destination;
use voxherd_worlds::seam::{
    Change, Converted, Format, NewLand, Options, Outcome, Request, SavedWorld, Tally, Transaction,
    stage,
};
use voxherd_worlds::{Context, Job, JobError};

use super::file::Finished;
use super::identity::{COMMAND, DIMENSION, FORMAT, POSTGRES, SOURCE};
use super::{ShardError, outcome, records};

const BATCH_BYTES: usize = 256 << 10;

/// What a job's shards came to.
#[derive(Clone, Debug)]
pub struct Merged {
    /// How many there were.
    pub shards: u32,
    /// The name of the new world's format, if they were of `convert` and not of `apply`.
    pub converted_to: Option<&'static str>,
    /// What the job would have reported had it run whole.
    pub done: Converted,
}

/// Every shard of one job, in order.
struct Shards(Vec<Finished>);

/// Joins the shards at `paths`, which are files or folders of them, all or nothing. `source` is the
/// world that they were made from. A conversion's map gets `format`, or else the one it was run with.
pub fn merge(
    source: &dyn SavedWorld,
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
    shards.read("checking", job, |_, _| Ok(()))?;
    let land = outcome.land.take();
    let dimension = identity.get(DIMENSION).map(str::to_owned);
    let job = &Job { kept_nodes: outcome.nodes.take(), dimension, ..job.clone() };
    let mut done = outcome::conclude(outcome);
    let warnings = [source.warnings(), std::mem::take(&mut done.notes.warnings)].concat();
    job.warn_all(&mut done.notes.warnings, warnings)?;

    let other_source = || ShardError::OtherSource(shards.0[0].path.clone());
    if identity.get(SOURCE) != Some(source.format().name()) {
        return Err(other_source().into());
    }
    let options = Options { database: format.as_ref(), ..Options::default() };
    let request = match destination {
        Destination::New(output) if is_conversion => {
            Some(Request { source, output, options, job, finds_damage: false })
        }
        _ => None,
    };
    let mut to = source.format();
    match (land, request) {
        (Some(land), request) => {
            let mapping = source.mapping().ok_or_else(other_source)?;
            to = mapping.to();
            shards.check_source(job, |reads| mapping.tallies(reads, job))?;
            if let Some(request) = request {
                shards.create(to, &land, request, &mut done)?;
            }
        }
        (None, Some(request)) => {
            let blocks = done.blocks;
            to.copy(request, &mut done, &mut |copy, _| shards.update(copy, job))?;
            done.blocks = blocks;
        }
        (None, None) => {
            let transaction =
                Transaction::begin(source, job, destination, &mut done.notes.warnings)?;
            shards.update(&transaction, job)?;
            transaction.commit(job, &mut done.notes.warnings)?;
        }
    }
    done.notes.damaged.sort();
    Ok(Merged {
        shards: shards.0.len() as u32,
        converted_to: is_conversion.then(|| to.name()),
        done,
    })
}

impl Shards {
    /// Also returns the sum of their outcomes, which are read one at a time to bound the memory.
    fn open(paths: &[PathBuf]) -> Result<(Shards, Outcome), JobError> {
        let mut found = BTreeMap::<u32, Finished>::new();
        for path in files(paths)? {
            let mut shard = Finished::open(&path)?;
            shard.manifest.outcome = Outcome::default();
            let (own, index) = (&shard.manifest.identity, shard.manifest.shard.index());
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
        let count = found.values().next().ok_or(ShardError::None)?.manifest.shard.count();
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
            outcome::add(&mut sum, outcome_of(shard)?);
        }
        Ok((Shards(shards), sum))
    }

    fn row_bytes(&self) -> u64 {
        self.0.iter().map(|shard| shard.seal.bytes).sum()
    }

    /// Gives every row of every shard to `put`.
    fn read(
        &self,
        phase: &'static str,
        job: &Job,
        mut put: impl FnMut(MapblockPos, &[u8]) -> Result<(), JobError>,
    ) -> Result<(), JobError> {
        job.start_counting(phase, Some(self.row_bytes()), "bytes");
        self.0.iter().try_for_each(|shard| shard.rows(job, &mut put))
    }

    /// `tallies` gives what the source now holds in each shard's boxes.
    fn check_source(
        &self,
        job: &Job,
        tallies: impl Fn(&[&[CellBox]]) -> Result<Vec<Tally>, JobError>,
    ) -> Result<(), JobError> {
        let total = self.0.iter().map(|shard| shard.manifest.source.rows).sum();
        job.start_counting("comparing", Some(total), "parts");
        let found = tallies(&Vec::from_iter(self.0.iter().map(|shard| &shard.manifest.reads[..])))?;
        match self.0.iter().zip(found).find(|(shard, found)| shard.manifest.source != *found) {
            Some((shard, _)) => Err(ShardError::OtherSource(shard.path.clone()).into()),
            None => Ok(()),
        }
    }

    /// The world is compared under the lock that it is then written under, so nothing comes between.
    fn update(&self, transaction: &Transaction, job: &Job) -> Result<(), JobError> {
        let tally = |reads: &&[CellBox]| records::tally(transaction.records(), reads, job);
        self.check_source(job, |reads| reads.iter().map(tally).collect())?;
        if transaction.is_dry_run() {
            return Ok(());
        }
        // In batches, since the old rows are looked up for the undo record.
        let mut batch = BTreeMap::new();
        let mut bytes_held = 0;
        self.read("merging", job, |pos, bytes| {
            batch.insert(pos, bytes.to_vec());
            bytes_held += bytes.len();
            if bytes_held >= BATCH_BYTES {
                bytes_held = 0;
                transaction.update(&Vec::from_iter(std::mem::take(&mut batch)))?;
            }
            Ok(())
        })?;
        transaction.update(&Vec::from_iter(batch))
    }

    /// Writes a new world of the rows that a mapping made.
    fn create(
        &self,
        to: &dyn Format,
        land: &NewLand,
        request: Request<'_>,
        done: &mut Converted,
    ) -> Result<(), JobError> {
        let job = request.job;
        to.deliver(request, done, &mut |output, done| {
            let staging = stage(request.source, output)?;
            staging.check_space(self.row_bytes())?;
            to.create(&staging, land, job, done, &mut |world, _| {
                self.read("merging", job, |pos, bytes| world.put(pos, Change::Insert(Some(bytes))))
            })?;
            job.keep_nodes(&staging.path())?;
            staging.publish(job)
        })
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
        for entry in fs::read_dir(path).context("read", path)? {
            let entry = entry.context("read", path)?;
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
