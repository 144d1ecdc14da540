//! A section from 1.13 on: a palette of block states, and indices packed in 64-bit words.

use std::cell::RefCell;

use foldhash::HashMap;
use voxherd_storage::Name;

use super::nbt::Tag;
use super::section::CELLS;
use super::{ChunkError, Section};

/// The name that `minecraft:air` gets, so that it is the air of every other kind of world.
pub const AIR: &str = "air";

/// Twice what a section can use. Old versions leave unused entries behind.
const MAX_ENTRIES: usize = 2 * CELLS;
const MAX_NAME_BYTES: usize = 1024;
/// A world has a few thousand states.
const MAX_REMEMBERED: usize = 4096;

/// Whether an index may lie across two words.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Packing {
    Spanning,
    Padded,
}

/// How many bits an index has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Width {
    /// As few as the palette needs, and at least 4.
    Least,
    /// Before 1.18 the game also takes any other width, which it tells from the number of words.
    Any,
}

thread_local! {
    /// The name for the stored bytes of an entry. Every chunk lists much the same ones.
    static NAMES: RefCell<HashMap<Box<[u8]>, Name>> = RefCell::default();
}

/// Decodes a section, unless it is all air. With no `packing`, the number of words tells.
pub(super) fn section(
    y: i32,
    entries: Tag<'_>,
    data: Tag<'_>,
    packing: Option<Packing>,
    width: Width,
) -> Result<Option<Section>, ChunkError> {
    let len = entries.len();
    if !entries.is_list() {
        return Err(ChunkError::Field("palette"));
    } else if !(1..=MAX_ENTRIES).contains(&len) {
        return Err(ChunkError::PaletteLength(len));
    }
    let names = NAMES.with_borrow_mut(|known| {
        entries.items().map(|entry| remembered(entry, known)).collect::<Result<Vec<_>, _>>()
    })?;
    if len == 1 && names[0] == AIR {
        return Ok(None);
    }
    let mut ids: Box<[u16; CELLS]> = bytemuck::zeroed_box();
    if len > 1 {
        let words = data.longs().ok_or(ChunkError::Field("block states"))?;
        let (bits, packing) = layout(words.len(), len, packing, width)?;
        match bits {
            4 => unpack_nibbles(words, &mut ids),
            _ if packing == Packing::Spanning => unpack_spanning(words, bits, &mut ids),
            5 => unpack_padded(words, 5, &mut ids),
            _ => unpack_padded(words, bits, &mut ids),
        }
        // Signed, because SSE2 has a vector maximum only for that.
        let most = ids.iter().fold(i16::MIN, |most, &id| most.max(id as i16 ^ i16::MIN));
        let index = (most ^ i16::MIN) as u16;
        if usize::from(index) >= len {
            return Err(ChunkError::PaletteIndex { index: index.into(), len });
        }
    }
    Ok(Section::unless_air(y, names, ids))
}

/// The bits of an index and their packing, for so many words and entries of the palette.
fn layout(
    words: usize,
    entries: usize,
    packing: Option<Packing>,
    width: Width,
) -> Result<(usize, Packing), ChunkError> {
    let least = ((entries - 1).ilog2() as usize + 1).max(4);
    let stated = (words * 64 / CELLS).clamp(4, 16);
    let widths = [least, if width == Width::Any { stated } else { least }];
    let packings = packing.map_or([Packing::Spanning, Packing::Padded], |packing| [packing; 2]);
    let length = |(bits, packing): (usize, Packing)| match packing {
        Packing::Spanning => CELLS * bits / 64,
        Packing::Padded => CELLS.div_ceil(64 / bits),
    };
    let mut all = widths.into_iter().flat_map(|bits| packings.map(|packing| (bits, packing)));
    all.find(|&layout| length(layout) == words).ok_or_else(|| ChunkError::ArrayLength {
        field: "block states",
        found: words,
        expected: length((least, packings[1])),
    })
}

