//! Moves: a cell and a neighbour change together, or neither does.
//!
//! In a pass, the choices are tried in order, each as a handshake. The cells are written when the
//! pass is over.

mod handshake;
mod links;

use std::sync::Arc;

use rayon::prelude::*;
use voxherd_kernels::{Dice, MaskBuf, Offset, mix, sides_reached};
use voxherd_storage::Damage;

use self::links::{Links, include_takers};
use super::probe::Probe;
use super::select::Selection;
use super::{
    Author, Batch, CompiledWorker, ExecError, Executor, Outcome, Reach, Recording, Scope,
    Surroundings, Work, add_cells,
};
use crate::{Choice, Move, Rules, Worker};

/// A compiled [`Move`].
#[derive(Debug)]
pub(super) struct Moves {
    /// The table of the cells that take a mover.
    pub(super) takers: CompiledWorker,
    choices: Vec<Way>,
    /// Where the leaves lie that a cell can step into.
    pub(super) sides: Vec<Offset>,
    passes: u32,
}

#[derive(Debug)]
struct Way {
    steps: Vec<Offset>,
    weights: Vec<u32>,
    tests: Vec<Probe>,
}

/// `None` is no cell.
type Set = Option<MaskBuf>;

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
    /// The moved cells by their steps, if pairs are recorded.
    steps: Vec<(Offset, MaskBuf)>,
}

impl Moves {
    pub(super) fn new(moves: &Move, worker: &Worker, author: &Arc<Author>, rules: &Rules) -> Moves {
        let takers = Worker {
            replace: moves.replace.clone(),
            set_param2: moves.set_param2,
            clear_metadata: worker.clear_metadata,
            relight: worker.relight,
            match_states: worker.match_states,
            ..Worker::new(worker.name())
        };
        let mut takers = CompiledWorker::new(&takers, rules);
        takers.author = Arc::clone(author);
        let way = |choice: &Choice| {
            let steps = choice.at.offsets();
            let weights = choice.weights.clone().unwrap_or_else(|| vec![1; steps.len()]);
            Way { steps, weights, tests: Probe::all(&choice.tests, rules.naming(worker)) }
        };
        let steps = Vec::from_iter(moves.to.iter().flat_map(|choice| choice.at.offsets()));
        Moves {
            takers,
            choices: moves.to.iter().map(way).collect(),
            sides: sides_reached(&steps).collect(),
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
        for pass in 0..moves.passes.min(self.max_passes) {
            let begin = |(work, scope): (&Work, &Scope)| {
                let sources = self.find(worker, work, scope, &batch.over(outside))?;
                Ok(Part { sources, ..Part::default() })
            };
            let mut parts: Vec<Part> = (batch.leaves().par_iter().zip(scopes).map(begin))
                .collect::<Result<_, ExecError>>()?;
            let (links, is_near) = include_takers(self.simd, moves, batch, &parts, outside)?;
            parts.resize_with(batch.leaves().len(), Part::default);
            outcomes.resize(parts.len(), Outcome::default());

            {
                let around = &batch.over(outside);
                let prepare = |(index, part): (usize, &mut Part)| {
                    let work = &batch.leaves()[index];
                    part.key = mix(self.key(worker, work.id), pass.into());
                    if let Some(found) = &part.sources.cells {
                        let (mut movers, odds) = (found.clone(), &scopes[index].odds);
                        let dice = Dice::new(part.key);
                        self.roll(&worker.scalers, (work, around), &mut movers, dice, odds)?;
                        part.movers = unless_empty(movers);
                    }
                    if is_near[index] {
                        part.takers = self.sources_in(&moves.takers, work)?;
                        part.free = part.takers.cells.clone();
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
                if self.recording >= Recording::Cells {
                    for cells in part.moved.iter().chain(&part.filled) {
                        add_cells(self.simd, &mut work.record.paired, cells);
                    }
                    for (step, cells) in part.steps {
                        work.record.add_step(self.simd, step, cells);
                    }
                }
                let sides =
                    [(worker, part.sources, part.moved), (&moves.takers, part.takers, part.filled)];
                for (table, selection, cells) in sides {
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
            if !way.tests.is_empty() && !self.narrow(&way.tests, work, around, &mut cells)? {
                return Ok(None);
            }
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
                let Some(cells) = &parts[leaf].sources.cells else { return };
                for &step in &way.steps {
                    let able =
                        links.at_step(self.simd, leaf, step, cells, |leaf| open[leaf].as_deref());
                    outcome.found |= able.map_or(0, |cells| self.simd.outline(&cells).eighths);
                }
            });
        }
        Ok(())
    }
}

#[inline]
fn unless_empty(cells: MaskBuf) -> Set {
    Some(cells).filter(|cells| !cells.is_empty())
}
