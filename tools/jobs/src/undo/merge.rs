//! Takes a job back in one record, which may have changed since.

use std::collections::{BTreeMap, BTreeSet};

use voxherd::Name;
use voxherd_storage::MapblockPos;
use voxherd_worlds::extras::{CellData, CellMetadata};
use voxherd_worlds::places::Places;
use voxherd_worlds::seam::undo::{CellState, Verdict, Versions};
use voxherd_worlds::seam::{Blob, Codec, Decoded};
use voxherd_worlds::{Cube, Damaged};

use crate::diff::differing_cells;

/// What becomes of a record.
#[derive(Default)]
pub(super) struct Outcome {
    /// What is to be stored, if that changes.
    pub(super) wanted: Option<Option<Blob>>,
    /// Whether that was put together from several versions.
    pub(super) is_merged: bool,
    pub(super) cells_changed: u64,
    pub(super) kept: Places,
    pub(super) light_is_old: bool,
    pub(super) damaged: Option<Damaged>,
}

/// One cube of one version of a record.
struct Version<'a> {
    cube: &'a Cube,
    data: BTreeMap<usize, CellData>,
}

/// The cells of a cube that go back.
#[derive(Default)]
struct Plan {
    nodes: Vec<usize>,
    metadata: Vec<usize>,
    timers: Vec<usize>,
    kept: BTreeSet<usize>,
}

/// `None` if no job can have written these versions.
pub(super) fn merge(
    codec: &dyn Codec,
    pos: MapblockPos,
    Versions { old, new }: Versions,
    now: Option<&Blob>,
) -> Option<Outcome> {
    let mut outcome = Outcome::default();
    if now == old.as_ref() {
        return Some(outcome);
    }
    let decode = |blob: Option<&Blob>| blob.map(|blob| codec.decode(blob)).transpose();
    // A job may have deleted a damaged record.
    let before = decode(old.as_ref()).unwrap_or_default();
    let mut current = match decode(now) {
        Ok(current) => current,
        Err(error) => return Some(Outcome { damaged: Some(error.at(pos)), ..outcome }),
    };
    let is_untouched = now == new.as_ref();
    let after = if is_untouched { None } else { decode(new.as_ref()).ok()? };
    let goes_back_whole = match (&after, &current) {
        _ if is_untouched => true,
        // Deleted, and only a neighbour's trees or caves have reached into its place.
        (None, Some(current)) => current.is_placeholder() && !has_contents(&**current),
        // Made by the job, and saved again as it was.
        (Some(after), Some(current)) if old.is_none() => is_alike(&**after, &**current),
        _ => false,
    };
    if goes_back_whole {
        each_difference(pos, [before.as_deref(), current.as_deref()], |_| {
            outcome.cells_changed += 1
        });
        return Some(Outcome { wanted: Some(old), ..outcome });
    }
    match (before.as_deref(), after.as_deref(), current.as_deref_mut()) {
        (Some(before), Some(after), Some(current)) if has_same_cubes([before, after, current]) => {
            if merge_cells(pos, [before, after], current, &mut outcome) {
                current.check(pos).ok()?;
                outcome.is_merged = true;
                outcome.wanted = Some(Some(Ok(current.patched())));
            }
        }
        // Generated again since it was deleted.
        (before, None, Some(current)) => {
            keep_differences(pos, [before, Some(current)], &mut outcome.kept);
        }
        (before, after, _) => keep_differences(pos, [before, after], &mut outcome.kept),
    }
    Some(outcome)
}

/// The cells whose node or param2 differs. A record that is missing holds `ignore`.
fn each_difference(
    pos: MapblockPos,
    records: [Option<&dyn Decoded>; 2],
    mut each: impl FnMut(voxherd::CellPos),
) {
    let Some(shape) = records.into_iter().flatten().max_by_key(|it| it.cubes().len()) else {
        return;
    };
    let missing = Cube::filled("ignore".into());
    for index in 0..shape.cubes().len() {
        let [a, b] = records.map(|record| {
            record.and_then(|it| it.cube_at(shape.height(index))).unwrap_or(&missing)
        });
        let block = shape.position(pos, index);
        differing_cells(a, b).into_iter().for_each(|cell| each(block.cell(cell)));
    }
}

/// Lists the cells whose node, param2 or metadata differs, and where objects of the first are gone.
fn keep_differences(pos: MapblockPos, records: [Option<&dyn Decoded>; 2], kept: &mut Places) {
    let mut cells = BTreeSet::new();
    each_difference(pos, records, |cell| cells.extend([cell]));
    if let [Some(a), Some(b)] = records
        && has_same_cubes([a, b, b])
    {
        for index in 0..a.cubes().len() {
            let block = a.position(pos, index);
            let [old, now] = [a, b].map(|record| Version::of(record, index));
            let with_data = old.data.keys().chain(now.data.keys());
            let differing = with_data.filter(|&&cell| old.metadata(cell) != now.metadata(cell));
            cells.extend(differing.map(|&cell| block.cell(cell)));
            let there = b.entities(index);
            let gone = a.entities(index).into_iter().filter(|entity| !there.contains(entity));
            cells.extend(gone.map(|entity| entity.cell));
        }
    }
    cells.into_iter().for_each(|cell| kept.add(cell));
}

fn has_contents(record: &dyn Decoded) -> bool {
    let has_any = |cube| !record.data(cube).is_empty() || !record.entities(cube).is_empty();
    (0..record.cubes().len()).any(has_any)
}

