//! The sunlight that each window hands to the one below it.

use voxherd::tools::{BlockLighting, Sunlight};
use voxherd::{CellBox, CellPos};

use super::plan::Window;

/// What windows pass on, in the order of their turns.
#[derive(Default)]
pub(super) struct Daylight {
    sunlight: Sunlight,
    column: Option<[i32; 2]>,
}

impl Daylight {
    /// The sunlight that comes into a window from above.
    pub(super) fn enter(&mut self, window: &Window) -> &Sunlight {
        let is_new_column = self.column.replace(window.column()) != Some(window.column());
        self.sunlight.forget(|pos| is_new_column || pos.corner().y > window.core.max().y + 1);
        // The lowest height that is too far above the next window to light it.
        let (y, lit) = (window.core.min().y + BlockLighting::REACH as i32, window.lit_from());
        self.sunlight.keep(CellBox::new(CellPos { y, ..lit.min() }, CellPos { y, ..lit.max() }));
        &self.sunlight
    }

    /// Takes what relighting that window has handed down.
    pub(super) fn leave(&mut self, handed_down: Sunlight) {
        self.sunlight.add(handed_down);
    }

    /// Whether a change of sunlight goes on below `window`, which was the last to be relit.
    pub(super) fn falls_below(&mut self, window: &Window) -> bool {
        self.sunlight.forget(|pos| pos.corner().y > window.core.min().y);
        self.sunlight.is_falling()
    }
}
