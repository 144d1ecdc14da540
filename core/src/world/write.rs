//! The host's writes. Each call is one batch: all or nothing, with masks recalculated once a leaf.

use std::collections::BTreeMap;

use voxherd_kernels::{Mask, MaskBuf, eighths};
use voxherd_storage::{Anchor, Leaf, MapblockPos};

use super::{Cause, ChunkLabels, Draft, Snapshot, World, Writing};
use crate::{Cell, CellBox, CellPos, ChunkId, Damage, Error, LeafId, NodeId, Volume};

const MAX_UNLOADED_CHUNKS: usize = 1 << 22;

impl World {
    /// Writes one cell. Prefer [`World::write`] for many.
    pub fn set(&mut self, cell: CellPos, value: impl Into<Cell>) -> Result<(), Error> {
        self.write([(cell, value)])
    }

    /// Writes cells anywhere, creating their leaves. Of two writes to one cell the later wins.
    pub fn write(
        &mut self,
        cells: impl IntoIterator<Item = (CellPos, impl Into<Cell>)>,
    ) -> Result<(), Error> {
        let mut by_leaf = BTreeMap::<LeafId, Vec<(u16, Cell)>>::new();
        let mut cells = cells.into_iter().peekable();
        while let Some((first, _)) = cells.peek() {
            // Writes come in runs within a leaf, so it is looked up once a run.
            let id = LeafId::from_cell(*first)?;
            let (list, inside) = (by_leaf.entry(id).or_default(), id.cells());
            while let Some((cell, value)) = cells.next_if(|(cell, _)| inside.contains(*cell)) {
                list.push((cell.index_in_leaf() as u16, value.into()));
            }
        }
        self.edit(by_leaf, Writing::Cells, |world, _, leaf, list| {
            let mut written = MaskBuf::empty();
            list.iter().for_each(|(index, _)| written.set((*index).into(), true));
            leaf.set_cells(world.simd, &list)?;
            Ok(written)
        })
    }

    /// Writes every cell of a volume. For land that a host loads, [`World::load`] costs its thread less.
    pub fn write_volume(&mut self, volume: &Volume) -> Result<(), Error> {
        let leaves = volume.cells().checked()?.leaves().map(|id| (id, ()));
        self.edit(leaves, Writing::Cells, |world, id, leaf, ()| {
            world.copy_in(id, leaf, volume)?;
            Ok(MaskBuf::from(&volume.cells().mask(id)))
        })
    }

    /// Removes the mapblocks (16³ cells, as chunks are made of) that lie wholly in a box, so that
    /// they are unwritten again. Labels stay; see [`World::import_labels`].
    ///
    /// A damaged leaf can be evicted too, if it lies wholly in the box.
    pub fn evict(&mut self, cells: CellBox) -> Result<(), Error> {
        let mut draft = self.draft()?;
        let mut evicted = Vec::new();
        for id in self.leaves_in(cells) {
            let inside =
                (0..8).filter(|&eighth| cells.covers(MapblockPos::in_leaf(id, eighth).cells()));
            let (set, mut leaf) =
                (inside.fold(0u8, |set, eighth| set | 1 << eighth), draft.take(id));
            (leaf.present, leaf.unfinished) = (leaf.present & !set, leaf.unfinished & !set);
            if leaf.present != 0 {
                self.blank_out(&mut leaf, set)?;
            }
            draft.put(id, Some(leaf).filter(|leaf| leaf.present != 0))?;
            evicted.push((id, set));
        }
        self.finish_as(draft, Cause::Host.into(), Writing::Land)?;
        if let Some(journal) = &mut self.journal {
            for (id, set) in evicted {
                journal.wrote(id, &Mask::of_eighths(set));
                journal.leaf(id).into_iter().for_each(|written| written.evicted |= set);
            }
        }
        Ok(())
    }

