//! Seeded runs in which several engines, set up differently, must all equal the model.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use voxherd::*;

use crate::engine::kit::*;
use crate::engine::model::{FACES, INTERVAL, Model, Session, Setup, Spec, features, terrain};
use crate::engine::model_tracker::Shape;
use crate::support::{Contents, FakeDisk, Rng};

const WORKERS: [&str; 5] = ["v", "w", "x", "y", "z"];
const TAGS: [&str; 3] = ["a", "b", "c"];
const TIERS: [Tier; 4] = [Tier::Generated, Tier::Loaded, Tier::Active, Tier::Current];

#[test]
fn zones_over_small_chunks_equal_the_model() {
    let bounds = CellBox::new([-150, 0, -32], [140, 25, 40]);
    runs(1, Shape::Zones([0, 1, 1, 2]), bounds, NodeId::IGNORE);
}

#[test]
fn zones_over_chunks_that_straddle_them_equal_the_model() {
    let bounds = CellBox::new([-160, 0, -16], [170, 25, 60]);
    runs(3, Shape::Zones([0, 0, 1, 2]), bounds, NodeId::IGNORE);
}

#[test]
fn neighbourhoods_equal_the_model() {
    let bounds = CellBox::new([-80, -5, -40], [70, 30, 40]);
    runs(2, Shape::Neighbourhood { viewing_range: 17 }, bounds, NodeId::IGNORE);
}

#[test]
fn neighbourhoods_in_a_world_of_air_equal_the_model() {
    let bounds = CellBox::new([-60, 0, -30], [60, 30, 30]);
    runs(1, Shape::Neighbourhood { viewing_range: 12 }, bounds, AIR);
}

/// `VOXHERD_TEST_SEEDS` asks for more runs.
fn runs(chunk_size: u32, shape: Shape, bounds: CellBox, unwritten: NodeId) {
    let seeds = std::env::var("VOXHERD_TEST_SEEDS").map_or(3, |seeds| seeds.parse().unwrap());
    let (grid, mut totals) = (ChunkGrid::new(chunk_size).unwrap(), BTreeMap::new());
    for seed in 0..seeds {
        let batch_chunks = [16, 1, 3][seed as usize % 3];
        let mut run = Run::new(Setup { grid, shape, bounds, unwritten, batch_chunks, seed });
        (0..4).for_each(|_| run.register());
        for step in 0..60 {
            println!("seed {seed}, step {step}");
            (0..run.rng.below(5)).for_each(|_| run.act());
            run.tick();
            run.run_jobs();
            run.compare(step % 20 == 19);
        }
        totals.extend(run.model.totals.into_iter().filter(|(_, total)| *total > 0));
    }
    assert_eq!(totals.len(), 8, "the runs did too little: {totals:?}");
}

struct Run {
    rng: Rng,
    model: Model,
    subjects: Vec<Subject>,
}

struct Subject {
    engine: Engine,
    options: EngineOptions,
    store: Option<(FakeDisk, WorldOptions)>,
    pins: Vec<PinId>,
    claims: Vec<ProtectionId>,
    jobs: Vec<JobId>,
    events: Log<TierEvent>,
    /// As the events have it.
    tiers: BTreeMap<Place, Tier>,
}

impl Subject {
    fn start(
        world: World,
        options: EngineOptions,
        store: Option<(FakeDisk, WorldOptions)>,
    ) -> Self {
        let (mut engine, events) = (options.clone().start(named(world)).unwrap(), Log::new());
        let rules = Rules::new()
            .param("season", "winter")
            .finder(Finder::biomes(["even"]).add_labels(["a"]).remove_labels(["b"]))
            .finder(Finder::decorations(["tree"]).add_labels(["b"]));
        engine.add_rules(&rules).unwrap();
        let log = events.writer();
        engine.on_tier(move |event, _| log(*event));
        let (pins, claims, jobs, tiers) = Default::default();
        Subject { engine, options, store, pins, claims, jobs, events, tiers }
    }

    fn restart(mut self) -> Subject {
        self.engine.commit().unwrap();
        let mut world = self.engine.into_world();
        if let Some((disk, options)) = &self.store {
            drop(world);
            world = disk.open(options).unwrap();
        }
        Subject::start(world, self.options, self.store)
    }
}

