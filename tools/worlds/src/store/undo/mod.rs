//! Keeps and takes back what a job does to a store. An entry is one leaf or one chunk's labels.
//! **It is a stored format.**
//!
//! ```text
//! leaf    u8 1, a delta; at the position of the leaf's lowest mapblock
//! labels  u8 2, the exported labels before and after, each after its u32 length; at the chunk's
//! ```

mod delta;
mod revert;

use std::collections::BTreeSet;
use std::hash::{BuildHasher, RandomState};
use std::time::SystemTime;

use rayon::prelude::*;
use voxherd::tools::{SnapshotTools, WorldTools};
use voxherd::{ChunkId, ChunkLabels, Label, LeafId, NodeId, Snapshot, Unwritten, World};
use voxherd_storage::codec::{Reader, Writer};
use voxherd_storage::{Leaf, MapblockPos};

use self::delta::Delta;
use super::{OpenStore, StoreWorld, begin};
use crate::output::Destination;
use crate::seam::undo::{Evidence, Keeper, Probe, UndoFile, Undone};
use crate::stored::{self, Filler, UNDO_MARK};
use crate::{Job, JobError};

const LEAF: u8 = 1;
const LABELS: u8 = 2;
/// Leaves that are compared before their pages are given back.
const STEP: usize = 1024;

impl Evidence for OpenStore {
    fn note_changes(&mut self, keeper: &Keeper, job: &Job) -> Result<(), JobError> {
        let Some(before) = self.before.take() else { return Ok(()) };
        let has_cells = note_leaves(&before, &self.world, keeper, job)?;
        let has_labels = note_labels(&before, &self.world, self.purges, keeper);
        if !(has_cells || has_labels) {
            return Ok(());
        }
        if !keeper.needs_probes() {
            keeper.note_change(None);
            return Ok(());
        }
        let random = || RandomState::new().hash_one(SystemTime::now());
        let [id, old] = self.marks().unwrap_or([random(), 0]);
        let new = random();
        self.world.set_own_value(UNDO_MARK, Some(&Writer::default().put([id, new]).0))?;
        keeper.note_change(Some(Probe { pos: [0; 3].into(), old, new }));
        Ok(())
    }

    fn has_changes(&self, probes: &[Probe]) -> Result<Option<bool>, JobError> {
        let last_job = self.marks().map(|[_, job]| job);
        Ok(Some(probes.iter().any(|probe| Some(probe.new) == last_job)))
    }

    fn mark(&self) -> Result<Vec<u8>, JobError> {
        Ok(self.marks().map_or(Vec::new(), |[id, _]| id.to_le_bytes().into()))
    }

    fn has_mark(&self, mark: &[u8]) -> Result<bool, JobError> {
        Ok(self.mark()? == mark)
    }
}

impl OpenStore {
    fn marks(&self) -> Option<[u64; 2]> {
        Reader(self.world.value(UNDO_MARK)?).get()
    }
}

/// Returns whether any leaf differs.
fn note_leaves(
    before: &Snapshot,
    world: &World,
    keeper: &Keeper,
    job: &Job,
) -> Result<bool, JobError> {
    let after: &Snapshot = world;
    let blank = blank(after);
    let versions = |id| [before, after].map(|world| world.stored_leaf(id).unwrap_or(&blank));
    let mut ids = after.leaf_ids();
    ids.extend(before.leaf_ids().into_iter().filter(|&id| after.stored_leaf(id).is_none()));
    ids.retain(|&id| matches!(versions(id), [old, new] if !std::ptr::eq(old, new)));
    if !keeper.is_recording() {
        return Ok(!ids.is_empty());
    }
    let mut has_changes = false;
    for step in ids.chunks(STEP) {
        job.check_cancel()?;
        let encode = |&id: &LeafId| delta::encode(versions(id), after.names(), job.simd, LEAF);
        let entries: Result<Vec<_>, _> = job.pool.install(|| step.par_iter().map(encode).collect());
        for (&id, entry) in step.iter().zip(entries?) {
            has_changes |= entry.is_some();
            entry.iter().for_each(|entry| keeper.append(MapblockPos::in_leaf(id, 0), entry));
        }
        world.release_pages();
        if !keeper.is_recording() {
            break;
        }
    }
    Ok(has_changes)
}

