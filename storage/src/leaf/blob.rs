//! Words of a leaf that are replaced whole: its side masks, and its attachments.

use std::borrow::Cow;
use std::sync::Arc;

use crate::Damage;
use crate::store::Slot;

#[derive(Clone, Default)]
pub(crate) enum Blob {
    #[default]
    Empty,
    Heap(Arc<[u32]>),
    Stored(Arc<Slot>),
}

impl Blob {
    pub(crate) fn from_words(words: &[u32]) -> Blob {
        if words.is_empty() { Blob::Empty } else { Blob::Heap(words.into()) }
    }

    /// The words, without keeping stored ones in memory.
    pub(crate) fn read(&self) -> Result<Cow<'_, [u32]>, Damage> {
        match self {
            Blob::Empty => Ok(Cow::Borrowed(&[])),
            Blob::Heap(words) => Ok(Cow::Borrowed(words)),
            Blob::Stored(slot) => slot.read().map(Cow::Owned),
        }
    }

    /// Replaces stored words by a checked copy, fresh from the file.
    pub(crate) fn copy_in(&mut self) -> Result<(), Damage> {
        if let Blob::Stored(slot) = self {
            *self = Blob::from_words(&slot.read()?);
        }
        Ok(())
    }

    /// Two that have the same are equal.
    pub(crate) fn identity(&self) -> usize {
        match self {
            Blob::Empty => 0,
            Blob::Heap(words) => words.as_ptr().addr(),
            Blob::Stored(slot) => Arc::as_ptr(slot).addr(),
        }
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        if let Blob::Heap(words) = self { size_of_val(&**words) } else { 0 }
    }

    pub(crate) fn slot(&self) -> Option<&Slot> {
        if let Blob::Stored(slot) = self { Some(slot) } else { None }
    }
}
