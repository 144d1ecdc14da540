//! A batch of changes in the making. Settling it recalculates side masks, once for each leaf.

mod compare;

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use foldhash::HashMap;
use rayon::prelude::*;
use voxherd_kernels::{FACES, MaskBuf, Outline};
use voxherd_storage::store::LeafWriter;
use voxherd_storage::{Leaf, Sides};

use self::compare::Edited;
use super::{Change, Origin, Snapshot};
use crate::exec::Renamed;
use crate::{Damage, Error, LeafId};

/// Leaves that are settled together, between two looks at the memory budget.
const STEP: usize = 512;

/// Fewer leaves than this are not worth waking another thread for.
const PARALLEL_FROM: usize = 8;

pub(crate) struct Draft {
    before: Snapshot,
    /// The world with the changes so far. Its masks are stale until the draft is settled.
    pub(crate) now: Snapshot,
    touched: HashMap<LeafId, Renamed>,
    /// For each leaf, a bit for each z whose side masks may be out of date.
    stale: HashMap<LeafId, u32>,
    /// Whether to use the current rayon pool.
    pub(crate) parallel: bool,
    /// Where leaves go once this many bytes of them are on the heap.
    pub(super) spill: Option<(LeafWriter, usize)>,
    on_heap: Vec<LeafId>,
    heap_bytes: usize,
}

pub(crate) struct Settled {
    pub(crate) world: Snapshot,
    /// The leaves that differ in anything, sorted.
    pub(crate) leaves: Vec<LeafId>,
    /// Those whose cells or masks differ, if events were asked for.
    pub(crate) changes: Vec<Change>,
}

/// What a leaf comes to.
enum Completed {
    Unchanged,
    Changed(Arc<Leaf>, Option<Change>),
    Removed(Option<Change>),
}

impl Draft {
    pub(crate) fn new(world: Snapshot) -> Draft {
        Draft {
            before: world.clone(),
            now: world,
            touched: HashMap::default(),
            stale: HashMap::default(),
            parallel: false,
            spill: None,
            on_heap: Vec::new(),
            heap_bytes: 0,
        }
    }

    /// A leaf to change and [`Draft::put`] back; a blank one if it does not exist.
    pub(crate) fn take(&self, id: LeafId) -> Leaf {
        self.now.leaf_or_blank(id).clone()
    }

    /// Replaces a leaf, or with `None` removes it. Its masks and version do not matter.
    pub(crate) fn put(&mut self, id: LeafId, leaf: Option<Leaf>) -> Result<(), Error> {
        self.touched.insert(id, Renamed::Unknown);
        self.place(id, leaf.map(Arc::new))
    }

    /// As [`Draft::put`], for a leaf of which it is known how its nodes differ from the first.
    pub(crate) fn put_worked(
        &mut self,
        id: LeafId,
        leaf: Arc<Leaf>,
        renamed: Renamed,
    ) -> Result<(), Error> {
        self.touched.insert(id, renamed);
        self.place(id, Some(leaf))
    }

    /// Has a leaf's masks recalculated even if its nodes do not change.
    pub(crate) fn remask(&mut self, id: LeafId) {
        self.stale.extend(self.now.has_masks.then_some((id, !0)));
    }

    pub(super) fn remask_with_neighbours(&mut self, id: LeafId) {
        self.mark_stale(id, Outline::FULL);
    }

    /// Brings masks and versions up to date. With an `origin`, also makes the events.
    pub(crate) fn settle(self, origin: Option<&Arc<Origin>>) -> Result<Settled, Error> {
        self.settle_where(origin, |_| true)
    }

    /// As [`Draft::settle`], for a caller who knows that only some leaves' masks can be stale.
    pub(crate) fn settle_where(
        mut self,
        origin: Option<&Arc<Origin>>,
        may_be_stale: impl Fn(LeafId) -> bool,
    ) -> Result<Settled, Error> {
        let is_large = self.touched.len() + self.stale.len() > STEP;
        let mut todo = self.compare_all(origin.is_some(), is_large)?;
        for (id, edited) in &todo {
            self.mark_stale(*id, edited.reshaped);
        }
        self.stale.retain(|&id, _| may_be_stale(id) && self.now.state.leaves.contains_key(&id));
        let is_touched = |id: &LeafId| todo.binary_search_by_key(id, |leaf| leaf.0).is_ok();
        let bordering = Vec::from_iter(self.stale.keys().filter(|id| !is_touched(id)));
        todo.extend(bordering.into_iter().map(|&id| (id, Edited::default())));
        todo.sort_by_key(|leaf| leaf.0);

        let mut leaves = Vec::new();
        let mut changes = Vec::new();
        for step in todo.chunks(STEP) {
            if is_large {
                self.release_pages();
            }
            let completed = self.map(step, |(id, edited)| self.complete(*id, edited, origin))?;
            for (&(id, _), completed) in step.iter().zip(completed) {
                let (leaf, change) = match completed {
                    Completed::Changed(leaf, change) => (Some(leaf), change),
                    Completed::Removed(change) => (None, change),
                    Completed::Unchanged => {
                        self.restore(id);
                        continue;
                    }
                };
                leaves.push(id);
                changes.extend(change);
                self.place(id, leaf)?;
            }
        }
        Ok(Settled { world: self.now, leaves, changes })
    }

    /// Unmaps the store's pages, or a pass over all of it would come to hold all of it. An engine's
    /// drafts do not spill, and keep what players are near.
    pub(super) fn release_pages(&self) {
        if let Some((writer, _)) = &self.spill {
            self.now.state.release_pages();
            writer.release_pages();
        }
    }

