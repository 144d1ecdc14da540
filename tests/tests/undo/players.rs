//! Players' inventories, in SQLite and in files.

use std::fs;

use serde_json::json;
use voxherd_tests::run::Run;
use voxherd_tests::voxherd;
use voxherd_tests::world::Snapshot;

use crate::undo::kit::{ITEM_JOB, PICK, Players, job, players_database, slots, world_with};
use crate::upkeep::kit::{command, edit, refuse};

const BOTH: [Players; 2] = [Players::Sqlite, Players::Files];

#[test]
fn stacks_of_players_are_counted_found_changed_and_taken_back() {
    for world in BOTH.map(world_with) {
        let before = slots(&world);
        let untouched = Snapshot::of(world.path());
        let count = command(&world, "count WORLD --items --players").json();
        assert_eq!(
            count["items"],
            json!({ "a:stone": 25, "a:gold": 21, "a:dirt": 2, "b:pick": 1 })
        );
        assert_eq!(
            command(&world, "find WORLD a:dirt --items --players").json()["found"],
            json!([{ "player": "o'b", "list": "main", "slot": 1, "name": "a:dirt", "count": 2 }]),
        );
        untouched.assert_unchanged();

        let copy = world.beside("copy");
        command(&world, ITEM_JOB).arg("-o").arg(copy.path()).json();
        untouched.assert_unchanged();
        let report = edit(&world, ITEM_JOB, 0);
        assert_eq!(
            ["stacks_changed", "stacks_deleted", "players_changed"].map(|key| &report[key]),
            [6, 1, 2]
        );
        assert_eq!(slots(&world), ["a:rock 9", "", &PICK.replace("pick", "axe"), "a:rock", ""]);
        assert_eq!(slots(&copy), slots(&world));

        assert_eq!(edit(&world, "undo WORLD", 0)["stacks_changed"], 4);
        assert_eq!(slots(&world), before);
        job(&world, &ITEM_JOB.replace("--players", ""));
        assert_eq!(slots(&world), before);
    }
}

#[test]
fn a_file_keeps_every_other_byte() {
    let world = world_with(Players::Files);
    let [ann, backup] = ["ann", "ann.bak"].map(|name| world.path().join("players").join(name));
    let text = fs::read_to_string(&ann).unwrap();
    fs::write(&backup, &text).unwrap();
    job(&world, "replace WORLD b:pick=b:axe --items-only --players");
    assert_eq!(fs::read_to_string(&ann).unwrap(), text.replace("b:pick", "b:axe"));
    assert_eq!(fs::read_to_string(&backup).unwrap(), text);
    job(&world, "undo WORLD");
    assert_eq!(fs::read_to_string(&ann).unwrap(), text);
}

#[test]
fn a_slot_that_has_changed_since_stays_and_is_listed() {
    let world = world_with(Players::Sqlite);
    job(&world, ITEM_JOB);
    let pick_up = "UPDATE player_inventory_items SET item = 'a:gem' WHERE player = 'o''b'";
    players_database(&world).execute(pick_up, []).unwrap();
    let report = edit(&world, "undo WORLD", 0);
    assert_eq!(report["slots_kept"], json!([{ "player": "o'b", "list": "main", "slot": 1 }]));
    assert_eq!(slots(&world), ["a:stone 9", "", PICK, "a:stone", "a:gem"]);
}

#[test]
fn players_that_cannot_be_read_or_written_stop_the_whole_job() {
    let world = world_with(Players::Sqlite);
    let refusal = "CREATE TRIGGER t BEFORE UPDATE ON player_inventory_items WHEN old.player != 'ann' \
                   BEGIN SELECT raise(FAIL, 'not today'); END";
    players_database(&world).execute_batch(refusal).unwrap();
    let before = (world.blobs(), slots(&world));
    command(&world, ITEM_JOB)
        .arg("--in-place")
        .run()
        .exits(1)
        .complains(&["players.sqlite", "not today"]);
    assert!((world.blobs(), slots(&world)) == before);
    assert!(!world.path().join("voxherd-undo").exists());

    let world = world_with(Players::Files);
    refuse(&world, &format!("{ITEM_JOB} --area 0,0,0:9,9,9"), 2, &["--players", "--area"]);
    let ann = world.path().join("players/ann");
    let text = fs::read_to_string(&ann).unwrap();
    for (damaged, cause) in [
        (text[..text.len() - 30].to_owned(), "cut short"),
        (text.replace("PlayerArgsEnd", ""), "PlayerArgsEnd"),
        (text.replace('\n', "\r\n"), "line endings"),
    ] {
        fs::write(&ann, damaged).unwrap();
        refuse(&world, ITEM_JOB, 1, &["ann", cause]);
    }
    fs::write(world.path().join("world.mt"), "player_backend = leveldb\n").unwrap();
    refuse(&world, ITEM_JOB, 1, &["leveldb", "--migrate-players"]);
    let mut of_map = voxherd!(
        "replace",
        world.map(),
        "a=b",
        "--items",
        "--players",
        "-o",
        world.scratch().join("x")
    );
    of_map.run().exits(2).complains(&["folder"]);
}

#[test]
#[cfg(unix)]
fn a_copy_never_changes_players_that_it_shares_with_the_world() {
    let world = world_with(Players::Files);
    let [inside, outside] = [world.path(), world.scratch()].map(|folder| folder.join("players"));
    fs::rename(&inside, &outside).unwrap();
    std::os::unix::fs::symlink(&outside, &inside).unwrap();
    let before = Snapshot::of(world.scratch());
    command(&world, ITEM_JOB)
        .arg("-o")
        .arg(world.beside("copy").path())
        .run()
        .exits(1)
        .complains(&["share"]);
    before.assert_unchanged();
}
