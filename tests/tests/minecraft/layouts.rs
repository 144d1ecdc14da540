//! The layouts of old versions, mods and generators are read, or reported. None is taken for air.

use std::collections::BTreeMap;

use voxherd_tests::cells::between;
use voxherd_tests::run::{Run, damaged, nodes};
use voxherd_tests::{Pos, voxherd};

use crate::minecraft::kit::{Build, Chunks, Save, entity, found, stone_chunk};
use crate::minecraft::writer::{Era, Nbt, compound, compress, regions, text};

/// A cell of the lowest section, with its id, its data, and the name that those stand for.
type Numbered = (Pos, u32, u32, &'static str);

const NARROW: [Numbered; 4] = [
    ([0, 0, 0], 1, 3, "diorite"),
    ([3, 9, 14], 35, 14, "red_wool"),
    ([15, 4, 2], 175, 4, "rose_bush[half=lower]"),
    ([15, 5, 2], 175, 10, "rose_bush[half=upper]"),
];

fn save_of(chunk: Nbt) -> Save {
    Save::of(&Chunks::from([([0, 0], chunk)]))
}

/// A chunk from before 1.18, of one section with these tags.
fn old_chunk<'a>(tags: impl IntoIterator<Item = (&'a str, Nbt)>) -> Nbt {
    let section = compound(tags).with("Y", Nbt::Byte(0));
    compound([]).with("Level/Sections", Nbt::List(vec![section]))
}

fn names(cells: &[Numbered]) -> BTreeMap<Pos, String> {
    cells.iter().map(|cell| (cell.0, cell.3.to_owned())).collect()
}

/// An array with so many bits of each number, from bit `shift` on.
fn bits_of(numbers: &[u32], shift: u32, bits: u32) -> Nbt {
    let part = |number: &u32| number >> shift & ((1 << bits) - 1);
    Nbt::Bytes(match bits {
        4 => numbers.chunks(2).map(|two| (part(&two[0]) | part(&two[1]) << 4) as u8).collect(),
        8 => numbers.iter().map(|number| part(number) as u8).collect(),
        _ => numbers.iter().flat_map(|number| (part(number) as u16).to_be_bytes()).collect(),
    })
}

/// The ids and the data of a section.
fn planes(cells: &[Numbered]) -> [Vec<u32>; 2] {
    let mut planes = [vec![0; 4096], vec![0; 4096]];
    for &([x, y, z], id, data, _) in cells {
        planes[0][(y * 256 + z * 16 + x) as usize] = id;
        planes[1][(y * 256 + z * 16 + x) as usize] = data;
    }
    planes
}

#[test]
fn the_16_bit_ids_of_not_enough_ids_are_read() {
    let mut cells = NARROW.to_vec();
    cells.push(([1, 0, 0], 31_999, 7, "numeric:31999[data=7]"));
    let [ids, data] = planes(&cells);
    let chunk = old_chunk([("Blocks16", bits_of(&ids, 0, 16)), ("Data", bits_of(&data, 0, 4))]);
    assert_eq!(found(save_of(chunk).path(), &[]), names(&cells));

    // Later versions have wide data too, and may keep the narrow arrays for other programs.
    cells.push(([2, 0, 0], 1, 40_000, "numeric:1[data=40000]"));
    let [ids, data] = planes(&cells);
    let chunk = old_chunk([
        ("Blocks", bits_of(&ids, 0, 8)),
        ("Data", bits_of(&data, 0, 4)),
        ("Blocks16", bits_of(&ids, 0, 16)),
        ("Data16", bits_of(&data, 0, 16)),
    ]);
    assert_eq!(found(save_of(chunk).path(), &[]), names(&cells));
}

#[test]
fn the_split_ids_of_endless_ids_are_read() {
    let mut cells = NARROW.to_vec();
    cells.push(([1, 0, 0], 0x1000, 0, "numeric:4096[data=0]"));
    cells.push(([2, 0, 0], 0xab_cdef, 0x1234, "numeric:11259375[data=4660]"));
    let [ids, data] = planes(&cells);
    let chunk = old_chunk([
        ("Blocks", bits_of(&ids, 0, 8)),
        ("Add", bits_of(&ids, 8, 4)),
        ("BlocksB2Hi", bits_of(&ids, 12, 4)),
        ("BlocksB3", bits_of(&ids, 16, 8)),
        ("Data", bits_of(&data, 0, 4)),
        ("Data1High", bits_of(&data, 4, 4)),
        ("Data2", bits_of(&data, 8, 8)),
    ]);
    assert_eq!(found(save_of(chunk).path(), &[]), names(&cells));
}

