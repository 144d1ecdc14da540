//! The land claims of the `areas` mod: a list of tables with the corners `pos1` and `pos2`, as JSON
//! or, in older files, as Lua. Claims keep land from being deleted, so what is unclear is an error.

use std::io;
use std::path::Path;

use serde::Deserialize;
use voxherd_storage::{CellBox, CellPos, text};

use super::lua::{Document, LuaError, Value};

/// Where the mod keeps its claims, in the world's folder.
pub const CLAIMS_FILE: &str = "areas.dat";

/// Some 400,000 claims.
const MAX_BYTES: usize = 64 << 20;

/// A file of claims cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum ClaimsError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("its Lua table has more than the limit of {0}")]
    Limit(&'static str),
    #[error("it is not a JSON list of claims: {0}")]
    Json(#[from] serde_json::Error),
    #[error(
        "it is neither a JSON list nor a Lua table; the first mistake is in line {line}, at byte {byte}"
    )]
    Lua { line: usize, byte: usize },
    #[error("it returns no list of claims")]
    NoList,
    #[error("entry {0} lacks the x, y or z of pos1 or pos2")]
    NoCorners(usize),
}

/// The cells of each claim in a file.
pub fn read_claims(path: &Path) -> Result<Vec<CellBox>, ClaimsError> {
    parse_claims(&text::read_bytes(path, MAX_BYTES)?)
}

/// The cells of each claim in the text of a file.
pub fn parse_claims(text: &[u8]) -> Result<Vec<CellBox>, ClaimsError> {
    let text = text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text);
    match text.trim_ascii() {
        // Luanti writes an empty list as `null`, and a removed claim too.
        b"null" => Ok(Vec::new()),
        [b'[', ..] => json_claims(text),
        _ => lua_claims(text),
    }
}

#[derive(Deserialize)]
struct Claim {
    pos1: Corner,
    pos2: Corner,
}

#[derive(Deserialize)]
struct Corner {
    x: f64,
    y: f64,
    z: f64,
}

fn json_claims(text: &[u8]) -> Result<Vec<CellBox>, ClaimsError> {
    // A claim's name need not be UTF-8. Boxed, a `null` takes little more than its text.
    let list: Vec<Option<Box<Claim>>> = serde_json::from_str(&String::from_utf8_lossy(text))?;
    Ok(list.iter().flatten().map(|claim| claim.cells()).collect())
}

fn lua_claims(text: &[u8]) -> Result<Vec<CellBox>, ClaimsError> {
    let document = Document::parse(text).map_err(|error| match error {
        LuaError::Limit(limit) => ClaimsError::Limit(limit),
        LuaError::Syntax(byte) => {
            let line = 1 + text[..byte].iter().filter(|&&byte| byte == b'\n').count();
            ClaimsError::Lua { line, byte }
        }
    })?;
    let corner = |claim, key| {
        let corner = document.get(claim, key)?;
        let [x, y, z] = ["x", "y", "z"].map(|axis| match document.get(corner, axis)? {
            Value::Number(number) => number.is_finite().then_some(*number),
            _ => None,
        });
        Some(Corner { x: x?, y: y?, z: z? })
    };
    let cells =
        |claim| Some(Claim { pos1: corner(claim, "pos1")?, pos2: corner(claim, "pos2")? }.cells());
    let entries = document.entries(&document.root).ok_or(ClaimsError::NoList)?;
    let claims = entries.iter().zip(1..).filter(|((_, claim), _)| !matches!(claim, Value::Nil));
    claims.map(|((_, claim), nth)| cells(claim).ok_or(ClaimsError::NoCorners(nth))).collect()
}

impl Claim {
    /// A corner between two cells claims both.
    fn cells(&self) -> CellBox {
        let cell = |part: f64| (part as i32).clamp(CellPos::MIN, CellPos::MAX);
        let around = |&Corner { x, y, z }: &Corner| {
            CellBox::new([x, y, z].map(f64::floor).map(cell), [x, y, z].map(f64::ceil).map(cell))
        };
        around(&self.pos1).hull(around(&self.pos2))
    }
}
