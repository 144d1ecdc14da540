//! Reads the selected mapblocks of a store.

use voxherd::tools::SnapshotTools;
use voxherd::{CellBox, Damage, LeafId, Snapshot, World};
use voxherd_storage::{Leaf, MAPBLOCK_HEADER, MapblockPos};

use crate::luanti::{Attached, damage_of_undecoded};
use crate::seam::{AnyReading, Facts, North, Reader, Scanned, Take};
use crate::stored::{self, selected, selected_blocks};
use crate::{Damaged, Job, JobError, Notes, Warning, census};

/// Leaves in one item of work.
const BATCH: usize = 32;

/// No writer can change the store meanwhile.
pub(super) struct LeafReader<'a> {
    pub(super) world: World,
    pub(super) job: &'a Job,
    /// Those of any store.
    pub(super) facts: Facts,
}

impl Reader for LeafReader<'_> {
    fn facts(&self) -> Facts {
        let north =
            if stored::is_from_minecraft(&self.world) { North::MinusZ } else { North::PlusZ };
        Facts { north, unwritten: self.world.unwritten(), ..self.facts }
    }

    fn extent(&self) -> Result<Option<CellBox>, JobError> {
        Ok(selected_blocks(&self.world, self.job).map(MapblockPos::cells).reduce(CellBox::hull))
    }

    fn count_stored(&self) -> Result<Option<u64>, JobError> {
        Ok(Some(selected_blocks(&self.world, self.job).count() as u64))
    }

    fn scan(self: Box<Self>, reading: &dyn AnyReading, take: Take<'_>) -> Result<Notes, JobError> {
        let job = self.job;
        let world: &Snapshot = &self.world;
        let mut ids = world.leaf_ids();
        ids.retain(|id| job.area.touches(id.cells()));
        job.start(
            "reading",
            job.progress.as_ref().map(|_| selected_blocks(world, job).count() as u64),
        );
        let mut batches = ids.chunks(BATCH);
        let work = |batch| read_batch(world, batch, reading, job);
        job.stream(job.depth(), || Ok(batches.next()), work, take)?;
        let warnings = Warning::sentences(self.world.warnings()).collect();
        Ok(Notes { warnings, ..Notes::default() })
    }
}

/// Every stored byte of a leaf is checked, and a leaf with any damage is skipped whole.
fn read_batch(
    world: &Snapshot,
    batch: &[LeafId],
    reading: &dyn AnyReading,
    job: &Job,
) -> Result<Scanned, JobError> {
    let mut scanned = reading.start_batch();
    let mut buffer = Vec::new();
    for (id, leaf) in batch.iter().filter_map(|&id| Some((id, world.stored_leaf(id)?))) {
        let leaf = if reading.reads_bytes() {
            leaf.copied(job.simd)
        } else {
            leaf.checked(job.simd, &mut buffer)
        };
        match leaf.and_then(|leaf| Ok((undecoded_in(id, &leaf, job)?, leaf))) {
            Ok((damaged, leaf)) => {
                scanned.damaged.extend(damaged);
                reading.add_leaf(id, &leaf, world.names(), job, &mut scanned)?;
                if reading.reads_extras() {
                    add_extras(world, id, &leaf, reading, job, &mut scanned)?;
                }
            }
            Err(damage) => scanned.damaged.push(Damaged::leaf(&damage)),
        }
    }
    job.advance(scanned.blocks + scanned.damaged.len() as u64);
    Ok(scanned)
}

fn add_extras(
    world: &Snapshot,
    id: LeafId,
    leaf: &Leaf,
    reading: &dyn AnyReading,
    job: &Job,
    scanned: &mut Scanned,
) -> Result<(), JobError> {
    let attachments = leaf.attachments()?;
    if attachments.iter().all(|attachment| attachment.kind == MAPBLOCK_HEADER) {
        return Ok(());
    }
    for (eighth, pos) in selected(id, leaf.present, job) {
        let cube = census::cube_of(job.simd, leaf, eighth, world.names())?;
        match Attached::new(&attachments, eighth).mapblock(cube) {
            Ok(block) => reading.add_extras(pos, &block, 0, scanned)?,
            Err(error) => scanned.damaged.push(Damaged::mapblock(pos, &error)),
        }
    }
    Ok(())
}

/// The selected mapblocks that a leaf keeps as bytes, since they could not be decoded.
pub(super) fn undecoded_in(id: LeafId, leaf: &Leaf, job: &Job) -> Result<Vec<Damaged>, Damage> {
    let mut absent = selected(id, !leaf.present, job).peekable();
    let attachments = if absent.peek().is_some() { leaf.attachments()? } else { Vec::new() };
    let kept =
        |(eighth, pos)| damage_of_undecoded(pos, &Attached::new(&attachments, eighth).undecoded()?);
    Ok(absent.filter_map(kept).collect())
}
