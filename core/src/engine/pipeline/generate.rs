//! Runs the generator on a few chunks.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;
use voxherd_storage::labels::Kind;

use super::stages::Computed;
use super::{Effects, Failure, Round, Settings};
use crate::engine::NewChunk;
use crate::engine::generator::Features;
use crate::engine::land::is_incomplete;
use crate::exec::Renamed;
use crate::world::guarded;
use crate::{Cause, ChunkId, Error};

pub(super) fn run(
    settings: &Settings,
    round: &mut Round,
    chunks: &[ChunkId],
) -> Result<Computed, Failure> {
    let _span = tracing::debug_span!("generate", chunks = chunks.len()).entered();
    let world = &round.world;
    let generate = |&chunk: &ChunkId| {
        let mut new = NewChunk::new(world.chunk_grid(), chunk)?;
        let mut fill =
            || settings.generator.iter().try_for_each(|generator| generator.generate(&mut new));
        guarded("the generator", &mut fill)
            .unwrap_or_else(|panic| Err(panic.into()))
            .and_then(|()| Ok(new.check(world)?))
            .map_err(|source| Error::Generator { chunk, source })?;
        Ok(new)
    };
    // The host may have handed a chunk over since it was queued.
    let wanted = chunks.par_iter().filter(|&&chunk| is_incomplete(world, chunk));
    let generated: Vec<Result<NewChunk, Error>> = wanted.map(generate).collect();

    let (mut computed, mut world, mut touched) =
        (Computed::new(Cause::Generator, Effects::default()), world.clone(), BTreeSet::new());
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
    computed.leaves = touched
        .into_iter()
        .map(|id| (id, Arc::new(world.leaf_or_blank(id).clone()), Renamed::Unknown))
        .collect();
    computed.effects.generated.iter().for_each(|features| show_labels(round, features));
    Ok(computed)
}

/// Publishing sets the finders' labels, but the round's later batches must see them already. A
/// chunk with no index is in none of those.
fn show_labels(round: &mut Round, features: &Features) {
    let state = &mut round.world.state;
    for (chunk, tag, add) in features.edits(&round.finders, state.grid) {
        if let Some((key, index)) =
            state.labels.key(Kind::Label, tag).zip(state.labels.index(chunk))
        {
            state.labels.set(key, index, add.then_some(state.time));
        }
    }
}
