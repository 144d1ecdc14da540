//! Day and night light by Luanti's rules, recomputed where a change can reach.
//!
//! Sunlight falls first, from each changed cell down to where the stored light agrees again. The
//! changed cells, and those whose sunlight changed, are the *seeds*. Any other light loses one for
//! each step, so a cell's light follows from its own mapblock and the 26 around it. That is computed
//! from scratch, and written where light could come from a seed.
//!
//! Light works on mapblocks, not leaves: it needs only a few masks of each, which a converter can
//! take straight from what it decodes, and most mapblocks are all rock or all sky.
//!
//! Invariant: relighting some cells and then others, from the top down, gives what relighting all
//! of them at once does. So a job may take a world in pieces.

mod cells;
mod leaves;
mod optics;
mod piece;
mod sky;
mod spread;
mod sun;

use std::borrow::Cow;
use std::cmp::Reverse;

use foldhash::{HashMap, HashMapExt};
use rayon::prelude::*;
use voxherd_kernels::Simd;
use voxherd_storage::{Damage, MapblockPos, points};

pub use cells::Cells;
pub use leaves::{Lighting, Relit};
pub use optics::{Optic, Optical, Optics};
pub use piece::NewLight;
pub use sky::{BlockSky, Sky};
pub use sun::Sunlight;

/// The level that only the sun gives.
const SUN: u8 = 15;

/// A world's mapblocks, with their nodes as they are now.
pub trait Land: Sync {
    /// The mapblock at `pos`, unless nothing is known of it.
    fn block(&self, pos: MapblockPos) -> Result<Option<Cow<'_, Optical>>, Damage>;
}

/// Some land to relight.
#[derive(Clone, Copy)]
pub struct BlockLighting<'a> {
    /// The instruction set.
    pub simd: Simd,
    /// The land.
    pub land: &'a dyn Land,
    /// Whether to use the current rayon pool.
    pub parallel: bool,
}

/// What relighting some land came to.
pub struct RelitBlocks<T> {
    /// What became of each mapblock's new light, in an order that does not depend on threads.
    pub results: Vec<T>,
    /// The wanted mapblocks that are near a change, whether they are there or not.
    pub near: Vec<MapblockPos>,
    /// What [`Sunlight::keep`] asked for.
    pub handed_down: Sunlight,
}

impl BlockLighting<'_> {
    /// How many steps light can take from where it starts.
    pub const REACH: u32 = SUN as u32 - 1;

    /// Gives `each` the new light of the mapblocks for which `wanted` holds, after the `dirty` cells
    /// have changed. Where `given` knows the sunlight, it is taken from there.
    pub fn run<T: Send, E: From<Damage> + Send>(
        &self,
        dirty: &[(MapblockPos, Cells)],
        given: &Sunlight,
        wanted: impl Fn(MapblockPos) -> bool,
        each: impl Fn(MapblockPos, &NewLight<'_>) -> Result<Option<T>, E> + Sync,
    ) -> Result<RelitBlocks<T>, E> {
        let mut starts = Vec::from_iter(dirty.iter().map(|(pos, cells)| (*pos, cells)));
        starts.extend(given.falling().map(|pos| (pos, &Cells::None)));
        starts
            .sort_unstable_by_key(|(pos, cells)| (pos.z, pos.x, Reverse(pos.y), cells.is_empty()));
        starts.dedup_by_key(|start| start.0);
        let columns = Vec::from_iter(starts.chunk_by(|a, b| (a.0.x, a.0.z) == (b.0.x, b.0.z)));

        let (mut fallen, mut handed_down) =
            (HashMap::with_capacity(starts.len()), Sunlight::default());
        let mut seeded = Vec::new();
        for column in self.map(&columns, |starts| given.fall(self.land, starts))? {
            seeded.extend(column.blocks.iter().filter(|it| !it.1.seeds.is_empty()).map(|it| it.0));
            fallen.extend(column.blocks);
            handed_down.add(column.handed_down);
        }
        let mut near = with_neighbours(&seeded);
        near.retain(|&pos| wanted(pos));

        let mut pieces = Vec::new();
        piece::split(&mut near, &mut pieces);
        let relight = |targets: &&[MapblockPos]| piece::relight(*self, &fallen, targets, &each);
        let results = self.map(&pieces, relight)?.into_iter().flatten().collect();
        Ok(RelitBlocks { results, near, handed_down })
    }

    fn map<I: Sync, O: Send, E: Send>(
        &self,
        items: &[I],
        each: impl Fn(&I) -> Result<O, E> + Sync,
    ) -> Result<Vec<O>, E> {
        if self.parallel {
            items.par_iter().map(&each).collect()
        } else {
            items.iter().map(each).collect()
        }
    }
}

/// Some mapblocks and all that touch them, once each. They come column by column from the top down,
/// and so mostly in long runs.
fn with_neighbours(blocks: &[MapblockPos]) -> Vec<MapblockPos> {
    let mut runs = Vec::new();
    for run in blocks.chunk_by(|a, b| (a.x, a.y - 1, a.z) == (b.x, b.y, b.z)) {
        let (MapblockPos { x, y: top, z }, bottom) = (run[0], run[run.len() - 1].y);
        let columns = points([x - 1, 0, z - 1], [x + 1, 0, z + 1]);
        runs.extend(columns.map(|[x, _, z]| (z, x, bottom - 1, top + 1)));
    }
    runs.sort_unstable();
    let mut near: Vec<MapblockPos> = Vec::new();
    for (z, x, bottom, top) in runs {
        let listed = near.last().filter(|last| (last.x, last.z) == (x, z));
        let first = listed.map_or(bottom, |last| bottom.max(last.y + 1));
        near.extend((first..=top).map(|y| MapblockPos { x, y, z }));
    }
    near
}
