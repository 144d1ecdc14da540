//! A store's folder: what is refused with the files untouched, and the lock.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::path::Path;

use voxherd::tools::WorldOptionsTools;
use voxherd::{ChunkId, Error, NodeId, PurgeReason, StoreError, Unwritten, World, WorldOptions};

use crate::support::{Contents, Step, at};

fn store() -> (tempfile::TempDir, Contents) {
    let folder = tempfile::tempdir().unwrap();
    let mut world = WorldOptions::new().open(&folder).unwrap();
    Step::few(1).into_iter().for_each(|step| step.run(&mut world).unwrap());
    (folder, Contents::of(&world))
}

pub fn files(folder: impl AsRef<Path>) -> BTreeMap<OsString, Vec<u8>> {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    entries.map(|entry| (entry.file_name(), fs::read(entry.path()).unwrap())).collect()
}

fn store_error(result: Result<World, Error>) -> StoreError {
    match result {
        Err(Error::Store(error)) => error,
        other => panic!("{:?}", other.err()),
    }
}

#[test]
fn a_newer_version_in_either_root_is_refused() {
    for roots in [&[0][..], &[4096], &[0, 4096]] {
        let (folder, _) = store();
        let index = folder.path().join("index.voxherd");
        let mut bytes = fs::read(&index).unwrap();
        for &start in roots {
            let root = &mut bytes[start..][..512];
            root[8..16].copy_from_slice(&[3, 0, 0, 0, 0, 0, 0, 0]);
            let crc = crc32fast::hash(root);
            root[12..16].copy_from_slice(&crc.to_le_bytes());
        }
        fs::write(&index, bytes).unwrap();
        let (before, options) = (files(&folder), WorldOptions::new().purge_to_resize(true));
        for result in [options.open(&folder), options.open_read_only(&folder)] {
            let error = store_error(result);
            assert!(matches!(error, StoreError::NewerVersion(3)));
            assert!(error.to_string().contains("use a newer voxherd"));
        }
        assert!(files(&folder) == before);
    }
}

#[test]
fn another_chunk_size_is_refused_until_the_labels_are_purged() {
    let (folder, _) = store();
    let (before, options) = (files(&folder), WorldOptions::new().chunk_size(3));
    for result in [options.open(&folder), options.open_read_only(&folder)] {
        let error = result.err().unwrap();
        assert!(matches!(error, Error::ChunkSizeMismatch { stored: 5, wanted: 3, .. }));
        let message = error.to_string();
        assert!(message.contains("restore the size") && message.contains("purge the labels"));
    }
    let bad_size = WorldOptions::new().chunk_size(17).purge_to_resize(true).open(&folder);
    assert!(matches!(bad_size, Err(Error::ChunkSize(_))));
    assert!(files(&folder) == before);

    let leaves = |world: &World| {
        Vec::from_iter(world.leaf_ids().into_iter().map(|id| Contents::of_leaf(world, id).unwrap()))
    };
    let old = WorldOptions::new().open_read_only(&folder).unwrap();
    let (cells, labelled) = (leaves(&old), old.labelled_chunks().len() as u64);
    drop(old);
    drop(options.clone().purge_to_resize(true).open(&folder).unwrap());
    let world = options.open(&folder).unwrap();
    let purge = world.last_purge().unwrap();
    assert_eq!((purge.purge_seq, purge.reason), (2, PurgeReason::Migration));
    assert_eq!((purge.old_chunksize, purge.new_chunksize), (5, 3));
    assert!(labelled > 0 && purge.removed_key_count == labelled);
    assert_eq!((leaves(&world), world.labelled_chunks()), (cells, vec![]));
}

