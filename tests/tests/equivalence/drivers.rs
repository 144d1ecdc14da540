//! One rule file gives one result, whichever part of voxherd runs it: that of the naive interpreter.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use voxherd::{ApplyOptions, CellBox, CellPos, EngineOptions, GameTime, NodeDefs, Tier};
use voxherd_tests::block::CELLS;
use voxherd_tests::cells::{self, between};
use voxherd_tests::naive::light::Light;
use voxherd_tests::naive::{Rules, Visit};
use voxherd_tests::random::Random;
use voxherd_tests::run::Run;
use voxherd_tests::{Block, Cell, Cells, Pos, Table, World, voxherd};

use crate::equivalence::rule_files::{Kind, NODES, nodes_file, rule_file};

type Driver = fn(&Case) -> Cells;

const DRIVERS: [(&str, Driver); 9] = [
    ("a Luanti map", |case| case.on_a_map(&[])),
    ("a Luanti map in small windows", |case| case.on_a_map(&["--window", "1"])),
    // An area turns the shortcut for renames off.
    ("an area of a Luanti map", |case| case.on_a_map(&["--area=-999,-999,-999:999,999,999"])),
    ("shards", Case::in_shards),
    ("a conversion with --rules", Case::while_converting),
    ("a store", Case::on_a_store),
    ("World::apply in memory", |case| case.with_apply(false)),
    ("World::apply on committed leaves", |case| case.with_apply(true)),
    ("the live engine", Case::live),
];

struct Case {
    seed: u64,
    rules: String,
    blocks: BTreeMap<Pos, Block>,
}

#[test]
fn every_driver_gives_the_result_of_the_naive_interpreter() {
    let mut changed = 0;
    let mut relit = 0;
    for seed in 0..u64::from(crate::equivalence::config(16).cases) {
        let random = &mut Random::new(seed);
        let kind = [Kind::Lit, Kind::Flat, Kind::Lit, Kind::Renames][seed as usize % 4];
        let case =
            Case { seed, rules: rule_file(random, kind), blocks: land(random, seed / 4 % 2 == 1) };
        let before = cells::of_blocks(&case.blocks);
        let expected = case.naive(before.clone());
        changed += before.iter().filter(|(at, cell)| expected[*at].node != cell.node).count();
        relit += before.iter().filter(|(at, cell)| expected[*at].light != cell.light).count();
        for (name, driver) in DRIVERS {
            case.assert_same(name, &driver(&case), &expected);
        }
        if kind != Kind::Lit {
            case.check_lvl(random);
        }
    }
    assert!(changed > 10_000 && relit > 10_000, "{changed} changed, {relit} relit");
}

/// Mostly air, with holes, across y = 0 and the borders of leaves and windows. The underground flags
/// give it the sky that a world without flags has.
/// In land that is `sparse`, most blocks lack some nodes or all light, so that workers skip them.
fn land(random: &mut Random, sparse: bool) -> BTreeMap<Pos, Block> {
    let [x, z] = random.pick(&[[-1, -2], [1, 7], [-9, 15]]);
    let mut blocks = BTreeMap::new();
    for at in between([x, -2, z], [x + 1, 1, z + 2]) {
        let mut block = Block::filled(29, "air");
        block.flags = u8::from(at[1] < 0);
        block.names = (0..).zip(NODES.map(|node| node.0.to_owned())).collect();
        let rarity = random.pick(&[2, 20, 300]);
        for index in 0..CELLS {
            block.ids[index] = if random.one_in(rarity) { 1 + random.below(5) as u16 } else { 0 };
            block.light[index] = if random.one_in(9) { random.below(256) as u8 } else { 15 };
            block.param2[index] = u8::from(random.one_in(5));
        }
        if sparse {
            let kept = [random.below(6) as u16, random.pick(&[0, 0, 1])];
            block.ids.iter_mut().filter(|id| **id != kept[0]).for_each(|id| *id = kept[1]);
            let bits = random.pick(&[0, 0x07, 0x0f, 0xff]);
            block.light.iter_mut().for_each(|light| *light &= bits);
        }
        if !random.one_in(8) {
            blocks.insert(at, block);
        }
    }
    blocks
}

