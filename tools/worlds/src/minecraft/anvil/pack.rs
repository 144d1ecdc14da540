//! Writes a section's palette and its indices, as the chunk that it is in has them.

use foldhash::HashMap;
use voxherd_storage::Name;

use super::nbt::Tag;
use super::nbt_writer::NbtWriter;
use super::palette::{Packing, state_name};
use super::section::CELLS;
use super::{AIR, Section};
use crate::{block_of, split_state};

/// How a chunk stores its blocks.
#[derive(Clone, Copy)]
pub(super) struct Style {
    pub(super) packing: Packing,
    /// From 1.18: `block_states.{palette, data}`.
    pub(super) is_nested: bool,
    /// From 26.3: `{id, properties}`, or a bare name.
    pub(super) has_short_entries: bool,
}

/// Writes the two entries that hold the blocks. The palette lists the states that are used, in the
/// order of first use, and those that `old` lists keep their bytes.
pub(super) fn write_blocks(section: &Section, old: Tag<'_>, style: Style, out: &mut NbtWriter) {
    let (states, indices) = renumber(section);
    let keys: [&[u8]; 2] =
        if style.is_nested { [b"palette", b"data"] } else { [b"Palette", b"BlockStates"] };
    if style.has_short_entries && states.iter().all(|state| !state.as_bytes().contains(&b'[')) {
        out.strings(keys[0], &Vec::from_iter(states.iter().map(full_name)));
    } else {
        let compounds = old.items().filter(|entry| entry.is_compound());
        let known: HashMap<Name, &[u8]> =
            compounds.filter_map(|entry| Some((state_name(entry).ok()?, entry.payload))).collect();
        let entry =
            |state| known.get(state).map_or_else(|| new_entry(state, style), |it| it.to_vec());
        out.compounds(keys[0], &Vec::from_iter(states.iter().map(entry)));
    }
    if states.len() > 1 || !style.is_nested {
        let bits = states.len().next_power_of_two().ilog2().max(4) as usize;
        out.longs(keys[1], &pack(&indices, bits, style.packing));
    }
}

/// The name that the game has for a node, with its namespace.
pub(in crate::minecraft) fn full_name(node: &Name) -> Vec<u8> {
    let namespace: &[u8] =
        if block_of(node.as_bytes()).contains(&b':') { b"" } else { b"minecraft:" };
    [namespace, node.as_bytes()].concat()
}

/// The name that a node has once it is written and read again.
pub(in crate::minecraft) fn stored_name(node: &Name) -> Name {
    let full = String::from_utf8_lossy(&full_name(node)).into_owned();
    let (block, properties) = split_state(&full);
    let mut properties = Vec::from_iter(properties);
    properties.sort_unstable();
    let pairs = Vec::from_iter(properties.iter().map(|(key, value)| format!("{key}={value}")));
    match (block, &pairs[..]) {
        ("minecraft:air", []) => AIR.into(),
        (_, []) => block.into(),
        _ => format!("{block}[{}]", pairs.join(",")).into(),
    }
}

fn renumber(section: &Section) -> (Vec<Name>, Box<[u16; CELLS]>) {
    let mut states = Vec::new();
    let mut places = HashMap::<Name, u16>::default();
    let mut new_ids = vec![None; section.names.len()];
    let mut indices = section.ids.clone();
    for index in indices.iter_mut() {
        let id = usize::from(*index);
        *index = *new_ids[id].get_or_insert_with(|| {
            // A user may spell one state in several ways.
            *places.entry(stored_name(&section.names[id])).or_insert_with(|| {
                states.push(section.names[id].clone());
                states.len() as u16 - 1
            })
        });
    }
    (states, indices)
}

fn new_entry(state: &Name, style: Style) -> Vec<u8> {
    let full = String::from_utf8_lossy(&full_name(state)).into_owned();
    let (block, properties) = split_state(&full);
    let has_properties = properties.clone().next().is_some();
    let [name_key, list_key]: [&[u8]; 2] = match (style.has_short_entries, has_properties) {
        (false, _) => [b"Name", b"Properties"],
        (true, true) => [b"id", b"properties"],
        (true, false) => [b"", b""],
    };
    let mut out = NbtWriter::default();
    if has_properties {
        out.begin(list_key);
        for (key, value) in properties {
            out.string(key.as_bytes(), value.as_bytes());
        }
        out.end();
    }
    out.string(name_key, block.as_bytes()).finish()
}

fn pack(indices: &[u16; CELLS], bits: usize, packing: Packing) -> Vec<u64> {
    if packing == Packing::Padded || 64 % bits == 0 {
        let word = |ids: &[u16]| ids.iter().rev().fold(0, |word, &id| word << bits | u64::from(id));
        return indices.chunks(64 / bits).map(word).collect();
    }
    let mut words = vec![0; CELLS * bits / 64 + 1];
    for (cell, &id) in indices.iter().enumerate() {
        let both = u128::from(id) << (cell * bits % 64);
        words[cell * bits / 64] |= both as u64;
        words[cell * bits / 64 + 1] |= (both >> 64) as u64;
    }
    words.pop();
    words
}
