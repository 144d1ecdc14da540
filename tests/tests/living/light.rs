//! Light equals a per-cell model's, and incremental light equals light from scratch.

use voxherd_kernels::mix;
use voxherd_tests::block::NOT_GENERATED;
use voxherd_tests::naive::Rules;
use voxherd_tests::naive::light::{Light, Optic};
use voxherd_tests::random::Random;
use voxherd_tests::run::Run;
use voxherd_tests::{Cells, Pos, Table, World, cells, voxherd};

use crate::living::kit::{self, Blocks, assert_cells, build, seeds, words};

const NODES: [(&str, Optic); 8] = [
    ("air", Optic { light: true, sun: true, gives: 0 }),
    ("stone", Optic { light: false, sun: false, gives: 0 }),
    ("glass", Optic { light: true, sun: true, gives: 0 }),
    ("water", Optic { light: true, sun: false, gives: 0 }),
    ("torch", Optic { light: true, sun: true, gives: 12 }),
    ("lava", Optic { light: true, sun: false, gives: 14 }),
    ("furnace", Optic { light: false, sun: false, gives: 8 }),
    ("grate", Optic { light: false, sun: true, gives: 0 }),
];

fn nodes_file() -> String {
    let line = |(name, Optic { light, sun, gives }): &(&str, Optic)| {
        format!(
            "{name} = {{ passes_light = {light}, passes_sunlight = {sun}, light_source = {gives} }}\n"
        )
    };
    "[nodes]\n".to_owned() + &NODES[1..].iter().map(line).collect::<String>()
}

fn model(blocks: &Blocks) -> Light {
    Light {
        nodes: NODES.iter().map(|(name, optic)| (name.to_string(), *optic)).collect(),
        flags: blocks.iter().map(|(at, block)| (*at, block.flags)).collect(),
    }
}

/// Tall land, mostly open so that shadows fall far, with holes, odd flags and wrong light.
fn land(random: &mut Random) -> Blocks {
    let min = random.pick(&[[-1, -4, -2], [0, 1, 1], [-9, -10, 7]]);
    let size = random.pick(&[[3, 8, 2], [1, 12, 3], [4, 3, 3], [2, 6, 2]]);
    let (seed, rarity) = (random.below(1 << 30) as u64, random.pick(&[4, 40, 400]));
    let hash = |at: Pos| at.iter().fold(seed, |key, part| mix(key, *part as u64));
    let node = |at @ [x, y, z]: Pos| match (hash([x / 11, y, z / 13]) % 90, hash(at)) {
        (_, roll) if roll % 5000 == 0 => ["torch", "lava", "furnace"][(roll >> 40) as usize % 3],
        (0, _) => "stone",
        (1, _) => "water",
        (_, roll) if roll % (rarity * 8) == 0 => {
            ["stone", "glass", "water", "grate", "ignore", "alien"][(roll >> 40) as usize % 6]
        }
        _ if hash([x / 7, y / 9, z / 5]) % rarity == 0 => "stone",
        _ => "air",
    };
    let mut blocks = build(min, [0, 1, 2].map(|i| min[i] + size[i] - 1), node);
    blocks.retain(|_, _| !random.one_in(14));
    for block in blocks.values_mut() {
        block.flags =
            u8::from(random.one_in(5)) | if random.one_in(10) { NOT_GENERATED } else { 0 };
        let (usual, noisy) = (random.pick(&[0x0f, 0x0f, 0x0f, 0]), random.one_in(3));
        let odd =
            |random: &mut Random| (noisy && random.one_in(9)).then(|| random.below(256) as u8);
        block.light.fill_with(|| odd(random).unwrap_or(usual));
    }
    blocks
}

