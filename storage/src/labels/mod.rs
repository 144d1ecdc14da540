//! Labels and visit times: for each tag or worker, a bitset over a dense chunk index, with an array
//! of times beside it. Both are in pages that exist only once they are used, and that clones share.

mod column;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use column::{Bits, Column, PAGE_CHUNKS, Page};

use crate::ChunkId;
use crate::state::{SharedMap, shared_map};

/// A chunk's place in every bitset. It keeps it until [`LabelTable::release`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ChunkIndex(pub u32);

/// A column's number. It never changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ColumnKey(pub u32);

/// What a column's times are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// When a tag was last added.
    Label,
    /// When a worker last completed a visit.
    Visit,
}

/// All of a world's labels and visit times. Cheap to clone.
#[derive(Clone)]
pub struct LabelTable {
    indices: SharedMap<ChunkId, ChunkIndex>,
    pub(crate) chunks: Arc<Vec<Arc<Vec<ChunkId>>>>,
    /// By page, the indices that a new chunk may take from their chunks. No set is empty.
    released: Arc<BTreeMap<usize, Bits>>,
    keys: Arc<[BTreeMap<String, ColumnKey>; 2]>,
    pub(crate) columns: Arc<Vec<Arc<Column>>>,
}

impl Default for LabelTable {
    fn default() -> LabelTable {
        let (chunks, released, keys, columns) = Default::default();
        LabelTable { indices: shared_map(), chunks, released, keys, columns }
    }
}

impl LabelTable {
    /// A chunk's index, if it has one.
    pub fn index(&self, chunk: ChunkId) -> Option<ChunkIndex> {
        self.indices.get(&chunk).copied()
    }

    /// A chunk's index, which it is given if it has none.
    pub fn ensure_index(&mut self, chunk: ChunkId) -> ChunkIndex {
        let index = self.index(chunk).unwrap_or_else(|| self.give_index(chunk));
        if self.released.get(&index.page()).is_some_and(|released| released.contains(index)) {
            let released = Arc::make_mut(&mut self.released);
            released.entry(index.page()).and_modify(|bits| bits.set(index, false));
            if released[&index.page()] == Bits::NONE {
                released.remove(&index.page());
            }
        }
        index
    }

    /// Lets new chunks take the indices of those in a page that have no time and are not `in_use`.
    /// So the table grows with the chunks that have something, and not with all that ever had.
    pub fn release(&mut self, page: usize, in_use: Bits) {
        let pages = self.columns.iter().filter_map(|column| column.page(page));
        let in_use = pages.fold(in_use, |any, page| any | page.bits);
        let unused = Bits::first(self.chunks[page].len()) & !in_use;
        if unused != Bits::NONE && self.released.get(&page) != Some(&unused) {
            Arc::make_mut(&mut self.released).insert(page, unused);
        }
    }

    fn give_index(&mut self, chunk: ChunkId) -> ChunkIndex {
        let released = self.released.iter().find_map(|(&page, bits)| bits.indices(page).next());
        let index = released.unwrap_or(ChunkIndex(self.indices.size() as u32));
        let pages = Arc::make_mut(&mut self.chunks);
        pages.resize_with(pages.len().max(index.page() + 1), Arc::default);
        let page = Arc::make_mut(&mut pages[index.page()]);
        match page.get_mut(index.place()) {
            Some(holder) => _ = self.indices.remove_mut(&std::mem::replace(holder, chunk)),
            None => page.push(chunk),
        }
        self.indices.insert_mut(chunk, index);
        index
    }

    /// The chunk with an index of this table.
    pub fn chunk(&self, index: ChunkIndex) -> ChunkId {
        self.chunks[index.page()][index.place()]
    }

    /// How many pages the chunks with an index fill.
    pub fn page_count(&self) -> usize {
        self.chunks.len()
    }

    /// The key of a tag's or worker's column, if it has one.
    pub fn key(&self, kind: Kind, name: &str) -> Option<ColumnKey> {
        self.keys[kind as usize].get(name).copied()
    }

    /// The key of a column, which is added if it is new.
    pub fn ensure_key(&mut self, kind: Kind, name: &str) -> ColumnKey {
        self.key(kind, name).unwrap_or_else(|| {
            let key = ColumnKey(self.columns.len() as u32);
            Arc::make_mut(&mut self.keys)[kind as usize].insert(name.to_owned(), key);
            Arc::make_mut(&mut self.columns).push(Arc::new(Column::new(kind, name)));
            key
        })
    }

    /// The column with a key of this table.
    #[inline]
    pub fn column(&self, key: ColumnKey) -> &Column {
        &self.columns[key.0 as usize]
    }

    /// The columns of one kind, sorted by name.
    pub fn columns(&self, kind: Kind) -> impl Iterator<Item = (ColumnKey, &Column)> {
        self.keys[kind as usize].values().map(|&key| (key, self.column(key)))
    }

    /// Gives a chunk a time in a column, or with `None` takes it out.
    pub fn set(&mut self, key: ColumnKey, index: ChunkIndex, time: Option<u64>) {
        if self.column(key).time(index) != time {
            self.column_mut(key).set(index, time);
        }
    }

    /// The chunks that have a time in any column of one kind, in the order of their indices.
    pub fn occupied(&self, kind: Kind) -> impl Iterator<Item = ChunkIndex> + '_ {
        (0..self.page_count()).flat_map(move |page| {
            let pages = self.columns(kind).filter_map(|(_, column)| column.page(page));
            pages.fold(Bits::NONE, |any, page| any | page.bits).indices(page)
        })
    }

    /// Empties every column. Indices and keys stay valid.
    pub fn clear(&mut self) {
        let emptied = |column: &Arc<Column>| Arc::new(Column::new(column.kind, &column.name));
        self.columns = Arc::new(self.columns.iter().map(emptied).collect());
    }

    pub(crate) fn column_mut(&mut self, key: ColumnKey) -> &mut Column {
        Arc::make_mut(&mut Arc::make_mut(&mut self.columns)[key.0 as usize])
    }
}

impl ChunkIndex {
    /// The page that it is in.
    pub fn page(self) -> usize {
        self.0 as usize / PAGE_CHUNKS
    }

    /// Its place in that page.
    pub fn place(self) -> usize {
        self.0 as usize % PAGE_CHUNKS
    }
}
