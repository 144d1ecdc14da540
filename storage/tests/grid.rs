//! Ids, chunk keys and zones.

use proptest::prelude::*;
use voxherd_storage::*;

#[test]
fn ids_have_the_documented_bits() {
    assert_eq!(LeafId::from_grid([3, 0, -2]).unwrap().to_bits(), 0xc00001ffffe);
    assert_eq!(TileId::from_grid([-32, 0, -32]).unwrap().to_bits(), 0x7fff8000001fffe0);
    assert_eq!(LeafId::from_bits(0xc00001ffffe).unwrap().grid(), [3, 0, -2]);
    assert_eq!(LeafId::from_bits(1 << 63), None);
    assert_eq!(TileId::from_bits(LeafId::from_grid([40_000, 0, 0]).unwrap().to_bits()), None);
}

#[test]
fn positions_are_floored() {
    let leaf = |x| LeafId::from_world([x, 0.0, 0.0]).unwrap().grid()[0];
    assert_eq!([-32.5, -32.0, -0.001, -0.0, 31.999, 32.0].map(leaf), [-2, -1, -1, 0, 0, 1]);
}

#[test]
fn nothing_wraps_at_the_edge_of_the_world() {
    for x in [33_554_432.0, -33_554_432.5, f64::NAN, f64::INFINITY, 1e300] {
        assert!(LeafId::from_world([x, 0.0, 0.0]).is_err());
        assert!(SedectileId::from_world([0.0, x, 0.0]).is_err());
        assert!(ZoneId::from_world([0.0, 0.0, x]).is_err());
        assert!(ChunkGrid::default().chunk_at([x, 0.0, 0.0]).is_err());
    }
    assert!(LeafId::from_grid([1 << 20, 0, 0]).is_err());
    assert!(ColumnId::from_grid([0, i32::MAX, 0]).is_err());
    let last = LeafId::from_world([33_554_431.9; 3]).unwrap();
    assert_eq!(last.beside([1, 0, 0]), None);
    assert_eq!(last.neighbours(1, 1).count(), 7);
    assert_eq!(LeafId::from_grid([0; 3]).unwrap().neighbours(2, 1).count(), 5 * 3 * 5 - 1);
}

#[test]
fn chunks_and_their_keys() {
    let grid = ChunkGrid::default();
    let chunk = grid.chunk_of(CellPos::new(-33, 48, 127)).unwrap();
    assert_eq!((chunk.grid(), chunk.key().as_str()), ([-1, 1, 1], "LTFfMV8x"));
    assert_eq!(grid.cells(chunk), CellBox::new([-112, 48, 48], [-33, 127, 127]));
    assert_eq!(ChunkId::new(0, 0, 0).key(), "MF8wXzA");
    assert_eq!("LTFfMV8x".parse(), Ok(chunk));
    // Empty, not base64, "1_2", "a_b_c" and "99999999_0_0".
    for bad in ["", "!", "MV8y", "YV9iX2M", "OTk5OTk5OTlfMF8w"] {
        assert!(bad.parse::<ChunkId>().is_err(), "{bad}");
    }
    assert!(ChunkGrid::new(0).is_err() && ChunkGrid::new(80).is_err());
}

#[test]
fn zone_zero_is_centred_on_the_origin() {
    let zone = |x| ZoneId::from_cell(CellPos::new(x, 0, 0)).unwrap().x;
    assert_eq!([-33, -32, 31, 32].map(zone), [-1, 0, 0, 1]);
    assert_eq!(ZoneId::new(0, 1).cells(0..=9), CellBox::new([-32, 0, 32], [31, 9, 95]));
    assert_eq!(ZoneId::new(5, -5).neighbours(2).count(), 24);
}

proptest! {
    #[test]
    fn a_cell_is_in_its_leaf_and_the_leaf_in_its_parents(
        cell in prop::array::uniform3(CellPos::MIN..=CellPos::MAX).prop_map(CellPos::from),
    ) {
        let leaf = LeafId::from_cell(cell).unwrap();
        prop_assert_eq!(leaf.cell(cell.index_in_leaf()), cell);
        prop_assert_eq!(LeafId::from_bits(leaf.to_bits()), Some(leaf));
        prop_assert_eq!(LeafId::from_world(leaf.to_world()), Ok(leaf));
        prop_assert!(leaf.column().cells().covers(leaf.cells()));
        prop_assert!(leaf.tile().cells().covers(leaf.column().cells()));
        prop_assert!(leaf.sedectile().cells().covers(leaf.column().tile().cells()));
        let (holder, eighth) = MapblockPos::of(cell).leaf().unwrap();
        prop_assert_eq!(holder, leaf);
        prop_assert!(MapblockPos::in_leaf(leaf, eighth).cells().contains(cell));
    }

    #[test]
    fn the_eighths_of_a_chunk_tile_it(size in 1..=8u32, at in prop::array::uniform3(-9..9i32)) {
        let (grid, chunk) = (ChunkGrid::new(size).unwrap(), ChunkId::from(at));
        let mut count = 0;
        for (leaf, set) in grid.leaves(chunk) {
            count += set.count_ones();
            for eighth in 0..8 {
                prop_assert_eq!(grid.chunk_of_eighth(leaf, eighth) == chunk, set >> eighth & 1 != 0);
            }
        }
        prop_assert_eq!(count, size.pow(3));
        prop_assert_eq!(chunk.key().parse(), Ok(chunk));
    }
}
