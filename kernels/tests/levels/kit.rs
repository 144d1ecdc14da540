//! Inputs, and running a kernel on every level that this CPU has.

use std::fmt::Debug;

use voxherd_kernels::*;

pub fn same_on_all_levels<T: PartialEq + Debug>(kernel: impl Fn(Simd) -> T) -> T {
    let oracle = kernel("scalar".parse().unwrap());
    for simd in Simd::available() {
        assert!(kernel(simd) == oracle, "{simd} differs from the oracle");
    }
    oracle
}

pub fn plane<T: bytemuck::Pod>(value: impl Fn(u64) -> T) -> Box<Rows<T>> {
    let mut plane: Box<Rows<T>> = bytemuck::zeroed_box();
    plane.as_flattened_mut().iter_mut().zip(0..).for_each(|(cell, i)| *cell = value(i));
    plane
}

pub fn ids(seed: u64, palette: &[u16]) -> Box<Rows<u16>> {
    // Skewed, so that the last ids of a palette are rare or absent.
    plane(|i| {
        let roll = mix(seed, i);
        palette
            [(if roll.is_multiple_of(64) { roll >> 8 } else { roll % 3 }) as usize % palette.len()]
    })
}

/// Dense, sparse and empty stretches of rows.
pub fn mask(seed: u64) -> Mask {
    Mask(std::array::from_fn(|row| {
        let bits = mix(seed, row as u64);
        match mix(!seed, row as u64 / 24) % 4 {
            0 => 0,
            1 => !0,
            2 => 1 << (bits % 32),
            _ => bits as u32,
        }
    }))
}
