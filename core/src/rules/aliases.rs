//! Rules for a running game, in which no cell holds a node under its alias.

use voxherd_storage::Name;

use super::{Rules, Test};
use crate::NodeDefs;

impl Rules {
    /// The same rules, with each name that is an alias replaced by the node that it stands for.
    #[must_use]
    pub fn without_aliases(mut self, defs: &NodeDefs) -> Rules {
        let mut names = Vec::from_iter(self.groups.own.values_mut().flatten());
        for worker in &mut self.workers {
            let mut pairs = Vec::from_iter(&mut worker.replace);
            let mut tests = Vec::from_iter(&mut worker.tests);
            tests.extend(worker.scales.iter_mut().flat_map(|scale| &mut scale.tests));
            if let Some(moves) = &mut worker.moves {
                pairs.extend(&mut moves.replace);
                tests.extend(moves.to.iter_mut().flat_map(|choice| &mut choice.tests));
            }
            names.extend(&mut worker.find);
            names.extend(pairs.into_iter().flat_map(|(source, target)| [source, target]));
            names.extend(tests.into_iter().flat_map(names_of));
        }
        for name in names {
            if let Some(node) = defs.resolve(name.as_bytes()) {
                *name = node.into();
            }
        }
        self
    }
}

fn names_of(test: &mut Test) -> impl Iterator<Item = &mut Name> {
    [&mut test.is, &mut test.is_not].into_iter().flatten().flatten()
}
