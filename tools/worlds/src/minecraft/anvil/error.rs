//! Why a world, or one chunk of it, cannot be read.

use std::io;
use std::path::{Path, PathBuf};

use super::{MAX_CHUNK_BYTES, MAX_DEPTH};

/// A world cannot be read at all.
#[derive(Debug, thiserror::Error)]
pub enum AnvilError {
    #[error("cannot read {}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("{} has no region files for the dimension {wanted:?}; {}", path.display(), match &found[..] {
        [] => "it has none for any other dimension either".to_owned(),
        found => format!("--dimension can be {}", found.join(", ").escape_debug()),
    })]
    NoRegions { path: PathBuf, wanted: String, found: Vec<String> },
    #[error("{} holds land that the mod Cubic Chunks saved, which voxherd cannot read", .0.display())]
    CubicChunks(PathBuf),
    #[error("{} holds the regions of only one dimension", .0.display())]
    OneDimension(PathBuf),
    #[error("{} is not named r.X.Z.mca, and has no readable chunk that says where it lies", .0.display())]
    Unplaced(PathBuf),
    #[error("{} lies further out than a Minecraft world goes", .0.display())]
    TooFar(PathBuf),
}

/// One chunk cannot be read. The rest of its region may be sound.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ChunkError {
    #[error("the file is cut short in its table of chunks")]
    NoTable,
    #[error("the whole file is in the .{0} format, which is not supported; convert it to .mca")]
    RegionFormat(String),
    #[error("the table puts it in sector {0}, which is not among the file's data")]
    Sector(u32),
    #[error("the table gives it the sectors of another chunk")]
    Shared,
    #[error("its length is given as {0} bytes, which its sectors or the file cannot hold")]
    Length(u32),
    #[error("its data is in {0}, which is missing")]
    External(String),
    #[error("compression type {0} is not supported, only 1 to 4")]
    Compression(u8),
    #[error("the data cannot be decompressed: {0}")]
    Corrupt(String),
    #[error("it is larger than the limit of {} MiB", MAX_CHUNK_BYTES >> 20)]
    TooLarge,
    #[error("its tags are nested deeper than the limit of {MAX_DEPTH}")]
    TooDeep,
    #[error("the data ends inside a tag, or a tag's length is wrong")]
    CutShort,
    #[error("{0} is not a type of tag")]
    TagType(u8),
    #[error("its `{0}` tag is missing or of the wrong type")]
    Field(&'static str),
    #[error("it has no sections; the files in entities/ and poi/ hold no terrain")]
    NoTerrain,
    #[error("it has no list of sections in a layout that is known")]
    UnknownLayout,
    #[error("it has two lists of sections, and either could be the land")]
    TwoLists,
    #[error("its blocks may be in the tag `{0}`, whose layout is not known")]
    UnknownTag(String),
    #[error("its status `{0}` is not known, so it may be finished or not")]
    UnknownStatus(String),
    #[error("`{field}` has {found} entries, and should have {expected}")]
    ArrayLength { field: &'static str, found: usize, expected: usize },
    #[error("a section's palette has {0} entries")]
    PaletteLength(usize),
    #[error("a cell has index {index} in a palette of {len}")]
    PaletteIndex { index: u32, len: usize },
    #[error("a palette entry has a shape that is not known")]
    PaletteShape,
    #[error("a block's name and properties are longer than the limit of 1,024 bytes")]
    LongName,
    #[error("section {0} is stored twice")]
    SectionTwice(i32),
    #[error("section {0} lies beyond the heights that the game allows")]
    SectionHeight(i32),
    #[error("it was saved before 1.14, and is not edited; Optimize World in the game upgrades it")]
    TooOldToEdit,
}

impl ChunkError {
    /// Whether the chunk may be sound, and only beyond this reader.
    pub fn is_unsupported(&self) -> bool {
        matches!(
            self,
            Self::RegionFormat(_)
                | Self::Compression(_)
                | Self::TooLarge
                | Self::UnknownLayout
                | Self::TwoLists
                | Self::UnknownTag(_)
                | Self::UnknownStatus(_)
                | Self::PaletteShape
                | Self::LongName
                | Self::TooOldToEdit
                | Self::SectionHeight(_)
        )
    }

    pub(super) fn unknown_tag(name: &[u8]) -> ChunkError {
        ChunkError::UnknownTag(shown(name))
    }
}

/// The start of a name from a file, safe to print.
pub(super) fn shown(name: &[u8]) -> String {
    name[..name.len().min(64)].escape_ascii().to_string()
}

pub(super) fn reading(path: &Path) -> impl Fn(io::Error) -> AnvilError {
    |source| AnvilError::Io { path: path.to_owned(), source }
}
