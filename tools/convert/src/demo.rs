//! Makes a small world and brings winter to it.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use voxherd::{CellBox, Rules};

use crate::error::Doing;
use crate::output::Staging;
use crate::{Destination, Edit, EditReport, Job, JobError, WorldPath, apply, luanti, render};

const WINTER: &str = include_str!("../rules/winter.toml");
const SEED: u64 = 12;
/// Its presence says that a folder is the demo's, and may be made again.
const MARKER: &str = "voxherd-demo.txt";
const ABOUT: &str =
    "`voxherd demo` made this folder, and replaces all that it made when it runs here again.\n";

/// What the demo made.
#[derive(Clone, Debug)]
pub struct Demo {
    /// The Luanti world, in winter.
    pub world: PathBuf,
    /// The rule file that was applied.
    pub rules: PathBuf,
    /// The pictures before and after.
    pub pictures: [PathBuf; 2],
    /// What the rules changed.
    pub report: EditReport,
    /// How long that took, from opening the map to the durable commit.
    pub time: Duration,
}

/// Runs the demo in `folder`. It replaces an earlier demo there, and nothing else.
pub fn demo(folder: &Path, job: &Job) -> Result<Demo, JobError> {
    let (path, rules_path) = (folder.join("world"), folder.join("winter.toml"));
    let pictures = ["before.png", "after.png"].map(|name| folder.join(name));
    if !folder.join(MARKER).exists()
        && let Some(taken) =
            [&path, &rules_path].into_iter().chain(&pictures).find(|path| path.exists())
    {
        return Err(JobError::OutputExists(taken.clone()));
    }
    fs::create_dir_all(folder)
        .and_then(|()| fs::write(folder.join(MARKER), ABOUT))
        .doing("write in", folder)?;
    if path.exists() {
        fs::remove_dir_all(&path).doing("replace", &path)?;
    }
    fs::write(&rules_path, WINTER).doing("write", &rules_path)?;

    let staging = Staging::new(&path, 0)?;
    luanti::create(&staging.path(), CellBox::new([-272, -112, -272], [367, 47, 207]), SEED, job)?;
    staging.publish(job)?;
    let world = WorldPath::recognise(&path)?;
    render(&world, job, &pictures[0], 1024)?;

    let edit = Edit { rules: &Rules::load(&rules_path)?, seed: 0, ignore_labels: false };
    let start = Instant::now();
    let report = apply(&world, job, edit, &Destination::InPlace { force: false })?;
    let time = start.elapsed();
    render(&world, job, &pictures[1], 1024)?;
    Ok(Demo { world: path, rules: rules_path, pictures, report, time })
}
