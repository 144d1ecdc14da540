//! Where a world has most of its land, roughly.

use std::collections::BTreeMap;

use voxherd::CellBox;

/// The side of the squares in which land is counted.
const SIDE: i32 = 256;

/// How many columns of cells were drawn in each square.
#[derive(Default)]
pub(super) struct Density(BTreeMap<[i32; 2], Square>);

struct Square {
    columns: usize,
    /// The x and z of one of them.
    sample: [i32; 2],
}

impl Density {
    /// Counts so many columns at `x`, `z` or near it.
    pub(super) fn add(&mut self, x: i32, z: i32, columns: usize) {
        let square = self.0.entry([x, z].map(|part| part.div_euclid(SIDE)));
        square.or_insert(Square { columns: 0, sample: [x, z] }).columns += columns;
    }

    /// The part of `cells` around the fullest square that is at most `side` cells wide and long.
    pub(super) fn around_most_land(&self, cells: CellBox, side: u32) -> Option<CellBox> {
        let [x, z] = self.0.values().max_by_key(|square| square.columns)?.sample;
        let reach = (side.saturating_sub(1) / 2).min(1 << 26) as i32;
        let low = [x - reach, cells.min().y, z - reach];
        let high = [x + reach, cells.max().y, z + reach];
        CellBox::new(low, high).intersection(cells)
    }
}
