//! Pastes parts of mapblocks into one mapblock.

use std::collections::BTreeSet;
use std::sync::Arc;

use voxherd::{CellBox, CellPos, Name, NodeId};
use voxherd_storage::{Area, MapblockPos};
use voxherd_worlds::leaves::world_ids;
use voxherd_worlds::luanti::{MAX_OBJECTS, Mapblock, Metadata, Object, Timer};
use voxherd_worlds::seam::Decoded;
use voxherd_worlds::{Cells, Cube, JobError, census};

use super::shifted;
use super::tile::{Copying, Done};
use crate::luanti::UpkeepError;
use crate::named::Named;

/// A block's nodes, by the job's ids.
type Nodes = Box<Plane<u16>>;
type Plane<T> = [T; MapblockPos::CELLS];

const IGNORE: u16 = NodeId::IGNORE.0;
const NEVER_ACTIVE: u32 = u32::MAX;

/// A block that is copied from.
pub(super) struct Source<'a> {
    pos: MapblockPos,
    block: &'a Mapblock,
    nodes: Nodes,
    objects: Vec<Object>,
    /// Its nodes that the destination's game lacks.
    unknown: Vec<(u16, Name)>,
}

/// A block that is copied into.
pub(super) struct Canvas {
    pub(super) pos: MapblockPos,
    pub(super) is_new: bool,
    old: Arc<Mapblock>,
    /// The source's cells, by the job's ids. Those that nothing is pasted into are `ignore`.
    pasted: Box<Cells>,
    /// How many cells came from generated blocks, `ignore` or not.
    generated: usize,
    /// Each with the version of its list.
    metadata: Vec<(Metadata, u8)>,
    timers: Vec<Timer>,
    objects: Vec<Object>,
    /// The nodes of its sources that the game lacks, with the job's ids.
    unknown: BTreeSet<(u16, Name)>,
    /// The cells that may not be written.
    spared: Vec<usize>,
    old_nodes: Nodes,
}

impl<'a> Source<'a> {
    pub(super) fn new(
        copying: &Copying<'_>,
        pos: MapblockPos,
        block: &'a Mapblock,
    ) -> Result<Source<'a>, JobError> {
        let objects = if copying.objects { block.read_objects() } else { Vec::new() };
        let is_unknown = |name| copying.lacking.as_ref().is_some_and(|all| all.contains(name));
        let mut unknown = Vec::new();
        for name in block.cube.names.iter().filter(|name| is_unknown(name)) {
            unknown.push((copying.names.register(name)?.0, name.clone()));
        }
        let mut nodes = nodes(copying, &block.cube)?;
        for cell in cells_without(copying, &copying.only, &block.cube)? {
            nodes[cell] = IGNORE;
        }
        Ok(Source { pos, block, nodes, objects, unknown })
    }

    /// The box of its cells that land in `target`, if any of them is selected.
    pub(super) fn part_for(&self, copying: &Copying<'_>, target: MapblockPos) -> Option<CellBox> {
        let (area, back) = (copying.job.area, copying.offset.map(|part| -part));
        let part = shifted(target.cells(), back).intersection(self.pos.cells())?;
        area.part_in_bounds(part).filter(|&part| area.touches(part))
    }
}

impl Canvas {
    pub(super) fn stored(
        copying: &Copying<'_>,
        pos: MapblockPos,
        old: Arc<Mapblock>,
    ) -> Result<Canvas, JobError> {
        let spared = cells_without(copying, &copying.only_over, &old.cube)?;
        Ok(Canvas { spared, ..Canvas::new(pos, nodes(copying, &old.cube)?, old) })
    }

    /// A block of `ignore`, with the header of the first block that is pasted into it.
    pub(super) fn missing(pos: MapblockPos, source: &Mapblock, newest_version: u8) -> Canvas {
        let old = Mapblock {
            version: source.version.min(newest_version),
            flags: source.flags | Mapblock::NOT_GENERATED,
            lighting_complete: source.lighting_complete,
            timestamp: source.timestamp,
            ..Mapblock::new(Cube::filled("ignore".into()))
        };
        Canvas { is_new: true, ..Canvas::new(pos, bytemuck::zeroed_box(), Arc::new(old)) }
    }

    fn new(pos: MapblockPos, old_nodes: Nodes, old: Arc<Mapblock>) -> Canvas {
        let (metadata, timers, objects) = Default::default();
        let pasted = bytemuck::zeroed_box();
        Canvas {
            pos,
            is_new: false,
            old,
            pasted,
            generated: 0,
            metadata,
            timers,
            objects,
            unknown: BTreeSet::new(),
            spared: Vec::new(),
            old_nodes,
        }
    }

    /// What the block held besides its cells.
    pub(super) fn old_extra_bytes(&self) -> usize {
        self.old.extra_bytes()
    }

