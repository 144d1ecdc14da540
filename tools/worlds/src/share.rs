//! Which columns of a world are whose.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use voxherd::tools::Reach;
use voxherd::{CellBox, CellPos};

/// One of the parts of a job, written `I/N`. They are numbered from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: u32,
    count: u32,
}

impl Shard {
    /// The most shards of one job.
    pub const MAX: u32 = 10_000;

    /// Shard `index` of `count`, if there can be one.
    pub fn new(index: u32, count: u32) -> Option<Shard> {
        ((1..=count).contains(&index) && count <= Shard::MAX).then_some(Shard { index, count })
    }

    /// Which it is, from 1.
    pub fn index(self) -> u32 {
        self.index
    }

    /// How many the job has.
    pub fn count(self) -> u32 {
        self.count
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Shard, String> {
        let parse = |(index, count): (&str, &str)| {
            Shard::new(index.trim().parse().ok()?, count.trim().parse().ok()?)
        };
        text.split_once('/').and_then(parse).ok_or_else(|| {
            format!("it takes I/N, as in 3/8, with I from 1 to N and N at most {}", Shard::MAX)
        })
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

/// A square of a [`Grid`], at all heights: `[z, x]`.
pub type Column = [i32; 2];

/// Cuts a world along x and z.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    /// The cells along each side of a column.
    pub side: i32,
    /// The x and z at which column `[0, 0]` begins.
    pub origin: i32,
    /// All cells that the world can have.
    pub bounds: CellBox,
}

/// A run of columns, row by row. A job's shares cover the whole map, where it is empty too, so that
/// a mapblock that appears later is in somebody's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Share {
    grid: Grid,
    /// The first column, and the one after the last.
    pub ends: [Column; 2],
}

impl Grid {
    pub fn column(self, cell: CellPos) -> Column {
        [cell.z, cell.x].map(|part| (part - self.origin).div_euclid(self.side))
    }

    /// The share of `shard`, given how much work each column is.
    pub fn share(self, work: &BTreeMap<Column, u64>, shard: Shard) -> Share {
        let [first, last] = self.limits();
        let (total, count) = (work.values().sum::<u64>(), u64::from(shard.count));
        let cut = |nth: u32| {
            if nth == 0 {
                return first;
            }
            let mut before = 0;
            // A column goes to the shard in whose part of the work its middle lies.
            let later = work.iter().find(|&(_, &own)| {
                before += own;
                nth < shard.count && (2 * before - own) * count >= 2 * total * u64::from(nth)
            });
            later.map_or([last[0] + 1, first[1]], |(column, _)| *column)
        };
        Share { grid: self, ends: [cut(shard.index - 1), cut(shard.index)] }
    }

    fn limits(self) -> [Column; 2] {
        [self.bounds.min(), self.bounds.max()].map(|cell| self.column(cell))
    }
}

impl Share {
    pub fn contains(self, cell: CellPos) -> bool {
        (self.ends[0]..self.ends[1]).contains(&self.grid.column(cell))
    }

    /// Its cells, in boxes that do not overlap: the end of a row, whole rows, and the start of one.
    pub fn boxes(self) -> Vec<CellBox> {
        let ([[_, west], [_, east]], [[z1, x1], [z2, x2]]) = (self.grid.limits(), self.ends);
        let spans = match z1 == z2 {
            true => vec![(z1..z1 + 1, x1..x2)],
            false => vec![
                (z1..z1 + 1, x1..east + 1),
                (z1 + 1..z2, west..east + 1),
                (z2..z2 + 1, west..x2),
            ],
        };
        let start = |column: i32| column * self.grid.side + self.grid.origin;
        let spans = spans.into_iter().filter(|(z, x)| !z.is_empty() && !x.is_empty());
        let boxes = spans.map(|(z, x)| {
            CellBox::new(
                [start(x.start), self.grid.bounds.min().y, start(z.start)],
                [start(x.end) - 1, self.grid.bounds.max().y, start(z.end) - 1],
            )
        });
        boxes.filter_map(|cells| cells.intersection(self.grid.bounds)).collect()
    }

    /// Its cells that are in `bounds`, and all within `reach` of those.
    pub fn around(self, bounds: Option<CellBox>, reach: Reach) -> Vec<CellBox> {
        let inside = |cells: CellBox| cells.intersection(bounds.unwrap_or(cells));
        self.boxes().into_iter().filter_map(inside).map(|cells| reach.around(cells)).collect()
    }
}

#[cfg(test)]
mod tests {
    use voxherd_kernels::mix;

    use super::*;

    #[test]
    fn shares_cover_the_map_once_and_are_balanced_to_a_column() {
        for seed in 0..200 {
            let roll = |salt: u64, end: u64| mix(mix(seed, 1), salt) % end;
            let bounds = CellBox::new([-32_768; 3], [32_767; 3]);
            let grids = [(128, 0), (160, -32)].map(|(side, origin)| Grid { side, origin, bounds });
            let grid = grids[roll(0, 2) as usize];
            let part = |salt| [-32_768, -129, -33, -1, 0, 127, 500, 32_767][roll(salt, 8) as usize];
            let cell = |nth: u64| CellPos::new(part(100 + nth), 0, part(200 + nth));
            let columns = (0..roll(1, 40)).map(|nth| (grid.column(cell(nth)), roll(300 + nth, 50)));
            let (work, count) = (BTreeMap::from_iter(columns), 1 + roll(2, 12) as u32);
            let shares =
                Vec::from_iter((1..=count).map(|index| grid.share(&work, Shard { index, count })));

            let boxes = shares.iter().flat_map(|share| share.boxes());
            assert_eq!(boxes.map(|it| it.size()[0] * it.size()[2]).sum::<u64>(), 1 << 32);
            for cell in (0..60).map(cell) {
                assert_eq!(shares.iter().filter(|share| share.contains(cell)).count(), 1);
                for share in &shares {
                    let holders = share.boxes().iter().filter(|it| it.contains(cell)).count();
                    assert_eq!(holders, usize::from(share.contains(cell)));
                }
            }
            let fair = work.values().sum::<u64>() / u64::from(count);
            for Share { ends: [from, to], .. } in shares {
                let own: u64 = work.range(from..to).map(|(_, work)| work).sum();
                assert!(own.abs_diff(fair) <= work.values().max().map_or(0, |most| most + 1));
            }
        }
    }
}
