//! The directory of leaves. One record, a *shelf*, lists the leaves of a box of 4 x 2 x 4.
//! `docs/store.md` has its bytes.

mod flat;
mod write;

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use smallvec::SmallVec;
use voxherd_kernels::{CELLS, MAX_SIDE_WORDS, Mask};
pub(super) use write::encode;

use super::pages::{Extent, PAGE, Pages, Run};
use super::slot::Place;
use super::{Role, Slot};
use crate::codec::Reader;
use crate::leaf::nodes::{self, Coded, List, MAX_PLANES, Palette};
use crate::leaf::{Blob, Flat, Plane, bytes};
use crate::{Bytes, CellBox, Leaf, LeafId, NodeId, Nodes};

const SHAPE: [i32; 3] = [4, 2, 4];

/// Marks a part that is still stored as format 1 has it.
const FLAT: u8 = 0xff;

/// A plane's number is 0 or 1 if it is uniform. From here on it names an earlier plane of its part.
const FIRST_TWIN: u64 = 2;

/// From here on it is a page.
const FIRST_PAGE: u64 = FIRST_TWIN + MAX_PLANES as u64;

/// Turns the shelves of one store into leaves.
pub(super) struct Shelves {
    pages: Arc<Pages>,
    /// The pages that small parts share.
    shared: HashMap<u64, Arc<Run>>,
}

/// Which format a shelf is in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    Flat,
    Planes,
}

/// Each method gives `None` if the record makes no sense.
struct LeafReader<'a> {
    shelves: &'a mut Shelves,
    reader: Reader<'a>,
    names: usize,
}

/// A shelf is known by its lowest leaf.
pub(super) fn shelf_of(leaf: LeafId) -> LeafId {
    let grid = leaf.grid();
    LeafId::from_grid([0, 1, 2].map(|axis| grid[axis] & -SHAPE[axis])).unwrap_or(leaf)
}

pub(super) fn cells(shelf: LeafId) -> CellBox {
    let last = shelf.corner().offset(SHAPE.map(|leaves| leaves * LeafId::SIZE[0] - 1));
    CellBox::new(shelf.corner(), last)
}

/// Every run of pages that these leaves use, once each.
pub(super) fn extents<'a>(leaves: impl Iterator<Item = &'a Leaf>) -> impl Iterator<Item = Extent> {
    let mut shared = HashSet::default();
    let places = leaves.flat_map(Leaf::slots).map(|slot| &slot.place);
    let is_new = move |place: &&Place| match place {
        Place::Own(_) => true,
        Place::Shared { page, .. } => shared.insert(page.extent.page),
    };
    places.filter(is_new).map(|place| place.run().extent)
}

impl Shelves {
    pub(super) fn new(pages: &Arc<Pages>) -> Shelves {
        Shelves { pages: Arc::clone(pages), shared: HashMap::default() }
    }

    /// The leaves of a record, in a world of this many `names`. The error is the leaf whose entry
    /// makes no sense, if that much can be read.
    pub(super) fn decode(
        &mut self,
        shelf: LeafId,
        format: Format,
        record: &[u8],
        names: usize,
    ) -> Result<Vec<(LeafId, Leaf)>, Option<LeafId>> {
        let mut entries = LeafReader { shelves: self, reader: Reader(record), names };
        let mut leaves = Vec::new();
        while !entries.reader.is_empty() {
            let id =
                if format == Format::Flat { entries.flat_id(shelf) } else { entries.id(shelf) };
            let id = id.ok_or(None)?;
            let leaf =
                if format == Format::Flat { entries.flat_leaf(id) } else { entries.leaf(id) };
            leaves.push((id, leaf.ok_or(Some(id))?));
        }
        Ok(leaves)
    }
}

