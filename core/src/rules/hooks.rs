//! The parts of a worker that are the host's own code. Only an engine runs them.

use std::fmt;
use std::sync::Arc;

use super::Worker;
use crate::{ChunkId, GameTime, NameTable, Volume, World};

type Custom = dyn Fn(&mut Visit<'_>) -> LabelChanges + Send + Sync;
type After = dyn Fn(&Visited, &mut World) + Send + Sync;
type CatchUp = dyn Fn(f64, f64) -> f64 + Send + Sync;

#[derive(Clone, Default)]
pub(crate) struct Hooks {
    pub(crate) custom: Option<Arc<Custom>>,
    pub(crate) after: Option<Arc<After>>,
    pub(crate) catch_up: Option<Arc<CatchUp>>,
}

/// What a custom worker is given.
#[non_exhaustive]
pub struct Visit<'a> {
    /// The chunk.
    pub chunk: ChunkId,
    /// Its cells, to read and write.
    pub cells: &'a mut Volume,
    /// The world's names.
    pub names: &'a NameTable,
    /// The game time of the visit.
    pub time: GameTime,
    /// The worker's chance, raised by catch-up if it has that. Rolling it is up to the closure.
    pub chance: f64,
}

/// What a custom worker does to its chunk's labels. Removals go first.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct LabelChanges {
    pub(crate) add: Vec<String>,
    pub(crate) remove: Vec<String>,
    pub(crate) found: bool,
}

/// A visit that has been published.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Visited {
    /// The chunk.
    pub chunk: ChunkId,
    /// The game time of the visit.
    pub time: GameTime,
    /// Whether the worker found something.
    pub found: bool,
}

impl fmt::Debug for Visit<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Visit")
            .field("chunk", &self.chunk)
            .field("time", &self.time)
            .field("chance", &self.chance)
            .finish_non_exhaustive()
    }
}

impl LabelChanges {
    /// No change.
    pub fn new() -> LabelChanges {
        LabelChanges::default()
    }

    /// Adds a label. If its tag is not registered, the worker has failed.
    pub fn add_label(mut self, tag: impl Into<String>) -> LabelChanges {
        self.add.push(tag.into());
        self
    }

    /// Removes a label.
    pub fn remove_label(mut self, tag: impl Into<String>) -> LabelChanges {
        self.remove.push(tag.into());
        self
    }

    /// Says that the worker found something, for its `add_labels` and their kin and its after-hook.
    pub fn found(self, found: bool) -> LabelChanges {
        LabelChanges { found, ..self }
    }
}

impl Worker {
    /// A worker that is a closure over a chunk's cells. It runs on the engine's threads, on several
    /// chunks at once.
    ///
    /// If it panics, or writes `ignore` or an id that has no name, it has failed on that chunk: its
    /// changes there are dropped, and the chunk is labelled `worker_failed`.
    pub fn custom(
        name: impl Into<String>,
        visit: impl Fn(&mut Visit<'_>) -> LabelChanges + Send + Sync + 'static,
    ) -> Worker {
        let mut worker = Worker::new(name);
        worker.hooks.custom = Some(Arc::new(visit));
        worker
    }

    /// Calls `hook` for each visit once it is published, on the thread that calls `tick`. Clones of
    /// the worker share it, so what it counts or collects needs a lock or a channel.
    pub fn after(mut self, hook: impl Fn(&Visited, &mut World) + Send + Sync + 'static) -> Worker {
        self.hooks.after = Some(Arc::new(hook));
        self
    }

    /// Catches up by a function of the worker's chance and the cycles that were missed, in place of
    /// `1 - (1 - chance)^cycles`.
    pub fn catch_up_with(
        mut self,
        chance: impl Fn(f64, f64) -> f64 + Send + Sync + 'static,
    ) -> Worker {
        self.hooks.catch_up = Some(Arc::new(chance));
        self.catch_up(true)
    }
}

impl Hooks {
    fn addresses(&self) -> [Option<*const ()>; 3] {
        fn address<T: ?Sized>(hook: &Option<Arc<T>>) -> Option<*const ()> {
            hook.as_ref().map(|hook| Arc::as_ptr(hook).cast())
        }
        [address(&self.custom), address(&self.after), address(&self.catch_up)]
    }
}

impl PartialEq for Hooks {
    fn eq(&self, other: &Hooks) -> bool {
        self.addresses() == other.addresses()
    }
}

impl fmt::Debug for Hooks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [custom, after, catch_up] = self.addresses().map(|hook| hook.is_some());
        write!(f, "Hooks {{ custom: {custom}, after: {after}, catch_up: {catch_up} }}")
    }
}
