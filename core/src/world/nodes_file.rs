//! The file of node definitions that `--nodes` takes.

use std::path::Path;

use voxherd_storage::text;

use super::{Faces, NodeDef, NodeDefs};
use crate::RuleError;
use crate::rules::toml_value::{self, Document, Value};

const FACE_NAMES: [(&str, Faces); 8] = [
    ("-z", Faces::NEG_Z),
    ("+z", Faces::POS_Z),
    ("+x", Faces::POS_X),
    ("-x", Faces::NEG_X),
    ("+y", Faces::POS_Y),
    ("-y", Faces::NEG_Y),
    ("all", Faces::ALL),
    ("none", Faces::NONE),
];

impl NodeDefs {
    /// Reads definitions from TOML. The keys are the fields of [`NodeDef`].
    ///
    /// ```
    /// use voxherd::{Faces, NodeDef, NodeDefs};
    ///
    /// let defs = NodeDefs::parse(r#"
    ///     [nodes]
    ///     "default:glass" = { transparency_group = "glass", passes_sunlight = true }
    ///     "default:snow" = { solid_faces = ["-y"] }
    ///     "default:tree" = { groups = ["tree", "flammable"] }
    ///
    ///     [aliases]
    ///     snow = "default:snow"
    /// "#)?;
    /// assert_eq!(defs.get("snow"), Some(&NodeDef::partial(Faces::NEG_Y)));
    /// # Ok::<(), voxherd::RuleError>(())
    /// ```
    pub fn parse(toml: &str) -> Result<NodeDefs, RuleError> {
        let toml = text::normalise(toml);
        let document = Document::parse(&toml)?;
        let mut file = document.root();
        let (nodes, aliases) = (file.entries("nodes"), file.entries("aliases"));
        drop(file);
        let defs = nodes
            .into_iter()
            .fold(NodeDefs::new(), |defs, node| defs.define(node.key_name(), definition(node)));
        let aliases =
            aliases.into_iter().filter_map(|alias| Some((alias.key_name(), alias.name()?)));
        let defs = aliases.fold(defs, |defs, (name, node)| defs.alias(name, node));
        document.finish().map(|()| defs)
    }

    /// Reads a file of definitions; see [`NodeDefs::parse`].
    pub fn load(path: impl AsRef<Path>) -> Result<NodeDefs, RuleError> {
        toml_value::load(path.as_ref(), NodeDefs::parse)
    }
}

fn definition(table: Value<'_>) -> NodeDef {
    let mut keys = table.fields();
    let mut flag = |key| keys.get(key).and_then(Value::boolean);
    let base = if flag("empty") == Some(true) { NodeDef::empty() } else { NodeDef::cube() };
    let (transparent, passes_light, passes_sunlight) =
        (flag("transparent"), flag("passes_light"), flag("passes_sunlight"));
    let passes_sunlight =
        passes_sunlight.unwrap_or(base.passes_sunlight && passes_light != Some(false));
    let transparency_group = keys.get("transparency_group").and_then(Value::word);
    let faces = |list: Value<'_>| {
        list.items()
            .into_iter()
            .filter_map(|face| face.choice(&FACE_NAMES))
            .fold(Faces::NONE, |a, b| a | b)
    };
    let level = |value: Value<'_>| {
        const KIND: &str = "a whole number from 0 to 15";
        value
            .integer(KIND)
            .and_then(|level: u8| if level <= 15 { Some(level) } else { value.expected(KIND) })
    };
    NodeDef {
        solid_faces: keys.get("solid_faces").map_or(base.solid_faces, faces),
        transparent: transparent.unwrap_or(transparency_group.is_some()),
        transparency_group,
        passes_light: passes_light.unwrap_or(base.passes_light || passes_sunlight),
        passes_sunlight,
        light_source: keys.get("light_source").and_then(level).unwrap_or(0),
        groups: keys.strings("groups"),
        paramtype2: keys.get("paramtype2").and_then(Value::string).map(str::to_owned),
        ..base
    }
}
