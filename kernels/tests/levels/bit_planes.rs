//! The kernels on bit planes, on every level, against answers that are worked out cell by cell.

use proptest::prelude::*;
use voxherd_kernels::*;

use crate::levels::kit::{mask, plane, same_on_all_levels};

/// The planes of flat codes.
fn planes_of(codes: &Rows<u16>, count: usize) -> Vec<Mask> {
    let bit_of = |bit: usize, row: &Row<u16>| {
        row.iter().rev().fold(0, |word, code| word << 1 | u32::from(code >> bit & 1))
    };
    (0..count).map(|bit| Mask(std::array::from_fn(|row| bit_of(bit, &codes[row])))).collect()
}

fn slabs(planes: &[Mask]) -> Vec<&[Slab]> {
    planes.iter().map(|plane| &plane.slabs()[..]).collect()
}

fn outputs(planes: &mut [Mask]) -> Vec<Output<'_>> {
    planes.iter_mut().map(|plane| &mut plane.slabs_mut()[..]).enumerate().collect()
}

fn cells_where(is_in: impl Fn(usize) -> bool) -> Mask {
    let mut cells = Mask::EMPTY;
    (0..CELLS).for_each(|cell| cells.set(cell, is_in(cell)));
    cells
}

/// Some of the codes that a number of planes can hold, in rising order, and that number.
fn codes() -> impl Strategy<Value = (Vec<u16>, usize)> {
    (prop_oneof![1..5usize, 1..=16usize], any::<u64>(), 1..5u64).prop_map(|(bits, seed, one_in)| {
        let is_used = |code: &u16| *code == 0 || mix(seed, (*code).into()).is_multiple_of(one_in);
        ((0..=u16::MAX).take(1 << bits).filter(is_used).collect(), bits)
    })
}

fn evenly(seed: u64, values: &[u16]) -> Box<Rows<u16>> {
    plane(|cell| values[mix(seed, cell) as usize % values.len()])
}

/// A halo in which no border is empty.
fn halo(seed: u64) -> Halo {
    let mut halo = Halo::EMPTY;
    *halo.inside_mut() = mask(seed ^ 1);
    for (side, key) in all_steps().filter(|side| *side != [0; 3]).zip(0..) {
        halo.set_border(side, &std::array::from_fn(|i| mix(seed ^ key, i as u64) as u32));
    }
    halo
}

