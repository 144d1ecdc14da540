//! No field of the JSON goes away, a key has one type everywhere, and each is in the manual.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use serde_json::{Value, json};
use voxherd_tests::block::{Metadata, index};
use voxherd_tests::run::Run;
use voxherd_tests::{Block, Table, World, voxherd};

use crate::interface::kit::{DEMO, assert_pinned, minecraft, rows_under, spans};
use crate::undo::kit::{PLAYER_TABLES, players_database};
use crate::upkeep::kit::dropped;

/// Objects whose keys are a world's names.
const BY_NAME: [&str; 7] =
    ["nodes", "items", "objects", "taken", "added", "unmapped", "unmapped_items"];
/// Objects whose keys mean something only there, and are listed in their own row of the manual.
const BY_WORD: [&str; 4] = ["chunks_kept", "left_out", "files", "total_ms"];
const OF_EVERY_COMMAND: [&str; 3] = ["damaged", "damaged_count", "warnings"];

/// Each command's row in the manual, and runs that between them give all of its fields.
const RUNS: &[(&str, &str)] = &[
    ("count", "count world"),
    ("count --items", "count world --items --players"),
    ("count --objects", "count world --objects"),
    ("find --items", "find world --items --players"),
    ("find --objects", "find world --objects"),
    ("info", "info world"),
    ("show", "show world 1,1,1"),
    ("check", "check world"),
    ("check --delete-damaged", "check world --delete-damaged --dry-run"),
    ("find", "find world a:stone nothing --limit 1"),
    ("find", "find world nothing"),
    ("render", "render world -o map.png"),
    ("apply", "apply world rules.toml --relight --dry-run"),
    ("replace", "replace world a:stone=air --relight --dry-run"),
    ("replace --items", "replace world a:stone=air --items --relight --dry-run"),
    ("replace", "replace world --unknown --dry-run"),
    ("replace --items", "replace world --unknown --items --players --dry-run"),
    ("clear", "clear objects world --unknown --dry-run"),
    ("clear blocks", "clear blocks world --unknown --dry-run"),
    ("relight", "relight world --dry-run"),
    ("nodes-mod", "nodes-mod ."),
    ("prune", "prune world --keep a:stone --dry-run"),
    ("clear", "clear timers world --dry-run"),
    ("clear blocks", "clear blocks world a:stone --dry-run"),
    ("set-metadata", "set-metadata world a=b --dry-run"),
    ("copy", "copy world --area 0,0,0:3,3,3 --offset 5,0,0 --relight -o copy"),
    ("copy", "copy world --from save --area 0,60,0:9,70,9 --dry-run"),
    ("compact", "compact world --table xyz -o compacted"),
    ("convert", "convert world store --to store --rules rules.toml --relight"),
    ("convert", "convert save converted --to luanti --table xyz"),
    ("--shard", "apply world rules.toml --relight --shard 1/1 -o edit.shard"),
    ("--shard", "convert save save.shard --to luanti --table xyz --shard 1/1"),
    ("merge", "merge world edit.shard --dry-run"),
    ("merge", "merge save save.shard -o merged"),
    ("labels purge", "labels store purge --in-place"),
    ("labels add", "labels store add grassy --all --in-place"),
    ("labels list", "labels store list"),
    ("labels remove", "labels store remove grassy --all --dry-run"),
    ("replace --items", "replace world a:stone=a:rock a:gem= --items --players --in-place"),
    ("clear", "clear metadata world * --in-place --no-undo"),
    ("replace --items", "replace world a:rock=a:ice --items-only --players --in-place --no-undo"),
    ("copy", "copy world --area 0,0,0:3,3,3 --offset 16,0,0 -o far"),
    ("diff", "diff copy world"),
    ("diff", "diff far world"),
    ("undo --list", "undo world --list"),
    ("undo", "undo world --in-place"),
    ("undo --forget", "undo store --forget"),
    ("simulate", "simulate --players 1 --seconds 1 --lockstep --area 0,0,0:9,9,9"),
    ("bench", "bench --quick --only replace_hot"),
    ("failure", "count nothing"),
];

/// Adds the path and the type of all that is in an object.
fn walk(object: &Value, path: &str, found: &mut BTreeSet<(String, String)>) {
    for (key, value) in object.as_object().unwrap() {
        let key =
            if BY_NAME.iter().any(|it| path.rsplit('.').nth(1) == Some(it)) { "*" } else { key };
        let path = format!("{path}{key}");
        let kind = match value {
            Value::Null => panic!("{path} is null"),
            Value::Bool(_) => "boolean",
            Value::Number(number) if number.is_f64() => "number",
            Value::Number(_) => "integer",
            Value::String(_) => "string",
            Value::Array(parts) if parts.len() == 3 && parts.iter().all(Value::is_i64) => "x, y, z",
            Value::Array(entries) => {
                entries.iter().for_each(|entry| walk(entry, &format!("{path}[]."), found));
                "list"
            }
            Value::Object(_) => {
                walk(value, &format!("{path}."), found);
                "object"
            }
        };
        found.insert((path, kind.to_owned()));
    }
}

