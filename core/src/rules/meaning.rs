//! What rules mean, as bytes that stay the same from release to release.
//!
//! Each value stands under its key in a rule file, and a key that has its default is left out. So a
//! new key changes the bytes only of the rules that use it.

use voxherd_storage::Name;

use super::{
    At, Choice, Conditions, Factor, Finder, Limits, Move, Rules, Scale, Test, Tier, Worker,
};

/// Keys and values, each after its length, so that no two lists have the same bytes.
#[derive(Default)]
struct Fields(Vec<u8>);

impl Fields {
    fn put(&mut self, key: &str, value: impl AsRef<[u8]>) {
        for part in [key.as_bytes(), value.as_ref()] {
            self.0.extend((part.len() as u64).to_le_bytes());
            self.0.extend(part);
        }
    }

    /// For a list, and for a value that may be absent.
    fn each(&mut self, key: &str, values: impl IntoIterator<Item = impl AsRef<[u8]>>) {
        values.into_iter().for_each(|value| self.put(key, value));
    }

    fn flag(&mut self, key: &str, is_set: bool) {
        self.each(key, is_set.then_some(""));
    }

    fn pairs(&mut self, pairs: &[(Name, Name)]) {
        self.each("replace", pairs.iter().map(|(source, target)| list([source, target])));
    }

    fn tests(&mut self, tests: &[Test]) {
        self.each("where", tests.iter().map(test));
    }

    fn conditions(&mut self, conditions: &Conditions) {
        let condition = |(param, values): &(_, Vec<_>)| list([param].into_iter().chain(values));
        self.each("enabled_when", conditions.iter().map(condition));
    }

    fn at(&mut self, at: &At) {
        self.each("at", at.offsets().into_iter().map(|step| step.map(i8::cast_unsigned)));
    }
}

impl Rules {
    /// Bytes that are equal for rules that mean the same, however their files are laid out. Hooks,
    /// which are code, are no part of them.
    pub(crate) fn meaning(&self) -> Vec<u8> {
        // Each worker has `match_states` too.
        let Rules { tags, params, groups, workers, finders, match_states: _, source: _ } = self;
        let mut fields = Fields::default();
        fields.each("tags", tags);
        fields.each("params", params.iter().map(|(name, value)| list([name, value])));
        for (name, members) in groups.own.iter().chain(&groups.game) {
            fields.put("group", name);
            fields.each("member", members);
        }
        fields.each("worker", workers.iter().map(worker));
        fields.each("finder", finders.iter().map(finder));
        fields.0
    }
}

