//! Everything that a commit makes durable, as one value.

use std::sync::Arc;

use archery::ArcTK;
use foldhash::fast::FixedState;
use rpds::{HashTrieMap, RedBlackTreeMapSync};

use crate::labels::LabelTable;
use crate::leaf_map::LeafMap;
use crate::{ChunkGrid, NameTable, NodeId};

/// A map whose clones share what neither has changed.
pub(crate) type SharedMap<K, V> = HashTrieMap<K, V, ArcTK, FixedState>;

pub(crate) fn shared_map<K: Eq + std::hash::Hash, V>() -> SharedMap<K, V> {
    HashTrieMap::new_with_hasher_and_ptr_kind(FixedState::default())
}

/// A whole world at one moment. Cloning it costs the same whatever its size, and a clone is a
/// snapshot: it keeps every slot that it refers to from being reused.
#[derive(Clone)]
pub struct State {
    /// The leaves that exist.
    pub leaves: LeafMap,
    /// The names. All clones share the table, which only grows.
    pub names: Arc<NameTable>,
    /// Labels and visit times.
    pub labels: LabelTable,
    /// Named bytes that are committed with the rest, and mean nothing here.
    pub values: RedBlackTreeMapSync<String, Arc<[u8]>>,
    /// How the world is cut into chunks.
    pub grid: ChunkGrid,
    /// What unwritten space reads as: `ignore` or `air`.
    pub unwritten: NodeId,
    /// The game time in milliseconds.
    pub time: u64,
}

impl State {
    /// A world with nothing in it.
    pub fn new(grid: ChunkGrid, unwritten: NodeId) -> State {
        State {
            leaves: LeafMap::new_with_hasher_and_ptr_kind(Default::default()),
            names: Arc::default(),
            labels: LabelTable::default(),
            values: RedBlackTreeMapSync::new_sync(),
            grid,
            unwritten,
            time: 0,
        }
    }
}
