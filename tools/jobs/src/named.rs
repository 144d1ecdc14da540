//! The names that a user gave: names, patterns, `group:NAME`, and all that the game lacks.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use voxherd::tools::{NodeSet, UnmatchedTools, nearest};
use voxherd::{Name, NameTable, Simd, Unmatched};
use voxherd_worlds::game::{Game, Items};
use voxherd_worlds::seam::{Names, SavedWorld};
use voxherd_worlds::{Cube, Job, JobError, Warning, block_of, census};

/// What names are of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Nodes.
    Node,
    /// The items of stacks.
    Item,
    /// Objects.
    Object,
}

/// Which things of some kind are wanted.
#[derive(Clone, Copy, Debug, Default)]
pub struct Selection<'a> {
    /// Names, patterns and groups. An empty list stands for everything.
    pub names: &'a [Name],
    /// Only those of them that the game does not define.
    pub unknown: bool,
}

#[derive(Debug, thiserror::Error)]
enum SelectionError {
    #[error("no {kind} of the game is in the group {group:?}{hint}")]
    EmptyGroup { kind: &'static str, group: Name, hint: String },
}

voxherd_worlds::particular_errors!(SelectionError);

/// A selection, ready to be asked.
pub(crate) struct Named {
    /// `None` is everything.
    set: Option<NodeSet>,
    /// The members of each group that was named.
    groups: BTreeMap<Name, BTreeSet<Name>>,
    /// What the game defines, if that is left out.
    defined: Option<Defined>,
    /// Whether a name with no properties stands for every state of its block.
    matches_states: bool,
    met: NameTable,
}

/// The things of one kind that a game has.
struct Defined {
    /// The groups of each.
    groups: BTreeMap<Name, Vec<String>>,
    /// Whether they are only Minetest Game's, for lack of the world's own.
    is_built_in: bool,
}

impl Kind {
    /// One of them, in a sentence.
    pub fn noun(self) -> &'static str {
        match self {
            Kind::Node => "node",
            Kind::Item => "item",
            Kind::Object => "object",
        }
    }
}

impl Selection<'_> {
    /// These names, known or not.
    pub fn of(names: &[Name]) -> Selection<'_> {
        Selection { names, unknown: false }
    }
}

impl Defined {
    fn of(
        world: &dyn SavedWorld,
        job: &Job,
        kind: Kind,
        warnings: &mut Vec<Warning>,
    ) -> Result<Defined, JobError> {
        let job = &job.for_world(world)?;
        let game = world.own_game(&job.game)?;
        // Minecraft's names are all unknown, and listing them does no harm.
        if !matches!(game, Game::Minecraft) {
            game.check_is_known()?;
        }
        let is_built_in = matches!(game, Game::BuiltIn { .. } | Game::Minecraft);
        if !is_built_in {
            job.warn_all(warnings, job.doubt_of_definitions(world)?)?;
        }
        let items = || {
            let beside_nodes = job.nodes.as_deref().and_then(Path::parent).map(Path::to_owned);
            match beside_nodes.or_else(|| world.items_folder()) {
                Some(folder) if !is_built_in => Items::load(&folder),
                _ => Ok(Items::built_in()),
            }
        };
        let groups = match kind {
            Kind::Node => {
                let nodes =
                    game.defs().iter().map(|(name, def)| (name.clone(), def.groups.clone()));
                // Definitions from an older mod, or written by hand, come without that list.
                let converted = items().map_or(Vec::new(), |it| it.converted);
                let others = converted.iter().map(String::as_str).chain(["air", "ignore"]);
                others.map(|name| (name.into(), Vec::new())).chain(nodes).collect()
            }
            Kind::Item => {
                items()?.items.into_iter().map(|(name, its)| (name.into(), its)).collect()
            }
            Kind::Object => {
                items()?.objects.into_iter().map(|name| (name.into(), vec![])).collect()
            }
        };
        Ok(Defined { groups, is_built_in })
    }

    fn members(&self, group: &[u8], kind: Kind) -> Result<Vec<Name>, SelectionError> {
        let is_member = |groups: &[String]| groups.iter().any(|own| own.as_bytes() == group);
        let members = self.groups.iter().filter(|(_, groups)| is_member(groups));
        let members = Vec::from_iter(members.map(|(name, _)| name.clone()));
        if members.is_empty() {
            let group = Name::from(group);
            let near =
                nearest(&group.to_text(), BTreeSet::from_iter(self.groups.values().flatten()));
            let hint = near.map(|near| format!("; the nearest is {near:?}")).unwrap_or_default();
            return Err(SelectionError::EmptyGroup { kind: kind.noun(), group, hint });
        }
        Ok(members)
    }
}

impl Named {
    /// Names and patterns alone.
    pub(crate) fn new(names: &[Name]) -> Named {
        let set = (!names.is_empty()).then(|| NodeSet::new(names));
        Named {
            set,
            groups: BTreeMap::new(),
            defined: None,
            matches_states: false,
            met: NameTable::default(),
        }
    }

