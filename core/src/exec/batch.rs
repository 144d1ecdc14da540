//! The leaves that the executor may write, and those around them that it only reads.

use foldhash::HashMap;
use voxherd_kernels::{Mask, MaskBuf, Simd};
use voxherd_storage::{Damage, Leaf, LeafId};

use super::Record;
use super::apply::Renames;

/// A flat list of leaves, each with one writer.
#[derive(Default)]
pub struct Batch {
    leaves: Vec<Work>,
    index: HashMap<LeafId, usize>,
}

/// One leaf of a batch.
pub struct Work {
    /// Where it is.
    pub id: LeafId,
    /// Its cells, as the workers so far left them.
    pub leaf: Leaf,
    /// The eighths that a worker may have changed. The others it surely did not.
    pub touched: u8,
    /// The cells whose metadata and timers are to be dropped.
    pub cleared: Option<MaskBuf>,
    /// The cells around which light is to be recomputed.
    pub dirty: Option<MaskBuf>,
    pub(crate) renamed: Renamed,
    pub(crate) record: Record,
}

/// The cells of a leaf that have another node since it joined its batch. Workers select those
/// anyway, which spares the events and the side masks a comparison of planes.
#[derive(Default)]
pub(crate) enum Renamed {
    #[default]
    Nothing,
    /// These, each from a source to its target.
    Exactly(Renames, MaskBuf),
    /// A cell was written twice, and may be as it was; or the host's own code wrote.
    Unknown,
}

impl Renamed {
    /// The eighths that have such a cell, if they are known.
    pub(crate) fn eighths(&self, simd: Simd) -> Option<u8> {
        match self {
            Renamed::Nothing => Some(0),
            Renamed::Exactly(_, cells) => Some(simd.outline(cells).eighths),
            Renamed::Unknown => None,
        }
    }

    pub(super) fn add(&mut self, simd: Simd, pairs: Renames, cells: MaskBuf) {
        match self {
            Renamed::Nothing => *self = Renamed::Exactly(pairs, cells),
            Renamed::Exactly(known_pairs, known_cells) => {
                known_pairs.extend(pairs);
                let overlaps = simd.add_cells(&cells, known_cells);
                if overlaps {
                    *self = Renamed::Unknown;
                }
            }
            Renamed::Unknown => {}
        }
    }
}

/// Where tests read the leaves next to a batch.
pub trait Surroundings: Sync {
    /// The leaf as tests should see it, or `None` where no cell passes any test.
    fn leaf(&self, id: LeafId) -> Result<Option<&Leaf>, Damage>;
}

/// No surroundings: the batch is all there is.
pub struct Nothing;

/// Adds to a set in which `None` is no cell.
pub(crate) fn add_cells(simd: Simd, set: &mut Option<MaskBuf>, cells: &Mask) {
    match set {
        Some(set) => _ = simd.add_cells(cells, set),
        None => *set = Some(cells.into()),
    }
}

impl Batch {
    /// Adds a leaf that is not in the batch yet, and returns its index.
    pub fn push(&mut self, id: LeafId, leaf: Leaf) -> usize {
        let index = self.leaves.len();
        assert!(self.index.insert(id, index).is_none(), "leaf {id} is in the batch twice");
        self.leaves.push(Work {
            id,
            leaf,
            touched: 0,
            cleared: None,
            dirty: None,
            renamed: Renamed::Nothing,
            record: Record::default(),
        });
        index
    }

    /// The index of a leaf, which is added from `outside` if need be. `None` if it does not exist.
    pub fn include(
        &mut self,
        id: LeafId,
        outside: &dyn Surroundings,
    ) -> Result<Option<usize>, Damage> {
        if let Some(index) = self.position(id) {
            return Ok(Some(index));
        }
        let leaf = outside.leaf(id)?.filter(|leaf| leaf.present != 0);
        Ok(leaf.map(|leaf| self.push(id, leaf.clone())))
    }

    /// The index of a leaf, if it is in the batch.
    pub fn position(&self, id: LeafId) -> Option<usize> {
        self.index.get(&id).copied()
    }

    /// The leaves, in the order that they were added.
    pub fn leaves(&self) -> &[Work] {
        &self.leaves
    }

    /// The leaves, to write to.
    pub fn leaves_mut(&mut self) -> &mut [Work] {
        &mut self.leaves
    }

    /// The leaves, once the workers are done.
    pub fn into_leaves(self) -> Vec<Work> {
        self.leaves
    }

    /// The world as it is with this batch's leaves in it.
    pub fn over<'a>(&'a self, outside: &'a dyn Surroundings) -> impl Surroundings + 'a {
        Overlay { batch: self, outside }
    }
}

struct Overlay<'a> {
    batch: &'a Batch,
    outside: &'a dyn Surroundings,
}

impl Surroundings for Overlay<'_> {
    fn leaf(&self, id: LeafId) -> Result<Option<&Leaf>, Damage> {
        match self.batch.position(id) {
            Some(index) => Ok(Some(&self.batch.leaves[index].leaf)),
            None => self.outside.leaf(id),
        }
    }
}

impl Surroundings for Nothing {
    fn leaf(&self, _: LeafId) -> Result<Option<&Leaf>, Damage> {
        Ok(None)
    }
}
