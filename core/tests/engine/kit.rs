//! Small worlds, a gate that holds a thread, and checks of masks and events.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use voxherd::*;
use voxherd_storage::store::Store;

use crate::support::FakeDisk;

pub const NAMES: [&str; 8] = ["ignore", "air", "stone", "dirt", "snow", "ice", "glass", "bomb"];
pub const AIR: NodeId = NodeId::AIR;
pub const STONE: NodeId = NodeId(2);
pub const DIRT: NodeId = NodeId(3);
pub const SNOW: NodeId = NodeId(4);
pub const ICE: NodeId = NodeId(5);
pub const GLASS: NodeId = NodeId(6);
pub const BOMB: NodeId = NodeId(7);
pub const FAILED: &str = "worker_failed";
pub const HOME: ChunkId = ChunkId::new(0, 0, 0);
pub const ME: PlayerId = PlayerId(1);

/// Turns a hang into a failure. No sound run comes near it.
const PATIENCE: Duration = Duration::from_secs(120);

/// Gives a world the names above, and the tags `a`, `b` and `c`.
pub fn named(mut world: World) -> World {
    for (id, name) in NAMES.into_iter().enumerate().skip(2) {
        assert_eq!(world.names().register(name), Ok(NodeId(id as u16)));
    }
    ["a", "b", "c"].into_iter().for_each(|tag| world.register_tag(tag).unwrap());
    world
}

pub fn empty_world(chunk_size: u32) -> World {
    named(WorldOptions::new().chunk_size(chunk_size).in_memory().unwrap())
}

pub fn new_disk(chunk_size: u32, unwritten: NodeId) -> FakeDisk {
    let disk = FakeDisk::default();
    Store::format(&disk, ChunkGrid::new(chunk_size).unwrap(), unwritten).unwrap();
    disk
}

pub fn reopen(disk: &FakeDisk) -> World {
    named(disk.open(&WorldOptions::new()).unwrap())
}

pub fn options() -> EngineOptions {
    EngineOptions::new().threads(2)
}

pub fn chunk(x: i32) -> ChunkId {
    ChunkId::new(x, 0, 0)
}

/// The cells of the first `chunks` chunks along x.
pub fn row(world: &Snapshot, chunks: i32) -> CellBox {
    world.chunk_grid().cells(HOME).hull(world.chunk_grid().cells(chunk(chunks - 1)))
}

pub fn fill(world: &mut World, cells: CellBox, node: NodeId) {
    world.write_volume(&Volume::new(cells, node).unwrap()).unwrap();
}

/// An engine on a pinned row of chunks, which are filled with dirt.
pub fn on_dirt(options: EngineOptions, mut world: World, chunks: i32) -> Engine {
    let cells = row(&world, chunks);
    fill(&mut world, cells, DIRT);
    let mut engine = options.start(world).unwrap();
    engine.pin(cells, Tier::Loaded).unwrap();
    engine
}

/// A tick at this many seconds, and all the work that it finds.
pub fn step(engine: &mut Engine, seconds: u64) {
    engine.tick(GameTime::from_secs(seconds)).unwrap();
    engine.drain().unwrap();
}

/// As [`step`], and returns the errors, whichever call had them.
pub fn errors_of_step(engine: &mut Engine, seconds: u64) -> Vec<Error> {
    let mut errors = Vec::from_iter(engine.tick(GameTime::from_secs(seconds)).err());
    errors.extend(std::iter::from_fn(|| engine.drain().err()).take(20));
    errors
}

/// Panics without a message or a backtrace, which would bury those of real failures.
pub fn explode() -> ! {
    std::panic::resume_unwind(Box::new("a planted panic"))
}

pub fn until(mut done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !done() {
        assert!(start.elapsed() < PATIENCE, "it never happened");
        std::thread::sleep(Duration::from_micros(200));
    }
}

pub fn count(world: &Snapshot, chunk: ChunkId, node: NodeId) -> usize {
    total(world, world.chunk_grid().cells(chunk), node)
}

pub fn tags(world: &Snapshot, chunk: ChunkId) -> Vec<String> {
    world.labels(chunk).into_iter().map(|label| label.name).collect()
}

/// The second of a worker's last visit.
pub fn visit(world: &Snapshot, chunk: ChunkId, worker: &str) -> Option<u64> {
    let mut visits = world.export_labels(chunk).visits.into_iter();
    visits.find(|visit| visit.name == worker).map(|visit| visit.time.as_millis() / 1000)
}

pub fn freeze() -> Worker {
    Worker::new("freeze").replace("dirt", "ice").add_labels(["a"])
}

/// Snow falls through air, a cell at a time, whenever something near it changes.
pub fn fall() -> Worker {
    let down = Move::new().replace("air", "snow").to(At::Below);
    Worker::new("fall").replace("snow", "air").moves(down).wake_on_change(true).work_every(1e6)
}

