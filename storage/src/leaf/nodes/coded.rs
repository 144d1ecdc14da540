//! A palette with its planes, and reading them.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use smallvec::SmallVec;
use voxherd_kernels::{Mask, MaskBuf, Pattern, Planes, ROWS, Row, Rows, Simd};

use super::palette::{List, Palette};
use crate::Damage;
use crate::leaf::Plane;
use crate::leaf::plane::{number_at, uniform_mask};
use crate::store::Borrow;

/// Up to this many codes, a pass over the planes for each beats unpacking them.
pub(super) const FEW_CODES: usize = 64;

/// Plane `i` holds bit `i` of each cell's code. One node needs no plane.
pub(crate) struct Coded {
    pub(crate) palette: Palette,
    pub(crate) planes: SmallVec<[Plane; 4]>,
    /// Whether it is known that no cell has a vacant code. A checksum cannot show that.
    is_checked: AtomicBool,
}

/// The classes of each code's node, with a bit for each class.
pub(super) struct Sorted {
    /// `None` for a vacant code.
    codes: SmallVec<[Option<u8>; 32]>,
    /// The classes that any node is in, and those that all are.
    pub(super) any: u8,
    pub(super) all: u8,
}

impl Sorted {
    #[inline]
    pub(super) fn pattern(&self, class: usize) -> Pattern {
        Pattern::of_answers(self.codes.iter().map(|set| set.map(|set| set >> class & 1 != 0)))
    }
}

impl Clone for Coded {
    fn clone(&self) -> Coded {
        Coded {
            palette: self.palette.clone(),
            planes: self.planes.clone(),
            is_checked: self.is_checked.load(Relaxed).into(),
        }
    }
}

impl Coded {
    /// Every cell's code must be in use.
    pub(crate) fn new(palette: Palette, planes: impl IntoIterator<Item = Plane>) -> Coded {
        Coded { palette, planes: planes.into_iter().collect(), is_checked: true.into() }
    }

    /// From a store's directory. At least one plane must be stored.
    pub(crate) fn found(palette: Palette, planes: impl IntoIterator<Item = Plane>) -> Coded {
        Coded { is_checked: false.into(), ..Coded::new(palette, planes) }
    }

    pub(super) fn uniform(id: u16) -> Coded {
        Coded::new(Palette::new([Some(id)]), [])
    }

    /// The planes in place.
    #[inline]
    pub(super) fn masks<'a>(&'a self, borrow: &'a Borrow) -> Result<Planes<'a>, Damage> {
        let mut planes = Planes::new();
        for plane in &self.planes {
            planes.push(plane.mask(borrow)?.slabs());
        }
        if !self.is_checked.load(Relaxed) {
            self.check_codes(&planes, &self.planes)?;
        }
        Ok(planes)
    }

    /// Fails if a plane is damaged, or a cell has a vacant code.
    #[inline]
    pub(super) fn check(&self) -> Result<(), Damage> {
        #[cold]
        fn read(coded: &Coded) -> Result<(), Damage> {
            coded.masks(&Borrow::new()).map(drop)
        }
        if self.is_checked.load(Relaxed) { Ok(()) } else { read(self) }
    }

    /// The same with the stored planes replaced by checked copies.
    pub(crate) fn copied_by(
        &self,
        copy_in: impl FnMut(&mut Plane) -> Result<(), Damage>,
    ) -> Result<Coded, Damage> {
        let mut copy = Coded::new(self.palette.clone(), self.planes.clone());
        copy.planes.iter_mut().try_for_each(copy_in)?;
        if !self.is_checked.load(Relaxed) {
            copy.check_codes(&copy.masks(&Borrow::new())?, &self.planes)?;
        }
        Ok(copy)
    }

    /// `stored` says whose damage it would be.
    #[cold]
    fn check_codes(&self, planes: &Planes<'_>, stored: &[Plane]) -> Result<(), Damage> {
        let entries = self.palette.entries().iter();
        let vacant = Pattern::of_answers(entries.map(|id| Some(id.is_none())));
        if Simd::any().any_matching(planes, &vacant, uniform_mask(true).slabs())
            && let Some(slot) = stored.iter().find_map(Plane::slot)
        {
            return Err(slot.damage("a cell has a code that the palette lacks"));
        }
        self.is_checked.store(true, Relaxed);
        Ok(())
    }

    #[inline]
    pub(super) fn get(&self, cell: usize) -> Result<u16, Damage> {
        self.check()?;
        Ok(self.palette.entries()[usize::from(number_at(&self.planes, cell)?)].unwrap_or(0))
    }

