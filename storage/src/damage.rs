//! The error of reading a leaf whose stored bytes are wrong.

use crate::LeafId;

/// A leaf cannot be read. The rest of the world can.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("leaf {leaf}, cells {}, is damaged: {cause}", leaf.cells())]
#[non_exhaustive]
pub struct Damage {
    /// Which leaf.
    pub leaf: LeafId,
    /// What is wrong with it.
    pub cause: String,
}
