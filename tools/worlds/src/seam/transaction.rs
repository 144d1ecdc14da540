//! The one place that knows in place, `-o` and dry run.
//!
//! With `-o` a job runs on a copy, so each format has one way to be edited. Dropping a transaction
//! changes nothing.

use std::path::Path;

use parking_lot::Mutex;
use voxherd_storage::MapblockPos;

use super::undo::{self, Evidence, History, Keeper, UndoFile, Undone};
use super::{Blob, Change, Players, Record, Records, SavedWorld, ShardLog, SlotChange};
use crate::log::Update;
use crate::output::{Destination, Staging};
use crate::{Job, JobError, UndoWarning, Warning};

/// The old records that are looked up at once, to be kept.
const LOOKUPS: usize = 256;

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

/// Gives one of these records new bytes.
pub type FollowUp<'a> = &'a dyn Fn(&dyn Records, &Record, &[u8]) -> Result<(), JobError>;

/// An open world that has to be closed in good order.
pub trait Commit {
    /// Makes the further changes that its game needs after those of a job, each through `write`.
    fn follow_up(&self, _job: &Job, _write: FollowUp<'_>) -> Result<(), JobError> {
        Ok(())
    }

    /// Makes the changes take effect; or, if it was only read, checks that it held still.
    fn commit(self: Box<Self>, job: &Job, warnings: &mut Vec<Warning>) -> Result<(), JobError>;
}

