//! A box of cells in dense arrays, for reading and writing many at once.

use crate::{Cell, CellBox, CellPos, NodeId};

/// The cells of a box, in three flat arrays. x changes fastest, then y, then z.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Volume {
    cells: CellBox,
    nodes: Vec<NodeId>,
    light: Vec<u8>,
    param2: Vec<u8>,
}

/// A box has more cells than a [`Volume`] may hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the box {0} has more than {max} cells; split it into smaller boxes", max = Volume::MAX_CELLS)]
pub struct VolumeTooLarge(CellBox);

impl Volume {
    /// The most cells in one volume, which is 1 GiB of arrays.
    pub const MAX_CELLS: u64 = 1 << 28;

    /// A volume in which every cell holds `fill`.
    pub fn new(cells: CellBox, fill: impl Into<Cell>) -> Result<Volume, VolumeTooLarge> {
        let len = cells.size().into_iter().fold(1, u64::saturating_mul);
        if len > Volume::MAX_CELLS {
            return Err(VolumeTooLarge(cells));
        }
        let (len, fill) = (len as usize, fill.into());
        let (light, param2) = (vec![fill.light; len], vec![fill.param2; len]);
        Ok(Volume { cells, nodes: vec![fill.node; len], light, param2 })
    }

    /// The box.
    pub fn cells(&self) -> CellBox {
        self.cells
    }

    /// Where `cell` is in the arrays, if it is in the box.
    #[inline]
    pub fn index(&self, cell: CellPos) -> Option<usize> {
        let (min, [width, height, _]) = (self.cells.min(), self.cells.size());
        self.cells.contains(cell).then(|| {
            let row = (cell.z - min.z) as usize * height as usize + (cell.y - min.y) as usize;
            row * width as usize + (cell.x - min.x) as usize
        })
    }

    /// What `cell` holds, if it is in the box.
    pub fn get(&self, cell: CellPos) -> Option<Cell> {
        let i = self.index(cell)?;
        Some(Cell { node: self.nodes[i], light: self.light[i], param2: self.param2[i] })
    }

    /// Writes `cell`, and returns whether it is in the box. Outside it, nothing happens.
    pub fn set(&mut self, cell: CellPos, value: impl Into<Cell>) -> bool {
        let Some(i) = self.index(cell) else {
            return false;
        };
        let value = value.into();
        (self.nodes[i], self.light[i], self.param2[i]) = (value.node, value.light, value.param2);
        true
    }

    /// The nodes.
    pub fn nodes(&self) -> &[NodeId] {
        &self.nodes
    }

    /// The light bytes: day + 16 * night.
    pub fn light(&self) -> &[u8] {
        &self.light
    }

    /// The param2 bytes.
    pub fn param2(&self) -> &[u8] {
        &self.param2
    }

    /// The nodes, the light bytes and the param2 bytes, to write to.
    pub fn planes_mut(&mut self) -> (&mut [NodeId], &mut [u8], &mut [u8]) {
        (&mut self.nodes, &mut self.light, &mut self.param2)
    }
}
