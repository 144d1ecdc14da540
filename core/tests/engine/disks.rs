//! The engine on disks that stall, fill up, fail and lose power.

use std::io::{self, BufRead, BufReader};
use std::process::{self, Stdio};
use std::sync::Arc;
use std::time::Duration;

use voxherd::tools::WorldOptionsTools;
use voxherd::*;
use voxherd_storage::store::{Disk, Part};

use crate::engine::kit::*;
use crate::support::{FakeDisk, Fate, Rng, at};

fn stir() -> Worker {
    Worker::simple_replacer("stir", [("dirt", "air"), ("air", "dirt")]).chance(0.1)
}

/// Commits in the midst of every round, and keeps little in memory.
fn restless(world: World) -> Engine {
    let options =
        options().batch_chunks(1).commit_interval(Duration::ZERO).tick_budget(Duration::ZERO);
    let mut engine = options.start(named(world)).unwrap();
    let area = row(engine.world(), 3);
    if engine.world().leaf_count() == 0 {
        fill(engine.world_mut(), area, DIRT);
        engine.commit().unwrap();
    }
    engine.pin(area, Tier::Loaded).unwrap();
    engine.add_rules(&Rules::new().worker(stir()).worker(stamp())).unwrap();
    engine
}

fn tick_on(engine: &mut Engine) -> Result<(), Error> {
    engine.tick(engine.world().time() + Duration::from_secs(1))
}

fn check_whole(world: &Snapshot) {
    for chunk in (0..3).map(chunk) {
        check_stamp(world, chunk);
        assert_eq!(visit(world, chunk, "stir"), visit(world, chunk, "stamp"));
        assert_eq!(count(world, chunk, AIR) > 0, visit(world, chunk, "stir").is_some());
    }
    check_masks(world);
}

#[test]
fn after_a_power_cut_at_any_moment_cells_and_labels_agree() {
    let disk = new_disk(1, NodeId::IGNORE);
    let mut engine = restless(disk.open(&WorldOptions::new().memory(256 << 10)).unwrap());
    disk.moments();
    until(|| {
        tick_on(&mut engine).unwrap();
        engine.stats().commits >= 12 && engine.stats().chunks_visited >= 15
    });
    drop(engine);
    let (moments, mut last) = (disk.moments(), None);
    for (seed, moment) in (0..).zip(&moments).step_by(moments.len().div_ceil(300)) {
        for fate in [Fate::Kept, Fate::Mixed(seed)] {
            let world = reopen(&moment.power_cut(fate));
            check_whole(&world);
            last = visit(&world, HOME, "stamp");
        }
    }
    assert!(last.is_some());
}

const VICTIM: &str = "VOXHERD_TEST_VICTIM";

/// The test runs itself again as the server to kill.
#[test]
fn after_a_kill_cells_and_labels_agree_and_no_commit_is_lost() {
    let open = |folder: &std::path::Path| WorldOptions::new().chunk_size(3).open(folder).unwrap();
    if let Some(folder) = std::env::var_os(VICTIM) {
        let mut engine = restless(open(folder.as_ref()));
        (0..2).for_each(|_| tick_on(&mut engine).and_then(|()| engine.drain()).unwrap());
        engine.commit().unwrap();
        eprintln!("{}", visit(engine.world(), HOME, "stamp").unwrap());
        return until(|| tick_on(&mut engine).is_err());
    }
    let (folder, mut rng) = (tempfile::tempdir().unwrap(), Rng(4));
    for _ in 0..12 {
        let mut server = process::Command::new(std::env::current_exe().unwrap())
            .args(["disks::after_a_kill", "--nocapture"])
            .env(VICTIM, folder.path())
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let committed = BufReader::new(server.stderr.as_mut().unwrap()).lines().next();
        std::thread::sleep(Duration::from_micros(rng.below(80_000) as u64));
        server.kill().unwrap();
        assert!(!server.wait().unwrap().success());
        let (committed, world) = (committed.unwrap().unwrap(), open(folder.path()));
        check_whole(&world);
        assert!(visit(&world, HOME, "stamp") >= Some(committed.parse().expect(&committed)));
    }
}

/// Its writes, or else its syncs, wait at a gate.
struct Stalling {
    disk: FakeDisk,
    pass: Box<dyn Fn() + Send + Sync>,
    stalls_writes: bool,
}

impl Disk for Stalling {
    fn len(&self, part: Part) -> io::Result<u64> {
        self.disk.len(part)
    }

