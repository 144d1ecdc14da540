//! An edit of a Minecraft world that meets damage, a large chunk, a running game or a kill.

use std::fs;

use voxherd_tests::random::Random;
use voxherd_tests::run::{Run, damaged};
use voxherd_tests::voxherd;

use crate::minecraft::kit::{Save, entity, floor, found, played, set_tag};
use crate::minecraft::parser::{chunks, stored};
use crate::minecraft::upkeep::village;
use crate::minecraft::writer::{Era, Nbt, compress, text};
use crate::undo::kit::job;
use crate::upkeep::kit::{command, edit, refuse};

const TO_DIRT: &str = "replace WORLD minecraft:stone=minecraft:dirt";
const SECTOR: usize = 4096;

#[test]
fn a_damaged_chunk_keeps_its_bytes_and_its_place_until_it_is_deleted() {
    let land = played(&floor([5, 1]), Era::Modern);
    let save = Save::of(&land);
    let path = save.path().join("region/r.0.0.mca");
    let mut file = fs::read(&path).unwrap();
    // The chunks 1 to 3: a broken stream, a wrong length, and a sector just beyond the end.
    file[3 * SECTOR + 20] ^= 0x55;
    file[4 * SECTOR] = 9;
    file[3 * 4 + 2] = 7;
    fs::write(&path, &file).unwrap();
    let grow = "[[worker]]\nname = 'w'\nchance = 0.5\nreplace = { air = 'minecraft:stone' }";
    let grow = format!("apply WORLD {}", save.world().file("grow.toml", grow).display());
    for line in [TO_DIRT, &grow] {
        assert_eq!(damaged(&edit(save.world(), line, 3)).len(), 3);
        let now = fs::read(&path).unwrap();
        assert!(
            now[4..16] == file[4..16]
                && now[3 * SECTOR..5 * SECTOR] == file[3 * SECTOR..5 * SECTOR]
        );
    }
    let check = || command(save.world(), "check WORLD --json").run().json();
    assert_eq!(damaged(&check()).len(), 3);
    command(save.world(), "compact WORLD --in-place")
        .run()
        .exits(0)
        .complains(&["stay as they are"]);
    assert_eq!(job(save.world(), "check WORLD --delete-damaged")["blocks_deleted"], 3);
    assert_eq!(chunks(&save.path().join("region")).len(), 2);
    job(save.world(), "undo WORLD");
    assert_eq!(damaged(&check()).len(), 3);
}

#[test]
fn a_large_chunk_moves_to_its_own_file_and_back() {
    let mut land = played(&floor([2, 1]), Era::Modern);
    let load = entity([1, 3, 1]).with("load", Nbt::Bytes(Random::new(1).bytes(600_000)));
    set_tag(&mut land, [0, 0], "block_entities", Nbt::List(vec![load.clone()]));
    let save = Save::of(&land);
    let own = save.path().join("region/c.0.0.mcc");
    job(save.world(), "copy WORLD --area 1,3,1:1,3,1 --offset 1,0,0");
    assert!(own.exists());
    job(save.world(), "replace WORLD *=minecraft:dirt --area 9,3,9:9,3,9");
    job(save.world(), "compact WORLD");
    assert_eq!(chunks(&save.path().join("region"))[&[0, 0]].block_entities().len(), 2);
    let region = save.path().join("region/r.0.0.mca");
    voxherd!("replace", region, "air=minecraft:dirt", "-o", save.beside("one.mca").path())
        .run()
        .exits(1)
        .complains(&["name the folder"]);
    job(save.world(), "replace WORLD *=air --area 2,3,1:2,3,1");
    assert!(!own.exists());
    assert_eq!(
        chunks(&save.path().join("region"))[&[0, 0]].block_entities(),
        std::slice::from_ref(&load)
    );
    job(save.world(), "undo WORLD");
    assert!(own.exists());

    let mut land = played(&floor([1, 1]), Era::Spanning);
    set_tag(&mut land, [0, 0], "Level/TileEntities", Nbt::List(vec![load]));
    set_tag(&mut land, [0, 0], "DataVersion", Nbt::Int(1976));
    refuse(Save::of(&land).world(), "copy WORLD --area 1,3,1:1,3,1 --offset 1,0,0", 1, &["1.15"]);
}

#[test]
fn every_type_of_compression_is_edited_and_undone() {
    let save = Save::empty();
    let land = played(&floor([4, 1]), Era::Modern);
    save.add_stored(
        "region",
        land.iter().map(|(&at, chunk)| (at, compress(at[0] as u8 + 1, &chunk.encode()))),
    );
    let before = stored(&save.path().join("region"));
    assert_eq!(job(save.world(), TO_DIRT)["cells_changed"], 1024);
    assert!(found(save.path(), &[]).values().all(|block| block == "dirt"));
    job(save.world(), "undo WORLD");
    assert!(stored(&save.path().join("region")) == before);
}

#[cfg(unix)]
#[test]
fn a_world_whose_session_lock_is_held_is_refused() {
    use rustix::fs::{FlockOperation, fcntl_lock};

    let save = village(Era::Modern);
    save.add("DIM1/region", &played(&floor([1, 1]), Era::Modern));
    let before = stored(&save.path().join("region"));
    let lock = fs::File::options().write(true).open(save.file("session.lock", "☃")).unwrap();
    fcntl_lock(&lock, FlockOperation::LockExclusive).unwrap();
    for inner in ["", "DIM1", "region/r.0.0.mca"] {
        let replace = || {
            voxherd!(
                "replace",
                save.path().join(inner).components().as_path(),
                "minecraft:stone=air"
            )
        };
        replace().arg("--in-place").run().exits(1).complains(&["session.lock"]);
        replace()
            .arg("-o")
            .arg(save.beside("out").path())
            .run()
            .exits(1)
            .complains(&["session.lock"]);
        replace().arg("--dry-run").json();
    }
    assert!(stored(&save.path().join("region")) == before);
    job(save.world(), &format!("{TO_DIRT} --force"));
    drop(lock);
    job(save.world(), "undo WORLD");
}

