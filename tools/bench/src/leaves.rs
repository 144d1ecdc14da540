//! Leaves to and from flat arrays.

use voxherd::{Mask, NodeId, Simd};
use voxherd_kernels::CELLS;
use voxherd_storage::{Bytes, Leaf, Nodes};

use crate::BenchError;
use crate::scalar::{Ids, boxed};

pub(crate) fn ids_of(leaf: &Leaf) -> Result<Box<Ids>, BenchError> {
    let mut ids: Box<Ids> = boxed(|_| 0);
    leaf.nodes.copy_slabs(Simd::any(), 0, ids.as_chunks_mut().0)?;
    Ok(ids)
}

/// A leaf of air with these nodes.
pub(crate) fn leaf_of(ids: &Ids) -> Result<Leaf, BenchError> {
    let mut leaf = Leaf::filled(NodeId::AIR);
    leaf.present = 0xff;
    leaf.nodes.edit_flat(Simd::any(), |flat| flat.copy_from_slice(ids))?;
    Ok(leaf)
}

/// The same leaf on the heap, with its nodes and light in planes of its own.
pub(crate) fn unshared(leaf: &Leaf) -> Result<Leaf, BenchError> {
    let simd = Simd::any();
    let ids = ids_of(leaf)?;
    let mut light: Box<[u8; CELLS]> = boxed(|_| 0);
    leaf.light.copy_slabs(simd, 0, light.as_chunks_mut().0)?;
    let mut leaf = leaf.copied(simd)?;
    leaf.nodes = Nodes::uniform(0);
    leaf.nodes.edit_flat(simd, |flat| flat.copy_from_slice(&*ids))?;
    leaf.light = Bytes::uniform(0);
    leaf.light.edit_flat(simd, |flat| flat.copy_from_slice(&*light))?;
    Ok(leaf)
}

/// The nodes of a leaf from the lowest id, each with its cells.
pub(crate) fn counts(leaf: &Leaf) -> Result<Vec<(NodeId, usize)>, BenchError> {
    let counts = leaf.nodes.counts(Simd::any(), &Mask::FULL)?;
    let total = |id| counts.iter().filter(|it| it.0 == id).map(|it| it.1 as usize).sum();
    Ok(leaf.summary().iter().map(|&id| (NodeId(id), total(id))).collect())
}
