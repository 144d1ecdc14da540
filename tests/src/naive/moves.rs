//! A worker's `move`, one cell at a time.

use std::collections::{BTreeMap, BTreeSet};

use toml::{Table, Value};
use voxherd_kernels::mix;

use super::test::{Test, offsets};
use super::{Effect, Visit, Worker, hits, tables};
use crate::cells::{Cells, Pos};

#[derive(Debug)]
pub(super) struct Move {
    /// A worker with the table of the cells that are moved into.
    taker: Worker,
    choices: Vec<Choice>,
    passes: u64,
}

#[derive(Debug)]
struct Choice {
    steps: Vec<(Pos, u32)>,
    tests: Vec<Test>,
}

impl Move {
    pub(super) fn new(worker: &Table, groups: &Table) -> Option<Move> {
        let mut table = worker.get("move")?.as_table().unwrap().clone();
        for key in ["name", "clear_metadata"] {
            table.extend(worker.get(key).map(|value| (key.to_owned(), value.clone())));
        }
        let choice = |value: &Value| {
            let steps = offsets(value.get("at").unwrap_or(value));
            let weights = value.get("weights").map(|list| list.clone().try_into().unwrap());
            let weights: Vec<u32> = weights.unwrap_or(vec![1; steps.len()]);
            let tests = value.as_table().into_iter().flat_map(|table| tables(table, "where"));
            Choice {
                steps: steps.into_iter().zip(weights).collect(),
                tests: tests.map(|test| Test::new(test, groups)).collect(),
            }
        };
        Some(Move {
            choices: table["to"].as_array().unwrap().iter().map(choice).collect(),
            passes: table.get("passes").map_or(1, |n| n.as_integer().unwrap() as u64),
            taker: Worker::new(&table, groups),
        })
    }

    pub(super) fn run(
        &self,
        worker: &Worker,
        cells: &mut Cells,
        visit: impl Fn(Pos) -> Option<Visit>,
    ) -> Effect {
        let mut effect = Effect::default();
        for pass in 0..self.passes {
            let found = worker.found(cells, &visit);
            let Some(&(_, any_visit)) = found.first() else { break };
            let key = |at| mix(worker.key(any_visit, at), pass);
            let takes = |choice: &Choice, at: Pos| {
                cells.get(&at).is_some_and(|cell| self.taker.target(&cell.node).is_some())
                    && choice.tests.iter().all(|test| test.holds(cells, at))
            };
            if pass == 0 {
                let can_move = |at: &Pos| {
                    let is_open = |c: &Choice| c.steps.iter().any(|s| takes(c, plus(*at, s.0)));
                    self.choices.iter().any(is_open)
                };
                effect.found = found.iter().map(|found| found.0).filter(can_move).collect();
            }
            let rolled =
                found.iter().filter(|(at, v)| hits(key(*at), *at, worker.odds(cells, *v, *at)));
            let movers = Vec::from_iter(rolled.map(|found| found.0));

            let (mut paired, mut pairs) = (BTreeSet::new(), Vec::new());
            for (number, choice) in (0..).zip(&self.choices) {
                let mut picks = BTreeMap::new();
                for &at in movers.iter().filter(|at| !paired.contains(*at)) {
                    let open = choice.steps.iter().enumerate().filter(|(_, (step, _))| {
                        !paired.contains(&plus(at, *step)) && takes(choice, plus(at, *step))
                    });
                    let open = open.map(|(index, step)| (index, step.1)).collect();
                    picks.extend(pick(mix(key(at), 2 * number), at, open).map(|index| (at, index)));
                }
                let mut asked = BTreeMap::<Pos, Vec<(usize, u32)>>::new();
                for (&at, &index) in &picks {
                    asked.entry(plus(at, choice.steps[index].0)).or_default().push((index, 1));
                }
                for (to, mut askers) in asked.into_iter().filter(|it| !picks.contains_key(&it.0)) {
                    askers.sort_unstable();
                    let index = pick(mix(key(to), 2 * number + 1), to, askers).unwrap();
                    let from = plus(to, choice.steps[index].0.map(|part| -part));
                    paired.extend([from, to]);
                    pairs.push((from, to));
                }
            }
            for (from, to) in pairs {
                worker.write(cells, from, &mut effect);
                self.taker.write(cells, to, &mut effect);
            }
        }
        effect
    }
}

/// One of the options, each an index and a weight.
fn pick(key: u64, at: Pos, options: Vec<(usize, u32)>) -> Option<usize> {
    let mut left: u32 = options.iter().map(|option| option.1).sum();
    options.into_iter().find_map(|(index, weight)| {
        let share = f64::from(weight) / f64::from(left);
        left -= weight;
        hits(mix(key, index as u64), at, share).then_some(index)
    })
}

pub(super) fn plus(at: Pos, step: Pos) -> Pos {
    [0, 1, 2].map(|axis| at[axis] + step[axis])
}
