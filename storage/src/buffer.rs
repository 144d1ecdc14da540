//! A plane's values on the heap.
//!
//! Freed buffers are kept for reuse, up to a limit. An allocator gives a run of them back to the
//! system at once, and faulting a plane's pages in again costs ten times what copying it does.

use std::marker::PhantomData;

use bytemuck::Pod;
use parking_lot::Mutex;
use voxherd_kernels::{CELLS, Rows};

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
    values: PhantomData<T>,
}

impl<T: Pod> Buffer<T> {
    const WORDS: usize = CELLS * size_of::<T>() / size_of::<u16>();

    pub(crate) fn new(view: View<'_, T>) -> Buffer<T> {
        let spare = SPARE[size_of::<T>() - 1].lock().pop();
        let words = spare.unwrap_or_else(|| vec![0; Self::WORDS + CACHE_LINE]);
        let start = words.as_ptr().align_offset(CACHE_LINE * size_of::<u16>()).min(CACHE_LINE);
        let mut buffer = Buffer { words, start, values: PhantomData };
        view.copy_run(0, buffer.rows_mut().as_flattened_mut());
        buffer
    }

    pub(crate) fn rows(&self) -> &Rows<T> {
        bytemuck::from_bytes(bytemuck::cast_slice(&self.words[self.start..][..Self::WORDS]))
    }

    pub(crate) fn rows_mut(&mut self) -> &mut Rows<T> {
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
