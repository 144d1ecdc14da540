//! A larger store of format version 1, with leaves of one node up to a different node in each cell.
//!
//! [`write`] made it, and [`check`] reads all of it. Both use only the public interface.

use std::fs;

use tempfile::TempDir;
use voxherd::{
    BiomeId, Cell, CellBox, CellPos, ChunkId, ChunkLabels, Faces, GameTime, Label, LeafId, Name,
    NodeDef, NodeDefs, NodeId, Snapshot, Unwritten, World, WorldOptions, ZoneId,
};

use crate::store::files::files;
use crate::support::{at, leaf};

/// How many different nodes each leaf has. The leaves lie side by side, from x = -4 on.
const NODE_COUNTS: [usize; 9] = [1, 2, 16, 17, 256, 257, 300, 5000, 32_768];
const FIRST_LEAF: i32 = -4;
const STONE: NodeId = NodeId(2);
const GLASS: NodeId = NodeId(3);
const TIME: GameTime = GameTime::from_millis(5_000_000_123);

/// A writable copy of the store.
pub fn copy() -> TempDir {
    let copy = tempfile::tempdir().unwrap();
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/store-v1-rich");
    for (name, bytes) in files(folder) {
        fs::write(copy.path().join(name), bytes).unwrap();
    }
    copy
}

/// Asserts that `world` holds all that the store does, and nothing else.
pub fn check(world: &Snapshot) {
    assert_eq!(world.unwritten(), Unwritten::Ignore);
    assert_eq!(world.chunk_grid().chunk_size(), 5);
    assert_eq!(world.time(), TIME);
    assert!(world.names().to_vec() == names(), "the names differ");
    assert_eq!(*world.node_defs(), node_defs());
    check_leaves(world);

    for (cell, kind, bytes) in attachments() {
        assert!(world.attachment(cell, kind).unwrap() == Some(bytes), "kind {kind} at {cell}");
        assert_eq!(world.attachment(cell, 254).unwrap(), None);
    }
    let mut chunks = Vec::new();
    for (chunk, labels) in labels() {
        assert_eq!(world.export_labels(chunk), labels, "{chunk}");
        chunks.extend((!labels.labels.is_empty()).then_some(chunk));
    }
    chunks.sort_unstable();
    assert_eq!(world.labelled_chunks(), chunks);

    let own_values = world.values().filter(|(name, _)| !name.starts_with("voxherd/"));
    let own_values = own_values.map(|(name, bytes)| (name.to_owned(), bytes.to_vec()));
    assert!(own_values.eq(values()), "the values differ");
    for (zone, biome) in biomes() {
        assert_eq!(world.corner_biome(zone), Some(biome));
    }
}

/// What any cell holds.
pub fn cell(position: CellPos) -> Cell {
    if !written().contains(position) || evicted().contains(position) {
        return NodeId::IGNORE.into();
    }
    let number = ((position.x >> 5) - FIRST_LEAF) as usize;
    let [x, y, z] = position.to_array().map(|part| (part & 31) as usize);
    // An odd factor shuffles the cells, and leaves none out.
    let choice = (z * 1024 + y * 32 + x) * 12_345 % 32_768 / (32_768 / NODE_COUNTS[number]);
    let choice = (choice % NODE_COUNTS[number]) as u16;
    let node = match NODE_COUNTS[number] {
        1 => STONE,
        17 => NodeId(1 + choice * 2000),
        _ => NodeId(1 + choice),
    };
    let light = [0, x * 8 + y / 4, 0x0f][number % 3] as u8;
    let param2 = [y * 8 + z / 4, 3, x % 4, 0][number % 4] as u8;
    Cell { node, light, param2 }
}

/// The cells of its leaves.
pub fn written() -> CellBox {
    leaf_ids().map(LeafId::cells).reduce(CellBox::hull).unwrap()
}

/// Two mapblocks of the leaf of two nodes.
fn evicted() -> CellBox {
    CellBox::new([-96, 16, 0], [-81, 31, 31])
}

fn leaf_ids() -> impl Iterator<Item = LeafId> {
    (FIRST_LEAF..).take(NODE_COUNTS.len()).map(|x| leaf(x, 0, 0))
}

fn side_mask(position: CellPos) -> Faces {
    let node = cell(position).node;
    if [NodeId::AIR, NodeId::IGNORE].contains(&node) {
        return Faces::NONE;
    }
    let is_exposed = |step| {
        let neighbour = cell(position.offset(step)).node;
        neighbour == NodeId::AIR || (neighbour == GLASS && node != GLASS)
    };
    let steps = [[0, 0, -1], [0, 0, 1], [1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0]];
    let bits = (0..).zip(steps).map(|(bit, step)| u8::from(is_exposed(step)) << bit);
    Faces::from_bits(bits.sum())
}

