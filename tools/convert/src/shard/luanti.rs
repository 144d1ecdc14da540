//! Shards of a job on a Luanti map. Each holds the rows that the workers changed.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::time::SystemTime;

use parking_lot::Mutex;
use voxherd::exec::CompiledWorker;
use voxherd::{CellBox, LeafId};
use voxherd_formats::luanti::{BlockError, Map, MapSource, Row, Scan, Tally};

use super::identity::{Identity, SOURCE};
use super::{Grid, Made, Outcome, Plan, Shard, ShardError, Source, Writer, make};
use crate::game::Game;
use crate::luanti::edit::run_workers;
use crate::luanti::read::positions_and_strays;
use crate::luanti::rewrite::Rewrite;
use crate::luanti::window_plan::Margin;
use crate::{Converted, Edit, EditReport, Job, JobError, Notes, Warning, WorldPath};

struct Editing<'a> {
    map: Mutex<Map>,
    source: &'a MapSource,
    /// How the map's files were before anything was read.
    stamps: Vec<Option<(u64, SystemTime)>>,
    job: &'a Job,
    edit: Option<Edit<'a>>,
    workers: Vec<CompiledWorker>,
    margin: Margin,
    notes: Notes,
}

/// Writes one shard of [`crate::apply()`], as the file `output`.
pub fn apply(
    world: &WorldPath,
    job: &Job,
    edit: Edit<'_>,
    shard: Shard,
    output: &Path,
) -> Result<Made, JobError> {
    let job = &job.for_world(world)?;
    make(world, output, job, Some(edit), Identity::new("apply", job, Some(edit), shard), shard)
}

/// With no `edit`, the shard only looks for damage.
pub(super) fn make(
    world: &WorldPath,
    output: &Path,
    job: &Job,
    edit: Option<Edit<'_>>,
    mut identity: Identity,
    shard: Shard,
) -> Result<Made, JobError> {
    let source = match world {
        WorldPath::Luanti { map, .. } => map,
        WorldPath::Minecraft(path) => return Err(JobError::ReadOnlyKind(path.clone())),
        WorldPath::Store(_) | WorldPath::Lvl(_) => {
            return Err(JobError::Usage(
                "a store or a .lvl cannot be sharded; --shard is for Luanti and Minecraft worlds",
            ));
        }
    };
    identity.set(SOURCE, "luanti");
    let (mut warnings, mut workers) = (Vec::new(), Vec::new());
    if let Some(edit) = edit {
        edit.check(job, &mut warnings)?;
        edit.check_in(world, job, &mut warnings)?;
        edit.check_without_labels(job, &mut warnings)?;
        workers = edit.workers(&job.game, job)?;
    }
    let editing = Editing {
        margin: Margin::of(&workers, job.relight)?,
        stamps: stamps(source),
        map: Mutex::new(Map::open(source)?),
        source,
        job,
        edit,
        workers,
        notes: Notes { warnings, ..Notes::default() },
    };
    make::make(world, editing, output, job, identity, shard)
}

/// The tally of the rows in some boxes, the same in whichever table or database.
pub(super) fn tally(map: &Mutex<Map>, reads: &[CellBox], job: &Job) -> Result<Tally, JobError> {
    let mut sum = Tally::default();
    for &cells in reads {
        let mut scan = Scan::new(Some(cells));
        let work = |mut rows: Vec<Row>| {
            // One of the tables has no NULL.
            let nulls = rows.iter_mut().filter(|row| row.blob == Err(BlockError::Null));
            nulls.for_each(|row| row.blob = Ok(Vec::new()));
            Ok(Tally::of(&rows))
        };
        job.stream(
            job.depth(),
            || Ok(map.lock().next_rows(&mut scan)?),
            work,
            |tally| {
                job.advance(tally.rows);
                sum.add(tally);
                Ok(true)
            },
        )?;
    }
    Ok(sum)
}

impl Source for Editing<'_> {
    fn plan(&mut self, shard: Shard) -> Result<Plan, JobError> {
        let grid = Grid { side: self.job.window as i32 * LeafId::SIZE[0], origin: 0 };
        let (effects, mut work) = (self.margin.effects(self.job.area), BTreeMap::new());
        let strays = positions_and_strays(self.map.get_mut(), &self.job.within(effects), |pos| {
            *work.entry(grid.column(pos.corner())).or_default() += 1;
        })?;
        self.notes.add_strays(strays);
        let share = grid.share(&work, shard);
        Ok(Plan { share, reads: share.around(effects.bounds(), self.margin.reach) })
    }

    fn tally(&mut self, reads: &[CellBox]) -> Result<Tally, JobError> {
        self.job.start("reading", None);
        tally(&self.map, reads, self.job)
    }

    fn run(self, plan: &Plan, before: Tally, rows: Writer) -> Result<(Outcome, Writer), JobError> {
        let job = &Job { share: Some(plan.share), ..self.job.clone() };
        let rewrite = Rewrite::to_shard(self.map.into_inner(), rows);
        let (seed, mut report) = (self.edit.map_or(0, |edit| edit.seed), EditReport::default());
        report.notes = self.notes;
        let unmatched = run_workers(&rewrite, job, &self.workers, seed, &mut report)?;
        // PostgreSQL gives a reader a snapshot, and SQLite does not.
        if stamps(self.source) != self.stamps && tally(&rewrite.map, &plan.reads, job)? != before {
            return Err(ShardError::SourceMoved.into());
        }
        let mut notes = std::mem::take(&mut report.notes);
        // The merge lists those of all shards.
        notes.warnings.retain(|warning| !matches!(warning, Warning::UndefinedNodes { .. }));
        notes.damaged.sort();
        let (blocks, edit) = (report.blocks, self.edit.map(|_| report));
        let outcome = Outcome {
            done: Converted { blocks, edit, notes, ..Converted::default() },
            unmatched,
            relighting: self.workers.iter().map(|it| job.relight || it.spec().relights()).collect(),
            has_all_nodes: matches!(job.game, Game::Written(_)),
            filled: self.edit.and_then(|edit| edit.filled(job)),
            ..Outcome::default()
        };
        Ok((outcome, rewrite.into_shard()?))
    }
}

fn stamps(source: &MapSource) -> Vec<Option<(u64, SystemTime)>> {
    let stamp = |ending: &str| {
        let mut path = fs::canonicalize(source.file()?).ok()?.into_os_string();
        path.push(ending);
        let file = fs::metadata(path).ok()?;
        Some((file.len(), file.modified().ok()?))
    };
    vec![stamp(""), stamp("-wal")]
}
