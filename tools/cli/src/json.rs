//! The parts of the JSON that all commands share.
//!
//! A key has one type and one meaning wherever it stands, a list's entries are objects, and a field
//! that does not apply is left out, never null. `docs/cli.md` lists every key.

use std::collections::BTreeMap;
use std::fmt::Display;

use serde_json::{Value, json};
use voxherd::Name;
use voxherd_worlds::seam::PlayerSlot;
use voxherd_worlds::{Damaged, Notes};

/// Adds the fields of every command that did its work.
pub(crate) fn add_notes(fields: &mut Value, notes: &Notes) {
    fields["damaged"] = notes.damaged.iter().map(damaged).collect();
    fields["damaged_count"] = notes.damaged_count.into();
    fields["warnings"] =
        notes.warnings.iter().map(|it| json!({ "message": it.to_string() })).collect();
}

pub(crate) fn damaged(block: &Damaged) -> Value {
    let mut entry = json!({
        "block": block.block.to_array(),
        "cell": block.block.corner().to_array(),
        "kind": block.kind(),
        "error": block.error,
    });
    set_some(&mut entry, "leaf", block.leaf.map(|leaf| json!(leaf.grid())));
    entry
}

pub(crate) fn failure(error: impl Display, exit_status: u8) -> Value {
    json!({ "error": error.to_string(), "exit_status": exit_status })
}

/// The value on one line. JSON itself allows the control characters from U+007F on as they are.
pub(crate) fn json_text(value: &Value) -> String {
    let text = value.to_string();
    if text.is_ascii() && !text.contains('\x7f') {
        return text;
    }
    let mut safe = String::with_capacity(text.len());
    for letter in text.chars() {
        if letter.is_control() {
            safe += &format!("\\u{:04x}", u32::from(letter));
        } else {
            safe.push(letter);
        }
    }
    safe
}

pub(crate) fn set_some(fields: &mut Value, key: &str, value: Option<impl Into<Value>>) {
    if let Some(value) = value {
        fields[key] = value.into();
    }
}

/// Game time in seconds. Whole ones have no decimal point.
pub(crate) fn game_time(millis: u64) -> Value {
    if millis.is_multiple_of(1000) {
        (millis / 1000).into()
    } else {
        (millis as f64 / 1000.0).into()
    }
}

/// Counts by name. They are added up, since two names that are not UTF-8 may be spelled alike.
pub(crate) fn by_name(counts: &BTreeMap<Name, u64>) -> Value {
    let mut spelled = BTreeMap::<String, u64>::new();
    counts.iter().for_each(|(name, count)| *spelled.entry(name.to_text()).or_default() += count);
    json!(spelled)
}

/// Luanti's mods count slots from 1.
pub(crate) fn player_slot(slot: &PlayerSlot) -> Value {
    json!({ "player": slot.player.to_text(), "list": slot.list.to_text(), "slot": u64::from(slot.index) + 1 })
}
