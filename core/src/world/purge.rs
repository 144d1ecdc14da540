//! Purges: deleting all labels and visit times, never cells, and telling whoever relied on them.

use voxherd_storage::codec::{Reader, Writer};
use voxherd_storage::labels::Kind;

use super::{Journal, ListenerId, Snapshot, World};
use crate::{ChunkGrid, Error, GameTime};

pub(super) const VALUE: &str = "voxherd/purge";

/// The version of the format that labels are stored in.
const LABELS_VERSION: u32 = 1;

/// Why labels were purged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PurgeReason {
    /// The store is new.
    Initialize,
    /// An admin asked for it.
    Manual,
    /// The labels were of another format or chunk size.
    Migration,
    /// Any other reason.
    Unknown,
}

impl PurgeReason {
    /// `initialize`, `manual`, `migration` or `unknown`.
    pub fn name(self) -> &'static str {
        match self {
            PurgeReason::Initialize => "initialize",
            PurgeReason::Manual => "manual",
            PurgeReason::Migration => "migration",
            PurgeReason::Unknown => "unknown",
        }
    }

    /// The inverse of [`PurgeReason::name`]; any other text is [`PurgeReason::Unknown`].
    pub(crate) fn from_name(name: &str) -> PurgeReason {
        let known = [PurgeReason::Initialize, PurgeReason::Manual, PurgeReason::Migration];
        known.into_iter().find(|reason| reason.name() == name).unwrap_or(PurgeReason::Unknown)
    }
}

/// A purge that has happened.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Purge {
    /// Its number, which rises from 1.
    pub purge_seq: u64,
    /// Why.
    pub reason: PurgeReason,
    /// How many chunks had labels.
    pub removed_key_count: u64,
    /// The version of the labels' format before; 0 for a new store.
    pub old_db_version: u32,
    /// That version after.
    pub new_db_version: u32,
    /// The chunk size before; 0 for a new store.
    pub old_chunksize: u32,
    /// The chunk size after.
    pub new_chunksize: u32,
    /// When.
    pub gametime: GameTime,
}

impl Snapshot {
    /// The number of the last purge; 0 if there was none yet.
    pub fn purge_seq(&self) -> u64 {
        self.last_purge().map_or(0, |purge| purge.purge_seq)
    }

    /// The last purge. It is stored, so a host can tell after a restart whether it missed one.
    pub fn last_purge(&self) -> Option<Purge> {
        let mut reader = Reader(self.value(VALUE)?);
        let [purge_seq, removed_key_count, time] = reader.get::<[u64; 3]>()?;
        let [old_db_version, new_db_version, old_chunksize, new_chunksize] =
            reader.get::<[u32; 4]>()?;
        let (reason, gametime) =
            (PurgeReason::from_name(reader.text()?), GameTime::from_millis(time));
        Some(Purge {
            purge_seq,
            reason,
            removed_key_count,
            old_db_version,
            new_db_version,
            old_chunksize,
            new_chunksize,
            gametime,
        })
    }
}

impl World {
    /// Deletes all labels and visit times, commits, and then calls the purge callbacks.
    pub fn purge(&mut self, reason: PurgeReason) -> Result<Purge, Error> {
        self.purge_to(self.chunk_grid(), reason)
    }

    /// Calls `callback` after each purge is durable. If it fails or panics, that is logged and
    /// nothing else stops.
    pub fn on_purge(
        &mut self,
        mut callback: impl FnMut(&Purge) -> Result<(), Box<dyn std::error::Error>> + Send + 'static,
    ) -> ListenerId {
        self.purge_listeners.add(Box::new(move |purge, _| {
            if let Err(error) = callback(purge) {
                tracing::error!("a purge callback failed: {error}");
            }
        }))
    }

    /// Stores `purge` as the last one without deleting anything, for a converter that carries
    /// another program's count over.
    pub(crate) fn record_purge(&mut self, purge: &Purge) -> Result<(), Error> {
        self.check_writable()?;
        let mut out = Writer::default();
        out.put([purge.purge_seq, purge.removed_key_count, purge.gametime.as_millis()]);
        out.put([
            purge.old_db_version,
            purge.new_db_version,
            purge.old_chunksize,
            purge.new_chunksize,
        ]);
        out.bytes(purge.reason.name());
        self.now.state.values.insert_mut(VALUE.into(), out.0.into());
        Ok(())
    }

    pub(super) fn purge_to(
        &mut self,
        grid: ChunkGrid,
        reason: PurgeReason,
    ) -> Result<Purge, Error> {
        let old = |value| if reason == PurgeReason::Initialize { 0 } else { value };
        let purge = Purge {
            purge_seq: self.purge_seq().saturating_add(1),
            reason,
            removed_key_count: self.now.state.labels.occupied(Kind::Label).count() as u64,
            old_db_version: old(LABELS_VERSION),
            new_db_version: LABELS_VERSION,
            old_chunksize: old(self.chunk_grid().chunk_size()),
            new_chunksize: grid.chunk_size(),
            gametime: self.time(),
        };
        let before = self.snapshot();
        self.record_purge(&purge)?;
        self.now.state.labels.clear();
        self.now.state.grid = grid;
        self.commit().inspect_err(|_| self.now = before)?;
        self.journal.iter_mut().for_each(Journal::purged);
        self.purge_listeners.call(&purge, &self.now);
        Ok(purge)
    }
}
