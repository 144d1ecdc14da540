//! What rules mean in one game, whose groups they can name.

use std::collections::BTreeMap;

use voxherd_storage::Name;

use super::matcher::{GAME_GROUP, stars};
use super::toml_value::Document;
use super::{RuleError, Rules, Worker, check};
use crate::{NameTable, NodeDefs, Snapshot};

impl Rules {
    /// The rules with each `group:NAME` standing for the nodes that `defs` has in it. An unknown
    /// group is a mistake.
    pub(crate) fn for_game(&self, defs: &NodeDefs) -> Result<Rules, RuleError> {
        self.for_nodes(defs, None)
    }

    /// [`Rules::for_nodes`] of a world's own definitions and names.
    pub(crate) fn for_world(&self, world: &Snapshot) -> Result<Rules, RuleError> {
        self.for_nodes(world.node_defs(), Some(world.names()))
    }

    /// As [`Rules::for_game`]. If `names` is closed, a target that it lacks is a mistake too.
    pub(crate) fn for_nodes(
        &self,
        defs: &NodeDefs,
        names: Option<&NameTable>,
    ) -> Result<Rules, RuleError> {
        let mut rules = self.clone();
        rules.groups.game = self.game_groups(defs);
        let mistakes = check::mistakes(&rules, true, names.filter(|names| names.is_closed()));
        match &self.source.0 {
            Some((file, text)) if !mistakes.is_empty() => {
                let document = Document::parse(text)?;
                mistakes.into_iter().for_each(|mistake| document.report_placed(mistake));
                document.finish().map_err(|error| match file {
                    Some(file) => error.in_file(file),
                    None => error,
                })?;
            }
            _ => RuleError::unless_empty(mistakes)?,
        }
        Ok(rules)
    }

    /// The members of each of the game's groups, if the rules name any.
    pub(crate) fn game_groups(&self, defs: &NodeDefs) -> BTreeMap<String, Vec<Name>> {
        let mut groups = BTreeMap::<String, Vec<Name>>::new();
        if self.names_game_groups() {
            // A name that reads as a pattern or a group would stand for others.
            let is_plain = |name: &Name| {
                stars(name) == 0
                    && !["@", GAME_GROUP].iter().any(|p| name.as_bytes().starts_with(p.as_bytes()))
            };
            for (name, def) in defs.iter().filter(|(name, _)| is_plain(name)) {
                for group in &def.groups {
                    groups.entry(format!("{GAME_GROUP}{group}")).or_default().push(name.clone());
                }
            }
        }
        groups
    }

    /// Whether any name is a `group:NAME`.
    pub(crate) fn names_game_groups(&self) -> bool {
        let of_workers = self.workers.iter().flat_map(Worker::matched_names);
        let mut names = of_workers.chain(self.groups.own.values().flatten());
        names.any(|name| name.as_bytes().starts_with(GAME_GROUP.as_bytes()))
    }
}
