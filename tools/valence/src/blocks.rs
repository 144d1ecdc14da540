//! Minecraft's block states as voxherd's nodes.

use valence::prelude::*;
use voxherd::{Error, NodeDef, NodeDefs, NodeId, World};

/// The ids of each side by those of the other.
pub struct Blocks {
    /// By a state's raw id.
    pub nodes: Vec<NodeId>,
    states: Vec<BlockState>,
}

impl Blocks {
    /// Gives a new world every state, and no room for any other node.
    pub fn register(world: &mut World) -> Result<Blocks, Error> {
        let mut blocks = Blocks { nodes: Vec::new(), states: vec![BlockState::AIR; 1 << 16] };
        let mut defs = NodeDefs::new();
        for state in (0..=BlockState::max_raw()).filter_map(BlockState::from_raw) {
            let name = name(state);
            let node = world.names().register(&name)?;
            blocks.nodes.push(node);
            blocks.states[usize::from(node.0)] = state;
            if state != BlockState::AIR {
                defs = defs.define(name, definition(state));
            }
        }
        for kind in BlockKind::ALL {
            let name = format!("minecraft:{}", kind.to_str());
            world.names().alias(name, blocks.node(kind.to_state()))?;
        }
        world.names().close();
        world.set_node_defs(defs)?;
        Ok(blocks)
    }

    pub fn node(&self, state: BlockState) -> NodeId {
        self.nodes[usize::from(state.to_raw())]
    }

    pub fn state(&self, node: NodeId) -> BlockState {
        self.states[usize::from(node.0)]
    }
}

/// Such as `minecraft:snow[layers=1]`.
fn name(state: BlockState) -> String {
    let kind = state.to_kind();
    let property =
        |&name: &PropName| Some(format!("{}={}", name.to_str(), state.get(name)?.to_str()));
    let properties = Vec::from_iter(kind.props().iter().filter_map(property));
    match &properties[..] {
        _ if state == BlockState::AIR => "air".to_owned(),
        [] => format!("minecraft:{}", kind.to_str()),
        _ => format!("minecraft:{}[{}]", kind.to_str(), properties.join(",")),
    }
}

/// Whether snow falls through a block. Valence shows no light, so that is all that light is for.
pub fn passes_sunlight(state: BlockState) -> bool {
    let is_leaves = state.get(PropName::Persistent).is_some();
    state.to_kind() == BlockKind::Snow || !(state.is_opaque() || is_leaves)
}

fn definition(state: BlockState) -> NodeDef {
    NodeDef::cube().passes_light(passes_sunlight(state), passes_sunlight(state))
}
