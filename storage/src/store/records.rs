//! How a [`State`] is cut into records, and which of them differ from the last commit's.
//!
//! ```text
//! kind  id                    bytes
//! 1     0                     a page of the table
//! 2     n                     names 256 n and on, each after its u32 length
//! 3     n                     the chunks of label page n, each i32 x, y, z
//! 4     n                     columns 256 n and on: u8 0 for a tag or 1 for a worker, its name
//! 5     column << 32 | page   a `Page` of bits and times
//! 6     any                   a value: its name after its u32 length, then its bytes
//! 7     a leaf id             a shelf of the directory, in format 1
//! 8     a leaf id             a shelf of the directory
//! ```

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};

use super::StoreError;
use super::shelf::{self, Format, Shelves};
use crate::codec::{Reader, Writer};
use crate::labels::{ColumnKey, Kind, LabelTable, PAGE_CHUNKS, Page};
use crate::{ChunkId, LeafId, State};

const NAMES: u64 = 2;
const CHUNKS: u64 = 3;
const COLUMNS: u64 = 4;
const TIMES: u64 = 5;
const VALUE: u64 = 6;
const FLAT_SHELF: u64 = 7;
const SHELF: u64 = 8;
const PER_RECORD: usize = 256;

/// Records are read in the order of their keys, so each needs only those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Key {
    kind: u64,
    id: u64,
}

/// A record's new bytes; with none, it is deleted.
pub(super) type Change = (Key, Vec<u8>);

/// What the last commit holds, to compare the next with.
#[derive(Clone)]
pub(super) struct Committed {
    pub(super) names: usize,
    pub(super) labels: LabelTable,
    pub(super) values: BTreeMap<String, (u64, Arc<[u8]>)>,
}

impl Key {
    pub(super) const VACANT: Key = Key { kind: 0, id: 0 };
    pub(super) const TABLE: Key = Key { kind: 1, id: 0 };

    pub(super) fn shelf(shelf: LeafId) -> Key {
        Key { kind: SHELF, id: shelf.to_bits() }
    }

    pub(super) fn flat_shelf(shelf: LeafId) -> Key {
        Key { kind: FLAT_SHELF, id: shelf.to_bits() }
    }
}

impl Committed {
    pub(super) fn nothing() -> Committed {
        Committed { names: 0, labels: LabelTable::default(), values: BTreeMap::new() }
    }

    /// Adds a record to `state`.
    pub(super) fn load(
        &mut self,
        key: Key,
        record: &[u8],
        state: &mut State,
        shelves: &mut Shelves,
    ) -> Result<(), StoreError> {
        let senseless = || StoreError::damaged(key, "the record is not valid");
        let format = match key.kind {
            FLAT_SHELF => Format::Flat,
            SHELF => Format::Planes,
            _ => return self.load_other(key, record, state).ok_or_else(senseless),
        };
        let shelf = LeafId::from_bits(key.id).ok_or_else(senseless)?;
        let bad_entry =
            |id| StoreError::damaged(key, format!("the entry of leaf {id} is not valid"));
        let leaves = shelves.decode(shelf, format, record, state.names.count());
        for (id, leaf) in leaves.map_err(|id| id.map_or_else(senseless, bad_entry))? {
            // Evicting a leaf that is listed twice would bring the other back.
            let count = state.leaves.size();
            state.leaves.insert_mut(id, Arc::new(leaf));
            if state.leaves.size() == count {
                return Err(bad_entry(id));
            }
        }
        Ok(())
    }

    /// `None` if the record makes no sense.
    fn load_other(&mut self, key: Key, record: &[u8], state: &mut State) -> Option<()> {
        let (mut reader, labels) = (Reader(record), &mut state.labels);
        let numbers = |per_record: usize| {
            let first = usize::try_from(key.id).ok()?.checked_mul(per_record)?;
            Some(first..first.checked_add(per_record)?)
        };
        match key.kind {
            NAMES => each(&mut reader, numbers(PER_RECORD)?, |reader| {
                self.names += 1;
                state.names.register(reader.bytes()?).ok().map(|id| id.0.into())
            })?,
            CHUNKS => each(&mut reader, numbers(PAGE_CHUNKS)?, |reader| {
                Some(labels.ensure_index(ChunkId::from(reader.get::<[i32; 3]>()?)).0)
            })?,
            COLUMNS => each(&mut reader, numbers(PER_RECORD)?, |reader| {
                let kind = *[Kind::Label, Kind::Visit].get(usize::from(reader.get::<u8>()?))?;
                Some(labels.ensure_key(kind, reader.text()?).0)
            })?,
            TIMES => {
                let (column, number, page) =
                    ((key.id >> 32) as u32, key.id as u32 as usize, reader.get::<Page>()?);
                let chunks = labels.chunks.get(number)?.len();
                let sound = page.bits.indices(number).all(|index| index.place() < chunks)
                    && page.times.iter().all(|&time| i64::try_from(time).is_ok());
                labels.columns.get(column as usize).filter(|_| sound)?;
                *labels.column_mut(ColumnKey(column)).slot(number) = Some(Arc::new(page));
            }
            VALUE => {
                let (name, bytes) = (reader.text()?.to_owned(), Arc::<[u8]>::from(reader.0));
                // Deleting one of two records of a name would bring the other back.
                if self.values.insert(name.clone(), (key.id, Arc::clone(&bytes))).is_some() {
                    return None;
                }
                state.values.insert_mut(name, bytes);
            }
            _ => return None,
        }
        Some(())
    }

