//! Reads a world into a store, with Minecraft's own names, coordinates and light.

use std::collections::BTreeMap;
use std::path::Path;

use voxherd::tools::WorldTools;
use voxherd::{LeafId, NameTable, World, WorldOptions};
use voxherd_storage::{Leaf, LeafBuilder, MapblockPos};

use super::SUNLIT;
use super::read::stream;
use super::source::{Regions, Selection, Skipped};
use crate::leaves::Survey;
use crate::losses::LeftOut;
use crate::minecraft::anvil::{AIR, ChunkPos, Wanted};
use crate::seam::Converted;
use crate::stored::{self, Filler, NewStore};
use crate::{Cube, Job, JobError};

/// Makes a store of the leaves that hold a selected block. Its unwritten space is air.
pub(super) fn import(
    path: &Path,
    store: &NewStore<'_>,
    done: &mut Converted,
) -> Result<World, JobError> {
    let job = store.job;
    let mut world = store.create(WorldOptions::new().unwritten(voxherd::Unwritten::Air))?;
    world.set_own_value(stored::FROM_MINECRAFT, Some(&[]))?;
    let snapshot = world.snapshot();
    let mut filler = Filler::new(&mut world, job);
    let source = Selection::open(path, job, &mut done.notes.warnings)?;
    let mut losses = source.losses(1);
    let work = |regions: &Regions<'_>, chunks: &[ChunkPos]| {
        leaf_column(regions, chunks, snapshot.names(), job)
    };
    stream(&source, "importing", true, work, |LeafColumn { leaves, sections, skipped }| {
        done.blocks += sections;
        done.sections += sections;
        skipped.report(job, &mut done.notes, &mut losses);
        leaves.into_iter().try_for_each(|(id, leaf)| filler.put(id, leaf)).map(|()| true)
    })?;
    filler.finish()?;
    done.losses = Some(losses);
    Ok(world)
}

#[derive(Default)]
struct LeafColumn {
    leaves: Vec<(LeafId, Leaf)>,
    sections: u64,
    skipped: Skipped,
}

/// The leaves of 2 x 2 chunks.
fn leaf_column(
    regions: &Regions<'_>,
    chunks: &[ChunkPos],
    names: &NameTable,
    job: &Job,
) -> Result<LeafColumn, JobError> {
    let (mut column, mut lights) = (LeafColumn::default(), BTreeMap::new());
    let mut cubes = BTreeMap::<LeafId, [Option<Cube>; 8]>::new();
    for &pos in chunks {
        let wanted = Wanted { light: true, block_entities: true };
        let Some(chunk) = regions.chunk(pos, wanted, &mut column.skipped)? else {
            continue;
        };
        column.skipped.losses.leave_out(LeftOut::BlockEntities, chunk.block_entities.len() as u64);
        for section in chunk.sections {
            let (leaf, eighth) = pos.section(section.y).leaf()?;
            cubes.entry(leaf).or_default()[eighth] = Some(section.to_cube());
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
