//! The game's nodes, and rules for it.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use serde_json::json;
use voxherd::tools::{FinderTools, RulesTools};
use voxherd::{Finder, Rules};
use voxherd_capi::extend::{
    Outcome, VoxherdBytes, VoxherdEngine, VoxherdStatus, VoxherdString, array, bad_argument,
    required, with,
};

use super::{VoxherdLuanti, with_both};
use crate::nodes::{Flow, Kind};

/// Names a content id. `optics` is the light that it gives, plus 16 if it passes light and 32 if it
/// passes sunlight. `flow` is 0 for a solid,
/// 1 for what a liquid floods, 2 for a source and 3 for a flowing liquid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn voxherd_luanti_add_node(
    engine: Option<&mut VoxherdEngine>,
    state: Option<&mut VoxherdLuanti>,
    content: u16,
    name: *const c_char,
    length: usize,
    optics: u8,
    flow: u8,
) -> VoxherdStatus {
    with_both(engine, state, |engine, state| {
        // SAFETY: the header's contract.
        let name = unsafe { array(name.cast::<u8>(), length, "name") }?;
        let flows = [Flow::Blocks, Flow::Floods, Flow::Source, Flow::Flowing];
        let flow = *flows.get(usize::from(flow)).ok_or_else(|| bad_argument("no such flow"))?;
        state.nodes.add(content, engine.world().names().register_met(name)?, Kind { optics, flow });
        Ok(())
    })
}

fn read(source: &VoxherdString, is_path: bool) -> Outcome<Rules> {
    let source = source.get("the text of the rules")?;
    Ok(if is_path { Rules::load(source) } else { Rules::parse(source) }?)
}

/// Finds the mistakes of a rule file that need no game to see. Lends JSON with its tags and finders.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_luanti_check_rules(
    engine: Option<&mut VoxherdEngine>,
    source: VoxherdString,
    is_path: bool,
    outline: Option<&mut MaybeUninit<VoxherdBytes>>,
) -> VoxherdStatus {
    with(engine, |handle| {
        let rules = read(&source, is_path)?;
        let finder = |finder: &Finder| {
            let [biomes, decorations, add, remove] = finder.lists();
            json!({ "biomes": biomes, "decorations": decorations, "add": add, "remove": remove })
        };
        let finders = Vec::from_iter(rules.finders().iter().map(finder));
        let text = json!({ "tags": rules.own_tags(), "finders": finders }).to_string();
        required(outline, "outline")?.write(handle.lend(text));
        Ok(())
    })
}

/// As `voxherd_add_rules`. An alias stands for its node, as everywhere in Luanti.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_luanti_add_rules(
    engine: Option<&mut VoxherdEngine>,
    state: Option<&mut VoxherdLuanti>,
    source: VoxherdString,
    is_path: bool,
) -> VoxherdStatus {
    with_both(engine, state, |engine, state| {
        let rules = read(&source, is_path)?.without_aliases(engine.world().node_defs());
        engine.add_rules(&rules)?;
        state.periodic.extend(rules.periodic_workers().map(str::to_owned));
        Ok(())
    })
}