fn worker(spec: &Spec) -> Worker {
    let (name, [from, to]) = (|node: NodeId| NAMES[usize::from(node.0)], spec.pair);
    let mut worker = match spec.custom {
        false => Worker::new(spec.name).replace(name(from), name(to)),
        true => Worker::custom(spec.name, move |visit| {
            let ((nodes, light, _), mut found) = (visit.cells.planes_mut(), false);
            for (node, light) in nodes.iter_mut().zip(light) {
                if *node == BOMB {
                    explode();
                }
                if *node == from {
                    (*node, *light, found) = (to, (visit.chance * 255.0) as u8, true);
                }
            }
            LabelChanges::new().found(found)
        }),
    };
    if let Some((node, faces)) = spec.beside {
        let offsets = FACES[..faces].iter().map(|step| step.map(|part| part as i8)).collect();
        worker = worker.when(Test::at(At::Offsets(offsets)).is([name(node)]));
    }
    if let Some((step, passes)) = spec.moves {
        let step = At::Offsets(vec![step.map(|part| part as i8)]);
        worker = worker.moves(Move::new().replace(name(to), name(from)).to(step).passes(passes));
    }
    if let Some(period) = spec.period {
        worker = worker.work_every(period as f64 / 1000.0).catch_up(spec.catch_up);
    }
    if let Some(season) = spec.season {
        worker = worker.enabled_when("season", [season]);
    }
    let [needed, one_of, none_of, rework] = spec.conditions.clone();
    let [[not_found_remove, not_found_add], [remove, add]] = spec.edits.clone();
    (worker.chance(spec.chance).tier(spec.tier))
        .wake_on_change(spec.wakes)
        .ignore_protection(spec.ignores_protection)
        .needed_labels(needed)
        .has_one_of(one_of)
        .none_of(none_of)
        .rework_labels(rework)
        .not_found_remove(not_found_remove)
        .not_found_labels(not_found_add)
        .remove_labels(remove)
        .add_labels(add)
}

impl Run {
    fn new(setup: Setup) -> Run {
        let generator = move |new: &mut NewChunk| {
            let cells = new.volume().cells().iter();
            new.volume_mut()
                .planes_mut()
                .0
                .iter_mut()
                .zip(cells)
                .for_each(|(n, at)| *n = terrain(at));
            let (biome, decoration) = features(setup.grid, new.id());
            new.add_biome(if biome { "even" } else { "odd" });
            decoration.into_iter().for_each(|cells| new.add_decoration("tree", cells));
            Ok(())
        };
        let options = EngineOptions::new()
            .tracker(setup.shape.tracker())
            .generator(generator)
            .bounds(setup.bounds)
            .seed(setup.seed)
            .interval(Duration::from_millis(INTERVAL))
            .batch_chunks(setup.batch_chunks);
        let unwritten = if setup.unwritten == AIR { Unwritten::Air } else { Unwritten::Ignore };
        let base = WorldOptions::new().chunk_size(setup.grid.chunk_size()).unwritten(unwritten);
        let levels = Vec::from_iter(Simd::available());
        let stored = |options: EngineOptions, world: WorldOptions| {
            let disk = new_disk(setup.grid.chunk_size(), setup.unwritten);
            Subject::start(disk.open(&world).unwrap(), options, Some((disk, world)))
        };
        let other_level = levels[setup.seed as usize % levels.len()];
        let subjects = vec![
            Subject::start(base.in_memory().unwrap(), options.clone().threads(1), None),
            stored(options.clone().threads(4), base.clone().simd(other_level)),
            stored(options.threads(2).memory(0).tick_budget(Duration::ZERO), base.memory(1 << 20)),
        ];
        Run { rng: Rng(setup.seed), model: Model::new(setup), subjects }
    }

    fn each(&mut self, mut act: impl FnMut(&mut Engine)) {
        self.subjects.iter_mut().for_each(|subject| act(&mut subject.engine));
    }

    fn register(&mut self) {
        let spec = self.any_spec();
        self.each(|engine| engine.register(worker(&spec)).unwrap());
        self.model.register(spec);
    }

    /// Now and then a job or an undo, between two ticks.
    fn run_jobs(&mut self) {
        if self.rng.one_in(4) {
            let mut specs = Vec::new();
            for name in &WORKERS[..1 + self.rng.below(3)] {
                specs.push(Spec { name, custom: false, season: None, ..self.any_spec() });
            }
            // Around a piece, a later worker does not see an earlier one's labels.
            if specs.len() > 1 {
                specs.iter_mut().for_each(|spec| spec.edits = Default::default());
            }
            let (cells, seed) = (self.rng.box_in(self.model.setup.bounds), self.rng.bits());
            let rules = specs.iter().map(worker).fold(Rules::new().tags(TAGS), Rules::worker);
            self.model.run_job(&specs, cells, seed);
            for Subject { engine, jobs, .. } in &mut self.subjects {
                jobs.push(engine.start_job(Job::new(rules.clone(), cells).seed(seed)).unwrap());
            }
        } else if self.rng.one_in(4) && !self.model.session.jobs.is_empty() {
            let number = self.rng.below(self.model.session.jobs.len());
            self.model.undo_job(number);
            for Subject { engine, jobs, .. } in &mut self.subjects {
                jobs.push(engine.undo_job(jobs[number]).unwrap());
            }
        }
        self.each(|engine| engine.drain().unwrap());
    }

