//! Takes a map's windows through a job in their order, and writes what changed once no later window
//! needs the old blocks.

use parking_lot::Mutex;

use super::edit::Edited;
use super::hold_back::HoldBack;
use super::rewrite::Rewrite;
use super::sky::Daylight;
use super::window_plan::{Margin, Turn, Window, Windows};
use crate::{EditReport, Job, JobError};

/// Threads share the work in a window, so memory does not follow their number.
const WINDOWS_QUEUED: usize = 1;
const HOLD_BACK_BYTES: usize = 16 << 20;

pub(super) struct WindowStream<'a> {
    windows: Windows<'a>,
    writer: Writer<'a>,
}

struct Writer<'a> {
    rewrite: &'a Rewrite,
    job: &'a Job,
    margin: Margin,
    held: HoldBack,
}

impl<'a> WindowStream<'a> {
    pub(super) fn plan(
        rewrite: &'a Rewrite,
        job: &'a Job,
        margin: Margin,
        report: &mut EditReport,
    ) -> Result<WindowStream<'a>, JobError> {
        let held = HoldBack::new(rewrite.scratch_folder(), HOLD_BACK_BYTES);
        let windows = Windows::plan(&rewrite.map, job, margin)?;
        // A shard's plan has counted them for the whole map.
        if job.share.is_none() {
            report.notes.add_strays(windows.strays);
        }
        Ok(WindowStream { windows, writer: Writer { rewrite, job, margin, held } })
    }

    /// Runs `edit` on each window, on several at once.
    pub(super) fn edit(
        self,
        edit: impl Fn(&Window) -> Result<Edited, JobError> + Sync,
        report: &mut EditReport,
    ) -> Result<(), JobError> {
        let WindowStream { mut windows, mut writer } = self;
        let (job, edit) = (writer.job, |window: Window| Ok((window.turn, edit(&window)?)));
        let write = |(turn, edited)| writer.write(turn, edited, report);
        job.stream(WINDOWS_QUEUED, || windows.next(None), edit, write)?;
        writer.release([i32::MAX; 3])
    }

    /// Runs `load` on several windows at once. Sunlight goes from window to window, so `relight` gets
    /// them one by one.
    pub(super) fn relight<L: Send>(
        self,
        load: impl Fn(&Window) -> Result<L, JobError> + Sync,
        relight: impl Fn(&Window, L, &mut Daylight) -> Result<Edited, JobError> + Sync,
        report: &mut EditReport,
    ) -> Result<(), JobError> {
        let WindowStream { mut windows, mut writer } = self;
        let (job, mut daylight, done) = (writer.job, Daylight::default(), Mutex::new(None));
        report.cells_relit.get_or_insert(0);
        let read = || {
            let done = *done.lock();
            windows.next(done)
        };
        let load = |window: Window| Ok((load(&window)?, window));
        let write = |(loaded, window): (L, Window)| {
            let edited = job.pool.install(|| relight(&window, loaded, &mut daylight))?;
            if window.ends_column(job.area) && !daylight.falls_below(&window) {
                *done.lock() = Some(window.column());
            }
            writer.write(window.turn, edited, report)
        };
        job.stream(WINDOWS_QUEUED, read, load, write)?;
        report.notes.warnings.extend(job.game.warn_of_undefined(&report.undefined));
        writer.release([i32::MAX; 3])
    }
}

impl Writer<'_> {
    fn write(
        &mut self,
        turn: Turn,
        edited: Edited,
        report: &mut EditReport,
    ) -> Result<bool, JobError> {
        let updates = edited.account(self.job, report);
        if self.job.share.is_some() {
            // A shard's changes go to its file, where no window reads them.
            return self.rewrite.write(&updates).map(|()| true);
        }
        self.held.push(self.margin.last_reader(turn, self.job), updates)?;
        self.release(turn).map(|()| true)
    }

    fn release(&mut self, turn: Turn) -> Result<(), JobError> {
        while let Some(updates) = self.held.pop_before(turn)? {
            self.job.check_cancel()?;
            self.rewrite.write(&updates)?;
        }
        Ok(())
    }
}
