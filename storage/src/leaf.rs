//! A leaf: 32³ cells in separate flat planes.
//!
//! Invariants:
//! - The summary is exactly the ids in the id plane, in rising order. Work is skipped on its word.
//! - A summary of one id means a uniform id plane.

use voxherd_kernels::{CELLS, Mask, Rows, Simd};

use crate::blob::Blob;
use crate::store::{Disk, Form, Slot};
use crate::{Anchor, Attachment, Damage, NodeId, Plane, View, attachments};

/// What one cell holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Cell {
    /// The node.
    pub node: NodeId,
    /// Day light + 16 * night light.
    pub light: u8,
    /// Facing, liquid level or colour: the game decides.
    pub param2: u8,
}

impl From<NodeId> for Cell {
    /// The node with no light and a param2 of 0.
    fn from(node: NodeId) -> Cell {
        Cell { node, light: 0, param2: 0 }
    }
}

/// The cells of one leaf. A clone shares the planes until one of them is written.
#[derive(Clone)]
pub struct Leaf {
    ids: Plane<u16>,
    summary: Vec<u16>,
    /// Day light + 16 * night light.
    pub light: Plane<u8>,
    /// Each cell's param2.
    pub param2: Plane<u8>,
    /// The eighths that exist as mapblocks. The others hold the world's unwritten node.
    pub present: u8,
    /// Those of the present eighths that only stray writes made, so a generator has yet to fill.
    pub unfinished: u8,
    /// Rises with each batch that changes the leaf.
    pub version: u64,
    pub(crate) sides: Blob,
    pub(crate) attachments: Blob,
}

impl Leaf {
    /// A leaf of one node, with no light and no mapblock present.
    pub fn filled(node: NodeId) -> Leaf {
        Leaf {
            ids: Plane::uniform(node.0),
            summary: vec![node.0],
            light: Plane::uniform(0),
            param2: Plane::uniform(0),
            present: 0,
            unfinished: 0,
            version: 0,
            sides: Blob::Empty,
            attachments: Blob::Empty,
        }
    }

    /// The node ids.
    pub fn ids(&self) -> &Plane<u16> {
        &self.ids
    }

    /// The ids that occur, in rising order.
    pub fn summary(&self) -> &[u16] {
        &self.summary
    }

    /// The cell with this index.
    pub fn cell(&self, index: usize) -> Result<Cell, Damage> {
        Ok(Cell {
            node: NodeId(self.ids.view()?.get(index)),
            light: self.light.view()?.get(index),
            param2: self.param2.view()?.get(index),
        })
    }

    /// The cells whose face is exposed, for each of the six faces; `None` if no face is.
    pub fn sides(&self) -> Result<Option<&[Mask; 6]>, Damage> {
        Ok(bytemuck::try_from_bytes(self.sides.bytes()?).ok())
    }

    /// Replaces the side masks.
    pub fn set_sides(&mut self, sides: Option<Box<[Mask; 6]>>) {
        self.sides = sides.map_or(Blob::Empty, |sides| {
            Blob::from_words(bytemuck::cast_slice_box::<Mask, u32>(sides))
        });
    }

    /// Shares the side masks of another leaf.
    pub fn share_sides(&mut self, other: &Leaf) {
        self.sides = other.sides.clone();
    }

    /// The attachments, in the order that they were given in.
    pub fn attachments(&self) -> Result<Vec<Attachment>, Damage> {
        Ok(attachments::decode(&self.attachments.read()?))
    }

    /// Replaces the attachments.
    pub fn set_attachments(&mut self, attachments: &[Attachment]) {
        self.attachments = Blob::from_words(attachments::encode(attachments));
    }

    /// Shares the attachments of another leaf.
    pub fn share_attachments(&mut self, other: &Leaf) {
        self.attachments = other.attachments.clone();
    }

    /// Drops the attachments of `cells`.
    pub fn detach(&mut self, cells: &Mask) -> Result<(), Damage> {
        let mut kept = self.attachments()?;
        let before = kept.len();
        kept.retain(|a| !matches!(a.anchor, Anchor::Cell(cell) if usize::from(cell) < CELLS && cells.contains(cell.into())));
        if kept.len() < before {
            self.set_attachments(&kept);
        }
        Ok(())
    }

    /// Whether all but the cells and masks is known to be as in `other`.
    pub fn has_same_extras(&self, other: &Leaf) -> bool {
        (self.present, self.unfinished) == (other.present, other.unfinished)
            && self.attachments.is_same(&other.attachments)
    }

    /// The bytes that are on the heap and not in a store.
    pub fn heap_bytes(&self) -> usize {
        self.parts()
            .iter()
            .map(|part| if let Form::Heap(bytes) = part { bytes.len() } else { 0 })
            .sum()
    }