fn side_masks(seed: u64) -> [Mask; 6] {
    let mut sides = [0, 1, 2, 3, 4, 5].map(|face| mask(mix(seed, face)));
    sides.iter_mut().for_each(|side| side.slabs_mut()[seed as usize % SIDE] = [0; SIDE]);
    sides
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(64))]

    #[test]
    fn matching(seed: u64, (codes, bits) in codes(), one_in in prop_oneof![1..4u64, Just(16), Just(5000)], flip: bool) {
        let flat = evenly(seed, &codes);
        let planes = planes_of(&flat, bits);
        let is_wanted = |code: u16| mix(!seed, code.into()).is_multiple_of(one_in) != flip;
        let pattern = Pattern::new(codes.iter().map(|&code| (code, is_wanted(code))));
        let answer = |code: usize| codes.binary_search(&(code as u16)).ok().map(|_| is_wanted(code as u16));
        let from_answers = Pattern::of_answers((0..1 << bits).map(answer));
        prop_assert!(codes.iter().all(|&code| from_answers.matches(code) == is_wanted(code)));
        let candidates = mask(seed);
        let expected = cells_where(|cell| candidates.contains(cell) && is_wanted(flat.as_flattened()[cell]));
        let got = same_on_all_levels(|simd| {
            let mut cells = candidates;
            let any = simd.keep_matching(&slabs(&planes), &pattern, cells.slabs_mut());
            let mut first = [[!0; SIDE]];
            simd.keep_matching(&slabs(&planes), &pattern, &mut first);
            assert!((0..SIDE).all(|y| first[0][y] & candidates.0[y] == cells.0[y]));
            (cells, any, simd.any_matching(&slabs(&planes), &pattern, candidates.slabs()))
        });
        prop_assert_eq!(got, (expected, !expected.is_empty(), !expected.is_empty()));
    }

    #[test]
    fn a_range_is_a_pattern_whichever_planes_are_known(
        bits in prop::sample::select(&[0xffu8, 0x0f, 0xf0, 0x10, 0x80]), min: u8, max: u8, known: u8,
    ) {
        let range = ByteRange { bits, min: min & bits, max: max & bits };
        let pattern = Pattern::of_range(range);
        for byte in 0..=u8::MAX {
            let given = pattern.given(known.into(), (byte & known).into());
            prop_assert_eq!(pattern.matches(byte.into()), range.contains(byte));
            prop_assert_eq!(given.matches((byte & !known).into()), range.contains(byte));
            prop_assert!(given.answer().is_none_or(|answer| answer == range.contains(byte)));
        }
    }

    #[test]
    fn packing_unpacking_and_recoding(seed: u64, (codes, bits) in codes(), spread in 1..2000u16) {
        // Ids lie further apart than codes, as far as there is room.
        let step = spread.min(u16::MAX / codes.len().min(65_535) as u16);
        let pairs = Vec::from_iter((0..=u16::MAX).map(|n| n.wrapping_mul(step)).zip(codes.iter().copied()));
        let mut values = vec![0; 1 << bits];
        pairs.iter().for_each(|&(id, code)| values[usize::from(code)] = id);
        let flat_codes = evenly(seed, &codes);
        let flat = plane(|cell| values[usize::from(flat_codes.as_flattened()[cell as usize])]);
        let new_code = |code: u16| mix(seed, code.into()) as u16 % 700;
        let recoded = planes_of(&plane(|cell| new_code(flat_codes.as_flattened()[cell as usize])), 10);
        let expected = planes_of(&flat_codes, bits);
        for simd in Simd::available() {
            let mut planes = vec![mask(seed); bits];
            simd.pack_codes(&*flat, &pairs, &mut outputs(&mut planes));
            prop_assert!(planes == expected, "{simd} packs wrongly");
            let mut back = plane(|_| 7);
            simd.unpack_ids(&slabs(&planes), &values, &mut *back);
            prop_assert!(back == flat, "{simd} unpacks wrongly");
            let mut new = vec![mask(seed); 10];
            let moves = Vec::from_iter(codes.iter().map(|&code| (code, new_code(code))));
            simd.recode(&slabs(&planes), &moves, &mut outputs(&mut new));
            prop_assert!(new == recoded, "{simd} recodes wrongly");
        }
    }

    #[test]
    fn bytes_to_planes_and_back(seed: u64, kept: u8, base: u8) {
        let bytes = plane(|cell| mix(seed, cell) as u8);
        let back = same_on_all_levels(|simd| {
            let mut planes = [mask(seed); 8];
            (0..).zip(&mut planes).for_each(|(bit, out)| simd.pack_bit(&*bytes, bit, out.slabs_mut()));
            let given = (0..8).filter(|bit| kept >> bit & 1 != 0).map(|bit| (1 << bit, &planes[bit].slabs()[..]));
            let mut back = plane(|_| 7);
            simd.unpack_bytes(&Vec::from_iter(given), base & !kept, &mut *back);
            back
        });
        prop_assert!(back == plane(|cell| mix(seed, cell) as u8 & kept | base & !kept));
    }

    #[test]
    fn whole_masks(seed: u64, kinds in prop::array::uniform3(0..5usize)) {
        let mut one = Mask::EMPTY;
        one.set(seed as usize % CELLS, true);
        let [a, b, c] = [0, 1, 2].map(|i| [Mask::EMPTY, Mask::FULL, one, mask(seed), mask(mix(seed, i as u64))][kinds[i]]);
        same_on_all_levels(|simd| {
            let [mut blended, mut differing, mut added, mut removed, mut left, mut shared] = [c, c, a, a, a, b];
            simd.add_differences(&a, &b, &mut differing);
            let answers = (
                simd.blend(&a, &b, &c, &mut blended),
                simd.add_cells(&b, &mut added),
                simd.remove_cells(&b, &mut removed),
                simd.take_shared(&mut left, &mut shared),
            );
            (answers, [blended, differing, added, removed, left, shared], simd.outline(&a), simd.count_cells(&a))
        });
    }

    #[test]
    fn eighths_of_a_plane(seed: u64, eighth in 0..8usize) {
        let pasted = same_on_all_levels(|simd| {
            let (mut bits, mut plane) = ([[7; SIDE]; 4], mask(!seed));
            simd.read_eighth(&mask(seed), eighth, &mut bits);
            simd.write_eighth(&bits, eighth, &mut plane);
            let mut filled = mask(seed);
            simd.fill_slabs(&mut filled, seed as u32);
            assert_eq!(filled, cells_where(|cell| seed >> cell_at(cell)[2] & 1 != 0));
            assert_eq!(*simd.mask_of_eighths(seed as u8), cells_where(|cell| seed >> eighth_of(cell_at(cell)) & 1 != 0));
            (bits, plane)
        });
        let [old, new] = [mask(!seed), mask(seed)];
        let source = |cell| if eighth_of(cell_at(cell)) == eighth { &new } else { &old };
        prop_assert_eq!(pasted.1, cells_where(|cell| source(cell).contains(cell)));
    }

    /// The expected answer comes from world coordinates, so it checks the halo's assembly too.
    #[test]
    fn neighbours_across_borders(
        seed: u64,
        at in prop_oneof![prop::sample::subsequence(Vec::from_iter(all_steps()), 1..=27), Just(FACES.to_vec())],
        at_least in prop_oneof![0..4u8, 0..29u8],
        lowest in -2..20i32,
        highest in 10..34i32,
    ) {
        let world = |p: [i32; 3]| p.iter().fold(seed, |key, &c| mix(key, c as u64)).is_multiple_of(3);
        let shift = |cell: usize, by: Offset, times: i32| [0, 1, 2].map(|axis| cell_at(cell)[axis] as i32 + i32::from(by[axis]) * times);
        let leaves = Vec::from_iter(all_steps().map(|side| (side, cells_where(|cell| world(shift(cell, side, 32))))));
        let mut candidates = mask(seed);
        keep_heights(candidates.slabs_mut(), &(seed as i32 & 7..=(seed >> 8) as i32 & 63));
        let kept = same_on_all_levels(|simd| {
            let (mut halo, outline) = (halo(seed), simd.outline(&candidates));
            for (side, plane) in &leaves {
                if *side == [0, 0, 0] {
                    *halo.inside_mut() = *plane;
                } else if outline.touches(*side) {
                    let mut bits = [7; SIDE];
                    simd.border(plane, *side, outline.heights(*side), &mut bits);
                    halo.set_border(*side, &bits);
                }
            }
            halo.keep_heights(&(lowest..=highest));
            let mut cells = candidates;
            (simd.keep_with_neighbours(&mut cells, &halo, &at, at_least), cells)
        });
        let passes = |p: &[i32; 3]| world(*p) && (lowest..=highest).contains(&p[1]);
        let count = |cell| at.iter().map(|&step| shift(cell, step, 1)).filter(passes).count();
        let expected = cells_where(|cell| candidates.contains(cell) && count(cell) >= at_least.into());
        prop_assert_eq!(kept, (!expected.is_empty(), expected));
    }

    #[test]
    fn exposed_faces(seed: u64, faces in 0..64u8, stale in prop_oneof![Just(!0), any::<u32>()]) {
        let (halo, among, old) = (halo(seed), mask(!seed), PackedSides::pack(&side_masks(seed)));
        let covers = [(faces, &Mask::FULL), (63, &among)].map(|(faces, among)| Cover { halo: &halo, faces, among });
        let words = same_on_all_levels(|simd| {
            let mut out: Box<SideWords> = bytemuck::zeroed_box();
            assert_eq!(simd.exposed_faces(&Mask::EMPTY, &covers, PackedSides(&old), !0, &mut out), 0);
            assert_eq!(simd.exposed_faces(&Mask::FULL, &[], PackedSides(&old), !0, &mut out), MAX_SIDE_WORDS);
            let len = simd.exposed_faces(&mask(seed), &covers, PackedSides(&old), stale, &mut out);
            out[..len].to_vec()
        });
        prop_assert!(PackedSides(&words).is_sound());
    }

    #[test]
    fn packed_sides(seed: u64, cut in 1..40usize) {
        let old = side_masks(seed);
        let mut new = side_masks(!seed);
        new.iter_mut().zip(&old).for_each(|(new, old)| new.0[..ROWS / 2].copy_from_slice(&old.0[..ROWS / 2]));
        let words = [&old, &new].map(PackedSides::pack);
        let got = same_on_all_levels(|simd| {
            let (mut unpacked, mut differing, mut from_none) = ([Mask::FULL; 6], Mask::FULL, Mask::FULL);
            simd.unpack_sides(PackedSides(&words[0]), &mut unpacked);
            simd.side_differences(PackedSides(&words[0]), PackedSides(&words[1]), &mut differing);
            simd.side_differences(PackedSides(&[]), PackedSides(&words[1]), &mut from_none);
            (unpacked, differing, from_none)
        });
        let differing = cells_where(|cell| (0..6).any(|face| old[face].contains(cell) != new[face].contains(cell)));
        prop_assert!(got == (old, differing, cells_where(|cell| new.iter().any(|side| side.contains(cell)))));
        prop_assert!(PackedSides(&words[0]).is_sound());
        prop_assert!(!PackedSides(&words[0][..words[0].len() - cut]).is_sound());
    }
}

#[test]
fn a_shared_mask_is_copied_when_it_is_written() {
    let first = MaskBuf::from(&mask(1));
    let mut second = first.clone();
    assert!(first.is_same(&second));
    second.set(5, !first.contains(5));
    assert!(*first == mask(1) && *second != mask(1));
    assert!((&raw const *second).addr().is_multiple_of(64));
}
