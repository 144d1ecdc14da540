//! Chance rolls have the right rate and show no pattern.

use voxherd_kernels::*;

const LEAVES: u64 = 64;

fn hits(key: u64, p: f64) -> Mask {
    let mut cells = Mask::FULL;
    Simd::detect().unwrap().keep_by_chance(&mut cells, Dice::new(key), Chance::new(p));
    cells
}

fn assert_binomial(count: usize, trials: usize, p: f64, what: &str) {
    let sigmas = (count as f64 - trials as f64 * p) / (trials as f64 * p * (1.0 - p)).sqrt();
    assert!(sigmas.abs() < 5.0, "{what}: {count} of {trials} is {sigmas:.1} sigma from {p}");
}

#[test]
fn every_slice_along_every_axis_is_hit_at_the_rate() {
    for p in [0.5, 0.3, 0.02, 0.001] {
        let mut slices = [[0; SIDE]; 3];
        for leaf in 0..LEAVES {
            for cell in hits(mix(7, leaf), p).cells() {
                (0..3).for_each(|axis| slices[axis][cell_at(cell)[axis]] += 1);
            }
        }
        assert_binomial(slices[0].iter().sum(), LEAVES as usize * CELLS, p, "all cells");
        for &count in slices.as_flattened() {
            assert_binomial(count, LEAVES as usize * ROWS, p, "a slice");
        }
    }
}

#[test]
fn cells_are_independent_of_those_along_each_axis_and_of_other_keys() {
    for p in [0.5, 0.1] {
        let leaves: Vec<Mask> = (0..LEAVES).map(|leaf| hits(mix(11, leaf), p)).collect();
        for stride in [1, SIDE, ROWS] {
            for lag in (1..SIDE).map(|steps| steps * stride) {
                // Disjoint pairs, so that the count is binomial.
                let firsts = || (0..CELLS - lag).filter(|cell| cell / lag % 2 == 0);
                let both =
                    |m: &Mask| firsts().filter(|&c| m.contains(c) && m.contains(c + lag)).count();
                let count = leaves[..16].iter().map(both).sum();
                assert_binomial(count, 16 * firsts().count(), p * p, &format!("lag {lag}"));
            }
        }
        for pair in leaves.chunks(2) {
            let mut both = pair[0];
            both &= &pair[1];
            assert_binomial(both.cells().count(), CELLS, p * p, "two keys");
        }
    }
}

#[test]
fn a_greater_chance_hits_the_same_cells_and_more() {
    let mut fewer = hits(3, 0.2);
    assert!(!fewer.is_empty());
    fewer.remove(&hits(3, 0.21));
    assert!(fewer.is_empty());
    assert_eq!((hits(3, 0.0), hits(3, 1.0)), (Mask::EMPTY, Mask::FULL));
}
