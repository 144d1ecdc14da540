//! Slips of the hand: what is refused, what is a warning, and what `--strict` makes of it.

use voxherd_tests::block::Metadata;
use voxherd_tests::run::Run;
use voxherd_tests::{Block, Table, World};

use crate::warnings::kit::{command, refuse};
use crate::warnings::{assert_doubted, assert_undoubted, warnings};

/// Dirt, with a chest of apples, an empty furnace, and a ladder under its old and its new name.
fn world() -> World {
    let mut block = Block::filled(29, "default:dirt")
        .with([1, 0, 0], "default:chest")
        .with([2, 0, 0], "default:furnace")
        .with([3, 0, 0], "default:ladder")
        .with([4, 0, 0], "default:ladder_wood");
    block.metadata = vec![(1, Metadata::chest(&["default:apple 5"])), (2, Metadata::chest(&[]))];
    World::new(Table::Pos, [([0; 3], block)])
}

#[test]
fn a_target_that_cannot_be_a_name_is_refused() {
    let world = world();
    for target in [">default:sand", "“default:sand”", "=a:b", "a:b,c:d", "a::b", "a:", ":b", "a.b"]
    {
        for more in ["", "--items", "--items-only"] {
            refuse(
                &world,
                &format!("replace WORLD default:dirt={target} {more}"),
                1,
                &["cannot be a name"],
            );
        }
    }
    refuse(&world, "replace WORLD default:*=>new:*", 1, &["cannot be a name"]);
    let rules = "[[worker]]\nname = 'w'\nreplace = { air = 'air' }\n\
        move = { replace = { 'default:dirt' = 'a b' }, to = ['below'] }";
    world.file("r.toml", rules);
    for line in [
        "apply WORLD r.toml -o out",
        "apply WORLD r.toml --shard 1/1 -o out",
        "convert WORLD out --to luanti --table xyz --rules r.toml",
    ] {
        command(&world, line).current_dir(world.scratch()).run().exits(1).complains(&["\"a b\""]);
    }

    world.file("n.toml", "[nodes]\n'odd:1.5' = {}");
    assert_undoubted(&world, "replace WORLD default:dirt=odd:1.5 --nodes n.toml");
}

#[test]
fn a_target_that_the_game_lacks_is_a_doubt() {
    let world = world();
    for (pair, words) in [
        ("default:dirt=default:snad", "the nearest is \"default:sand\""),
        ("default:dirt=Default:sand", "the nearest is \"default:sand\""),
        ("default:dirt=permafrost", "the nearest is \"default:permafrost\""),
        ("default:di*=default:du*", "no node \"default:durt\""),
    ] {
        assert_doubted(&world, &format!("replace WORLD {pair}"), words);
    }
    assert_undoubted(&world, "replace WORLD default:dirt=default:sand");
    // A source that matches nothing changes nothing, so it is no doubt.
    assert!(
        warnings(&world, "replace WORLD a:b=air --strict --dry-run").contains("matched nothing")
    );
}

#[test]
fn a_doubt_is_shown_before_the_work_begins() {
    let world = world();
    let mut line = command(&world, "replace WORLD default:dirt=default:snad -o");
    let said = line.arg(world.scratch().join("no/folder")).run().exits(1).stderr;
    assert!(said.starts_with("warning: the game has no node"), "{said}");
}

#[test]
fn a_strict_merge_refuses_what_its_shards_warned_of() {
    let world = world();
    let rules = world.file("r.toml", "[[worker]]\nname = 'w'\nreplace = { '*:dirt' = '*:durt' }");
    let shard = world.scratch().join("shard");
    warnings(&world, &format!("apply WORLD {} --shard 1/1 -o shard", rules.display()));
    assert_doubted(&world, &format!("merge WORLD {}", shard.display()), "default:durt");
}

