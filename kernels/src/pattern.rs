//! A set of codes, as a formula over the bit planes that hold the codes.

use smallvec::SmallVec;

use crate::ByteRange;

/// From this many terms on, looking each cell up in a table is faster.
const MAX_TERMS: usize = 96;

/// Codes in one word of a table.
const WORD_BITS: usize = 6;

/// For each of a code's low bits, the codes of a word in which it is clear.
const BIT_IS_CLEAR: [u64; WORD_BITS] = [
    0x5555_5555_5555_5555,
    0x3333_3333_3333_3333,
    0x0f0f_0f0f_0f0f_0f0f,
    0x00ff_00ff_00ff_00ff,
    0x0000_ffff_0000_ffff,
    0x0000_0000_ffff_ffff,
];

/// Tells some codes from others. Plane `i` holds bit `i` of each cell's code.
#[derive(Clone, Debug)]
pub struct Pattern {
    pub(crate) form: Form,
    /// Whether the form lists the codes that do not match.
    pub(crate) invert: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Form {
    /// The codes that any term fits.
    Terms(SmallVec<[Term; 8]>),
    /// 1 for each code that is listed.
    Table(Vec<u16>),
}

/// The codes for which `code & bits == value`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Term {
    pub(crate) bits: u16,
    pub(crate) value: u16,
}

/// The 64 codes from `first` on: those that must not match, and those that must.
struct Word {
    first: u16,
    sets: [u64; 2],
}

impl Pattern {
    /// From codes in rising order, each with whether it matches. No cell may hold any other code,
    /// which leaves room for a shorter formula.
    #[inline]
    pub fn new(codes: impl Iterator<Item = (u16, bool)>) -> Pattern {
        let mut words = SmallVec::<[Word; 4]>::new();
        let mut word = Word { first: 0, sets: [0; 2] };
        for (code, matches) in codes {
            let first = code >> WORD_BITS << WORD_BITS;
            if first != word.first {
                words.push(std::mem::replace(&mut word, Word { first, sets: [0; 2] }));
            }
            word.sets[usize::from(matches)] |= 1 << (code - first);
        }
        words.push(word);
        Pattern::of_words(&words)
    }

    /// As [`Pattern::new`], from the answer for each code from 0 on; `None` if no cell has it.
    #[inline]
    pub fn of_answers(answers: impl ExactSizeIterator<Item = Option<bool>>) -> Pattern {
        if answers.len() > 1 << WORD_BITS {
            let codes = (0..=u16::MAX).zip(answers);
            return Pattern::new(codes.filter_map(|(code, answer)| Some((code, answer?))));
        }
        let mut used = 0;
        let mut matching = 0;
        for (code, answer) in answers.enumerate() {
            used |= u64::from(answer.is_some()) << code;
            matching |= u64::from(answer == Some(true)) << code;
        }
        Pattern::of_words(&[Word { first: 0, sets: [used & !matching, matching] }])
    }

    /// One code, in this many planes.
    pub fn of_code(code: u16, planes: usize) -> Pattern {
        let term = Term { bits: ((1u32 << planes) - 1) as u16, value: code };
        Pattern { form: Form::Terms(SmallVec::from_slice(&[term])), invert: false }
    }

    /// The bytes in a range.
    pub fn of_range(range: ByteRange) -> Pattern {
        let codes = (0..=u8::MAX).filter(|byte| byte & !range.bits == 0);
        Pattern::new(codes.map(|byte| (byte.into(), range.contains(byte))))
    }

    /// The answer for every cell, if the planes need not be read for it.
    #[inline]
    pub fn answer(&self) -> Option<bool> {
        match &self.form {
            Form::Terms(terms) if terms.is_empty() => Some(self.invert),
            Form::Terms(terms) if terms.iter().any(|term| term.bits == 0) => Some(!self.invert),
            _ => None,
        }
    }

    /// Whether the plane of this bit is read.
    #[inline]
    pub fn reads(&self, bit: usize) -> bool {
        match &self.form {
            Form::Terms(terms) => terms.iter().any(|term| term.bits >> bit & 1 != 0),
            Form::Table(_) => true,
        }
    }

    /// Whether a code matches.
    pub fn matches(&self, code: u16) -> bool {
        let is_listed = match &self.form {
            Form::Terms(terms) => terms.iter().any(|term| code & term.bits == term.value),
            Form::Table(table) => table.get(usize::from(code)) == Some(&1),
        };
        is_listed != self.invert
    }

    /// The same pattern for cells whose `bits` are all known to be as in `value`.
    pub fn given(&self, bits: u16, value: u16) -> Pattern {
        let Form::Terms(terms) = &self.form else { return self.clone() };
        let possible = terms.iter().filter(|term| (term.value ^ value) & term.bits & bits == 0);
        let rest = possible.map(|term| Term { bits: term.bits & !bits, value: term.value & !bits });
        Pattern { form: Form::Terms(rest.collect()), invert: self.invert }
    }

    #[inline(always)]
    fn of_words(words: &[Word]) -> Pattern {
        let count = |set: usize| words.iter().map(|word| word.sets[set].count_ones()).sum::<u32>();
        let invert = count(0) < count(1);
        let listed = usize::from(!invert);
        let high_bits = words.iter().fold(0, |bits, word| bits | word.first);
        let mut terms = SmallVec::new();
        for word in words {
            let mut left = word.sets[listed];
            while left != 0 {
                if terms.len() == MAX_TERMS {
                    return Pattern { form: Form::Table(table(words, listed)), invert };
                }
                let code = left.trailing_zeros();
                let (bits, covered) = widest_term(code, word.sets[1 - listed]);
                terms.push(Term { bits: high_bits | bits, value: word.first | code as u16 & bits });
                left &= !covered;
            }
        }
        Pattern { form: Form::Terms(terms), invert }
    }
}

/// The low bits that tell `code` from all of `others`, and the codes that agree with it in those.
#[inline]
fn widest_term(code: u32, others: u64) -> (u16, u64) {
    let mut bits = 0;
    let mut covered = 1u64 << code;
    for (bit, clear) in BIT_IS_CLEAR.into_iter().enumerate().rev() {
        let step = 1 << bit;
        let wider = covered | (covered & clear) << step | (covered >> step) & clear;
        let is_needed = wider & others != 0;
        bits |= u16::from(is_needed) << bit;
        covered = if is_needed { covered } else { wider };
    }
    (bits, covered)
}

fn table(words: &[Word], listed: usize) -> Vec<u16> {
    let mut table = Vec::new();
    for word in words {
        table.resize(word.first.into(), 0);
        table.extend((0..u64::BITS).map(|code| (word.sets[listed] >> code & 1) as u16));
    }
    table
}
