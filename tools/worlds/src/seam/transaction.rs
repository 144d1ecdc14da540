//! The one place that knows in place, `-o` and dry run.
//!
//! With `-o` a job runs on a copy, so each format has one way to be edited. Dropping a transaction
//! changes nothing.

use std::path::Path;

use parking_lot::Mutex;
use voxherd_storage::MapblockPos;

use super::{Change, Records, SavedWorld, ShardLog};
use crate::log::Update;
use crate::output::{Destination, Staging};
use crate::{Job, JobError, Warning};

/// Why a world is opened.
#[derive(Clone, Copy)]
pub enum Access<'a> {
    /// To look at it.
    Read,
    /// To work out changes that it will never get.
    Try,
    /// To change it. With `force`, even if another program seems to be using it.
    Write { force: bool },
    /// To copy it to this output, and change the copy.
    Copy(&'a Staging),
}

/// An open world that has to be closed in good order.
pub trait Commit {
    /// Makes the changes take effect; or, if it was only read, checks that it held still.
    fn commit(self: Box<Self>, job: &Job, warnings: &mut Vec<Warning>) -> Result<(), JobError>;
}

pub struct Transaction<T: ?Sized = dyn Records> {
    opened: Box<T>,
    /// After `opened`, which has files in it.
    staging: Option<Staging>,
    writes: Writes,
}

enum Writes {
    Apply,
    Discard,
    /// They go to a shard.
    Divert(Box<Mutex<ShardLog>>),
}

/// A place for a new world that is made from `source`, and that only its readers may read.
pub fn stage(source: &dyn SavedWorld, output: &Path) -> Result<Staging, JobError> {
    let mut staging = Staging::new(output, 0)?;
    staging.limit_to(|folder| source.readers(folder));
    if let Some(folder) = source.copied_folder() {
        staging.check_outside(folder)?;
    }
    Ok(staging)
}

impl<T: Commit + ?Sized> Transaction<T> {
    /// For a world that `open` opens as something of its format's own.
    pub fn begin_with(
        world: &dyn SavedWorld,
        destination: &Destination,
        open: impl FnOnce(Access<'_>) -> Result<Box<T>, JobError>,
    ) -> Result<Transaction<T>, JobError> {
        match destination {
            Destination::DryRun => Ok(Transaction::dry_run(open(Access::Try)?)),
            &Destination::InPlace { force } => Ok(Transaction::of(open(Access::Write { force })?)),
            Destination::New(output) => {
                let staging = stage(world, output)?;
                let opened = open(Access::Copy(&staging))?;
                Ok(Transaction { opened, staging: Some(staging), writes: Writes::Apply })
            }
        }
    }

    /// For a world that is open for writing. If it is a new one, the caller publishes it.
    pub fn of(opened: Box<T>) -> Transaction<T> {
        Transaction { opened, staging: None, writes: Writes::Apply }
    }

    /// For a world that is open to read.
    pub fn dry_run(opened: Box<T>) -> Transaction<T> {
        Transaction { opened, staging: None, writes: Writes::Discard }
    }

    pub fn opened(&self) -> &T {
        &self.opened
    }

    /// Hands over a world that [`Transaction::of`] was given, with its changes still uncommitted.
    pub(crate) fn into_opened(self) -> Box<T> {
        self.opened
    }

    pub fn opened_mut(&mut self) -> &mut T {
        &mut self.opened
    }

    /// Whether changes are only counted, and so need not be encoded.
    pub fn is_dry_run(&self) -> bool {
        matches!(self.writes, Writes::Discard)
    }

    pub fn commit(self, job: &Job, warnings: &mut Vec<Warning>) -> Result<(), JobError> {
        job.check_cancel()?;
        job.start("saving", None);
        self.opened.commit(job, warnings)?;
        self.staging.map_or(Ok(()), |staging| staging.publish(job))
    }
}

/// Nothing is left open of a job that rewrites a world whole.
impl Commit for () {
    fn commit(self: Box<()>, _: &Job, _: &mut Vec<Warning>) -> Result<(), JobError> {
        Ok(())
    }
}

impl Transaction<()> {
    /// For a job that rewrites a world whole. In place, `work` ends with the world's own commit.
    pub fn rewrite(
        world: &dyn SavedWorld,
        job: &Job,
        destination: &Destination,
        work: impl FnOnce(Access<'_>) -> Result<(), JobError>,
    ) -> Result<(), JobError> {
        let done =
            Transaction::begin_with(world, destination, |access| work(access).map(Box::new))?;
        done.staging.map_or(Ok(()), |staging| staging.publish(job))
    }
}

impl Transaction {
    pub fn begin(
        world: &dyn SavedWorld,
        job: &Job,
        destination: &Destination,
        warnings: &mut Vec<Warning>,
    ) -> Result<Transaction, JobError> {
        Transaction::begin_with(world, destination, |access| world.open(job, access, warnings))
    }

    /// Reads `records`, and writes the changes to a shard.
    pub fn to_shard(records: Box<dyn Records>, log: ShardLog) -> Transaction {
        let writes = Writes::Divert(Box::new(Mutex::new(log)));
        Transaction { opened: records, staging: None, writes }
    }

    /// Ends what [`Transaction::to_shard`] began.
    pub fn into_shard(self, job: &Job) -> Result<ShardLog, JobError> {
        self.opened.commit(job, &mut Vec::new())?;
        match self.writes {
            Writes::Divert(log) => Ok(log.into_inner()),
            Writes::Apply | Writes::Discard => unreachable!("the transaction is a shard's"),
        }
    }

    pub fn records(&self) -> &dyn Records {
        &*self.opened
    }

    /// Whether a change can be read back.
    pub fn applies_changes(&self) -> bool {
        matches!(self.writes, Writes::Apply)
    }
}

impl<T: Records + ?Sized> Transaction<T> {
    pub fn put(&self, pos: MapblockPos, change: Change<'_>) -> Result<(), JobError> {
        match (&self.writes, change) {
            (Writes::Apply, _) => self.opened.put(pos, change),
            (Writes::Discard, _) => Ok(()),
            (Writes::Divert(log), Change::Update(bytes)) => log.lock().append(pos, bytes),
            (Writes::Divert(_), _) => unreachable!("a shard of an edit only updates"),
        }
    }

    pub fn update(&self, updates: &[Update]) -> Result<(), JobError> {
        updates.iter().try_for_each(|(pos, bytes)| self.put(*pos, Change::Update(bytes)))
    }

    pub fn insert(&self, inserts: &[Update]) -> Result<(), JobError> {
        inserts.iter().try_for_each(|(pos, bytes)| self.put(*pos, Change::Insert(Some(bytes))))
    }

    pub fn delete(&self, records: &[MapblockPos]) -> Result<(), JobError> {
        records.iter().try_for_each(|&pos| self.put(pos, Change::Delete))
    }
}

impl<T: Records + 'static> From<Transaction<T>> for Transaction {
    fn from(Transaction { opened, staging, writes }: Transaction<T>) -> Transaction {
        Transaction { opened, staging, writes }
    }
}
