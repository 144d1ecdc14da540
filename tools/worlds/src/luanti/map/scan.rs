//! A map's rows, and the state of a reading of them.

use voxherd_storage::{CellBox, CellPos, MapblockPos};

use super::pgsql::Portal;
use super::seen::Seen;
use crate::seam::Record;

/// The cells that a map can address: 4,096 mapblocks along each axis.
pub const MAP_BOUNDS: CellBox = CellBox::cube(CellPos::new(-32_768, -32_768, -32_768), 65_536);

const BATCH_ROWS: usize = 512;
const BATCH_BYTES: usize = 1 << 20;
/// Bounds the time that a batch holds the lock when few of the rows that it meets are wanted.
const BATCH_STEPS: usize = 4096;

/// Which rows to read, and how far the reading is. They come in no promised order.
#[derive(Debug)]
pub struct Scan {
    pub(super) cells: Option<CellBox>,
    pub(super) with_data: bool,
    pub(super) next: Cursor,
    pub(super) strays: u64,
    /// Of a reading in file order, beside which a writer may arrive.
    pub(super) seen: Option<Seen>,
}

#[derive(Debug)]
pub(super) enum Cursor {
    Start,
    Rowid(i64),
    /// A position with its axes in the order of the key.
    Key([i32; 3]),
    Postgres(Portal),
    Done,
}

#[derive(Default)]
pub(super) struct RowBatch {
    pub(super) rows: Vec<Record>,
    pub(super) steps: usize,
    bytes: usize,
}

impl Scan {
    /// The mapblocks that `cells` touches, or all of them.
    pub fn new(cells: Option<CellBox>) -> Scan {
        Scan { cells, with_data: true, next: Cursor::Start, strays: 0, seen: None }
    }

    /// Reads only the index. Every row's blob is then empty.
    pub fn positions_only(self) -> Scan {
        Scan { with_data: false, ..self }
    }

    /// How many rows were skipped because their key is not a position in a map.
    pub fn strays(&self) -> u64 {
        self.strays
    }
}

impl RowBatch {
    pub(super) fn push(&mut self, row: Record) {
        self.bytes += row.bytes();
        self.rows.push(row);
    }

    pub(super) fn is_full(&self) -> bool {
        self.rows.len() >= BATCH_ROWS || self.bytes >= BATCH_BYTES || self.steps >= BATCH_STEPS
    }
}

/// The position with these coordinates, unless it is none that Luanti could load.
pub(super) fn position(parts: [i64; 3]) -> Option<MapblockPos> {
    let [x, y, z] = parts.map(|part| i16::try_from(part).ok().map(i32::from));
    Some(MapblockPos { x: x?, y: y?, z: z? }).filter(|pos| MAP_BOUNDS.contains(pos.corner()))
}
