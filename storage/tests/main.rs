//! The tests of grids and leaves.

mod grid;
mod leaf;
