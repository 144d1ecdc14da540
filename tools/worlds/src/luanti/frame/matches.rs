//! Cuts a block into literals and matches.

use std::hint::select_unpredictable as select;

use bytemuck::cast;
use wide::{u8x16, u64x2};

use super::MAX_PLAIN_BYTES;
use crate::Cells;

/// The ids are one half of the cells' bytes; light and param2 are the other.
const HALF: usize = size_of::<Cells>() / 2;
/// How far back the neighbours in x, y and z are, in each half.
const STRIDES: [[usize; 3]; 2] = [[2, 32, 512], [1, 16, 256]];
const WORDS: usize = HALF / 64;

/// The shortest match that zstd has.
pub(super) const MIN_MATCH: usize = 3;
/// Literals are copied this many at a time, whatever their number.
const COPY: usize = 16;

/// Some literals, and then a match.
#[derive(Clone, Copy)]
pub(super) struct Sequence {
    pub(super) literals: u16,
    pub(super) length: u16,
    /// From 1 to 3 for a recent offset, else the offset + 3.
    pub(super) offset_value: u16,
}

pub(super) struct Matches {
    literals: Box<[u8]>,
    sequences: Vec<Sequence>,
    /// For each stride, the bytes that differ from the one so far back.
    breaks: Box<[Marks; 3]>,
    /// The bytes at which some stride has a match.
    starts: Starts,
}

/// A bit for each byte of a half. Nearly all are set.
struct Starts([u64; WORDS]);

/// A bit for each byte of a half, and the next set one at any place without a loop.
struct Marks {
    /// Past the half's own words every bit is set. There are enough for any byte to be an index.
    words: [u64; 256],
    /// The index of the first word after each that has a mark.
    after: [u8; WORDS],
}

/// One block's way through [`Matches`].
struct Cutter<'a> {
    plain: &'a [u8],
    /// The bytes that are accounted for.
    done: usize,
    /// The offsets that a decoder now has at hand, latest first.
    recent: [usize; 3],
    literals: &'a mut [u8],
    literal_count: usize,
    sequences: &'a mut Vec<Sequence>,
}

impl Matches {
    pub(super) fn new() -> Matches {
        const NONE: Marks = Marks { words: [u64::MAX; 256], after: [0; WORDS] };
        Matches {
            literals: vec![0; MAX_PLAIN_BYTES + COPY].into(),
            sequences: Vec::new(),
            breaks: Box::new([NONE; 3]),
            starts: Starts([0; WORDS]),
        }
    }

    /// All the literals of `plain`, whose cells start at `cells_at`, and its sequences.
    pub(super) fn find(&mut self, plain: &[u8], cells_at: usize) -> (&[u8], &[Sequence]) {
        let Matches { literals, sequences, breaks, starts } = self;
        sequences.clear();
        let mut cutter =
            Cutter { plain, done: 0, recent: [1, 4, 8], literals, literal_count: 0, sequences };
        cutter.text(0, cells_at);
        for (first, strides) in [cells_at, cells_at + HALF].into_iter().zip(STRIDES) {
            // Most blocks have one light and no param2.
            let half = &plain[first..][..HALF];
            if half[strides[0]..] == half[..HALF - strides[0]] {
                cutter.push(first + strides[0], HALF - strides[0], strides[0]);
                continue;
            }
            for (marks, stride) in breaks.iter_mut().zip(strides) {
                marks.mark_breaks(plain, first, stride);
            }
            starts.mark(breaks);
            cutter.cells(first, strides, breaks, starts);
        }
        cutter.text(cells_at + 2 * HALF, plain.len());
        cutter.take_literals(plain.len());
        let count = cutter.literal_count;
        (&literals[..count], sequences)
    }
}

