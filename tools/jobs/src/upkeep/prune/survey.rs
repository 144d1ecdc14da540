//! Reads which mapchunks are stored, and which of them hold something to keep.

use std::collections::BTreeSet;

use foldhash::HashMap;
use voxherd::Name;
use voxherd::tools::NodeDefsTools;
use voxherd_storage::Area;
use voxherd_worlds::memo::Memo;
use voxherd_worlds::seam::{
    Codec, LandUnit, LandUnits, Looked, Record, SavedWorld, Transaction, Unreadable, each_record,
    stream_records,
};
use voxherd_worlds::{Job, JobError, Listed, Notes, Warning};

use super::error::PruneError;
use super::owned::{Owned, OwnedCell, owned_cells};
use crate::named::{Named, Selection};

/// What is stored of one mapchunk.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Stored {
    pub(super) bytes: u64,
    pub(super) blocks: u32,
    pub(super) has_node: bool,
    pub(super) has_damage: bool,
    pub(super) is_inhabited: bool,
}

/// The mapchunks in a job's area.
#[derive(Default)]
pub(super) struct Surveyed {
    pub(super) stored: HashMap<LandUnit, Stored>,
    pub(super) owned: HashMap<LandUnit, Owned>,
}

/// What one block holds.
#[derive(Clone)]
struct Contents {
    has_node: bool,
    is_inhabited: bool,
    owned: Vec<OwnedCell>,
}

pub(super) struct Survey {
    /// The nodes that were named, and those of a list.
    keep: Option<Named>,
    listed: Option<Named>,
    /// The other names of those nodes. A block that was not saved since a rename has the old one.
    aliases: Option<Named>,
    min_inhabited: Option<u64>,
    known: Memo<Result<Contents, Unreadable>>,
}

impl Survey {
    /// `job` has the world's definitions.
    pub(super) fn new(
        world: &dyn SavedWorld,
        job: &Job,
        [keep, listed]: [&[Name]; 2],
        min_inhabited: Option<u64>,
        warnings: &mut Vec<Warning>,
    ) -> Result<Survey, JobError> {
        let mut select = |names: &[Name]| {
            let named = || Named::to_edit(world, job, Selection::of(names), warnings);
            (!names.is_empty()).then(named).transpose()
        };
        let defs = job.game.defs();
        let mut nodes = BTreeSet::new();
        if let Some(wanted) = select(&[keep, listed].concat())? {
            for (name, _) in defs.iter() {
                if wanted.has(Some(name.as_bytes()))? {
                    nodes.insert(defs.resolve(name.as_bytes()));
                }
            }
        }
        let names = defs.iter().map(|(name, _)| name);
        let names = Vec::from_iter(
            names.filter(|it| nodes.contains(&defs.resolve(it.as_bytes()))).cloned(),
        );
        let aliases = (!names.is_empty()).then(|| Named::new(&names));
        Ok(Survey {
            keep: select(keep)?,
            listed: select(listed)?,
            aliases,
            min_inhabited,
            known: Memo::default(),
        })
    }

    pub(super) fn run(
        &self,
        transaction: &Transaction,
        job: &Job,
        grid: LandUnits,
        notes: &mut Notes,
    ) -> Result<Surveyed, JobError> {
        let mut all = Surveyed::default();
        let look = |row: &Record| self.contents(transaction.records().codec(), job, row);
        let (_, found) =
            each_record(transaction.records(), job, "surveying", look, |row, contents| {
                let place = grid.holding(row.pos);
                let chunk = all.stored.entry(place).or_default();
                chunk.blocks += 1;
                chunk.bytes += row.bytes() as u64;
                chunk.has_damage |= contents.is_err();
                let Ok(Contents { has_node, is_inhabited, owned }) = contents else {
                    return Ok(());
                };
                chunk.has_node |= has_node;
                chunk.is_inhabited |= is_inhabited;
                let owned = owned.into_iter().map(|cell| Owned::new(row.pos, cell));
                let owned = owned.chain(all.owned.remove(&place)).reduce(Owned::join);
                all.owned.extend(owned.map(|owned| (place, owned)));
                Ok(())
            })?;
        notes.merge(found);
        Ok(all)
    }

    /// One warning for all names of the list that matched nothing.
    pub(super) fn unmatched_in_list(&self) -> Option<Warning> {
        let source = |warning| match warning {
            Warning::Unmatched(unmatched) => Some(unmatched.source),
            _ => None,
        };
        let names = Listed::from_iter(
            self.listed.as_ref()?.unmatched("node").into_iter().filter_map(source),
        );
        (!names.0.is_empty()).then_some(Warning::ListedNamesUnmatched(names))
    }

    /// Fails unless each name matches a node somewhere, in the job's area or beyond it.
    pub(super) fn check_names(&self, transaction: &Transaction, job: &Job) -> Result<(), JobError> {
        let Some(keep) = &self.keep else { return Ok(()) };
        let rest = match job.area {
            Area::Everywhere => None,
            Area::Inside(cells) => Some(Area::Outside(cells)),
            Area::Outside(cells) => Some(Area::Inside(cells)),
        };
        if let Some(rest) = rest.filter(|_| !keep.unmatched("node").is_empty()) {
            let work = |rows: Vec<Record>| {
                let holds = |row| {
                    Ok(self
                        .contents(transaction.records().codec(), job, row)?
                        .is_ok_and(|it| it.has_node))
                };
                let found = rows.iter().map(holds).collect::<Result<Vec<_>, JobError>>()?;
                job.advance(rows.len() as u64);
                // Asking is slow, for it also looks for the nearest name.
                Ok(found.contains(&true) && keep.unmatched("node").is_empty())
            };
            stream_records(transaction.records(), &job.within(rest), "searching", work, |done| {
                Ok(!done)
            })?;
        }
        match keep.unmatched("node") {
            unmatched if unmatched.is_empty() => Ok(()),
            unmatched => Err(PruneError::KeepUnmatched(unmatched).into()),
        }
    }

    /// A name in the block's table that no cell holds does not count.
    fn contents(&self, codec: &dyn Codec, job: &Job, row: &Record) -> Looked<Contents> {
        let compute = || -> Looked<Contents> {
            let block = match codec.decode(&row.blob) {
                Ok(block) => block,
                Err(error) => return Ok(Err(error)),
            };
            let mut has_node = false;
            for set in [&self.keep, &self.listed, &self.aliases].into_iter().flatten() {
                has_node |= set.is_in(job.simd, block.cubes())?;
            }
            let is_long = |least| block.inhabited_seconds().is_none_or(|seconds| seconds >= least);
            let is_inhabited = self.min_inhabited.is_some_and(is_long);
            Ok(Ok(Contents { has_node, is_inhabited, owned: owned_cells(&*block) }))
        };
        let is_small =
            |result: &Result<Contents, _>| result.as_ref().is_ok_and(|it| it.owned.is_empty());
        self.known.get(row.blob.as_deref().unwrap_or_default(), compute, is_small)
    }
}
