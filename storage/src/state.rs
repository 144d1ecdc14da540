//! Everything that a commit makes durable, as one value.

use std::sync::Arc;

use archery::ArcTK;
use foldhash::fast::FixedState;
use rpds::{HashTrieMap, RedBlackTreeMapSync};

use crate::labels::LabelTable;
use crate::leaf_map::LeafMap;
use crate::store::Disk;
use crate::{ChunkGrid, NameTable, NodeId};

/// A map whose clones share what neither has changed.
pub type SharedMap<K, V> = HashTrieMap<K, V, ArcTK, FixedState>;

/// An empty one.
pub fn shared_map<K: Eq + std::hash::Hash, V>() -> SharedMap<K, V> {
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
    /// The store's files, which stay locked for as long as any clone lives.
    pub(crate) disk: Option<Arc<dyn Disk>>,
}

impl State {
    /// Gives back to the system the pages that are mapped of the store's file. They stay readable.
    pub fn release_pages(&self) {
        self.disk.iter().for_each(|disk| crate::store::release(&**disk));
    }

    /// A world with nothing in it.
    pub fn new(grid: ChunkGrid, unwritten: NodeId) -> State {
        State {
            leaves: LeafMap::default(),
            names: Arc::default(),
            labels: LabelTable::default(),
            values: RedBlackTreeMapSync::new_sync(),
            grid,
            unwritten,
            time: 0,
            disk: None,
        }
    }
}