#[test]
fn there_is_one_writer_or_any_number_of_readers() {
    let ((folder, _), options) = (store(), WorldOptions::new());
    let is_locked = |result| matches!(store_error(result), StoreError::Locked(_));
    let writer = options.open(&folder).unwrap();
    assert!(is_locked(options.open(&folder)) && is_locked(options.open_read_only(&folder)));
    // A snapshot still reads the files.
    let snapshot = writer.snapshot();
    drop(writer);
    assert!(is_locked(options.open(&folder)));
    drop(snapshot);
    let readers =
        [options.open_read_only(&folder).unwrap(), options.open_scratch(&folder).unwrap()];
    assert!(is_locked(options.open(&folder)));
    drop(readers);
    options.open(&folder).unwrap();
}

#[test]
fn readers_and_scratch_worlds_change_no_byte() {
    let (folder, contents) = store();
    let (before, options) = (files(&folder), WorldOptions::new().memory(0));
    let mut reader = options.open_read_only(&folder).unwrap();
    let results = [
        reader.set(at(0, 0, 0), NodeId::AIR),
        reader.add_label(ChunkId::new(0, 0, 0), "worker_failed"),
        reader.set_value("name", Some(b"")),
        reader.purge(PurgeReason::Manual).map(drop),
        reader.commit(),
    ];
    assert!(results.iter().all(|result| matches!(result, Err(Error::Store(StoreError::ReadOnly)))));

    let (mut scratch, mut twin) =
        (options.open_scratch(&folder).unwrap(), crate::store::crashes::twin(Unwritten::Ignore));
    Step::few(1).into_iter().for_each(|step| step.run(&mut twin).unwrap());
    for step in Step::list(2, 2) {
        assert_eq!(step.run(&mut scratch).is_err(), step.commits());
        if !step.commits() {
            step.run(&mut twin).unwrap();
        }
    }
    assert_eq!(Contents::of(&scratch), Contents::of(&twin));
    assert_eq!(Contents::of(&reader).without_names(), contents.without_names());
    assert!(files(&folder) == before);
}

#[test]
fn a_store_is_made_only_where_nothing_would_be_lost() {
    let (folder, options) = (tempfile::tempdir().unwrap(), WorldOptions::new());
    assert!(matches!(store_error(options.open_read_only(&folder)), StoreError::Missing(_)));
    // What a crash while making a store leaves behind.
    fs::write(folder.path().join("leaves.voxherd"), b"").unwrap();
    fs::write(folder.path().join("index.voxherd.new"), b"VOXH").unwrap();
    options.clone().unwritten(Unwritten::Air).chunk_size(2).open(&folder).unwrap();
    let world = options.open(&folder).unwrap();
    assert_eq!((world.unwritten(), world.chunk_grid().chunk_size()), (Unwritten::Air, 2));
    assert_eq!(Vec::from_iter(files(&folder).into_keys()), ["index.voxherd", "leaves.voxherd"]);

    for lost in ["index.voxherd", "leaves.voxherd"] {
        let (folder, _) = store();
        fs::remove_file(folder.path().join(lost)).unwrap();
        let before = files(&folder);
        let error = store_error(options.open(&folder));
        assert!(matches!(error, StoreError::NotEmpty(_) | StoreError::Open { .. }), "{error}");
        assert!(files(&folder) == before);
    }
}

#[test]
fn a_host_cannot_overwrite_the_values_that_a_store_needs() {
    let (folder, contents) = store();
    let mut world = WorldOptions::new().open(&folder).unwrap();
    let results =
        [world.set_value("voxherd/nodes", Some(b"?")), world.set_value("voxherd/purge", None)];
    world.commit().unwrap();
    drop(world);
    assert_eq!(Contents::of(&WorldOptions::new().open(&folder).unwrap()), contents);
    assert!(results.iter().all(Result::is_err));
}

#[test]
fn a_reader_holds_its_lock_though_no_leaf_has_a_stored_part() {
    let folder = tempfile::tempdir().unwrap();
    drop(WorldOptions::new().open(&folder).unwrap());
    let snapshot = WorldOptions::new().open_read_only(&folder).unwrap().snapshot();
    assert!(matches!(store_error(WorldOptions::new().open(&folder)), StoreError::Locked(_)));
    drop(snapshot);
    WorldOptions::new().open(&folder).unwrap();
}
