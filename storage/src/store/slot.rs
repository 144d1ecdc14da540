//! One stored part of a leaf: a plane, its side masks or its attachments.

use std::fmt::Display;
use std::sync::{Arc, OnceLock};

use smallvec::SmallVec;
use voxherd_kernels::PackedSides;

use super::pages::{Extent, PAGE, Pages, Run};
use super::{Borrow, Disk, Mapped, NoBorrows, Part};
use crate::{Damage, LeafId, attachments};

/// The most bytes of slots that are read together.
const MAX_READ: usize = 1 << 20;

/// A part of a leaf in the file. Its pages are reused only after this is dropped, so whatever
/// refers to it, be it the last commit or a reader's snapshot, keeps them.
pub(crate) struct Slot {
    pub(super) place: Place,
    pub(super) leaf: LeafId,
    pub(crate) role: Role,
    checked: OnceLock<Checked>,
}

/// What a slot holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Nodes,
    Light,
    Param2,
    Sides,
    /// Side masks of format 1.
    FlatSides,
    Attachments,
}

/// Where a slot's bytes are.
pub(super) enum Place {
    /// In pages of their own.
    Own(Run),
    /// In a page with other small parts, which were all written together. It is free once all of
    /// them are dropped.
    Shared { page: Arc<Run>, at: u16, len: u16, crc: u32 },
}

/// A slot's words, which have passed their checks.
pub(crate) enum Checked {
    Mapped(Mapped),
    Copied(Box<[u32]>),
}

impl Place {
    pub(super) fn run(&self) -> &Run {
        match self {
            Place::Own(run) => run,
            Place::Shared { page, .. } => page,
        }
    }

    /// With where in its first page it starts.
    pub(super) fn extent(&self) -> (Extent, u16) {
        match *self {
            Place::Own(ref run) => (run.extent, 0),
            Place::Shared { ref page, at, len, crc } => {
                (Extent { page: page.extent.page, len: len.into(), crc }, at)
            }
        }
    }

    fn offset(&self) -> u64 {
        let (extent, at) = self.extent();
        extent.page * PAGE + u64::from(at)
    }
}

impl Slot {
    pub(super) fn new(place: Place, leaf: LeafId, role: Role) -> Slot {
        Slot { place, leaf, role, checked: OnceLock::new() }
    }

    /// The words in place. The first use reads them with a system call, which fails with an error
    /// where a mapping would raise SIGBUS, and compares the checksum.
    #[inline]
    pub(crate) fn checked(&self) -> Result<&Checked, Damage> {
        match self.checked.get() {
            Some(checked) => Ok(checked),
            None => self.check(),
        }
    }

    /// As [`Slot::checked`], all at once.
    #[inline]
    pub(crate) fn words<'a>(&'a self, borrow: &'a Borrow) -> Result<&'a [u32], Damage> {
        Ok(match self.checked()? {
            Checked::Mapped(mapped) => mapped.words(borrow),
            Checked::Copied(words) => words,
        })
    }

    #[cold]
    fn check(&self) -> Result<&Checked, Damage> {
        let (extent, _) = self.place.extent();
        let len = (extent.len as usize).next_multiple_of(size_of::<u32>());
        let checked = match self.disk().map(self.place.offset(), len) {
            Some(mapped) if self.is_sound_plane(&mapped) => Checked::Mapped(mapped),
            // Reading a copy also says what is wrong.
            Some(mapped) => self.read().map(|_| Checked::Mapped(mapped))?,
            None => Checked::Copied(self.read()?.into()),
        };
        Ok(self.checked.get_or_init(|| checked))
    }

    /// Checks in place, which spares a copy and a page fault.
    fn is_sound_plane(&self, mapped: &Mapped) -> bool {
        let (extent, _) = self.place.extent();
        matches!(self.role, Role::Nodes | Role::Light | Role::Param2)
            && mapped.populate()
            && crc32fast::hash(bytemuck::cast_slice(mapped.words(&Borrow::new()))) == extent.crc
    }

