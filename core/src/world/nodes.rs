//! Node definitions: what side masks, light and rules need to know about a node.

use std::collections::BTreeMap;

use voxherd_storage::codec::{Reader, Writer};
use voxherd_storage::store::StoreError;

use super::Faces;
use crate::Name;

/// The value that a store keeps its definitions in.
pub(super) const VALUE: &str = "voxherd/nodes";

/// What one node is like. The default is an opaque cube, as an undefined node is.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NodeDef {
    /// It has no faces to draw, like air.
    pub empty: bool,
    /// The faces that cover a neighbour's.
    pub solid_faces: Faces,
    /// It can be seen through, so it hides only the faces of its own transparency group.
    pub transparent: bool,
    /// Transparent nodes of one group hide each other's faces, as water does.
    pub transparency_group: Option<String>,
    /// Light spreads through it.
    pub passes_light: bool,
    /// Sunlight falls through it undimmed.
    pub passes_sunlight: bool,
    /// The light that it gives, from 0 to 15. Only the sun gives 15, so relighting takes that as 14.
    pub light_source: u8,
    /// The game's groups that it is in, which rules name as `group:NAME`.
    pub groups: Vec<String>,
    /// What its param2 means, as Luanti calls that, such as `facedir`. A rotated copy goes by it.
    pub paramtype2: Option<String>,
}

impl Default for NodeDef {
    fn default() -> NodeDef {
        NodeDef::cube()
    }
}

impl NodeDef {
    /// An opaque cube.
    pub const fn cube() -> NodeDef {
        NodeDef {
            empty: false,
            solid_faces: Faces::ALL,
            transparent: false,
            transparency_group: None,
            passes_light: false,
            passes_sunlight: false,
            light_source: 0,
            groups: Vec::new(),
            paramtype2: None,
        }
    }

    /// Nothing, like air.
    pub const fn empty() -> NodeDef {
        let mut def = NodeDef::cube();
        (def.empty, def.solid_faces) = (true, Faces::NONE);
        (def.passes_light, def.passes_sunlight) = (true, true);
        def
    }

    /// An opaque shape that fills only some faces, like a slab or a plant.
    pub fn partial(solid_faces: Faces) -> NodeDef {
        NodeDef { solid_faces, ..NodeDef::cube() }
    }

    /// Makes the node transparent, in a group or in none.
    pub fn transparent(self, group: Option<&str>) -> NodeDef {
        NodeDef { transparent: true, transparency_group: group.map(str::to_owned), ..self }
    }

    /// Says whether light spreads through the node, and whether sunlight falls through undimmed.
    pub fn passes_light(self, passes_light: bool, passes_sunlight: bool) -> NodeDef {
        NodeDef { passes_light, passes_sunlight, ..self }
    }

    /// Makes the node give light, at most 15.
    pub fn light_source(self, level: u8) -> NodeDef {
        NodeDef { light_source: level.min(15), ..self }
    }

    /// Puts the node in these groups.
    pub fn groups(mut self, groups: impl IntoIterator<Item = impl Into<String>>) -> NodeDef {
        self.groups.extend(groups.into_iter().map(Into::into));
        self
    }
}

/// Definitions by node name. `air` is always empty, and `ignore` hides faces and has none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct NodeDefs {
    nodes: BTreeMap<Name, NodeDef>,
    aliases: BTreeMap<Name, Name>,
}

/// The flag of a stored entry that is an alias.
const ALIAS: u8 = 1 << 5;
/// Ends a ring of aliases.
const MAX_ALIAS_STEPS: usize = 16;

static AIR: NodeDef = NodeDef::empty();

impl NodeDefs {
    /// No definitions.
    pub fn new() -> NodeDefs {
        NodeDefs::default()
    }

    /// Adds a definition, or replaces one.
    #[must_use]
    pub fn define(mut self, name: impl Into<Name>, def: NodeDef) -> NodeDefs {
        self.nodes.insert(name.into(), def);
        self
    }

    /// Makes `name` stand for `node`, as the old name of a renamed node does.
    #[must_use]
    pub fn alias(mut self, name: impl Into<Name>, node: impl Into<Name>) -> NodeDefs {
        self.aliases.insert(name.into(), node.into());
        self
    }

