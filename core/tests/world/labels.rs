//! Labels against a map, across reopening, and purges.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::mpsc;
use std::time::Duration;

use voxherd::tools::{PurgeReasonTools, WorldTools};
use voxherd::{
    ChunkId, ChunkLabels, Error, GameTime, Label, NodeId, PurgeReason, World, WorldOptions,
};

use crate::support::{Contents, FakeDisk, Fate, Rng, at};

const TAGS: usize = 300;
const HOME: ChunkId = ChunkId::new(0, 0, 0);

type Model = BTreeMap<ChunkId, [BTreeMap<String, GameTime>; 2]>;

fn open(disk: &FakeDisk) -> World {
    let mut world = disk.open(&WorldOptions::new()).unwrap();
    (0..TAGS).for_each(|tag| world.register_tag(&format!("t{tag}")).unwrap());
    world
}

fn compare(world: &World, model: &Model) {
    let labelled = model.iter().filter(|(_, [labels, _])| !labels.is_empty());
    assert_eq!(world.labelled_chunks(), Vec::from_iter(labelled.map(|(chunk, _)| *chunk)));
    for (&chunk, expected) in model {
        let ChunkLabels { labels, visits, .. } = world.export_labels(chunk);
        let list = |map: &BTreeMap<String, GameTime>| {
            Vec::from_iter(map.iter().map(|(name, &time)| Label::new(name, time)))
        };
        assert_eq!([labels, visits], expected.each_ref().map(list), "chunk {chunk}");
    }
}

/// More tags and chunks than one record of either holds.
#[test]
fn labels_follow_a_map_across_commits_purges_and_reopening() {
    let (disk, mut rng) = (FakeDisk::formatted(NodeId::AIR), Rng(1));
    let (mut world, mut model, mut committed) = (open(&disk), Model::new(), Model::new());
    let mut chunks = BTreeSet::new();
    for round in 0..16 {
        for _ in 0..500 {
            let chunk =
                ChunkId::new(rng.between(-12, 12), rng.between(-2, 2), rng.between(-12, 12));
            let (among, entry) = (rng.pick(&[2, TAGS]), model.entry(chunk).or_default());
            let tag = format!("t{}", rng.below(among));
            chunks.insert(chunk);
            match rng.below(8) {
                0 => world.set_time(world.time() + Duration::from_millis(rng.bits() % 99)).unwrap(),
                1 | 2 => {
                    let had = entry[0].remove(&tag).is_some();
                    assert_eq!(world.remove_label(chunk, &tag).unwrap(), had);
                }
                3 => {
                    // A worker may share its name with a tag, and a tag need not be registered.
                    let time = GameTime::from_millis(rng.bits());
                    let label = |name: &str| Label::new(name, time);
                    let mut labels = ChunkLabels::new(rng.one_in(2).then(|| label("foreign")));
                    labels.visits.extend(rng.one_in(2).then(|| label("t0")));
                    let copy = ChunkLabels::from_bytes(&labels.to_bytes()).unwrap();
                    world.import_labels(chunk, &copy).unwrap();
                    *entry = [labels.labels, labels.visits]
                        .map(|list| list.into_iter().map(|label| (label.name, time)).collect());
                }
                _ => {
                    world.add_label(chunk, &tag).unwrap();
                    entry[0].insert(tag.clone(), world.time());
                }
            }
            assert_eq!(world.label(chunk, &tag), entry[0].get(&tag).copied());
        }
        if round == 10 {
            let labelled = model.values().filter(|[labels, _]| !labels.is_empty()).count();
            let purge = world.purge(PurgeReason::Manual).unwrap();
            assert_eq!(purge.removed_key_count, labelled as u64);
            model.values_mut().for_each(|entry| *entry = Default::default());
        }
        if round % 4 != 3 {
            world.commit().unwrap();
            committed = model.clone();
        }
        if round % 2 == 1 {
            drop(world);
            (world, model) = (open(&disk), committed.clone());
        }
        compare(&world, &model);
    }
    assert!(chunks.len() > 2048);
}

