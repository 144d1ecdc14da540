//! Minecraft worlds behind the seam. They are read, and never changed.

use std::fs;
use std::path::{Path, PathBuf};

use voxherd::{CellBox, Unwritten, World};

use super::{anvil, import, read, shard, to_luanti};
use crate::game::Game;
use crate::luanti::Luanti;
use crate::output::Staging;
use crate::seam::{
    Access, Converted, EachPair, Facts, Format, Found, Light, Mapping, Names, North, Options,
    Param2, Reader, Records, Request, SavedWorld, Shape, ShardSource, Tally,
};
use crate::stored::NewStore;
use crate::{Job, JobError, Notes, Warning};

pub struct Minecraft;

/// A world's folder, a folder of its regions, or one region file.
struct MinecraftWorld(PathBuf);

impl Format for Minecraft {
    fn name(&self) -> &'static str {
        "minecraft"
    }

    fn facts(&self) -> Facts {
        Facts {
            names: Names::Unchecked,
            light: Light::Refused("Minecraft recomputes its own light"),
            param2: Param2::Stored,
            north: North::MinusZ,
            bounds: CellBox::WORLD,
            unwritten: Unwritten::Air,
            shape: Shape::Column,
        }
    }

    fn recognise(&self, found: &Found<'_>) -> Result<Option<Box<dyn SavedWorld>>, JobError> {
        let path = found.path;
        if found.is_folder && path.join("db/CURRENT").exists() {
            return Err(found.refusal(
                "it is of Minecraft's Bedrock Edition, and voxherd reads only Java worlds",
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
        None
    }

    fn write(
        &self,
        _: &dyn SavedWorld,
        _: &Staging,
        request: Request<'_>,
        _: &mut Converted,
    ) -> Result<(), JobError> {
        Err(JobError::ReadOnlyKind(request.output.to_owned()))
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
        _: &Job,
        _: Access<'_>,
        _: &mut Vec<Warning>,
    ) -> Result<Box<dyn Records>, JobError> {
        Err(JobError::ReadOnlyKind(self.0.clone()))
    }

    fn reader<'a>(&'a self, job: &'a Job) -> Result<Box<dyn Reader + 'a>, JobError> {
        Ok(Box::new(read::SectionReader { path: &self.0, job, facts: Minecraft.facts() }))
    }

    fn import(
        &self,
        store: &NewStore<'_>,
        _: Options<'_>,
        done: &mut Converted,
    ) -> Result<World, JobError> {
        import::import(&self.0, store, done)
    }

    fn differing(&self, _: &dyn SavedWorld, _: &Job, _: EachPair<'_>) -> Result<Notes, JobError> {
        Err(JobError::Usage("to compare Minecraft worlds, convert both with --to store first"))
    }

    fn has_dimensions(&self) -> bool {
        true
    }

    fn check_writable(&self) -> Result<(), JobError> {
        Err(JobError::ReadOnlyKind(self.0.clone()))
    }

    /// None of its blocks is a tile.
    fn check_conversion(&self, to: &dyn Format, _: Options<'_>) -> Result<(), JobError> {
        if to.takes_tile() {
            return Err(JobError::Usage("a Minecraft world converts to a store or to Luanti"));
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
