//! Turns a worker's names into ids, for one world's name table.

use std::collections::BTreeSet;
use std::ops::Add;

use voxherd_kernels::mix;
use voxherd_storage::{Name, NameTable, NodeId};

use super::ExecError;
use super::id_cache::IdCache;
use super::probe::Probe;
use crate::rules::{Groups, Matcher, nearest};
use crate::{Rules, Worker};

/// A checked worker, ready to run. Use it with one name table only: it remembers ids.
#[derive(Debug)]
pub struct CompiledWorker {
    spec: Worker,
    sources: Matcher,
    targets: IdCache,
    /// Those that read only the cell itself come first, since they cost least.
    pub(super) probes: Vec<Probe>,
    pub(super) name_key: u64,
    reach: Reach,
}

/// How many cells away a worker reads, along x, y and z.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reach {
    /// Towards lower coordinates.
    pub low: [u32; 3],
    /// Towards higher coordinates.
    pub high: [u32; 3],
}

/// What becomes of a node that a source matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Target {
    Id(u16),
    /// Another node, which has no id until it is written.
    Unregistered,
}

const NO_MATCH: u32 = 1 << 16;
const UNREGISTERED: u32 = NO_MATCH + 1;

impl CompiledWorker {
    /// Compiles a worker of `rules`, which must have passed [`Rules::check`].
    pub fn new(worker: &Worker, rules: &Rules) -> CompiledWorker {
        let replaced = worker.replace.iter().map(|(from, to)| (from.clone(), Some(to.clone())));
        let pairs = replaced.chain(worker.find.iter().map(|name| (name.clone(), None))).collect();
        let mut probes: Vec<_> =
            worker.tests.iter().map(|t| Probe::new(t, &rules.groups)).collect();
        probes.sort_by_key(|probe| probe.sides.len());
        let mut reach = Reach::default();
        for offset in probes.iter().flat_map(|probe| &probe.at) {
            for (axis, &step) in offset.iter().enumerate() {
                reach.low[axis] |= u32::from(step < 0);
                reach.high[axis] |= u32::from(step > 0);
            }
        }
        CompiledWorker {
            spec: worker.clone(),
            sources: Matcher::new(pairs, &rules.groups),
            targets: IdCache::new(),
            probes,
            name_key: worker.name.bytes().fold(0, |key, byte| mix(key, byte.into())),
            reach,
        }
    }

    /// The worker as it was written.
    pub fn spec(&self) -> &Worker {
        &self.spec
    }

    /// How far its tests read.
    pub fn reach(&self) -> Reach {
        self.reach
    }

    /// Whether all it does is give every cell of a node another node, wherever the cell is.
    pub fn is_plain_rename(&self) -> bool {
        let spec = &self.spec;
        spec.tests.is_empty()
            && spec.chance == 1.0
            && spec.set_param2.is_none()
            && !spec.clear_metadata
    }

    /// What a cell of `node` becomes if the worker writes it: `node` itself if no source matches.
    pub fn renamed(&self, node: NodeId, names: &NameTable) -> Result<NodeId, ExecError> {
        Ok(match self.target(node.0, names)? {
            None => node,
            Some(Target::Id(id)) => NodeId(id),
            Some(Target::Unregistered) => NodeId(self.register_target(node.0, names)?),
        })
    }

    /// Whether a source matches `node`.
    pub fn matches(&self, node: NodeId, names: &NameTable) -> Result<bool, ExecError> {
        Ok(self.target(node.0, names)?.is_some())
    }

    /// A warning for each source that matched none of the nodes that the worker has met.
    pub fn unmatched_sources(&self, names: &NameTable) -> Vec<String> {
        let met: Vec<Name> = self.targets.ids().filter_map(|id| names.name(NodeId(id))).collect();
        let warn = |warning| format!("worker {:?}: {warning}", self.spec.name);
        unmatched(&self.sources, &met).into_iter().map(warn).collect()
    }

