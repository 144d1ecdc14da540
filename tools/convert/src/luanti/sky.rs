//! Relights the windows of a map, each with the sunlight that the one above it hands down.

use foldhash::HashMap;
use voxherd::exec::{Batch, Executor, Lighting, Nothing, Reach, Sky, Sunlight};
use voxherd::{CellBox, CellPos, LeafId, NodeId};
use voxherd_formats::luanti::Mapblock;
use voxherd_storage::Leaf;

use super::window_plan::Window;
use crate::JobError;

/// What windows pass on, in the order of their turns.
#[derive(Default)]
pub(super) struct Daylight {
    sunlight: Sunlight,
    column: Option<[i32; 2]>,
}

/// Takes what a mapblock's flags say of its sky.
pub(crate) fn note_flags(sky: &mut Sky, eighth: usize, flags: u8) {
    let unless = |set: u8, flag: u8| set & !(1 << eighth) | u8::from(flags & flag == 0) << eighth;
    sky.generated = unless(sky.generated, Mapblock::NOT_GENERATED);
    sky.open = unless(sky.open, Mapblock::UNDERGROUND);
}

impl Daylight {
    /// Relights a window's core around the batch's dirty cells. Returns the undefined nodes there.
    pub(super) fn relight(
        &mut self,
        exec: &Executor<'_>,
        window: &Window,
        batch: &mut Batch,
        skies: &HashMap<LeafId, Sky>,
    ) -> Result<Vec<NodeId>, JobError> {
        let is_new_column = self.column.replace(window.column()) != Some(window.column());
        self.sunlight.forget(|id| is_new_column || id.corner().y > window.core.max().y + 1);
        // Further out, the workers lacked their neighbours, and nothing can reach the core anyway.
        let exact = Reach::all_round(Lighting::REACH).around(window.wanted);
        for work in batch.leaves_mut() {
            work.dirty.iter_mut().for_each(|cells| **cells &= &exact.mask(work.id));
            work.dirty.take_if(|cells| cells.is_empty());
        }
        let relit = {
            let (world, sky) = (&batch.over(&Nothing), |id, _: &Leaf| Ok(skies[&id]));
            let Executor { simd, names, optics, .. } = *exec;
            let lighting = Lighting { simd, names, optics, world, sky: &sky, parallel: true };
            lighting.run(&batch.dirty(), &self.sunlight, |id| window.core.contains(id.corner()))?
        };
        // The lowest height that is too far above the next window to light it.
        let y = window.core.min().y + Lighting::REACH as i32;
        let layer = CellBox::new(CellPos { y, ..exact.min() }, CellPos { y, ..exact.max() });
        relit.hand_down(layer, &mut self.sunlight);
        let undefined = Vec::from_iter(relit.undefined.iter().copied());
        relit.put_in(batch, &Nothing)?;
        Ok(undefined)
    }

    /// Whether a change of sunlight goes on below `window`, which was the last to be relit.
    pub(super) fn falls_below(&mut self, window: &Window) -> bool {
        self.sunlight.forget(|id| id.corner().y > window.core.min().y);
        self.sunlight.is_falling()
    }
}
