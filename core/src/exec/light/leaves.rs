//! Relights leaves: shows their eighths to the light as mapblocks, and puts the new light back.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use parking_lot::RwLock;
use voxherd_kernels::{BLOCK_CELLS, Block, Pattern};
use voxherd_storage::{Bytes, Damage, Leaf, LeafId, MapblockPos, NodeId};

use super::optics::SUNLIT;
use super::{BlockLighting, Cells, Land, NewLight, Optical, SUN, Sky, Sunlight};
use crate::exec::{Batch, Executor, Surroundings};

/// How a batch is relit.
#[derive(Clone, Copy)]
pub struct Lighting<'a> {
    /// Tells the sky over a leaf.
    pub sky: &'a (dyn Fn(LeafId, &Leaf) -> Result<Sky, Damage> + Sync),
    /// Where this knows the sunlight, it is taken from here.
    pub given: &'a Sunlight,
    /// Only the leaves for which this holds get new light.
    pub wanted: &'a dyn Fn(LeafId) -> bool,
    /// Whether to use the current rayon pool.
    pub parallel: bool,
}

/// What relighting a batch came to, besides its light.
#[derive(Default)]
pub struct Relit {
    /// The nodes in the relit leaves that have no definition, and were taken as opaque.
    pub undefined: BTreeSet<NodeId>,
    /// What [`Sunlight::keep`] asked for.
    pub handed_down: Sunlight,
}

/// A world of leaves, as the mapblocks that light works on.
struct Eighths<'a> {
    exec: &'a Executor<'a>,
    world: &'a dyn Surroundings,
    sky: &'a (dyn Fn(LeafId, &Leaf) -> Result<Sky, Damage> + Sync),
    /// Telling a sky may take reading a leaf's attachments.
    skies: RwLock<HashMap<LeafId, Sky>>,
}

/// A leaf's new light, and the eighths in which it differs.
type NewLeafLight = (LeafId, Bytes, u8);

/// An eighth whose light differs.
struct Changed<'a> {
    id: LeafId,
    leaf: &'a Leaf,
    eighth: usize,
    light: Box<Block<u8>>,
}

impl Executor<'_> {
    /// Recomputes the light around the dirty cells of a batch. The leaves of `outside` that it
    /// reaches are added to the batch.
    pub fn relight(
        &self,
        batch: &mut Batch,
        outside: &dyn Surroundings,
        lighting: Lighting<'_>,
    ) -> Result<Relit, Damage> {
        let (lights, relit) = self.new_light(batch, &batch.over(outside), lighting)?;
        for (id, light, eighths) in lights {
            if let Some(index) = batch.include(id, outside)? {
                let work = &mut batch.leaves_mut()[index];
                work.leaf.light = light;
                work.touched |= eighths;
            }
        }
        Ok(relit)
    }

    fn new_light(
        &self,
        batch: &Batch,
        world: &dyn Surroundings,
        Lighting { sky, given, wanted, parallel }: Lighting<'_>,
    ) -> Result<(Vec<NewLeafLight>, Relit), Damage> {
        let land = &Eighths { exec: self, world, sky, skies: RwLock::default() };
        let lighting = BlockLighting { simd: self.simd, land, parallel };
        let dirty =
            batch.leaves().iter().filter_map(|work| Some((work.id, work.dirty.as_deref()?)));
        let in_blocks = |&(id, mask): &_| Ok(Vec::from_iter(Cells::in_leaf(id, mask)));
        let dirty = lighting.map(&Vec::from_iter(dirty), in_blocks)?;
        let dirty = Vec::from_iter(dirty.into_iter().flatten());
        let is_wanted = |pos: MapblockPos| match land.find(pos) {
            Ok(found) => {
                found.is_some_and(|(id, leaf, at)| leaf.present >> at & 1 != 0 && wanted(id))
            }
            // The damage comes to light when the leaf is read.
            Err(_) => true,
        };
        let mut relit = lighting.run(&dirty, given, is_wanted, |pos, new| land.change(pos, new))?;
        relit.results.sort_unstable_by_key(|changed| changed.id);
        let light_of = |eighths: &&[Changed<'_>]| {
            let mut light = eighths[0].leaf.light.clone();
            light.set_eighths(self.simd, eighths.iter().map(|it| (it.eighth, &*it.light)))?;
            Ok((eighths[0].id, light, eighths.iter().fold(0, |set, it| set | 1 << it.eighth)))
        };
        let by_leaf = Vec::from_iter(relit.results.chunk_by(|a, b| a.id == b.id));
        let undefined = land.undefined_in(&relit.near)?;
        Ok((lighting.map(&by_leaf, light_of)?, Relit { undefined, handed_down: relit.handed_down }))
    }
}

