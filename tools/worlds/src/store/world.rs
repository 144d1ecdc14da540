//! Stores behind the seam. They are made of leaves, so they have a reader and an editor of their own
//! in place of records.

use std::path::{Path, PathBuf};

use voxherd::{CellBox, NodeDefs, Unwritten, World};
use voxherd_storage::store::{Files, Part};

use super::change::{self, copy};
use super::{compact, pairs, read, undo};
use crate::game::Game;
use crate::output::{Destination, Staging, tree_size};
use crate::seam::undo::{UndoFile, Undone};
use crate::seam::{
    Access, Compacted, Compaction, Converted, Description, EachPair, Editor, Facts, Format, Found,
    Light, Names, North, Options, Param2, Reader, Records, Request, SavedWorld, Shape,
};
use crate::stored::{self, NewStore};
use crate::{Edit, EditReport, Job, JobError, Notes, Warning, luanti};

pub struct Store;

pub struct StoreWorld(pub(crate) PathBuf);

impl Store {
    pub(crate) fn is_at(path: &Path) -> bool {
        Files::exist_in(path)
    }
}

impl Format for Store {
    fn name(&self) -> &'static str {
        "store"
    }

    fn facts(&self) -> Facts {
        Facts {
            names: Names::Unchecked,
            light: Light::DayAndNight,
            param2: Param2::Stored,
            north: North::PlusZ,
            bounds: CellBox::WORLD,
            unwritten: Unwritten::Ignore,
            shape: Shape::Block,
        }
    }

    fn recognise(&self, found: &Found<'_>) -> Result<Option<Box<dyn SavedWorld>>, JobError> {
        let is_store = found.is_folder && Store::is_at(found.path);
        Ok(is_store.then(|| Box::new(StoreWorld(found.path.to_owned())) as _))
    }

    fn description(&self) -> Option<&'static str> {
        Some("A voxherd store")
    }

    fn write(
        &self,
        _: &dyn SavedWorld,
        _: &Staging,
        _: Request<'_>,
        _: &mut Converted,
    ) -> Result<(), JobError> {
        unreachable!("the store that a conversion fills is its output")
    }

    fn takes_shards(&self) -> bool {
        false
    }
}

impl SavedWorld for StoreWorld {
    fn format(&self) -> &'static dyn Format {
        &Store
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
        Err(JobError::Usage("this command does not work on a voxherd store"))
    }

    fn reader<'a>(&'a self, job: &'a Job) -> Result<Box<dyn Reader + 'a>, JobError> {
        Ok(Box::new(read::LeafReader { world: stored::open(&self.0)?, job, facts: Store.facts() }))
    }

    fn import(
        &self,
        store: &NewStore<'_>,
        _: Options<'_>,
        done: &mut Converted,
    ) -> Result<World, JobError> {
        let job = store.job;
        store.staging.check_space(tree_size(&self.0))?;
        let mut world = copy(&self.0, store.path, job, &mut done.notes.warnings)?;
        if let Game::Written(defs) = &job.game {
            job.pool.install(|| world.set_node_defs(NodeDefs::clone(defs)))?;
        }
        done.blocks = stored::selected_blocks(&world, job).count() as u64;
        done.labels = stored::count_labels(&stored::labels_by_chunk(&world, job));
        Ok(world)
    }

    fn differing(
        &self,
        new: &dyn SavedWorld,
        job: &Job,
        each: EachPair<'_>,
    ) -> Result<Notes, JobError> {
        pairs::differing([&stored::open(&self.0)?, &stored::open(new.path())?], job, each)
    }

    fn describe(&self) -> Result<Description, JobError> {
        let world = stored::open(&self.0)?;
        let game = world.value(stored::GAME_ID).map(|id| String::from_utf8_lossy(id).into_owned());
        Ok(Description {
            bytes: self.private_parts().iter().map(|part| tree_size(part)).sum(),
            game: game.or_else(|| luanti::game_id(&stored::kept_files(&self.0))),
            chunk_size: Some([world.chunk_grid().chunk_size(); 3]),
            game_millis: Some(world.time().as_millis()),
            ..Description::default()
        })
    }

    fn items_folder(&self) -> Option<PathBuf> {
        Some(stored::kept_files(&self.0))
    }

    fn has_no_mods(&self) -> bool {
        luanti::has_mods(&stored::kept_files(&self.0)) == Some(false)
    }

    fn editor(&self) -> Option<&dyn Editor> {
        Some(self)
    }

    fn store(&self) -> Result<Option<World>, JobError> {
        stored::open(&self.0).map(Some)
    }

    fn compact(
        &self,
        job: &Job,
        compaction: Compaction,
        destination: &Destination,
    ) -> Result<Compacted, JobError> {
        compact::compact(self, job, compaction, destination)
    }

    fn copied_folder(&self) -> Option<&Path> {
        Some(&self.0)
    }

    fn private_parts(&self) -> Vec<PathBuf> {
        [Part::Index, Part::Leaves].map(|part| self.0.join(part.file_name())).into()
    }

    /// A store keeps the files of the world that it was made from.
    fn built_in_game(&self) -> Game {
        luanti::built_in_for(&stored::kept_files(&self.0))
    }

    fn own_game(&self, found: &Game) -> Result<Game, JobError> {
        match found {
            Game::BuiltIn { .. } => Ok(found.or_of(&*stored::open(&self.0)?)),
            _ => Ok(found.clone()),
        }
    }

    fn doubt_of_definitions(&self, _: &Game) -> Result<Option<Warning>, JobError> {
        let store = stored::open(&self.0)?;
        if store.node_defs().is_empty() {
            let has_mods = luanti::has_mods(&stored::kept_files(&self.0)) == Some(true);
            return Ok(has_mods.then_some(Warning::NoDefinitionsOfMods));
        }
        let newer = store.value(stored::NEWER_THAN_NODES).map(String::from_utf8_lossy);
        Ok(newer.map(|newer| Warning::OldDefinitions { newer: newer.as_ref().into() }))
    }
}

impl Editor for StoreWorld {
    fn apply(&self, edit: Edit<'_>, job: &Job, to: &Destination) -> Result<EditReport, JobError> {
        let mut warnings = Vec::new();
        let mut transaction = change::begin(self, job, to, &mut warnings)?;
        let mut report = transaction.opened_mut().apply(edit, job)?;
        transaction.commit(job, &mut warnings)?;
        report.notes.begin_with(warnings);
        Ok(report)
    }

    fn relight(&self, job: &Job, to: &Destination) -> Result<EditReport, JobError> {
        let mut report = EditReport::default();
        let mut transaction = change::begin(self, job, to, &mut report.notes.warnings)?;
        transaction.opened_mut().relight(job, &mut report)?;
        transaction.commit(job, &mut report.notes.warnings)?;
        Ok(report)
    }

    fn take_back(
        &self,
        record: &UndoFile,
        job: &Job,
        to: &Destination,
    ) -> Result<Undone, JobError> {
        undo::take_back(self, record, job, to)
    }

    fn touch(&self, job: &Job, warnings: &mut Vec<Warning>) -> Result<(), JobError> {
        change::begin(self, job, &Destination::unrecorded(false), warnings)?.commit(job, warnings)
    }
}
