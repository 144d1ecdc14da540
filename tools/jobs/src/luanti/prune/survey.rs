//! Reads which mapchunks are stored, and which of them hold something to keep.

use std::collections::BTreeSet;

use foldhash::HashMap;
use voxherd::tools::NodeDefsTools;
use voxherd::{Name, NodeDefs};
use voxherd_storage::Area;
use voxherd_worlds::luanti::Mapblock;
use voxherd_worlds::memo::Memo;
use voxherd_worlds::seam::{Looked, Record, Transaction, Unreadable, each_record, stream_records};
use voxherd_worlds::{Job, JobError, Notes};

use crate::luanti::UpkeepError;
use crate::luanti::mapchunks::{Mapchunk, Mapchunks};
use crate::luanti::pass::Named;

/// What is stored of one mapchunk.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Stored {
    pub(super) bytes: u64,
    pub(super) blocks: u32,
    pub(super) has_node: bool,
    pub(super) has_damage: bool,
}

pub(super) struct Survey {
    keep: Named,
    /// The other names of those nodes. A block that was not saved since a rename has the old one.
    aliases: Option<Named>,
    /// Whether a blob holds a node to keep.
    verdicts: Memo<Result<bool, Unreadable>>,
}

impl Survey {
    pub(super) fn new(keep: &[Name], defs: &NodeDefs) -> Result<Survey, JobError> {
        let (wanted, mut nodes) = (Named::new(keep), BTreeSet::new());
        for (name, _) in defs.iter() {
            if wanted.has(Some(name.as_bytes()))? {
                nodes.insert(defs.resolve(name.as_bytes()));
            }
        }
        let names = defs.iter().map(|(name, _)| name);
        let names = Vec::from_iter(
            names.filter(|it| nodes.contains(&defs.resolve(it.as_bytes()))).cloned(),
        );
        let aliases = (!names.is_empty()).then(|| Named::new(&names));
        Ok(Survey { keep: Named::new(keep), aliases, verdicts: Memo::default() })
    }

    /// The mapchunks in the job's area.
    pub(super) fn run(
        &self,
        transaction: &Transaction,
        job: &Job,
        grid: Mapchunks,
        notes: &mut Notes,
    ) -> Result<HashMap<Mapchunk, Stored>, JobError> {
        let mut chunks = HashMap::<Mapchunk, Stored>::default();
        let look = |row: &Record| self.holds_node(job, row);
        let (_, found) =
            each_record(transaction.records(), job, "surveying", look, |row, holds| {
                let chunk = chunks.entry(grid.holding(row.pos)).or_default();
                chunk.blocks += 1;
                chunk.bytes += row.bytes() as u64;
                chunk.has_node |= holds.is_ok_and(|holds| holds);
                chunk.has_damage |= holds.is_err();
                Ok(())
            })?;
        notes.merge(found);
        Ok(chunks)
    }

    /// Fails unless each name matches a node somewhere, in the job's area or beyond it.
    pub(super) fn check_names(&self, transaction: &Transaction, job: &Job) -> Result<(), JobError> {
        let rest = match job.area {
            Area::Everywhere => None,
            Area::Inside(cells) => Some(Area::Outside(cells)),
            Area::Outside(cells) => Some(Area::Inside(cells)),
        };
        if let Some(rest) = rest.filter(|_| !self.keep.unmatched("node").is_empty()) {
            let work = |rows: Vec<Record>| {
                let holds = |row| Ok(self.holds_node(job, row)?.unwrap_or(false));
                let found = rows.iter().map(holds).collect::<Result<Vec<_>, JobError>>()?;
                job.advance(rows.len() as u64);
                // Asking is slow, for it also looks for the nearest name.
                Ok(found.contains(&true) && self.keep.unmatched("node").is_empty())
            };
            stream_records(transaction.records(), &job.within(rest), "searching", work, |done| {
                Ok(!done)
            })?;
        }
        match self.keep.unmatched("node") {
            unmatched if unmatched.is_empty() => Ok(()),
            unmatched => Err(UpkeepError::KeepUnmatched(unmatched).into()),
        }
    }

    /// A name in the block's table that no cell holds does not count.
    fn holds_node(&self, job: &Job, row: &Record) -> Looked<bool> {
        job.check_cancel()?;
        let compute = || -> Result<_, JobError> {
            match Mapblock::of(&row.blob) {
                Ok(block) => {
                    let mut sets = [&self.keep].into_iter().chain(&self.aliases);
                    sets.try_fold(
                        false,
                        |holds, set| Ok(holds || set.is_in(job.simd, &block.cube)?),
                    )
                    .map(Ok)
                }
                Err(error) => Ok(Err(Unreadable::from(&error))),
            }
        };
        self.verdicts.get(row.blob.as_deref().unwrap_or_default(), compute, Result::is_ok)
    }
}
