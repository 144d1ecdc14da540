//! What a conversion or a compaction is asked for, and what it comes to.

use std::path::Path;

use voxherd::{CellBox, CellPos, TileId};
use voxherd_games::Shipped;

use super::{Format, SavedWorld, ShardSource, Tally, Transaction};
use crate::database::{Layout, MapFormat};
use crate::losses::Losses;
use crate::output::Staging;
use crate::{EditReport, Job, JobError, Notes};

/// The options of a conversion that only some formats take.
#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    /// A file that says what the source's blocks become in the other game.
    pub mapping: Option<&'a Path>,
    /// The game that a mapping is for, unless that is Minetest Game.
    pub game: Option<&'static Shipped>,
    /// The version of a format that has several.
    pub version: Option<u8>,
    /// Where a flat map goes, or comes from.
    pub tile: Option<TileId>,
    /// The table and database of the new map.
    pub database: Option<&'a MapFormat>,
}

/// One conversion.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub source: &'a dyn SavedWorld,
    pub output: &'a Path,
    pub options: Options<'a>,
    pub job: &'a Job,
    /// Whether records that only move are decoded too, to find the damaged ones.
    pub finds_damage: bool,
}

/// Changes or fills a new world, before it is committed.
pub type Step<'a> = &'a mut dyn FnMut(&Transaction, &mut Converted) -> Result<(), JobError>;

/// Makes the records of another game's world from a source: with its names, axes and light.
pub trait Mapping {
    fn to(&self) -> &'static dyn Format;

    /// The job for workers that run on the new world.
    fn job_on_result(&self, request: Request<'_>) -> Result<Job, JobError>;

    /// Stages the whole new world.
    fn write(
        &self,
        staging: &Staging,
        request: Request<'_>,
        done: &mut Converted,
    ) -> Result<(), JobError>;

    /// Opens the source, to make one shard of the records.
    fn shard(&self, request: Request<'_>) -> Result<Box<dyn ShardSource>, JobError>;

    /// What [`ShardSource::tally`] would now give for each of these lists of boxes.
    fn tallies(&self, reads: &[&[CellBox]], job: &Job) -> Result<Vec<Tally>, JobError>;
}

/// What a mapped world needs besides its records.
#[derive(Clone, Debug)]
pub struct NewLand {
    pub game: String,
    pub spawn: Option<CellPos>,
}

/// What a conversion did.
#[derive(Clone, Debug, Default)]
pub struct Converted {
    /// The sound mapblocks that were written; to a Subspace map, those that were read.
    pub blocks: u64,
    /// The sections of a Minecraft world that were read, and are not all air.
    pub sections: u64,
    /// The labels that were carried over.
    pub labels: u64,
    /// What the workers changed, if there were any. Its notes have moved to `notes`.
    pub edit: Option<EditReport>,
    /// What was done to the rows, if they went to another table or database.
    pub migrated: Option<Migrated>,
    /// What was not carried over, if the source is a Minecraft world or the output a schematic.
    pub losses: Option<Losses>,
    /// Damage and warnings.
    pub notes: Notes,
}

impl Converted {
    pub fn add_edit(&mut self, mut report: EditReport) {
        self.notes.merge(std::mem::take(&mut report.notes));
        self.edit = Some(report);
    }
}

/// Rows that went to another table or database, and were found there again.
#[derive(Clone, Debug)]
pub struct Migrated {
    /// Where they are now.
    pub format: MapFormat,
    /// What both maps hold, before any worker or recompression.
    pub tally: Tally,
}

/// What to do besides giving unused space back.
#[derive(Clone, Copy, Debug, Default)]
pub struct Compaction {
    /// Compress each block again at this level of zstd, and keep the result if it is smaller.
    pub level: Option<u8>,
    /// Store older blocks as version 29.
    pub upgrade: bool,
    /// The table that a map in SQLite is to have.
    pub table: Option<Layout>,
}

/// What was saved, or would be.
#[derive(Clone, Debug, Default)]
pub struct Compacted {
    /// The size of the map before.
    pub bytes_before: u64,
    /// Its size afterwards; in a dry run, an estimate.
    pub bytes_after: u64,
    /// The sound mapblocks that were read for a level or an upgrade.
    pub blocks: u64,
    /// Those that have new bytes.
    pub blocks_changed: u64,
    /// Those that have a new version.
    pub blocks_upgraded: u64,
    /// The rows, if they went to another table or database.
    pub migrated: Option<Migrated>,
    /// Damage and warnings.
    pub notes: Notes,
}

impl Compaction {
    /// Whether any mapblock is decoded.
    pub fn reads_blocks(self) -> bool {
        self.level.is_some() || self.upgrade
    }
}

/// Where [`SavedWorld::map_blocks`](super::SavedWorld::map_blocks) put the blocks, and what they lack.
pub struct Mapped {
    /// The selected cells, in the map that they were put in.
    pub cells: CellBox,
    /// From there to their own place: 0,0,0 for a schematic, and else where a conversion puts them.
    pub offset: [i32; 3],
    pub losses: Losses,
}
