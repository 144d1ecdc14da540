//! Commands on a store give what they give on the Luanti world that it was made from.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use voxherd_tests::cells::{self, Area, between};
use voxherd_tests::naive::Rules;
use voxherd_tests::random::Random;
use voxherd_tests::run::{Run, levels, nodes};
use voxherd_tests::world::Snapshot;
use voxherd_tests::{Block, Pos, Table, World, voxherd};

const RULES: &str = r#"
[[worker]]
name = "snow"
chance = 0.5
replace = { air = "b:snow" }
where = [{ at = "below", is = "a:*" }, { day_light = { min = 3 } }]

[[worker]]
name = "melt"
replace = { "b:snow" = "b:water", "a:dirt*" = "c:mud*" }
where = [{ at = "around", is = ["b:water*", "b:snow"], at_least = 3 }]
clear_metadata = true

[[worker]]
name = "turn"
replace = { "a:sand" = "a:sand" }
set_param2 = 3

[[worker]]
name = "rename"
replace = { "a:kind1*" = "d:kind*", "a:stone" = "A:stone" }
"#;

fn land(seed: u64) -> BTreeMap<Pos, Block> {
    let mut random = Random::new(seed);
    let places = Vec::from_iter(between([-2, -1, -1], [2, 1, 0]).filter(|_| !random.one_in(5)));
    places.into_iter().map(|at| (at, random.block())).collect()
}

fn store_of(world: &World) -> PathBuf {
    let store = world.scratch().join("store");
    voxherd!("convert", world.path(), store, "--to", "store").run().exits(0);
    store
}

#[test]
fn workers_do_what_the_naive_interpreter_and_the_luanti_path_do() {
    let corners = [[-20, -7, 9], [33, 20, -13]];
    let areas =
        [None, Some(Area { corners, invert: false }), Some(Area { corners, invert: true }), None];
    for (seed, area) in (0..).zip(areas) {
        let world = World::new(Table::Pos, land(seed));
        let (store, rules) = (store_of(&world), world.file("rules.toml", RULES));
        let mut expected = world.cells();
        let effects = Rules::parse(RULES)
            .apply(&mut expected, seed, |at| area.is_none_or(|area| area.contains(at)));
        assert!(effects.iter().map(|(_, effect)| effect.changed.len()).sum::<usize>() > 1000);

        let apply = |path: &Path, how: &[&Path]| {
            let mut command = voxherd!("apply", path, rules, "--seed", seed.to_string());
            command.args(how).args(area.iter().flat_map(Area::arguments));
            let mut report =
                command.env("VOXHERD_SIMD", levels()[seed as usize % levels().len()]).json();
            (report["seconds"], report["dry_run"]) = Default::default();
            report
        };
        let (direct, copy, back) =
            (world.beside("direct"), world.scratch().join("copy"), world.beside("back"));
        let report = apply(world.path(), &["-o".as_ref(), direct.path()]);
        let files = Snapshot::of(&store);
        assert_eq!(apply(&store, &["--dry-run".as_ref()]), report);
        assert_eq!(apply(&store, &["-o".as_ref(), &copy]), report);
        files.assert_unchanged();
        assert_eq!(apply(&store, &["--in-place".as_ref()]), report);

        let result = if seed % 2 == 0 { &store } else { &copy };
        voxherd!("convert", result, back.path(), "--to", "luanti").run().exits(0);
        assert!(back.cells() == expected, "seed {seed}");
        let header = |(at, block): (Pos, Block)| {
            (at, block.version, block.flags, block.timestamp, block.objects)
        };
        assert!(
            back.blocks().into_iter().map(header).eq(direct.blocks().into_iter().map(header)),
            "seed {seed}"
        );
    }
}

#[test]
fn rules_on_the_way_in_or_out_are_those_of_apply() {
    let world = World::new(Table::Xyz, land(9));
    let (store, rules) = (store_of(&world), world.file("rules.toml", RULES));
    let mut expected = world.cells();
    Rules::parse(RULES).apply(&mut expected, 0, |_| true);
    let files = Snapshot::of(&store);
    for (index, (source, to)) in
        [(world.path(), "store"), (world.path(), "luanti"), (&store, "store"), (&store, "luanti")]
            .into_iter()
            .enumerate()
    {
        let out = world.beside(&format!("out{index}"));
        let report = voxherd!("convert", source, out.path(), "--to", to, "--rules", rules).json();
        assert!(report["cells_changed"].as_u64().unwrap() > 0);
        assert_eq!(
            nodes(&voxherd!("count", out.path()).json()),
            cells::census(expected.values()),
            "{index}"
        );
    }
    files.assert_unchanged();
}

#[test]
fn reading_gives_the_same_answers_and_changes_no_byte() {
    let world = World::new(Table::Pos, land(5));
    let (store, picture) = (store_of(&world), world.scratch().join("map.png"));
    let files = Snapshot::of(&store);
    for area in
        [&[][..], &["--area", "-20,-7,9:33,20,-13"], &["--area", "-20,-7,9:33,20,-13", "--invert"]]
    {
        let answers = |path: &Path| {
            let found = voxherd!("find", path, "*_ore").args(area).run().exits(0).stdout;
            let mut found = Vec::from_iter(found.lines().map(str::to_owned));
            found.sort();
            let drawn = voxherd!("render", path, "-o", picture).args(area).json();
            (voxherd!("count", path).args(area).json(), found, drawn, fs::read(&picture).unwrap())
        };
        assert!(answers(&store) == answers(world.path()), "{area:?}");
    }
    files.assert_unchanged();
}

