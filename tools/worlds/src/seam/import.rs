//! Makes a store from any format's records, with their cells and nothing else.

use std::collections::BTreeMap;

use voxherd::{CellBox, LeafId, NameTable, Unwritten, World, WorldOptions};
use voxherd_storage::{Leaf, LeafBuilder};

use super::{Converted, Record, Records, list_records};
use crate::leaves::{Survey, fill_with_air};
use crate::stored::{Filler, NewStore};
use crate::{Damaged, Job, JobError};

/// The leaves of some records.
#[derive(Default)]
struct Part {
    leaves: Vec<(LeafId, Leaf)>,
    blocks: u64,
    damaged: Vec<Damaged>,
}

pub(super) fn import(
    records: Box<dyn Records>,
    store: &NewStore<'_>,
    done: &mut Converted,
) -> Result<World, JobError> {
    let job = store.job;
    let facts = records.facts();
    let mut by_leaf = BTreeMap::<LeafId, CellBox>::new();
    let strays = list_records(&*records, job, |pos| {
        let cells = facts.cells_of(pos);
        let hull = by_leaf.entry(LeafId::holding(pos.corner())).or_insert(cells);
        *hull = hull.hull(cells);
    })?;
    done.notes.add_strays(strays);

    let mut world = store.create(WorldOptions::new().unwritten(facts.unwritten))?;
    let snapshot = world.snapshot();
    let mut filler = Filler::new(&mut world, job);
    let mut boxes = by_leaf.into_values();
    let read = || boxes.next().map_or(Ok(None), |cells| records.read(cells, usize::MAX));
    let work = |batch: Vec<Record>| leaves_of(&batch, &*records, snapshot.names(), job);
    job.start("importing", None);
    job.stream(job.depth(), read, work, |part| {
        done.blocks += part.blocks;
        done.notes.add_damaged(part.damaged);
        part.leaves.into_iter().try_for_each(|(id, leaf)| filler.put(id, leaf)).map(|()| true)
    })?;
    filler.finish()?;
    records.commit(job, &mut done.notes.warnings)?;
    Ok(world)
}

fn leaves_of(
    batch: &[Record],
    records: &dyn Records,
    names: &NameTable,
    job: &Job,
) -> Result<Part, JobError> {
    let mut part = Part::default();
    let mut builders = BTreeMap::new();
    for record in batch {
        let decoded = match records.codec().decode(&record.blob) {
            Ok(decoded) => decoded,
            Err(error) => {
                part.damaged.push(error.at(record.pos));
                continue;
            }
        };
        for (index, cube) in decoded.cubes().iter().enumerate() {
            let pos = decoded.position(record.pos, index);
            if job.area.touches(pos.cells()) {
                let (id, eighth) = pos.leaf()?;
                let builder = builders.entry(id).or_insert_with(|| LeafBuilder::new(job.simd));
                builder.add(eighth, Survey::of(job.simd, cube, names)?.cells(cube));
                part.blocks += 1;
            }
        }
    }
    for (id, mut builder) in builders {
        if records.facts().unwritten == Unwritten::Air {
            fill_with_air(job.simd, &mut builder);
        }
        part.leaves.push((id, builder.finish()));
    }
    Ok(part)
}
