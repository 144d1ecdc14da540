//! A plane's values on the heap.
//!
//! Freed buffers are kept for reuse, up to a limit. An allocator gives a run of them back to the
//! system at once, and faulting a plane's pages in again costs ten times what copying it does.

use std::sync::OnceLock;

use bytemuck::Pod;
use parking_lot::Mutex;
use voxherd_kernels::{CELLS, Row, Rows, SIDE};

use crate::View;

/// The most bytes that are kept of each of the two sizes: about what a batch replaces.
const SPARE_BYTES: usize = 16 << 20;
/// In words. No vector load spans two lines, since the values start at one.
const CACHE_LINE: usize = 64 / size_of::<u16>();

/// Planes of bytes, and of ids. The last in is the first out, being the likeliest to be cached.
static SPARE: [Mutex<Vec<Vec<u16>>>; 2] = [const { Mutex::new(Vec::new()) }; 2];

/// `T` is a byte or an id.
pub(crate) struct Buffer<T: Pod> {
    words: Vec<u16>,
    start: usize,
    /// See [`Buffer::ends`].
    ends: OnceLock<Box<Ends<T>>>,
}

/// The values at x = 0 and at x = 31: a row for each z, along y.
type Ends<T> = [[Row<T>; SIDE]; 2];

impl<T: Pod> Buffer<T> {
    const WORDS: usize = CELLS * size_of::<T>() / size_of::<u16>();

    pub(crate) fn new(view: View<'_, T>) -> Buffer<T> {
        let mut buffer = Buffer::any();
        view.copy_run(0, buffer.rows_mut().as_flattened_mut());
        buffer
    }

    /// With any values in it.
    pub(crate) fn any() -> Buffer<T> {
        let spare = SPARE[size_of::<T>() - 1].lock().pop();
        let words = spare.unwrap_or_else(|| vec![0; Self::WORDS + CACHE_LINE]);
        let start = words.as_ptr().align_offset(CACHE_LINE * size_of::<u16>()).min(CACHE_LINE);
        Buffer { words, start, ends: OnceLock::new() }
    }

    /// Reading a face across x touches every cache line of the plane, so both are read together, and
    /// kept until the next write.
    pub(crate) fn ends(&self) -> &Ends<T> {
        self.ends.get_or_init(|| {
            let mut ends: Box<Ends<T>> = bytemuck::zeroed_box();
            let [low, high] = ends.each_mut().map(|face| face.as_flattened_mut());
            for ((low, high), row) in low.iter_mut().zip(high).zip(self.rows()) {
                (*low, *high) = (row[0], row[SIDE - 1]);
            }
            ends
        })
    }

    pub(crate) fn rows(&self) -> &Rows<T> {
        bytemuck::from_bytes(bytemuck::cast_slice(&self.words[self.start..][..Self::WORDS]))
    }

    pub(crate) fn rows_mut(&mut self) -> &mut Rows<T> {
        self.ends.take();
        let words = &mut self.words[self.start..][..Self::WORDS];
        bytemuck::from_bytes_mut(bytemuck::cast_slice_mut(words))
    }
}

impl<T: Pod> Clone for Buffer<T> {
    fn clone(&self) -> Buffer<T> {
        Buffer::new(View::Rows(self.rows()))
    }
}

impl<T: Pod> Drop for Buffer<T> {
    fn drop(&mut self) {
        let mut spare = SPARE[size_of::<T>() - 1].lock();
        if spare.len() < SPARE_BYTES / size_of::<Rows<T>>() {
            spare.push(std::mem::take(&mut self.words));
        }
    }
}
