//! One stored part of a leaf, and moving a leaf's parts from the heap to slots.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use voxherd_kernels::{Row, Simd};

use super::pages::{Pages, Run};
use super::{Disk, Mapped, StoreError};
use crate::blob::Blob;
use crate::{Damage, Leaf, LeafId, Plane, attachments};

/// The parts of a leaf, in the order of [`Leaf::parts`].
const PART_NAMES: [&str; 5] = ["nodes", "light", "param2", "side masks", "attachments"];
const NODES: usize = 0;
const ATTACHMENTS: usize = 4;

/// Where one part of a leaf is.
pub(crate) enum Form<'a> {
    /// It is one value, or nothing, and needs no slot.
    Uniform(&'a [u8]),
    Heap(&'a [u8]),
    Stored(&'a Arc<Slot>),
}

/// A part of a leaf in the file. Its pages are reused only after this is dropped, so whatever
/// refers to it, be it the last commit or a reader's snapshot, keeps them.
pub(crate) struct Slot {
    pub(super) run: Run,
    leaf: LeafId,
    part: u8,
    promise: Promise,
    checked: OnceLock<Checked>,
}

/// What the code that uses a part relies on. A checksum cannot show that its writer kept to it.
enum Promise {
    /// Any bytes will do, or this process wrote them.
    None,
    /// Nodes, all of which are in this summary.
    Nodes(Box<[u16]>),
    Attachments,
}

enum Checked {
    Mapped(Mapped),
    Copied(Box<[u32]>),
}

impl Slot {
    /// A slot that was in the store when it was opened.
    pub(super) fn found(run: Run, leaf: LeafId, part: usize, summary: &[u16]) -> Arc<Slot> {
        let promise = match part {
            NODES => Promise::Nodes(summary.into()),
            ATTACHMENTS => Promise::Attachments,
            _ => Promise::None,
        };
        Slot::new(run, leaf, part, promise)
    }

    fn new(run: Run, leaf: LeafId, part: usize, promise: Promise) -> Arc<Slot> {
        Arc::new(Slot { run, leaf, part: part as u8, promise, checked: OnceLock::new() })
    }

    /// The bytes in place. The first use reads them with a system call, which fails with an error
    /// where a mapping would raise SIGBUS, and compares the checksum.
    #[inline]
    pub(crate) fn bytes(&self) -> Result<&[u8], Damage> {
        Ok(match self.checked.get().map_or_else(|| self.check(), Ok)? {
            Checked::Mapped(mapped) => mapped.bytes(),
            Checked::Copied(words) => bytemuck::cast_slice(words),
        })
    }

    #[cold]
    fn check(&self) -> Result<&Checked, Damage> {
        let (bytes, pages) = (self.read()?, &self.run.pages);
        let mapped = pages.disk.map(pages.offset(self.run.extent, 0), bytes.len());
        let copied = || Checked::Copied(bytemuck::pod_collect_to_vec(&bytes).into());
        Ok(self.checked.get_or_init(|| mapped.map_or_else(copied, Checked::Mapped)))
    }

    /// A checked copy of the bytes, fresh from the file.
    pub(crate) fn read(&self) -> Result<Vec<u8>, Damage> {
        let bytes = self.run.pages.read(self.run.extent, 0);
        bytes.and_then(|bytes| self.promise.check(&bytes).map(|()| bytes)).map_err(|cause| Damage {
            leaf: self.leaf,
            cause: format!("in its {}, {cause}", PART_NAMES[usize::from(self.part)]),
        })
    }

    pub(crate) fn disk(&self) -> &dyn Disk {
        &*self.run.pages.disk
    }

    pub(crate) fn release(&self) {
        if let Some(Checked::Mapped(mapped)) = self.checked.get() {
            mapped.release();
        }
    }
}

impl Promise {
    fn check(&self, bytes: &[u8]) -> Result<(), String> {
        match self {
            Promise::Nodes(summary) => {
                let rows = bytemuck::try_cast_slice::<u8, Row<u16>>(bytes).map_or_else(
                    |_| Cow::Owned(bytemuck::pod_collect_to_vec(bytes)),
                    Cow::Borrowed,
                );
                let ids =
                    Simd::detect().unwrap_or_else(|_| Simd::available()[0]).distinct_ids(&rows);
                match ids.iter().find(|id| summary.binary_search(id).is_err()) {
                    Some(id) => Err(format!("node id {id} is not one that the directory lists")),
                    None => Ok(()),
                }
            }
            Promise::Attachments if !attachments::is_sound(bytes) => {
                Err("the list makes no sense".to_owned())
            }
            _ => Ok(()),
        }
    }
}

/// Writes leaves to free slots, from any thread. Only a commit makes them part of the store.
#[derive(Clone)]
pub struct LeafWriter(pub(super) Arc<Pages>);

impl LeafWriter {
    /// A writer to an empty disk that is no store, for changes that will never be committed.
    pub fn scratch(disk: Arc<dyn Disk>) -> Result<LeafWriter, StoreError> {
        let [_, leaves] = Pages::of(&disk);
        leaves.allow_writes(0, std::iter::empty())?;
        Ok(LeafWriter(leaves))
    }

    /// Fails if the store is read-only because a sync failed.
    pub fn check_sound(&self) -> Result<(), StoreError> {
        self.0.check_sound()
    }

    /// The same leaf with nothing on the heap.
    pub fn spill(&self, id: LeafId, leaf: &Arc<Leaf>) -> Result<Arc<Leaf>, StoreError> {
        self.write(id, leaf, |_| true)
    }

    /// The same leaf with every part in a slot of this file that no other leaf has.
    pub(super) fn store(&self, id: LeafId, leaf: &Arc<Leaf>) -> Result<Arc<Leaf>, StoreError> {
        self.write(id, leaf, |(part, slot)| {
            Arc::ptr_eq(&slot.run.pages, &self.0)
                && (slot.leaf, usize::from(slot.part)) == (id, part)
        })
    }

    fn write(
        &self,
        id: LeafId,
        leaf: &Arc<Leaf>,
        may_keep: impl Fn((usize, &Slot)) -> bool,
    ) -> Result<Arc<Leaf>, StoreError> {
        let mut stored = Arc::clone(leaf);
        for (part, form) in leaf.parts().into_iter().enumerate() {
            let run = match form {
                Form::Heap(bytes) => self.0.write(bytes)?,
                Form::Stored(slot) if !may_keep((part, slot)) => self.0.write(&slot.read()?)?,
                _ => continue,
            };
            set_part(Arc::make_mut(&mut stored), part, Slot::new(run, id, part, Promise::None));
        }
        Ok(stored)
    }
}

pub(super) fn set_part(leaf: &mut Leaf, part: usize, slot: Arc<Slot>) {
    match part {
        NODES => leaf.set_ids(Plane::stored(slot), leaf.summary().to_vec()),
        1 => leaf.light = Plane::stored(slot),
        2 => leaf.param2 = Plane::stored(slot),
        3 => leaf.sides = Blob::Stored(slot),
        _ => leaf.attachments = Blob::Stored(slot),
    }
}
