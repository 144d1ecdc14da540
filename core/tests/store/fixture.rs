//! A store of format version 1, with every kind of record and part. Every release must open it.

use std::fs;

use voxherd::tools::SnapshotTools;
use voxherd::{
    Cell, CellPos, ChunkId, Faces, GameTime, Label, Name, NodeDef, NodeDefs, NodeId, PlaneView,
    PurgeReason, Snapshot, Unwritten, WorldOptions,
};
use voxherd_storage::{Anchor, Attachment};

use crate::store::files::files;
use crate::support::{at, leaf};

fn check_names_and_values(world: &Snapshot) {
    assert_eq!((world.unwritten(), world.chunk_grid().chunk_size()), (Unwritten::Air, 3));
    assert_eq!(world.time(), GameTime::from_millis(86_400_000));
    let names = ["ignore", "air", "stone", "water", "slab"].map(Name::from).into_iter();
    let names = names.chain([Name::from(b"caf\xe9")]);
    let names = names.chain((6..300).map(|id| format!("n{id}").into()));
    assert_eq!(world.names().to_vec(), Vec::from_iter(names));

    let defs = NodeDefs::new()
        .define("gas", NodeDef::empty())
        .define("slab", NodeDef::partial(Faces::NEG_Y).light_source(7))
        .define("water", NodeDef::cube().transparent(Some("liquid")).passes_light(true, false));
    assert_eq!(*world.node_defs(), defs);

    let names = Vec::from_iter(world.values().map(|(name, _)| name));
    assert_eq!(names, ["host/empty", "host/motd", "voxherd/nodes", "voxherd/purge"]);
    assert_eq!(world.value("host/empty"), Some(&b""[..]));
    assert_eq!(world.value("host/motd"), Some(&b"hello"[..]));

    let purge = world.last_purge().unwrap();
    assert_eq!((purge.purge_seq, purge.reason), (2, PurgeReason::Manual));
    assert_eq!((purge.removed_key_count, purge.gametime), (1, GameTime::from_millis(1500)));
    assert_eq!((purge.old_db_version, purge.new_db_version), (1, 1));
    assert_eq!((purge.old_chunksize, purge.new_chunksize), (3, 3));
}

fn check_labels(world: &Snapshot) {
    let label = |name: &str, time| Label::new(name, GameTime::from_millis(time));
    // The first of these is in the second page of chunks.
    let chunks = [ChunkId::new(-1, 2, -3), ChunkId::new(0, 0, 0)];
    assert_eq!(world.labelled_chunks(), chunks);
    let [first, second] = chunks.map(|chunk| world.export_labels(chunk));
    assert_eq!(first.labels, [label("foreign", 7), label("wet", 0)]);
    assert_eq!(first.visits, [label("snow", 1 << 40)]);
    assert_eq!((second.labels, second.visits), (vec![label("wet", 1500)], vec![]));
}

fn check_leaves(world: &Snapshot) {
    let (home, far) = (leaf(0, 0, 0), leaf(-1_048_576, 1_048_575, -5));
    assert_eq!(world.leaf_ids(), [home, far]);

    // Node, light, param2 and side mask.
    let cells: [(CellPos, (u16, u8, u8, u8)); 5] = [
        (at(1, 2, 3), (2, 0x5a, 0, 0b10_1111)),
        (at(2, 2, 3), (3, 0, 8, 0b11_0011)),
        (at(3, 2, 3), (3, 0, 0, 0b11_0111)),
        (at(1, 3, 3), (4, 0, 0, 0b01_1111)),
        (at(31, 31, 31), (299, 0, 0, 0b11_1111)),
    ];
    for cell in home.cells().iter() {
        let Cell { node, light, param2 } = world.get(cell).unwrap();
        let expected = cells.iter().find(|(at, _)| *at == cell).map_or((1, 0, 0, 0), |c| c.1);
        let mask = world.side_mask(cell).unwrap().bits();
        assert_eq!((node.0, light, param2, mask), expected, "{cell}");
    }
    let stored = world.stored_leaf(home).unwrap();
    assert_eq!(stored.summary(), [1, 2, 3, 4, 299]);
    assert_eq!((stored.version, stored.present, stored.unfinished), (2, 0xfd, 0xfd));
    let attachments = [
        Attachment { anchor: Anchor::Cell(3137), kind: 200, bytes: b"chest".to_vec() },
        Attachment { anchor: Anchor::Mapblock(7), kind: 129, bytes: vec![0, 255] },
    ];
    assert_eq!(stored.attachments().unwrap(), attachments);

    let (view, stored) = (world.leaf(far).unwrap(), world.stored_leaf(far).unwrap());
    assert!(matches!(view.nodes(), Ok(PlaneView::Uniform(NodeId::AIR))));
    assert!(matches!(view.light(), Ok(PlaneView::Uniform(15))));
    assert!(matches!(view.param2(), Ok(PlaneView::Uniform(2))));
    assert_eq!((view.sides(), stored.attachments()), (Ok(None), Ok(vec![])));
    assert_eq!((stored.version, stored.present, stored.unfinished), (1, 0xff, 0));
}

/// Asserts that `world` holds all that the store does, and nothing else.
pub fn check(world: &Snapshot) {
    check_names_and_values(world);
    check_labels(world);
    check_leaves(world);
}

#[test]
fn a_store_of_version_1_opens_with_all_of_its_content_and_can_be_written() {
    let copy = tempfile::tempdir().unwrap();
    for (name, bytes) in files(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/store-v1")) {
        fs::write(copy.path().join(name), bytes).unwrap();
    }
    let reader = WorldOptions::new().open_read_only(&copy).unwrap();
    assert_eq!(reader.warnings(), [""; 0]);
    check(&reader);
    drop(reader);

    let added = at(100, 0, 0);
    let mut world = WorldOptions::new().open(&copy).unwrap();
    world.set(added, NodeId(5)).unwrap();
    world.commit().unwrap();
    drop(world);
    let mut world = WorldOptions::new().open(&copy).unwrap();
    assert_eq!(world.get(added).unwrap().node, NodeId(5));
    world.evict(leaf(3, 0, 0).cells()).unwrap();
    check(&world);
}
