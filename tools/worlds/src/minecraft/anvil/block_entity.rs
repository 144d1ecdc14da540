//! What a cell holds besides its node: a container's items and a sign's text.

use serde_json::Value;
use voxherd_storage::CellPos;

use super::chunk::NBT_TEXT_FROM;
use super::nbt::{self, Tag};
use super::{Chunk, loose_json, numeric};

/// No container has more slots: their number is a byte.
const MAX_STACKS: usize = 256;
/// How much of one line of a sign is read. The game shows some 20 letters.
const MAX_LINE_BYTES: usize = 1024;

/// The data of one cell.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BlockEntity {
    /// Which cell.
    pub cell: CellPos,
    /// The stacks in it.
    pub stacks: Vec<Stack>,
    /// Whether the game would fill it from a loot table when it is first opened.
    pub has_loot_table: bool,
    /// A sign's lines without their styles: the front, then the back if that differs.
    pub text: String,
}

/// Some items in one slot.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stack {
    /// Which slot.
    pub slot: u8,
    /// The item's name as it is from 1.13 on, such as `minecraft:red_wool`.
    pub item: String,
    /// How many.
    pub count: u16,
    /// Whether it has more to it: wear, enchantments, a name, pages, or items of its own.
    pub has_data: bool,
}

impl BlockEntity {
    /// One that is stored as this payload, in a chunk of this data version.
    pub fn of_payload(payload: &[u8], version: Option<i32>) -> BlockEntity {
        contents(Tag::compound(payload), version.is_none_or(|version| version < NBT_TEXT_FROM))
    }

    /// Those of a list that have a cell in the chunk, one for each cell, in the order of the cells.
    pub(super) fn decode_all(listed: Tag<'_>, chunk: &Chunk, has_json: bool) -> Vec<BlockEntity> {
        let mut by_cell = std::collections::BTreeMap::new();
        let decoded = listed.items().filter_map(|tag| decode(tag, chunk, has_json));
        by_cell.extend(decoded.map(|entity| (entity.cell, entity)));
        by_cell.into_values().collect()
    }
}

fn decode(tag: Tag<'_>, chunk: &Chunk, has_json: bool) -> Option<BlockEntity> {
    let [x, y, z] = tag.fields(["x", "y", "z"]);
    // Only the place in the chunk counts, so that a region which was renamed keeps its chests.
    let cell = chunk.pos.section(0).corner().offset([x.int()? & 15, y.int()?, z.int()? & 15]);
    chunk.sections.iter().find(|section| section.y == cell.y >> 4)?;
    Some(BlockEntity { cell, ..contents(tag, has_json) })
}

fn contents(tag: Tag<'_>, has_json: bool) -> BlockEntity {
    let [items, loot, front, back, lines @ ..] = tag.fields([
        "Items",
        "LootTable",
        "front_text",
        "back_text",
        "Text1",
        "Text2",
        "Text3",
        "Text4",
    ]);
    let side = |side: Tag<'_>| lines_of(side.get("messages").items(), has_json);
    let mut sides = vec![lines_of(lines.into_iter(), has_json), side(front), side(back)];
    sides.retain(|text| !text.is_empty());
    sides.dedup();
    let stacks = items.items().take(MAX_STACKS).filter_map(stack).collect();
    BlockEntity {
        cell: CellPos::default(),
        stacks,
        has_loot_table: loot.exists(),
        text: sides.join("\n\n"),
    }
}

fn stack(tag: Tag<'_>) -> Option<Stack> {
    let [slot, id, old_count, count, damage, data, components] =
        tag.fields(["Slot", "id", "Count", "count", "Damage", "tag", "components"]);
    let mut item = match id.string() {
        Some(name) => nbt::text(&name[..name.len().min(256)]),
        None => format!("numeric:{}", id.int()?),
    };
    if !item.contains(':') {
        item.insert_str(0, "minecraft:");
    }
    let renamed = damage.int().and_then(|damage| numeric::item(&item, damage));
    let is_worn = renamed.is_none() && damage.int().is_some_and(|damage| damage != 0);
    Some(Stack {
        slot: slot.int().unwrap_or(0) as u8,
        count: count.or(old_count).int().unwrap_or(1).try_into().ok().filter(|&count| count > 0)?,
        has_data: is_worn || data.or(components).entries().any(|(_, tag)| tag.int() != Some(0)),
        item: renamed.map_or(item, str::to_owned),
    })
}

fn lines_of<'a>(lines: impl Iterator<Item = Tag<'a>>, has_json: bool) -> String {
    let line = |tag: Tag<'_>| {
        let mut line = String::new();
        // Until 1.21.5 a line is JSON, unless it is from before 1.8; since, it is text or NBT.
        let json = tag.string().filter(|_| has_json).map(nbt::text);
        let parse = |text: String| {
            serde_json::from_str(&text).ok().or_else(|| loose_json::component(&text))
        };
        match json.and_then(parse) {
            Some(json @ (Value::String(_) | Value::Object(_))) => add_json(&json, &mut line),
            Some(Value::Null) => {}
            Some(Value::Array(parts)) if parts.iter().all(|p| p.is_string() || p.is_object()) => {
                parts.iter().for_each(|part| add_json(part, &mut line));
            }
            _ => add_nbt(tag, &mut line, 0),
        }
        // A section sign and the letter after it are a style.
        let mut parts = line.split('§');
        let plain = parts.next().unwrap_or("").chars();
        let letters = plain.chain(parts.flat_map(|part| part.chars().skip(1)));
        letters.filter(|letter| !letter.is_control()).take(MAX_LINE_BYTES / 4).collect()
    };
    Vec::<String>::from_iter(lines.take(4).map(line)).join("\n").trim_matches('\n').to_owned()
}

fn add_json(component: &Value, line: &mut String) {
    match component {
        Value::String(text) => *line += text,
        Value::Array(parts) => parts.iter().for_each(|part| add_json(part, line)),
        Value::Object(keys) => {
            let own = ["text", "fallback", "translate"].iter().find_map(|key| keys.get(*key));
            own.into_iter().chain(keys.get("extra")).for_each(|part| add_json(part, line));
        }
        Value::Null => {}
        other => *line += &other.to_string(),
    }
}

fn add_nbt(component: Tag<'_>, line: &mut String, depth: usize) {
    if !component.exists() || depth > 16 || line.len() > MAX_LINE_BYTES {
        return;
    }
    line.extend(component.string().map(nbt::text));
    let [wrapped, text, fallback, key, extra] =
        component.fields(["", "text", "fallback", "translate", "extra"]);
    for part in [wrapped.or(text).or(fallback).or(key), extra].into_iter().chain(component.items())
    {
        add_nbt(part, line, depth + 1);
    }
}
