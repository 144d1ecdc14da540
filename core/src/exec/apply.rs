//! The writing phase of a visit.

use voxherd_kernels::{ByteRange, Mask};
use voxherd_storage::{Damage, Leaf, View};

use super::compile::Target;
use super::probe::narrow_to_nodes;
use super::select::{Cells, Selection};
use super::{CompiledWorker, ExecError, Executor, Outcome, Work, add_cells};

impl Executor<'_> {
    pub(super) fn apply(
        &self,
        worker: &CompiledWorker,
        work: &mut Work,
        selection: Selection,
    ) -> Result<Outcome, ExecError> {
        let cells_changed = match &selection.cells {
            Cells::None => 0,
            Cells::All => {
                let pairs = self.renames(worker, &work.leaf, &selection.pairs, None)?;
                work.touched = 0xff;
                work.leaf.replace(self.simd, &pairs)?
            }
            Cells::Some(cells) => self.apply_where(worker, work, &selection.pairs, cells)?,
        };
        Ok(Outcome { found: selection.found, cells_changed: cells_changed as u32 })
    }

    fn apply_where(
        &self,
        worker: &CompiledWorker,
        work: &mut Work,
        sources: &[(u16, Target)],
        cells: &Mask,
    ) -> Result<usize, ExecError> {
        let (simd, spec, leaf) = (self.simd, worker.spec(), &mut work.leaf);
        let pairs = self.renames(worker, leaf, sources, Some(cells))?;
        let mut changed = *cells;
        if pairs.len() < sources.len() {
            let is_renamed = |id| pairs.binary_search_by_key(&id, |pair| pair.0).is_ok();
            narrow_to_nodes(simd, leaf, &mut changed, is_renamed)?;
        }
        if !changed.is_empty() {
            if spec.relight || self.relight {
                let mut dirty = changed;
                let alters_light = |id| {
                    let pair = pairs.iter().find(|pair| pair.0 == id);
                    pair.is_some_and(|&pair| !self.optics.are_alike(pair.into(), self.names))
                };
                if narrow_to_nodes(simd, leaf, &mut dirty, alters_light)? {
                    add_cells(&mut work.dirty, &dirty);
                }
            }
            leaf.replace_where(simd, &pairs, &changed)?;
            if spec.clear_metadata {
                leaf.detach(&changed)?;
                add_cells(&mut work.cleared, &changed);
            }
        }
        if let Some(param2) = spec.set_param2 {
            changed |= &self.set_param2(leaf, param2, cells)?;
        }
        work.touched |= changed.eighths();
        Ok(simd.count_cells(&changed))
    }

    /// The pairs that change a node. A new target gets its id only if one of `cells` takes it.
    fn renames(
        &self,
        worker: &CompiledWorker,
        leaf: &Leaf,
        sources: &[(u16, Target)],
        cells: Option<&Mask>,
    ) -> Result<Vec<(u16, u16)>, ExecError> {
        let mut pairs = Vec::with_capacity(sources.len());
        for &(source, target) in sources {
            let target = match target {
                Target::Id(target) => target,
                Target::Unregistered => {
                    let mut written = *cells.unwrap_or(&Mask::FULL);
                    narrow_to_nodes(self.simd, leaf, &mut written, |id| id == source)?;
                    if written.is_empty() {
                        continue;
                    }
                    worker.register_target(source, self.names)?
                }
            };
            pairs.extend((target != source).then_some((source, target)));
        }
        Ok(pairs)
    }

    /// Returns the cells that had another value.
    fn set_param2(&self, leaf: &mut Leaf, value: u8, cells: &Mask) -> Result<Mask, Damage> {
        let mut changed = *cells;
        match leaf.param2.view()? {
            View::Uniform(old) if old == value => changed = Mask::EMPTY,
            View::Uniform(_) => {}
            View::Rows(rows) => {
                let mut same = Mask::EMPTY;
                self.simd.in_range(
                    rows,
                    ByteRange { bits: 0xff, min: value, max: value },
                    &mut same.0,
                );
                changed.remove(&same);
            }
        }
        if !changed.is_empty() {
            self.simd.fill_where(leaf.param2.rows_mut()?, value, &changed);
        }
        Ok(changed)
    }
}