    /// Reads the game's definitions if the selection needs them.
    pub(crate) fn select(
        world: &dyn SavedWorld,
        job: &Job,
        kind: Kind,
        selection: Selection<'_>,
        warnings: &mut Vec<Warning>,
    ) -> Result<Named, JobError> {
        let group_of = |name: &Name| name.as_bytes().strip_prefix(b"group:").map(<[u8]>::to_vec);
        let groups = Vec::from_iter(selection.names.iter().filter_map(group_of));
        if groups.is_empty() && !selection.unknown {
            return Ok(Named::new(selection.names));
        }
        if kind == Kind::Object && !groups.is_empty() {
            return Err(JobError::Usage(
                "objects have no groups; use a pattern such as 'mobs_monster:*'",
            ));
        }
        let defined = Defined::of(world, job, kind, warnings)?;
        if defined.is_built_in && !groups.is_empty() {
            job.for_world(world)?.check_game(world, warnings)?;
        }
        let mut members = BTreeMap::new();
        for group in groups {
            let name = Name::from(&[b"group:", &group[..]].concat());
            members.insert(name, BTreeSet::from_iter(defined.members(&group, kind)?));
        }
        let plain =
            Vec::from_iter(selection.names.iter().filter(|it| group_of(it).is_none()).cloned());
        Ok(Named {
            set: (!selection.names.is_empty()).then(|| NodeSet::new(&plain)),
            groups: members,
            defined: selection.unknown.then_some(defined),
            matches_states: false,
            met: NameTable::default(),
        })
    }

    /// As [`Named::select`], for the nodes of a job that changes the world.
    pub(crate) fn to_edit(
        world: &dyn SavedWorld,
        job: &Job,
        selection: Selection<'_>,
        warnings: &mut Vec<Warning>,
    ) -> Result<Named, JobError> {
        let matches_states = world.format().facts().names == Names::States;
        if matches_states
            && (selection.unknown
                || selection.names.iter().any(|it| it.as_bytes().starts_with(b"group:")))
        {
            world.own_game(&job.for_world(world)?.game)?.check_is_known()?;
        }
        Ok(Named { matches_states, ..Named::select(world, job, Kind::Node, selection, warnings)? })
    }

    pub(crate) fn is_everything(&self) -> bool {
        self.set.is_none() && self.defined.is_none()
    }

    /// What has no name is only part of everything.
    pub(crate) fn has(&self, name: Option<&[u8]>) -> Result<bool, JobError> {
        let Some(name) = name else { return Ok(self.is_everything()) };
        let is_named = match &self.set {
            Some(set) => {
                let block = if self.matches_states { block_of(name) } else { name };
                // Both are tried, so that no name that matches counts as unmatched.
                let is_state = set.contains(self.met.register(name)?, &self.met);
                let is_block = block != name && set.contains(self.met.register(block)?, &self.met);
                is_state || is_block || self.groups.values().any(|members| members.contains(name))
            }
            None => true,
        };
        Ok(is_named
            && self.defined.as_ref().is_none_or(|defined| !defined.groups.contains_key(name)))
    }

    /// Whether any cell holds one of these nodes. Every node is tried, so that none is unmatched.
    pub(crate) fn is_in(&self, simd: Simd, cubes: &[Cube]) -> Result<bool, JobError> {
        let mut holds = false;
        for cube in cubes {
            holds |= self.ids_in(simd, cube)?.contains(&true);
        }
        Ok(holds)
    }

    /// For each of a cube's ids, whether some cell holds it and it is one of these nodes.
    pub(crate) fn ids_in(&self, simd: Simd, cube: &Cube) -> Result<Vec<bool>, JobError> {
        let counted = census::counts(simd, cube).into_iter().zip(&cube.names);
        counted.map(|(cells, name)| Ok(cells > 0 && self.has(Some(name.as_bytes()))?)).collect()
    }

    /// A warning for each node that is one of these, and that was met under an old name.
    pub(crate) fn missed_aliases(&self, world: &dyn SavedWorld, job: &Job) -> Vec<Warning> {
        let Some(set) = &self.set else { return Vec::new() };
        job.missed_aliases(world, self.met.to_vec(), |node| set.contains_name(node))
    }

    /// A warning for each name that matched none of the things of this `kind` that it was tried on.
    pub(crate) fn unmatched(&self, kind: &str) -> Vec<Warning> {
        let Some(set) = &self.set else { return Vec::new() };
        let met = self.met.to_vec();
        let unmet = self.groups.iter().filter(|(_, its)| !met.iter().any(|it| its.contains(it)));
        let mut all = set.unmatched(&self.met);
        for unmatched in &mut all {
            let source = unmatched.source.as_bytes();
            if met.iter().any(|name| block_of(name.as_bytes()) == source) {
                unmatched.nearest = Some(Name::from(&[source, b"*"].concat()));
            }
        }
        all.extend(unmet.map(|(group, _)| Unmatched::new(None, group.clone(), None)));
        Warning::unmatched(all, kind)
    }

    /// How far a list of unknown things can be trusted, if not fully.
    pub(crate) fn doubt_of_unknown(&self, has_found_any: bool) -> Option<Warning> {
        self.defined.as_ref().filter(|defined| defined.is_built_in)?;
        Some(if has_found_any { Warning::OnlyBuiltInNodes } else { Warning::AllClearIsUnsure })
    }
}
