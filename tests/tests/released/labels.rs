//! The labels and the state that a host with its own storage has saved.

use std::fs;

use voxherd::{
    CellBox, ChunkId, ChunkLabels, Engine, EngineOptions, GameTime, Label, NodeId, Tier, Volume,
    Worker, WorldOptions,
};

use crate::kit::fixture;

const CHUNK: ChunkId = ChunkId::new(0, 0, 0);

/// A host that has loaded one chunk of air, and has a worker that catches up.
fn host() -> Engine {
    let mut world = WorldOptions::new().chunk_size(1).in_memory().unwrap();
    let cells = world.chunk_grid().cells(CHUNK);
    world.write_volume(&Volume::new(cells, NodeId::AIR).unwrap()).unwrap();
    let mut engine = EngineOptions::new().seed(3).start(world).unwrap();
    let snow = Worker::new("snow").replace("air", "snow").chance(0.01);
    engine.register(snow.work_every(20.0).catch_up(true)).unwrap();
    engine.pin(CellBox::new(cells.min(), cells.min()), Tier::Loaded).unwrap();
    engine
}

fn saved_labels() -> ChunkLabels {
    ChunkLabels::from_bytes(&fs::read(fixture("exported/labels")).unwrap()).unwrap()
}

#[test]
fn exported_labels_are_read() {
    let label = |name: &str, time| Label::new(name, GameTime::from_millis(time));
    let saved = saved_labels();
    assert_eq!(saved.labels, [label("grassy", 0), label("schnée", 1 << 40)]);
    assert_eq!(saved.visits, [label("snow", 100_000)]);
}

#[test]
fn a_host_that_imports_labels_and_state_catches_up() {
    let snow_after = |state: Option<Vec<u8>>| {
        let mut engine = host();
        engine.world_mut().import_labels(CHUNK, &saved_labels()).unwrap();
        if let Some(state) = state {
            engine.import_state(&state).unwrap();
        }
        engine.tick(GameTime::from_secs(1100)).unwrap();
        engine.drain().unwrap();
        engine.stats().cells_changed
    };
    // 50 missed periods hit 39.5% of 4,096 cells. Without the state, only one period counts.
    let state = fs::read(fixture("exported/state")).unwrap();
    assert_eq!([snow_after(Some(state)), snow_after(None)], [1659, 57]);
}
