//! `apply` and `replace`: their flags, outputs, messages and wrong usage.

use std::fs;

use serde_json::json;
use voxherd_tests::block::Metadata;
use voxherd_tests::run::Run;
use voxherd_tests::world::Snapshot;
use voxherd_tests::{Block, Table, World, voxherd};

const STACKS: [&str; 4] = ["a:stone 99", "a:stone", "a:stonewall 2", "a:pick 1 300 \"a:stone\""];

/// One block of stone, with a chest that has a timer in cell 1.
fn world() -> World {
    let mut block = Block::filled(29, "a:stone").with([1, 0, 0], "a:chest");
    block.metadata.push((1, Metadata::chest(&STACKS)));
    block.timers.push((1, [1000, 10]));
    World::new(Table::Pos, [([0; 3], block)])
}

fn block(world: &World) -> Block {
    world.blocks().remove(&[0; 3]).unwrap()
}

#[test]
fn pairs_swap_and_do_not_chain() {
    let world = world();
    let pairs = ["a:stone=a:chest", "a:chest=a:stone"];
    let report = voxherd!("replace", world.path(), "--in-place").args(pairs).json();
    assert_eq!((&report["cells_changed"], &report["blocks_changed"]), (&json!(4096), &json!(1)));
    let block = block(&world);
    assert_eq!([block.node(0), block.node(1)], ["a:chest", "a:stone"]);
}

#[test]
fn metadata_stays_unless_it_is_cleared_and_the_summary_says_so() {
    let world = world();
    let before = block(&world);
    let mut command = voxherd!("replace", world.path(), "a:chest=a:box", "--in-place");
    command.run().exits(0).says(&["metadata", "light"]);
    assert_eq!((block(&world).metadata, block(&world).timers), (before.metadata, before.timers));

    voxherd!("replace", world.path(), "a:box=air", "--in-place", "--clear-metadata").json();
    assert_eq!((block(&world).metadata, block(&world).timers), (vec![], vec![]));
}

#[test]
fn a_dry_run_reports_the_job_and_writes_nothing() {
    let world = world();
    let files = Snapshot::of(world.scratch());
    let dry = voxherd!("replace", world.path(), "a:stone=air", "--dry-run").json();
    files.assert_unchanged();
    let real = voxherd!("replace", world.path(), "a:stone=air", "--in-place").json();
    assert_eq!(dry["cells_changed"], 4095);
    for key in ["cells_changed", "blocks_changed", "workers"] {
        assert_eq!(dry[key], real[key]);
    }
}

#[test]
fn a_job_that_changes_no_cell_changes_no_byte() {
    let world = world();
    let files = Snapshot::of(world.scratch());
    voxherd!("replace", world.path(), "a:stone=a:stone", "--in-place").json();
    let typo = voxherd!("replace", world.path(), "a:stoen=air", "--in-place").run();
    typo.exits(0).complains(&["a:stoen", "a:stone"]);
    files.assert_unchanged();
}

#[test]
fn a_folder_is_copied_with_its_other_files() {
    let world = world();
    fs::create_dir_all(world.path().join("worldmods/m/empty")).unwrap();
    fs::write(world.path().join("worldmods/m/init.lua"), "-- mine").unwrap();
    let files = Snapshot::of(world.path());
    // What a connection in journal mode TRUNCATE leaves behind.
    fs::write(world.path().join("map.sqlite-journal"), "").unwrap();
    voxherd!("replace", "world", "a:stone=air", "-o", "out").current_dir(world.scratch()).json();
    let out = world.beside("out");
    assert_eq!(Snapshot::of(out.path()).names(), files.names());
    assert_eq!(fs::read(out.path().join("worldmods/m/init.lua")).unwrap(), b"-- mine");
    assert_eq!([block(&out).node(0), block(&world).node(0)], ["air", "a:stone"]);
}

#[test]
fn a_file_is_copied_to_a_file() {
    let world = world();
    let out = world.scratch().join("new.sqlite");
    voxherd!("replace", world.map(), "a:stone=air", "-o", out).json();
    assert_eq!(block(&World::copy_of(&out)).node(0), "air");
}

#[test]
#[cfg(unix)]
fn a_copy_never_points_at_the_source_map() {
    let world = world();
    let real = world.scratch().join("real.sqlite");
    fs::rename(world.map(), &real).unwrap();
    std::os::unix::fs::symlink(&real, world.map()).unwrap();
    let out = world.beside("out");
    voxherd!("replace", world.path(), "a:stone=air", "-o", out.path()).json();
    assert_eq!([block(&out).node(0), block(&world).node(0)], ["air", "a:stone"]);
}

