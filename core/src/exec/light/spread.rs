//! Light spreads through some mapblocks a level at a time, in only those that it is entering.

use voxherd_kernels::{BlockMask, Simd};

use super::sun::Sunlit;
use super::{Cells, SUN};

/// The index that stands for a mapblock which is not there.
pub(super) const NOTHING: u32 = 0;

/// Mapblocks that know their neighbours. The first is [`NOTHING`].
pub(super) struct Web<'a> {
    pub(super) simd: Simd,
    pub(super) blocks: Vec<&'a Sunlit<'a>>,
    /// For each, the index of the one at each of the six faces.
    pub(super) beside: Vec<[u32; 6]>,
}

/// The level of light in each cell of a web.
pub(super) struct Levels<'a> {
    /// For each mapblock, the cells at level 15.
    brightest: Vec<&'a Cells>,
    /// For each mapblock, those with less, if there are any.
    dimmer: Vec<Option<Box<Dimmer>>>,
}

struct Dimmer {
    /// Every cell that has light, the brightest too.
    lit: BlockMask,
    /// The four bits of each level under 15.
    bits: [BlockMask; 4],
}

/// The mapblocks that light may enter with its next step.
struct Front<'a> {
    beside: &'a [[u32; 6]],
    /// Whether each has a dark cell to begin with, and is not listed yet.
    can_wake: Vec<bool>,
    awake: Vec<u32>,
}

impl<'a> Web<'a> {
    /// The light that comes from the `brightest` cells of each mapblock, and if `with_sources`, from
    /// the nodes that shine.
    pub(super) fn spread(
        &self,
        brightest: fn(&'a Sunlit<'a>) -> &'a Cells,
        with_sources: bool,
    ) -> Levels<'a> {
        let brightest = Vec::from_iter(self.blocks.iter().map(|&block| brightest(block)));
        let is_dark = |(it, lit): (&&Sunlit<'_>, &&Cells)| !lit.covers(&it.block.open);
        let can_wake = Vec::from_iter(self.blocks.iter().zip(&brightest).map(is_dark));
        let mut front = Front { beside: &self.beside, can_wake, awake: Vec::new() };
        let mut sources = Vec::new();
        for ((it, lit), index) in self.blocks.iter().zip(&brightest).zip(0..) {
            match lit {
                Cells::None => {}
                Cells::All => front.wake(index, !0),
                Cells::Some(mask) => front.wake(index, mask.faces()),
            }
            let own = it.block.sources.iter().filter(|_| with_sources);
            sources.extend(own.map(|(level, cells)| (*level, index, cells.mask())));
        }
        let mut levels = Levels { dimmer: brightest.iter().map(|_| None).collect(), brightest };
        let (mut gains, mut awake) = (Vec::new(), Vec::new());
        for level in (1..SUN).rev() {
            // Every step reads the level before, so gains wait until all are known.
            front.take(&mut awake);
            if gains.len() < awake.len() {
                gains.resize(awake.len(), (NOTHING, BlockMask::EMPTY));
            }
            let mut count = 0;
            for &index in &awake {
                let beside = self.beside[index as usize].map(|index| levels.lit(index));
                let (open, gain) =
                    (self.blocks[index as usize].block.open.mask(), &mut gains[count]);
                gain.0 = index;
                count += usize::from(self.simd.grow(levels.lit(index), &beside, open, &mut gain.1));
            }
            for (index, cells) in &gains[..count] {
                levels.add(*index, level, cells);
                front.wake(*index, cells.faces());
            }
            for &(_, index, cells) in sources.iter().filter(|source| source.0 == level) {
                let cells = cells.zip(levels.lit(index), |source, lit| source & !lit);
                if !cells.any().is_empty() {
                    levels.add(index, level, &cells);
                    front.wake(index, cells.faces());
                }
            }
        }
        levels
    }
}

impl Levels<'_> {
    /// The cells of a mapblock that have any light.
    pub(super) fn lit(&self, index: u32) -> &BlockMask {
        match &self.dimmer[index as usize] {
            Some(dimmer) => &dimmer.lit,
            None => self.brightest[index as usize].mask(),
        }
    }

    /// Sets of cells of a mapblock, each with bits that their levels have.
    pub(super) fn parts(&self, index: u32) -> impl Iterator<Item = (u8, &BlockMask)> {
        let brightest = Some(self.brightest[index as usize]).filter(|cells| !cells.is_empty());
        let dimmer = self.dimmer[index as usize].iter().flat_map(|dimmer| &dimmer.bits);
        let dimmer = [1, 2, 4, 8].into_iter().zip(dimmer);
        brightest.map(|cells| (SUN, cells.mask())).into_iter().chain(dimmer)
    }

    fn add(&mut self, index: u32, level: u8, cells: &BlockMask) {
        let lit = self.brightest[index as usize].mask();
        let new = || Box::new(Dimmer { lit: *lit, bits: [BlockMask::EMPTY; 4] });
        let dimmer = self.dimmer[index as usize].get_or_insert_with(new);
        dimmer.lit.add(cells);
        for (place, bit) in dimmer.bits.iter_mut().enumerate() {
            if level >> place & 1 != 0 {
                bit.add(cells);
            }
        }
    }
}

impl Front<'_> {
    /// Notes that a mapblock has new light, which lies on these faces.
    fn wake(&mut self, index: u32, faces: u8) {
        let beside = self.beside[index as usize].into_iter().enumerate();
        let beside = beside.filter(|(face, _)| faces >> face & 1 != 0).map(|(_, index)| index);
        for index in [index].into_iter().chain(beside) {
            if std::mem::take(&mut self.can_wake[index as usize]) {
                self.awake.push(index);
            }
        }
    }

    fn take(&mut self, awake: &mut Vec<u32>) {
        awake.clear();
        std::mem::swap(awake, &mut self.awake);
        awake.iter().for_each(|&index| self.can_wake[index as usize] = true);
    }
}
