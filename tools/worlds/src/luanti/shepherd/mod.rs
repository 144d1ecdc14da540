//! The labels of the mod Mapchunk Shepherd, in a world's mod storage.
//!
//! Besides a key for each chunk there are settings, and counters of the mod's own. Writing changes
//! only the keys whose meaning differs, so all else keeps its bytes.

mod lua;

use std::collections::BTreeMap;
use std::path::Path;

use foldhash::HashSet;
use voxherd_storage::ChunkId;

pub use lua::{parse_labels, write_labels};

pub use crate::stored::{Label, Labels};

use super::mod_storage::{Entries, ModStorage, ModStorageError};

const MOD: &str = "mapchunk_shepherd";
const VERSION: &str = "shepherd_db_version";
const CHUNK_SIZE: &str = "chunksize";
const PURGE_SEQ: &str = "shepherd_purge_seq";
const PURGE_REASON: &str = "shepherd_last_purge_reason";
const PURGE_EVENT: &str = "shepherd_last_purge_event";

/// What Shepherd has stored in one world.
pub struct Shepherd {
    storage: ModStorage,
    entries: Entries,
}

/// Whether the stored labels can be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// The mod never ran here.
    Absent,
    /// Version 1, for chunks of the world's size.
    Current,
    /// From before there were versions. The mod purges such labels.
    Legacy,
    /// Of this later version.
    Newer(u64),
    /// For chunks of this other size.
    OtherChunkSize(u64),
}

impl Shepherd {
    /// Reads the mod's storage in a world folder, changing nothing.
    pub fn read(folder: &Path) -> Result<Shepherd, ModStorageError> {
        let storage = ModStorage::of_folder(folder, MOD)?;
        let shepherd = Shepherd { entries: storage.read()?, storage };
        let mut tags = HashSet::default();
        for label in shepherd.chunks().flat_map(|(_, labels)| labels.unwrap_or_default()) {
            if tags.insert(label.tag) && tags.len() > lua::MAX_TAGS {
                return Err(ModStorageError::TooManyTags);
            }
        }
        Ok(shepherd)
    }

    /// Whether the labels can be used in a world with chunks of `chunk_size` mapblocks.
    pub fn format(&self, chunk_size: u32) -> Format {
        match (self.number(VERSION), self.number(CHUNK_SIZE)) {
            _ if self.entries.is_empty() => Format::Absent,
            // A purge deletes the version too, and the mod then goes on until its next start.
            (0, size) if size != 0 && size != u64::from(chunk_size) => Format::Legacy,
            (0, _) if self.number(PURGE_SEQ) == 0 => Format::Legacy,
            (version @ 2.., _) => Format::Newer(version),
            (_, size) if size != 0 && size != u64::from(chunk_size) => Format::OtherChunkSize(size),
            _ => Format::Current,
        }
    }

    /// Each chunk that has a key, with its labels unless its value is not a list of labels.
    pub fn chunks(&self) -> impl Iterator<Item = (ChunkId, Option<Vec<Label>>)> {
        self.entries.iter().filter_map(|(key, value)| Some((chunk_of(key)?, sorted_labels(value))))
    }

    /// The number and the reason of the last purge, if there was one.
    pub fn last_purge(&self) -> Option<(u64, &str)> {
        let reason = self.entries.get(PURGE_REASON.as_bytes());
        let reason = reason.and_then(|reason| str::from_utf8(reason).ok()).unwrap_or("unknown");
        Some((self.number(PURGE_SEQ), reason)).filter(|(seq, _)| *seq > 0)
    }

    /// Forgets every key as the mod's own purge does, and records the purge for other mods to see.
    pub fn purge(&mut self, seq: u64, reason: &str) {
        let event = format!(
            "return {{event=\"database_purged\",purge_seq={seq},reason=\"{reason}\",removed_key_count={},\
             old_db_version={},new_db_version=0,old_chunksize={},new_chunksize=0}}",
            self.entries.len(),
            self.number(VERSION),
            self.number(CHUNK_SIZE),
        );
        self.entries.clear();
        self.set(PURGE_SEQ, seq);
        self.set(PURGE_REASON, reason);
        self.set(PURGE_EVENT, event);
    }

    /// Makes `labels` all that there are, and saves them. A value that is not a list of labels stays,
    /// unless its chunk gets some. The write is not atomic: it is for a world in the making.
    pub fn write(mut self, mut labels: Labels, chunk_size: u32) -> Result<(), ModStorageError> {
        self.entries.retain(|key, value| {
            let Some(chunk) = chunk_of(key) else {
                return true;
            };
            match (sorted_labels(value), labels.remove(&chunk).unwrap_or_default()) {
                (None, new) if new.is_empty() => {}
                (Some(old), new) if old == new => {}
                (_, new) if new.is_empty() => return false,
                (_, new) => *value = write_labels(&new),
            }
            true
        });
        let new = labels.iter().map(|(chunk, new)| (chunk.key().into_bytes(), write_labels(new)));
        self.entries.extend(new);
        if self.number(VERSION) == 0 {
            self.set(VERSION, 1);
            self.set(CHUNK_SIZE, chunk_size);
        }
        self.storage.write(&self.entries)
    }

    /// As Luanti reads a number: 0 for a key that is missing.
    fn number(&self, key: &str) -> u64 {
        let value = self.entries.get(key.as_bytes());
        value.and_then(|value| str::from_utf8(value).ok()?.trim().parse().ok()).unwrap_or(0)
    }

    fn set(&mut self, key: &str, value: impl ToString) {
        self.entries.insert(key.into(), value.to_string().into_bytes());
    }
}

fn chunk_of(key: &[u8]) -> Option<ChunkId> {
    str::from_utf8(key).ok()?.parse().ok()
}

/// Of a tag that is listed twice the last entry wins, as in the mod.
fn sorted_labels(value: &[u8]) -> Option<Vec<Label>> {
    let by_tag = BTreeMap::from_iter(parse_labels(value)?.into_iter().map(|l| (l.tag, l.millis)));
    Some(by_tag.into_iter().map(|(tag, millis)| Label { tag, millis }).collect())
}
