//! Damaged and unsupported mapblocks are reported and kept, and the job goes on.

use std::collections::BTreeMap;

use flate2::{Compress, Compression, FlushCompress};
use voxherd_tests::block::{Metadata, Part, zlib};
use voxherd_tests::random::Random;
use voxherd_tests::run::{Run, damaged, nodes};
use voxherd_tests::world::{Blobs, Snapshot};
use voxherd_tests::{Block, Pos, Table, World, voxherd};

/// A third of what a bomb holds. The size cap of a block is 128 MiB.
const MEMORY_CAP: &str = "ulimit -d 700000";
const BOMB_MIB: usize = 2048;

const SOUND: Pos = [-1, 0, 0];

/// A plain rename, a worker that needs every cell, and one that needs the neighbours too.
const RULES: [&str; 3] = [
    "replace = { '*' = 'new_*' }",
    "replace = { '*' = 'new_*' }\nset_param2 = 9\nclear_metadata = true",
    "replace = { '*' = 'new_*' }\nwhere = [{ at = 'around', is = '*' }]",
];

/// A block with something in each of its parts.
fn furnished(version: u8) -> Block {
    let mut block = Block::filled(version, "a:stone").with([1, 0, 0], "a:chest");
    block.metadata.push((1, Metadata::chest(&["a:stone 5"])));
    block.objects.push((7, [1, 2, 3], b"a sheep".into()));
    block.timers.push((1, [1000, 10]));
    block
}

fn tampered(version: u8, part: Part, change: impl Fn(&mut Vec<u8>)) -> Option<Vec<u8>> {
    Some(furnished(version).encode_tampered(|this, bytes| {
        if this == part {
            change(bytes);
        }
    }))
}

/// A world with the blobs in a row, and one good block before them.
fn world_of(table: Table, blobs: &[Option<Vec<u8>>]) -> World {
    let row = (0..).map(|x| [x, 0, 0]).zip(blobs.iter().cloned());
    World::of_blobs(table, row.chain([(SOUND, Some(furnished(29).encode()))]))
}

/// Asserts that every command lists just these blobs as `kind`, keeps them, and does the rest.
fn assert_passed_over(blobs: &[Option<Vec<u8>>], kind: &str) {
    let expected: BTreeMap<Pos, String> =
        (0..blobs.len() as i32).map(|x| ([x, 0, 0], kind.to_owned())).collect();
    let report = |mut command: std::process::Command| {
        command.args(["--json", "--threads", "2"]);
        let report = command.after_shell(MEMORY_CAP).run().exits(3).json();
        assert_eq!(damaged(&report), expected, "{command:?}");
        report
    };

    let world = world_of(Table::Xyz, blobs);
    let files = Snapshot::of(world.path());
    for command in ["count", "check"] {
        assert_eq!(nodes(&report(voxherd!(command, world.path())))["a:stone"], 4095);
    }
    let found = report(voxherd!("find", world.path(), "a:chest"));
    assert_eq!(found["found"].as_array().unwrap().len(), 1);
    report(voxherd!("render", world.path(), "-o", world.scratch().join("map.png")));
    files.assert_unchanged();

    for rules in RULES {
        let world = world_of(Table::Pos, blobs);
        let rules = world.file("rules.toml", format!("[[worker]]\nname = 'w'\n{rules}"));
        let (mut before, out) = (world.blobs(), world.beside("out"));
        before.remove(&SOUND);
        let copied = report(voxherd!("apply", world.path(), rules, "-o", out.path()));
        let edited = report(voxherd!("apply", world.path(), rules, "--in-place"));
        for (world, report) in [(out, copied), (world, edited)] {
            assert_eq!(report["cells_changed"], 4096);
            let mut after = world.blobs();
            let sound = Block::decode(&after.remove(&SOUND).unwrap().unwrap());
            assert_eq!(sound.node(0), "new_a:stone");
            assert!(after == before, "a block that was passed over has changed");
        }
    }
}

#[test]
fn null_and_empty_blocks() {
    assert_passed_over(&[None, Some(Vec::new())], "damaged");
}