    fn mark_stale(&mut self, id: LeafId, reshaped: Outline) {
        if reshaped.is_empty() || !self.now.has_masks {
            return;
        }
        for step in FACES.into_iter().chain([[0; 3]]).filter(|&step| reshaped.touches(step)) {
            if let Some(id) = id.beside(step) {
                *self.stale.entry(id).or_default() |= reshaped.slabs_beside(step);
            }
        }
    }

    fn complete(
        &self,
        id: LeafId,
        edited: &Edited,
        origin: Option<&Arc<Origin>>,
    ) -> Result<Completed, Damage> {
        let old = self.before.state.leaves.get(&id).unwrap_or(&self.before.blank);
        let new = self.now.stored_leaf(id);
        let no_sides = Sides::default();
        // A store may still hold masks from before they were switched off.
        let old_sides = if self.now.has_masks { &old.sides } else { &no_sides };
        let remasked = match (new, self.stale.get(&id)) {
            (Some(leaf), Some(&stale)) => {
                self.new_masks(id, leaf, old_sides, stale, origin.is_some())?
            }
            (None, _) => self.unless_same(old_sides, Sides::default(), origin.is_some()),
            (Some(_), None) => None,
        };
        let is_noticeable = edited.any_cell || remasked.is_some();
        if !(is_noticeable || edited.extras) {
            return Ok(Completed::Unchanged);
        }
        let (sides, masks) = remasked.unwrap_or_else(|| (old_sides.clone(), None));
        let version = old.version.saturating_add(is_noticeable.into());
        let change = origin.filter(|_| is_noticeable).map(|origin| Change {
            leaf: id,
            version,
            origin: Arc::clone(origin),
            cells: edited.cells.clone(),
            masks,
            old: AssertUnwindSafe(Ok(Arc::clone(old))),
        });
        let Some(mut leaf) = new.cloned() else { return Ok(Completed::Removed(change)) };
        leaf.sides = sides;
        leaf.version = version;
        Ok(Completed::Changed(Arc::new(leaf), change))
    }

    /// A leaf's masks with the `stale` slabs done again; see [`Draft::unless_same`].
    fn new_masks(
        &self,
        id: LeafId,
        leaf: &Leaf,
        old: &Sides,
        stale: u32,
        with_cells: bool,
    ) -> Result<Option<(Sides, Option<MaskBuf>)>, Damage> {
        // Masks follow from the cells, so damaged ones are simply replaced.
        let sides = if stale == !0 || old.get(0).is_err() {
            self.now.side_masks(id, leaf, &self.now)?
        } else {
            self.now.masks_in_slabs(id, leaf, &self.now, old, stale)?
        };
        Ok(self.unless_same(old, sides, with_cells))
    }

    /// The `new` masks if they differ; and if asked, the cells in which they do.
    fn unless_same(
        &self,
        old: &Sides,
        new: Sides,
        with_cells: bool,
    ) -> Option<(Sides, Option<MaskBuf>)> {
        let compared = old.read(|old| {
            new.read(|new| {
                let differences = || {
                    let mut cells = MaskBuf::dirty();
                    self.now.simd.side_differences(old, new, &mut cells);
                    cells
                };
                (old != new).then(|| with_cells.then(differences))
            })
        });
        let cells = compared.flatten().unwrap_or_else(|_| Some(with_cells.then(MaskBuf::full)))?;
        Some((new, cells))
    }

    /// For a leaf that was written, but to what it was: a stored leaf need not be stored again.
    fn restore(&mut self, id: LeafId) {
        let leaves = &mut self.now.state.leaves;
        if let Some(old) = self.before.state.leaves.get(&id)
            && !leaves.get(&id).is_some_and(|new| Arc::ptr_eq(old, new))
        {
            leaves.insert_mut(id, Arc::clone(old));
        }
    }

    fn place(&mut self, id: LeafId, leaf: Option<Arc<Leaf>>) -> Result<(), Error> {
        let leaves = &mut self.now.state.leaves;
        let Some(leaf) = leaf else {
            leaves.remove_mut(&id);
            return Ok(());
        };
        let Some((writer, budget)) = &self.spill else {
            leaves.insert_mut(id, leaf);
            return Ok(());
        };
        // A leaf is placed again with its masks, and what it had on the heap is counted once.
        let placed = leaves.get(&id).filter(|old| !is_in(&self.before, id, old));
        self.heap_bytes -= placed.map_or(0, |old| old.heap_bytes()).min(self.heap_bytes);
        self.heap_bytes += leaf.heap_bytes();
        self.on_heap.push(id);
        leaves.insert_mut(id, leaf);
        if self.heap_bytes > *budget {
            self.on_heap.sort_unstable();
            self.on_heap.dedup();
            let on_heap = self.on_heap.drain(..).filter_map(|id| Some((id, leaves.get(&id)?)));
            for (id, leaf) in writer.spill(on_heap)? {
                leaves.insert_mut(id, leaf);
            }
            self.heap_bytes = 0;
        }
        Ok(())
    }

    fn map<I: Sync, O: Send>(
        &self,
        items: &[I],
        each: impl Fn(&I) -> Result<O, Damage> + Sync,
    ) -> Result<Vec<O>, Damage> {
        if self.parallel && items.len() >= PARALLEL_FROM {
            items.par_iter().map(&each).collect()
        } else {
            items.iter().map(each).collect()
        }
    }
}

fn is_in(world: &Snapshot, id: LeafId, leaf: &Arc<Leaf>) -> bool {
    world.state.leaves.get(&id).is_some_and(|own| Arc::ptr_eq(own, leaf))
}
