//! A leaf's nodes: a palette, and a bit plane for each bit of the cells' codes in it.
//!
//! Invariants:
//! - The summary is exactly the nodes that occur. Work is skipped on its word.
//! - A leaf of one node has no plane, and after a write to cells none has more than it needs.

mod coded;
mod palette;
mod write;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

pub(crate) use coded::Coded;
pub(crate) use palette::{List, Palette, planes_for};
use smallvec::SmallVec;
use voxherd_kernels::{
    Block, BlockBits, Mask, MaskBuf, Offset, Planes, Row, SIDE, Simd, Slab, eighths,
};

use super::plane::{are_same, distinct};
use super::{Flat, Plane};
use crate::Damage;
use crate::store::{Borrow, Slot};

/// A rename can leave a leaf of 32,768 nodes no more than this.
pub(crate) const MAX_PLANES: usize = 16;

/// A node id for each cell. Cheap to clone.
#[derive(Clone)]
pub struct Nodes(pub(crate) Form);

#[derive(Clone)]
pub(crate) enum Form {
    Uniform(u16),
    Coded(Arc<Coded>),
    Flat(Arc<Flat<Coded>>),
}

/// The codes of one eighth of a leaf, to ask several things of.
pub struct Excerpt<'a> {
    simd: Simd,
    coded: Cow<'a, Coded>,
    planes: SmallVec<[BlockBits; 4]>,
}

impl From<Coded> for Nodes {
    fn from(coded: Coded) -> Nodes {
        // Only a palette with an entry that no cell has can leave every plane uniform.
        let is_uniform = coded.planes.iter().all(|plane| matches!(plane, Plane::Uniform(_)));
        match *coded.palette.summary() {
            [only] => Nodes::uniform(only),
            _ if is_uniform => Nodes::uniform(coded.get(0).unwrap_or_default()),
            _ => Nodes(Form::Coded(Arc::new(coded))),
        }
    }
}

impl Nodes {
    /// The same node in every cell.
    pub const fn uniform(id: u16) -> Nodes {
        Nodes(Form::Uniform(id))
    }

    /// The ids that occur, in rising order.
    #[inline]
    pub fn summary(&self) -> &[u16] {
        match &self.0 {
            Form::Uniform(id) => std::slice::from_ref(id),
            Form::Coded(coded) => coded.palette.summary(),
            Form::Flat(flat) => &flat.summary,
        }
    }

    /// The node of every cell, if they have the same.
    pub fn only(&self) -> Option<u16> {
        if let Form::Uniform(id) = self.0 { Some(id) } else { None }
    }

    /// Whether both are known to be equal without reading them: neither was written since a clone.
    pub fn is_same(&self, other: &Nodes) -> bool {
        self.identity() == other.identity()
    }

    /// Tells these nodes from all others that exist at the same time, unless they are equal.
    pub fn identity(&self) -> usize {
        match &self.0 {
            Form::Uniform(id) => usize::from(*id) << 1 | 1,
            Form::Coded(coded) => Arc::as_ptr(coded).addr(),
            Form::Flat(flat) => Arc::as_ptr(flat).addr(),
        }
    }

    /// The node of the cell with this index.
    #[inline]
    pub fn get(&self, cell: usize) -> Result<u16, Damage> {
        match &self.0 {
            Form::Uniform(id) => Ok(*id),
            Form::Coded(coded) => coded.get(cell),
            Form::Flat(flat) => {
                let id = (flat.slot.checked()?.word(cell / 2) >> (cell % 2 * 16)) as u16;
                check_listed(flat, id).map(|()| id)
            }
        }
    }

    /// Keeps those of `cells` whose node is `wanted`. Returns `false` only if none is left. Where the
    /// summary settles it, no plane is read.
    pub fn keep(
        &self,
        simd: Simd,
        cells: &mut Mask,
        wanted: impl Fn(u16) -> bool,
    ) -> Result<bool, Damage> {
        let settled = if let Form::Coded(_) = self.0 { None } else { self.answer(&wanted) };
        if let Some(answer) = settled {
            if !answer {
                *cells = Mask::EMPTY;
            }
            return Ok(answer);
        }
        let coded = self.coded(simd)?;
        coded.keep(simd, &coded.pattern(wanted), cells)
    }