/// Returns whether any chunk's labels differ.
fn note_labels(before: &Snapshot, after: &Snapshot, purges: bool, keeper: &Keeper) -> bool {
    let mut has_changes = false;
    for chunk in
        BTreeSet::from_iter([before, after].into_iter().flat_map(Snapshot::labelled_chunks))
    {
        let old = before.export_labels(chunk);
        let new = if purges { ChunkLabels::default() } else { after.export_labels(chunk) };
        if old != new {
            has_changes = true;
            let mut entry = Writer::default();
            entry.put(LABELS).bytes(old.to_bytes()).bytes(new.to_bytes());
            keeper.append(chunk.grid().into(), &entry.0);
        }
    }
    has_changes
}

/// What a leaf that is not stored holds.
fn blank(world: &Snapshot) -> Leaf {
    let is_air = world.unwritten() == Unwritten::Air;
    let mut leaf = Leaf::filled(if is_air { NodeId::AIR } else { NodeId::IGNORE });
    leaf.present = 0;
    leaf
}

pub(super) fn take_back(
    store: &StoreWorld,
    record: &UndoFile,
    job: &Job,
    destination: &Destination,
) -> Result<Undone, JobError> {
    // Opening a store to write renews its roots, and a refusal should change no byte.
    record.check_world(store, &OpenStore::new(stored::open(&store.0)?))?;
    let mut undone = Undone::default();
    let mut transaction = begin(store, job, destination, &mut undone.notes.warnings)?;
    transaction.use_up(record)?;
    let world = &mut transaction.opened_mut().world;
    job.start_counting("undoing", Some(record.manifest.entries), "leaves");
    for part in record.parts() {
        let now = world.snapshot();
        let mut leaves = Vec::new();
        for (pos, entry) in part? {
            job.check_cancel()?;
            job.advance(1);
            match entry.split_first() {
                Some((&LEAF, bytes)) => {
                    let delta = Delta::decode(bytes).ok_or_else(|| record.senseless())?;
                    let (id, _) = pos.leaf().map_err(|_| record.senseless())?;
                    let leaf = now.stored_leaf(id).cloned().unwrap_or_else(|| blank(&now));
                    let reverted =
                        revert::revert(id, leaf, &delta, now.names(), job.simd, &mut undone)?;
                    leaves.extend(reverted.map(|leaf| (id, leaf)));
                }
                Some((&LABELS, bytes)) => {
                    let versions = read_labels(bytes).ok_or_else(|| record.senseless())?;
                    undone.labels_changed += revert_labels(world, pos.to_array().into(), versions)?;
                }
                _ => return Err(record.senseless()),
            }
            if leaves.len() == STEP / 4 {
                put(world, std::mem::take(&mut leaves), job)?;
            }
        }
        put(world, leaves, job)?;
    }
    transaction.commit_undo(job, &mut undone)?;
    Ok(undone)
}

fn put(world: &mut World, leaves: Vec<(LeafId, Leaf)>, job: &Job) -> Result<(), JobError> {
    let (gone, changed): (Vec<_>, Vec<_>) =
        leaves.into_iter().partition(|(_, leaf)| leaf.present == 0);
    gone.iter().try_for_each(|(id, _)| world.evict(id.cells()))?;
    let mut filler = Filler::new(world, job);
    changed.into_iter().try_for_each(|(id, leaf)| filler.put(id, leaf))?;
    filler.finish()
}

fn read_labels(bytes: &[u8]) -> Option<[ChunkLabels; 2]> {
    let mut reader = Reader(bytes);
    let mut read = || ChunkLabels::from_bytes(reader.bytes()?).ok();
    Some([read()?, read()?])
}

/// Returns how many labels changed.
fn revert_labels(
    world: &mut World,
    chunk: ChunkId,
    [old, new]: [ChunkLabels; 2],
) -> Result<u64, JobError> {
    let mut now = world.export_labels(chunk);
    revert_list(&mut now.visits, &old.visits, &new.visits);
    let changed = revert_list(&mut now.labels, &old.labels, &new.labels);
    world.import_labels(chunk, &now)?;
    Ok(changed)
}

/// Each label goes back if it is as the job left it.
fn revert_list(now: &mut Vec<Label>, old: &[Label], new: &[Label]) -> u64 {
    let mut changed = 0;
    for name in BTreeSet::from_iter(old.iter().chain(new).map(|label| &label.name)) {
        let find = |list: &[Label]| list.iter().find(|label| label.name == *name).cloned();
        if find(old) != find(new) && find(now) == find(new) {
            now.retain(|label| label.name != *name);
            now.extend(find(old));
            changed += 1;
        }
    }
    changed
}
