//! A damaged chunk is reported and passed over, whatever is wrong with it.

use std::fs;

use serde_json::Value;
use voxherd_tests::run::{Run, damaged, nodes};
use voxherd_tests::voxherd;

use crate::minecraft::kit::{Build, Save, stone_chunk};
use crate::minecraft::writer::{Era, Nbt, compound, compress, text};

/// Which chunk, its compression, whether it is changed before that, and the changes: whether from
/// the end, where, and to what.
type Mutant = (usize, u8, bool, Vec<(bool, usize, u8)>);

const STATES: &str = "sections/0/block_states";

/// Runs each command, which must pass over damage, and gives the report of `check`.
fn pass_over(save: &Save) -> Value {
    let report = voxherd!("check", save.path(), "--json").run().exits(3).json();
    for kind in ["store", "luanti"] {
        let out = save.beside(kind);
        let run = voxherd!("convert", save.path(), out.path(), "--to", kind, "--json").run();
        assert_eq!(run.exits(3).json()["damaged"], report["damaged"], "{kind}");
        let kept = nodes(&voxherd!("count", out.path()).json());
        let stones = kept.iter().filter(|(name, _)| name.ends_with(":stone")).map(|node| node.1);
        assert_eq!(report["nodes"]["minecraft:stone"], stones.sum::<u64>(), "{kind}");
    }
    report
}

fn nested(depth: usize) -> Nbt {
    Nbt::Raw(9, [[9, 0, 0, 0, 1].repeat(depth - 1), vec![0; 5]].concat())
}

#[test]
fn each_kind_of_damage_is_named_and_the_other_chunks_are_read() {
    let sound = stone_chunk([0, 0]);
    let with = |path: &str, value| compress(2, &sound.clone().with(path, value).encode());
    let palette = |value| with(&format!("{STATES}/palette"), value);
    let data = |words| with(&format!("{STATES}/data"), Nbt::Longs(words));
    let huge =
        |kind, before: &[u8]| with("x", Nbt::Raw(kind, [before, &[0x7f, 255, 255, 255]].concat()));
    let tampered = |kind, tamper: fn(&mut Vec<u8>)| {
        let mut stored = compress(kind, &sound.encode());
        tamper(&mut stored);
        stored
    };
    let old = Build::default().set([0; 3], "1:0").chunks(Era::Numeric).pop_first().unwrap().1;
    let old = old.with("Level/Sections/0/Data", Nbt::Bytes(vec![0; 100]));
    let twice = Nbt::List(vec![compound([("Y", Nbt::Byte(2))]); 2]);
    let renamed = compound([("Name", text("minecraft:stone")), ("state", compound([]))]);
    let bomb = vec![0; 33 << 20];
    let damage = [
        (tampered(2, |stored| stored.truncate(40)), "cut short"),
        (tampered(2, |stored| *stored.last_mut().unwrap() ^= 1), "decompressed"),
        (tampered(1, |stored| stored[1] = 0), "decompressed"),
        (tampered(3, |stored| stored.truncate(900)), "ends inside a tag"),
        (tampered(4, |stored| stored[500] ^= 1), "checksum"),
        (vec![3], "ends inside a tag"),
        (vec![130], "c.6.0.mcc, which is missing"),
        (with("x", nested(512)), "limit of 512"),
        (with("x", nested(1_000_000)), "limit of 512"),
        (huge(7, &[]), "length is wrong"),
        (huge(12, &[]), "length is wrong"),
        (huge(9, &[10]), "length is wrong"),
        (huge(9, &[0]), "not a type of tag"),
        (with("x", Nbt::Raw(11, vec![255; 4])), "length is wrong"),
        (with("x", Nbt::Raw(13, vec![])), "13 is not a type"),
        (data(vec![0; 255]), "255 entries, and should have 256"),
        (data(vec![0x70; 256]), "index 7 in a palette of 2"),
        (palette(Nbt::List(vec![])), "palette has 0 entries"),
        (palette(Nbt::List(vec![text("a"); 9000])), "palette has 9000 entries"),
        (palette(Nbt::Int(1)), "`palette`"),
        (with("sections", twice), "stored twice"),
        (compress(2, &compound([("Entities", Nbt::List(vec![]))]).encode()), "entities/"),
        (compress(2, &old.encode()), "`Data` has 100 entries"),
    ];
    let unsupported = [
        (tampered(2, |stored| stored[0] = 127), "compression type 127"),
        (compress(2, &bomb), "limit of 32 MiB"),
        (compress(1, &bomb), "limit of 32 MiB"),
        (tampered(4, |stored| stored[17] = 0x7f), "limit of 32 MiB"),
        (palette(Nbt::List(vec![Nbt::Int(1)])), "shape"),
        (palette(Nbt::List(vec![compound([("block", text("minecraft:stone"))])])), "shape"),
        (palette(Nbt::List(vec![renamed])), "shape"),
        (palette(Nbt::List(vec![text("x".repeat(2000))])), "1,024 bytes"),
        (with("sections/0/Y", Nbt::Int(i32::MAX)), "beyond the heights"),
    ];
    let cases = Vec::from_iter(damage.iter().chain(&unsupported).zip(0..));
    // As deep and as large as a chunk may be.
    let at_limits = [with("x", nested(511)), with("x", Nbt::Bytes(vec![0; 31 << 20]))];
    let save = Save::empty();
    let stored = cases.iter().map(|((stored, _), x)| ([*x, 0], stored.clone()));
    save.add_stored("region", stored.chain([[0, 1], [1, 1]].into_iter().zip(at_limits)));

    let report = pass_over(&save);
    assert_eq!(nodes(&report), [("minecraft:stone".to_owned(), 2)].into());
    assert_eq!(damaged(&report).len(), cases.len());
    for ((_, cause), x) in cases {
        let entry = &report["damaged"][x as usize];
        let error = entry["error"].as_str().unwrap();
        assert!(
            error.contains(cause) && error.contains(&format!("chunk ({x}, 0) of r.")),
            "{error}"
        );
        let kind = if (x as usize) < damage.len() { "damaged" } else { "unsupported" };
        assert_eq!(entry["kind"], kind, "{error}");
    }
}

