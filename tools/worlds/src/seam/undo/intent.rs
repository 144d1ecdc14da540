//! What a job is about to commit. **It is a stored format**, with the fields of a record's file.
//!
//! ```text
//! intent  u32 format, u8 step (0 none, 1 keep, 2 drop, 3 set aside), u64 number of the record;
//!         u32 count, and for each probe i32 x, y, z and u64 old, new; players; u32 CRC-32
//! ```

use std::fs;
use std::io::{self, ErrorKind, Write};

use voxherd_storage::codec::{Reader, Writer};
use voxherd_storage::text;

use super::file::{FORMAT, MAX_MANIFEST_BYTES, read_list, read_players, write_players};
use super::{History, Probe, UndoError};
use crate::error::Context;
use crate::platform::remove_if_there;
use crate::seam::{Players, SlotChange};
use crate::{JobError, platform};

/// What becomes of the records once the world has committed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Step {
    None,
    /// The partial record gets this number.
    Keep(u64),
    /// This record has been taken back.
    Drop(u64),
    /// It has been taken back in part.
    SetAside(u64),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Intent {
    pub(super) step: Step,
    /// Some of the changes to the world; none if it has none.
    pub(super) probes: Vec<Probe>,
    pub(super) players: Vec<SlotChange>,
}

impl Intent {
    /// Makes it durable, and the name of the partial record with it.
    pub(super) fn write(&self, history: &History) -> io::Result<()> {
        let bytes = self.encode();
        if bytes.len() > MAX_MANIFEST_BYTES {
            return Err(ErrorKind::FileTooLarge.into());
        }
        let unfinished = history.intent().with_extension("new");
        remove_if_there(&unfinished)?;
        let write = || {
            let mut file = history.create(&unfinished)?;
            file.write_all(&bytes)?;
            file.sync_all()?;
            fs::rename(&unfinished, history.intent())?;
            platform::sync_folder(history.folder())
        };
        write().inspect_err(|_| {
            drop(remove_if_there(&unfinished).and(remove_if_there(&history.intent())))
        })
    }

    pub(super) fn read(history: &History) -> Result<Option<Intent>, JobError> {
        if !history.is_unsettled() {
            return Ok(None);
        }
        let path = history.intent();
        let bytes = text::read_bytes(&path, MAX_MANIFEST_BYTES).context("read", &path)?;
        match (Intent::decode(&bytes), Reader(&bytes).get()) {
            (Some(intent), _) => Ok(Some(intent)),
            (None, Some(format @ 2..256)) => Err(UndoError::LaterFormat { path, format }.into()),
            (None, _) => Err(UndoError::Damaged { path, why: "it fails its checksum" }.into()),
        }
    }

    /// For a world that has the changes.
    pub(super) fn finish(&self, history: &History) -> io::Result<()> {
        match self.step {
            Step::None => history.note_unrecorded()?,
            Step::Keep(number) if history.partial().exists() => {
                fs::rename(history.partial(), history.record(number))?;
            }
            Step::Keep(_) => {}
            Step::Drop(number) => history.remove(number)?,
            Step::SetAside(number) => history.set_aside(number)?,
        }
        // Or a power cut could keep the intent's deletion, and lose this.
        platform::sync_folder(history.folder())?;
        remove_if_there(&history.intent())
    }

    /// For a world that does not have the changes. `players` are needed if any were to change.
    pub(super) fn abandon(
        &self,
        history: &History,
        players: Option<&dyn Players>,
    ) -> Result<(), JobError> {
        if let Some(players) = players {
            players.change(&Vec::from_iter(self.players.iter().map(SlotChange::reversed)))?;
        }
        let removed =
            remove_if_there(&history.intent()).and_then(|()| remove_if_there(&history.partial()));
        removed.context("delete in", history.folder())
    }

    fn encode(&self) -> Vec<u8> {
        let mut out = Writer::default();
        let (step, number) = match self.step {
            Step::None => (0u8, 0),
            Step::Keep(number) => (1, number),
            Step::Drop(number) => (2, number),
            Step::SetAside(number) => (3, number),
        };
        out.put(FORMAT).put(step).put(number).put(self.probes.len() as u32);
        for probe in &self.probes {
            out.put(probe.pos.to_array()).put(probe.old).put(probe.new);
        }
        write_players(&self.players, &mut out);
        let crc = crc32fast::hash(&out.0);
        out.put(crc);
        out.0
    }

    fn decode(bytes: &[u8]) -> Option<Intent> {
        let (body, crc) = bytes.split_last_chunk()?;
        let reader = &mut Reader(body);
        if crc32fast::hash(body) != u32::from_le_bytes(*crc) || reader.get() != Some(FORMAT) {
            return None;
        }
        let step = match (reader.get::<u8>()?, reader.get()?) {
            (0, _) => Step::None,
            (1, number) => Step::Keep(number),
            (2, number) => Step::Drop(number),
            (3, number) => Step::SetAside(number),
            _ => return None,
        };
        let probe = |reader: &mut Reader<'_>| {
            Some(Probe {
                pos: reader.get::<[i32; 3]>()?.into(),
                old: reader.get()?,
                new: reader.get()?,
            })
        };
        Some(Intent { step, probes: read_list(reader, probe)?, players: read_players(reader)? })
    }
}

impl History {
    /// Whether it has an intent that no job can settle.
    pub fn has_damaged_intent(&self) -> bool {
        Intent::read(self).is_err()
    }
}
