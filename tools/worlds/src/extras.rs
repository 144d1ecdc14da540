//! What a world holds besides its nodes, in terms that belong to no format.

use voxherd::{CellPos, Name};

/// All that is stored with one cell.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CellData {
    pub metadata: CellMetadata,
    pub timer: Option<CellTimer>,
}

/// Two are equal if they hold the same, in whatever order it was stored.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CellMetadata {
    /// Sorted by key.
    pub fields: Vec<CellField>,
    /// The names of its inventory's lists, sorted.
    pub lists: Vec<Name>,
    /// The slots of its inventory that hold something, sorted.
    pub slots: Vec<FilledSlot>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CellField {
    pub key: Name,
    pub value: Name,
    /// Whether the server keeps it from the clients.
    pub is_private: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FilledSlot {
    pub list: Name,
    /// From 0.
    pub index: u32,
    pub stack: Stack,
}

/// Some of one item.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stack {
    pub name: Name,
    pub count: u16,
    pub wear: u16,
    /// As it is stored.
    pub metadata: Name,
}

/// In milliseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CellTimer {
    pub timeout: i32,
    pub elapsed: i32,
}

/// A mob, a cart or a dropped item.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entity {
    pub name: Name,
    pub cell: CellPos,
    /// Of a dropped item.
    pub stack: Option<Stack>,
}

impl Entity {
    /// The name of one that has none, or none that can be read.
    pub const NAMELESS: &str = "(nameless)";
}
