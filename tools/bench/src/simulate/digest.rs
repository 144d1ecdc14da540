//! A hash of a world's cells that depends neither on node ids nor on how planes are stored.

use rayon::prelude::*;
use voxherd::{Damage, LeafId, LeafReader, Name, PlaneView, Snapshot};
use voxherd_kernels::{SIDE, mix};

/// A plane's hash is the sum of each cell's hash times the weight of its place, so a uniform plane
/// costs one product.
struct Weights {
    each: Vec<u64>,
    total: u64,
}

impl Weights {
    fn new() -> Weights {
        let each = Vec::from_iter((0..SIDE.pow(3) as u64).map(|index| mix(1, index) | 1));
        Weights { total: each.iter().copied().fold(0, u64::wrapping_add), each }
    }

    fn sum<T: Copy>(&self, plane: PlaneView<'_, T>, hash: impl Fn(T) -> u64) -> u64 {
        match plane {
            PlaneView::Uniform(value) => hash(value).wrapping_mul(self.total),
            PlaneView::Cells(values) => std::iter::zip(values, &self.each)
                .map(|(&value, &weight)| hash(value).wrapping_mul(weight))
                .fold(0, u64::wrapping_add),
        }
    }
}

pub(super) fn digest(world: &Snapshot) -> Result<u64, Damage> {
    let hash_name = |name: &Name| name.as_bytes().iter().fold(2, |key, &b| mix(key, b.into()));
    let names = Vec::from_iter(world.names().to_vec().iter().map(hash_name));
    let bytes: [u64; 256] = std::array::from_fn(|byte| mix(3, byte as u64));
    let weights = Weights::new();
    let hash_leaf = |reader: &mut LeafReader, id: LeafId| {
        let Some(leaf) = world.leaf(id) else {
            return Ok(0);
        };
        let planes = [
            weights.sum(reader.nodes(leaf)?, |node| names[usize::from(node.0)]),
            weights.sum(reader.light(leaf)?, |byte| bytes[usize::from(byte)]),
            weights.sum(reader.param2(leaf)?, |byte| bytes[usize::from(byte)]),
        ];
        Ok(planes.into_iter().fold(mix(4, id.to_bits()), mix))
    };
    world
        .leaf_ids()
        .into_par_iter()
        .map_init(LeafReader::new, hash_leaf)
        .try_reduce(|| 0, |a, b| Ok(a.wrapping_add(b)))
}

#[cfg(test)]
mod tests {
    use voxherd::{Cell, CellPos, WorldOptions};

    use super::digest;

    /// The digest of a world that registers `names` and holds one cell.
    fn one_cell(names: [&str; 2], name: &str, x: i32, light: u8, param2: u8) -> u64 {
        let mut world = WorldOptions::new().in_memory().unwrap();
        for name in names {
            world.names().register(name).unwrap();
        }
        let node = world.names().id(name).unwrap();
        world.set(CellPos::new(x, 0, 0), Cell { node, light, param2 }).unwrap();
        digest(&world).unwrap()
    }

    #[test]
    fn ids_do_not_count_and_all_else_does() {
        let base = one_cell(["a", "b"], "a", 0, 0, 0);
        assert_eq!(base, one_cell(["b", "a"], "a", 0, 0, 0));
        let others =
            [("b", 0, 0, 0), ("a", 1, 0, 0), ("a", 32, 0, 0), ("a", 0, 1, 0), ("a", 0, 0, 1)];
        for (name, x, light, param2) in others {
            assert_ne!(base, one_cell(["a", "b"], name, x, light, param2));
        }
    }
}
