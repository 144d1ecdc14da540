//! Reads the small text files that people type: rule files, node definitions, settings.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// The largest text file that is read.
pub const MAX_BYTES: u64 = 16 << 20;

/// A text file could not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TextError {
    /// The system's reason.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// Too large to be what it should be.
    #[error("the file is larger than the limit of {} MiB", MAX_BYTES >> 20)]
    TooLarge,
    /// Neither UTF-8 nor UTF-16.
    #[error("line {0} is not UTF-8 text; save the file as UTF-8")]
    Encoding(usize),
}

/// The text of a file in UTF-8, or in UTF-16 as Windows writes it, with `\n` for every line end.
pub fn read(path: &Path) -> Result<String, TextError> {
    let text = String::from_utf8(read_bytes(path)?).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        TextError::Encoding(1 + valid.iter().filter(|&&byte| byte == b'\n').count())
    })?;
    Ok(normalise(&text))
}

/// As [`read`], for files in which a stray byte, as in a comment, does no harm.
pub fn read_lossy(path: &Path) -> Result<String, TextError> {
    Ok(normalise(&String::from_utf8_lossy(&read_bytes(path)?)))
}

/// Drops a byte order mark and turns every line end into `\n`.
pub fn normalise(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}

fn read_bytes(path: &Path) -> Result<Vec<u8>, TextError> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(TextError::TooLarge);
    }
    let unit = match bytes[..] {
        [0xff, 0xfe, ..] | [1..=0x7f, 0, 1..=0x7f, 0, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] | [0, 1..=0x7f, 0, 1..=0x7f, ..] => u16::from_be_bytes,
        _ => return Ok(bytes),
    };
    let units: Vec<u16> = bytes.as_chunks().0.iter().map(|&pair| unit(pair)).collect();
    String::from_utf16(&units).map(String::into_bytes).map_err(|_| TextError::Encoding(1))
}
