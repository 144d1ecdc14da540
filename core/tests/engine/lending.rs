//! A host that keeps no copy in the engine. Here its own storage is a second world.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use voxherd::*;

use crate::engine::kit::*;
use crate::support::{Rng, at};

struct Host {
    engine: Engine,
    own: World,
}

impl Host {
    fn new(options: EngineOptions, cells: CellBox, node: NodeId) -> Host {
        Host::with_chunk_size(1, options, cells, node)
    }

    fn with_chunk_size(size: u32, options: EngineOptions, cells: CellBox, node: NodeId) -> Host {
        let mut own = empty_world(size);
        fill(&mut own, cells, node);
        let mut engine = options.no_copy(true).start(empty_world(size)).unwrap();
        engine.pin(cells, Tier::Loaded).unwrap();
        Host { engine, own }
    }

    fn read(&self, corners: impl IntoIterator<Item = CellPos>) -> LoadBuilder {
        let mut builder = LoadBuilder::new();
        for corner in corners {
            let cells = self.own.read(CellBox::cube(corner, 16)).unwrap();
            let ids = Vec::from_iter(cells.nodes().iter().map(|node| node.0));
            let table = Vec::from_iter((0..8).map(NodeId));
            let section = Section::new(corner, &table, &ids);
            builder.add(section.light(cells.light()).param2(cells.param2())).unwrap();
        }
        builder
    }

    fn hand_over_all(&mut self) {
        while let Some(due) = self.engine.next_due() {
            let load = self.read(due.around().mapblocks().map(|block| block.corner())).finish();
            self.engine.hand_over(due, load).unwrap();
        }
    }

    /// Returns how many mapblocks that took.
    fn hand_over_needed(&mut self) -> usize {
        let mut count = 0;
        while let Some(due) = self.engine.next_due() {
            let contents_of = |corner| {
                let cells = self.own.read(CellBox::cube(corner, 16)).unwrap();
                let nodes = Vec::from_iter(BTreeSet::from_iter(cells.nodes().iter().copied()));
                let bits = |bytes: &[u8]| bytes.iter().fold(0, |bits, byte| bits | byte);
                (corner, Contents::new(nodes, bits(cells.light()), bits(cells.param2())))
            };
            let contents = BTreeMap::from_iter(due.mapblocks().into_iter().map(contents_of));
            let needed = due.needed(|corner| &contents[&corner]);
            count += needed.len();
            let load = self.read(needed).finish_filled(due.cells(), AIR).unwrap();
            self.engine.hand_over(due, load).unwrap();
        }
        count
    }

    fn take_all_edits(&mut self) {
        while let Some(edits) = self.engine.edits() {
            let valid = edits.still_valid(|cell| self.own.get(cell).ok());
            self.own.write(valid.iter().map(|edit| (edit.cell, edit.new))).unwrap();
            assert!(self.engine.finish_edits(true));
        }
    }

    /// A tick and all its work, up to the edits.
    fn compute(&mut self) {
        frame(&mut self.engine);
        self.hand_over_all();
        self.engine.drain().unwrap();
    }
}

#[test]
fn it_gets_the_cells_and_labels_of_a_host_with_a_copy() {
    let cells = CellBox::new([0, 0, 0], [47, 31, 15]);
    let rules = Rules::new()
        .worker(Worker::new("dig").replace("dirt", "air").chance(0.3).add_labels(["a"]))
        .worker(
            Worker::new("glaze")
                .replace("dirt", "glass")
                .set_param2(3)
                .when(Test::at(At::Faces).is(["stone"])),
        );
    let mut host = Host::new(options(), cells, DIRT);
    let mut rng = Rng(1);
    host.own.write((0..900).map(|_| (rng.cell_in(cells), STONE))).unwrap();
    let mut keeper = in_air(options(), cells);
    keeper.world_mut().write_volume(&host.own.read(cells).unwrap()).unwrap();
    [&mut keeper, &mut host.engine]
        .into_iter()
        .for_each(|engine| engine.add_rules(&rules).unwrap());
    frame(&mut keeper);
    host.compute();
    assert_eq!(
        host.engine.world().labelled_chunks(),
        [],
        "nothing is done before the host has written"
    );
    host.take_all_edits();
    assert!(host.own.read(cells).unwrap() == keeper.world().read(cells).unwrap());
    assert_eq!(host.engine.world().export_labels(HOME), keeper.world().export_labels(HOME));
    assert_eq!((host.engine.world().leaf_count(), host.engine.stats().chunks_visited), (0, 6));
}

