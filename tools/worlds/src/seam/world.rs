//! One saved world.

use std::any::Any;
use std::path::{Path, PathBuf};

use voxherd::tools::CompiledWorker;
use voxherd::{CellBox, World};
use voxherd_storage::Area;

use super::undo::{self, UndoFile, Undone};
use super::{
    Access, Compacted, Compaction, Converted, EachPair, Format, LandUnits, Mapped, Mapping,
    Options, Players, Reader, RecordReader, Records, Transaction, import, pairs,
};
use crate::database::Layout;
use crate::game::Game;
use crate::output::{Destination, tree_size};
use crate::platform::Readers;
use crate::stored::NewStore;
use crate::{Edit, EditReport, Job, JobError, Notes, Warning};

pub trait SavedWorld: Any + Send + Sync {
    fn format(&self) -> &'static dyn Format;

    /// The file or folder that was named.
    fn path(&self) -> &Path;

    fn open(
        &self,
        job: &Job,
        access: Access<'_>,
        warnings: &mut Vec<Warning>,
    ) -> Result<Box<dyn Records>, JobError>;

    /// Opens it for a job that only looks at cells.
    fn reader<'a>(&'a self, job: &'a Job) -> Result<Box<dyn Reader + 'a>, JobError> {
        Ok(Box::new(RecordReader::new(self.open(job, Access::Read, &mut Vec::new())?, job)))
    }

    /// Makes a store of its selected cells, and leaves the commit to the caller.
    fn import(
        &self,
        store: &NewStore<'_>,
        _options: Options<'_>,
        done: &mut Converted,
    ) -> Result<World, JobError> {
        import::import(self.open(store.job, Access::Read, &mut done.notes.warnings)?, store, done)
    }

    /// Gives `each` the selected records that may differ in `new`, a world of the same format.
    fn differing(
        &self,
        new: &dyn SavedWorld,
        job: &Job,
        each: EachPair<'_>,
    ) -> Result<Notes, JobError> {
        let mut warnings = Vec::new();
        let old = self.open(job, Access::Read, &mut warnings)?;
        let mut notes =
            pairs::differing([old, new.open(job, Access::Read, &mut warnings)?], job, each)?;
        notes.begin_with(warnings);
        Ok(notes)
    }

    /// What its files say of it. No cell is read.
    fn describe(&self) -> Result<Description, JobError> {
        Ok(Description { bytes: tree_size(self.path()), ..Description::default() })
    }

    /// The seed of its generator, if it tells.
    fn seed(&self) -> Option<String> {
        None
    }

    /// Its players' inventories; or those in a `copy` of it, which must be the copy's own.
    fn players(&self, _copy: Option<&Path>) -> Result<Box<dyn Players>, JobError> {
        Err(JobError::NotLuanti { path: self.path().to_owned(), command: "--players" })
    }

    /// Where its undo records are.
    fn undo_folder(&self, _job: &Job) -> PathBuf {
        undo::folder_beside(self.path())
    }

    /// What the user should know before any job on it.
    fn warnings(&self) -> Vec<Warning> {
        Vec::new()
    }

    /// Whether `--dimension` means anything for it.
    fn has_dimensions(&self) -> bool {
        false
    }

    /// The pieces in which its game generates land, for a `command` that deletes some.
    fn land_units(&self, command: &'static str) -> Result<LandUnits, JobError> {
        Err(JobError::NotLuanti { path: self.path().to_owned(), command })
    }

    /// The land that players have claimed, by this file or else by the world's own.
    fn claims(&self, file: Option<&Path>) -> Result<Vec<CellBox>, JobError> {
        match file {
            Some(_) => {
                Err(JobError::NotLuanti { path: self.path().to_owned(), command: "--claims" })
            }
            None => Ok(Vec::new()),
        }
    }

    /// Refuses a conversion that can have no use.
    fn check_conversion(&self, _to: &dyn Format, _options: Options<'_>) -> Result<(), JobError> {
        Ok(())
    }

    /// The cells of the job's area that belong to it, if its records hold others too.
    fn own_area(&self, job: &Job) -> Result<Area, JobError> {
        Ok(job.area)
    }

    /// The cells of the job's area that these workers may change. Refuses what it cannot hold.
    fn editable_area(&self, job: &Job, _workers: &[CompiledWorker]) -> Result<Area, JobError> {
        self.own_area(job)
    }

