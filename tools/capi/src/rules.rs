//! Node names and definitions, rules and parameters.

use std::mem::MaybeUninit;

use voxherd::{NodeDefs, NodeId, Rules};

use crate::engine::{VoxherdEngine, with};
use crate::pointers::{VoxherdString, required};
use crate::status::{Failure, VoxherdStatus, found};
use crate::types::VoxherdBytes;

/// The id of a node name, which is registered if it is new. An id never changes.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_register_node(
    engine: Option<&mut VoxherdEngine>,
    name: VoxherdString,
    node: Option<&mut MaybeUninit<u16>>,
) -> VoxherdStatus {
    with(engine, |handle| {
        let (name, node) = (name.get("name")?, required(node, "node")?);
        node.write(handle.engine.world().names().register(name)?.0);
        Ok(())
    })
}

/// Gives a node a second name, which rules may use as a target. A Minecraft host gives each block's
/// name to its default state. An alias is not stored.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_alias_node(
    engine: Option<&mut VoxherdEngine>,
    name: VoxherdString,
    node: u16,
) -> VoxherdStatus {
    with(engine, |handle| {
        Ok(handle.engine.world().names().alias(name.get("name")?, NodeId(node))?)
    })
}

/// Refuses every new node name from now on, so that no worker makes a node which the host lacks. A
/// rule with such a target is then a mistake. This is not stored.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_close_names(engine: Option<&mut VoxherdEngine>) -> VoxherdStatus {
    with(engine, |handle| {
        handle.engine.world().names().close();
        Ok(())
    })
}

/// The name of a node id, or `VOXHERD_NONE`. Ids have no gaps, and workers register what they write.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_node_name(
    engine: Option<&mut VoxherdEngine>,
    node: u16,
    name: Option<&mut MaybeUninit<VoxherdBytes>>,
) -> VoxherdStatus {
    with(engine, |handle| {
        let out = required(name, "name")?;
        let name = handle.engine.world().names().name(NodeId(node)).ok_or(Failure::None)?;
        out.write(handle.lend(name.as_bytes()));
        Ok(())
    })
}

/// Replaces all node definitions with those in the text of a nodes file, and recalculates the side
/// masks that they affect.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_set_node_defs(
    engine: Option<&mut VoxherdEngine>,
    toml: VoxherdString,
) -> VoxherdStatus {
    with(engine, |handle| {
        Ok(handle.engine.world_mut().set_node_defs(NodeDefs::parse(toml.get("toml")?)?)?)
    })
}

/// Adds what is in the text of a rule file, all or nothing, from the next tick on. A worker with a
/// known name takes that one's place, and a known parameter keeps its value.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_add_rules(
    engine: Option<&mut VoxherdEngine>,
    toml: VoxherdString,
) -> VoxherdStatus {
    with(engine, |handle| Ok(handle.engine.add_rules(&Rules::parse(toml.get("toml")?)?)?))
}

/// Unregisters a worker, or returns `VOXHERD_NONE`.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_unregister_worker(
    engine: Option<&mut VoxherdEngine>,
    name: VoxherdString,
) -> VoxherdStatus {
    with(engine, |handle| found(handle.engine.unregister(name.get("name")?)))
}

/// Removes the finders that are in the text of a rule file, or returns `VOXHERD_NONE` if the engine
/// has none of them.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_remove_finders(
    engine: Option<&mut VoxherdEngine>,
    toml: VoxherdString,
) -> VoxherdStatus {
    with(engine, |handle| {
        let rules = Rules::parse(toml.get("toml")?)?;
        found(rules.finders().iter().filter(|it| handle.engine.remove_finder(it)).count() > 0)
    })
}

/// What is allowed but probably not meant, a line each: in the rules, and in which chunks are loaded.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_warnings(
    engine: Option<&mut VoxherdEngine>,
    lines: Option<&mut MaybeUninit<VoxherdBytes>>,
) -> VoxherdStatus {
    with(engine, |handle| {
        let warnings = handle.engine.warnings();
        required(lines, "lines")?.write(handle.lend(warnings.join("\n")));
        Ok(())
    })
}

/// The names in the rules that match no registered node, a line each.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_unmatched(
    engine: Option<&mut VoxherdEngine>,
    lines: Option<&mut MaybeUninit<VoxherdBytes>>,
) -> VoxherdStatus {
    with(engine, |handle| {
        let unmatched =
            Vec::from_iter(handle.engine.unmatched().iter().map(|it| it.describe("node")));
        required(lines, "lines")?.write(handle.lend(unmatched.join("\n")));
        Ok(())
    })
}

/// Gives a declared parameter another value, from the next tick on.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_set_param(
    engine: Option<&mut VoxherdEngine>,
    name: VoxherdString,
    value: VoxherdString,
) -> VoxherdStatus {
    with(engine, |handle| Ok(handle.engine.set_param(name.get("name")?, value.get("value")?)?))
}

/// A parameter's value, or `VOXHERD_NONE`.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_param(
    engine: Option<&mut VoxherdEngine>,
    name: VoxherdString,
    value: Option<&mut MaybeUninit<VoxherdBytes>>,
) -> VoxherdStatus {
    with(engine, |handle| {
        let out = required(value, "value")?;
        let value = handle.engine.param(name.get("name")?).ok_or(Failure::None)?.to_owned();
        out.write(handle.lend(value));
        Ok(())
    })
}
