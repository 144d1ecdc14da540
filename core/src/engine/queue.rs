//! A queue that holds a chunk once. Nearer chunks go first, and none starves.

use std::collections::BTreeSet;
use std::time::Duration;

use foldhash::HashMap;

use crate::{ChunkId, GameTime};

/// A chunk's turn is the time it was queued, plus a handicap for each chunk of distance. So one that
/// has waited out its handicap goes before any that comes later, however near.
pub(super) struct Queue {
    handicap: Duration,
    order: BTreeSet<(GameTime, ChunkId)>,
    turns: HashMap<ChunkId, GameTime>,
}

impl Queue {
    pub(super) fn new(handicap: Duration) -> Queue {
        Queue { handicap, order: BTreeSet::new(), turns: HashMap::default() }
    }

    pub(super) fn len(&self) -> usize {
        self.turns.len()
    }

    pub(super) fn contains(&self, chunk: ChunkId) -> bool {
        self.turns.contains_key(&chunk)
    }

    /// A chunk that is queued already keeps the earlier of its two turns.
    pub(super) fn push(&mut self, chunk: ChunkId, now: GameTime, distance: u32) {
        let turn = now + self.handicap.saturating_mul(distance);
        if self.turns.get(&chunk).is_none_or(|&old| turn < old) {
            self.remove(chunk);
            self.turns.insert(chunk, turn);
            self.order.insert((turn, chunk));
        }
    }

    pub(super) fn remove(&mut self, chunk: ChunkId) {
        if let Some(turn) = self.turns.remove(&chunk) {
            self.order.remove(&(turn, chunk));
        }
    }

    /// The first chunk that is `wanted`.
    pub(super) fn pop_where(&mut self, wanted: impl Fn(ChunkId) -> bool) -> Option<ChunkId> {
        let chunk = self.order.iter().map(|turn| turn.1).find(|&chunk| wanted(chunk))?;
        self.remove(chunk);
        Some(chunk)
    }

    pub(super) fn pop(&mut self) -> Option<ChunkId> {
        let (_, chunk) = self.order.pop_first()?;
        self.turns.remove(&chunk);
        Some(chunk)
    }
}