/// An engine on a pinned box of air, in chunks of 16 cells.
pub fn in_air(options: EngineOptions, cells: CellBox) -> Engine {
    let mut world = empty_world(1);
    fill(&mut world, cells, AIR);
    let mut engine = options.start(world).unwrap();
    engine.pin(cells, Tier::Loaded).unwrap();
    engine
}

/// The next tick of 50 ms, and all the work that it finds.
pub fn frame(engine: &mut Engine) {
    engine.tick(engine.world().time() + Duration::from_millis(50)).unwrap();
    engine.drain().unwrap();
}

pub fn node(engine: &Engine, cell: [i32; 3]) -> NodeId {
    engine.world().get(cell.into()).unwrap().node
}

pub fn total(world: &Snapshot, cells: CellBox, node: NodeId) -> usize {
    world.read(cells).unwrap().nodes().iter().filter(|&&id| id == node).count()
}

/// A list that listeners and workers add to.
pub struct Log<T>(Arc<Mutex<Vec<T>>>);

impl<T: Send + 'static> Log<T> {
    pub fn new() -> Log<T> {
        Log(Arc::default())
    }

    pub fn writer(&self) -> impl Fn(T) + Send + Sync + use<T> {
        let list = Arc::clone(&self.0);
        move |item| list.lock().push(item)
    }

    pub fn take(&self) -> Vec<T> {
        std::mem::take(&mut self.0.lock())
    }
}

/// Holds whoever passes until it is opened or dropped. Declare it after the engine, so that a
/// failing test drops it first.
#[derive(Default)]
pub struct Gate(Arc<(Mutex<GateState>, Condvar)>);

#[derive(Default)]
struct GateState {
    open: bool,
    waiting: usize,
}

impl Gate {
    pub fn passer(&self) -> impl Fn() + Send + Sync + use<> {
        let shared = Arc::clone(&self.0);
        move || {
            let mut state = shared.0.lock();
            state.waiting += 1;
            shared.1.wait_while_for(&mut state, |state| !state.open, PATIENCE);
            state.waiting -= 1;
        }
    }

    /// A worker that changes nothing and holds its batch.
    pub fn worker(&self) -> Worker {
        let pass = self.passer();
        Worker::custom("gate", move |_| {
            pass();
            LabelChanges::new()
        })
    }

    pub fn is_holding(&self) -> bool {
        let state = self.0.0.lock();
        state.waiting > 0 && !state.open
    }

    /// Ticks, and returns once the batch that the tick formed is held.
    pub fn hold(&self, engine: &mut Engine, seconds: u64) {
        self.set_open(false);
        engine.tick(GameTime::from_secs(seconds)).unwrap();
        until(|| self.is_holding());
    }

    /// Lets those who wait now pass, and holds the next.
    pub fn let_through(&self) {
        self.set_open(true);
        until(|| self.0.0.lock().waiting == 0);
        self.set_open(false);
    }

    pub fn set_open(&self, open: bool) {
        self.0.0.lock().open = open;
        self.0.1.notify_all();
    }
}

impl Drop for Gate {
    fn drop(&mut self) {
        self.set_open(true);
    }
}

/// Lets the host `meddle` once in each round that the gate's worker is in, until `is_done`.
pub fn meddle_in_every_round(
    engine: &mut Engine,
    gate: &Gate,
    is_done: impl Fn(&Engine) -> bool,
    mut meddle: impl FnMut(&mut Engine),
) {
    until(|| {
        engine.tick(engine.world().time()).unwrap();
        if gate.is_holding() {
            meddle(engine);
            gate.let_through();
        }
        is_done(engine)
    });
}

/// Makes glass a transparent cube, in a group.
pub fn clear_glass() -> NodeDefs {
    NodeDefs::new().define("glass", NodeDef::cube().transparent(Some("glass")))
}

/// Works every side mask out from the cells, for a world with no definitions or [`clear_glass`].
pub fn check_masks(world: &Snapshot) {
    let glass_is_clear = world.node_defs().get("glass").is_some();
    for id in world.leaf_ids() {
        let around = CellBox::cube(id.corner().offset([-1; 3]), 34);
        let (cells, sides) =
            (world.read(around).unwrap(), world.leaf(id).unwrap().sides().unwrap());
        let nodes = cells.nodes();
        for (face, step) in [-34 * 34, 34 * 34, 1, -1, 34, -34].into_iter().enumerate() {
            for row in 0..1024usize {
                let first = (row / 32 + 1) * 34 * 34 + (row % 32 + 1) * 34 + 1;
                let pairs =
                    nodes[first..][..32].iter().zip(&nodes[first.wrapping_add_signed(step)..]);
                let exposed = pairs.rev().fold(0, |bits, (&node, &beside)| {
                    let shows = beside == AIR || glass_is_clear && beside == GLASS && node != GLASS;
                    bits << 1 | u32::from(node.0 > AIR.0 && shows)
                });
                let stored = sides.map_or(0, |sides| sides[face].0[row]);
                assert_eq!(stored, exposed, "leaf {id}, face {face}, row {row}");
            }
        }
    }
}

