//! The row `side_masks`.

use std::hint::black_box;

use voxherd::{Faces, NodeDef, NodeId, Snapshot};
use voxherd_kernels::CELLS;

use crate::measure::timed;
use crate::scalar::{Neighbourhood, Table, boxed};
use crate::{BenchError, Case, Scene, Side, check};

pub(crate) fn side_masks(scene: &Scene) -> Result<Case, BenchError> {
    let (world, id) = (scene.world.clone(), scene.surface);
    let (leaf, around, shapes) = (scene.leaf(id)?, Neighbourhood::of(&world, id)?, shapes(&world));
    let mut out = boxed(|_| 0);
    around.side_masks(&shapes, &mut out);
    let sides =
        world.side_masks(id, &leaf, &world)?.ok_or(BenchError::Unsuitable("exposed face"))?;
    let agree =
        |cell: usize| (0..6).all(|face| sides[face].contains(cell) == (out[cell] >> face & 1 != 0));
    check((0..CELLS).all(agree), "the side masks differ from their baseline")?;

    let ours = Side::new("voxherd", CELLS, move || {
        let (again, time) = timed(|| world.side_masks(id, &leaf, &world));
        check(again?.as_ref() == Some(&sides), "the side masks vary").map(|()| time)
    });
    let baseline = move || Ok(timed(|| around.side_masks(&shapes, black_box(&mut out))).1);
    Ok(Case::new("cells", vec![ours, Side::new("scalar, per cell", CELLS, baseline)]))
}

/// In the form that [`Neighbourhood::side_masks`] takes.
fn shapes(world: &Snapshot) -> Box<Table<u16>> {
    let (names, defs) = (world.names().to_vec(), world.node_defs());
    let groups: Vec<_> = defs.iter().map(|(_, def)| &def.transparency_group).collect();
    boxed(|id| {
        let def = match NodeId(id as u16) {
            NodeId::IGNORE => return Faces::ALL.bits().into(),
            NodeId::AIR => return 0,
            _ => {
                names.get(id).and_then(|name| defs.get(name)).cloned().unwrap_or_else(NodeDef::cube)
            }
        };
        let (solid, group) = (
            u16::from(def.solid_faces.bits()),
            groups.iter().position(|g| **g == def.transparency_group),
        );
        let hides = match (def.transparent, &def.transparency_group) {
            (false, _) => solid,
            (true, Some(_)) => solid | (group.unwrap_or(0) as u16 + 1) << 8,
            (true, None) => 0,
        };
        hides | u16::from(!def.empty) << 6
    })
}
