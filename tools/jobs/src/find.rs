//! Finds where some nodes are.

use std::io;

use voxherd::tools::NodeSet;
use voxherd::{CellPos, Name, NameTable, NodeId};
use voxherd_storage::MapblockPos;
use voxherd_worlds::seam::{Reading, SavedWorld};
use voxherd_worlds::{Cube, Job, JobError, Notes, Warning, census};

/// Calls `found` for each selected cell that holds one of `wanted` (names or patterns), up to
/// `limit` times. Results are passed on as they come, since there can be billions.
pub fn find(
    world: &dyn SavedWorld,
    job: &Job,
    wanted: &[Name],
    limit: Option<u64>,
    mut found: impl FnMut(CellPos, &Name) -> io::Result<()>,
) -> Result<Notes, JobError> {
    let finding = Finding { job, wanted: NodeSet::new(wanted), names: NameTable::default() };
    let mut left = limit.unwrap_or(u64::MAX);
    world.check(job)?;
    let (_, mut notes) = world.reader(job)?.run(world, job, &finding, |part| {
        for Hits { block, node, cells } in part {
            let name = census::name_of(&finding.names, node);
            for cell in cells.into_iter().take(usize::try_from(left).unwrap_or(usize::MAX)) {
                found(block.cell(cell.into()), &name).map_err(JobError::Results)?;
                left -= 1;
            }
        }
        Ok(left > 0)
    })?;
    if left > 0 {
        notes.warnings.extend(Warning::unmatched(finding.wanted.unmatched(&finding.names), "node"));
    }
    let is_wanted = |node: &Name| finding.wanted.contains_name(node);
    notes.warnings.extend(job.missed_aliases(world, finding.names.to_vec(), is_wanted));
    Ok(notes)
}

struct Finding<'a> {
    job: &'a Job,
    wanted: NodeSet,
    names: NameTable,
}

/// The cells of one block that hold one node.
struct Hits {
    block: MapblockPos,
    node: NodeId,
    cells: Vec<u16>,
}

impl Reading for Finding<'_> {
    type Part = Vec<Hits>;

    fn read(&self, block: MapblockPos, cube: &Cube, part: &mut Vec<Hits>) -> Result<(), JobError> {
        for used in census::used(self.job.simd, cube, &self.names)? {
            if self.wanted.contains(used.node, &self.names) {
                let hit = |&cell: &u16| {
                    cube.cells.ids[usize::from(cell)] == used.local
                        && self.job.area.contains(block.cell(cell.into()))
                };
                let cells = (0..MapblockPos::CELLS as u16).filter(hit).collect();
                part.push(Hits { block, node: used.node, cells });
            }
        }
        Ok(())
    }
}
