//! Cuts a map into windows, and reads each with the margin that its workers' tests can reach.

use std::collections::BTreeSet;

use parking_lot::Mutex;
use voxherd::exec::{CompiledWorker, Reach};
use voxherd::{CellBox, CellPos, LeafId};
use voxherd_formats::luanti::{Map, Row, Scan};
use voxherd_storage::points;

use super::read::positions;
use crate::{Job, JobError};

/// The furthest that all workers together may read. A window's memory grows with its cube.
pub(crate) const MAX_REACH: u32 = 96;

/// A window with more stored bytes than this is read a leaf at a time.
const MAX_STORED_BYTES: usize = 32 << 20;

/// A window's place in the order of work: `[-y, z, x]`, so from the top down.
pub(crate) type Turn = [i32; 3];

/// The cells around a window that can affect it: the summed reach of all workers.
#[derive(Clone, Copy)]
pub(super) struct Margin(Reach);

/// Some leaves to edit, and the rows in and around them as they were before the job.
pub(super) struct Window {
    pub(super) turn: Turn,
    pub(super) core: CellBox,
    pub(super) rows: Vec<Row>,
}

pub(super) struct Windows<'a> {
    map: &'a Mutex<Map>,
    job: &'a Job,
    margin: Margin,
    turns: BTreeSet<Turn>,
    /// The leaves that are left of a window that was too large.
    pieces: Vec<(Turn, CellBox)>,
}

impl Margin {
    pub(super) fn of(workers: &[CompiledWorker]) -> Result<Margin, JobError> {
        let margin =
            Margin(workers.iter().fold(Reach::default(), |sum, worker| sum + worker.reach()));
        match margin.widest() {
            ..=MAX_REACH => Ok(margin),
            cells => Err(JobError::ReachTooFar(cells)),
        }
    }

    pub(super) fn widest(self) -> u32 {
        self.0.low.into_iter().chain(self.0.high).fold(0, u32::max)
    }

    pub(super) fn around(self, cells: CellBox) -> CellBox {
        let (low, high) =
            (self.0.low.map(|cells| -(cells as i32)), self.0.high.map(|cells| cells as i32));
        CellBox::new(cells.min().offset(low), cells.max().offset(high))
    }

    /// The last window that reads any block of the window at `turn`.
    pub(super) fn last_reader(self, turn: Turn, job: &Job) -> Turn {
        let size = self.window_size(job);
        let windows = |reach: [u32; 3], axis: usize| reach[axis].div_ceil(size[axis] as u32) as i32;
        // A window further down reads upwards into this one; one further north or east, backwards.
        let Reach { low, high } = self.0;
        [turn[0] + windows(high, 1), turn[1] + windows(low, 2), turn[2] + windows(low, 0)]
    }

    /// A window's cells along each axis. Most tests look only up and down, and then a window of
    /// twice the height and half the depth has half the margin to decode.
    fn window_size(self, job: &Job) -> [i32; 3] {
        let (side, reads) = (job.window, |axis: usize| self.0.low[axis] + self.0.high[axis] > 0);
        let leaves = match reads(1) && !reads(2) && side % 2 == 0 {
            true => [side, side * 2, side / 2],
            false => [side; 3],
        };
        leaves.map(|leaves| leaves as i32 * LeafId::SIZE[0])
    }
}