impl Eighths<'_> {
    /// The leaf that a mapblock is in, and which eighth of it.
    fn find(&self, pos: MapblockPos) -> Result<Option<(LeafId, &Leaf, usize)>, Damage> {
        let Ok((id, eighth)) = pos.leaf() else { return Ok(None) };
        Ok(self.world.leaf(id)?.map(|leaf| (id, leaf, eighth)))
    }

    fn change(&self, pos: MapblockPos, new: &NewLight<'_>) -> Result<Option<Changed<'_>>, Damage> {
        let Some((id, leaf, eighth)) = self.find(pos)? else { return Ok(None) };
        if leaf.light.only().is_some_and(|byte| new.only() == Some(byte)) {
            return Ok(None);
        }
        let mut old = [0; BLOCK_CELLS];
        leaf.light.copy_eighth(self.exec.simd, eighth, &mut old)?;
        let mut light = old;
        new.write(&mut light);
        Ok((light != old).then(|| Changed { id, leaf, eighth, light: Box::new(light) }))
    }

    fn undefined_in(&self, blocks: &[MapblockPos]) -> Result<BTreeSet<NodeId>, Damage> {
        let is_undefined = |id: &&u16| self.exec.optics.of(**id, self.exec.names).is_undefined();
        let mut undefined = BTreeSet::new();
        let mut seen = HashSet::default();
        for &pos in blocks {
            if let Some((_, leaf, _)) = self.find(pos)?.filter(|found| seen.insert(found.0)) {
                undefined.extend(leaf.summary().iter().filter(is_undefined).map(|&id| NodeId(id)));
            }
        }
        Ok(undefined)
    }

    fn sky(&self, id: LeafId, leaf: &Leaf) -> Result<Sky, Damage> {
        let known = self.skies.read().get(&id).copied();
        let tell = || (self.sky)(id, leaf).inspect(|sky| _ = self.skies.write().insert(id, *sky));
        known.map_or_else(tell, Ok)
    }
}

impl Land for Eighths<'_> {
    fn block(&self, pos: MapblockPos) -> Result<Option<Cow<'_, Optical>>, Damage> {
        static IN_SUNLIGHT: LazyLock<Pattern> = LazyLock::new(|| Pattern::of_range(SUNLIT));
        let Executor { simd, names, optics, .. } = *self.exec;
        let Some((id, leaf, eighth)) = self.find(pos)? else { return Ok(None) };
        let nodes = Vec::from_iter(leaf.summary().iter().map(|&id| (id, optics.of(id, names))));
        let are_alike = nodes.iter().all(|node| node.1 == nodes[0].1);
        let codes = (!are_alike).then(|| leaf.nodes.eighth(simd, eighth)).transpose()?;
        let members = |set: &[u16], invert: bool| {
            let is_member = |id| set.binary_search(&id).is_ok() != invert;
            let cells = codes.as_ref().map(|codes| codes.matching(is_member));
            cells.map_or(Cells::None, |cells| Cells::of_rows(bytemuck::cast_ref(&cells)))
        };
        let mut block = Optical::with(&nodes, members, self.sky(id, leaf)?[eighth]);
        if leaf.present >> eighth & 1 == 0 {
            // Unwritten space that lets light in is open sky.
            block.void = Cells::All;
            block.read_one_light(SUN);
        } else if let Some(byte) = leaf.light.only() {
            block.read_one_light(byte);
        } else if block.can_store_sun() {
            let sunlit = leaf.light.matching_in_eighth(simd, &IN_SUNLIGHT, eighth)?;
            block.set_sunlit(&Cells::of_rows(bytemuck::cast_ref(&sunlit)));
        }
        Ok(Some(Cow::Owned(block)))
    }
}
