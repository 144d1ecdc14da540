//! Luanti's content ids and ours, and what each node means to light and liquids.

use std::sync::Arc;

use voxherd::{Edit, NodeId};

const IDS: usize = 1 << 16;

/// What a node is to Luanti's liquids.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Flow {
    #[default]
    Blocks,
    Floods,
    Source,
    Flowing,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Kind {
    /// Equal for nodes that light cannot tell apart.
    pub(crate) optics: u8,
    pub(crate) flow: Flow,
}

pub(crate) struct Nodes {
    /// By content id.
    ids: Arc<Vec<NodeId>>,
    /// By content id; `None` for one that Lua has not named yet.
    kinds: Vec<Option<Kind>>,
    /// By our id.
    contents: Vec<u16>,
}

impl Flow {
    pub(crate) fn is_liquid(self) -> bool {
        matches!(self, Flow::Source | Flow::Flowing)
    }
}

impl Kind {
    const LIGHT: u8 = 16;
    const SUN: u8 = 32;

    pub(crate) fn passes_light(self) -> bool {
        self.optics & Kind::LIGHT != 0
    }

    pub(crate) fn passes_sun(self) -> bool {
        self.optics & Kind::SUN != 0
    }

    pub(crate) fn differs_only_in_sun(self, other: Kind) -> bool {
        self.optics ^ other.optics == Kind::SUN
    }
}

impl Default for Nodes {
    fn default() -> Nodes {
        Nodes {
            ids: Arc::new(vec![NodeId::IGNORE; IDS]),
            kinds: vec![None; IDS],
            contents: vec![0; IDS],
        }
    }
}

impl Nodes {
    pub(crate) fn add(&mut self, content: u16, node: NodeId, kind: Kind) {
        Arc::make_mut(&mut self.ids)[usize::from(content)] = node;
        self.kinds[usize::from(content)] = Some(kind);
        self.contents[usize::from(node.0)] = content;
    }

    /// Our id for each content id.
    pub(crate) fn table(&self) -> Arc<Vec<NodeId>> {
        Arc::clone(&self.ids)
    }

    pub(crate) fn id(&self, content: u16) -> Option<NodeId> {
        self.kinds[usize::from(content)].map(|_| self.ids[usize::from(content)])
    }

    pub(crate) fn content(&self, node: NodeId) -> u16 {
        self.contents[usize::from(node.0)]
    }

    /// What a cell is before an edit, and after it.
    pub(crate) fn kinds(&self, edit: &Edit) -> [Kind; 2] {
        [edit.old, edit.new].map(|cell| self.kind(self.content(cell.node)))
    }

    /// An unknown node is an opaque solid, as in Luanti.
    pub(crate) fn kind(&self, content: u16) -> Kind {
        self.kinds[usize::from(content)].unwrap_or_default()
    }
}
