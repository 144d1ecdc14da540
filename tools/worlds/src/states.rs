//! Names of nodes that have properties, such as `minecraft:oak_log[axis=y]`.

/// The block and the properties of a name such as `minecraft:oak_stairs[facing=north,half=top]`.
pub fn split_state(name: &str) -> (&str, impl Iterator<Item = (&str, &str)> + Clone) {
    let (block, properties) = name.split_once('[').unwrap_or((name, ""));
    let properties = properties.strip_suffix(']').unwrap_or(properties).split(',');
    (block, properties.filter_map(|property| property.split_once('=')))
}
