//! Deletes single mapblocks: those in an area, those that hold some nodes, or the damaged ones.

use foldhash::HashMap;
use voxherd::{NameTable, NodeId};
use voxherd_worlds::luanti::{Decoder, LuantiWorld};
use voxherd_worlds::output::Destination;
use voxherd_worlds::seam::{Change, Record, SavedWorld, Transaction, each_record};
use voxherd_worlds::{Damaged, Job, JobError, Notes, Warning, census};

use super::mapchunks::Mapchunks;
use super::pass::in_transaction;
use crate::Count;
use crate::count::add_cube;
use crate::named::{Kind, Named, Selection};

/// What was deleted, or would be.
#[derive(Clone, Debug, Default)]
pub struct Deleted {
    /// The mapblocks that the area touches.
    pub blocks: u64,
    /// Those of them that went.
    pub blocks_deleted: u64,
    /// The size of their data.
    pub bytes_deleted: u64,
    /// Damage and warnings.
    pub notes: Notes,
}

/// What a world holds, and the damaged blocks that were deleted from it, or would be.
#[derive(Clone, Debug)]
pub struct Repaired {
    /// The sound blocks. Its notes list the blocks that are still in the world.
    pub count: Count,
    /// The first [`Notes::MAX_LISTED`] that went.
    pub deleted: Vec<Damaged>,
    /// How many went in all.
    pub deleted_count: u64,
}

/// Deletes the mapblocks that lie wholly in the job's area and hold one of the selected
/// nodes. If all are selected nothing is decoded, so damaged blocks go too.
pub fn delete_blocks(
    world: &dyn SavedWorld,
    job: &Job,
    selection: Selection<'_>,
    destination: &Destination,
) -> Result<Deleted, JobError> {
    let chunks = Mapchunks::of(LuantiWorld::of(world, "clear")?)?;
    let mut notes = Notes::default();
    let named = Named::select(world, job, Kind::Node, selection, &mut notes.warnings)?;
    let decoder = Decoder::default();
    let is_doomed = |row: &Record| {
        let is_inside = job.area.covers(row.pos.cells());
        if !is_inside || named.is_everything() {
            return Ok(Ok(is_inside));
        }
        decoder.look(row, |block| named.is_in(job.simd, &block.cube))
    };
    let is_whole = |pos| job.area.covers(chunks.cells(chunks.holding(pos)));
    let splits_chunk = |pos| chunks.size != [1; 3] && !(named.is_everything() && is_whole(pos));
    let mut report = Deleted::default();
    in_transaction("clear", world, job, destination, &mut notes, |transaction, notes| {
        let delete = |row: &Record, is_doomed: Result<bool, &Damaged>| {
            report.blocks += 1;
            let Ok(true) = is_doomed else { return Ok(()) };
            report.blocks_deleted += 1;
            report.bytes_deleted += row.bytes() as u64;
            if splits_chunk(row.pos) {
                job.warn(&mut notes.warnings, Warning::DeletesPartsOfChunks)?;
            }
            transaction.put_over(row, Change::Delete)
        };
        let (_, found) = each_record(transaction.records(), job, "deleting", is_doomed, delete)?;
        notes.merge(found);
        Ok(())
    })?;
    notes.warnings.extend(named.unmatched("node"));
    notes.warnings.extend(named.missed_aliases(world, job));

    Ok(Deleted { notes, ..report })
}

/// Counts the nodes in the job's area and deletes the damaged blocks, never an unsupported one.
pub fn delete_damaged(
    world: &dyn SavedWorld,
    job: &Job,
    destination: &Destination,
) -> Result<Repaired, JobError> {
    let names = NameTable::default();
    let decoder = Decoder::default();
    let count = |row: &Record| {
        let mut nodes = HashMap::default();
        decoder.look(row, |block| {
            add_cube(job, &names, row.pos, &block.cube, &mut nodes).map(|()| nodes)
        })
    };
    let mut totals = HashMap::<NodeId, u64>::default();
    let [mut notes, mut gone] = [(); 2].map(|()| Notes::default());
    let check = |transaction: &mut Transaction, notes: &mut Notes| {
        let take = |row: &Record, nodes: Result<HashMap<NodeId, u64>, &Damaged>| {
            match nodes {
                Ok(nodes) => nodes.iter().for_each(|(&id, n)| *totals.entry(id).or_default() += n),
                Err(damaged) => {
                    if damaged.unsupported || transaction.is_dry_run() {
                        notes.add_damaged(vec![damaged.clone()]);
                    }
                    if !damaged.unsupported {
                        gone.add_damaged(vec![damaged.clone()]);
                        transaction.put_over(row, Change::Delete)?;
                    }
                }
            }
            Ok(())
        };
        let (blocks, found) = each_record(transaction.records(), job, "checking", count, take)?;
        notes.warnings.extend(found.warnings);
        Ok(blocks)
    };
    let blocks =
        in_transaction("check --delete-damaged", world, job, destination, &mut notes, check)?;
    if gone.damaged_count > 0 {
        notes.warnings.push(Warning::DamageDeleted);
    }
    gone.damaged.sort();
    let nodes = totals.into_iter().map(|(node, cells)| (census::name_of(&names, node), cells));
    let count = Count { blocks, nodes: nodes.collect(), notes };
    Ok(Repaired { count, deleted: gone.damaged, deleted_count: gone.damaged_count })
}
