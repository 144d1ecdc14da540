//! One entry of a worker's `where`.

use std::cell::RefCell;
use std::ops::RangeInclusive;
use std::sync::Arc;

use foldhash::HashMap;
use toml::{Table, Value};

use super::names::{Source, strings};
use crate::cells::{Cell, Cells, Pos, between};

#[derive(Debug)]
pub(super) struct Test {
    offsets: Vec<Pos>,
    at_least: usize,
    is: Option<Vec<Source>>,
    is_not: Vec<Source>,
    /// param2, day light, night light and y.
    ranges: [RangeInclusive<i64>; 4],
    /// Matching patterns anew for every cell would take most of the tests' time.
    verdicts: RefCell<HashMap<Arc<str>, bool>>,
}

impl Test {
    pub(super) fn new(table: &Table, groups: &Table) -> Test {
        let sources = |key| {
            let names = strings(table.get(key)?);
            Some(names.iter().map(|name| Source::new(name, groups)).collect())
        };
        Test {
            offsets: table.get("at").map_or(vec![[0; 3]], offsets),
            at_least: table.get("at_least").map_or(1, |count| count.as_integer().unwrap() as usize),
            is: sources("is"),
            is_not: sources("is_not").unwrap_or_default(),
            ranges: ["param2", "day_light", "night_light", "y"].map(|key| range(table.get(key))),
            verdicts: RefCell::default(),
        }
    }

    pub(super) fn holds(&self, cells: &Cells, at: Pos) -> bool {
        let looked_at = self.offsets.iter().map(|step| [0, 1, 2].map(|i| at[i] + step[i]));
        let passing = looked_at.filter(|at| cells.get(at).is_some_and(|c| self.passes(c, at[1])));
        passing.take(self.at_least).count() == self.at_least
    }

    fn passes(&self, cell: &Cell, y: i32) -> bool {
        let values = [cell.param2.into(), (cell.light % 16).into(), (cell.light / 16).into(), y];
        self.ranges.iter().zip(values).all(|(range, value)| range.contains(&value.into()))
            && self.accepts(&cell.node)
    }

    fn accepts(&self, node: &Arc<str>) -> bool {
        if let Some(&verdict) = self.verdicts.borrow().get(node) {
            return verdict;
        }
        let listed = |sources: &Vec<Source>| sources.iter().any(|name| name.rank(node).is_some());
        let verdict =
            &**node != "ignore" && self.is.as_ref().is_none_or(listed) && !listed(&self.is_not);
        self.verdicts.borrow_mut().insert(node.clone(), verdict);
        verdict
    }
}

pub(super) fn offsets(at: &Value) -> Vec<Pos> {
    let around = between([-1; 3], [1; 3]).filter(|step| *step != [0; 3]);
    let is_face = |step: &Pos| step.iter().map(|part| part.abs()).sum::<i32>() == 1;
    match at.as_str() {
        Some("above") => vec![[0, 1, 0]],
        Some("below") => vec![[0, -1, 0]],
        Some("sides") => around.filter(is_face).filter(|step| step[1] == 0).collect(),
        Some("below_sides") => vec![[0, -1, -1], [-1, -1, 0], [1, -1, 0], [0, -1, 1]],
        Some("faces") => around.filter(is_face).collect(),
        Some("around") => around.collect(),
        _ => at.clone().try_into().expect("a list of offsets"),
    }
}

fn range(value: Option<&Value>) -> RangeInclusive<i64> {
    let end = |key| value.and_then(|value| value.get(key).unwrap_or(value).as_integer());
    end("min").unwrap_or(i64::MIN)..=end("max").unwrap_or(i64::MAX)
}
