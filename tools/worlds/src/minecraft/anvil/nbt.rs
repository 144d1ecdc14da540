//! Reads NBT in place.
//!
//! [`Tag::root`] checks every length and the depth once, so nothing after it can fail. Nothing is
//! allocated, and strings stay bytes: real worlds have some that are not valid in any encoding.
//!
//! ```text
//! compound  (u8 type, u16 length, name, payload) ..., u8 0
//! list      u8 type, i32 count, payloads
//! array     i32 count, bytes or big-endian numbers
//! ```

use super::ChunkError;

/// How deep compounds and lists may nest. The game has the same limit.
pub const MAX_DEPTH: usize = 512;

pub(super) const END: u8 = 0;
pub(super) const BYTES: u8 = 7;
pub(super) const STRING: u8 = 8;
pub(super) const LIST: u8 = 9;
pub(super) const COMPOUND: u8 = 10;
pub(super) const INTS: u8 = 11;
pub(super) const LONGS: u8 = 12;

/// A checked value. The default is a missing one, which has no entries and is of no type.
#[derive(Clone, Copy, Default)]
pub(in crate::minecraft) struct Tag<'a> {
    pub(super) kind: u8,
    /// All of the payload, as stored.
    pub(in crate::minecraft) payload: &'a [u8],
}

impl<'a> Tag<'a> {
    /// The compound that `data` starts with.
    pub(in crate::minecraft) fn root(data: &'a [u8]) -> Result<Tag<'a>, ChunkError> {
        match data {
            [COMPOUND, rest @ ..] => {
                let mut rest = skip(STRING, rest, 0)?;
                take(COMPOUND, &mut rest)
            }
            [] => Err(ChunkError::CutShort),
            _ => Err(ChunkError::Field("root")),
        }
    }

    /// The compound with this payload, which is missing unless that is sound.
    pub(in crate::minecraft) fn compound(mut payload: &'a [u8]) -> Tag<'a> {
        take(COMPOUND, &mut payload).unwrap_or_default()
    }

    /// Whether both are the same place in the data.
    pub(super) fn is(self, other: Tag<'_>) -> bool {
        self.exists() && std::ptr::eq(self.payload, other.payload)
    }

    pub(in crate::minecraft) fn exists(self) -> bool {
        self.kind != END
    }

    pub(in crate::minecraft) fn is_compound(self) -> bool {
        self.kind == COMPOUND
    }

    pub(in crate::minecraft) fn is_number(self) -> bool {
        number_size(self.kind).is_some()
    }

    pub(in crate::minecraft) fn is_list(self) -> bool {
        self.kind == LIST
    }

    /// The entries of a compound.
    pub(in crate::minecraft) fn entries(self) -> impl Iterator<Item = (&'a [u8], Tag<'a>)> {
        let mut rest = if self.is_compound() { self.payload } else { &[] };
        std::iter::from_fn(move || {
            let kind = *rest.split_off_first().filter(|&&kind| kind != END)?;
            Some((take(STRING, &mut rest).ok()?.string()?, take(kind, &mut rest).ok()?))
        })
    }

    /// Some entries of a compound, in one pass.
    pub(in crate::minecraft) fn fields<const N: usize>(self, names: [&str; N]) -> [Tag<'a>; N] {
        let mut found = [Tag::default(); N];
        for (name, tag) in self.entries() {
            if let Some(index) = names.iter().position(|wanted| wanted.as_bytes() == name) {
                found[index] = tag;
            }
        }
        found
    }

    pub(in crate::minecraft) fn get(self, name: &str) -> Tag<'a> {
        self.fields([name])[0]
    }

    /// This tag, or `other` if it is missing.
    pub(in crate::minecraft) fn or(self, other: Tag<'a>) -> Tag<'a> {
        if self.exists() { self } else { other }
    }

    /// The length of a list.
    pub(in crate::minecraft) fn len(self) -> usize {
        if self.is_list() { count(&self.payload[1..]).map_or(0, |(count, _)| count) } else { 0 }
    }

    /// The items of a list.
    pub(in crate::minecraft) fn items(self) -> impl Iterator<Item = Tag<'a>> {
        let mut rest = self.payload.get(5..).unwrap_or_default();
        (0..self.len()).map_while(move |_| take(self.payload[0], &mut rest).ok())
    }

    pub(in crate::minecraft) fn string(self) -> Option<&'a [u8]> {
        (self.kind == STRING).then(|| &self.payload[2..])
    }

