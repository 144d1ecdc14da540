//! A batch of changes in the making. Settling it recalculates side masks, once for each leaf.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rayon::prelude::*;
use voxherd_kernels::{FACES, Mask};
use voxherd_storage::Leaf;
use voxherd_storage::store::LeafWriter;

use super::{Cause, Change, Snapshot, difference};
use crate::{Damage, Error, LeafId};

/// Leaves that are settled together, between two looks at the memory budget.
const STEP: usize = 512;
/// Fewer leaves than this are not worth waking another thread for.
const PARALLEL_FROM: usize = 8;

pub(crate) struct Draft {
    before: Snapshot,
    /// The world with the changes so far. Its masks are stale until the draft is settled.
    pub(crate) now: Snapshot,
    touched: BTreeSet<LeafId>,
    remask: BTreeSet<LeafId>,
    /// Whether to use the current rayon pool.
    pub(crate) parallel: bool,
    /// Where leaves go once this many bytes of them are on the heap.
    pub(super) spill: Option<(LeafWriter, usize)>,
    on_heap: (Vec<LeafId>, usize),
}

pub(crate) struct Settled {
    pub(crate) world: Snapshot,
    /// The leaves that differ in anything, sorted.
    pub(crate) leaves: Vec<LeafId>,
    /// Those whose cells or masks differ, if events were asked for.
    pub(crate) changes: Vec<Change>,
}

/// How a touched leaf differs, before masks.
#[derive(Default)]
struct Edited {
    any_cell: bool,
    /// Only kept for events.
    cells: Option<Box<Mask>>,
    /// The faces on which a cell's shape may have changed, if one may have anywhere.
    nodes: Option<voxherd_kernels::Faces>,
    extras: bool,
}

/// What a leaf comes to: `None` if it stays as it was, `Some(None)` if it is removed.
type Outcome = (Option<Option<Leaf>>, Option<Change>);

impl Draft {
    pub(crate) fn new(world: Snapshot) -> Draft {
        let (touched, remask, on_heap) = Default::default();
        Draft {
            before: world.clone(),
            now: world,
            touched,
            remask,
            parallel: false,
            spill: None,
            on_heap,
        }
    }

    /// A leaf to change and [`Draft::put`] back; a blank one if it does not exist.
    pub(crate) fn take(&self, id: LeafId) -> Leaf {
        self.now.leaf_or_blank(id).clone()
    }

    /// Replaces a leaf, or with `None` removes it. Its masks and version do not matter.
    pub(crate) fn put(&mut self, id: LeafId, leaf: Option<Leaf>) -> Result<(), Error> {
        self.touched.insert(id);
        self.place(id, leaf)
    }

    /// Has a leaf's masks recalculated even if its nodes do not change.
    pub(crate) fn remask(&mut self, id: LeafId) {
        self.remask.insert(id);
    }

    pub(super) fn remask_with_neighbours(&mut self, id: LeafId) {
        self.remask.extend(FACES.into_iter().filter_map(|step| id.beside(step)).chain([id]));
    }

    /// Brings masks and versions up to date. With a `cause`, also makes the events.
    pub(crate) fn settle(self, cause: Option<Cause>) -> Result<Settled, Error> {
        self.settle_where(cause, |_| true)
    }

    /// As [`Draft::settle`], for a caller who knows that only some leaves' masks can be stale.
    pub(crate) fn settle_where(
        mut self,
        cause: Option<Cause>,
        may_be_stale: impl Fn(LeafId) -> bool,
    ) -> Result<Settled, Error> {
        let touched = Vec::from_iter(std::mem::take(&mut self.touched));
        let (is_large, mut edited) = (touched.len() + self.remask.len() > STEP, Vec::new());
        for step in touched.chunks(STEP) {
            edited.extend(self.map(step.to_vec(), |id| self.compare(id, cause.is_some()))?);
            self.release_pages(if is_large { step } else { &[] });
        }
        let mut todo: BTreeMap<LeafId, Edited> = touched.into_iter().zip(edited).collect();
        for (&id, faces) in todo.iter().filter_map(|(id, edited)| Some((id, edited.nodes?))) {
            let bordering = FACES.into_iter().filter(|&step| faces.touch(step));
            self.remask.extend(bordering.filter_map(|step| id.beside(step)).chain([id]));
        }
        self.remask.retain(|&id| may_be_stale(id));
        for &id in self.remask.iter().filter(|&id| self.now.state.leaves.contains_key(id)) {
            todo.entry(id).or_default();
        }

        let (mut leaves, mut changes, mut todo) = (Vec::new(), Vec::new(), todo.into_iter());
        while todo.len() > 0 {
            let step: Vec<(LeafId, Edited)> = todo.by_ref().take(STEP).collect();
            self.release_pages(&Vec::from_iter(
                step.iter().map(|leaf| leaf.0).take_while(|_| is_large),
            ));
            for (id, (leaf, change)) in
                self.map(step, |(id, edited)| Ok((id, self.complete(id, edited, cause)?)))?
            {
                changes.extend(change);
                match (leaf, self.before.state.leaves.get(&id)) {
                    (Some(leaf), _) => {
                        leaves.push(id);
                        self.place(id, leaf)?;
                    }
                    // Written, but to what it was: a stored leaf need not be stored again.
                    (None, Some(old)) => self.now.state.leaves.insert_mut(id, Arc::clone(old)),
                    (None, None) => {}
                }
            }
        }
        Ok(Settled { world: self.now, leaves, changes })
    }

