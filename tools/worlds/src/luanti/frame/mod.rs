//! Writes a mapblock as an ordinary zstd frame (RFC 8878), knowing the shape of its cells.
//!
//! A cell is nearly always like the one before it in x, y or z. zstd keeps its three latest offsets
//! at hand, so matches at just those three distances cost two bits each and need no search. What
//! is left has much the same statistics in every block, so no entropy table is built either. On
//! terrain that is several times as fast as libzstd's level 1, and about as small as level 3.
//!
//! ```text
//! frame  magic, descriptor, window, block header, literals header, raw literals, sequences
//! ```

mod fse;
mod matches;
mod sequences;

use matches::Matches;

use crate::Cells;

/// The most that a block may hold besides its cells. More is text, at which libzstd is better.
const MAX_OTHER_BYTES: usize = 2048;
const MAX_PLAIN_BYTES: usize = size_of::<Cells>() + MAX_OTHER_BYTES;

/// The magic number; no size, checksum or dictionary; a window of 32 KiB.
const FRAME_HEADER: [u8; 6] = [0x28, 0xb5, 0x2f, 0xfd, 0, 5 << 3];

/// As many as 12 bits can count. More means cells with some other pattern, or none.
const MAX_LITERALS: usize = 4095;

/// Holds the buffers, which are reused from frame to frame.
pub(super) struct FrameWriter {
    matches: Matches,
    sequences: Vec<u8>,
}

impl FrameWriter {
    pub(super) fn new() -> FrameWriter {
        FrameWriter { matches: Matches::new(), sequences: vec![0; sequences::MAX_BYTES] }
    }

    /// Appends `plain`, whose cells start at `cells_at`, to `out` as a frame. Returns `false`, and
    /// writes nothing, for a block that is better left to libzstd.
    pub(super) fn write(&mut self, plain: &[u8], cells_at: usize, out: &mut Vec<u8>) -> bool {
        if plain.len() > MAX_PLAIN_BYTES {
            return false;
        }
        let (literals, found) = self.matches.find(plain, cells_at);
        if literals.len() > MAX_LITERALS {
            return false;
        }
        let Some(sequences) = sequences::write(found, &mut self.sequences) else {
            return false;
        };
        let block_bytes = 2 + literals.len() + sequences.len();
        const LAST_AND_COMPRESSED: usize = 0b101;
        const RAW_WITH_12_BITS_OF_SIZE: usize = 0b0100;
        out.reserve_exact(FRAME_HEADER.len() + 3 + block_bytes);
        out.extend(FRAME_HEADER);
        out.extend(&(block_bytes << 3 | LAST_AND_COMPRESSED).to_le_bytes()[..3]);
        out.extend(&(literals.len() << 4 | RAW_WITH_12_BITS_OF_SIZE).to_le_bytes()[..2]);
        out.extend(literals);
        out.extend(sequences);
        true
    }
}

#[cfg(test)]
mod tests;
