//! The meaning of a rule file, one cell at a time. It expects a file without mistakes.

pub mod light;
mod moves;
mod names;
mod test;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use foldhash::HashMap;
use toml::{Table, Value};
use voxherd_kernels::{Chance, Dice, mix};

use crate::cells::{Cells, Pos};
use moves::{Move, plus};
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
    /// Each entry of `scale_chance` that the file's parameters allow, with its tests.
    scales: Vec<(Table, Vec<Test>)>,
    moves: Option<Box<Move>>,
    targets: RefCell<HashMap<Arc<str>, Option<Arc<str>>>>,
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
        let mut workers =
            Vec::from_iter(tables(&file, "worker").map(|it| Worker::new(it, &groups)));
        workers.iter_mut().for_each(|it| it.scales.retain(|scale| is_enabled(&scale.0, &params)));
        Rules { params, workers }
    }

    /// The workers whose `enabled_when` holds.
    pub fn enabled(&self) -> impl Iterator<Item = &Worker> {
        self.workers.iter().filter(|worker| is_enabled(&worker.table, &self.params))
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
        if let Some(moves) = &self.moves {
            return moves.run(self, cells, visit);
        }
        let mut found = self.found(cells, visit);
        let mut effect =
            Effect { found: found.iter().map(|it| it.0).collect(), changed: Vec::new() };
        found.retain(|&(at, visit)| hits(self.key(visit, at), at, self.odds(cells, visit, at)));
        found.into_iter().for_each(|(at, _)| self.write(cells, at, &mut effect));
        effect
    }

    /// The visited cells that match a source and pass every test.
    fn found(&self, cells: &Cells, visit: impl Fn(Pos) -> Option<Visit>) -> Vec<(Pos, Visit)> {
        let sources = cells.iter().filter(|(_, cell)| self.target(&cell.node).is_some());
        let visited = sources.filter_map(|(&at, _)| Some((at, visit(at)?)));
        visited.filter(|(at, _)| self.tests.iter().all(|test| test.holds(cells, *at))).collect()
    }

    fn write(&self, cells: &mut Cells, at: Pos, effect: &mut Effect) {
        let cell = cells.get_mut(&at).unwrap();
        let node = self.target(&cell.node).unwrap();
        let param2 =
            self.table.get("set_param2").map_or(cell.param2, |n| n.as_integer().unwrap() as u8);
        if node != cell.node || param2 != cell.param2 {
            effect.changed.push(at);
        }
        if node != cell.node && self.table.get("clear_metadata") == Some(&Value::Boolean(true)) {
            (cell.metadata, cell.timer) = (None, None);
        }
        (cell.node, cell.param2) = (node, param2);
    }

    /// The chance in one cell.
    fn odds(&self, cells: &Cells, visit: Visit, at: Pos) -> f64 {
        let factor = |(scale, _): &(Table, _)| {
            let step = scale.get("at").map_or([0; 3], |at| test::offsets(at)[0]);
            let cell = cells.get(&plus(at, step)).filter(|cell| &*cell.node != "ignore");
            match (scale["by"].as_str(), cell.map_or(0, |cell| cell.light)) {
                (Some("day_light"), light) => f64::from(light % 16) / 15.0,
                (Some(_), light) => f64::from(light / 16) / 15.0,
                _ => number(&scale["by"]).unwrap(),
            }
        };
        let holds = |(_, tests): &&(_, Vec<Test>)| tests.iter().all(|test| test.holds(cells, at));
        visit.chance * self.scales.iter().filter(holds).map(factor).product::<f64>()
    }

    fn new(table: &Table, groups: &Table) -> Worker {
        let source = |name: &str| Source::new(name, groups);
        let pairs = match table.get("replace").and_then(Value::as_table) {
            Some(pairs) => pairs.iter().map(|(a, b)| (source(a), strings(b).pop())).collect(),
            None => strings(&table["find"]).iter().map(|name| (source(name), None)).collect(),
        };
        let tests = |table| tables(table, "where").map(|test| Test::new(test, groups)).collect();
        Worker {
            name: table["name"].as_str().unwrap().to_owned(),
            chance: table.get("chance").and_then(number).unwrap_or(1.0),
            table: table.clone(),
            pairs,
            tests: tests(table),
            scales: tables(table, "scale_chance").map(|it| (it.clone(), tests(it))).collect(),
            moves: Move::new(table, groups).map(Box::new),
            targets: RefCell::default(),
        }
    }

    /// What `node` becomes, if a source matches it.
    fn target(&self, node: &Arc<str>) -> Option<Arc<str>> {
        let mut targets = self.targets.borrow_mut();
        targets.entry(node.clone()).or_insert_with(|| self.best_target(node)).clone()
    }

    fn best_target(&self, node: &str) -> Option<Arc<str>> {
        let best = self.pairs.iter().filter_map(|pair| pair.0.rank(node)).max()?;
        let winners = self.pairs.iter().filter(|pair| pair.0.rank(node) == Some(best));
        let mut targets: BTreeSet<String> = winners
            .map(|(source, to)| to.as_ref().map_or(node.to_owned(), |to| source.fill(to, node)))
            .collect();
        assert_eq!(targets.len(), 1, "a tie gives {node} the targets {targets:?}");
        targets.pop_first().filter(|target| target != "ignore").map(Arc::from)
    }

    /// What the rolls in a cell's leaf depend on.
    fn key(&self, visit: Visit, at: Pos) -> u64 {
        let name = self.name.bytes().map(u64::from).fold(0, mix);
        let leaf = at.iter().fold(0, |bits, part| bits << 21 | (part >> 5) as u64 & 0x1f_ffff);
        [name, visit.time_ms, leaf].into_iter().fold(visit.seed, mix)
    }
}

fn hits(key: u64, at: Pos, chance: f64) -> bool {
    let [x, y, z] = at.map(|part| (part & 31) as usize);
    Dice::new(key).hits(z * 1024 + y * 32 + x, Chance::new(chance))
}

fn is_enabled(table: &Table, params: &BTreeMap<String, String>) -> bool {
    let mut conditions = table.get("enabled_when").and_then(Value::as_table).into_iter().flatten();
    conditions.all(|(param, values)| strings(values).contains(&params[param]))
}

fn number(value: &Value) -> Option<f64> {
    value.as_float().or(value.as_integer().map(|n| n as f64))
}

fn tables<'a>(table: &'a Table, key: &str) -> impl Iterator<Item = &'a Table> + use<'a> {
    let list = table.get(key).and_then(Value::as_array);
    list.into_iter().flatten().map(|item| item.as_table().unwrap())
}
