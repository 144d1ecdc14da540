//! The reading phase of a visit: which cells of a leaf a worker writes.

use voxherd_kernels::{Dice, Mask, eighths, mix};
use voxherd_storage::{Damage, Leaf, LeafId};

use super::compile::{Pairs, Target};
use super::probe::{Probe, narrow_to_nodes};
use super::{CompiledWorker, ExecError, Executor, Scope, Surroundings, Work};

#[derive(Default)]
pub(super) struct Selection {
    pub(super) pairs: Pairs,
    pub(super) cells: Cells,
    pub(super) found: u8,
}

#[derive(Default)]
pub(super) enum Cells {
    #[default]
    None,
    /// Every cell that holds a source, so no mask is needed.
    All,
    Some(Box<Mask>),
}

impl Selection {
    pub(super) fn mask(&self) -> Option<&Mask> {
        match &self.cells {
            Cells::Some(cells) => Some(cells),
            _ => None,
        }
    }
}

impl Executor<'_> {
    pub(super) fn select(
        &self,
        worker: &CompiledWorker,
        work: &Work,
        scope: &Scope,
        around: &dyn Surroundings,
    ) -> Result<Selection, ExecError> {
        let (spec, pairs) = (worker.spec(), self.pairs(worker, work, scope)?);
        let renames = pairs.iter().any(|&(id, target)| target != Target::Id(id));
        let writes = renames || spec.set_param2.is_some();
        if pairs.is_empty() || !(writes || spec.reports_found()) {
            return Ok(Selection::default());
        }

        let certain = worker.scalers.is_empty()
            && eighths(scope.eighths).all(|eighth| scope.odds[eighth].chance >= 1.0);
        let whole = scope.eighths == 0xff && self.area.covers(work.id.cells());
        if whole && certain && worker.is_plain_rename() && !(spec.reports_found() || self.relight) {
            return Ok(Selection { pairs, cells: Cells::All, found: 0 });
        }

        let mut selection = self.test(worker, (work, around), pairs, scope.eighths)?;
        match &mut selection.cells {
            cells if !writes => *cells = Cells::None,
            Cells::Some(cells) if !certain => {
                let dice = Dice::new(self.key(worker, work.id));
                self.roll(&worker.scalers, (work, around), cells, dice, &scope.odds)?;
            }
            _ => {}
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
            pairs => self.test(worker, (work, around), pairs, scope.eighths),
        }
    }

    /// The cells of some eighths that match a source, in the area or not.
    pub(super) fn sources_in(
        &self,
        worker: &CompiledWorker,
        leaf: &Leaf,
        eighths: u8,
    ) -> Result<Selection, ExecError> {
        let pairs = worker.pairs(leaf, self.names)?;
        let cells = match pairs.is_empty() {
            true => Cells::None,
            false => Cells::Some(self.matching(leaf, &pairs, eighths)?),
        };
        Ok(Selection { pairs, cells, found: 0 })
    }

    /// Keeps the cells for which every test holds.
    pub(super) fn narrow(
        &self,
        probes: &[Probe],
        work: &Work,
        around: &dyn Surroundings,
        cells: &mut Mask,
    ) -> Result<(), Damage> {
        for probe in probes {
            if cells.is_empty() {
                break;
            }
            probe.narrow(self, work, around, cells)?;
        }
        Ok(())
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
        match scope.eighths != 0 && self.area.touches(work.id.cells()) {
            true => worker.pairs(&work.leaf, self.names),
            false => Ok(Vec::new()),
        }
    }

    fn test(
        &self,
        worker: &CompiledWorker,
        (work, around): (&Work, &dyn Surroundings),
        pairs: Pairs,
        eighths: u8,
    ) -> Result<Selection, ExecError> {
        let mut cells = self.matching(&work.leaf, &pairs, eighths)?;
        self.area.clip(work.id, &mut cells);
        self.narrow(&worker.probes, work, around, &mut cells)?;
        let found = cells.eighths();
        Ok(Selection {
            pairs,
            cells: if found == 0 { Cells::None } else { Cells::Some(cells) },
            found,
        })
    }

    fn matching(&self, leaf: &Leaf, pairs: &Pairs, eighths: u8) -> Result<Box<Mask>, Damage> {
        let mut cells = Box::new(Mask::of_eighths(eighths));
        let is_source = |id| pairs.binary_search_by_key(&id, |pair| pair.0).is_ok();
        narrow_to_nodes(self.simd, leaf, &mut cells, is_source).map(|_| cells)
    }
}
