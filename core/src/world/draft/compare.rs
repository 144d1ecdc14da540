//! Finds how the leaves of a draft differ from those that it began with.

use voxherd_kernels::{MaskBuf, Outline};
use voxherd_storage::Leaf;

use super::{Draft, STEP};
use crate::exec::Renamed;
use crate::{Damage, LeafId};

/// How a touched leaf differs, before masks.
#[derive(Default)]
pub(super) struct Edited {
    pub(super) any_cell: bool,
    /// Only kept for events.
    pub(super) cells: Option<MaskBuf>,
    /// Where a cell's shape may have changed.
    pub(super) reshaped: Outline,
    pub(super) extras: bool,
}

impl Draft {
    /// How each touched leaf differs, sorted.
    pub(super) fn compare_all(
        &mut self,
        keep_cells: bool,
        is_large: bool,
    ) -> Result<Vec<(LeafId, Edited)>, Damage> {
        let mut touched = Vec::from_iter(std::mem::take(&mut self.touched));
        touched.sort_unstable_by_key(|leaf| leaf.0);
        let mut all = Vec::with_capacity(touched.len());
        for step in touched.chunks(STEP) {
            all.extend(
                self.map(step, |(id, renamed)| Ok((*id, self.compare(*id, renamed, keep_cells)?)))?,
            );
            if is_large {
                self.release_pages();
            }
        }
        Ok(all)
    }

    fn compare(&self, id: LeafId, renamed: &Renamed, keep_cells: bool) -> Result<Edited, Damage> {
        let [old, new] = [&self.before, &self.now].map(|world| world.stored_leaf(id));
        let exists = new.is_some();
        let is_made_or_removed = old.is_some() != exists;
        let [old, new] = [old, new].map(|leaf| leaf.unwrap_or(&self.now.blank));
        let mut edited = match self.compare_cells(old, new, renamed, keep_cells) {
            // Evicting a damaged leaf is the way to be rid of it. Any cell may have changed.
            Err(_) if !exists => Edited {
                any_cell: true,
                cells: Some(MaskBuf::full()),
                reshaped: Outline::FULL,
                extras: true,
            },
            edited => edited?,
        };
        edited.extras = is_made_or_removed || !old.has_same_extras(new);
        edited.cells = edited.cells.filter(|_| edited.any_cell && keep_cells);
        Ok(edited)
    }

    fn compare_cells(
        &self,
        old: &Leaf,
        new: &Leaf,
        renamed: &Renamed,
        keep_cells: bool,
    ) -> Result<Edited, Damage> {
        let simd = self.now.simd;
        let mut edited = Edited::default();
        match renamed {
            Renamed::Nothing => {}
            Renamed::Exactly(pairs, cells) => {
                if !self.now.keep_their_shapes(pairs.iter().copied()) {
                    edited.reshaped = simd.outline(cells);
                }
                edited.any_cell = true;
                edited.cells = Some(cells.clone());
            }
            Renamed::Unknown if old.nodes.is_same(&new.nodes) => {}
            Renamed::Unknown => match old.nodes.renames_to(&new.nodes).filter(|_| !keep_cells) {
                // A rename of the palette that no mask can notice is settled with no plane read.
                Some(pairs) if self.now.keep_their_shapes(pairs.iter().copied()) => {
                    edited.any_cell = pairs.iter().any(|(old, new)| old != new);
                }
                _ => {
                    let cells = old.nodes.differences(simd, &new.nodes)?;
                    if self.now.has_masks {
                        edited.reshaped = self.now.reshaped(old, new, &cells)?;
                    }
                    edited.any_cell = !(edited.reshaped.is_empty() && cells.is_empty());
                    edited.cells = Some(cells);
                }
            },
        }
        for (old, new) in [(&old.light, &new.light), (&old.param2, &new.param2)] {
            if !old.is_same(new) && (keep_cells || !edited.any_cell) {
                let cells = edited.cells.get_or_insert_with(MaskBuf::empty);
                old.add_differences(simd, new, cells)?;
                edited.any_cell = edited.any_cell || !cells.is_empty();
            }
        }
        Ok(edited)
    }
}
