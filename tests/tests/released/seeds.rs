//! A seed keeps giving the same world. The checksums here were recorded from voxherd 0.1.0.

use voxherd::{
    ApplyOptions, Cell, CellBox, CellPos, ChunkId, Engine, EngineOptions, GameTime, Generator,
    NewChunk, NodeId, Rules, Snapshot, Terrain, Tier, World, WorldOptions,
};
use voxherd_tests::cells::{between, block_of};
use voxherd_tests::run::Run;
use voxherd_tests::{Block, Table, World as Map, block, voxherd};

const SEED: u64 = 0xfeed_0000_0000_2026;
const NODES: [&str; 5] = ["air", "a:stone", "a:dirt", "a:water", "a:sand"];

/// The keys of a worker, and the checksums of the land after it: offline, and live.
const WORKERS: [(&str, [u32; 2]); 12] = [
    ("chance = 0.5\nreplace = { air = 'a:snow' }", [0x7739_1d18, 0xddad_8c31]),
    ("chance = 0.003\nreplace = { air = 'a:snow' }", [0x1595_f71e, 0xadbe_7680]),
    (
        "chance = 0.97\nreplace = { 'a:dirt' = 'a:dirt' }\nset_param2 = 9",
        [0xc639_d6d3, 0x69ab_451c],
    ),
    (
        "chance = 0.3\nreplace = { air = 'a:snow', 'a:s*' = 'b:s*', 'a:water' = 'air' }",
        [0xe648_a490, 0xb175_55b7],
    ),
    (
        "chance = 0.02\nreplace = { air = 'a:snow' }\nwork_every = 12\ncatch_up = true",
        [0x2d74_b9e2, 0x7fbd_cea8],
    ),
    (
        "chance = 0.6\nreplace = { air = 'a:snow' }\n\
         scale_chance = [{ by = 'day_light', at = 'above' }]",
        [0x279e_69b2, 0xe01e_e621],
    ),
    (
        "chance = 0.1\nreplace = { air = 'a:snow' }\nwork_every = 12\ncatch_up = true\n\
         scale_chance = [{ by = 'night_light' }, { by = 0.3, where = [{ param2 = 1 }] },\n\
         { by = 2.5, where = [{ at = 'sides', is = 'a:water' }] }]",
        [0x302e_ee4d, 0x1c36_2f2e],
    ),
    (
        "replace = { 'a:water' = 'air' }\n\
         move = { replace = { air = 'a:water' }, to = ['below', 'below_sides', 'sides'] }",
        [0xf58e_3e50, 0x7138_246b],
    ),
    (
        "replace = { 'a:water' = 'air' }\n\
         move = { replace = { air = 'a:water' }, to = ['around', 'faces'], passes = 3 }",
        [0x5c28_1b85, 0x4672_17cf],
    ),
    (
        "chance = 0.7\nreplace = { 'a:sand' = 'air' }\n\
         move.replace = { air = 'a:sand', 'a:water' = 'a:mud' }\nmove.set_param2 = 4\n\
         move.to = [{ at = [[1, 0, 0], [0, 0, -1], [-1, 1, 1]], weights = [1, 7, 100] }]",
        [0xe65b_32f8, 0x3ddb_2d6c],
    ),
    (
        "chance = 0.5\nreplace = { 'a:water' = 'a:dirt', 'a:dirt' = 'air' }\n\
         move = { replace = { 'a:dirt' = 'a:water', air = 'a:dirt' }, to = ['sides'], passes = 2 }",
        [0x6ddb_3511, 0x2b99_7d19],
    ),
    (
        "chance = 0.1\nreplace = { 'a:water' = 'air' }\nwork_every = 12\ncatch_up = true\n\
         scale_chance = [{ by = 'day_light' }]\nmove.replace = { air = 'a:water' }\n\
         move.to = [{ at = 'below_sides', where = [{ at = 'above', is = 'air' }] }, 'above']",
        [0x224f_4a8c, 0x346b_5c12],
    ),
];

