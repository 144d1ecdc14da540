//! One bit for each cell of a leaf. A plane never changes while anything else refers to it.

use std::sync::Arc;

use smallvec::SmallVec;
use voxherd_kernels::{Blended, Mask, MaskBuf, Simd};

use crate::Damage;
use crate::store::{Borrow, Slot};

static UNIFORM: [Mask; 2] = [Mask::EMPTY, Mask::FULL];

/// Cheap to clone.
#[derive(Clone)]
pub(crate) enum Plane {
    Uniform(bool),
    Heap(MaskBuf),
    Stored(Arc<Slot>),
}

/// A mask with every cell, or with none.
pub(super) fn uniform_mask(is_set: bool) -> &'static Mask {
    &UNIFORM[usize::from(is_set)]
}

impl Plane {
    /// The bits in place. A stored plane is checked against its checksum on first use.
    #[inline]
    pub(super) fn mask<'a>(&'a self, borrow: &'a Borrow) -> Result<&'a Mask, Damage> {
        Ok(match self {
            Plane::Uniform(is_set) => uniform_mask(*is_set),
            Plane::Heap(mask) => mask,
            Plane::Stored(slot) => bytemuck::from_bytes(bytemuck::cast_slice(slot.words(borrow)?)),
        })
    }

    /// The bits of one row.
    #[inline(always)]
    pub(super) fn row(&self, row: usize) -> Result<u32, Damage> {
        Ok(match self {
            Plane::Uniform(is_set) => u32::from(*is_set).wrapping_neg(),
            Plane::Heap(mask) => mask.0[row],
            Plane::Stored(slot) => slot.checked()?.word(row),
        })
    }

    /// Takes the bits of `new` in `cells`. It stays the same plane if none differs.
    pub(super) fn blend(&mut self, simd: Simd, new: &Mask, cells: &Mask) -> Result<(), Damage> {
        let mut blended = MaskBuf::dirty();
        let result = simd.blend(self.mask(&Borrow::new())?, new, cells, &mut blended);
        match result {
            Blended::Unchanged => {}
            Blended::Uniform(is_set) => *self = Plane::Uniform(is_set),
            Blended::Mixed => *self = Plane::Heap(blended),
        }
        Ok(())
    }

    /// The bits to write to. They are copied first, unless nothing else refers to them.
    pub(super) fn mask_mut(&mut self) -> Result<&mut Mask, Damage> {
        if !matches!(self, Plane::Heap(_)) {
            let copy = MaskBuf::from(self.mask(&Borrow::new())?);
            *self = Plane::Heap(copy);
        }
        match self {
            Plane::Heap(mask) => Ok(mask),
            _ => unreachable!("the plane was just moved to the heap"),
        }
    }

    /// Gives up the mask if every cell in it has the same bit.
    pub(super) fn shrink(&mut self) {
        if let Plane::Heap(mask) = self {
            let is_set = mask.contains(0);
            if **mask == *uniform_mask(is_set) {
                *self = Plane::Uniform(is_set);
            }
        }
    }

    /// Whether both are known to be equal without reading them.
    pub(super) fn is_same(&self, other: &Plane) -> bool {
        match (self, other) {
            (Plane::Uniform(a), Plane::Uniform(b)) => a == b,
            (Plane::Heap(a), Plane::Heap(b)) => a.is_same(b),
            (Plane::Stored(a), Plane::Stored(b)) => Arc::ptr_eq(a, b),
            _ => false,
        }
    }

    /// Adds to `out` the cells in which two planes differ.
    pub(super) fn add_differences(
        &self,
        simd: Simd,
        other: &Plane,
        out: &mut Mask,
    ) -> Result<(), Damage> {
        if !self.is_same(other) {
            let borrow = Borrow::new();
            simd.add_differences(self.mask(&borrow)?, other.mask(&borrow)?, out);
        }
        Ok(())
    }

    /// Replaces a stored plane by a checked copy, fresh from the file.
    pub(super) fn copy_in(&mut self) -> Result<(), Damage> {
        if let Plane::Stored(slot) = self {
            let mut mask = MaskBuf::dirty();
            slot.read_into(bytemuck::bytes_of_mut(&mut *mask))?;
            *self = Plane::Heap(mask);
        }
        Ok(())
    }

    pub(crate) fn slot(&self) -> Option<&Slot> {
        if let Plane::Stored(slot) = self { Some(slot) } else { None }
    }
}

/// Whether two lists of planes are known to be equal without reading them.
pub(super) fn are_same(a: &[Plane], b: &[Plane]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.is_same(b))
}

/// The number whose bits a cell has in these planes, the lowest first.
#[inline(always)]
pub(super) fn number_at(planes: &[Plane], cell: usize) -> Result<u16, Damage> {
    let row = cell / 32 % 1024;
    let mut number = 0;
    for plane in planes.iter().rev() {
        number = number << 1 | (plane.row(row)? >> (cell % 32) & 1) as u16;
    }
    Ok(number)
}

/// Changes the number that a cell has in these planes.
pub(super) fn set_number(
    planes: &mut [Plane],
    cell: usize,
    old: u16,
    new: u16,
) -> Result<(), Damage> {
    for (bit, plane) in planes.iter_mut().enumerate() {
        if (old ^ new) >> bit & 1 != 0 {
            plane.mask_mut()?.set(cell, new >> bit & 1 != 0);
        }
    }
    Ok(())
}

/// The first of the planes before this one that shares its bits, if it has any of its own.
pub(crate) fn twin_of(planes: &[Plane], index: usize) -> Option<usize> {
    let plane = Some(&planes[index]).filter(|plane| !matches!(plane, Plane::Uniform(_)))?;
    planes[..index].iter().position(|earlier| earlier.is_same(plane))
}

/// The planes without their twins.
pub(super) fn distinct(planes: &[Plane]) -> impl Iterator<Item = &Plane> {
    (0..planes.len()).filter(|&index| twin_of(planes, index).is_none()).map(|index| &planes[index])
}

/// Lets `replace` change each plane. Twins stay twins.
pub(crate) fn replace_each<E>(
    planes: &mut [Plane],
    mut replace: impl FnMut(&mut Plane) -> Result<(), E>,
) -> Result<(), E> {
    let twins = SmallVec::<[_; 16]>::from_iter((0..planes.len()).map(|it| twin_of(planes, it)));
    for (index, twin) in twins.into_iter().enumerate() {
        match twin {
            Some(twin) => planes[index] = planes[twin].clone(),
            None => replace(&mut planes[index])?,
        }
    }
    Ok(())
}

/// Makes twins of the planes on the heap that are equal, as the four of full sunlight are.
pub(super) fn share_equal(planes: &mut [Plane]) {
    for index in 1..planes.len() {
        let Plane::Heap(mask) = &planes[index] else { continue };
        let is_equal = |other: &&Plane| match other {
            Plane::Heap(other) => other.is_same(mask) || **other == **mask,
            _ => false,
        };
        if let Some(twin) = planes[..index].iter().find(is_equal) {
            planes[index] = twin.clone();
        }
    }
}