/// A client's copy of the world: it takes only what events say has changed.
pub struct Replica(Arc<Mutex<Copied>>);

#[derive(Default)]
struct Copied {
    leaves: BTreeMap<LeafId, (u64, Vec<(Cell, u8)>)>,
    /// A listener's panic would be swallowed.
    complaints: Vec<String>,
}

fn read_cell(world: &Snapshot, id: LeafId) -> impl Fn(usize) -> (Cell, u8) {
    let blank = if world.unwritten() == Unwritten::Air { AIR } else { NodeId::IGNORE };
    let planes = world.leaf(id).map(|leaf| {
        let [light, param2] = [leaf.light(), leaf.param2()].map(Result::unwrap);
        (leaf.nodes().unwrap(), light, param2, leaf.sides().unwrap())
    });
    move |i| {
        planes.map_or((blank.into(), 0), |(nodes, light, param2, sides)| {
            let faces = sides.into_iter().flatten();
            let cell = Cell { node: nodes.get(i), light: light.get(i), param2: param2.get(i) };
            (cell, faces.fold(0, |bits, face| bits << 1 | u8::from(face.contains(i))))
        })
    }
}

impl Replica {
    pub fn follow(world: &mut World) -> Replica {
        let mut copied = Copied::default();
        for id in world.leaf_ids() {
            let cells = (0..32768).map(read_cell(world, id)).collect();
            copied.leaves.insert(id, (world.leaf(id).unwrap().version(), cells));
        }
        let shared = Arc::new(Mutex::new(copied));
        let replica = Replica(Arc::clone(&shared));
        let blank = read_cell(world, LeafId::from_grid([0, 9999, 0]).unwrap())(0);
        world.on_change(move |change, world| {
            let (Copied { leaves, complaints }, id) = (&mut *shared.lock(), change.leaf());
            let (version, cells) = leaves.entry(id).or_insert_with(|| (0, vec![blank; 32768]));
            let (read, mut exact) = (read_cell(world, id), change.version() == *version + 1);
            for i in change.cells().cells() {
                exact &= std::mem::replace(&mut cells[i].0, read(i).0) != cells[i].0;
            }
            for i in change.sides().cells() {
                exact &= std::mem::replace(&mut cells[i].1, read(i).1) != cells[i].1;
            }
            *version = world.leaf(id).map_or(0, LeafView::version);
            complaints.extend((!exact).then(|| format!("{id}, version {}", change.version())));
        });
        replica
    }

    pub fn check(&self, world: &Snapshot) {
        let copied = self.0.lock();
        assert_eq!(copied.complaints, [""; 0], "events had a wrong version, or too many cells");
        // An attachment can make a leaf without changing a cell.
        let is_known =
            |id| copied.leaves.contains_key(&id) || world.leaf(id).unwrap().version() == 0;
        assert!(world.leaf_ids().into_iter().all(is_known));
        for (&id, (_, cells)) in &copied.leaves {
            let read = read_cell(world, id);
            let wrong = (0..32768).find(|&i| cells[i] != read(i));
            assert_eq!(wrong.map(|i| id.cell(i)), None, "no event told of this cell");
        }
    }
}

/// Writes the time of its visit into the lowest layer of a chunk, and into the label `c`.
pub fn stamp() -> Worker {
    Worker::custom("stamp", |visit| {
        let (layer, mark) = (lowest_layer(visit.cells.cells()), mark(Some(visit.time)));
        for cell in layer.iter() {
            let index = visit.cells.index(cell).unwrap();
            visit.cells.planes_mut().2[index] = mark;
        }
        LabelChanges::new().add_label("c")
    })
}

/// Checks that a chunk's cells, label and visit time are all of one visit of [`stamp`].
pub fn check_stamp(world: &Snapshot, chunk: ChunkId) {
    let visit = world.export_labels(chunk).visits.into_iter().find(|visit| visit.name == "stamp");
    let time = world.label(chunk, "c");
    assert_eq!(visit.map(|visit| visit.time), time);
    let layer = world.read(lowest_layer(world.chunk_grid().cells(chunk))).unwrap();
    assert!(layer.param2().iter().all(|&param2| param2 == mark(time)), "{chunk} at {time:?}");
}

fn lowest_layer(cells: CellBox) -> CellBox {
    CellBox::new(cells.min(), [cells.max().x, cells.min().y, cells.max().z])
}

fn mark(time: Option<GameTime>) -> u8 {
    time.map_or(0, |time| (time.as_millis() % 251 + 1) as u8)
}

/// Those of the first `chunks` of the row on which a worker has failed.
pub fn failed(engine: &Engine, chunks: i32) -> Vec<i32> {
    (0..chunks).filter(|&x| engine.world().label(chunk(x), FAILED).is_some()).collect()
}
