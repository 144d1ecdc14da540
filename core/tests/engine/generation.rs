//! Generating chunks, and the finders that label them.

use std::collections::BTreeSet;

use voxherd::*;

use crate::engine::kit::*;
use crate::support::at;

fn dirt(new: &mut NewChunk) -> Result<(), GeneratorError> {
    new.volume_mut().planes_mut().0.fill(DIRT);
    Ok(())
}

fn chunk_of_stone(engine: &Engine, chunk: ChunkId) -> NewChunk {
    let mut new = NewChunk::new(engine.world().chunk_grid(), chunk).unwrap();
    new.volume_mut().planes_mut().0.fill(STONE);
    new
}

#[test]
fn each_chunk_in_the_generated_range_is_made_whole_and_once() {
    let (disk, made) = (new_disk(5, NodeId::IGNORE), Log::new());
    let start = || {
        let log = made.writer();
        let generator = move |new: &mut NewChunk| {
            log(new.id());
            dirt(new)
        };
        let options = options().tracker(Zones::new(0..=1).radii(0, 0, 1, 2)).generator(generator);
        let mut engine = options.start(reopen(&disk)).unwrap();
        engine.move_player(ME, [0.0; 3]).unwrap();
        engine
    };
    let mut engine = start();
    // Leaving and coming back while the generator is at work asks for nothing twice.
    for (millis, x) in (0..).zip([0.0, 64.0, 0.0, 64.0, 0.0]) {
        engine.move_player(ME, [x, 0.0, 0.0]).unwrap();
        engine.tick(GameTime::from_millis(millis)).unwrap();
    }
    engine.move_player(ME, [64.0, 0.0, 0.0]).unwrap();
    step(&mut engine, 1);
    engine.move_player(ME, [0.0; 3]).unwrap();
    step(&mut engine, 2);
    let mut chunks = made.take();
    chunks.sort_unstable();
    let reached =
        engine.world().chunk_grid().chunks_in(CellBox::new([-160, 0, -160], [223, 1, 159]));
    assert_eq!(chunks, Vec::from_iter(BTreeSet::from_iter(reached)));
    assert!(chunks.iter().all(|&chunk| count(engine.world(), chunk, DIRT) == 80 * 80 * 80));
    assert_eq!(engine.stats().chunks_generated, chunks.len() as u64);

    engine.world_mut().purge(PurgeReason::Manual).unwrap();
    drop(engine);
    let mut engine = start();
    (3..6).for_each(|second| step(&mut engine, second));
    assert_eq!(made.take(), []);
}

#[test]
fn finders_label_by_biome_and_wherever_a_decoration_reaches() {
    let generator = |new: &mut NewChunk| {
        new.add_biome("plain");
        if new.id() == HOME {
            new.add_biome("forest");
            new.add_decoration("tree", CellBox::new([15, 15, 0], [16, 16, 0]));
            new.add_decoration("shrub", CellBox::new([0, 0, 0], [0, 0, 16]));
        }
        Ok(())
    };
    let rules = r#"
        tags = ["a", "b", "c"]
        [[finder]]
        biomes = ["forest", "jungle"]
        add_labels = "a"
        remove_labels = "c"
        [[finder]]
        decorations = "tree"
        add_labels = "b"
    "#;
    let mut engine = options().generator(generator).start(empty_world(1)).unwrap();
    engine.add_rules(&Rules::parse(rules).unwrap()).unwrap();
    (0..2).for_each(|x| engine.world_mut().add_label(chunk(x), "c").unwrap());
    engine.pin(row(engine.world(), 3), Tier::Generated).unwrap();
    step(&mut engine, 5);
    let mut handed = chunk_of_stone(&engine, chunk(9));
    handed.add_biome("jungle");
    engine.add_generated(&handed).unwrap();

    let world = engine.world();
    let labelled = world.labelled_chunks().into_iter().map(|c| (c.grid(), tags(world, c).concat()));
    let wanted = [
        ([0, 0, 0], "ab"),
        ([0, 1, 0], "b"),
        ([1, 0, 0], "bc"),
        ([1, 1, 0], "b"),
        ([9, 0, 0], "a"),
    ];
    assert_eq!(Vec::from_iter(labelled), wanted.map(|(chunk, tags)| (chunk, tags.to_owned())));
    assert_eq!(world.label(HOME, "a"), Some(GameTime::from_secs(5)));
}

