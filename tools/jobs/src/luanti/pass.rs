//! What the jobs of upkeep share: opening the world, and one pass over its selected mapblocks.

use voxherd_storage::{Area, MapblockPos};
use voxherd_worlds::luanti::{Decoder, LuantiWorld, MAX_BLOCK_BYTES, Mapblock};
use voxherd_worlds::output::Destination;
use voxherd_worlds::seam::{Change, Decoded, Record, SavedWorld, Transaction, each_record};
use voxherd_worlds::{Job, JobError, Notes};

use super::UpkeepError;
use crate::named::Named;
use crate::upkeep;

/// What a pass changed, or would change.
#[derive(Clone, Debug, Default)]
pub struct Tidied {
    /// The mapblocks that were selected and could be read.
    pub blocks: u64,
    /// The mapblocks that differ afterwards.
    pub blocks_changed: u64,
    /// The objects, timers or entries of metadata that were changed or deleted.
    pub changed: u64,
    /// Damage and warnings.
    pub notes: Notes,
}

/// Runs `work` on a Luanti world, all or nothing.
pub(super) fn in_transaction<T>(
    command: &'static str,
    world: &dyn SavedWorld,
    job: &Job,
    destination: &Destination,
    notes: &mut Notes,
    work: impl FnOnce(&mut Transaction, &mut Notes) -> Result<T, JobError>,
) -> Result<T, JobError> {
    LuantiWorld::of(world, command)?;
    upkeep::in_transaction(world, job, destination, notes, work)
}

/// Stores what `edit` makes of each selected block, if anything. Returns how many it was given.
pub(super) fn edit_blocks(
    transaction: &Transaction,
    job: &Job,
    notes: &mut Notes,
    edit: impl Fn(MapblockPos, &Mapblock) -> Result<Option<Mapblock>, JobError> + Sync,
) -> Result<u64, JobError> {
    let decoder = Decoder::default();
    let look = |row: &Record| {
        decoder.look(row, |block| match edit(row.pos, block)? {
            Some(block) => Ok(encode(transaction, row.pos, block)?),
            None => Ok(None),
        })
    };
    let (blocks, found) = each_record(transaction.records(), job, "editing", look, |row, new| {
        let Ok(Some(blob)) = new else { return Ok(()) };
        transaction.put_over(row, Change::Update(&blob))
    })?;
    notes.merge(found);
    Ok(blocks)
}

/// As [`Decoded::patched`], for a block that may have grown.
pub(super) fn encode(
    transaction: &Transaction,
    pos: MapblockPos,
    mut block: Mapblock,
) -> Result<Option<Vec<u8>>, UpkeepError> {
    let most_entries = block.metadata.len().max(block.timers.len());
    let bytes = size_of_val(&*block.cube.cells) + block.extra_bytes();
    if most_entries > usize::from(u16::MAX) || bytes > MAX_BLOCK_BYTES {
        return Err(UpkeepError::Overfull(pos, "metadata"));
    }
    Ok((!transaction.is_dry_run()).then(|| block.patched()))
}

impl Named {
    /// Whether a cell of a block is in the area and holds one of these nodes. A stored index may
    /// be that of no cell; Luanti takes it for one beyond the block.
    pub(super) fn has_cell(
        &self,
        area: Area,
        pos: MapblockPos,
        block: &Mapblock,
        cell: u16,
    ) -> Result<bool, JobError> {
        match usize::from(cell) {
            MapblockPos::CELLS.. => Ok(self.is_everything() && area.covers(pos.cells())),
            cell if !area.contains(pos.cell(cell)) => Ok(false),
            cell => self.has(Some(block.cube.name_at(cell).as_bytes())),
        }
    }
}