impl Case {
    fn naive(&self, mut cells: Cells) -> Cells {
        let light = Light {
            nodes: NODES.iter().map(|(name, optic)| (name.to_string(), *optic)).collect(),
            flags: self.blocks.iter().map(|(at, block)| (*at, block.flags)).collect(),
        };
        let mut dirty = foldhash::HashSet::default();
        for worker in Rules::parse(&self.rules).workers {
            let before = cells.clone();
            let visit = Visit { seed: self.seed, time_ms: 0, chance: worker.chance };
            let changed = worker.run(&mut cells, visit, |_| true).changed;
            if worker.table["relight"].as_bool() == Some(true) {
                let matters = |at: &Pos| light.of(&before[at].node) != light.of(&cells[at].node);
                dirty.extend(changed.into_iter().filter(matters));
            }
        }
        light.relight(&mut cells, |at| dirty.contains(&at));
        cells
    }

    #[track_caller]
    fn assert_same(&self, driver: &str, found: &Cells, expected: &Cells) {
        let Case { seed, rules, .. } = self;
        let wrong = || expected.keys().filter(|at| found.get(*at) != expected.get(*at));
        if let Some(at) = wrong().min() {
            let count = wrong().count();
            let [found, expected] = [found, expected].map(|cells| cells.get(at));
            panic!(
                "{driver}, seed {seed}: {count} wrong; {at:?} is {found:?}, not {expected:?}\n{rules}"
            );
        }
        assert_eq!(found.len(), expected.len(), "{driver}, seed {seed}");
    }

    fn map(&self) -> World {
        World::new(Table::Pos, self.blocks.clone())
    }

    /// Adds the rule file to a command, and the flags that go with it.
    fn with_rules(&self, mut command: Command, scratch: &World) -> Command {
        command.arg(scratch.file("rules.toml", &self.rules));
        command.arg("--nodes").arg(scratch.file("nodes.toml", nodes_file()));
        command.arg(format!("--seed={}", self.seed));
        command
    }

    fn on_a_map(&self, flags: &[&str]) -> Cells {
        let map = self.map();
        self.with_rules(voxherd!("apply", map.path()), &map).arg("--in-place").args(flags).json();
        map.cells()
    }

    fn in_shards(&self) -> Cells {
        let map = self.map();
        let shard = |index: u32| -> PathBuf {
            let file = map.scratch().join(index.to_string());
            let mut command = self.with_rules(voxherd!("apply", map.path()), &map);
            command.args(["--window=1", &format!("--shard={index}/3"), "-o"]).arg(&file).json();
            file
        };
        voxherd!("merge", map.path(), "--in-place").args([1, 2, 3].map(shard)).json();
        map.cells()
    }

    fn while_converting(&self) -> Cells {
        let map = self.map();
        let out = map.beside("out");
        let command =
            voxherd!("convert", map.path(), out.path(), "--to=luanti", "--table=xyz", "--rules");
        self.with_rules(command, &map).json();
        out.cells()
    }

    fn on_a_store(&self) -> Cells {
        let map = self.map();
        let [store, back] = ["store", "back"].map(|name| map.beside(name));
        voxherd!("convert", map.path(), store.path(), "--to=store").json();
        self.with_rules(voxherd!("apply", store.path()), &map).arg("--in-place").json();
        voxherd!("convert", store.path(), back.path(), "--to=luanti").json();
        back.cells()
    }

    fn with_apply(&self, in_a_store: bool) -> Cells {
        let folder = tempfile::tempdir().unwrap();
        let options = voxherd::WorldOptions::new();
        let world = if in_a_store { options.open(&folder) } else { options.in_memory() };
        let mut world = self.filled(world.unwrap());
        if in_a_store {
            world.commit().unwrap();
            drop(world);
            world = options.open(&folder).unwrap();
        }
        let rules = voxherd::Rules::parse(&self.rules).unwrap();
        world.apply(&rules, ApplyOptions::new().seed(self.seed)).unwrap();
        cells_of(&world)
    }