#[test]
fn a_finders_label_reaches_workers_at_the_same_time_whatever_the_memory() {
    let visits = [0, 64 << 20].map(|memory| {
        let generator = |new: &mut NewChunk| {
            new.add_decoration("road", CellBox::new([0; 3], [64, 0, 0]));
            dirt(new)
        };
        let mut engine = on_dirt(options().generator(generator).memory(memory), empty_world(1), 1);
        let rules = Rules::new()
            .finder(Finder::decorations(["road"]).add_labels(["b"]))
            .worker(freeze().none_of(["b"]));
        engine.add_rules(&rules).unwrap();
        engine.pin(CellBox::cube(at(64, 0, 0), 1), Tier::Generated).unwrap();
        step(&mut engine, 0);
        visit(engine.world(), HOME, "freeze")
    });
    assert_eq!(visits, [None; 2]);
}

#[test]
fn what_the_host_wrote_before_and_during_generation_stays() {
    let (gate, mut world) = (Gate::default(), empty_world(3));
    let pass = gate.passer();
    let generator = move |new: &mut NewChunk| {
        pass();
        dirt(new)
    };
    let replica = Replica::follow(&mut world);
    let (mut engine, gate) = (options().generator(generator).start(world).unwrap(), gate);
    engine.world_mut().set(at(0, 0, 0), AIR).unwrap();
    engine.pin(row(engine.world(), 2), Tier::Generated).unwrap();
    gate.hold(&mut engine, 0);
    engine.world_mut().write([(at(-1, 0, 0), AIR), (at(31, 20, 20), AIR)]).unwrap();
    engine.add_generated(&chunk_of_stone(&engine, chunk(1))).unwrap();
    drop(gate);
    engine.drain().unwrap();
    let world = engine.world();
    assert_eq!([AIR, DIRT].map(|node| count(world, HOME, node)), [3, 48 * 48 * 48 - 3]);
    assert_eq!(count(world, chunk(1), STONE), 48 * 48 * 48);
    check_masks(world);
    replica.check(world);
}

#[test]
fn handing_over_a_chunk_that_exists_does_not_undo_a_visit() {
    let (mut engine, gate) = (on_dirt(options(), empty_world(1), 1), Gate::default());
    engine.add_rules(&Rules::new().worker(freeze()).worker(gate.worker())).unwrap();
    gate.hold(&mut engine, 0);
    engine.add_generated(&chunk_of_stone(&engine, HOME)).unwrap();
    drop(gate);
    engine.drain().unwrap();
    assert_eq!(
        (count(engine.world(), HOME, ICE), tags(engine.world(), HOME).concat()),
        (4096, "a".into())
    );
}

#[test]
fn a_generator_that_fails_stops_no_other_chunk() {
    let generator = |new: &mut NewChunk| -> Result<(), GeneratorError> {
        dirt(new)?;
        match new.id().x {
            1 => explode(),
            2 => return Err(std::fmt::Error.into()),
            3 => new.volume_mut().planes_mut().0[0] = NodeId(999),
            4 => *new.volume_mut() = Volume::new(CellBox::cube(at(0, 0, 0), 1), DIRT)?,
            _ => {}
        }
        Ok(())
    };
    let mut engine = options().generator(generator).start(empty_world(1)).unwrap();
    engine.register(freeze()).unwrap();
    let pin = engine.pin(row(engine.world(), 6), Tier::Loaded).unwrap();
    let failed = |engine: &mut Engine, second| {
        Vec::from_iter(errors_of_step(engine, second).into_iter().map(|error| match error {
            Error::Generator { chunk, source, .. } => {
                assert_eq!(source.is::<std::fmt::Error>(), chunk.x == 2, "its own error is kept");
                chunk.x
            }
            other => panic!("{other}"),
        }))
    };
    assert_eq!(failed(&mut engine, 0), [1, 2, 3, 4]);
    step(&mut engine, 20);
    assert_eq!(
        [0, 1, 2, 3, 4, 5].map(|x| count(engine.world(), chunk(x), ICE)),
        [4096, 0, 0, 0, 0, 4096]
    );

    engine.unpin(pin);
    step(&mut engine, 21);
    engine.pin(row(engine.world(), 2), Tier::Loaded).unwrap();
    assert_eq!(failed(&mut engine, 22), [1], "it is tried again when it comes back into range");
}
