//! Luanti as a format: how its worlds are told, and how new ones are written.

use std::path::Path;

use voxherd::{CellBox, ChunkGrid, Unwritten};

use super::export::export;
use super::migrate::NewWorld;
use super::records::MapRecords;
use super::spawn::write_spawn_mod;
use super::{
    LuantiWorld, MAP_BOUNDS, MAP_FILE, Map, MapSource, PLAYABLE, SqliteMap, create_folder,
    map_of_folder,
};
use crate::database::Layout;
use crate::error::Context;
use crate::output::{Staging, is_sqlite};
use crate::seam::{
    Converted, Facts, Format, Found, Light, Names, NewLand, North, Param2, Request, SavedWorld,
    Shape, Step, Transaction,
};
use crate::{Job, JobError, MinecraftWarning, Warning, stored};

pub struct Luanti;

/// Whether a new world is to be a map alone, and no folder.
pub(super) fn is_bare_map(staging: &Staging) -> bool {
    is_sqlite(staging.target())
}

impl Format for Luanti {
    fn name(&self) -> &'static str {
        "luanti"
    }

    fn facts(&self) -> Facts {
        Facts {
            names: Names::Luanti,
            light: Light::DayAndNight,
            param2: Param2::Stored,
            north: North::PlusZ,
            bounds: MAP_BOUNDS,
            unwritten: Unwritten::Ignore,
            shape: Shape::Block,
        }
    }

    fn recognise(&self, found: &Found<'_>) -> Result<Option<Box<dyn SavedWorld>>, JobError> {
        let path = found.path.to_owned();
        if found.start.starts_with(b"SQLite format 3\0") {
            return Ok(Some(Box::new(LuantiWorld { folder: None, map: MapSource::Sqlite(path) })));
        }
        if !found.is_folder {
            return Ok(None);
        }
        let map = map_of_folder(&path)?;
        if map.file().is_none_or(Path::exists) {
            return Ok(Some(Box::new(LuantiWorld { folder: Some(path), map })));
        }
        if path.join("world.mt").exists() {
            return Err(
                found.refusal("it has a world.mt but no map.sqlite, so nothing was generated yet")
            );
        }
        Ok(None)
    }

    fn description(&self) -> Option<&'static str> {
        Some("A Luanti world folder, or only its map if DST ends in .sqlite")
    }

    fn write(
        &self,
        source: &dyn SavedWorld,
        staging: &Staging,
        request: Request<'_>,
        done: &mut Converted,
    ) -> Result<(), JobError> {
        let store = source.store()?.ok_or_else(|| JobError::NotAStore(source.path().to_owned()))?;
        let exported = export(&store, source.path(), staging, request.job)?;
        done.blocks = exported.blocks;
        done.labels = exported.labels;
        done.notes.warnings.extend(Warning::sentences(store.warnings()));
        done.notes.merge(exported.notes);
        if stored::is_from_minecraft(&store) {
            done.notes.warnings.push(MinecraftWarning::StoreIsNotMapped.into());
        }
        Ok(())
    }

    fn is_written_from_store(&self) -> bool {
        true
    }

    fn takes_database(&self) -> bool {
        true
    }

    fn playable(&self) -> Option<CellBox> {
        Some(PLAYABLE)
    }

    fn moves_records(&self, request: Request<'_>) -> bool {
        let is_in_postgres = |world: &LuantiWorld| world.map.file().is_none();
        request.options.database.is_some() || request.source.downcast().is_some_and(is_in_postgres)
    }

    fn copy(
        &self,
        request: Request<'_>,
        done: &mut Converted,
        change: Step<'_>,
    ) -> Result<(), JobError> {
        if !self.moves_records(request) {
            return request.copy(done, change);
        }
        let source = LuantiWorld::of(request.source, "convert")?;
        NewWorld::stage(request)?.fill(source.folder(), &source.map, done, change)
    }

    fn deliver(
        &self,
        request: Request<'_>,
        done: &mut Converted,
        write: &mut dyn FnMut(&Path, &mut Converted) -> Result<(), JobError>,
    ) -> Result<(), JobError> {
        match request.options.database {
            Some(_) => NewWorld::stage(request)?.fill_through(done, write),
            None => write(request.output, done),
        }
    }

    fn create(
        &self,
        staging: &Staging,
        land: &NewLand,
        job: &Job,
        done: &mut Converted,
        fill: Step<'_>,
    ) -> Result<(), JobError> {
        let mut path = staging.path();
        if is_bare_map(staging) {
            done.notes.warnings.push(MinecraftWarning::MapAlone.into());
        } else {
            create_folder(&path, &land.game, ChunkGrid::default().chunk_size())
                .context("create", &path)?;
            write_spawn_mod(&path, land)?;
            path.push(MAP_FILE);
        }
        let map = new_map(SqliteMap::create(&path, Layout::Pos)?);
        fill(&map, done)?;
        map.commit(job, &mut done.notes.warnings)?;
        if done.blocks == 0 {
            done.notes.warnings.push(MinecraftWarning::EmptyWorld.into());
        }
        Ok(())
    }
}

/// For filling a map in an output that the caller publishes.
pub(super) fn new_map(map: SqliteMap) -> Transaction {
    Transaction::of(MapRecords::new(Map::Sqlite(map))).into()
}
