//! Reads the selected mapblocks of a store.

use voxherd::{Damage, LeafId, Snapshot};
use voxherd_formats::luanti::{Attached, Blob, Row};
use voxherd_kernels::eighths;
use voxherd_storage::{Leaf, MapblockPos};

use crate::scan::{Reading, Scanned};
use crate::{Damaged, Job, JobError};

/// Leaves in one item of work.
const BATCH: usize = 32;

/// Runs a [`Reading`]. Every stored byte of a selected leaf is checked, and a leaf with any damage
/// is passed over whole.
pub(crate) fn scan<R: Reading>(
    world: &Snapshot,
    job: &Job,
    reading: &R,
    take: impl FnMut(Scanned<R::Part>) -> Result<bool, JobError>,
) -> Result<(), JobError> {
    let mut ids = world.leaf_ids();
    ids.retain(|id| job.area.touches(id.cells()));
    job.start("reading", job.progress.as_ref().map(|_| selected_blocks(world, job).count() as u64));
    let mut batches = ids.chunks(BATCH);
    let work = |batch: &[LeafId]| {
        let mut scanned = Scanned::default();
        let mut buffer = Vec::new();
        for (id, leaf) in batch.iter().filter_map(|&id| Some((id, world.stored_leaf(id)?))) {
            let leaf = if R::READS_BYTES {
                leaf.copied(job.simd)
            } else {
                leaf.checked(job.simd, &mut buffer)
            };
            let read = leaf.and_then(|leaf| Ok((undecoded_in(id, &leaf, job)?, leaf)));
            match read {
                Ok((damaged, leaf)) => {
                    scanned.blocks += selected(id, leaf.present, job).count() as u64;
                    scanned.damaged.extend(damaged);
                    reading.read_leaf(id, &leaf, world.names(), job, &mut scanned.part)?;
                }
                Err(damage) => scanned.damaged.push(Damaged::leaf(&damage)),
            }
        }
        Ok(scanned)
    };
    job.stream(job.depth(), || Ok(batches.next()), work, take)
}

/// Those of a set of eighths that the job's area touches.
pub(crate) fn selected(
    id: LeafId,
    set: u8,
    job: &Job,
) -> impl Iterator<Item = (usize, MapblockPos)> {
    let all = eighths(set).map(move |eighth| (eighth, MapblockPos::in_leaf(id, eighth)));
    all.filter(|(_, pos)| job.area.touches(pos.cells()))
}

/// The stored mapblocks that the job's area touches. No leaf is read.
pub(crate) fn selected_blocks(world: &Snapshot, job: &Job) -> impl Iterator<Item = MapblockPos> {
    let present = |id| world.stored_leaf(id).map_or(0, |leaf| leaf.present);
    world
        .leaf_ids()
        .into_iter()
        .flat_map(move |id| selected(id, present(id), job))
        .map(|(_, pos)| pos)
}

/// What is wrong with a Luanti mapblock that a store keeps as bytes.
pub(crate) fn undecoded(pos: MapblockPos, blob: Blob) -> Option<Damaged> {
    Row { pos, blob }.decode().err().map(|error| Damaged::mapblock(pos, &error))
}

/// The selected ones of those in a leaf.
pub(super) fn undecoded_in(id: LeafId, leaf: &Leaf, job: &Job) -> Result<Vec<Damaged>, Damage> {
    let mut absent = selected(id, !leaf.present, job).peekable();
    let attachments = if absent.peek().is_some() { leaf.attachments()? } else { Vec::new() };
    let kept = |(eighth, pos)| undecoded(pos, Attached::new(&attachments, eighth).undecoded()?);
    Ok(absent.filter_map(kept).collect())
}
