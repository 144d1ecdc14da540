//! A byte for each cell of a leaf, as eight bit planes: its light, or its param2.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;
use voxherd_kernels::{
    Block, BlockBits, Mask, MaskBuf, Offset, Pattern, Planes, Row, Rows, SIDE, Simd, Slab,
};

use super::plane::{
    are_same, distinct, number_at, replace_each, set_number, share_equal, uniform_mask,
};
use super::{FEW_CELLS, Flat, Plane};
use crate::Damage;
use crate::store::{Borrow, Slot};

/// From the lowest bit. A plane in which all cells agree takes no room.
pub(crate) type BytePlanes = [Plane; 8];

/// A byte for each cell. Cheap to clone.
#[derive(Clone)]
pub struct Bytes(pub(crate) Form);

#[derive(Clone)]
pub(crate) enum Form {
    Uniform(u8),
    Planes(Arc<BytePlanes>),
    Flat(Arc<Flat<BytePlanes>>),
}

/// The bits whose planes are uniform, and their values.
pub(crate) fn uniform_bits(planes: &BytePlanes) -> (u8, u8) {
    let mut bits = 0;
    let mut values = 0;
    for (bit, plane) in planes.iter().enumerate() {
        if let Plane::Uniform(is_set) = *plane {
            bits |= 1 << bit;
            values |= u8::from(is_set) << bit;
        }
    }
    (bits, values)
}

fn uniform_planes(value: u8) -> BytePlanes {
    std::array::from_fn(|bit| Plane::Uniform(value >> bit & 1 != 0))
}

impl From<BytePlanes> for Bytes {
    fn from(mut planes: BytePlanes) -> Bytes {
        share_equal(&mut planes);
        match uniform_bits(&planes) {
            (u8::MAX, value) => Bytes::uniform(value),
            _ => Bytes(Form::Planes(Arc::new(planes))),
        }
    }
}

impl Bytes {
    /// The same byte in every cell.
    pub const fn uniform(value: u8) -> Bytes {
        Bytes(Form::Uniform(value))
    }

    /// The byte of every cell, if they are known to have the same.
    pub fn only(&self) -> Option<u8> {
        if let Form::Uniform(value) = self.0 { Some(value) } else { None }
    }

    /// Whether both are known to be equal without reading them: neither was written since a clone.
    pub fn is_same(&self, other: &Bytes) -> bool {
        self.identity() == other.identity()
    }

    /// Tells these bytes from all others that exist at the same time, unless they are equal.
    pub fn identity(&self) -> usize {
        match &self.0 {
            Form::Uniform(value) => usize::from(*value) << 1 | 1,
            Form::Planes(planes) => Arc::as_ptr(planes).addr(),
            Form::Flat(flat) => Arc::as_ptr(flat).addr(),
        }
    }

    /// The byte of the cell with this index.
    #[inline]
    pub fn get(&self, cell: usize) -> Result<u8, Damage> {
        Ok(match &self.0 {
            Form::Uniform(value) => *value,
            Form::Planes(planes) => number_at(&**planes, cell)? as u8,
            Form::Flat(flat) => flat.slot.checked()?.word(cell / 4).to_le_bytes()[cell % 4],
        })
    }

    /// Keeps those of `cells` whose byte matches. Returns `false` only if none is left.
    pub fn keep(&self, simd: Simd, pattern: &Pattern, cells: &mut Mask) -> Result<bool, Damage> {
        let planes = self.planes(simd)?;
        let pattern = narrowed(pattern, &planes);
        if let Some(answer) = pattern.answer() {
            if !answer {
                *cells = Mask::EMPTY;
            }
            return Ok(answer);
        }
        let borrow = Borrow::new();
        let mut slabs = Planes::new();
        for (bit, plane) in planes.iter().enumerate() {
            let mask = if pattern.reads(bit) { plane.mask(&borrow)? } else { uniform_mask(false) };
            slabs.push(mask.slabs());
        }
        Ok(simd.keep_matching(&slabs, &pattern, cells.slabs_mut()))
    }

    /// As [`Bytes::keep`], for the border of this leaf, which is the one at `side`.
    pub fn keep_on_border(
        &self,
        simd: Simd,
        pattern: &Pattern,
        side: Offset,
        heights: Range<usize>,
        cells: &mut Slab,
    ) -> Result<bool, Damage> {
        let planes = self.planes(simd)?;
        let pattern = narrowed(pattern, &planes);
        let borrow = Borrow::new();
        let mut borders = [[[0; SIDE]]; 8];
        for (bit, [border]) in borders.iter_mut().enumerate().filter(|it| pattern.reads(it.0)) {
            simd.border(planes[bit].mask(&borrow)?, side, heights.clone(), border);
        }
        let borders = borders.each_ref().map(|border| &border[..]);
        Ok(simd.keep_matching(&borders, &pattern, std::slice::from_mut(cells)))
    }

