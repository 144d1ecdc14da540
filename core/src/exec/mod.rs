//! The one executor: what a worker does to leaves, live or offline.
//!
//! The caller decides which leaves a worker visits and what happens to them afterwards. A visit has
//! two phases: *select* reads the leaves and yields a mask for each, and *apply* writes each leaf
//! through its own mask. No leaf is written before every selection that reads it is made, so nothing
//! cascades and no leaf needs a lock.

mod apply;
mod batch;
mod chains;
mod compile;
mod id_cache;
mod light;
mod moves;
mod node_set;
mod odds;
mod outlook;
mod probe;
mod protection;
mod reach;
mod record;
mod select;

use foldhash::HashMap;
use rayon::prelude::*;
use voxherd_kernels::{MaskBuf, Simd};
use voxherd_storage::{Area, Damage, LeafId, NameError, NameTable};

pub use batch::{Batch, Nothing, Surroundings, Work};
pub use compile::CompiledWorker;
pub use light::{
    BlockLighting, BlockSky, Cells, Land, Lighting, NewLight, Optic, Optical, Optics, Relit,
    RelitBlocks, Sky, Sunlight,
};
pub use node_set::NodeSet;
pub use odds::Odds;
pub use outlook::Outlook;
pub use protection::{Protection, ProtectionId};
pub use reach::Reach;
pub use record::Recording;

pub(crate) use batch::{Renamed, add_cells};
pub(crate) use chains::Chains;
pub(crate) use record::{Author, Record, Records};

use crate::Tie;

/// What all the visits of a job or batch share.
#[derive(Clone, Copy)]
pub struct Executor<'a> {
    /// The instruction set.
    pub simd: Simd,
    /// The world's names. A target is added when it is first written.
    pub names: &'a NameTable,
    /// Seeds the chance rolls.
    pub seed: u64,
    /// The game time of the visit in milliseconds, which seeds them too.
    pub time: u64,
    /// The cells that may change or be found. A move may end outside them.
    pub area: Area,
    /// Tells which changes light can notice.
    pub optics: &'a Optics,
    /// Whether to treat every worker as one that relights.
    pub relight: bool,
    /// The cells that only a worker with `ignore_protection` may change.
    pub protection: Option<&'a Protection>,
    /// The cells that neither move nor take a move.
    pub held_still: Option<&'a LeafCells>,
    /// The most passes that a move makes.
    pub max_passes: u32,
    /// What to note of the writes.
    pub recording: Recording,
}

/// Some cells of some leaves.
pub type LeafCells = HashMap<LeafId, MaskBuf>;

/// Which part of one leaf a worker visits.
#[derive(Clone, Copy, Debug)]
pub struct Scope {
    /// The eighths to visit.
    pub eighths: u8,
    /// The chance in each eighth: catch-up gives every chunk its own.
    pub odds: [Odds; 8],
}

/// What a worker did to one leaf.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    /// The eighths in which it found something. Only exact for a worker with labels or an after-hook.
    pub found: u8,
    /// The cells whose node or param2 it changed.
    pub cells_changed: u32,
}

/// A worker could not finish its visit. The batch is then half done and must be dropped.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ExecError {
    /// Two sources give one node different targets.
    #[error("worker {worker:?}: {tie}")]
    Tie {
        /// The worker's name.
        worker: String,
        /// The sources and the node.
        tie: Tie,
    },
    /// A target could not be given an id.
    #[error(transparent)]
    Name(#[from] NameError),
    /// A leaf could not be read.
    #[error(transparent)]
    Damage(#[from] Damage),
}

impl Scope {
    /// These eighths, all at the worker's own chance.
    pub fn new(eighths: u8, worker: &CompiledWorker) -> Scope {
        Scope { eighths, odds: [Odds::once(worker.chance()); 8] }
    }
}

impl<'a> Executor<'a> {
    /// For everywhere, with seed 0 at game time 0.
    pub fn new(simd: Simd, names: &'a NameTable, optics: &'a Optics) -> Executor<'a> {
        Executor {
            simd,
            names,
            seed: 0,
            time: 0,
            area: Area::Everywhere,
            optics,
            relight: false,
            protection: None,
            held_still: None,
            max_passes: u32::MAX,
            recording: Recording::Nothing,
        }
    }

    /// As [`Executor::run`], at the worker's own chance in the eighths that `visited` gives for each leaf.
    pub fn run_in(
        &self,
        worker: &CompiledWorker,
        batch: &mut Batch,
        visited: impl Fn(&Work) -> u8,
        outside: &dyn Surroundings,
    ) -> Result<Vec<Outcome>, ExecError> {
        let scopes =
            Vec::from_iter(batch.leaves().iter().map(|work| Scope::new(visited(work), worker)));
        self.run(worker, batch, &scopes, outside)
    }

    /// Runs one worker over a batch, on the current rayon pool. `scopes` and the result have an
    /// entry for each leaf of the batch. Tests read leaves that are not in it from `outside`.
    /// A move adds those that it may step into to the batch, and to the result.
    pub fn run(
        &self,
        worker: &CompiledWorker,
        batch: &mut Batch,
        scopes: &[Scope],
        outside: &dyn Surroundings,
    ) -> Result<Vec<Outcome>, ExecError> {
        assert_eq!(scopes.len(), batch.leaves().len(), "one scope for each leaf");
        if let Some(moves) = &worker.moves {
            return self.run_moves((worker, moves), batch, scopes, outside);
        }
        if worker.reach() == Reach::default() {
            // Nothing reads another leaf, so each is written while it is still in the cache.
            let visit = |(work, scope): (&mut Work, &Scope)| {
                let selection = self.select(worker, work, scope, &Nothing)?;
                self.apply(worker, work, selection)
            };
            return batch.leaves_mut().par_iter_mut().zip(scopes).map(visit).collect();
        }
        let select = |(work, scope)| self.select(worker, work, scope, &batch.over(outside));
        let selections: Vec<_> =
            batch.leaves().par_iter().zip(scopes).map(select).collect::<Result<_, _>>()?;
        let apply = |(work, selection)| self.apply(worker, work, selection);
        batch.leaves_mut().par_iter_mut().zip(selections).map(apply).collect()
    }
}
