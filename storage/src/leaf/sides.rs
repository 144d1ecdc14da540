//! A leaf's side masks, packed.

use voxherd_kernels::{CELLS, Mask, PackedSides, SIDE};

use super::Blob;
use crate::Damage;
use crate::store::{Borrow, Role};

/// The exposed faces of a leaf's cells. Cheap to clone.
#[derive(Clone, Default)]
pub struct Sides(pub(crate) Blob);

impl Sides {
    /// A copy of these.
    pub fn new(sides: PackedSides<'_>) -> Sides {
        Sides(Blob::from_words(sides.0))
    }

    /// Whether no face is exposed.
    pub fn is_empty(&self) -> bool {
        matches!(self.0, Blob::Empty)
    }

    /// Tells these masks from all others that exist at the same time, unless they are equal.
    pub fn identity(&self) -> usize {
        self.0.identity()
    }

    /// Lets `read` see the masks in place.
    pub fn read<R>(&self, read: impl FnOnce(PackedSides<'_>) -> R) -> Result<R, Damage> {
        let borrow = Borrow::new();
        Ok(match &self.0 {
            Blob::Empty => read(PackedSides(&[])),
            Blob::Heap(words) => read(PackedSides(words)),
            Blob::Stored(slot) if self.is_flat() => read(PackedSides(&pack(slot.words(&borrow)?))),
            Blob::Stored(slot) => read(PackedSides(slot.words(&borrow)?)),
        })
    }

    /// A bit for each exposed face of the cell with this index.
    #[inline]
    pub fn get(&self, cell: usize) -> Result<u8, Damage> {
        Ok(match &self.0 {
            Blob::Empty => 0,
            Blob::Heap(words) => PackedSides::faces_of(cell, |word| words[word]),
            Blob::Stored(slot) if self.is_flat() => {
                let words = slot.checked()?;
                let bit =
                    |face: usize| words.word((face * CELLS + cell) / SIDE) >> (cell % SIDE) & 1;
                (0..6).rev().fold(0, |faces, face| faces << 1 | bit(face) as u8)
            }
            Blob::Stored(slot) => {
                let words = slot.checked()?;
                PackedSides::faces_of(cell, |word| words.word(word))
            }
        })
    }

    /// Whether they are stored as format 1 has them: six plain masks.
    pub(crate) fn is_flat(&self) -> bool {
        self.0.slot().is_some_and(|slot| slot.role == Role::FlatSides)
    }

    /// Replaces stored masks by a checked copy, fresh from the file.
    pub fn copy_in(&mut self) -> Result<(), Damage> {
        if self.is_flat() {
            self.0 = Blob::from_words(&pack(&self.0.read()?));
        }
        self.0.copy_in()
    }
}

fn pack(flat: &[u32]) -> Vec<u32> {
    PackedSides::pack(bytemuck::from_bytes::<[Mask; 6]>(bytemuck::cast_slice(flat)))
}
