//! A leaf's planes against flat arrays, through random changes, on every level that this CPU has.

use voxherd_kernels::{
    BLOCK_CELLS, ByteRange, CELLS, Mask, Pattern, Simd, cell_at, eighth_of, mix,
};
use voxherd_storage::{BlockBytes, BlockCells, ByteBits, Bytes, Leaf, LeafBuilder, NodeId, Nodes};

const NODE_COUNTS: [usize; 5] = [1, 2, 17, 300, CELLS];

struct Rng(u64);

impl Rng {
    fn below(&mut self, end: usize) -> usize {
        self.0 += 1;
        mix(7, self.0) as usize % end
    }

    /// From none or a few cells to all.
    fn mask(&mut self) -> Mask {
        let one_in = [1, 2, 50, 4000, 1 << 30][self.below(5)];
        cells_where(|_| self.below(one_in) == 0)
    }

    fn cells(&mut self) -> Vec<usize> {
        (0..[1, 3, 200, 1000][self.below(4)]).map(|_| self.below(CELLS)).collect()
    }
}

fn cells_where(mut is_in: impl FnMut(usize) -> bool) -> Mask {
    let mut cells = Mask::EMPTY;
    (0..CELLS).for_each(|cell| cells.set(cell, is_in(cell)));
    cells
}

/// Exactly `count` different ids, shuffled.
fn flat_nodes(count: usize, rng: &mut Rng) -> Vec<u16> {
    let (first, step) = (rng.below(9), if count < 1000 { 1 + rng.below(150) } else { 1 });
    (0..CELLS).map(|cell| (first + cell * 12_345 % CELLS % count * step) as u16).collect()
}

fn nodes_of(simd: Simd, flat: &[u16]) -> Nodes {
    let mut nodes = Nodes::uniform(9);
    nodes.edit_flat(simd, |ids| ids.copy_from_slice(flat)).unwrap();
    nodes
}

fn distinct(flat: &[u16]) -> Vec<u16> {
    Vec::from_iter(std::collections::BTreeSet::from_iter(flat.iter().copied()))
}

fn eighth<T: Copy>(flat: &[T], eighth: usize) -> [T; BLOCK_CELLS] {
    let mut cells = (0..CELLS).filter(|&cell| eighth_of(cell_at(cell)) == eighth);
    std::array::from_fn(|_| flat[cells.next().unwrap()])
}

fn planes(nodes: &Nodes) -> usize {
    let mut leaf = Leaf::filled(NodeId::AIR);
    leaf.nodes = nodes.clone();
    leaf.heap_bytes() / size_of::<Mask>()
}

fn planes_needed(nodes: &Nodes) -> usize {
    nodes.summary().len().next_power_of_two().ilog2() as usize
}

fn check_nodes(simd: Simd, nodes: &Nodes, flat: &[u16], rng: &mut Rng) {
    let mut copy = vec![0; CELLS];
    nodes.copy_slabs(simd, 0, copy.as_chunks_mut().0).unwrap();
    assert!(copy == flat);
    assert_eq!(nodes.summary(), distinct(flat));
    assert!(rng.cells().into_iter().all(|cell| nodes.get(cell).unwrap() == flat[cell]));
    let (at, mut block) = (rng.below(8), [0; BLOCK_CELLS]);
    nodes.copy_eighth(simd, at, &mut block).unwrap();
    assert!(block == eighth(flat, at));

    let (key, one_in) = (rng.0, [1, 2, 9][rng.below(3)]);
    let is_wanted = |id: u16| mix(key, id.into()).is_multiple_of(one_in);
    let candidates = rng.mask();
    let mut kept = candidates;
    nodes.keep(simd, &mut kept, is_wanted).unwrap();
    assert_eq!(kept, cells_where(|cell| candidates.contains(cell) && is_wanted(flat[cell])));

    let mut counts = vec![0i64; 1 << 16];
    candidates.cells().for_each(|cell| counts[usize::from(flat[cell])] += 1);
    for (id, count) in nodes.counts(simd, &candidates).unwrap() {
        counts[usize::from(id)] -= i64::from(count);
    }
    assert!(counts.iter().all(|&left| left == 0));
}