#[cfg(unix)]
#[test]
fn an_output_never_writes_through_a_link_to_the_sources_regions() {
    let save = village(Era::Modern);
    let real = save.beside("regions");
    fs::rename(save.path().join("region"), real.path()).unwrap();
    std::os::unix::fs::symlink(real.path(), save.path().join("region")).unwrap();
    let before = stored(real.path());
    command(save.world(), TO_DIRT)
        .arg("-o")
        .arg(save.beside("out").path())
        .run()
        .exits(1)
        .complains(&["outside the folder"]);
    assert!(stored(real.path()) == before);
    assert_eq!(job(save.world(), TO_DIRT)["cells_changed"], 2048);
}

/// Journal format 1, of a job that was killed when it had replaced two regions of three.
#[test]
fn a_reader_says_that_a_job_was_killed_and_the_next_writer_takes_it_back() {
    let version = |block| {
        let save = Save::of(&played(
            floor([1, 1]).set([600, 0, 0], block).set([1100, 0, 0], block).set([0; 3], block),
            Era::Modern,
        ));
        [0, 1, 2].map(|x| fs::read(save.path().join(format!("region/r.{x}.0.mca"))).unwrap())
    };
    let [old, new, played_on] = ["stone", "dirt", "bricks"].map(version);
    let save = Save::empty();
    let mut files = Vec::new();
    for (x, now) in [&new, &played_on, &old].into_iter().enumerate() {
        save.file(&format!("region/r.{x}.0.mca"), &now[x]);
        save.file(&format!("region/.voxherd-pending/old/r.{x}.0.mca"), &old[x]);
        let (bytes, crc) = (new[x].len(), crc32fast::hash(&new[x]));
        files.push(format!(r#"{{"folder":0,"name":"r.{x}.0.mca","region":[{x},0],"is_added":false,"new":[{bytes},{crc}]}}"#));
    }
    save.file("region/.voxherd-pending/new/r.2.0.mca", &new[2]);
    let journal = format!(r#"{{"format":1,"files":[{}]}}"#, files.join(","));
    save.file("region/.voxherd-pending/journal", journal.replace("r.1.0", "../r.1.0"));
    command(save.world(), "compact WORLD --in-place")
        .run()
        .exits(1)
        .complains(&["journal", "other folders"]);
    save.file("region/.voxherd-pending/journal", journal);

    let snapshot = voxherd_tests::world::Snapshot::of(save.path());
    for line in ["count WORLD", "diff WORLD WORLD", &format!("{TO_DIRT} --dry-run")] {
        command(save.world(), line).run().exits(0).complains(&["killed"]);
    }
    command(save.world(), TO_DIRT)
        .arg("-o")
        .arg(save.beside("out").path())
        .run()
        .exits(1)
        .complains(&["killed"]);
    snapshot.assert_unchanged();
    command(save.world(), "compact WORLD --in-place")
        .run()
        .exits(0)
        .complains(&["undone", "r.1.0.mca"]);
    let read = |name: &str| fs::read(save.path().join("region").join(name)).unwrap();
    assert!([read("r.0.0.mca"), read("r.1.0.mca.voxherd.backup"), read("r.2.0.mca")] == old);
    assert!(read("r.1.0.mca") == played_on[1]);
    assert!(!save.path().join("region/.voxherd-pending").exists());
}

#[test]
fn the_mobs_of_a_world_are_never_deleted_as_damage() {
    let save = village(Era::Modern);
    let mobs = save.path().join("entities");
    let before = stored(&mobs);
    voxherd!("check", mobs, "--delete-damaged", "--in-place").run().exits(3);
    assert!(stored(&mobs) == before);
}

#[test]
fn what_a_job_would_lose_is_a_doubt() {
    let mut land =
        played(floor([1, 1]).set([1, 4, 1], "oak_sign").set([2, 4, 1], "red_bed"), Era::Modern);
    let sign = entity([1, 4, 1]).with("front_text/messages", Nbt::List(vec![text("hello")]));
    let bed = entity([2, 4, 1])
        .with("id", text("minecraft:bed"))
        .with("components", Nbt::Compound(Vec::new()));
    set_tag(&mut land, [0, 0], "block_entities", Nbt::List(vec![sign, bed]));
    let save = Save::of(&land);
    for (line, cause) in [
        ("replace WORLD minecraft:oak_sign=air", "what some blocks hold"),
        ("copy WORLD --area 1,3,1:1,3,1 --offset 0,1,0", "what some blocks hold"),
        ("copy WORLD --area 0,3,0:0,3,0 --offset 0,253,0", "above or below"),
        ("copy WORLD --area 0,3,0:0,3,0 --offset 0,-9000,0", "above or below"),
        ("copy WORLD --area 0,3,0:0,3,0 --offset 100000,0,0", "lacks them"),
    ] {
        refuse(save.world(), &format!("{line} --strict"), 1, &[cause]);
    }
    refuse(save.world(), "copy WORLD --area 0,0,0:5,5,5 --invert --mirror x", 2, &["--invert"]);
    job(save.world(), "replace WORLD minecraft:red_bed=air --strict");
    job(save.world(), "copy WORLD --area 0,3,0:0,255,0 --offset 0,20,0 --strict");
}
