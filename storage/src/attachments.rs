//! Opaque data that belongs to a cell or a mapblock, such as metadata, timers and objects.

/// What an attachment belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Anchor {
    /// The cell with this index in the leaf. `clear_metadata` drops these.
    Cell(u16),
    /// This eighth of the leaf.
    Mapblock(u8),
}

/// Bytes that are kept with a leaf. Only the format that made them knows what they mean.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attachment {
    /// What it belongs to.
    pub anchor: Anchor,
    /// What it is, in the numbering of the format that made it.
    pub kind: u8,
    /// The data.
    pub bytes: Vec<u8>,
}
