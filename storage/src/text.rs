//! Reads whole files under a limit, and decodes those that people type.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use encoding_rs::UTF_8;

/// The largest text file that is read.
pub const MAX_BYTES: usize = 16 << 20;

/// A text file could not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TextError {
    /// The system's reason, or that the file is too large.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// Neither UTF-8, nor UTF-16 with a byte order mark.
    #[error("line {0} is not UTF-8 text; save the file as UTF-8")]
    Encoding(usize),
}

/// The text of a file in UTF-8, or in the UTF-16 that a byte order mark names, with `\n` for every
/// line end.
pub fn read(path: &Path) -> Result<String, TextError> {
    let bytes = read_bytes(path, MAX_BYTES)?;
    let (text, _, is_malformed) = UTF_8.decode(&bytes);
    let text = normalise(&text);
    // No text has a NUL, but UTF-16 without a mark, UTF-32 and binary files do.
    let is_fault = |letter| letter == '\0' || is_malformed && letter == char::REPLACEMENT_CHARACTER;
    match text.split_once(is_fault) {
        Some((before, _)) => Err(TextError::Encoding(1 + before.matches('\n').count())),
        None => Ok(text),
    }
}

/// As [`read`], for files in which a stray byte, as in a comment, does no harm.
pub fn read_lossy(path: &Path) -> io::Result<String> {
    Ok(decode_lossy(&read_bytes(path, MAX_BYTES)?))
}

/// What [`read_lossy`] makes of a file's bytes. NULs go, since no editor shows them.
pub fn decode_lossy(bytes: &[u8]) -> String {
    let (text, ..) = UTF_8.decode(bytes);
    normalise(&text.replace('\0', ""))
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
