//! The row `batched_write`: a tile map of 1024 x 1024 cells, side masks included, on one thread.

use rayon::ThreadPoolBuilder;
use voxherd::{CellPos, NodeId, Unwritten, World, WorldOptions};
use voxherd_kernels::mix;

use crate::measure::timed;
use crate::{BenchError, Case, Scene, Side, check};

const SIDE: i32 = 1024;
/// All of the map would take the baseline a minute, so it writes this many rows.
const BASELINE_ROWS: i32 = 2;

type Write = fn(&mut World, &[(CellPos, NodeId)]) -> Result<(), voxherd::Error>;

fn empty(scene: &Scene) -> Result<(World, Vec<NodeId>), BenchError> {
    let world = WorldOptions::new().simd(scene.simd()).unwritten(Unwritten::Air).in_memory()?;
    let tiles = (0..8)
        .map(|tile| world.names().register(format!("bench:tile_{tile}")))
        .collect::<Result<_, _>>()?;
    Ok((world, tiles))
}

fn map(tiles: &[NodeId], rows: i32) -> Vec<(CellPos, NodeId)> {
    let tile = |cell: i32| tiles[mix(3, cell as u64) as usize % tiles.len()];
    (0..SIDE * rows).map(|cell| (CellPos::new(cell % SIDE, 0, cell / SIDE), tile(cell))).collect()
}

pub(crate) fn batched_write(scene: &Scene) -> Result<Case, BenchError> {
    let side = |name, rows, write: Write| {
        let (world, tiles) = empty(scene)?;
        let (options, cells) =
            (WorldOptions::new().simd(world.simd()).unwritten(Unwritten::Air), map(&tiles, rows));
        let names = world.names().to_vec();
        let one_thread = ThreadPoolBuilder::new().num_threads(1).build()?;
        Ok::<_, BenchError>(Side::new(name, cells.len(), move || {
            let mut world = options.in_memory()?;
            names.iter().try_for_each(|name| world.names().register(name).map(drop))?;
            let (result, time) = one_thread.install(|| timed(|| write(&mut world, &cells)));
            result?;
            // Top and bottom show everywhere, and -z along the first row.
            let is_right = |&(cell, node): &(CellPos, NodeId)| {
                world.get(cell).is_ok_and(|got| got.node == node)
                    && world.side_mask(cell).is_ok_and(|mask| {
                        mask.bits() & 0b110001 == 0b110000 | u8::from(cell.z == 0)
                    })
            };
            check(cells.iter().step_by(97).all(is_right), "the map's cells or masks are wrong")
                .map(|()| time)
        }))
    };
    let batched = side("voxherd", SIDE, |world, cells| world.write(cells.iter().copied()))?;
    let singly =
        side("our own single-cell writes, each a batch", BASELINE_ROWS, |world, cells| {
            cells.iter().try_for_each(|&(cell, node)| world.set(cell, node))
        })?;
    Ok(Case::new("cells", vec![batched, singly]))
}