    /// Whether it is a small build, which is pasted whole and has no place of its own.
    fn is_schematic(&self) -> bool {
        false
    }

    /// Its own way to run workers, if it has one in place of records.
    fn editor(&self) -> Option<&dyn Editor> {
        None
    }

    /// How it becomes a world of another game, if it can.
    fn mapping(&self) -> Option<&dyn Mapping> {
        None
    }

    /// Inserts the job's area in a Luanti map, through the mapping, if its names are block states.
    fn map_blocks(
        &self,
        _job: &Job,
        _options: Options<'_>,
        _map: &Transaction,
        _notes: &mut Notes,
    ) -> Result<Mapped, JobError> {
        Err(JobError::NotLuanti { path: self.path().to_owned(), command: "copy --from" })
    }

    /// The store that it is, if it is one, opened to read.
    fn store(&self) -> Result<Option<World>, JobError> {
        Ok(None)
    }

    /// Gives unused space back, all or nothing.
    fn compact(
        &self,
        _job: &Job,
        _compaction: Compaction,
        _destination: &Destination,
    ) -> Result<Compacted, JobError> {
        Err(JobError::NotLuanti { path: self.path().to_owned(), command: "compact" })
    }

    /// The folder whose other files a copy takes along.
    fn copied_folder(&self) -> Option<&Path> {
        None
    }

    /// The files and folders that one must be able to read, to read its cells.
    fn private_parts(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Its own file of node definitions, if it has one.
    fn nodes_file(&self) -> Option<PathBuf> {
        None
    }

    /// The folder in which its game may have left a list of its items.
    fn items_folder(&self) -> Option<PathBuf> {
        None
    }

    /// Whether it is known to have no mods besides its game's.
    fn has_no_mods(&self) -> bool {
        false
    }

    /// The definitions to use without a file. It reads no cell and takes no lock.
    fn built_in_game(&self) -> Game {
        Game::BuiltIn { other_game: None }
    }

    /// The definitions for the names that it has, given those that were found for the job.
    fn own_game(&self, found: &Game) -> Result<Game, JobError> {
        Ok(found.clone())
    }

    /// Why the definitions that were found for it may not be its own, if they may not.
    fn doubt_of_definitions(&self, _found: &Game) -> Result<Option<Warning>, JobError> {
        Ok(None)
    }
}

/// Runs workers and light on a world that is made of leaves already.
pub trait Editor {
    fn apply(&self, edit: Edit<'_>, job: &Job, to: &Destination) -> Result<EditReport, JobError>;

    fn relight(&self, job: &Job, to: &Destination) -> Result<EditReport, JobError>;

    /// Takes back the job of a record.
    fn take_back(&self, record: &UndoFile, job: &Job, to: &Destination)
    -> Result<Undone, JobError>;

    /// Opens the world to write, and changes nothing.
    fn touch(&self, job: &Job, warnings: &mut Vec<Warning>) -> Result<(), JobError>;
}

/// Some facts of one world. It tells those that it has.
#[derive(Clone, Debug, Default)]
pub struct Description {
    /// What its cells take on the disk.
    pub bytes: u64,
    pub game: Option<String>,
    pub generator: Option<String>,
    /// The kind of database.
    pub backend: Option<&'static str>,
    pub table: Option<Layout>,
    /// In mapblocks.
    pub chunk_size: Option<[u32; 3]>,
    pub game_millis: Option<u64>,
}

impl dyn SavedWorld {
    /// The world as its format's own type.
    pub fn downcast<T: SavedWorld>(&self) -> Option<&T> {
        (self as &dyn Any).downcast_ref()
    }

    /// Refuses a job whose settings mean nothing for it.
    pub fn check(&self, job: &Job) -> Result<(), JobError> {
        if job.dimension.is_some() && !self.has_dimensions() {
            return Err(JobError::Usage(
                "--dimension is for Minecraft worlds, and this is not one",
            ));
        }
        Ok(())
    }

    /// Who can read its cells, for a copy in `folder`.
    pub fn readers(&self, folder: &Path) -> Readers {
        let mut parts = self.private_parts();
        parts.push(self.path().to_owned());
        let above = Readers::above(self.path(), folder);
        parts.iter().map(|part| Readers::of(part)).fold(above, Readers::and)
    }
}