#[test]
fn the_palette_of_just_enough_ids_is_read() {
    let mut cells = NARROW.to_vec();
    cells.push(([1, 0, 0], 70_000, 2, "numeric:70000[data=2]"));
    let [ids, data] = planes(&cells);
    // Each cell has an entry of its own, in the opposite order.
    let palette = ids.iter().zip(data).rev().map(|(id, data)| (id << 4 | data) as i32);
    let indices = Vec::from_iter((0..4096).rev());
    let chunk = old_chunk([
        ("Palette", Nbt::Ints(palette.collect())),
        ("Blocks", bits_of(&indices, 4, 8)),
        ("Data", bits_of(&indices, 0, 4)),
    ]);
    assert_eq!(found(save_of(chunk.clone()).path(), &[]), names(&cells));
    let short = save_of(chunk.with("Level/Sections/0/Palette", Nbt::Ints(vec![0])));
    voxherd!("count", short.path()).run().exits(3).says(&["index 4095 in a palette of 1"]);
}

#[test]
fn the_sections_of_1_18_are_read_inside_level_too() {
    let sign = entity([0, 0, 0]).with("Text1", text("\"kept\""));
    let chunks =
        Build::default().set([0; 3], "oak_sign").set([1, 70, 2], "stone").chunks(Era::Modern);
    let Nbt::Compound(mut tags) = chunks[&[0, 0]].clone() else { unreachable!() };
    tags.retain(|tag| tag.0 == "sections");
    let level = Nbt::Compound(tags).with("block_entities", Nbt::List(vec![sign]));
    for level in [level.clone(), level.with("Sections", Nbt::List(vec![]))] {
        let save = save_of(compound([("Level", level)]));
        assert_eq!(Vec::from_iter(found(save.path(), &[]).into_values()), ["oak_sign", "stone"]);
        let blocks = save.to_luanti("out", &[]).0.blocks();
        assert_eq!(blocks.values().map(|block| block.metadata.len()).sum::<usize>(), 1);
    }
}

#[test]
fn before_1_18_an_index_may_be_wider_than_the_palette_needs() {
    let palette =
        Nbt::List(["air", "stone", "dirt"].map(|it| compound([("Name", text(it))])).into());
    let expected = between([0; 3], [15; 3]).filter_map(|at @ [x, y, z]| {
        let name = ["", "stone", "dirt"][(y * 256 + z * 16 + x) as usize % 3];
        (!name.is_empty()).then(|| (at, name.to_owned()))
    });
    let expected = BTreeMap::from_iter(expected);
    for (version, bits) in [(2230, 5), (2230, 13), (2730, 5), (2730, 7), (2730, 12), (2730, 16)] {
        let mut words = vec![0u64; 1024];
        let mut end = 0;
        for cell in 0..4096 {
            let is_padded = version == 2730 && end % 64 + bits > 64;
            let first = if is_padded { usize::next_multiple_of(end, 64) } else { end };
            if cell % 3 != 0 {
                let bit = first + cell % 3 - 1;
                words[bit / 64] |= 1 << (bit % 64);
            }
            end = first + bits;
        }
        words.truncate(end.div_ceil(64));
        let chunk = old_chunk([("Palette", palette.clone()), ("BlockStates", Nbt::Longs(words))]);
        let save = save_of(chunk.with("DataVersion", Nbt::Int(version)));
        assert!(found(save.path(), &[]) == expected, "{bits} bits in {version}");
    }
    let wild = old_chunk([("Palette", palette), ("BlockStates", Nbt::Longs(vec![1 << 15; 1024]))]);
    voxherd!("count", save_of(wild).path()).run().exits(3).says(&["index 32768"]);
}