#[test]
fn a_damaged_table_costs_only_the_chunks_that_it_misplaces() {
    let save = Save::of(&(0..7).map(|x| ([x, 0], stone_chunk([x, 0]))).collect());
    let mut file = fs::read(save.path().join("region/r.0.0.mca")).unwrap();
    file[..4].copy_from_slice(&[0, 0, 1, 1]);
    file[4..8].copy_from_slice(&[255, 255, 255, 1]);
    file.copy_within(12..16, 8);
    file[6 * 4096..][..4].fill(255);
    file[7 * 4096..][..4].fill(0);
    file.truncate(8 * 4096 + 20);
    save.file("region/r.0.0.mca", file);
    save.file("region/r.1.0.mca", [1; 100]);
    let report = pass_over(&save);
    let causes = [
        "sector 1,",
        "sector 16777215",
        "another chunk",
        "4294967295 bytes",
        "as 0 bytes",
        "cannot hold",
        "table",
    ];
    assert_eq!((damaged(&report).len(), &report["nodes"]["minecraft:stone"]), (7, &1.into()));
    for (entry, cause) in report["damaged"].as_array().unwrap().iter().zip(causes) {
        assert!(entry["error"].as_str().unwrap().contains(cause), "{entry}");
    }
}

#[test]
fn a_region_that_ends_in_its_table_is_reported_for_any_area_in_it() {
    let save = Save::empty();
    save.file("region/r.0.0.mca", [1; 100]);
    let count = |area| voxherd!("count", save.path(), "--area", area, "--json").run();
    count("100,0,200:130,9,230").exits(3).says(&["cut short in its table"]);
    count("-9,0,-9:-1,9,-1").exits(0);
}

#[test]
fn a_bomb_that_every_slot_names_is_nobodys_chunk() {
    let save = Save::empty();
    save.add_stored("region", [([0, 0], compress(2, &vec![0; 40 << 20]))]);
    let mut file = fs::read(save.path().join("region/r.0.0.mca")).unwrap();
    (1..1024).for_each(|slot| file.copy_within(..4, slot * 4));
    save.file("region/r.0.0.mca", file);
    let report = voxherd!("check", save.path(), "--json").run().exits(3).json();
    let is_shared = |entry: &&Value| entry["error"].as_str().unwrap().contains("another chunk");
    assert_eq!(report["damaged"].as_array().unwrap().iter().filter(is_shared).count(), 1024);
}