fn unpack_nibbles(words: &[[u8; 8]], ids: &mut [u16; CELLS]) {
    for (word, row) in words.iter().zip(ids.as_chunks_mut::<16>().0) {
        let word = u64::from_be_bytes(*word);
        // Each step moves the upper half of every group of bits to a group of its own.
        let quarters = [0, 16, 32, 48].map(|shift| {
            let four = word >> shift & 0xffff;
            let two = four | four << 24;
            ((two | two << 12) & 0x000f_000f_000f_000f).to_le_bytes()
        });
        *row = bytemuck::cast::<_, [[u8; 2]; 16]>(quarters).map(u16::from_le_bytes);
    }
}

#[inline(always)]
fn unpack_padded(words: &[[u8; 8]], bits: usize, ids: &mut [u16; CELLS]) {
    let unpack = |word: &[u8; 8], ids: &mut [u16]| {
        for (place, id) in ids.iter_mut().enumerate() {
            *id = (u64::from_be_bytes(*word) >> (place * bits)) as u16 & (u16::MAX >> (16 - bits));
        }
    };
    let mut groups = ids.chunks_exact_mut(64 / bits);
    groups.by_ref().zip(words).for_each(|(ids, word)| unpack(word, ids));
    unpack(&words[words.len() - 1], groups.into_remainder());
}

fn unpack_spanning(words: &[[u8; 8]], bits: usize, ids: &mut [u16; CELLS]) {
    let word = |index: usize| words.get(index).map_or(0, |word| u64::from_be_bytes(*word));
    for (cell, id) in ids.iter_mut().enumerate() {
        let (index, shift) = (cell * bits / 64, cell * bits % 64);
        let both = u128::from(word(index)) | u128::from(word(index + 1)) << 64;
        *id = (both >> shift) as u16 & (u16::MAX >> (16 - bits));
    }
}

fn remembered(entry: Tag<'_>, known: &mut HashMap<Box<[u8]>, Name>) -> Result<Name, ChunkError> {
    // A string's bytes could equal those of a compound.
    if !entry.is_compound() || entry.payload.len() > MAX_NAME_BYTES / 2 {
        return state_name(entry);
    }
    if let Some(name) = known.get(entry.payload) {
        return Ok(name.clone());
    }
    if known.len() >= MAX_REMEMBERED {
        known.clear();
    }
    let name = state_name(entry)?;
    known.insert(entry.payload.into(), name.clone());
    Ok(name)
}

/// An entry is `{Name, Properties}`. From 26.3 it is `{id, properties}`, or for a block in its
/// default state a string, which a list of compounds wraps as `{"": name}`.
pub(super) fn state_name(entry: Tag<'_>) -> Result<Name, ChunkError> {
    let (mut block, mut listed, mut unknown) = (entry, Tag::default(), false);
    for (key, tag) in entry.entries() {
        match key {
            b"Name" | b"id" | b"" => block = tag,
            b"Properties" | b"properties" => listed = tag,
            _ => unknown = true,
        }
    }
    let block = block.string().filter(|block| !block.is_empty());
    // A key that is not known may be where the properties have moved to.
    let block = block.filter(|_| listed.is_compound() || !listed.exists() && !unknown);
    let block = block.ok_or(ChunkError::PaletteShape)?;
    if listed.payload.len() > 4 * MAX_NAME_BYTES {
        return Err(ChunkError::LongName);
    }
    let properties = listed.entries().map(|(key, value)| Some((key, value.string()?)));
    let mut properties: Vec<_> =
        properties.collect::<Option<_>>().ok_or(ChunkError::PaletteShape)?;
    properties.sort_unstable();
    let namespace: &[u8] = if block.contains(&b':') { b"" } else { b"minecraft:" };
    let mut name = [namespace, block].concat();
    for (index, (key, value)) in properties.iter().enumerate() {
        name.extend([if index == 0 { b"[" } else { b"," }, *key, b"=", value].concat());
    }
    name.extend(properties.first().map(|_| b']'));
    match &name[..] {
        b"minecraft:air" => Ok(AIR.into()),
        _ if name.len() > MAX_NAME_BYTES => Err(ChunkError::LongName),
        _ => Ok(Name::from(&name)),
    }
}
