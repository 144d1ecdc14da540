//! Columns, which come and go on both sides as players move.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};

use valence::prelude::*;
use voxherd::{CellBox, CellPos, ChunkId, ChunkLabels, Error, Load, LoadBuilder, Order, Section};

use crate::blocks::{Blocks, passes_sunlight};
use crate::herd::{Herd, log};
use crate::terrain;

pub const MIN_Y: i32 = -64;
pub const HEIGHT: u32 = 384;

/// The world is 2,048 blocks square, since every column that was seen stays in memory.
pub fn bounds() -> CellBox {
    CellBox::new([-1024, MIN_Y, -1024], [1023, MIN_Y + HEIGHT as i32 - 1, 1023])
}

/// More in one frame would make it late.
const LOADS_IN_A_FRAME: usize = 32;

pub struct Land {
    /// Those that were unloaded. A server with a disk would save them, with their labels.
    shelved: HashMap<ChunkPos, UnloadedChunk>,
    labels: HashMap<ChunkPos, Vec<(ChunkId, ChunkLabels)>>,
    awaited: HashSet<ChunkPos>,
    to_prepare: Sender<(ChunkPos, Option<UnloadedChunk>)>,
    prepared: Receiver<(ChunkPos, UnloadedChunk, Result<Load, Error>)>,
}

impl Land {
    /// Starts the thread that generates columns and makes them ready for voxherd.
    pub fn new(blocks: Arc<Blocks>) -> Land {
        let (to_prepare, wanted) = channel::<(ChunkPos, Option<UnloadedChunk>)>();
        let (done, prepared) = channel();
        std::thread::spawn(move || {
            for (pos, shelved) in wanted {
                let column = shelved.unwrap_or_else(|| terrain::generate(pos));
                let load = prepare(&blocks, pos, &column);
                let _ = done.send((pos, column, load));
            }
        });
        Land {
            shelved: HashMap::new(),
            labels: HashMap::new(),
            awaited: HashSet::new(),
            to_prepare,
            prepared,
        }
    }
}

fn cells(pos: ChunkPos) -> CellBox {
    let corner = CellPos::new(16 * pos.x, MIN_Y, 16 * pos.z);
    CellBox::new(corner, corner.offset([15, HEIGHT as i32 - 1, 15]))
}

/// From the top down, with sunlight wherever nothing is above.
fn prepare(blocks: &Blocks, pos: ChunkPos, column: &UnloadedChunk) -> Result<Load, Error> {
    let mut builder = LoadBuilder::new();
    let mut is_sunlit = [true; 256];
    for floor in (0..HEIGHT / 16).rev().map(|section| 16 * section) {
        let mut ids = [0; 4096];
        let mut light = [0; 4096];
        for index in (0..4096).rev() {
            let [x, z, y] = [index % 16, index / 16 % 16, index / 256].map(|part| part as u32);
            let state = column.block_state(x, floor + y, z);
            is_sunlit[index % 256] &= state.is_air() || passes_sunlight(state);
            ids[index] = state.to_raw();
            light[index] = if is_sunlit[index % 256] { 15 } else { 0 };
        }
        let corner = cells(pos).min().offset([0, floor as i32, 0]);
        builder.add(Section::new(corner, &blocks.nodes, &ids).light(&light).order(Order::Xzy))?;
    }
    Ok(builder.finish())
}

pub fn make_layer(
    mut commands: Commands,
    server: Res<Server>,
    dimensions: Res<DimensionTypeRegistry>,
    biomes: Res<BiomeRegistry>,
) {
    commands.spawn(LayerBundle::new(ident!("overworld"), &dimensions, &biomes, &server));
}

pub fn load(
    mut land: NonSendMut<Land>,
    mut herd: NonSendMut<Herd>,
    mut layers: Query<&mut ChunkLayer>,
    views: Query<View, With<Client>>,
) {
    let land = &mut *land;
    let mut layer = layers.single_mut();
    for view in views.iter().map(|view| view.get()) {
        let is_missing =
            |pos: &ChunkPos| layer.chunk(*pos).is_none() && bounds().covers(cells(*pos));
        let mut missing = Vec::from_iter(view.iter().filter(is_missing));
        missing.sort_by_key(|pos| view.pos.distance_squared(*pos));
        for pos in missing.into_iter().filter(|&pos| land.awaited.insert(pos)) {
            let _ = land.to_prepare.send((pos, land.shelved.remove(&pos)));
        }
    }
    for (pos, column, load) in land.prepared.try_iter().take(LOADS_IN_A_FRAME) {
        land.awaited.remove(&pos);
        layer.insert_chunk(pos, column);
        let world = herd.engine.world_mut();
        log(load.and_then(|load| world.load(&load)));
        for (chunk, labels) in land.labels.remove(&pos).unwrap_or_default() {
            log(world.import_labels(chunk, &labels));
        }
    }
}

pub fn unload(
    mut land: NonSendMut<Land>,
    mut herd: NonSendMut<Herd>,
    mut layers: Query<&mut ChunkLayer>,
    views: Query<View, With<Client>>,
) {
    let mut layer = layers.single_mut();
    let views = Vec::from_iter(views.iter().map(|view| view.get()));
    let is_unseen = |pos: &ChunkPos| !views.iter().any(|view| view.contains(*pos));
    let unseen = layer.chunks().map(|(pos, _)| pos).filter(is_unseen);
    for pos in Vec::from_iter(unseen.take(LOADS_IN_A_FRAME)) {
        land.shelved.extend(layer.remove_chunk(pos).map(|column| (pos, column)));
        let labels = herd.engine.world_mut().unload(cells(pos));
        log(labels.map(|labels| _ = land.labels.insert(pos, labels)));
    }
}
