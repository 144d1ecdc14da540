//! The land claims of the `areas` mod: a list of tables with the corners `pos1` and `pos2`, as JSON
//! or, in older files, as Lua. Claims keep land from being deleted, so what is unclear is an error.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use voxherd_storage::{CellBox, CellPos};

use super::lua::{Document, Value};

/// Where the mod keeps its claims, in the world's folder.
pub const CLAIMS_FILE: &str = "areas.dat";

/// Some 400,000 claims.
const MAX_BYTES: u64 = 64 << 20;

/// A file of claims cannot be read.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages are the documentation")]
pub enum ClaimsError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("the file is larger than the limit of {} MiB", MAX_BYTES >> 20)]
    TooLarge,
    #[error("it is not a JSON list of claims: {0}")]
    Json(#[from] serde_json::Error),
    #[error(
        "it is neither a JSON list nor a Lua table; it stops making sense in line {line}, at byte {byte}"
    )]
    Lua { line: usize, byte: usize },
    #[error("it returns no list of claims")]
    NoList,
    #[error("entry {0} lacks the x, y or z of pos1 or pos2")]
    NoCorners(usize),
}

/// The cells of each claim in a file.
pub fn read_claims(path: &Path) -> Result<Vec<CellBox>, ClaimsError> {
    let mut text = Vec::new();
    if File::open(path)?.take(MAX_BYTES + 1).read_to_end(&mut text)? as u64 > MAX_BYTES {
        return Err(ClaimsError::TooLarge);
    }
    parse_claims(&text)
}

/// The cells of each claim in the text of a file.
pub fn parse_claims(text: &[u8]) -> Result<Vec<CellBox>, ClaimsError> {
    let text = text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text);
    match text.trim_ascii() {
        // The engine writes an empty list as `null`, and a removed claim too.
        b"null" => Ok(Vec::new()),
        [b'[', ..] => json_claims(text),
        _ => lua_claims(text),
    }
}

fn json_claims(text: &[u8]) -> Result<Vec<CellBox>, ClaimsError> {
    // A claim's name need not be UTF-8.
    let list: Vec<serde_json::Value> = serde_json::from_str(&String::from_utf8_lossy(text))?;
    let claims = list.iter().zip(1..).filter(|(claim, _)| !claim.is_null());
    claims.map(|(claim, nth)| cells(nth, |corner, axis| claim[corner][axis].as_f64())).collect()
}

fn lua_claims(text: &[u8]) -> Result<Vec<CellBox>, ClaimsError> {
    let document = Document::parse(text).map_err(|byte| {
        let line = 1 + text[..byte].iter().filter(|&&byte| byte == b'\n').count();
        ClaimsError::Lua { line, byte }
    })?;
    let number = |claim, corner, axis| match document.get(document.get(claim, corner)?, axis)? {
        Value::Number(number) => Some(*number),
        _ => None,
    };
    let entries = document.entries(&document.root).ok_or(ClaimsError::NoList)?;
    let claims = entries.iter().zip(1..).filter(|((_, claim), _)| !matches!(claim, Value::Nil));
    claims.map(|((_, claim), nth)| cells(nth, |corner, axis| number(claim, corner, axis))).collect()
}

/// The cells of the `nth` claim. A corner between two cells claims both.
fn cells(
    nth: usize,
    number: impl Fn(&'static str, &'static str) -> Option<f64>,
) -> Result<CellBox, ClaimsError> {
    let around = |corner| {
        let [x, y, z] = ["x", "y", "z"].map(|axis| number(corner, axis).filter(|n| n.is_finite()));
        let (parts, cell) =
            ([x?, y?, z?], |part: f64| (part as i32).clamp(CellPos::MIN, CellPos::MAX));
        Some(CellBox::new(parts.map(f64::floor).map(cell), parts.map(f64::ceil).map(cell)))
    };
    let corners = around("pos1").zip(around("pos2"));
    corners.map(|(a, b)| a.hull(b)).ok_or(ClaimsError::NoCorners(nth))
}
