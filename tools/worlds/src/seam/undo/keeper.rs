//! The part of a transaction in place that keeps its record, and commits in the safe order.

use std::io;
use std::sync::atomic::Ordering;
use std::time::{SystemTime, UNIX_EPOCH};

use parking_lot::Mutex;
use voxherd_storage::MapblockPos;

use super::evidence::hash;
use super::file::UndoWriter;
use super::history::is_set_aside;
use super::intent::{Intent, Step};
use super::recovery::settle;
use super::{Evidence, History, Manifest, Probe, UndoError, UndoFile, entry};
use crate::error::Context;
use crate::output::Undo;
use crate::platform::remove_if_there;
use crate::seam::{Blob, Change, Commit, Players, SavedWorld, SlotChange};
use crate::{Job, JobError, UndoWarning, Warning, platform};

const PROBES: usize = 64;

pub struct Keeper {
    job: Job,
    /// What a record says of the world.
    blank: Manifest,
    state: Mutex<State>,
}

struct State {
    /// Before `history`, whose folder has its file.
    writer: Option<UndoWriter>,
    history: History,
    /// `None` if no record is wanted, or none can be kept.
    undo: Option<Undo>,
    /// Whether there will be an intent even with no record.
    needs_probes: bool,
    probes: Vec<Probe>,
    has_changes: bool,
    /// What an undo does with its record.
    step: Step,
    warnings: Vec<Warning>,
}

impl Manifest {
    fn of(world: &dyn SavedWorld) -> Manifest {
        Manifest {
            format: world.format().name().to_owned(),
            seed: world.seed().unwrap_or_default(),
            ..Manifest::default()
        }
    }
}

impl UndoFile {
    /// Refuses the record of another world. One that was moved, copied or played on is the same.
    pub fn check_world<T: Evidence + ?Sized>(
        &self,
        world: &dyn SavedWorld,
        opened: &T,
    ) -> Result<(), JobError> {
        let (then, now) = (&self.manifest, Manifest::of(world));
        let has_seeds = !then.seed.is_empty() && !now.seed.is_empty();
        let has_other_seed = has_seeds && then.seed != now.seed;
        let is_own = then.format == now.format && !has_other_seed && opened.has_mark(&then.mark)?;
        if is_own { Ok(()) } else { Err(UndoError::OtherWorld(self.path.clone()).into()) }
    }
}

impl Keeper {
    /// For a world that was just opened to write. First it settles a job that was killed.
    pub(crate) fn begin<T: Evidence + ?Sized>(
        world: &dyn SavedWorld,
        opened: &T,
        undo: Option<Undo>,
        job: &Job,
    ) -> Result<Keeper, JobError> {
        let mut history = History::of(world, job);
        let mut warnings = Vec::new();
        // If the folder is closed to this user, the job says so when it has something to keep.
        if history.lock_if_there().is_ok() {
            job.warn_all(&mut warnings, settle(world, opened, &history)?)?;
        }
        let state = State {
            writer: None,
            history,
            undo,
            needs_probes: false,
            probes: Vec::new(),
            has_changes: false,
            step: Step::None,
            warnings,
        };
        Ok(Keeper { job: job.clone(), blank: Manifest::of(world), state: Mutex::new(state) })
    }

    /// Whether a record is being kept.
    pub fn is_recording(&self) -> bool {
        self.state.lock().undo.is_some()
    }

    /// Whether the commit will need to know that it has happened.
    pub fn needs_probes(&self) -> bool {
        let state = self.state.lock();
        state.undo.is_some() || state.needs_probes && state.probes.len() < PROBES
    }

    /// Call it before the first change.
    pub(crate) fn expect_players(&self) {
        self.state.lock().needs_probes = true;
    }

