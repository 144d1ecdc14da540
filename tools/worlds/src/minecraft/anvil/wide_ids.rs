//! The ways in which mods for 1.7 to 1.12 store ids of more than 12 bits, and data of more than 4.
//!
//! ```text
//! NotEnoughIDs   Blocks16, Data16      a big-endian u16 for each cell
//! EndlessIDs     BlocksB2Hi, BlocksB3  bits 12-15 and 16-23 of the id
//!                Data1High, Data2      bits 4-7 and 8-15 of the data
//! JustEnoughIDs  Palette               id << 4 | data, at the index Blocks << 4 | Data
//! ```

use super::nbt::Tag;
use super::numeric::Rebuilt;
use super::section::{CELLS, array, nibble, nibbles};
use super::{ChunkError, section_list};

const NAMES: [&str; 6] = ["Blocks16", "Data16", "BlocksB2Hi", "BlocksB3", "Data1High", "Data2"];

/// A section's tags of [`NAMES`].
#[derive(Default)]
pub(super) struct Tags<'a>([Tag<'a>; NAMES.len()]);

/// A number for each cell, which is put together from several arrays.
struct Numbers(Vec<u32>);

impl<'a> Tags<'a> {
    /// Keeps a tag if it is one of these, and returns whether it is.
    pub(super) fn take(&mut self, name: &[u8], tag: Tag<'a>) -> bool {
        let index = NAMES.iter().position(|known| known.as_bytes() == name);
        index.inspect(|&index| self.0[index] = tag).is_some()
    }

    pub(super) fn any(&self) -> bool {
        self.0.iter().any(|tag| tag.exists())
    }
}

pub(super) fn section(y: i32, tags: &section_list::Tags<'_>) -> Result<Rebuilt, ChunkError> {
    let [blocks16, data16, id_bits_12, id_bits_16, data_bits_4, data_bits_8] = tags.wide.0;
    let ids = if blocks16.exists() {
        Numbers::of_shorts(blocks16, "Blocks16")?
    } else {
        Numbers::of_bytes(tags.blocks, "Blocks")?
            .with_nibbles(tags.add, "Add", 8)?
            .with_nibbles(id_bits_12, "BlocksB2Hi", 12)?
            .with_bytes(id_bits_16, "BlocksB3", 16)?
    };
    let data = if data16.exists() {
        Numbers::of_shorts(data16, "Data16")?
    } else {
        Numbers::of_nibbles(tags.data, "Data")?
            .with_nibbles(data_bits_4, "Data1High", 4)?
            .with_bytes(data_bits_8, "Data2", 8)?
    };
    let cells = ids.0.into_iter().zip(data.0);
    let Some(palette) = tags.palette.ints() else {
        return Ok(Rebuilt::new(y, cells));
    };
    let look_up = |(high, low): (u32, u32)| {
        let index = high << 4 | low;
        let missing = || ChunkError::PaletteIndex { index, len: palette.len() };
        let state = u32::from_be_bytes(*palette.get(index as usize).ok_or_else(missing)?);
        Ok((state >> 4, state & 15))
    };
    Ok(Rebuilt::new(y, cells.map(look_up).collect::<Result<Vec<_>, ChunkError>>()?))
}

impl Numbers {
    fn of_shorts(tag: Tag<'_>, field: &'static str) -> Result<Numbers, ChunkError> {
        let pairs = array::<{ 2 * CELLS }>(tag, field)?.as_chunks().0;
        Ok(Numbers(pairs.iter().map(|pair| u16::from_be_bytes(*pair).into()).collect()))
    }

    fn of_bytes(tag: Tag<'_>, field: &'static str) -> Result<Numbers, ChunkError> {
        Ok(Numbers(array::<CELLS>(tag, field)?.iter().map(|&byte| byte.into()).collect()))
    }

    fn of_nibbles(tag: Tag<'_>, field: &'static str) -> Result<Numbers, ChunkError> {
        let all = nibbles(tag, field)?.ok_or(ChunkError::Field(field))?;
        Ok(Numbers((0..CELLS).map(|cell| nibble(all, cell).into()).collect()))
    }

    /// Adds higher bits, if their tag exists.
    fn with_bytes(self, tag: Tag<'_>, field: &'static str, shift: u32) -> Result<Self, ChunkError> {
        Ok(if tag.exists() { self.with(&Numbers::of_bytes(tag, field)?, shift) } else { self })
    }

    /// The same for four bits.
    fn with_nibbles(
        self,
        tag: Tag<'_>,
        field: &'static str,
        shift: u32,
    ) -> Result<Self, ChunkError> {
        Ok(if tag.exists() { self.with(&Numbers::of_nibbles(tag, field)?, shift) } else { self })
    }

    fn with(mut self, high: &Numbers, shift: u32) -> Numbers {
        self.0.iter_mut().zip(&high.0).for_each(|(number, high)| *number |= high << shift);
        self
    }
}
