//! Turns a worker's names into ids, for one world's name table.

use std::collections::BTreeSet;
use std::sync::Arc;

use voxherd_kernels::mix;
use voxherd_storage::{Leaf, Name, NameTable, NodeId};

use super::id_cache::IdCache;
use super::moves::Moves;
use super::odds::Scaler;
use super::probe::Probe;
use super::{Author, ExecError, Reach};
use crate::rules::{Factor, Matcher, Unmatched};
use crate::{Rules, Scale, Worker};

/// A checked worker, ready to run. Use it with one name table only: it remembers ids.
#[derive(Debug)]
pub struct CompiledWorker {
    spec: Worker,
    pub(crate) author: Arc<Author>,
    sources: Matcher,
    targets: IdCache,
    /// Apart from `targets`, which also tells which nodes the worker has met.
    is_source: IdCache,
    pub(super) probes: Vec<Probe>,
    /// With the factors that are the same in every cell.
    chance: f64,
    pub(super) scalers: Vec<Scaler>,
    pub(super) moves: Option<Box<Moves>>,
    pub(super) name_key: u64,
    reach: Reach,
}

/// What becomes of a node that a source matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Target {
    Id(u16),
    /// Another node, which has no id until it is written.
    Unregistered,
}

/// A leaf's ids that a source matches, in rising order, each with its target.
pub(super) type Pairs = Vec<(u16, Target)>;

const NO_MATCH: u32 = 1 << 16;
const UNREGISTERED: u32 = NO_MATCH + 1;

impl CompiledWorker {
    /// Compiles a worker of `rules`, which must have passed [`Rules::check`]. It keeps the
    /// parameters as they are now.
    pub fn new(worker: &Worker, rules: &Rules) -> CompiledWorker {
        let replaced = worker.replace.iter().map(|(from, to)| (from.clone(), Some(to.clone())));
        let pairs = replaced.chain(worker.find.iter().map(|name| (name.clone(), None))).collect();
        let naming = rules.naming(worker);
        let author = Arc::new(Author::of(worker));
        let probes = Probe::all(&worker.tests, naming);
        let (mut chance, mut scalers) = (worker.chance, Vec::new());
        for scale in worker.scales.iter().filter(|scale| rules.meets(&scale.enabled_when)) {
            match scale {
                Scale { by: Factor::Number(by), tests, .. } if tests.is_empty() => chance *= by,
                _ => scalers.push(Scaler::new(scale, naming)),
            }
        }
        let compile = |moves| Box::new(Moves::new(moves, worker, &author, rules));
        let moves = worker.moves.as_ref().map(compile);
        let tests = Reach::of(probes.iter().chain(scalers.iter().flat_map(Scaler::probes)));
        let reach = moves.as_ref().map_or(tests, |moves| moves.reach(tests));
        CompiledWorker {
            spec: worker.clone(),
            author,
            sources: Matcher::new(pairs, naming),
            targets: IdCache::new(),
            is_source: IdCache::new(),
            probes,
            chance,
            scalers,
            moves,
            name_key: worker.name.bytes().fold(0, |key, byte| mix(key, byte.into())),
            reach,
        }
    }

    /// The worker as it was written.
    pub fn spec(&self) -> &Worker {
        &self.spec
    }

    /// Its chance before the factors that differ from cell to cell. It may be over 1.
    pub fn chance(&self) -> f64 {
        self.chance
    }

    /// Whether it changes cells in pairs, and so may write one cell beyond those that it visits.
    pub fn is_move(&self) -> bool {
        self.moves.is_some()
    }

    /// Whether it can move a cell up or down.
    pub fn moves_vertically(&self) -> bool {
        self.moves.iter().flat_map(|moves| &moves.sides).any(|side| side[1] != 0)
    }

    /// How far from a cell the cells are that decide what becomes of it.
    pub fn reach(&self) -> Reach {
        self.reach
    }

    /// Whether light may decide what becomes of a cell.
    pub fn may_read_light(&self) -> bool {
        self.probes.iter().any(Probe::reads_light) || !self.scalers.is_empty() || self.is_move()
    }

    /// How far beyond the cells that it visits it reads: with a move, to the tests of a taker.
    pub(crate) fn margin(&self) -> Reach {
        let at_most_two = |cells: [u32; 3]| cells.map(|cells| cells.min(2));
        Reach { low: at_most_two(self.reach.low), high: at_most_two(self.reach.high) }
    }

    /// Whether all it does is give every cell of a node another node, wherever the cell is.
    pub fn is_plain_rename(&self) -> bool {
        let spec = &self.spec;
        spec.tests.is_empty()
            && self.chance >= 1.0
            && self.scalers.is_empty()
            && !self.is_move()
            && !spec.relight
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
        self.unmatched(names).iter().map(|source| source.describe("node")).collect()
    }

    /// Whether a source matches this name. Asking is not meeting the node.
    pub fn has_source_for(&self, node: &Name) -> bool {
        self.sources.matches(node)
    }

    /// As [`CompiledWorker::has_source_for`], by id.
    pub(super) fn is_source(&self, node: NodeId, names: &NameTable) -> bool {
        let decide = || names.name(node).is_some_and(|name| self.has_source_for(&name));
        self.is_source.holds(node.0, decide)
    }

    /// The nodes that the worker has met.
    pub fn met(&self, names: &NameTable) -> Vec<Name> {
        self.targets.ids().filter_map(|id| names.name(NodeId(id))).collect()
    }

    /// The sources that matched none of the nodes that the worker has met.
    pub fn unmatched(&self, names: &NameTable) -> Vec<Unmatched> {
        if self.spec.may_match_nothing {
            return Vec::new();
        }
        let met = self.met(names);
        let mut unmatched = Unmatched::all(&self.sources, &met, Some(&self.spec.name));
        // Takers are only looked for near a cell that could move.
        let takers = self.moves.iter().filter(|moves| moves.takers.targets.ids().next().is_some());
        unmatched.extend(takers.flat_map(|moves| moves.takers.unmatched(names)));
        unmatched
    }

    /// The nodes that it has had to turn others into, sorted.
    pub fn targets_met(&self, names: &NameTable) -> Vec<Name> {
        let tables = [self].into_iter().chain(self.moves.iter().map(|moves| &moves.takers));
        let targets = tables.flat_map(|table| {
            let target = |id| u16::try_from(table.targets.get(id)?).ok().filter(|&to| to != id);
            table.targets.ids().filter_map(target)
        });
        Vec::from_iter(BTreeSet::from_iter(targets.filter_map(|id| names.name(NodeId(id)))))
    }

    pub(super) fn pairs(&self, leaf: &Leaf, names: &NameTable) -> Result<Pairs, ExecError> {
        let mut pairs = Vec::new();
        for &id in leaf.summary() {
            pairs.extend(self.target(id, names)?.map(|target| (id, target)));
        }
        Ok(pairs)
    }

    #[inline]
    fn target(&self, id: u16, names: &NameTable) -> Result<Option<Target>, ExecError> {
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