    /// A checked copy of the words, fresh from the file.
    pub(crate) fn read(&self) -> Result<Vec<u32>, Damage> {
        let (extent, _) = self.place.extent();
        self.pages().check_length(extent).map_err(|cause| self.damage(cause))?;
        let len = extent.len as usize;
        let mut words = vec![0; len.div_ceil(size_of::<u32>())];
        self.read_into(&mut bytemuck::cast_slice_mut(&mut words)[..len])?;
        match self.fault_in(&words) {
            Some(fault) => Err(self.damage(fault)),
            None => Ok(words),
        }
    }

    /// A checksum cannot show that the writer kept to the format.
    fn fault_in(&self, words: &[u32]) -> Option<&'static str> {
        let len = self.place.extent().0.len as usize;
        match self.role {
            Role::Sides if words.is_empty() || !PackedSides(words).is_sound() => {
                Some("the rows are not valid")
            }
            Role::Attachments if !attachments::is_sound(&bytemuck::cast_slice(words)[..len]) => {
                Some("the list is not valid")
            }
            _ => None,
        }
    }

    /// Checks slots afresh, with one read for those that lie together, and shows `each` their words.
    /// `None` if that cannot be done; [`Slot::read`] then says why.
    pub(crate) fn read_together<'a>(
        slots: impl Iterator<Item = &'a Slot>,
        buffer: &mut Vec<u32>,
        mut each: impl FnMut(&'a Slot, &[u32]),
    ) -> Option<()> {
        let len = |slot: &Slot| slot.place.extent().0.len as usize;
        let mut slots = SmallVec::<[_; 16]>::from_iter(slots.map(|it| (it.place.offset(), it)));
        slots.sort_unstable_by_key(|it| it.0);
        let are_near = |a: &(u64, &Slot), b: &(u64, &Slot)| {
            Arc::ptr_eq(a.1.pages(), b.1.pages()) && b.0 <= a.0 + len(a.1) as u64 + PAGE
        };
        for run in slots.chunk_by(are_near) {
            let (start, first) = run[0];
            let end = run.iter().map(|&(offset, slot)| offset + len(slot) as u64).max()?;
            let bytes = usize::try_from(end - start).ok().filter(|&it| it <= MAX_READ)?;
            buffer.resize(buffer.len().max(bytes.div_ceil(4)), 0);
            let read = &mut bytemuck::cast_slice_mut(buffer)[..bytes];
            first.disk().read(Part::Leaves, start, read).ok()?;
            for &(offset, slot) in run {
                let words = &buffer[(offset - start) as usize / 4..][..len(slot).div_ceil(4)];
                let crc = crc32fast::hash(&bytemuck::cast_slice(words)[..len(slot)]);
                (crc == slot.place.extent().0.crc && slot.fault_in(words).is_none())
                    .then_some(())?;
                each(slot, words);
            }
        }
        Some(())
    }

    /// Fills `bytes`, which are as long as the slot, and compares their checksum.
    pub(crate) fn read_into(&self, bytes: &mut [u8]) -> Result<(), Damage> {
        let read = self.pages().read_into(self.place.offset(), self.place.extent().0.crc, bytes);
        read.map_err(|cause| self.damage(cause))
    }

    /// Something is wrong with this part.
    pub(crate) fn damage(&self, cause: impl Display) -> Damage {
        let part = match self.role {
            Role::Nodes => "nodes",
            Role::Light => "light",
            Role::Param2 => "param2",
            Role::Sides | Role::FlatSides => "side masks",
            Role::Attachments => "attachments",
        };
        Damage { leaf: self.leaf, cause: format!("in its {part}, {cause}") }
    }

    pub(super) fn pages(&self) -> &Arc<Pages> {
        &self.place.run().pages
    }

    fn disk(&self) -> &dyn Disk {
        &*self.pages().disk
    }

    pub(crate) fn is_mapped(&self) -> bool {
        matches!(self.checked.get(), Some(Checked::Mapped(_)))
    }

    pub(crate) fn release(&self, quiet: &NoBorrows) {
        if let Some(Checked::Mapped(mapped)) = self.checked.get() {
            mapped.release(quiet);
        }
    }
}

impl Checked {
    #[inline(always)]
    pub(crate) fn word(&self, index: usize) -> u32 {
        match self {
            Checked::Mapped(mapped) => mapped.word(index),
            Checked::Copied(words) => words[index],
        }
    }
}
