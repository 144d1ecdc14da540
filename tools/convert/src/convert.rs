//! Changes a world's format.
//!
//! A store is the hub: every other kind of world has a way in and a way out. When neither end is a
//! store, or rules run on the way out of one, a scratch store stands beside the output meanwhile.

use std::fs;
use std::path::Path;

use voxherd::TileId;
use voxherd_formats::luanti::{MapSource, PLAYABLE};
use voxherd_formats::lvl::Map;
use voxherd_storage::Area;

use crate::apply::apply_checked;
use crate::error::{Doing, read_text};
use crate::game::{Game, NODES_FILE};
use crate::luanti::{self, Origin};
use crate::migrate::{self, MapFormat, Migrated};
use crate::minecraft::{self, Losses, MinecraftWarning};
use crate::output::{Staging, is_bare_map};
use crate::store::{self, Changing};
use crate::{Destination, Edit, EditReport, Job, JobError, Notes, Warning, WorldPath, lvl};

pub(crate) const NOTHING_TO_DO: &str = "the world is of that kind already, and there are no --rules, nor a --table or --pgsql for a Luanti map";

/// A kind of world that can be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A voxherd store.
    Store,
    /// A Luanti world folder, or only its map if the name ends in `.sqlite`.
    Luanti,
    /// A Subspace map.
    Lvl,
}

/// What to make of a world.
#[derive(Clone, Copy)]
pub struct Conversion<'a> {
    /// The kind of the output.
    pub to: Kind,
    /// Workers to run on the way.
    pub edit: Option<Edit<'a>>,
    /// A file that says what Minecraft's blocks become in Luanti.
    pub mapping: Option<&'a Path>,
    /// Where a Subspace map goes, or comes from.
    pub tile: Option<TileId>,
    /// The table and database of a Luanti map that is made from another.
    pub map: Option<&'a MapFormat>,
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
    /// What was not carried over, if the source is a Minecraft world.
    pub losses: Option<Losses>,
    /// Damage and warnings.
    pub notes: Notes,
}

/// Writes the job's area of `source` to `output`, all or nothing. `output` must not exist, unless it
/// is a store that a Subspace map is added to.
pub fn convert(
    source: &WorldPath,
    output: &Path,
    job: &Job,
    conversion: Conversion<'_>,
) -> Result<Converted, JobError> {
    let job = &conversion.job(source, job)?;
    let mut done = Converted::default();
    job.warn_all(&mut done.notes.warnings, source.warnings())?;
    if let Some(edit) = conversion.edit {
        edit.check(job, &mut done.notes.warnings)?;
        // There the names are those of the mapping.
        if !conversion.is_mapped(source) {
            edit.check_in(source, job, &mut done.notes.warnings)?;
            if conversion.to == Kind::Luanti {
                edit.check_names_of_targets(&job.game_of(source)?)?;
            }
        }
    }
    write(source, output, job, conversion, &mut done)?;
    done.notes.damaged.sort();
    Ok(done)
}

/// The conversion itself, once it is checked.
pub(crate) fn write(
    source: &WorldPath,
    output: &Path,
    job: &Job,
    conversion: Conversion<'_>,
    done: &mut Converted,
) -> Result<(), JobError> {
    match (source, conversion.to) {
        (_, Kind::Luanti) if conversion.map.is_some() => {
            migrate::convert(source, output, job, conversion, done)
        }
        (WorldPath::Luanti { map: MapSource::Postgres(_), .. }, Kind::Luanti) => {
            migrate::convert(source, output, job, conversion, done)
        }
        (WorldPath::Lvl(path), Kind::Store)
            if conversion.tile.is_some() && store::is_store(output) =>
        {
            add_map(path, output, job, conversion, done)
        }
        (WorldPath::Luanti { .. }, Kind::Luanti) | (WorldPath::Lvl(_), Kind::Lvl) => {
            let edit = conversion.edit.ok_or(JobError::Usage(NOTHING_TO_DO))?;
            let report = apply_checked(source, job, edit, &Destination::New(output.to_owned()))?;
            done.blocks = report.blocks;
            done.add_edit(report);
            Ok(())
        }
        _ => {
            let staging = Staging::new(output, 0)?.like(source.path());
            if let WorldPath::Store(folder) | WorldPath::Luanti { folder: Some(folder), .. } =
                source
            {
                staging.check_outside(folder)?;
            }
            stage(source, &staging, is_bare_map(output), job, conversion, done)?;
            let folder = match conversion.to {
                Kind::Store => luanti::kept_files(&staging.path()),
                Kind::Luanti | Kind::Lvl => staging.path(),
            };
            if folder.is_dir() {
                job.keep_nodes(&folder)?;
            }
            staging.publish(job)
        }
    }
}