fn has_same_cubes(records: [&dyn Decoded; 3]) -> bool {
    let heights =
        records.map(|it| Vec::from_iter((0..it.cubes().len()).map(|cube| it.height(cube))));
    heights[0] == heights[1] && heights[0] == heights[2]
}

/// Whether two records hold the same, but for light, timers and the time of saving.
fn is_alike(a: &dyn Decoded, b: &dyn Decoded) -> bool {
    let is_same_cube = |index| {
        let [a_cube, b_cube] = [a, b].map(|record| Version::of(record, index));
        let has_same_data = |cell: &usize| a_cube.metadata(*cell) == b_cube.metadata(*cell);
        differing_cells(a_cube.cube, b_cube.cube).is_empty()
            && a_cube.data.keys().chain(b_cube.data.keys()).all(has_same_data)
            && a.entities(index) == b.entities(index)
    };
    has_same_cubes([a, b, b]) && (0..a.cubes().len()).all(is_same_cube)
}

/// Returns whether `now` changed.
fn merge_cells(
    pos: MapblockPos,
    [old, new]: [&dyn Decoded; 2],
    now: &mut dyn Decoded,
    outcome: &mut Outcome,
) -> bool {
    let mut has_changed = false;
    for index in 0..old.cubes().len() {
        let block = old.position(pos, index);
        let plan = Plan::of([old, new, now].map(|record| Version::of(record, index)));
        plan.kept.iter().for_each(|&cell| outcome.kept.add(block.cell(cell)));
        outcome.cells_changed += plan.nodes.len() as u64;
        now.copy_data(index, old, &plan.metadata, &plan.timers);

        let [before, after] = [old, new].map(|record| &record.cubes()[index]);
        let cube = &mut now.cubes_mut()[index];
        let is_as_job_left_it =
            differing_cells(after, cube).is_empty() && after.cells.light == cube.cells.light;
        outcome.light_is_old |= !plan.nodes.is_empty() && !is_as_job_left_it;
        let light = cube.cells.light;
        put_nodes(cube, before, &plan.nodes);
        put_light(cube, [before, after], &plan.kept);
        has_changed |= light != cube.cells.light;
        has_changed |=
            [plan.nodes, plan.metadata, plan.timers].iter().any(|cells| !cells.is_empty());
    }
    match now.take_back_rest(old, new) {
        Ok(has_rest) => has_changed |= has_rest,
        Err(cells) => cells.into_iter().for_each(|cell| outcome.kept.add(cell)),
    }
    has_changed
}

fn put_nodes(cube: &mut Cube, from: &Cube, cells: &[usize]) {
    if cells.is_empty() {
        return;
    }
    // Numbered afresh, so that no name is left over.
    let mut ids = BTreeMap::<Name, u16>::new();
    let mut names = Vec::new();
    let mut new_ids = cube.cells.ids;
    for (cell, id) in new_ids.iter_mut().enumerate() {
        let name = if cells.binary_search(&cell).is_ok() {
            from.name_at(cell)
        } else {
            cube.name_at(cell)
        };
        *id = *ids.entry(name.clone()).or_insert_with(|| {
            names.push(name.clone());
            names.len() as u16 - 1
        });
    }
    cube.names = names;
    cube.cells.ids = new_ids;
    cells.iter().for_each(|&cell| cube.cells.param2[cell] = from.cells.param2[cell]);
}

/// The old light returns to each cell that has the job's light, and its old node.
fn put_light(cube: &mut Cube, [old, new]: [&Cube; 2], kept: &BTreeSet<usize>) {
    for cell in
        (0..MapblockPos::CELLS).filter(|&cell| old.cells.light[cell] != new.cells.light[cell])
    {
        let has_old_node = !kept.contains(&cell) && cube.name_at(cell) == old.name_at(cell);
        if has_old_node && cube.cells.light[cell] == new.cells.light[cell] {
            cube.cells.light[cell] = old.cells.light[cell];
        }
    }
}

impl<'a> Version<'a> {
    fn of(record: &'a dyn Decoded, index: usize) -> Version<'a> {
        Version { cube: &record.cubes()[index], data: record.data(index) }
    }

    fn metadata(&self, cell: usize) -> Option<&CellMetadata> {
        self.data.get(&cell).map(|data| &data.metadata).filter(|it| **it != CellMetadata::default())
    }

    fn state(&self, cell: usize) -> CellState<'_, (&Name, u8), CellMetadata> {
        CellState {
            node: (self.cube.name_at(cell), self.cube.cells.param2[cell]),
            data: self.metadata(cell),
        }
    }
}

impl Plan {
    fn of(versions: [Version<'_>; 3]) -> Plan {
        let [old, new, now] = &versions;
        let mut cells = BTreeSet::from_iter(differing_cells(old.cube, new.cube));
        cells.extend(old.data.keys().chain(new.data.keys()));
        let mut plan = Plan::default();
        for cell in cells {
            let verdict = Verdict::of([old, new, now].map(|version| version.state(cell)));
            let has_old_node = old.state(cell).node == now.state(cell).node;
            match verdict {
                Verdict::Kept => {
                    plan.kept.insert(cell);
                    continue;
                }
                Verdict::Unchanged if !has_old_node => continue,
                Verdict::Unchanged => {}
                Verdict::GoesBack { data } => {
                    plan.nodes.extend((!has_old_node).then_some(cell));
                    plan.metadata.extend(data.then_some(cell));
                }
            }
            // A timer runs on, so it never counts as newer work.
            let [before, after, current] =
                [old, new, now].map(|version| version.data.get(&cell).and_then(|data| data.timer));
            if before != after && after.is_some() == current.is_some() {
                plan.timers.push(cell);
            }
        }
        plan
    }
}