    /// Makes the job the undo of `record`. Call it before the first change.
    pub(crate) fn take_back(&self, record: &UndoFile) -> Result<(), JobError> {
        let state = &mut *self.state.lock();
        let set_aside = is_set_aside(&record.path);
        let (newest, _) = state.history.newest(set_aside)?;
        if newest.path != record.path || newest.manifest != record.manifest {
            return Err(UndoError::Overtaken.into());
        }
        let found = state.history.newest_file(set_aside).context("read", state.history.folder())?;
        state.step = found.map_or(Step::None, |(number, _)| Step::Drop(number));
        state.undo = None;
        state.needs_probes = true;
        Ok(())
    }

    /// Has an undo keep its record, since that is the only copy of what did not go back.
    pub(crate) fn set_aside(&self) {
        let state = &mut *self.state.lock();
        if let Step::Drop(number) = state.step {
            state.step = Step::SetAside(number);
        }
    }

    /// Notes a change to a record. `old` is what is stored, and must be known if
    /// [`Keeper::needs_probes`].
    pub(crate) fn note(&self, pos: MapblockPos, old: Option<Option<&Blob>>, change: Change<'_>) {
        let state = &mut *self.state.lock();
        let new = entry::after(change);
        state.has_changes = true;
        if let Some(probe) = state.probes.iter_mut().find(|probe| probe.pos == pos) {
            probe.new = hash(new);
        } else if let Some(old) = old.filter(|_| state.probes.len() < PROBES) {
            state.probes.push(Probe { pos, old: hash(entry::borrowed(old)), new: hash(new) });
        }
        if let Some(old) = old.filter(|_| state.undo.is_some()) {
            match entry::encode([entry::borrowed(old), new]) {
                Some(entry) => state.append(pos, &entry, &self.job),
                None => state.give_up(UndoWarning::BlockTooLarge, &self.job),
            }
        }
    }

    /// For a world that is not made of records: adds an entry in its own form.
    pub fn append(&self, pos: MapblockPos, entry: &[u8]) {
        self.state.lock().append(pos, entry, &self.job);
    }

    /// For such a world: says that it has changed, and how that will show.
    pub fn note_change(&self, probe: Option<Probe>) {
        let state = &mut *self.state.lock();
        state.has_changes = true;
        state.probes.extend(probe);
    }

    pub(crate) fn commit<T: Commit + Evidence + ?Sized>(
        self,
        mut opened: Box<T>,
        players: Option<&dyn Players>,
        changes: Vec<SlotChange>,
        warnings: &mut Vec<Warning>,
    ) -> Result<(), JobError> {
        let job = &self.job;
        opened.note_changes(&self, job)?;
        let intent = self.prepare(&*opened, changes)?;
        let state = &mut *self.state.lock();
        warnings.append(&mut state.warnings);
        let Some(intent) = intent else {
            opened.commit(job, warnings)?;
            if state.has_changes {
                // Only a warning depends on it.
                let _ = state.history.note_unrecorded();
            }
            return Ok(());
        };

        let committed = job
            .check_cancel()
            .and_then(|()| players.map_or(Ok(()), |players| change_all(players, &intent.players)))
            .and_then(|()| opened.commit(job, warnings));
        if let Err(error) = committed {
            if !matches!(error, JobError::Unsure(_)) {
                // If this fails too, the intent stays, and the next job tries again.
                let _ = intent.abandon(&state.history, players);
            }
            return Err(error);
        }
        // The work stands whatever happens now, and the next job finishes what this one cannot.
        let _ = intent.finish(&state.history);
        if let Some(undo) = &state.undo {
            undo.is_kept.store(true, Ordering::Relaxed);
            if let Ok(deleted @ 1..) = state.history.trim(undo.budget) {
                warnings.push(UndoWarning::OlderRecordsDeleted(deleted).into());
            }
        }
        Ok(())
    }

