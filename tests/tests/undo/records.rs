//! Where records lie, how much room they take, and which are refused.

use std::fs;

use voxherd_tests::random::Random;
use voxherd_tests::run::Run;
use voxherd_tests::world::Snapshot;
use voxherd_tests::{Table, World, voxherd};

use crate::undo::kit::{copy_tree, folder, job, records, yard};
use crate::upkeep::kit::{command, random_blocks, refuse};

const TO_DIRT: &str = "replace WORLD a:stone=a:dirt";
const TO_SAND: &str = "replace WORLD a:dirt=a:sand";

fn yards() -> World {
    World::new(Table::Pos, (0..3).map(|x| ([x, 0, 0], yard())))
}

#[test]
fn the_list_names_each_job_and_the_map_and_its_folder_share_it() {
    let world = yards();
    assert_eq!(records(world.path()), [""; 0]);
    job(&world, TO_DIRT);
    voxherd!("replace", world.map(), "a:*=b:*", "--in-place").json();
    let listed = records(world.path());
    assert!(listed[0].contains("'a:*=b:*'") && listed[1].contains("a:stone=a:dirt"), "{listed:?}");
    assert_eq!(records(&world.map()), listed);
    command(&world, "undo WORLD --list")
        .run()
        .exits(0)
        .says(&["ago: voxherd replace", "2 undo records"]);
    assert!(command(&world, "info WORLD").json()["undo_bytes"].as_u64() > Some(100));
}

#[test]
fn only_a_job_that_changes_the_world_itself_keeps_a_record() {
    let world = yards();
    let before = Snapshot::of(world.path());
    let out = world.beside("out");
    command(&world, TO_DIRT).arg("--dry-run").json();
    command(&world, TO_DIRT).arg("-o").arg(out.path()).json();
    job(&world, TO_SAND);
    before.assert_unchanged();
    job(&world, &format!("{TO_DIRT} --no-undo"));
    assert!(!folder(&world).exists() && !folder(&out).exists());
    refuse(&world, "undo WORLD", 1, &["nothing to undo"]);
    command(&world, "undo WORLD").run().exits(2).complains(&["--in-place"]);
}

#[test]
fn no_copy_has_the_records_and_undo_to_a_copy_leaves_them() {
    let world = yards();
    let before = world.blobs();
    job(&world, TO_DIRT);
    let snapshot = Snapshot::of(world.path());
    for (name, line) in [("a", TO_SAND), ("b", "compact WORLD"), ("c", "undo WORLD")] {
        command(&world, line).arg("-o").arg(world.beside(name).path()).json();
    }
    voxherd!("convert", world.path(), world.beside("d").path(), "--to", "store").json();
    assert!(world.beside("c").blobs() == before);
    snapshot.assert_unchanged();
    let all = Snapshot::of(world.scratch());
    assert!(all.names().iter().all(|name| !name.contains("undo") || name.starts_with("world")));
}

#[test]
fn the_oldest_records_go_first_and_a_job_that_has_no_room_runs_as_it_did() {
    let world = yards();
    job(&world, TO_DIRT);
    let one = fs::metadata(folder(&world).join("1.undo")).unwrap().len();
    for (pair, deletes) in [("a:dirt=a:sand", false), ("a:sand=a:clay", true)] {
        let report = job(&world, &format!("replace WORLD {pair} --undo-budget {}", one * 5 / 2));
        assert_eq!(report["warnings"].to_string().contains("older undo records"), deletes);
    }
    let listed = records(world.path());
    assert!(listed.len() == 2 && listed[1].contains("a:dirt=a:sand"), "{listed:?}");

    let mut large =
        command(&world, "replace WORLD air=a:ice --in-place --strict --undo-budget 0.2KiB");
    let outcome = large.run().exits(0).complains(&["--undo-budget", "cannot be undone"]);
    assert!(!outcome.stdout.contains("To take it back"));
    assert_eq!(&*world.cells()[&[9, 9, 9]].node, "a:ice");
    assert_eq!(records(world.path()), listed);
    assert_eq!(Snapshot::of(&folder(&world)).names(), ["2.undo", "3.later", "3.undo", "lock"]);

    refuse(&world, "undo WORLD --strict", 1, &["a later job kept no record"]);
    for _ in 0..2 {
        command(&world, "undo WORLD --in-place")
            .run()
            .exits(0)
            .complains(&["a later job kept no record"]);
    }
    let cells = world.cells();
    assert_eq!([&*cells[&[9, 9, 9]].node, &*cells[&[0; 3]].node], ["a:ice", "a:dirt"]);
    refuse(&world, &format!("{TO_DIRT} --undo-budget lots"), 2, &["500MiB"]);
}

