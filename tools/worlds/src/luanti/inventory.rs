//! The inventory that ends a cell's metadata: lines of text, each known by its first word.
//!
//! ```text
//! List main 2
//! Width 0
//! Item default:stone 99
//! Empty
//! EndInventoryList
//! EndInventory
//! ```
//!
//! It states no length, so finding its end means reading it.

use std::ops::Range;

use super::bytes::Reader;
use super::decode::Dispute;
use super::{BlockError, ItemStack, item};

/// Luanti sets memory aside for every slot that a list states. Beyond this, it may run out.
const MOST_SLOTS: u32 = 1 << 24;

/// One list of an inventory, such as a chest's `main`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InventoryList {
    /// Its name, which has no white space.
    pub name: String,
    /// The width of a crafting grid; 0 for other lists.
    pub width: u32,
    /// What each slot holds.
    pub slots: Vec<Option<ItemStack>>,
}

/// One slot in the text of an inventory.
pub(super) struct Slot<'a> {
    pub(super) list: &'a [u8],
    pub(super) index: u32,
    /// The item string. It has no bytes if the slot is empty.
    pub(super) item: &'a [u8],
    /// Where its line is, with the newline.
    pub(super) line: Range<usize>,
}

/// What a line means where it stands, with what follows its first word.
enum Line<'a> {
    List(&'a [u8]),
    Width(&'a [u8]),
    Item(&'a [u8]),
    Empty,
    /// A slot that only a client has.
    Keep,
    End,
    Other,
}

/// Reads lines as Luanti does: `Item` outside a list, for one, is no item.
#[derive(Default)]
struct Lines {
    in_list: bool,
}

impl Lines {
    fn read<'a>(&mut self, line: &'a [u8]) -> Line<'a> {
        let mut words = line.splitn(2, |&byte| byte == b' ');
        let (first, rest) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
        match (self.in_list, first) {
            // Very old inventories close both levels with `end`.
            (false, b"EndInventory" | b"end") => Line::End,
            (false, b"List") => {
                self.in_list = true;
                Line::List(rest)
            }
            (true, b"EndInventoryList" | b"end") => {
                self.in_list = false;
                Line::Other
            }
            (true, b"Width") => Line::Width(rest),
            (true, b"Item") => Line::Item(rest),
            (true, b"Empty") => Line::Empty,
            (true, b"Keep") => Line::Keep,
            _ => Line::Other,
        }
    }
}

/// Reads to the end of an inventory, and fails where Luanti would.
pub(super) fn check(reader: &mut Reader<'_>, dispute: &mut Dispute) -> Result<(), BlockError> {
    let mut lines = Lines::default();
    let mut free = 0;
    let take_slot = |free: u32| {
        free.checked_sub(1).ok_or(BlockError::Inventory("more slots than its list states"))
    };
    loop {
        match lines.read(reader.line()?) {
            Line::List(rest) => {
                free = slots(rest).unwrap_or_else(|| {
                    dispute.get_or_insert("an inventory list has no usable size");
                    u32::MAX
                });
            }
            Line::Width(rest)
                if leading_number(rest).is_none_or(|width| width > u32::MAX.into()) =>
            {
                return Err(BlockError::Inventory("a width that is not a number"));
            }
            Line::Item(rest) => {
                free = take_slot(free)?;
                item::check(rest).map_err(BlockError::Inventory)?;
            }
            Line::Empty => free = take_slot(free)?,
            Line::Keep => free = free.saturating_sub(1),
            Line::End => return Ok(()),
            Line::Width(_) | Line::Other => {}
        }
    }
}

/// The size in `NAME SIZE`, unless what Luanti makes of it depends on the machine.
fn slots(list: &[u8]) -> Option<u32> {
    let size = list.splitn(2, |&byte| byte == b' ').nth(1)?.trim_ascii_start();
    match leading_number(size) {
        _ if size.is_empty() => None,
        None | Some(0) => Some(0),
        Some(_) if size.starts_with(b"-") => None,
        Some(slots) => u32::try_from(slots).ok().filter(|&slots| slots <= MOST_SLOTS),
    }
}

