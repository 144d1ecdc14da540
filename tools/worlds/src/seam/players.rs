//! The inventories of a world's players, which lie outside its map.

use voxherd::Name;

use crate::JobError;
use crate::extras::Stack;

/// One slot of one player.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PlayerSlot {
    pub player: Name,
    pub list: Name,
    /// From 0.
    pub index: u32,
}

/// What a slot holds before and after, as it is stored. An empty slot has no bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SlotChange {
    pub slot: PlayerSlot,
    pub old: Vec<u8>,
    pub new: Vec<u8>,
}

/// Takes a slot and what it holds.
pub type EachSlot<'a> = &'a mut dyn FnMut(PlayerSlot, &[u8]) -> Result<(), JobError>;

pub trait Players: Send + Sync {
    /// Gives every slot, empty ones too.
    fn read(&self, each: EachSlot<'_>) -> Result<(), JobError>;

    /// The stack that a slot's bytes stand for.
    fn stack(&self, bytes: &[u8]) -> Option<Stack>;

    /// Durably makes each change whose slot holds its old bytes, and returns how many those were.
    /// A database changes all at once, and files change one by one.
    fn change(&self, changes: &[SlotChange]) -> Result<usize, JobError>;
}

impl SlotChange {
    pub fn reversed(&self) -> SlotChange {
        SlotChange { slot: self.slot.clone(), old: self.new.clone(), new: self.old.clone() }
    }
}
