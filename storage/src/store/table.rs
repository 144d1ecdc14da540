//! The table of records: a tree of pages that a commit copies only along the paths that changed.
//!
//! Level 0 has an entry for each record. Entry `i` of the level above points to the page that holds
//! entries `128 i` to `128 i + 127`, and so on up to a level of one entry, which is in the root.
//!
//! ```text
//! entry  u64 kind (0: vacant)   u64 id   u64 page   u32 length   u32 CRC-32
//! ```

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use foldhash::HashMap;

use super::pages::{Extent, PAGE, Pages, Run};
use super::records::Key;
use super::{Part, StoreError};

const FAN_OUT: usize = 128;

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Entry {
    key: Key,
    extent: Extent,
}

/// An entry, and the pages that it keeps from being reused.
type Held = Option<(Key, Run)>;

/// The table of the last commit.
#[derive(Default)]
pub(super) struct Table {
    levels: Vec<Vec<Held>>,
    positions: HashMap<Key, usize>,
    vacant: BTreeSet<usize>,
}

/// A table that is written but not yet committed. Dropping it frees its pages and changes nothing.
pub(super) struct Prepared {
    changed: Vec<BTreeMap<usize, Held>>,
    pub(super) entries: usize,
    pub(super) top: Extent,
}

/// Reads records, and notes those of which only one copy is sound.
pub(super) struct RecordReader<'a> {
    index: &'a Arc<Pages>,
    /// Records that shared their pages could make a small file fill any memory.
    pages_left: u64,
    /// What it is, where the bad copy is, and the right bytes.
    pub(super) bad_copies: Vec<(String, u64, Vec<u8>)>,
}

impl<'a> RecordReader<'a> {
    pub(super) fn new(index: &'a Arc<Pages>) -> Result<RecordReader<'a>, StoreError> {
        let len = index.disk.len(Part::Index).map_err(StoreError::io("read", Part::Index))?;
        Ok(RecordReader { index, pages_left: len.div_ceil(PAGE), bad_copies: Vec::new() })
    }

    pub(super) fn read(&mut self, key: Key, extent: Extent) -> Result<Vec<u8>, StoreError> {
        let bytes = match [0, 1].map(|copy| self.index.read(extent, copy)) {
            [Ok(bytes), Ok(_)] => bytes,
            [Err(cause), Err(_)] => return Err(StoreError::damaged(key, cause)),
            [Ok(bytes), Err(cause)] => self.note(key, cause, self.index.offset(extent, 1), bytes),
            [Err(cause), Ok(bytes)] => self.note(key, cause, self.index.offset(extent, 0), bytes),
        };
        let left = self.pages_left.checked_sub(extent.pages());
        self.pages_left = left.ok_or_else(|| self.index.overlap())?;
        Ok(bytes)
    }

    fn note(&mut self, key: Key, cause: String, offset: u64, bytes: Vec<u8>) -> Vec<u8> {
        self.bad_copies.push((format!("{key} ({cause})"), offset, bytes.clone()));
        bytes
    }
}

/// How many entries each level has, from level 0 up.
fn level_sizes(entries: usize) -> Vec<usize> {
    let above = |&below: &usize| (below > 1).then(|| below.div_ceil(FAN_OUT));
    let mut sizes = vec![entries];
    sizes.extend(std::iter::successors((entries > 0).then(|| entries.div_ceil(FAN_OUT)), above));
    sizes
}

fn entry(held: &Held) -> Entry {
    held.as_ref().map_or_else(Entry::default, |(key, run)| Entry { key: *key, extent: run.extent })
}

impl Table {
    /// With no record.
    pub(super) fn empty() -> Table {
        Table { levels: vec![Vec::new()], ..Table::default() }
    }

