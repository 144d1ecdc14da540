//! The reading phase of a visit: which cells of a leaf a worker writes.

use voxherd_kernels::{Dice, Mask, MaskBuf, eighths, mix};
use voxherd_storage::{Damage, Leaf, LeafId};

use super::compile::{Pairs, Target};
use super::probe::Probe;
use super::{CompiledWorker, ExecError, Executor, Scope, Surroundings, Work};

#[derive(Default)]
pub(super) struct Selection {
    pub(super) pairs: Pairs,
    /// `None` is no cell.
    pub(super) cells: Option<MaskBuf>,
    /// Whether they are all the cells that hold a source, so that only the palette has to change.
    pub(super) is_every_source: bool,
    pub(super) found: u8,
}

impl Executor<'_> {
    pub(super) fn select(
        &self,
        worker: &CompiledWorker,
        work: &Work,
        scope: &Scope,
        around: &dyn Surroundings,
    ) -> Result<Selection, ExecError> {
        let spec = worker.spec();
        let pairs = self.pairs(worker, work, scope)?;
        let renames = pairs.iter().any(|&(id, target)| target != Target::Id(id));
        let writes = renames || spec.set_param2.is_some();
        if pairs.is_empty() || !(writes || spec.reports_found()) {
            return Ok(Selection::default());
        }
        let is_certain = worker.scalers.is_empty()
            && eighths(scope.eighths).all(|eighth| scope.odds[eighth].chance >= 1.0);
        let mut selection = self.test(worker, (work, around), pairs, scope.eighths)?;
        match &mut selection.cells {
            cells if !writes => *cells = None,
            Some(cells) if !is_certain => {
                selection.is_every_source = false;
                let dice = Dice::new(self.key(worker, work.id));
                self.roll(&worker.scalers, (work, around), cells, dice, &scope.odds)?;
            }
            _ => {
                selection.is_every_source &= worker.probes.is_empty()
                    && scope.eighths == 0xff
                    && self.area.covers(work.id.cells());
            }
        }
        Ok(selection)
    }

    /// The cells in scope that match a source and pass every test, whatever the roll.
    pub(super) fn find(
        &self,
        worker: &CompiledWorker,
        work: &Work,
        scope: &Scope,
        around: &dyn Surroundings,
    ) -> Result<Selection, ExecError> {
        match self.pairs(worker, work, scope)? {
            pairs if pairs.is_empty() => Ok(Selection::default()),
            pairs => {
                let found = self.test(worker, (work, around), pairs, scope.eighths)?;
                Ok(Selection { is_every_source: false, ..found })
            }
        }
    }

    /// The cells of a leaf that match a source and may change, in the area or not.
    pub(super) fn sources_in(
        &self,
        worker: &CompiledWorker,
        Work { id, leaf, .. }: &Work,
    ) -> Result<Selection, ExecError> {
        let pairs = worker.pairs(leaf, self.names)?;
        let mut cells =
            if pairs.is_empty() { None } else { self.matching(leaf, &pairs, leaf.present)? };
        if let Some(cells) = &mut cells {
            self.spare(worker, *id, cells);
        }
        Ok(Selection { pairs, cells, ..Selection::default() })
    }

    /// Takes out the cells that a worker may not change. Returns `false` only if there is none.
    fn spare(&self, worker: &CompiledWorker, leaf: LeafId, cells: &mut Mask) -> bool {
        let author = &worker.author;
        let obeys = !author.ignores_protection && worker.spec().find.is_empty();
        let is_clipped = self.protection.is_some_and(|boxes| obeys && boxes.clip(leaf, cells));
        let held = self.held_still.filter(|_| author.is_move).and_then(|held| held.get(&leaf));
        if let Some(held) = held {
            self.simd.remove_cells(held, cells);
        }
        is_clipped || held.is_some()
    }

    /// Keeps the cells for which every test holds. Returns `false` only if none is left.
    pub(super) fn narrow(
        &self,
        probes: &[Probe],
        work: &Work,
        around: &dyn Surroundings,
        cells: &mut Mask,
    ) -> Result<bool, Damage> {
        for probe in probes {
            if !probe.narrow(self, work, around, cells)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// What a worker's rolls in a leaf depend on.
    pub(super) fn key(&self, worker: &CompiledWorker, leaf: LeafId) -> u64 {
        [worker.name_key, self.time, leaf.to_bits()].into_iter().fold(self.seed, mix)
    }

    fn pairs(
        &self,
        worker: &CompiledWorker,
        work: &Work,
        scope: &Scope,
    ) -> Result<Pairs, ExecError> {
        if scope.eighths == 0 || !self.area.touches(work.id.cells()) {
            return Ok(Vec::new());
        }
        worker.pairs(&work.leaf, self.names)
    }

    /// Its `is_every_source` says only that no cell was spared.
    fn test(
        &self,
        worker: &CompiledWorker,
        (work, around): (&Work, &dyn Surroundings),
        pairs: Pairs,
        eighths: u8,
    ) -> Result<Selection, ExecError> {
        // Most leaves are all rock or all sky, and the summaries around them rule a test out.
        for probe in &worker.probes {
            if probe.is_ruled_out(self, work, around)? {
                return Ok(Selection::default());
            }
        }
        let Some(mut cells) = self.matching(&work.leaf, &pairs, eighths)? else {
            return Ok(Selection::default());
        };
        self.area.clip(work.id, &mut cells);
        if !self.narrow(&worker.probes, work, around, &mut cells)? {
            return Ok(Selection::default());
        }
        let is_spared = self.spare(worker, work.id, &mut cells);
        let found =
            if worker.spec().reports_found() { self.simd.outline(&cells).eighths } else { 0 };
        Ok(Selection { pairs, cells: Some(cells), is_every_source: !is_spared, found })
    }

    fn matching(&self, leaf: &Leaf, pairs: &Pairs, eighths: u8) -> Result<Option<MaskBuf>, Damage> {
        let mut cells = self.simd.mask_of_eighths(eighths);
        let is_source = |id| pairs.binary_search_by_key(&id, |pair| pair.0).is_ok();
        Ok(leaf.nodes.keep(self.simd, &mut cells, is_source)?.then_some(cells))
    }
}
