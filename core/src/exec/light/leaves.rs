//! Relights leaves: shows their eighths to the light as mapblocks, and puts the new light back.

use std::borrow::Cow;
use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use parking_lot::RwLock;
use voxherd_kernels::{BLOCK_CELLS, Block, Mask, Simd};
use voxherd_storage::{Damage, Leaf, LeafId, MapblockPos, NameTable, NodeId, Plane, View};

use super::{BlockLighting, BlockSky, Cells, Land, NewLight, Optical, Optics, SUN, Sunlight};
use crate::exec::{Batch, Surroundings};

/// What is known of the sky over each eighth of a leaf; see [`BlockSky`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sky {
    /// The eighths that are generated.
    pub generated: u8,
    /// The eighths that are not underground.
    pub open: u8,
}

/// Tells the [`Sky`] of a leaf.
pub type SkyOf<'a> = &'a (dyn Fn(LeafId, &Leaf) -> Result<Sky, Damage> + Sync);

/// A world of leaves to relight.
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
pub struct Relit {
    /// Each leaf whose light differs: its new plane, and the eighths in which it does.
    pub leaves: Vec<(LeafId, Plane<u8>, u8)>,
    /// The nodes in the relit leaves that have no definition, and were taken as opaque.
    pub undefined: BTreeSet<NodeId>,
    /// What [`Sunlight::keep`] asked for.
    pub handed_down: Sunlight,
}

struct Eighths<'a> {
    of: &'a Lighting<'a>,
    /// Telling a sky may take decoding a leaf's attachments.
    skies: RwLock<HashMap<LeafId, Sky>>,
}

/// An eighth whose light differs.
struct Changed<'a> {
    id: LeafId,
    leaf: &'a Leaf,
    eighth: usize,
    light: Box<Block<u8>>,
}

impl Lighting<'_> {
    /// How many steps light can take from where it starts.
    pub const REACH: u32 = BlockLighting::REACH;

    /// Relights the leaves for which `wanted` holds, after the `dirty` cells have changed. Where
    /// `given` knows the sunlight, it is taken from there.
    pub fn run(
        &self,
        dirty: &[(LeafId, &Mask)],
        given: &Sunlight,
        wanted: impl Fn(LeafId) -> bool,
    ) -> Result<Relit, Damage> {
        let land = &Eighths { of: self, skies: RwLock::default() };
        let lighting = BlockLighting { simd: self.simd, land, parallel: self.parallel };
        let dirty =
            lighting.map(dirty, |&(id, mask)| Ok(Vec::from_iter(Cells::in_leaf(id, mask))))?;
        let dirty = Vec::from_iter(dirty.into_iter().flatten());
        let is_wanted = |pos: MapblockPos| match self.find(pos) {
            Ok(found) => {
                found.is_some_and(|(id, leaf, at)| leaf.present >> at & 1 != 0 && wanted(id))
            }
            // The damage comes to light when the leaf is read.
            Err(_) => true,
        };
        let mut relit = lighting.run(&dirty, given, is_wanted, |pos, new| self.change(pos, new))?;

        let (mut undefined, mut seen) = (BTreeSet::new(), HashSet::default());
        for &pos in &relit.near {
            if let Some((_, leaf, _)) = self.find(pos)?.filter(|found| seen.insert(found.0)) {
                let is_undefined = |id: &&u16| self.optics.of(**id, self.names).is_undefined();
                undefined.extend(leaf.summary().iter().filter(is_undefined).map(|&id| NodeId(id)));
            }
        }
        relit.results.sort_unstable_by_key(|changed| changed.id);
        let plane = |eighths: &&[Changed<'_>]| {
            let (mut plane, mut set) = (eighths[0].leaf.light.clone(), 0);
            for Changed { eighth, light, .. } in *eighths {
                plane.set_eighth(*eighth, &light[..])?;
                set |= 1 << eighth;
            }
            Ok((eighths[0].id, plane, set))
        };
        let by_leaf = Vec::from_iter(relit.results.chunk_by(|a, b| a.id == b.id));
        let leaves = lighting.map(&by_leaf, plane)?;
        Ok(Relit { leaves, undefined, handed_down: relit.handed_down })
    }

    /// The leaf that a mapblock is in, and which eighth of it.
    fn find(&self, pos: MapblockPos) -> Result<Option<(LeafId, &Leaf, usize)>, Damage> {
        let Ok((id, eighth)) = pos.leaf() else { return Ok(None) };
        Ok(self.world.leaf(id)?.map(|leaf| (id, leaf, eighth)))
    }

    fn change(&self, pos: MapblockPos, new: &NewLight<'_>) -> Result<Option<Changed<'_>>, Damage> {
        let Some((id, leaf, eighth)) = self.find(pos)? else { return Ok(None) };
        let (view, mut old) = (leaf.light.view()?, [0; BLOCK_CELLS]);
        if matches!(view, View::Uniform(byte) if new.only() == Some(byte)) {
            return Ok(None);
        }
        view.copy_eighth(eighth, &mut old);
        let mut light = old;
        new.write(&mut light);
        Ok((light != old).then(|| Changed { id, leaf, eighth, light: Box::new(light) }))
    }
}

impl Relit {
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

impl Eighths<'_> {
    fn sky(&self, id: LeafId, leaf: &Leaf, eighth: usize) -> Result<BlockSky, Damage> {
        let known = self.skies.read().get(&id).copied();
        let tell =
            || (self.of.sky)(id, leaf).inspect(|sky| _ = self.skies.write().insert(id, *sky));
        let Sky { generated, open } = known.map_or_else(tell, Ok)?;
        Ok(BlockSky {
            is_generated: generated >> eighth & 1 != 0,
            is_open: open >> eighth & 1 != 0,
        })
    }
}

impl Land for Eighths<'_> {
    fn block(&self, pos: MapblockPos) -> Result<Option<Cow<'_, Optical>>, Damage> {
        let Lighting { simd, names, optics, .. } = *self.of;
        let Some((id, leaf, eighth)) = self.of.find(pos)? else { return Ok(None) };
        let nodes = Vec::from_iter(leaf.summary().iter().map(|&id| (id, optics.of(id, names))));
        let sky = self.sky(id, leaf, eighth)?;
        let mut block = if nodes.iter().all(|node| node.1 == nodes[0].1) {
            Optical::new(simd, &nodes, &[0; BLOCK_CELLS], sky)
        } else {
            let mut ids = [0; BLOCK_CELLS];
            leaf.ids().view()?.copy_eighth(eighth, &mut ids);
            Optical::new(simd, &nodes, &ids, sky)
        };
        if leaf.present >> eighth & 1 == 0 {
            // Unwritten space that lets light in is open sky.
            block.void = Cells::All;
            block.read_one_light(SUN);
        } else if block.can_store_sun() {
            match leaf.light.view()? {
                View::Uniform(byte) => block.read_one_light(byte),
                rows => {
                    let mut light = [0; BLOCK_CELLS];
                    rows.copy_eighth(eighth, &mut light);
                    block.read_light(simd, &light);
                }
            }
        }
        Ok(Some(Cow::Owned(block)))
    }
}