#[test]
fn a_chunk_that_is_not_whole_or_not_written_stays_due() {
    let cells = CellBox::cube(at(0, 0, 0), 16);
    let mut host = Host::new(options().interval(Duration::from_millis(50)), cells, DIRT);
    host.engine.register(freeze().work_every(1e6)).unwrap();
    frame(&mut host.engine);
    let due = host.engine.next_due().unwrap();
    host.engine.hand_over(due.clone(), Load::default()).unwrap();
    assert!(matches!(host.engine.hand_over(due, Load::default()), Err(Error::BadOption(_))));
    host.engine.drain().unwrap();
    host.take_all_edits();
    host.own.set(at(0, 0, 0), NodeId::IGNORE).unwrap();
    host.compute();
    host.take_all_edits();
    assert_eq!(
        (tags(host.engine.world(), HOME), count(&host.own, HOME, ICE)),
        (vec![FAILED.into()], 0)
    );

    host.own.set(at(0, 0, 0), DIRT).unwrap();
    host.compute();
    assert!(host.engine.finish_edits(false));
    host.compute();
    host.engine.protect(CellBox::cube(at(0, 0, 0), 2)).unwrap();
    host.take_all_edits();
    assert_eq!(
        (tags(host.engine.world(), HOME), count(&host.own, HOME, ICE)),
        (vec!["a".into()], 4088)
    );
    assert!(matches!(
        host.engine.start_job(Job::new(Rules::new(), cells)),
        Err(Error::BadOption(_))
    ));
}

#[test]
fn water_is_conserved_though_the_host_digs_before_it_takes_the_edits() {
    let cells = CellBox::new([0, 0, 0], [47, 31, 15]);
    let (mut host, mut rng) = (Host::new(options(), cells, AIR), Rng(2));
    let top = CellBox::new([0, 20, 0], [47, 31, 15]);
    host.own.write((0..3000).map(|_| (rng.cell_in(top), SNOW))).unwrap();
    let to = Move::new().replace("air", "snow").to(At::Below).to(At::BelowSides).passes(3);
    host.engine.register(fall().moves(to)).unwrap();
    let mut water = total(&host.own, cells, SNOW);
    for _ in 0..30 {
        host.compute();
        for _ in 0..40 {
            let cell = rng.cell_in(cells);
            water -= usize::from(host.own.get(cell).unwrap().node == SNOW);
            host.own.set(cell, rng.pick(&[AIR, AIR, AIR, STONE])).unwrap();
        }
        host.take_all_edits();
        assert_eq!(total(&host.own, cells, SNOW), water);
    }
    assert!(total(&host.own, top, SNOW) < 100, "moves keep the worker awake");
}

#[test]
fn the_needed_mapblocks_give_what_all_of_them_do() {
    let cells = CellBox::new([-32, -32, -32], [127, 47, 47]);
    let to = Move::new().replace("air", "snow").to(At::Below).to(At::Sides).passes(16);
    // Each later worker can have its sources from the one before, and the last is due only by its label.
    let rules = Rules::new()
        .worker(Worker::new("bud").replace("air", "dirt").when(Test::itself().param2(5..)))
        .worker(Worker::new("glow").replace("air", "dirt").when(Test::itself().night_light(2..)))
        .worker(Worker::new("make").replace("dirt", "snow").when(Test::at(At::Above).is(["air"])))
        .worker(Worker::new("run").replace("snow", "air").moves(to).add_labels(["a"]))
        .worker(
            Worker::new("set")
                .replace("snow", "ice")
                .needed_labels(["a"])
                .when(Test::at(At::Around).is(["air"]).at_least(26)),
        );
    for seed in 0..3 {
        let mut blocks = 0;
        let [all, needed] = [false, true].map(|is_choosy| {
            let (mut host, mut rng) = (Host::with_chunk_size(5, options(), cells, AIR), Rng(seed));
            // At the corners of mapblocks.
            let place =
                |_| (CellPos::from(rng.cell_in(cells).to_array().map(|part| part & -16)), DIRT);
            host.own.write((0..4).map(place)).unwrap();
            for (light, param2) in [(0, 4), (0, 5), (0x1f, 0), (0x20, 0)] {
                host.own.set(rng.cell_in(cells), Cell { node: AIR, light, param2 }).unwrap();
            }
            host.engine.add_rules(&rules).unwrap();
            frame(&mut host.engine);
            assert!(host.engine.is_busy());
            if is_choosy {
                blocks = host.hand_over_needed();
            } else {
                host.hand_over_all();
            }
            host.engine.drain().unwrap();
            host.take_all_edits();
            (host.own.read(cells).unwrap(), host.engine.world().export_labels(HOME))
        });
        assert!(all == needed && all.0.nodes().contains(&ICE), "seed {seed}");
        assert!(blocks < 2 * 7 * 7 * 7);
    }
}
