//! Tells whether a file is still the same.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

/// A file's length and CRC-32.
pub(super) fn checksum(path: &Path) -> std::io::Result<(u64, u32)> {
    let mut file = BufReader::with_capacity(1 << 18, File::open(path)?);
    let (mut length, mut crc) = (0, crc32fast::Hasher::new());
    while let bytes @ [_, ..] = file.fill_buf()? {
        let count = bytes.len();
        crc.update(bytes);
        file.consume(count);
        length += count as u64;
    }
    Ok((length, crc.finalize()))
}
