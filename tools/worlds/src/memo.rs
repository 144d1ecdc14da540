//! Remembers results for small blobs. Half of a world's mapblocks repeat a few: all air, all stone.

use foldhash::HashMap;
use parking_lot::RwLock;

/// Larger blobs are nearly all different.
const MAX_BLOB_BYTES: usize = 160;
const MAX_ENTRIES: usize = 512;
/// A record with more than this besides its cells is decoded again rather than held.
pub const SMALL_EXTRAS: usize = 8 << 10;

pub struct Memo<T>(RwLock<HashMap<Vec<u8>, T>>);

impl<T> Default for Memo<T> {
    fn default() -> Memo<T> {
        Memo(RwLock::default())
    }
}

impl<T: Clone> Memo<T> {
    /// What `compute` gives for `blob`. A result is kept if `is_small` says that it may be.
    pub fn get<E>(
        &self,
        blob: &[u8],
        compute: impl FnOnce() -> Result<T, E>,
        is_small: impl FnOnce(&T) -> bool,
    ) -> Result<T, E> {
        if blob.len() > MAX_BLOB_BYTES {
            return compute();
        }
        if let Some(known) = self.0.read().get(blob) {
            return Ok(known.clone());
        }
        let result = compute()?;
        if is_small(&result) {
            let mut known = self.0.write();
            if known.len() >= MAX_ENTRIES {
                known.clear();
            }
            known.insert(blob.to_vec(), result.clone());
        }
        Ok(result)
    }
}
