//! One value for each cell of a leaf, copied on write.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;
use voxherd_kernels::{HALF, Halo, Offset, ROWS, Row, Rows, SIDE, eighth_rows};

use crate::Damage;
use crate::buffer::Buffer;
use crate::store::{Form, Slot};

/// A flat array of a leaf's values, or a single value for all of them. Cheap to clone.
#[derive(Clone)]
pub struct Plane<T: Pod>(Repr<T>);

#[derive(Clone)]
enum Repr<T: Pod> {
    Uniform(T),
    Heap(Arc<Buffer<T>>),
    Stored(Arc<Slot>),
}

/// A plane's values, ready to read.
#[derive(Clone, Copy)]
pub enum View<'a, T> {
    /// Every cell has this value.
    Uniform(T),
    /// Each cell has its own.
    Rows(&'a Rows<T>),
}

impl<T: Pod + PartialEq> Plane<T> {
    /// A plane in which every cell has `value`.
    pub const fn uniform(value: T) -> Plane<T> {
        Plane(Repr::Uniform(value))
    }

    /// The values. A stored plane is checked against its checksum on first use.
    pub fn view(&self) -> Result<View<'_, T>, Damage> {
        Ok(match &self.0 {
            Repr::Uniform(value) => View::Uniform(*value),
            Repr::Heap(buffer) => View::Rows(buffer.rows()),
            Repr::Stored(slot) => View::Rows(bytemuck::from_bytes(slot.bytes()?)),
        })
    }

    /// A plane whose every value `write` gives.
    pub fn written(write: impl FnOnce(&mut Rows<T>)) -> Plane<T> {
        let mut buffer = Buffer::any();
        write(buffer.rows_mut());
        Plane(Repr::Heap(Arc::new(buffer)))
    }

    /// The border of this plane as that of the leaf at `side`, if its values lie together somewhere.
    /// If not, [`Halo::gather`] collects them.
    pub fn face(&self, side: Offset) -> Result<Option<&[Row<T>]>, Damage> {
        Ok(match (&self.0, side, self.view()?) {
            (Repr::Heap(buffer), [x, 0, 0], _) => Some(&buffer.ends()[usize::from(x < 0)]),
            (_, [0, 0, z], View::Rows(rows)) => {
                Some(&rows[if z < 0 { ROWS - SIDE } else { 0 }..][..SIDE])
            }
            _ => None,
        })
    }

    /// Copies the border of this plane as that of the leaf at one of the six faces; see [`Halo::gather`].
    pub fn copy_face(
        &self,
        side: Offset,
        heights: Range<usize>,
        out: &mut [Row<T>; SIDE],
    ) -> Result<(), Damage> {
        match (self.face(side)?, self.view()?) {
            (Some(rows), _) => out.copy_from_slice(rows),
            (_, View::Rows(rows)) => _ = Halo::gather(rows, side, heights, out),
            (_, View::Uniform(value)) => out.as_flattened_mut().fill(value),
        }
        Ok(())
    }

    /// The values to write to. They are copied first, unless nothing else refers to them.
    pub fn rows_mut(&mut self) -> Result<&mut Rows<T>, Damage> {
        if !matches!(self.0, Repr::Heap(_)) {
            self.0 = Repr::Heap(Arc::new(Buffer::new(self.view()?)));
        }
        match &mut self.0 {
            Repr::Heap(buffer) => Ok(Arc::make_mut(buffer).rows_mut()),
            _ => unreachable!("the plane was just moved to the heap"),
        }
    }

    /// Sets cells by their indices. The plane is not copied unless a value differs.
    pub fn set_all(&mut self, cells: impl Iterator<Item = (usize, T)>) -> Result<(), Damage> {
        let view = self.view()?;
        let mut cells = cells.peekable();
        while cells.next_if(|&(cell, value)| view.get(cell) == value).is_some() {}
        if cells.peek().is_some() {
            let plane = self.rows_mut()?.as_flattened_mut();
            cells.for_each(|(cell, value)| plane[cell] = value);
        }
        Ok(())
    }

    /// Sets runs of cells, each from the index of its first. The plane is not copied unless a
    /// value differs.
    pub fn set_runs<'a>(
        &mut self,
        runs: impl Iterator<Item = (usize, &'a [T])>,
    ) -> Result<(), Damage> {
        let view = self.view()?;
        let is_there = |&(first, values): &(usize, &[T])| match view {
            View::Uniform(value) => all_are(values, value),
            View::Rows(rows) => rows.as_flattened()[first..].starts_with(values),
        };
        let mut runs = runs.peekable();
        while runs.next_if(is_there).is_some() {}
        if runs.peek().is_some() {
            let plane = self.rows_mut()?.as_flattened_mut();
            runs.for_each(|(first, values)| plane[first..][..values.len()].copy_from_slice(values));
        }
        Ok(())
    }

    /// Overwrites one eighth with 4,096 values in mapblock order.
    pub fn set_eighth(&mut self, eighth: usize, values: &[T]) -> Result<(), Damage> {
        if matches!(self.0, Repr::Uniform(value) if all_are(values, value)) {
            return Ok(());
        }
        let plane = self.rows_mut()?;
        let (rows, x) = eighth_rows(eighth);
        for (row, values) in rows.zip(values.chunks_exact(HALF)) {
            plane[row][x..x + HALF].copy_from_slice(values);
        }
        Ok(())
    }

    /// Gives up the array if every cell in it has the same value.
    pub fn shrink(&mut self) {
        if let Repr::Heap(buffer) = &self.0 {
            let values = buffer.rows().as_flattened();
            if all_are(values, values[0]) {
                self.0 = Repr::Uniform(values[0]);
            }
        }
    }

    /// Whether both are known to be equal without reading them: neither was written since a clone.
    pub fn is_same(&self, other: &Plane<T>) -> bool {
        match (&self.0, &other.0) {
            (Repr::Uniform(a), Repr::Uniform(b)) => a == b,
            (Repr::Heap(a), Repr::Heap(b)) => Arc::ptr_eq(a, b),
            (Repr::Stored(a), Repr::Stored(b)) => Arc::ptr_eq(a, b),
            _ => false,
        }
    }

    pub(crate) fn form(&self) -> Form<'_> {
        match &self.0 {
            Repr::Uniform(value) => Form::Uniform(bytemuck::bytes_of(value)),
            Repr::Heap(buffer) => Form::Heap(bytemuck::bytes_of(buffer.rows())),
            Repr::Stored(slot) => Form::Stored(slot),
        }
    }

    /// The slot must hold a whole plane.
    pub(crate) fn stored(slot: Arc<Slot>) -> Plane<T> {
        Plane(Repr::Stored(slot))
    }
}

