//! The keys of a rule file.

use super::toml_value::{Document, Value};
use super::{At, Finder, Limits, RuleError, Rules, Test, Tier, Worker, check};

pub(super) fn rules(text: &str) -> Result<Rules, RuleError> {
    let document = Document::parse(text)?;
    let mut file = document.root();
    let param = |entry: Value<'_>| Some((entry.key.to_owned(), entry.word()?));
    let group = |entry: Value<'_>| (entry.key.to_owned(), entry.strings());
    let rules = Rules {
        tags: file.strings("tags"),
        params: file.entries("params").into_iter().filter_map(param).collect(),
        groups: file.entries("groups").into_iter().map(group).collect(),
        workers: file.items("worker").into_iter().map(worker).collect(),
        finders: file.items("finder").into_iter().map(finder).collect(),
    };
    drop(file);
    // A misspelt key would cause further mistakes that are not the user's.
    document.finish()?;
    check::mistakes(&rules).into_iter().for_each(|mistake| document.report_placed(mistake));
    document.finish().map(|()| rules)
}

fn worker(table: Value<'_>) -> Worker {
    const TIERS: [(&str, Tier); 3] =
        [("loaded", Tier::Loaded), ("active", Tier::Active), ("current", Tier::Current)];
    let pair = |entry: Value<'_>| Some((entry.key.into(), entry.string()?.into()));
    let condition = |entry: Value<'_>| {
        (entry.key.to_owned(), entry.items().into_iter().filter_map(Value::word).collect())
    };
    let byte = |value: Value<'_>| value.integer("a whole number from 0 to 255");

    let mut keys = table.fields();
    let default = Worker::new(keys.require("name").and_then(Value::string).unwrap_or_default());
    let mut worker = Worker {
        replace: keys.entries("replace").into_iter().filter_map(pair).collect(),
        find: keys.strings("find"),
        tests: keys.items("where").into_iter().map(test).collect(),
        chance: keys.get("chance").and_then(Value::number).unwrap_or(default.chance),
        set_param2: keys.get("set_param2").and_then(byte),
        clear_metadata: keys.get("clear_metadata").and_then(Value::boolean).unwrap_or_default(),
        enabled_when: keys.entries("enabled_when").into_iter().map(condition).collect(),
        tier: keys.get("tier").and_then(|tier| tier.choice(&TIERS)).unwrap_or(default.tier),
        work_every: keys.get("work_every").and_then(Value::number),
        catch_up: keys.get("catch_up").and_then(Value::boolean).unwrap_or_default(),
        ..default
    };
    worker.tag_lists_mut().for_each(|(key, tags)| *tags = keys.strings(key));
    worker
}

fn test(table: Value<'_>) -> Test {
    let mut keys = table.fields();
    Test {
        at: keys.get("at").and_then(at).unwrap_or_default(),
        at_least: keys
            .get("at_least")
            .and_then(|n| n.integer("a whole number from 1"))
            .unwrap_or(1),
        is: keys.get("is").map(Value::strings),
        is_not: keys.get("is_not").map(Value::strings),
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