    fn read(&self, part: Part, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.disk.read(part, offset, buffer)
    }

    fn write(&self, part: Part, offset: u64, bytes: &[u8]) -> io::Result<()> {
        self.stalls_writes.then(&self.pass);
        self.disk.write(part, offset, bytes)
    }

    fn cut(&self, _: Part, _: u64) -> io::Result<()> {
        unreachable!("an engine never shortens a file")
    }

    fn sync(&self, part: Part) -> io::Result<()> {
        (!self.stalls_writes).then(&self.pass);
        self.disk.sync(part)
    }
}

#[test]
fn ticks_writes_and_workers_go_on_while_the_disk_is_blocked() {
    for stalls_writes in [true, false] {
        let (disk, gate) = (new_disk(2, NodeId::IGNORE), Gate::default());
        gate.set_open(true);
        let stalling =
            Stalling { disk: disk.clone(), pass: Box::new(gate.passer()), stalls_writes };
        let world = WorldOptions::new().open_disk(Arc::new(stalling)).unwrap();
        let (mut engine, gate) = (restless(world), gate);
        engine.world_mut().set(at(0, 0, 0), STONE).unwrap();
        gate.hold(&mut engine, 1);
        until(|| {
            engine.world_mut().set(at(1, 0, 0), GLASS).unwrap();
            tick_on(&mut engine).unwrap();
            engine.stats().chunks_visited >= 12
        });
        assert!(gate.is_holding() && engine.stats().commits == 0);
        drop(gate);
        engine.commit().unwrap();
        let stored = reopen(&disk.now().power_cut(Fate::Dropped));
        assert_eq!(stored.export_labels(HOME), engine.world().export_labels(HOME));
        assert_eq!(stored.get(at(1, 0, 0)).unwrap().node, GLASS);
        check_whole(&stored);
    }
}

#[test]
fn commits_come_once_in_their_interval() {
    let disk = new_disk(1, NodeId::IGNORE);
    let mut engine = on_dirt(options(), reopen(&disk), 1);
    engine.register(freeze()).unwrap();
    let writes = disk.counts().writes;
    (0..5).for_each(|second| step(&mut engine, second));
    assert_eq!(disk.counts().writes, writes);
    until(|| engine.tick(GameTime::from_secs(5)).map(|()| engine.stats().commits == 1).unwrap());
    assert_eq!(count(&reopen(&disk.now().power_cut(Fate::Dropped)), HOME, ICE), 4096);
    let writes = disk.counts().writes;
    (6..10).for_each(|second| step(&mut engine, second));
    drop(engine);
    assert_eq!(disk.counts().writes, writes);
}

/// Ticks until one returns an error.
fn first_error(engine: &mut Engine) -> Error {
    let mut error = None;
    until(|| {
        error = tick_on(engine).err();
        error.is_some()
    });
    error.unwrap()
}

#[test]
fn a_full_disk_pauses_workers_until_there_is_room() {
    let disk = new_disk(2, NodeId::IGNORE);
    let mut engine = restless(reopen(&disk));
    // So that the disk fills among leaves: a root that cannot be written ends the store's writing.
    let area = row(engine.world(), 3);
    fill(engine.world_mut(), CellBox::new([0, -8, 0], [area.max().x, -8, 1]), GLASS);
    disk.fill_after(1);
    assert!(matches!(first_error(&mut engine), Error::Store(StoreError::DiskFull { .. })));
    assert!(engine.stats().paused);
    assert!(engine.command("/shepherd_status", [0.0; 3]).unwrap().contains("paused"));
    // What was in flight is still published.
    drop(engine.drain());
    let visited = engine.stats().chunks_visited;
    (0..30).for_each(|_| drop(first_error(&mut engine)));
    assert!(engine.drain().is_err() && engine.commit().is_err());
    assert_eq!(engine.stats().chunks_visited, visited);
    check_whole(&reopen(&disk.now().power_cut(Fate::Mixed(1))));

    disk.make_room();
    until(|| tick_on(&mut engine).is_ok() && engine.stats().chunks_visited >= visited + 6);
    assert!(!engine.stats().paused);
    engine.commit().unwrap();
    let stored = reopen(&disk.now().power_cut(Fate::Dropped));
    assert_eq!(stored.export_labels(HOME), engine.world().export_labels(HOME));
    check_whole(&stored);
}

