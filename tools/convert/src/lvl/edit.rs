//! Runs workers over a Subspace map.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::Arc;

use voxherd::exec::{Batch, CompiledWorker, Executor, Optics, Surroundings};
use voxherd::{Damage, LeafId, NameTable, NodeId};
use voxherd_formats::lvl::{self, Map};
use voxherd_storage::{Area, Leaf, MapblockPos};

use super::{floor, home, leaves, read};
use crate::error::Doing;
use crate::output::Staging;
use crate::{Destination, EditReport, Job, JobError, Warning, census};

struct OpenAir(Leaf);

impl Surroundings for OpenAir {
    fn leaf(&self, _: LeafId) -> Result<Option<&Leaf>, Damage> {
        Ok(Some(&self.0))
    }
}

pub(crate) fn edit(
    path: &Path,
    job: &Job,
    workers: &[CompiledWorker],
    seed: u64,
    destination: &Destination,
) -> Result<EditReport, JobError> {
    // Before reading, or one of two jobs would write over what the other has changed.
    let is_in_place = matches!(destination, Destination::InPlace { .. });
    let in_place = is_in_place.then(|| Staging::to_replace(path)).transpose()?;
    let mut map = read(path)?;
    let report = run(&mut map, job, workers, seed)?;
    job.check_cancel()?;
    if let Destination::New(output) = destination {
        let bytes = map.encode();
        let staging = Staging::new(output, bytes.len() as u64)?.like(path);
        fs::write(staging.path(), bytes).doing("write", output)?;
        staging.publish(job)?;
    } else if let Some(staging) = in_place.filter(|_| report.blocks_changed > 0) {
        fs::write(staging.path(), map.encode()).doing("write", path)?;
        staging.replace()?;
    }
    Ok(report)
}

fn run(
    map: &mut Map,
    job: &Job,
    workers: &[CompiledWorker],
    seed: u64,
) -> Result<EditReport, JobError> {
    let (names, air) = (NameTable::default(), OpenAir(Leaf::filled(NodeId::AIR)));
    // Only the floor may change, and the executor's area is one box.
    let cells = match job.area {
        Area::Everywhere => floor(home()),
        Area::Inside(cells) => cells
            .intersection(floor(home()))
            .ok_or(JobError::Usage("--area misses the map, which covers 0,0,0:1023,0,1023"))?,
        Area::Outside(_) => return Err(JobError::Usage("--invert cannot be used to edit a .lvl")),
    };
    let filled = leaves(map, home(), NodeId::AIR, &names, &job.within(Area::Everywhere))?;
    let (mut filled, mut batch) = (BTreeMap::from_iter(filled), Batch::default());
    for id in floor(home()).leaves() {
        let mut leaf = filled.remove(&id).unwrap_or_else(|| air.0.clone());
        leaf.present = 0xff;
        batch.push(id, leaf);
    }

    if workers.iter().any(CompiledWorker::moves_vertically) {
        return Err(JobError::Usage(
            "a .lvl is flat, so a worker cannot move its tiles up or down",
        ));
    }
    let optics = Optics::new(Arc::default());
    let exec =
        Executor { seed, area: Area::Inside(cells), ..Executor::new(job.simd, &names, &optics) };
    let mut report =
        EditReport { blocks: cells.mapblocks().count() as u64, ..EditReport::default() };
    for worker in workers {
        job.check_cancel()?;
        let outcomes = job.pool.install(|| exec.run_in(worker, &mut batch, |_| 0xff, &air))?;
        let changed = outcomes.iter().map(|outcome| u64::from(outcome.cells_changed)).sum();
        report.workers.push((worker.spec().name().to_owned(), changed));
    }
    report.notes.warnings.extend(
        workers.iter().flat_map(|worker| Warning::unmatched(worker.unmatched(&names), "node")),
    );

    let tiles = Vec::from_iter(names.to_vec().iter().map(lvl::tile_of));
    let (mut blocks, mut with_param2) = (BTreeSet::new(), 0u64);
    for work in batch.leaves().iter().filter(|work| work.touched != 0) {
        for cell in
            work.id.cells().intersection(floor(home())).into_iter().flat_map(|part| part.iter())
        {
            let value = work.leaf.cell(cell.index_in_leaf())?;
            let tile = tiles[usize::from(value.node.0)].ok_or_else(|| JobError::NotATile {
                cell,
                name: census::name_of(&names, value.node),
            })?;
            with_param2 += u64::from(value.param2 != 0);
            if tile != map.get(cell.x as usize, cell.z as usize) {
                map.set(cell.x as usize, cell.z as usize, tile);
                blocks.insert(MapblockPos::of(cell));
            }
        }
    }
    report.blocks_changed = blocks.len() as u64;
    report.notes.warn_of(with_param2, Warning::LvlHasNoParam2);
    Ok(report)
}