    /// The cells of one eighth whose byte matches.
    pub fn matching_in_eighth(
        &self,
        simd: Simd,
        pattern: &Pattern,
        eighth: usize,
    ) -> Result<BlockBits, Damage> {
        let planes = self.planes(simd)?;
        let pattern = narrowed(pattern, &planes);
        let parts = read_eighths(simd, &planes, eighth, |bit| pattern.reads(bit))?;
        let mut cells = [[!0; SIDE]; _];
        simd.keep_matching(&parts.each_ref().map(|part| &part[..]), &pattern, &mut cells);
        Ok(cells)
    }

    /// Copies whole slabs, from the one at `z` on.
    pub fn copy_slabs(&self, simd: Simd, z: usize, out: &mut [Row<u8>]) -> Result<(), Damage> {
        let planes = self.planes(simd)?;
        let (uniform, base) = uniform_bits(&planes);
        let borrow = Borrow::new();
        let mut mixed = SmallVec::<[_; 8]>::new();
        for (bit, plane) in planes.iter().enumerate().filter(|it| uniform >> it.0 & 1 == 0) {
            mixed.push((1 << bit, &plane.mask(&borrow)?.slabs()[z..]));
        }
        simd.unpack_bytes(&mixed, base, out);
        Ok(())
    }

    /// Copies one eighth.
    pub fn copy_eighth(
        &self,
        simd: Simd,
        eighth: usize,
        out: &mut Block<u8>,
    ) -> Result<(), Damage> {
        if let Some(value) = self.only() {
            out.fill(value);
            return Ok(());
        }
        let planes = self.planes(simd)?;
        let (uniform, base) = uniform_bits(&planes);
        let is_mixed = |bit: usize| uniform >> bit & 1 == 0;
        let parts = read_eighths(simd, &planes, eighth, is_mixed)?;
        let mixed = (0..8).filter(|&bit| is_mixed(bit)).map(|bit| (1 << bit, &parts[bit][..]));
        simd.unpack_bytes(&SmallVec::<[_; 8]>::from_iter(mixed), base, out.as_chunks_mut().0);
        Ok(())
    }

    /// Adds to `out` the cells whose byte differs.
    pub fn add_differences(&self, simd: Simd, other: &Bytes, out: &mut Mask) -> Result<(), Damage> {
        if !self.is_same(other) {
            for (own, other) in self.planes(simd)?.iter().zip(&*other.planes(simd)?) {
                own.add_differences(simd, other, out)?;
            }
        }
        Ok(())
    }

    /// Gives `cells` the bytes that they have in `from`.
    pub fn paste(&mut self, simd: Simd, from: &Bytes, cells: &Mask) -> Result<(), Damage> {
        if self.is_same(from) {
            return Ok(());
        }
        let from = from.planes(simd)?;
        self.edit(simd, |planes| {
            for (plane, from) in planes.iter_mut().zip(&*from) {
                if !plane.is_same(from) {
                    plane.blend(simd, from.mask(&Borrow::new())?, cells)?;
                }
            }
            Ok(())
        })
    }

    /// Sets cells by their indices, in order.
    pub fn set_cells(
        &mut self,
        simd: Simd,
        cells: impl ExactSizeIterator<Item = (usize, u8)> + Clone,
    ) -> Result<(), Damage> {
        if self.only().is_some_and(|only| cells.clone().all(|(_, value)| value == only)) {
            return Ok(());
        }
        if cells.len() > FEW_CELLS {
            return self
                .edit_flat(simd, |bytes| cells.for_each(|(cell, value)| bytes[cell] = value));
        }
        self.edit(simd, |planes| {
            let mut written = 0;
            for (cell, value) in cells {
                let old = number_at(planes, cell)?;
                set_number(planes, cell, old, value.into())?;
                written |= old ^ u16::from(value);
            }
            (0..8).filter(|bit| written >> bit & 1 != 0).for_each(|bit| planes[bit].shrink());
            Ok(())
        })
    }

    /// Overwrites eighths.
    pub fn set_eighths<'a>(
        &mut self,
        simd: Simd,
        blocks: impl Iterator<Item = (usize, &'a Block<u8>)> + Clone,
    ) -> Result<(), Damage> {
        self.edit(simd, |planes| {
            for (bit, plane) in (0..).zip(planes) {
                let [mut old, mut new]: [BlockBits; 2] = bytemuck::Zeroable::zeroed();
                for (eighth, bytes) in blocks.clone() {
                    simd.pack_bit(bytes.as_chunks().0, bit, &mut new);
                    simd.read_eighth(plane.mask(&Borrow::new())?, eighth, &mut old);
                    if new != old {
                        simd.write_eighth(&new, eighth, plane.mask_mut()?);
                    }
                }
                plane.shrink();
            }
            Ok(())
        })
    }

