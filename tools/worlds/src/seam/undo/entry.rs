//! What an undo record keeps of one changed record. **It is a stored format.**
//!
//! ```text
//! entry    the version before the job, the version after it
//! version  u8 0: not stored | u8 1: stored with no data | u8 2, u32 length, the bytes
//! ```

use voxherd_storage::codec::{Reader, Writer};

use crate::seam::{Blob, Change, NoData};

/// A record before and after a job. `None` is not stored.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Versions {
    pub old: Option<Blob>,
    pub new: Option<Blob>,
}

/// One of those, borrowed.
pub(super) type Version<'a> = Option<Result<&'a [u8], NoData>>;

pub(super) fn borrowed(blob: Option<&Blob>) -> Version<'_> {
    blob.map(|blob| blob.as_deref().map_err(|none| *none))
}

pub(super) fn after(change: Change<'_>) -> Version<'_> {
    match change {
        Change::Update(bytes) | Change::Insert(Some(bytes)) => Some(Ok(bytes)),
        Change::Insert(None) => Some(Err(NoData::Null)),
        Change::Delete => None,
    }
}

/// `None` if a version was too large to load.
pub(super) fn encode(versions: [Version<'_>; 2]) -> Option<Vec<u8>> {
    let room = versions.iter().flatten().flatten().map(|bytes| bytes.len()).sum::<usize>() + 10;
    let mut out = Writer(Vec::with_capacity(room));
    for version in versions {
        match version {
            None => out.put(0u8),
            Some(Err(NoData::Null)) => out.put(1u8),
            Some(Ok(bytes)) => out.put(2u8).bytes(bytes),
            Some(Err(NoData::TooLarge)) => return None,
        };
    }
    Some(out.0)
}

impl Versions {
    pub fn decode(bytes: &[u8]) -> Option<Versions> {
        let mut reader = Reader(bytes);
        let mut version = || match reader.get::<u8>()? {
            0 => Some(None),
            1 => Some(Some(Err(NoData::Null))),
            2 => Some(Some(Ok(reader.bytes()?.to_vec()))),
            _ => None,
        };
        let versions = Versions { old: version()?, new: version()? };
        reader.is_empty().then_some(versions)
    }
}