fn edit(random: &mut Random, blocks: &Blocks, relight: bool) -> String {
    let heights = Vec::from_iter(blocks.keys().map(|at| at[1] * 16 + random.below(16) as i32));
    let worker = |index: usize| {
        let (y, node) = (random.pick(&heights), random.pick(&NODES).0);
        let keys = match random.below(5) {
            0 => format!("replace = {{ air = 'stone' }}\nwhere = [{{ y = {y} }}]\nchance = 0.97"),
            1 => format!(
                "replace = {{ stone = '{node}', water = 'air' }}\nwhere = [{{ y = {{ min = {y} }} }}]"
            ),
            2 => format!("replace = {{ air = '{node}' }}\nchance = 0.0001"),
            3 => "replace = { torch = 'air', lava = 'stone', furnace = 'alien' }".to_owned(),
            _ => "replace = { stone = 'air' }\nchance = 0.1\n\
                  move = { replace = { air = 'stone' }, to = ['sides'] }"
                .to_owned(),
        };
        format!("[[worker]]\nname = 'w{index}'\nrelight = {relight}\n{keys}\n")
    };
    (0..2).map(worker).collect()
}

fn relit(before: &Cells, after: &Cells) -> usize {
    before.iter().filter(|(at, cell)| after[*at].light != cell.light).count()
}

#[test]
fn relighting_an_area_equals_the_model_whatever_was_stored() {
    for seed in seeds(14) {
        let random = &mut Random::new(seed);
        let blocks = land(random);
        let (area, before) = (kit::area(random, &blocks), cells::of_blocks(&blocks));
        let mut expected = before.clone();
        model(&blocks).relight(&mut expected, |at| area.is_none_or(|area| area.contains(at)));

        let arguments = words(&["relight", "--nodes", "nodes"], area);
        let (world, report) = kit::run(random, &blocks, &arguments, &[("nodes", &nodes_file())]);
        assert_cells(&world, &expected, &format!("seed {seed}, {area:?}"));
        assert_eq!(report["cells_relit"], relit(&before, &expected), "seed {seed}");
    }
}

#[test]
fn workers_relight_only_what_their_changes_can_reach() {
    for seed in seeds(14) {
        let random = &mut Random::new(1000 + seed);
        let (blocks, by_flag) = (land(random), random.one_in(2));
        let (rules, area) = (edit(random, &blocks, !by_flag), kit::area(random, &blocks));
        let (mut expected, light) = (cells::of_blocks(&blocks), model(&blocks));
        let mut dirty = foldhash::HashSet::default();
        for worker in Rules::parse(&rules).workers {
            let before = expected.clone();
            let visit = voxherd_tests::naive::Visit { seed: 0, time_ms: 0, chance: worker.chance };
            let effect =
                worker.run(&mut expected, visit, |at| area.is_none_or(|it| it.contains(at)));
            let matters = |at: &Pos| {
                let [old, new] =
                    [&before, &expected].map(|cells| light.nodes.get(&*cells[at].node));
                old != new || old.is_none()
            };
            dirty.extend(effect.changed.into_iter().filter(matters));
        }
        light.relight(&mut expected, |at| dirty.contains(&at));

        let mut arguments = words(&["apply", "rules", "--nodes", "nodes"], area);
        arguments.extend(by_flag.then(|| "--relight".to_owned()));
        let files = [("nodes", &*nodes_file()), ("rules", &rules)];
        let (world, report) = kit::run(random, &blocks, &arguments, &files);
        assert_cells(&world, &expected, &format!("seed {seed}, {area:?}\n{rules}"));
        assert_eq!(report["old_light"], false);
    }
}

#[test]
fn incremental_light_equals_light_from_scratch() {
    let mut changed = 0;
    for seed in seeds(10) {
        let random = &mut Random::new(2000 + seed);
        let (blocks, nodes) = (land(random), nodes_file());
        let relight = words(&["relight", "--nodes", "nodes"], None);
        let mut blocks = kit::run(random, &blocks, &relight, &[("nodes", &nodes)]).0.blocks();
        for _ in 0..2 {
            let (rules, area) = (edit(random, &blocks, true), kit::area(random, &blocks));
            let arguments = words(&["apply", "rules", "--nodes", "nodes"], area);
            let (world, report) =
                kit::run(random, &blocks, &arguments, &[("nodes", &nodes), ("rules", &rules)]);
            changed += report["cells_relit"].as_u64().unwrap();
            let mut expected = world.cells();
            model(&blocks).relight(&mut expected, |_| true);
            assert_cells(&world, &expected, &format!("seed {seed}, {area:?}\n{rules}"));
            blocks = world.blocks();
        }
    }
    assert!(changed > 10_000, "{changed}");
}

