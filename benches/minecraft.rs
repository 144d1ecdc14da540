//! Minecraft to Luanti, against bare inflate plus zstd on the same chunks and cores.
//!
//! There are two baselines. One has the codec work that a conversion needs: it inflates the chunks
//! and compresses the mapblocks that they become. The other compresses the chunks' own bytes, in
//! which a cell takes half a byte and not four.
//!
//! `cargo bench -p voxherd-benches --bench minecraft -- [WORLD]`. With no world, it makes one of hills, caves and ores.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/tests/minecraft/writer.rs"]
mod writer;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use rayon::prelude::*;
use voxherd_jobs::{Conversion, convert};
use voxherd_kernels::mix;
use voxherd_worlds::luanti::{Luanti, MAP_FILE, Mapblock, Scan, SqliteMap};
use voxherd_worlds::minecraft::anvil::Dimension;
use voxherd_worlds::platform::peak_memory;
use voxherd_worlds::{Job, recognise};
use zstd::bulk::{Compressor, Decompressor};

type Failure = Box<dyn std::error::Error + Send + Sync>;

const RUNS: usize = 3;
/// The side of the made world, and of the pattern that repeats in it, in chunks.
const SIDE: i32 = 96;
const PATTERN: i32 = 8;

fn main() -> Result<(), Failure> {
    // Under `cargo test --all-targets` there is no such argument, and nothing to measure.
    if !std::env::args().any(|argument| argument == "--bench") {
        return Ok(());
    }
    let scratch = tempfile::tempdir()?;
    let given = std::env::args().skip(1).find(|argument| !argument.starts_with("--"));
    let path =
        given.map_or_else(|| generate(&scratch.path().join("made")), |path| Ok(path.into()))?;
    let (world, job) = (recognise(&path)?, Job::new(None)?);
    let (mut best, mut last, mut peak) = ([f64::MAX; 4], None, None);
    for _ in 0..RUNS {
        let out = scratch.path().join("out");
        let (ours, done) = timed(|| Ok(convert(&*world, &out, &job, Conversion::to(&Luanti))?))?;
        // Before the baselines add to it.
        peak = peak.or(peak_memory());
        let (inflating, bytes) = timed(|| inflate(&path, false))?;
        let (recompressing, _) = timed(|| inflate(&path, true))?;
        let seconds = [ours, inflating, compress_mapblocks(&out)?, recompressing];
        best = [0, 1, 2, 3].map(|index| best[index].min(seconds[index]));
        last = Some((done, bytes));
        fs::remove_dir_all(out)?;
    }
    let ([ours, inflating, compressing, recompressing], (done, bytes)) =
        (best, last.ok_or("no run")?);
    println!(
        "{} MB of chunks when inflated, {} threads, best of {RUNS}",
        bytes / 1_000_000,
        job.threads()
    );
    println!(
        "convert: {ours:.2} s, {:.0} non-empty mapblocks a second ({} of {}), peak memory {} MiB",
        done.sections as f64 / ours,
        done.sections,
        done.blocks,
        peak.map_or("unknown".into(), |bytes| (bytes >> 20).to_string()),
    );
    for (of, seconds) in [
        ("the non-empty mapblocks", inflating + compressing),
        ("the chunks' own NBT", recompressing),
    ] {
        let ratio = seconds / ours;
        println!(
            "inflate, plus zstd of {of}: {seconds:.2} s; convert runs at {ratio:.2} of its rate"
        );
    }
    Ok(())
}

fn timed<T>(work: impl FnOnce() -> Result<T, Failure>) -> Result<(f64, T), Failure> {
    let start = Instant::now();
    work().map(|result| (start.elapsed().as_secs_f64(), result))
}

