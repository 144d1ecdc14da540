//! Finds the nodes that a job misses because the map has them under an old name.
//!
//! Luanti reads an alias as its node, and stores the new name only when it saves the block again.

use voxherd::Name;
use voxherd::tools::NodeDefsTools;

use super::Game;
use crate::Warning;

impl Game {
    /// A warning for each of the `stored` names that is not wanted, while the node that it stands
    /// for is.
    pub fn missed_aliases(
        &self,
        stored: impl IntoIterator<Item = Name>,
        is_wanted: impl Fn(&Name) -> bool,
    ) -> Vec<Warning> {
        if self.check_is_known().is_err() {
            return Vec::new();
        }
        let missed = |alias: Name| {
            let node = Name::from(self.defs().resolve(alias.as_bytes())?);
            (node != alias && is_wanted(&node) && !is_wanted(&alias)).then_some((alias, node))
        };
        let mut missed = Vec::from_iter(stored.into_iter().filter_map(missed));
        missed.sort();
        missed.dedup();
        let warning = |(alias, node): &(Name, Name)| Warning::StoredAsAlias {
            alias: alias.into(),
            node: node.into(),
        };
        missed.iter().map(warning).collect()
    }
}