    /// Reads every stored byte afresh and compares it with its checksum.
    pub fn verify(&self) -> Result<(), Damage> {
        self.slots().try_for_each(|slot| slot.read().map(drop))
    }

    /// Reads the stored planes in, so that their first use does not wait for the disk.
    pub fn prefetch(&self) -> Result<(), Damage> {
        self.ids.view()?;
        self.light.view()?;
        self.param2.view()?;
        self.sides().map(drop)
    }

    /// Gives the memory of the stored planes back to the system. They stay readable.
    pub fn release(&self) {
        self.slots().for_each(Slot::release);
    }

    /// As [`Leaf::release`], for all that is in the same files as any of `leaves`.
    pub fn release_files<'a>(leaves: impl Iterator<Item = &'a Leaf>) {
        let mut released: Vec<&dyn Disk> = Vec::new();
        for disk in leaves.flat_map(Leaf::slots).map(Slot::disk) {
            if !released.iter().any(|other| std::ptr::addr_eq(*other, disk)) {
                disk.release();
                released.push(disk);
            }
        }
    }

    fn slots(&self) -> impl Iterator<Item = &Slot> {
        self.parts()
            .into_iter()
            .filter_map(|part| if let Form::Stored(slot) = part { Some(&**slot) } else { None })
    }

    /// In the order of a directory entry.
    pub(crate) fn parts(&self) -> [Form<'_>; 5] {
        [
            self.ids.form(),
            self.light.form(),
            self.param2.form(),
            self.sides.form(),
            self.attachments.form(),
        ]
    }

    /// Lets `edit` write to the id plane, and then summarises it again.
    pub fn edit_ids<R>(
        &mut self,
        simd: Simd,
        edit: impl FnOnce(&mut Plane<u16>) -> Result<R, Damage>,
    ) -> Result<R, Damage> {
        let before = self.ids.clone();
        let result = edit(&mut self.ids);
        if !self.ids.is_same(&before) {
            self.set_summary(match self.ids.view()? {
                View::Uniform(id) => vec![id],
                View::Rows(rows) => simd.distinct_ids(rows),
            });
        }
        result
    }

    /// Takes an id plane whose ids the caller knows: exactly those of `summary`, in any order.
    pub fn set_ids(&mut self, ids: Plane<u16>, summary: Vec<u16>) {
        self.ids = ids;
        self.set_summary(summary);
    }

    /// Turns each source into its target and returns how many cells changed. Every source must be
    /// in the summary, once, and differ from its target.
    pub fn replace(&mut self, simd: Simd, pairs: &[(u16, u16)]) -> Result<usize, Damage> {
        let target = |id: u16| pairs.iter().find(|pair| pair.0 == id).map_or(id, |pair| pair.1);
        let summary = self.summary.iter().map(|&id| target(id)).collect();
        let changed = match (pairs.len(), self.summary.len()) {
            (0, _) => 0,
            (_, 1) => CELLS,
            _ => simd.replace(self.ids.rows_mut()?, pairs),
        };
        self.set_summary(summary);
        Ok(changed)
    }

    /// As [`Leaf::replace`], in `cells` only. There must be one at least, and each must hold a source.
    pub fn replace_where(
        &mut self,
        simd: Simd,
        pairs: &[(u16, u16)],
        cells: &Mask,
    ) -> Result<(), Damage> {
        if let ([_], &[(source, target)]) = (&self.summary[..], pairs) {
            if *cells == Mask::FULL {
                self.set_summary(vec![target]);
            } else {
                let ids = Plane::written(|ids| simd.choose_ids(ids, [source, target], cells));
                self.set_ids(ids, vec![source, target]);
            }
            return Ok(());
        }
        let rows: &mut Rows<u16> = self.ids.rows_mut()?;
        match *pairs {
            [(_, target)] => simd.fill_ids_where(rows, target, cells),
            _ => simd.replace_where(rows, pairs, cells),
        }
        // Only a source can have gone, and only a target can have come.
        let is_source = |id: &u16| pairs.iter().any(|pair| pair.0 == *id);
        let (mut doubtful, mut summary): (Vec<u16>, Vec<u16>) =
            self.summary.iter().copied().partition(is_source);
        match *pairs {
            [(_, target)] => summary.push(target),
            _ => {
                doubtful.extend(pairs.iter().map(|pair| pair.1).filter(|id| !summary.contains(id)))
            }
        }
        summary.extend(doubtful.into_iter().filter(|&id| simd.contains_id(rows, id)));
        self.set_summary(summary);
        Ok(())
    }

    fn set_summary(&mut self, mut summary: Vec<u16>) {
        summary.sort_unstable();
        summary.dedup();
        if let [only] = summary[..] {
            self.ids = Plane::uniform(only);
        }
        self.summary = summary;
    }
}
