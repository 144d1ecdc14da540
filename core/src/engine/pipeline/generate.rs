//! Runs the generator on a few chunks.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;

use super::stages::Computed;
use super::{Failure, Settings};
use crate::engine::NewChunk;
use crate::engine::land::is_incomplete;
use crate::world::guarded;
use crate::{ChunkId, Error, Snapshot};

pub(super) fn run(
    settings: &Settings,
    world: &Snapshot,
    chunks: &[ChunkId],
) -> Result<Computed, Failure> {
    let _span = tracing::debug_span!("generate", chunks = chunks.len()).entered();
    let generate = |&chunk: &ChunkId| {
        let mut new = NewChunk::new(world.chunk_grid(), chunk)?;
        let mut fill =
            || settings.generator.iter().try_for_each(|generator| generator.generate(&mut new));
        let filled = guarded("the generator", || fill().map_err(|error| error.to_string()));
        filled
            .flatten()
            .and_then(|()| new.check(world))
            .map_err(|cause| Error::Generator { chunk, cause })?;
        Ok(new)
    };
    // The host may have handed a chunk over since it was queued.
    let wanted = chunks.par_iter().filter(|&&chunk| is_incomplete(world, chunk));
    let generated: Vec<Result<NewChunk, Error>> = wanted.map(generate).collect();

    let (mut computed, mut world, mut touched) =
        (Computed::default(), world.clone(), BTreeSet::new());
    for new in generated {
        // Chunks share leaves, so they go in one after another.
        let merged = new.and_then(|new| {
            let leaves = Vec::from_iter(world.chunk_grid().leaves(new.id()));
            let merge = |(id, eighths)| Ok((id, new.merged_into(&world, id, eighths)?));
            Ok((
                leaves.into_par_iter().map(merge).collect::<Result<Vec<_>, Error>>()?,
                new.features,
            ))
        });
        match merged {
            Ok((leaves, features)) => {
                for (id, leaf) in leaves {
                    touched.insert(id);
                    world.state.leaves.insert_mut(id, Arc::new(leaf));
                }
                computed.effects.generated.push(features);
            }
            Err(error) => computed.effects.errors.push(error),
        }
    }
    computed.leaves = touched.into_iter().map(|id| (id, world.leaf_or_blank(id).clone())).collect();
    Ok(computed)
}
