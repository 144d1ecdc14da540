//! What nodes do to light, and the masks of a leaf that follow from that.

use std::sync::Arc;

use voxherd_kernels::{ByteRange, Mask, Simd};
use voxherd_storage::{Damage, Leaf, NameTable, NodeId, View};

use super::{SUN, Sky};
use crate::NodeDefs;
use crate::exec::{IdCache, narrow_to_nodes};

/// Node definitions, and what they come to for each id. Use it with one name table only.
#[derive(Debug)]
pub struct Optics {
    defs: Arc<NodeDefs>,
    by_id: IdCache,
}

/// The light that a node gives in bits 0-3, and then its flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Optic(u32);

impl Optic {
    const LIGHT: u32 = 1 << 4;
    const SUNLIGHT: u32 = 1 << 5;
    const UNDEFINED: u32 = 1 << 6;

    fn has(self, flag: u32) -> bool {
        self.0 & flag != 0
    }

    fn gives(self) -> u8 {
        (self.0 & 15) as u8
    }
}

/// One leaf as light sees it. `None` is an empty mask.
pub(super) struct Lit {
    /// The cells that light spreads through. They are the ones that store it.
    pub(super) open: Option<Box<Mask>>,
    /// Those of `open` that are in sunlight.
    pub(super) sun: Option<Box<Mask>>,
    /// For each level that is given, the cells that give it.
    pub(super) sources: Vec<(u8, Box<Mask>)>,
    /// The cells whose part in the light has changed.
    pub(super) seeds: Option<Box<Mask>>,
}

/// What sunlight needs to fall through a leaf.
pub(super) struct Shaft {
    pub(super) open: Mask,
    /// The cells that let sunlight through.
    pub(super) clear: Mask,
    /// Those of `open` and `clear` whose stored light is sunlight.
    pub(super) stored: Mask,
    /// The cells that are `ignore` or not stored.
    pub(super) void: Mask,
}

impl Optics {
    /// The optics of these definitions. An undefined node is opaque.
    pub fn new(defs: Arc<NodeDefs>) -> Optics {
        Optics { defs, by_id: IdCache::new() }
    }

    /// The definitions.
    pub fn defs(&self) -> &NodeDefs {
        &self.defs
    }

    /// Whether light is the same with one node in a cell as with the other. The stored light is that
    /// of what an undefined node really was, so one is like no other.
    pub(crate) fn are_alike(&self, ids: [u16; 2], names: &NameTable) -> bool {
        let [a, b] = ids.map(|id| self.of(id, names));
        a == b && !a.has(Optic::UNDEFINED)
    }

    pub(super) fn is_undefined(&self, id: u16, names: &NameTable) -> bool {
        self.of(id, names).has(Optic::UNDEFINED)
    }

    fn of(&self, id: u16, names: &NameTable) -> Optic {
        Optic(self.by_id.get(id).unwrap_or_else(|| {
            let optic = match names.name(NodeId(id)).and_then(|name| self.defs.get(name)) {
                _ if NodeId(id) == NodeId::IGNORE => 0,
                Some(def) => {
                    u32::from(def.light_source.min(SUN - 1))
                        | if def.passes_light { Optic::LIGHT } else { 0 }
                        | if def.passes_sunlight { Optic::SUNLIGHT } else { 0 }
                }
                None => Optic::UNDEFINED,
            };
            self.by_id.set(id, optic);
            optic
        }))
    }
}

/// Reads masks from leaves.
#[derive(Clone, Copy)]
pub(super) struct Lens<'a> {
    pub(super) simd: Simd,
    pub(super) names: &'a NameTable,
    pub(super) optics: &'a Optics,
}

impl Lens<'_> {
    /// The leaf with the sunlight that it has stored.
    pub(super) fn as_stored(self, leaf: &Leaf) -> Result<Lit, Damage> {
        let open = self.cells(leaf, Mask::FULL, |optic| optic.has(Optic::LIGHT))?;
        let sunlit = self.stored_sun(leaf, open)?;
        let sun = self.cells(leaf, sunlit, |optic| optic.has(Optic::SUNLIGHT))?;
        self.lit(leaf, &open, &sun, None)
    }

    pub(super) fn lit(
        self,
        leaf: &Leaf,
        open: &Mask,
        sun: &Mask,
        seeds: Option<&Mask>,
    ) -> Result<Lit, Damage> {
        let mut levels = Vec::from_iter(leaf.summary().iter().map(|&id| self.optic(id).gives()));
        levels.sort_unstable();
        levels.dedup();
        let mut sources = Vec::new();
        for level in levels.into_iter().filter(|&level| level > 0) {
            let cells = self.cells(leaf, Mask::FULL, |optic| optic.gives() == level)?;
            sources.push((level, Box::new(cells)));
        }
        let boxed = |mask: &Mask| (!mask.is_empty()).then(|| Box::new(*mask));
        Ok(Lit { open: boxed(open), sun: boxed(sun), sources, seeds: seeds.and_then(boxed) })
    }

    pub(super) fn shaft(self, leaf: &Leaf, sky: Sky) -> Result<Shaft, Damage> {
        let open = self.cells(leaf, Mask::FULL, |optic| optic.has(Optic::LIGHT))?;
        let mut clear = self.cells(leaf, Mask::FULL, |optic| optic.has(Optic::SUNLIGHT))?;
        let mut stored = open;
        stored &= &clear;
        let (stored, mut void) = (self.stored_sun(leaf, stored)?, Mask::FULL);
        if narrow_to_nodes(self.simd, leaf, &mut void, |id| NodeId(id) == NodeId::IGNORE)? {
            let mut holes = Mask::of_eighths(sky.generated);
            holes &= &void;
            clear |= &holes;
        }
        void |= &Mask::of_eighths(!leaf.present);
        Ok(Shaft { open, clear, stored, void })
    }

    /// Those of `cells` that store sunlight. Unwritten space that lets light in is open sky.
    fn stored_sun(self, leaf: &Leaf, mut cells: Mask) -> Result<Mask, Damage> {
        if !cells.is_empty() {
            let (range, mut sunlit) = (ByteRange { bits: 15, min: SUN, max: SUN }, Mask::EMPTY);
            match leaf.light.view()? {
                View::Uniform(byte) if range.contains(byte) => return Ok(cells),
                View::Uniform(_) => {}
                View::Rows(rows) => self.simd.in_range(rows, range, &mut sunlit.0),
            }
            sunlit |= &Mask::of_eighths(!leaf.present);
            cells &= &sunlit;
        }
        Ok(cells)
    }

    fn cells(
        self,
        leaf: &Leaf,
        mut among: Mask,
        wanted: impl Fn(Optic) -> bool,
    ) -> Result<Mask, Damage> {
        narrow_to_nodes(self.simd, leaf, &mut among, |id| wanted(self.optic(id)))?;
        Ok(among)
    }

    fn optic(self, id: u16) -> Optic {
        self.optics.of(id, self.names)
    }
}
