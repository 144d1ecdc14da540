//! A stack of items, as an inventory or a dropped item stores it.
//!
//! ```text
//! name [count [wear [metadata]]]
//! ```
//!
//! The name and the metadata are JSON strings of bytes if they hold a space or worse. Each part
//! keeps the bytes that it was stored as until it is changed.

use std::io::Write;

use super::inventory::leading_number;

/// Some of one item.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ItemStack {
    name: Vec<u8>,
    /// The name as it is written.
    head: Vec<u8>,
    /// All that follows the name, with its spaces.
    tail: Vec<u8>,
}

impl ItemStack {
    /// A stack with no metadata. `wear` runs from 0, new, to 65,535, broken.
    pub fn new(name: impl AsRef<[u8]>, count: u16, wear: u16) -> ItemStack {
        let name = name.as_ref();
        let tail = match (count, wear) {
            (1, 0) => String::new(),
            (_, 0) => format!(" {count}"),
            _ => format!(" {count} {wear}"),
        };
        ItemStack { name: name.to_vec(), head: quoted(name), tail: tail.into_bytes() }
    }

    /// The stack with these keys and values as its metadata, such as `description`.
    pub fn with_metadata(self, fields: &[(&str, &str)]) -> ItemStack {
        let mut stack = ItemStack::new(&self.name, self.count(), self.wear());
        if !fields.is_empty() {
            // Luanti separates the fields with these three, and allows them nowhere else.
            let clean = |text: &str| text.replace(['\x01', '\x02', '\x03'], "");
            let pair =
                |(key, value): &(&str, &str)| [clean(key), clean(value)].join("\x02") + "\x03";
            let text = format!("\x01{}", String::from_iter(fields.iter().map(pair)));
            stack.tail = format!(" {} {} ", self.count(), self.wear()).into_bytes();
            stack.tail.extend(quoted(text.as_bytes()));
        }
        stack
    }

    /// Reads an item string, unless it is empty or names no item.
    pub fn parse(text: &[u8]) -> Option<ItemStack> {
        let (name, tail) = word(text)?;
        if tail.first().is_some_and(|&byte| byte != b' ') {
            return None;
        }
        let head = text[..text.len() - tail.len()].to_vec();
        match &name[..] {
            // From before 2012. The first three give a number where the name would be.
            b"" | b"MaterialItem" | b"MaterialItem2" | b"MBOItem" => None,
            b"node" | b"NodeItem" | b"MaterialItem3" | b"craft" | b"CraftItem" => {
                let (name, count) = word(tail.trim_ascii_start())?;
                Some(ItemStack::new(name, number(count).unwrap_or(1).max(1), 0))
            }
            b"tool" | b"ToolItem" => {
                let (name, wear) = word(tail.trim_ascii_start())?;
                Some(ItemStack::new(name, 1, number(wear).unwrap_or(0)))
            }
            _ => Some(ItemStack { name, head, tail: tail.to_vec() }),
        }
        .filter(|stack| !stack.name.is_empty())
    }

    /// The item string.
    pub fn to_bytes(&self) -> Vec<u8> {
        [&self.head[..], &self.tail].concat()
    }

    /// The item's name.
    pub fn name(&self) -> &[u8] {
        &self.name
    }

    /// How many there are.
    pub fn count(&self) -> u16 {
        self.part(1).and_then(number).unwrap_or(1)
    }

    /// How worn a tool is.
    pub fn wear(&self) -> u16 {
        self.part(2).and_then(number).unwrap_or(0)
    }

    /// The item's metadata, as it is written.
    pub fn metadata(&self) -> &[u8] {
        self.part(3).unwrap_or_default()
    }

    /// Makes it another item, with the same count, wear and metadata.
    pub fn rename(&mut self, name: &[u8]) {
        if name != self.name {
            (self.name, self.head) = (name.to_vec(), quoted(name));
        }
    }

    /// Drops the item's metadata, such as the text of a book.
    pub fn clear_metadata(&mut self) {
        if self.part(3).is_some() {
            self.tail = ItemStack::new("", self.count(), self.wear()).tail;
        }
    }

