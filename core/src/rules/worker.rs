//! A worker: on chunks with these labels, turn these nodes into those, where this holds, this often.

use std::ops::RangeBounds;

use voxherd_storage::Name;

use super::finder::strings;
use super::{At, Conditions, Hooks, Move, Scale, Test};

/// How near to a player a chunk or zone is. Each tier includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Tier {
    /// Near enough to be generated.
    Generated,
    /// Near enough to be kept in memory.
    Loaded,
    /// Near enough to be seen moving.
    Active,
    /// A player is in it.
    Current,
}

/// One rule for changing cells or labelling chunks. Each method is the rule-file key of its name.
#[derive(Clone, Debug, PartialEq)]
pub struct Worker {
    pub(crate) name: String,
    pub(crate) replace: Vec<(Name, Name)>,
    pub(crate) find: Vec<Name>,
    pub(crate) tests: Vec<Test>,
    pub(crate) chance: f64,
    pub(crate) scales: Vec<Scale>,
    pub(crate) moves: Option<Move>,
    pub(crate) set_param2: Option<u8>,
    pub(crate) clear_metadata: bool,
    pub(crate) relight: bool,
    pub(crate) ignore_protection: bool,
    pub(crate) wake_on_change: bool,
    pub(crate) may_match_nothing: bool,
    /// As the rules say that it came with. An engine holds the workers of several.
    pub(crate) match_states: bool,
    pub(crate) enabled_when: Conditions,
    pub(crate) tier: Tier,
    pub(crate) work_every: Option<f64>,
    pub(crate) catch_up: bool,
    pub(crate) needed_labels: Vec<String>,
    pub(crate) has_one_of: Vec<String>,
    pub(crate) none_of: Vec<String>,
    pub(crate) rework_labels: Vec<String>,
    pub(crate) add_labels: Vec<String>,
    pub(crate) remove_labels: Vec<String>,
    pub(crate) not_found_labels: Vec<String>,
    pub(crate) not_found_remove: Vec<String>,
    pub(crate) hooks: Hooks,
}

