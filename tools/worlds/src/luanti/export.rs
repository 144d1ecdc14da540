//! Writes a store as a Luanti world.
//!
//! A store that came from Luanti gives back the mapblocks that it has. Any other, and any Subspace
//! map, is written in whole mapchunks: Luanti floods a partly stored one with daylight.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use voxherd::tools::SnapshotTools;
use voxherd::{ChunkGrid, Damage, LeafId, NodeId, Snapshot};
use voxherd_games::NODES_FILE;
use voxherd_storage::{Area, Leaf, MapblockPos};

use super::damage_of_undecoded;
use super::labels::write_labels;
use super::origin::Origin;
use super::sink::{is_bare_map, new_map};
use crate::database::Layout;
use crate::error::Context;
use crate::luanti::{
    Attached, MAP_BOUNDS, MAP_FILE, Mapblock, SqliteMap, game_time, set_game_time,
};
use crate::output::{Staging, copy_folder, tree_size};
use crate::seam::{Change, Converted};
use crate::{Cube, Damaged, Job, JobError, MapWarning, Notes, Warning, census, stored};

/// Full daylight, and none at night.
const SUNLIT: u8 = 0x0f;
/// What even a mapblock of one node takes in a map.
const LEAST_ROW_BYTES: u64 = 48;

/// Stages the store in `from`, which holds `world`, as a world folder, or as a map alone.
pub(crate) fn export(
    world: &Snapshot,
    from: &Path,
    staging: &Staging,
    job: &Job,
) -> Result<Converted, JobError> {
    let to = &staging.path();
    let bare = is_bare_map(staging);
    let files = stored::kept_files(from);
    let labels = stored::labels_by_chunk(world, job);
    let mut done = Converted::default();
    if bare {
        done.notes.warn_of(labels.len() as u64, Warning::LabelsNeedFolder);
        if files.exists() {
            done.notes.warnings.push(MapWarning::FilesLeftOut.into());
        }
    } else {
        staging.check_space(tree_size(&files))?;
        job.start("copying", None);
        if files.exists() {
            copy_folder(&files, to, &|_| false, job, &mut done.notes.warnings)?;
        } else {
            job.game.or_of(world).create_folder(to, world.chunk_grid())?;
            if let Some(text) = world.value(stored::NODES_TEXT) {
                fs::write(to.join(NODES_FILE), text).context("write in", to)?;
            }
        }
        done.labels = write_labels(to, labels, world, &mut done.notes)?;
        let seconds = world.time().as_millis() / 1000;
        if seconds > game_time(to)?.unwrap_or(0) {
            set_game_time(to, seconds).context("write in", to)?;
        }
        job.keep_nodes_of(&files, to)?;
    }
    stored::warn_of_host_values(world, &mut done.notes);
    let pictures = stored::kept_maps(world).filter(|(_, header)| !header.is_empty()).count();
    done.notes.warn_of(pictures as u64, Warning::PicturesLeftOut);
    write_map(
        world,
        &if bare { to.to_owned() } else { to.join(MAP_FILE) },
        staging,
        job,
        &mut done,
    )?;
    Ok(done)
}

/// Warns if the job's area has a side that is not between two mapchunks.
pub(crate) fn warn_of_cut_chunks(grid: ChunkGrid, job: &Job, notes: &mut Notes) {
    let (Area::Inside(cells) | Area::Outside(cells)) = job.area else {
        return;
    };
    let chunk = |cell| grid.chunk_of(cell).map_or(cells, |chunk| grid.cells(chunk));
    let whole = chunk(cells.min()).hull(chunk(cells.max()));
    if whole != cells {
        notes.warnings.push(Warning::AreaCutsChunks(whole.into()));
    }
}

fn write_map(
    world: &Snapshot,
    path: &Path,
    staging: &Staging,
    job: &Job,
    done: &mut Converted,
) -> Result<(), JobError> {
    let origin = Origin::of(world);
    let mut map = SqliteMap::create(path, origin.map_or(Layout::Pos, |origin| origin.layout))?;
    if origin.is_some_and(|origin| origin.wal) {
        map.end_in_wal_mode();
    }
    let map = new_map(map);
    if origin.is_some() {
        warn_of_cut_chunks(world.chunk_grid(), job, &mut done.notes);
    }
    let mut padding = Cube::filled("air".into());
    padding.cells.light.fill(SUNLIT);
    let exporting = Exporting {
        world,
        job,
        is_new: origin.is_none(),
        padding: Mapblock::new(padding).encode(),
    };
    let plan = exporting.plan();
    let total = plan.iter().map(|(&id, &padded)| exporting.size(id, padded)).sum::<u64>();
    staging.check_space(total * LEAST_ROW_BYTES)?;
    job.start("exporting", Some(total));

    let (mut plan, mut foreign, mut overwritten) = (plan.into_iter(), 0, 0);
    let work = |(id, padded)| {
        let skipped = |damage| Rows { damaged: vec![Damaged::leaf(&damage)], ..Rows::default() };
        Ok((exporting.size(id, padded), exporting.rows(id, padded).unwrap_or_else(skipped)))
    };
    let write = |(size, rows): (u64, Rows)| {
        job.advance(size);
        for (pos, blob) in &rows.rows {
            map.put(*pos, Change::Insert(blob.as_deref()))?;
        }
        done.blocks += rows.encoded;
        foreign += rows.foreign;
        overwritten += rows.overwritten;
        done.notes.add_damaged(rows.damaged);
        Ok(true)
    };
    job.stream(job.depth(), || Ok(plan.next()), work, write)?;
    done.notes.warn_of(foreign, Warning::AttachmentsLeftOut);
    done.notes.warn_of(overwritten, Warning::UnreadableOverwritten);
    map.commit(job, &mut done.notes.warnings)
}