    pub(super) fn read(
        reader: &mut RecordReader<'_>,
        entries: usize,
        top: Extent,
    ) -> Result<Table, StoreError> {
        let index = reader.index;
        let hold = |Entry { key, extent }| {
            (key != Key::VACANT).then(|| (key, Run { pages: Arc::clone(index), extent }))
        };
        let miscounted = || StoreError::damaged(Key::TABLE, "it has the wrong number of entries");
        let mut levels = vec![Vec::from_iter(
            (entries > 0).then(|| hold(Entry { key: Key::TABLE, extent: top })),
        )];
        for size in level_sizes(entries).into_iter().rev().skip(1) {
            let mut level = Vec::new();
            for above in &levels[0] {
                let (key, run) = above.as_ref().ok_or_else(miscounted)?;
                let page = reader.read(*key, run.extent)?;
                if page.len() != FAN_OUT.min(size - level.len()) * size_of::<Entry>() {
                    return Err(miscounted());
                }
                level.extend(bytemuck::pod_collect_to_vec(&page).into_iter().map(hold));
            }
            levels.insert(0, level);
        }
        let mut table = Table { levels, ..Table::default() };
        for (position, held) in table.levels[0].iter().enumerate() {
            match held {
                Some((key, _)) if table.positions.insert(*key, position).is_some() => {
                    return Err(StoreError::damaged(key, "the table lists the record twice"));
                }
                Some(_) => {}
                None => drop(table.vacant.insert(position)),
            }
        }
        Ok(table)
    }

    /// Every record, in the order of the keys.
    pub(super) fn records(&self) -> BTreeMap<Key, Extent> {
        self.levels[0].iter().flatten().map(|(key, run)| (*key, run.extent)).collect()
    }

    /// Every run of the index that is in use.
    pub(super) fn extents(&self) -> impl Iterator<Item = Extent> + '_ {
        self.levels.iter().flatten().flatten().map(|(_, run)| run.extent)
    }

    /// Writes the pages that lead to changed records; `None` deletes one. No key may come twice.
    pub(super) fn prepare(
        &self,
        index: &Arc<Pages>,
        records: Vec<(Key, Option<Run>)>,
    ) -> Result<Prepared, StoreError> {
        let mut entries = self.levels[0].len();
        let mut free = self.vacant.iter().copied().chain(entries..);
        let mut changed = vec![BTreeMap::new()];
        for (key, run) in records {
            let position = self
                .positions
                .get(&key)
                .copied()
                .or_else(|| run.as_ref().and_then(|_| free.next()));
            if let Some(position) = position {
                changed[0].insert(position, run.map(|run| (key, run)));
                entries = entries.max(position + 1);
            }
        }
        let current = |changed: &[BTreeMap<usize, Held>], level: usize, position: usize| {
            let old = || self.levels.get(level)?.get(position);
            changed[level].get(&position).or_else(old).map_or_else(Entry::default, entry)
        };
        let sizes = level_sizes(entries);
        for (level, &size) in sizes.iter().enumerate().take(sizes.len() - 1) {
            let mut pages: BTreeSet<usize> =
                changed[level].keys().map(|position| position / FAN_OUT).collect();
            // When the tree grows, the old top gets a page above it though it did not change.
            pages.extend((level + 1 >= self.levels.len()).then_some(0));
            let mut above = BTreeMap::new();
            for page in pages {
                let positions = page * FAN_OUT..size.min((page + 1) * FAN_OUT);
                let entries: Vec<Entry> =
                    positions.map(|position| current(&changed, level, position)).collect();
                above
                    .insert(page, Some((Key::TABLE, index.write(bytemuck::cast_slice(&entries))?)));
            }
            changed.push(above);
        }
        Ok(Prepared { top: current(&changed, sizes.len() - 1, 0).extent, entries, changed })
    }

    /// Takes a table whose root is durable, and frees the pages that it replaces.
    pub(super) fn adopt(&mut self, prepared: Prepared) {
        for (&position, held) in &prepared.changed[0] {
            if let Some(Some((old, _))) = self.levels[0].get(position) {
                self.positions.remove(old);
            }
            match held {
                Some((key, _)) => {
                    self.positions.insert(*key, position);
                    self.vacant.remove(&position);
                }
                None => drop(self.vacant.insert(position)),
            }
        }
        self.levels.resize_with(prepared.changed.len(), Vec::new);
        for (level, changed) in self.levels.iter_mut().zip(prepared.changed) {
            for (position, held) in changed {
                level.resize_with(level.len().max(position + 1), || None);
                level[position] = held;
            }
        }
    }
}