impl<'a> Windows<'a> {
    /// Lists the windows that hold a selected block.
    pub(super) fn plan(
        map: &'a Mutex<Map>,
        job: &'a Job,
        margin: Margin,
    ) -> Result<Windows<'a>, JobError> {
        let (mut turns, mut blocks) = (BTreeSet::new(), 0);
        let size = margin.window_size(job);
        positions(&mut map.lock(), job, |pos| {
            let [x, y, z] = [0, 1, 2].map(|i| pos.corner().to_array()[i].div_euclid(size[i]));
            turns.insert([-y, z, x]);
            blocks += 1;
        })?;
        job.start("editing", Some(blocks));
        Ok(Windows { map, job, margin, turns, pieces: Vec::new() })
    }

    pub(super) fn next(&mut self) -> Result<Option<Window>, JobError> {
        loop {
            if let Some((turn, core)) = self.pieces.pop() {
                let rows = self.read(core, usize::MAX)?.unwrap_or_default();
                return Ok(Some(Window { turn, core, rows }));
            }
            let Some(turn @ [down, z, x]) = self.turns.pop_first() else {
                return Ok(None);
            };
            let size = self.margin.window_size(self.job);
            let corner = CellPos::new(x * size[0], -down * size[1], z * size[2]);
            let core = CellBox::new(corner, corner.offset(size.map(|cells| cells - 1)));
            if let Some(rows) = self.read(core, MAX_STORED_BYTES)? {
                return Ok(Some(Window { turn, core, rows }));
            }
            let leaf = LeafId::SIZE[0];
            let steps = points([0; 3], size.map(|cells| cells / leaf - 1));
            self.pieces = steps
                .map(|step| (turn, CellBox::cube(corner.offset(step.map(|s| s * leaf)), leaf)))
                .collect();
        }
    }

    /// The rows that can affect the selected cells of `core`, unless they exceed `max_bytes`.
    fn read(&self, core: CellBox, max_bytes: usize) -> Result<Option<Vec<Row>>, JobError> {
        let (mut rows, mut bytes) = (Vec::new(), 0);
        let Some(selected) = core.intersection(self.job.area.bounds().unwrap_or(core)) else {
            return Ok(Some(rows));
        };
        let mut scan = Scan::new(Some(self.margin.around(selected)));
        while let Some(batch) = self.map.lock().next_rows(&mut scan)? {
            bytes += batch.iter().map(Row::bytes).sum::<usize>();
            if bytes > max_bytes {
                return Ok(None);
            }
            rows.extend(batch);
        }
        Ok(Some(rows))
    }
}

#[cfg(test)]
mod tests {
    use voxherd_formats::luanti::{Layout, SqliteMap};
    use voxherd_storage::MapblockPos;

    use super::*;

    #[test]
    fn windows_of_any_shape_cover_each_block_once_and_know_their_last_reader() {
        let folder = tempfile::tempdir().unwrap();
        let mut map = SqliteMap::create(&folder.path().join("map"), Layout::Pos).unwrap();
        let blocks = Vec::from_iter(points([-2, -18, -5], [4, 9, 4]).map(MapblockPos::from));
        blocks.iter().for_each(|&pos| map.insert(pos, &[]).unwrap());
        let (map, mut job) = (Mutex::new(Map::Sqlite(map)), Job::new(None).unwrap());
        let reaches = [([0, 2, 0], [0, 1, 0]), ([70, 0, 0], [0, 40, 0]), ([1, 1, 40], [1; 3])];
        for (side, (low, high)) in (1..=4).flat_map(|side| reaches.map(|reach| (side, reach))) {
            job.window = side;
            let margin = Margin(Reach { low, high });
            let mut plan = Windows::plan(&map, &job, margin).unwrap();
            let windows = Vec::from_iter(std::iter::from_fn(|| plan.next().unwrap()));
            for reader in &windows {
                let around = margin.around(reader.core);
                let near = blocks.iter().filter(|pos| around.intersection(pos.cells()).is_some());
                assert_eq!(reader.rows.len(), near.count());
                for row in &reader.rows {
                    let owners = windows.iter().filter(|it| it.core.contains(row.pos.corner()));
                    let [owner] = Vec::from_iter(owners)[..] else { panic!("{}", row.pos) };
                    assert!(reader.turn <= margin.last_reader(owner.turn, &job));
                }
            }
            let owned = |window: &Window| {
                window.rows.iter().filter(|row| window.core.contains(row.pos.corner())).count()
            };
            assert_eq!(windows.iter().map(owned).sum::<usize>(), blocks.len());
        }
    }
}