#[test]
fn blocks_cut_short_at_every_byte() {
    let blobs = [25, 27, 28, 29].map(|version| furnished(version).encode());
    // Older servers play a block that ends within its count of timers or its one timer.
    let last = |blob: &[u8]| blob.len() - if blob[0] < 29 { 12 } else { 0 };
    let cuts = blobs.iter().flat_map(|blob| (1..last(blob)).map(|end| Some(blob[..end].to_vec())));
    assert_passed_over(&cuts.collect::<Vec<_>>(), "damaged");
}

#[test]
fn sound_compression_around_unsound_content() {
    let blobs = [25, 28, 29].map(|version| {
        [
            tampered(version, Part::Nodes, |bytes| bytes[8191] = 2),
            tampered(version, Part::Nodes, |bytes| bytes[..2].fill(0xff)),
            tampered(version, Part::Names, |bytes| *bytes = vec![0; 3]),
            tampered(version, Part::Timers, |bytes| bytes.truncate(7)),
        ]
    });
    assert_passed_over(blobs.as_flattened(), "unsupported");
    let blobs = [
        tampered(25, Part::Widths, |bytes| bytes[1] = 3),
        tampered(29, Part::Widths, |bytes| bytes[1] = 3),
        tampered(29, Part::Widths, |bytes| bytes[0] = 1),
        tampered(29, Part::Nodes, |bytes| bytes.truncate(9000)),
    ];
    assert_passed_over(&blobs, "damaged");
}

#[test]
fn huge_declared_lengths() {
    let blobs = [25, 28, 29].map(|version| {
        let most = |part, range: std::ops::Range<usize>| {
            tampered(version, part, |bytes| bytes[range.clone()].fill(0xff))
        };
        [
            most(Part::Names, 1..3),     // names
            most(Part::Names, 5..7),     // bytes of a name
            most(Part::Objects, 1..3),   // objects
            most(Part::Objects, 16..18), // bytes of an object
        ]
    });
    assert_passed_over(blobs.as_flattened(), "damaged");
}

/// Luanti refuses such a block only from version 29 on.
#[test]
fn unreadable_metadata() {
    for (version, kind) in [(25, "unsupported"), (28, "unsupported"), (29, "damaged")] {
        // The counts of cells and of fields, and the bytes of a key and of a value.
        let huge = [1..3, 6..9, 9..11, 19..23].map(|range| {
            tampered(version, Part::Metadata, |bytes| bytes[range.clone()].fill(0xff))
        });
        let cut = tampered(version, Part::Metadata, |bytes| bytes.truncate(bytes.len() - 13));
        assert_passed_over(&[&huge[..], &[cut]].concat(), kind);
    }
}

#[test]
fn versions_that_we_do_not_read() {
    let blobs = [0, 22, 24, 30, 255].map(|version| {
        let mut blob = furnished(29).encode();
        blob[0] = version;
        Some(blob)
    });
    assert_passed_over(&blobs, "unsupported");
}

/// A version 29 block of zeros, with or without its size in the frame's header.
fn zstd_bomb(states_size: bool) -> Option<Vec<u8>> {
    let mut blob = vec![29, 0x28, 0xb5, 0x2f, 0xfd, if states_size { 0xc0 } else { 0 }, 0x58];
    if states_size {
        blob.extend(((BOMB_MIB as u64) << 20).to_le_bytes());
    }
    // Each zstd block says "128 KiB of the next byte"; the lowest bit marks the last one.
    blob.extend([0x02, 0x00, 0x10, 0].repeat(BOMB_MIB * 8 - 1));
    blob.extend([0x03, 0x00, 0x10, 0]);
    Some(blob)
}

/// A version 28 block whose metadata is a long stream of zeros.
fn zlib_bomb() -> Option<Vec<u8>> {
    let mut mebibyte = Vec::with_capacity(1 << 16);
    let mut deflate = Compress::new(Compression::best(), false);
    deflate.compress_vec(&vec![0; 1 << 20], &mut mebibyte, FlushCompress::Full).unwrap();
    let head = [vec![28, 0, 0xff, 0xff, 2, 2], zlib(&[0; 16384]), vec![0x78, 0x9c]];
    Some([head.concat(), mebibyte.repeat(BOMB_MIB)].concat())
}

#[test]
fn compression_bombs() {
    assert_passed_over(&[zstd_bomb(false), zstd_bomb(true), zlib_bomb()], "unsupported");
}

