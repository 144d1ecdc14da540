//! Mapblocks, land claims, mod storage, shards, and Subspace's one limit.

use std::fs;
use std::process::Command;

use rusqlite::Connection;
use voxherd_storage::ChunkId;
use voxherd_tests::block::Metadata;
use voxherd_tests::cells::between;
use voxherd_tests::run::damaged;
use voxherd_tests::{Block, Outcome, Table, World, voxherd};

use crate::limits::{MIB, assert_limit, capped, is_taken, list, padded, stone_world};

#[test]
#[ignore = "slow"]
fn a_mapblock_has_128_mebibytes() {
    let world = |filler: usize| {
        let (mut block, mut chest) = (Block::filled(29, "a:stone"), Metadata::chest(&["a:stone"]));
        // Luanti refuses one value of more than 64 MiB.
        let third = filler / 3;
        for (key, bytes) in [("a", third), ("b", third), ("c", filler - 2 * third)] {
            chest.fields.push((key.into(), vec![0; bytes], false));
        }
        block.metadata.push((0, chest));
        World::new(Table::Pos, [([0; 3], block)])
    };
    let blob = world(0).blobs().pop_first().unwrap().1.unwrap();
    let room = 128 * MIB - zstd::decode_all(&blob[1..]).unwrap().len();
    let commands = |world: &World| {
        [
            voxherd!("check", world.path(), "--json"),
            voxherd!("convert", world.path(), world.scratch().join("s"), "--to", "store", "--json"),
            voxherd!("replace", world.path(), "a:stone=a:rock", "--in-place", "--json"),
        ]
    };
    let (at, past) = (world(room), world(room + 1));
    commands(&at).into_iter().for_each(|command| drop(is_taken(command)));
    for command in commands(&past) {
        assert_eq!(damaged(&capped(command).exits(3).json())[&[0; 3]], "unsupported");
    }

    let nearly = world(room - MIB);
    is_taken(voxherd!("replace", nearly.path(), "a:stone=a:rock", "--items", "--in-place"));

    // Bytes after the timers, which are not compressed.
    for (bytes, status) in [(128 * MIB, 0), (128 * MIB + 1, 3)] {
        let mut blob = Block::filled(28, "a:stone").encode();
        blob.resize(bytes, 0);
        let world = World::of_blobs(Table::Pos, [([0; 3], Some(blob))]);
        capped(voxherd!("replace", world.path(), "a:stone=air", "--in-place")).exits(status);
    }
}

/// A few bytes in the map stand for each, and together they are more than the cap.
#[test]
#[ignore = "slow"]
fn large_mapblocks_are_not_held_together() {
    let (mut block, mut book) = (Block::filled(29, "a:stone"), Metadata::chest(&["a:stone"]));
    book.fields.push((b"text".into(), vec![0; 10 * MIB], false));
    block.metadata.push((0, book));
    let blob = Some(block.encode());
    let places = between([0; 3], [7, 3, 3]);
    let world = World::of_blobs(Table::Pos, places.map(|at| (at, blob.clone())));
    let (path, store) = (world.path(), world.scratch().join("store"));
    let copy = |offset| voxherd!("copy", path, "--area", "0,0,0:127,63,63", "--offset", offset);
    for mut command in [
        voxherd!("replace", path, "a:stone=a:rock", "--items", "--relight"),
        voxherd!("set-metadata", path, "owner=alice", "a:stone"),
        voxherd!("clear", "metadata", path, "a:stone"),
        voxherd!("prune", path, "--keep", "a:stone"),
        copy("16,0,0"),
        copy("1,1,1"),
    ] {
        command.arg("--dry-run");
        is_taken(command);
    }
    is_taken(voxherd!("convert", path, store, "--to", "store"));
    is_taken(voxherd!("convert", store, world.scratch().join("back"), "--to", "luanti"));
    let back = world.beside("back").blobs();
    assert_eq!(back.len(), 128);
    assert!(back.into_values().all(|blob| Block::decode(&blob.unwrap()) == block));
}

#[test]
fn a_subspace_map_has_64_mebibytes() {
    let world = World::without_map();
    let count = |bytes| voxherd!("count", world.file("big.lvl", vec![0; bytes]));
    assert_limit(64 * MIB, "64 MiB", count);
}

fn prune(world: &World, claims: &str) -> Command {
    fs::write(world.path().join("areas.dat"), claims).unwrap();
    voxherd!("prune", world.path(), "--keep", "a:stone", "--dry-run")
}

const CORNERS: &str = "pos1={x=1,y=1,z=1},pos2={x=2,y=2,z=2},";

