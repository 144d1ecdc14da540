//! Changing a leaf's nodes. Each change is all or nothing, and replaces only the planes that differ.

use voxherd_kernels::{Mask, MaskBuf, Pattern, Row, Rows, Simd};

use super::coded::FEW_CODES;
use super::{Coded, List, Nodes, Palette, planes_for};
use crate::Damage;
use crate::leaf::plane::{are_same, number_at, set_number, uniform_mask};
use crate::leaf::{FEW_CELLS, Plane};
use crate::store::Borrow;

impl Nodes {
    /// Turns each source into its target, in every cell. That edits the palette, and writes no plane
    /// unless it saves two. `pairs` rise by their sources.
    pub fn rename(&mut self, simd: Simd, pairs: &[(u16, u16)]) -> Result<(), Damage> {
        self.edit(simd, |coded| {
            for (code, target) in coded.targets(pairs) {
                coded.palette.set(code, Some(target));
            }
            coded.palette.summarise();
            if coded.spare_planes() >= 2 { coded.shrink(simd) } else { Ok(()) }
        })
    }

    /// As [`Nodes::rename`], in `cells` only. Each of them must hold a source.
    pub fn replace_where(
        &mut self,
        simd: Simd,
        pairs: &[(u16, u16)],
        cells: &Mask,
    ) -> Result<(), Damage> {
        self.edit(simd, |coded| {
            coded.check()?;
            let targets = coded.targets(pairs);
            let old = coded.palette.clone();
            let new_codes = coded.palette.codes_for(&targets);
            let moves = List::from_iter(targets.iter().map(|it| it.0).zip(new_codes));
            coded.add_planes();
            coded.blend(simd, coded.recoded(simd, &moves, coded.planes.len())?, cells)?;
            // Only a source can have gone, and only a new target can have failed to come.
            let is_new =
                |code: &u16| old.entries().get(usize::from(*code)).is_none_or(Option::is_none);
            let mut doubtful = List::from_iter(moves.iter().map(|it| it.0));
            doubtful.extend(moves.iter().map(|it| it.1).filter(is_new));
            coded.settle(simd, &doubtful, &old)
        })
    }

    /// Sets cells by their indices, in order.
    pub fn set_cells(
        &mut self,
        simd: Simd,
        cells: impl ExactSizeIterator<Item = (usize, u16)>,
    ) -> Result<(), Damage> {
        if cells.len() > FEW_CELLS {
            return self.edit_flat(simd, |ids| cells.for_each(|(cell, id)| ids[cell] = id));
        }
        self.edit(simd, |coded| {
            coded.check()?;
            let before = coded.palette.clone();
            let mut doubtful = List::new();
            for (cell, id) in cells {
                let old = number_at(&coded.planes, cell)?;
                if coded.palette.entries()[usize::from(old)] != Some(id) {
                    let new = coded.palette.code_for(id, old);
                    coded.add_planes();
                    set_number(&mut coded.planes, cell, old, new)?;
                    doubtful.extend((!doubtful.contains(&old)).then_some(old));
                }
            }
            coded.settle(simd, &doubtful, &before)
        })
    }

    /// Gives `cells` the nodes that they have in `from`.
    pub fn paste(&mut self, simd: Simd, from: &Nodes, cells: &Mask) -> Result<(), Damage> {
        if self.is_same(from) {
            return Ok(());
        }
        if let Some(only) = from.only() {
            let pairs = List::from_iter(self.summary().iter().map(|&id| (id, only)));
            return self.replace_where(simd, &pairs, cells);
        }
        if self.summary().len().max(from.summary().len()) <= FEW_CODES {
            let from = from.coded(simd)?;
            return self.edit(simd, |coded| coded.paste(simd, &from, cells));
        }
        if simd.count_cells(cells) <= FEW_CELLS {
            let with_node = |cell| from.get(cell).map(|id| (cell, id));
            let cells = cells.cells().map(with_node).collect::<Result<List<_>, _>>()?;
            return self.set_cells(simd, cells.into_iter());
        }
        let mut theirs: Box<Rows<u16>> = bytemuck::zeroed_box();
        from.copy_slabs(simd, 0, &mut *theirs)?;
        let theirs = theirs.as_flattened();
        self.edit_flat(simd, |ids| cells.cells().for_each(|cell| ids[cell] = theirs[cell]))
    }

    /// Lets `edit` write to a flat copy, in the order of the cells' indices, and takes that back.
    pub fn edit_flat(&mut self, simd: Simd, edit: impl FnOnce(&mut [u16])) -> Result<(), Damage> {
        let mut rows: Box<Rows<u16>> = bytemuck::zeroed_box();
        if self.only() != Some(0) {
            self.copy_slabs(simd, 0, &mut *rows)?;
        }
        edit(rows.as_flattened_mut());
        self.edit(simd, |coded| coded.refill(simd, &*rows))
    }

    /// Gives up the plane that a rename has left spare, if there is one.
    pub fn shrink(&mut self, simd: Simd) -> Result<(), Damage> {
        self.edit(simd, |coded| coded.shrink(simd))
    }

    /// They stay the same nodes if neither the palette nor a plane is changed.
    fn edit(
        &mut self,
        simd: Simd,
        edit: impl FnOnce(&mut Coded) -> Result<(), Damage>,
    ) -> Result<(), Damage> {
        let old = self.coded(simd)?;
        let mut new = Coded::clone(&old);
        edit(&mut new)?;
        if !(are_same(&old.planes, &new.planes) && old.palette == new.palette) {
            *self = new.into();
        }
        Ok(())
    }
}

