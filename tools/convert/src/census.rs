//! Which of a cube's names are used, and moving between its ids and a world's.

use voxherd::{Damage, Name, NameError, NameTable, NodeId, Simd};
use voxherd_formats::Cube;
use voxherd_kernels::Row;
use voxherd_storage::{Leaf, MapblockPos};

/// From this many names on, one pass that counts them all beats a vector pass for each.
const MANY: usize = 24;

/// How many cells hold each of the cube's ids.
pub(crate) fn counts(simd: Simd, cube: &Cube) -> Vec<u32> {
    let mut counts = vec![0; cube.names.len()];
    if counts.len() >= MANY {
        cube.cells.ids.iter().for_each(|&id| counts[usize::from(id)] += 1);
    } else if let Some((first, rest)) = counts.split_first_mut() {
        let rows: &[Row<u16>] = bytemuck::cast_slice(&cube.cells.ids);
        rest.iter_mut().zip(1..).for_each(|(count, id)| *count = simd.count_id(rows, id) as u32);
        *first = MapblockPos::CELLS as u32 - rest.iter().sum::<u32>();
    }
    counts
}

/// One of a cube's ids that some cell holds.
#[derive(Clone, Copy)]
pub(crate) struct Used {
    /// The id in the cube.
    pub(crate) local: u16,
    /// The id in the world.
    pub(crate) node: NodeId,
    pub(crate) cells: u32,
}

/// The ids that the cube uses. Only their names are registered.
pub(crate) fn used(simd: Simd, cube: &Cube, names: &NameTable) -> Result<Vec<Used>, NameError> {
    let all = counts(simd, cube).into_iter().zip(&cube.names).zip(0..=u16::MAX);
    all.filter(|((cells, _), _)| *cells > 0)
        .map(|((cells, name), local)| Ok(Used { local, node: names.register(name)?, cells }))
        .collect()
}

/// Writes the target of each of `ids` to `out`. Every id must be a source in `pairs`, once.
pub(crate) fn translate(ids: &[u16], pairs: &[(u16, u16)], out: &mut [u16]) {
    match *pairs {
        [(_, only)] => out.fill(only),
        // A pass for each pair, which the compiler vectorises.
        [(_, first), ref rest @ ..] if pairs.len() <= 8 => {
            out.fill(first);
            for &(source, target) in rest {
                let flip = first ^ target;
                out.iter_mut()
                    .zip(ids)
                    .for_each(|(out, &id)| *out ^= if id == source { flip } else { 0 });
            }
        }
        _ => {
            let mut table =
                vec![0; pairs.iter().map(|pair| usize::from(pair.0) + 1).max().unwrap_or(0)];
            pairs.iter().for_each(|&(source, target)| table[usize::from(source)] = target);
            out.iter_mut().zip(ids).for_each(|(out, &id)| *out = table[usize::from(id)]);
        }
    }
}

/// The name of an id that came from the same table.
pub(crate) fn name_of(names: &NameTable, node: NodeId) -> Name {
    names.name(node).unwrap_or_else(|| format!("unnamed:{}", node.0).into())
}

/// Gives a cube the nodes `ids`, which are a world's. Its names are numbered in the order of first
/// use, as the engine does, so that the result does not depend on the world's ids.
pub(crate) fn set_nodes(simd: Simd, cube: &mut Cube, ids: &[u16], names: &NameTable) {
    let mut distinct = simd.distinct_ids(bytemuck::cast_slice(ids));
    if distinct.len() > 1 {
        let rows: &[Row<u16>] = bytemuck::cast_slice(ids);
        distinct.sort_by_cached_key(|id| {
            // Whole slabs are passed over with a vector test.
            let slab = rows.chunks(16).position(|slab| simd.contains_id(slab, *id)).unwrap_or(0);
            (slab, rows[slab * 16..].as_flattened().iter().position(|other| other == id))
        });
    }
    let pairs: Vec<(u16, u16)> = distinct.iter().copied().zip(0..).collect();
    translate(ids, &pairs, &mut cube.cells.ids);
    cube.names = distinct.into_iter().map(|id| name_of(names, NodeId(id))).collect();
}

/// The cells of one eighth of a leaf.
pub(crate) fn cube_of(
    simd: Simd,
    leaf: &Leaf,
    eighth: usize,
    names: &NameTable,
) -> Result<Cube, Damage> {
    let mut cube = Cube { names: Vec::new(), cells: bytemuck::zeroed_box() };
    let mut ids = [0; MapblockPos::CELLS];
    leaf.ids().view()?.copy_eighth(eighth, &mut ids);
    leaf.light.view()?.copy_eighth(eighth, &mut cube.cells.light);
    leaf.param2.view()?.copy_eighth(eighth, &mut cube.cells.param2);
    set_nodes(simd, &mut cube, &ids, names);
    Ok(cube)
}
