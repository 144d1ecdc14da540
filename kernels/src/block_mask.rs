//! One bit for every cell of a mapblock, with a vector for each height: the shape that light needs.

use std::ops::{BitAnd, BitOr, BitXor, Not};

use bytemuck::{Pod, Zeroable};

use crate::{HALF, Mask, ROWS, SIDE, Slab, eighth_corner, row_index};

/// Cells in a mapblock.
pub const BLOCK_CELLS: usize = HALF * HALF * HALF;

/// One value for every cell of a mapblock, indexed by `z * 256 + y * 16 + x`.
pub type Block<T> = [T; BLOCK_CELLS];

/// One bit for every cell of a mapblock, in the order of a [`Block`].
pub type BlockBits = [Slab; BLOCK_CELLS / ROWS];

/// The cells of a mapblock at one height: a word for each z, with bit `x` for the cell at `x`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Layer(pub [u16; HALF]);

/// A set of cells in a mapblock, from the lowest layer up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct BlockMask(pub [Layer; HALF]);

impl Layer {
    /// No cell.
    pub const EMPTY: Layer = Layer([0; HALF]);
    /// Every cell.
    pub const FULL: Layer = Layer([!0; HALF]);

    /// Whether no cell is in the set.
    #[inline]
    pub fn is_empty(self) -> bool {
        self == Layer::EMPTY
    }
}

impl BlockMask {
    /// No cell.
    pub const EMPTY: BlockMask = BlockMask([Layer::EMPTY; HALF]);
    /// Every cell.
    pub const FULL: BlockMask = BlockMask([Layer::FULL; HALF]);

    /// From what a kernel gives for a [`Block`] that is taken as rows of 32 cells.
    pub fn from_rows(words: &[u32; BLOCK_CELLS / SIDE]) -> BlockMask {
        let mut mask = BlockMask::EMPTY;
        for (z, words) in words.as_chunks::<{ HALF / 2 }>().0.iter().enumerate() {
            for (layers, word) in mask.0.as_chunks_mut::<2>().0.iter_mut().zip(words) {
                (layers[0].0[z], layers[1].0[z]) = (*word as u16, (word >> HALF) as u16);
            }
        }
        mask
    }

    /// One eighth of a leaf's mask.
    pub fn from_eighth(mask: &Mask, eighth: usize) -> BlockMask {
        let [x, low, south] = eighth_corner(eighth);
        let row = |y: usize, z: usize| (mask.0[row_index(low + y, south + z)] >> x) as u16;
        BlockMask(std::array::from_fn(|y| Layer(std::array::from_fn(|z| row(y, z)))))
    }

    /// Whether the cell at `[x, y, z]` is in the set.
    pub fn contains(&self, [x, y, z]: [usize; 3]) -> bool {
        self.0[y].0[z] >> x & 1 != 0
    }

    /// The index in a [`Block`] of some cell of the set.
    pub fn first(&self) -> Option<usize> {
        let y = self.0.iter().position(|layer| !layer.is_empty())?;
        let z = self.0[y].0.iter().position(|&row| row != 0)?;
        Some((z * HALF + y) * HALF + self.0[y].0[z].trailing_zeros() as usize)
    }

    /// Combines two sets, layer by layer.
    #[inline]
    pub fn zip(&self, other: &BlockMask, with: impl Fn(Layer, Layer) -> Layer) -> BlockMask {
        let mut mask = *self;
        mask.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own = with(*own, *other));
        mask
    }

    /// Adds the cells of `other`.
    #[inline]
    pub fn add(&mut self, other: &BlockMask) {
        self.0.iter_mut().zip(&other.0).for_each(|(own, other)| *own = *own | *other);
    }

    /// The columns that have a cell in the set.
    #[inline]
    pub fn any(&self) -> Layer {
        self.0.iter().fold(Layer::EMPTY, |any, layer| any | *layer)
    }

    /// The columns that are all in the set.
    #[inline]
    pub fn all(&self) -> Layer {
        self.0.iter().fold(Layer::FULL, |all, layer| all & *layer)
    }

    /// Whether every cell of `other` is in the set.
    #[inline]
    pub fn covers(&self, other: &BlockMask) -> bool {
        let missing = self.0.iter().zip(&other.0).map(|(own, other)| *other & !*own);
        missing.fold(Layer::EMPTY, BitOr::bitor).is_empty()
    }

    /// A bit for each of [`FACES`](crate::FACES) that a cell of the set lies on.
    #[inline]
    pub fn faces(&self) -> u8 {
        let (Layer(rows), [bottom, .., top]) = (self.any(), &self.0);
        let xs = rows.iter().fold(0, |xs, row| xs | row);
        let sides = [rows[0], rows[HALF - 1], xs >> (HALF - 1), xs & 1].map(|cells| cells != 0);
        let faces = sides.into_iter().chain([!top.is_empty(), !bottom.is_empty()]);
        faces.rev().fold(0, |faces, is_on| faces << 1 | u8::from(is_on))
    }
}

macro_rules! operators {
    ($($name:ident $method:ident),*) => {$(
        impl $name for Layer {
            type Output = Layer;

            #[inline(always)]
            fn $method(self, other: Layer) -> Layer {
                let [own, other]: [wide::u16x16; 2] = bytemuck::cast([self, other]);
                bytemuck::cast(own.$method(other))
            }
        }
    )*};
}

operators!(BitAnd bitand, BitOr bitor, BitXor bitxor);

impl Not for Layer {
    type Output = Layer;

    #[inline(always)]
    fn not(self) -> Layer {
        self ^ Layer::FULL
    }
}