/// Some of the nodes that are there, each with a target that may be there too.
fn pairs(nodes: &Nodes, rng: &mut Rng) -> Vec<(u16, u16)> {
    let (summary, one_in) = (nodes.summary(), [1, 2, nodes.summary().len()][rng.below(3)]);
    let targets = [1, 3, 60_000][rng.below(3)];
    let mut pairs = Vec::new();
    for &id in summary {
        if rng.below(one_in) == 0 {
            let known = summary[rng.below(summary.len().min(targets))];
            pairs.push((id, if rng.below(2) == 0 { known } else { rng.below(targets) as u16 }));
        }
    }
    pairs
}

/// Makes one random change to both. Returns whether it was a rename.
fn change_nodes(simd: Simd, nodes: &mut Nodes, flat: &mut [u16], rng: &mut Rng) -> bool {
    let pairs = pairs(nodes, rng);
    let target = |id: u16| pairs.binary_search_by_key(&id, |it| it.0).ok().map(|at| pairs[at].1);
    let kind = rng.below(5);
    match kind {
        0 => {
            nodes.rename(simd, &pairs).unwrap();
            flat.iter_mut().for_each(|id| *id = target(*id).unwrap_or(*id));
        }
        1 | 2 => {
            let some = rng.mask();
            let cells = cells_where(|cell| some.contains(cell) && target(flat[cell]).is_some());
            nodes.replace_where(simd, &pairs, &cells).unwrap();
            cells.cells().for_each(|cell| flat[cell] = target(flat[cell]).unwrap());
        }
        3 => {
            let cells =
                Vec::from_iter(rng.cells().into_iter().map(|cell| (cell, rng.below(5) as u16)));
            nodes.set_cells(simd, cells.iter().copied()).unwrap();
            cells.into_iter().for_each(|(cell, id)| flat[cell] = id);
        }
        _ => {
            let (other, cells) = (flat_nodes(1 + rng.below(3), rng), rng.mask());
            nodes.paste(simd, &nodes_of(simd, &other), &cells).unwrap();
            cells.cells().for_each(|cell| flat[cell] = other[cell]);
        }
    }
    kind == 0
}

#[test]
fn nodes_equal_a_flat_array() {
    for simd in Simd::available() {
        // The scalar level takes long, and is the same code over other kernels.
        let runs = if simd.name() == "scalar" { 1 } else { 6 };
        for (count, run) in
            NODE_COUNTS.into_iter().flat_map(|count| (0..runs).map(move |run| (count, run)))
        {
            let rng = &mut Rng(mix(count as u64, run) >> 1);
            let mut flat = flat_nodes(count, rng);
            let mut nodes = nodes_of(simd, &flat);
            assert_eq!((nodes.summary().len(), planes(&nodes)), (count, planes_needed(&nodes)));
            check_nodes(simd, &nodes, &flat, rng);
            for _ in 0..8 {
                let (old_nodes, old_flat) = (nodes.clone(), flat.clone());
                let is_rename = change_nodes(simd, &mut nodes, &mut flat, rng);
                check_nodes(simd, &nodes, &flat, rng);
                let may_have_spare = is_rename || nodes.is_same(&old_nodes);
                assert!(planes(&nodes) <= planes_needed(&nodes) + usize::from(may_have_spare));
                let differing = cells_where(|cell| flat[cell] != old_flat[cell]);
                assert_eq!(*old_nodes.differences(simd, &nodes).unwrap(), differing);
                assert_eq!(*nodes.differences(simd, &old_nodes).unwrap(), differing);
                assert_eq!(old_nodes.summary(), distinct(&old_flat));
            }
        }
    }
}

#[test]
fn a_palette_that_has_lost_nodes_shrinks_again() {
    let simd = Simd::any();
    let mut nodes = Nodes::uniform(1);
    for id in 2..=300u16 {
        nodes.set_cells(simd, [(usize::from(id), id)].into_iter()).unwrap();
    }
    assert_eq!(planes(&nodes), 9);
    for id in 2..=300u16 {
        nodes.set_cells(simd, [(usize::from(id), 1)].into_iter()).unwrap();
        assert_eq!(
            (nodes.summary().len(), planes(&nodes)),
            (301 - usize::from(id), planes_needed(&nodes))
        );
    }
    assert_eq!(nodes.only(), Some(1));
}

