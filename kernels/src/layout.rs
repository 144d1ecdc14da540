//! The shape of a leaf. Every size derives from [`SIDE`].
//!
//! ```text
//! cell index = z * 1024 + y * 32 + x      row index = z * 32 + y      mask bit = x
//! ```
//!
//! This is the axis order of a Luanti mapblock, so a mapblock's row is half a leaf's row.

/// Cells along each edge of a leaf; also the bits in a row of a mask.
pub const SIDE: usize = u32::BITS as usize;
/// Cells along each edge of an eighth of a leaf, which is the size of a mapblock.
pub const HALF: usize = SIDE / 2;
/// Rows in a leaf.
pub const ROWS: usize = SIDE * SIDE;
/// Cells in a leaf.
pub const CELLS: usize = ROWS * SIDE;

/// The values of 32 cells that differ only in x.
pub type Row<T> = [T; SIDE];

/// One value for every cell of a leaf.
pub type Rows<T> = [Row<T>; ROWS];

/// The rows of a mask that share their z.
pub type Slab = [u32; SIDE];

/// The index of the row at `y`, `z` within a leaf.
#[inline]
pub const fn row_index(y: usize, z: usize) -> usize {
    z * SIDE + y
}

/// The index of the cell at `[x, y, z]` within a leaf.
#[inline]
pub const fn cell_index([x, y, z]: [usize; 3]) -> usize {
    row_index(y, z) * SIDE + x
}

/// The inverse of [`cell_index`].
#[inline]
pub const fn cell_at(index: usize) -> [usize; 3] {
    [index % SIDE, index / SIDE % SIDE, index / ROWS]
}

/// The lowest cell of an eighth. Bit 0 of `eighth` is x, bit 1 is y, bit 2 is z.
#[inline]
pub const fn eighth_corner(eighth: usize) -> [usize; 3] {
    [(eighth & 1) * HALF, (eighth >> 1 & 1) * HALF, (eighth >> 2 & 1) * HALF]
}

/// The eighth that holds the cell at `[x, y, z]`.
#[inline]
pub const fn eighth_of([x, y, z]: [usize; 3]) -> usize {
    (x / HALF) | (y / HALF) << 1 | (z / HALF) << 2
}

/// The eighths whose bits are set in `set`, in rising order.
pub fn eighths(set: u8) -> impl Iterator<Item = usize> + Clone {
    (0..8).filter(move |eighth| set >> eighth & 1 != 0)
}

/// The 256 rows that pass through an eighth, in mapblock order, and where in each row it starts.
pub fn eighth_rows(eighth: usize) -> (impl Iterator<Item = usize> + Clone, usize) {
    let [x, y, z] = eighth_corner(eighth);
    let rows = (0..HALF * HALF).map(move |i| row_index(y + i % HALF, z + i / HALF));
    (rows, x)
}