impl Coded {
    /// Takes the nodes of flat rows. Codes stay as they are where they can, and with them planes.
    pub(super) fn refill(&mut self, simd: Simd, rows: &[Row<u16>]) -> Result<(), Damage> {
        let ids = simd.distinct_ids(rows);
        if planes_for(ids.len()) == self.planes.len() {
            let mut kept = Palette::new(self.palette.entries().iter().map(|_| None));
            let known = self.palette.codes_by_node().into_iter();
            known
                .filter(|it| ids.binary_search(&it.0).is_ok())
                .for_each(|it| kept.set(it.1, Some(it.0)));
            kept.codes_for(&List::from_iter(ids.iter().map(|&id| (0, id))));
            kept.summarise();
            self.palette = kept;
        } else {
            *self = Coded::new(Palette::new(ids.iter().copied().map(Some)), []);
            self.add_planes();
        }
        let packed = pack(simd, rows, &self.palette.codes_by_node(), self.planes.len());
        for (plane, new) in self.planes.iter_mut().zip(packed) {
            match plane {
                Plane::Uniform(_) => *plane = Plane::Heap(new),
                _ => plane.blend(simd, &new, uniform_mask(true))?,
            }
        }
        Ok(())
    }

    /// As [`Nodes::paste`], with a formula for each plane.
    fn paste(&mut self, simd: Simd, from: &Coded, cells: &Mask) -> Result<(), Damage> {
        self.check()?;
        let coming = from.codes_in(simd, cells)?;
        if coming.is_empty() {
            return Ok(());
        }
        let mut leaving = List::from_iter(self.palette.used().map(|(code, _)| code));
        let old = self.palette.clone();
        let codes = self.palette.codes_for(&coming);
        leaving.retain(|code| !codes.contains(code));
        let pairs = List::from_iter(coming.iter().map(|it| it.0).zip(codes));
        self.add_planes();
        self.blend(simd, from.recoded(simd, &pairs, self.planes.len())?, cells)?;
        self.settle(simd, &leaving, &old)
    }

    /// Each code that any of `cells` has, with its node.
    fn codes_in(&self, simd: Simd, cells: &Mask) -> Result<List<(u16, u16)>, Damage> {
        let borrow = Borrow::new();
        let planes = self.masks(&borrow)?;
        let occurs = |&(code, _): &(u16, u16)| {
            simd.any_matching(&planes, &Pattern::of_code(code, planes.len()), cells.slabs())
        };
        Ok(self.palette.used().filter(occurs).collect())
    }

    /// Gives `cells` the bits of these planes.
    fn blend(&mut self, simd: Simd, planes: List<Plane>, cells: &Mask) -> Result<(), Damage> {
        for (plane, new) in self.planes.iter_mut().zip(planes) {
            if !plane.is_same(&new) {
                plane.blend(simd, new.mask(&Borrow::new())?, cells)?;
            }
        }
        Ok(())
    }

    /// Each code whose node is a source, with its target.
    fn targets(&self, pairs: &[(u16, u16)]) -> List<(u16, u16)> {
        let target = |id| pairs.binary_search_by_key(&id, |pair| pair.0).ok().map(|at| pairs[at].1);
        self.palette.used().filter_map(|(code, id)| Some((code, target(id)?))).collect()
    }

    /// Gives a palette that has grown its planes.
    fn add_planes(&mut self) {
        self.planes.resize(self.palette.planes(), Plane::Uniform(false));
    }

    fn spare_planes(&self) -> usize {
        self.planes.len() - planes_for(self.palette.summary().len())
    }

    /// After a write: vacates those of the `doubtful` codes that no cell has, and shrinks.
    fn settle(&mut self, simd: Simd, doubtful: &[u16], before: &Palette) -> Result<(), Damage> {
        let everywhere = uniform_mask(true);
        let mut gone = List::from_slice(doubtful);
        if doubtful.len() > FEW_CODES {
            let counts = self.count_codes(simd, everywhere)?;
            gone.retain(|code| counts[usize::from(*code)] == 0);
        } else {
            let borrow = Borrow::new();
            let planes = self.masks(&borrow)?;
            let pattern = |code: u16| Pattern::of_code(code, planes.len());
            gone.retain(|code| !simd.any_matching(&planes, &pattern(*code), everywhere.slabs()));
        }
        gone.into_iter().for_each(|code| self.palette.set(code, None));
        if self.palette.entries() != before.entries() {
            self.palette.summarise();
        }
        self.shrink(simd)
    }

    fn shrink(&mut self, simd: Simd) -> Result<(), Damage> {
        if self.spare_planes() > 0 {
            self.check()?;
            let (palette, pairs) = self.palette.smallest();
            let planes = self.recoded(simd, &pairs, palette.planes())?;
            *self = Coded::new(palette, planes);
        }
        Ok(())
    }
}

/// The planes of flat ids. `codes` has each id that occurs, in rising order, with its code.
fn pack(simd: Simd, rows: &[Row<u16>], codes: &[(u16, u16)], planes: usize) -> List<MaskBuf> {
    let mut packed = List::from_iter((0..planes).map(|_| MaskBuf::dirty()));
    if planes > 0 {
        let out = packed.iter_mut().map(|mask| &mut mask.slabs_mut()[..]);
        simd.pack_codes(rows, codes, &mut List::from_iter(out.enumerate()));
    }
    packed
}
