//! The host's writes. Each call is one batch: all or nothing, with masks recalculated once a leaf.

use std::collections::BTreeMap;

use voxherd_kernels::{Mask, eighths};
use voxherd_storage::{Anchor, Attachment, Leaf, MapblockPos};

use super::snapshot::{copy_runs, runs};
use super::{Cause, Draft, Snapshot, World};
use crate::{Cell, CellBox, CellPos, Damage, Error, LeafId, NodeId, Volume};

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
        self.edit(by_leaf, |world, _, leaf, list| {
            let mut written = Mask::EMPTY;
            list.iter().for_each(|(index, _)| written.set((*index).into(), true));
            leaf.set_cells(world.simd, &list)?;
            Ok(written)
        })
    }

    /// Writes every cell of a volume. This is how a host with its own storage loads a box.
    pub fn write_volume(&mut self, volume: &Volume) -> Result<(), Error> {
        let leaves = volume.cells().checked()?.leaves().map(|id| (id, ()));
        self.edit(leaves, |world, id, leaf, ()| {
            world.copy_in(id, leaf, volume)?;
            Ok(volume.cells().mask(id))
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
        self.finish(draft, Cause::Host)?;
        if let Some(journal) = &mut self.journal {
            for (id, set) in evicted {
                journal.wrote(id, &Mask::of_eighths(set));
                journal.leaf(id).into_iter().for_each(|written| written.evicted |= set);
            }
        }
        Ok(())
    }

    /// Attaches bytes of one kind to a cell, such as a chest's contents, or with `None` drops them.
    /// A worker with `clear_metadata` drops all that is attached to a cell whose node it changes.
    ///
    /// Kinds under 128 are those of worlds converted from other programs.
    pub fn attach(&mut self, cell: CellPos, kind: u8, bytes: Option<&[u8]>) -> Result<(), Error> {
        let (id, index) = (LeafId::from_cell(cell)?, cell.index_in_leaf());
        let (mut draft, anchor, mut here) =
            (self.draft()?, Anchor::Cell(index as u16), Mask::EMPTY);
        let mut leaf = draft.take(id);
        if bytes.is_none() && self.leaf(id).is_none() {
            return Ok(());
        }
        let mut all = leaf.attachments()?;
        all.retain(|other| (other.anchor, other.kind) != (anchor, kind));
        all.extend(bytes.map(|bytes| Attachment { anchor, kind, bytes: bytes.to_vec() }));
        leaf.set_attachments(&all);
        here.set(index, true);
        if bytes.is_some() {
            self.mark_present(&mut leaf, &here);
        }
        draft.put(id, Some(leaf))?;
        self.finish(draft, Cause::Host)?;
        if let Some(written) = self.journal.as_mut().and_then(|journal| journal.leaf(id)) {
            written.attached |= &here;
        }
        Ok(())
    }

    /// Replaces whole leaves, for converters. Their ids must be of this world's names.
    #[doc(hidden)]
    pub fn put_leaves(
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
    fn edit<T>(
        &mut self,
        leaves: impl IntoIterator<Item = (LeafId, T)>,
        edit: impl Fn(&Snapshot, LeafId, &mut Leaf, T) -> Result<Mask, Damage>,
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
        self.finish(draft, Cause::Host)?;
        if let Some(journal) = &mut self.journal {
            all_written.iter().for_each(|(id, cells)| journal.wrote(*id, cells));
        }
        Ok(())
    }
}

impl Snapshot {
    /// Copies the part of a volume that lies in a leaf.
    pub(crate) fn copy_in(
        &self,
        id: LeafId,
        leaf: &mut Leaf,
        volume: &Volume,
    ) -> Result<(), Damage> {
        let runs = || runs(id, volume.cells()).map(|(first, at, len)| (at, first, len));
        let nodes = bytemuck::cast_slice(volume.nodes());
        if !is_already(leaf.nodes.only(), nodes, runs()) {
            leaf.nodes.edit_flat(self.simd, |flat| copy_runs(nodes, flat, runs()))?;
        }
        for (from, to) in [(volume.light(), &mut leaf.light), (volume.param2(), &mut leaf.param2)] {
            if !is_already(to.only(), from, runs()) {
                to.edit_flat(self.simd, |flat| copy_runs(from, flat, runs()))?;
            }
        }
        Ok(())
    }

    pub(crate) fn check_nodes(&self, leaf: &Leaf) -> Result<(), Error> {
        match leaf.summary().last() {
            Some(&last) if usize::from(last) >= self.names().count() => {
                Err(Error::UnknownNode(NodeId(last)))
            }
            _ => Ok(()),
        }
    }

    /// A mapblock that a write only partly covers is left for a generator to finish.
    fn mark_present(&self, leaf: &mut Leaf, written: &Mask) {
        if leaf.present == 0xff && leaf.unfinished == 0 {
            return;
        }
        let mut unwritten = Mask::FULL;
        unwritten.remove(written);
        // Where unwritten space is air, a new leaf is air throughout and workers may fill it.
        let is_new_air = leaf.present == 0 && self.state.unwritten == NodeId::AIR;
        let made = if is_new_air { 0xff } else { written.eighths() };
        leaf.unfinished = (leaf.unfinished | made & !leaf.present) & unwritten.eighths();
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

    /// The leaves that exist in a box. The cost follows the smaller of the box and the world.
    pub(crate) fn leaves_in(&self, cells: CellBox) -> Vec<LeafId> {
        let in_box =
            cells.size().into_iter().fold(1u64, |count, side| count.saturating_mul(side / 32 + 2));
        match in_box < self.leaf_count() as u64 {
            true => cells.leaves().filter(|id| self.state.leaves.contains_key(id)).collect(),
            false => self
                .leaf_ids()
                .into_iter()
                .filter(|id| cells.intersection(id.cells()).is_some())
                .collect(),
        }
    }
}

/// Whether a leaf has `only` one value, and these runs of `values` have no other.
fn is_already<T: Copy + PartialEq>(
    only: Option<T>,
    values: &[T],
    mut runs: impl Iterator<Item = (usize, usize, usize)>,
) -> bool {
    // With no early end inside a run, the compiler vectorises it.
    let is_all = |run: &[T], only: T| run.iter().fold(true, |same, &value| same & (value == only));
    only.is_some_and(|only| runs.all(|(first, _, len)| is_all(&values[first..][..len], only)))
}