    /// The codes whose node is `wanted`.
    #[inline]
    pub(super) fn pattern(&self, wanted: impl Fn(u16) -> bool) -> Pattern {
        Pattern::of_answers(self.palette.entries().iter().map(|id| id.map(&wanted)))
    }

    #[inline]
    pub(super) fn sort(&self, classes_of: impl Fn(u16) -> u8) -> Sorted {
        let entries = self.palette.entries();
        let mut sorted =
            Sorted { codes: SmallVec::from_elem(None, entries.len()), any: 0, all: !0 };
        for (code, id) in sorted.codes.iter_mut().zip(entries) {
            if let Some(id) = *id {
                let set = classes_of(id);
                *code = Some(set);
                sorted.any |= set;
                sorted.all &= set;
            }
        }
        sorted
    }

    /// Keeps those of `cells` whose code matches. Returns `false` only if none is left.
    pub(super) fn keep(
        &self,
        simd: Simd,
        pattern: &Pattern,
        cells: &mut Mask,
    ) -> Result<bool, Damage> {
        match pattern.answer() {
            Some(true) => Ok(true),
            Some(false) => {
                *cells = Mask::EMPTY;
                Ok(false)
            }
            None => {
                Ok(simd.keep_matching(&self.masks(&Borrow::new())?, pattern, cells.slabs_mut()))
            }
        }
    }

    /// Each code's node, and 0 for a vacant one.
    pub(super) fn values(&self) -> List<u16> {
        self.palette.entries().iter().map(|id| id.unwrap_or(0)).collect()
    }

    /// How many of `cells` have each code.
    pub(super) fn count_codes(&self, simd: Simd, cells: &Mask) -> Result<List<u32>, Damage> {
        let borrow = Borrow::new();
        let planes = self.masks(&borrow)?;
        let mut counts = List::from_elem(0, self.palette.entries().len());
        if counts.len() > FEW_CODES {
            let mut codes: Box<Rows<u16>> = bytemuck::zeroed_box();
            simd.unpack_ids(
                &planes,
                &Vec::from_iter((0..=u16::MAX).take(counts.len())),
                &mut *codes,
            );
            count_flat(&codes, cells, &mut counts);
            return Ok(counts);
        }
        let mut used = self.palette.used().map(|(code, _)| code);
        let first = usize::from(used.next().unwrap_or(0));
        counts[first] = simd.count_cells(cells) as u32;
        let mut matching = MaskBuf::dirty();
        for code in used {
            *matching = *cells;
            simd.keep_matching(
                &planes,
                &Pattern::of_code(code, planes.len()),
                matching.slabs_mut(),
            );
            let count = simd.count_cells(&matching) as u32;
            counts[usize::from(code)] = count;
            counts[first] -= count;
        }
        Ok(counts)
    }

    /// The planes that give each cell a new code, for `planes` bits. `pairs` has old codes in rising
    /// order, each with its new one; a cell with another code gets any. Where no pair changes a bit,
    /// its plane is the old one.
    pub(super) fn recoded(
        &self,
        simd: Simd,
        pairs: &[(u16, u16)],
        planes: usize,
    ) -> Result<List<Plane>, Damage> {
        let mut changed = 0;
        let mut any = 0;
        let mut all = !0;
        for &(old, new) in pairs {
            changed |= old ^ new;
            any |= new;
            all &= new;
        }
        let plane = |bit: usize| match self.planes.get(bit) {
            Some(plane) if changed >> bit & 1 == 0 => Some(plane.clone()),
            _ if (any & !all) >> bit & 1 == 0 => Some(Plane::Uniform(any >> bit & 1 != 0)),
            _ => None,
        };
        let known = List::from_iter((0..planes).map(plane));
        let missing = (0..planes).filter(|&bit| known[bit].is_none());
        let mut made = List::from_iter(missing.map(|bit| (bit, MaskBuf::dirty())));
        if !made.is_empty() {
            let out = made.iter_mut().map(|(bit, mask)| (*bit, &mut mask.slabs_mut()[..]));
            simd.recode(&self.masks(&Borrow::new())?, pairs, &mut List::from_iter(out));
        }
        let mut made = made.into_iter().map(|(_, mask)| Plane::Heap(mask));
        Ok(known.into_iter().filter_map(|plane| plane.or_else(|| made.next())).collect())
    }
}

fn count_flat(codes: &[Row<u16>; ROWS], cells: &Mask, counts: &mut [u32]) {
    for (codes, &row) in codes.iter().zip(&cells.0).filter(|(_, row)| **row != 0) {
        for (x, &code) in codes.iter().enumerate() {
            counts[usize::from(code)] += row >> x & 1;
        }
    }
}
