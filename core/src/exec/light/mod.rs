//! Day and night light by Luanti's rules, recomputed where a change can reach.
//!
//! Sunlight falls first, from each changed cell down to where the stored light agrees again. The
//! changed cells, and those whose sunlight changed, are the *seeds*. Any other light loses one for
//! each step, so a cell's light follows from the cells within [`Lighting::REACH`] of it: each leaf is
//! computed from scratch and alone, and written where light could come from a seed.
//!
//! Invariant: relighting some cells and then others, from the top down, gives what relighting all
//! of them at once does. So a job may take a world in pieces.

mod optics;
mod spread;
mod sun;

use std::cmp::Reverse;
use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;
use voxherd_kernels::{Mask, Offset, Simd, eighth_corner, eighths};
use voxherd_storage::{CellBox, Damage, Leaf, LeafId, NameTable, NodeId, Plane, points};

pub use optics::Optics;
use optics::{Lens, Lit};
use spread::Spreader;
use sun::Fall;
pub use sun::Sunlight;

use super::{Batch, Surroundings};

/// The level that only the sun gives.
const SUN: u8 = 15;

/// What is known of the sky over each eighth of a leaf.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sky {
    /// The eighths that are whole land. In the others, stored sunlight is trusted.
    pub generated: u8,
    /// The eighths that the sun shines into if no generated one is above: those not underground.
    pub open: u8,
}

/// Tells the [`Sky`] of a leaf.
pub type SkyOf<'a> = &'a (dyn Fn(LeafId, &Leaf) -> Result<Sky, Damage> + Sync);

/// A world to relight.
#[derive(Clone, Copy)]
pub struct Lighting<'a> {
    /// The instruction set.
    pub simd: Simd,
    /// The world's names.
    pub names: &'a NameTable,
    /// What its nodes do to light.
    pub optics: &'a Optics,
    /// Its leaves, with their nodes as they are now.
    pub world: &'a dyn Surroundings,
    /// The sky over them.
    pub sky: SkyOf<'a>,
    /// Whether to use the current rayon pool.
    pub parallel: bool,
}

/// New light, ready to be put in its leaves.
#[derive(Default)]
pub struct Relit {
    /// Each leaf whose light differs: its new plane, and the eighths in which it does.
    pub leaves: Vec<(LeafId, Plane<u8>, u8)>,
    /// The nodes in the relit leaves that have no definition, and were taken as opaque.
    pub undefined: BTreeSet<NodeId>,
    fallen: Vec<(LeafId, Fall)>,
}

