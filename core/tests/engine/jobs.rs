//! Jobs in a running engine: progress, cancelling, undoing, and what events say.

use voxherd::tools::TerrainTools;
use voxherd::*;

use crate::engine::kit::*;
use crate::support::at;

fn freezing(cells: CellBox) -> Job {
    Job::new(
        Rules::new().worker(Worker::new("w").replace("dirt", "ice").clear_metadata(true)),
        cells,
    )
}

fn run(engine: &mut Engine, job: Job) -> JobId {
    let id = engine.start_job(job).unwrap();
    engine.drain().unwrap();
    id
}

fn undo(engine: &mut Engine, job: JobId) -> (JobId, JobStatus) {
    let id = engine.undo_job(job).unwrap();
    engine.drain().unwrap();
    (id, engine.job(id).unwrap())
}

#[test]
fn a_job_comes_to_what_apply_does_with_light_and_workers_that_read_each_other() {
    let cells = CellBox::new([-20, -16, -9], [70, 30, 40]);
    let land = || {
        let mut world = WorldOptions::new().chunk_size(1).in_memory().unwrap();
        let terrain = Terrain::new(3, world.names()).unwrap();
        let mut volume = Volume::new(CellBox::new([-32, -32, -16], [79, 47, 47]), AIR).unwrap();
        terrain.fill(&mut volume);
        world.write_volume(&volume).unwrap();
        world.relight(volume.cells()).unwrap();
        (world, volume.cells())
    };
    let grow =
        |name| Worker::new(name).replace("air", "moss").when(Test::at(At::Faces).is_not(["air"]));
    let workers = [grow("one").chance(0.6), grow("two"), grow("three").chance(0.5)];
    let rules =
        workers.into_iter().map(|worker| worker.relight(true)).fold(Rules::new(), Rules::worker);
    let ((mut expected, all), (world, _)) = (land(), land());
    let before = world.read(all).unwrap();
    expected.apply(&rules, ApplyOptions::new().inside(cells).seed(5)).unwrap();
    let mut engine = options().batch_chunks(3).start(world).unwrap();
    let id = run(&mut engine, Job::new(rules, cells).seed(5));
    assert!(engine.world().read(all).unwrap() == expected.read(all).unwrap());
    assert!(engine.job(id).unwrap().cells_changed > 5000);
    undo(&mut engine, id);
    assert!(engine.world().read(all).unwrap() == before);
}

#[test]
fn an_undo_spares_later_edits_and_brings_attachments_back() {
    let mut engine = on_dirt(options(), empty_world(1), 2);
    let cells = row(engine.world(), 2);
    engine
        .world_mut()
        .attach_all([0, 1, 2].map(|x| (at(x, 0, 0), 200, Some(&b"gold"[..]))))
        .unwrap();
    let replica = Replica::follow(engine.world_mut());
    let job = run(&mut engine, freezing(cells));
    assert_eq!(engine.world().attachments(cells).unwrap(), []);
    engine.world_mut().set(at(1, 0, 0), GLASS).unwrap();
    engine.world_mut().attach(at(2, 0, 0), 201, Some(b"sign")).unwrap();
    engine.world_mut().set(at(3, 0, 0), Cell { param2: 1, ..ICE.into() }).unwrap();
    engine.protect(CellBox::cube(at(4, 0, 0), 1)).unwrap();

    let (undone, status) = undo(&mut engine, job);
    assert_eq!((status.state, status.cells_changed, status.cells_kept), (JobState::Done, 8188, 4));
    assert_eq!(
        [0, 1, 2, 3, 4, 5].map(|x| node(&engine, [x, 0, 0])),
        [DIRT, GLASS, ICE, ICE, ICE, DIRT]
    );
    let attached =
        engine.world().attachments(cells).unwrap().into_iter().map(|it| (it.cell.x, it.bytes));
    assert_eq!(Vec::from_iter(attached), [(0, b"gold".to_vec()), (2, b"sign".to_vec())]);
    undo(&mut engine, undone);
    assert_eq!(total(engine.world(), cells, ICE), 8191);
    check_masks(engine.world());
    replica.check(engine.world());
}

