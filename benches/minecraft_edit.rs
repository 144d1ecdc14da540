//! Rules on a Minecraft world, against inflating every chunk and deflating those that are rewritten.
//!
//! `cargo bench -p voxherd-benches --bench minecraft_edit -- REGION_FOLDER...`

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use flate2::Compression;
use flate2::write::ZlibEncoder;
use rayon::prelude::*;
use voxherd::Rules;
use voxherd_jobs::apply;
use voxherd_worlds::minecraft::anvil::{ChunkPos, Dimension, Region};
use voxherd_worlds::output::{Destination, tree_size};
use voxherd_worlds::platform::{peak_memory, sync_file};
use voxherd_worlds::{Edit, Job, recognise};

type Failure = Box<dyn std::error::Error + Send + Sync>;

/// Names the one rule that this process is to run.
const ALONE: &str = "VOXHERD_BENCH_RULE";
const RUNS: usize = 5;
const RULES: [(&str, &str); 3] = [
    ("rename", "replace = { 'minecraft:stone' = 'minecraft:andesite' }"),
    (
        "snow",
        "replace = { air = 'minecraft:snow' }\nwhere = [{ at = 'below', is_not = 'air' }, { day_light = 15 }]",
    ),
    (
        "moss",
        "replace = { 'minecraft:dirt' = 'minecraft:mossy_cobblestone', 'minecraft:stone' = 'minecraft:mossy_cobblestone' }\n\
         chance = 0.3\nwhere = [{ at = 'around', is_not = 'minecraft:stone' }]",
    ),
];

fn main() -> Result<(), Failure> {
    let arguments = std::env::args().skip(1).filter(|argument| !argument.starts_with("--"));
    let folders = Vec::from_iter(arguments.map(PathBuf::from));
    if let Some((_, rule)) =
        RULES.iter().find(|(name, _)| std::env::var(ALONE).is_ok_and(|it| it == *name))
    {
        edit(&folders[0], rule)?;
        peak_memory().iter().for_each(|bytes| println!("{} MiB", bytes >> 20));
        return Ok(());
    }
    let scratch = tempfile::tempdir()?;
    let copy = scratch.path().join("copy");
    for folder in &folders {
        for (name, rule) in RULES {
            let mut best = [f64::MAX; 2];
            let mut sizes = [0; 2];
            for _ in 0..RUNS {
                copy_regions(folder, &copy, 1)?;
                best[0] = best[0].min(edit(&copy, rule)?);
                let (seconds, deflated) = baseline(folder, &copy)?;
                best[1] = best[1].min(seconds);
                sizes = deflated;
            }
            println!(
                "{}, {name}: {:.0} ms, {:.2} of the baseline's rate; chunks {:.2} of its size, files {:.2} of theirs before",
                folder.display(),
                best[0] * 1e3,
                best[1] / best[0],
                sizes[0] as f64 / sizes[1] as f64,
                tree_size(&copy) as f64 / tree_size(folder) as f64,
            );
        }
    }
    for folder in &folders {
        for (name, _) in RULES {
            copy_regions(folder, &copy, 10)?;
            // In a process of its own, whose peak is that of this job alone.
            let mut job = Command::new(std::env::current_exe()?);
            let peak = job.arg(&copy).env(ALONE, name).stderr(Stdio::inherit()).output()?.stdout;
            println!(
                "{}, {name}, ten times: {}",
                folder.display(),
                String::from_utf8(peak)?.trim()
            );
        }
    }
    Ok(())
}

/// Makes so many copies of each region, far apart, and syncs them so that no measurement pays for that.
fn copy_regions(from: &Path, to: &Path, times: i32) -> Result<(), Failure> {
    let _ = fs::remove_dir_all(to);
    fs::create_dir(to)?;
    for (pos, file) in Dimension::open(from, None)?.regions {
        for nth in 0..times {
            let copy = to.join(format!("r.{}.{}.mca", pos.x + 100 * nth, pos.z));
            fs::write(&copy, fs::read(&file)?)?;
            sync_file(&copy)?;
        }
    }
    Ok(())
}

/// The seconds of the whole job in place, to its durable commit.
fn edit(folder: &Path, rule: &str) -> Result<f64, Failure> {
    let rules = Rules::parse(&format!("[[worker]]\nname = 'w'\n{rule}"))?;
    let edit = Edit { rules: &rules, seed: 0, ignore_labels: false };
    let job = Job::new(None)?;
    let start = Instant::now();
    let report = apply(&*recognise(folder)?, &job, edit, &Destination::unrecorded(false))?;
    let seconds = start.elapsed().as_secs_f64();
    if report.cells_changed() == 0 || report.notes.damaged_count > 0 {
        return Err(format!("`{rule}` changes nothing, or the world is damaged").into());
    }
    Ok(seconds)
}

/// Its seconds; and the deflated size of the rewritten chunks, ours and its own. It writes no file.
fn baseline(source: &Path, edited: &Path) -> Result<(f64, [usize; 2]), Failure> {
    let [old, new] = [source, edited].map(|folder| Dimension::open(folder, None));
    let [old, new] = [old?, new?];
    let mut seconds = 0.0;
    let mut sizes = [0; 2];
    for &pos in old.regions.keys() {
        let before = old.region(pos)?.ok_or("a region has gone")?;
        let after = new.region(pos)?.ok_or("a region has gone")?;
        let mut chunks = Vec::new();
        for chunk in before.chunks() {
            let ours = plain(&after, chunk)?;
            let is_rewritten = ours != plain(&before, chunk)?;
            sizes[0] += if is_rewritten { deflate(&ours) } else { 0 };
            chunks.push((chunk, is_rewritten));
        }
        let start = Instant::now();
        let work = |&(chunk, is_rewritten): &(ChunkPos, bool)| {
            Ok(before.read(chunk, |plain| Ok(if is_rewritten { deflate(plain) } else { 0 }))??)
        };
        sizes[1] += chunks.par_iter().with_max_len(1).map(work).sum::<Result<usize, Failure>>()?;
        seconds += start.elapsed().as_secs_f64();
    }
    Ok((seconds, sizes))
}

fn plain(region: &Region, chunk: ChunkPos) -> Result<Vec<u8>, Failure> {
    Ok(region.read(chunk, |plain| Ok(plain.to_vec()))??)
}

/// The size at zlib's default level, which is the game's.
fn deflate(plain: &[u8]) -> usize {
    let mut encoder = ZlibEncoder::new(Vec::with_capacity(plain.len() / 4), Compression::default());
    encoder
        .write_all(plain)
        .and_then(|()| encoder.finish())
        .expect("a vector takes all bytes")
        .len()
}