impl Conversion<'_> {
    /// A plain conversion to this kind of world.
    pub fn to(to: Kind) -> Self {
        Conversion { to, edit: None, mapping: None, tile: None, map: None }
    }

    /// The job for converting `source`, if this conversion can be meant.
    pub(crate) fn job(&self, source: &WorldPath, job: &Job) -> Result<Job, JobError> {
        self.check(source, job)?;
        if let (WorldPath::Lvl(_), Kind::Luanti, Some(tile)) = (source, self.to, self.tile)
            && !PLAYABLE.covers(lvl::floor(tile))
        {
            return Err(JobError::TileBeyondMap(tile));
        }
        let mut job = job.for_world(source)?;
        // A map that is named alone brings no files along, not even the definitions beside it.
        let beside_map = matches!(
            (source, &job.game),
            (WorldPath::Luanti { folder: None, .. }, Game::Written(_))
        );
        if let Some(file) =
            job.nodes.clone().or(beside_map.then(|| source.files().join(NODES_FILE)))
        {
            job.kept_nodes = Some(read_text(&file)?.into());
        }
        Ok(job)
    }

    fn is_mapped(&self, source: &WorldPath) -> bool {
        matches!(source, WorldPath::Minecraft(_)) && self.to == Kind::Luanti
    }

    /// Refuses what would have no effect, or not the one that is meant.
    fn check(&self, source: &WorldPath, job: &Job) -> Result<(), JobError> {
        let same_kind = matches!(
            (source, self.to),
            (WorldPath::Luanti { .. }, Kind::Luanti)
                | (WorldPath::Store(_), Kind::Store)
                | (WorldPath::Lvl(_), Kind::Lvl)
        );
        let has_one_map = matches!(source, WorldPath::Lvl(_)) != (self.to == Kind::Lvl);
        let is_mapped = self.is_mapped(source);
        let uses_nodes = self.to == Kind::Store || self.edit.is_some() || is_mapped;
        Err(JobError::Usage(if job.nodes.is_some() && !uses_nodes {
            "--nodes is for --to store, for --rules, and for converting Minecraft to Luanti"
        } else if self.mapping.is_some() && !is_mapped {
            "--mapping is for converting Minecraft to Luanti"
        } else if matches!(source, WorldPath::Minecraft(_)) && self.to == Kind::Lvl {
            "a Minecraft world converts to a store or to Luanti"
        } else if self.tile.is_some() && !has_one_map {
            "--tile is for converting a .lvl to another kind of world, or the other way"
        } else if self.map.is_some() && self.to != Kind::Luanti {
            "--table and --pgsql are for --to luanti"
        } else if same_kind && job.area != Area::Everywhere {
            "--area cannot cut a world and keep its kind; convert it to another kind and back"
        } else {
            return Ok(());
        }))
    }

    /// Runs the workers, if there are any.
    fn edit(
        &self,
        changing: &mut Changing,
        job: &Job,
        done: &mut Converted,
    ) -> Result<(), JobError> {
        if let Some(edit) = self.edit {
            done.add_edit(changing.apply(edit, job)?);
        }
        Ok(())
    }
}

impl Converted {
    pub(crate) fn add_edit(&mut self, mut report: EditReport) {
        self.notes.merge(std::mem::take(&mut report.notes));
        self.edit = Some(report);
    }
}