    /// Whether there is no definition.
    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty() && self.aliases.is_empty()
    }

    /// The definition of a node or an alias, if it has one.
    pub fn get(&self, name: impl AsRef<[u8]>) -> Option<&NodeDef> {
        match self.resolve(name.as_ref())? {
            b"air" => Some(&AIR),
            name => self.nodes.get(name),
        }
    }

    /// The defined node that a name stands for: itself, or what its aliases lead to.
    pub(crate) fn resolve<'a>(&'a self, mut name: &'a [u8]) -> Option<&'a [u8]> {
        for _ in 0..MAX_ALIAS_STEPS {
            if name == b"air" || self.nodes.contains_key(name) {
                return Some(name);
            }
            name = self.aliases.get(name)?.as_bytes();
        }
        None
    }

    /// Every definition, sorted by name; then every alias that leads to one.
    pub fn iter(&self) -> impl Iterator<Item = (&Name, &NodeDef)> {
        let aliases = self.aliases.keys().filter(|name| !self.nodes.contains_key(*name));
        self.nodes.iter().chain(aliases.filter_map(|name| Some((name, self.get(name)?))))
    }

    /// For each node its name, and then its fields as one run of bytes, so that a later release can
    /// add to them: `u8` flags (empty, transparent, has a transparency group, passes light, passes
    /// sunlight, is an alias), `u8` solid faces, `u8` light, the transparency group or what the alias
    /// stands for, the groups as one run if there are any or a paramtype2 follows, and the
    /// paramtype2 if it has one.
    pub(super) fn encode(&self) -> Vec<u8> {
        let mut out = Writer::default();
        for (name, def) in &self.nodes {
            let group = def.transparency_group.as_deref();
            let flags = [
                def.empty,
                def.transparent,
                group.is_some(),
                def.passes_light,
                def.passes_sunlight,
            ];
            let flags = flags.iter().rev().fold(0, |bits, &flag| bits << 1 | u8::from(flag));
            let (mut fields, mut groups) = (Writer::default(), Writer::default());
            fields
                .put([flags, def.solid_faces.bits(), def.light_source])
                .bytes(group.unwrap_or(""));
            def.groups.iter().fold(&mut groups, |groups, group| groups.bytes(group));
            if !def.groups.is_empty() || def.paramtype2.is_some() {
                fields.bytes(groups.0);
            }
            def.paramtype2.iter().fold(&mut fields, |fields, kind| fields.bytes(kind));
            out.bytes(name).bytes(fields.0);
        }
        for (name, node) in &self.aliases {
            out.bytes(name).bytes(&Writer::default().put([ALIAS, 0, 0]).bytes(node).0);
        }
        out.0
    }

    pub(super) fn decode(bytes: &[u8]) -> Result<NodeDefs, StoreError> {
        let (mut reader, mut defs) = (Reader(bytes), NodeDefs::new());
        while !reader.is_empty() {
            defs = defs.with_entry(&mut reader).ok_or_else(|| {
                StoreError::damaged("the node definitions", "the record is not valid")
            })?;
        }
        Ok(defs)
    }

    fn with_entry(self, reader: &mut Reader<'_>) -> Option<NodeDefs> {
        let (name, mut fields) = (Name::from(reader.bytes()?), Reader(reader.bytes()?));
        let [flags, solid_faces, light_source] = fields.get::<[u8; 3]>()?;
        if flags & ALIAS != 0 {
            return Some(self.alias(name, fields.bytes()?));
        }
        let [empty, transparent, grouped, passes_light, passes_sunlight] =
            [0, 1, 2, 3, 4].map(|bit| flags >> bit & 1 != 0);
        let transparency_group = Some(fields.text()?.to_owned()).filter(|_| grouped);
        let (mut list, mut groups) = (Reader(fields.bytes().unwrap_or_default()), Vec::new());
        while !list.is_empty() {
            groups.push(list.text()?.to_owned());
        }
        let def = NodeDef {
            empty,
            solid_faces: Faces::from_bits(solid_faces),
            transparent,
            transparency_group,
            passes_light,
            passes_sunlight,
            light_source,
            groups,
            paramtype2: fields.text().map(str::to_owned),
        };
        Some(self.define(name, def))
    }
}
