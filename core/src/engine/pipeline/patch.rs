//! A change to one leaf that is made only where the cells are still as expected. A job is made of
//! these, and its undoing of the same ones the other way round.

use voxherd_kernels::{Mask, MaskBuf, Simd};
use voxherd_storage::{Anchor, Bytes, Leaf, Sides};

use crate::exec::{Renamed, Work};
use crate::{Damage, LeafId};

#[derive(Clone)]
pub(in crate::engine) struct Patch {
    pub(in crate::engine) id: LeafId,
    pub(super) expected: Leaf,
    pub(super) wanted: Leaf,
    pub(in crate::engine) cells: MaskBuf,
    /// Those of them that take the attachments of `wanted` too.
    pub(super) reattached: Option<MaskBuf>,
    /// Those around which light is recomputed.
    pub(super) dirty: Option<MaskBuf>,
}

impl Patch {
    /// Writes those of its cells that `work` has as expected. Returns the patch that takes this
    /// back, unless there was no such cell.
    pub(super) fn apply(&self, simd: Simd, work: &mut Work) -> Result<Option<Patch>, Damage> {
        let old = work.leaf.clone();
        let mut cells = simd.mask_of_eighths(old.present);
        *cells &= &self.cells;
        simd.remove_cells(&*self.expected.differences(simd, &old)?, &mut cells);
        if !old.has_same_extras(&self.expected) {
            remove_reattached(&self.expected, &old, &mut cells)?;
        }
        if cells.is_empty() {
            return Ok(None);
        }
        let within = |part: &Option<MaskBuf>| {
            let mut part = part.clone()?;
            *part &= &cells;
            Some(part)
        };
        let (reattached, dirty) = (within(&self.reattached), within(&self.dirty));
        work.leaf.nodes.paste(simd, &self.wanted.nodes, &cells)?;
        work.leaf.param2.paste(simd, &self.wanted.param2, &cells)?;
        if let Some(reattached) = &reattached {
            work.leaf.paste_attachments(&self.wanted, reattached)?;
        }
        work.touched |= simd.outline(&cells).eighths;
        work.renamed = Renamed::Unknown;
        work.cleared = reattached.clone();
        work.dirty = dirty.clone();
        let (expected, wanted) = (lean(work.leaf.clone()), lean(old));
        Ok(Some(Patch { id: self.id, expected, wanted, cells, reattached, dirty }))
    }

    /// The most that keeping it can cost.
    pub(in crate::engine) fn heap_bytes(&self) -> usize {
        let masks = 1 + self.reattached.iter().chain(&self.dirty).count();
        let leaves = self.expected.heap_bytes() + self.wanted.heap_bytes();
        size_of::<Patch>() + leaves + masks * size_of::<Mask>()
    }
}

/// Without what no patch reads.
fn lean(mut leaf: Leaf) -> Leaf {
    leaf.light = Bytes::uniform(0);
    leaf.sides = Sides::default();
    leaf
}

/// Takes out the cells whose attachments differ: a chest that was filled since is an edit too.
fn remove_reattached(a: &Leaf, b: &Leaf, cells: &mut Mask) -> Result<(), Damage> {
    let of_cells = |leaf: &Leaf| {
        let all = leaf.attachments()?.into_iter().filter_map(|it| match it.anchor {
            Anchor::Cell(cell) => Some((cell, it.kind, it.bytes)),
            Anchor::Mapblock(_) => None,
        });
        Ok::<_, Damage>(foldhash::HashSet::from_iter(all))
    };
    let (a, b) = (of_cells(a)?, of_cells(b)?);
    a.symmetric_difference(&b).for_each(|(cell, ..)| cells.set((*cell).into(), false));
    Ok(())
}
