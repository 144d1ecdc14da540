//! Minecraft worlds behind the seam.

use std::fs;
use std::path::{Path, PathBuf};

use voxherd::{CellBox, Unwritten, World};
use voxherd_storage::Area;

use super::anvil::Dimension;
use super::edit::{self, Layout};
use super::mapped::map_blocks;
use super::{anvil, facts, import, read, shard, to_luanti};
use crate::game::Game;
use crate::luanti::Luanti;
use crate::output::{Destination, Staging};
use crate::seam::undo::folder_beside;
use crate::seam::{
    Access, Compacted, Compaction, Converted, Facts, Format, Found, LandUnits, Mapped, Mapping,
    Options, Reader, Records, Request, SavedWorld, ShardSource, Tally, Transaction, rewrite,
};
use crate::stored::NewStore;
use crate::{Job, JobError, Notes, Warning};

/// The lowest and the highest cell of the overworld, from 1.18 on.
const USUAL_HEIGHTS: [i32; 2] = [-64, 319];

pub struct Minecraft;

/// A world's folder, a folder of its regions, or one region file.
struct MinecraftWorld(PathBuf);

impl Format for Minecraft {
    fn name(&self) -> &'static str {
        "minecraft"
    }

    fn facts(&self) -> Facts {
        facts()
    }

    fn recognise(&self, found: &Found<'_>) -> Result<Option<Box<dyn SavedWorld>>, JobError> {
        let path = found.path;
        if found.is_folder && path.join("db/CURRENT").exists() {
            return Err(found.refusal(
                "it is a world of Minecraft's Bedrock Edition, and voxherd reads only Java worlds",
            ));
        }
        if path.ends_with("level.dat") && found.start.starts_with(&[0x1f, 0x8b]) {
            return Err(
                found.refusal("it is one file of a Minecraft world; name the folder that it is in")
            );
        }
        let is_world = if found.is_folder {
            anvil::is_world(path)
        } else {
            // A damaged or empty table could pass for a Subspace map, so here the name comes first.
            anvil::is_region_name(path)
                || anvil::is_likely(&found.start, found.bytes) && !found.has_extension("lvl")
        };
        Ok(is_world.then(|| Box::new(MinecraftWorld(path.to_owned())) as _))
    }

    fn description(&self) -> Option<&'static str> {
        Some("A part of a Minecraft world: the chunks that --area touches")
    }

    fn write(
        &self,
        source: &dyn SavedWorld,
        staging: &Staging,
        request: Request<'_>,
        done: &mut Converted,
    ) -> Result<(), JobError> {
        match source.downcast::<MinecraftWorld>() {
            Some(world) => edit::cut(&world.0, staging, request.job, done),
            None => Err(JobError::Usage("--to minecraft needs a Minecraft world as its source")),
        }
    }

    fn has_unread_extras(&self) -> bool {
        true
    }
}

impl SavedWorld for MinecraftWorld {
    fn format(&self) -> &'static dyn Format {
        &Minecraft
    }

    fn path(&self) -> &Path {
        &self.0
    }

    fn open(
        &self,
        job: &Job,
        access: Access<'_>,
        warnings: &mut Vec<Warning>,
    ) -> Result<Box<dyn Records>, JobError> {
        edit::open(&self.0, job, access, warnings)
    }

    /// It skips the sections that are all air.
    fn reader<'a>(&'a self, job: &'a Job) -> Result<Box<dyn Reader + 'a>, JobError> {
        let facts = Facts { unwritten: Unwritten::Air, bounds: CellBox::WORLD, ..facts() };
        Ok(Box::new(read::SectionReader { path: &self.0, job, facts }))
    }

    fn import(
        &self,
        store: &NewStore<'_>,
        _: Options<'_>,
        done: &mut Converted,
    ) -> Result<World, JobError> {
        import::import(&self.0, store, done)
    }

    /// Each dimension has its own.
    fn undo_folder(&self, job: &Job) -> PathBuf {
        let dimension = Dimension::open(&self.0, job.dimension.as_deref()).ok();
        let layout = dimension.and_then(|dimension| Layout::of(&self.0, &dimension).ok());
        layout.map_or_else(|| folder_beside(&self.0), |layout| layout.undo_folder())
    }

    fn has_dimensions(&self) -> bool {
        true
    }

    fn land_units(&self, _: &'static str) -> Result<LandUnits, JobError> {
        Ok(LandUnits::columns(facts().bounds, USUAL_HEIGHTS))
    }

    fn compact(
        &self,
        job: &Job,
        compaction: Compaction,
        destination: &Destination,
    ) -> Result<Compacted, JobError> {
        if compaction.reads_blocks() || compaction.table.is_some() || job.area != Area::Everywhere {
            return Err(JobError::Usage(
                "--level, --upgrade, --table and --area are not for a Minecraft world",
            ));
        }
        let mut done = Compacted::default();
        rewrite(self, job, destination, |access| edit::compact(&self.0, job, access, &mut done))?;
        Ok(done)
    }

    fn copied_folder(&self) -> Option<&Path> {
        Some(self.0.as_path()).filter(|path| path.is_dir())
    }

    /// None of its blocks is a tile.
    fn check_conversion(&self, to: &dyn Format, _: Options<'_>) -> Result<(), JobError> {
        if to.takes_tile() {
            return Err(JobError::Usage(
                "a Minecraft world cannot be converted to a .lvl; use --to luanti, store, schem or minecraft",
            ));
        }
        Ok(())
    }

    fn mapping(&self) -> Option<&dyn Mapping> {
        Some(self)
    }

    /// One region stands for all of a folder's.
    fn private_parts(&self) -> Vec<PathBuf> {
        let folders =
            ["", "region", "dimensions/minecraft/overworld/region"].map(|name| self.0.join(name));
        let regions = folders.iter().filter_map(|folder| {
            let mut files = fs::read_dir(folder).ok()?.flatten().map(|entry| entry.path());
            files.find(|file| file.extension().is_some_and(|end| end == "mca" || end == "mcr"))
        });
        regions.chain(folders.clone()).collect()
    }

    fn own_game(&self, found: &Game) -> Result<Game, JobError> {
        Ok(if let Game::BuiltIn { .. } = found { Game::Minecraft } else { found.clone() })
    }

    fn map_blocks(
        &self,
        job: &Job,
        options: Options<'_>,
        map: &Transaction,
        notes: &mut Notes,
    ) -> Result<Mapped, JobError> {
        map_blocks(self, job, options, map, notes)
    }
}

impl Mapping for MinecraftWorld {
    fn to(&self) -> &'static dyn Format {
        &Luanti
    }

    fn job_on_result(&self, request: Request<'_>) -> Result<Job, JobError> {
        to_luanti::job_on_result(request)
    }

    fn write(
        &self,
        staging: &Staging,
        request: Request<'_>,
        done: &mut Converted,
    ) -> Result<(), JobError> {
        to_luanti::write(staging, request, done)
    }

    fn shard(&self, request: Request<'_>) -> Result<Box<dyn ShardSource>, JobError> {
        Ok(Box::new(shard::Sharded::open(request)?))
    }

    fn tallies(&self, reads: &[&[CellBox]], job: &Job) -> Result<Vec<Tally>, JobError> {
        let files = shard::Files::open(&self.0, job.dimension.as_deref())?;
        reads.iter().map(|reads| files.tally(reads, job)).collect()
    }
}