#[test]
fn after_a_failed_sync_the_store_is_read_only_until_it_is_reopened() {
    for syncs in 0..8 {
        let disk = new_disk(1, NodeId::IGNORE);
        let mut engine = restless(reopen(&disk));
        disk.fail_sync_after(syncs, Fate::Mixed(syncs as u64));
        assert!(matches!(first_error(&mut engine), Error::Store(StoreError::Io { .. })));
        let writes = disk.counts().writes;
        assert!(matches!(
            engine.world_mut().set(at(0, 0, 0), STONE),
            Err(Error::Store(StoreError::Failed))
        ));
        (0..20).for_each(|_| drop(tick_on(&mut engine)));
        assert!(engine.commit().is_err() && engine.drain().is_err() && engine.stats().paused);
        check_whole(engine.world());
        drop(engine);
        assert_eq!(disk.counts().writes, writes);

        let mut engine = restless(reopen(&disk));
        check_whole(engine.world());
        step(&mut engine, 1 << 30);
        engine.commit().unwrap();
        assert_eq!(engine.stats().chunks_visited, 3);
    }
}

/// Freezes a row of 16 chunks, with dirt in some spans of x. The damaged ones are on bad sectors.
fn on_damaged_row(options: EngineOptions, damaged: &[[i32; 2]], sound: &[[i32; 2]]) -> Engine {
    let disk = new_disk(1, NodeId::IGNORE);
    let mut world = reopen(&disk);
    let area = row(&world, 16);
    let mut store = |spans: &[[i32; 2]]| {
        for &[first, last] in spans {
            fill(&mut world, CellBox::new([first, 0, 0], [last, 15, 15]), DIRT);
        }
        world.commit().unwrap();
    };
    store(damaged);
    let pages = disk.lens()[Part::Leaves as usize].div_ceil(4096) as u64;
    store(sound);
    drop(world);
    (0..pages).for_each(|page| disk.spoil(Part::Leaves, page));

    let mut engine = options.start(reopen(&disk)).unwrap();
    engine.register(freeze()).unwrap();
    engine.pin(area, Tier::Loaded).unwrap();
    engine
}

#[test]
fn a_damaged_leaf_is_reported_and_fails_only_the_chunks_near_it() {
    let mut engine = on_damaged_row(options(), &[[0, 15]], &[[32, 255]]);
    let errors = errors_of_step(&mut engine, 0);
    let damaged = LeafId::from_grid([0; 3]).unwrap();
    assert!(matches!(&errors[..], [Error::Damage(damage)] if damage.leaf == damaged), "{errors:?}");
    assert_eq!(tags(engine.world(), HOME), [FAILED]);
    assert!((6..16).all(|x| count(engine.world(), chunk(x), ICE) == 4096));
    step(&mut engine, 10);
    engine.commit().unwrap();
}

#[test]
fn a_chunk_between_two_damaged_leaves_counts_as_one_failure() {
    let (damaged, sound) = ([[0, 31], [96, 127]], [[32, 95], [128, 255]]);
    let mut engine = on_damaged_row(options().batch_chunks(16), &damaged, &sound);
    errors_of_step(&mut engine, 0);
    assert_eq!((failed(&engine, 16).len(), engine.stats().failures), (12, 12));
}

#[test]
fn under_overload_memory_stays_within_its_budget_and_every_chunk_is_reached() {
    const BUDGET: usize = 512 << 10;
    // Two chunks have 12 or 16 leaves, each of up to two planes and some masks.
    const BATCH: usize = 16 * (16 << 10);
    let disk = new_disk(2, NodeId::IGNORE);
    let world = named(disk.open(&WorldOptions::new().memory(BUDGET)).unwrap());
    let mut engine = on_dirt(options().batch_chunks(2), world, 150);
    engine.commit().unwrap();
    engine.register(stir()).unwrap();
    engine.move_player(ME, [0.0; 3]).unwrap();
    let (mut peak, mut longest_queue) = (0, 0);
    until(|| {
        engine.tick(engine.world().time() + Duration::from_secs(10)).unwrap();
        peak = peak.max(engine.world().uncommitted_bytes());
        longest_queue = longest_queue.max(engine.queue_length());
        (0..150).all(|x| visit(engine.world(), chunk(x), "stir").is_some())
    });
    // How near the budget it comes depends on how the threads take turns.
    assert!((1..=BUDGET + BATCH).contains(&peak), "{peak}");
    assert!((100..=150).contains(&longest_queue), "{longest_queue}");
}
