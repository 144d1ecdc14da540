//! Deletes objects, metadata or timers, and sets or deletes one key of metadata.

use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use voxherd_storage::{Area, MapblockPos};
use voxherd_worlds::luanti::{MAX_BLOCK_BYTES, Mapblock, Metadata};
use voxherd_worlds::output::Destination;
use voxherd_worlds::seam::SavedWorld;
use voxherd_worlds::{Job, JobError, Notes, Warning};

use super::UpkeepError;
use super::pass::{Tidied, edit_blocks, in_transaction};
use crate::named::{Kind, Named, Selection};

/// What to do to the things that have one of the given names.
#[derive(Clone, Copy, Debug)]
pub enum Chore<'a> {
    /// Delete objects.
    ClearObjects,
    /// Delete dropped items. The names are those of items.
    ClearDroppedItems,
    /// Delete the metadata of nodes, with their inventories.
    ClearMetadata,
    /// Delete the timers of nodes.
    ClearTimers,
    /// Delete this key from the metadata of nodes.
    ClearKey(&'a [u8]),
    /// Give a key in the metadata of nodes a value.
    SetKey {
        /// Which key.
        key: &'a [u8],
        /// Its new value.
        value: &'a [u8],
        /// Also in nodes that do not have the key yet.
        add: bool,
    },
}

/// Does a chore in the job's area, all or nothing. An empty selection is everything.
pub fn tidy(
    world: &dyn SavedWorld,
    job: &Job,
    chore: Chore<'_>,
    selection: Selection<'_>,
    destination: &Destination,
) -> Result<Tidied, JobError> {
    let mut notes = Notes::default();
    let named = Named::select(world, job, chore.kind(), selection, &mut notes.warnings)?;
    let tidying = Tidying { chore, named, area: job.area };
    let (changed, blocks_changed) = (AtomicU64::new(0), AtomicU64::new(0));
    let deletions = Mutex::new(Vec::new());
    let edit = |pos, old: &Mapblock| {
        if !tidying.may_change(old)? {
            return Ok(None);
        }
        let mut block = old.clone();
        let count = tidying.change(pos, &mut block)?;
        if matches!(chore, Chore::ClearMetadata) && count > 0 && holders(&block) < holders(old) {
            job.warn(&mut deletions.lock(), Warning::DeletesInventories)?;
        }
        changed.fetch_add(count as u64, Ordering::Relaxed);
        blocks_changed.fetch_add(u64::from(count > 0), Ordering::Relaxed);
        Ok((count > 0).then_some(block))
    };
    let command = if matches!(chore, Chore::SetKey { .. }) { "set-metadata" } else { "clear" };
    let blocks =
        in_transaction(command, world, job, destination, &mut notes, |transaction, notes| {
            edit_blocks(transaction, job, notes, edit)
        })?;
    notes.warnings.extend(deletions.into_inner());
    notes.warnings.extend(tidying.named.unmatched(chore.candidates()));
    if !matches!(chore, Chore::ClearObjects) {
        notes.warnings.extend(tidying.named.missed_aliases(world, job));
    }
    Ok(Tidied {
        blocks,
        blocks_changed: blocks_changed.into_inner(),
        changed: changed.into_inner(),
        notes,
    })
}

/// How many of a block's inventories hold anything.
fn holders(block: &Mapblock) -> usize {
    block.metadata.iter().filter(|entry| entry.has_stacks(block.metadata_version)).count()
}

impl Chore<'_> {
    /// What its names are of.
    pub fn kind(self) -> Kind {
        match self {
            Chore::ClearObjects => Kind::Object,
            Chore::ClearDroppedItems => Kind::Item,
            _ => Kind::Node,
        }
    }

    /// What the names are tried on.
    fn candidates(self) -> &'static str {
        match self {
            Chore::ClearObjects => "object",
            Chore::ClearDroppedItems => "dropped item",
            Chore::ClearTimers => "node with a timer",
            Chore::SetKey { add: true, .. } => "node",
            _ => "node with metadata",
        }
    }
}

struct Tidying<'a> {
    chore: Chore<'a>,
    named: Named,
    area: Area,
}

