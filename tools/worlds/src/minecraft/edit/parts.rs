//! A chunk's record: its land, and what the game keeps of it in other folders. So whatever deletes
//! or restores a chunk does that to all three. **It is a stored format**, in shards and undo records.
//!
//! ```text
//! record  u8 1; the land, the points of interest, the entities
//! each    u8 0: nothing
//!         u8 1, u8 type of compression, data
//!         u8 2 (damaged) or 3 (unsupported), the cause, the sectors that the table gave it
//! ```
//!
//! Data, cause and sectors each follow their length.

use voxherd_storage::codec::{Reader, Writer};

use crate::minecraft::anvil::Slot;

const FORMAT: u8 = 1;

/// The folder of each part, from 1.17 on.
pub(super) const FOLDERS: [&str; 3] = ["region", "poi", "entities"];
pub(super) const LAND: usize = 0;
pub(super) const POINTS: usize = 1;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(in crate::minecraft) struct Parts(pub(in crate::minecraft) [Slot; 3]);

impl Parts {
    pub(in crate::minecraft) fn encode(&self) -> Vec<u8> {
        let mut out = Writer::default();
        out.put(FORMAT);
        for slot in &self.0 {
            match slot {
                Slot::Empty => out.put(0u8),
                Slot::Data { compression, data } => out.put([1, *compression]).bytes(data),
                Slot::Lost { cause, is_unsupported, sectors } => {
                    out.put(2 + u8::from(*is_unsupported)).bytes(cause).bytes(sectors)
                }
            };
        }
        out.0
    }

    pub(super) fn decode(bytes: &[u8]) -> Option<Parts> {
        let mut reader = Reader(bytes.strip_prefix(&[FORMAT])?);
        let mut slot = || match reader.get::<u8>()? {
            0 => Some(Slot::Empty),
            1 => Some(Slot::Data { compression: reader.get()?, data: reader.bytes()?.to_vec() }),
            kind @ 2..=3 => Some(Slot::Lost {
                is_unsupported: kind == 3,
                cause: reader.text()?.to_owned(),
                sectors: reader.bytes()?.to_vec(),
            }),
            _ => None,
        };
        Some(Parts([slot()?, slot()?, slot()?]))
    }
}
