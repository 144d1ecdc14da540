//! The light of one leaf, from the sunlight and the sources in and around it.

use voxherd_kernels::{Mask, Offset, Simd, Surround};
use voxherd_storage::{Damage, Plane, View};

use super::SUN;
use super::optics::Lit;
use crate::world::difference;

/// The leaves that touch one, and that one first.
pub(super) type Around<'a> = [(Offset, &'a Lit)];

/// Buffers that one thread uses for leaf after leaf.
pub(super) struct Spreader {
    simd: Simd,
    open: Box<Surround>,
    has_open: bool,
    cells: [Box<Surround>; 2],
}

/// Some cells of the leaf at a side, and the level of light that they give.
type Source<'a> = (u8, Offset, &'a Mask);

impl Spreader {
    pub(super) fn new(simd: Simd) -> Spreader {
        let cells = [Surround::empty(), Surround::empty()];
        Spreader { simd, open: Surround::empty(), has_open: false, cells }
    }

    /// The leaf's new light and the eighths in which it differs, if it does. Only the `present`
    /// cells that light can reach from a seed are written.
    pub(super) fn relight(
        &mut self,
        around: &Around<'_>,
        old: &Plane<u8>,
        present: u8,
    ) -> Result<Option<(Plane<u8>, u8)>, Damage> {
        let Some(mut cells) = around[0].1.open.as_deref().copied() else {
            return Ok(None);
        };
        cells &= &Mask::of_eighths(present);
        self.has_open = false;
        let brightest = |of: fn(&Lit) -> Option<&Mask>| {
            Vec::from_iter(around.iter().filter_map(|(side, lit)| Some((SUN, *side, of(lit)?))))
        };
        let seeds = brightest(|lit| lit.seeds.as_deref());
        let reached = self.levels(around, &seeds, &cells);
        for (row, cells) in cells.0.iter_mut().enumerate() {
            *cells &= reached.iter().fold(0, |any, bit| any | bit.0[row]);
        }
        if cells.is_empty() {
            return Ok(None);
        }

        let mut sources = Vec::new();
        for (side, lit) in around {
            sources.extend(lit.sources.iter().map(|(level, cells)| (*level, *side, &**cells)));
        }
        let (night, suns) =
            (self.levels(around, &sources, &cells), brightest(|lit| lit.sun.as_deref()));
        let day = match suns.is_empty() {
            true => night,
            false => self.levels(around, &[suns, sources].concat(), &cells),
        };
        self.write(old, bytemuck::cast_ref(&[day, night]), &cells)
    }

    /// The four bits of the light that `sources` give to each of the `wanted` cells.
    fn levels(&mut self, around: &Around<'_>, sources: &[Source<'_>], wanted: &Mask) -> [Mask; 4] {
        let (mut bits, mut dark) = ([Mask::EMPTY; 4], *wanted);
        let mut assign = |level: u8, mut cells: Mask| {
            cells &= &dark;
            dark.remove(&cells);
            (0..4).filter(|bit| level >> bit & 1 != 0).for_each(|bit| bits[bit] |= &cells);
            dark.is_empty()
        };
        // Open sky is settled without looking at a neighbour.
        let own = sources.iter().find(|source| (source.0, source.1) == (SUN, [0; 3]));
        if sources.is_empty() || own.is_some_and(|source| assign(SUN, *source.2)) {
            return bits;
        }
        if !std::mem::replace(&mut self.has_open, true) {
            self.open.clear();
            for (side, lit) in around {
                lit.open.iter().for_each(|open| self.open.add(*side, open));
            }
        }
        let [lit, next] = &mut self.cells;
        lit.clear();
        let mut is_spreading = false;
        for level in (1..=SUN).rev() {
            if is_spreading {
                // Light of this level matters only where it can still reach the leaf.
                is_spreading = self.simd.grow(lit, &self.open, usize::from(level) - 1, next);
                std::mem::swap(lit, next);
            }
            for (_, side, cells) in sources.iter().filter(|source| source.0 == level) {
                lit.add(*side, cells);
                is_spreading = true;
            }
            if is_spreading && assign(level, lit.inside()) {
                break;
            }
        }
        bits
    }

    fn write(
        &self,
        old: &Plane<u8>,
        bits: &[Mask; 8],
        cells: &Mask,
    ) -> Result<Option<(Plane<u8>, u8)>, Damage> {
        if let View::Uniform(byte) = old.view()? {
            let has = |(place, bit): (usize, &Mask)| match byte >> place & 1 {
                0 => bit.is_empty(),
                _ => bit == cells,
            };
            if bits.iter().enumerate().all(has) {
                return Ok(None);
            }
        }
        let (mut new, mut changed) = (old.clone(), Mask::EMPTY);
        self.simd.write_bits(new.rows_mut()?, bits, cells);
        difference::add_bytes(self.simd, old, &new, &mut changed)?;
        Ok(Some((new, changed.eighths())).filter(|new| new.1 != 0))
    }
}
