//! Runs a custom worker: copies each chunk out, calls the closure, and copies what changed back.

use rayon::prelude::*;
use voxherd_kernels::Mask;
use voxherd_storage::labels::{ColumnKey, Kind};

use super::Failure;
use super::visit::{Results, Turn, Visiting};
use crate::exec::{CompiledWorker, Renamed, add_cells};
use crate::world::{guarded, read_volume};
use crate::{Error, LabelChanges, NodeId, Visit, Volume};

/// A visit that succeeded.
struct Done {
    cells: Volume,
    labels: Vec<(ColumnKey, bool)>,
    found: bool,
}

type Closure = dyn Fn(&mut Visit<'_>) -> LabelChanges + Send + Sync;

pub(super) fn run(
    visiting: &mut Visiting<'_>,
    closure: &Closure,
    turns: &[Turn],
    worker: &CompiledWorker,
) -> Result<Results, Failure> {
    let (mut results, mut cells_changed) = (Vec::new(), 0);
    // A visit sees its own chunk only, so a few at a time give the same result in less memory.
    for turns in turns.chunks(rayon::current_num_threads()) {
        let call = |turn| call(visiting, closure, turn);
        let calls: Vec<_> = turns.par_iter().map(call).collect::<Result<_, Error>>()?;
        for (&(place, _), done) in turns.iter().zip(calls) {
            if let Ok(done) = &done {
                cells_changed += write_back(visiting, place, &done.cells, worker)?;
                done.labels.iter().for_each(|&(key, add)| visiting.set(place, key, add));
            }
            results.push(done.map(|done| done.found));
        }
    }
    Ok((results, cells_changed))
}

/// The inner error is the worker's failure.
fn call(
    visiting: &Visiting<'_>,
    closure: &Closure,
    &(place, odds): &Turn,
) -> Result<Result<Done, String>, Error> {
    let (world, chunk) = (&visiting.round.world, visiting.chunks[place].taken.id);
    let area = world.chunk_grid().cells_in_world(chunk);
    let mut cells = read_volume(world.simd, &visiting.leaves.over(world), area)?;
    let ignored = |cells: &Volume| {
        Vec::from_iter(
            cells.nodes().iter().enumerate().filter(|c| *c.1 == NodeId::IGNORE).map(|c| c.0),
        )
    };
    let bounds_of = |cells: &Volume| {
        cells.nodes().iter().fold((u16::MAX, 0), |(low, high), id| (low.min(id.0), high.max(id.0)))
    };
    // Outside the world's bounds there may be `ignore`, which must stay as it is.
    let ignored_before =
        if bounds_of(&cells).0 == NodeId::IGNORE.0 { ignored(&cells) } else { Vec::new() };

    let mut visit = Visit {
        chunk,
        cells: &mut cells,
        names: world.names(),
        time: visiting.time,
        chance: odds.scaled(1.0),
    };
    Ok(guarded("a custom worker", || closure(&mut visit)).and_then(|changes| {
        let (lowest, highest) = bounds_of(&cells);
        if cells.cells() != area {
            return Err("it swapped its cells for those of another box".to_owned());
        } else if let Err(error) = world.check_node(highest) {
            return Err(error.to_string());
        } else if (lowest == NodeId::IGNORE.0 || !ignored_before.is_empty())
            && ignored(&cells) != ignored_before
        {
            return Err("it wrote or replaced `ignore`".to_owned());
        }
        let edit = |(tag, add): (&String, bool)| {
            let key = world
                .state
                .labels
                .key(Kind::Label, tag)
                .filter(|_| visiting.round.tags.contains(tag));
            key.map(|key| (key, add)).ok_or_else(|| Error::UnregisteredTag(tag.clone()).to_string())
        };
        let edits = changes
            .remove
            .iter()
            .map(|tag| (tag, false))
            .chain(changes.add.iter().map(|tag| (tag, true)));
        Ok(Done { labels: edits.map(edit).collect::<Result<_, _>>()?, cells, found: changes.found })
    }))
}

/// Returns the cells whose node or param2 changed. As any worker, it creates no mapblock.
fn write_back(
    visiting: &mut Visiting<'_>,
    place: usize,
    cells: &Volume,
    worker: &CompiledWorker,
) -> Result<u64, Error> {
    let (world, mut count) = (&visiting.round.world, 0);
    for &(index, _) in visiting.chunks[place].parts.iter().flatten() {
        let work = &mut visiting.leaves.leaves_mut()[index];
        let old = work.leaf.clone();
        world.copy_in(work.id, &mut work.leaf, cells)?;
        if old.present != 0xff {
            let mut absent = Mask::of_eighths(!old.present);
            absent &= &cells.cells().mask(work.id);
            work.leaf.paste(world.simd, &old, &absent)?;
        }
        if let Some(protection) =
            world.protection.as_ref().filter(|_| !worker.spec().ignore_protection)
            && let Some(protected) = protection.among(work.id, &Mask::FULL)
        {
            work.leaf.nodes.paste(world.simd, &old.nodes, &protected)?;
            work.leaf.param2.paste(world.simd, &old.param2, &protected)?;
        }
        let mut changed = old.nodes.differences(world.simd, &work.leaf.nodes)?;
        work.renamed = Renamed::Unknown;
        if worker.spec().relight && !changed.is_empty() {
            add_cells(world.simd, &mut work.dirty, &changed);
        }
        old.param2.add_differences(world.simd, &work.leaf.param2, &mut changed)?;
        count += world.simd.count_cells(&changed) as u64;
        if !changed.is_empty() {
            work.record.add(world.simd, &worker.author, &changed);
        }
        old.light.add_differences(world.simd, &work.leaf.light, &mut changed)?;
        work.touched |= changed.eighths();
    }
    Ok(count)
}