    /// Unmaps the pages of the files that hold these leaves, or a pass over a whole store would
    /// come to hold all of it. An engine's drafts do not spill, and keep what players are near.
    pub(super) fn release_pages(&self, leaves: &[LeafId]) {
        if self.spill.is_some() {
            let versions = |&id| [&self.before, &self.now].map(|world| world.leaf_or_blank(id));
            Leaf::release_files(leaves.iter().flat_map(versions));
        }
    }

    fn compare(&self, id: LeafId, keep_cells: bool) -> Result<Edited, Damage> {
        let (simd, old, new) =
            (self.now.simd, self.before.leaf_or_blank(id), self.now.leaf_or_blank(id));
        let exists = |world: &Snapshot| world.state.leaves.contains_key(&id);
        let differences = || {
            let mut cells = difference::nodes(simd, old, new)?;
            let reshaped = self.now.reshaped(old, new, &cells)?;
            let nodes = (!reshaped.is_empty()).then(|| reshaped.faces());
            difference::add_bytes(simd, &old.light, &new.light, &mut cells)?;
            difference::add_bytes(simd, &old.param2, &new.param2, &mut cells)?;
            Ok::<_, Damage>((cells, nodes))
        };
        let (cells, nodes) = match differences() {
            // Evicting a damaged leaf is the way to be rid of it. Any cell may have changed.
            Err(_) if !exists(&self.now) => (Mask::FULL, Some(Mask::FULL.faces())),
            differences => differences?,
        };
        let any_cell = !cells.is_empty();
        let extras = !old.has_same_extras(new) || exists(&self.before) != exists(&self.now);
        Ok(Edited {
            any_cell,
            cells: (any_cell && keep_cells).then(|| Box::new(cells)),
            nodes,
            extras,
        })
    }

    fn complete(
        &self,
        id: LeafId,
        edited: Edited,
        cause: Option<Cause>,
    ) -> Result<Outcome, Damage> {
        let (old, mut leaf) = (self.before.leaf_or_blank(id), self.take(id));
        leaf.share_sides(old);
        let mut masks = None;
        if self.remask.contains(&id) {
            let sides = self.now.side_masks(id, &leaf, &self.now)?;
            // Masks follow from the cells, so damaged ones are simply replaced.
            let changed =
                old.sides().map_or(Mask::FULL, |old| difference::sides(old, sides.as_deref()));
            if !changed.is_empty() {
                masks = Some(Box::new(changed));
                leaf.set_sides(sides);
            }
        }
        let noticeable = edited.any_cell || masks.is_some();
        if !(noticeable || edited.extras) {
            return Ok((None, None));
        }
        leaf.version = old.version.saturating_add(noticeable.into());
        leaf.light.shrink();
        leaf.param2.shrink();
        let change = cause
            .filter(|_| noticeable)
            .map(|cause| Change::new(id, leaf.version, cause, edited.cells, masks));
        Ok((Some(self.now.state.leaves.contains_key(&id).then_some(leaf)), change))
    }

    fn place(&mut self, id: LeafId, leaf: Option<Leaf>) -> Result<(), Error> {
        let leaves = &mut self.now.state.leaves;
        let Some(leaf) = leaf else {
            leaves.remove_mut(&id);
            return Ok(());
        };
        let bytes = leaf.heap_bytes();
        leaves.insert_mut(id, Arc::new(leaf));
        if let Some((writer, budget)) = &self.spill {
            self.on_heap.0.push(id);
            self.on_heap.1 += bytes;
            if self.on_heap.1 > *budget {
                for id in std::mem::take(&mut self.on_heap).0 {
                    if let Some(leaf) = leaves.get(&id) {
                        leaves.insert_mut(id, writer.spill(id, leaf)?);
                    }
                }
            }
        }
        Ok(())
    }

    fn map<I: Send, O: Send>(
        &self,
        items: Vec<I>,
        each: impl Fn(I) -> Result<O, Damage> + Sync,
    ) -> Result<Vec<O>, Damage> {
        match self.parallel && items.len() >= PARALLEL_FROM {
            true => items.into_par_iter().map(&each).collect(),
            false => items.into_iter().map(each).collect(),
        }
    }
}
