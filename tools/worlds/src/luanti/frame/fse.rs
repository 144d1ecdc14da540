//! zstd's finite state entropy coder, for distributions that are fixed in advance.

/// The most states and symbols that a table has.
const STATES: usize = 128;
const SYMBOLS: usize = 64;

/// The share of a symbol that is rarer than one state in all.
pub(super) const RARE: i8 = -1;

pub(super) struct Table {
    /// There are 2 to this power states.
    log: u32,
    /// By symbol and then by the decoder's next state: the state to come from.
    steps: Box<[[Step; STATES]; SYMBOLS]>,
}

#[derive(Clone, Copy, Default)]
#[repr(align(4))]
struct Step {
    state: u8,
    /// What the decoder reads there to reach the next state, and in how many bits.
    value: u8,
    bits: u8,
}

/// Writes bits from the lowest up, into a buffer with 8 bytes to spare.
pub(super) struct BitWriter<'a> {
    out: &'a mut [u8],
    bytes: usize,
    pending: u64,
    pending_bits: u32,
}

impl Table {
    /// `shares` has the number of states of each symbol: none is 0, and they add up to a power of 2.
    pub(super) fn new(shares: &[i8]) -> Table {
        let size = states(shares);
        // Rare symbols take the last states; the others are scattered over the rest.
        let (mut symbols, mut common) = (vec![0; size], size);
        for (symbol, _) in shares.iter().enumerate().filter(|(_, share)| **share == RARE) {
            common -= 1;
            symbols[common] = symbol;
        }
        let stride = size / 2 + size / 8 + 3;
        let mut places = (0..size).map(|i| i * stride % size).filter(|&place| place < common);
        for (symbol, &share) in shares.iter().enumerate() {
            places.by_ref().take(share.max(0) as usize).for_each(|place| symbols[place] = symbol);
        }

        let mut steps = Box::new([[Step::default(); STATES]; SYMBOLS]);
        let mut ranks: Vec<usize> = shares.iter().map(|s| s.unsigned_abs().into()).collect();
        for (state, symbol) in symbols.into_iter().enumerate() {
            let bits = size.ilog2() - ranks[symbol].ilog2();
            let first = (ranks[symbol] << bits) - size;
            for (step, value) in steps[symbol][first..][..1 << bits].iter_mut().zip(0..) {
                *step = Step { state: state as u8, value, bits: bits as u8 };
            }
            ranks[symbol] += 1;
        }
        Table { log: size.ilog2(), steps }
    }

    /// A state for the last symbol, which is the first to be written.
    pub(super) fn last(&self, symbol: u8) -> u8 {
        self.steps[usize::from(symbol)][0].state
    }

    /// Steps back from `state` to one for `symbol`, and writes how the decoder steps forward again.
    #[inline(always)]
    pub(super) fn step(&self, state: &mut u8, symbol: u8, out: &mut BitWriter<'_>) {
        let step = self.steps[usize::from(symbol) % SYMBOLS][usize::from(*state) % STATES];
        out.put(step.value.into(), step.bits.into());
        *state = step.state;
    }

    /// Writes the state that the decoder starts in.
    pub(super) fn finish(&self, state: u8, out: &mut BitWriter<'_>) {
        out.put(state.into(), self.log);
    }
}

/// The bytes from which a decoder builds the table of these shares.
pub(super) fn describe(shares: &[i8]) -> Vec<u8> {
    let mut buffer = [0; 2 * SYMBOLS];
    let (mut out, mut left) = (BitWriter::new(&mut buffer), states(shares) as u32);
    out.put(left.ilog2() - 5, 4);
    for &share in shares {
        // The values run from 0 to `left + 1`, and the smallest take one bit less.
        let (value, bits) = ((share + 1) as u32, (left + 1).ilog2() + 1);
        let short = (1 << bits) - 2 - left;
        match value {
            _ if value < short => out.put(value, bits - 1),
            _ if value < 1 << (bits - 1) => out.put(value, bits),
            _ => out.put(value + short, bits),
        }
        out.flush();
        left -= u32::from(share.unsigned_abs());
    }
    let bytes = out.finish();
    buffer[..bytes].to_vec()
}

fn states(shares: &[i8]) -> usize {
    let size = shares.iter().map(|share| usize::from(share.unsigned_abs())).sum::<usize>();
    assert!(size.is_power_of_two() && !shares.contains(&0), "the shares are not a distribution");
    size
}

impl BitWriter<'_> {
    pub(super) fn new(out: &mut [u8]) -> BitWriter<'_> {
        BitWriter { out, bytes: 0, pending: 0, pending_bits: 0 }
    }

    /// Adds a value that fits in `bits`. Up to 56 bits may be added between flushes.
    #[inline(always)]
    pub(super) fn put(&mut self, value: u32, bits: u32) {
        self.pending |= u64::from(value) << self.pending_bits;
        self.pending_bits += bits;
    }

    #[inline(always)]
    pub(super) fn flush(&mut self) {
        self.out[self.bytes..][..8].copy_from_slice(&self.pending.to_le_bytes());
        self.bytes += self.pending_bits as usize / 8;
        self.pending >>= self.pending_bits & !7;
        self.pending_bits %= 8;
    }

    /// Pads the last byte with zeros, and returns the number of bytes.
    pub(super) fn finish(mut self) -> usize {
        self.flush();
        self.bytes + usize::from(self.pending_bits > 0)
    }
}
