//! Labels, which Lua stores. The engine has a copy of those of the chunks that it tracks.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use voxherd::{ChunkLabels, GameTime, Label};
use voxherd_capi::extend::{
    Failure, VoxherdChunk, VoxherdEngine, VoxherdStatus, array, lend_list, required,
};

use super::{VoxherdLuanti, with_both};

/// What an entry says of a chunk.
#[repr(C)]
#[derive(Clone, Copy, PartialEq)]
pub enum VoxherdLuantiEntryKind {
    /// It has this label.
    Label,
    /// It has lost this label.
    LostLabel,
    /// This worker has visited it, and the time is worth storing.
    Visit,
    /// This worker has visited it, and has no period.
    PlainVisit,
}

/// A label or a visit.
#[repr(C)]
pub struct VoxherdLuantiEntry {
    pub kind: VoxherdLuantiEntryKind,
    pub name: *const c_char,
    pub length: usize,
    /// The game time.
    pub seconds: f64,
}

/// Entries, and the names that they point to.
#[derive(Default)]
pub(super) struct Listed {
    names: Vec<String>,
    entries: Vec<VoxherdLuantiEntry>,
}

impl Listed {
    fn push(&mut self, kind: VoxherdLuantiEntryKind, label: &Label) {
        let name = label.name.clone();
        let seconds = label.time.as_millis() as f64 / 1e3;
        self.entries.push(VoxherdLuantiEntry {
            kind,
            name: name.as_ptr().cast(),
            length: name.len(),
            seconds,
        });
        self.names.push(name);
    }
}

/// Replaces a tracked chunk's labels, and looks for due work there. Of a worker's two visit times
/// the later stays.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn voxherd_luanti_set_labels(
    engine: Option<&mut VoxherdEngine>,
    state: Option<&mut VoxherdLuanti>,
    chunk: VoxherdChunk,
    entries: *const VoxherdLuantiEntry,
    count: usize,
) -> VoxherdStatus {
    with_both(engine, state, |engine, _| {
        let mut all = ChunkLabels::default();
        // SAFETY: the header's contract.
        for entry in unsafe { array(entries, count, "entries") }? {
            // SAFETY: the header's contract.
            let name = unsafe { array(entry.name.cast::<u8>(), entry.length, "name") }?;
            // No rule can name such a tag, and Lua keeps it.
            let Ok(name) = str::from_utf8(name) else { continue };
            // After a crash, Luanti's clock can be behind what was stored.
            let time =
                GameTime::from_millis((entry.seconds * 1e3) as u64).min(engine.world().time());
            let is_label = entry.kind == VoxherdLuantiEntryKind::Label;
            let list = if is_label { &mut all.labels } else { &mut all.visits };
            list.push(Label::new(name, time));
        }
        all.visits.extend(engine.world().export_labels(chunk.into()).visits);
        all.visits.sort_by_key(|visit| visit.time);
        engine.world_mut().import_labels(chunk.into(), &all)?;
        engine.scan_again(chunk.into());
        Ok(())
    })
}

/// Drops all that is known of a chunk that is no longer tracked.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_luanti_forget(
    engine: Option<&mut VoxherdEngine>,
    state: Option<&mut VoxherdLuanti>,
    chunk: VoxherdChunk,
) -> VoxherdStatus {
    with_both(engine, state, |engine, state| {
        state.memory.forget_chunk(chunk.into());
        Ok(engine.world_mut().import_labels(chunk.into(), &ChunkLabels::default())?)
    })
}

/// As `voxherd_finish_edits`. Lends what that has changed of the chunk's labels and visits.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_luanti_finish_edits(
    engine: Option<&mut VoxherdEngine>,
    state: Option<&mut VoxherdLuanti>,
    were_written: bool,
    chunk: Option<&mut MaybeUninit<VoxherdChunk>>,
    entries: Option<&mut MaybeUninit<*const VoxherdLuantiEntry>>,
    count: Option<&mut MaybeUninit<usize>>,
) -> VoxherdStatus {
    use VoxherdLuantiEntryKind as Kind;

    with_both(engine, state, |engine, state| {
        let id = engine.edits().ok_or(Failure::None)?.chunk();
        required(chunk, "chunk")?.write(id.into());
        let before = engine.world().export_labels(id);
        engine.finish_edits(were_written);
        let after = engine.world().export_labels(id);
        state.writing = Default::default();
        if let Some(pin) = state.pin.take() {
            engine.unpin(pin);
        }

        let mut listed = Listed::default();
        for label in after.labels.iter().filter(|it| !before.labels.contains(it)) {
            listed.push(Kind::Label, label);
        }
        let is_lost = |old: &&Label| after.labels.iter().all(|new| new.name != old.name);
        before.labels.iter().filter(is_lost).for_each(|label| listed.push(Kind::LostLabel, label));
        for visit in after.visits.iter().filter(|it| !before.visits.contains(it)) {
            let is_periodic = state.periodic.contains(&visit.name);
            listed.push(if is_periodic { Kind::Visit } else { Kind::PlainVisit }, visit);
        }
        state.labels = listed;
        lend_list(&state.labels.entries, entries, count)
    })
}
