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
