//! Takes the windows through a job in their order, and writes what changed once no later window needs
//! the old records.

use foldhash::HashMap;
use parking_lot::Mutex;
use voxherd_worlds::seam::{Param2, Record};
use voxherd_worlds::{EditReport, JobError, platform};

use super::daylight::Daylight;
use super::plan::{Tiling, Turn, Window};
use super::survey::{Surveyed, Surveyor};
use super::waiting::Waiting;
use super::workers::{self, Worked};
use super::{Edited, Editing, light, patch};

/// Threads share the work in a window, so memory does not follow their number.
const WINDOWS_QUEUED: usize = 1;
/// A window with more stored bytes than this is taken in pieces.
const MAX_STORED_BYTES: usize = 32 << 20;
/// Changes wait in memory up to this, and beyond it on the disk.
const WAITING_MEMORY: usize = 16 << 20;
/// The changes that may wait, to keep reading parallel, as a part of the disk's free space.
const FREE_SPACE_PARTS: u64 = 8;

/// How far a window gets beside others.
enum Loaded {
    TooLarge,
    Done(Edited),
    /// Sunlight goes from window to window, so those are relit one by one.
    Unlit(Surveyed, Worked),
}

/// The part of the work that is done on several windows at once.
struct Loader<'a> {
    editing: &'a Editing<'a>,
    tiling: Tiling,
    surveyor: Surveyor<'a>,
}

/// The part that is done in order.
struct Writer<'a> {
    loader: &'a Loader<'a>,
    report: &'a mut EditReport,
    daylight: Daylight,
    waiting: Waiting,
    /// The bytes that may wait for longer than they must.
    patience: u64,
    /// A column of windows in which nothing more can change.
    done: &'a Mutex<Option<[i32; 2]>>,
    cells_without_param2: u64,
}

pub(super) fn run(editing: &Editing<'_>, report: &mut EditReport) -> Result<(), JobError> {
    let job = editing.job;
    let records = editing.transaction.records();
    let tiling = Tiling::new(job, editing.margin, editing.facts);
    let (turns, strays) = tiling.turns(records, job)?;
    // A shard's plan has counted them for the whole world.
    if job.share.is_none() {
        report.notes.add_strays(strays);
    }
    if editing.margin.relights {
        report.cells_relit.get_or_insert(0);
    }

    let loader = &Loader { editing, tiling, surveyor: Surveyor::new(editing) };
    let done = &Mutex::new(None);
    let mut writer = Writer::new(loader, done, report);
    let mut windows = turns.into_iter().filter_map(|turn| tiling.window(turn));
    let next = || {
        let Some(window) = windows.find(|window| *done.lock() != Some(window.column())) else {
            return Ok(None);
        };
        // One connection is best read by one thread that does nothing else.
        let early = (!records.reads_in_parallel()).then(|| loader.read(window)).transpose()?;
        Ok(Some((window, early)))
    };
    let load = |(window, early): (Window, Option<_>)| {
        let stored = early.map_or_else(|| loader.read(window), Ok)?;
        Ok((window, loader.load(window, stored)?))
    };
    job.stream(WINDOWS_QUEUED, next, load, |(window, loaded)| {
        writer.write(window, loaded).map(|()| true)
    })?;
    writer.finish()
}

impl Loader<'_> {
    /// The records that can affect a window, unless they are too many to hold.
    fn read(&self, window: Window) -> Result<Option<Vec<Record>>, JobError> {
        let limit = if self.tiling.can_split(window) { MAX_STORED_BYTES } else { usize::MAX };
        let cells = self.editing.margin.reach.around(window.wanted);
        self.editing.transaction.records().read(cells, limit)
    }

    fn load(&self, window: Window, stored: Option<Vec<Record>>) -> Result<Loaded, JobError> {
        let Some(stored) = stored else { return Ok(Loaded::TooLarge) };
        let surveyed = self.surveyor.survey(window, stored)?;
        let worked = workers::run(self.editing, &self.surveyor, &surveyed)?;
        if self.editing.margin.relights {
            return Ok(Loaded::Unlit(surveyed, worked));
        }
        patch::patch(self.editing, surveyed, worked, &HashMap::default()).map(Loaded::Done)
    }
}

impl<'a> Writer<'a> {
    fn new(
        loader: &'a Loader<'a>,
        done: &'a Mutex<Option<[i32; 2]>>,
        report: &'a mut EditReport,
    ) -> Writer<'a> {
        let folder = loader.editing.transaction.records().scratch_folder();
        let patience = platform::free_space(&folder)
            .map_or(WAITING_MEMORY as u64, |free| free / FREE_SPACE_PARTS);
        let waiting = Waiting::new(folder, WAITING_MEMORY);
        Writer {
            loader,
            report,
            daylight: Daylight::default(),
            waiting,
            patience,
            done,
            cells_without_param2: 0,
        }
    }

    fn write(&mut self, window: Window, loaded: Loaded) -> Result<(), JobError> {
        let Loader { editing, tiling, .. } = self.loader;
        let edited = match loaded {
            Loaded::TooLarge => return self.write_pieces(window),
            Loaded::Done(edited) => edited,
            Loaded::Unlit(surveyed, worked) => self.relight(surveyed, worked)?,
        };
        self.cells_without_param2 += edited.cells_without_param2;
        let updates = editing.account(edited, self.report)?;
        if !editing.transaction.applies_changes() {
            // No window can read them.
            return editing.transaction.update(&updates);
        }
        self.waiting.push(tiling.last_reader(window.turn), updates)?;
        let can_wait = self.waiting.bytes() <= self.patience;
        if can_wait && editing.transaction.records().reads_in_parallel() {
            return Ok(());
        }
        self.release(window.turn)
    }

    fn write_pieces(&mut self, window: Window) -> Result<(), JobError> {
        let loader = self.loader;
        for piece in loader.tiling.pieces(window) {
            let stored = loader.read(piece)?;
            let loaded = loader.editing.job.pool.install(|| loader.load(piece, stored))?;
            self.write(piece, loaded)?;
        }
        Ok(())
    }

    fn relight(&mut self, surveyed: Surveyed, worked: Worked) -> Result<Edited, JobError> {
        let Loader { editing, surveyor, .. } = self.loader;
        let window = surveyed.window;
        let daylight = &mut self.daylight;
        let edited = editing.job.pool.install(|| {
            let relit = light::relight(editing, surveyor, &surveyed, &worked, daylight)?;
            let edited = patch::patch(editing, surveyed, worked, &relit.lights)?;
            Ok::<_, JobError>(Edited { undefined: relit.undefined, ..edited })
        })?;
        if window.ends_column(editing.job.area) && !daylight.falls_below(&window) {
            *self.done.lock() = Some(window.column());
        }
        Ok(edited)
    }

    /// Writes the changes that no window from `turn` on reads.
    fn release(&mut self, turn: Turn) -> Result<(), JobError> {
        let editing = self.loader.editing;
        while let Some(updates) = self.waiting.pop_before(turn)? {
            editing.job.check_cancel()?;
            editing.transaction.update(&updates)?;
        }
        Ok(())
    }

    fn finish(mut self) -> Result<(), JobError> {
        let editing = self.loader.editing;
        let undefined = editing.job.game.warn_of_undefined(&self.report.undefined);
        self.report.notes.warnings.extend(undefined);
        if let Param2::Lost(warning) = editing.facts.param2 {
            self.report.notes.warn_of(self.cells_without_param2, warning);
        }
        editing.job.start("writing", None);
        self.release([i32::MAX; 3])
    }
}
