//! Compacting a store, and saving a backup while its writer goes on.

use std::fs;
use std::sync::Arc;

use voxherd::tools::SnapshotTools;
use voxherd::{Error, NodeId, StoreError, WorldOptions};
use voxherd_storage::store::{Disk, Part, Store};

use crate::store::crashes::Crashes;
use crate::store::files::files;
use crate::store::rich_fixture;
use crate::store::upgrade::{fixture, version};
use crate::support::{Contents, FakeDisk, Step, at, leaf};

fn compact(disk: &FakeDisk) -> Result<(), StoreError> {
    Store::compact(&(Arc::new(disk.clone()) as Arc<dyn Disk>), &|| true)
}

fn contents(disk: &FakeDisk) -> Contents {
    Contents::of(&disk.now().killed().open(&WorldOptions::new()).unwrap())
}

/// A store with free pages all through it.
fn churned(seed: u64) -> FakeDisk {
    let disk = FakeDisk::formatted(NodeId::AIR);
    let mut world = disk.open(&WorldOptions::new()).unwrap();
    let mut held = Vec::new();
    for step in Step::list(seed, 3) {
        step.run(&mut world).unwrap();
        held.push(world.snapshot());
    }
    disk
}

fn pages(disk: &FakeDisk) -> [usize; 2] {
    disk.lens().map(|len| len.div_ceil(4096))
}

#[test]
fn a_compacted_store_is_as_small_as_a_new_one_and_holds_the_same() {
    for disk in [churned(1), churned(2), fixture("store-v1"), fixture("store-v1-rich")] {
        let (before, old_pages) = (contents(&disk), pages(&disk));
        let fresh = FakeDisk::default();
        let world = disk.now().killed().open(&WorldOptions::new()).unwrap();
        world.save_to_disk(Arc::new(fresh.clone()), &|| true).unwrap();
        for _ in 0..2 {
            compact(&disk).unwrap();
            assert_eq!((contents(&disk), version(&disk)), (before.clone(), 2));
            assert_eq!(pages(&disk), pages(&fresh));
        }
        let [index, leaves] = pages(&disk);
        assert!(
            index + leaves < old_pages[0] + old_pages[1],
            "{index} + {leaves} of {old_pages:?}"
        );
    }
}

#[test]
fn the_power_may_fail_at_every_moment_of_compacting() {
    for disk in [churned(3), fixture("store-v1")] {
        let before = contents(&disk);
        disk.moments();
        compact(&disk).unwrap();
        let mut crashes = Crashes::new(WorldOptions::new(), 1, 30);
        disk.moments().iter().for_each(|moment| crashes.cut(moment, &[&before]));
    }
}

#[test]
fn the_disk_may_fill_at_every_write_of_compacting() {
    let start = churned(4);
    let before = contents(&start);
    for writes in 0.. {
        let disk = start.now().killed();
        disk.fill_after(writes);
        let result = compact(&disk);
        disk.make_room();
        assert_eq!(contents(&disk), before, "after {writes} writes");
        match result {
            Ok(()) => return assert!(writes > 20),
            Err(error) => assert!(matches!(error, StoreError::DiskFull { .. }), "{error}"),
        }
    }
}

#[test]
fn a_compaction_that_is_stopped_or_meets_damage_leaves_the_files_no_larger() {
    let disk = churned(5);
    let (before, old_pages) = (contents(&disk), pages(&disk));
    let left = std::cell::Cell::new(3);
    let go_on = || left.replace(left.get() - 1) > 0;
    let stopped = Store::compact(&(Arc::new(disk.clone()) as Arc<dyn Disk>), &go_on);
    assert!(matches!(stopped, Err(StoreError::Stopped)));
    assert!(contents(&disk) == before && pages(&disk) <= old_pages);

    compact(&disk).unwrap();
    let small = pages(&disk);
    disk.flip_bit(Part::Leaves, 0);
    assert!(matches!(compact(&disk), Err(StoreError::Damage(_))));
    assert_eq!(pages(&disk), small);
}

