//! Reading and editing the labels of chunks.

use voxherd_storage::codec::{Reader, Writer};
use voxherd_storage::labels::{Bits, Kind};

use super::{Snapshot, World};
use crate::rules::is_word;
use crate::{ChunkId, Error, GameTime};

/// A tag on a chunk, or a worker's visit to it, with its time.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Label {
    /// The tag, or the worker's name.
    pub name: String,
    /// When the tag was last added, or the visit completed.
    pub time: GameTime,
}

impl Label {
    /// A label of this name and time.
    pub fn new(name: impl Into<String>, time: GameTime) -> Label {
        Label { name: name.into(), time }
    }
}

/// All that is recorded about a chunk besides its cells. A host with its own storage saves it with
/// them, so that a crash cannot leave the two in disagreement.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ChunkLabels {
    /// The labels, sorted, whether their tags are registered or not.
    pub labels: Vec<Label>,
    /// Each worker's last visit, sorted.
    pub visits: Vec<Label>,
}

impl ChunkLabels {
    const FORMAT: u8 = 1;

    /// These labels, and no visits.
    pub fn new(labels: impl IntoIterator<Item = Label>) -> ChunkLabels {
        ChunkLabels { labels: labels.into_iter().collect(), visits: Vec::new() }
    }

    /// Bytes that every later release reads: a format byte, then for each entry a byte that is 0
    /// for a label and 1 for a visit, the name after its `u32` length, and `u64` milliseconds.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = Writer(vec![ChunkLabels::FORMAT]);
        for (kind, entry) in self.entries() {
            out.put(kind as u8).bytes(&entry.name).put(entry.time.as_millis());
        }
        out.0
    }

    /// The inverse of [`ChunkLabels::to_bytes`].
    pub fn from_bytes(bytes: &[u8]) -> Result<ChunkLabels, Error> {
        let read = || {
            let (mut reader, mut lists) =
                (Reader(bytes.strip_prefix(&[ChunkLabels::FORMAT])?), [vec![], vec![]]);
            while !reader.is_empty() {
                let list = lists.get_mut(usize::from(reader.get::<u8>()?))?;
                list.push(Label {
                    name: reader.text()?.to_owned(),
                    time: GameTime::from_millis(reader.get()?),
                });
            }
            let [labels, visits] = lists;
            Some(ChunkLabels { labels, visits })
        };
        read().ok_or(Error::BadLabels)
    }

    fn entries(&self) -> impl Iterator<Item = (Kind, &Label)> {
        let labels = self.labels.iter().map(|label| (Kind::Label, label));
        labels.chain(self.visits.iter().map(|visit| (Kind::Visit, visit)))
    }
}

impl Snapshot {
    /// When a tag was last added to a chunk, if the chunk has that label.
    pub fn label(&self, chunk: ChunkId, tag: &str) -> Option<GameTime> {
        let table = &self.state.labels;
        table
            .column(table.key(Kind::Label, tag)?)
            .time(table.index(chunk)?)
            .map(GameTime::from_millis)
    }

    /// A chunk's labels, sorted.
    pub fn labels(&self, chunk: ChunkId) -> Vec<Label> {
        self.entries(chunk, Kind::Label)
    }

    /// A chunk's labels and visit times.
    pub fn export_labels(&self, chunk: ChunkId) -> ChunkLabels {
        ChunkLabels { labels: self.labels(chunk), visits: self.entries(chunk, Kind::Visit) }
    }

    /// The chunks that have any label, sorted.
    pub fn labelled_chunks(&self) -> Vec<ChunkId> {
        let table = &self.state.labels;
        let mut chunks: Vec<ChunkId> =
            table.occupied(Kind::Label).map(|index| table.chunk(index)).collect();
        chunks.sort_unstable();
        chunks
    }

    fn entries(&self, chunk: ChunkId, kind: Kind) -> Vec<Label> {
        let (table, index) = (&self.state.labels, self.state.labels.index(chunk));
        let times = table
            .columns(kind)
            .filter_map(|(_, column)| Some((column.name(), column.time(index?)?)));
        times
            .map(|(name, time)| Label { name: name.to_owned(), time: GameTime::from_millis(time) })
            .collect()
    }
}

impl World {
    /// Registers a tag, so that it can be used as a label. Registrations are not stored.
    pub fn register_tag(&mut self, tag: &str) -> Result<(), Error> {
        if !is_word(tag) {
            return Err(Error::BadTag(tag.to_owned()));
        }
        self.tags.insert(tag.to_owned());
        Ok(())
    }

    /// The registered tags, sorted. `worker_failed` is always one.
    pub fn tags(&self) -> impl Iterator<Item = &str> {
        self.tags.iter().map(String::as_str)
    }

    /// Labels a chunk at the current game time, or refreshes the label's time.
    pub fn add_label(&mut self, chunk: ChunkId, tag: &str) -> Result<(), Error> {
        self.set_label(chunk, tag, Some(self.time()))
    }

    /// Removes a label, and returns whether the chunk had it.
    pub fn remove_label(&mut self, chunk: ChunkId, tag: &str) -> Result<bool, Error> {
        let had = self.label(chunk, tag).is_some();
        self.set_label(chunk, tag, None).map(|()| had)
    }

    /// Replaces all of a chunk's labels and visit times; an empty [`ChunkLabels`] forgets them.
    /// Labels whose tags are not registered are kept like any.
    pub fn import_labels(&mut self, chunk: ChunkId, labels: &ChunkLabels) -> Result<(), Error> {
        self.check_writable()?;
        self.check_chunk(chunk)?;
        let table = &mut self.now.state.labels;
        let index = table.ensure_index(chunk);
        let all = table.columns(Kind::Label).chain(table.columns(Kind::Visit));
        let held: Vec<_> =
            all.filter(|(_, column)| column.time(index).is_some()).map(|(key, _)| key).collect();
        held.into_iter().for_each(|key| table.set(key, index, None));
        for (kind, entry) in labels.entries() {
            let key = table.ensure_key(kind, &entry.name);
            table.set(key, index, Some(entry.time.as_millis()));
        }
        match &mut self.journal {
            Some(journal) => journal.replaced_labels(index),
            // An engine does this by itself, for the chunks that it has no work on.
            None => table.release(index.page(), Bits::NONE),
        }
        Ok(())
    }

    pub(crate) fn set_label(
        &mut self,
        chunk: ChunkId,
        tag: &str,
        time: Option<GameTime>,
    ) -> Result<(), Error> {
        self.check_writable()?;
        self.check_chunk(chunk)?;
        if !self.tags.contains(tag) {
            return Err(Error::UnregisteredTag(tag.to_owned()));
        }
        let table = &mut self.now.state.labels;
        let (key, index) = (table.ensure_key(Kind::Label, tag), table.ensure_index(chunk));
        table.set(key, index, time.map(GameTime::as_millis));
        self.journal.iter_mut().for_each(|journal| journal.label(key, index));
        Ok(())
    }

    /// Refuses a chunk that has no cell in the world.
    fn check_chunk(&self, chunk: ChunkId) -> Result<(), Error> {
        Ok(self.chunk_grid().cells_in_world(chunk).checked().map(drop)?)
    }
}