impl Tidying<'_> {
    fn may_change(&self, block: &Mapblock) -> Result<bool, JobError> {
        Ok(match self.chore {
            Chore::ClearObjects | Chore::ClearDroppedItems => block.has_objects(),
            Chore::ClearTimers => !block.timers.is_empty(),
            Chore::SetKey { add: true, .. } => self.named_ids(block)?.contains(&true),
            _ => !block.metadata.is_empty(),
        })
    }

    /// Returns how many things changed.
    fn change(&self, pos: MapblockPos, block: &mut Mapblock) -> Result<usize, JobError> {
        match self.chore {
            Chore::ClearObjects | Chore::ClearDroppedItems => self.clear_objects(pos, block),
            Chore::ClearTimers => {
                let chosen =
                    self.chosen(pos, block, block.timers.iter().map(|timer| timer.cell))?;
                let (before, mut chosen) = (chosen.len(), chosen.into_iter());
                block.timers.retain(|_| chosen.next() == Some(false));
                Ok(before - block.timers.len())
            }
            Chore::ClearMetadata => self.edit_entries(pos, block, |_, _| (true, false)),
            Chore::ClearKey(key) => self.edit_entries(pos, block, |entry, version| {
                let changed = entry.set_field(version, key, None);
                (changed, !changed || !entry.is_empty(version))
            }),
            Chore::SetKey { key, value, add } => {
                if add {
                    self.add_entries(pos, block)?;
                }
                // Before the memory is spent.
                let cells = block.metadata.iter().map(|entry| entry.cell);
                let entries = self.chosen(pos, block, cells)?.into_iter().filter(|&chosen| chosen);
                if entries.count() * value.len() > MAX_BLOCK_BYTES {
                    return Err(UpkeepError::Overfull(pos, "metadata").into());
                }
                self.edit_entries(pos, block, |entry, version| {
                    let applies = add || entry.fields(version).any(|field| field.key == key);
                    (applies && entry.set_field(version, key, Some(value)), true)
                })
            }
        }
    }

    fn clear_objects(&self, pos: MapblockPos, block: &mut Mapblock) -> Result<usize, JobError> {
        let (objects, mut kept) = (block.read_objects(), Vec::new());
        let before = objects.len();
        for object in objects {
            let goes = match self.chore {
                _ if !self.area.contains(object.cell()) => false,
                Chore::ClearObjects => self.named.has(object.name())?,
                _ if !object.is_dropped_item() => false,
                _ => self.named.has(object.stack().as_ref().map(|stack| stack.name()))?,
            };
            kept.extend((!goes).then_some(object));
        }
        block.write_objects(&kept).map_err(|_| UpkeepError::Overfull(pos, "objects"))?;
        Ok(before - kept.len())
    }

    /// `edit` says whether it changed a chosen entry, and whether to keep it.
    fn edit_entries(
        &self,
        pos: MapblockPos,
        block: &mut Mapblock,
        edit: impl Fn(&mut Metadata, u8) -> (bool, bool),
    ) -> Result<usize, JobError> {
        let chosen = self.chosen(pos, block, block.metadata.iter().map(|entry| entry.cell))?;
        let (version, mut chosen, mut count) = (block.metadata_version, chosen.into_iter(), 0);
        block.retain_metadata(|entry| {
            let (changed, keep) =
                if chosen.next() == Some(true) { edit(entry, version) } else { (false, true) };
            count += usize::from(changed);
            keep
        });
        Ok(count)
    }

    /// Gives each chosen cell that has no metadata an empty entry.
    fn add_entries(&self, pos: MapblockPos, block: &mut Mapblock) -> Result<(), JobError> {
        let named = self.named_ids(block)?;
        let mut taken = Vec::from_iter(block.metadata.iter().map(|entry| entry.cell));
        taken.sort_unstable();
        for cell in 0..MapblockPos::CELLS {
            if named[usize::from(block.cube.cells.ids[cell])]
                && self.area.contains(pos.cell(cell))
                && taken.binary_search(&(cell as u16)).is_err()
            {
                block.add_metadata(Metadata::new(cell as u16, 1, &[], &[]), 1);
            }
        }
        Ok(())
    }

    fn named_ids(&self, block: &Mapblock) -> Result<Vec<bool>, JobError> {
        block.cube.names.iter().map(|name| self.named.has(Some(name.as_bytes()))).collect()
    }

    fn chosen(
        &self,
        pos: MapblockPos,
        block: &Mapblock,
        cells: impl Iterator<Item = u16>,
    ) -> Result<Vec<bool>, JobError> {
        cells.map(|cell| self.named.has_cell(self.area, pos, block, cell)).collect()
    }
}
