//! Finds where some nodes are.

use std::io;

use voxherd::{CellPos, Name};
use voxherd_storage::MapblockPos;
use voxherd_worlds::seam::{Reading, SavedWorld};
use voxherd_worlds::{Cube, Job, JobError, Notes, census};

use crate::named::{Kind, Named, Selection};

/// Calls `found` for each selected cell that holds one of the `wanted` nodes, up to `limit` times.
/// Results are passed on as they come, since there can be billions.
pub fn find(
    world: &dyn SavedWorld,
    job: &Job,
    wanted: Selection<'_>,
    limit: Option<u64>,
    mut found: impl FnMut(CellPos, &Name) -> io::Result<()>,
) -> Result<Notes, JobError> {
    let job = &job.for_reading(world)?;
    let mut early = Vec::new();
    let finding =
        Finding { job, wanted: Named::select(world, job, Kind::Node, wanted, &mut early)? };
    let limit = limit.unwrap_or(u64::MAX);
    let mut left = limit;
    let (_, mut notes) = world.reader(job)?.run(world, job, &finding, |part| {
        for Hits { block, node, cells } in part {
            for cell in cells.into_iter().take(usize::try_from(left).unwrap_or(usize::MAX)) {
                found(block.cell(cell.into()), &node).map_err(JobError::Results)?;
                left -= 1;
            }
        }
        Ok(left > 0)
    })?;
    notes.begin_with(early);
    if left > 0 {
        notes.warnings.extend(finding.wanted.unmatched("node"));
    }
    notes.warnings.extend(finding.wanted.missed_aliases(world, job));
    notes.warnings.extend(finding.wanted.doubt_of_unknown(left < limit));
    Ok(notes)
}

struct Finding<'a> {
    job: &'a Job,
    wanted: Named,
}

/// The cells of one block that hold one node.
struct Hits {
    block: MapblockPos,
    node: Name,
    cells: Vec<u16>,
}

impl Reading for Finding<'_> {
    type Part = Vec<Hits>;

    fn read(&self, block: MapblockPos, cube: &Cube, part: &mut Vec<Hits>) -> Result<(), JobError> {
        for id in census::ids_in(self.job.simd, &cube.cells.ids, cube.names.len()) {
            let node = &cube.names[usize::from(id)];
            if self.wanted.has(Some(node.as_bytes()))? {
                let hit = |&cell: &u16| {
                    cube.cells.ids[usize::from(cell)] == id
                        && self.job.area.contains(block.cell(cell.into()))
                };
                let cells = (0..MapblockPos::CELLS as u16).filter(hit).collect();
                part.push(Hits { block, node: node.clone(), cells });
            }
        }
        Ok(())
    }
}
