//! Makes a new Luanti world from the built-in terrain.

use std::path::Path;

use voxherd::tools::TerrainTools;
use voxherd::{CellBox, ChunkGrid, ChunkId, NameTable, NodeId, Terrain, Volume};
use voxherd_storage::MapblockPos;

use super::sink::new_map;
use crate::database::Layout;
use crate::error::Context;
use crate::game::MINETEST_GAME;
use crate::log::Update;
use crate::luanti::{MAP_FILE, Mapblock, SqliteMap, create_folder};
use crate::{Cube, Job, JobError, census};

/// Writes the mapchunks that `cells` touches, whole: Luanti floods a partly stored one with
/// daylight. The caller syncs the folder, and deletes it after a failure.
pub fn create(folder: &Path, cells: CellBox, seed: u64, job: &Job) -> Result<(), JobError> {
    let (grid, names) = (ChunkGrid::default(), NameTable::default());
    let terrain = Terrain::new(seed, &names)?;
    create_folder(folder, MINETEST_GAME, grid.chunk_size()).context("create", folder)?;
    let map = new_map(SqliteMap::create(&folder.join(MAP_FILE), Layout::Pos)?);
    let mut chunks = grid.chunks_in(cells);
    job.start(
        "generating",
        Some(chunks.clone().count() as u64 * u64::from(grid.chunk_size().pow(3))),
    );

    let generate = |chunk: ChunkId| {
        let mut volume = Volume::new(grid.cells(chunk), NodeId::AIR)?;
        terrain.fill(&mut volume);
        Ok(volume
            .cells()
            .mapblocks()
            .map(|pos| (pos, mapblock(&volume, pos, &names, job).encode()))
            .collect())
    };
    let write = |blocks: Vec<Update>| {
        job.advance(blocks.len() as u64);
        map.insert(&blocks)?;
        Ok(true)
    };
    job.stream(job.depth(), || Ok(chunks.next()), generate, write)?;
    map.commit(job, &mut Vec::new())
}

fn mapblock(volume: &Volume, pos: MapblockPos, names: &NameTable, job: &Job) -> Mapblock {
    const ROW: usize = MapblockPos::SIDE as usize;
    let (mut cube, mut ids) = (Cube::filled("air".into()), [NodeId::AIR; MapblockPos::CELLS]);
    for cell in (0..MapblockPos::CELLS).step_by(ROW) {
        if let Some(from) = volume.index(pos.cell(cell)) {
            ids[cell..][..ROW].copy_from_slice(&volume.nodes()[from..][..ROW]);
            cube.cells.light[cell..][..ROW].copy_from_slice(&volume.light()[from..][..ROW]);
        }
    }
    census::set_nodes(job.simd, &mut cube, bytemuck::cast_slice(&ids), names);
    let mut block = Mapblock::new(cube);
    if block.cube.cells.light.iter().all(|&light| light == 0) {
        block.flags |= Mapblock::UNDERGROUND;
    }
    block
}
