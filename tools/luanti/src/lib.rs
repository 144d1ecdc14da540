//! The library of the Luanti mod. It is the C library with the functions of `voxherd/luanti.h`, which
//! only the mod of the same build may call. `docs/luanti-mod.md` is the manual.
//!
//! Luanti keeps the cells, and only Lua can reach them. So the mod asks here what to read or write
//! next, a mapblock at a time, and stops when its time in the server's step is over.
//!
//! Invariants:
//! - No pointer into Luanti is kept after a call.
//! - A cell is written only if it still holds what the workers saw.

#![allow(unsafe_code, reason = "exporting symbols and taking pointers is this crate's job")]
#![allow(clippy::missing_safety_doc, reason = "the contract is that of the C library's header")]

mod calls;
mod copies;
mod cover;
mod layout;
mod memory;
mod nodes;
mod reading;
mod writing;

use voxherd::CellPos;
use voxherd_capi::extend::VoxherdCell;

const SIDE: i32 = 16;
const BLOCK_CELLS: usize = 4096;

/// A mapblock as a VoxelManip holds it. Each `node` is a content id of Luanti's.
type Block = [VoxherdCell; BLOCK_CELLS];

/// The lowest cell of the mapblock that a cell is in.
fn corner_of(cell: CellPos) -> CellPos {
    cell.to_array().map(|part| part & -SIDE).into()
}

/// A cell's place in its mapblock.
fn index_of(cell: CellPos) -> usize {
    let [x, y, z] = cell.to_array().map(|part| part & (SIDE - 1));
    ((z * SIDE + y) * SIDE + x) as usize
}
