//! What a region holds for one chunk, still compressed.

use std::convert::Infallible;
use std::io::Write;

use flate2::Compression;
use flate2::write::ZlibEncoder;

use super::ChunkError;
use super::inflate::{ZLIB, with_plain};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(in crate::minecraft) enum Slot {
    #[default]
    Empty,
    Data {
        compression: u8,
        data: Vec<u8>,
    },
    /// Its data cannot be found. `sectors` are those that the table gives it, as far as they exist.
    Lost {
        cause: String,
        is_unsupported: bool,
        sectors: Vec<u8>,
    },
}

impl Slot {
    /// Compresses as the game does unless it is told otherwise. Every version reads that.
    pub(in crate::minecraft) fn of(plain: &[u8]) -> Slot {
        let mut encoder =
            ZlibEncoder::new(Vec::with_capacity(plain.len() / 4), Compression::default());
        let data = encoder.write_all(plain).and_then(|()| encoder.finish());
        Slot::Data { compression: ZLIB, data: data.expect("a vector takes all bytes") }
    }

    pub(super) fn lost(error: &ChunkError, sectors: Vec<u8>) -> Slot {
        Slot::Lost { cause: error.to_string(), is_unsupported: error.is_unsupported(), sectors }
    }

    /// Its NBT, if it has data.
    pub(in crate::minecraft) fn plain(&self) -> Option<Result<Vec<u8>, ChunkError>> {
        let Slot::Data { compression, data } = self else { return None };
        let load = |out: &mut [u8]| {
            out.copy_from_slice(data);
            Ok::<_, Infallible>(())
        };
        let Ok(plain) = with_plain(*compression, data.len(), load, |plain| Ok(plain.to_vec()));
        Some(plain)
    }
}