#[test]
fn stacks_that_are_about_to_be_deleted_are_a_doubt() {
    let world = world();
    for line in [
        "replace WORLD default:apple= --items-only",
        "replace WORLD default:apple=air --items",
        "clear metadata WORLD default:chest",
        "replace WORLD default:chest=air --clear-metadata",
    ] {
        assert_doubted(&world, line, "stacks");
    }
    warnings(&world, "convert WORLD store --to store");
    let store = world.beside("store");
    // Opening a store to write renews its roots, so its bytes cannot show that nothing changed.
    let line = "replace WORLD default:chest=air --clear-metadata";
    command(&store, &format!("{line} --strict --in-place")).run().exits(1).complains(&["stacks"]);
    assert!(warnings(&store, &format!("{line} --dry-run")).contains("stacks"));
    assert_undoubted(&store, "replace WORLD default:furnace=air --clear-metadata");
    for line in [
        "replace WORLD default:apple=default:stick --items-only",
        "replace WORLD default:dirt=air --items",
        "replace WORLD default:furnace=air --clear-metadata",
        "clear metadata WORLD default:furnace",
    ] {
        assert_undoubted(&world, line);
    }
    assert_doubted(&world, "clear blocks WORLD default:chest", "parts of mapchunks");
}

#[test]
fn a_node_that_is_stored_under_an_alias_is_named() {
    let world = world();
    for line in [
        "replace WORLD default:ladder_wood=air --dry-run",
        "replace WORLD default:ladder_*=air --area 0,0,0:9,9,9 --dry-run",
        "replace WORLD default:ladder_wood=default:ladder_steel --items --dry-run",
        "clear blocks WORLD default:ladder_wood --dry-run",
        "find WORLD default:ladder_wood",
    ] {
        assert!(warnings(&world, line).contains("old name \"default:ladder\""), "{line}");
    }
    assert_undoubted(&world, "replace WORLD default:ladder*=air");
    assert_undoubted(&world, "replace WORLD default:dirt=default:ladder");
}

#[test]
fn a_fill_says_how_many_blocks_are_not_stored() {
    let world = world();
    let area = "--area 0,0,0:31,31,16";
    let expected = "7 of the area's 8 mapblocks are not stored";
    assert!(warnings(&world, &format!("replace WORLD *=air {area} --dry-run")).contains(expected));
    assert_undoubted(&world, &format!("replace WORLD default:dirt=air {area}"));
    assert_undoubted(&world, "replace WORLD *=air --area 0,0,0:15,15,15");

    world.file("r.toml", "[[worker]]\nname = 'w'\nreplace = { '*' = 'air' }");
    for index in 1..=2 {
        warnings(&world, &format!("apply WORLD r.toml {area} --shard {index}/2 -o {index}"));
    }
    assert!(warnings(&world, "merge WORLD 1 2 --dry-run").contains(expected));
}

#[test]
fn a_spelling_hint_is_near_or_absent() {
    let world = world();
    assert!(
        warnings(&world, "find WORLD default:drit").contains("nearest node is \"default:dirt\"")
    );
    assert_eq!(warnings(&world, "find WORLD default:lava"), "\"default:lava\" matched nothing\n");
}

#[test]
fn only_the_worker_that_may_match_nothing_is_not_warned_of() {
    let world = world();
    let rules = "[[worker]]\nname = 'a'\nmay_match_nothing = true\nreplace = { 'x:a' = 'air' }\n\
        [[worker]]\nname = 'b'\nreplace = { 'y:bbbbb' = 'air' }";
    world.file("r.toml", rules);
    let expected = "worker \"b\": \"y:bbbbb\" matched nothing\n";
    assert_eq!(warnings(&world, "apply WORLD r.toml --dry-run"), expected);
}

#[test]
fn the_labels_of_a_worker_that_is_switched_off_do_not_count() {
    let world = world();
    let rules = "tags = ['t']\nparams = { on = 'no' }\n\
        [[worker]]\nname = 'a'\nenabled_when = { on = 'yes' }\nneeded_labels = 't'\nadd_labels = 't'\n\
        replace = { 'default:dirt' = 'air' }\n\
        [[worker]]\nname = 'b'\nenabled_when = { on = 'no' }\nreplace = { 'default:dirt' = 'air' }";
    let rules = world.file("r.toml", rules);
    assert_undoubted(&world, "apply WORLD r.toml");
    refuse(
        &world,
        &format!("apply WORLD {} --set on=yes", rules.display()),
        1,
        &["--ignore-labels"],
    );
}