fn list(values: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Vec<u8> {
    let mut fields = Fields::default();
    fields.each("", values);
    fields.0
}

fn worker(worker: &Worker) -> Vec<u8> {
    // With no `..`, so that a new field cannot be forgotten here.
    let Worker {
        name,
        replace,
        find,
        tests,
        chance,
        scales,
        moves,
        set_param2,
        clear_metadata,
        relight,
        ignore_protection,
        wake_on_change,
        // It changes only the warnings.
        may_match_nothing: _,
        match_states,
        enabled_when,
        tier,
        work_every,
        catch_up,
        needed_labels: _,
        has_one_of: _,
        none_of: _,
        rework_labels: _,
        add_labels: _,
        remove_labels: _,
        not_found_labels: _,
        not_found_remove: _,
        hooks: _,
    } = worker;
    let mut fields = Fields::default();
    fields.put("name", name);
    fields.pairs(replace);
    fields.each("find", find);
    fields.tests(tests);
    fields.each("chance", (*chance != 1.0).then(|| chance.to_le_bytes()));
    fields.each("scale_chance", scales.iter().map(scale));
    fields.each("move", moves.iter().map(movement));
    fields.each("set_param2", set_param2.map(u8::to_le_bytes));
    fields.flag("clear_metadata", *clear_metadata);
    fields.flag("relight", *relight);
    fields.flag("ignore_protection", *ignore_protection);
    fields.flag("wake_on_change", *wake_on_change);
    fields.flag("match_states", *match_states);
    fields.conditions(enabled_when);
    match tier {
        Tier::Generated => fields.put("tier", "generated"),
        Tier::Loaded => {}
        Tier::Active => fields.put("tier", "active"),
        Tier::Current => fields.put("tier", "current"),
    }
    fields.each("work_every", work_every.map(f64::to_le_bytes));
    fields.flag("catch_up", *catch_up);
    worker.tag_lists().for_each(|(key, tags)| fields.each(key, tags));
    fields.0
}

fn test(test: &Test) -> Vec<u8> {
    let Test { at, at_least, is, is_not, param2, day_light, night_light, y } = test;
    let mut fields = Fields::default();
    fields.at(at);
    fields.each("at_least", (*at_least != 1).then(|| at_least.to_le_bytes()));
    fields.each("is", is.as_ref().map(list));
    fields.each("is_not", is_not.as_ref().map(list));
    fields.each("param2", param2.map(limits));
    fields.each("day_light", day_light.map(limits));
    fields.each("night_light", night_light.map(limits));
    fields.each("y", y.map(limits));
    fields.0
}

fn limits(Limits { min, max }: Limits) -> Vec<u8> {
    let mut fields = Fields::default();
    fields.each("min", min.map(i64::to_le_bytes));
    fields.each("max", max.map(i64::to_le_bytes));
    fields.0
}

fn scale(Scale { by, at, tests, enabled_when }: &Scale) -> Vec<u8> {
    let mut fields = Fields::default();
    match by {
        Factor::Number(factor) => fields.put("by", factor.to_le_bytes()),
        Factor::DayLight => fields.put("by", "day_light"),
        Factor::NightLight => fields.put("by", "night_light"),
    }
    fields.at(at);
    fields.tests(tests);
    fields.conditions(enabled_when);
    fields.0
}

fn movement(Move { replace, set_param2, to, passes }: &Move) -> Vec<u8> {
    let mut fields = Fields::default();
    fields.pairs(replace);
    fields.each("set_param2", set_param2.map(u8::to_le_bytes));
    fields.each("to", to.iter().map(choice));
    fields.each("passes", (*passes != 1).then(|| passes.to_le_bytes()));
    fields.0
}

fn choice(Choice { at, weights, tests }: &Choice) -> Vec<u8> {
    let mut fields = Fields::default();
    fields.at(at);
    fields.each("weights", weights.iter().flatten().map(|weight| weight.to_le_bytes()));
    fields.tests(tests);
    fields.0
}

fn finder(Finder { biomes, decorations, add_labels, remove_labels }: &Finder) -> Vec<u8> {
    let mut fields = Fields::default();
    fields.each("biomes", biomes);
    fields.each("decorations", decorations);
    fields.each("add_labels", add_labels);
    fields.each("remove_labels", remove_labels);
    fields.0
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn every_key_changes_the_meaning() {
        let plain = || Worker::new("w").replace("a", "b");
        let step = || Move::new().to(At::Below);
        let workers = [
            plain(),
            Worker::new("w").replace("ab", ""),
            plain().find(["a"]),
            plain().chance(0.5),
            plain().set_param2(0),
            plain().clear_metadata(true),
            plain().relight(true),
            plain().ignore_protection(true),
            plain().wake_on_change(true),
            Worker { match_states: true, ..plain() },
            plain().enabled_when("p", ["v"]),
            plain().tier(Tier::Active),
            plain().work_every(1.0),
            plain().catch_up(true),
            plain().needed_labels(["t"]),
            plain().none_of(["t"]),
            plain().when(Test::itself()),
            plain().when(Test::at(At::Above)),
            plain().when(Test::itself().at_least(2)),
            plain().when(Test::itself().is(["a"])),
            plain().when(Test::itself().is_not(["a"])),
            plain().when(Test::itself().param2(1..)),
            plain().when(Test::itself().param2(..=1)),
            plain().when(Test::itself().day_light(1..)),
            plain().when(Test::itself().night_light(1..)),
            plain().when(Test::itself().y(1..)),
            plain().scale_chance(Scale::by(2.0)),
            plain().scale_chance(Scale::by_day_light(At::Above)),
            plain().scale_chance(Scale::by_night_light(At::Above)),
            plain().moves(step()),
            plain().moves(step().passes(2)),
            plain().moves(step().set_param2(1)),
            plain().moves(step().replace("c", "d")),
            plain().moves(Move::new().to(Choice::at(At::Below).weights([2]))),
        ];
        let count = workers.len();
        let meanings =
            workers.map(|worker| Rules { workers: vec![worker], ..Rules::new() }.meaning());
        assert_eq!(BTreeSet::from(meanings).len(), count);
    }
}
