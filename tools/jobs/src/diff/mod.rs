//! Says where two worlds of one kind differ: in nodes, param2 and metadata.

mod cubes;
mod metadata;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use parking_lot::Mutex;
use voxherd::{CellPos, Name, Unwritten};
use voxherd_storage::MapblockPos;
use voxherd_worlds::places::Places;
use voxherd_worlds::seam::{Decoded, SavedWorld};
use voxherd_worlds::{Cube, Job, JobError, Notes};

pub(crate) use self::cubes::differing_cells;
pub use self::metadata::MetadataChange;
use crate::render::{self, Mark};

const EDITED: [u8; 3] = [235, 40, 30];
const ONLY_IN_NEW: [u8; 3] = [90, 170, 110];
const ONLY_IN_OLD: [u8; 3] = [60, 110, 220];

/// How two worlds differ.
#[derive(Clone, Debug, Default)]
pub struct Diff {
    /// Cells by their old and their new node. The two are equal where only param2 differs.
    pub changes: BTreeMap<(Name, Name), u64>,
    /// The mapblocks that differ, those that only one world has included.
    pub blocks_changed: u64,
    /// The mapblocks that only the new world has.
    pub blocks_created: u64,
    /// Those that only the old one has.
    pub blocks_deleted: u64,
    /// The cells that differ, in land that both worlds have.
    pub edited: Places,
    /// The land that only the new world has.
    pub created: Places,
    /// The land that only the old one has.
    pub deleted: Places,
    /// The first [`Diff::MAX_LISTED`] cells whose metadata differs.
    pub metadata: BTreeMap<[i32; 3], MetadataChange>,
    /// How many there are in all.
    pub metadata_changed: u64,
    /// Damage and warnings.
    pub notes: Notes,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "diff compares worlds of one kind, and these are {0} and {1}; `voxherd convert` changes the kind"
)]
struct OtherKinds(&'static str, &'static str);

voxherd_worlds::particular_errors!(OtherKinds);

/// Compares the job's area of two worlds, and may draw the differences on a map of the new one.
pub fn diff(
    old: &dyn SavedWorld,
    new: &dyn SavedWorld,
    job: &Job,
    picture: Option<&Path>,
) -> Result<Diff, JobError> {
    if old.format().name() != new.format().name() {
        return Err(OtherKinds(old.format().name(), new.format().name()).into());
    }
    old.check(job)?;
    picture.map_or(Ok(()), render::check_picture)?;
    let mut warnings = Vec::new();
    job.warn_all(&mut warnings, old.warnings().into_iter().chain(new.warnings()))?;
    // A store's depend on what it was made from.
    let facts =
        if new.editor().is_some() { new.reader(job)?.facts() } else { new.format().facts() };
    let is_air = facts.unwritten == Unwritten::Air;
    let unwritten = Cube::filled(if is_air { "air" } else { "ignore" }.into());
    let total = Mutex::new(Diff::default());
    let notes = old.differing(new, job, &|pos, records| {
        let part = compare(pos, records, &unwritten, job);
        total.lock().add(part);
        Ok(())
    })?;
    let mut diff = Diff { notes, ..total.into_inner() };
    diff.notes.begin_with(warnings);
    diff.notes.damaged.sort();
    if let Some(path) = picture {
        let marks = [
            Mark { places: &diff.created, colour: ONLY_IN_NEW, is_tint: true },
            Mark { places: &diff.deleted, colour: ONLY_IN_OLD, is_tint: true },
            Mark { places: &diff.edited, colour: EDITED, is_tint: false },
        ];
        render::render_marked(new, job, path, &marks)?;
    }
    Ok(diff)
}

fn compare(
    pos: MapblockPos,
    records: [Option<&dyn Decoded>; 2],
    unwritten: &Cube,
    job: &Job,
) -> Diff {
    let by_height = records.map(|record| {
        let cubes = record
            .into_iter()
            .flat_map(|it| (0..it.cubes().len()).map(move |cube| (it.height(cube), (it, cube))));
        BTreeMap::from_iter(cubes)
    });
    let mut diff = Diff::default();
    for height in BTreeSet::from_iter(by_height.iter().flat_map(BTreeMap::keys)) {
        let block = MapblockPos { y: pos.y + height, ..pos };
        if job.area.touches(block.cells()) {
            diff.add_block(
                block,
                by_height.each_ref().map(|cubes| cubes.get(height).copied()),
                unwritten,
                job,
            );
        }
    }
    diff
}

