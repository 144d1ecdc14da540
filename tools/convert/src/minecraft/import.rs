//! Reads a world into a store, with Minecraft's own names, coordinates and light.

use std::collections::BTreeMap;
use std::path::Path;

use voxherd::{LeafId, NameTable, Snapshot, World};
use voxherd_formats::Cube;
use voxherd_formats::anvil::{AIR, ChunkPos, Wanted};
use voxherd_storage::{Leaf, LeafBuilder, MapblockPos};

use super::read::stream;
use super::source::{Passed, Regions, Source};
use super::{LeftOut, SUNLIT};
use crate::luanti::leaves::Survey;
use crate::{Converted, Job, JobError};

/// The name of the value, of no bytes, that marks a store as made from Minecraft. **A stored format.**
const ORIGIN: &str = "voxherd/minecraft";

/// Whether a store was made from a Minecraft world, so that north is -z in it.
pub(crate) fn is_origin_of(world: &Snapshot) -> bool {
    world.value(ORIGIN).is_some()
}

/// Marks a new store as Minecraft's.
pub(crate) fn set_origin(world: &mut World) -> Result<(), JobError> {
    Ok(world.set_own_value(ORIGIN, Some(&[]))?)
}

/// Gives `put` the leaves that hold a selected block, for a store whose unwritten space is air.
pub(crate) fn import(
    path: &Path,
    names: &NameTable,
    job: &Job,
    done: &mut Converted,
    mut put: impl FnMut(LeafId, Leaf) -> Result<(), JobError>,
) -> Result<(), JobError> {
    let source = Source::open(path, job, &mut done.notes.warnings)?;
    let mut losses = source.losses();
    let work = |regions: &Regions<'_>, chunks: &[ChunkPos]| column(regions, chunks, names, job);
    stream(&source, "importing", true, work, |Column { leaves, sections, passed }| {
        (done.blocks, done.sections) = (done.blocks + sections, done.sections + sections);
        passed.report(job, &mut done.notes, &mut losses);
        leaves.into_iter().try_for_each(|(id, leaf)| put(id, leaf)).map(|()| true)
    })?;
    done.losses = Some(losses);
    Ok(())
}

#[derive(Default)]
struct Column {
    leaves: Vec<(LeafId, Leaf)>,
    sections: u64,
    passed: Passed,
}

/// The leaves of 2 x 2 chunks.
fn column(
    regions: &Regions<'_>,
    chunks: &[ChunkPos],
    names: &NameTable,
    job: &Job,
) -> Result<Column, JobError> {
    let (mut column, mut lights) = (Column::default(), BTreeMap::new());
    let mut cubes = BTreeMap::<LeafId, [Option<Cube>; 8]>::new();
    for &pos in chunks {
        let wanted = Wanted { light: true, block_entities: true };
        let Some(chunk) = regions.chunk(pos, wanted, &mut column.passed)? else {
            continue;
        };
        column.passed.losses.leave_out(LeftOut::BlockEntities, chunk.block_entities.len() as u64);
        for section in chunk.sections {
            let (leaf, eighth) = pos.section(section.y).leaf()?;
            cubes.entry(leaf).or_default()[eighth] = Some(section.into_cube());
            column.sections += 1;
        }
        lights.insert(pos, chunk.light);
    }
    for (id, eighths) in cubes {
        let mut builder = LeafBuilder::new(job.simd);
        for (eighth, cube) in eighths.into_iter().enumerate() {
            let MapblockPos { x, y, z } = MapblockPos::in_leaf(id, eighth);
            let mut cube = cube.unwrap_or_else(|| Cube::filled(AIR.into()));
            match lights.get(&ChunkPos { x, z }) {
                Some(light) => light.write(y, &mut cube.cells.light),
                None => cube.cells.light.fill(SUNLIT),
            }
            builder.add(eighth, Survey::of(job.simd, &cube, names)?.cells(&cube));
        }
        column.leaves.push((id, builder.finish()));
    }
    Ok(column)
}
