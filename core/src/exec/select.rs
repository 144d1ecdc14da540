//! The reading phase of a visit: which cells of a leaf a worker writes.

use voxherd_kernels::{Chance, Dice, Mask, eighths, mix};

use super::compile::Target;
use super::probe::narrow_to_nodes;
use super::{CompiledWorker, ExecError, Executor, Scope, Surroundings, Work};

#[derive(Default)]
pub(super) struct Selection {
    /// The leaf's ids that a source matches, each with its target.
    pub(super) pairs: Vec<(u16, Target)>,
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

impl Executor<'_> {
    pub(super) fn select(
        &self,
        worker: &CompiledWorker,
        work: &Work,
        scope: &Scope,
        around: &dyn Surroundings,
    ) -> Result<Selection, ExecError> {
        let spec = worker.spec();
        let mut selection = Selection::default();
        if scope.eighths == 0 || !self.area.touches(work.id.cells()) {
            return Ok(selection);
        }
        for &id in work.leaf.summary() {
            selection.pairs.extend(worker.target(id, self.names)?.map(|target| (id, target)));
        }
        let renames = selection.pairs.iter().any(|&(id, target)| target != Target::Id(id));
        let writes = renames || spec.set_param2.is_some();
        if selection.pairs.is_empty() || !(writes || spec.reports_found()) {
            return Ok(selection);
        }

        let certain = eighths(scope.eighths).all(|eighth| scope.chances[eighth] == Chance::ALWAYS);
        let whole = scope.eighths == 0xff && self.area.covers(work.id.cells());
        if whole && certain && worker.is_plain_rename() && !spec.reports_found() {
            return Ok(Selection { cells: Cells::All, ..selection });
        }

        let mut cells = Box::new(Mask::of_eighths(scope.eighths));
        let is_source = |id| selection.pairs.binary_search_by_key(&id, |pair| pair.0).is_ok();
        narrow_to_nodes(self.simd, &work.leaf, &mut cells, is_source)?;
        self.area.clip(work.id, &mut cells);
        for probe in &worker.probes {
            if cells.is_empty() {
                return Ok(selection);
            }
            probe.narrow(self, work, around, &mut cells)?;
        }
        selection.found = cells.eighths();
        if writes && selection.found != 0 {
            if !certain {
                let key = [worker.name_key, self.time, work.id.to_bits()]
                    .into_iter()
                    .fold(self.seed, mix);
                self.roll(&mut cells, Dice::new(key), scope, selection.found);
            }
            selection.cells = Cells::Some(cells);
        }
        Ok(selection)
    }

    /// Keeps the cells that chance hits. Eighths with the same chance are rolled together.
    fn roll(&self, cells: &mut Mask, dice: Dice, scope: &Scope, occupied: u8) {
        let mut left = occupied;
        while let Some(first) = eighths(left).next() {
            let chance = scope.chances[first];
            let alike = eighths(left).filter(|&eighth| scope.chances[eighth] == chance);
            let group = alike.fold(0, |set, eighth| set | 1 << eighth);
            if group == occupied {
                return self.simd.keep_by_chance(cells, dice, chance);
            }
            let mut part = Mask::of_eighths(group);
            part &= cells;
            cells.remove(&part);
            self.simd.keep_by_chance(&mut part, dice, chance);
            *cells |= &part;
            left &= !group;
        }
    }
}