/// For each list of tags: its builder method, and its place in the lists by key.
macro_rules! tag_lists {
    ($($(#[$doc:meta])* $key:ident,)*) => {
        impl Worker {
            $(
                $(#[$doc])*
                pub fn $key(mut self, tags: impl IntoIterator<Item = impl Into<String>>) -> Worker {
                    self.$key.extend(strings(tags));
                    self
                }
            )*

            pub(super) fn tag_lists(&self) -> impl Iterator<Item = (&'static str, &Vec<String>)> {
                [$((stringify!($key), &self.$key)),*].into_iter()
            }

            pub(super) fn tag_lists_mut(
                &mut self,
            ) -> impl Iterator<Item = (&'static str, &mut Vec<String>)> {
                [$((stringify!($key), &mut self.$key)),*].into_iter()
            }
        }
    };
}

impl Worker {
    /// A worker that does nothing yet. Its name must be unique, and seeds its chance rolls.
    pub fn new(name: impl Into<String>) -> Worker {
        Worker {
            name: name.into(),
            replace: Vec::new(),
            find: Vec::new(),
            tests: Vec::new(),
            chance: 1.0,
            scales: Vec::new(),
            moves: None,
            set_param2: None,
            clear_metadata: false,
            relight: false,
            ignore_protection: false,
            wake_on_change: false,
            may_match_nothing: false,
            match_states: false,
            enabled_when: Vec::new(),
            tier: Tier::Loaded,
            work_every: None,
            catch_up: false,
            needed_labels: Vec::new(),
            has_one_of: Vec::new(),
            none_of: Vec::new(),
            rework_labels: Vec::new(),
            add_labels: Vec::new(),
            remove_labels: Vec::new(),
            not_found_labels: Vec::new(),
            not_found_remove: Vec::new(),
            hooks: Hooks::default(),
        }
    }

    /// The worker's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Turns `source` (a name, `@group` or pattern) into `target`.
    pub fn replace(mut self, source: impl Into<Name>, target: impl Into<Name>) -> Worker {
        self.replace.push((source.into(), target.into()));
        self
    }

    /// Only looks for these nodes, and labels: a scanner. Instead of [`Worker::replace`].
    pub fn find(mut self, names: impl IntoIterator<Item = impl Into<Name>>) -> Worker {
        self.find.extend(names.into_iter().map(Into::into));
        self
    }

    /// Adds a test that must hold; `where` in a rule file.
    pub fn when(mut self, test: Test) -> Worker {
        self.tests.push(test);
        self
    }

    /// The chance for each cell, from 0 to 1.
    pub fn chance(self, chance: f64) -> Worker {
        Worker { chance, ..self }
    }

    /// Multiplies the chance in some cells, or under some parameters.
    pub fn scale_chance(mut self, scale: Scale) -> Worker {
        self.scales.push(scale);
        self
    }

    /// Changes a cell only together with a neighbour; `move` in a rule file.
    pub fn moves(self, moves: Move) -> Worker {
        Worker { moves: Some(moves), ..self }
    }

    /// Recomputes the light around its changes, once, after all workers of the job or batch.
    pub fn relight(self, relight: bool) -> Worker {
        Worker { relight, ..self }
    }

    /// Lets it change the cells that are [protected](crate::Engine::protect).
    pub fn ignore_protection(self, ignore_protection: bool) -> Worker {
        Worker { ignore_protection, ..self }
    }

    /// Makes it due at the next tick near cells that have changed, for as long as it finds something.
    pub fn wake_on_change(self, wake_on_change: bool) -> Worker {
        Worker { wake_on_change, ..self }
    }

    /// Gives matching cells this param2.
    pub fn set_param2(self, param2: u8) -> Worker {
        Worker { set_param2: Some(param2), ..self }
    }

    /// Drops the metadata and timers of cells whose node changed.
    pub fn clear_metadata(self, clear_metadata: bool) -> Worker {
        Worker { clear_metadata, ..self }
    }

    /// Runs only while the parameter has one of these values.
    pub fn enabled_when(
        mut self,
        param: impl Into<String>,
        values: impl IntoIterator<Item = impl Into<String>>,
    ) -> Worker {
        self.enabled_when.push((param.into(), strings(values)));
        self
    }

    /// Runs only on chunks of at least this tier; [`Tier::Loaded`] by default.
    pub fn tier(self, tier: Tier) -> Worker {
        Worker { tier, ..self }
    }

    /// Leaves a chunk alone until this many game seconds have passed.
    pub fn work_every(self, seconds: f64) -> Worker {
        Worker { work_every: Some(seconds), ..self }
    }

    /// Raises the chance so that one late visit does what the missed ones would have done.
    pub fn catch_up(self, catch_up: bool) -> Worker {
        Worker { catch_up, ..self }
    }

    /// Gives no warning when a world lacks the worker's nodes.
    pub fn may_match_nothing(self, may_match_nothing: bool) -> Worker {
        Worker { may_match_nothing, ..self }
    }

    /// Whether it recomputes the light around its changes.
    pub(crate) fn relights(&self) -> bool {
        self.relight
    }

    /// Whether labels decide where the worker runs.
    pub(crate) fn has_label_conditions(&self) -> bool {
        !(self.needed_labels.is_empty() && self.has_one_of.is_empty() && self.none_of.is_empty())
    }

    /// Every test of the worker's.
    pub(crate) fn all_tests(&self) -> impl Iterator<Item = &Test> {
        let of_moves = self.moves.iter().flat_map(|moves| &moves.to).flat_map(|to| &to.tests);
        self.tests.iter().chain(self.scales.iter().flat_map(|scale| &scale.tests)).chain(of_moves)
    }

    /// Every name that is compared with nodes: sources, what it finds, and what it tests for.
    pub(crate) fn matched_names(&self) -> impl Iterator<Item = &Name> {
        let tested = self.all_tests().flat_map(|test| test.is.iter().chain(&test.is_not));
        self.all_pairs().map(|pair| &pair.0).chain(&self.find).chain(tested.flatten())
    }

    /// Every source and target of the worker's.
    pub(crate) fn all_pairs(&self) -> impl Iterator<Item = &(Name, Name)> {
        self.replace.iter().chain(self.moves.iter().flat_map(|moves| &moves.replace))
    }

    /// Whether anything depends on which chunks the worker found something in.
    pub(crate) fn reports_found(&self) -> bool {
        self.writes_labels() || self.hooks.after.is_some() || self.wake_on_change
    }

    /// Whether the worker adds or removes labels.
    pub(crate) fn writes_labels(&self) -> bool {
        [&self.add_labels, &self.remove_labels, &self.not_found_labels, &self.not_found_remove]
            .iter()
            .any(|tags| !tags.is_empty())
    }
}

tag_lists! {
    /// Runs only on chunks that have all of these labels.
    needed_labels,
    /// Runs only on chunks that have one of these labels.
    has_one_of,
    /// Runs only on chunks that have none of these labels.
    none_of,
    /// Measures [`Worker::work_every`] from the oldest of these labels.
    rework_labels,
    /// Adds these labels to a chunk in which the worker found something.
    add_labels,
    /// Removes these labels from a chunk in which the worker found something.
    remove_labels,
    /// Adds these labels to a chunk in which the worker found nothing.
    not_found_labels,
    /// Removes these labels from a chunk in which the worker found nothing.
    not_found_remove,
}

/// The five classic workers. Each returns an ordinary worker, which can be given more keys.
impl Worker {
    /// Turns each source into its target.
    pub fn simple_replacer(
        name: impl Into<String>,
        pairs: impl IntoIterator<Item = (impl Into<Name>, impl Into<Name>)>,
    ) -> Worker {
        let add = |worker: Worker, (source, target)| worker.replace(source, target);
        pairs.into_iter().fold(Worker::new(name), add)
    }

    /// Replaces where the cell's param2 is in the range.
    pub fn param2_aware_replacer(
        name: impl Into<String>,
        pairs: impl IntoIterator<Item = (impl Into<Name>, impl Into<Name>)>,
        param2: impl RangeBounds<u8>,
    ) -> Worker {
        Worker::simple_replacer(name, pairs).when(Test::itself().param2(param2))
    }

    /// Replaces where the day light of the cell above is in the range.
    pub fn light_aware_replacer(
        name: impl Into<String>,
        pairs: impl IntoIterator<Item = (impl Into<Name>, impl Into<Name>)>,
        day_light: impl RangeBounds<u8>,
    ) -> Worker {
        Worker::simple_replacer(name, pairs).when(Test::at(At::Above).day_light(day_light))
    }

    /// Replaces where one of the six face neighbours is one of `neighbours`.
    pub fn neighbour_aware_replacer(
        name: impl Into<String>,
        pairs: impl IntoIterator<Item = (impl Into<Name>, impl Into<Name>)>,
        neighbours: impl IntoIterator<Item = impl Into<Name>>,
    ) -> Worker {
        Worker::simple_replacer(name, pairs).when(Test::at(At::Faces).is(neighbours))
    }

    /// Places `node` in air that is on top of `ground` and whose day light is in the range.
    pub fn light_aware_top_placer(
        name: impl Into<String>,
        node: impl Into<Name>,
        ground: impl IntoIterator<Item = impl Into<Name>>,
        day_light: impl RangeBounds<u8>,
    ) -> Worker {
        Worker::new(name)
            .replace("air", node)
            .when(Test::at(At::Below).is(ground))
            .when(Test::itself().day_light(day_light))
    }
}
