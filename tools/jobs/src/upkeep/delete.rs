//! Deletes single records: those in an area, those that hold some nodes, or the damaged ones.

use foldhash::HashMap;
use voxherd::{NameTable, NodeId};
use voxherd_worlds::output::Destination;
use voxherd_worlds::seam::{
    Change, Record, SavedWorld, Shape, SharedDecoder, Transaction, each_record,
};
use voxherd_worlds::{Damaged, Job, JobError, MinecraftWarning, Notes, Warning, census};

use super::in_transaction;
use crate::Count;
use crate::count::add_cube;
use crate::named::{Named, Selection};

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
    let chunks = world.land_units("clear")?;
    let job = &job.within(chunks.to_delete(job.area)?);
    let mut notes = Notes::default();
    let named = Named::to_edit(world, job, selection, &mut notes.warnings)?;
    let decoder = SharedDecoder::default();
    let is_whole = |pos| job.area.covers(chunks.cells(chunks.holding(pos)));
    let splits_chunk = |pos| !(chunks.are_records() || named.is_everything() && is_whole(pos));
    let mut report = Deleted::default();
    in_transaction(world, job, destination, &mut notes, |transaction, notes| {
        let records = transaction.records();
        let facts = records.facts();
        let is_doomed = |row: &Record| {
            let is_inside = job.area.covers(facts.cells_of(row.pos));
            if !is_inside || named.is_everything() {
                return Ok(Ok(is_inside));
            }
            decoder.look(records.codec(), row, |decoded| named.is_in(job.simd, decoded.cubes()))
        };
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
    world.land_units("check --delete-damaged").map(drop).or_else(|error| match error {
        JobError::NotLuanti { .. } => Err(error),
        // The size of mapchunks does not matter here.
        _ => Ok(()),
    })?;
    let names = NameTable::default();
    let decoder = SharedDecoder::default();
    let mut totals = HashMap::<NodeId, u64>::default();
    let [mut notes, mut gone] = [(); 2].map(|()| Notes::default());
    let check = |transaction: &mut Transaction, notes: &mut Notes| {
        let count = |row: &Record| {
            decoder.look(transaction.records().codec(), row, |decoded| {
                let mut nodes = HashMap::default();
                for (index, cube) in decoded.cubes().iter().enumerate() {
                    let pos = decoded.position(row.pos, index);
                    add_cube(job, &names, pos, cube, &mut nodes)?;
                }
                Ok(nodes)
            })
        };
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
    let blocks = in_transaction(world, job, destination, &mut notes, check)?;
    if gone.damaged_count > 0 {
        let is_column = world.format().facts().shape == Shape::Column;
        notes.warnings.push(if is_column {
            MinecraftWarning::DamageDeleted.into()
        } else {
            Warning::DamageDeleted
        });
    }
    gone.damaged.sort();
    let nodes = totals.into_iter().map(|(node, cells)| (census::name_of(&names, node), cells));
    let count = Count { blocks, nodes: nodes.collect(), notes };
    Ok(Repaired { count, deleted: gone.damaged, deleted_count: gone.damaged_count })
}