    pub(super) fn paste(&mut self, copying: &Copying<'_>, source: &Source<'_>, part: CellBox) {
        let (area, offset, block) = (copying.job.area, copying.offset, source.block);
        let is_generated = block.flags & Mapblock::NOT_GENERATED == 0 && copying.takes_all();
        each_run(area, part, |first, len| {
            let (from, to) =
                (MapblockPos::index_of(first), MapblockPos::index_of(first.offset(offset)));
            self.pasted.ids[to..][..len].copy_from_slice(&source.nodes[from..][..len]);
            self.pasted.light[to..][..len].copy_from_slice(&block.cube.cells.light[from..][..len]);
            self.pasted.param2[to..][..len]
                .copy_from_slice(&block.cube.cells.param2[from..][..len]);
            self.generated += if is_generated { len } else { 0 };
        });
        self.unknown.extend(source.unknown.iter().cloned());

        let moved = |cell: u16| {
            let holds_node = *source.nodes.get(usize::from(cell))? != IGNORE;
            let cell = source.pos.cell(cell.into());
            let is_copied = holds_node && part.contains(cell) && area.contains(cell);
            let landed = MapblockPos::index_of(cell.offset(offset));
            (is_copied && self.spared.binary_search(&landed).is_err()).then_some(landed as u16)
        };
        self.metadata.extend(block.metadata.iter().filter_map(|entry| {
            let entry = Metadata { cell: moved(entry.cell)?, body: entry.body.clone() };
            Some((entry, block.metadata_version))
        }));
        let timer = |timer: &Timer| Some(Timer { cell: moved(timer.cell)?, ..*timer });
        self.timers.extend(block.timers.iter().filter_map(timer));
        let objects =
            source.objects.iter().filter(|object| moved(home(source.pos, object)).is_some());
        self.objects.extend(objects.map(|object| object.shifted(offset)));
    }

    /// The new block, unless it is as it was. `aligned` is the only source, if it lands squarely.
    pub(super) fn finish(
        self,
        copying: &Copying<'_>,
        aligned: Option<&Cube>,
        done: &mut Done,
    ) -> Result<Option<Mapblock>, JobError> {
        let Canvas { pos, old, mut pasted, old_nodes: mut nodes, .. } = self;
        self.spared.iter().for_each(|&cell| pasted.ids[cell] = IGNORE);
        let (copied, changed) = compare(&pasted, &nodes, &old.cube.cells.param2);
        if copied == 0 {
            return Ok(None);
        }
        done.cells_copied += u64::from(copied);
        done.cells_changed += u64::from(changed);
        done.objects_copied += self.objects.len() as u64;

        let mut block = Mapblock::clone(&old);
        let is_whole = usize::from(copied) == MapblockPos::CELLS;
        if is_whole {
            block.cube.cells.light = pasted.light;
            block.cube.cells.param2 = pasted.param2;
        } else {
            overlay(&pasted.ids, &pasted.light, &mut block.cube.cells.light);
            overlay(&pasted.ids, &pasted.param2, &mut block.cube.cells.param2);
        }
        let is_written = |cell: usize| pasted.ids[cell] != IGNORE;
        block.clear_cells(is_written);
        let has_new_objects = !self.objects.is_empty();
        self.metadata.into_iter().for_each(|(entry, version)| block.add_metadata(entry, version));
        block.timers.extend(self.timers);
        if copying.objects {
            let mut objects = block.read_objects();
            objects.retain(|object| !is_written(home(pos, object).into()));
            // Older servers drop the objects of a block that has never been active.
            if block.timestamp == NEVER_ACTIVE && !self.objects.is_empty() {
                block.timestamp = copying.game_time;
            }
            objects.extend(self.objects);
            block.write_objects(&objects).map_err(|_| UpkeepError::Overfull(pos, "objects"))?;
        }
        if self.generated == MapblockPos::CELLS {
            block.flags &= !Mapblock::NOT_GENERATED;
        }
        if changed == 0 && has_same_rest(&old, &block) {
            return Ok(None);
        }
        done.metadata_changed += count_other_metadata(&old, &block);
        done.deletes_stacks = done.deletes_stacks || loses_stacks(&old, &block);
        if changed > 0 {
            let landed = self.unknown.into_iter().filter(|(id, _)| pasted.ids.contains(id));
            done.unknown.extend(landed.map(|(_, name)| name));
        }
        if has_new_objects && block.object_count() > MAX_OBJECTS {
            done.crowded.push((pos, block.object_count()));
        }
        match aligned.filter(|_| is_whole) {
            Some(cube) => block.cube.clone_from(cube),
            None => {
                overlay(&pasted.ids, &pasted.ids, &mut nodes);
                census::set_nodes(copying.job.simd, &mut block.cube, &*nodes, &copying.names);
            }
        }
        Ok(Some(block))
    }
}