impl LeafReader<'_> {
    fn id(&mut self, shelf: LeafId) -> Option<LeafId> {
        let place = i32::from(self.reader.get::<u8>()?);
        let step = [place % SHAPE[0], place / SHAPE[0] % SHAPE[1], place / SHAPE[0] / SHAPE[1]];
        let id = LeafId::from_grid([0, 1, 2].map(|axis| shelf.grid()[axis] + step[axis]));
        id.ok().filter(|&id| shelf_of(id) == shelf)
    }

    fn leaf(&mut self, id: LeafId) -> Option<Leaf> {
        let mut leaf = Leaf::filled(NodeId::IGNORE);
        leaf.version = self.reader.number()?;
        [leaf.present, leaf.unfinished] = self.reader.get()?;
        leaf.nodes = self.nodes(id)?;
        leaf.light = self.bytes(id, Role::Light)?;
        leaf.param2 = self.bytes(id, Role::Param2)?;
        leaf.sides.0 = self.blob(id, Role::Sides)?;
        leaf.attachments = self.blob(id, Role::Attachments)?;
        Some(leaf)
    }

    fn nodes(&mut self, id: LeafId) -> Option<Nodes> {
        let planes: u8 = self.reader.get()?;
        if planes == FLAT {
            let slot = self.next_flat_slot(id, Role::Nodes)?;
            return Some(Nodes(nodes::Form::Flat(Flat::new(slot, &self.summary()?))));
        }
        let entry = |_| match self.reader.number()?.checked_sub(1) {
            Some(id) => (id < self.names as u64).then_some(Some(id as u16)),
            None => Some(None),
        };
        let codes = (usize::from(planes) <= MAX_PLANES).then(|| 1 << planes)?;
        let palette = Palette::new((0..codes).map(entry).collect::<Option<List<_>>>()?);
        let mut planes = SmallVec::<[_; 4]>::from_elem(Plane::Uniform(false), planes.into());
        self.planes(id, Role::Nodes, &mut planes)?;
        // A leaf has no more nodes than cells, so a write can always double its palette.
        let is_sound = match palette.summary().len() {
            0 => false,
            1 => planes.is_empty(),
            _ => {
                palette.entries().iter().flatten().count() <= CELLS
                    && planes.iter().any(|it| it.slot().is_some())
            }
        };
        is_sound.then(|| Coded::found(palette, planes).into())
    }

    fn bytes(&mut self, id: LeafId, role: Role) -> Option<Bytes> {
        match self.reader.get::<u8>()? {
            0 => Some(Bytes::uniform(self.reader.get()?)),
            1 => {
                let mut planes = [const { Plane::Uniform(false) }; 8];
                self.planes(id, role, &mut planes)?;
                Some(planes.into())
            }
            FLAT => Some(Bytes(bytes::Form::Flat(Flat::new(self.next_flat_slot(id, role)?, &[])))),
            _ => None,
        }
    }

    fn planes(&mut self, id: LeafId, role: Role, planes: &mut [Plane]) -> Option<()> {
        for index in 0..planes.len() {
            planes[index] = match self.reader.number()? {
                bit @ ..FIRST_TWIN => Plane::Uniform(bit == 1),
                twin @ ..FIRST_PAGE => planes[..index].get((twin - FIRST_TWIN) as usize)?.clone(),
                number => {
                    let page = number - FIRST_PAGE;
                    let extent = Extent { page, len: PAGE as u32, crc: self.reader.get()? };
                    Plane::Stored(Arc::new(Slot::new(Place::Own(self.run(extent)?), id, role)))
                }
            };
        }
        Some(())
    }

    fn blob(&mut self, id: LeafId, role: Role) -> Option<Blob> {
        let place = match self.reader.get::<u8>()? {
            0 => return Some(Blob::Empty),
            1 => {
                let extent = self.extent(role)?;
                Place::Own(self.run(extent)?)
            }
            2 => self.shared_place(role)?,
            FLAT if role == Role::Sides => {
                return Some(Blob::Stored(Arc::new(self.next_flat_slot(id, Role::FlatSides)?)));
            }
            _ => return None,
        };
        Some(Blob::Stored(Arc::new(Slot::new(place, id, role))))
    }

    fn shared_place(&mut self, role: Role) -> Option<Place> {
        let at: u16 = self.reader.get()?;
        let Extent { page, len, crc } = self.extent(role)?;
        if !at.is_multiple_of(4) || u64::from(at) + u64::from(len) > PAGE {
            return None;
        }
        if !self.shelves.shared.contains_key(&page) {
            let run = self.run(Extent { page, len: PAGE as u32, crc: 0 })?;
            self.shelves.shared.insert(page, Arc::new(run));
        }
        Some(Place::Shared {
            page: Arc::clone(&self.shelves.shared[&page]),
            at,
            len: len as u16,
            crc,
        })
    }

    fn extent(&mut self, role: Role) -> Option<Extent> {
        let page = self.reader.number()?;
        let len = u32::try_from(self.reader.number()?).ok()?;
        let fits =
            role != Role::Sides || len.is_multiple_of(4) && len as usize <= 4 * MAX_SIDE_WORDS;
        Some(Extent { page, len, crc: self.reader.get()? }).filter(|_| fits)
    }

    fn run(&self, extent: Extent) -> Option<Run> {
        extent.is_possible().then(|| Run { pages: Arc::clone(&self.shelves.pages), extent })
    }

    /// Node ids in rising order, and one at least.
    fn summary(&mut self) -> Option<Vec<u16>> {
        let summary: Vec<u16> = bytemuck::pod_collect_to_vec(self.reader.bytes()?);
        let is_sound =
            summary.is_sorted_by(|a, b| a < b) && usize::from(*summary.last()?) < self.names;
        is_sound.then_some(summary)
    }

    fn next_flat_slot(&mut self, id: LeafId, role: Role) -> Option<Slot> {
        let extent = self.reader.get()?;
        self.flat_slot(id, role, extent)
    }

    fn flat_slot(&self, id: LeafId, role: Role, extent: Extent) -> Option<Slot> {
        let len = match role {
            Role::Nodes => 2 * CELLS,
            Role::Light | Role::Param2 => CELLS,
            Role::Sides | Role::FlatSides => size_of::<[Mask; 6]>(),
            Role::Attachments => extent.len as usize,
        };
        let run = self.run(extent).filter(|_| extent.len as usize == len)?;
        Some(Slot::new(Place::Own(run), id, role))
    }
}
