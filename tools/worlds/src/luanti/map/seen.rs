//! The mapblocks that a scan has given, so that it can start again and give none twice.

use voxherd_storage::MapblockPos;

use crate::BlockSet;

/// They take 25 MiB, and hold up to 58 million mapblocks.
const MAX_CUBES: usize = 900_000;

#[derive(Debug)]
pub(super) struct Seen {
    /// SQLite's `data_version` when the scan began.
    pub(super) version: i64,
    blocks: BlockSet,
    is_complete: bool,
}

impl Seen {
    pub(super) fn new(version: i64) -> Seen {
        Seen { version, blocks: BlockSet::default(), is_complete: true }
    }

    pub(super) fn add(&mut self, pos: MapblockPos) {
        self.is_complete &= self.blocks.cubes() < MAX_CUBES;
        if self.is_complete {
            self.blocks.insert(pos);
        }
    }

    pub(super) fn has(&self, pos: MapblockPos) -> bool {
        self.blocks.contains(pos)
    }

    /// Whether there was room for all that were added.
    pub(super) fn is_complete(&self) -> bool {
        self.is_complete
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_says_when_it_has_run_out_of_room() {
        let mut seen = Seen::new(0);
        let far_apart =
            |n: i32| MapblockPos { x: n % 1000 * 4 - 2000, y: -1, z: n / 1000 * 4 - 2000 };
        (0..MAX_CUBES as i32).map(far_apart).for_each(|pos| seen.add(pos));
        assert!(seen.is_complete() && seen.has(far_apart(7)));
        assert!(!seen.has(MapblockPos { y: -2, ..far_apart(7) }));
        seen.add(far_apart(MAX_CUBES as i32));
        assert!(!seen.is_complete());
    }
}