    fn any_spec(&mut self) -> Spec {
        let rng = &mut self.rng;
        let (custom, period) =
            (rng.one_in(4), rng.pick(&[None, Some(500), Some(2000), Some(5000)]));
        let from = rng.between(1 + i32::from(custom), 6) as u16;
        let pair = [from, (from + rng.below(5) as u16) % 6 + 1].map(NodeId);
        let beside = (!custom && (from == AIR.0 || rng.one_in(2)))
            .then(|| (NodeId(rng.between(1, 6) as u16), rng.pick(&[1, 6])));
        let mut some = |one_in| Vec::from_iter(TAGS.into_iter().filter(|_| rng.one_in(one_in)));
        let (needed, one_of, mut none_of) = (some(12), some(6), some(10));
        none_of.retain(|tag| !needed.contains(tag) && !one_of.contains(tag));
        let conditions =
            [needed, one_of, none_of, some(2).into_iter().filter(|_| period.is_some()).collect()];
        Spec {
            edits: [[some(4), some(4)], [some(4), some(3)]],
            name: rng.pick(&WORKERS),
            chance: rng.pick(&[0.02, 0.1, 0.5, 1.0]),
            catch_up: !rng.one_in(4),
            tier: rng.pick(&[
                Tier::Loaded,
                Tier::Loaded,
                Tier::Loaded,
                Tier::Active,
                Tier::Current,
            ]),
            season: rng.pick(&[None, None, Some("winter"), Some("summer")]),
            moves: (!custom && rng.one_in(3))
                .then(|| (rng.pick(&[[0, -1, 0], [1, 0, 0], [-1, 1, 1]]), rng.pick(&[1, 3]))),
            wakes: rng.one_in(3),
            ignores_protection: rng.one_in(5),
            pair,
            beside,
            custom,
            period,
            conditions,
        }
    }

    fn act(&mut self) {
        let (Setup { grid, bounds, .. }, rng) = (self.model.setup, &mut self.rng);
        let (cell, tag, player) = (rng.cell_in(bounds), rng.pick(&TAGS), PlayerId(rng.bits() % 3));
        let chunk = grid.chunk_of(cell).unwrap();
        let tracked = &mut self.model.session.tracked;
        match rng.below(45) {
            0..10 => {
                let walked = tracked.players.get(&player).filter(|_| !rng.one_in(3));
                let to = walked.map_or(cell.to_world(), |&[x, y, z]| {
                    [x + f64::from(rng.between(-70, 70)), y, z + f64::from(rng.between(-20, 20))]
                });
                tracked.players.insert(player, to);
                self.each(|engine| engine.move_player(player, to).unwrap());
            }
            10 => {
                let was_here = tracked.players.remove(&player).is_some();
                self.each(|engine| assert_eq!(engine.remove_player(player), was_here));
            }
            11..14 => {
                let (cells, tier) = (rng.box_in(bounds), rng.pick(&TIERS));
                tracked.pins.push((cells, tier));
                self.subjects
                    .iter_mut()
                    .for_each(|s| s.pins.push(s.engine.pin(cells, tier).unwrap()));
            }
            14..16 if !tracked.pins.is_empty() => {
                tracked.pins.remove(0);
                self.subjects.iter_mut().for_each(|s| assert!(s.engine.unpin(s.pins.remove(0))));
            }
            16..20 => {
                self.model.labels.insert((chunk, tag), self.model.time);
                self.each(|engine| engine.world_mut().add_label(chunk, tag).unwrap());
            }
            20..22 => {
                let had = self.model.labels.remove(&(chunk, tag)).is_some();
                self.each(|e| assert_eq!(e.world_mut().remove_label(chunk, tag).unwrap(), had));
            }
            22..31 => {
                let cells =
                    rng.pick(&[grid.cells(chunk), CellBox::cube(cell, 5), CellBox::cube(cell, 1)]);
                let node = rng.pick(&[NodeId::IGNORE, AIR, STONE, DIRT, SNOW, BOMB, BOMB]);
                let value = Cell { node, light: rng.bits() as u8, param2: rng.bits() as u8 };
                self.model.write(cells, value);
                self.each(|e| {
                    e.world_mut().write_volume(&Volume::new(cells, value).unwrap()).unwrap()
                });
            }
            // When an evicted chunk in the generated range comes back is not part of the model.
            31 if tracked.chunks.get(&chunk).is_none_or(|entry| !entry.1) => {
                self.model.evict(chunk);
                self.each(|engine| engine.world_mut().evict(grid.cells(chunk)).unwrap());
            }
            32..35 => self.register(),
            35 => {
                let name = rng.pick(&WORKERS);
                let known = self.model.unregister(name);
                self.each(|engine| assert_eq!(engine.unregister(name), known));
            }
            36..38 => {
                let season = rng.pick(&["winter", "summer"]);
                self.model.session.workers_changed |= season != self.model.season;
                self.model.season = season;
                self.each(|engine| engine.set_param("season", season).unwrap());
            }
            38 if rng.one_in(3) => {
                (self.model.labels, self.model.visits) = Default::default();
                self.each(|engine| _ = engine.world_mut().purge(PurgeReason::Manual).unwrap());
            }
            39 => self.restart(),
            40..44 => {
                let cells = rng.box_in(bounds);
                self.model.session.claims.push(cells);
                self.subjects
                    .iter_mut()
                    .for_each(|s| s.claims.push(s.engine.protect(cells).unwrap()));
            }
            44 if !self.model.session.claims.is_empty() => {
                self.model.session.claims.remove(0);
                self.subjects
                    .iter_mut()
                    .for_each(|s| assert!(s.engine.unprotect(s.claims.remove(0))));
            }
            _ => {}
        }
    }

