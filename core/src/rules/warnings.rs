//! What is allowed in rules, but probably not meant.

use super::{Rules, Test, nearest};

pub(super) fn of(rules: &Rules) -> Vec<String> {
    let mut warnings = Vec::new();
    for (param, value) in &rules.params {
        let conditions = rules.workers.iter().flat_map(|worker| {
            worker.enabled_when.iter().chain(worker.scales.iter().flat_map(|s| &s.enabled_when))
        });
        let tested: Vec<_> = conditions.filter(|c| c.0 == *param).flat_map(|c| &c.1).collect();
        if !tested.contains(&value) {
            let hint = nearest(value, tested).map(|near| format!("; the nearest is {near:?}"));
            let hint = hint.unwrap_or_default();
            warnings.push(format!("no worker tests for {param:?} = {value:?}{hint}"));
        }
    }
    for worker in &rules.workers {
        let mut warn = |what: &str| warnings.push(format!("worker {:?}: {what}", worker.name));
        if worker.catch_up && worker.work_every.is_none() {
            warn("catch_up does nothing without work_every");
        }
        if worker.all_tests().any(|test| *test == Test::at(test.at.clone())) {
            warn("a test has no condition, so every cell that exists passes it");
        }
    }
    warnings
}
