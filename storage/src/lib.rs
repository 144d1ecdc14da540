//! Grid ids, the name table, memory-mapped leaves, the label table and atomic commits.
//!
//! **Internal to voxherd**: depend on the `voxherd` crate instead.

#[cfg(target_endian = "big")]
compile_error!("a store's planes are read in place, and they are little-endian");

mod attachments;
pub mod codec;
mod damage;
mod grid;
pub mod labels;
mod leaf;
mod leaf_map;
mod names;
pub mod platform;
mod state;
pub mod store;
pub mod text;
mod volume;

pub use attachments::{Anchor, Attachment, MAPBLOCK_HEADER};
pub use damage::Damage;
pub use grid::*;
pub use leaf::{
    BlockBytes, BlockCells, ByteBits, Bytes, Cell, Excerpt, Leaf, LeafBuilder, Nodes, Sides,
};
pub use names::{Name, NameError, NameTable, NodeId};
pub use state::{SharedMap, State, shared_map};
pub use volume::{Volume, VolumeTooLarge};
