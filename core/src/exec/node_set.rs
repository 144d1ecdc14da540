//! A set of nodes that is given by names, and asked by ids.

use voxherd_storage::{Name, NameTable, NodeId};

use super::id_cache::IdCache;
use crate::rules::{Groups, Matcher, Naming, Unmatched};

/// The nodes that a list of names, groups and patterns stands for, in one name table.
#[derive(Debug)]
pub struct NodeSet {
    matcher: Matcher,
    answers: IdCache,
}

impl NodeSet {
    /// The set of these names and patterns.
    pub fn new(names: &[Name]) -> NodeSet {
        let naming = Naming { groups: &Groups::default(), match_states: false };
        NodeSet { matcher: Matcher::of_names(names, naming), answers: IdCache::new() }
    }

    /// Whether `node` is in the set. `ignore` never is.
    #[inline]
    pub fn contains(&self, node: NodeId, names: &NameTable) -> bool {
        let decide = || names.name(node).is_some_and(|name| self.contains_name(&name));
        self.answers.holds(node.0, decide)
    }

    /// Whether the set has a node of this name. [`NodeSet::unmatched`] does not count that as asking.
    pub fn contains_name(&self, node: &Name) -> bool {
        self.matcher.matches(node)
    }

    /// The names that matched none of the nodes that the set was asked about.
    pub fn unmatched(&self, names: &NameTable) -> Vec<Unmatched> {
        let met: Vec<Name> = self.answers.ids().filter_map(|id| names.name(NodeId(id))).collect();
        Unmatched::all(&self.matcher, &met, None)
    }
}
