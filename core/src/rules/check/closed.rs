//! The mistakes that a closed name table shows: targets that it lacks.

use std::collections::BTreeMap;

use voxherd_storage::{Name, NameTable};

use super::Check;
use crate::rules::matcher::stars;
use crate::rules::{Matcher, Mistake};

impl Check<'_> {
    /// Reports one missing target for each source. `matcher` is that of `pairs`.
    pub(super) fn targets(&mut self, pairs: &[(Name, Name)], matcher: &Matcher, names: &NameTable) {
        let is_missing = |target: &Name| names.id(target).is_none();
        let mut missing = BTreeMap::new();
        for (index, (source, target)) in pairs.iter().enumerate() {
            if stars(target) == 0 && target != source && is_missing(target) {
                missing.insert(index, target.clone());
            }
        }
        let nodes = names.to_vec();
        for node in &nodes {
            if let Ok(Some((index, target))) = matcher.winner(node)
                && is_missing(&target)
            {
                missing.entry(index).or_insert(target);
            }
        }
        for (index, target) in missing {
            let known = nodes.iter().map(Name::to_text);
            let mistake = || Mistake::unknown("target", &target.to_text(), known);
            self.key(&pairs[index].0.to_text(), |check| check.report(mistake));
        }
    }
}