pub struct Transaction<T: ?Sized = dyn Records> {
    opened: Box<T>,
    /// After `opened`, which has files in it.
    staging: Option<Staging>,
    writes: Writes,
    /// Of a job in place.
    keeper: Option<Box<Keeper>>,
    players: Option<(Box<dyn Players>, Vec<SlotChange>)>,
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

impl<T: Commit + Evidence + ?Sized> Transaction<T> {
    /// For a world that `open` opens as something of its format's own.
    pub fn begin_with(
        world: &dyn SavedWorld,
        job: &Job,
        destination: &Destination,
        warnings: &mut Vec<Warning>,
        open: impl FnOnce(Access<'_>, &mut Vec<Warning>) -> Result<Box<T>, JobError>,
    ) -> Result<Transaction<T>, JobError> {
        let is_in_place = matches!(destination, Destination::InPlace { .. });
        if !is_in_place && History::of(world, job).is_unsettled() {
            job.warn(warnings, UndoWarning::Unsettled)?;
        }
        match destination {
            Destination::DryRun => Ok(Transaction::dry_run(open(Access::Try, warnings)?)),
            Destination::InPlace { force, undo } => {
                let opened = open(Access::Write { force: *force }, warnings)?;
                let keeper = Keeper::begin(world, &*opened, undo.clone(), job)?;
                Ok(Transaction { keeper: Some(Box::new(keeper)), ..Transaction::of(opened) })
            }
            Destination::New(output) => {
                let staging = stage(world, output)?;
                let opened = open(Access::Copy(&staging), warnings)?;
                Ok(Transaction { staging: Some(staging), ..Transaction::of(opened) })
            }
        }
    }

    /// For a world that is open for writing. If it is a new one, the caller publishes it.
    pub fn of(opened: Box<T>) -> Transaction<T> {
        Transaction { opened, staging: None, writes: Writes::Apply, keeper: None, players: None }
    }

    /// For a world that is open to read.
    pub fn dry_run(opened: Box<T>) -> Transaction<T> {
        Transaction { writes: Writes::Discard, ..Transaction::of(opened) }
    }

    /// Has the commit change the players of `world` as `plan` says. Call it before any other change.
    pub fn change_players(
        &mut self,
        world: &dyn SavedWorld,
        plan: impl FnOnce(&dyn Players) -> Result<Vec<SlotChange>, JobError>,
    ) -> Result<(), JobError> {
        let players = world.players(self.staging.as_ref().map(Staging::path).as_deref())?;
        let changes = plan(&*players)?;
        if !changes.is_empty() && !self.is_dry_run() {
            self.keeper.iter().for_each(|keeper| keeper.expect_players());
            self.players = Some((players, changes));
        }
        Ok(())
    }

    /// Has a commit in place delete `record`, whose job this one takes back.
    pub fn use_up(&self, record: &UndoFile) -> Result<(), JobError> {
        self.keeper.as_ref().map_or(Ok(()), |keeper| keeper.take_back(record))
    }

    /// Commits an undo. Its record stays, set aside, unless all of it went back.
    pub fn commit_undo(self, job: &Job, undone: &mut Undone) -> Result<(), JobError> {
        self.keeper.iter().filter(|_| undone.is_partial()).for_each(|keeper| keeper.set_aside());
        self.commit(job, &mut undone.notes.warnings)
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
        if matches!(self.writes, Writes::Apply) {
            self.opened.follow_up(job, &|records, old, new| {
                let change = Change::Update(new);
                self.keeper.iter().for_each(|it| it.note(old.pos, Some(Some(&old.blob)), change));
                records.put_back(old.pos, change)
            })?;
        }
        job.check_cancel()?;
        job.start("saving", None);
        let (players, changes) = self.players.unzip();
        let changes = changes.unwrap_or_default();
        if let Some(keeper) = self.keeper {
            return keeper.commit(self.opened, players.as_deref(), changes, warnings);
        }
        players.map_or(Ok(()), |players| undo::change_all(&*players, &changes))?;
        self.opened.commit(job, warnings)?;
        self.staging.map_or(Ok(()), |staging| staging.publish(job))
    }
}

/// For a job that rewrites a world whole, and changes no content. In place, `work` ends with the
/// world's own commit.
pub fn rewrite(
    world: &dyn SavedWorld,
    job: &Job,
    destination: &Destination,
    work: impl FnOnce(Access<'_>) -> Result<(), JobError>,
) -> Result<(), JobError> {
    match *destination {
        Destination::DryRun => work(Access::Try),
        Destination::InPlace { force, .. } => work(Access::Write { force }),
        Destination::New(ref output) => {
            let staging = stage(world, output)?;
            work(Access::Copy(&staging))?;
            staging.publish(job)
        }
    }
}

impl Transaction {
    pub fn begin(
        world: &dyn SavedWorld,
        job: &Job,
        destination: &Destination,
        warnings: &mut Vec<Warning>,
    ) -> Result<Transaction, JobError> {
        let open = |access: Access<'_>, warnings: &mut _| world.open(job, access, warnings);
        Transaction::begin_with(world, job, destination, warnings, open)
    }

    /// Reads `records`, and writes the changes to a shard.
    pub fn to_shard(records: Box<dyn Records>, log: ShardLog) -> Transaction {
        let writes = Writes::Divert(Box::new(Mutex::new(log)));
        Transaction { writes, ..Transaction::of(records) }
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
        self.put_all(&[(pos, change)])
    }

    /// As [`Transaction::put`], for a caller who has the record as it is stored.
    pub fn put_over(&self, old: &Record, change: Change<'_>) -> Result<(), JobError> {
        self.write(old.pos, Some(Some(&old.blob)), change)
    }

    /// As [`Transaction::put`], for an undo that restores a whole record. `now` is what is stored.
    pub fn put_back(
        &self,
        pos: MapblockPos,
        now: Option<&Blob>,
        change: Change<'_>,
    ) -> Result<(), JobError> {
        self.keeper.iter().for_each(|keeper| keeper.note(pos, Some(now), change));
        if self.is_dry_run() { Ok(()) } else { self.opened.put_back(pos, change) }
    }

    /// Whether the records that change are kept, so that a caller who has them should pass them on.
    pub fn keeps_old_records(&self) -> bool {
        self.keeper.as_ref().is_some_and(|keeper| keeper.is_recording())
    }

    pub fn update(&self, updates: &[Update]) -> Result<(), JobError> {
        self.put_all(&Vec::from_iter(
            updates.iter().map(|(pos, bytes)| (*pos, Change::Update(bytes))),
        ))
    }

    pub fn insert(&self, inserts: &[Update]) -> Result<(), JobError> {
        let insert =
            |(pos, bytes): &Update| self.write(*pos, Some(None), Change::Insert(Some(bytes)));
        inserts.iter().try_for_each(insert)
    }

    /// No position may come twice.
    fn put_all(&self, changes: &[(MapblockPos, Change<'_>)]) -> Result<(), JobError> {
        for changes in changes.chunks(LOOKUPS) {
            let mut olds = Vec::new();
            if self.keeper.as_ref().is_some_and(|keeper| keeper.needs_probes()) {
                olds = self.opened.get(&Vec::from_iter(changes.iter().map(|change| change.0)))?;
            }
            for (index, &(pos, change)) in changes.iter().enumerate() {
                self.write(pos, olds.get(index).map(Option::as_ref), change)?;
            }
        }
        Ok(())
    }

    /// `old` is what is stored, if that is known.
    fn write(
        &self,
        pos: MapblockPos,
        old: Option<Option<&Blob>>,
        change: Change<'_>,
    ) -> Result<(), JobError> {
        self.keeper.iter().for_each(|keeper| keeper.note(pos, old, change));
        match (&self.writes, change) {
            (Writes::Apply, _) => self.opened.put(pos, change),
            (Writes::Discard, _) => Ok(()),
            (Writes::Divert(log), Change::Update(bytes)) => log.lock().append(pos, bytes),
            (Writes::Divert(_), _) => unreachable!("a shard of an edit only updates"),
        }
    }
}

impl<T: Records + 'static> From<Transaction<T>> for Transaction {
    fn from(
        Transaction { opened, staging, writes, keeper, players }: Transaction<T>,
    ) -> Transaction {
        Transaction { opened, staging, writes, keeper, players }
    }
}
