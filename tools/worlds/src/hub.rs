//! The way from any format to any other: every source can fill a store, and every sink can be
//! written from one.
//!
//! Unless the store is the output, it stands beside that meanwhile. It is left out where no worker
//! runs and the sink can read the source itself.

use voxherd::{TileId, World};
use voxherd_storage::Area;

use crate::game::Game;
use crate::lvl::{self, LvlWorld};
use crate::output::Destination;
use crate::seam::{Converted, Format, Request, SavedWorld, Transaction, stage};
use crate::store::{self, OpenStore, Store, StoreWorld};
use crate::stored::{self, NewStore};
use crate::{Edit, Job, JobError, Warning};

/// Whether a format is the one that conversions pass through.
pub fn is_hub(format: &dyn Format) -> bool {
    format.name() == Store.name()
}

/// Writes the request's output, in the format `to`. The workers of `edit` run on the way.
pub fn convert(
    request: Request<'_>,
    to: &dyn Format,
    edit: Option<Edit<'_>>,
    done: &mut Converted,
) -> Result<(), JobError> {
    let Request { source, output, job, .. } = request;
    let is_to_store = is_hub(to);
    if let (Some(map), Some(tile)) = (source.downcast(), request.options.tile)
        && is_to_store
        && Store::is_at(output)
    {
        return add_map(map, tile, request, edit, done);
    }
    let output = stage(source, output)?;
    let staging = &output;
    let mut files = staging.path();
    let is_from_store = source.downcast::<StoreWorld>().is_some();
    if is_to_store {
        // A store is copied whole, where any other source gives only what is selected.
        let is_cut = is_from_store && job.area != Area::Everywhere;
        fill(&NewStore { path: &files, staging, job }, request, edit, is_cut, done)?;
        if is_cut {
            store::drop_free_pages(&files, job)?;
        }
        files = stored::kept_files(&files);
    } else if edit.is_none() && (is_from_store || !to.is_written_from_store()) {
        to.write(source, staging, request, done)?;
    } else {
        let hub = StoreWorld(staging.scratch());
        fill(&NewStore { path: hub.path(), staging, job }, request, edit, false, done)?;
        // The store has only the dimension that was asked for.
        let job = &Job { dimension: None, ..job.clone() };
        to.write(&hub, staging, Request { job, ..request }, done)?;
    }
    job.keep_nodes(&files)?;
    output.publish(job)
}

fn fill(
    store: &NewStore<'_>,
    request: Request<'_>,
    edit: Option<Edit<'_>>,
    is_cut: bool,
    done: &mut Converted,
) -> Result<(), JobError> {
    let mut world = request.source.import(store, request.options, done)?;
    if is_cut {
        store::keep_only_area(&mut world, store.job)?;
    }
    note_game(&mut world, store, request.source)?;
    edit_and_commit(OpenStore::staged(world), edit, store.job, done)
}

fn edit_and_commit(
    mut transaction: Transaction<OpenStore>,
    edit: Option<Edit<'_>>,
    job: &Job,
    done: &mut Converted,
) -> Result<(), JobError> {
    if let Some(edit) = edit {
        done.add_edit(transaction.opened_mut().apply(edit, job)?);
    }
    transaction.commit(job, &mut done.notes.warnings)
}

/// Lets a store that is made from `source` remember its game.
fn note_game(
    world: &mut World,
    store: &NewStore<'_>,
    source: &dyn SavedWorld,
) -> Result<(), JobError> {
    let job = store.job;
    match &job.game {
        Game::BuiltIn { other_game: Some(id) } => {
            world.set_value(stored::GAME_ID, Some(id.as_bytes()))?
        }
        Game::Written(_) => {
            let keeps_files = stored::kept_files(store.path).is_dir();
            let text = job.kept_nodes.as_deref().filter(|_| !keeps_files);
            world.set_value(stored::NODES_TEXT, text.map(str::as_bytes))?;
            let newer = match job.doubt_of_definitions(source)? {
                Some(Warning::OldDefinitions { newer }) => Some(newer.as_str().to_owned()),
                _ => None,
            };
            world.set_value(stored::NEWER_THAN_NODES, newer.as_deref().map(str::as_bytes))?;
        }
        _ => {}
    }
    Ok(())
}

/// Adds a Subspace map to an empty tile of a store that exists, in one commit.
fn add_map(
    source: &LvlWorld,
    tile: TileId,
    Request { output, job, .. }: Request<'_>,
    edit: Option<Edit<'_>>,
    done: &mut Converted,
) -> Result<(), JobError> {
    if job.nodes.is_some() {
        return Err(JobError::Usage(
            "--nodes is for a new store, and this one has its own definitions",
        ));
    }
    let map = source.read()?;
    let cells = match job.area {
        Area::Everywhere => Some(tile.cells()),
        Area::Inside(cells) => cells.intersection(tile.cells()),
        Area::Outside(_) => None,
    };
    let cells = cells.ok_or(JobError::Usage(
        "to add a map to a store, --area must lie in its tile, without --invert",
    ))?;
    // Opening a store to write renews its roots, and a refusal should change no byte.
    lvl::check_tile(&stored::open(output)?, tile)?;
    let in_place = Destination::unrecorded(false);
    let mut transaction =
        store::begin(&StoreWorld(output.to_owned()), job, &in_place, &mut done.notes.warnings)?;
    done.blocks = lvl::put_map(&mut transaction.opened_mut().world, &map, tile, job)?;
    edit_and_commit(transaction, edit, &job.within(Area::Inside(cells)), done)
}
