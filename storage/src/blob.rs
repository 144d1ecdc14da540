//! Bytes of a leaf that are replaced whole: its side masks, and its attachments.

use std::borrow::Cow;
use std::sync::Arc;

use crate::Damage;
use crate::store::{Form, Slot};

#[derive(Clone)]
pub(crate) enum Blob {
    Empty,
    /// Words, so that masks are aligned.
    Heap(Arc<Box<[u32]>>),
    Stored(Arc<Slot>),
}

impl Blob {
    pub(crate) fn from_words(words: Box<[u32]>) -> Blob {
        if words.is_empty() { Blob::Empty } else { Blob::Heap(Arc::new(words)) }
    }

    /// The bytes in place.
    pub(crate) fn bytes(&self) -> Result<&[u8], Damage> {
        match self.form() {
            Form::Uniform(bytes) | Form::Heap(bytes) => Ok(bytes),
            Form::Stored(slot) => slot.bytes(),
        }
    }

    /// The bytes, without keeping stored ones in memory.
    pub(crate) fn read(&self) -> Result<Cow<'_, [u8]>, Damage> {
        match self {
            Blob::Stored(slot) => slot.read().map(Cow::Owned),
            _ => self.bytes().map(Cow::Borrowed),
        }
    }

    pub(crate) fn is_same(&self, other: &Blob) -> bool {
        match (self, other) {
            (Blob::Empty, Blob::Empty) => true,
            (Blob::Heap(a), Blob::Heap(b)) => Arc::ptr_eq(a, b),
            (Blob::Stored(a), Blob::Stored(b)) => Arc::ptr_eq(a, b),
            _ => false,
        }
    }

    pub(crate) fn form(&self) -> Form<'_> {
        match self {
            Blob::Empty => Form::Uniform(&[]),
            Blob::Heap(words) => Form::Heap(bytemuck::cast_slice(words)),
            Blob::Stored(slot) => Form::Stored(slot),
        }
    }
}