#[test]
fn mutated_regions_never_crash_and_spare_the_chunks_that_were_not_touched() {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed, TestRunner};

    let mut plains = Vec::new();
    for era in [Era::Numeric, Era::Spanning, Era::Padded, Era::Modern, Era::ShortPalette] {
        let blocks = match era {
            Era::Numeric => ["54:2", "64:3", "63:0"],
            _ => ["chest[facing=west]", "oak_door[half=lower]", "oak_sign"],
        };
        let build = Build((0..3).map(|x| ([x, 15, 0], blocks[x as usize].to_owned())).collect());
        let stack = compound([("id", text("minecraft:wool")), ("Damage", Nbt::Short(3))]);
        let entity = |x| {
            let place = compound([("x", Nbt::Int(x)), ("y", Nbt::Int(15)), ("z", Nbt::Int(0))]);
            place
                .with("Items", Nbt::List(vec![stack.clone()]))
                .with("Text1", text("{\"text\":\"a\"}"))
        };
        let is_new = matches!(era, Era::Modern | Era::ShortPalette);
        let key = if is_new { "block_entities" } else { "Level/TileEntities" };
        let chunk = build.chunks(era).pop_first().unwrap().1;
        plains.push(chunk.with(key, Nbt::List(vec![entity(0), entity(2)])).encode());
    }
    // Most of a chunk is its cells, and what steers the reader is at the two ends.
    let edit = (any::<bool>(), 0..400usize, prop_oneof![any::<u8>(), 0..13u8, Just(255)]);
    let mutant = (0..plains.len(), 1..=4u8, any::<bool>(), prop::collection::vec(edit, 1..4));
    let config = Config {
        cases: 8,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    };
    let test = |mutants: Vec<Mutant>| {
        let stored = mutants.iter().zip(0..).map(|((era, kind, is_inside, edits), slot)| {
            let mutate = |mut bytes: Vec<u8>, is_wanted| {
                for &(from_end, at, byte) in edits.iter().filter(|_| is_wanted) {
                    let (at, last) = (at % bytes.len(), bytes.len() - 1);
                    bytes[if from_end { last - at } else { at }] = byte;
                }
                bytes
            };
            let plain = mutate(plains[*era].clone(), *is_inside);
            ([slot % 32, 1 + slot / 32], mutate(compress(*kind, &plain), !is_inside))
        });
        let save = Save::empty();
        let sound = Build::default().set([0; 3], "sponge").chunks(Era::Modern)[&[0, 0]].encode();
        save.add_stored("region", [([0, 0], compress(2, &sound))].into_iter().chain(stored));
        // The table's second row is that of the first mutants.
        let mut file = fs::read(save.path().join("region/r.0.0.mca")).unwrap();
        mutants[0].3.iter().for_each(|&(_, at, byte)| file[128 + at % 128] = byte);
        save.file("region/r.0.0.mca", file);

        let count = voxherd!("count", save.path(), "--json").run().exits(3).json();
        prop_assert_eq!(&count["nodes"]["minecraft:sponge"], 1);
        prop_assert!(count["blocks"].as_u64().unwrap() > 10);
        let out = save.beside("out");
        let run = voxherd!("convert", save.path(), out.path(), "--to", "luanti", "--json").run();
        let report = run.exits(3).json();
        prop_assert_eq!(
            (&report["damaged"], &report["sections"]),
            (&count["damaged"], &count["blocks"])
        );
        voxherd!("check", out.path()).json();
        Ok(())
    };
    TestRunner::new(config).run(&prop::collection::vec(mutant, 250), test).unwrap();
}

#[test]
fn a_chunk_that_is_too_large_to_copy_is_not_counted_as_copied() {
    let save = Save::empty();
    let small = compress(2, &stone_chunk([0, 0]).encode());
    save.add_stored("region", [([0, 0], small), ([1, 0], vec![130])]);
    save.file("region/c.1.0.mcc", vec![0; 33 << 20]);
    let part = save.beside("part");
    let area = "0,0,0:31,0,0";
    let mut cut =
        voxherd!("convert", save.path(), part.path(), "--to", "minecraft", "--area", area);
    let report = cut.arg("--json").run().exits(3).json();
    assert_eq!(report["damaged_count"], 1);
    assert_eq!(report["blocks"], 1);
}
