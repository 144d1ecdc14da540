//! The keys of a rule file.

use std::path::Path;

use voxherd_storage::Name;

use super::toml_value::{Document, Value};
use super::{
    At, Choice, Conditions, Factor, Finder, Groups, Limits, Move, RuleError, Rules, Scale, Source,
    Test, Tier, Worker, check, size,
};

pub(super) fn rules(text: &str, path: Option<&Path>) -> Result<Rules, RuleError> {
    let document = Document::parse(text)?;
    let mut file = document.root();
    let param = |entry: Value<'_>| Some((entry.key.to_owned(), entry.word()?));
    let group = |entry: Value<'_>| (entry.key.to_owned(), entry.names());
    let match_states = file.get("match_states").and_then(Value::boolean).unwrap_or_default();
    let rules = Rules {
        match_states,
        tags: file.strings("tags"),
        params: file.entries("params").into_iter().filter_map(param).collect(),
        groups: Groups {
            own: file.entries("groups").into_iter().map(group).collect(),
            ..Groups::default()
        },
        workers: file.items("worker").into_iter().map(worker).collect(),
        finders: file.items("finder").into_iter().map(finder).collect(),
        source: Source(Some((path.map(Path::to_owned), text.into()))),
    };
    let rules = rules.match_states(match_states);
    drop(file);
    // A misspelt key would cause further mistakes that are not the user's.
    document.finish()?;
    size::check(&rules)?;
    check::mistakes(&rules, false, None)
        .into_iter()
        .for_each(|mistake| document.report_placed(mistake));
    document.finish().map(|()| rules)
}

fn worker(table: Value<'_>) -> Worker {
    const TIERS: [(&str, Tier); 3] =
        [("loaded", Tier::Loaded), ("active", Tier::Active), ("current", Tier::Current)];
    let mut keys = table.fields();
    let default = Worker::new(keys.require("name").and_then(Value::string).unwrap_or_default());
    let mut worker = Worker {
        replace: pairs(keys.entries("replace")),
        find: keys.get("find").map(Value::names).unwrap_or_default(),
        tests: keys.items("where").into_iter().map(test).collect(),
        chance: keys.get("chance").and_then(Value::number).unwrap_or(default.chance),
        scales: keys.items("scale_chance").into_iter().map(scale).collect(),
        moves: keys.get("move").map(moves),
        relight: keys.get("relight").and_then(Value::boolean).unwrap_or_default(),
        set_param2: keys.get("set_param2").and_then(Value::byte),
        clear_metadata: keys.get("clear_metadata").and_then(Value::boolean).unwrap_or_default(),
        enabled_when: conditions(keys.entries("enabled_when")),
        tier: keys.get("tier").and_then(|tier| tier.choice(&TIERS)).unwrap_or(default.tier),
        work_every: keys.get("work_every").and_then(Value::number),
        catch_up: keys.get("catch_up").and_then(Value::boolean).unwrap_or_default(),
        wake_on_change: keys.get("wake_on_change").and_then(Value::boolean).unwrap_or_default(),
        ignore_protection: keys
            .get("ignore_protection")
            .and_then(Value::boolean)
            .unwrap_or_default(),
        may_match_nothing: keys
            .get("may_match_nothing")
            .and_then(Value::boolean)
            .unwrap_or_default(),
        ..default
    };
    worker.tag_lists_mut().for_each(|(key, tags)| *tags = keys.strings(key));
    worker
}

fn pairs(entries: Vec<Value<'_>>) -> Vec<(Name, Name)> {
    entries
        .into_iter()
        .filter_map(|entry| Some((entry.key_name().into(), entry.name()?.into())))
        .collect()
}

fn conditions(entries: Vec<Value<'_>>) -> Conditions {
    let values = |entry: Value<'_>| entry.items().into_iter().filter_map(Value::word).collect();
    entries.into_iter().map(|entry| (entry.key.to_owned(), values(entry))).collect()
}

fn scale(table: Value<'_>) -> Scale {
    const LIGHTS: [(&str, Factor); 2] =
        [("day_light", Factor::DayLight), ("night_light", Factor::NightLight)];
    let factor = |by: Value<'_>| {
        if by.is_string() { by.choice(&LIGHTS) } else { by.number().map(Factor::Number) }
    };
    let mut keys = table.fields();
    Scale {
        by: keys.require("by").and_then(factor).unwrap_or(Factor::Number(1.0)),
        at: keys.get("at").and_then(at).unwrap_or_default(),
        tests: keys.items("where").into_iter().map(test).collect(),
        enabled_when: conditions(keys.entries("enabled_when")),
    }
}

fn moves(table: Value<'_>) -> Move {
    let mut keys = table.fields();
    Move {
        replace: pairs(keys.entries("replace")),
        set_param2: keys.get("set_param2").and_then(Value::byte),
        to: keys.items("to").into_iter().map(choice).collect(),
        passes: keys.get("passes").and_then(|n| n.integer("a whole number from 1")).unwrap_or(1),
    }
}

fn choice(value: Value<'_>) -> Choice {
    if !value.is_table() {
        return Choice::at(at(value).unwrap_or_default());
    }
    let weights = |list: Value<'_>| {
        list.items().into_iter().filter_map(|n| n.integer("whole numbers from 1")).collect()
    };
    let mut keys = value.fields();
    Choice {
        at: keys.require("at").and_then(at).unwrap_or_default(),
        weights: keys.get("weights").map(weights),
        tests: keys.items("where").into_iter().map(test).collect(),
    }
}

fn test(table: Value<'_>) -> Test {
    let mut keys = table.fields();
    Test {
        at: keys.get("at").and_then(at).unwrap_or_default(),
        at_least: keys
            .get("at_least")
            .and_then(|n| n.integer("a whole number from 1"))
            .unwrap_or(1),
        is: keys.get("is").map(Value::names),
        is_not: keys.get("is_not").map(Value::names),
        param2: keys.get("param2").map(limits),
        day_light: keys.get("day_light").map(limits),
        night_light: keys.get("night_light").map(limits),
        y: keys.get("y").map(limits),
    }
}

fn at(value: Value<'_>) -> Option<At> {
    if value.is_string() {
        return value.choice(&[
            ("above", At::Above),
            ("below", At::Below),
            ("sides", At::Sides),
            ("below_sides", At::BelowSides),
            ("faces", At::Faces),
            ("around", At::Around),
        ]);
    }
    let offset = |list: Value<'_>| {
        let parts = list.items().into_iter().map(|part| part.integer("offsets from -1 to 1"));
        let parts: Vec<i8> = parts.collect::<Option<_>>()?;
        parts.try_into().ok().or_else(|| list.expected("offsets of three parts, [dx, dy, dz]"))
    };
    let mut lists = value.items();
    if lists.first().is_some_and(|first| !first.is_list()) {
        lists = vec![value];
    }
    lists.into_iter().map(offset).collect::<Option<_>>().map(At::Offsets)
}

fn limits(value: Value<'_>) -> Limits {
    if !value.is_table() {
        let only = value.integer("a whole number or { min, max }");
        return Limits { min: only, max: only };
    }
    let mut keys = value.fields();
    let [min, max] = ["min", "max"].map(|key| keys.get(key)?.integer("a whole number"));
    Limits { min, max }
}

fn finder(table: Value<'_>) -> Finder {
    let mut keys = table.fields();
    Finder {
        biomes: keys.strings("biomes"),
        decorations: keys.strings("decorations"),
        add_labels: keys.strings("add_labels"),
        remove_labels: keys.strings("remove_labels"),
    }
}
