//! Times the sides of a row in turns, so that a slow moment of the machine hits them alike.

use std::time::{Duration, Instant};

use voxherd::Timing;

use crate::BenchError;

/// Turns that each side gets at least.
const MIN_TURNS: usize = 5;
/// A turn lasts at least this long, which leaves the caches warm for most of its runs.
const TURN: Duration = Duration::from_millis(4);

/// One row's work.
pub struct Case {
    /// What is counted, such as `cells`.
    pub unit: &'static str,
    /// Ours, its baseline, and any more to compare with.
    pub sides: Vec<Side>,
    /// The sides are pairs of ours and a baseline, and the pair with the lowest ratio counts.
    pub(crate) worst_of_pairs: bool,
}

/// One way to do a row's work.
pub struct Side {
    /// What it is.
    pub name: &'static str,
    /// The work in one run.
    pub units: u64,
    /// Does one run, checks it, and returns the time of the part that counts.
    pub run: Box<dyn FnMut() -> Result<Duration, BenchError>>,
}

/// One row's figures: each side's name and units a second, ours first and then its baseline.
#[derive(Clone, Debug)]
pub struct Measured {
    /// What is counted.
    pub unit: &'static str,
    /// From the median of each side's turns.
    pub rates: Vec<(&'static str, f64)>,
}

impl Case {
    pub(crate) fn new(unit: &'static str, sides: Vec<Side>) -> Case {
        Case { unit, sides, worst_of_pairs: false }
    }
}

impl Side {
    pub(crate) fn new(
        name: &'static str,
        units: usize,
        run: impl FnMut() -> Result<Duration, BenchError> + 'static,
    ) -> Side {
        Side { name, units: units as u64, run: Box::new(run) }
    }
}

impl Measured {
    /// Our rate over the baseline's.
    pub fn ratio(&self) -> f64 {
        self.rates[0].1 / self.rates[1].1
    }
}

/// Measures a row for about `budget`.
pub fn measure(mut case: Case, budget: Duration) -> Result<Measured, BenchError> {
    let (start, mut turns) = (Instant::now(), vec![Vec::new(); case.sides.len()]);
    while turns[0].len() < MIN_TURNS || start.elapsed() < budget {
        for (side, turns) in case.sides.iter_mut().zip(&mut turns) {
            let (began, mut timed, mut runs) = (Instant::now(), Duration::ZERO, 0);
            while runs == 0 || began.elapsed() < TURN {
                timed += (side.run)()?;
                runs += 1;
            }
            turns.push(timed / runs);
        }
    }
    let rate = |(side, turns): (&Side, Vec<_>)| {
        (side.name, side.units as f64 / Timing::from_iter(turns).median.as_secs_f64())
    };
    let mut rates: Vec<_> = case.sides.iter().zip(turns).map(rate).collect();
    if case.worst_of_pairs {
        rates
            .as_chunks_mut::<2>()
            .0
            .sort_by(|a, b| (a[0].1 / a[1].1).total_cmp(&(b[0].1 / b[1].1)));
    }
    Ok(Measured { unit: case.unit, rates })
}

/// The result of `work`, and how long it took.
pub(crate) fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let start = Instant::now();
    (std::hint::black_box(work()), start.elapsed())
}
