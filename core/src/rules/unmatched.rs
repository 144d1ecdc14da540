//! The names in rules that matched no node of a world.

use std::collections::BTreeSet;

use voxherd_storage::Name;

use super::{Matcher, Rules, Spellings};
use crate::NameTable;

/// A name, group or pattern that matched nothing that it was tried on.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unmatched {
    /// The worker that has it, if one does.
    pub worker: Option<String>,
    /// As it was written.
    pub source: Name,
    /// A name that it was tried on, and that is spelled much like it.
    pub nearest: Option<Name>,
}

impl Rules {
    /// Each source, and each name that is found or tested for, which matches none of `names`.
    pub(crate) fn unmatched(&self, names: &NameTable) -> Vec<Unmatched> {
        let nodes = names.to_vec();
        let mut all = Vec::new();
        for worker in self.workers.iter().filter(|worker| !worker.may_match_nothing) {
            let mut seen = BTreeSet::new();
            let own = Vec::from_iter(worker.matched_names().filter(|it| seen.insert(*it)).cloned());
            let matcher = Matcher::of_names(&own, self.naming(worker));
            all.extend(Unmatched::all(&matcher, &nodes, Some(&worker.name)));
        }
        all
    }
}

impl Unmatched {
    /// The sources of `matcher` that match none of `nodes`.
    pub(crate) fn all(matcher: &Matcher, nodes: &[Name], worker: Option<&str>) -> Vec<Unmatched> {
        // Nobody reads a thousand hints.
        const HINTS: usize = 100;
        let matched = BTreeSet::from_iter(nodes.iter().flat_map(|node| matcher.matching(node)));
        let sources = matcher.sources().enumerate().filter(|(index, _)| !matched.contains(index));
        let mut all = Vec::from_iter(sources.map(|(_, source)| Unmatched {
            worker: worker.map(str::to_owned),
            source: source.clone(),
            nearest: None,
        }));
        if !all.is_empty() {
            let known =
                Spellings::new(nodes.iter().filter(|it| **it != "ignore").map(Name::to_text));
            for unmatched in all.iter_mut().take(HINTS) {
                unmatched.nearest = known.nearest(&unmatched.source.to_text()).map(Name::from);
            }
        }
        all
    }

    /// One that was found earlier.
    pub(crate) fn new(worker: Option<String>, source: Name, nearest: Option<Name>) -> Unmatched {
        Unmatched { worker, source, nearest }
    }

    /// A sentence about it. `kind` is what it was tried on, such as `node`.
    pub fn describe(&self, kind: &str) -> String {
        let Unmatched { worker, source, nearest } = self;
        let worker = worker.as_ref().map(|name| format!("worker {name:?}: ")).unwrap_or_default();
        match nearest {
            _ if *source == "ignore" => format!("{worker}\"ignore\" is never matched"),
            Some(near) => {
                format!("{worker}{source:?} matched nothing; the nearest {kind} is {near:?}")
            }
            None => format!("{worker}{source:?} matched nothing"),
        }
    }
}
