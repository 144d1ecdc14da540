//! Every kernel gives the scalar oracle's answer on every level that this CPU has.

mod bit_planes;
mod kit;

use kit::{ids, mask, plane, same_on_all_levels};
use proptest::prelude::*;
use voxherd_kernels::*;

/// Dense, sparse and empty layers.
fn block_mask(seed: u64) -> BlockMask {
    let mut cells = BlockMask::from_eighth(&mask(seed), 0);
    cells.0[(seed % 12) as usize..][..4].fill(Layer::EMPTY);
    cells.0.rotate_left((seed >> 8) as usize % HALF);
    cells
}

fn palette() -> impl Strategy<Value = Vec<u16>> {
    let id = prop_oneof![0..40u16, 0x7ff0..0x8010u16, 0xfff0..=0xffffu16];
    prop_oneof![1..7usize, 1..60usize]
        .prop_flat_map(move |len| prop::collection::vec(id.clone(), len))
        .prop_map(|ids| Vec::from_iter(std::collections::BTreeSet::from_iter(ids)))
        .prop_shuffle()
}

fn all_offsets() -> Vec<Offset> {
    (0..27).map(|i| [i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1]).collect()
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(96))]

    #[test]
    fn membership(seed: u64, palette in palette(), skip in 0..4usize, rows in 0..=ROWS) {
        let ids = ids(seed, &palette);
        same_on_all_levels(|simd| {
            let mut out = vec![0xdead_beef; rows];
            simd.members(&ids[..rows], &palette[skip.min(palette.len())..], &mut out);
            out
        });
    }

    #[test]
    fn ranges(seed: u64, bits in prop::sample::select(&[0xffu8, 0x0f, 0xf0]), min: u8, max: u8) {
        let bytes = plane(|i| mix(seed, i) as u8);
        same_on_all_levels(|simd| {
            let mut out = Mask::FULL;
            simd.in_range(&*bytes, ByteRange { bits, min: min & bits, max: max & bits }, &mut out.0);
            out
        });
    }

    #[test]
    fn census(seed: u64, palette in palette(), rows in prop_oneof![0..40usize, Just(ROWS)]) {
        let ids = ids(seed, &palette);
        let ids = &ids[..rows];
        same_on_all_levels(|simd| {
            let each = palette.iter().map(|&id| (simd.count_id(ids, id), simd.contains_id(ids, id)));
            (simd.distinct_ids(ids), each.collect::<Vec<_>>())
        });
    }

    #[test]
    fn chance(seed: u64, p in prop_oneof![0.0..1.0, 0.0..0.01, Just(0.0), Just(0.5), Just(1.0)]) {
        same_on_all_levels(|simd| {
            let mut cells = mask(seed);
            simd.keep_by_chance(&mut cells, Dice::new(seed), Chance::new(p));
            cells
        });
    }

    #[test]
    fn earlier_times(seed: u64, cutoff in prop_oneof![0..9u64, any::<u64>()]) {
        let time = |i| if i % 3 == 0 { mix(seed, i) >> 1 } else { mix(seed, i) % 9 };
        let times: Vec<u64> = (0..256).map(time).collect();
        same_on_all_levels(|simd| {
            let mut bits = [!0, 0, seed, seed & seed >> 7 & seed >> 20];
            simd.keep_earlier(&mut bits, &times, cutoff);
            bits
        });
    }

    #[test]
    fn eighths_of_a_mask(set: u8, cell in 0..CELLS) {
        let cells = Mask::of_eighths(set);
        prop_assert_eq!(cells.eighths(), set);
        let eighth = eighth_of(cell_at(cell));
        prop_assert_eq!(cells.contains(cell), set >> eighth & 1 != 0);
        let mut one = Mask::EMPTY;
        one.set(cell, true);
        prop_assert_eq!(one.eighths(), 1 << eighth);
    }
}

#[test]
fn an_unknown_level_is_an_error_that_lists_the_levels() {
    let message = "avx1024".parse::<Simd>().unwrap_err().to_string();
    assert!(message.contains("avx1024") && message.contains("scalar, portable"), "{message}");
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(12))]

    #[test]
    fn growing(seed: u64, thinning in 0..6u64) {
        let thin = |seed: u64| {
            (0..thinning).fold(block_mask(seed), |mask, i| mask.zip(&block_mask(mix(seed, i)), |a, b| a & b))
        };
        let (cells, open, beside) = (thin(seed), block_mask(!seed), [1, 2, 3, 4, 5, 6].map(|i| thin(seed ^ i)));
        same_on_all_levels(|simd| {
            let mut out = BlockMask::FULL;
            assert!(!simd.grow(&cells, &beside.each_ref(), &cells, &mut out));
            assert_eq!(out, BlockMask::EMPTY);
            (simd.grow(&cells, &beside.each_ref(), &open, &mut out), out)
        });
    }

    #[test]
    fn writing_bits(seed: u64) {
        let masks = [15, 1, 2, 0x40].map(|bits| (bits, block_mask(mix(seed, bits.into()))));
        let parts = masks.each_ref().map(|(bits, mask)| (*bits, mask));
        same_on_all_levels(|simd| {
            let mut bytes = std::array::from_fn(|i| mix(seed, i as u64) as u8);
            simd.write_bits(&mut bytes, &parts, &block_mask(seed));
            bytes
        });
    }

    #[test]
    fn a_block_mask_knows_its_cells_and_faces(cell in prop::array::uniform3(prop_oneof![0..HALF, Just(0), Just(HALF - 1)]), eighth in 0..8usize) {
        let ([x, y, z], corner) = (cell, eighth_corner(eighth));
        let (mut words, mut leaf) = ([0; BLOCK_CELLS / SIDE], Mask::EMPTY);
        let index = (z * HALF + y) * HALF + x;
        words[index / SIDE] = 1 << (index % SIDE);
        leaf.set(cell_index([0, 1, 2].map(|i| corner[i] + cell[i])), true);
        let mask = BlockMask::from_rows(&words);
        prop_assert!(mask.contains(cell));
        prop_assert_eq!(mask, BlockMask::from_eighth(&leaf, eighth));
        prop_assert_eq!(mask.first(), Some(index));
        for (face, step) in FACES.iter().enumerate() {
            let leaves = (0..3).any(|i| cell[i].wrapping_add_signed(step[i].into()) >= HALF);
            prop_assert_eq!(mask.faces() >> face & 1 != 0, leaves);
        }
    }

    #[test]
    fn shifting(seed: u64, step in prop::sample::select(all_offsets())) {
        let masks = Vec::from_iter((0..).zip(all_offsets()).map(|(i, side)| (side, mask(mix(seed, i)))));
        let of = |side| masks.iter().find(|it| it.0 == side && side != [1, 0, 0]).map(|it| &it.1);
        let mut shifted = Mask::EMPTY;
        shifted.add_shifted(step, of);
        for cell in 0..CELLS {
            let there = [0, 1, 2].map(|axis| cell_at(cell)[axis] as i8 + step[axis]);
            let index = cell_index(there.map(|part| part as usize % SIDE));
            let expected = of(there.map(|part| part >> 5)).is_some_and(|it| it.contains(index));
            assert_eq!(shifted.contains(cell), expected);
        }
    }
}