impl Lighting<'_> {
    /// How many steps light can take from where it starts.
    pub const REACH: u32 = SUN as u32 - 1;

    /// Relights the leaves for which `wanted` holds, after the `dirty` cells have changed. Where
    /// `given` knows the sunlight, it is taken from there.
    pub fn run(
        &self,
        dirty: &[(LeafId, &Mask)],
        given: &Sunlight,
        wanted: impl Fn(LeafId) -> bool,
    ) -> Result<Relit, Damage> {
        let mut starts = Vec::from_iter(dirty.iter().map(|leaf| leaf.0).chain(given.falling()));
        let column = |id: &LeafId| [id.grid()[0], id.grid()[2]];
        starts.sort_unstable_by_key(|id| (column(id), Reverse(id.grid()[1])));
        starts.dedup();
        let columns = Vec::from_iter(starts.chunk_by(|a, b| column(a) == column(b)));
        let dirty = HashMap::from_iter(dirty.iter().copied());

        let (mut relit, mut lit, mut targets) = (Relit::default(), HashMap::default(), Vec::new());
        let fallen = self.map(&columns, || (), |(), starts| self.fall(starts, &dirty, given))?;
        for (id, leaf, fall) in fallen.into_iter().flatten() {
            targets.extend(near(id, leaf.seeds.as_ref().map_or(0, |seeds| seeds.eighths())));
            lit.insert(id, leaf);
            relit.fallen.push((id, fall));
        }
        targets.sort_unstable();
        targets.dedup();
        let mut leaves = Vec::new();
        for id in targets.into_iter().filter(|&id| wanted(id)) {
            let Some(leaf) = self.world.leaf(id)?.filter(|leaf| leaf.present != 0) else {
                continue;
            };
            let ids = leaf.summary().iter().filter(|&&id| self.optics.is_undefined(id, self.names));
            relit.undefined.extend(ids.map(|&id| NodeId(id)));
            leaves.push((id, leaf));
        }

        let others = leaves.iter().flat_map(|leaf| around(leaf.0)).map(|(_, id)| id);
        let others = Vec::from_iter(HashSet::from_iter(others.filter(|id| !lit.contains_key(id))));
        let read = |(): &mut (), &id: &LeafId| {
            self.world.leaf(id)?.map(|leaf| Ok((id, self.lens().as_stored(leaf)?))).transpose()
        };
        lit.extend(self.map(&others, || (), read)?.into_iter().flatten());

        let relight = |spreader: &mut Spreader, &(id, leaf): &(LeafId, &Leaf)| {
            let near = around(id).filter_map(|(side, id)| Some((side, lit.get(&id)?)));
            let near: Vec<(Offset, &Lit)> = near.collect();
            let new = spreader.relight(&near, &leaf.light, leaf.present)?;
            Ok(new.map(|(plane, eighths)| (id, plane, eighths)))
        };
        let new = self.map(&leaves, || Spreader::new(self.simd), relight)?;
        relit.leaves = new.into_iter().flatten().collect();
        Ok(relit)
    }

    fn lens(&self) -> Lens<'_> {
        Lens { simd: self.simd, names: self.names, optics: self.optics }
    }

    fn map<I: Sync, S, O: Send>(
        &self,
        items: &[I],
        scratch: impl Fn() -> S + Sync,
        each: impl Fn(&mut S, &I) -> Result<O, Damage> + Sync,
    ) -> Result<Vec<O>, Damage> {
        if self.parallel {
            return items.par_iter().with_min_len(2).map_init(&scratch, &each).collect();
        }
        let mut scratch = scratch();
        items.iter().map(|item| each(&mut scratch, item)).collect()
    }
}

impl Relit {
    /// Keeps the sunlight in `layer`, a box one cell high, for the window below.
    pub fn hand_down(&self, layer: CellBox, sunlight: &mut Sunlight) {
        self.fallen.iter().for_each(|(id, fall)| sunlight.keep(*id, fall, layer));
    }

    /// Puts the light in a batch, adding the leaves of `outside` that it has reached.
    pub fn put_in(self, batch: &mut Batch, outside: &dyn Surroundings) -> Result<(), Damage> {
        for (id, light, eighths) in self.leaves {
            if let Some(index) = batch.include(id, outside)? {
                let work = &mut batch.leaves_mut()[index];
                (work.leaf.light, work.touched) = (light, work.touched | eighths);
            }
        }
        Ok(())
    }
}

/// A leaf, and then the 26 that touch it.
fn around(id: LeafId) -> impl Iterator<Item = (Offset, LeafId)> {
    let others = points([-1; 3], [1; 3]).map(|side| side.map(|step| step as i8));
    let sides = [[0; 3]].into_iter().chain(others.filter(|side| *side != [0; 3]));
    sides.filter_map(move |side| Some((side, id.beside(side)?)))
}

/// The leaves that light can reach from some eighths of a leaf.
fn near(id: LeafId, set: u8) -> impl Iterator<Item = LeafId> {
    let faces = move |side: Offset| {
        let is_towards = |corner: [usize; 3]| {
            (0..3).all(|axis| side[axis] == 0 || (side[axis] > 0) == (corner[axis] > 0))
        };
        eighths(set).map(eighth_corner).any(is_towards)
    };
    around(id).filter(move |(side, _)| faces(*side)).map(|(_, id)| id)
}