    /// Makes the record and the intent durable, if the job needs them.
    fn prepare<T: Evidence + ?Sized>(
        &self,
        opened: &T,
        players: Vec<SlotChange>,
    ) -> Result<Option<Intent>, JobError> {
        let state = &mut *self.state.lock();
        if !state.has_changes && players.is_empty() && state.step == Step::None {
            return Ok(None);
        }
        let mut intent = Intent { step: Step::None, probes: state.probes.clone(), players };
        if let Some(undo) = &state.undo {
            let manifest = Manifest {
                command: undo.command.clone(),
                unix_time: SystemTime::now()
                    .duration_since(UNIX_EPOCH)
                    .map_or(0, |it| it.as_secs()),
                mark: opened.mark()?,
                players: intent.players.clone(),
                ..self.blank.clone()
            };
            match state.keep(manifest, &mut intent) {
                Ok(()) => return Ok(Some(intent)),
                Err(why) => state.give_up(why, &self.job),
            }
        }
        intent.step = state.step;
        if intent.step == Step::None && intent.players.is_empty() {
            return Ok(None);
        }
        let written = state.history.enter().and_then(|()| intent.write(&state.history));
        written.context("write in", state.history.folder())?;
        Ok(Some(intent))
    }
}

impl State {
    fn append(&mut self, pos: MapblockPos, entry: &[u8], job: &Job) {
        if self.undo.is_some()
            && let Err(why) = self.try_append(pos, entry)
        {
            self.give_up(why, job);
        }
    }

    fn try_append(&mut self, pos: MapblockPos, entry: &[u8]) -> Result<(), UndoWarning> {
        let mut writer = self.take_writer()?;
        self.check_budget(writer.bytes() + entry.len() as u64)?;
        let has_grown = writer.append(pos, entry).map_err(|error| self.unwritable(&error))?;
        // The world's own journal grows about as fast, and the job must not fail for the record.
        if has_grown
            && platform::free_space(self.history.folder()).is_some_and(|free| free < writer.bytes())
        {
            return Err(self.unwritable(&io::ErrorKind::StorageFull.into()));
        }
        self.writer = Some(writer);
        Ok(())
    }

    fn keep(&mut self, manifest: Manifest, intent: &mut Intent) -> Result<(), UndoWarning> {
        let bytes =
            self.take_writer()?.finish(manifest).map_err(|error| self.unwritable(&error))?;
        self.check_budget(bytes)?;
        let mut write = || {
            intent.step = Step::Keep(self.history.next_number()?);
            intent.write(&self.history)
        };
        write().map_err(|error| self.unwritable(&error))
    }

    fn take_writer(&mut self) -> Result<UndoWriter, UndoWarning> {
        if let Some(writer) = self.writer.take() {
            return Ok(writer);
        }
        let path = self.history.partial();
        let mut begin = || {
            self.history.enter()?;
            UndoWriter::new(self.history.create(&path)?, &path)
        };
        begin().map_err(|error| self.unwritable(&error))
    }

    fn check_budget(&self, bytes: u64) -> Result<(), UndoWarning> {
        match &self.undo {
            Some(undo) if bytes > undo.budget => Err(UndoWarning::OverBudget(undo.budget)),
            _ => Ok(()),
        }
    }

    fn unwritable(&self, error: &io::Error) -> UndoWarning {
        UndoWarning::Unwritable {
            folder: self.history.folder().into(),
            cause: error.to_string().into(),
        }
    }

    fn give_up(&mut self, why: UndoWarning, job: &Job) {
        self.undo = None;
        self.writer = None;
        let _ = remove_if_there(&self.history.partial());
        job.warn(&mut self.warnings, why).expect("it is no doubt");
    }
}

impl Drop for State {
    fn drop(&mut self) {
        if self.writer.take().is_some() {
            let _ = remove_if_there(&self.history.partial());
        }
    }
}

/// Fails unless every slot still holds what the job saw in it.
pub(crate) fn change_all(players: &dyn Players, changes: &[SlotChange]) -> Result<(), JobError> {
    if players.change(changes)? == changes.len() {
        Ok(())
    } else {
        Err(UndoError::PlayersChanged.into())
    }
}
