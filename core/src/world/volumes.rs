//! Copies cells between leaves and volumes.

use voxherd_kernels::{ROWS, SIDE, cell_index};
use voxherd_storage::{Leaf, points};

use super::Snapshot;
use crate::exec::Surroundings;
use crate::{CellBox, Damage, Error, LeafId, NodeId, Simd, Volume};

impl Snapshot {
    /// Copies the part of a volume that lies in a leaf.
    pub(crate) fn copy_in(
        &self,
        id: LeafId,
        leaf: &mut Leaf,
        volume: &Volume,
    ) -> Result<(), Damage> {
        let runs = || runs(id, volume.cells()).map(|(first, at, len)| (at, first, len));
        let nodes = bytemuck::cast_slice(volume.nodes());
        if !is_already(leaf.nodes.only(), nodes, runs()) {
            leaf.nodes.edit_flat(self.simd, |flat| copy_runs(nodes, flat, runs()))?;
        }
        for (from, to) in [(volume.light(), &mut leaf.light), (volume.param2(), &mut leaf.param2)] {
            if !is_already(to.only(), from, runs()) {
                to.edit_flat(self.simd, |flat| copy_runs(from, flat, runs()))?;
            }
        }
        Ok(())
    }
}

/// Copies a box of cells. Where there is no leaf, they are `ignore`.
pub(crate) fn read_volume(
    simd: Simd,
    world: &dyn Surroundings,
    cells: CellBox,
) -> Result<Volume, Error> {
    let mut volume = Volume::new(cells, NodeId::IGNORE)?;
    let (nodes, light, param2) = volume.planes_mut();
    let nodes = bytemuck::cast_slice_mut(nodes);
    let slabs = cells.size()[2].min(SIDE as u64) as usize;
    let mut ids = vec![[0; SIDE]; slabs * SIDE];
    let mut bytes = vec![[0; SIDE]; slabs * SIDE];
    for id in cells.leaves() {
        let (Some(leaf), Some([min, max])) = (world.leaf(id)?, cells.within(id)) else { continue };
        let rows = (max[2] + 1 - min[2]) * SIDE;
        let runs = || runs(id, cells).map(|(first, at, len)| (first - min[2] * ROWS, at, len));
        leaf.nodes.copy_slabs(simd, min[2], &mut ids[..rows])?;
        copy_runs(ids.as_flattened(), nodes, runs());
        for (from, to) in [(&leaf.light, &mut *light), (&leaf.param2, &mut *param2)] {
            // A new volume is all zeros.
            if from.only() != Some(0) {
                from.copy_slabs(simd, min[2], &mut bytes[..rows])?;
                copy_runs(bytes.as_flattened(), to, runs());
            }
        }
    }
    Ok(volume)
}

/// Copies each run: where it starts in `from`, where in `to`, and its length.
fn copy_runs<T: Copy>(from: &[T], to: &mut [T], runs: impl Iterator<Item = (usize, usize, usize)>) {
    runs.for_each(|(first, at, len)| to[at..][..len].copy_from_slice(&from[first..][..len]));
}

/// The rows that a leaf and a volume's box share: where each starts in the leaf, where in the
/// volume, and its length.
fn runs(leaf: LeafId, cells: CellBox) -> impl Iterator<Item = (usize, usize, usize)> {
    let ([width, height, _], origin) = (cells.size().map(|side| side as usize), cells.min());
    cells.intersection(leaf.cells()).into_iter().flat_map(move |shared| {
        let (min, max) = (shared.min(), shared.max());
        points(min.to_array(), [min.x, max.y, max.z]).map(move |[x, y, z]| {
            let first = cell_index([x, y, z].map(|part| part as usize % SIDE));
            let row = (z - origin.z) as usize * height + (y - origin.y) as usize;
            (first, row * width + (x - origin.x) as usize, (max.x - min.x) as usize + 1)
        })
    })
}

/// Whether a leaf has `only` one value, and these runs of `values` have no other.
fn is_already<T: Copy + PartialEq>(
    only: Option<T>,
    values: &[T],
    mut runs: impl Iterator<Item = (usize, usize, usize)>,
) -> bool {
    // With no early end inside a run, the compiler vectorises it.
    let is_all = |run: &[T], only: T| run.iter().fold(true, |same, &value| same & (value == only));
    only.is_some_and(|only| runs.all(|(first, _, len)| is_all(&values[first..][..len], only)))
}
