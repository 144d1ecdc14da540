//! Which of a cube's names are used, and moving between its ids and a world's.

use voxherd::{Damage, Name, NameError, NameTable, NodeId, Simd};
use voxherd_kernels::Row;
use voxherd_storage::{Leaf, MapblockPos};
use wide::u16x8;

use crate::Cube;

/// From this many names on, one pass that counts them all beats a vector pass for each.
const MANY: usize = 24;
/// Up to this many pairs, comparing with each beats looking every cell up in a table.
const FEW: usize = 10;
const RUN: usize = 32;

/// How many cells hold each of the cube's ids.
pub fn counts(simd: Simd, cube: &Cube) -> Vec<u32> {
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

/// Those of the ids under `count` that occur, in rising order.
pub fn ids_in(simd: Simd, ids: &[u16], count: usize) -> Vec<u16> {
    let rows: &[Row<u16>] = ids.as_chunks().0;
    match count {
        MANY.. => simd.distinct_ids(rows),
        _ => (0..count as u16).filter(|&id| simd.contains_id(rows, id)).collect(),
    }
}

/// One of a cube's ids that some cell holds.
#[derive(Clone, Copy)]
pub struct Used {
    /// The id in the cube.
    pub local: u16,
    /// The id in the world.
    pub node: NodeId,
    pub cells: u32,
}

/// The ids that the cube uses. Only their names are registered.
pub fn used(simd: Simd, cube: &Cube, names: &NameTable) -> Result<Vec<Used>, NameError> {
    let all = counts(simd, cube).into_iter().zip(&cube.names).zip(0..=u16::MAX);
    let mut used = Vec::with_capacity(cube.names.len());
    for ((cells, name), local) in all.filter(|((cells, _), _)| *cells > 0) {
        used.push(Used { local, node: names.register(name)?, cells });
    }
    Ok(used)
}

/// Each id in the cube with its id in the world, for [`translate`].
pub fn pairs(used: &[Used]) -> Vec<(u16, u16)> {
    used.iter().map(|used| (used.local, used.node.0)).collect()
}

/// Writes the target of each of `ids` to `out`. Every id must be a source in `pairs`, once.
pub fn translate(ids: &[u16], pairs: &[(u16, u16)], out: &mut [u16]) {
    let first = pairs.first().map_or(0, |pair| pair.1);
    let others = pairs.iter().filter(|pair| pair.1 != first);
    match others.clone().count() {
        0 => out.fill(first),
        _ if pairs.iter().all(|pair| pair.0 == pair.1) => out.copy_from_slice(ids),
        // Runs short enough to stay in registers while every pair is tried.
        ..FEW if ids.len().is_multiple_of(RUN) => {
            let splat = |&(source, target)| (u16x8::splat(source), u16x8::splat(first ^ target));
            let flips: Vec<_> = others.map(splat).collect();
            for (out, ids) in out.as_chunks_mut::<RUN>().0.iter_mut().zip(ids.as_chunks::<RUN>().0)
            {
                let ids: [u16x8; RUN / 8] = bytemuck::cast(*ids);
                let mut run = [u16x8::splat(first); RUN / 8];
                for &(source, flip) in &flips {
                    run.iter_mut()
                        .zip(ids)
                        .for_each(|(out, ids)| *out ^= ids.simd_eq(source) & flip);
                }
                *out = bytemuck::cast(run);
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
pub fn name_of(names: &NameTable, node: NodeId) -> Name {
    names.name(node).unwrap_or_else(|| format!("unnamed:{}", node.0).into())
}

/// Gives a cube the nodes `ids`, which are a world's. Its names are numbered in the order of first
/// use, as Luanti does, so that the result does not depend on the world's ids.
pub fn set_nodes(simd: Simd, cube: &mut Cube, ids: &[u16], names: &NameTable) {
    let mut distinct = simd.distinct_ids(bytemuck::cast_slice(ids));
    if distinct.len() > 1 {
        let rows: &[Row<u16>] = bytemuck::cast_slice(ids);
        distinct.sort_by_cached_key(|id| {
            // Whole slabs are skipped with a vector test.
            let slab = rows.chunks(16).position(|slab| simd.contains_id(slab, *id)).unwrap_or(0);
            (slab, rows[slab * 16..].as_flattened().iter().position(|other| other == id))
        });
    }
    let pairs: Vec<(u16, u16)> = distinct.iter().copied().zip(0..).collect();
    translate(ids, &pairs, &mut cube.cells.ids);
    cube.names = distinct.into_iter().map(|id| name_of(names, NodeId(id))).collect();
}

/// The cells of one eighth of a leaf.
pub fn cube_of(simd: Simd, leaf: &Leaf, eighth: usize, names: &NameTable) -> Result<Cube, Damage> {
    let mut cube = Cube { names: Vec::new(), cells: bytemuck::zeroed_box() };
    let mut ids = [0; MapblockPos::CELLS];
    leaf.nodes.copy_eighth(simd, eighth, &mut ids)?;
    leaf.light.copy_eighth(simd, eighth, &mut cube.cells.light)?;
    leaf.param2.copy_eighth(simd, eighth, &mut cube.cells.param2)?;
    set_nodes(simd, &mut cube, &ids, names);
    Ok(cube)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_number_of_pairs_translates_as_a_lookup_would() {
        for (count, cells) in (1..=2 * FEW).flat_map(|count| [(count, 4096), (count, 45)]) {
            let pairs: Vec<_> = (0..count as u16).map(|i| (900 - 7 * i, 65_535 - i / 2)).collect();
            let (ids, expected): (Vec<_>, Vec<_>) =
                (0..cells).map(|cell| pairs[cell * cell / 3 % count]).unzip();
            let mut out = vec![1; cells];
            translate(&ids, &pairs, &mut out);
            assert_eq!(out, expected);
        }
    }
}
