//! The progress bar, on standard error.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use parking_lot::Mutex;
use voxherd_worlds::Progress;

/// Each phase gets a bar that is whole before it is drawn, so no frame mixes two phases.
#[derive(Default)]
pub(crate) struct Bar(Mutex<Option<ProgressBar>>);

impl Bar {
    /// Takes the bar off the screen until the next phase.
    pub(crate) fn clear(&self) {
        self.0.lock().take().iter().for_each(ProgressBar::finish_and_clear);
    }

    /// Takes the bar off the screen while `print` runs.
    pub(crate) fn hidden_during(&self, print: impl FnOnce()) {
        match &*self.0.lock() {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }
}

impl Progress for Bar {
    fn start(&self, phase: &'static str, total: Option<u64>, unit: &'static str) {
        self.clear();
        let template = match total {
            Some(_) => {
                "{msg:10} {wide_bar} {human_pos}/{human_len} {prefix}, {per_sec:0}, {eta} left"
            }
            None => "{msg:10} {spinner} {elapsed}",
        };
        let bar = ProgressBar::with_draw_target(total, ProgressDrawTarget::stderr())
            .with_style(ProgressStyle::with_template(template).expect("a test draws both"))
            .with_message(phase)
            .with_prefix(unit);
        // Here, since the thread that ticks may not start before a short phase is over.
        bar.tick();
        bar.enable_steady_tick(Duration::from_millis(200));
        *self.0.lock() = Some(bar);
    }

    fn advance(&self, units: u64) {
        self.0.lock().iter().for_each(|bar| bar.inc(units));
    }
}
