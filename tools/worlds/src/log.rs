//! The change log: records' new bytes in a row, with a checksum. Shards, waiting changes and undo
//! records are kept in it. **It is a stored format.** Numbers are little-endian.
//!
//! ```text
//! each entry  i32 x, y, z; u32 length; the bytes
//! ```

use std::io::{self, Read, Write};

use crc32fast::Hasher;
use voxherd_storage::MapblockPos;

const HEAD_BYTES: u64 = 16;
/// Twice the largest record of any format.
pub(crate) const MAX_ENTRY_BYTES: u32 = 256 << 20;

/// A record's place, and its new bytes.
pub type Update = (MapblockPos, Vec<u8>);

/// What a reader must be told of a log.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Seal {
    pub bytes: u64,
    /// The CRC-32 of those bytes.
    pub crc: u32,
}

pub struct LogWriter<W> {
    out: W,
    bytes: u64,
    crc: Hasher,
}

/// The entries are known to be sound only once it has come to their end.
pub struct LogReader<R> {
    input: R,
    left: Seal,
    crc: Hasher,
}

#[derive(Debug, thiserror::Error)]
pub enum LogError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("its entries fail their checksum")]
    Damaged,
}

impl<W: Write> LogWriter<W> {
    pub fn new(out: W) -> LogWriter<W> {
        LogWriter { out, bytes: 0, crc: Hasher::new() }
    }

    pub fn append(&mut self, pos: MapblockPos, bytes: &[u8]) -> io::Result<()> {
        let head = [pos.x, pos.y, pos.z, bytes.len() as i32].map(i32::to_le_bytes);
        for part in [head.as_flattened(), bytes] {
            self.crc.update(part);
            self.out.write_all(part)?;
            self.bytes += part.len() as u64;
        }
        Ok(())
    }

    /// How many bytes were appended.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Does not flush.
    pub fn finish(self) -> (W, Seal) {
        (self.out, Seal { bytes: self.bytes, crc: self.crc.finalize() })
    }
}

impl<R: Read> LogReader<R> {
    pub fn new(input: R, seal: Seal) -> LogReader<R> {
        LogReader { input, left: seal, crc: Hasher::new() }
    }

    /// How many bytes are still to be read.
    pub fn bytes_left(&self) -> u64 {
        self.left.bytes
    }

    pub fn next_entry(&mut self) -> Result<Option<Update>, LogError> {
        if self.left.bytes == 0 {
            let is_sound = self.crc.clone().finalize() == self.left.crc;
            return if is_sound { Ok(None) } else { Err(LogError::Damaged) };
        }
        let head = self.take(HEAD_BYTES)?;
        let [x, y, z, length] = [0, 1, 2, 3].map(|i| i32::from_le_bytes(head.as_chunks().0[i]));
        if length.cast_unsigned() > MAX_ENTRY_BYTES {
            return Err(LogError::Damaged);
        }
        Ok(Some((MapblockPos { x, y, z }, self.take(length as u64)?)))
    }

    fn take(&mut self, count: u64) -> Result<Vec<u8>, LogError> {
        self.left.bytes = self.left.bytes.checked_sub(count).ok_or(LogError::Damaged)?;
        let mut bytes = vec![0; count as usize];
        self.input.read_exact(&mut bytes)?;
        self.crc.update(&bytes);
        Ok(bytes)
    }
}