#[test]
fn an_output_never_replaces_anything() {
    let world = world();
    world.file("taken", "mine");
    fs::create_dir(world.scratch().join("empty")).unwrap();
    let files = Snapshot::of(world.scratch());
    for name in ["taken", "empty", "world", "world/map.sqlite"] {
        for source in [world.path(), &world.map()] {
            let mut command = voxherd!("replace", source, "a:stone=air", "-o");
            command.arg(world.scratch().join(name)).run().exits(1).complains(&[name, "exists"]);
        }
    }
    voxherd!("render", world.path(), "-o", world.map()).run().exits(1);
    files.assert_unchanged();
}

#[test]
fn an_output_inside_its_source_does_not_copy_itself() {
    let world = world();
    let (files, out) = (Snapshot::of(world.path()), world.beside("world/inner"));
    let outcome = voxherd!("replace", world.path(), "a:stone=air", "-o", out.path()).run();
    if outcome.status == Some(0) {
        assert_eq!(Snapshot::of(out.path()).names(), files.names());
    } else {
        outcome.exits(1).complains(&["inside"]);
        files.assert_unchanged();
    }
}

#[test]
fn added_columns_tables_and_triggers_stay() {
    let world = world();
    let additions = "ALTER TABLE blocks ADD COLUMN owner TEXT; UPDATE blocks SET owner = 'ann';
        CREATE TABLE log (pos); CREATE INDEX owners ON blocks (owner);
        CREATE TRIGGER logger AFTER UPDATE ON blocks BEGIN INSERT INTO log VALUES (new.pos); END";
    world.open().execute_batch(additions).unwrap();
    let (schema, out) = (world.schema(), world.beside("out"));
    voxherd!("replace", world.path(), "a:stone=air", "-o", out.path()).json();
    voxherd!("replace", world.path(), "a:stone=air", "--in-place").json();
    for world in [out, world] {
        assert_eq!(world.schema(), schema);
        let query = "SELECT owner, (SELECT count(*) FROM log) FROM blocks";
        let row = world.open().query_row(query, [], |row| Ok((row.get(0)?, row.get(1)?)));
        assert_eq!(row, Ok(("ann".to_owned(), 1)));
    }
}

#[test]
fn parameters_choose_the_workers() {
    let world = world();
    let rules = "\u{feff}[params]\r\nseason = 'summer'\r\n[[worker]]\r\nname = 'snow'\r\n\
        enabled_when = { season = 'winter' }\r\nreplace = { 'a:stone' = 'a:snow' }\r\n";
    let rules = world.file("rules.toml", rules);
    let apply = || voxherd!("apply", world.path(), rules, "--dry-run");
    assert_eq!(apply().json()["cells_changed"], 0);
    assert_eq!(apply().args(["--set", "season=winter"]).json()["cells_changed"], 4095);
    apply().args(["--set", "season=wintr"]).run().exits(0).complains(&["wintr", "winter"]);
    let unknown = apply().args(["--set", "saeson=winter"]).run().complains(&["saeson", "season"]);
    assert!(matches!(unknown.status, Some(1 | 2)), "{unknown:?}");
}

#[test]
fn label_conditions_need_ignore_labels() {
    let world = world();
    let rules = "tags = ['grassy']\n[[worker]]\nname = 'w'\nhas_one_of = ['grassy']\n\
        work_every = 80\nreplace = { 'a:stone' = 'air' }";
    let mut command = voxherd!("apply", world.path(), world.file("r.toml", rules), "--in-place");
    command.run().exits(1).complains(&["--ignore-labels"]);
    assert_eq!(block(&world).node(0), "a:stone");
    command.arg("--ignore-labels").run().exits(0).complains(&["out of date"]);
    assert_eq!(block(&world).node(0), "air");
}

#[test]
fn a_mistake_in_the_rules_is_placed_and_nothing_is_written() {
    let world = world();
    let good =
        "[groups]\nground = ['a:*']\n[[worker]]\nname = 'first'\nreplace = { '*' = 'air' }\n";
    for (keys, words) in [
        ("chanse = 0.5", &["chanse", "chance"][..]),
        ("chance = 1.5", &["1.5"]),
        ("where = [{ is = '@grund' }]", &["grund", "ground"]),
        ("where = [{ day_light = { min = 9, max = 3 } }]", &["empty"]),
        ("add_labels = ['snowed']", &["snowed"]),
        ("chance = = 1", &[]),
    ] {
        let rules = format!("{good}[[worker]]\nname = 'second'\nreplace = {{ a = 'b' }}\n{keys}\n");
        let rules = world.file("rules.toml", rules);
        let files = Snapshot::of(world.scratch());
        let outcome = voxherd!("apply", world.path(), rules, "--in-place").run();
        outcome.exits(1).complains(&["rules.toml:9"]).complains(words);
        files.assert_unchanged();
    }
    voxherd!("apply", world.path(), "lost.toml", "--in-place")
        .run()
        .exits(1)
        .complains(&["lost.toml"]);
    voxherd!("apply", world.path(), world.map(), "--in-place")
        .run()
        .exits(1)
        .complains(&["map.sqlite"]);
}

