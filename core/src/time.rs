//! The game's clock, which the host supplies.

use std::fmt;
use std::ops::Add;
use std::time::Duration;

/// A moment in the game, in milliseconds since its start. It may jump forward, but never go back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GameTime(u64);

impl GameTime {
    /// The start of the game.
    pub const ZERO: GameTime = GameTime(0);
    /// The latest time, some 292 million years on. Later ones are clamped to it.
    pub const MAX: GameTime = GameTime(i64::MAX as u64);

    /// The time this many milliseconds after the start.
    pub const fn from_millis(millis: u64) -> GameTime {
        if millis < GameTime::MAX.0 { GameTime(millis) } else { GameTime::MAX }
    }

    /// The time this many seconds after the start.
    pub const fn from_secs(seconds: u64) -> GameTime {
        GameTime::from_millis(seconds.saturating_mul(1000))
    }

    /// Milliseconds since the start.
    pub const fn as_millis(self) -> u64 {
        self.0
    }

    /// How long after `earlier` this is; zero if it is not.
    pub const fn since(self, earlier: GameTime) -> Duration {
        Duration::from_millis(self.0.saturating_sub(earlier.0))
    }
}

impl Add<Duration> for GameTime {
    type Output = GameTime;

    fn add(self, later: Duration) -> GameTime {
        GameTime::from_millis(
            self.0.saturating_add(later.as_millis().try_into().unwrap_or(u64::MAX)),
        )
    }
}

impl fmt::Display for GameTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{:03} s", self.0 / 1000, self.0 % 1000)
    }
}
