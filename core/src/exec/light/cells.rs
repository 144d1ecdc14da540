//! A set of cells in a mapblock that costs nothing when it is none or all, as it mostly is.

use voxherd_kernels::{BLOCK_CELLS, Block, BlockMask, ByteRange, Layer, Mask, SIDE, Simd, eighths};
use voxherd_storage::{LeafId, MapblockPos};

/// Some cells of a mapblock.
#[derive(Clone, Debug, Default)]
pub enum Cells {
    /// No cell.
    #[default]
    None,
    /// Every cell.
    All,
    /// Neither.
    Some(Box<BlockMask>),
}

impl Cells {
    /// The mapblocks in which a mask of a leaf has cells, and those cells.
    pub fn in_leaf(id: LeafId, mask: &Mask) -> impl Iterator<Item = (MapblockPos, Cells)> {
        eighths(mask.eighths()).map(move |eighth| {
            (MapblockPos::in_leaf(id, eighth), Cells::of(&BlockMask::from_eighth(mask, eighth)))
        })
    }

    /// The cells whose byte is in `range`.
    pub fn in_range(simd: Simd, bytes: &Block<u8>, range: ByteRange) -> Cells {
        let mut words = [0; BLOCK_CELLS / SIDE];
        simd.in_range(bytes.as_chunks().0, range, &mut words);
        Cells::of_rows(&words)
    }

    /// The cells whose id is in `set`; or is not, if `invert`.
    pub(super) fn members(simd: Simd, ids: &Block<u16>, set: &[u16], invert: bool) -> Cells {
        let mut words = [0; BLOCK_CELLS / SIDE];
        simd.members(ids.as_chunks().0, set, &mut words);
        if invert {
            words = words.map(|word| !word);
        }
        Cells::of_rows(&words)
    }

    pub(super) fn of(mask: &BlockMask) -> Cells {
        if mask.any().is_empty() {
            Cells::None
        } else if mask.all() == Layer::FULL {
            Cells::All
        } else {
            Cells::Some(Box::new(*mask))
        }
    }

    pub(super) fn of_rows(words: &[u32; BLOCK_CELLS / SIDE]) -> Cells {
        match words.iter().fold((0, !0), |(any, all), word| (any | word, all & word)) {
            (0, _) => Cells::None,
            (_, u32::MAX) => Cells::All,
            _ => Cells::Some(Box::new(BlockMask::from_rows(words))),
        }
    }

    /// Whether there is no cell.
    pub fn is_empty(&self) -> bool {
        matches!(self, Cells::None)
    }

    /// The index of one of the cells.
    pub fn first(&self) -> Option<usize> {
        self.mask().first()
    }

    /// Whether every cell of `other` is among these.
    pub fn covers(&self, other: &Cells) -> bool {
        match (self, other) {
            (Cells::All, _) | (_, Cells::None) => true,
            (Cells::Some(own), Cells::Some(other)) => own.covers(other),
            _ => false,
        }
    }

    pub(super) fn and(&self, other: &Cells) -> Cells {
        match (self, other) {
            (Cells::None, _) | (_, Cells::None) => Cells::None,
            (Cells::All, only) | (only, Cells::All) => only.clone(),
            (Cells::Some(own), Cells::Some(other)) => Cells::of(&own.zip(other, |a, b| a & b)),
        }
    }

    pub(super) fn or(&self, other: &Cells) -> Cells {
        match (self, other) {
            (Cells::All, _) | (_, Cells::All) => Cells::All,
            (Cells::None, only) | (only, Cells::None) => only.clone(),
            (Cells::Some(own), Cells::Some(other)) => Cells::of(&own.zip(other, |a, b| a | b)),
        }
    }

    pub(super) fn mask(&self) -> &BlockMask {
        static EMPTY: BlockMask = BlockMask::EMPTY;
        static FULL: BlockMask = BlockMask::FULL;
        match self {
            Cells::None => &EMPTY,
            Cells::All => &FULL,
            Cells::Some(mask) => mask,
        }
    }
}
