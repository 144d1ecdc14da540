//! Seeded randomness, so that any failure replays.

use voxherd::{CellBox, CellPos};

/// SplitMix64.
#[derive(Clone, Debug)]
pub struct Rng(pub u64);

impl Rng {
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ z >> 31
    }

    pub fn below(&mut self, end: usize) -> usize {
        (self.bits() % end as u64) as usize
    }

    /// Ends included.
    pub fn between(&mut self, min: i32, max: i32) -> i32 {
        min + self.below((max - min + 1) as usize) as i32
    }

    pub fn one_in(&mut self, n: usize) -> bool {
        self.below(n) == 0
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    /// Fewer than `end` bytes.
    pub fn bytes(&mut self, end: usize) -> Vec<u8> {
        (0..self.below(end)).map(|_| self.bits() as u8).collect()
    }

    pub fn cell_in(&mut self, cells: CellBox) -> CellPos {
        let (min, max) = (cells.min().to_array(), cells.max().to_array());
        [0, 1, 2].map(|axis| self.between(min[axis], max[axis])).into()
    }

    pub fn box_in(&mut self, cells: CellBox) -> CellBox {
        CellBox::new(self.cell_in(cells), self.cell_in(cells))
    }
}
