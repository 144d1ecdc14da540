//! Compares the cells of two cubes, each of which numbers its names in its own way.

use foldhash::HashMap;
use voxherd_storage::MapblockPos;
use voxherd_worlds::Cube;

/// The cells whose node or param2 differs, in rising order.
pub(crate) fn differing_cells(a: &Cube, b: &Cube) -> Vec<usize> {
    let mut shared = HashMap::default();
    let [a_ids, b_ids] = [a, b].map(|cube| {
        Vec::from_iter(cube.names.iter().map(|name| {
            let next = shared.len();
            *shared.entry(name).or_insert(next)
        }))
    });
    let differs = |&cell: &usize| {
        a_ids[usize::from(a.cells.ids[cell])] != b_ids[usize::from(b.cells.ids[cell])]
            || a.cells.param2[cell] != b.cells.param2[cell]
    };
    (0..MapblockPos::CELLS).filter(differs).collect()
}

/// How many of `cells` have each pair of ids.
pub(super) fn count_pairs(cubes: [&Cube; 2], cells: &[usize]) -> HashMap<[u16; 2], u64> {
    let pair = |cell: usize| cubes.map(|cube| cube.cells.ids[cell]);
    let mut counts = HashMap::default();
    for run in cells.chunk_by(|&a, &b| pair(a) == pair(b)) {
        *counts.entry(pair(run[0])).or_default() += run.len() as u64;
    }
    counts
}