    /// The count, the wear or the metadata. Luanti stops at the first that is empty.
    fn part(&self, nth: usize) -> Option<&[u8]> {
        let parts = self.tail.splitn(4, |&byte| byte == b' ').skip(1);
        parts.take_while(|part| !part.is_empty()).nth(nth - 1)
    }
}

/// Fails, with what is wrong, if Luanti refuses an item string.
pub(super) fn check(text: &[u8]) -> Result<(), &'static str> {
    const LAST_MATERIAL: u64 = 0xfff;
    // Nearly every stack ends here.
    if !text.starts_with(b"M") && !text.contains(&b'"') {
        return Ok(());
    }
    let tail = after_word(text)?;
    let name = &text[..text.len() - tail.len()];
    let tail = match tail {
        [] => tail,
        [b' ', tail @ ..] => tail,
        _ => return Err("text right after an item's name"),
    };
    let name = name.strip_prefix(b"\"").and_then(|name| name.strip_suffix(b"\"")).unwrap_or(name);
    match name {
        b"MBOItem" => Err("an item of a kind that is no longer read"),
        b"MaterialItem" | b"MaterialItem2" if leading_number(tail) > Some(LAST_MATERIAL) => {
            Err("an item whose number is too large")
        }
        b"MaterialItem" | b"MaterialItem2" | b"MaterialItem3" => Ok(()),
        b"node" | b"NodeItem" | b"craft" | b"CraftItem" | b"tool" | b"ToolItem" => Ok(()),
        _ => {
            let mut parts = tail.splitn(3, |&byte| byte == b' ').take_while(|it| !it.is_empty());
            parts.nth(2).map_or(Ok(()), |metadata| after_word(metadata).map(drop))
        }
    }
}

/// As [`word`], without building the word. Luanti takes any four bytes after `\u`.
fn after_word(text: &[u8]) -> Result<&[u8], &'static str> {
    const CUT: &str = "an item whose quoted text has no end";
    let Some(mut rest) = text.strip_prefix(b"\"") else {
        return Ok(&text[text.iter().position(|&byte| byte == b' ').unwrap_or(text.len())..]);
    };
    // How many bytes must still come before the closing quote.
    let mut owed = 0usize;
    loop {
        rest = match rest {
            [b'"', rest @ ..] if owed == 0 => return Ok(rest),
            [] | [b'"', ..] | [b'\\'] => return Err(CUT),
            [b'\\', escaped, rest @ ..] => {
                owed = if *escaped == b'u' && owed == 0 { 4 } else { owed.saturating_sub(2) };
                rest
            }
            [_, rest @ ..] => {
                owed = owed.saturating_sub(1);
                rest
            }
        };
    }
}

fn number(text: &[u8]) -> Option<u16> {
    str::from_utf8(text.trim_ascii()).ok()?.parse().ok()
}

/// The word or quoted string that `text` starts with, and the rest.
fn word(text: &[u8]) -> Option<(Vec<u8>, &[u8])> {
    let Some(mut rest) = text.strip_prefix(b"\"") else {
        let end = text.iter().position(|&byte| byte == b' ').unwrap_or(text.len());
        return Some((text[..end].to_vec(), &text[end..]));
    };
    let mut word = Vec::new();
    loop {
        let byte = match *rest.split_off_first()? {
            b'"' => return Some((word, rest)),
            b'\\' => match *rest.split_off_first()? {
                b'b' => 8,
                b'f' => 12,
                b'n' => b'\n',
                b'r' => b'\r',
                b't' => b'\t',
                // One byte, whatever JSON says.
                b'u' => {
                    u16::from_str_radix(str::from_utf8(rest.split_off(..4)?).ok()?, 16).ok()? as u8
                }
                other => other,
            },
            other => other,
        };
        word.push(byte);
    }
}

/// `text` as one word. Bytes beyond ASCII are escaped, which every version of Luanti reads.
fn quoted(text: &[u8]) -> Vec<u8> {
    if text.iter().all(|&byte| byte.is_ascii_graphic() && byte != b'"') {
        return text.to_vec();
    }
    let mut out = vec![b'"'];
    for &byte in text {
        match byte {
            b'"' | b'\\' => out.extend([b'\\', byte]),
            b' '..=b'~' => out.push(byte),
            _ => drop(write!(out, "\\u{byte:04x}")),
        }
    }
    out.push(b'"');
    out
}