/// Parts of eight leaves, on both sides of 0.
fn land() -> CellBox {
    CellBox::new([-16; 3], [15; 3])
}

/// The index in [`NODES`], the light and the param2 of a cell before any worker.
fn first_cell(at: CellPos) -> (usize, u8, u8) {
    let hash = crc32fast::hash(format!("{:?}", at.to_array()).as_bytes());
    let [node, light, param2, _] = hash.wrapping_mul(0x9e37_79b9).to_be_bytes();
    (usize::from(node % 8).saturating_sub(3), light, param2 % 3)
}

fn rule_file(keys: &str) -> String {
    format!("[[worker]]\nname = 'wörker'\n{keys}")
}

fn checksum(cells: CellBox, cell: impl Fn(CellPos) -> (String, u8, u8)) -> u32 {
    let mut sum = crc32fast::Hasher::new();
    for [x, y, z] in between(cells.min().to_array(), cells.max().to_array()) {
        let (name, light, param2) = cell(CellPos::new(x, y, z));
        sum.update(name.as_bytes());
        sum.update(&[0, light, param2]);
    }
    sum.finalize()
}

fn checksum_of_world(world: &Snapshot, cells: CellBox) -> u32 {
    let names = Vec::from_iter(world.names().to_vec().iter().map(|name| name.to_text()));
    let volume = world.read(cells).unwrap();
    checksum(cells, |at| {
        let cell = volume.get(at).unwrap();
        (names[usize::from(cell.node.0)].clone(), cell.light, cell.param2)
    })
}

fn checksum_of_map(map: &Map, cells: CellBox) -> u32 {
    let blocks = map.blocks();
    checksum(cells, |at| {
        let block = &blocks[&block_of(at.to_array())];
        let index = block::index(at.to_array());
        (block.node(index).to_owned(), block.light[index], block.param2[index])
    })
}

fn world_in_memory() -> World {
    let mut world = WorldOptions::new().chunk_size(1).in_memory().unwrap();
    let ids = NODES.map(|name| world.names().register(name).unwrap());
    let cell = |at| {
        let (node, light, param2) = first_cell(at);
        (at, Cell { node: ids[node], light, param2 })
    };
    world.write(land().iter().map(cell)).unwrap();
    world
}

fn luanti_map() -> Map {
    let block = |at: [i32; 3]| {
        let mut block = Block::filled(29, "air");
        block.names = (0..).zip(NODES.map(str::to_owned)).collect();
        for cell in CellBox::cube(at.map(|part| part * 16).into(), 16).iter() {
            let index = block::index(cell.to_array());
            let (node, light, param2) = first_cell(cell);
            block.ids[index] = node as u16;
            block.light[index] = light;
            block.param2[index] = param2;
        }
        (at, block)
    };
    Map::new(Table::Pos, between([-1; 3], [0; 3]).map(block))
}

fn run_until(engine: &mut Engine, milliseconds: u64) {
    engine.tick(GameTime::from_millis(milliseconds)).unwrap();
    engine.drain().unwrap();
}

#[test]
fn rolls_and_moves_in_a_world_in_memory() {
    let found = WORKERS.map(|(keys, _)| {
        let mut world = world_in_memory();
        let rules = Rules::parse(&rule_file(keys)).unwrap();
        world.apply(&rules, ApplyOptions::new().seed(SEED)).unwrap();
        checksum_of_world(&world, land())
    });
    assert_eq!(found, WORKERS.map(|(_, [offline, _])| offline));
}

#[test]
fn rolls_and_moves_in_a_luanti_map() {
    let found = WORKERS.map(|(keys, _)| {
        let map = luanti_map();
        let rules = map.file("rules.toml", rule_file(keys));
        voxherd!("apply", map.path(), rules, "--in-place", "--seed", SEED.to_string()).json();
        checksum_of_map(&map, land())
    });
    assert_eq!(found, WORKERS.map(|(_, [offline, _])| offline));
}

