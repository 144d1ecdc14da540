//! Parsers of the values that arguments take.

use std::ffi::OsString;

use clap::builder::{OsStringValueParser, TypedValueParser};
use voxherd::{CellBox, CellPos, ChunkId, Name, TileId};

/// For a value that need not be UTF-8.
pub(crate) fn bytes<T: Clone + Send + Sync + 'static>(
    parse: fn(OsString) -> Result<T, String>,
) -> impl TypedValueParser<Value = T> {
    OsStringValueParser::new().try_map(parse)
}

/// `X,Y,Z`, also in brackets and with spaces, as the game prints positions.
pub(crate) fn triple(text: &str) -> Result<[i32; 3], String> {
    three(text, |part| part.parse().map_err(|_| format!("{part:?} is not a whole number")))
}

/// A cell. A player's position has fractions, and halves round away from 0, as they do in Luanti.
pub(crate) fn cell(text: &str) -> Result<CellPos, String> {
    let number = |part: &str| {
        let is_decimal = part.bytes().all(|byte| byte.is_ascii_digit() || b"+-.".contains(&byte));
        let number = part.parse::<f64>().ok().filter(|_| is_decimal);
        number.map(f64::round).ok_or_else(|| format!("{part:?} is not a number"))
    };
    CellPos::from_world(three(text, number)?).map_err(|error| error.to_string())
}

fn three<T>(text: &str, number: impl Fn(&str) -> Result<T, String>) -> Result<[T; 3], String> {
    let parts = text.trim().trim_start_matches('(').trim_end_matches(')').split(',');
    let parts: Vec<T> = parts.map(str::trim).map(number).collect::<Result<_, _>>()?;
    parts.try_into().map_err(|_| format!("{text:?} is not three numbers, X,Y,Z"))
}

/// `X1,Y1,Z1:X2,Y2,Z2`.
pub(crate) fn area(text: &str) -> Result<CellBox, String> {
    let (a, b) =
        text.split_once(':').ok_or("two corners are needed, as in -100,-20,0:50,80,199")?;
    Ok(CellBox::new(cell(a)?, cell(b)?))
}

/// A number of bytes with its unit, such as `500MiB` or `2.5G`.
pub(crate) fn size(text: &str) -> Result<u64, String> {
    let lower = text.trim().to_ascii_lowercase();
    let (number, unit) = lower.split_at(lower.find(char::is_alphabetic).unwrap_or(lower.len()));
    let unit_bytes: Option<u64> = match unit {
        "" | "b" => Some(1),
        "k" | "kib" => Some(1 << 10),
        "m" | "mib" => Some(1 << 20),
        "g" | "gib" => Some(1 << 30),
        "t" | "tib" => Some(1 << 40),
        "kb" => Some(1_000),
        "mb" => Some(1_000_000),
        "gb" => Some(1_000_000_000),
        "tb" => Some(1_000_000_000_000),
        _ => None,
    };
    let number = number.trim().parse::<f64>().ok().filter(|number| *number >= 0.0);
    let bytes = number.zip(unit_bytes).map(|(number, unit)| (number * unit as f64) as u64);
    bytes.ok_or_else(|| "it takes a size, such as 500MiB or 20GiB".into())
}

/// `X,Y,Z` in cells, from one place in a world to another.
pub(crate) fn offset(text: &str) -> Result<[i32; 3], String> {
    let fits = |offset: &[i32; 3]| offset.iter().all(|part| part.unsigned_abs() < 1 << 26);
    let too_far =
        || "a Luanti map is only 65,536 cells wide, and a Minecraft world 60 million".into();
    Some(triple(text)?).filter(fits).ok_or_else(too_far)
}

/// `X,Y,Z` in tiles.
pub(crate) fn tile(text: &str) -> Result<TileId, String> {
    TileId::from_grid(triple(text)?).map_err(|error| error.to_string())
}

/// A chunk's key, or `X_Y_Z` or `(X,Y,Z)` in chunks.
pub(crate) fn chunk(text: &str) -> Result<ChunkId, String> {
    let key =
        triple(&text.replace('_', ",")).map_or(text.to_owned(), |grid| ChunkId::from(grid).key());
    key.parse().map_err(|_| "a chunk is X_Y_Z, or that in base64 (MF8wXzA is chunk 0_0_0)".into())
}

/// `NAME=VALUE`.
pub(crate) fn setting(text: &str) -> Result<(String, String), String> {
    let (name, value) = text.split_once('=').ok_or("it takes NAME=VALUE, as in season=winter")?;
    Ok((name.trim().to_owned(), value.trim().to_owned()))
}

/// `KEY=VALUE` of metadata. Both are bytes, and keep their spaces.
pub(crate) fn field(text: OsString) -> Result<(Vec<u8>, Vec<u8>), String> {
    match Vec::from_iter(text.as_encoded_bytes().splitn(2, |&byte| byte == b'='))[..] {
        [key, _] if key.len() > u16::MAX.into() => Err("a key has at most 65,535 bytes".into()),
        [[_, ..], []] => Err("the value is empty; `clear metadata --key KEY` deletes a key".into()),
        [key @ [_, ..], value] => Ok((key.to_vec(), value.to_vec())),
        _ => Err("it takes KEY=VALUE, as in owner=alice".into()),
    }
}

/// A name, a pattern or `group:NAME`, which need not be UTF-8.
pub(crate) fn name(text: OsString) -> Result<Name, String> {
    match text.as_encoded_bytes() {
        [] => Err("a node name cannot be empty".into()),
        [b'@', ..] => {
            Err("@groups exist only in rule files; use group:NAME, or a pattern such as 'default:*leaves'".into())
        }
        bytes => Ok(Name::from(bytes)),
    }
}

/// `OLD=NEW`. An `=` in square brackets is part of a name, as in `minecraft:log[axis=y]`.
pub(crate) fn pair(text: OsString) -> Result<(Name, Name), String> {
    let (bytes, mut depth) = (text.as_encoded_bytes(), 0i64);
    let is_split = |&byte: &u8| {
        depth += i64::from(byte == b'[') - i64::from(byte == b']');
        byte == b'=' && depth <= 0
    };
    let split = bytes
        .iter()
        .position(is_split)
        .ok_or("it takes OLD=NEW, as in default:stone=default:sand")?;
    Ok((Name::from(&bytes[..split]), Name::from(&bytes[split + 1..])))
}
