//! Shards of an edit. Each holds the records that the workers changed.

use std::collections::BTreeMap;
use std::mem;

use voxherd::tools::{CompiledWorker, WorkerTools};
use voxherd::{CellBox, LeafId};
use voxherd_worlds::game::Game;
use voxherd_worlds::seam::{
    Access, Converted, NoData, Outcome, Plan, Record, Records, SavedWorld, ShardLog, ShardSource,
    Tally, Transaction, list_records,
};
use voxherd_worlds::share::{Grid, Shard};
use voxherd_worlds::{Edit, EditReport, Job, JobError, Notes, Warning};

use super::ShardError;
use crate::apply::{check_in, filled_box, prepare};
use crate::edit::{Margin, run_workers};

pub(super) struct EditShard {
    records: Box<dyn Records>,
    job: Job,
    /// With none, the shard only looks for damage.
    seed: Option<u64>,
    workers: Vec<CompiledWorker>,
    margin: Margin,
    filled: Option<CellBox>,
    notes: Notes,
}

impl EditShard {
    pub(super) fn open(
        world: &dyn SavedWorld,
        job: &Job,
        edit: Option<Edit<'_>>,
    ) -> Result<EditShard, JobError> {
        if !world.format().takes_shards() {
            return Err(JobError::Usage(
                "a store, a .lvl or a schematic cannot be sharded; --shard is for Luanti and \
                 Minecraft worlds",
            ));
        }
        let mut notes = Notes::default();
        let (job, workers) = match edit {
            Some(edit) => {
                edit.check(job, &mut notes.warnings)?;
                check_in(world, job, edit, &mut notes.warnings)?;
                prepare(world, job, edit, &mut notes.warnings)?
            }
            None => (job.clone(), Vec::new()),
        };
        Ok(EditShard {
            records: world.open(&job, Access::Try, &mut notes.warnings)?,
            seed: edit.map(|edit| edit.seed),
            margin: Margin::of(&workers, &job, world.format().facts())?,
            filled: edit.and_then(|edit| filled_box(world, &job, edit)),
            job,
            workers,
            notes,
        })
    }
}

/// The tally of the records in some boxes, the same in whichever table or database.
pub(super) fn tally(
    records: &dyn Records,
    reads: &[CellBox],
    job: &Job,
) -> Result<Tally, JobError> {
    let mut sum = Tally::default();
    // Some tables have no NULL.
    let empty_nulls = |batch: &mut [Record]| {
        let nulls = batch.iter_mut().filter(|record| record.blob == Err(NoData::Null));
        nulls.for_each(|record| record.blob = Ok(Vec::new()));
    };
    for &cells in reads {
        sum.add_scan(records.scan(Some(cells), true), job, empty_nulls)?;
    }
    Ok(sum)
}

impl ShardSource for EditShard {
    fn dimension(&self) -> Option<&str> {
        self.job.dimension.as_deref()
    }

    fn plan(&mut self, shard: Shard) -> Result<Plan, JobError> {
        let facts = self.records.facts();
        let side = self.job.window as i32 * LeafId::SIZE[0];
        let grid = Grid { side, origin: 0, bounds: facts.bounds };
        let effects = self.margin.effects(self.job.area, facts);
        let mut work = BTreeMap::new();
        let strays = list_records(&*self.records, &self.job.within(effects), |pos| {
            *work.entry(grid.column(pos.corner())).or_default() += 1;
        })?;
        self.notes.add_strays(strays);
        let share = grid.share(&work, shard);
        Ok(Plan { share, reads: share.around(effects.bounds(), self.margin.reach) })
    }

    fn tally(&mut self, reads: &[CellBox]) -> Result<Tally, JobError> {
        self.job.start("reading", None);
        tally(&*self.records, reads, &self.job)
    }

    fn run(
        self: Box<Self>,
        plan: &Plan,
        before: Tally,
        log: ShardLog,
    ) -> Result<(Outcome, ShardLog), JobError> {
        let job = &Job { share: Some(plan.share), ..self.job };
        let transaction = Transaction::to_shard(self.records, log);
        let mut report = EditReport { notes: self.notes, ..EditReport::default() };
        let unmatched =
            run_workers(&transaction, job, &self.workers, self.seed.unwrap_or(0), &mut report)?;
        let records = transaction.records();
        if records.may_have_changed() && tally(records, &plan.reads, job)? != before {
            return Err(ShardError::SourceMoved.into());
        }
        let mut notes = mem::take(&mut report.notes);
        // The merge lists those of all shards.
        notes.warnings.retain(|warning| !matches!(warning, Warning::UndefinedNodes { .. }));
        notes.damaged.sort();
        let blocks = report.blocks;
        let outcome = Outcome {
            done: Converted {
                blocks,
                edit: self.seed.map(|_| report),
                notes,
                ..Converted::default()
            },
            unmatched,
            relighting: self.workers.iter().map(|it| job.relight || it.spec().relights()).collect(),
            has_all_nodes: matches!(job.game, Game::Written(_)),
            filled: self.filled,
            ..Outcome::default()
        };
        Ok((outcome, transaction.into_shard(job)?))
    }
}