#[test]
fn a_cancelled_job_changes_nothing_more_and_leaves_whole_chunks() {
    let mut engine = on_dirt(options().batch_chunks(1), empty_world(3), 40);
    let cells = row(engine.world(), 40);
    let [job, next] = [freezing(cells), freezing(cells)].map(|job| engine.start_job(job).unwrap());
    until(|| {
        engine.tick(GameTime::ZERO).unwrap();
        engine.job(job).unwrap().done > 0
    });
    assert_eq!(
        [job, next].map(|id| engine.job(id).unwrap().state),
        [JobState::Running, JobState::Waiting]
    );
    assert!(matches!(engine.undo_job(job), Err(Error::NoUndo { .. })));
    let at_cancelling = engine.world().read(cells).unwrap();
    assert!(engine.cancel_job(job) && !engine.cancel_job(job) && engine.forget_job(next));
    engine.drain().unwrap();
    assert!(engine.world().read(cells).unwrap() == at_cancelling);

    let status = engine.job(job).unwrap();
    assert_eq!((status.state, status.total, engine.job(next)), (JobState::Cancelled, 40, None));
    let frozen = Vec::from_iter((0..40).map(|x| count(engine.world(), chunk(x), ICE)));
    assert_eq!(
        frozen,
        Vec::from_iter((0..40).map(|x| if x < status.done { 48 * 48 * 48 } else { 0 }))
    );
    check_masks(engine.world());
    undo(&mut engine, job);
    assert_eq!(total(engine.world(), cells, ICE), 0);
}

#[test]
fn what_the_host_writes_or_protects_during_a_job_stands() {
    let mut engine = on_dirt(options().batch_chunks(1), empty_world(1), 20);
    let cells = row(engine.world(), 20);
    let job = engine.start_job(freezing(cells)).unwrap();
    engine.tick(GameTime::ZERO).unwrap();
    // In a piece that is in flight, and in one that is not formed yet.
    for x in [0, 300] {
        engine.world_mut().set(at(x, 0, 0), GLASS).unwrap();
        engine.protect(CellBox::cube(at(x, 1, 0), 1)).unwrap();
    }
    engine.drain().unwrap();
    for x in [0, 300] {
        assert_eq!([0, 1, 2].map(|y| node(&engine, [x, y, 0])), [GLASS, DIRT, ICE]);
    }
    let status = engine.job(job).unwrap();
    assert_eq!((status.cells_changed, status.cells_kept, status.done), (20 * 4096 - 4, 2, 20));
}

#[test]
fn a_bad_job_is_refused_and_one_that_fails_stops_cleanly() {
    let mut engine = on_dirt(options().batch_chunks(1), empty_world(1), 2);
    let cells = row(engine.world(), 2);
    let mut refusal = |job| engine.start_job(job).unwrap_err().to_string();
    let of = |worker| Job::new(Rules::new().worker(worker), cells);
    assert!(refusal(freezing(CellBox::WORLD)).contains("at most 4194304 chunks"));
    assert!(refusal(freezing(CellBox::new([0; 3], [i32::MIN; 3]))).contains("outside the world"));
    assert!(refusal(of(Worker::new("w"))).contains("needs `replace`"));
    assert!(refusal(of(stamp())).contains("is custom"));
    assert!(engine.undo_job(JobId(77)).unwrap_err().to_string().contains("job 77 is not known"));

    engine.world_mut().set(at(20, 0, 0), SNOW).unwrap();
    let tie = Worker::simple_replacer("w", [("dirt", "ice"), ("s*", "air"), ("*w", "glass")]);
    // Another leaf's chunk, so that the first piece does not meet the snow.
    fill(engine.world_mut(), CellBox::cube(at(-16, 0, 0), 16), DIRT);
    let job = Job::new(Rules::new().worker(tie), cells.hull(CellBox::cube(at(-32, 0, 0), 1)));
    let id = engine.start_job(job).unwrap();
    assert!(matches!(engine.drain(), Err(Error::Tie { .. })));
    let status = engine.job(id).unwrap();
    assert_eq!(
        (status.state, status.chunks_missing, status.cells_changed),
        (JobState::Failed, 1, 4096)
    );
    assert!(status.error.unwrap().contains("equally well"));
    assert_eq!(total(engine.world(), cells, ICE), 0);
}

