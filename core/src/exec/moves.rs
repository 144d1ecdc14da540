//! Moves: a cell and a neighbour change together, or neither does.
//!
//! In a pass, the choices are tried in order, each as a handshake between masks of all the leaves:
//!
//! 1. Each mover that is left picks one of the choice's cells that can take it.
//! 2. Each picked cell, unless it has picked one itself, grants one of the movers that picked it.
//! 3. The granted pairs are done for this pass.
//!
//! A step reads only the masks of the step before, so no order of leaves or threads can show. The
//! cells are written when the pass is over.

use rayon::prelude::*;
use voxherd_kernels::{Chance, Dice, Mask, Offset, mix};
use voxherd_storage::{Damage, points};

use super::probe::Probe;
use super::select::{Cells, Selection};
use super::{
    Batch, CompiledWorker, ExecError, Executor, Outcome, Reach, Scope, Surroundings, Work,
};
use crate::{Choice, Move, Rules, Worker};

/// A compiled [`Move`].
#[derive(Debug)]
pub(super) struct Moves {
    /// The table of the cells that take a mover.
    pub(super) takers: CompiledWorker,
    choices: Vec<Way>,
    passes: u32,
}

#[derive(Debug)]
struct Way {
    steps: Vec<Offset>,
    weights: Vec<u32>,
    tests: Vec<Probe>,
}

/// `None` is no cell.
type Set = Option<Box<Mask>>;

/// Where each leaf's neighbours are in the batch.
struct Links(Vec<[Option<usize>; 27]>);

/// One leaf's part in a pass.
#[derive(Default)]
struct Part {
    sources: Selection,
    takers: Selection,
    key: u64,
    /// Movers and takers that are not yet in a pair.
    movers: Set,
    free: Set,
    moved: Set,
    filled: Set,
}

impl Moves {
    pub(super) fn new(moves: &Move, worker: &Worker, rules: &Rules) -> Moves {
        let takers = Worker {
            replace: moves.replace.clone(),
            set_param2: moves.set_param2,
            clear_metadata: worker.clear_metadata,
            relight: worker.relight,
            ..Worker::new(worker.name())
        };
        let way = |choice: &Choice| {
            let steps = choice.at.offsets();
            let weights = choice.weights.clone().unwrap_or_else(|| vec![1; steps.len()]);
            Way { steps, weights, tests: Probe::all(&choice.tests, &rules.groups) }
        };
        Moves {
            takers: CompiledWorker::new(&takers, rules),
            choices: moves.to.iter().map(way).collect(),
            passes: moves.passes,
        }
    }

    /// How far a cell's fate can depend on others, if the worker's own tests read to `tests`.
    pub(super) fn reach(&self, tests: Reach) -> Reach {
        let tests = tests.max(Reach::of(self.choices.iter().flat_map(|way| &way.tests)));
        let handshake = |way: &Way| {
            let mut reach = Reach::default();
            for axis in 0..3 {
                let steps = way.steps.iter().map(|step| i32::from(step[axis]));
                let (low, high) = (steps.clone().min().unwrap_or(0), steps.max().unwrap_or(0));
                // To the picked cell, then back to a rival and on to its other pick; or on to the
                // picked cell's own pick. A taker looks back to the mover first.
                let rival = high - low;
                reach.high[axis] = (high + rival).max(2 * high).max(rival).max(-low) as u32;
                reach.low[axis] = (rival - low).max(-2 * low).max(rival).max(high) as u32;
            }
            reach
        };
        let pass = self.choices.iter().map(handshake).fold(tests, |sum, reach| sum + reach);
        (0..self.passes).fold(Reach::default(), |sum, _| sum + pass)
    }

    /// Every step that a cell can take.
    pub(super) fn steps(&self) -> impl Iterator<Item = Offset> + '_ {
        self.choices.iter().flat_map(|way| way.steps.iter().copied())
    }
}