    /// A byte, short or int.
    pub(in crate::minecraft) fn int(self) -> Option<i32> {
        match (self.kind, self.payload) {
            (1, &[byte]) => Some((byte as i8).into()),
            (2, &[high, low]) => Some(i16::from_be_bytes([high, low]).into()),
            (3, bytes) => bytes.try_into().ok().map(i32::from_be_bytes),
            _ => None,
        }
    }

    /// A whole number of any size.
    pub(super) fn long(self) -> Option<i64> {
        let long = self.payload.try_into().ok().filter(|_| self.kind == 4).map(i64::from_be_bytes);
        long.or(self.int().map(i64::from))
    }

    pub(in crate::minecraft) fn bytes(self) -> Option<&'a [u8]> {
        (self.kind == BYTES).then(|| &self.payload[4..])
    }

    pub(in crate::minecraft) fn ints(self) -> Option<&'a [[u8; 4]]> {
        (self.kind == INTS).then(|| self.payload[4..].as_chunks().0)
    }

    pub(in crate::minecraft) fn longs(self) -> Option<&'a [[u8; 8]]> {
        (self.kind == LONGS).then(|| self.payload[4..].as_chunks().0)
    }
}

/// A string as text, which Java stores in an encoding of its own. Luanti takes no NUL.
pub(in crate::minecraft) fn text(bytes: &[u8]) -> String {
    let text = cesu8::from_java_cesu8(bytes).unwrap_or_else(|_| String::from_utf8_lossy(bytes));
    text.replace('\0', "")
}

fn take<'a>(kind: u8, rest: &mut &'a [u8]) -> Result<Tag<'a>, ChunkError> {
    let after = skip(kind, rest, 0)?;
    let payload = &rest[..rest.len() - after.len()];
    *rest = after;
    Ok(Tag { kind, payload })
}

/// What a walk can run into. It is a byte or two, so that a result stays in registers.
#[derive(Clone, Copy)]
enum Fault {
    CutShort,
    TooDeep,
    Type(u8),
}

impl From<Fault> for ChunkError {
    fn from(fault: Fault) -> ChunkError {
        match fault {
            Fault::CutShort => ChunkError::CutShort,
            Fault::TooDeep => ChunkError::TooDeep,
            Fault::Type(kind) => ChunkError::TagType(kind),
        }
    }
}

/// What follows the payload that `data` starts with.
#[inline]
fn skip(kind: u8, data: &[u8], depth: usize) -> Result<&[u8], Fault> {
    let (items, size, rest) = match kind {
        STRING => {
            let (len, rest) = data.split_first_chunk().ok_or(Fault::CutShort)?;
            (u16::from_be_bytes(*len).into(), 1, rest)
        }
        LIST | COMPOUND => return skip_nested(kind, data, depth + 1),
        BYTES | INTS | LONGS => {
            let (items, rest) = count(data)?;
            (items, if kind == BYTES { 1 } else { 4 << (kind - INTS) }, rest)
        }
        _ => (1, number_size(kind).ok_or(Fault::Type(kind))?, data),
    };
    rest.get(usize::saturating_mul(items, size)..).ok_or(Fault::CutShort)
}

fn skip_nested(kind: u8, mut data: &[u8], depth: usize) -> Result<&[u8], Fault> {
    if depth > MAX_DEPTH {
        return Err(Fault::TooDeep);
    }
    loop {
        let inner = *data.split_off_first().ok_or(Fault::CutShort)?;
        if kind == LIST {
            // Every item takes a byte at least, so a false count soon meets the end.
            let (items, rest) = count(data)?;
            return match number_size(inner) {
                Some(size) => rest.get(items.saturating_mul(size)..).ok_or(Fault::CutShort),
                None => (0..items).try_fold(rest, |rest, _| skip(inner, rest, depth)),
            };
        }
        if inner == END {
            return Ok(data);
        }
        data = skip(inner, skip(STRING, data, depth)?, depth)?;
    }
}

fn count(data: &[u8]) -> Result<(usize, &[u8]), Fault> {
    let (count, rest) = data.split_first_chunk().ok_or(Fault::CutShort)?;
    Ok((i32::from_be_bytes(*count).try_into().map_err(|_| Fault::CutShort)?, rest))
}

fn number_size(kind: u8) -> Option<usize> {
    [1, 2, 4, 8, 4, 8].get(usize::from(kind).wrapping_sub(1)).copied()
}
