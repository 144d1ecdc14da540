//! Cuts a map into windows, and reads each with the margin that its workers' tests can reach.

use std::collections::BTreeSet;

use parking_lot::Mutex;
use voxherd::exec::{BlockLighting, CompiledWorker, Reach};
use voxherd::{CellBox, CellPos, LeafId};
use voxherd_formats::luanti::{MAP_BOUNDS, Map, Row, Scan};
use voxherd_storage::{Area, MapblockPos};

use super::read::positions_and_strays;
use crate::{Job, JobError};

/// The furthest that all workers together may read. A window's memory grows with its cube.
pub(crate) const MAX_REACH: u32 = 96;

/// A window with more stored bytes than this is read in pieces.
const MAX_STORED_BYTES: usize = 32 << 20;

/// A window's place in the order of work: `[z, x, -y]`, so column by column, from the top down.
pub(crate) type Turn = [i32; 3];

/// How far a job's causes and effects reach.
#[derive(Clone, Copy)]
pub(crate) struct Margin {
    /// The cells around a window that can affect it: the summed reach of all workers, and of light.
    pub(crate) reach: Reach,
    moves: bool,
    pub(super) relights: bool,
    /// Whether windows are decoded into leaves. If not, they can be larger.
    builds_leaves: bool,
}

/// Some leaves to edit, and the rows in and around them as they were before the job.
pub(super) struct Window {
    pub(super) turn: Turn,
    pub(super) core: CellBox,
    /// The part of the core that the job can change.
    pub(super) wanted: CellBox,
    /// Whether the core is all of its turn's.
    pub(super) is_whole: bool,
    pub(super) rows: Vec<Row>,
}

pub(super) struct Windows<'a> {
    map: &'a Mutex<Map>,
    job: &'a Job,
    margin: Margin,
    turns: BTreeSet<Turn>,
    /// What is left of a window that was too large, the highest last.
    pieces: Vec<(Turn, CellBox)>,
    /// The rows that have no position.
    pub(super) strays: u64,
}

impl Margin {
    pub(crate) fn of(workers: &[CompiledWorker], relight: bool) -> Result<Margin, JobError> {
        let relights = relight || workers.iter().any(|worker| worker.spec().relights());
        let light = Reach::all_round(if relights { BlockLighting::REACH } else { 0 });
        let reach = workers.iter().fold(light, |sum, worker| sum + worker.reach());
        let moves = workers.iter().any(|worker| worker.is_move());
        match reach.low.into_iter().chain(reach.high).fold(0, u32::max) {
            ..=MAX_REACH => Ok(Margin { reach, moves, relights, builds_leaves: true }),
            cells => Err(JobError::ReachTooFar(cells)),
        }
    }

    /// For a job that relights, and runs no worker.
    pub(super) fn of_light_alone() -> Margin {
        let reach = Reach::all_round(BlockLighting::REACH);
        Margin { reach, moves: false, relights: true, builds_leaves: false }
    }

    /// The cells that a job over `area` can change. A move ends beside it; light spreads around it,
    /// and a shadow falls any way down.
    pub(crate) fn effects(self, area: Area) -> Area {
        let beyond = u32::from(self.moves) + if self.relights { BlockLighting::REACH } else { 0 };
        match area {
            _ if beyond == 0 => area,
            Area::Inside(cells) => {
                let near = Reach::all_round(beyond).around(cells);
                let y = if self.relights { MAP_BOUNDS.min().y } else { near.min().y };
                Area::Inside(near.hull(CellBox::cube(CellPos { y, ..near.min() }, 1)))
            }
            _ => Area::Everywhere,
        }
    }

    /// The last window that reads any block of the window at `turn`.
    pub(super) fn last_reader(self, turn: Turn, job: &Job) -> Turn {
        let size = self.window_size(job);
        let windows = |reach: [u32; 3], axis: usize| reach[axis].div_ceil(size[axis] as u32) as i32;
        // A window further down reads upwards into this one; one further north or east, backwards.
        let Reach { low, high } = self.reach;
        [turn[0] + windows(low, 2), turn[1] + windows(low, 0), turn[2] + windows(high, 1)]
    }

    /// A window's cells along each axis. Most tests look only up and down, and then a window of
    /// twice the height and half the depth has half the margin to decode. Without leaves a
    /// window takes a small part of the memory, and is up to three times as wide.
    fn window_size(self, job: &Job) -> [i32; 3] {
        let reads = |axis: usize| self.reach.low[axis] + self.reach.high[axis] > 0;
        let leaves = match job.window {
            side if !self.builds_leaves => [side * (side - 1).clamp(1, 3); 3],
            side if reads(1) && !reads(2) && side % 2 == 0 => [side, side * 2, side / 2],
            side => [side; 3],
        };
        leaves.map(|leaves| leaves as i32 * LeafId::SIZE[0])
    }
}

impl Window {
    /// The cells whose light can reach those that are wanted.
    pub(super) fn lit_from(&self) -> CellBox {
        Reach::all_round(BlockLighting::REACH).around(self.wanted)
    }

    pub(super) fn column(&self) -> [i32; 2] {
        [self.turn[0], self.turn[1]]
    }

    /// Whether only a falling shadow can change the windows below it.
    pub(super) fn ends_column(&self, area: Area) -> bool {
        let reached = self.core.min().y + BlockLighting::REACH as i32 + 1;
        self.is_whole && area.bounds().is_some_and(|cells| reached <= cells.min().y)
    }
}

