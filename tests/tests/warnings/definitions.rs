//! Light and groups never use the definitions of another game.

use std::fs::{self, File};
use std::path::Path;
use std::time::{Duration, SystemTime};

use voxherd_tests::run::Run;
use voxherd_tests::world::{Snapshot, WORLD_MT};
use voxherd_tests::{Block, Table, World};

use crate::kit::command;
use crate::saves::{Build, Save};
use crate::writer::Era;
use crate::{assert_doubted, assert_undoubted, warnings};

const NODES: &str = "[nodes]\n'default:dirt' = {}\n'minecraft:stone' = {}\n'other:rock' = {}\n";
const NODES_FILE: &str = "voxherd-nodes.toml";

/// A Luanti world, with a Minecraft world and some files beside it.
fn place() -> World {
    let world = World::new(Table::Pos, [([0; 3], Block::filled(29, "default:dirt"))]);
    let mut build = Build::default();
    build.fill([0, 64, 0], [9, 64, 9], "stone");
    fs::rename(Save::of(&build.chunks(Era::Modern)).path(), world.scratch().join("save")).unwrap();
    world.file("nodes.toml", NODES);
    world.file("rules.toml", "[[worker]]\nname = 'w'\nreplace = { '*:stone' = 'air' }");
    world.file("mapping.toml", "game = 'other'\n[blocks]\n'minecraft:stone' = 'other:rock'");
    world
}

/// The outputs that the lines name cannot be made, so a refusal with `words` came before the work.
#[track_caller]
fn assert_refused(world: &World, line: &str, words: &str) {
    let before = Snapshot::of(world.scratch());
    command(world, line).current_dir(world.scratch()).run().exits(1).complains(&[words]);
    before.assert_unchanged();
}

fn backdate(path: &Path) {
    let time = SystemTime::now() - Duration::from_secs(60);
    File::options().write(true).open(path).unwrap().set_modified(time).unwrap();
}

#[test]
fn minecrafts_blocks_are_never_lit_as_minetest_games() {
    let world = place();
    warnings(&world, "convert save store --to store");
    for line in [
        "relight store --in-place",
        "relight store -o no/folder",
        "replace store minecraft:stone=air --relight -o no/folder",
        "replace store group:stone=air -o no/folder",
        "convert store no/folder --to luanti --rules rules.toml --relight",
        "convert save no/folder --to store --rules rules.toml --relight",
    ] {
        assert_refused(&world, line, "Minecraft's blocks");
    }
    warnings(&world, "replace store minecraft:stone=air --dry-run");
    warnings(&world, "relight store --nodes nodes.toml --dry-run");
    warnings(&world, "convert save defined --to store --nodes nodes.toml");
    warnings(&world, "relight defined --dry-run");
}

#[test]
fn another_game_is_refused_under_any_output_name() {
    let world = place();
    for output in ["out", "out.sqlite"] {
        let line =
            format!("convert save {output} --to luanti --mapping mapping.toml --rules rules.toml");
        assert_refused(&world, &format!("{line} --relight"), "\"other\"");
    }
    fs::write(world.path().join("world.mt"), "gameid = exile\n").unwrap();
    warnings(&world, "convert world/map.sqlite store --to store");
    for line in [
        "relight store -o no/folder",
        "convert WORLD no/folder --to store --rules rules.toml --relight",
        "convert WORLD no/map.sqlite --to luanti --table xyz --rules rules.toml --relight",
    ] {
        assert_refused(&world, line, "\"exile\"");
    }
    warnings(&world, "convert WORLD defined --to store --nodes nodes.toml");
    warnings(&world, "relight defined --dry-run");
}

#[test]
fn a_converted_world_keeps_its_definitions() {
    let world = place();
    let other = "--to luanti --mapping mapping.toml --nodes nodes.toml";
    let ruled = "--to luanti --rules rules.toml --nodes nodes.toml";
    for line in [
        format!("convert save a {other}"),
        format!("convert save b {other} --table xyz"),
        format!("convert save shard {other} --shard 1/1"),
        "merge save shard -o c".into(),
        format!("convert WORLD d {ruled}"),
        format!("convert WORLD e {ruled} --table xyz"),
        "convert WORLD store --to store --nodes nodes.toml".into(),
        "convert store f --to luanti".into(),
    ] {
        warnings(&world, &line);
    }
    for name in ["a", "b", "c", "d", "e", "f"] {
        let made = world.beside(name);
        assert_eq!(fs::read_to_string(made.path().join(NODES_FILE)).unwrap(), NODES, "{name}");
        assert_undoubted(&made, "relight WORLD");
    }
}

#[test]
fn no_unknown_node_is_not_an_all_clear_without_fresh_definitions() {
    let world = place();
    let count = |world: &World| warnings(world, "count WORLD --unknown");
    assert!(count(&world).contains("nodes-mod"));
    assert_undoubted(&world, "relight WORLD");
    fs::write(world.path().join("world.mt"), format!("{WORLD_MT}load_mod_technic = true\n"))
        .unwrap();
    assert_doubted(&world, "relight WORLD", "the world has mods");

    let file = world.path().join(NODES_FILE);
    fs::write(&file, NODES).unwrap();
    assert_eq!(count(&world), "");
    warnings(&world, "compact WORLD -o fresh");
    assert_eq!(count(&world.beside("fresh")), "");

    backdate(&file);
    assert!(count(&world).contains("world.mt\" is newer"));
    assert_doubted(&world, "replace WORLD default:dirt=air --relight", "is newer");
    assert_undoubted(&world, "replace WORLD default:dirt=air");
    warnings(&world, "compact WORLD -o stale");
    assert!(count(&world.beside("stale")).contains("is newer"));

    backdate(&world.path().join("world.mt"));
    backdate(&file);
    assert_eq!(count(&world), "");
    fs::create_dir(world.path().join("worldmods")).unwrap();
    assert!(count(&world).contains("worldmods\" is newer"));
}