#[test]
fn a_backup_is_whole_while_the_writer_goes_on() {
    let (folder, backups) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let mut world = WorldOptions::new().memory(100 << 10).open(&folder).unwrap();
    std::thread::scope(|scope| {
        for (number, step) in Step::list(6, 6).into_iter().enumerate() {
            step.run(&mut world).unwrap();
            if number % 9 == 0 {
                let (snapshot, to) = (world.snapshot(), backups.path().join(number.to_string()));
                scope.spawn(move || {
                    snapshot.save_to(&to).unwrap();
                    let backup = WorldOptions::new().open_read_only(to).unwrap();
                    assert_eq!(backup.warnings(), [""; 0]);
                    assert_eq!(
                        Contents::of(&backup).without_names(),
                        Contents::of(&snapshot).without_names()
                    );
                });
            }
        }
    });
}

#[test]
fn a_backup_has_the_kept_files_and_is_no_more_readable() {
    let (folder, backup) = (rich_fixture::copy(), tempfile::tempdir().unwrap());
    fs::create_dir_all(folder.path().join("luanti-files/players")).unwrap();
    fs::write(folder.path().join("luanti-files/players/ann"), "hp = 20").unwrap();
    #[cfg(unix)]
    for part in [Part::Index, Part::Leaves] {
        let private = <fs::Permissions as std::os::unix::fs::PermissionsExt>::from_mode(0o600);
        fs::set_permissions(folder.path().join(part.file_name()), private).unwrap();
    }
    WorldOptions::new().open_read_only(&folder).unwrap().save_to(&backup).unwrap();
    rich_fixture::check(&WorldOptions::new().open_read_only(&backup).unwrap());
    assert_eq!(fs::read(backup.path().join("luanti-files/players/ann")).unwrap(), b"hp = 20");
    for part in [Part::Index, Part::Leaves] {
        assert!(voxherd_storage::platform::is_private(&backup.path().join(part.file_name())));
    }
}

#[test]
fn a_backup_overwrites_nothing_and_one_that_fails_is_no_store() {
    let (folder, backup) = (rich_fixture::copy(), tempfile::tempdir().unwrap());
    let mut world = WorldOptions::new().in_memory().unwrap();
    world.set(at(0, 0, 0), NodeId::AIR).unwrap();
    let before = files(&folder);
    assert!(matches!(world.save_to(&folder), Err(Error::Store(StoreError::NotEmpty(_)))));
    assert!(files(&folder) == before);

    let disk = fixture("store-v1");
    disk.flip_bit(Part::Leaves, (disk.lens()[Part::Leaves as usize] - 1) * 8);
    let failed = disk.open(&WorldOptions::new()).unwrap().save_to(&backup);
    assert!(matches!(failed, Err(Error::Damage(damage)) if damage.leaf == leaf(0, 0, 0)));
    let opened = WorldOptions::new().open_read_only(&backup);
    assert!(matches!(opened, Err(Error::Store(StoreError::Missing(_)))));
    world.save_to(&backup).unwrap();
    assert_eq!(
        Contents::of(&WorldOptions::new().open_read_only(&backup).unwrap()),
        Contents::of(&world)
    );
}

#[test]
fn a_backup_that_crashed_leaves_no_store_and_can_be_made_again() {
    let (folder, backup) = (rich_fixture::copy(), tempfile::tempdir().unwrap());
    let world = WorldOptions::new().open_read_only(&folder).unwrap();
    world.save_to(&backup).unwrap();
    let [index, new] = ["index.voxherd", "index.voxherd.new"].map(|name| backup.path().join(name));
    // The rename is the last step, so a crash at any moment before it leaves this or less.
    fs::rename(&index, &new).unwrap();
    fs::create_dir(backup.path().join("luanti-files")).unwrap();
    let opened = WorldOptions::new().open_read_only(&backup);
    assert!(matches!(opened, Err(Error::Store(StoreError::Missing(_)))));

    world.save_to(&backup).unwrap();
    rich_fixture::check(&WorldOptions::new().open_read_only(&backup).unwrap());
    assert!(!new.exists() && !backup.path().join("luanti-files").exists());
}

#[test]
fn a_backup_fails_if_the_stores_other_files_cannot_be_found() {
    let (folder, other) = (rich_fixture::copy(), tempfile::tempdir().unwrap());
    let world = WorldOptions::new().open_read_only(&folder).unwrap();
    if fs::rename(&folder, other.path().join("moved")).is_ok() {
        let error = world.save_to(other.path().join("backup")).unwrap_err();
        assert!(matches!(error, Error::Store(StoreError::Open { .. })), "{error}");
    }
}
