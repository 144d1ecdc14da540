//! The row `side_masks`.

use std::hint::black_box;
use std::rc::Rc;

use voxherd::tools::SnapshotTools;
use voxherd::{Faces, NodeDef, NodeId, Snapshot};
use voxherd_kernels::CELLS;

use crate::cold::{self, Cold};
use crate::leaf_rows::PLAIN;
use crate::measure::timed;
use crate::scalar::{Neighbourhood, Table, boxed};
use crate::{BenchError, Case, Scene, Side, check, plain};

type Loop = dyn Fn(&Neighbourhood, &mut [u8; CELLS]);

pub(crate) fn side_masks(scene: &Scene) -> Result<Case, BenchError> {
    let (world, id) = (scene.world.clone(), scene.surface);
    let leaf = scene.leaf(id)?;
    let around = Neighbourhood::of(&world, id)?;
    let shapes: Rc<Table<u16>> = shapes(&world).into();
    let mut answer = boxed(|_| 0);
    around.side_masks(&shapes, &mut answer);
    let sides = world.side_masks(id, &leaf, &world)?;
    let agree = |cell: usize| sides.get(cell).is_ok_and(|faces| faces == answer[cell]);
    check((0..CELLS).all(agree), "the side masks differ from their baseline")?;
    let ours = Side::new("voxherd", CELLS, move || {
        let (sides, time) = timed(|| world.side_masks(id, &leaf, &world));
        Ok(sides.map(|_| time)?)
    });

    let (simd, table) = (scene.simd(), Rc::clone(&shapes));
    let plain = move |leaf: &Neighbourhood, out: &mut _| plain::side_masks(simd, leaf, &table, out);
    let scalar = move |leaf: &Neighbourhood, out: &mut _| leaf.side_masks(&shapes, out);
    let hot = |name, work: Box<Loop>| {
        let (leaf, mut out) = (around.clone(), boxed(|_| 0));
        work(&leaf, &mut out);
        check(out == answer, "the plain loop differs from the baseline")?;
        let run = move || Ok(timed(|| work(&leaf, black_box(&mut out))).1);
        Ok::<_, BenchError>(Side::new(name, CELLS, run))
    };
    let cold = Cold::with(scene, NodeId::AIR);
    let sides = vec![
        ours,
        hot("scalar, per cell", Box::new(scalar))?,
        hot(PLAIN, Box::new(plain.clone()))?,
        from_memory(scene, &cold),
        cold.plain(plain)?,
    ];
    Ok(Case::new("cells", sides))
}

fn from_memory(scene: &Scene, cold: &Cold<'_>) -> Side {
    let (world, ids, sweep) = (scene.world.clone(), cold.leaves.clone(), cold.sweep.clone());
    Side::new(cold::OURS, cold.cells(), move || {
        let masks = |&id| Some(world.side_masks(id, world.stored_leaf(id)?, &world));
        sweep.run();
        let (all, time) = timed(|| ids.iter().filter_map(masks).collect::<Result<Vec<_>, _>>());
        Ok(all.map(|_| time)?)
    })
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
