//! Workers and rule files: what a user describes. `exec` compiles and runs it.
//!
//! A file is parsed into the same values that the Rust API builds, and one check serves both.

mod aliases;
mod check;
mod finder;
mod game;
mod hooks;
mod matcher;
mod meaning;
mod mistake;
mod moves;
mod parse;
mod scale;
mod size;
mod spelling;
mod test;
mod toml_syntax;
pub mod toml_value;
mod unmatched;
mod warnings;
pub mod wildcard;
mod worker;

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use voxherd_storage::{Name, text};

pub(crate) use check::{WORKER_FAILED, is_word};
pub use finder::Finder;
pub(crate) use hooks::Hooks;
pub use hooks::{LabelChanges, Visit, Visited};
pub(crate) use matcher::Matcher;
pub use matcher::Tie;
pub use mistake::{Mistake, RuleError};
pub use moves::{Choice, Move};
pub(crate) use scale::Factor;
pub use scale::Scale;
pub use spelling::{Spellings, nearest};
pub(crate) use test::Limits;
pub use test::{At, Test};
pub use unmatched::Unmatched;
pub use worker::{Tier, Worker};

/// Workers, with the tags, parameters and groups that they use.
///
/// ```
/// use voxherd::{At, Rules, Test, Worker};
///
/// let from_text = Rules::parse(r#"
///     [[worker]]
///     name = "moss"
///     replace = { "default:cobble" = "default:mossycobble" }
///     where = [{ at = "faces", is = "default:water_*" }]
/// "#)?;
/// let from_code = Rules::new().worker(
///     Worker::new("moss")
///         .replace("default:cobble", "default:mossycobble")
///         .when(Test::at(At::Faces).is(["default:water_*"])),
/// );
/// assert_eq!(from_text, from_code);
/// # Ok::<(), voxherd::RuleError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rules {
    pub(crate) tags: Vec<String>,
    pub(crate) params: BTreeMap<String, String>,
    pub(crate) groups: Groups,
    pub(crate) workers: Vec<Worker>,
    pub(crate) finders: Vec<Finder>,
    pub(crate) match_states: bool,
    pub(crate) source: Source,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Groups {
    /// By the name after the `@`.
    pub(crate) own: BTreeMap<String, Vec<Name>>,
    /// By the whole `group:NAME`; see [`Rules::for_game`].
    pub(crate) game: BTreeMap<String, Vec<Name>>,
}

/// How one worker's names are read.
#[derive(Clone, Copy)]
pub(crate) struct Naming<'a> {
    pub(crate) groups: &'a Groups,
    pub(crate) match_states: bool,
}

/// Parameters, each with the values that it may have.
pub(crate) type Conditions = Vec<(String, Vec<String>)>;

/// The file and text that rules came from, for the lines of mistakes that only a game shows. It is
/// no part of their meaning.
#[derive(Clone, Default)]
pub(crate) struct Source(Option<(Option<PathBuf>, Arc<str>)>);

impl PartialEq for Source {
    fn eq(&self, _: &Source) -> bool {
        true
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.as_ref().and_then(|source| source.0.as_ref()).fmt(f)
    }
}

impl Rules {
    /// Rules with nothing in them.
    pub fn new() -> Rules {
        Rules::default()
    }

    /// Reads and checks the text of a rule file.
    pub fn parse(toml: &str) -> Result<Rules, RuleError> {
        parse::rules(&text::normalise(toml), None)
    }

    /// Reads and checks a rule file.
    pub fn load(path: impl AsRef<Path>) -> Result<Rules, RuleError> {
        let path = path.as_ref();
        toml_value::load(path, |toml| parse::rules(toml, Some(path)))
    }

    /// The tags that these rules register.
    pub(crate) fn own_tags(&self) -> &[String] {
        &self.tags
    }

    /// The names of the workers that have a `work_every`.
    pub(crate) fn periodic_workers(&self) -> impl Iterator<Item = &str> {
        self.workers.iter().filter(|it| it.work_every.is_some()).map(|it| it.name.as_str())
    }

    /// Registers tags, so that workers can use them as labels.
    pub fn tags(mut self, tags: impl IntoIterator<Item = impl Into<String>>) -> Rules {
        self.tags.extend(tags.into_iter().map(Into::into));
        self
    }

    /// Declares a parameter, with its first value.
    pub fn param(mut self, name: impl Into<String>, value: impl Into<String>) -> Rules {
        self.params.insert(name.into(), value.into());
        self
    }

    /// Defines a group, which workers name as `@name`.
    pub fn group(
        mut self,
        name: impl Into<String>,
        members: impl IntoIterator<Item = impl Into<Name>>,
    ) -> Rules {
        self.groups.own.insert(name.into(), members.into_iter().map(Into::into).collect());
        self
    }

    /// Adds a worker, which runs after those that are there.
    pub fn worker(mut self, worker: Worker) -> Rules {
        self.workers.push(Worker { match_states: self.match_states, ..worker });
        self
    }

    /// Lets a name with no properties, such as `minecraft:snow`, match every state of that block,
    /// such as `minecraft:snow[layers=2]`.
    pub fn match_states(mut self, match_states: bool) -> Rules {
        self.match_states = match_states;
        self.workers.iter_mut().for_each(|worker| worker.match_states = match_states);
        self
    }

    /// Adds a finder.
    pub fn finder(mut self, finder: Finder) -> Rules {
        self.finders.push(finder);
        self
    }

    /// The workers, in the order that they run in.
    pub fn workers(&self) -> &[Worker] {
        &self.workers
    }

    /// The finders.
    pub fn finders(&self) -> &[Finder] {
        &self.finders
    }

    /// Gives a declared parameter another value.
    pub fn set(&mut self, param: &str, value: impl Into<String>) -> Result<(), RuleError> {
        match self.params.get_mut(param) {
            Some(slot) => *slot = value.into(),
            None => return Err(Mistake::unknown("parameter", param, self.params.keys()).into()),
        }
        Ok(())
    }

    /// Whether the parameters, as they are now, let `worker` run.
    pub(crate) fn enables(&self, worker: &Worker) -> bool {
        self.meets(&worker.enabled_when)
    }

    /// Whether `worker` gives all air a node, wherever it is.
    pub(crate) fn fills_air(&self, worker: &Worker) -> bool {
        let sources = Vec::from_iter(worker.replace.iter().map(|pair| pair.0.clone()));
        let is_plain = worker.tests.is_empty() && worker.moves.is_none() && worker.chance >= 1.0;
        is_plain && Matcher::of_names(&sources, self.naming(worker)).matches(&"air".into())
    }

    pub(crate) fn naming(&self, worker: &Worker) -> Naming<'_> {
        Naming { groups: &self.groups, match_states: worker.match_states }
    }

    pub(crate) fn meets(&self, conditions: &Conditions) -> bool {
        let allows = |(param, values): &(String, Vec<String>)| {
            self.params.get(param).is_some_and(|value| values.contains(value))
        };
        conditions.iter().all(allows)
    }

    /// Looks for every mistake that can be found without a world.
    pub fn check(&self) -> Result<(), RuleError> {
        RuleError::unless_empty(check::mistakes(self, false, None))
    }

    /// What is allowed but probably not meant, such as a parameter value that nothing tests for.
    pub fn warnings(&self) -> Vec<String> {
        warnings::of(self)
    }
}
