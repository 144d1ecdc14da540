//! A set of blocks that stays small for a whole world.

use foldhash::HashMap;
use voxherd_storage::MapblockPos;

/// A bit for each block, in cubes of 4 x 4 x 4.
#[derive(Clone, Debug, Default)]
pub struct BlockSet(HashMap<[i32; 3], u64>);

impl BlockSet {
    /// Returns whether it is new.
    pub fn insert(&mut self, pos: MapblockPos) -> bool {
        let (cube, bit) = place(pos);
        let bits = self.0.entry(cube).or_default();
        let is_new = *bits & bit == 0;
        *bits |= bit;
        is_new
    }

    pub fn contains(&self, pos: MapblockPos) -> bool {
        let (cube, bit) = place(pos);
        self.0.get(&cube).is_some_and(|bits| bits & bit != 0)
    }

    pub fn count(&self) -> u64 {
        self.0.values().map(|bits| u64::from(bits.count_ones())).sum()
    }

    /// The cubes that have any block. The set's memory grows with these.
    pub fn cubes(&self) -> usize {
        self.0.len()
    }
}

fn place(pos: MapblockPos) -> ([i32; 3], u64) {
    let [x, y, z] = pos.to_array().map(|part| part & 3);
    (pos.to_array().map(|part| part >> 2), 1 << (x + 4 * y + 16 * z))
}
