//! The light of a thin cover, such as snow, that comes or goes on sunlit ground.
//!
//! That is the commonest change of light, and mostly it ends at the cell itself. Luanti would
//! recompute the whole mapblock.

use voxherd::{CellPos, Edit};

use crate::nodes::{Kind, Nodes};
use crate::{Block, corner_of, index_of};

const SUN: u8 = 15;
const DAY_BITS: u8 = 15;
const UP: [i32; 3] = [0, 1, 0];
const DOWN: [i32; 3] = [0, -1, 0];
const SIDES: [[i32; 3]; 4] = [[1, 0, 0], [-1, 0, 0], [0, 0, 1], [0, 0, -1]];

/// Mapblocks that were read only to look at, each with its lowest cell.
pub(crate) type Beside<'a> = [(CellPos, &'a Block)];

/// Whether an edit changes nothing of light but whether sunlight falls through its cell.
pub(crate) fn is_cover(edit: &Edit, nodes: &Nodes) -> bool {
    let [old, new] = nodes.kinds(edit);
    old.passes_light() && old.differs_only_in_sun(new)
}

/// The light byte of such a cell after the edit, if that of every other cell stays as it is. `block`
/// holds the cell, and is as before the edit.
pub(crate) fn light_after(
    edit: &Edit,
    block: &Block,
    beside: &Beside<'_>,
    nodes: &Nodes,
) -> Option<u8> {
    let look = |cell: CellPos| -> Option<(Kind, u8)> {
        let other = || beside.iter().find(|it| it.0 == corner_of(cell)).map(|it| it.1);
        let holder = if corner_of(cell) == corner_of(edit.cell) { block } else { other()? };
        let cell = holder[index_of(cell)];
        Some((nodes.kind(cell.node), cell.light & DAY_BITS))
    };
    let is_under_sun = |cell: CellPos| {
        look(cell.offset(UP)).is_some_and(|(kind, day)| kind.passes_light() && day == SUN)
    };
    let (ground, _) = look(edit.cell.offset(DOWN))?;
    if ground.passes_light() || ground.passes_sun() || !is_under_sun(edit.cell) {
        return None;
    }
    for side in SIDES.map(|step| edit.cell.offset(step)) {
        let (kind, day) = look(side)?;
        // Any other has its light from this cell, or would get it.
        let has_own_light = day == SUN || (day == SUN - 1 && is_under_sun(side));
        if kind.passes_light() && !has_own_light {
            return None;
        }
    }
    let [_, new] = nodes.kinds(edit);
    let day = if new.passes_sun() { SUN } else { SUN - 1 };
    Some(block[index_of(edit.cell)].light & !DAY_BITS | day)
}