fn mcregion_file(cells: &[Numbered]) -> Vec<u8> {
    let [mut ids, mut data, mut light] = [(); 3].map(|()| vec![0; 32_768]);
    for &([x, y, z], id, value, _) in cells {
        let index = (x * 2048 + z * 128 + y) as usize;
        ids[index] = id;
        data[index] = value;
        light[index] = 11;
    }
    let level = compound([
        ("Blocks", bits_of(&ids, 0, 8)),
        ("Data", bits_of(&data, 0, 4)),
        ("BlockLight", bits_of(&light, 0, 4)),
    ]);
    let stored = compress(2, &compound([("Level", level)]).encode());
    regions([([0, 0], stored)]).pop_first().unwrap().1
}

#[test]
fn mcregion_files_are_read_unless_the_game_has_upgraded_them() {
    let mut cells = NARROW.to_vec();
    cells.push(([7, 127, 1], 17, 2, "birch_log[axis=y]"));
    let save = Save::empty();
    let file = save.file("region/r.0.0.mcr", mcregion_file(&cells));
    for path in [&file, save.path(), &save.path().join("region")] {
        assert_eq!(found(path, &[]), names(&cells));
    }
    let store = save.beside("store");
    voxherd!("convert", save.path(), store.path(), "--to", "store").json();
    let world = voxherd::WorldOptions::new().open(store.path()).unwrap();
    let night_light = |y| world.get(voxherd::CellPos::new(7, y, 1)).unwrap().light >> 4;
    assert_eq!([126, 127].map(night_light), [0, 11]);

    save.add("region", &Chunks::from([([0, 0], stone_chunk([0, 0]))]));
    let report = voxherd!("count", save.path()).json();
    assert_eq!(nodes(&report), [("minecraft:stone".to_owned(), 1)].into());
    assert_eq!(report["warnings"], serde_json::json!([]));
    save.file("region/r.1.0.mcr", mcregion_file(&cells));
    voxherd!("count", save.path()).run().exits(0).complains(&["r.1.0.mcr", "not read"]);
}

#[test]
fn a_layout_that_is_not_known_is_unsupported_and_named() {
    let bytes = |count| Nbt::Bytes(vec![1; count]);
    let numeric = || old_chunk([("Blocks", bytes(4096)), ("Data", bytes(2048))]);
    let modern = || stone_chunk([0, 0]);
    let later_palette = compound([("entries", Nbt::List(vec![text("stone")]))]);
    let one_section = Nbt::List(vec![compound([("Y", Nbt::Byte(0))])]);
    let cases = [
        (old_chunk([("Blocks32", bytes(16_384))]), "`Blocks32`"),
        (old_chunk([("blocks", compound([("only", text("stone"))]))]), "`blocks`"),
        (old_chunk([("a\x1b[0m", text("stone"))]), "`a\\x1b[0m`"),
        (numeric().with("Level/Sections/0/Add2", bytes(2048)), "`Add2`"),
        (modern().with("sections/0/block_states", later_palette), "`entries`"),
        (modern().with("Status", text("minecraft:done")), "status `done`"),
        (modern().with("Level/Sections", one_section.clone()), "two lists"),
        (modern().with("Sections", one_section.clone()), "two lists"),
        (compound([("DataVersion", Nbt::Int(9000)), ("cubes", one_section.clone())]), "no list"),
        (compound([]).with("Level/Cubes", one_section), "no list"),
        (compound([]).with("Level/Blocks", bytes(65_536)), "`Blocks`"),
    ];
    let save = Save::of(&(0..).zip(&cases).map(|(x, case)| ([x, 0], case.0.clone())).collect());
    let report = voxherd!("count", save.path(), "--json").run().exits(3).json();
    assert_eq!(nodes(&report), BTreeMap::new());
    assert_eq!(Vec::from_iter(damaged(&report).into_values()), vec!["unsupported"; cases.len()]);
    for (entry, (_, cause)) in report["damaged"].as_array().unwrap().iter().zip(cases) {
        assert!(entry["error"].as_str().unwrap().contains(cause), "{entry}");
    }
}

