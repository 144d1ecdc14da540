//! Worlds with players, and looks at their undo records.

use std::fs;
use std::path::{Path, PathBuf};

use rusqlite::Connection;
use serde_json::Value;
use voxherd_tests::block::{Metadata, index};
use voxherd_tests::run::Run;
use voxherd_tests::{Block, Pos, Table, World, voxherd};

use crate::upkeep::kit::command;

/// Luanti's tables, without what no job reads.
pub const PLAYER_TABLES: &str = "\
    CREATE TABLE player_inventories (player TEXT NOT NULL, inv_id INT NOT NULL, inv_width INT, \
        inv_name TEXT NOT NULL, inv_size INT, PRIMARY KEY (player, inv_id));
    CREATE TABLE player_inventory_items (player TEXT NOT NULL, inv_id INT NOT NULL, \
        slot_id INT NOT NULL, item TEXT NOT NULL, PRIMARY KEY (player, inv_id, slot_id));
    INSERT INTO player_inventories VALUES ('ann', 0, 0, 'main', 3), ('ann', 1, 3, 'craft', 1), \
        ('o''b', 0, 0, 'main', 1);
    INSERT INTO player_inventory_items VALUES ('ann', 0, 0, 'a:stone 9'), ('ann', 0, 1, ''), \
        ('ann', 0, 2, 'b:pick 1 300 \"\\u0001k\\u0002v\\u0003\"'), ('ann', 1, 0, 'a:stone'), \
        ('o''b', 0, 0, 'a:dirt 2')";
pub const PLAYER_ITEMS: &str =
    "SELECT item FROM player_inventory_items ORDER BY player, inv_id, slot_id";
pub const PICK: &str = r#"b:pick 1 300 "\u0001k\u0002v\u0003""#;
/// It changes a node, a chest, and both players.
pub const ITEM_JOB: &str = "replace WORLD a:stone=a:rock a:dirt= b:pick=b:axe --items --players";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Players {
    Sqlite,
    Files,
}

/// Air over stone, with a chest at 1,8,1.
pub fn yard() -> Block {
    let mut block = Block::filled(29, "air").with([0; 3], "a:stone");
    (0..4096).filter(|cell| cell / 16 % 16 < 8).for_each(|cell| block.ids[cell] = 1);
    with_chest(block, [1, 8, 1], &["a:stone 5", "a:gold 7"])
}

pub fn with_chest(block: Block, cell: Pos, stacks: &[&str]) -> Block {
    let mut block = block.with(cell, "a:chest");
    block.metadata.retain(|entry| usize::from(entry.0) != index(cell));
    block.metadata.push((index(cell) as u16, Metadata::chest(stacks)));
    block
}

/// Three yards in a row, and two players.
pub fn world_with(players: Players) -> World {
    let world = World::new(Table::Pos, (0..3).map(|x| ([x, 0, 0], yard())));
    if players == Players::Sqlite {
        players_database(&world).execute_batch(PLAYER_TABLES).unwrap();
        return world;
    }
    fs::write(world.path().join("world.mt"), "gameid = minetest\nbackend = sqlite3\n").unwrap();
    fs::create_dir(world.path().join("players")).unwrap();
    let ann = format!(
        "List main 3\nWidth 0\nItem a:stone 9\nEmpty\nItem {PICK}\nEndInventoryList\n\
         List craft 1\nWidth 3\nItem a:stone\nEndInventoryList\n"
    );
    for (name, lists) in
        [("ann", &ann[..]), ("o'b", "List main 1\nItem a:dirt 2\nEndInventoryList\n")]
    {
        let text = format!(
            "hp = 20\nname = {name}\nnote = Item a:stone\nPlayerArgsEnd\n{lists}EndInventory\n"
        );
        fs::write(world.path().join("players").join(name), text).unwrap();
    }
    world
}

pub fn players_database(world: &World) -> Connection {
    Connection::open(world.path().join("players.sqlite")).unwrap()
}

/// What each slot of each player holds.
pub fn slots(world: &World) -> Vec<String> {
    if !world.path().join("players").exists() {
        let database = players_database(world);
        let mut query = database.prepare(PLAYER_ITEMS).unwrap();
        return query.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect();
    }
    let text = ["ann", "o'b"]
        .map(|name| fs::read_to_string(world.path().join("players").join(name)).unwrap());
    let slot = |line: &str| {
        line.strip_prefix("Item ").or((line == "Empty").then_some("")).map(str::to_owned)
    };
    text.concat().lines().filter_map(slot).collect()
}

/// Saves a block as a server does: with a new time, and in other bytes.
pub fn save(world: &World, [x, y, z]: Pos, block: Block) {
    let blob = Block { timestamp: block.timestamp.wrapping_add(60), ..block }.encode();
    let pos = (i64::from(z) * 4096 + i64::from(y)) * 4096 + i64::from(x);
    world.open().execute("REPLACE INTO blocks VALUES (?, ?)", (pos, blob)).unwrap();
}

/// Saves what `change` makes of a stored block.
pub fn play(world: &World, at: Pos, change: impl FnOnce(Block) -> Block) {
    save(world, at, change(world.blocks().remove(&at).unwrap()));
}

#[track_caller]
pub fn job(world: &World, line: &str) -> Value {
    command(world, line).arg("--in-place").json()
}

pub fn folder(world: &World) -> PathBuf {
    world.path().join("voxherd-undo")
}

/// The commands that can be taken back, the last first.
pub fn records(world: &Path) -> Vec<String> {
    let list = voxherd!("undo", world, "--list").json();
    let command = |record: &Value| record["command"].as_str().unwrap().to_owned();
    list["records"].as_array().unwrap().iter().map(command).collect()
}

/// Copies a file, or a folder with all that is in it.
pub fn copy_tree(from: &Path, to: &Path) {
    if from.is_file() {
        fs::copy(from, to).unwrap();
        return;
    }
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        copy_tree(&entry.path(), &to.join(entry.file_name()));
    }
}