    /// Lets `edit` write to a flat copy, in the order of the cells' indices, and takes that back.
    pub fn edit_flat(&mut self, simd: Simd, edit: impl FnOnce(&mut [u8])) -> Result<(), Damage> {
        let mut rows: Box<Rows<u8>> = bytemuck::zeroed_box();
        if self.only() != Some(0) {
            self.copy_slabs(simd, 0, &mut *rows)?;
        }
        edit(rows.as_flattened_mut());
        self.edit(simd, |planes| refill(simd, planes, &*rows))
    }

    pub(crate) fn planes(&self, simd: Simd) -> Result<Cow<'_, BytePlanes>, Damage> {
        Ok(match &self.0 {
            Form::Uniform(value) => Cow::Owned(uniform_planes(*value)),
            Form::Planes(planes) => Cow::Borrowed(&**planes),
            Form::Flat(flat) => Cow::Owned(flat.planes(|flat| convert(simd, flat))?),
        })
    }

    /// The planes that are there without converting anything.
    pub(crate) fn own_planes(&self) -> &[Plane] {
        if let Form::Planes(planes) = &self.0 { &**planes } else { &[] }
    }

    /// Every part that is in a file.
    pub(crate) fn slots(&self) -> impl Iterator<Item = &Slot> {
        let flat = if let Form::Flat(flat) = &self.0 { Some(&flat.slot) } else { None };
        distinct(self.own_planes()).filter_map(Plane::slot).chain(flat)
    }

    /// Replaces what is stored by a checked copy, fresh from the file.
    pub fn copy_in(&mut self, simd: Simd) -> Result<(), Damage> {
        if let Form::Flat(flat) = &self.0 {
            *self = convert(simd, flat)?.into();
        }
        self.edit(simd, |planes| replace_each(planes, Plane::copy_in))
    }

    /// All or nothing. They stay the same bytes if no plane is replaced.
    fn edit(
        &mut self,
        simd: Simd,
        edit: impl FnOnce(&mut BytePlanes) -> Result<(), Damage>,
    ) -> Result<(), Damage> {
        let old = self.planes(simd)?;
        let mut new = BytePlanes::clone(&old);
        edit(&mut new)?;
        if !are_same(&*old, &new) {
            *self = new.into();
        }
        Ok(())
    }
}

/// A pattern that reads none of the uniform planes.
fn narrowed(pattern: &Pattern, planes: &BytePlanes) -> Pattern {
    let (bits, values) = uniform_bits(planes);
    pattern.given(bits.into(), values.into())
}

/// One eighth of each plane that is `wanted`.
fn read_eighths(
    simd: Simd,
    planes: &BytePlanes,
    eighth: usize,
    wanted: impl Fn(usize) -> bool,
) -> Result<[BlockBits; 8], Damage> {
    let borrow = Borrow::new();
    let mut parts = [[[0; SIDE]; _]; 8];
    for (bit, part) in parts.iter_mut().enumerate().filter(|it| wanted(it.0)) {
        simd.read_eighth(planes[bit].mask(&borrow)?, eighth, part);
    }
    Ok(parts)
}

/// The bits that any of the bytes has, and those that all have.
pub(super) fn any_and_all(simd: Simd, bytes: &[u8]) -> (u8, u8) {
    simd.widened(
        #[inline(always)]
        || bytes.iter().fold((0, !0), |(any, all), byte| (any | byte, all & byte)),
    )
}

/// Gives the planes the bits of flat bytes.
fn refill(simd: Simd, planes: &mut BytePlanes, rows: &[Row<u8>]) -> Result<(), Damage> {
    let (any, all) = any_and_all(simd, rows.as_flattened());
    let mut packed = MaskBuf::dirty();
    for (bit, plane) in (0..).zip(planes) {
        if (any ^ all) >> bit & 1 == 0 {
            *plane = Plane::Uniform(all >> bit & 1 != 0);
        } else {
            simd.pack_bit(rows, bit, packed.slabs_mut());
            plane.blend(simd, &packed, uniform_mask(true))?;
        }
    }
    Ok(())
}

fn convert(simd: Simd, flat: &Flat<BytePlanes>) -> Result<BytePlanes, Damage> {
    let mut planes = uniform_planes(0);
    refill(simd, &mut planes, bytemuck::cast_slice(&flat.slot.read()?))?;
    Ok(planes)
}
