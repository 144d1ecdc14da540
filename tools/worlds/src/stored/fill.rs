//! Makes a store, and puts another world's leaves in it.

use std::path::Path;

use voxherd::tools::WorldTools;
use voxherd::{LeafId, NodeDefs, World, WorldOptions};
use voxherd_storage::Leaf;

use crate::game::Game;
use crate::output::Staging;
use crate::{Job, JobError};

/// Leaves that are put together. A leaf whose neighbour comes later has its masks made again.
const BATCH: usize = 256;
/// Or fewer, once they take this much. Only large attachments do that.
const BATCH_BYTES: usize = 48 << 20;

/// For leaves that wait to be written. It holds those that the next batches lie against.
const MEMORY: usize = 64 << 20;

/// The place of a store that is still to be made, inside a staged output.
pub struct NewStore<'a> {
    pub path: &'a Path,
    pub staging: &'a Staging,
    pub job: &'a Job,
}

impl NewStore<'_> {
    /// Makes the store, with the job's node definitions if those came from a file.
    pub fn create(&self, options: WorldOptions) -> Result<World, JobError> {
        let mut world = options.simd(self.job.simd).memory(MEMORY).open(self.path)?;
        let defs = match &self.job.game {
            Game::Written(defs) => NodeDefs::clone(defs),
            _ => NodeDefs::default(),
        };
        world.set_node_defs(defs)?;
        Ok(world)
    }
}

/// Puts leaves in a world, a batch at a time.
pub struct Filler<'a> {
    world: &'a mut World,
    job: &'a Job,
    batch: Vec<(LeafId, Leaf)>,
    bytes: usize,
}

impl<'a> Filler<'a> {
    pub fn new(world: &'a mut World, job: &'a Job) -> Filler<'a> {
        Filler { world, job, batch: Vec::new(), bytes: 0 }
    }

    pub fn put(&mut self, id: LeafId, leaf: Leaf) -> Result<(), JobError> {
        self.bytes += leaf.heap_bytes();
        self.batch.push((id, leaf));
        if self.batch.len() == BATCH || self.bytes > BATCH_BYTES { self.finish() } else { Ok(()) }
    }

    /// Puts the leaves that wait. Side masks read the leaves around them, whose pages would
    /// otherwise stay in memory.
    pub fn finish(&mut self) -> Result<(), JobError> {
        let batch = std::mem::take(&mut self.batch);
        self.bytes = 0;
        self.job.pool.install(|| self.world.put_leaves(batch))?;
        self.world.release_pages();
        Ok(())
    }
}