impl Diff {
    /// Keeps the memory bounded.
    pub const MAX_LISTED: usize = 100_000;

    /// The cells whose node or param2 differs.
    pub fn cells_changed(&self) -> u64 {
        self.changes.values().sum()
    }

    /// Each side is a record, and which of its cubes it is.
    fn add_block(
        &mut self,
        block: MapblockPos,
        sides: [Option<(&dyn Decoded, usize)>; 2],
        unwritten: &Cube,
        job: &Job,
    ) {
        let [old, new] =
            sides.map(|side| side.map_or(unwritten, |(record, cube)| &record.cubes()[cube]));
        let is_whole = job.area.covers(block.cells());
        let is_selected = |cell: &usize| is_whole || job.area.contains(block.cell(*cell));
        let mut cells = differing_cells(old, new);
        cells.retain(is_selected);
        let by_ids = cubes::count_pairs([old, new], &cells);
        for ([before, after], count) in by_ids {
            let pair =
                (old.names[usize::from(before)].clone(), new.names[usize::from(after)].clone());
            *self.changes.entry(pair).or_default() += count;
        }

        // New land has chests too, and they are no edit.
        let has_land = |cube: &Cube, cell| *cube.name_at(cell) != "ignore";
        let [before, after] =
            sides.map(|side| side.map(|(record, cube)| record.data(cube)).unwrap_or_default());
        let with_data =
            BTreeSet::from_iter(before.keys().chain(after.keys()).copied().filter(is_selected));
        for cell in with_data.into_iter().filter(|&cell| has_land(old, cell) && has_land(new, cell))
        {
            let versions = [&before, &after].map(|data| data.get(&cell).map(|it| &it.metadata));
            if let Some(change) =
                MetadataChange::between(versions, [old, new].map(|it| it.name_at(cell)))
            {
                self.metadata.insert(block.cell(cell).to_array(), change);
                self.metadata_changed += 1;
                if let Err(place) = cells.binary_search(&cell) {
                    cells.insert(place, cell);
                }
            }
        }

        let is_missing = sides.map(|side| side.is_none() && unwritten.names[0] == "ignore");
        self.blocks_created += u64::from(is_missing[0]);
        self.blocks_deleted += u64::from(is_missing[1]);
        self.blocks_changed += u64::from(!cells.is_empty() || is_missing.contains(&true));
        let is_land =
            [old, new].map(|cube| Vec::from_iter(cube.names.iter().map(|name| *name != "ignore")));
        let mut by_land: [Vec<CellPos>; 3] = Default::default();
        for cell in cells {
            let list = match [0, 1]
                .map(|side| is_land[side][usize::from([old, new][side].cells.ids[cell])])
            {
                [false, true] => 1,
                [true, false] => 2,
                _ => 0,
            };
            by_land[list].push(block.cell(cell));
        }
        for (places, cells) in
            [&mut self.edited, &mut self.created, &mut self.deleted].into_iter().zip(by_land)
        {
            places.add_all(cells);
        }
    }

    fn add(&mut self, other: Diff) {
        other
            .changes
            .into_iter()
            .for_each(|(pair, cells)| *self.changes.entry(pair).or_default() += cells);
        self.blocks_changed += other.blocks_changed;
        self.blocks_created += other.blocks_created;
        self.blocks_deleted += other.blocks_deleted;
        self.edited.merge(other.edited);
        self.created.merge(other.created);
        self.deleted.merge(other.deleted);
        self.metadata_changed += other.metadata_changed;
        self.metadata.extend(other.metadata);
        while self.metadata.len() > Diff::MAX_LISTED {
            self.metadata.pop_last();
        }
    }
}
