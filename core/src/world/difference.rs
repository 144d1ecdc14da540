//! Which cells differ between two versions of a leaf.

use voxherd_kernels::{ByteRange, Mask, Simd};
use voxherd_storage::{Damage, Leaf, Plane, View};

/// The cells whose node differs.
pub(crate) fn nodes(simd: Simd, a: &Leaf, b: &Leaf) -> Result<Mask, Damage> {
    let mut cells = Mask::EMPTY;
    if a.ids().is_same(b.ids()) {
        return Ok(cells);
    }
    match (a.ids().view()?, b.ids().view()?) {
        (View::Rows(a), View::Rows(b)) => simd.add_id_differences(a, b, &mut cells),
        (View::Rows(rows), View::Uniform(id)) | (View::Uniform(id), View::Rows(rows)) => {
            simd.members(rows, &[id], &mut cells.0);
            cells.0.iter_mut().for_each(|row| *row = !*row);
        }
        (View::Uniform(_), View::Uniform(_)) => cells = Mask::FULL,
    }
    Ok(cells)
}

/// Adds the cells whose byte differs.
pub(crate) fn add_bytes(
    simd: Simd,
    a: &Plane<u8>,
    b: &Plane<u8>,
    cells: &mut Mask,
) -> Result<(), Damage> {
    if a.is_same(b) {
        return Ok(());
    }
    match (a.view()?, b.view()?) {
        (View::Rows(a), View::Rows(b)) => simd.add_byte_differences(a, b, cells),
        (View::Rows(rows), View::Uniform(byte)) | (View::Uniform(byte), View::Rows(rows)) => {
            let mut same = Mask::EMPTY;
            simd.in_range(rows, ByteRange { bits: 0xff, min: byte, max: byte }, &mut same.0);
            cells.0.iter_mut().zip(&same.0).for_each(|(row, same)| *row |= !same);
        }
        (View::Uniform(_), View::Uniform(_)) => *cells = Mask::FULL,
    }
    Ok(())
}

/// The cells whose side mask differs.
pub(super) fn sides(a: Option<&[Mask; 6]>, b: Option<&[Mask; 6]>) -> Mask {
    let mut cells = Mask::EMPTY;
    match (a, b) {
        (Some(a), Some(b)) => {
            for (row, cells) in cells.0.iter_mut().enumerate() {
                *cells = (0..6).fold(0, |any, face| any | (a[face].0[row] ^ b[face].0[row]));
            }
        }
        (a, b) => a.or(b).into_iter().flatten().for_each(|face| cells |= face),
    }
    cells
}
