//! The writing phase of a visit.

use smallvec::SmallVec;
use voxherd_kernels::{Mask, MaskBuf};
use voxherd_storage::{Bytes, Damage, Leaf};

use super::compile::Target;
use super::select::Selection;
use super::{CompiledWorker, ExecError, Executor, Outcome, Recording, Work, add_cells};

/// Sources in rising order, each with a target that is another node.
pub(crate) type Renames = SmallVec<[(u16, u16); 8]>;

impl Executor<'_> {
    pub(super) fn apply(
        &self,
        worker: &CompiledWorker,
        work: &mut Work,
        selection: Selection,
    ) -> Result<Outcome, ExecError> {
        let mut outcome = Outcome { found: selection.found, cells_changed: 0 };
        let Some(mut renamed) = selection.cells else { return Ok(outcome) };
        let pairs = self.renames(worker, &work.leaf, &selection.pairs, &renamed)?;
        let mut new_param2 = None;
        if let Some(param2) = worker.spec().set_param2 {
            new_param2 = self.set_param2(&mut work.leaf, param2, &renamed)?;
        }
        if pairs.len() < selection.pairs.len() {
            let is_renamed = |id| pairs.binary_search_by_key(&id, |pair| pair.0).is_ok();
            work.leaf.nodes.keep(self.simd, &mut renamed, is_renamed)?;
        }
        if let Some(new_param2) = &mut new_param2 {
            self.simd.add_cells(&renamed, new_param2);
            work.touched |= self.simd.outline(new_param2).eighths;
        }
        let changed = new_param2.as_ref().unwrap_or(&renamed);
        outcome.cells_changed = self.simd.count_cells(changed) as u32;
        if self.recording >= Recording::Cells && outcome.cells_changed > 0 {
            work.record.add(self.simd, &worker.author, changed);
        }
        let outline = self.simd.outline(&renamed);
        if outline.is_empty() {
            return Ok(outcome);
        }
        work.touched |= outline.eighths;
        if worker.spec().relight || self.relight {
            self.note_dirty(work, &pairs, &renamed)?;
        }
        if selection.is_every_source {
            work.leaf.nodes.rename(self.simd, &pairs)?;
        } else {
            work.leaf.nodes.replace_where(self.simd, &pairs, &renamed)?;
        }
        if worker.spec().clear_metadata {
            work.leaf.detach(&renamed)?;
            add_cells(self.simd, &mut work.cleared, &renamed);
        }
        work.renamed.add(self.simd, pairs, renamed);
        Ok(outcome)
    }

    /// The pairs that change a node. A new target gets its id only if one of `cells` takes it.
    fn renames(
        &self,
        worker: &CompiledWorker,
        leaf: &Leaf,
        sources: &[(u16, Target)],
        cells: &Mask,
    ) -> Result<Renames, ExecError> {
        let mut pairs = Renames::new();
        for &(source, target) in sources {
            let target = match target {
                Target::Id(target) => target,
                Target::Unregistered => {
                    let mut written = MaskBuf::from(cells);
                    leaf.nodes.keep(self.simd, &mut written, |id| id == source)?;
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

    /// Notes those of the cells that are about to be renamed whose change light can notice.
    fn note_dirty(&self, work: &mut Work, pairs: &Renames, cells: &Mask) -> Result<(), Damage> {
        let alters_light = |id| {
            let pair = pairs.binary_search_by_key(&id, |pair| pair.0).map(|at| pairs[at]);
            pair.is_ok_and(|pair| !self.optics.are_alike(pair.into(), self.names))
        };
        let mut dirty = MaskBuf::from(cells);
        if work.leaf.nodes.keep(self.simd, &mut dirty, alters_light)? {
            add_cells(self.simd, &mut work.dirty, &dirty);
        }
        Ok(())
    }

    /// Returns the cells that had another value, unless it is known that none had.
    fn set_param2(
        &self,
        leaf: &mut Leaf,
        value: u8,
        cells: &Mask,
    ) -> Result<Option<MaskBuf>, Damage> {
        let old = leaf.param2.clone();
        leaf.param2.paste(self.simd, &Bytes::uniform(value), cells)?;
        if leaf.param2.is_same(&old) {
            return Ok(None);
        }
        let mut changed = MaskBuf::empty();
        old.add_differences(self.simd, &leaf.param2, &mut changed)?;
        Ok(Some(changed))
    }
}
