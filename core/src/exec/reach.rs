//! How far from a cell a worker reads.

use std::ops::Add;

use voxherd_kernels::Offset;
use voxherd_storage::CellBox;

use super::probe::Probe;

/// How many cells away a worker reads, along x, y and z.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reach {
    /// Towards lower coordinates.
    pub low: [u32; 3],
    /// Towards higher coordinates.
    pub high: [u32; 3],
}

impl Reach {
    /// The same number of cells in every direction.
    pub fn all_round(cells: u32) -> Reach {
        Reach { low: [cells; 3], high: [cells; 3] }
    }

    pub(super) fn of<'a>(probes: impl Iterator<Item = &'a Probe>) -> Reach {
        let of_step = |step: &Offset| Reach {
            low: step.map(|part| u32::from(part < 0)),
            high: step.map(|part| u32::from(part > 0)),
        };
        probes.flat_map(|probe| &probe.at).map(of_step).fold(Reach::default(), Reach::max)
    }

    /// The further of two in each direction.
    pub fn max(self, other: Reach) -> Reach {
        let max = |a: [u32; 3], b: [u32; 3]| [0, 1, 2].map(|axis| a[axis].max(b[axis]));
        Reach { low: max(self.low, other.low), high: max(self.high, other.high) }
    }

    /// A box with all that its cells read.
    pub fn around(self, cells: CellBox) -> CellBox {
        let (low, high) =
            (self.low.map(|cells| -(cells as i32)), self.high.map(|cells| cells as i32));
        CellBox::new(cells.min().offset(low), cells.max().offset(high))
    }
}

impl Add for Reach {
    type Output = Reach;

    /// The reach of one worker after another.
    fn add(self, other: Reach) -> Reach {
        let sum = |a: [u32; 3], b: [u32; 3]| [0, 1, 2].map(|axis| a[axis] + b[axis]);
        Reach { low: sum(self.low, other.low), high: sum(self.high, other.high) }
    }
}