    /// Each mapblock is a chunk. One batch visits them all at game time 0, as an offline job does.
    fn live(&self) -> Cells {
        let world = self.filled(voxherd::WorldOptions::new().chunk_size(1).in_memory().unwrap());
        let options = EngineOptions::new().seed(self.seed).batch_chunks(self.blocks.len());
        let mut engine = options.start(world).unwrap();
        engine.add_rules(&voxherd::Rules::parse(&self.rules).unwrap()).unwrap();
        for at in self.blocks.keys() {
            let corner = at.map(|part| part * 16);
            engine.pin(CellBox::new(corner, corner), Tier::Loaded).unwrap();
        }
        engine.tick(GameTime::ZERO).unwrap();
        engine.drain().unwrap();
        cells_of(engine.world())
    }

    fn filled(&self, mut world: voxherd::World) -> voxherd::World {
        world.set_node_defs(NodeDefs::parse(&nodes_file()).unwrap()).unwrap();
        let mut writes = Vec::new();
        for (at, cell) in self.blocks.iter().flat_map(|(at, block)| cells::of_block(*at, block)) {
            let node = world.names().register(&*cell.node).unwrap();
            let Cell { light, param2, .. } = cell;
            writes.push((CellPos::from(at), voxherd::Cell { node, light, param2 }));
        }
        world.write(writes).unwrap();
        world
    }

    /// A `.lvl` is a dark floor in open air, so it has land of its own. The job takes a part of it.
    fn check_lvl(&self, random: &mut Random) {
        let mut floor =
            Cells::from_iter(between([0, -1, 0], [79, 1, 79]).map(|at| (at, Cell::new("air"))));
        let mut file = Vec::new();
        for at @ [x, _, z] in between([0; 3], [79, 0, 79]) {
            let tile = random.below(9);
            if (1..NODES.len()).contains(&tile) {
                floor.insert(at, Cell::new(NODES[tile].0));
                file.extend((x | z << 12 | (tile as i32) << 24).to_le_bytes());
            }
        }
        let scratch = World::without_map();
        let map = scratch.file("map.lvl", file);
        let mut command = self.with_rules(voxherd!("apply", map), &scratch);
        command.args(["--in-place", "--area=12,0,12:67,0,67"]).json();

        let is_selected =
            |[x, y, z]: Pos| y == 0 && (12..=67).contains(&x) && (12..=67).contains(&z);
        Rules::parse(&self.rules).apply(&mut floor, self.seed, is_selected);
        let tiles = floor.into_iter().filter(|(_, cell)| &*cell.node != "air");
        let expected = tiles.map(|(at, cell)| (at, Cell::new(&cell.node))).collect();
        let tile = |record: &[u8; 4]| {
            let bits = i32::from_le_bytes(*record);
            ([bits & 0xfff, 0, bits >> 12 & 0xfff], Cell::new(NODES[usize::from(record[3])].0))
        };
        let found = fs::read(map).unwrap().as_chunks().0.iter().map(tile).collect();
        self.assert_same("a .lvl", &found, &expected);
    }
}

fn cells_of(world: &voxherd::Snapshot) -> Cells {
    let named = Vec::from_iter(world.names().to_vec().iter().map(|it| Cell::new(&it.to_text())));
    let mut cells = Cells::default();
    for id in world.leaf_ids() {
        let volume = world.read(id.cells()).unwrap();
        for at in id.cells().iter() {
            let voxherd::Cell { node, light, param2 } = volume.get(at).unwrap();
            if node != voxherd::NodeId::IGNORE {
                let cell = Cell { light, param2, ..named[usize::from(node.0)].clone() };
                cells.insert(at.to_array(), cell);
            }
        }
    }
    cells
}
