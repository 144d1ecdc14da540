//! `voxherd simulate`.

use std::fs;
use std::process::Command;

use serde_json::Value;
use tempfile::tempdir;
use voxherd_tests::run::{Run, levels, nodes};
use voxherd_tests::voxherd;

/// Six chunks in a row, which is more than one player keeps loaded.
const STRIP: &str = "-32,-32,-32:447,47,47";

fn simulate(area: &str, players: u32, seconds: u32) -> Command {
    let (players, seconds) = (players.to_string(), seconds.to_string());
    voxherd!("simulate", "--area", area, "--players", players, "--seconds", seconds)
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("not a number: {value}"))
}

#[test]
fn in_lockstep_the_digest_depends_only_on_the_inputs() {
    let folder = tempdir().unwrap();
    // Enough chunks for several batches, and enough time for a change of season.
    let run = |change: &dyn Fn(&mut Command) -> &mut Command| {
        let report = change(simulate("-200,-112,-100:200,47,100", 5, 70).arg("--lockstep")).json();
        ["digest", "cells_changed", "chunks_visited"].map(|key| report[key].to_string())
    };
    let expected = run(&|command| command.args(["--threads", "1"]));
    assert_eq!(expected, run(&|command| command.args(["--threads", "5"])));
    assert_eq!(expected, run(&|command| command.arg("--store").arg(folder.path().join("store"))));
    // Light, cell by cell, is slow; so the levels get less land.
    let on_level = |level| {
        let mut command = simulate("-32,-32,-32:127,47,47", 3, 70);
        command.arg("--lockstep").env("VOXHERD_SIMD", level).json()["digest"].to_string()
    };
    assert!(
        levels().into_iter().map(on_level).collect::<Vec<_>>().windows(2).all(|it| it[0] == it[1])
    );
    assert_ne!(expected[0], run(&|command| command.args(["--seed", "1"]))[0]);
}

#[test]
fn the_shipped_workers_keep_changing_a_store_that_is_continued() {
    let folder = tempdir().unwrap();
    let store = folder.path().join("store");
    let run = |players, seconds| {
        let mut command = simulate(STRIP, players, seconds);
        command.args(["--lockstep", "--pregenerate", "--store"]).arg(&store).json()
    };
    let first = run(6, 240);
    assert_eq!(first["chunks_generated"], 6);
    let idle = run(0, 0);
    assert_eq!((&idle["digest"], &idle["game_time"]), (&first["digest"], &first["game_time"]));

    let second = run(6, 240);
    assert_eq!((number(&second["game_time"]), number(&second["chunks_generated"])), (480.0, 0.0));
    assert_ne!(second["digest"], first["digest"]);
    let workers = second["workers"].as_array().unwrap();
    assert_eq!(workers.len(), 17);
    for worker in workers {
        // The terrain has no aspens and no fields.
        let name = worker["name"].as_str().unwrap();
        let is_idle = name.starts_with("aspen") || ["soak", "seep", "fields-dry"].contains(&name);
        assert!(worker["visits"] != 0 && is_idle == (worker["cells_changed"] == 0), "{worker}");
    }
    assert!(nodes(&voxherd!("check", store).json())["default:cobble"] > 0);
}

#[test]
fn the_report_agrees_with_the_store() {
    let folder = tempdir().unwrap();
    let (store, rules) = (folder.path().join("store"), folder.path().join("rules.toml"));
    let toml = "[[worker]]\nname = 'gild'\nreplace = { 'default:stone_with_iron' = 'test:gold' }";
    fs::write(&rules, toml).unwrap();
    // Flat out, so the final drain does nearly all. No player digs as deep as this area is.
    let mut command = simulate("0,-100,0:99,-40,99", 3, 2);
    let report = command.arg("--rules").arg(rules).arg("--store").arg(&store).json();

    let counts = nodes(&voxherd!("count", store).json());
    assert_eq!(report["cells_changed"], counts["test:gold"]);
    assert!(!counts.contains_key("default:stone_with_iron"));
    for (key, value) in [("ticks", 40), ("chunks_tracked", 4), ("chunks_never_visited", 0)] {
        assert_eq!(report[key], value, "{key}");
    }
    let [median, p99, max] = ["median", "p99", "max"].map(|key| number(&report["tick_ms"][key]));
    assert!(0.0 < median && median <= p99 && p99 <= max, "{report}");
    assert!(max <= number(&report["total_ms"]["tick"]));
    if cfg!(target_os = "linux") {
        assert!(number(&report["peak_heap_bytes"]) > 1e6 && report["peak_memory_bytes"].is_u64());
    }
}

#[test]
fn chunks_on_which_no_worker_is_due_count_as_never_visited() {
    let folder = tempdir().unwrap();
    let rules = folder.path().join("rules.toml");
    fs::write(&rules, "tags = ['x']\n[[worker]]\nname = 'w'\nneeded_labels = 'x'\nfind = 'air'")
        .unwrap();
    let report = simulate("0,0,0:99,9,9", 1, 1).arg("--rules").arg(rules).json();
    assert_eq!([&report["chunks_never_visited"], &report["chunks_visited"]], [2, 0]);
}

#[test]
fn the_text_has_every_figure() {
    let words = ["chunks visited", "cells changed", "99th", "queue depth", "peak memory", "digest"];
    simulate("0,0,0:9,9,9", 1, 1).arg("--realtime").run().exits(0).says(&words);
}

#[test]
fn mistakes_are_refused_before_anything_is_written() {
    let folder = tempdir().unwrap();
    let (store, rules) = (folder.path().join("store"), folder.path().join("rules.toml"));
    fs::write(&rules, "[[worker]]\nname = 'w'\nfind = 'air'\nchanse = 1").unwrap();
    let run =
        |area, more: &[&str]| simulate(area, 1, 1).args(more).arg("--store").arg(&store).run();
    run(STRIP, &["--rules", rules.to_str().unwrap()]).exits(1).complains(&["chance"]);
    run(STRIP, &["--invert"]).exits(2).complains(&["--invert"]);
    run("0,0,0:9,99999,9", &[]).exits(2).complains(&["4,096"]);
    voxherd!("simulate", "--players", "1000001").run().exits(2).complains(&["--players"]);
    simulate(STRIP, 1, 1).arg("--store").arg(folder.path()).run().exits(1).complains(&["empty"]);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}