fn stage(
    source: &WorldPath,
    staging: &Staging,
    bare: bool,
    job: &Job,
    conversion: Conversion<'_>,
    done: &mut Converted,
) -> Result<(), JobError> {
    let hub = match (source, conversion.to, conversion.edit) {
        (WorldPath::Luanti { .. }, Kind::Lvl, None) => {
            return write_lvl(source, staging, conversion.tile, job, done);
        }
        (WorldPath::Minecraft(path), Kind::Luanti, _) => {
            return minecraft::to_luanti(path, staging, bare, job, conversion, done);
        }
        (WorldPath::Store(path), Kind::Luanti | Kind::Lvl, None) => path.clone(),
        _ => {
            let hub = if conversion.to == Kind::Store { staging.path() } else { staging.scratch() };
            let mut changing = store::fill(source, &hub, staging, job, conversion, done)?;
            job.mark_game(source, &mut changing.world, luanti::kept_files(&hub).is_dir())?;
            conversion.edit(&mut changing, job, done)?;
            changing.commit(job)?;
            hub
        }
    };
    match conversion.to {
        Kind::Store => Ok(()),
        Kind::Lvl => write_lvl(&WorldPath::Store(hub), staging, conversion.tile, job, done),
        Kind::Luanti => {
            let opened = store::open(&hub)?;
            let exported = luanti::export(&opened, &hub, staging, bare, job)?;
            (done.blocks, done.labels) = (exported.blocks, exported.labels);
            done.notes.warnings.extend(Warning::sentences(opened.warnings()));
            done.notes.merge(exported.notes);
            if minecraft::is_origin_of(&opened) {
                done.notes.warnings.push(MinecraftWarning::StoreIsNotMapped.into());
            }
            Ok(())
        }
    }
}

/// Adds a map to an empty tile of a store, in one commit.
fn add_map(
    path: &Path,
    output: &Path,
    job: &Job,
    conversion: Conversion<'_>,
    done: &mut Converted,
) -> Result<(), JobError> {
    if job.nodes.is_some() {
        return Err(JobError::Usage(
            "--nodes is for a new store, and this one has its own definitions",
        ));
    }
    let (map, place) = (lvl::read(path)?, conversion.tile.unwrap_or_else(lvl::home));
    let cells = match job.area {
        Area::Everywhere => Some(place.cells()),
        Area::Inside(cells) => cells.intersection(place.cells()),
        Area::Outside(_) => None,
    };
    let cells = cells.ok_or(JobError::Usage(
        "to add a map to a store, --area must lie in its tile, without --invert",
    ))?;
    // Opening a store to write renews its roots, and a refusal should change no byte.
    store::check_tile(&store::open(output)?, place)?;
    let in_place = Destination::InPlace { force: false };
    let mut changing = Changing::begin(output, job, &in_place, &mut done.notes.warnings)?;
    done.blocks = store::put_map(&mut changing.world, &map, place, job)?;
    conversion.edit(&mut changing, &job.within(Area::Inside(cells)), done)?;
    changing.commit(job)
}

fn write_lvl(
    source: &WorldPath,
    staging: &Staging,
    tile: Option<TileId>,
    job: &Job,
    done: &mut Converted,
) -> Result<(), JobError> {
    let (mut place, mut kept, mut from_luanti) = (tile.unwrap_or_else(lvl::home), None, true);
    // Held to the end, so that the header and the tiles are of one commit.
    let opened = if let WorldPath::Store(path) = source { Some(store::open(path)?) } else { None };
    if let Some(world) = &opened {
        let maps = Vec::from_iter(lvl::kept_maps(world).map(|(place, _)| place));
        match maps[..] {
            [only] if tile.is_none() => place = only,
            [_, _, ..] if tile.is_none() => {
                return Err(JobError::WhichTile(
                    Vec::from_iter(maps.iter().map(TileId::to_string)).join(", "),
                ));
            }
            _ => {}
        }
        (kept, from_luanti) = (world.value(&lvl::header_key(place)), Origin::of(world).is_some());
        let labelled =
            store::labels::by_chunk(world, &job.within(Area::Inside(place.cells()))).len();
        done.notes.warn_of(labelled as u64, Warning::LvlHasNoLabels);
        store::warn_of_host_values(world, &mut done.notes);
    }
    if from_luanti {
        done.notes.warnings.push(Warning::LvlHasOnlyTiles);
    }
    let mut map = kept.map_or_else(Map::default, Map::with_header);
    let within = if tile.is_some() { Area::Inside(place.cells()) } else { job.area };
    let (blocks, notes) = lvl::export(source, place, within, &mut map, job)?;
    if kept.is_none() && map.tiles().next().is_none() {
        return Err(JobError::TileEmpty(place));
    }
    (done.blocks, done.labels) = (blocks, 0);
    done.notes.merge(notes);
    fs::write(staging.path(), map.encode()).doing("write", &staging.path())
}
