//! One tag's or worker's bits and times.

use std::ops::{BitAnd, BitOr, Not};
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use voxherd_kernels::Simd;

use super::{ChunkIndex, Kind};

/// Chunks in a page.
pub const PAGE_CHUNKS: usize = 1024;

const WORDS: usize = PAGE_CHUNKS / 64;

/// A bit for each chunk of a page.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Bits(pub [u64; WORDS]);

/// One page of a column. These bytes are also its record in a store.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Page {
    /// The chunks that have a time.
    pub bits: Bits,
    /// In milliseconds; 0 where the bit is clear.
    pub times: [u64; PAGE_CHUNKS],
}

/// The chunks that have one tag, or that one worker has visited, each with a time.
#[derive(Clone)]
pub struct Column {
    pub(crate) kind: Kind,
    pub(crate) name: String,
    pub(crate) pages: Vec<Option<Arc<Page>>>,
}

impl Page {
    /// Says that the times of these chunks will soon be read.
    #[inline]
    pub fn prefetch(&self, simd: Simd, chunks: &Bits) {
        simd.prefetch_times(&chunks.0, &self.times);
    }
}

impl Column {
    pub(super) fn new(kind: Kind, name: &str) -> Column {
        Column { kind, name: name.to_owned(), pages: Vec::new() }
    }

    /// The tag or the worker's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// A page, unless no chunk of it has a time.
    #[inline]
    pub fn page(&self, page: usize) -> Option<&Page> {
        self.pages.get(page)?.as_deref()
    }

    /// The chunks of a page that have a time.
    #[inline]
    pub fn bits(&self, page: usize) -> Bits {
        self.page(page).map_or(Bits::NONE, |page| page.bits)
    }

    /// A chunk's time, if it has one.
    pub fn time(&self, index: ChunkIndex) -> Option<u64> {
        let page = self.page(index.page())?;
        page.bits.contains(index).then(|| page.times[index.place()])
    }

    pub(super) fn set(&mut self, index: ChunkIndex, time: Option<u64>) {
        let slot = self.slot(index.page());
        let page = Arc::make_mut(slot.get_or_insert_with(|| Arc::new(Page::zeroed())));
        page.bits.set(index, time.is_some());
        page.times[index.place()] = time.unwrap_or(0);
        if page.bits == Bits::NONE {
            *slot = None;
        }
    }

    pub(crate) fn slot(&mut self, page: usize) -> &mut Option<Arc<Page>> {
        self.pages.resize(self.pages.len().max(page + 1), None);
        &mut self.pages[page]
    }
}

impl Bits {
    /// No chunk.
    pub const NONE: Bits = Bits([0; WORDS]);

    /// The first so many chunks.
    pub(super) fn first(count: usize) -> Bits {
        let word = |word: usize| !u64::MAX.unbounded_shl(count.saturating_sub(64 * word) as u32);
        Bits(std::array::from_fn(word))
    }

    /// Whether a chunk of this page is in the set.
    pub fn contains(&self, index: ChunkIndex) -> bool {
        self.0[index.place() / 64] >> (index.place() % 64) & 1 != 0
    }

    /// Puts a chunk of this page in the set, or takes it out.
    pub fn set(&mut self, index: ChunkIndex, member: bool) {
        let (word, bit) = (&mut self.0[index.place() / 64], index.place() % 64);
        *word = *word & !(1 << bit) | u64::from(member) << bit;
    }

    /// How many chunks are in the set.
    #[inline]
    pub fn count(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// The chunks in the set, given that it is of `page`.
    pub fn indices(self, page: usize) -> impl Iterator<Item = ChunkIndex> {
        self.0.into_iter().enumerate().flat_map(move |(word, mut left)| {
            std::iter::from_fn(move || {
                let bit = (left != 0).then(|| left.trailing_zeros())?;
                left &= left - 1;
                Some(ChunkIndex((page * PAGE_CHUNKS + word * 64) as u32 + bit))
            })
        })
    }
}

impl BitAnd for Bits {
    type Output = Bits;

    #[inline(always)]
    fn bitand(mut self, other: Bits) -> Bits {
        (0..WORDS).for_each(|i| self.0[i] &= other.0[i]);
        self
    }
}

impl BitOr for Bits {
    type Output = Bits;

    #[inline(always)]
    fn bitor(mut self, other: Bits) -> Bits {
        (0..WORDS).for_each(|i| self.0[i] |= other.0[i]);
        self
    }
}

impl Not for Bits {
    type Output = Bits;

    #[inline(always)]
    fn not(mut self) -> Bits {
        (0..WORDS).for_each(|i| self.0[i] = !self.0[i]);
        self
    }
}