    /// The records that differ in `state`, but for shelves, and what is committed once they are.
    pub(super) fn changes(&self, state: &State) -> (Vec<Change>, Committed) {
        let mut changes = Vec::new();
        let names = state.names.count();
        for record in grown(self.names, names) {
            let (mut out, first) = (Writer::default(), record * PER_RECORD);
            for name in state.names.range(first, PER_RECORD.min(names - first)) {
                out.bytes(name);
            }
            changes.push((Key { kind: NAMES, id: record as u64 }, out.0));
        }
        label_changes(&self.labels, &state.labels, &mut changes);

        let mut values = BTreeMap::new();
        let taken = LazyCell::new(|| BTreeSet::from_iter(self.values.values().map(|(id, _)| *id)));
        let mut next_id = (0..).filter(|id| !taken.contains(id));
        for (name, bytes) in &state.values {
            let old = self.values.get(name);
            let id = old.map(|(id, _)| *id).or_else(|| next_id.next()).unwrap_or(0);
            if !old.is_some_and(|(_, old)| Arc::ptr_eq(old, bytes)) {
                let mut out = Writer::default();
                out.bytes(name).0.extend(&bytes[..]);
                changes.push((Key { kind: VALUE, id }, out.0));
            }
            values.insert(name.clone(), (id, Arc::clone(bytes)));
        }
        let gone = self.values.iter().filter(|(name, _)| !values.contains_key(*name));
        changes.extend(gone.map(|(_, (id, _))| (Key { kind: VALUE, id: *id }, Vec::new())));
        (changes, Committed { names, labels: state.labels.clone(), values })
    }
}

/// Reads items to the record's end. `add` returns each one's number, which must be the next of `numbers`.
fn each<'a>(
    reader: &mut Reader<'a>,
    mut numbers: Range<usize>,
    mut add: impl FnMut(&mut Reader<'a>) -> Option<u32>,
) -> Option<()> {
    while !reader.is_empty() {
        add(reader).filter(|&number| Some(number as usize) == numbers.next())?;
    }
    Some(())
}

/// The records that change when a list that only grows goes from `before` to `after` items.
fn grown(before: usize, after: usize) -> Range<usize> {
    if before == after { 0..0 } else { before / PER_RECORD..after.div_ceil(PER_RECORD) }
}

/// Pages that are shared with the last commit have not changed.
fn label_changes(old: &LabelTable, new: &LabelTable, changes: &mut Vec<Change>) {
    if !Arc::ptr_eq(&old.chunks, &new.chunks) {
        for (number, chunks) in new.chunks.iter().enumerate() {
            if !old.chunks.get(number).is_some_and(|old| Arc::ptr_eq(old, chunks)) {
                let chunks: Vec<[i32; 3]> = chunks.iter().map(|chunk| chunk.grid()).collect();
                changes.push((
                    Key { kind: CHUNKS, id: number as u64 },
                    bytemuck::cast_slice(&chunks).to_vec(),
                ));
            }
        }
    }
    for record in grown(old.columns.len(), new.columns.len()) {
        let mut out = Writer::default();
        for column in new.columns.iter().skip(record * PER_RECORD).take(PER_RECORD) {
            out.put(column.kind as u8).bytes(&column.name);
        }
        changes.push((Key { kind: COLUMNS, id: record as u64 }, out.0));
    }
    for (key, column) in new.columns.iter().enumerate() {
        let before = old.columns.get(key);
        if before.is_some_and(|before| Arc::ptr_eq(before, column)) {
            continue;
        }
        for number in 0..column.pages.len().max(before.map_or(0, |before| before.pages.len())) {
            let (was, page) = (before.and_then(|before| before.page(number)), column.page(number));
            if was.map(std::ptr::from_ref) != page.map(std::ptr::from_ref) {
                let bytes = page.map(|page| bytemuck::bytes_of(page).to_vec()).unwrap_or_default();
                changes.push((Key { kind: TIMES, id: (key as u64) << 32 | number as u64 }, bytes));
            }
        }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.kind, LeafId::from_bits(self.id)) {
            (FLAT_SHELF | SHELF, Some(shelf)) => {
                write!(
                    f,
                    "the directory of leaf {shelf} and those beside it, cells {}",
                    shelf::cells(shelf)
                )
            }
            (NAMES, _) => f.write_str("the node names"),
            (CHUNKS | COLUMNS | TIMES, _) => f.write_str("the labels"),
            (VALUE, _) => f.write_str("a stored value"),
            _ => f.write_str("the table of records"),
        }
    }
}
