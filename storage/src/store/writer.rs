//! Moves leaves from the heap to free pages.

use std::sync::Arc;

use voxherd_kernels::Simd;

use super::pages::{Extent, PAGE, Pages, Run};
use super::slot::Place;
use super::{Disk, Role, Slot, StoreError};
use crate::leaf::nodes::{self, Coded};
use crate::leaf::{Blob, Plane, bytes, replace_each};
use crate::{Bytes, Leaf, LeafId};

/// Pages that follow each other are written together, up to this many bytes.
const MAX_WRITE: usize = 1 << 20;

/// Small parts are fitted into this many pages at a time.
const OPEN_PAGES: usize = 8;

/// Writes leaves to free pages, from any thread. Only a commit makes them part of the store.
#[derive(Clone)]
pub struct LeafWriter(pub(super) Arc<Pages>);

/// Which of a leaf's stored parts are written again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rewrite {
    Nothing,
    /// Those that are in another file, of another leaf, or of format 1.
    Foreign,
    /// All, in as few planes as they need.
    Everything,
}

/// One batch of writes. Its slots can be read only after [`Writing::finish`].
struct Writing<'a> {
    pages: &'a Arc<Pages>,
    /// Bytes that wait to be written, and their first page.
    waiting: Vec<u8>,
    first_page: u64,
    /// Pages that small parts share, with their bytes so far.
    open: Vec<(Arc<Run>, Vec<u8>)>,
}

impl LeafWriter {
    /// A writer to an empty disk that is no store, for changes that will never be committed.
    pub fn scratch(disk: Arc<dyn Disk>) -> Result<LeafWriter, StoreError> {
        let [_, leaves] = Pages::of(&disk);
        leaves.allow_writes(0, std::iter::empty())?;
        Ok(LeafWriter(leaves))
    }

    /// Gives back to the system the pages that are mapped of its file. They stay readable.
    pub fn release_pages(&self) {
        super::release(&*self.0.disk);
    }

    /// Fails if the store is read-only because a sync failed.
    pub fn check_sound(&self) -> Result<(), StoreError> {
        self.0.check_sound()
    }

    /// The same leaves with nothing on the heap.
    pub fn spill<'a>(
        &self,
        leaves: impl Iterator<Item = (LeafId, &'a Arc<Leaf>)>,
    ) -> Result<Vec<(LeafId, Arc<Leaf>)>, StoreError> {
        self.write(leaves, Rewrite::Nothing)
    }

    pub(super) fn write<'a>(
        &self,
        leaves: impl Iterator<Item = (LeafId, &'a Arc<Leaf>)>,
        rewrite: Rewrite,
    ) -> Result<Vec<(LeafId, Arc<Leaf>)>, StoreError> {
        let mut writing =
            Writing { pages: &self.0, waiting: Vec::new(), first_page: 0, open: Vec::new() };
        let mut stored = Vec::new();
        for (id, leaf) in leaves {
            let mut leaf = Arc::clone(leaf);
            if rewrite == Rewrite::Everything {
                let mut copy = leaf.copied(Simd::any())?;
                copy.nodes.shrink(Simd::any())?;
                leaf = Arc::new(copy);
            } else if rewrite == Rewrite::Foreign {
                self.take_over(id, &mut leaf)?;
            }
            if leaf.heap_bytes() > 0 {
                writing.leaf(id, Arc::make_mut(&mut leaf))?;
            }
            stored.push((id, leaf));
        }
        writing.finish()?;
        Ok(stored)
    }

    /// Brings to the heap what this file cannot keep as it is.
    fn take_over(&self, id: LeafId, leaf: &mut Arc<Leaf>) -> Result<(), StoreError> {
        let simd = Simd::any();
        let is_own = |slot: &Slot| Arc::ptr_eq(slot.pages(), &self.0) && slot.leaf == id;
        let is_in_its_role = |bytes: &Bytes, role| bytes.slots().all(|slot| slot.role == role);
        if !(leaf.slots().all(is_own)
            && is_in_its_role(&leaf.light, Role::Light)
            && is_in_its_role(&leaf.param2, Role::Param2))
        {
            *leaf = Arc::new(leaf.copied(simd)?);
            return Ok(());
        }
        // A part of format 1 that is damaged stays as it is, and is reported to whoever reads it.
        if matches!(leaf.nodes.0, nodes::Form::Flat(_)) {
            let _ = Arc::make_mut(leaf).nodes.copy_in(simd);
        }
        if matches!(leaf.light.0, bytes::Form::Flat(_)) {
            let _ = Arc::make_mut(leaf).light.copy_in(simd);
        }
        if matches!(leaf.param2.0, bytes::Form::Flat(_)) {
            let _ = Arc::make_mut(leaf).param2.copy_in(simd);
        }
        if leaf.sides.is_flat() {
            let _ = Arc::make_mut(leaf).sides.copy_in();
        }
        Ok(())
    }
}