impl Cutter<'_> {
    /// Takes the longest of the three matches, at each first byte that has one.
    #[inline(always)]
    fn cells(&mut self, first: usize, strides: [usize; 3], breaks: &[Marks; 3], starts: &Starts) {
        let mut start = starts.next(0);
        while start < HALF {
            let [x, y, z] = [breaks[0].next(start), breaks[1].next(start), breaks[2].next(start)];
            let end = x.max(y).max(z);
            let stride = select(x == end, strides[0], select(y == end, strides[1], strides[2]));
            self.push(first + start, end - start, stride);
            start = starts.next(end);
        }
    }

    /// Matches names and metadata, by a hash of four bytes.
    #[inline(always)]
    fn text(&mut self, first: usize, end: usize) {
        let plain = &self.plain[..end];
        let (mut latest, mut at) = ([first as u16; 256], first + 1);
        while let Some(&word) = plain.get(at..).and_then(<[u8]>::first_chunk::<4>) {
            let hash = u32::from_le_bytes(word).wrapping_mul(0x9e37_79b1) >> 24;
            let source = usize::from(std::mem::replace(&mut latest[hash as usize], at as u16));
            if plain[source..].first_chunk() == Some(&word) {
                let same = plain[at..].iter().zip(&plain[source..]).take_while(|(a, b)| a == b);
                let length = same.count();
                self.push(at, length, at - source);
                at += length;
            } else {
                at += 1;
            }
        }
    }

    #[inline(always)]
    fn push(&mut self, at: usize, length: usize, offset: usize) {
        let literals = self.take_literals(at);
        self.done = at + length;
        // Without literals the latest offset cannot be named, and the others move up by one.
        let ([first, second, third], shift) = (self.recent, usize::from(literals > 0));
        let (is_first, is_second) = ((offset == first) & (literals > 0), offset == second);
        let value = select(offset == third, 2 + shift, offset + 3);
        let value = select(is_first, 1, select(is_second, 1 + shift, value));
        self.recent =
            [offset, select(is_first, second, first), select(is_first | is_second, third, second)];
        self.sequences.push(Sequence {
            literals: literals as u16,
            length: length as u16,
            offset_value: value as u16,
        });
    }

    /// Makes literals of the bytes before `end` that are not accounted for, and counts them.
    #[inline(always)]
    fn take_literals(&mut self, end: usize) -> usize {
        let (from, to) = (&self.plain[self.done..], &mut self.literals[self.literal_count..]);
        let count = end - self.done;
        if let (Some(from), Some(to)) = (from.first_chunk::<COPY>(), to.first_chunk_mut()) {
            *to = *from;
        }
        if count > COPY || from.len() < COPY {
            to[..count].copy_from_slice(&from[..count]);
        }
        self.literal_count += count;
        count
    }
}

impl Starts {
    /// Marks the bytes from which some stride has no break for [`MIN_MATCH`] bytes.
    fn mark(&mut self, breaks: &[Marks; 3]) {
        for (index, starts) in self.0.as_chunks_mut::<2>().0.iter_mut().enumerate() {
            let broken = |Marks { words, .. }: &Marks| {
                let pair = |first: usize| u64x2::from([words[first], words[first + 1]]);
                let (word, next) = (pair(2 * index), pair(2 * index + 1));
                word | word >> 1 | next << 63 | word >> 2 | next << 62
            };
            let all: u64x2 = broken(&breaks[0]) & broken(&breaks[1]) & broken(&breaks[2]);
            *starts = (!all).to_array();
        }
    }

    /// The first mark from `at` on, or [`HALF`].
    #[inline(always)]
    fn next(&self, mut at: usize) -> usize {
        while let Some(word) = self.0.get(at / 64) {
            match word >> (at % 64) {
                0 => at = at / 64 * 64 + 64,
                rest => return at + rest.trailing_zeros() as usize,
            }
        }
        HALF
    }
}

impl Marks {
    /// The first mark from `at` on, or [`HALF`].
    #[inline(always)]
    fn next(&self, at: usize) -> usize {
        let here = at / 64 % WORDS;
        let rest = self.words[here] & u64::MAX << (at % 64);
        let later = usize::from(self.after[here]);
        let (index, word) =
            (select(rest != 0, here, later), select(rest != 0, rest, self.words[later]));
        // The word is never 0, and saying so spares a test.
        index * 64 + (word | 1 << 63).trailing_zeros() as usize
    }

    /// Marks the bytes of the half at `first` that differ from the one `stride` before.
    fn mark_breaks(&mut self, plain: &[u8], first: usize, stride: usize) {
        // A word that would reach back before the block has no matches.
        let skipped = stride.saturating_sub(first).div_ceil(64);
        let (without, with) = self.words[..WORDS].split_at_mut(skipped);
        without.fill(u64::MAX);
        let from = first + skipped * 64;
        let lines = |from: usize| plain[from..].as_chunks::<64>().0;
        for ((word, line), earlier) in with.iter_mut().zip(lines(from)).zip(lines(from - stride)) {
            let (line, earlier): ([u8x16; 4], [u8x16; 4]) = (cast(*line), cast(*earlier));
            let same = |i: usize| u64::from(line[i].simd_eq(earlier[i]).to_bitmask()) << (16 * i);
            *word = !(same(0) | same(1) | same(2) | same(3));
        }
        self.link();
    }

    fn link(&mut self) {
        let mut next = WORDS;
        for index in (0..WORDS).rev() {
            self.after[index] = next as u8;
            next = select(self.words[index] != 0, index, next);
        }
    }
}