/// A block whose param2 makes a plane with `mark` in every byte of its rows.
fn marked(mark: u8) -> Block {
    let param2 = (0..4096).map(|cell| mark >> (cell % 8) & 1).collect();
    Block { param2, ..Block::filled(29, "a:stone") }
}

/// A store of two leaves, of which the one at 4, -1, 2 is damaged.
fn damaged_store() -> (World, PathBuf) {
    let world = World::new(Table::Pos, [([0, 0, 0], marked(0xa1)), ([8, -2, 4], marked(0xb2))]);
    let store = store_of(&world);
    let path = store.join("leaves.voxherd");
    let mut bytes = fs::read(&path).unwrap();
    let rows = [0xb2, 0xb2, 0, 0].repeat(8);
    let at = bytes.windows(rows.len()).position(|window| window == rows).unwrap();
    bytes[at] ^= 4;
    fs::write(path, bytes).unwrap();
    (world, store)
}

#[test]
fn a_damaged_leaf_is_named_and_the_rest_is_read() {
    let (world, store) = damaged_store();
    voxherd!("check", store).run().exits(3).says(&["leaf (4, -1, 2)", "(128, -32, 64)"]);
    let back = world.beside("back");
    for mut command in [
        voxherd!("check", store),
        voxherd!("count", store),
        voxherd!("convert", store, back.path(), "--to", "luanti"),
    ] {
        let report = command.arg("--json").run().exits(3).json();
        assert_eq!((&report["blocks"], &report["damaged_count"]), (&1.into(), &1.into()));
        assert_eq!(report["damaged"][0]["leaf"], serde_json::json!([4, -1, 2]));
    }
    assert_eq!(back.blocks(), [([0, 0, 0], marked(0xa1))].into());
}

#[test]
fn a_failed_edit_leaves_the_store_as_it_was() {
    let world = World::new(Table::Pos, land(6));
    let store = store_of(&world);
    let before = voxherd!("check", store).json();
    let tie =
        format!("{RULES}\n[[worker]]\nname = 'tie'\nreplace = {{ 'b:w*' = 'x', '*ter' = 'y' }}");
    let (tie, rules) = (world.file("tie.toml", tie), world.file("rules.toml", RULES));
    voxherd!("apply", store, tie, "--in-place").run().exits(1).complains(&["b:water"]);
    assert_eq!(voxherd!("check", store).json(), before);
    if cfg!(unix) {
        voxherd!("apply", store, rules, "--in-place").after_shell("ulimit -f 100").run().exits(1);
        assert_eq!(voxherd!("check", store).json(), before);
    }
}

fn bytes_of(store: &Path) -> u64 {
    let size = |name| fs::metadata(store.join(name)).unwrap().len();
    size("index.voxherd") + size("leaves.voxherd")
}

#[test]
fn compact_gives_free_pages_back_and_keeps_the_world() {
    let world = World::new(Table::Pos, land(7));
    let store = store_of(&world);
    voxherd!("apply", store, world.file("rules.toml", RULES), "--in-place").run().exits(0);
    let exported = |store: &Path, name| {
        let back = world.beside(name);
        voxherd!("convert", store, back.path(), "--to", "luanti").run().exits(0);
        (back.blocks(), fs::read(back.path().join("world.mt")).unwrap())
    };
    let expected = exported(&store, "expected");
    let before = bytes_of(&store);

    let files = Snapshot::of(&store);
    let foreseen = voxherd!("compact", store, "--dry-run").json();
    let copy = world.scratch().join("copy");
    let copied = voxherd!("compact", store, "-o", copy).json();
    files.assert_unchanged();
    let done = voxherd!("compact", store, "--in-place").json();

    assert_eq!(done["bytes_before"], before);
    assert_eq!(done["bytes_after"], bytes_of(&store));
    assert_eq!(copied["bytes_after"], bytes_of(&copy));
    assert_eq!(foreseen["bytes_after"], copied["bytes_after"]);
    assert!(
        bytes_of(&store) < before * 9 / 10 && bytes_of(&store).abs_diff(bytes_of(&copy)) < 8192
    );
    assert!(exported(&store, "in_place") == expected && exported(&copy, "copied") == expected);
}

#[test]
fn compact_stops_at_a_damaged_leaf_and_loses_nothing() {
    let (world, store) = damaged_store();
    let check = || voxherd!("check", store, "--json").run().exits(3).json();
    let (before, bytes) = (check(), bytes_of(&store));
    let copy = world.scratch().join("copy");
    voxherd!("compact", store, "-o", copy).run().exits(1).complains(&["leaf (4, -1, 2)"]);
    voxherd!("compact", store, "--in-place").run().exits(1).complains(&["leaf (4, -1, 2)"]);
    assert_eq!(check(), before);
    assert!(!copy.exists() && bytes_of(&store) < bytes + 8192);
}
