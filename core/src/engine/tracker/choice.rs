//! The two trackers that a host can choose between, and their ranges.

use std::ops::RangeInclusive;
use std::time::Duration;

/// Which chunks around a player are tracked.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tracker {
    /// A cube of whole chunks with a radius of ceil(2 * `viewing_range` / chunk side). Those that
    /// exist are active, and the player's own is current. Nothing is generated.
    #[non_exhaustive]
    Neighbourhood {
        /// In cells.
        viewing_range: u32,
    },
    /// Squares of zones around each player's.
    Zones(Zones),
}

impl Tracker {
    /// [`Tracker::Neighbourhood`], for a viewing range in cells.
    pub fn neighbourhood(viewing_range: u32) -> Tracker {
        Tracker::Neighbourhood { viewing_range }
    }
}

impl Default for Tracker {
    /// A neighbourhood for a viewing range of 190.
    fn default() -> Tracker {
        Tracker::Neighbourhood { viewing_range: 190 }
    }
}

/// The ranges of the zone tracker. A radius of 0 is one zone, of 1 is 3 x 3, and so on.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Zones {
    /// In the order of the tiers.
    pub(in crate::engine) radii: [u32; 4],
    pub(in crate::engine) heights: RangeInclusive<i32>,
    pub(in crate::engine) load_every: Duration,
    pub(in crate::engine) unload_after: Duration,
}

impl Zones {
    /// Zones between two heights: current 1 x 1, active 3 x 3, loaded 5 x 5, generated 9 x 9.
    pub fn new(heights: RangeInclusive<i32>) -> Zones {
        let (load_every, unload_after) = (Duration::from_millis(100), Duration::from_secs(10));
        Zones { radii: [4, 2, 1, 0], heights, load_every, unload_after }
    }

    /// The four radii. Each is at least the one before, and at most 32.
    pub fn radii(self, current: u32, active: u32, loaded: u32, generated: u32) -> Zones {
        Zones { radii: [generated, loaded, active, current], ..self }
    }

    /// The game time between two zones loading for one player; 0.1 s by default.
    pub fn load_every(self, load_every: Duration) -> Zones {
        Zones { load_every, ..self }
    }

    /// How long a zone stays loaded after it left every player's range; 10 s by default.
    pub fn unload_after(self, unload_after: Duration) -> Zones {
        Zones { unload_after, ..self }
    }
}

impl From<Zones> for Tracker {
    fn from(zones: Zones) -> Tracker {
        Tracker::Zones(zones)
    }
}
