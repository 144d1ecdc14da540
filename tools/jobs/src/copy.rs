//! Copies cells within a world or from another, in the way that the world's records need.

use voxherd_worlds::output::Destination;
use voxherd_worlds::seam::{SavedWorld, Shape};
use voxherd_worlds::{Job, JobError};

use crate::luanti;
use crate::upkeep::{Copied, CopyPlan, copy_columns};

/// Copies the cells in the job's area, which is a part of the source, all or nothing.
pub fn copy(
    world: &dyn SavedWorld,
    job: &Job,
    plan: CopyPlan<'_>,
    destination: &Destination,
) -> Result<Copied, JobError> {
    match world.format().facts().shape {
        Shape::Column => copy_columns(world, job, plan, destination),
        Shape::Block => luanti::copy(world, job, plan, destination),
    }
}
