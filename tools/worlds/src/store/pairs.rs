//! Finds the mapblocks that differ between two stores.

use std::collections::BTreeSet;

use voxherd::tools::SnapshotTools;
use voxherd::{Damage, LeafId, NodeId, Simd, Snapshot, World};
use voxherd_storage::{Attachment, Leaf, MapblockPos};

use crate::luanti::{Attached, Mapblock, damage_of_undecoded};
use crate::seam::{Decoded, EachPair};
use crate::{Damaged, Job, JobError, Notes, census, stored};

/// Leaves in one item of work.
const BATCH: usize = 32;

/// One store's version of a leaf.
struct Side<'a> {
    world: &'a Snapshot,
    leaf: Leaf,
    attachments: Vec<Attachment>,
}

pub(super) fn differing(
    worlds: [&World; 2],
    job: &Job,
    each: EachPair<'_>,
) -> Result<Notes, JobError> {
    let worlds = worlds.map(|world| -> &Snapshot { world });
    let ids = BTreeSet::from_iter(worlds.iter().flat_map(|world| world.leaf_ids()));
    let ids = Vec::from_iter(ids.into_iter().filter(|id| job.area.touches(id.cells())));
    job.start_counting("comparing", Some(ids.len() as u64), "leaves");
    let work = |batch: &[LeafId]| {
        let mut damaged = Vec::new();
        for &id in batch {
            match worlds.map(|world| Side::read(world, id, job.simd)) {
                [Ok(old), Ok(new)] => compare(id, [&old, &new], job, each, &mut damaged)?,
                [_, Err(damage)] => damaged.push(Damaged::leaf(&damage).of_world("new")),
                [Err(damage), _] => damaged.push(Damaged::leaf(&damage).of_world("old")),
            }
        }
        job.advance(batch.len() as u64);
        Ok(damaged)
    };
    let mut notes = Notes::default();
    let mut batches = ids.chunks(BATCH);
    job.stream(
        job.depth(),
        || Ok(batches.next()),
        work,
        |damaged| {
            notes.add_damaged(damaged);
            Ok(true)
        },
    )?;
    Ok(notes)
}

fn compare(
    id: LeafId,
    sides: [&Side<'_>; 2],
    job: &Job,
    each: EachPair<'_>,
    damaged: &mut Vec<Damaged>,
) -> Result<(), JobError> {
    let [old, new] = sides;
    for (eighth, pos) in stored::selected(id, old.eighths_unlike(new, job.simd)?, job) {
        let [before, after] =
            sides.map(|side| Attached::new(&side.attachments, eighth).undecoded());
        if before.is_some() && before == after {
            continue;
        }
        match [old.block(pos, eighth, job.simd)?, new.block(pos, eighth, job.simd)?] {
            [Ok(None), Ok(None)] => {}
            [Ok(old), Ok(new)] => {
                each(pos, [&old, &new].map(|block| block.as_ref().map(|it| it as &dyn Decoded)))?;
            }
            [_, Err(damage)] => damaged.push(damage.of_world("new")),
            [Err(damage), _] => damaged.push(damage.of_world("old")),
        }
    }
    Ok(())
}

impl Side<'_> {
    fn read(world: &Snapshot, id: LeafId, simd: Simd) -> Result<Side<'_>, Damage> {
        let mut leaf = world.stored_leaf(id).cloned().unwrap_or_else(|| {
            let mut nothing = Leaf::filled(NodeId::IGNORE);
            nothing.present = 0;
            nothing
        });
        // A copy, so that the mapping does not come to hold the whole store.
        leaf.sides = Default::default();
        let leaf = leaf.copied(simd)?;
        Ok(Side { world, attachments: leaf.attachments()?, leaf })
    }

    /// The planes can be compared if the two stores number these nodes alike, as copies do.
    fn eighths_unlike(&self, other: &Side<'_>, simd: Simd) -> Result<u8, Damage> {
        let is_alike =
            |&id: &u16| self.world.names().name(NodeId(id)) == other.world.names().name(NodeId(id));
        if self.attachments != other.attachments || !self.leaf.summary().iter().all(is_alike) {
            return Ok(u8::MAX);
        }
        let mut cells = self.leaf.nodes.differences(simd, &other.leaf.nodes)?;
        self.leaf.param2.add_differences(simd, &other.leaf.param2, &mut cells)?;
        Ok(simd.outline(&cells).eighths | self.leaf.present ^ other.leaf.present)
    }

    fn block(
        &self,
        pos: MapblockPos,
        eighth: usize,
        simd: Simd,
    ) -> Result<Result<Option<Mapblock>, Damaged>, Damage> {
        let attached = Attached::new(&self.attachments, eighth);
        if self.leaf.present >> eighth & 1 == 0 {
            let damage = attached.undecoded().and_then(|blob| damage_of_undecoded(pos, &blob));
            return Ok(damage.map_or(Ok(None), Err));
        }
        let cube = census::cube_of(simd, &self.leaf, eighth, self.world.names())?;
        Ok(attached.mapblock(cube).map(Some).map_err(|error| Damaged::mapblock(pos, &error)))
    }
}
