//! Sides that take every surface leaf of the scene once, from memory and not from a cache.

use std::cell::RefCell;
use std::hint::black_box;
use std::rc::Rc;

use voxherd::tools::{Batch, CompiledWorker, Scope, SnapshotTools};
use voxherd::{LeafId, NodeId};
use voxherd_kernels::CELLS;

use crate::measure::timed;
use crate::scalar::{Ids, Neighbourhood, boxed};
use crate::{BenchError, Scene, Side, check};

pub(crate) const OURS: &str = "voxherd from memory, with the copy on write";
pub(crate) const PLAIN: &str = "the plain loop from memory, into a copy";

/// Several times a large last-level cache.
const SWEEP_BYTES: usize = 256 << 20;

/// Drives all else out of the caches.
#[derive(Clone)]
pub(crate) struct Sweep(Rc<RefCell<Vec<u8>>>);

/// The surface leaves that a row takes.
pub(crate) struct Cold<'a> {
    scene: &'a Scene,
    pub(crate) leaves: Vec<LeafId>,
    pub(crate) sweep: Sweep,
}

impl Sweep {
    pub(crate) fn run(&self) {
        for byte in black_box(&mut *self.0.borrow_mut()).iter_mut().step_by(64) {
            *byte = byte.wrapping_add(1);
        }
    }
}

impl<'a> Cold<'a> {
    /// Those that hold `node`.
    pub(crate) fn with(scene: &'a Scene, node: NodeId) -> Cold<'a> {
        let holds =
            |id: &LeafId| scene.world.leaf(*id).is_some_and(|leaf| leaf.summary().contains(&node));
        let leaves = scene.surfaces.iter().copied().filter(holds).collect();
        Cold { scene, leaves, sweep: Sweep(Rc::new(RefCell::new(vec![1; SWEEP_BYTES]))) }
    }

    pub(crate) fn cells(&self) -> usize {
        self.leaves.len() * CELLS
    }

    /// The worker visits each leaf alone, while the scene still shares it.
    pub(crate) fn ours(&self, worker: CompiledWorker) -> Side {
        let (world, leaves, sweep) =
            (self.scene.world.clone(), self.leaves.clone(), self.sweep.clone());
        let scopes = [Scope::new(0xff, &worker)];
        let mut first_count = None;
        Side::new(OURS, self.cells(), move || {
            let mut batches = Vec::new();
            for (&id, leaf) in leaves.iter().filter_map(|id| Some((id, world.stored_leaf(*id)?))) {
                let mut batch = Batch::default();
                batch.push(id, leaf.clone());
                batches.push(batch);
            }
            sweep.run();
            let visit =
                |batch| Ok(world.executor().run(&worker, batch, &scopes, &world)?[0].cells_changed);
            let (count, time) =
                timed(|| batches.iter_mut().map(visit).sum::<Result<u32, BenchError>>());
            let count = count?;
            check(
                count > 0 && count == *first_count.get_or_insert(count),
                "a kernel's count varies",
            )?;
            Ok(time)
        })
    }

    /// `work` writes each leaf's result to an array of that leaf's own.
    pub(crate) fn plain<T: Copy + Default + 'static>(
        &self,
        work: impl Fn(&Neighbourhood, &mut [T; CELLS]) + 'static,
    ) -> Result<Side, BenchError> {
        let leaves = Neighbourhood::of_all(&self.scene.world, &self.leaves)?;
        let mut outs = Vec::from_iter(leaves.iter().map(|_| boxed(|_| T::default())));
        let sweep = self.sweep.clone();
        Ok(Side::new(PLAIN, self.cells(), move || {
            sweep.run();
            let each =
                || leaves.iter().zip(&mut outs).for_each(|(leaf, out)| work(leaf, black_box(out)));
            Ok(timed(each).1)
        }))
    }

    /// As [`Cold::plain`], for a loop that works in place.
    pub(crate) fn plain_in_place(
        &self,
        work: impl Fn(&mut Ids) + 'static,
    ) -> Result<Side, BenchError> {
        self.plain(move |leaf, out| {
            *out = *leaf.ids;
            work(out);
        })
    }
}
