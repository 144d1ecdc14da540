//! A decoded mapblock. What no rule can name is kept as the bytes that it was stored as.
//!
//! ```text
//! 25-28  version flags [lighting_complete, from 27] widths zlib(cells) zlib(metadata)
//!        objects timestamp names timers
//! 29     version zstd(flags lighting_complete timestamp names widths cells metadata objects timers)
//! ```

use voxherd_storage::{CellBox, CellPos};

use super::{MAX_BLOCK_BYTES, Metadata};
use crate::Cube;

/// The cells of the mapblocks that Luanti loads: from -30,992 to 31,007. A map can store more.
pub const PLAYABLE: CellBox = CellBox::cube(CellPos::new(-30_992, -30_992, -30_992), 62_000);

/// 16³ cells and all that is stored with them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mapblock {
    /// The format version, from 25 to 29.
    pub version: u8,
    /// Such as [`Mapblock::NOT_GENERATED`].
    pub flags: u8,
    /// Which faces have settled light. Stored from version 27 on.
    pub lighting_complete: u16,
    /// The game time of the last save, in seconds.
    pub timestamp: u32,
    /// The cells.
    pub cube: Cube,
    /// The version of the metadata list: 0 when it is stored as empty, else 1 or 2.
    pub metadata_version: u8,
    /// The cells' metadata, in stored order.
    pub metadata: Vec<Metadata>,
    /// The list of static objects, with its header.
    pub objects: Vec<u8>,
    /// The cells' timers, in stored order.
    pub timers: Vec<Timer>,
    /// Whatever follows the timers, which Luanti does not read.
    pub trailing: Vec<u8>,
}

/// A cell's node timer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timer {
    /// The cell's index in the mapblock.
    pub cell: u16,
    /// The timeout and the elapsed time, as stored.
    pub times: [u8; 8],
}

/// Why a stored mapblock cannot be decoded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BlockError {
    /// The row's data is NULL or a number.
    #[error("the row holds no data")]
    Null,
    /// The row's data has no bytes.
    #[error("the data is empty")]
    Empty,
    /// The data ends early.
    #[error("the data is cut short in the {0}")]
    CutShort(&'static str),
    /// A compressed stream is corrupt.
    #[error("the {part} cannot be decompressed: {cause}")]
    Corrupt {
        /// Which stream.
        part: &'static str,
        /// The decompressor's words.
        cause: String,
    },
    /// A field has a value that Luanti would refuse.
    #[error("the {field} is {found}, which is not valid")]
    Invalid {
        /// Which field.
        field: &'static str,
        /// Its value.
        found: u32,
    },
    /// An inventory that every version of Luanti refuses.
    #[error("an inventory has {0}")]
    Inventory(&'static str),
    /// Something that this reader cannot keep, and that some or all versions of Luanti load.
    #[error("{0}; some versions of Luanti still load such a block")]
    Disputed(&'static str),
    /// A cell holds an id that the name table lacks.
    #[error("node id {0} has no name; up to version 5.14 Luanti still loads such a block")]
    UnnamedId(u16),
    /// A format version that is not read. The block may be sound.
    #[error("mapblock version {0} is not supported, only 25 to 29")]
    Version(u8),
    /// Larger than [`MAX_BLOCK_BYTES`]. The block may be sound.
    #[error("the block is larger than the limit of {} MiB", MAX_BLOCK_BYTES >> 20)]
    TooLarge,
    /// Before version 29 Luanti skips metadata that it cannot read, and loads the nodes.
    #[error("{0}; Luanti skips that in a block of this version")]
    OldMetadata(Box<BlockError>),
    /// Bytes that rewriting the block would lose. Luanti would skip them.
    #[error("the block has bytes of unknown meaning after the {0}")]
    UnknownBytes(&'static str),
}

impl BlockError {
    /// Whether some version of Luanti from 5.6 on may load the block. If none does, it is damaged.
    pub fn is_unsupported(&self) -> bool {
        matches!(
            self,
            Self::Disputed(_)
                | Self::UnnamedId(_)
                | Self::Version(_)
                | Self::TooLarge
                | Self::OldMetadata(_)
                | Self::UnknownBytes(_)
        )
    }
}

impl Mapblock {
    /// No sunlight comes from above.
    pub const UNDERGROUND: u8 = 0x01;
    /// Old servers may not send a block without this flag, taking it for plain air.
    pub const DAY_NIGHT_DIFFERS: u8 = 0x02;
    /// The map generator has not run here yet.
    pub const NOT_GENERATED: u8 = 0x08;
    /// The stored list of no objects.
    pub const NO_OBJECTS: [u8; 3] = [0; 3];

    /// A generated block of the newest version, with nothing but these cells.
    pub fn new(cube: Cube) -> Mapblock {
        Mapblock {
            version: 29,
            flags: Mapblock::DAY_NIGHT_DIFFERS,
            lighting_complete: u16::MAX,
            timestamp: u32::MAX,
            cube,
            metadata_version: 0,
            metadata: Vec::new(),
            objects: Mapblock::NO_OBJECTS.to_vec(),
            timers: Vec::new(),
            trailing: Vec::new(),
        }
    }

    /// Drops the metadata and timers of some cells, and returns whether there were any.
    pub fn clear_cells(&mut self, is_cleared: impl Fn(usize) -> bool) -> bool {
        let (metadata, timers) = (self.metadata.len(), self.timers.len());
        let keeps =
            |cell: u16| usize::from(cell) >= self.cube.cells.ids.len() || !is_cleared(cell.into());
        self.metadata.retain(|entry| keeps(entry.cell));
        self.timers.retain(|timer| keeps(timer.cell));
        if metadata > 0 && self.metadata.is_empty() {
            self.metadata_version = 0;
        }
        (metadata, timers) != (self.metadata.len(), self.timers.len())
    }

    /// The index of each cell that has metadata or a timer, once, in rising order.
    pub fn cells_with_data(&self) -> Vec<usize> {
        let all =
            self.metadata.iter().map(|entry| entry.cell).chain(self.timers.iter().map(|t| t.cell));
        let mut cells: Vec<usize> =
            all.map(usize::from).filter(|&c| c < self.cube.cells.ids.len()).collect();
        cells.sort_unstable();
        cells.dedup();
        cells
    }

    /// Roughly the memory that the block holds besides its cells.
    pub fn extra_bytes(&self) -> usize {
        let metadata = self.metadata.iter().map(|entry| size_of::<Metadata>() + entry.body.len());
        let names = self.cube.names.iter().map(|name| 32 + name.as_bytes().len());
        metadata.chain(names).sum::<usize>()
            + self.objects.len()
            + size_of_val(&self.timers[..])
            + self.trailing.len()
    }
}
