//! Changes a world's format: from a source, through a mapping if it has one, to a sink.

use std::path::Path;

use voxherd_storage::Area;
use voxherd_worlds::game::Game;
use voxherd_worlds::output::Destination;
use voxherd_worlds::seam::{
    Converted, Format, Mapping, Names, Options, Request, SavedWorld, stage,
};
use voxherd_worlds::{Edit, EditReport, Job, JobError, hub, read_text, recognise_among};

use crate::apply::{apply_checked, check_in, prepare};
use crate::edit::{Margin, edit_in};

pub(crate) const NOTHING_TO_DO: &str = "the world is of that kind already, and there are no --rules, nor a --table or --pgsql for a Luanti map";

/// What to make of a world.
#[derive(Clone, Copy)]
pub struct Conversion<'a> {
    /// The format of the output.
    pub to: &'a dyn Format,
    /// Workers to run on the way.
    pub edit: Option<Edit<'a>>,
    /// What only some formats take.
    pub options: Options<'a>,
}

/// Writes the job's area of `source` to `output`, all or nothing. `output` must not exist, unless it
/// is a store that a tile is added to.
pub fn convert(
    source: &dyn SavedWorld,
    output: &Path,
    job: &Job,
    conversion: Conversion<'_>,
) -> Result<Converted, JobError> {
    let Conversion { to, edit, options } = conversion;
    let job = &conversion.job(source, job)?;
    let mapping = conversion.mapping(source);
    let mut done = Converted::default();
    let warnings = &mut done.notes.warnings;
    job.warn_all(warnings, source.warnings())?;
    if let Some(edit) = edit {
        edit.check(job, warnings)?;
        // After a mapping, the names are other ones.
        if mapping.is_none() {
            check_in(source, job, edit, warnings)?;
            if to.facts().names == Names::Luanti {
                edit.check_names_of_targets(&source.own_game(&job.game)?)?;
            }
        }
    }

    let request = Request { source, output, options, job, finds_damage: true };
    let is_whole = job.area == Area::Everywhere && options.version.is_none();
    if conversion.keeps_format(source) && source.editor().is_none() && is_whole {
        copy(request, edit, &mut done)?;
    } else {
        to.deliver(request, &mut done, &mut |output, done| {
            let request = Request { output, ..request };
            match mapping {
                Some(mapping) => write_mapped(mapping, request, edit, done),
                None => hub::convert(request, to, edit, done),
            }
        })?;
    }
    done.notes.damaged.sort();
    Ok(done)
}

impl<'a> Conversion<'a> {
    /// A plain conversion to this format.
    pub fn to(to: &'a dyn Format) -> Self {
        Conversion { to, edit: None, options: Options::default() }
    }

    /// Checks the options, and returns the job for this source.
    pub(crate) fn job(&self, source: &dyn SavedWorld, job: &Job) -> Result<Job, JobError> {
        self.check(source, job)?;
        let mut job = job.for_world(source)?;
        // A world that is named by one of its files brings no others along.
        let left_behind = source.nodes_file().filter(|_| source.copied_folder().is_none());
        if let Some(file) = job.nodes.clone().or(left_behind) {
            job.kept_nodes = Some(read_text(&file)?.into());
        } else if let Some(game) = self.options.game {
            job.game = Game::shipped(game);
            job.kept_nodes = Some(game.nodes.into());
        }
        Ok(job)
    }

    /// The source's mapping, if it leads to the format that is wanted.
    pub(crate) fn mapping<'w>(&self, source: &'w dyn SavedWorld) -> Option<&'w dyn Mapping> {
        source.mapping().filter(|mapping| mapping.to().name() == self.to.name())
    }

    pub(crate) fn keeps_format(&self, source: &dyn SavedWorld) -> bool {
        source.format().name() == self.to.name()
    }

    /// Refuses what would have no effect, or not the one that is meant.
    fn check(&self, source: &dyn SavedWorld, job: &Job) -> Result<(), JobError> {
        let refuse = |why| Err(JobError::Usage(why));
        let is_mapped = self.mapping(source).is_some();
        let uses_nodes = hub::is_hub(self.to) || self.edit.is_some() || is_mapped;
        if job.nodes.is_some() && !uses_nodes {
            return refuse(
                "--nodes is for --to store, for --rules, and for converting Minecraft to Luanti",
            );
        }
        if self.options.mapping.is_some() && !is_mapped {
            return refuse("--mapping is for converting Minecraft to Luanti");
        }
        if self.options.game.is_some() && !is_mapped {
            return refuse("--game is for converting Minecraft to Luanti");
        }
        if self.options.version.is_some() && !self.to.takes_version() {
            return refuse("--schem-version is for --to schem");
        }
        if self.options.tile.is_some() && source.format().takes_tile() == self.to.takes_tile() {
            return refuse(
                "--tile is for converting a .lvl to another kind of world, or the other way",
            );
        }
        if self.options.database.is_some() && !self.to.takes_database() {
            return refuse("--table and --pgsql are for --to luanti");
        }
        if self.to.facts().names == Names::States && self.edit.is_some() {
            return refuse(
                "--rules is not for this kind of output; convert first, and then run `voxherd apply`",
            );
        }
        source.check_conversion(self.to, self.options)
    }
}

/// Within one format, the records are copied and then edited.
fn copy(
    request: Request<'_>,
    edit: Option<Edit<'_>>,
    done: &mut Converted,
) -> Result<(), JobError> {
    let format = request.source.format();
    let Some(edit) = edit else {
        if !format.moves_records(request) {
            return Err(JobError::Usage(NOTHING_TO_DO));
        }
        return format.copy(request, done, &mut |_, _| Ok(()));
    };
    let (job, workers) = &prepare(request.source, request.job, edit, &mut done.notes.warnings)?;
    format.copy(request, done, &mut |transaction, done| {
        let mut report = EditReport::default();
        edit_in(transaction, job, workers, edit.seed, &mut report)?;
        if done.migrated.is_some() {
            // The move has listed them, and a NULL that became empty would be listed twice.
            report.notes.damaged.clear();
            report.notes.damaged_count = 0;
        } else {
            done.blocks = report.blocks;
        }
        done.add_edit(report);
        Ok(())
    })
}

/// The workers run on the new world, before it is published.
fn write_mapped(
    mapping: &dyn Mapping,
    request: Request<'_>,
    edit: Option<Edit<'_>>,
    done: &mut Converted,
) -> Result<(), JobError> {
    let staging = stage(request.source, request.output)?;
    let path = staging.path();
    let mut editing = None;
    if let Some(edit) = edit {
        let job = mapping.job_on_result(request)?;
        edit.check_without_labels(&job, &mut done.notes.warnings)?;
        Margin::of(&edit.workers(&job.game, &job)?, &job, mapping.to().facts())?;
        edit.check_targets(&job, &mut done.notes.warnings)?;
        editing = Some((edit, job));
    }
    mapping.write(&staging, request, done)?;
    if let Some((edit, job)) = editing {
        let world = recognise_among(&[mapping.to()], &path)?;
        done.add_edit(apply_checked(&*world, &job, edit, &Destination::unrecorded(true))?);
    }
    request.job.keep_nodes(&path)?;
    staging.publish(request.job)
}