    /// Whether every node is `wanted` or none is, unless only some are.
    #[inline]
    pub fn answer(&self, wanted: impl Fn(u16) -> bool) -> Option<bool> {
        let mut answers = self.summary().iter().map(|&id| wanted(id));
        let first = answers.next()?;
        answers.all(|answer| answer == first).then_some(first)
    }

    /// Gives `each` of some classes the cells that are in it on the border of this leaf, which is the
    /// one at `side`; see `Simd::border`. Both `wanted` and `classes_of` a node have a bit for each.
    #[inline]
    pub fn borders(
        &self,
        simd: Simd,
        (side, heights): (Offset, Range<usize>),
        wanted: u8,
        classes_of: impl Fn(u16) -> u8,
        mut each: impl FnMut(usize, &Slab),
    ) -> Result<(), Damage> {
        let classes = |set: u8| eighths(set & wanted);
        if let Some(id) = self.only() {
            let own = classes_of(id);
            classes(own).for_each(|class| each(class, &[!0; SIDE]));
            classes(!own).for_each(|class| each(class, &[0; SIDE]));
            return Ok(());
        }
        let coded = self.coded(simd)?;
        let sets = coded.sort(classes_of);
        classes(sets.all).for_each(|class| each(class, &[!0; SIDE]));
        classes(!sets.any).for_each(|class| each(class, &[0; SIDE]));
        if wanted & sets.any & !sets.all == 0 {
            return Ok(());
        }
        coded.check()?;
        let borrow = Borrow::new();
        let mut borders = [[[0; SIDE]]; MAX_PLANES];
        let mut is_read = 0;
        for class in classes(sets.any & !sets.all) {
            let pattern = sets.pattern(class);
            for (bit, plane) in coded.planes.iter().enumerate() {
                if is_read >> bit & 1 == 0 && pattern.reads(bit) {
                    simd.border(plane.mask(&borrow)?, side, heights.clone(), &mut borders[bit][0]);
                    is_read |= 1 << bit;
                }
            }
            let planes = borders.each_ref().map(|border| &border[..]);
            let mut cells = [[!0; SIDE]];
            simd.keep_matching(&planes[..coded.planes.len()], &pattern, &mut cells);
            each(class, &cells[0]);
        }
        Ok(())
    }

