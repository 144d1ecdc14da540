//! What nodes do to light, and the masks of a mapblock that follow from that.

use std::sync::Arc;

use voxherd_kernels::{Block, ByteRange, Simd};
use voxherd_storage::{Name, NameTable, NodeId};

use super::{BlockSky, Cells, SUN};
use crate::NodeDefs;
use crate::exec::id_cache::IdCache;

/// The light bytes of cells in sunlight.
pub(super) const SUNLIT: ByteRange = ByteRange { bits: 15, min: SUN, max: SUN };

/// Node definitions, and what they come to for each id. Use it with one name table only.
#[derive(Debug)]
pub struct Optics {
    defs: Arc<NodeDefs>,
    by_id: IdCache,
}

/// What one node does to light: the level that it gives in bits 0-3, and then its flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Optic(u32);

/// One mapblock as light sees it.
#[derive(Clone, Debug, Default)]
pub struct Optical {
    /// The cells that light spreads through. They are the ones that store it.
    pub(super) open: Cells,
    /// The cells that let sunlight through.
    pub(super) clear: Cells,
    /// Those of `open` and `clear` whose stored light is sunlight.
    pub(super) stored: Cells,
    /// The cells that are `ignore` or not stored.
    pub(super) void: Cells,
    /// For each level that is given, the cells that give it.
    pub(super) sources: Vec<(u8, Cells)>,
    pub(super) sky: BlockSky,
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

    /// What the node of this name does.
    pub fn of_name(&self, name: &Name) -> Optic {
        Optic(match self.defs.get(name) {
            _ if *name == "ignore" => Optic::VOID,
            Some(def) => {
                u32::from(def.light_source.min(SUN - 1))
                    | if def.passes_light { Optic::LIGHT } else { 0 }
                    | if def.passes_sunlight { Optic::SUNLIGHT } else { 0 }
            }
            None => Optic::UNDEFINED,
        })
    }

    /// What the node with this id does.
    pub fn of(&self, id: u16, names: &NameTable) -> Optic {
        Optic(self.by_id.get(id).unwrap_or_else(|| {
            let name = names.name(NodeId(id));
            let optic = name.map_or(Optic::UNDEFINED, |name| self.of_name(&name).0);
            self.by_id.set(id, optic);
            optic
        }))
    }

    /// Whether light is the same with one node in a cell as with the other. The stored light is that
    /// of what an undefined node really was, so one is like no other.
    pub(crate) fn are_alike(&self, ids: [u16; 2], names: &NameTable) -> bool {
        let [a, b] = ids.map(|id| self.of(id, names));
        a == b && !a.is_undefined()
    }
}

impl Optic {
    const LIGHT: u32 = 1 << 4;
    const SUNLIGHT: u32 = 1 << 5;
    const UNDEFINED: u32 = 1 << 6;
    const VOID: u32 = 1 << 7;

    /// Whether the node has no definition, and is taken as opaque.
    pub fn is_undefined(self) -> bool {
        self.has(Optic::UNDEFINED)
    }

    fn has(self, flag: u32) -> bool {
        self.0 & flag != 0
    }

    fn gives(self) -> u8 {
        (self.0 & 15) as u8
    }
}

impl Optical {
    /// A mapblock with no stored sunlight. `nodes` lists every id in it, and may list more; `ids` is
    /// not read if they all do the same.
    pub fn new(simd: Simd, nodes: &[(u16, Optic)], ids: &Block<u16>, sky: BlockSky) -> Optical {
        let members = |set: &[u16], invert: bool| Cells::members(simd, ids, set, invert);
        Optical::with(nodes, members, sky)
    }

    /// As [`Optical::new`]. `members` gives the cells whose id is in a set; or is not, if told so.
    pub(super) fn with(
        nodes: &[(u16, Optic)],
        members: impl Fn(&[u16], bool) -> Cells,
        sky: BlockSky,
    ) -> Optical {
        let cells = |is_wanted: &dyn Fn(Optic) -> bool| {
            let count = nodes.iter().filter(|node| is_wanted(node.1)).count();
            if count == 0 || count == nodes.len() {
                return if count == 0 { Cells::None } else { Cells::All };
            }
            // The shorter of the two lists is compared.
            let invert = 2 * count > nodes.len();
            let set = nodes.iter().filter(|node| is_wanted(node.1) != invert).map(|node| node.0);
            members(&Vec::from_iter(set), invert)
        };
        let open = cells(&|optic| optic.has(Optic::LIGHT));
        // In generated land, `ignore` is a hole that the sun falls through.
        let passes = Optic::SUNLIGHT | if sky.is_generated { Optic::VOID } else { 0 };
        let clear = if nodes.iter().all(|node| node.1.has(passes) == node.1.has(Optic::LIGHT)) {
            open.clone()
        } else {
            cells(&|optic| optic.has(passes))
        };
        let levels = nodes.iter().fold(0u16, |levels, node| levels | 1 << node.1.gives());
        let sources = (1..SUN).filter(|level| levels >> level & 1 != 0);
        let sources = sources.map(|level| (level, cells(&|optic| optic.gives() == level)));
        let sources = sources.filter(|(_, cells)| !cells.is_empty()).collect();
        let void = cells(&|optic| optic.has(Optic::VOID));
        Optical { open, clear, stored: Cells::None, void, sources, sky }
    }

    /// The cells that store light.
    pub fn open(&self) -> &Cells {
        &self.open
    }

    /// Takes the stored sunlight from the mapblock's light.
    pub fn read_light(&mut self, simd: Simd, light: &Block<u8>) {
        if self.can_store_sun() {
            self.set_sunlit(&Cells::in_range(simd, light, SUNLIT));
        }
    }

    /// As [`Optical::read_light`], where every open cell has this byte.
    pub fn read_one_light(&mut self, byte: u8) {
        self.set_sunlit(if byte & 15 == SUN { &Cells::All } else { &Cells::None });
    }

    /// Roughly the memory that it holds.
    pub fn bytes(&self) -> usize {
        let sets = [&self.open, &self.clear, &self.stored, &self.void].into_iter();
        let sets = sets.chain(self.sources.iter().map(|source| &source.1));
        let masks = sets.filter(|cells| matches!(cells, Cells::Some(_)));
        size_of::<Optical>() + masks.map(|cells| size_of_val(cells.mask())).sum::<usize>()
    }

    pub(super) fn can_store_sun(&self) -> bool {
        !self.open.is_empty() && !self.clear.is_empty()
    }

    pub(super) fn set_sunlit(&mut self, sunlit: &Cells) {
        self.stored = sunlit.and(&self.open).and(&self.clear);
    }
}
