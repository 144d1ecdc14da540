//! Reads whole files under a limit, and decodes those that people type.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

/// The largest text file that is read.
pub const MAX_BYTES: usize = 16 << 20;

/// A text file could not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TextError {
    /// The system's reason, or that the file is too large.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// Neither UTF-8 nor UTF-16.
    #[error("line {0} is not UTF-8 text; save the file as UTF-8")]
    Encoding(usize),
}

/// The text of a file in UTF-8, or in UTF-16 as Windows writes it, with `\n` for every line end.
pub fn read(path: &Path) -> Result<String, TextError> {
    let bytes = to_utf8(read_bytes(path, MAX_BYTES)?);
    let valid = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    // No text has a NUL, but UTF-32 and binary files do.
    let valid = valid.split('\0').next().unwrap_or_default();
    let text = normalise(valid);
    match valid.len() == bytes.len() {
        true => Ok(text),
        false => Err(TextError::Encoding(1 + text.matches('\n').count())),
    }
}

/// As [`read`], for files in which a stray byte, as in a comment, does no harm.
pub fn read_lossy(path: &Path) -> io::Result<String> {
    read_bytes(path, MAX_BYTES).map(decode_lossy)
}

/// What [`read_lossy`] makes of a file's bytes.
pub fn decode_lossy(bytes: Vec<u8>) -> String {
    normalise(&String::from_utf8_lossy(&to_utf8(bytes)))
}

/// Drops a byte order mark and turns every line end into `\n`.
pub fn normalise(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")
}

/// White space, or what stands for it once a text has been pasted or saved in another encoding.
pub fn is_invisible(letter: char) -> bool {
    letter.is_whitespace() || matches!(letter, '\u{200b}' | '\u{feff}' | '\u{fffd}')
}

/// All of a file, unless it has more than `limit` bytes, which is a whole number of MiB.
pub fn read_bytes(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if File::open(path)?.take(limit as u64 + 1).read_to_end(&mut bytes)? > limit {
        let message = format!("the file is larger than the limit of {} MiB", limit >> 20);
        return Err(io::Error::new(ErrorKind::FileTooLarge, message));
    }
    Ok(bytes)
}

/// Converts UTF-16. Where that is broken, so is the result.
fn to_utf8(bytes: Vec<u8>) -> Vec<u8> {
    const INVALID: u8 = 0xff;
    let unit = match bytes[..] {
        [0xff, 0xfe, ..] | [1..=0x7f, 0, 1..=0x7f, 0, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] | [0, 1..=0x7f, 0, 1..=0x7f, ..] => u16::from_be_bytes,
        _ => return bytes,
    };
    let ((pairs, odd), mut out) = (bytes.as_chunks(), Vec::new());
    for letter in char::decode_utf16(pairs.iter().map(|&pair| unit(pair))) {
        match letter {
            Ok(letter) => out.extend(letter.encode_utf8(&mut [0; 4]).bytes()),
            Err(_) => out.push(INVALID),
        }
    }
    out.extend(odd.iter().map(|_| INVALID));
    out
}