/// The digits that `text` begins with, after any spaces and a sign, as C++ reads a number.
pub(super) fn leading_number(text: &[u8]) -> Option<u64> {
    let digits = match text.trim_ascii_start() {
        [b'+' | b'-', digits @ ..] | digits => digits,
    };
    let digits = digits.iter().take_while(|byte| byte.is_ascii_digit());
    digits
        .map(|digit| u64::from(digit - b'0'))
        .reduce(|sum, digit| sum.saturating_mul(10).saturating_add(digit))
}

pub(super) fn has_lists(text: &[u8]) -> bool {
    list_names(text).next().is_some()
}

pub(super) fn list_names(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    lines(text).filter_map(|(_, line)| match line {
        Line::List(rest) => rest.split(|&byte| byte == b' ').next(),
        _ => None,
    })
}

pub(super) fn has_stacks(text: &[u8]) -> bool {
    lines(text).any(|(_, line)| matches!(line, Line::Item([_, ..])))
}

pub(super) fn slots_of(text: &[u8]) -> impl Iterator<Item = Slot<'_>> {
    let mut list = &[][..];
    let mut filled = 0;
    let mut end = 0;
    lines(text).filter_map(move |(bytes, line)| {
        end += bytes.len();
        let item = match line {
            Line::List(rest) => {
                list = rest.split(|&byte| byte == b' ').next()?;
                filled = 0;
                return None;
            }
            Line::Item(item) => item,
            Line::Empty | Line::Keep => &[],
            _ => return None,
        };
        filled += 1;
        Some(Slot { list, index: filled - 1, item, line: end - bytes.len()..end })
    })
}

/// The line of a slot that holds this item string, which may be empty.
pub(super) fn line_of(item: &[u8]) -> Vec<u8> {
    if item.is_empty() { b"Empty\n".to_vec() } else { [b"Item ", item, b"\n"].concat() }
}

pub(super) fn read(text: &[u8]) -> Vec<InventoryList> {
    let mut lists = Vec::<InventoryList>::new();
    let first_word =
        |text| String::from_utf8_lossy(text).split(' ').next().unwrap_or_default().to_owned();
    for (_, line) in lines(text) {
        match (line, lists.last_mut()) {
            (Line::List(rest), _) => {
                lists.push(InventoryList { name: first_word(rest), width: 0, slots: Vec::new() })
            }
            (Line::Width(rest), Some(list)) => list.width = first_word(rest).parse().unwrap_or(0),
            (Line::Item(rest), Some(list)) => list.slots.push(ItemStack::parse(rest)),
            (Line::Empty, Some(list)) => list.slots.push(None),
            _ => {}
        }
    }
    lists
}

pub(super) fn write(lists: &[InventoryList], out: &mut Vec<u8>) {
    for InventoryList { name, width, slots } in lists {
        let name = name.replace(char::is_whitespace, "_");
        out.extend(format!("List {name} {}\nWidth {width}\n", slots.len()).bytes());
        slots.iter().for_each(|slot| write_slot(slot.as_ref(), out));
        out.extend(b"EndInventoryList\n");
    }
    out.extend(b"EndInventory\n");
}

/// The inventory with what `edit` makes of each stack. Every other line keeps its bytes.
pub(super) fn edit<E>(
    text: &[u8],
    mut edit: impl FnMut(&ItemStack) -> Result<Option<ItemStack>, E>,
) -> Result<Vec<u8>, E> {
    let mut out = Vec::with_capacity(text.len());
    for (bytes, line) in lines(text) {
        let old = if let Line::Item(rest) = line { ItemStack::parse(rest) } else { None };
        match old.as_ref().map(&mut edit).transpose()? {
            Some(new) if new != old => write_slot(new.as_ref(), &mut out),
            _ => out.extend(bytes),
        }
    }
    Ok(out)
}

/// Each line's bytes, with its newline, and its meaning.
fn lines(text: &[u8]) -> impl Iterator<Item = (&[u8], Line<'_>)> {
    let mut lines = Lines::default();
    let each = text.split_inclusive(|&byte| byte == b'\n');
    each.map(move |bytes| (bytes, lines.read(bytes.strip_suffix(b"\n").unwrap_or(bytes))))
}

fn write_slot(slot: Option<&ItemStack>, out: &mut Vec<u8>) {
    out.extend(line_of(&slot.map(ItemStack::to_bytes).unwrap_or_default()));
}
