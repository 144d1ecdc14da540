//! Cuts a world into windows, and says how far around each its workers and light can reach.

use std::collections::BTreeSet;

use foldhash::HashSet;
use voxherd::tools::{BlockLighting, CompiledWorker, Reach, WorkerTools};
use voxherd::{CellBox, CellPos, LeafId};
use voxherd_storage::{Area, MapblockPos};
use voxherd_worlds::seam::{Facts, Light, Records, Shape, list_records};
use voxherd_worlds::{Job, JobError};

/// The furthest that all workers together may read. A window's memory grows with its cube.
const MAX_REACH: u32 = 96;
const LEAF: i32 = LeafId::SIZE[0];

/// A window's place in the order of work: `[z, x, -y]`, so column by column, from the top down.
pub(super) type Turn = [i32; 3];

/// How far a job's causes and effects reach.
#[derive(Clone, Copy)]
pub(crate) struct Margin {
    /// The cells around a window that can affect it: the summed reach of all workers, and of light.
    pub(crate) reach: Reach,
    moves: bool,
    pub(super) relights: bool,
    /// Whether the job is only about light. It builds no leaves then, and windows can be larger.
    pub(super) is_light_alone: bool,
}

/// Some cells to edit together.
#[derive(Clone, Copy)]
pub(super) struct Window {
    pub(super) turn: Turn,
    pub(super) core: CellBox,
    /// The part of the core that the job can change.
    pub(super) wanted: CellBox,
    /// Whether the core is all of its turn's.
    pub(super) is_whole: bool,
}

/// Where a job's windows lie.
#[derive(Clone, Copy)]
pub(super) struct Tiling {
    /// A window's cells along each axis.
    size: [i32; 3],
    /// The height at which one of the windows begins.
    floor: i32,
    margin: Margin,
    /// The cells that the job can change.
    effects: Area,
    facts: Facts,
}

impl Margin {
    pub(crate) fn of(
        workers: &[CompiledWorker],
        job: &Job,
        facts: Facts,
    ) -> Result<Margin, JobError> {
        let is_asked = job.relight || workers.iter().any(|worker| worker.spec().relights());
        let relights = is_asked && facts.light == Light::DayAndNight;
        let light = Reach::all_round(if relights { BlockLighting::REACH } else { 0 });
        let reach = workers.iter().fold(light, |sum, worker| sum + worker.reach());
        let moves = workers.iter().any(|worker| worker.is_move());
        match reach.low.into_iter().chain(reach.high).fold(0, u32::max) {
            ..=MAX_REACH => Ok(Margin { reach, moves, relights, is_light_alone: false }),
            cells => Err(JobError::ReachTooFar { cells, limit: MAX_REACH }),
        }
    }

    /// For a job that relights, and runs no worker.
    pub(super) fn of_light_alone() -> Margin {
        let reach = Reach::all_round(BlockLighting::REACH);
        Margin { reach, moves: false, relights: true, is_light_alone: true }
    }

