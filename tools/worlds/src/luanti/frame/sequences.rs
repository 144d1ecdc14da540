//! Writes a zstd block's sequences section.
//!
//! ```text
//! count, modes, [table of literal counts, table of offsets], bits that are read from the end
//! ```

use std::sync::LazyLock;

use super::fse::{self, BitWriter, RARE, Table};
use super::matches::{MIN_MATCH, Sequence};

/// More than this many would hardly fit in a frame.
const MAX_SEQUENCES: usize = 2048;
/// Room for the header and the longest codes.
pub(super) const MAX_BYTES: usize = 64 + 7 * MAX_SEQUENCES;

/// From this many sequences on, the terrain tables save more than it takes to describe them.
const TERRAIN_FROM: usize = 24;

// The distributions that every decoder has.
const STANDARD_LITERALS: [&[i8]; 6] =
    [&[4, 3], &[2; 11], &[1; 3], &[2; 9], &[3, 2, 1, 1, 1, 1, 1], &[RARE; 4]];
const STANDARD_LENGTHS: [&[i8]; 4] = [&[1, 4, 3], &[2; 6], &[1; 37], &[RARE; 7]];
const STANDARD_OFFSETS: [&[i8]; 4] = [&[1; 6], &[2; 3], &[1; 15], &[RARE; 5]];

// As counted on generated terrain, with a state for every code that a block can need. Its match
// lengths are close to the standard ones.
const TERRAIN_LITERALS: [&[i8]; 2] = [&[49, 45, 2, 5], &[1; 27]];
const TERRAIN_OFFSETS: [&[i8]; 2] = [&[61, 54, 1, 1, 3, 2], &[1; 6]];

/// How many extra bits follow each code. A code covers the values that they can tell apart.
const LITERALS_BITS: [&[u8]; 2] = [&[0; 16], &[1, 1, 1, 1, 2, 2, 3, 3, 4, 6, 7, 8, 9, 10, 11]];
const LENGTH_BITS: [&[u8]; 2] = [&[0; 32], &[1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, 7, 8, 9, 10, 11, 12]];

static CODER: LazyLock<Coder> = LazyLock::new(Coder::new);

struct Coder {
    /// By the count of literals.
    literals_codes: Vec<Code>,
    /// By the length less [`MIN_MATCH`].
    length_codes: Vec<Code>,
    lengths: Table,
    standard: Tables,
    terrain: Tables,
}

struct Tables {
    /// The modes byte, and the descriptions that it announces.
    header: Vec<u8>,
    literals: Table,
    offsets: Table,
}

/// A number as a symbol and extra bits.
#[derive(Clone, Copy)]
struct Code {
    symbol: u8,
    bits: u8,
    extra: u16,
}

/// Writes the section to `out`, which has [`MAX_BYTES`], unless there are no sequences or too many.
///
/// With under 4,096 literals, offsets under 4,096 and matches within half of the cells, a sequence
/// takes at most 11 + 11 + 12 extra bits and 20 for its states, and so needs only one flush.
pub(super) fn write<'a>(sequences: &[Sequence], out: &'a mut [u8]) -> Option<&'a [u8]> {
    let count = sequences.len();
    let (last, others) = sequences.split_last().filter(|_| count <= MAX_SEQUENCES)?;
    let coder = &*CODER;
    let tables = if count < TERRAIN_FROM { &coder.standard } else { &coder.terrain };
    let count_bytes = &(count as u16 | 0x8000).to_be_bytes()[usize::from(count < 128)..];
    let header_bytes = count_bytes.len() + tables.header.len();
    out[..count_bytes.len()].copy_from_slice(count_bytes);
    out[count_bytes.len()..header_bytes].copy_from_slice(&tables.header);

    let mut bits = BitWriter::new(&mut out[header_bytes..]);
    let codes @ [literals, length, offset] = coder.codes(last);
    let mut literals_state = tables.literals.last(literals.symbol);
    let mut length_state = coder.lengths.last(length.symbol);
    let mut offset_state = tables.offsets.last(offset.symbol);
    put_extras(codes, &mut bits);
    for sequence in others.iter().rev() {
        let codes @ [literals, length, offset] = coder.codes(sequence);
        tables.offsets.step(&mut offset_state, offset.symbol, &mut bits);
        coder.lengths.step(&mut length_state, length.symbol, &mut bits);
        tables.literals.step(&mut literals_state, literals.symbol, &mut bits);
        put_extras(codes, &mut bits);
    }
    coder.lengths.finish(length_state, &mut bits);
    tables.offsets.finish(offset_state, &mut bits);
    tables.literals.finish(literals_state, &mut bits);
    // Shows the decoder where the bits end.
    bits.put(1, 1);
    let bytes = header_bytes + bits.finish();
    Some(&out[..bytes])
}

#[inline(always)]
fn put_extras(codes: [Code; 3], out: &mut BitWriter<'_>) {
    codes.into_iter().for_each(|code| out.put(code.extra.into(), code.bits.into()));
    out.flush();
}

impl Coder {
    fn new() -> Coder {
        const BOTH_DESCRIBED: u8 = 2 << 6 | 2 << 4;
        let (literals, offsets) = (TERRAIN_LITERALS.concat(), TERRAIN_OFFSETS.concat());
        Coder {
            literals_codes: codes_by_value(&LITERALS_BITS.concat()),
            length_codes: codes_by_value(&LENGTH_BITS.concat()),
            lengths: Table::new(&STANDARD_LENGTHS.concat()),
            standard: Tables {
                header: vec![0],
                literals: Table::new(&STANDARD_LITERALS.concat()),
                offsets: Table::new(&STANDARD_OFFSETS.concat()),
            },
            terrain: Tables {
                header: [vec![BOTH_DESCRIBED], fse::describe(&literals), fse::describe(&offsets)]
                    .concat(),
                literals: Table::new(&literals),
                offsets: Table::new(&offsets),
            },
        }
    }

    /// The codes of the count of literals, the length and the offset.
    #[inline(always)]
    fn codes(&self, sequence: &Sequence) -> [Code; 3] {
        let bits = sequence.offset_value.ilog2() as u8;
        [
            self.literals_codes[usize::from(sequence.literals)],
            self.length_codes[usize::from(sequence.length) - MIN_MATCH],
            Code { symbol: bits, bits, extra: sequence.offset_value - (1 << bits) },
        ]
    }
}

fn codes_by_value(extra_bits: &[u8]) -> Vec<Code> {
    let codes = |(&bits, symbol): (&u8, u8)| {
        (0..1u16 << bits).map(move |extra| Code { symbol, bits, extra })
    };
    extra_bits.iter().zip(0..).flat_map(codes).collect()
}
