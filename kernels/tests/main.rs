//! The tests of the kernels.

mod dice;
mod levels;