fn check_leaves(world: &Snapshot) {
    let mut ids = Vec::from_iter(leaf_ids());
    ids.sort_unstable();
    assert_eq!(world.leaf_ids(), ids);
    for (id, count) in leaf_ids().zip(NODE_COUNTS) {
        let view = world.leaf(id).unwrap();
        view.verify().unwrap();
        let nodes = view.summary().iter().filter(|&&node| node != NodeId::IGNORE);
        assert_eq!(nodes.count(), count);
        let volume = world.read(id.cells()).unwrap();
        for position in id.cells().iter() {
            assert_eq!(volume.get(position), Some(cell(position)), "{position}");
            assert_eq!(world.side_mask(position).unwrap(), side_mask(position), "{position}");
        }
    }
}

fn names() -> Vec<Name> {
    let first = ["ignore", "air", "stone", "glass"].map(Name::from);
    first.into_iter().chain((4..=32_768).map(|id| format!("n{id}").into())).collect()
}

fn node_defs() -> NodeDefs {
    NodeDefs::new()
        .define("stone", NodeDef::cube().groups(["cracky", "stone"]))
        .define("glass", NodeDef::cube().transparent(Some("glass")).passes_light(true, true))
        .define("n4", NodeDef::cube().light_source(14))
        .alias("rock", "stone")
}

fn attachments() -> Vec<(CellPos, u8, Vec<u8>)> {
    let mut all = vec![
        (at(-128, 0, 0), 128, Vec::new()),
        (at(-128, 0, 0), 255, b"a second kind".to_vec()),
        (at(159, 31, 31), 200, b"several pages ".repeat(5000)),
    ];
    all.extend((0..200).map(|n| (at(n - 60, n % 32, n % 7), 130, vec![n as u8; n as usize])));
    all
}

/// More chunks than one record holds. Some chunks have only a visit.
fn labels() -> impl Iterator<Item = (ChunkId, ChunkLabels)> {
    (0..1500).map(|number: u64| {
        let label = |name: &str, time| Label::new(name, GameTime::from_millis(time));
        let mut labels = ChunkLabels::default();
        labels.labels.extend((!number.is_multiple_of(3)).then(|| label("grassy", number * 1000)));
        labels.labels.extend(number.is_multiple_of(500).then(|| label("rare", number << 32)));
        labels.visits.push(label("snow", number));
        (ChunkId::new(number as i32 % 50 - 25, -1, number as i32 / 50 - 15), labels)
    })
}

fn values() -> [(String, Vec<u8>); 3] {
    [
        ("host/bytes".into(), (0..=255).collect()),
        ("host/empty".into(), Vec::new()),
        ("host/größe".into(), b"several pages ".repeat(1000)),
    ]
}

fn biomes() -> [(ZoneId, BiomeId); 2] {
    [(ZoneId { x: 0, z: 0 }, BiomeId(0)), (ZoneId { x: -40, z: 33 }, BiomeId(65_535))]
}

/// In two commits, so that the files have free pages.
pub fn write(world: &mut World) {
    for name in names() {
        world.names().register(name).unwrap();
    }
    world.set_node_defs(node_defs()).unwrap();
    world.write(evicted().iter().map(|position| (position, STONE))).unwrap();
    world.commit().unwrap();

    let cells = written().iter().filter(|&position| !evicted().contains(position));
    world.write(cells.map(|position| (position, cell(position)))).unwrap();
    world.evict(evicted()).unwrap();
    for (cell, kind, bytes) in attachments() {
        world.attach(cell, kind, Some(&bytes)).unwrap();
    }
    for (chunk, labels) in labels() {
        world.import_labels(chunk, &labels).unwrap();
    }
    for (name, bytes) in values() {
        world.set_value(&name, Some(&bytes)).unwrap();
    }
    for (zone, biome) in biomes() {
        world.set_corner_biome(zone, biome).unwrap();
    }
    world.set_time(TIME).unwrap();
    world.commit().unwrap();
}

#[test]
fn it_is_read_whole_and_reading_changes_no_byte() {
    let folder = copy();
    let before = files(&folder);
    let world = WorldOptions::new().open_read_only(&folder).unwrap();
    assert_eq!(world.warnings(), [""; 0]);
    check(&world);
    assert!(files(&folder) == before);
}

#[test]
fn it_is_still_whole_after_a_change_to_each_leaf_is_committed_and_undone() {
    let folder = copy();
    let corners = || leaf_ids().map(|id| id.cells().max());
    let mut world = WorldOptions::new().open(&folder).unwrap();
    world.write(corners().map(|corner| (corner, GLASS))).unwrap();
    world.commit().unwrap();
    drop(world);

    let mut world = WorldOptions::new().open(&folder).unwrap();
    assert!(corners().all(|corner| world.get(corner).unwrap().node == GLASS));
    world.write(corners().map(|corner| (corner, cell(corner)))).unwrap();
    world.commit().unwrap();
    drop(world);
    check(&WorldOptions::new().open_read_only(&folder).unwrap());
}

#[test]
fn the_same_content_can_be_written_today() {
    let folder = tempfile::tempdir().unwrap();
    write(&mut WorldOptions::new().open(&folder).unwrap());
    check(&WorldOptions::new().open_read_only(&folder).unwrap());
}
