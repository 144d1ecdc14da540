//! Counts nodes by name. It decodes and checks every block, so it is `check` as well.

use std::collections::BTreeMap;

use foldhash::HashMap;
use voxherd::{LeafId, Name, NameTable, NodeId};
use voxherd_storage::{Leaf, MapblockPos};
use voxherd_worlds::seam::{Reading, SavedWorld};
use voxherd_worlds::{Cube, Job, JobError, Notes, census};

use crate::named::{Kind, Named, Selection};

/// What a world holds.
#[derive(Clone, Debug)]
pub struct Count {
    /// The mapblocks that were selected and could be read.
    pub blocks: u64,
    /// How many selected cells hold each node. Where unwritten space is air, air is left out.
    pub nodes: BTreeMap<Name, u64>,
    /// Damage and warnings.
    pub notes: Notes,
}

/// Counts the nodes in the job's area.
pub fn count(world: &dyn SavedWorld, job: &Job) -> Result<Count, JobError> {
    let job = &job.for_reading(world)?;
    let counting = Counting { job, names: NameTable::default() };
    let mut totals = HashMap::<NodeId, u64>::default();
    let reader = world.reader(job)?;
    let unwritten = reader.facts().unwritten;
    let (blocks, notes) = reader.run(world, job, &counting, |part| {
        part.into_iter().for_each(|(node, cells)| *totals.entry(node).or_default() += cells);
        Ok(true)
    })?;
    if unwritten == voxherd::Unwritten::Air {
        totals.remove(&NodeId::AIR);
    }
    let named = |(node, cells)| (census::name_of(&counting.names, node), cells);
    Ok(Count { blocks, nodes: totals.into_iter().map(named).collect(), notes })
}

/// Counts some of the nodes in the job's area.
pub fn count_selected(
    world: &dyn SavedWorld,
    job: &Job,
    selection: Selection<'_>,
) -> Result<Count, JobError> {
    let mut early = Vec::new();
    let named = Named::select(world, job, Kind::Node, selection, &mut early)?;
    let mut count = count(world, job)?;
    count.notes.begin_with(early);
    for (node, cells) in std::mem::take(&mut count.nodes) {
        if named.has(Some(node.as_bytes()))? {
            count.nodes.insert(node, cells);
        }
    }
    count.notes.warnings.extend(named.unmatched("node"));
    count.notes.warnings.extend(named.missed_aliases(world, job));
    count.notes.warnings.extend(named.doubt_of_unknown(!count.nodes.is_empty()));
    Ok(count)
}

struct Counting<'a> {
    job: &'a Job,
    names: NameTable,
}

impl Reading for Counting<'_> {
    type Part = HashMap<NodeId, u64>;

    const READS_BYTES: bool = false;

    fn read(&self, pos: MapblockPos, cube: &Cube, part: &mut Self::Part) -> Result<(), JobError> {
        add_cube(self.job, &self.names, pos, cube, part)
    }

    /// Counts bits in the planes, and unpacks no cell.
    fn read_leaf(
        &self,
        id: LeafId,
        leaf: &Leaf,
        names: &NameTable,
        job: &Job,
        part: &mut Self::Part,
    ) -> Result<(), JobError> {
        let mut cells = job.simd.mask_of_eighths(leaf.present);
        job.area.clip(id, &mut cells);
        for (node, count) in leaf.nodes.counts(job.simd, &cells)? {
            let node = self.names.register(census::name_of(names, NodeId(node)))?;
            *part.entry(node).or_default() += u64::from(count);
        }
        Ok(())
    }
}

/// Counts a cube's selected cells.
pub(crate) fn add_cube(
    job: &Job,
    names: &NameTable,
    pos: MapblockPos,
    cube: &Cube,
    part: &mut HashMap<NodeId, u64>,
) -> Result<(), JobError> {
    let area = job.area;
    let mut counts = census::counts(job.simd, cube);
    if !area.covers(pos.cells()) {
        let left_out = (0..MapblockPos::CELLS).filter(|&cell| !area.contains(pos.cell(cell)));
        left_out.for_each(|cell| counts[usize::from(cube.cells.ids[cell])] -= 1);
    }
    for (name, cells) in cube.names.iter().zip(counts).filter(|(_, cells)| *cells > 0) {
        *part.entry(names.register(name)?).or_default() += u64::from(cells);
    }
    Ok(())
}
