//! Light and groups never use the definitions of another game.

use std::fs::{self, File};
use std::path::Path;
use std::time::{Duration, SystemTime};

use voxherd_tests::run::Run;
use voxherd_tests::world::{Snapshot, WORLD_MT};
use voxherd_tests::{Block, Table, World};

use crate::warnings::kit::command;
use crate::warnings::saves::{Build, Save};
use crate::warnings::writer::Era;
use crate::warnings::{assert_doubted, assert_undoubted, warnings};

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

#[test]
fn a_new_world_folder_does_not_turn_another_game_into_minetest_game() {
    let world = place();
    fs::write(world.path().join("world.mt"), "gameid = exile\n").unwrap();
    for line in [
        "convert world/map.sqlite store --to store",
        "convert store a --to luanti",
        "convert world/map.sqlite b --to luanti --table xyz",
        "convert save blocks --to store",
        "convert blocks c --to luanti",
    ] {
        warnings(&world, line);
    }
    assert_refused(&world, "relight a --in-place", "\"exile\"");
    assert_refused(&world, "relight b --in-place", "\"exile\"");
    assert_refused(&world, "relight c --in-place", "Minecraft's blocks");
}

#[test]
fn definitions_pass_through_a_store_that_keeps_no_files() {
    let world = place();
    fs::write(world.path().join(NODES_FILE), NODES).unwrap();
    for (name, source) in [("a", "save --nodes nodes.toml"), ("b", "world/map.sqlite")] {
        warnings(&world, &format!("convert {source} {name}-store --to store"));
        warnings(&world, &format!("convert {name}-store {name} --to luanti"));
        let made = world.beside(name);
        assert_eq!(fs::read_to_string(made.path().join(NODES_FILE)).unwrap(), NODES, "{name}");
        assert_undoubted(&made, "relight WORLD");
    }
}

#[test]
fn a_store_has_the_doubts_of_the_world_that_it_was_made_from() {
    let world = place();
    fs::write(world.path().join("world.mt"), format!("{WORLD_MT}load_mod_technic = true\n"))
        .unwrap();
    warnings(&world, "convert WORLD undefined --to store");
    assert_doubted(&world.beside("undefined"), "relight WORLD", "the world has mods");

    let file = world.path().join(NODES_FILE);
    fs::write(&file, NODES).unwrap();
    warnings(&world, "convert WORLD fresh --to store");
    assert_eq!(warnings(&world, "count fresh --unknown"), "");
    backdate(&file);
    warnings(&world, "convert WORLD stale --to store");
    assert!(warnings(&world, "count stale --unknown").contains("world.mt\" is newer"));
    warnings(&world, "convert stale renewed --to store --nodes nodes.toml");
    assert_eq!(warnings(&world, "count renewed --unknown"), "");
}

#[test]
fn prune_doubts_that_it_knows_the_old_names_of_what_it_keeps() {
    let world = place();
    let line = "prune WORLD --keep default:dirt";
    fs::write(world.path().join("map_meta.txt"), "chunksize = 5\n[end_of_params]\n").unwrap();
    assert_undoubted(&world, line);
    fs::write(world.path().join("world.mt"), format!("{WORLD_MT}load_mod_technic = true\n"))
        .unwrap();
    assert_doubted(&world, line, "the world has mods");
    fs::write(world.path().join("world.mt"), "gameid = exile\n").unwrap();
    assert_doubted(&world, line, "old name");
}

#[test]
fn no_impossible_name_reaches_luanti_from_a_store() {
    let world = place();
    warnings(&world, "convert WORLD store --to store");
    world.file("slip.toml", "[[worker]]\nname = 'w'\nreplace = { '*:dirt' = 'default:stone ' }");
    assert_refused(&world, "convert store out --to luanti --rules slip.toml", "\"default:stone \"");
}
