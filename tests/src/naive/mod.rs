//! The meaning of a rule file, one cell at a time. It expects a file without mistakes.

mod names;
mod test;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::HashMap;
use toml::{Table, Value};
use voxherd_kernels::{Chance, Dice, mix};

use crate::cells::{Cells, Pos};
use names::{Source, strings};
use test::Test;

/// A rule file.
#[derive(Debug)]
pub struct Rules {
    /// The parameters, at their defaults until a test changes them.
    pub params: BTreeMap<String, String>,
    /// The workers, in the order of the file.
    pub workers: Vec<Worker>,
}

/// One worker.
#[derive(Debug)]
pub struct Worker {
    /// Its name.
    pub name: String,
    /// The chance that the file gives it.
    pub chance: f64,
    /// Its table in the file, for the keys that say when it is due and how it labels.
    pub table: Table,
    /// A scanner's sources have no target.
    pairs: Vec<(Source, Option<String>)>,
    tests: Vec<Test>,
}

/// What the rolls of one visit depend on.
#[derive(Clone, Copy, Debug)]
pub struct Visit {
    /// The seed of the job or engine.
    pub seed: u64,
    /// The game time; 0 offline.
    pub time_ms: u64,
    /// The chance per cell, after any catching up.
    pub chance: f64,
}

/// What one worker did.
#[derive(Clone, Debug, Default)]
pub struct Effect {
    /// The cells that matched a source and passed every test, whatever the roll, in no order.
    pub found: Vec<Pos>,
    /// The cells whose node or param2 changed, in no order.
    pub changed: Vec<Pos>,
}

impl Rules {
    /// Reads a rule file's text.
    pub fn parse(text: &str) -> Rules {
        let file: Table = text.parse().expect("the rules are TOML");
        let table = |key| file.get(key).and_then(Value::as_table).cloned().unwrap_or_default();
        let groups = table("groups");
        let params = table("params").into_iter().map(|(k, v)| (k, strings(&v).remove(0))).collect();
        let workers = tables(&file, "worker").map(|table| Worker::new(table, &groups)).collect();
        Rules { params, workers }
    }

    /// The workers whose `enabled_when` holds.
    pub fn enabled(&self) -> impl Iterator<Item = &Worker> {
        self.workers.iter().filter(|worker| {
            let conditions = worker.table.get("enabled_when").and_then(Value::as_table);
            let mut conditions = conditions.into_iter().flatten();
            conditions.all(|(param, values)| strings(values).contains(&self.params[param]))
        })
    }

    /// An offline job: each enabled worker once, over the selected cells.
    pub fn apply(
        &self,
        cells: &mut Cells,
        seed: u64,
        selected: impl Fn(Pos) -> bool,
    ) -> Vec<(String, Effect)> {
        let run = |worker: &Worker| {
            let visit = Visit { seed, time_ms: 0, chance: worker.chance };
            (worker.name.clone(), worker.run(cells, visit, &selected))
        };
        self.enabled().map(run).collect()
    }
}

impl Worker {
    /// Runs over the selected cells. Tests read all cells, as they were before the worker began.
    pub fn run(&self, cells: &mut Cells, visit: Visit, selected: impl Fn(Pos) -> bool) -> Effect {
        self.run_visits(cells, |at| selected(at).then_some(visit))
    }

    /// Like [`Worker::run`], for a batch whose chunks each have their own chance.
    pub fn run_visits(&self, cells: &mut Cells, visit: impl Fn(Pos) -> Option<Visit>) -> Effect {
        let mut targets = HashMap::default();
        let (mut effect, mut hits) = (Effect::default(), Vec::new());
        for (&at, cell) in cells.iter() {
            let target = targets.entry(&*cell.node).or_insert_with(|| self.target(&cell.node));
            let (Some(target), Some(visit)) = (target, visit(at)) else { continue };
            if self.tests.iter().all(|test| test.holds(cells, at)) {
                effect.found.push(at);
                if self.roll(visit, at) {
                    hits.push((at, target.clone()));
                }
            }
        }
        let set_param2 =
            self.table.get("set_param2").map(|value| value.as_integer().unwrap() as u8);
        let clear_metadata = self.table.get("clear_metadata") == Some(&Value::Boolean(true));
        for (at, node) in hits {
            let cell = cells.get_mut(&at).unwrap();
            let param2 = set_param2.unwrap_or(cell.param2);
            if node != cell.node || param2 != cell.param2 {
                effect.changed.push(at);
            }
            if node != cell.node && clear_metadata {
                (cell.metadata, cell.timer) = (None, None);
            }
            (cell.node, cell.param2) = (node, param2);
        }
        effect
    }

    fn new(table: &Table, groups: &Table) -> Worker {
        let source = |name: &str| Source::new(name, groups);
        let pairs = match table.get("replace").and_then(Value::as_table) {
            Some(pairs) => pairs.iter().map(|(a, b)| (source(a), strings(b).pop())).collect(),
            None => strings(&table["find"]).iter().map(|name| (source(name), None)).collect(),
        };
        let number = |value: &Value| value.as_float().or(value.as_integer().map(|n| n as f64));
        Worker {
            name: table["name"].as_str().unwrap().to_owned(),
            chance: table.get("chance").and_then(number).unwrap_or(1.0),
            table: table.clone(),
            pairs,
            tests: tables(table, "where").map(|test| Test::new(test, groups)).collect(),
        }
    }

    /// What `node` becomes, if a source matches it.
    fn target(&self, node: &str) -> Option<Arc<str>> {
        let best = self.pairs.iter().filter_map(|pair| pair.0.rank(node)).max()?;
        let winners = self.pairs.iter().filter(|pair| pair.0.rank(node) == Some(best));
        let mut targets: BTreeSet<String> = winners
            .map(|(source, to)| to.as_ref().map_or(node.to_owned(), |to| source.fill(to, node)))
            .collect();
        assert_eq!(targets.len(), 1, "a tie gives {node} the targets {targets:?}");
        targets.pop_first().filter(|target| target != "ignore").map(Arc::from)
    }

    fn roll(&self, visit: Visit, at: Pos) -> bool {
        let name = self.name.bytes().map(u64::from).fold(0, mix);
        let leaf = at.iter().fold(0, |bits, part| bits << 21 | (part >> 5) as u64 & 0x1f_ffff);
        let [x, y, z] = at.map(|part| (part & 31) as usize);
        let key = [name, visit.time_ms, leaf].into_iter().fold(visit.seed, mix);
        Dice::new(key).hits(z * 1024 + y * 32 + x, Chance::new(visit.chance))
    }
}

fn tables<'a>(table: &'a Table, key: &str) -> impl Iterator<Item = &'a Table> + use<'a> {
    let list = table.get(key).and_then(Value::as_array);
    list.into_iter().flatten().map(|item| item.as_table().unwrap())
}