    fn restart(&mut self) {
        self.subjects =
            std::mem::take(&mut self.subjects).into_iter().map(Subject::restart).collect();
        let players = std::mem::take(&mut self.model.session.tracked.players);
        self.model.session = Session::default();
        for engine in self.subjects.iter_mut().map(|subject| &mut subject.engine) {
            self.model.workers.iter().for_each(|spec| engine.register(worker(spec)).unwrap());
            engine.set_param("season", self.model.season).unwrap();
            players.iter().for_each(|(&id, &at)| engine.move_player(id, at).unwrap());
        }
        self.model.session.tracked.players = players;
    }

    fn tick(&mut self) {
        let steps = [0, 50, 50, 100, 499, 500, 1000, 1999, 2000, 2001, 5000, 10_000, 90_000];
        let time = self.model.time + self.rng.pick(&steps);
        self.model.tick_and_drain(time);
        self.each(|engine| {
            engine.tick(GameTime::from_millis(time)).and_then(|()| engine.drain()).unwrap()
        });
    }

    /// A wrong cell seldom comes right again, so only some steps look at all of them.
    fn compare(&mut self, with_cells: bool) {
        let (model, tracked) = (&self.model, &self.model.session.tracked);
        let zones = tracked.zones.iter().map(|(&zone, &tier)| (Place::Zone(zone), tier));
        let tiers: BTreeMap<Place, Tier> = zones
            .chain(tracked.chunks.iter().map(|(&c, entry)| (Place::Chunk(c), entry.0)))
            .collect();
        for Subject { engine, events, tiers: told, .. } in &mut self.subjects {
            for TierEvent { place, from, to, .. } in events.take() {
                assert_ne!(from, to);
                assert_eq!(told.remove(&place), from);
                told.extend(to.map(|tier| (place, tier)));
            }
            assert_eq!(*told, tiers);
            let (world, setup) = (engine.world(), model.setup);
            let chunks: BTreeSet<ChunkId> =
                setup.grid.chunks_in(setup.bounds).chain(world.labelled_chunks()).collect();
            let mut found = [BTreeSet::new(), BTreeSet::new()];
            for chunk in chunks {
                let ChunkLabels { labels, visits, .. } = world.export_labels(chunk);
                for (found, list) in found.iter_mut().zip([labels, visits]) {
                    found.extend(list.into_iter().map(|l| (chunk, l.name, l.time.as_millis())));
                }
            }
            for (found, wanted) in found.iter().zip([&model.labels, &model.visits]) {
                let wanted =
                    wanted.iter().map(|(key, &time)| (key.0, key.1.to_owned(), time)).collect();
                let (extra, missing) = (found - &wanted, &wanted - found);
                assert!(extra.is_empty() && missing.is_empty(), "{extra:?}, and not {missing:?}");
            }
        }
        if with_cells {
            let world = self.subjects[0].engine.world();
            let mut leaves = BTreeSet::new();
            for (cells, wanted) in model.blocks() {
                let volume = world.read(cells).unwrap();
                let wrong =
                    cells.iter().zip(wanted).find(|&(at, &cell)| volume.get(at) != Some(cell));
                assert_eq!(wrong, None);
                leaves.extend(cells.leaves());
            }
            assert_eq!(world.leaf_ids(), Vec::from_iter(leaves));
            check_masks(world);
            let leaves = |world: &Snapshot| {
                Vec::from_iter(world.leaf_ids().into_iter().map(|id| Contents::of_leaf(world, id)))
            };
            self.subjects[1..]
                .iter()
                .for_each(|s| assert_eq!(leaves(s.engine.world()), leaves(world)));
        }
    }
}