impl Writing<'_> {
    fn leaf(&mut self, id: LeafId, leaf: &mut Leaf) -> Result<(), StoreError> {
        let is_on_heap =
            |planes: &[Plane]| planes.iter().any(|plane| matches!(plane, Plane::Heap(_)));
        if let nodes::Form::Coded(coded) = &mut leaf.nodes.0
            && is_on_heap(&coded.planes)
        {
            self.planes(id, Role::Nodes, &mut Arc::<Coded>::make_mut(coded).planes)?;
        }
        for (bytes, role) in [(&mut leaf.light, Role::Light), (&mut leaf.param2, Role::Param2)] {
            if let bytes::Form::Planes(planes) = &mut bytes.0
                && is_on_heap(&**planes)
            {
                self.planes(id, role, &mut Arc::make_mut(planes)[..])?;
            }
        }
        for (blob, role) in
            [(&mut leaf.sides.0, Role::Sides), (&mut leaf.attachments, Role::Attachments)]
        {
            if let Blob::Heap(words) = blob {
                let place = self.part(bytemuck::cast_slice(words))?;
                *blob = Blob::Stored(Arc::new(Slot::new(place, id, role)));
            }
        }
        Ok(())
    }

    fn planes(&mut self, id: LeafId, role: Role, planes: &mut [Plane]) -> Result<(), StoreError> {
        replace_each(planes, |plane| {
            if let Plane::Heap(mask) = plane {
                let place = self.part(bytemuck::bytes_of(&**mask))?;
                *plane = Plane::Stored(Arc::new(Slot::new(place, id, role)));
            }
            Ok(())
        })
    }

    fn part(&mut self, bytes: &[u8]) -> Result<Place, StoreError> {
        if bytes.len() >= PAGE as usize {
            let run = self.pages.take_for(bytes)?;
            self.put(run.extent.page, bytes)?;
            return Ok(Place::Own(run));
        }
        let index = self.page_with_room(bytes.len())?;
        let (page, so_far) = &mut self.open[index];
        let at = so_far.len() as u16;
        so_far.extend(bytes);
        Ok(Place::Shared {
            page: Arc::clone(page),
            at,
            len: bytes.len() as u16,
            crc: crc32fast::hash(bytes),
        })
    }

    /// The fullest of the open pages that has room; or a new one, in place of the fullest of all.
    fn page_with_room(&mut self, len: usize) -> Result<usize, StoreError> {
        self.open.sort_by_key(|(_, bytes)| std::cmp::Reverse(bytes.len()));
        if let Some(index) = self.open.iter().position(|it| it.1.len() + len <= PAGE as usize) {
            return Ok(index);
        }
        if self.open.len() == OPEN_PAGES {
            let (page, bytes) = self.open.remove(0);
            self.put(page.extent.page, &bytes)?;
        }
        let page = self.pages.take(Extent { page: 0, len: PAGE as u32, crc: 0 })?;
        self.open.push((Arc::new(page), Vec::new()));
        Ok(self.open.len() - 1)
    }

    fn put(&mut self, page: u64, bytes: &[u8]) -> Result<(), StoreError> {
        let pages = (self.waiting.len() as u64).div_ceil(PAGE);
        if page != self.first_page + pages || self.waiting.len() + bytes.len() > MAX_WRITE {
            self.flush()?;
            self.first_page = page;
        }
        if bytes.len() > MAX_WRITE {
            return self.pages.write_taken(page, bytes);
        }
        self.waiting.resize(self.waiting.len().next_multiple_of(PAGE as usize), 0);
        self.waiting.extend(bytes);
        Ok(())
    }

    fn flush(&mut self) -> Result<(), StoreError> {
        if !self.waiting.is_empty() {
            self.pages.write_taken(self.first_page, &self.waiting)?;
            self.waiting.clear();
        }
        Ok(())
    }

    fn finish(mut self) -> Result<(), StoreError> {
        for (page, bytes) in std::mem::take(&mut self.open) {
            self.put(page.extent.page, &bytes)?;
        }
        self.flush()
    }
}