/// How many cells are pasted, and how many of those differ. It has no branch, so it is vectorised.
fn compare(pasted: &Cells, nodes: &Plane<u16>, param2: &Plane<u8>) -> (u16, u16) {
    let (mut copied, mut changed) = (0, 0);
    for i in 0..MapblockPos::CELLS {
        let take = pasted.ids[i] != IGNORE;
        copied += u16::from(take);
        changed +=
            u16::from(take & ((pasted.ids[i] != nodes[i]) | (pasted.param2[i] != param2[i])));
    }
    (copied, changed)
}

/// Takes `new` where `ids` is not `ignore`.
fn overlay<T: Copy>(ids: &Plane<u16>, new: &Plane<T>, old: &mut Plane<T>) {
    for i in 0..MapblockPos::CELLS {
        let (new, kept) = (new[i], old[i]);
        old[i] = if ids[i] == IGNORE { kept } else { new };
    }
}

/// The cells of a cube that hold none of some nodes, in rising order.
fn cells_without(
    copying: &Copying<'_>,
    named: &Named,
    cube: &Cube,
) -> Result<Vec<usize>, JobError> {
    if named.is_everything() {
        return Ok(Vec::new());
    }
    let is_named = named.ids_in(copying.job.simd, cube)?;
    Ok((0..MapblockPos::CELLS)
        .filter(|&cell| !is_named[usize::from(cube.cells.ids[cell])])
        .collect())
}

fn count_other_metadata(old: &Mapblock, new: &Mapblock) -> u64 {
    if old.metadata == new.metadata && old.metadata_version == new.metadata_version {
        return 0;
    }
    let [mut old, mut new] = [old, new].map(|block| block.data(0));
    let cells = BTreeSet::from_iter(old.keys().chain(new.keys()).copied());
    let differs = |cell: &usize| {
        let [before, after] =
            [&mut old, &mut new].map(|data| data.remove(cell).unwrap_or_default());
        before.metadata != after.metadata
    };
    cells.into_iter().filter(differs).count() as u64
}

/// Whether a cell had stacks, and has none now. A chest that is restored still has some.
fn loses_stacks(old: &Mapblock, new: &Mapblock) -> bool {
    if old.metadata.is_empty() {
        return false;
    }
    let holders = new.metadata.iter().filter(|entry| entry.has_stacks(new.metadata_version));
    let holders = BTreeSet::from_iter(holders.map(|entry| usize::from(entry.cell)));
    old.has_stacks_in(|cell| !holders.contains(&cell))
}

/// Whether two blocks with the same nodes differ only in the order of their lists.
fn has_same_rest(a: &Mapblock, b: &Mapblock) -> bool {
    fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
        let mut items = Vec::from_iter(items);
        items.sort();
        items
    }
    let metadata = [a, b].map(|block| sorted(block.metadata.iter().map(|e| (e.cell, &e.body))));
    let timers = [a, b].map(|block| sorted(block.timers.iter().map(|t| (t.cell, t.times))));
    let objects = [a, b].map(|block| sorted(block.read_objects().into_iter()));
    (a.flags, &a.cube.cells.light, &metadata[0], &timers[0], &objects[0])
        == (b.flags, &b.cube.cells.light, &metadata[1], &timers[1], &objects[1])
}

fn nodes(copying: &Copying<'_>, cube: &Cube) -> Result<Nodes, JobError> {
    world_ids(copying.job.simd, cube, &copying.names).map(Box::new)
}

/// Calls `each` with the first cell and the length of runs that make up the selected cells of a
/// part. A run's cells have consecutive indices, in the source and where they land.
fn each_run(area: Area, part: CellBox, mut each: impl FnMut(CellPos, usize)) {
    let (min, max, [width, ..]) = (part.min(), part.max(), part.size());
    if !area.covers(part) {
        part.iter().filter(|&cell| area.contains(cell)).for_each(|cell| each(cell, 1));
    } else if part.size() == [MapblockPos::SIDE as u64; 3] {
        each(min, MapblockPos::CELLS);
    } else {
        for z in min.z..=max.z {
            (min.y..=max.y).for_each(|y| each(CellPos::new(min.x, y, z), width as usize));
        }
    }
}

/// The cell that an object travels with. It may have strayed from the block that stores it.
pub(super) fn home(block: MapblockPos, object: &Object) -> u16 {
    let (cell, corner) = (object.cell().to_array(), block.corner().to_array());
    MapblockPos::index_of(
        [0, 1, 2].map(|i| (cell[i] - corner[i]).clamp(0, MapblockPos::SIDE - 1)).into(),
    ) as u16
}