#[test]
fn a_lua_table_nests_64_deep_and_a_claim_has_64_keys() {
    let world = stone_world();
    let claim = |more: String| prune(&world, &format!("return {{{{{CORNERS}{more}}}}}"));
    assert_limit(64, "64 levels", |depth| claim("{".repeat(depth - 1) + &"}".repeat(depth - 1)));
    assert_limit(64, "entry 1", |keys| claim("a=1,".repeat(keys - 2)));
    let deep = "[".repeat(MIB) + &"]".repeat(MIB);
    is_taken(prune(&world, &format!(r#"[{{"a":{deep},"pos1":[1,1,1],"pos2":[2,2,2]}}]"#)));
}

#[test]
#[ignore = "slow"]
fn claims_have_64_mebibytes_and_four_million_lua_values() {
    let world = stone_world();
    let claim = r#"{"pos1":{"x":1,"y":1,"z":1},"pos2":{"x":2,"y":2,"z":2}},"#;
    for item in [claim, "null,"] {
        let start = format!("[{}null]", item.repeat((64 * MIB - 6) / item.len()));
        assert_limit(64 * MIB, "64 MiB", |bytes| prune(&world, &padded(&start, ' ', bytes)));
    }
    // The list, the claim, its corners, their numbers, and a table of the rest.
    for (item, values) in [("1,", 1), ("{{{{a='x'}}}},", 5)] {
        assert_limit(4_000_000, "4,000,000", |all| {
            let rest = item.repeat((all - 11) / values) + &"1,".repeat((all - 11) % values);
            prune(&world, &format!("return {{{{{CORNERS}{{{rest}}}}}}}"))
        });
    }
}

/// Converts a world whose mod storage holds these keys besides the version, in both back ends.
fn with_storage(entries: impl Iterator<Item = (String, String)> + Clone) -> [Outcome; 2] {
    let entries = entries.chain([("shepherd_db_version".into(), "1".into())]);
    let [files, database] = [stone_world(), stone_world()];
    let pairs = entries.clone().map(|(key, value)| format!("{key:?}:{value:?}"));
    fs::create_dir(files.path().join("mod_storage")).unwrap();
    let json = format!("{{{}}}", Vec::from_iter(pairs).join(","));
    fs::write(files.path().join("mod_storage/mapchunk_shepherd"), json).unwrap();
    fs::write(files.path().join("world.mt"), "mod_storage_backend = files").unwrap();

    let db = Connection::open(database.path().join("mod_storage.sqlite")).unwrap();
    let start = "PRAGMA synchronous = OFF; BEGIN; CREATE TABLE entries (modname, key, value)";
    db.execute_batch(start).unwrap();
    let mut insert = db.prepare("INSERT INTO entries VALUES ('mapchunk_shepherd', ?, ?)").unwrap();
    entries.for_each(|entry| _ = insert.execute(entry).unwrap());
    db.execute_batch("COMMIT").unwrap();
    [files, database].map(|world| {
        is_taken(voxherd!(
            "convert",
            world.path(),
            world.scratch().join("s"),
            "--to",
            "store",
            "--json"
        ))
    })
}

#[track_caller]
fn assert_labels(outcomes: [Outcome; 2], labels: usize, warning: &str) {
    for outcome in outcomes {
        assert_eq!(outcome.json()["labels"], labels, "{outcome:?}");
        assert_eq!(outcome.stderr.contains("not read"), !warning.is_empty(), "{outcome:?}");
        outcome.complains(&[warning]);
    }
}

fn labelled(x: usize, tags: std::ops::Range<usize>) -> (String, String) {
    let chunk = ChunkId::new(x as i32 % 2000, 0, x as i32 / 2000);
    let labels = list(tags.len(), |tag| format!("{{'{}',1}},", tags.start + tag));
    (chunk.key(), format!("return {{{labels}}}"))
}

#[test]
fn shepherds_labels_have_1024_tags() {
    let chunks = |tags: &[std::ops::Range<usize>]| {
        with_storage(tags.iter().cloned().enumerate().map(|(x, tags)| labelled(x, tags)))
    };
    assert_labels(chunks(&[0..1024, 5..6]), 1025, "");
    assert_labels(chunks(&[0..1024, 1024..1025]), 0, "1,024");
    assert_labels(chunks(&[0..1025, 5..6]), 1, "no list of labels");
}

#[test]
#[ignore = "slow"]
fn mod_storage_has_four_million_keys_and_256_mebibytes() {
    let keys = |count: usize| with_storage((1..count).map(|key| (key.to_string(), String::new())));
    assert_labels(keys(4_000_000), 0, "");
    assert_labels(keys(4_000_001), 0, "4,000,000");
    let value =
        |bytes| with_storage([labelled(0, 0..1), ("k".into(), "v".repeat(bytes))].into_iter());
    assert_labels(value(256 * MIB - 100), 1, "");
    assert_labels(value(256 * MIB), 0, "256 MiB");
}

#[test]
#[ignore = "slow"]
fn a_shards_manifest_has_128_mebibytes() {
    let world = stone_world();
    let rules = world.file("rules.toml", "[[worker]]\nname = 'w'\nfind = 'a:stone'");
    let shard = world.scratch().join("shard");
    is_taken(voxherd!("apply", world.path(), rules, "--shard", "1/1", "-o", shard));
    let file = fs::read(&shard).unwrap();
    // It has no rows.
    let (magic, manifest) = file[..file.len() - 12].split_at(16);
    assert_limit(128 * MIB, "manifest", |bytes| {
        let mut end = padded(str::from_utf8(manifest).unwrap(), ' ', bytes).into_bytes();
        end.extend([bytes as u32, 0].map(u32::to_le_bytes).concat());
        end.extend(crc32fast::hash(&end).to_le_bytes());
        voxherd!("merge", world.path(), world.file("shard", [magic, &end].concat()), "--dry-run")
    });
}
