//! Makes a small world, takes it through a year, and leaves it in winter.

use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use voxherd::{CellBox, Rules};
use voxherd_games::minetest_game::{SEASONS, WINTER};
use voxherd_jobs::{apply, relight, render, save_picture};
use voxherd_worlds::output::{Destination, Staging};
use voxherd_worlds::{Context, Edit, EditReport, Job, JobError, luanti, recognise};

const RULE_FILES: [(&str, &str); 2] = [("seasons.toml", SEASONS), ("winter.toml", WINTER)];
/// Each season with its weather, in the order of the year's picture.
const YEAR: [(&str, &str); 4] =
    [("spring", "storm"), ("summer", "clear"), ("autumn", "clear"), ("winter", "storm")];
const SEED: u64 = 12;
/// Its presence says that a folder is the demo's, and may be made again.
const MARKER: &str = "voxherd-demo.txt";
const ABOUT: &str = "`voxherd demo` made this folder. When it runs here again it makes its files again, and keeps those that you have changed under other names.\n";

/// What the demo made.
#[derive(Clone, Debug)]
pub(crate) struct Demo {
    /// The Luanti world, in winter.
    pub(crate) world: PathBuf,
    /// The rule file that was applied.
    pub(crate) rules: PathBuf,
    /// The pictures before and after, and of the four seasons.
    pub(crate) pictures: [PathBuf; 3],
    /// The new names of what the user had changed in an earlier demo.
    pub(crate) kept: Vec<PathBuf>,
    /// What winter changed.
    pub(crate) report: EditReport,
    /// How long that took, from opening the map to the durable commit.
    pub(crate) time: Duration,
}

/// Runs the demo in `folder`. It replaces what an earlier demo made there, unless that was changed.
pub(crate) fn demo(folder: &Path, job: &Job) -> Result<Demo, JobError> {
    let (path, rule_files) = (folder.join("world"), RULE_FILES.map(|file| folder.join(file.0)));
    let pictures = ["before.png", "after.png", "year.png"].map(|name| folder.join(name));
    if !folder.join(MARKER).exists()
        && let Some(taken) =
            [&path].into_iter().chain(&rule_files).chain(&pictures).find(|path| path.exists())
    {
        return Err(JobError::OutputExists(taken.clone()));
    }
    fs::create_dir_all(folder)
        .and_then(|()| fs::write(folder.join(MARKER), ABOUT))
        .context("write in", folder)?;
    // The picture of the year is the last thing that a demo writes.
    let made = fs::metadata(&pictures[2]).and_then(|file| file.modified()).unwrap_or(UNIX_EPOCH);
    let mut kept = Vec::new();
    for path in [&path].into_iter().chain(&rule_files) {
        if path.exists() && has_changed_since(path, made).context("read", path)? {
            kept.push(set_aside(path).context("rename", path)?);
        }
    }
    if path.exists() {
        fs::remove_dir_all(&path).context("replace", &path)?;
    }
    for (path, (_, text)) in rule_files.iter().zip(RULE_FILES) {
        fs::write(path, text).context("write", path)?;
    }

    let staging = Staging::new(&path, 0)?;
    luanti::create(&staging.path(), CellBox::new([-272, -112, -272], [367, 47, 207]), SEED, job)?;
    staging.publish(job)?;
    let world = &*recognise(&path)?;
    let in_place = Destination::unrecorded(false);
    relight(world, job, &in_place)?;
    render(world, job, &pictures[0], 1024, None)?;

    let [rules_path, _] = rule_files;
    let mut rules = Rules::load(&rules_path)?;
    rules.set("pace", "at_once")?;
    let (mut report, mut time, mut seasons) = (EditReport::default(), Duration::ZERO, Vec::new());
    for (seed, (season, weather)) in (0..).zip(YEAR) {
        rules.set("season", season).and_then(|()| rules.set("weather", weather))?;
        let start = Instant::now();
        report = apply(world, job, Edit { rules: &rules, seed, ignore_labels: false }, &in_place)?;
        time = start.elapsed();
        render(world, job, &pictures[1], 1024, None)?;
        seasons.push(read_picture(&pictures[1]).context("read", &pictures[1])?);
    }
    save_year(&seasons, &pictures[2]).context("write", &pictures[2])?;
    Ok(Demo { world: path, rules: rules_path, pictures, kept, report, time })
}

/// Whether a file, or any file in a folder, was written or put there after `time`.
fn has_changed_since(path: &Path, time: SystemTime) -> io::Result<bool> {
    let metadata = fs::symlink_metadata(path)?;
    let mut has_changed = metadata.modified()? > time;
    if metadata.is_dir() {
        for entry in fs::read_dir(path)? {
            has_changed |= has_changed_since(&entry?.path(), time)?;
        }
    }
    Ok(has_changed)
}

/// Renames `world` to `old-1-world`, or with the first number that is free.
fn set_aside(path: &Path) -> io::Result<PathBuf> {
    let name = path.file_name().unwrap_or_default().display();
    let mut names = (1u64..).map(|number| path.with_file_name(format!("old-{number}-{name}")));
    let free = names.find(|path| !path.exists()).expect("a folder has fewer files than that");
    fs::rename(path, &free)?;
    Ok(free)
}

/// The rows of a picture that `render` wrote.
fn read_picture(path: &Path) -> io::Result<Vec<Vec<u8>>> {
    let mut reader = png::Decoder::new(BufReader::new(File::open(path)?)).read_info()?;
    let mut rows = Vec::new();
    while let Some(row) = reader.next_row()? {
        rows.push(row.data().to_vec());
    }
    Ok(rows)
}

/// Two pictures above two.
fn save_year(seasons: &[Vec<Vec<u8>>], path: &Path) -> io::Result<()> {
    let (width, height) = (seasons[0][0].len() / 3, seasons[0].len());
    let row = |row: u32| {
        let (pair, row) = (row as usize / height, row as usize % height);
        [&seasons[2 * pair][row][..], &seasons[2 * pair + 1][row]].concat()
    };
    save_picture(path, [width, height].map(|side| 2 * side as u32), row)
}