impl Executor<'_> {
    pub(super) fn run_moves(
        &self,
        (worker, moves): (&CompiledWorker, &Moves),
        batch: &mut Batch,
        scopes: &[Scope],
        outside: &dyn Surroundings,
    ) -> Result<Vec<Outcome>, ExecError> {
        let mut outcomes = vec![Outcome::default(); scopes.len()];
        for pass in 0..moves.passes {
            let begin = |(work, scope): (&Work, &Scope)| {
                let sources = self.find(worker, work, scope, &batch.over(outside))?;
                Ok(Part { sources, ..Part::default() })
            };
            let mut parts: Vec<Part> = (batch.leaves().par_iter().zip(scopes).map(begin))
                .collect::<Result<_, ExecError>>()?;
            let (links, is_near) = include_takers(moves, batch, &parts, outside)?;
            parts.resize_with(batch.leaves().len(), Part::default);
            outcomes.resize(parts.len(), Outcome::default());

            {
                let around = &batch.over(outside);
                let prepare = |(index, part): (usize, &mut Part)| {
                    let work = &batch.leaves()[index];
                    part.key = mix(self.key(worker, work.id), pass.into());
                    if let Cells::Some(found) = &part.sources.cells {
                        let (mut movers, odds) = (found.clone(), &scopes[index].odds);
                        let dice = Dice::new(part.key);
                        self.roll(&worker.scalers, (work, around), &mut movers, dice, odds)?;
                        part.movers = unless_empty(movers);
                    }
                    if is_near[index] {
                        part.takers =
                            self.sources_in(&moves.takers, &work.leaf, work.leaf.present)?;
                        part.free = part.takers.mask().map(|cells| Box::new(*cells));
                    }
                    Ok::<_, ExecError>(())
                };
                parts.par_iter_mut().enumerate().try_for_each(prepare)?;
                if pass == 0 && worker.spec().reports_found() {
                    self.note_found(moves, (batch, around), &links, &parts, &mut outcomes)?;
                }
                for (number, way) in moves.choices.iter().enumerate() {
                    let open = self.open(way, (batch, around), &parts)?;
                    self.shake_hands((number as u64, way), &links, &open, &mut parts);
                }
            }

            let write = |((work, part), outcome): ((&mut Work, Part), &mut Outcome)| {
                let sides =
                    [(worker, part.sources, part.moved), (&moves.takers, part.takers, part.filled)];
                for (table, selection, cells) in sides {
                    let cells = cells.map_or(Cells::None, Cells::Some);
                    outcome.cells_changed +=
                        self.apply(table, work, Selection { cells, ..selection })?.cells_changed;
                }
                Ok::<_, ExecError>(())
            };
            batch.leaves_mut().par_iter_mut().zip(parts).zip(&mut outcomes).try_for_each(write)?;
        }
        Ok(outcomes)
    }

    /// For each leaf, the free takers that pass a choice's tests.
    fn open(
        &self,
        way: &Way,
        (batch, around): (&Batch, &dyn Surroundings),
        parts: &[Part],
    ) -> Result<Vec<Set>, Damage> {
        let open = |(work, part): (_, &Part)| {
            let Some(mut cells) = part.free.clone() else { return Ok(None) };
            self.narrow(&way.tests, work, around, &mut cells)?;
            Ok(unless_empty(cells))
        };
        batch.leaves().par_iter().zip(parts).map(open).collect()
    }

    /// A worker has found something where a cell could move, whatever the roll and its rivals.
    fn note_found(
        &self,
        moves: &Moves,
        world: (&Batch, &dyn Surroundings),
        links: &Links,
        parts: &[Part],
        outcomes: &mut [Outcome],
    ) -> Result<(), Damage> {
        for way in &moves.choices {
            let open = self.open(way, world, parts)?;
            outcomes.par_iter_mut().enumerate().for_each(|(leaf, outcome)| {
                let Some(cells) = parts[leaf].sources.mask() else { return };
                for &step in &way.steps {
                    let able = links.at_step(leaf, step, cells, |leaf| open[leaf].as_deref());
                    outcome.found |= able.map_or(0, |cells| cells.eighths());
                }
            });
        }
        Ok(())
    }

    fn shake_hands(
        &self,
        (number, way): (u64, &Way),
        links: &Links,
        open: &[Set],
        parts: &mut [Part],
    ) {
        let pick = |(leaf, part): (usize, &Part)| {
            let Some(movers) = &part.movers else { return Vec::new() };
            let able = |&step| links.at_step(leaf, step, movers, |leaf| open[leaf].as_deref());
            self.pick(way.steps.iter().map(able).collect(), &way.weights, mix(part.key, 2 * number))
        };
        let picks: Vec<Vec<Set>> = parts.par_iter().enumerate().map(pick).collect();

        let grant = |(leaf, part): (usize, &Part)| {
            let Some(mut takers) = open[leaf].as_deref().copied() else { return Vec::new() };
            picks[leaf].iter().flatten().for_each(|picking| takers.remove(picking));
            let asked = |(index, step): (usize, &Offset)| {
                let back = step.map(|part| -part);
                links.at_step(leaf, back, &takers, |leaf| picks[leaf].get(index)?.as_deref())
            };
            let (asked, alike) = (way.steps.iter().enumerate().map(asked), [1; 26]);
            self.pick(asked.collect(), &alike, mix(part.key, 2 * number + 1))
        };
        let grants: Vec<Vec<Set>> = parts.par_iter().enumerate().map(grant).collect();

        parts.par_iter_mut().enumerate().for_each(|(leaf, part)| {
            for (index, picked) in picks[leaf].iter().enumerate() {
                let granted = |leaf: usize| grants[leaf].get(index)?.as_deref();
                let step = way.steps[index];
                if let Some(moved) =
                    picked.as_ref().and_then(|p| links.at_step(leaf, step, p, granted))
                {
                    part.pair_off(&moved, false);
                }
            }
            grants[leaf].iter().flatten().for_each(|filled| part.pair_off(filled, true));
        });
    }

    /// Leaves each cell in one of the `options` that it is in, at random by their weights.
    ///
    /// A cell takes an option with the option's share of the weight that it has left. Cells with the
    /// same weight left after it are rolled together, and a cell with one option is never rolled.
    fn pick(&self, mut options: Vec<Set>, weights: &[u32], key: u64) -> Vec<Set> {
        for first in 0..options.len() {
            let Some((Some(cells), later)) = options[first..].split_first_mut() else { continue };
            // `cells` keeps those with no weight left.
            let mut classes = Vec::<(u32, Box<Mask>)>::new();
            for (other, &weight) in later.iter().zip(&weights[first + 1..]) {
                let Some(other) = other else { continue };
                let mut raised = Vec::new();
                for (left, class) in
                    classes.iter_mut().map(|it| (it.0, &mut it.1)).chain([(0, &mut *cells)])
                {
                    raised.extend(take_shared(class, other).map(|cells| (left + weight, cells)));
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
            later.iter_mut().flatten().for_each(|other| other.remove(cells));
        }
        options.into_iter().map(|cells| cells.and_then(unless_empty)).collect()
    }
}

/// Adds the leaves that a source can step into. Also says which leaves those are.
fn include_takers(
    moves: &Moves,
    batch: &mut Batch,
    parts: &[Part],
    outside: &dyn Surroundings,
) -> Result<(Links, Vec<bool>), Damage> {
    let sides = Vec::from_iter(points([-1; 3], [1; 3]).map(|side| side.map(|step| step as i8)));
    let leads_to = |side: &&Offset| {
        moves.steps().any(|step| (0..3).all(|axis| side[axis] == 0 || side[axis] == step[axis]))
    };
    let (reached, mut near) = (Vec::from_iter(sides.iter().filter(leads_to)), Vec::new());
    for (index, part) in parts.iter().enumerate() {
        let Some(faces) = part.sources.mask().map(Mask::faces) else { continue };
        let id = batch.leaves()[index].id;
        for id in reached.iter().filter(|s| faces.touch(***s)).filter_map(|s| id.beside(**s)) {
            near.extend(batch.include(id, outside)?);
        }
    }
    let mut is_near = vec![false; batch.leaves().len()];
    near.into_iter().for_each(|index| is_near[index] = true);
    let link = |(work, &is_near): (&Work, &bool)| match is_near {
        true => std::array::from_fn(|side| batch.position(work.id.beside(sides[side])?)),
        false => [None; 27],
    };
    Ok((Links(batch.leaves().iter().zip(&is_near).map(link).collect()), is_near))
}

impl Links {
    /// Those of a leaf's `cells` whose neighbour at `step` is in `mask_of` its leaf.
    fn at_step<'a>(
        &self,
        leaf: usize,
        step: Offset,
        cells: &Mask,
        mask_of: impl Fn(usize) -> Option<&'a Mask>,
    ) -> Set {
        let place = |[x, y, z]: Offset| ((z + 1) * 9 + (y + 1) * 3 + x + 1) as usize;
        let mut shifted: Box<Mask> = bytemuck::zeroed_box();
        shifted.add_shifted(step, |side| mask_of(self.0[leaf][place(side)]?));
        *shifted &= cells;
        unless_empty(shifted)
    }
}

impl Part {
    /// A cell changes at most once in a pass, as a mover or as a taker.
    fn pair_off(&mut self, cells: &Mask, as_taker: bool) {
        [&mut self.movers, &mut self.free]
            .into_iter()
            .flatten()
            .for_each(|left| left.remove(cells));
        let done = if as_taker { &mut self.filled } else { &mut self.moved };
        **done.get_or_insert_with(|| Box::new(Mask::EMPTY)) |= cells;
    }
}

/// Takes out of `cells` those that are in `other` too.
fn take_shared(cells: &mut Mask, other: &Mask) -> Set {
    let (mut shared, mut any): (Box<Mask>, _) = (bytemuck::zeroed_box(), 0);
    for ((shared, cells), other) in shared.0.iter_mut().zip(&mut cells.0).zip(&other.0) {
        (*shared, *cells) = (*cells & other, *cells & !other);
        any |= *shared;
    }
    (any != 0).then_some(shared)
}

fn unless_empty(cells: Box<Mask>) -> Set {
    Some(cells).filter(|cells| !cells.is_empty())
}
