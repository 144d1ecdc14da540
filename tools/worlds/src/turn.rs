//! Rotating and mirroring a box of cells, as seen from above.

use voxherd::{CellBox, CellPos};

/// First the mirroring, then the rotation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Turn {
    /// The axis whose ends change places.
    pub mirror: Option<Axis>,
    /// Quarters of a circle, clockwise.
    pub quarters: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Axis {
    X,
    Z,
}

/// Where each cell of a box lands.
#[derive(Clone, Copy, Debug)]
pub struct Placement {
    from: CellBox,
    to: CellBox,
    /// Where one step along x leads, and one along z. Each is `[x, z]`.
    steps: [[i32; 2]; 2],
}

impl Turn {
    pub fn is_none(self) -> bool {
        self == Turn::default()
    }

    /// What becomes of a direction, given as `[east, north]`.
    pub fn of(self, [east, north]: [i32; 2]) -> [i32; 2] {
        let mirrored = match self.mirror {
            None => [east, north],
            Some(Axis::X) => [-east, north],
            Some(Axis::Z) => [east, -north],
        };
        (0..self.quarters).fold(mirrored, |[east, north], _| [north, -east])
    }
}

impl Placement {
    /// North is at `north` along z, which is 1 or -1. The lowest corner of `from` moves by `offset`.
    pub fn new(from: CellBox, offset: [i32; 3], turn: Turn, north: i32) -> Placement {
        let steps = [[1, 0], [0, north]].map(|step| turn.of(step)).map(|[x, up]| [x, up * north]);
        let [width, height, depth] = from.size().map(|cells| cells as i32 - 1);
        let far = if steps[0][0] == 0 { [depth, height, width] } else { [width, height, depth] };
        let corner = from.min().offset(offset);
        Placement { from, to: CellBox::new(corner, corner.offset(far)), steps }
    }

    /// All cells that land, and all that they land in.
    pub fn boxes(&self) -> [CellBox; 2] {
        [self.from, self.to]
    }

    pub fn landed(&self, cell: CellPos) -> CellPos {
        let [x, y, z] = [0, 1, 2].map(|i| cell.to_array()[i] - self.from.min().to_array()[i]);
        let [along_x, along_z] = self.steps;
        self.start().offset([x * along_x[0] + z * along_z[0], y, x * along_x[1] + z * along_z[1]])
    }

    /// The cell that lands in `cell`.
    pub fn origin(&self, cell: CellPos) -> CellPos {
        let [x, y, z] = [0, 1, 2].map(|i| cell.to_array()[i] - self.start().to_array()[i]);
        let [along_x, along_z] = self.steps.map(|step| x * step[0] + z * step[1]);
        self.from.min().offset([along_x, y, along_z])
    }

    /// Where some cells land, as far as they are in the box.
    pub fn landed_box(&self, cells: CellBox) -> Option<CellBox> {
        cells
            .intersection(self.from)
            .map(|it| CellBox::new(self.landed(it.min()), self.landed(it.max())))
    }

    /// The cells that land in some others.
    pub fn origin_box(&self, cells: CellBox) -> Option<CellBox> {
        cells
            .intersection(self.to)
            .map(|it| CellBox::new(self.origin(it.min()), self.origin(it.max())))
    }

    /// Where the lowest corner lands.
    fn start(&self) -> CellPos {
        let [min, max] = [self.to.min(), self.to.max()];
        let runs_down = |axis: usize| self.steps[0][axis] + self.steps[1][axis] < 0;
        CellPos::new(
            if runs_down(0) { max.x } else { min.x },
            min.y,
            if runs_down(1) { max.z } else { min.z },
        )
    }
}