#[test]
fn a_tie_that_is_met_late_undoes_the_job() {
    let node = |x: i32| if x == 20 { "a:ore" } else { "a:stone" };
    let world = World::new(Table::Pos, (0..41).map(|x| ([x, 0, 0], Block::filled(29, node(x)))));
    for more in ["", "where = [{ at = 'above', is = '*' }]"] {
        let rules =
            format!("[[worker]]\nname = 'w'\nreplace = {{ 'a:*' = 'x', '*re' = 'y' }}\n{more}");
        let rules = world.file("rules.toml", rules);
        let files = Snapshot::of(world.scratch());
        let outcome = voxherd!("apply", world.path(), rules, "--in-place", "--window", "1").run();
        outcome.exits(1).complains(&["a:ore", "a:*", "*re"]);
        files.assert_unchanged();
    }
}

#[test]
fn quiet_prints_nothing_and_a_pipe_gets_no_progress_bar() {
    let world = world();
    let mut command = voxherd!("replace", world.path(), "a:stone=air", "--dry-run");
    assert!(!command.run().exits(0).text().contains(['\r', '\u{1b}']));
    assert_eq!(command.arg("--quiet").run().exits(0).text(), "");
}

#[test]
fn wrong_usage_exits_with_2() {
    let world = world();
    let files = Snapshot::of(world.scratch());
    for (line, word) in [
        ("", "usage"),
        ("cuont world", "count"),
        ("count", "WORLD"),
        ("find world", "NAME"),
        ("render world", "-o"),
        ("replace world a=b", "--in-place"),
        ("replace world a=b --in-place -o out", "--in-place"),
        ("replace world --in-place", "OLD=NEW"),
        ("replace world a:stone --in-place", "a:stone"),
        ("replace world a:stone= --in-place", "a:stone"),
        ("replace world a=b --in-place --window 9", "--window"),
        ("apply world r.toml --in-place --set season", "season"),
        ("apply world r.toml --in-place --seed x", "--seed"),
        ("count world --area 1,2,3", "--area"),
        ("count world --area 1,2:3,4", "--area"),
        ("count world --area 0,0,0:1,1,99999999999", "--area"),
        ("count world --invert", "--area"),
        ("count world --threads many", "--threads"),
        ("count world --in-place", "--in-place"),
    ] {
        let outcome = voxherd!().args(line.split_whitespace()).current_dir(world.scratch()).run();
        assert_eq!(outcome.exits(2).complains(&[word]).stdout, "");
    }
    files.assert_unchanged();
}

#[test]
fn help_has_examples_and_shells_have_completions() {
    voxherd!("--help").run().exits(0).says(&["example", "apply", "replace", "render"]);
    voxherd!("completions", "bash").run().exits(0).says(&["--in-place"]);
}

#[test]
fn completions_offer_no_option_that_a_command_refuses() {
    for shell in ["zsh", "powershell", "elvish"] {
        voxherd!("completions", shell).run().exits(0).says(&["--forget"]);
    }
    let script = voxherd!("completions", "fish").run().exits(0).stdout;
    let offers = |command: &str, option: &str| {
        let [command, option] = [format!("using_subcommand {command}\""), format!("-l {option} ")];
        script.lines().any(|line| line.contains(&command) && line.contains(&option))
    };
    assert!(offers("count", "area") && offers("undo", "json") && offers("convert", "to"));
    assert!(!offers("undo", "area") && !offers("undo", "no-undo") && !offers("count", "window"));
}

#[test]
fn a_missing_output_is_explained() {
    for line in ["replace world a=b", "undo world"] {
        voxherd!().args(line.split(' ')).run().exits(2).complains(&["--dry-run (only count)"]);
    }
}

#[test]
fn each_command_has_a_manual_page_with_its_own_options() {
    let folder = tempfile::tempdir().unwrap();
    let pages = folder.path().join("man1");
    voxherd!("man", &pages).run().exits(0);
    let page = |name: &str| std::fs::read_to_string(pages.join(name)).unwrap().replace('\\', "");
    assert!(page("voxherd.1").contains("voxherd-undo(1)"));
    assert!(page("voxherd-replace.1").contains("--in-place"));
    assert!(page("voxherd-count.1").contains("--area"));
    assert!(!page("voxherd-undo.1").contains("--area"));
    voxherd!("man", pages.join("voxherd.1")).run().exits(1).says(&["voxherd.1"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_process_that_has_the_map_open_for_a_moment_is_waited_for() {
    let world = World::new(Table::Pos, [([0; 3], Block::filled(29, "a:stone"))]);
    let mut holder = std::process::Command::new("sleep");
    holder.arg("0.1").stdin(std::fs::File::open(world.map()).unwrap());
    let mut child = holder.spawn().unwrap();
    drop(holder);
    voxherd!("replace", world.path(), "a:stone=air", "--in-place").json();
    child.wait().unwrap();
}
