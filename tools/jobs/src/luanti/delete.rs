//! Deletes single mapblocks: those in an area, those that hold some nodes, or the damaged ones.

use foldhash::HashMap;
use voxherd::{Name, NameTable, NodeId};
use voxherd_worlds::luanti::{Decoder, LuantiWorld};
use voxherd_worlds::output::Destination;
use voxherd_worlds::seam::{Record, SavedWorld, stream_records};
use voxherd_worlds::{Damaged, Job, JobError, Notes, Warning, census};

use super::mapchunks::Mapchunks;
use super::pass::{Named, in_transaction};
use crate::Count;
use crate::count::add_cube;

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

/// Deletes the mapblocks that lie wholly in the job's area and, if there are `names`, hold one of
/// those nodes. Without names nothing is decoded, so damaged blocks go too.
pub fn delete_blocks(
    world: &dyn SavedWorld,
    job: &Job,
    names: &[Name],
    destination: &Destination,
) -> Result<Deleted, JobError> {
    let chunks = Mapchunks::of(LuantiWorld::of(world, "clear")?)?;
    let named = Named::new(names);
    let decoder = Decoder::default();
    let work = |rows: Vec<Record>| {
        let (mut doomed, mut bytes, mut damaged) = (Vec::new(), 0, Vec::new());
        for row in rows.iter().filter(|row| job.area.covers(row.pos.cells())) {
            job.check_cancel()?;
            match (!named.is_everything()).then(|| decoder.decode(row)) {
                Some(Err(error)) => damaged.push(Damaged::mapblock(row.pos, &error)),
                Some(Ok(block)) if !named.is_in(job.simd, &block.cube)? => {}
                _ => {
                    doomed.push(row.pos);
                    bytes += row.bytes() as u64;
                }
            }
        }
        Ok((rows.len() as u64, doomed, bytes, damaged))
    };
    let mut report = Deleted::default();
    let mut notes = Notes::default();
    in_transaction("clear", world, job, destination, &mut notes, |transaction, notes| {
        let strays = stream_records(transaction.records(), job, "deleting", work, |part| {
            let (rows, doomed, bytes, damaged) = part;
            job.advance(rows);
            report.blocks += rows;
            report.blocks_deleted += doomed.len() as u64;
            report.bytes_deleted += bytes;
            notes.add_damaged(damaged);
            let is_whole = |pos| job.area.covers(chunks.cells(chunks.holding(pos)));
            let is_part = |&pos| !named.is_everything() || !is_whole(pos);
            if chunks.size != [1; 3] && doomed.iter().any(is_part) {
                job.warn(&mut notes.warnings, Warning::DeletesPartsOfChunks)?;
            }
            transaction.delete(&doomed).map(|()| true)
        })?;
        notes.add_strays(strays);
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
    let (names, decoder) = (NameTable::default(), Decoder::default());
    let work = |rows: Vec<Record>| {
        let (mut nodes, mut damaged) = (HashMap::<NodeId, u64>::default(), Vec::new());
        for row in &rows {
            job.check_cancel()?;
            match decoder.decode(row) {
                Ok(block) => add_cube(job, &names, row.pos, &block.cube, &mut nodes)?,
                Err(error) => damaged.push(Damaged::mapblock(row.pos, &error)),
            }
        }
        Ok((rows.len(), nodes, damaged))
    };
    let (mut blocks, mut totals) = (0, HashMap::<NodeId, u64>::default());
    let (mut notes, mut gone) = (Notes::default(), Notes::default());
    in_transaction(
        "check --delete-damaged",
        world,
        job,
        destination,
        &mut notes,
        |transaction, notes| {
            let strays = stream_records(
                transaction.records(),
                job,
                "checking",
                work,
                |(rows, nodes, damaged)| {
                    job.advance(rows as u64);
                    blocks += (rows - damaged.len()) as u64;
                    nodes
                        .into_iter()
                        .for_each(|(node, cells)| *totals.entry(node).or_default() += cells);
                    let (doomed, spared): (Vec<_>, Vec<_>) =
                        damaged.iter().cloned().partition(|block| !block.unsupported);
                    notes.add_damaged(if transaction.is_dry_run() { damaged } else { spared });
                    transaction
                        .delete(&Vec::from_iter(doomed.iter().map(|damaged| damaged.block)))?;
                    gone.add_damaged(doomed);
                    Ok(true)
                },
            )?;
            notes.add_strays(strays);
            Ok(())
        },
    )?;
    if gone.damaged_count > 0 {
        notes.warnings.push(Warning::DamageDeleted);
    }
    gone.damaged.sort();
    let nodes = totals.into_iter().map(|(node, cells)| (census::name_of(&names, node), cells));
    let count = Count { blocks, nodes: nodes.collect(), notes };
    Ok(Repaired { count, deleted: gone.damaged, deleted_count: gone.damaged_count })
}