    #[inline]
    pub(super) fn target(&self, id: u16, names: &NameTable) -> Result<Option<Target>, ExecError> {
        let answer = match self.targets.get(id) {
            Some(answer) => answer,
            None => {
                let id_of = |name| names.id(name).map_or(UNREGISTERED, |id| id.0.into());
                let answer = self.target_name(id, names)?.map_or(NO_MATCH, id_of);
                self.targets.set(id, answer);
                answer
            }
        };
        Ok(match answer {
            NO_MATCH => None,
            UNREGISTERED => Some(Target::Unregistered),
            id => Some(Target::Id(id as u16)),
        })
    }

    /// Gives the target of the source `id` an id.
    pub(super) fn register_target(&self, id: u16, names: &NameTable) -> Result<u16, ExecError> {
        let target = match self.target_name(id, names)? {
            Some(name) => names.register(name)?.0,
            None => id,
        };
        self.targets.set(id, target.into());
        Ok(target)
    }

    fn target_name(&self, id: u16, names: &NameTable) -> Result<Option<Name>, ExecError> {
        let target = names.name(NodeId(id)).map_or(Ok(None), |node| self.sources.target(&node));
        target.map_err(|tie| ExecError::Tie { worker: self.spec.name.clone(), tie })
    }
}

impl Add for Reach {
    type Output = Reach;

    /// The reach of one worker after another.
    fn add(self, other: Reach) -> Reach {
        let sum = |a: [u32; 3], b: [u32; 3]| [0, 1, 2].map(|axis| a[axis] + b[axis]);
        Reach { low: sum(self.low, other.low), high: sum(self.high, other.high) }
    }
}

/// The nodes that a list of names, groups and patterns stands for, in one name table.
#[derive(Debug)]
pub struct NodeSet {
    matcher: Matcher,
    answers: IdCache,
}

impl NodeSet {
    /// The set of these names and patterns.
    pub fn new(names: &[Name]) -> NodeSet {
        NodeSet::with_groups(names, &Groups::new())
    }

    pub(super) fn with_groups(names: &[Name], groups: &Groups) -> NodeSet {
        NodeSet { matcher: Matcher::of_names(names, groups), answers: IdCache::new() }
    }

    /// Whether `node` is in the set. `ignore` never is.
    #[inline]
    pub fn contains(&self, node: NodeId, names: &NameTable) -> bool {
        if let Some(answer) = self.answers.get(node.0) {
            return answer != 0;
        }
        let member = names.name(node).is_some_and(|name| self.matcher.matches(&name));
        self.answers.set(node.0, member.into());
        member
    }

    /// A warning for each name that matched none of the nodes that the set was asked about.
    pub fn unmatched(&self, names: &NameTable) -> Vec<String> {
        let met: Vec<Name> = self.answers.ids().filter_map(|id| names.name(NodeId(id))).collect();
        unmatched(&self.matcher, &met)
    }
}

fn unmatched(matcher: &Matcher, nodes: &[Name]) -> Vec<String> {
    // Finding the nearest name is slow, and nobody reads a thousand hints.
    const HINTS: usize = 50;
    let matched: BTreeSet<usize> = nodes.iter().flat_map(|node| matcher.matching(node)).collect();
    let known: Vec<String> =
        nodes.iter().filter(|node| **node != "ignore").map(Name::to_text).collect();
    let sources = matcher.sources().enumerate().filter(|(index, _)| !matched.contains(index));
    let warn = |(nth, (_, source)): (usize, (usize, &Name))| {
        let near = (nth < HINTS).then(|| nearest(&source.to_text(), &known)).flatten();
        match near {
            _ if *source == "ignore" => "\"ignore\" is never matched".to_owned(),
            Some(near) => {
                format!("{source:?} matched nothing; the nearest node is {:?}", Name::from(near))
            }
            None => format!("{source:?} matched nothing"),
        }
    };
    sources.enumerate().map(warn).collect()
}