/// The second visit is late by a part of a period, and the third by many.
#[test]
fn rolls_moves_and_catching_up_in_the_live_engine() {
    let found = WORKERS.map(|(keys, _)| {
        let mut engine = EngineOptions::new().seed(SEED).start(world_in_memory()).unwrap();
        engine.add_rules(&Rules::parse(&rule_file(keys)).unwrap()).unwrap();
        engine.pin(land(), Tier::Loaded).unwrap();
        for time in [1_250, 18_001, 140_777] {
            run_until(&mut engine, time);
        }
        checksum_of_world(engine.world(), land())
    });
    assert_eq!(found, WORKERS.map(|(_, [_, live])| live));
}

#[test]
fn rolls_at_the_ends_of_the_world() {
    let found = [CellPos::MIN, CellPos::MAX - 31].map(|corner| {
        let cells = CellBox::cube([corner; 3].into(), 32);
        let mut world = WorldOptions::new().in_memory().unwrap();
        world.write(cells.iter().map(|at| (at, NodeId::AIR))).unwrap();
        let rules = Rules::parse(&rule_file(WORKERS[0].0)).unwrap();
        world.apply(&rules, ApplyOptions::new()).unwrap();
        checksum_of_world(&world, cells)
    });
    assert_eq!(found, [0xd573_c945, 0xc341_3815]);
}

/// A seed, a chunk, and the checksum of its terrain.
const TERRAIN: [(u64, [i32; 3], u32); 5] = [
    (0, [0, 0, 0], 0x0b43_1c06),
    (7, [0, 0, 0], 0x8bef_7890),
    (7, [-1, -1, 2], 0x1088_514d),
    (SEED, [-3, 0, -1], 0x5923_3081),
    (SEED, [300_000, 0, -300_000], 0xe5cd_da95),
];

#[test]
fn terrain_that_a_host_generates() {
    let found = TERRAIN.map(|(seed, [x, y, z], _)| {
        let world = WorldOptions::new().in_memory().unwrap();
        let mut chunk = NewChunk::new(world.chunk_grid(), ChunkId::new(x, y, z)).unwrap();
        Terrain::new(seed, world.names()).unwrap().generate(&mut chunk).unwrap();
        let mut engine = EngineOptions::new().start(world).unwrap();
        engine.add_generated(&chunk).unwrap();
        checksum_of_world(engine.world(), chunk.volume().cells())
    });
    assert_eq!(found, TERRAIN.map(|(.., checksum)| checksum));
}

#[test]
fn terrain_that_the_live_engine_generates() {
    let found = TERRAIN.map(|(seed, [x, y, z], _)| {
        let world = WorldOptions::new().in_memory().unwrap();
        let cells = world.chunk_grid().cells(ChunkId::new(x, y, z));
        let terrain = Terrain::new(seed, world.names()).unwrap();
        let mut engine = EngineOptions::new().generator(terrain).start(world).unwrap();
        engine.pin(cells, Tier::Generated).unwrap();
        run_until(&mut engine, 0);
        checksum_of_world(engine.world(), cells)
    });
    assert_eq!(found, TERRAIN.map(|(.., checksum)| checksum));
}

#[test]
fn heights_biomes_and_trees() {
    let world = WorldOptions::new().in_memory().unwrap();
    let terrain = Terrain::new(7, world.names()).unwrap();
    let mut text = String::new();
    for step in -500..500 {
        let [x, z] = [step * 37, step * step - 9000];
        text += &format!("{} {}\n", terrain.height(x, z), terrain.biome(x, z));
    }
    let trees = terrain.trees(CellBox::new([-200; 3], [200; 3]));
    for tree in &trees {
        text += &format!("{:?} {:?}\n", tree.min().to_array(), tree.max().to_array());
    }
    assert_eq!((trees.len(), crc32fast::hash(text.as_bytes())), (655, 0x0f90_9094));
}

#[test]
fn the_world_of_the_demo() {
    let folder = Map::without_map().beside("demo");
    voxherd!("demo", folder.path()).json();
    let map = Map::copy_of(&folder.path().join("world/map.sqlite"));
    assert_eq!(checksum_of_map(&map, CellBox::new([-32; 3], [47; 3])), 0x6135_a4e1);
}