#[test]
fn what_servers_and_mods_add_beside_the_blocks_does_no_harm() {
    let array = || Nbt::Bytes(vec![1; 2048]);
    let numeric = Build::default().set([16, 0, 0], "1:0").chunks(Era::Numeric).pop_first().unwrap();
    let only_light = old_chunk([("SkyLight", array()), ("starlight.skylight_state", Nbt::Int(2))]);
    let no_list = compound([("DataVersion", Nbt::Int(2230))]).with("Level/Status", text("full"));
    let chunks = [
        stone_chunk([0, 0]).with("sections/0/mod:heat", array()).with("Level/mod", Nbt::Int(1)),
        numeric.1.with("Level/Sections/0/RedColorArray", array()),
        only_light,
        no_list,
    ];
    let save = Save::of(&(0..).zip(chunks).map(|(x, chunk)| ([x, 0], chunk)).collect());
    assert_eq!(Vec::from_iter(found(save.path(), &[]).into_keys()), [[0, 0, 0], [16, 0, 0]]);
}

#[test]
fn regions_in_other_formats_are_unsupported_and_named() {
    let anvil =
        regions([([0, 0], compress(2, &stone_chunk([0, 0]).encode()))]).pop_first().unwrap();
    for (ending, bytes) in
        [("linear", vec![0xc3; 200]), ("b_linear", vec![0; 9000]), ("mcapm", anvil.1)]
    {
        let save = Save::empty();
        save.file(&format!("region/r.1.0.{ending}"), &bytes);
        let unsupported = BTreeMap::from([([32, 0, 0], "unsupported".to_owned())]);
        let count = |path| {
            let outcome = voxherd!("count", path, "--json").run().exits(3);
            let report = outcome.says(&[&format!(".{ending} format")]).json();
            assert_eq!(damaged(&report), unsupported);
            nodes(&report).len()
        };
        assert_eq!(count(save.path().to_owned()), 0);
        assert_eq!(count(save.path().join("region")), 0);
        save.add("region", &Chunks::from([([0, 0], stone_chunk([0, 0]))]));
        assert_eq!(count(save.path().to_owned()), 1);
        voxherd!("convert", save.path(), save.beside("out").path(), "--to=luanti").run().exits(3);

        // Of two files for one region, the game's own is read.
        let twin = format!("r.0.0.{ending}");
        save.file(&format!("region/{twin}"), bytes);
        let outcome = voxherd!("count", save.path(), "--area", "0,0,0:9,9,9").run();
        outcome.exits(0).complains(&[&twin, "not read"]);
    }
}

#[test]
fn a_region_that_is_named_alone_is_read_whatever_its_ending() {
    let save = save_of(stone_chunk([0, 0]));
    let bytes = std::fs::read(save.path().join("region/r.0.0.mca")).unwrap();
    assert_eq!(found(&save.file("r.0.0.old", bytes), &[]).len(), 1);
}

#[test]
fn the_land_of_cubic_chunks_is_refused_by_name() {
    let save = save_of(stone_chunk([0, 0]));
    save.file("region3d/0.0.0.3dr", [1; 100]);
    voxherd!("count", save.path()).run().exits(1).complains(&["Cubic Chunks", "region3d"]);
}

#[test]
fn a_sign_in_loose_json_shows_its_text() {
    let lines = [
        ("{text:\"Welcome\"}", "Welcome"),
        ("{ text : 'it\\'s', bold:true, extra:[{text:ok},\" \\u00e9\"], }", "it'sok é"),
        ("['',{text:Shop,clickEvent:{action:run_command,value:\"/x {a}\"}}]", "Shop"),
        ("[Private]", "[Private]"),
        ("{smile:)}", "{smile:)}"),
        ("{text:\"open", "{text:\"open"),
    ];
    let mut build = Build::default();
    build.fill([0; 3], [lines.len() as i32 - 1, 0, 0], "68:2");
    let signs = (0..).zip(lines).map(|(x, line)| entity([x, 0, 0]).with("Text1", text(line.0)));
    let chunk = build.chunks(Era::Numeric).pop_first().unwrap().1;
    let save = save_of(chunk.with("Level/TileEntities", Nbt::List(signs.collect())));
    let block = &save.to_luanti("out", &[]).0.blocks()[&[0, -4, -1]];
    let metadata = BTreeMap::from_iter(block.metadata.clone()).into_values();
    let texts = metadata.flat_map(|it| it.fields).filter(|field| field.0 == b"text");
    let texts = Vec::from_iter(texts.map(|field| String::from_utf8(field.1).unwrap()));
    assert_eq!(texts, lines.map(|line| line.1));
}