struct Exporting<'a> {
    world: &'a Snapshot,
    job: &'a Job,
    is_new: bool,
    padding: Vec<u8>,
}

/// What one leaf comes to.
#[derive(Default)]
struct Rows {
    /// `None` is a NULL.
    rows: Vec<(MapblockPos, Option<Vec<u8>>)>,
    encoded: u64,
    damaged: Vec<Damaged>,
    foreign: u64,
    overwritten: u64,
}

impl Exporting<'_> {
    /// Each leaf that may give a row, with its eighths that are in a mapchunk to be written whole.
    fn plan(&self) -> BTreeMap<LeafId, u8> {
        let (grid, mut plan, mut chunks) =
            (self.world.chunk_grid(), BTreeMap::new(), BTreeSet::new());
        for id in self.world.leaf_ids().into_iter().filter(|id| self.job.area.touches(id.cells())) {
            plan.insert(id, 0);
            if self.is_new || self.is_map(id) {
                chunks.extend(self.stored(id).map(|eighth| grid.chunk_of_eighth(id, eighth)));
            }
        }
        // Padding stops at the edge of a map. Cells beyond it are in the plan, and fail the job.
        let padded = chunks.into_iter().flat_map(|chunk| grid.leaves(chunk));
        for (id, set) in padded.filter(|(id, _)| MAP_BOUNDS.covers(id.cells())) {
            *plan.entry(id).or_default() |= set;
        }
        plan
    }

    /// The eighths of a leaf that are present and selected.
    fn stored(&self, id: LeafId) -> impl Iterator<Item = usize> {
        let present = self.world.stored_leaf(id).map_or(0, |leaf| leaf.present);
        stored::selected(id, present, self.job).map(|(eighth, _)| eighth)
    }

    /// How many rows a leaf gives, but for those that were never decoded.
    fn size(&self, id: LeafId, padded: u8) -> u64 {
        self.stored(id).fold(padded, |set, eighth| set | 1 << eighth).count_ones().into()
    }

    fn is_map(&self, id: LeafId) -> bool {
        self.world.value(&stored::header_key(id.tile())).is_some()
    }

    fn rows(&self, id: LeafId, padded: u8) -> Result<Rows, Damage> {
        let (mut out, nothing) = (Rows::default(), Leaf::filled(NodeId::IGNORE));
        let mut leaf = self.world.stored_leaf(id).unwrap_or(&nothing).clone();
        // A copy, so that the mapping does not come to hold the whole store.
        leaf.sides = Default::default();
        let leaf = &leaf.copied(self.job.simd)?;
        let attachments = leaf.attachments()?;
        for eighth in 0..8 {
            let (pos, attached) =
                (MapblockPos::in_leaf(id, eighth), Attached::new(&attachments, eighth));
            let selected = self.job.area.touches(pos.cells());
            if selected && leaf.present >> eighth & 1 != 0 {
                out.foreign += attached.foreign() as u64;
                out.overwritten += u64::from(attached.undecoded().is_some());
                match attached.mapblock(self.cube(id, leaf, eighth)?) {
                    Ok(mut block) => {
                        let unfinished = !self.is_new && leaf.unfinished >> eighth & 1 != 0;
                        block.flags &= !Mapblock::NOT_GENERATED;
                        block.flags |= if unfinished { Mapblock::NOT_GENERATED } else { 0 };
                        out.rows.push((pos, Some(block.encode())));
                        out.encoded += 1;
                    }
                    Err(error) => out.damaged.push(Damaged::mapblock(pos, &error)),
                }
            } else if let Some(blob) = attached.undecoded().filter(|_| selected) {
                out.damaged.extend(damage_of_undecoded(pos, &blob));
                out.rows.push((pos, blob.ok()));
            } else if padded >> eighth & 1 != 0 {
                out.rows.push((pos, Some(self.padding.clone())));
                out.encoded += 1;
            }
        }
        Ok(out)
    }

    /// A new world has no ungenerated cells, and a Subspace map, which has no light, gets the sun.
    fn cube(&self, id: LeafId, leaf: &Leaf, eighth: usize) -> Result<Cube, Damage> {
        let mut cube = census::cube_of(self.job.simd, leaf, eighth, self.world.names())?;
        let is_map = self.is_map(id);
        for (name, local) in cube.names.iter_mut().zip(0..=u16::MAX) {
            if self.is_new && *name == "ignore" || is_map && *name == "air" {
                *name = "air".into();
                let cells = &mut *cube.cells;
                let lights = cells.light.iter_mut().zip(&cells.ids);
                lights.filter(|(_, id)| **id == local).for_each(|(light, _)| *light |= SUNLIT);
            }
        }
        Ok(cube)
    }
}
