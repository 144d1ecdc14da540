//! An engine's workers: compiled, switched by parameters, and replaceable at any time.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use voxherd_storage::codec::{Reader, Writer};

use super::due::DueRule;
use crate::exec::{CompiledWorker, Optics};
use crate::{Error, Finder, GameTime, Rules, Worker, World};

/// The value that says since when each worker is enabled: its name, then `u64` milliseconds.
pub(super) const VALUE: &str = "voxherd/enabled";

pub(super) struct Member {
    pub(super) worker: CompiledWorker,
    pub(super) due: DueRule,
    /// Which of its `scale_chance` entries the parameters allowed when it was compiled.
    scaled: Vec<bool>,
}

/// The enabled workers in their order, each with the time since when. A batch keeps the list that
/// it was formed with.
pub(super) type Enabled = Arc<[(Arc<Member>, GameTime)]>;

#[derive(Default)]
pub(super) struct Roster {
    pub(super) rules: Rules,
    /// One for each of the rules' workers.
    members: Vec<Arc<Member>>,
    pub(super) enabled: Enabled,
    /// Unregistered since the last tick.
    gone: Vec<String>,
    pub(super) is_stale: bool,
    /// The node definitions that the game's groups were taken from.
    optics: Weak<Optics>,
}

impl Roster {
    /// Adds to the rules, all or nothing. A worker with a known name takes that one's place.
    pub(super) fn add(
        &mut self,
        new: &Rules,
        world: &mut World,
        interval: Duration,
    ) -> Result<(), Error> {
        let mut rules = self.rules.clone();
        rules.tags = world.tags().map(str::to_owned).chain(new.tags.iter().cloned()).collect();
        rules.groups.own.extend(new.groups.own.clone());
        // What the host has set outlasts a reload of the file.
        rules.params = new.params.clone().into_iter().chain(rules.params).collect();
        let (workers, finders, source) =
            (new.workers.clone(), new.finders.clone(), new.source.clone());
        Rules { workers, finders, source, ..rules.clone() }.for_world(world)?;
        for worker in &new.workers {
            match rules.workers.iter_mut().find(|old| old.name == worker.name) {
                Some(old) => *old = worker.clone(),
                None => rules.workers.push(worker.clone()),
            }
        }
        let finders = new.finders.iter().filter(|finder| !self.rules.finders.contains(finder));
        rules.finders.extend(finders.cloned());
        // A changed group can make a tie in an older worker.
        rules.groups.game = rules.game_groups(world.node_defs());
        rules.check()?;

        new.tags.iter().try_for_each(|tag| world.register_tag(tag))?;
        let is_regrouped = rules.groups != self.rules.groups;
        self.rules = rules;
        self.compile(is_regrouped, world, interval);
        Ok(())
    }

    /// Compiles again only the workers whose meaning has changed.
    fn compile(&mut self, is_regrouped: bool, world: &mut World, interval: Duration) {
        let rules = &self.rules;
        let is_same = |old: &Member, worker: &Worker| {
            !is_regrouped && old.worker.spec() == worker && old.scaled == scaled(worker, rules)
        };
        let compile = |(index, worker): (usize, &Worker)| match self.members.get(index) {
            Some(old) if is_same(old, worker) => Arc::clone(old),
            _ => {
                let due = DueRule::new(worker, interval, &mut world.now.state.labels);
                Arc::new(Member {
                    worker: CompiledWorker::new(worker, rules),
                    due,
                    scaled: scaled(worker, rules),
                })
            }
        };
        self.members = rules.workers.iter().enumerate().map(compile).collect();
        self.is_stale = true;
        self.optics = Arc::downgrade(&world.shapes.optics);
    }

    pub(super) fn remove(&mut self, name: &str) -> bool {
        let Some(index) = self.rules.workers.iter().position(|worker| worker.name == name) else {
            return false;
        };
        self.members.remove(index);
        self.gone.push(self.rules.workers.remove(index).name);
        self.is_stale = true;
        true
    }

    pub(super) fn remove_finder(&mut self, finder: &Finder) -> bool {
        self.rules.finders.extract_if(.., |own| own == finder).count() > 0
    }

    pub(super) fn set(&mut self, param: &str, value: &str) -> Result<(), Error> {
        if self.rules.params.get(param).is_none_or(|old| old != value) {
            self.rules.set(param, value)?;
            self.is_stale = true;
        }
        Ok(())
    }

    /// Whether [`Roster::settle`] has anything to do.
    pub(super) fn is_unsettled(&self, world: &World) -> bool {
        self.is_stale || self.has_old_definitions(world)
    }

    fn has_old_definitions(&self, world: &World) -> bool {
        self.optics.as_ptr() != Arc::as_ptr(&world.shapes.optics)
    }

    /// Lets the changes since the last tick take effect. Only what holds at a tick counts, so a host
    /// that restarts, registers its workers and sets its parameters has switched nothing.
    pub(super) fn settle(&mut self, world: &mut World, interval: Duration) -> Result<(), Error> {
        // This runs inside a tick, and a game has thousands of nodes to sort into groups.
        let is_regrouped = self.has_old_definitions(world) && {
            let groups = self.rules.game_groups(world.node_defs());
            std::mem::replace(&mut self.rules.groups.game, groups) != self.rules.groups.game
        };
        self.compile(is_regrouped, world, interval);
        let stored = decode(world.value(VALUE).unwrap_or_default()).unwrap_or_default();
        let mut since = stored.clone();
        since.retain(|name, _| {
            !self.gone.contains(name) || self.rules.workers.iter().any(|w| w.name == *name)
        });
        let mut enabled = Vec::new();
        for member in &self.members {
            let worker = member.worker.spec();
            if self.rules.enables(worker) {
                enabled.push((
                    Arc::clone(member),
                    *since.entry(worker.name.clone()).or_insert(world.time()),
                ));
            } else {
                since.remove(&worker.name);
            }
        }
        (self.enabled, self.gone, self.is_stale) = (enabled.into(), Vec::new(), false);
        if since == stored {
            return Ok(());
        }
        let mut out = Writer::default();
        for (name, time) in since {
            out.bytes(name).put(time.as_millis());
        }
        world.set_own_value(VALUE, Some(&out.0))
    }
}

fn scaled(worker: &Worker, rules: &Rules) -> Vec<bool> {
    worker.scales.iter().map(|scale| rules.meets(&scale.enabled_when)).collect()
}

pub(super) fn decode(bytes: &[u8]) -> Option<BTreeMap<String, GameTime>> {
    let (mut reader, mut since) = (Reader(bytes), BTreeMap::new());
    while !reader.is_empty() {
        since.insert(reader.text()?.to_owned(), GameTime::from_millis(reader.get()?));
    }
    Some(since)
}
