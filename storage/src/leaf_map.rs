//! The map of a world's leaves, whose clones share what neither has changed.
//!
//! Changing an entry after a clone copies the path to it. A batch changes leaves that lie together,
//! so the hash gives those the same path, and the batch copies a few paths instead of one a leaf.

use std::hash::{BuildHasherDefault, Hasher};
use std::sync::Arc;

use archery::ArcTK;
use rpds::HashTrieMap;

use crate::{Leaf, LeafId};

/// The leaves by id.
pub type LeafMap = HashTrieMap<LeafId, Arc<Leaf>, ArcTK, BuildHasherDefault<NearHasher>>;

/// The two lowest bits of z, y and x in an id: a leaf's place in its cube of 4 x 4 x 4.
const PLACE: u64 = 3 | 3 << 21 | 3 << 42;
/// The trie takes 6 bits a level, from the lowest. Its third level tells a cube's leaves apart.
const PLACE_AT: u32 = 12;

/// Hashes the bits of one [`LeafId`].
#[derive(Clone, Default)]
pub struct NearHasher(u64);

impl Hasher for NearHasher {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.0 = self.0 << 8 | u64::from(byte));
    }

    #[inline]
    fn write_u64(&mut self, bits: u64) {
        self.0 = bits;
    }

    #[inline]
    fn finish(&self) -> u64 {
        let product = u128::from(self.0 & !PLACE) * 0x9e37_79b9_7f4a_7c15;
        let cube = ((product >> 64) as u64 ^ product as u64)
            .wrapping_mul(0xbf58_476d_1ce4_e5b9)
            .swap_bytes();
        let place = (self.0 & 3) | (self.0 >> 19 & 3 << 2) | (self.0 >> 38 & 3 << 4);
        cube ^ place << PLACE_AT
    }
}