#[test]
fn a_world_full_of_bombs_needs_no_more_memory_than_one() {
    let world = world_of(Table::Pos, &vec![zstd_bomb(false); 12]);
    let rules = world.file("rules.toml", format!("[[worker]]\nname = 'w'\n{}", RULES[2]));
    let command = voxherd!("apply", world.path(), rules, "--in-place", "--threads", "2", "--json");
    assert_eq!(damaged(&command.after_shell(MEMORY_CAP).run().exits(3).json()).len(), 12);
}

#[test]
fn a_block_with_40_megabytes_of_metadata_is_sound() {
    for version in [28, 29] {
        let mut block = furnished(version);
        block.metadata[0].1.fields.push((b"book".into(), b"word ".repeat(8_000_000), false));
        let world = World::new(Table::Pos, [(SOUND, block.clone())]);
        let report = voxherd!("replace", world.path(), "a:stone=air", "--in-place").json();
        assert_eq!(report["cells_changed"], 4095);
        assert!(world.blocks()[&SOUND].metadata == block.metadata);
    }
}

#[test]
fn mutated_blocks_are_edited_or_reported_but_never_made_worse() {
    let mut random = Random::new(2);
    let mut blobs = Blobs::new();
    for index in 0..1500 {
        let block = if index % 10 == 0 { random.block() } else { furnished(25 + index as u8 % 5) };
        // Most changes to compressed bytes only break the stream, so most are made inside it.
        let part = (index % 4 != 0).then(|| random.pick(&Part::order(29)));
        let mut blob = block.encode_tampered(|this, bytes| {
            if Some(this) == part {
                mutate(&mut random, bytes);
            }
        });
        if part.is_none() {
            mutate(&mut random, &mut blob);
        }
        blobs.insert([index % 12 - 6, index / 12 % 12 - 6, index / 144], Some(blob));
    }
    for rules in RULES {
        let world = World::of_blobs(Table::Pos, blobs.clone());
        let rules = world.file("rules.toml", format!("[[worker]]\nname = 'w'\n{rules}"));
        let capped = |mut command: std::process::Command| {
            command.args(["--json", "--threads", "2"]).after_shell(MEMORY_CAP).run().exits(3).json()
        };
        let bad = damaged(&capped(voxherd!("check", world.path())));
        assert!((300..1400).contains(&bad.len()), "{} are damaged", bad.len());
        assert_eq!(damaged(&capped(voxherd!("apply", world.path(), rules, "--in-place"))), bad);
        assert_eq!(damaged(&capped(voxherd!("check", world.path()))), bad);
        let after = world.blobs();
        assert!(bad.keys().all(|at| after[at] == blobs[at]));
    }
}

fn mutate(random: &mut Random, bytes: &mut Vec<u8>) {
    let at = random.below(bytes.len());
    match random.below(6) {
        0 => bytes.truncate(at),
        1 => bytes.insert(at, random.below(256) as u8),
        2 => drop(bytes.remove(at)),
        3 => bytes[at] = random.pick(&[0, 0x7f, 0x80, 0xff]),
        _ => bytes[at] ^= 1 << random.below(8),
    }
}

#[test]
fn a_damaged_neighbour_passes_no_test() {
    let world = world_of(Table::Pos, &[tampered(29, Part::Nodes, |bytes| bytes[8191] = 2)]);
    let rules = "[[worker]]\nname = 'w'\nreplace = { '*' = 'air' }\n\
        where = [{ at = [[1, 0, 0]], is_not = 'air' }]";
    let mut command = voxherd!("apply", world.path(), world.file("r.toml", rules), "--dry-run");
    assert_eq!(command.arg("--json").run().exits(3).json()["cells_changed"], 15 * 256);
}

#[test]
fn the_report_gives_block_and_cell_coordinates() {
    let world = World::of_blobs(Table::Pos, [([-3, 7, 101], None)]);
    let text = voxherd!("check", world.path()).run().exits(3).text().replace(' ', "");
    assert!(text.contains("-3,7,101") && text.contains("-48,112,1616"), "{text}");
}

#[test]
fn damage_outside_the_area_is_not_met() {
    let world = world_of(Table::Pos, &[None]);
    let report = voxherd!("count", world.path(), "--area", "-16,0,0:-1,15,15").json();
    assert_eq!(report["blocks"], 1);
}