    /// One eighth, in the order of a [`Block`].
    pub fn eighth(&self, simd: Simd, eighth: usize) -> Result<Excerpt<'_>, Damage> {
        let coded = self.coded(simd)?;
        coded.check()?;
        let borrow = Borrow::new();
        let mut planes = SmallVec::from_elem([[0; SIDE]; _], coded.planes.len());
        for (plane, out) in coded.planes.iter().zip(&mut planes) {
            simd.read_eighth(plane.mask(&borrow)?, eighth, out);
        }
        Ok(Excerpt { simd, coded, planes })
    }

    /// Copies whole slabs, from the one at `z` on.
    pub fn copy_slabs(&self, simd: Simd, z: usize, out: &mut [Row<u16>]) -> Result<(), Damage> {
        if let Some(id) = self.only() {
            out.fill([id; SIDE]);
            return Ok(());
        }
        let coded = self.coded(simd)?;
        let borrow = Borrow::new();
        let planes = Planes::from_iter(coded.masks(&borrow)?.into_iter().map(|plane| &plane[z..]));
        simd.unpack_ids(&planes, &coded.values(), out);
        Ok(())
    }

    /// Copies one eighth.
    pub fn copy_eighth(
        &self,
        simd: Simd,
        eighth: usize,
        out: &mut Block<u16>,
    ) -> Result<(), Damage> {
        if let Some(id) = self.only() {
            out.fill(id);
            return Ok(());
        }
        let part = self.eighth(simd, eighth)?;
        simd.unpack_ids(&part.planes(), &part.coded.values(), out.as_chunks_mut().0);
        Ok(())
    }

    /// The nodes of `cells`, each with how many hold it. A node may come twice.
    pub fn counts(&self, simd: Simd, cells: &Mask) -> Result<List<(u16, u32)>, Damage> {
        let coded = self.coded(simd)?;
        let counts = coded.count_codes(simd, cells)?;
        let counted = coded.palette.used().map(|(code, id)| (id, counts[usize::from(code)]));
        Ok(counted.filter(|(_, count)| *count > 0).collect())
    }

    /// If `new` is known to differ only by renames: each node here, with what its cells are there.
    pub fn renames_to(&self, new: &Nodes) -> Option<List<(u16, u16)>> {
        Some(match (&self.0, &new.0) {
            (_, &Form::Uniform(new)) => self.summary().iter().map(|&old| (old, new)).collect(),
            (Form::Coded(old), Form::Coded(new)) if are_same(&old.planes, &new.planes) => {
                let entries = old.palette.entries().iter().zip(new.palette.entries());
                entries.filter_map(|(old, new)| old.zip(*new)).collect()
            }
            _ => return None,
        })
    }

    /// The cells whose node differs in `new`.
    pub fn differences(&self, simd: Simd, new: &Nodes) -> Result<MaskBuf, Damage> {
        if self.is_same(new) {
            return Ok(MaskBuf::empty());
        }
        let (old, new) = (self.coded(simd)?, new.coded(simd)?);
        // Both are brought to the new palette's codes, in which they mostly are already.
        let codes = new.palette.codes_by_node();
        let code_of = |id| codes.binary_search_by_key(&id, |it| it.0).ok().map(|at| codes[at].1);
        let recoded = |coded: &Coded| {
            let pairs = coded.palette.used().filter_map(|(code, id)| Some((code, code_of(id)?)));
            coded.recoded(simd, &List::from_iter(pairs), new.planes.len())
        };
        let mut cells = MaskBuf::full();
        let gone = old.pattern(|id| code_of(id).is_none());
        old.keep(simd, &gone, &mut cells)?;
        if gone.answer() != Some(true) {
            for (old, new) in recoded(&old)?.iter().zip(&recoded(&new)?) {
                old.add_differences(simd, new, &mut cells)?;
            }
        }
        Ok(cells)
    }

    /// Reads the stored planes in, so that their first use does not wait for the disk.
    pub fn prefetch(&self, simd: Simd) -> Result<(), Damage> {
        self.coded(simd)?.masks(&Borrow::new()).map(drop)
    }

    #[inline]
    pub(crate) fn coded(&self, simd: Simd) -> Result<Cow<'_, Coded>, Damage> {
        Ok(match &self.0 {
            Form::Uniform(id) => Cow::Owned(Coded::uniform(*id)),
            Form::Coded(coded) => Cow::Borrowed(&**coded),
            Form::Flat(flat) => Cow::Owned(flat.planes(|flat| convert(simd, flat))?),
        })
    }

    /// The planes that are there without converting anything.
    pub(crate) fn own_planes(&self) -> &[Plane] {
        if let Form::Coded(coded) = &self.0 { &coded.planes } else { &[] }
    }

    /// Every part that is in a file.
    pub(crate) fn slots(&self) -> impl Iterator<Item = &Slot> {
        let flat = if let Form::Flat(flat) = &self.0 { Some(&flat.slot) } else { None };
        distinct(self.own_planes()).filter_map(Plane::slot).chain(flat)
    }

    /// Replaces what is stored by a checked copy, fresh from the file.
    pub fn copy_in(&mut self, simd: Simd) -> Result<(), Damage> {
        match &self.0 {
            Form::Uniform(_) => {}
            Form::Coded(coded) => *self = coded.copied_by(Plane::copy_in)?.into(),
            Form::Flat(flat) => *self = convert(simd, flat)?.into(),
        }
        Ok(())
    }
}

impl Excerpt<'_> {
    /// The cells whose node is `wanted`.
    pub fn matching(&self, wanted: impl Fn(u16) -> bool) -> BlockBits {
        let mut cells = [[!0; SIDE]; _];
        self.simd.keep_matching(&self.planes(), &self.coded.pattern(wanted), &mut cells);
        cells
    }

    fn planes(&self) -> Planes<'_> {
        self.planes.iter().map(|plane| &plane[..]).collect()
    }
}

fn check_listed(flat: &Flat<Coded>, id: u16) -> Result<(), Damage> {
    let unlisted =
        |_| flat.slot.damage(format!("node id {id} is not one that the directory lists"));
    flat.summary.binary_search(&id).map(drop).map_err(unlisted)
}

fn convert(simd: Simd, flat: &Flat<Coded>) -> Result<Coded, Damage> {
    let mut coded = Coded::uniform(flat.summary[0]);
    coded.refill(simd, bytemuck::cast_slice(&flat.slot.read()?))?;
    coded.palette.summary().iter().try_for_each(|&id| check_listed(flat, id))?;
    Ok(coded)
}