    /// The cells that a job over `area` can change. A move ends beside it; light spreads around it,
    /// and a shadow falls any way down.
    pub(crate) fn effects(self, area: Area, facts: Facts) -> Area {
        let beyond = u32::from(self.moves) + if self.relights { BlockLighting::REACH } else { 0 };
        match area {
            _ if beyond == 0 => area,
            Area::Inside(cells) => {
                let near = Reach::all_round(beyond).around(cells);
                let y = if self.relights { facts.bounds.min().y } else { near.min().y };
                Area::Inside(near.hull(CellBox::cube(CellPos { y, ..near.min() }, 1)))
            }
            _ => Area::Everywhere,
        }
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

impl Tiling {
    pub(super) fn new(job: &Job, margin: Margin, facts: Facts) -> Tiling {
        let reads = |axis: usize| margin.reach.low[axis] + margin.reach.high[axis] > 0;
        let leaves = match job.window {
            side if margin.is_light_alone => [side * (side - 1).clamp(1, 3); 3],
            // All of a window's columns are in memory, and without a margin a small one costs no more.
            side if facts.shape == Shape::Column && !reads(0) && !reads(2) && side % 2 == 0 => {
                [side / 2; 3]
            }
            // Most tests look only up and down, and then this shape has half the margin.
            side if reads(1) && !reads(2) && side % 2 == 0 => [side, side * 2, side / 2],
            side => [side; 3],
        };
        let mut size = leaves.map(|leaves| leaves as i32 * LEAF);
        // The costliest blocks are at the surface, so height 0 is kept out of the margins.
        let mut floor = -(size[1] / LEAF / 2 * LEAF);
        if facts.shape == Shape::Column {
            floor = facts.bounds.min().y.div_euclid(LEAF) * LEAF;
            size[1] = (facts.bounds.max().y.div_euclid(LEAF) + 1) * LEAF - floor;
        }
        Tiling { size, floor, margin, effects: margin.effects(job.area, facts), facts }
    }

    /// Lists the windows that hold a record which the job can change, and counts the strays.
    pub(super) fn turns(
        &self,
        records: &dyn Records,
        job: &Job,
    ) -> Result<(BTreeSet<Turn>, u64), JobError> {
        let mut turns = HashSet::default();
        let mut beside = HashSet::default();
        let mut selected = 0;
        let strays = list_records(records, &job.within(self.effects), |pos| {
            let cells = self.facts.cells_of(pos);
            let own = self.turn_of(cells.min());
            turns.insert(own);
            selected += u64::from(job.area.touches(cells) && job.owns(cells.min()));
            if self.margin.relights {
                const STEP: i32 = MapblockPos::SIDE;
                let corners =
                    [[-STEP, 0, -STEP], [-STEP, 0, STEP], [STEP, 0, -STEP], [STEP, 0, STEP]];
                let near = corners.map(|step| self.turn_of(cells.min().offset(step)));
                beside.extend(near.into_iter().filter(|&turn| turn != own));
            }
        })?;
        let mut turns = BTreeSet::from_iter(turns);
        // A shadow in a window's margin lights or darkens the windows below it, records or none.
        beside
            .retain(|&[z, x, down]| turns.range([z, x, down]..=[z, x, i32::MAX]).next().is_some());
        turns.extend(beside);
        turns.retain(|&[z, x, _]| job.owns(CellPos::new(x * self.size[0], 0, z * self.size[2])));
        job.start("editing", Some(selected));
        Ok((turns, strays))
    }

    /// The window of a turn, unless the job can change none of it.
    pub(super) fn window(&self, turn @ [z, x, down]: Turn) -> Option<Window> {
        let size = self.size;
        let corner = CellPos::new(x * size[0], self.floor - down * size[1], z * size[2]);
        self.part(turn, CellBox::new(corner, corner.offset(size.map(|cells| cells - 1))), true)
    }

    /// The parts of a window that is too large, the highest first: slabs one leaf high, or a slab's
    /// leaves. A record is never cut.
    pub(super) fn pieces(&self, Window { turn, core, .. }: Window) -> Vec<Window> {
        const SLAB_SIDE: i32 = 4 * LEAF;
        let [width, height, depth] = core.size().map(|cells| cells as i32);
        let is_slab = height <= self.least_height() && width.max(depth) <= SLAB_SIDE;
        let side = if is_slab { LEAF } else { SLAB_SIDE };
        let size = [side, self.least_height(), side];
        let is_corner = |at: &CellPos| {
            (0..3).all(|i| (at.to_array()[i] - core.min().to_array()[i]) % size[i] == 0)
        };
        let corners = core.leaves().map(LeafId::corner).filter(is_corner);
        let boxes = corners.map(|at| CellBox::new(at, at.offset(size.map(|cells| cells - 1))));
        let mut pieces = Vec::from_iter(
            boxes.filter_map(|cells| self.part(turn, cells.intersection(core)?, false)),
        );
        pieces.sort_by_key(|piece| -piece.core.min().y);
        pieces
    }

    /// Whether [`Tiling::pieces`] can make a window any smaller.
    pub(super) fn can_split(&self, window: Window) -> bool {
        window.core.size() != [LEAF, self.least_height(), LEAF].map(|cells| cells as u64)
    }

    /// The last window that reads any record of the window at `turn`.
    pub(super) fn last_reader(&self, turn: Turn) -> Turn {
        let windows =
            |reach: [u32; 3], axis: usize| reach[axis].div_ceil(self.size[axis] as u32) as i32;
        // A window further down reads upwards into this one; one further north or east, backwards.
        let Reach { low, high } = self.margin.reach;
        [turn[0] + windows(low, 2), turn[1] + windows(low, 0), turn[2] + windows(high, 1)]
    }

    fn least_height(&self) -> i32 {
        if self.facts.shape == Shape::Column { self.size[1] } else { LEAF }
    }

    fn turn_of(&self, cell: CellPos) -> Turn {
        let cell = cell.offset([0, -self.floor, 0]).to_array();
        let [x, y, z] = [0, 1, 2].map(|i| cell[i].div_euclid(self.size[i]));
        [z, x, -y]
    }

    fn part(&self, turn: Turn, core: CellBox, is_whole: bool) -> Option<Window> {
        let wanted = self.effects.part_in_bounds(core)?;
        Some(Window { turn, core, wanted, is_whole })
    }
}

#[cfg(test)]
mod tests {
    use voxherd_storage::points;
    use voxherd_worlds::FORMATS;

    use super::*;

    #[test]
    fn windows_and_their_pieces_hold_each_record_once_and_know_their_last_reader() {
        let mut job = Job::new(None).unwrap();
        let reaches = [([0, 2, 0], [0, 1, 0]), ([70, 0, 0], [0, 40, 0]), ([1, 1, 40], [1; 3])];
        let cases = (1..=6).flat_map(|side| reaches.map(|reach| (side, reach)));
        for ((side, (low, high)), shape) in
            cases.flat_map(|case| [(case, Shape::Block), (case, Shape::Column)])
        {
            job.window = side;
            let reach = Reach { low, high };
            let margin = Margin { reach, moves: false, relights: false, is_light_alone: false };
            let bounds = CellBox::new([-99, -304, -99], [99, 175, 99]);
            let facts = Facts { shape, bounds, ..FORMATS[0].facts() };
            let tiling = Tiling::new(&job, margin, facts);
            let records = points([-2, -18, -5], [4, 9, 4]).map(|pos| facts.cells_of(pos.into()));
            let records = Vec::from_iter(records);
            let turns =
                BTreeSet::from_iter(records.iter().map(|cells| tiling.turn_of(cells.min())));
            let windows = Vec::from_iter(turns.into_iter().filter_map(|turn| tiling.window(turn)));
            let pieces = Vec::from_iter(windows.iter().flat_map(|&window| tiling.pieces(window)));
            for &cells in &records {
                let holders =
                    |all: &[Window]| all.iter().filter(|it| it.core.covers(cells)).count();
                assert_eq!([holders(&windows), holders(&pieces)], [1, 1], "{cells}");
                let last = tiling.last_reader(tiling.turn_of(cells.min()));
                let mut readers =
                    windows.iter().filter(|it| reach.around(it.core).intersection(cells).is_some());
                assert!(readers.all(|reader| reader.turn <= last));
            }
        }
    }
}