impl<T: Pod> View<'_, T> {
    /// The value of the cell with this index.
    #[inline]
    pub fn get(self, cell: usize) -> T {
        match self {
            View::Uniform(value) => value,
            View::Rows(rows) => rows.as_flattened()[cell],
        }
    }

    /// Copies the values from the cell with index `first` on.
    #[inline]
    pub fn copy_run(self, first: usize, out: &mut [T]) {
        match self {
            View::Uniform(value) => out.fill(value),
            View::Rows(rows) => out.copy_from_slice(&rows.as_flattened()[first..][..out.len()]),
        }
    }

    /// Copies one eighth to 4,096 values in mapblock order.
    pub fn copy_eighth(self, eighth: usize, out: &mut [T]) {
        let View::Rows(plane) = self else {
            return self.copy_run(0, out);
        };
        let (rows, x) = eighth_rows(eighth);
        for (row, out) in rows.zip(out.chunks_exact_mut(HALF)) {
            out.copy_from_slice(&plane[row][x..x + HALF]);
        }
    }
}

/// In strides, so that the inner loop vectorises and the outer one can stop early.
pub(crate) fn all_are<T: Copy + PartialEq>(values: &[T], value: T) -> bool {
    values
        .chunks(256)
        .all(|stride| stride.iter().fold(true, |same, &other| same & (other == value)))
}
