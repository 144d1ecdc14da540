//! What the engine costs a host that keeps Minecraft's columns of 16 x 384 x 16 cells.
//!
//! The heap is the process's resident memory that no file backs, so it counts what the allocator
//! wastes too. Only Linux tells that.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use voxherd::tools::TerrainTools;
use voxherd::*;
use voxherd_worlds::platform::heap_memory;

type Failure = Box<dyn std::error::Error>;

/// Those of Minecraft 1.21.
const BLOCK_STATES: usize = 26_684;
const FLOOR: i32 = -64;
const SECTIONS: i32 = 24;

const PARTS: [&str; 2] = ["keep", "stream"];

/// Two players' views of 21 x 21 columns.
const VIEWS: [i32; 2] = [42, 21];
const SECTIONS_TO_STREAM: usize = 1_000_000;

/// A section as the game keeps it, and its light.
struct Paletted {
    palette: Vec<NodeId>,
    /// Empty if the palette has one entry.
    words: Vec<u64>,
    light: Vec<u8>,
}

fn cells(x: i32, z: i32) -> CellBox {
    let corner = CellPos::new(16 * x, FLOOR, 16 * z);
    CellBox::new(corner, corner.offset([15, 16 * SECTIONS - 1, 15]))
}

fn bits(palette: &[NodeId]) -> u32 {
    palette.len().next_power_of_two().ilog2().max(4)
}

fn generate(terrain: &Terrain, corner: CellPos) -> Result<Paletted, Failure> {
    let mut volume = Volume::new(CellBox::cube(corner, 16), NodeId::AIR)?;
    terrain.fill(&mut volume);
    let mut palette = volume.nodes().to_vec();
    palette.sort_unstable();
    palette.dedup();
    palette.shrink_to_fit();
    let id = |node: &NodeId| palette.partition_point(|other| other < node) as u64;
    let pack = |nodes: &[NodeId]| {
        nodes.iter().rev().fold(0, |word, node| word << bits(&palette) | id(node))
    };
    let words = volume.nodes().chunks((64 / bits(&palette)) as usize).map(pack);
    let words = words.filter(|_| palette.len() > 1).collect();
    Ok(Paletted { palette, words, light: volume.light().to_vec() })
}

fn prepare(column: &[Paletted], x: i32, z: i32) -> Result<Load, Error> {
    let mut builder = LoadBuilder::new();
    for (number, Paletted { palette, words, light }) in (0..).zip(column) {
        let corner = cells(x, z).min().offset([0, 16 * number, 0]);
        builder.add(match palette[..] {
            [only] => Section::filled(corner, only).light(light),
            _ => Section::packed(corner, palette, bits(palette), words).light(light),
        })?;
    }
    Ok(builder.finish())
}

/// It has the terrain's names first, so every such engine gives them the same ids.
fn start() -> Result<Engine, Failure> {
    let world = WorldOptions::new().chunk_size(1).side_masks(false).in_memory()?;
    Terrain::new(7, world.names())?;
    for state in world.names().count()..BLOCK_STATES {
        world
            .names()
            .register(format!("minecraft:some_stairs[facing=north,half=top,n={state}]"))?;
    }
    let mut engine = EngineOptions::new().threads(1).start(world)?;
    let down = Move::new().replace("air", "default:gravel").to(At::Below);
    let fall = Worker::new("fall").replace("default:gravel", "air").moves(down);
    engine.register(fall.wake_on_change(true).work_every(1e9))?;
    Ok(engine)
}

fn frame(engine: &mut Engine) -> Result<(), Error> {
    engine.tick(engine.world().time() + Duration::from_millis(50))?;
    engine.drain()
}

fn heap() -> Result<f64, Failure> {
    Ok(heap_memory().ok_or("this system does not tell the size of the heap")? as f64 / 1e6)
}