/// Compresses at zstd's default level, which is the engine's, with a context for each thread.
fn compress(plain: &[u8]) {
    thread_local! {
        static ZSTD: RefCell<(Compressor<'static>, Vec<u8>)> = RefCell::default();
    }
    ZSTD.with_borrow_mut(|(zstd, out)| {
        out.clear();
        out.reserve(zstd::zstd_safe::compress_bound(plain.len()));
        zstd.compress_to_buffer(plain, out).expect("there is room for any input");
    });
}

/// Inflates each chunk once, and parses nothing. Returns how many bytes that makes.
fn inflate(world: &Path, and_compress: bool) -> Result<usize, Failure> {
    let (dimension, mut bytes) = (Dimension::open(world, None)?, 0);
    for &pos in dimension.regions.keys() {
        let region = dimension.region(pos)?.ok_or("a region has gone")?;
        let each = |plain: &[u8]| {
            and_compress.then(|| compress(plain));
            Ok(plain.len())
        };
        let chunks = Vec::from_iter(region.chunks());
        let sizes = chunks.par_iter().map(|&chunk| Ok(region.read(chunk, each)?.unwrap_or(0)));
        bytes += sizes.sum::<Result<usize, Failure>>()?;
    }
    Ok(bytes)
}

/// The seconds that zstd alone takes for the mapblocks of a world that are not all air.
fn compress_mapblocks(world: &Path) -> Result<f64, Failure> {
    const BATCH: usize = 1024;
    let (map, mut scan) = (SqliteMap::open(&world.join(MAP_FILE))?, Scan::new(None));
    let (mut plains, mut seconds) = (Vec::new(), 0.0);
    let mut flush = |plains: &mut Vec<Vec<u8>>| {
        let start = Instant::now();
        plains.par_iter().for_each(|plain| compress(plain));
        seconds += start.elapsed().as_secs_f64();
        plains.clear();
    };
    let mut unzstd = Decompressor::new()?;
    while let Some(rows) = map.next_rows(&mut scan)? {
        for row in rows {
            let block = Mapblock::of(&row.blob)?;
            if block.cube.names != ["air"] {
                plains.push(unzstd.decompress(
                    &row.blob.unwrap_or_default()[1..],
                    (17 << 10) + 2 * block.extra_bytes(),
                )?);
            }
            if plains.len() == BATCH {
                flush(&mut plains);
            }
        }
    }
    flush(&mut plains);
    Ok(seconds)
}

fn generate(folder: &Path) -> Result<PathBuf, Failure> {
    let make = |index: i32| {
        let at = [index % PATTERN, index / PATTERN];
        let cell = |y: i32, i: i32| {
            block([at[0] * 16 + i % 16, y * 16 + i / 256, at[1] * 16 + i / 16 % 16])
        };
        let sections = (-4..20).map(|y| (y, Vec::from_iter((0..4096).map(|i| cell(y, i)))));
        let chunk = writer::chunk(writer::Era::Modern, at, &BTreeMap::from_iter(sections));
        writer::compress(2, &chunk.encode())
    };
    let pattern: Vec<_> = (0..PATTERN * PATTERN).into_par_iter().map(make).collect();
    let places = (0..SIDE * SIDE).map(|index| [index % SIDE, index / SIDE]);
    let chunks = places
        .map(|[x, z]| ([x, z], pattern[(z % PATTERN * PATTERN + x % PATTERN) as usize].clone()));
    fs::create_dir(folder)?;
    writer::regions(chunks)
        .into_iter()
        .try_for_each(|(name, bytes)| fs::write(folder.join(name), bytes))?;
    Ok(folder.to_owned())
}

fn block([x, y, z]: [i32; 3]) -> &'static str {
    const ROCKS: [&str; 6] = ["granite", "diorite", "andesite", "tuff", "gravel", "dirt"];
    const ORES: [&str; 5] = ["coal_ore", "iron_ore", "copper_ore", "gold_ore", "diamond_ore"];
    let wave = |part: i32, turns: f64| {
        (f64::from(part) * turns * std::f64::consts::TAU / f64::from(PATTERN * 16)).sin()
    };
    let roll = |size: i32| {
        [x, y, z].iter().fold(size as u64, |key, part| mix(key, part.div_euclid(size) as u64))
            as usize
    };
    let ground = (66.0 + 9.0 * wave(x, 1.0) * wave(z, 2.0) + 3.0 * wave(x + z, 5.0)) as i32;
    let is_cave = || wave(x + y, 3.0) + wave(z - y, 4.0) + wave(y, 5.0) > 2.1;
    match y - ground {
        1.. if y < 63 => "water[level=0]",
        1 if roll(1) % 9 == 0 => "short_grass",
        4..8 if roll(4) % 5 == 0 => "oak_leaves[distance=1,persistent=false,waterlogged=false]",
        1.. => "air",
        0 => "grass_block[snowy=false]",
        -3.. => "dirt",
        _ if is_cave() => {
            if y < -54 {
                "lava[level=0]"
            } else {
                "air"
            }
        }
        _ if roll(2) % 40 == 0 && roll(1) % 3 > 0 => ORES[roll(2) / 40 % ORES.len()],
        _ if roll(5) % 4 == 0 && roll(1) % 8 > 0 => ROCKS[roll(5) / 4 % ROCKS.len()],
        _ if y < 0 => "deepslate[axis=y]",
        _ => "stone",
    }
}