impl<'a> Windows<'a> {
    /// Lists the windows that hold a block which the job can change.
    pub(super) fn plan(
        map: &'a Mutex<Map>,
        job: &'a Job,
        margin: Margin,
    ) -> Result<Windows<'a>, JobError> {
        let (mut turns, mut beside, mut blocks) = (BTreeSet::new(), BTreeSet::new(), 0);
        let size = margin.window_size(job);
        let turn_of = |cell: CellPos| {
            let cell = cell.offset([0, sinking(size), 0]).to_array();
            let [x, y, z] = [0, 1, 2].map(|i| cell[i].div_euclid(size[i]));
            [z, x, -y]
        };
        let reached = job.within(margin.effects(job.area));
        let strays = positions_and_strays(&mut map.lock(), &reached, |pos| {
            let own = turn_of(pos.corner());
            turns.insert(own);
            blocks += u64::from(job.area.touches(pos.cells()) && job.owns(pos.corner()));
            if margin.relights {
                let steps = [-MapblockPos::SIDE, 0, MapblockPos::SIDE];
                let near = steps.map(|x| steps.map(|z| turn_of(pos.corner().offset([x, 0, z]))));
                beside.extend(near.into_iter().flatten().filter(|&turn| turn != own));
            }
        })?;
        // A shadow in a window's margin lights or darkens the windows below it, blocks or none.
        beside
            .retain(|&[z, x, down]| turns.range([z, x, down]..=[z, x, i32::MAX]).next().is_some());
        turns.append(&mut beside);
        turns.retain(|&[z, x, _]| job.owns(CellPos::new(x * size[0], 0, z * size[2])));
        job.start("editing", Some(blocks));
        Ok(Windows { map, job, margin, turns, pieces: Vec::new(), strays })
    }

    /// Passes over what is left of the column `done`.
    pub(super) fn next(&mut self, done: Option<[i32; 2]>) -> Result<Option<Window>, JobError> {
        loop {
            let piece = self.pieces.pop();
            let Some((turn @ [z, x, _], core)) = piece.or_else(|| self.next_core()) else {
                return Ok(None);
            };
            let Some(wanted) = self.wanted(core).filter(|_| done != Some([z, x])) else {
                continue;
            };
            let is_leaf = core.leaves().nth(1).is_none();
            match self.read(wanted, if is_leaf { usize::MAX } else { MAX_STORED_BYTES })? {
                Some(rows) => {
                    let is_whole = piece.is_none();
                    return Ok(Some(Window { turn, core, wanted, is_whole, rows }));
                }
                None => self.pieces.extend(pieces(core).into_iter().map(|cells| (turn, cells))),
            }
        }
    }

    fn next_core(&mut self) -> Option<(Turn, CellBox)> {
        let (turn @ [z, x, down], size) =
            (self.turns.pop_first()?, self.margin.window_size(self.job));
        let corner = CellPos::new(x * size[0], -down * size[1] - sinking(size), z * size[2]);
        Some((turn, CellBox::new(corner, corner.offset(size.map(|cells| cells - 1)))))
    }

    fn wanted(&self, core: CellBox) -> Option<CellBox> {
        core.intersection(self.margin.effects(self.job.area).bounds().unwrap_or(core))
    }

    /// The rows that can affect some cells, unless they exceed `max_bytes`.
    fn read(&self, cells: CellBox, max_bytes: usize) -> Result<Option<Vec<Row>>, JobError> {
        let (mut rows, mut bytes) = (Vec::new(), 0);
        let mut scan = Scan::new(Some(self.margin.reach.around(cells)));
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

/// How far below height 0 a window begins. The costliest blocks are at the surface, so that is kept
/// out of the margins.
fn sinking(size: [i32; 3]) -> i32 {
    size[1] / LeafId::SIZE[1] / 2 * LeafId::SIZE[1]
}

/// The parts of a core that is too large, the highest last: slabs one leaf high, or a slab's leaves.
fn pieces(core: CellBox) -> Vec<CellBox> {
    const SLAB_LEAVES: i32 = 4;
    let (leaf, size) = (LeafId::SIZE[0], core.size());
    let is_slab = size[1] <= leaf as u64 && size[0].max(size[2]) <= (SLAB_LEAVES * leaf) as u64;
    let (side, min) = (if is_slab { leaf } else { SLAB_LEAVES * leaf }, core.min());
    let corners = core.leaves().map(LeafId::corner);
    let corners = corners.filter(|at| (at.x - min.x) % side == 0 && (at.z - min.z) % side == 0);
    let boxes = corners.map(|at| CellBox::new(at, at.offset([side - 1, leaf - 1, side - 1])));
    let mut pieces = Vec::from_iter(boxes.filter_map(|cells| cells.intersection(core)));
    pieces.sort_by_key(|cells| cells.min().y);
    pieces
}

#[cfg(test)]
mod tests {
    use voxherd_formats::luanti::{Layout, SqliteMap};
    use voxherd_storage::points;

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
            let margin = Margin {
                reach: Reach { low, high },
                moves: false,
                relights: false,
                builds_leaves: true,
            };
            let mut plan = Windows::plan(&map, &job, margin).unwrap();
            let windows = Vec::from_iter(std::iter::from_fn(|| plan.next(None).unwrap()));
            for reader in &windows {
                let around = margin.reach.around(reader.core);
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
