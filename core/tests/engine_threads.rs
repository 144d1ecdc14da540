//! Alone in its process, since it counts threads and no child may inherit the store's lock.

use std::time::Duration;

use voxherd::*;

/// The engine's threads, where the system lists them.
fn threads() -> Option<usize> {
    let tasks = std::fs::read_dir("/proc/self/task").ok().filter(|_| cfg!(unix))?.flatten();
    let names = tasks.filter_map(|task| std::fs::read_to_string(task.path().join("comm")).ok());
    Some(names.filter(|name| name.starts_with("voxherd-")).count())
}

/// A thread is listed by its name a moment after it starts, and for a moment after it is joined.
fn comes_to(count: usize) -> bool {
    let pause = |_| std::thread::sleep(Duration::from_millis(1));
    (0..60_000).map(pause).any(|()| threads().is_none_or(|threads| threads == count))
}

#[test]
fn dropping_a_busy_engine_ends_its_threads_and_frees_the_store() -> Result<(), Error> {
    let folder = tempfile::tempdir().unwrap();
    for ticks in 0..20 {
        let world = WorldOptions::new().chunk_size(2).open(&folder)?;
        let (terrain, zones) =
            (Terrain::new(1, world.names())?, Zones::new(-16..=15).radii(0, 0, 1, 1));
        let options = EngineOptions::new().tracker(zones).generator(terrain).threads(3);
        let mut engine = options.start(world)?;
        assert!(matches!(
            WorldOptions::new().open(&folder),
            Err(Error::Store(StoreError::Locked(_)))
        ));
        assert!(comes_to(3 + 4), "the pool, and a thread for each stage");

        let witness = std::sync::Arc::new(());
        let held = std::sync::Arc::clone(&witness);
        let swap = Worker::new("swap").replace("air", "mist").replace("mist", "air").chance(0.1);
        engine.register(swap.after(move |_, _| drop(held.clone())))?;
        engine.move_player(PlayerId(1), [f64::from(ticks * 20), 0.0, 0.0])?;
        for _ in 0..ticks {
            engine.tick(engine.world().time() + Duration::from_secs(10))?;
            std::thread::sleep(Duration::from_millis(1));
        }
        drop(engine);
        assert_eq!(std::sync::Arc::strong_count(&witness), 1, "no thread still has the worker");
        WorldOptions::new().open(&folder)?;
        assert!(comes_to(0));
    }
    Ok(())
}
