//! Lists and edits the labels of a store.

use std::collections::BTreeSet;

use voxherd::tools::nearest;
use voxherd::{ChunkId, World};

use super::{StoreWorld, begin};
use crate::luanti::shepherd::Labels;
use crate::output::Destination;
use crate::seam::SavedWorld;
use crate::stored::{self, open, selected_blocks};
use crate::{Job, JobError, Notes, Warning};

/// A store's labels.
#[derive(Clone, Debug)]
pub struct Listing {
    /// The selected chunks that have any.
    pub chunks: Labels,
    /// The game time in milliseconds.
    pub millis: u64,
    /// The side of a chunk in mapblocks.
    pub chunk_size: u32,
    /// The number of the last purge.
    pub purge_seq: u64,
    /// Why that was.
    pub purge_reason: Option<&'static str>,
    /// Warnings.
    pub notes: Notes,
}

/// What to do to labels.
#[derive(Clone, Copy, Debug)]
pub enum Change<'a> {
    /// Add this tag at the store's game time, or refresh it.
    Add(&'a str, Chunks<'a>),
    /// Remove this tag.
    Remove(&'a str, Chunks<'a>),
    /// Delete all labels and visit times.
    Purge,
}

/// Which chunks a change is for.
#[derive(Clone, Copy, Debug)]
pub enum Chunks<'a> {
    /// These, stored or not.
    Listed(&'a [ChunkId]),
    /// Those that the job's area touches. A label is added only where a mapblock is stored.
    Selected,
}

/// The labels of the chunks that the job's area touches, or only those with one tag.
pub fn list(store: &dyn SavedWorld, tag: Option<&str>, job: &Job) -> Result<Listing, JobError> {
    let world = open(as_store(store)?.path())?;
    let mut chunks = stored::labels_by_chunk(&world, job);
    let mut notes =
        Notes { warnings: Warning::sentences(world.warnings()).collect(), ..Notes::default() };
    if let Some(tag) = tag {
        notes.warnings.extend(missing(tag, &chunks));
        chunks.values_mut().for_each(|labels| labels.retain(|label| label.tag == tag));
        chunks.retain(|_, labels| !labels.is_empty());
    }
    Ok(Listing {
        chunks,
        millis: world.time().as_millis(),
        chunk_size: world.chunk_grid().chunk_size(),
        purge_seq: world.purge_seq(),
        purge_reason: world.last_purge().map(|purge| purge.reason.name()),
        notes,
    })
}

/// Changes labels, all or nothing. Returns how many were added, refreshed or removed.
pub fn change(
    store: &dyn SavedWorld,
    change: Change<'_>,
    job: &Job,
    destination: &Destination,
) -> Result<(u64, Notes), JobError> {
    let mut notes = Notes::default();
    let mut transaction = begin(as_store(store)?, job, destination, &mut notes.warnings)?;
    let store = transaction.opened_mut();
    let world = &mut store.world;
    let changed = match change {
        Change::Add(tag, chunks) => add(world, tag, chunks, job)?,
        Change::Remove(tag, chunks) => {
            let mut labelled = stored::labels_by_chunk(world, job);
            notes.warnings.extend(missing(tag, &labelled));
            if let Chunks::Listed(listed) = chunks {
                labelled.retain(|chunk, _| listed.contains(chunk));
            }
            remove(world, tag, labelled.into_keys())?
        }
        Change::Purge => {
            store.purges = true;
            stored::count_labels(&stored::labels_by_chunk(world, job))
        }
    };
    transaction.commit(job, &mut notes.warnings)?;
    Ok((changed, notes))
}

fn add(world: &mut World, tag: &str, chunks: Chunks<'_>, job: &Job) -> Result<u64, JobError> {
    world.register_tag(tag)?;
    let (grid, mut wanted) = (world.chunk_grid(), BTreeSet::new());
    match chunks {
        Chunks::Listed(listed) => wanted.extend(listed),
        Chunks::Selected => {
            for pos in selected_blocks(world, job) {
                wanted.insert(grid.chunk_of(pos.corner())?);
            }
        }
    }
    wanted.iter().try_for_each(|&chunk| world.add_label(chunk, tag))?;
    Ok(wanted.len() as u64)
}

/// Without registering the tag, since an imported one may be no valid tag.
fn remove(
    world: &mut World,
    tag: &str,
    chunks: impl Iterator<Item = ChunkId>,
) -> Result<u64, JobError> {
    let mut removed = 0;
    for chunk in chunks {
        let mut all = world.export_labels(chunk);
        if let Some(index) = all.labels.iter().position(|label| label.name == tag) {
            all.labels.remove(index);
            world.import_labels(chunk, &all)?;
            removed += 1;
        }
    }
    Ok(removed)
}

/// A warning, if none of `labels` has the tag.
fn missing(tag: &str, labels: &Labels) -> Option<Warning> {
    let tags = BTreeSet::from_iter(labels.values().flatten().map(|label| label.tag.as_str()));
    (!tags.contains(tag)).then(|| Warning::NoSuchLabel {
        tag: tag.into(),
        nearest: nearest(tag, &tags).map(Into::into),
    })
}

fn as_store(world: &dyn SavedWorld) -> Result<&StoreWorld, JobError> {
    world.downcast().ok_or_else(|| JobError::NotAStore(world.path().to_owned()))
}
