//! Finds the node definitions for a job on a world.

use std::sync::Arc;

use voxherd::tools::{MistakeTools, RuleErrorTools};
use voxherd::{Mistake, Name, NodeDefs, RuleError};

use super::{Names, SavedWorld};
use crate::game::Game;
use crate::{Job, JobError, Warning};

impl Job {
    /// The job with the definitions for `world`: those of [`Job::nodes`], else those that the mod
    /// wrote in its folder, else Minetest Game's.
    pub fn for_world(&self, world: &dyn SavedWorld) -> Result<Job, JobError> {
        world.check(self)?;
        let Some(file) = self.nodes.clone().or_else(|| world.nodes_file()) else {
            return Ok(Job { game: world.built_in_game(), ..self.clone() });
        };
        let defs = NodeDefs::load(&file)?;
        if defs.is_empty() {
            let mistake = RuleError::from(Mistake::new("the file defines no node"));
            return Err(mistake.in_file(&file).into());
        }
        Ok(Job { game: Game::Written(Arc::new(defs)), ..self.clone() })
    }

    /// The job for looking at the cells of `world`.
    pub fn for_reading(&self, world: &dyn SavedWorld) -> Result<Job, JobError> {
        world.check(self)?;
        Ok(self.within(world.own_area(self)?))
    }

    /// Before a job that would do harm with the wrong definitions: refuses those of another game,
    /// and warns if they may not fit the world's mods.
    pub fn check_game(
        &self,
        world: &dyn SavedWorld,
        warnings: &mut Vec<Warning>,
    ) -> Result<Game, JobError> {
        let game = world.own_game(&self.game)?;
        game.check_is_known()?;
        self.warn_all(warnings, self.doubt_of_definitions(world)?)?;
        Ok(game)
    }

    /// Definitions that the user named are never in doubt.
    pub fn doubt_of_definitions(
        &self,
        world: &dyn SavedWorld,
    ) -> Result<Option<Warning>, JobError> {
        if self.nodes.is_some() { Ok(None) } else { world.doubt_of_definitions(&self.game) }
    }

    /// Why a world may store nodes under old names that the definitions do not know.
    pub fn doubt_of_aliases(&self, world: &dyn SavedWorld) -> Result<Option<Warning>, JobError> {
        match &self.game {
            Game::BuiltIn { other_game: Some(id) } => {
                Ok(Some(Warning::NoAliasesOfGame(id.as_str().into())))
            }
            _ => self.doubt_of_definitions(world),
        }
    }

    /// As [`Game::missed_aliases`], for a job that needs no definitions and so never fails on them.
    pub fn missed_aliases(
        &self,
        world: &dyn SavedWorld,
        stored: Vec<Name>,
        is_wanted: impl Fn(&Name) -> bool,
    ) -> Vec<Warning> {
        if world.format().facts().names != Names::Luanti {
            return Vec::new();
        }
        self.for_world(world).map_or(Vec::new(), |job| job.game.missed_aliases(stored, is_wanted))
    }
}