#[test]
fn light_crosses_the_cuts_in_land_that_is_too_wide_to_spread_at_once() {
    let node =
        |at @ [x, y, z]: Pos| match at.iter().fold(0, |key, part| mix(key, *part as u64)) % 900 {
            0 => "torch",
            1..90 => "stone",
            _ if y == 13 && (x + z) % 40 > 2 => "stone",
            _ => "air",
        };
    // Three beams from one corner, all in one window.
    let beams = [[20, 0, 0], [0, -11, 0], [0, 9, 0], [0, 0, 20]];
    let mut blocks = Blocks::new();
    for end in beams {
        blocks.extend(build(end.map(|part: i32| part.min(0)), end.map(|part| part.max(0)), node));
    }
    let mut expected = cells::of_blocks(&blocks);
    model(&blocks).relight(&mut expected, |_| true);
    let world = World::new(Table::Pos, blocks);
    voxherd!("relight", world.path(), "--in-place", "--nodes", world.file("nodes", nodes_file()))
        .json();
    assert_cells(&world, &expected, "");
}

#[test]
fn a_shadow_falls_far_below_the_area_and_no_other_block_is_rewritten() {
    let mut blocks = build([0, -40, 0], [4, 0, 0], |_| "air");
    blocks.values_mut().for_each(|block| block.light.fill(15));
    for window in ["1", "4"] {
        let world = World::new(Table::Pos, blocks.clone());
        let before = world.blobs();
        let mut command = voxherd!("replace", world.path(), "air=default:stone", "--relight");
        let report =
            command.args(["--area", "31,9,5:32,9,5", "--in-place", "--window", window]).json();
        assert_eq!(report["cells_relit"], 2 * (9 + 640));
        assert_eq!(world.cells()[&[32, -640, 5]].light, 14);
        assert!(
            world.blobs().iter().all(|(at, blob)| (*blob != before[at]) == [1, 2].contains(&at[0]))
        );
    }
}

#[test]
fn undefined_nodes_are_opaque_and_are_named() {
    let node = |[_, y, _]: Pos| if y == 9 { "gone:glass" } else { "air" };
    let world = World::new(Table::Pos, build([0; 3], [0; 3], node));
    let outcome = voxherd!("relight", world.path(), "--in-place", "--json").run().exits(0);
    assert_eq!(outcome.json()["undefined"], serde_json::json!([{ "name": "gone:glass" }]));
    assert!(
        outcome.json()["warnings"][0]["message"].as_str().unwrap().contains("opaque: gone:glass")
    );
    assert_eq!([10, 8].map(|y| world.cells()[&[3, y, 3]].light), [15, 0]);

    // What a removed mod's lamp or glass left behind is put right when an opaque node takes its place.
    let mut blocks = build([0; 3], [0; 3], node);
    blocks.values_mut().for_each(|block| block.light.fill(0xdf));
    let world = World::new(Table::Pos, blocks);
    voxherd!("replace", world.path(), "gone:glass=default:stone", "--relight", "--in-place").json();
    assert_eq!([10, 8].map(|y| world.cells()[&[3, y, 3]].light), [15, 0]);
}

#[test]
fn windows_that_are_taken_in_pieces_hand_sunlight_down() {
    let node = |[x, y, z]: Pos| if y == 70 && (x + z) % 64 > 20 { "stone" } else { "air" };
    let mut blocks = build([0, -3, 0], [3, 4, 2], node);
    let mut expected = cells::of_blocks(&blocks);
    model(&blocks).relight(&mut expected, |_| true);
    // More stored bytes than a window may have.
    let random = &mut Random::new(0);
    let heavy = &mut blocks.get_mut(&[1, 2, 1]).unwrap().objects;
    heavy.extend((0..600).map(|_| (7, [0; 3], random.bytes(60_000))));
    let world = World::new(Table::Pos, blocks);
    voxherd!("relight", world.path(), "--in-place", "--nodes", world.file("nodes", nodes_file()))
        .json();
    assert_cells(&world, &expected, "");
}
