//! The leaves that a move reaches, and masks seen across their borders.

use voxherd_kernels::{Mask, MaskBuf, Offset, Simd, all_steps};
use voxherd_storage::Damage;

use super::{Moves, Part, unless_empty};
use crate::exec::{Batch, Surroundings, Work};

/// Where each leaf's neighbours are in the batch.
pub(super) struct Links(Vec<[Option<usize>; 27]>);

/// Adds the leaves that a source can step into. Also says which leaves those are.
pub(super) fn include_takers(
    simd: Simd,
    moves: &Moves,
    batch: &mut Batch,
    parts: &[Part],
    outside: &dyn Surroundings,
) -> Result<(Links, Vec<bool>), Damage> {
    let (sides, mut near) = (Vec::from_iter(all_steps()), Vec::new());
    for (index, part) in parts.iter().enumerate() {
        let Some(sources) = &part.sources.cells else { continue };
        let outline = simd.outline(sources);
        let id = batch.leaves()[index].id;
        for id in moves.sides.iter().filter(|s| outline.touches(**s)).filter_map(|s| id.beside(*s))
        {
            near.extend(batch.include(id, outside)?);
        }
    }
    let mut is_near = vec![false; batch.leaves().len()];
    near.into_iter().for_each(|index| is_near[index] = true);
    let link = |(work, &is_near): (&Work, &bool)| {
        if is_near {
            std::array::from_fn(|side| batch.position(work.id.beside(sides[side])?))
        } else {
            [None; 27]
        }
    };
    Ok((Links(batch.leaves().iter().zip(&is_near).map(link).collect()), is_near))
}

impl Links {
    /// Those of a leaf's `cells` whose neighbour at `step` is in `mask_of` its leaf.
    pub(super) fn at_step<'a>(
        &self,
        simd: Simd,
        leaf: usize,
        step: Offset,
        cells: &Mask,
        mask_of: impl Fn(usize) -> Option<&'a Mask>,
    ) -> Option<MaskBuf> {
        let place = |[x, y, z]: Offset| ((z + 1) * 9 + (y + 1) * 3 + x + 1) as usize;
        let mut shifted = MaskBuf::dirty();
        simd.widened(
            #[inline(always)]
            || {
                *shifted = Mask::EMPTY;
                shifted.add_shifted(step, |side| mask_of(self.0[leaf][place(side)]?));
                *shifted &= cells;
                unless_empty(shifted)
            },
        )
    }
}
