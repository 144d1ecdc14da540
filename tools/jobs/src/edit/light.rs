//! Relights a window. Light asks for the blocks that it needs, so only those are decoded for it.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::OnceLock;

use foldhash::HashMap;
use voxherd::tools::{BlockLighting, BlockSky, Cells, Executor, Land, NewLight, Optical};
use voxherd::{Damage, Name, NodeId};
use voxherd_kernels::{BLOCK_CELLS, Block};
use voxherd_storage::{Area, Leaf, MapblockPos};
use voxherd_worlds::{JobError, census};

use super::Editing;
use super::daylight::Daylight;
use super::survey::{Surveyed, Surveyor};
use super::workers::Worked;

/// The new light of the blocks in which it differs.
pub(super) type Lights = HashMap<MapblockPos, Box<Block<u8>>>;

/// A block as light sees it.
pub(super) struct Lit {
    optical: Optical,
    light: StoredLight,
    undefined: Vec<NodeId>,
}

enum StoredLight {
    /// Every cell has this byte.
    Only(u8),
    Each(Box<Block<u8>>),
}

pub(super) struct Relit {
    pub(super) lights: Lights,
    /// The nodes near the new light that have no definition.
    pub(super) undefined: BTreeSet<Name>,
}

/// A window as the workers left it.
struct WindowLand<'a> {
    exec: &'a Executor<'a>,
    surveyor: &'a Surveyor<'a>,
    window: &'a Surveyed,
    worked: &'a Worked,
    /// For each block, if the workers touched it.
    touched: Vec<OnceLock<Result<Box<Lit>, Damage>>>,
}

pub(super) fn relight(
    editing: &Editing<'_>,
    surveyor: &Surveyor<'_>,
    window: &Surveyed,
    worked: &Worked,
    daylight: &mut Daylight,
) -> Result<Relit, JobError> {
    let exec = &editing.exec;
    let touched = window.blocks.iter().map(|_| OnceLock::new()).collect();
    let land = WindowLand { exec, surveyor, window, worked, touched };
    let dirty = if editing.margin.is_light_alone {
        selected_cells(window, exec.area)?
    } else {
        changed_cells(window, worked)
    };
    let lighting = BlockLighting { simd: exec.simd, land: &land, parallel: true };
    let is_wanted = |pos: MapblockPos| window.is_wanted(pos.cells()) && window.find(pos).is_some();
    let change = |pos, new: &NewLight<'_>| {
        Ok::<_, Damage>(land.new_light(pos, new)?.map(|light| (pos, light)))
    };
    let relit = lighting.run(&dirty, daylight.enter(&window.window), is_wanted, change)?;
    daylight.leave(relit.handed_down);
    let mut undefined = BTreeSet::<NodeId>::new();
    for pos in relit.near {
        undefined.extend(land.lit(pos)?.iter().flat_map(|lit| &lit.undefined));
    }
    Ok(Relit {
        lights: relit.results.into_iter().collect(),
        undefined: undefined.into_iter().map(|id| census::name_of(exec.names, id)).collect(),
    })
}

fn selected_cells(window: &Surveyed, area: Area) -> Result<Vec<(MapblockPos, Cells)>, JobError> {
    let mut selected = Vec::new();
    for pos in window.blocks.iter().map(|block| block.pos) {
        if area.covers(pos.cells()) {
            selected.push((pos, Cells::All));
        } else if area.touches(pos.cells()) {
            let (id, eighth) = pos.leaf()?;
            let mut cells = voxherd::Mask::of_eighths(1 << eighth);
            area.clip(id, &mut cells);
            selected.extend(Cells::in_leaf(id, &cells));
        }
    }
    Ok(selected)
}

fn changed_cells(window: &Surveyed, worked: &Worked) -> Vec<(MapblockPos, Cells)> {
    let mut changed = Vec::new();
    for work in worked.batch.leaves() {
        if let Some(dirty) = &work.dirty {
            // Further out, the workers lacked their neighbours, and nothing can reach the core anyway.
            let mut cells = window.window.lit_from().mask(work.id);
            cells &= dirty;
            changed.extend(Cells::in_leaf(work.id, &cells));
        }
    }
    changed
}