#[test]
fn bad_tags_chunks_times_and_bytes_are_refused() {
    let mut world = WorldOptions::new().in_memory().unwrap();
    world.set_time(GameTime::from_secs(5)).unwrap();
    let before = Contents::of(&world);
    assert!(matches!(world.add_label(HOME, "new"), Err(Error::UnregisteredTag(_))));
    assert!(matches!(world.remove_label(HOME, "new"), Err(Error::UnregisteredTag(_))));
    for tag in ["", "two words", &"x".repeat(256)] {
        assert!(matches!(world.register_tag(tag), Err(Error::BadTag(_))));
    }
    assert_eq!(Vec::from_iter(world.tags()), ["worker_failed"]);
    for x in [419_431, -419_431, i32::MAX, i32::MIN] {
        let result = world.add_label(ChunkId::new(x, 0, 0), "worker_failed");
        assert!(matches!(result, Err(Error::OutOfRange(_))), "{x}");
    }
    assert!(matches!(world.set_time(GameTime::from_secs(4)), Err(Error::TimeWentBack { .. })));
    assert_eq!(Contents::of(&world), before);

    world.add_label(ChunkId::new(419_430, 0, -419_430), "worker_failed").unwrap();
    let bytes = ChunkLabels::new([Label::new("a", world.time())]).to_bytes();
    assert_eq!(bytes, [1, 0, 1, 0, 0, 0, b'a', 0x88, 0x13, 0, 0, 0, 0, 0, 0]);
    for len in (0..bytes.len()).filter(|&len| len != 1) {
        assert!(matches!(ChunkLabels::from_bytes(&bytes[..len]), Err(Error::BadLabels)));
    }
}

#[test]
fn a_purge_is_durable_before_its_callbacks_and_none_of_them_stops_another() {
    let disk = FakeDisk::formatted(NodeId::AIR);
    let mut world = open(&disk);
    let first = world.last_purge().unwrap();
    assert_eq!((first.purge_seq, first.reason.name()), (1, "initialize"));
    assert_eq!((first.old_db_version, first.new_db_version), (0, 1));
    assert_eq!((first.old_chunksize, first.new_chunksize), (0, 5));

    let stone = world.names().register("stone").unwrap();
    world.set(at(0, 0, 0), stone).unwrap();
    world.set_time(GameTime::from_secs(7)).unwrap();
    for (x, tag) in [(0, "t0"), (0, "t1"), (1, "t0")] {
        world.add_label(ChunkId::new(x, 0, 0), tag).unwrap();
    }
    let (sender, heard) = mpsc::channel();
    let mut listen = |name: &'static str| {
        let (sender, disk) = (sender.clone(), disk.clone());
        world.on_purge(move |purge| {
            let durable = open(&disk.now().power_cut(Fate::Dropped)).last_purge();
            sender.send((name, purge.clone(), durable))?;
            match name {
                "fails" => Err("on purpose".into()),
                "panics" => std::panic::resume_unwind(Box::new("on purpose")),
                _ => Ok(()),
            }
        })
    };
    let ids = ["fails", "panics", "unregistered", "works"].map(&mut listen);
    assert!(world.remove_listener(ids[2]));

    disk.fill_after(0);
    assert!(world.purge(PurgeReason::Manual).is_err());
    assert_eq!((heard.try_iter().count(), world.purge_seq(), world.labels(HOME).len()), (0, 1, 2));
    disk.make_room();

    let purge = world.purge(PurgeReason::Manual).unwrap();
    let expected = ["fails", "panics", "works"].map(|n| (n, purge.clone(), Some(purge.clone())));
    assert_eq!(Vec::from_iter(heard.try_iter()), expected);
    assert_eq!((purge.purge_seq, purge.reason.name(), purge.removed_key_count), (2, "manual", 2));
    assert_eq!((purge.old_db_version, purge.new_db_version), (1, 1));
    assert_eq!((purge.old_chunksize, purge.new_chunksize), (5, 5));
    assert_eq!(purge.gametime, GameTime::from_secs(7));
    drop(world);

    let mut world = open(&disk);
    assert_eq!((world.last_purge(), world.labelled_chunks()), (Some(purge), vec![]));
    assert_eq!(world.get(at(0, 0, 0)).unwrap().node, stone);
    let next = world.purge(PurgeReason::from_name("a whim")).unwrap();
    assert_eq!((next.purge_seq, next.reason.name(), next.removed_key_count), (3, "unknown", 0));
}

/// A converter may carry over a count of 0.
#[test]
fn only_a_new_store_is_purged_when_it_is_opened() {
    let disk = FakeDisk::formatted(NodeId::AIR);
    let mut world = open(&disk);
    let mut purge = world.last_purge().unwrap();
    purge.purge_seq = 0;
    world.record_purge(&purge).unwrap();
    world.add_label(HOME, "t0").unwrap();
    world.commit().unwrap();
    drop(world);
    assert_eq!(open(&disk).labelled_chunks(), [HOME]);
}

#[test]
fn a_host_cannot_set_a_value_of_voxherds_own() {
    let mut world = voxherd::WorldOptions::new().in_memory().unwrap();
    for name in ["voxherd/enabled", "voxherd/biomes/0/0", "voxherd/later"] {
        assert!(matches!(world.set_value(name, Some(b"x")), Err(voxherd::Error::ReservedValue(_))));
    }
}