#[test]
fn bytes_equal_a_flat_array() {
    for simd in Simd::available() {
        let rng = &mut Rng(1);
        let (mut bytes, mut flat) = (Bytes::uniform(15), vec![15; CELLS]);
        for _ in 0..if simd.name() == "scalar" { 12 } else { 100 } {
            let (old_bytes, old_flat) = (bytes.clone(), flat.clone());
            let bits = [0, 1, 0x0f, 0xff][rng.below(4)];
            let other = Vec::from_iter((0..CELLS).map(|_| rng.below(256) as u8 & bits));
            match rng.below(3) {
                0 => {
                    let cells = rng.cells();
                    bytes.set_cells(simd, cells.iter().map(|&cell| (cell, other[cell]))).unwrap();
                    cells.into_iter().for_each(|cell| flat[cell] = other[cell]);
                }
                1 => {
                    let (mut from, cells) = (Bytes::uniform(3), rng.mask());
                    from.edit_flat(simd, |bytes| bytes.copy_from_slice(&other)).unwrap();
                    bytes.paste(simd, &from, &cells).unwrap();
                    cells.cells().for_each(|cell| flat[cell] = other[cell]);
                }
                _ => {
                    let at = rng.below(8);
                    bytes.set_eighths(simd, [(at, &eighth(&other, at))].into_iter()).unwrap();
                    Mask::of_eighths(1 << at).cells().for_each(|cell| flat[cell] = other[cell]);
                }
            }
            assert!((0..CELLS).all(|cell| bytes.get(cell).unwrap() == flat[cell]));
            assert_eq!(bytes.only().is_some(), flat.iter().all(|&byte| byte == flat[0]));
            let (at, mut block) = (rng.below(8), [0; BLOCK_CELLS]);
            bytes.copy_eighth(simd, at, &mut block).unwrap();
            assert!(block == eighth(&flat, at));
            let range =
                ByteRange { bits: 0x0f, min: rng.below(16) as u8, max: rng.below(16) as u8 };
            let (mut kept, mut differing) = (Mask::FULL, Mask::EMPTY);
            bytes.keep(simd, &Pattern::of_range(range), &mut kept).unwrap();
            assert_eq!(kept, cells_where(|cell| range.contains(flat[cell])));
            old_bytes.add_differences(simd, &bytes, &mut differing).unwrap();
            assert_eq!(differing, cells_where(|cell| flat[cell] != old_flat[cell]));
        }
    }
}

#[test]
fn a_leaf_is_built_from_mapblocks() {
    for (simd, count) in
        Simd::available().into_iter().flat_map(|simd| NODE_COUNTS.map(|count| (simd, count)))
    {
        let rng = &mut Rng(count as u64);
        let mut flat = flat_nodes(count, rng);
        let light = Vec::from_iter((0..CELLS).map(|cell| (cell / 700) as u8 & 0x35));
        let mut builder = LeafBuilder::new(simd);
        for at in [0, 1, 2, 4, 5, 6, 7] {
            let nodes = Vec::from_iter((0..).zip(distinct(&eighth(&flat, at))));
            let ids = eighth(&flat, at)
                .map(|id| nodes.binary_search_by_key(&id, |it| it.1).unwrap() as u16);
            let bytes = eighth(&light, at);
            let bytes = BlockBytes { bytes: &bytes, bits: ByteBits::of(simd, &bytes) };
            builder.add(at, BlockCells { ids: &ids, nodes: &nodes, light: bytes, param2: bytes });
        }
        let (leaf, absent) = (builder.finish(), Mask::of_eighths(1 << 3));
        absent.cells().for_each(|cell| flat[cell] = NodeId::IGNORE.0);
        check_nodes(simd, &leaf.nodes, &flat, rng);
        let expected = |cell: usize| if absent.contains(cell) { 0 } else { light[cell] };
        assert!((0..CELLS).all(|cell| leaf.light.get(cell).unwrap() == expected(cell)));
    }
}
