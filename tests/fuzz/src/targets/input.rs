//! A short form for binary inputs, so that mutations fall on their structure and not on their planes.
//!
//! ```text
//! input  part "<|>" part ...
//! part   bytes, in which 0xfd, a byte and a little-endian u16 stand for so many of that byte
//! ```

const SEPARATOR: &[u8] = b"<|>";
const RUN: u8 = 0xfd;
const MAX_BYTES: usize = 1 << 20;

/// The parts of an input, written out. There is at least one.
pub fn parts(mut input: &[u8]) -> Vec<Vec<u8>> {
    let (mut parts, mut part, mut room) = (Vec::new(), Vec::new(), MAX_BYTES);
    loop {
        input = match *input {
            [] => break,
            _ if input.starts_with(SEPARATOR) => {
                parts.push(std::mem::take(&mut part));
                &input[SEPARATOR.len()..]
            }
            [RUN, byte, low, high, ref rest @ ..] => {
                let count = room.min(u16::from_le_bytes([low, high]).into());
                part.resize(part.len() + count, byte);
                room -= count;
                rest
            }
            [byte, ref rest @ ..] => {
                part.push(byte);
                rest
            }
        };
    }
    parts.push(part);
    parts
}

/// The input that has these parts.
pub fn join(parts: &[&[u8]]) -> Vec<u8> {
    let pack = |part: &&[u8]| {
        let runs = part.chunk_by(u8::eq).flat_map(|run| run.chunks(u16::MAX.into()));
        Vec::from_iter(runs.flat_map(|run| match run.len() > 16 || run[0] == RUN {
            true => [[RUN, run[0]], (run.len() as u16).to_le_bytes()].concat(),
            false => run.to_vec(),
        }))
    };
    Vec::from_iter(parts.iter().map(pack)).join(SEPARATOR)
}
