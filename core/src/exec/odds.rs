//! Chance: which of the cells that a worker found it changes.

use voxherd_kernels::{Chance, Dice, Mask, MaskBuf, eighths};
use voxherd_storage::Damage;

use super::probe::Probe;
use super::{Executor, Surroundings, Work};
use crate::rules::{Factor, Naming};
use crate::{Scale, Test};

/// The chance of a visit that stands for several.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Odds {
    /// The chance of one visit.
    pub chance: f64,
    /// How many visits to catch up on.
    pub cycles: f64,
}

/// A compiled [`Scale`].
#[derive(Debug)]
pub(super) struct Scaler {
    tests: Vec<Probe>,
    factor: f64,
    /// If it is by light, a test of each of the light's four bits.
    light_bits: Vec<Probe>,
}

impl Odds {
    /// One visit.
    pub fn once(chance: f64) -> Odds {
        Odds { chance, cycles: 1.0 }
    }

    /// What the visits come to, if the chance of each is multiplied by `factor`.
    pub fn scaled(self, factor: f64) -> f64 {
        let chance = (self.chance * factor).clamp(0.0, 1.0);
        if self.cycles > 1.0 { 1.0 - (1.0 - chance).powf(self.cycles) } else { chance }
    }
}

impl Scaler {
    pub(super) fn new(scale: &Scale, naming: Naming<'_>) -> Scaler {
        let bits = |first: u8| {
            let at = Test::at(scale.at.clone());
            (first..first + 4).map(|bit| Probe::new(&at, naming).with_light_bit(bit)).collect()
        };
        let (factor, light_bits) = match scale.by {
            Factor::Number(factor) => (factor, Vec::new()),
            Factor::DayLight => (0.0, bits(0)),
            Factor::NightLight => (0.0, bits(4)),
        };
        Scaler { tests: Probe::all(&scale.tests, naming), factor, light_bits }
    }

    pub(super) fn probes(&self) -> impl Iterator<Item = &Probe> {
        self.tests.iter().chain(&self.light_bits)
    }
}

impl Executor<'_> {
    /// Keeps the cells that chance hits. Cells with the same factors are rolled together, and all
    /// with the same dice, so a cell that is hit at some chance is hit at any greater one.
    pub(super) fn roll(
        &self,
        scalers: &[Scaler],
        (work, around): (&Work, &dyn Surroundings),
        cells: &mut Mask,
        dice: Dice,
        odds: &[Odds; 8],
    ) -> Result<(), Damage> {
        if scalers.is_empty() {
            self.roll_class(cells, dice, odds, 1.0);
            return Ok(());
        }
        let mut classes = vec![(1.0, MaskBuf::from(&*cells))];
        for scaler in scalers {
            let mut scaled = MaskBuf::from(&*cells);
            if !self.narrow(&scaler.tests, work, around, &mut scaled)? {
                continue;
            }
            let mut levels = vec![(0, scaled.clone())];
            for (place, probe) in scaler.light_bits.iter().enumerate() {
                let mut set = scaled.clone();
                if probe.narrow(self, work, around, &mut set)? {
                    self.split(&mut levels, &set, |level| level | 1 << place);
                }
            }
            for (level, cells) in levels {
                let is_by_light = !scaler.light_bits.is_empty();
                let by = if is_by_light { f64::from(level) / 15.0 } else { scaler.factor };
                self.split(&mut classes, &cells, |factor| factor * by);
            }
        }
        *cells = Mask::EMPTY;
        for (factor, mut class) in classes {
            self.roll_class(&mut class, dice, odds, factor);
            self.simd.add_cells(&class, cells);
        }
        Ok(())
    }

    /// Eighths with the same odds are rolled together.
    fn roll_class(&self, cells: &mut Mask, dice: Dice, odds: &[Odds; 8], factor: f64) {
        let is_alike = odds.iter().all(|other| *other == odds[0]);
        let occupied = if is_alike { 0xff } else { self.simd.outline(cells).eighths };
        let mut left = occupied;
        while let Some(first) = eighths(left).next() {
            let chance = Chance::new(odds[first].scaled(factor));
            let alike = eighths(left).filter(|&eighth| odds[eighth] == odds[first]);
            let group = alike.fold(1 << first, |set, eighth| set | 1 << eighth);
            if group == occupied {
                return self.simd.keep_by_chance(cells, dice, chance);
            }
            let mut part = self.simd.mask_of_eighths(group);
            self.simd.take_shared(cells, &mut part);
            self.simd.keep_by_chance(&mut part, dice, chance);
            self.simd.add_cells(&part, cells);
            left &= !group;
        }
    }

    /// Splits each class into its cells outside `cells`, and those inside, which get a new value.
    fn split<T: Copy>(
        &self,
        classes: &mut Vec<(T, MaskBuf)>,
        cells: &Mask,
        inside: impl Fn(T) -> T,
    ) {
        let mut inner = Vec::new();
        classes.retain_mut(|(value, class)| {
            let mut within = MaskBuf::from(cells);
            let [any_outside, any_within] = self.simd.take_shared(class, &mut within);
            inner.extend(any_within.then(|| (inside(*value), within)));
            any_outside
        });
        classes.extend(inner);
    }
}