    /// Evicts a box, and forgets the labels and visit times of the chunks that lie wholly in it.
    /// Returns those of each chunk that had any, for a host to save with its cells.
    pub fn unload(&mut self, cells: CellBox) -> Result<Vec<(ChunkId, ChunkLabels)>, Error> {
        let grid = self.chunk_grid();
        if grid.chunks_in(cells).nth(MAX_UNLOADED_CHUNKS).is_some() {
            let limit = format!("a box to unload may cover at most {MAX_UNLOADED_CHUNKS} chunks");
            return Err(Error::BadOption(limit));
        }
        self.evict(cells)?;
        let mut saved = Vec::new();
        let nothing = ChunkLabels::default();
        for chunk in grid.chunks_in(cells).filter(|&chunk| cells.covers(grid.cells(chunk))) {
            // Even with no label yet, since a visit may be in flight.
            if self.state.labels.index(chunk).is_some() {
                let labels = self.export_labels(chunk);
                self.import_labels(chunk, &nothing)?;
                saved.extend((labels != nothing).then_some((chunk, labels)));
            }
        }
        Ok(saved)
    }

    /// Replaces whole leaves, for converters. Their ids must be of this world's names.
    pub(crate) fn put_leaves(
        &mut self,
        leaves: impl IntoIterator<Item = (LeafId, Leaf)>,
    ) -> Result<(), Error> {
        let mut draft = self.draft()?;
        for (id, leaf) in leaves {
            self.check_nodes(&leaf)?;
            draft.put(id, Some(leaf))?;
        }
        self.finish(draft, Cause::Host).map(drop)
    }

    /// One batch, in which `edit` changes each leaf and returns the cells that it wrote.
    pub(super) fn edit<T>(
        &mut self,
        leaves: impl IntoIterator<Item = (LeafId, T)>,
        writing: Writing,
        edit: impl Fn(&Snapshot, LeafId, &mut Leaf, T) -> Result<MaskBuf, Damage>,
    ) -> Result<(), Error> {
        let (mut draft, mut all_written): (Draft, _) = (self.draft()?, Vec::new());
        for (id, item) in leaves {
            let mut leaf = draft.take(id);
            let written = edit(self, id, &mut leaf, item)?;
            self.check_nodes(&leaf)?;
            self.mark_present(&mut leaf, &written);
            draft.put(id, Some(leaf))?;
            all_written.extend(self.journal.is_some().then_some((id, written)));
        }
        self.finish_as(draft, Cause::Host.into(), writing)?;
        if let Some(journal) = &mut self.journal {
            all_written.iter().for_each(|(id, cells)| journal.wrote(*id, cells));
        }
        Ok(())
    }
}

impl Snapshot {
    pub(crate) fn check_nodes(&self, leaf: &Leaf) -> Result<(), Error> {
        leaf.summary().last().map_or(Ok(()), |&last| self.check_node(last))
    }

    /// Refuses an id that has no name. Ids have no gaps, so the highest of several is enough.
    pub(crate) fn check_node(&self, id: u16) -> Result<(), Error> {
        if usize::from(id) >= self.names().count() {
            return Err(Error::UnknownNode(NodeId(id)));
        }
        Ok(())
    }

    /// A mapblock that a write only partly covers is left for a generator to finish.
    pub(super) fn mark_present(&self, leaf: &mut Leaf, written: &Mask) {
        if leaf.present == 0xff && leaf.unfinished == 0 {
            return;
        }
        let mut unwritten = MaskBuf::full();
        self.simd.remove_cells(written, &mut unwritten);
        // Where unwritten space is air, a new leaf is air throughout and workers may fill it.
        let is_new_air = leaf.present == 0 && self.state.unwritten == NodeId::AIR;
        let made = if is_new_air { 0xff } else { self.simd.outline(written).eighths };
        leaf.unfinished =
            (leaf.unfinished | made & !leaf.present) & self.simd.outline(&unwritten).eighths;
        leaf.present |= made;
    }

    fn blank_out(&self, leaf: &mut Leaf, set: u8) -> Result<(), Damage> {
        leaf.paste(self.simd, &self.blank, &Mask::of_eighths(set))?;
        leaf.detach(&Mask::of_eighths(set))?;
        let mut kept = leaf.attachments()?;
        kept.retain(|other| !matches!(other.anchor, Anchor::Mapblock(eighth) if eighths(set).any(|e| e == eighth.into())));
        leaf.set_attachments(&kept);
        Ok(())
    }
}