impl Lit {
    /// `nodes` has each of `ids` that occurs, with its id in the world.
    pub(super) fn new(
        exec: &Executor<'_>,
        nodes: &[(u16, u16)],
        ids: &Block<u16>,
        light: &Block<u8>,
        sky: BlockSky,
    ) -> Lit {
        let optic = |node: u16| exec.optics.of(node, exec.names);
        let optics = Vec::from_iter(nodes.iter().map(|&(id, node)| (id, optic(node))));
        let undefined =
            nodes.iter().map(|&(_, node)| node).filter(|&node| optic(node).is_undefined());
        let mut optical = Optical::new(exec.simd, &optics, ids, sky);
        let stored = StoredLight::of(light);
        match stored {
            StoredLight::Only(byte) => optical.read_one_light(byte),
            StoredLight::Each(_) => optical.read_light(exec.simd, light),
        }
        Lit { optical, light: stored, undefined: undefined.map(NodeId).collect() }
    }

    /// An eighth that workers wrote.
    fn of_eighth(
        exec: &Executor<'_>,
        leaf: &Leaf,
        eighth: usize,
        sky: BlockSky,
    ) -> Result<Lit, Damage> {
        let mut ids = [0; BLOCK_CELLS];
        let mut light = [0; BLOCK_CELLS];
        leaf.nodes.copy_eighth(exec.simd, eighth, &mut ids)?;
        leaf.light.copy_eighth(exec.simd, eighth, &mut light)?;
        let occurring =
            leaf.summary().iter().filter(|&&id| exec.simd.contains_id(ids.as_chunks().0, id));
        let nodes = Vec::from_iter(occurring.map(|&id| (id, id)));
        Ok(Lit::new(exec, &nodes, &ids, &light, sky))
    }
}

impl StoredLight {
    fn of(light: &Block<u8>) -> StoredLight {
        let differences = light.iter().fold(0, |all, byte| all | byte ^ light[0]);
        if differences == 0 {
            StoredLight::Only(light[0])
        } else {
            StoredLight::Each(Box::new(*light))
        }
    }
}

impl WindowLand<'_> {
    /// A block's light with `new` written over it, if that differs.
    fn new_light(
        &self,
        pos: MapblockPos,
        new: &NewLight<'_>,
    ) -> Result<Option<Box<Block<u8>>>, Damage> {
        let Some(lit) = self.lit(pos)? else { return Ok(None) };
        let old = match &lit.light {
            StoredLight::Only(byte) if new.only() == Some(*byte) => return Ok(None),
            StoredLight::Only(byte) => &[*byte; BLOCK_CELLS],
            StoredLight::Each(bytes) => bytes,
        };
        let mut light = *old;
        new.write(&mut light);
        Ok((light != *old).then(|| Box::new(light)))
    }

    fn lit(&self, pos: MapblockPos) -> Result<Option<&Lit>, Damage> {
        let Some(index) = self.window.find(pos) else { return Ok(None) };
        let block = self.window.blocks[index];
        let Some((work, eighth)) = self.worked.touched(pos) else {
            return Ok(Some(self.surveyor.lit(&self.window.slots[block.slot], block.cube)));
        };
        let make = || {
            Lit::of_eighth(self.exec, &work.leaf, eighth, self.window.summary(block).sky)
                .map(Box::new)
        };
        self.touched[index].get_or_init(make).as_deref().map(Some).map_err(Damage::clone)
    }
}

impl Land for WindowLand<'_> {
    fn block(&self, pos: MapblockPos) -> Result<Option<Cow<'_, Optical>>, Damage> {
        Ok(self.lit(pos)?.map(|lit| Cow::Borrowed(&lit.optical)))
    }
}
