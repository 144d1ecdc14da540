//! The engine, and the blocks that change on either side.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use valence::prelude::*;
use voxherd::{
    Cause, Cell, CellBox, CellPos, Engine, EngineOptions, Error, GameTime, NodeId, Rules, Tracker,
    WorldOptions,
};

use crate::blocks::Blocks;
use crate::land::bounds;

const TICK_MILLIS: u64 = 50;

pub struct Herd {
    pub engine: Engine,
    pub blocks: Arc<Blocks>,
    /// What workers and jobs have changed, and Valence has yet to learn.
    changed: Receiver<(CellPos, NodeId)>,
}

impl Herd {
    pub fn start(rules: &Rules) -> Result<Herd, Error> {
        // A larger chunk would reach into columns that are not loaded, and could not be worked.
        let mut world = WorldOptions::new().chunk_size(1).side_masks(false).in_memory()?;
        let blocks = Arc::new(Blocks::register(&mut world)?);
        let (sender, changed) = channel();
        world.on_change(move |change, world| {
            for index in change.cells().cells().filter(|_| change.cause() != Cause::Host) {
                let at = change.leaf().cell(index);
                if let (Ok(old), Ok(new)) = (change.old_cell(index), world.get(at))
                    && old.node != new.node
                {
                    let _ = sender.send((at, new.node));
                }
            }
        });
        let mut engine = EngineOptions::new()
            .tracker(Tracker::neighbourhood(48))
            .bounds(bounds())
            .interval(Duration::from_secs(1))
            .start(world)?;
        engine.add_rules(rules)?;
        for unmatched in engine.unmatched() {
            eprintln!("warning: {}", unmatched.describe("block"));
        }
        Ok(Herd { engine, blocks, changed })
    }

    /// Writes a player's blocks on both sides. Those in columns that are not loaded are dropped.
    pub fn write(
        &mut self,
        layer: &mut ChunkLayer,
        blocks: impl IntoIterator<Item = (CellPos, BlockState)>,
    ) -> Result<(), Error> {
        let mut cells = Vec::new();
        for (at, state) in blocks {
            if layer.set_block(at.to_array(), state).is_some() {
                let old = self.engine.world().get(at)?;
                cells.push((at, Cell { node: self.blocks.node(state), ..old }));
            }
        }
        let world = self.engine.world_mut();
        world.write(cells.iter().copied())?;
        let changed = cells.iter().map(|&(at, _)| CellBox::new(at, at)).reduce(CellBox::hull);
        changed.map_or(Ok(()), |cells| world.relight(cells).map(drop))
    }
}

/// An error of the engine's is of one piece of work, so the server goes on.
pub fn log(result: Result<(), Error>) {
    if let Err(error) = result {
        eprintln!("error: {error}");
    }
}

pub fn tick(mut herd: NonSendMut<Herd>, server: Res<Server>, mut layers: Query<&mut ChunkLayer>) {
    log(herd
        .engine
        .tick(GameTime::from_millis(server.current_tick().unsigned_abs() * TICK_MILLIS)));
    let mut layer = layers.single_mut();
    for (at, node) in herd.changed.try_iter() {
        layer.set_block(at.to_array(), herd.blocks.state(node));
    }
}
