//! Bytes that are kept with a cell, such as a chest's contents.

use std::collections::BTreeMap;

use voxherd_kernels::MaskBuf;
use voxherd_storage::Anchor;

use super::{Cause, Snapshot, World};
use crate::{CellBox, CellPos, Error, LeafId};

/// Bytes of one kind on one cell.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Attachment {
    /// The cell.
    pub cell: CellPos,
    /// What they are. Kinds under 128 are those of worlds converted from other programs.
    pub kind: u8,
    /// The bytes.
    pub bytes: Vec<u8>,
}

/// By a cell's index and a kind, the bytes to attach, or `None` to drop them.
type Wanted<'a> = BTreeMap<(u16, u8), Option<&'a [u8]>>;

impl Snapshot {
    /// The bytes of one kind that are attached to a cell; see [`World::attach`].
    pub fn attachment(&self, cell: CellPos, kind: u8) -> Result<Option<Vec<u8>>, Error> {
        let anchor = Anchor::Cell(cell.index_in_leaf() as u16);
        let all = self.leaf_or_blank(LeafId::from_cell(cell)?).attachments()?;
        Ok(all.into_iter().find(|a| (a.anchor, a.kind) == (anchor, kind)).map(|a| a.bytes))
    }

    /// All that is attached to the cells of a box, sorted by cell and kind.
    pub fn attachments(&self, cells: CellBox) -> Result<Vec<Attachment>, Error> {
        let mut found = Vec::new();
        for id in self.leaves_in(cells.checked()?) {
            for voxherd_storage::Attachment { anchor, kind, bytes } in
                self.leaf_or_blank(id).attachments()?
            {
                let Anchor::Cell(index) = anchor else { continue };
                let cell = id.cell(index.into());
                found.extend(cells.contains(cell).then_some(Attachment { cell, kind, bytes }));
            }
        }
        found.sort_by_key(|it| (it.cell, it.kind));
        Ok(found)
    }
}

impl World {
    /// Attaches bytes of one kind to a cell, such as a chest's contents, or with `None` drops them.
    /// A worker with `clear_metadata` drops all that is attached to a cell whose node it changes.
    ///
    /// Kinds under 128 are those of worlds converted from other programs.
    pub fn attach(&mut self, cell: CellPos, kind: u8, bytes: Option<&[u8]>) -> Result<(), Error> {
        self.attach_all([(cell, kind, bytes)])
    }

    /// [`World::attach`] for many cells, all or nothing. Of two for one cell and kind the later wins.
    pub fn attach_all<'a>(
        &mut self,
        attachments: impl IntoIterator<Item = (CellPos, u8, Option<&'a [u8]>)>,
    ) -> Result<(), Error> {
        let mut by_leaf = BTreeMap::<LeafId, Wanted<'_>>::new();
        for (cell, kind, bytes) in attachments {
            let wanted = by_leaf.entry(LeafId::from_cell(cell)?).or_default();
            wanted.insert((cell.index_in_leaf() as u16, kind), bytes);
        }
        by_leaf
            .retain(|&id, wanted| self.leaf(id).is_some() || wanted.values().any(Option::is_some));
        let mut draft = self.draft()?;
        for (&id, wanted) in &by_leaf {
            let mut leaf = draft.take(id);
            let mut all = leaf.attachments()?;
            all.retain(|it| !matches!(it.anchor, Anchor::Cell(cell) if wanted.contains_key(&(cell, it.kind))));
            let mut filled = MaskBuf::empty();
            for (&(cell, kind), bytes) in wanted {
                let Some(bytes) = bytes else { continue };
                let anchor = Anchor::Cell(cell);
                all.push(voxherd_storage::Attachment { anchor, kind, bytes: bytes.to_vec() });
                filled.set(cell.into(), true);
            }
            leaf.set_attachments(&all);
            self.mark_present(&mut leaf, &filled);
            draft.put(id, Some(leaf))?;
        }
        self.finish(draft, Cause::Host)?;
        if let Some(journal) = &mut self.journal {
            for (id, wanted) in by_leaf {
                let mut cells = MaskBuf::empty();
                wanted.into_keys().for_each(|(cell, _)| cells.set(cell.into(), true));
                journal.attached(id, &cells);
            }
        }
        Ok(())
    }
}
