//! Subspace maps behind the seam.

use std::fs;
use std::path::{Path, PathBuf};

use voxherd::tools::CompiledWorker;
use voxherd::{Unwritten, World, WorldOptions};
use voxherd_storage::Area;

use super::records::{self, TileCodec};
use super::{LvlError, Map, export, floor, home, is_likely, put_map};
use crate::error::Context;
use crate::output::Staging;
use crate::seam::{
    Access, Converted, Facts, Format, Found, Light, Names, North, OneFile, Options, Param2, Reader,
    RecordReader, Records, Request, SavedWorld, Shape,
};
use crate::stored::NewStore;
use crate::{Job, JobError, Warning};

pub struct Lvl;

pub struct LvlWorld(PathBuf);

#[derive(Debug, thiserror::Error)]
#[error("{} is not a valid .lvl map: {source}", path.display())]
struct NotWhole {
    path: PathBuf,
    source: LvlError,
}

crate::particular_errors!(NotWhole);

impl Format for Lvl {
    fn name(&self) -> &'static str {
        "lvl"
    }

    fn facts(&self) -> Facts {
        Facts {
            names: Names::Unchecked,
            light: Light::Refused("a .lvl has no light"),
            param2: Param2::Lost(Warning::LvlHasNoParam2),
            north: North::PlusZ,
            bounds: floor(home()),
            unwritten: Unwritten::Air,
            shape: Shape::Block,
        }
    }

    /// The name counts only for a file that is nothing else, so that a bad map is told why.
    fn recognise(&self, found: &Found<'_>) -> Result<Option<Box<dyn SavedWorld>>, JobError> {
        let is_other = found.start.is_empty() || found.is_zip();
        let is_map = !is_other && (is_likely(&found.start) || found.has_extension("lvl"));
        Ok(is_map.then(|| Box::new(LvlWorld(found.path.to_owned())) as _))
    }

    fn description(&self) -> Option<&'static str> {
        Some("A Subspace map")
    }

    fn write(
        &self,
        source: &dyn SavedWorld,
        staging: &Staging,
        request: Request<'_>,
        done: &mut Converted,
    ) -> Result<(), JobError> {
        let map = export::export(source, request.options.tile, request.job, done)?;
        fs::write(staging.path(), map.encode()).context("write", &staging.path())
    }

    fn takes_shards(&self) -> bool {
        false
    }

    fn takes_tile(&self) -> bool {
        true
    }
}

impl LvlWorld {
    pub(crate) fn read(&self) -> Result<Map, JobError> {
        Ok(Map::read(&self.0).map_err(|source| NotWhole { path: self.0.clone(), source })?)
    }
}

impl SavedWorld for LvlWorld {
    fn format(&self) -> &'static dyn Format {
        &Lvl
    }

    fn path(&self) -> &Path {
        &self.0
    }

    fn open(
        &self,
        job: &Job,
        access: Access<'_>,
        _: &mut Vec<Warning>,
    ) -> Result<Box<dyn Records>, JobError> {
        OneFile::open(&self.0, access, &TileCodec, || {
            let map = self.read()?;
            let blocks = match access {
                Access::Read => records::filled_blocks(&map, job.area),
                _ => records::all_blocks(),
            };
            Ok((Lvl.facts(), records::split(map, blocks)))
        })
    }

    fn reader<'a>(&'a self, job: &'a Job) -> Result<Box<dyn Reader + 'a>, JobError> {
        let mut reader = RecordReader::new(self.open(job, Access::Read, &mut Vec::new())?, job);
        reader.fixed_extent = Some(floor(home()));
        Ok(Box::new(reader))
    }

    fn import(
        &self,
        store: &NewStore<'_>,
        options: Options<'_>,
        done: &mut Converted,
    ) -> Result<World, JobError> {
        let map = self.read()?;
        let mut world = store.create(WorldOptions::new().unwritten(Unwritten::Air))?;
        done.blocks = put_map(&mut world, &map, options.tile.unwrap_or_else(home), store.job)?;
        Ok(world)
    }

    fn check_conversion(&self, to: &dyn Format, options: Options<'_>) -> Result<(), JobError> {
        match (options.tile, to.playable()) {
            (Some(tile), Some(cells)) if !cells.covers(floor(tile)) => {
                Err(JobError::TileBeyondMap(tile))
            }
            _ => Ok(()),
        }
    }

    /// Only the floor may change, and an area is one box.
    fn editable_area(&self, job: &Job, workers: &[CompiledWorker]) -> Result<Area, JobError> {
        let cells = match job.area {
            Area::Everywhere => Some(floor(home())),
            Area::Inside(cells) => cells.intersection(floor(home())),
            Area::Outside(_) => {
                return Err(JobError::Usage("--invert cannot be used to edit a .lvl"));
            }
        };
        if workers.iter().any(CompiledWorker::moves_vertically) {
            return Err(JobError::Usage(
                "a .lvl is flat, so a worker cannot move its tiles up or down",
            ));
        }
        cells
            .map(Area::Inside)
            .ok_or(JobError::Usage("--area is outside the map, which covers 0,0,0:1023,0,1023"))
    }
}
