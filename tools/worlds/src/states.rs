//! Names of nodes that have properties, such as `minecraft:oak_log[axis=y]`.

use voxherd::Name;

use crate::turn::{Axis, Turn};

/// Each with its step to the east and to the north.
const SIDES: [(&str, [i32; 2]); 4] =
    [("north", [0, 1]), ("east", [1, 0]), ("south", [0, -1]), ("west", [-1, 0])];

/// A property that turns, its default, and how the names of the blocks that have it end.
const DEFAULTS: [(&str, &str, &str); 4] = [
    (
        "facing",
        "north",
        "_stairs door _fence_gate _bed _button wall_sign wall_hanging_sign wall_banner wall_torch _wall_head \
         _wall_skull _wall_fan chest furnace smoker ladder lever piston dispenser dropper repeater comparator anvil \
         lectern loom barrel _glazed_terracotta carved_pumpkin jack_o_lantern campfire stonecutter grindstone :bell \
         beehive bee_nest tripwire_hook chiseled_bookshelf _shelf",
    ),
    ("facing", "south", "observer"),
    ("hinge", "left", "_door"),
    ("shape", "north_south", "rail"),
];

/// The block and the properties of a name such as `minecraft:oak_stairs[facing=north,half=top]`.
pub fn split_state(name: &str) -> (&str, impl Iterator<Item = (&str, &str)> + Clone) {
    let (block, properties) = name.split_once('[').unwrap_or((name, ""));
    let properties = properties.strip_suffix(']').unwrap_or(properties).split(',');
    (block, properties.filter_map(|property| property.split_once('=')))
}

/// A name without its properties.
pub fn block_of(name: &[u8]) -> &[u8] {
    name.split(|&byte| byte == b'[').next().unwrap_or(name)
}

/// The state of the same block, facing as it does after `turn`.
pub fn turned_state(node: &Name, turn: Turn) -> Name {
    let text = node.to_text();
    let (block, properties) = split_state(&text);
    let mut properties = Vec::from_iter(properties);
    // A default state is stored without its properties from 26.3 on, and a rule can write one.
    for (key, value, endings) in DEFAULTS {
        let has_key =
            block.starts_with("minecraft:") && endings.split(' ').any(|it| block.ends_with(it));
        if has_key && properties.iter().all(|(own, _)| *own != key) {
            properties.push((key, value));
        }
    }
    if turn.is_none() || properties.is_empty() {
        return node.clone();
    }
    let turned = properties
        .into_iter()
        .map(|(key, value)| (turned_word(key, turn, false), turned_value(key, value, turn)));
    let mut turned = Vec::from_iter(turned);
    turned.sort();
    let pairs = Vec::from_iter(turned.iter().map(|(key, value)| format!("{key}={value}")));
    format!("{block}[{}]", pairs.join(",")).into()
}

fn turned_value(key: &str, value: &str, turn: Turn) -> String {
    let is_sideways = turn.quarters % 2 == 1;
    match (key, value, value.parse::<u8>()) {
        ("axis", "x", _) if is_sideways => "z".into(),
        ("axis", "z", _) if is_sideways => "x".into(),
        // Sixteenths of a circle, clockwise from the south.
        ("rotation", _, Ok(old @ 0..16)) => {
            let mirrored =
                turn.mirror.map_or(old, |axis| if axis == Axis::X { 16 - old } else { 24 - old });
            ((mirrored + 4 * turn.quarters) % 16).to_string()
        }
        _ => {
            let has_hands = turn.mirror.is_some();
            let mut words =
                Vec::from_iter(value.split('_').map(|word| turned_word(word, turn, has_hands)));
            // A rail names north or south first, and is `north_south` or `east_west` if straight.
            let rank =
                |word: &&str| ["north", "south", "east", "west"].iter().position(|it| it == word);
            if key == "shape" && words.iter().all(|word| rank(word).is_some()) {
                words.sort_by_key(rank);
            }
            words.join("_")
        }
    }
}

fn turned_word(word: &str, turn: Turn, swaps_hands: bool) -> &str {
    let step = SIDES.iter().find(|side| side.0 == word).map(|side| turn.of(side.1));
    match (SIDES.iter().find(|side| Some(side.1) == step), word) {
        (Some(side), _) => side.0,
        (None, "left") if swaps_hands => "right",
        (None, "right") if swaps_hands => "left",
        (None, word) => word,
    }
}
