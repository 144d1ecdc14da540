//! A world as a plain map from positions to cells.

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasherDefault, Hasher};
use std::sync::Arc;

use crate::block::{Block, CELLS, Metadata, Timer};

/// The position of a cell or of a mapblock.
pub type Pos = [i32; 3];

/// Every stored cell. One that is not stored has no entry.
pub type Cells = HashMap<Pos, Cell, BuildHasherDefault<PosHasher>>;

/// Keeps the cells of a row together. The oracles look at neighbours, and would wait for memory.
#[derive(Default)]
pub struct PosHasher(u64);

impl Hasher for PosHasher {
    fn write(&mut self, bytes: &[u8]) {
        // A position's length comes first, and says nothing.
        let &[x, y, z] = bytes.as_chunks().0 else { return };
        let [x, y, z] = [x, y, z].map(|part| u64::from(u32::from_ne_bytes(part)));
        let row = (x >> 4 ^ y << 21 ^ z << 42).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        // The table takes a place from the low bits, and tells keys apart by the top ones.
        self.0 = (row ^ row >> 29) & !15 ^ x & 15 ^ x << 57;
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

/// All that belongs to one position.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cell {
    /// The node's name.
    pub node: Arc<str>,
    /// Day light + 16 * night light.
    pub light: u8,
    /// The node's param2.
    pub param2: u8,
    /// Its metadata.
    pub metadata: Option<Box<Metadata>>,
    /// Its timer.
    pub timer: Option<Timer>,
}

impl Cell {
    /// A dark cell with nothing but a node.
    pub fn new(node: &str) -> Cell {
        Cell { node: node.into(), light: 0, param2: 0, metadata: None, timer: None }
    }
}

/// The cells of one mapblock, in the order of their indexes.
pub fn of_block(at: Pos, block: &Block) -> impl Iterator<Item = (Pos, Cell)> + use<> {
    let named: BTreeMap<u16, Cell> = block.names.iter().map(|e| (e.0, Cell::new(&e.1))).collect();
    let mut cells: Vec<Cell> = (0..CELLS)
        .map(|i| Cell {
            light: block.light[i],
            param2: block.param2[i],
            ..named[&block.ids[i]].clone()
        })
        .collect();
    for (index, metadata) in &block.metadata {
        cells[usize::from(*index)].metadata = Some(Box::new(metadata.clone()));
    }
    for (index, timer) in &block.timers {
        cells[usize::from(*index)].timer = Some(*timer);
    }
    (0..)
        .map(move |i| [at[0] * 16 + i % 16, at[1] * 16 + i / 16 % 16, at[2] * 16 + i / 256])
        .zip(cells)
}

/// The cells of many mapblocks.
pub fn of_blocks(blocks: &BTreeMap<Pos, Block>) -> Cells {
    let mut cells = Cells::default();
    cells.reserve(blocks.len() * CELLS);
    cells.extend(blocks.iter().flat_map(|(at, block)| of_block(*at, block)));
    cells
}

/// The mapblock that holds a cell.
pub fn block_of(cell: Pos) -> Pos {
    cell.map(|part| part.div_euclid(16))
}

/// How many cells hold each node.
pub fn census<'a>(cells: impl IntoIterator<Item = &'a Cell>) -> BTreeMap<String, u64> {
    let mut counts = BTreeMap::<&str, u64>::new();
    cells.into_iter().for_each(|cell| *counts.entry(&cell.node).or_default() += 1);
    counts.into_iter().map(|(node, count)| (node.to_owned(), count)).collect()
}

/// Every position from `min` to `max`, ends included.
pub fn between(min: Pos, max: Pos) -> impl Iterator<Item = Pos> {
    let along = move |axis: usize| min[axis]..=max[axis];
    along(2).flat_map(move |z| along(1).flat_map(move |y| along(0).map(move |x| [x, y, z])))
}

/// What `--area` and `--invert` select.
#[derive(Clone, Copy, Debug)]
pub struct Area {
    /// Any two opposite corners.
    pub corners: [Pos; 2],
    /// Whether the outside is meant.
    pub invert: bool,
}

impl Area {
    /// Whether the cell is selected.
    pub fn contains(&self, cell: Pos) -> bool {
        let [a, b] = self.corners;
        (0..3).all(|i| (a[i].min(b[i])..=a[i].max(b[i])).contains(&cell[i])) != self.invert
    }

    /// The command's arguments for it.
    pub fn arguments(&self) -> Vec<String> {
        let [a, b] = self.corners.map(|[x, y, z]| format!("{x},{y},{z}"));
        let mut arguments = vec!["--area".to_owned(), format!("{a}:{b}")];
        arguments.extend(self.invert.then(|| "--invert".to_owned()));
        arguments
    }
}