/// The fields of each of [`RUNS`]; those that all have are under `*`.
fn fields() -> BTreeMap<&'static str, BTreeSet<(String, String)>> {
    let mut block = Block::filled(29, "air").with([1, 1, 1], "a:stone").with([2, 1, 1], "a:odd");
    block.metadata.push((index([1, 1, 1]) as u16, Metadata::chest(&["a:stone 2"])));
    block.timers.push((index([1, 1, 1]) as u16, [1500, 500]));
    block.objects.push(dropped([1, 2, 1], "a:gem"));
    let world = World::of_blobs(Table::Pos, [([0; 3], Some(block.encode())), ([9, 0, 0], None)]);
    players_database(&world).execute_batch(PLAYER_TABLES).unwrap();
    fs::write(world.path().join("env_meta.txt"), "game_time = 5\nEnvArgsEnd\n").unwrap();
    world.file("rules.toml", "[[worker]]\nname = 'dig'\nreplace = { 'a:stone' = 'air' }");
    minecraft(&world.scratch().join("save"));
    let run = |&(row, line): &(&'static str, &str)| {
        (row, voxherd!("--json").args(line.split(' ')).current_dir(world.scratch()).run().json())
    };
    let mut all = BTreeMap::<_, BTreeSet<_>>::new();
    for (row, report) in RUNS.iter().map(run).chain([("demo", DEMO.report.clone())]) {
        let has_notes = OF_EVERY_COMMAND.iter().all(|key| report.get(key).is_some());
        assert_eq!(has_notes, row != "failure", "{row}: {report}");
        let mut found = BTreeSet::new();
        walk(&report, "", &mut found);
        for field in found {
            let is_common = OF_EVERY_COMMAND.contains(&field.0.split('[').next().unwrap());
            all.entry(if is_common { "*" } else { row }).or_default().insert(field);
        }
    }
    all
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux tells the peak of memory")]
fn the_fields_are_those_that_were_released_and_are_in_the_manual() {
    let (keys, commands) = (rows_under("Keys"), rows_under("Fields"));
    let row_of = |rows: &'_ [Vec<String>], name: &str| {
        let found = Vec::from_iter(rows.iter().filter(|row| spans(&row[0]).contains(&name)));
        assert_eq!(found.len(), 1, "the rows of {name} in docs/cli.md");
        found[0].clone()
    };
    let mut facts = BTreeSet::new();
    for (command, fields) in fields() {
        for (path, kind) in &fields {
            let mut parts = path.rsplit('.').map(|part| part.trim_end_matches("[]"));
            let (key, parent) = (parts.next().unwrap(), parts.next().unwrap_or_default());
            let mut kind = kind.clone();
            if !BY_NAME.contains(&parent) && !BY_WORD.contains(&parent) {
                let documented = row_of(&keys, key).swap_remove(1);
                assert!(
                    documented == kind || documented == "number" && kind == "integer",
                    "{path}"
                );
                kind = documented;
            }
            if !parent.is_empty() && key != "*" {
                assert!(spans(&row_of(&keys, parent)[2]).contains(&key), "{path} is not listed");
            }
            facts.insert(format!("{command}: {path} {kind}"));
        }
        if !["*", "failure", "merge"].contains(&command) {
            let top = fields.iter().map(|field| &field.0[..]).filter(|path| !path.contains('.'));
            let mut listed = row_of(&commands, command).swap_remove(1);
            if listed.contains("`apply`") {
                listed = listed.replace("`apply`", "") + &row_of(&commands, "apply")[1];
            }
            let listed = spans(&listed).into_iter().filter(|span| !span.starts_with("--"));
            assert_eq!(BTreeSet::from_iter(top), listed.collect(), "the row of {command}");
        }
    }
    assert_pinned("json.txt", &facts);
}

#[test]
fn every_failure_is_one_object_with_its_cause_and_exit_status() {
    let world = World::new(Table::Pos, [([0; 3], Block::filled(29, "a:stone"))]);
    fs::write(world.scratch().join("cut.sqlite"), b"SQLite format 3\0").unwrap();
    for (line, status, word) in [
        ("--json", 2, "subcommand"),
        ("count --json", 2, "<WORLD>"),
        ("--json count world --area 1,2", 2, "--area"),
        ("count world --invert --json", 2, "--area"),
        ("replace world a= --dry-run --json", 2, "empty"),
        ("count nothing --json", 1, "does not exist"),
        ("find nothing air --json", 1, "does not exist"),
        ("find cut.sqlite air --json", 1, "cut.sqlite"),
        ("find world air --dimension end --json", 2, "--dimension"),
    ] {
        let outcome = voxherd!().args(line.split(' ')).current_dir(world.scratch()).run();
        let report = outcome.exits(status).complains(&[word]).json();
        let error = report["error"].as_str().unwrap();
        assert!(error.contains(word) && !error.contains("Usage"), "{report}");
        assert_eq!(report["exit_status"], json!(status));
    }
    assert_eq!(voxherd!("find", "--", "--json").run().exits(2).stdout, "");
}