#[test]
fn forget_drops_all_records_and_changes_no_block() {
    let world = yards();
    job(&world, TO_DIRT);
    job(&world, TO_SAND);
    let before = world.blobs();
    command(&world, "undo WORLD --forget --dry-run")
        .run()
        .exits(0)
        .says(&["Would delete 2 undo records"]);
    assert_eq!(records(world.path()).len(), 2);
    fs::write(folder(&world).join("intent"), "damaged").unwrap();
    refuse(&world, "replace WORLD air=a:ice", 1, &["intent", "--forget"]);
    command(&world, "undo WORLD --forget").run().exits(0).says(&["Deleted 2 undo records"]);
    assert!(!folder(&world).exists() && world.blobs() == before);
}

#[test]
fn a_record_with_any_byte_changed_or_cut_off_is_refused() {
    let world = yards();
    job(&world, TO_DIRT);
    let path = folder(&world).join("1.undo");
    let sound = fs::read(&path).unwrap();
    let ends = (0..20).chain(sound.len() - 12..sound.len());
    for at in ends.chain((20..sound.len()).step_by(41)) {
        let mut flipped = sound.clone();
        flipped[at] ^= 0x10;
        for bytes in [&flipped[..], &sound[..at]] {
            fs::write(&path, bytes).unwrap();
            refuse(&world, "undo WORLD", 1, &["undo record", "1.undo"]);
        }
    }
    fs::write(&path, [&sound[..12], &[2], &sound[13..]].concat()).unwrap();
    refuse(&world, "undo WORLD", 1, &["format 2", "later voxherd"]);
    assert!(command(&world, "undo WORLD --list").json()["records"][0]["error"].is_string());
}

#[test]
fn the_record_of_another_world_is_refused_and_that_of_a_moved_one_is_not() {
    let random_world =
        |seed| World::new(Table::Pos, random_blocks(&mut Random::new(seed), [0; 3], [2, 1, 1]));
    let world = random_world(1);
    let before = world.blobs();
    job(&world, "replace WORLD *=a:ice --area 0,0,0:47,3,3");

    let other = random_world(2);
    copy_tree(&folder(&world), &folder(&other));
    refuse(&other, "undo WORLD", 1, &["another world"]);

    let moved = world.beside("moved");
    copy_tree(world.path(), moved.path());
    fs::copy(other.map(), world.map()).unwrap();
    refuse(&world, "undo WORLD", 1, &["another world"]);
    fs::copy(moved.map(), world.map()).unwrap();
    fs::write(world.path().join("map_meta.txt"), "seed = 2\n[end_of_params]\n").unwrap();
    refuse(&world, "undo WORLD", 1, &["another world"]);
    job(&moved, "undo WORLD");
    assert!(moved.blobs() == before);
}

#[test]
fn a_store_keeps_its_records_beside_it_and_knows_its_own() {
    let world = yards();
    let [store, other] = ["store", "other"].map(|name| world.beside(name));
    for store in [&store, &other] {
        voxherd!("convert", world.path(), store.path(), "--to", "store").json();
        job(store, TO_DIRT);
    }
    let [own, others] =
        ["store", "other"].map(|name| world.scratch().join(format!("{name}.voxherd-undo")));
    copy_tree(&own, &others);
    refuse(&other, "undo WORLD", 1, &["another world"]);
    job(&store, "compact WORLD");
    assert_eq!(job(&store, "undo WORLD")["cells_changed"], 3 * 2048);
}

#[test]
#[cfg(unix)]
fn only_the_owner_of_the_world_can_read_a_record() {
    use std::os::unix::fs::{MetadataExt, chown};

    let world = yards();
    // Only root can give a folder away.
    let _ = chown(world.path(), Some(65534), None);
    command(&world, TO_DIRT).arg("--in-place").after_shell("umask 0").run().exits(0);
    for path in [folder(&world), folder(&world).join("1.undo")] {
        let file = fs::metadata(path).unwrap();
        assert_eq!(
            (file.mode() & 0o077, file.uid()),
            (0, fs::metadata(world.path()).unwrap().uid())
        );
    }
}

#[test]
fn a_job_goes_on_where_no_folder_for_records_can_be_made() {
    let world = yards();
    fs::write(folder(&world), "").unwrap();
    command(&world, TO_DIRT)
        .arg("--in-place")
        .run()
        .exits(0)
        .complains(&["no undo record can be kept"]);
    assert_eq!(&*world.cells()[&[0; 3]].node, "a:dirt");
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs the right to mount"]
fn a_job_that_fits_on_its_disk_only_without_a_record_keeps_none() {
    use voxherd_tests::mishap::{SmallDisk, large_world};

    let source = large_world(16);
    let size = fs::metadata(source.map()).unwrap().len();
    let disk = source.beside("disk");
    let _disk = SmallDisk::mount(disk.path(), size * 3);
    let world = source.beside("disk/world");
    copy_tree(source.path(), world.path());
    command(&world, TO_DIRT)
        .arg("--in-place")
        .run()
        .exits(0)
        .complains(&["no undo record can be kept"]);
    assert!(world.blocks().values().all(|block| block.node(0) == "a:dirt"));
    assert!(!folder(&world).exists());
}
