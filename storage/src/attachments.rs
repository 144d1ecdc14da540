//! Opaque data that belongs to a cell or a mapblock, such as metadata, timers and objects.

use voxherd_kernels::CELLS;

use crate::codec::{Reader, Writer};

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

/// `u32` count, then for each: `u8` 0 for a cell or 1 for a mapblock, `u16` which, `u8` kind, and
/// the bytes after their `u32` length. Padded to whole words; no attachment is no bytes.
pub(crate) fn encode(attachments: &[Attachment]) -> Box<[u32]> {
    if attachments.is_empty() {
        return Box::default();
    }
    let mut out = Writer::default();
    out.put(attachments.len() as u32);
    for attachment in attachments {
        match attachment.anchor {
            Anchor::Cell(cell) => out.put(0u8).put(cell),
            Anchor::Mapblock(eighth) => out.put(1u8).put(u16::from(eighth)),
        };
        out.put(attachment.kind).bytes(&attachment.bytes);
    }
    bytemuck::pod_collect_to_vec(&out.0).into()
}

/// Whether [`encode`] can have made these bytes.
pub(crate) fn is_sound(bytes: &[u8]) -> bool {
    let mut reader = Reader(bytes);
    let count = reader.get::<u32>();
    count.is_some_and(|count| (0..count).all(|_| next(&mut reader).is_some()))
}

/// The bytes are none, or [sound](is_sound).
pub(crate) fn decode(bytes: &[u8]) -> Vec<Attachment> {
    let mut reader = Reader(bytes);
    let count: u32 = reader.get().unwrap_or(0);
    let all = (0..count).map_while(|_| next(&mut reader));
    all.map(|(anchor, kind, bytes)| Attachment { anchor, kind, bytes: bytes.to_vec() }).collect()
}

/// The kind of a Luanti mapblock's header, whose second byte has its flags.
pub const MAPBLOCK_HEADER: u8 = 1;

/// The flags of each eighth that has a [`MAPBLOCK_HEADER`]. The bytes are as for [`decode`].
pub(crate) fn mapblock_flags(bytes: &[u8]) -> [Option<u8>; 8] {
    let mut reader = Reader(bytes);
    let count: u32 = reader.get().unwrap_or(0);
    let mut flags = [None; 8];
    for (anchor, kind, bytes) in (0..count).map_while(|_| next(&mut reader)) {
        if let (Anchor::Mapblock(eighth), MAPBLOCK_HEADER) = (anchor, kind) {
            flags[usize::from(eighth)] = bytes.get(1).copied();
        }
    }
    flags
}

fn next<'a>(reader: &mut Reader<'a>) -> Option<(Anchor, u8, &'a [u8])> {
    let anchor = match (reader.get::<u8>()?, reader.get::<u16>()?) {
        (0, cell) if usize::from(cell) < CELLS => Anchor::Cell(cell),
        (1, eighth @ ..8) => Anchor::Mapblock(eighth as u8),
        _ => return None,
    };
    Some((anchor, reader.get()?, reader.bytes()?))
}
