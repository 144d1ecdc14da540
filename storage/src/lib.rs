//! Grid ids, the name table and leaves.
//!
//! **Internal to voxherd**: depend on the `voxherd` crate instead.

mod attachments;
mod damage;
mod grid;
mod leaf;
mod names;
mod plane;
pub mod platform;
pub mod text;
mod volume;

pub use attachments::{Anchor, Attachment};
pub use damage::Damage;
pub use grid::*;
pub use leaf::{Cell, Leaf};
pub use names::{Name, NameError, NameTable, NodeId};
pub use plane::{Plane, View};
pub use volume::{Volume, VolumeTooLarge};
