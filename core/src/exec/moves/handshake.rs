//! One choice of a move, as a handshake between masks of all the leaves:
//!
//! 1. Each mover that is left picks one of the choice's cells that can take it.
//! 2. Each picked cell, unless it has picked one itself, grants one of the movers that picked it.
//! 3. The granted pairs are done for this pass.
//!
//! A step reads only the masks of the step before, so no order of leaves or threads can show.

use rayon::prelude::*;
use voxherd_kernels::{Chance, Dice, Mask, MaskBuf, Offset, Simd, mix};

use super::{Links, Part, Set, Way, unless_empty};
use crate::exec::{Executor, Recording, add_cells};

/// Some cells for each step of a choice.
type Options = Vec<Set>;

impl Executor<'_> {
    pub(super) fn shake_hands(
        &self,
        (number, way): (u64, &Way),
        links: &Links,
        open: &[Set],
        parts: &mut [Part],
    ) {
        let pick = |(leaf, part): (usize, &Part)| {
            let Some(movers) = &part.movers else { return Vec::new() };
            let able =
                |&step| links.at_step(self.simd, leaf, step, movers, |leaf| open[leaf].as_deref());
            self.pick(way.steps.iter().map(able).collect(), &way.weights, mix(part.key, 2 * number))
        };
        let picks: Vec<Options> = parts.par_iter().enumerate().map(pick).collect();

        let grant = |(leaf, part): (usize, &Part)| {
            let Some(mut takers) = open[leaf].clone() else { return Vec::new() };
            picks[leaf]
                .iter()
                .flatten()
                .for_each(|picking| _ = self.simd.remove_cells(picking, &mut takers));
            let asked = |(index, step): (usize, &Offset)| {
                let back = step.map(|part| -part);
                links.at_step(self.simd, leaf, back, &takers, |leaf| {
                    picks[leaf].get(index)?.as_deref()
                })
            };
            let (asked, alike) = (way.steps.iter().enumerate().map(asked), [1; 26]);
            self.pick(asked.collect(), &alike, mix(part.key, 2 * number + 1))
        };
        let grants: Vec<Options> = parts.par_iter().enumerate().map(grant).collect();

        parts.par_iter_mut().enumerate().for_each(|(leaf, part)| {
            for (index, picked) in picks[leaf].iter().enumerate() {
                let granted = |leaf: usize| grants[leaf].get(index)?.as_deref();
                let step = way.steps[index];
                if let Some(moved) =
                    picked.as_ref().and_then(|p| links.at_step(self.simd, leaf, step, p, granted))
                {
                    part.pair_off(self.simd, &moved, false);
                    part.steps
                        .extend((self.recording == Recording::Pairs).then_some((step, moved)));
                }
            }
            grants[leaf].iter().flatten().for_each(|filled| part.pair_off(self.simd, filled, true));
        });
    }

    /// Leaves each cell in one of the `options` that it is in, at random by their weights.
    ///
    /// A cell takes an option with the option's share of the weight that it has left. Cells with the
    /// same weight left after it are rolled together, and a cell with one option is never rolled.
    fn pick(&self, mut options: Options, weights: &[u32], key: u64) -> Options {
        self.simd.widened(
            #[inline(always)]
            || self.roll_options(&mut options, weights, key),
        );
        options.into_iter().map(|cells| cells.and_then(unless_empty)).collect()
    }

    #[inline(always)]
    fn roll_options(&self, options: &mut Options, weights: &[u32], key: u64) {
        for first in 0..options.len() {
            let Some((Some(cells), later)) = options[first..].split_first_mut() else { continue };
            // `cells` keeps those with no weight left.
            let mut classes = Vec::<(u32, MaskBuf)>::new();
            for (other, &weight) in later.iter().zip(&weights[first + 1..]) {
                let Some(other) = other else { continue };
                let mut raised = Vec::new();
                for (left, class) in
                    classes.iter_mut().map(|it| (it.0, &mut it.1)).chain([(0, &mut *cells)])
                {
                    let mut shared = MaskBuf::from(&**other);
                    let [_, any_shared] = self.simd.take_shared(class, &mut shared);
                    raised.extend(any_shared.then(|| (left + weight, shared)));
                }
                for (left, cells) in raised {
                    match classes.iter_mut().find(|class| class.0 == left) {
                        Some(class) => *class.1 |= &cells,
                        None => classes.push((left, cells)),
                    }
                }
            }
            if classes.is_empty() {
                continue;
            }
            let (dice, weight) = (Dice::new(mix(key, first as u64)), f64::from(weights[first]));
            for (left, mut class) in classes {
                let chance = Chance::new(weight / (weight + f64::from(left)));
                self.simd.keep_by_chance(&mut class, dice, chance);
                **cells |= &class;
            }
            for other in later.iter_mut().flatten() {
                other.remove(cells);
            }
        }
    }
}

impl Part {
    /// A cell changes at most once in a pass, as a mover or as a taker.
    fn pair_off(&mut self, simd: Simd, cells: &Mask, as_taker: bool) {
        for left in [&mut self.movers, &mut self.free].into_iter().flatten() {
            simd.remove_cells(cells, left);
        }
        add_cells(simd, if as_taker { &mut self.filled } else { &mut self.moved }, cells);
    }
}
