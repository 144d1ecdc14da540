//! The two roots, in pages 0 and 1 of the index.
//!
//! ```text
//!  0  "VOXHERD\0"     12  u32 CRC-32 of all 512 bytes, with this field as 0
//!  8  u32 version     16  u64 serial number       24  u64 game time, ms
//! 32  u32 chunk size  36  u32 unwritten node      40  u64 entries in the table
//! 48  extent of the table's top page              64  zeros
//! ```
//!
//! The first 16 bytes mean the same in every format version. Each write of a root takes the next
//! serial number, so the higher one is the newer, and the lower one is sure to be durable.

use std::io::ErrorKind;

use bytemuck::{Pod, Zeroable};

use super::pages::{Extent, PAGE, Pages};
use super::{FORMAT_VERSION, Part, StoreError};

const MAGIC: [u8; 8] = *b"VOXHERD\0";
pub(super) const ROOT_PAGES: u64 = 2;

#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Root {
    magic: [u8; 8],
    version: u32,
    crc: u32,
    serial: u64,
    pub(super) time: u64,
    pub(super) chunk_size: u32,
    pub(super) unwritten: u32,
    pub(super) entries: u64,
    pub(super) top: Extent,
    zeros: [u8; 448],
}

/// What the two roots held when the store was opened; `None` for one that is not valid.
pub(super) struct Roots(pub(super) [Option<Root>; 2]);

impl Root {
    pub(super) fn first(chunk_size: u32, unwritten: u32) -> Root {
        Root { magic: MAGIC, version: FORMAT_VERSION, chunk_size, unwritten, ..Root::zeroed() }
    }

    /// From now on, releases that know only an older format refuse the store.
    pub(super) fn upgrade(&mut self) {
        self.version = FORMAT_VERSION;
    }

    fn sealed(self) -> Root {
        Root { crc: crc32fast::hash(bytemuck::bytes_of(&Root { crc: 0, ..self })), ..self }
    }

    pub(super) fn to_bytes(self) -> [u8; size_of::<Root>()] {
        bytemuck::cast(self.sealed())
    }

    /// Writes and syncs one root and then the other, so that one is always whole. When it returns
    /// both hold this commit, so damage to either cannot roll it back.
    pub(super) fn write(&mut self, index: &Pages, order: [u64; 2]) -> Result<(), StoreError> {
        let write = |page: u64| {
            self.serial = self.serial.saturating_add(1);
            index.overwrite(page * PAGE, &self.to_bytes()).and_then(|()| index.sync())
        };
        // After a failure the disk may hold either commit, so no slot of either may be reused.
        order.into_iter().try_for_each(write).inspect_err(|_| index.fail())
    }
}

impl Roots {
    pub(super) fn read(index: &Pages) -> Result<Roots, StoreError> {
        let read = |page: u64| {
            let mut root = Root::zeroed();
            match index.disk.read(Part::Index, page * PAGE, bytemuck::bytes_of_mut(&mut root)) {
                Ok(()) => {
                    Ok(Some(root).filter(|root| root.magic == MAGIC && *root == root.sealed()))
                }
                Err(error) if error.kind() == ErrorKind::UnexpectedEof => Ok(None),
                Err(error) => Err(StoreError::io("read", Part::Index)(error)),
            }
        };
        match [read(0), read(1)] {
            // A bad sector is damage like any, as long as the other root is whole.
            [Err(error), Ok(None) | Err(_)] | [Ok(None), Err(error)] => Err(error),
            roots => Ok(Roots(roots.map(|root| root.ok().flatten()))),
        }
    }

    pub(super) fn newest(&self) -> Result<Root, StoreError> {
        let valid = || self.0.iter().flatten().copied();
        if let Some(newer) = valid().find(|root| root.version > FORMAT_VERSION) {
            return Err(StoreError::NewerVersion(newer.version));
        }
        valid()
            .max_by_key(|root| root.serial)
            .ok_or_else(|| StoreError::damaged("both roots", "neither is valid"))
    }

    /// The order in which to write the newest root again. The one that was written last may only
    /// seem durable, so it goes first, while the other is still sure to be whole.
    pub(super) fn repair_order(&self) -> [u64; 2] {
        match self.0 {
            [None, _] => [0, 1],
            [Some(first), Some(second)] if first.serial > second.serial => [0, 1],
            _ => [1, 0],
        }
    }
}