#[test]
fn old_records_go_first_and_a_job_stops_before_it_cannot_be_undone() {
    let mut engine = on_dirt(options().batch_chunks(1).undo_memory(60 << 10), empty_world(1), 20);
    let cells = row(engine.world(), 20);
    let small = run(&mut engine, freezing(CellBox::cube(at(0, 0, 0), 1)));
    let large = engine.start_job(freezing(cells)).unwrap();
    assert!(engine.drain().unwrap_err().to_string().contains("undo_memory"));
    assert!(engine.undo_job(small).unwrap_err().to_string().contains("has no record"));
    assert_eq!(engine.job(large).unwrap().state, JobState::Failed);
    assert_eq!(undo(&mut engine, large).1.state, JobState::Done);
    assert_eq!(total(engine.world(), cells, ICE), 1);

    let id = run(&mut engine, freezing(cells).keep_undo(false));
    assert_eq!((total(engine.world(), cells, DIRT), engine.job(id).unwrap().can_undo), (0, false));
}

#[test]
fn an_event_names_its_workers_and_its_job_and_gives_the_old_cells() {
    let folder = tempfile::tempdir().unwrap();
    let open = || WorldOptions::new().chunk_size(1).open(&folder).unwrap();
    let mut engine = on_dirt(options(), named(open()), 1);
    let old = Cell { node: GLASS, light: 3, param2: 4 };
    engine.world_mut().write([(at(0, 0, 0), old), (at(1, 0, 0), STONE.into())]).unwrap();
    engine.commit().unwrap();
    let changes = Log::new();
    let log = changes.writer();
    engine.world_mut().on_change(move |change, _| log(change.clone()));
    let workers = [("idle", "bomb", "air"), ("one", "glass", "stone"), ("two", "stone", "snow")];
    let rules = workers
        .map(|(name, from, to)| Worker::new(name).replace(from, to).when(Test::itself().y(0..=0)));
    engine.add_rules(&rules.into_iter().fold(Rules::new(), Rules::worker)).unwrap();
    step(&mut engine, 0);
    let job = run(&mut engine, freezing(CellBox::cube(at(2, 0, 0), 1)));
    engine.world_mut().set(at(2, 0, 0), AIR).unwrap();
    let thaw = Rules::new().worker(Worker::new("thaw").replace("snow", "air"));
    engine.world_mut().apply(&thaw, ApplyOptions::new()).unwrap();
    // Events that are kept do not keep the store locked.
    drop(engine);
    drop(open());

    let changes = changes.take();
    let told = changes.iter().map(|it| (it.cause(), it.job(), Vec::from_iter(it.workers())));
    let expected = [
        (Cause::Worker, None, vec!["one", "two"]),
        (Cause::Job, Some(job), vec!["w"]),
        (Cause::Host, None, vec![]),
        (Cause::Worker, None, vec!["thaw"]),
    ];
    assert_eq!(Vec::from_iter(told), expected);
    assert_eq!([0, 1, 2].map(|cell| changes[0].worker_of(cell)), [Some("two"), Some("two"), None]);
    assert_eq!([changes[0].old_cell(0), changes[2].old_cell(2)], [Ok(old), Ok(ICE.into())]);
}