fn main() -> Result<(), Failure> {
    // Under `cargo test --all-targets` there is no such argument, and nothing to measure.
    if !std::env::args().any(|argument| argument == "--bench") {
        return Ok(());
    }
    // Each part has a process of its own, or it would fill the memory that the other has freed.
    let Some(part) = std::env::args().find(|argument| PARTS.contains(&argument.as_str())) else {
        for part in PARTS {
            let status = std::process::Command::new(std::env::current_exe()?)
                .args(["--bench", part])
                .status()?;
            status.success().then_some(()).ok_or("a part has failed")?;
        }
        return Ok(());
    };
    let terrain = Terrain::new(7, &NameTable::default())?;
    let places = Vec::from_iter((0..VIEWS[0] * VIEWS[1]).map(|it| (it % VIEWS[0], it / VIEWS[0])));
    let mut columns = Vec::new();
    for &(x, z) in &places {
        let corners = (0..SECTIONS).map(|number| cells(x, z).min().offset([0, 16 * number, 0]));
        columns
            .push(corners.map(|corner| generate(&terrain, corner)).collect::<Result<Vec<_>, _>>()?);
    }
    if part == "keep" { keep(&places, &columns) } else { stream(&columns) }
}

fn keep(places: &[(i32, i32)], columns: &[Vec<Paletted>]) -> Result<(), Failure> {
    let before = heap()?;
    let mut engine = start()?;
    let with_names = heap()?;
    let (mut preparing, mut loading) = (Vec::new(), Vec::new());
    for (&(x, z), column) in places.iter().zip(columns) {
        let began = Instant::now();
        let load = prepare(column, x, z)?;
        preparing.push(began.elapsed());
        let began = Instant::now();
        engine.world_mut().load(&load)?;
        drop(load);
        loading.push(began.elapsed());
        engine.pin(cells(x, z), Tier::Loaded)?;
        frame(&mut engine)?;
    }
    let size = |it: &Paletted| size_of_val(&it.words[..]) + size_of_val(&it.palette[..]);
    let own = columns.iter().flatten().map(size).sum::<usize>() as f64 / 1e6;
    let ours = heap()? - before;
    println!(
        "{} columns: {ours:.1} MB of heap, of which {:.1} for names and threads; {:.2} times the host's \
         {own:.1} MB of paletted blocks",
        places.len(),
        with_names - before,
        ours / own,
    );

    let mut plain = start()?;
    let mut writing = Vec::new();
    for &(x, z) in places {
        let volume = engine.world().read(cells(x, z))?;
        let began = Instant::now();
        plain.world_mut().write_volume(&volume)?;
        writing.push(began.elapsed());
    }
    let [preparing, loading, writing] = [preparing, loading, writing].map(Timing::from_iter);
    println!(
        "a column: load takes the host's thread {:.0?} on average and {:.0?} at the 99th percentile; \
         write_volume {:.0?}; preparing, on any thread, {:.0?}",
        loading.mean, loading.p99, writing.mean, preparing.mean,
    );

    (0..200).try_for_each(|_| frame(&mut engine))?;
    let visits = engine.stats().chunks_visited;
    (0..1200).try_for_each(|_| frame(&mut engine))?;
    println!(
        "a minute in which nothing changes: {} visits",
        engine.stats().chunks_visited - visits
    );
    Ok(())
}

/// A view that moves on and on: each column is loaded, visited and unloaded.
fn stream(columns: &[Vec<Paletted>]) -> Result<(), Failure> {
    let mut engine = start()?;
    let mut loaded = VecDeque::new();
    let mut heaps = Vec::new();
    let count = SECTIONS_TO_STREAM.div_ceil(SECTIONS as usize);
    for (number, column) in (0..count as i32).zip(columns.iter().cycle()) {
        let (x, z) = (number / VIEWS[1], number % VIEWS[1]);
        engine.world_mut().load(&prepare(column, x, z)?)?;
        loaded.push_back((cells(x, z), engine.pin(cells(x, z), Tier::Loaded)?));
        if loaded.len() > columns.len()
            && let Some((cells, pin)) = loaded.pop_front()
        {
            engine.unpin(pin);
            engine.world_mut().unload(cells)?;
        }
        if z == 0 {
            frame(&mut engine)?;
        }
        if (number as usize + 1).is_multiple_of(count / 5) {
            heaps.push(format!("{:.1}", heap()?));
        }
    }
    println!("the process's heap after each fifth of a million sections: {} MB", heaps.join(", "));
    Ok(())
}
