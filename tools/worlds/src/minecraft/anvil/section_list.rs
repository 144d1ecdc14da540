//! A chunk's list of sections: which layout each one has, and whether all of it is understood.
//!
//! ```text
//! to 1.12    Blocks, Data, Add              numeric ids; mods have wider ones
//! 1.13-1.17  Palette, BlockStates
//! from 1.18  block_states.{palette, data}
//! ```

use super::nbt::Tag;
use super::numeric::{self, Rebuilt};
use super::palette::{self, Packing, Width};
use super::section::CELLS;
use super::{ChunkError, Section, StoredLight, wide_ids};

/// The tags of one section.
#[derive(Default)]
pub(super) struct Tags<'a> {
    y: Tag<'a>,
    sky_light: Tag<'a>,
    block_light: Tag<'a>,
    block_states: Tag<'a>,
    packed_indices: Tag<'a>,
    pub(super) palette: Tag<'a>,
    pub(super) blocks: Tag<'a>,
    pub(super) data: Tag<'a>,
    pub(super) add: Tag<'a>,
    pub(super) wide: wide_ids::Tags<'a>,
    /// The name of a tag that is not known, and is more than a number.
    unknown: Option<&'a [u8]>,
    /// The name of one that has room for some bits of every cell.
    unknown_per_cell: Option<&'a [u8]>,
}

impl<'a> Tags<'a> {
    fn of(section: Tag<'a>) -> Tags<'a> {
        let mut tags = Tags::default();
        for (name, tag) in section.entries() {
            match name {
                b"Y" => tags.y = tag,
                b"SkyLight" => tags.sky_light = tag,
                b"BlockLight" => tags.block_light = tag,
                b"block_states" => tags.block_states = tag,
                b"BlockStates" => tags.packed_indices = tag,
                b"Palette" => tags.palette = tag,
                b"Blocks" => tags.blocks = tag,
                b"Data" => tags.data = tag,
                b"Add" => tags.add = tag,
                b"biomes" => {}
                _ if tags.wide.take(name, tag) || tag.is_number() || is_about_light(name) => {}
                _ if tag.payload.len() >= CELLS / 2 => tags.unknown_per_cell = Some(name),
                _ => tags.unknown = Some(name),
            }
        }
        tags
    }

    /// Fails unless a section with no known blocks has nothing else that could be blocks.
    fn check_is_empty(&self) -> Result<(), ChunkError> {
        if let Some(name) = self.unknown_per_cell.or(self.unknown) {
            return Err(ChunkError::unknown_tag(name));
        }
        if self.data.exists() || self.add.exists() {
            return Err(ChunkError::Field("Blocks"));
        }
        Ok(())
    }
}

/// Mods store coloured light, and their own state of light, under many names.
fn is_about_light(name: &[u8]) -> bool {
    let name = String::from_utf8_lossy(name).to_lowercase();
    name.contains("light") || name.contains("color")
}

/// The sections that are not all air, in no order. Their light is added to `light`, if there is one,
/// and the height of each that has cells to `heights`.
pub(super) fn decode(
    listed: Tag<'_>,
    packing: Option<Packing>,
    mut light: Option<&mut StoredLight>,
    heights: &mut Vec<i32>,
) -> Result<Vec<Section>, ChunkError> {
    let mut sections = Vec::new();
    let mut old = Vec::new();
    let mut rebuilt = Vec::new();
    let mut seen = [false; 256];
    for section in listed.items() {
        let tags = Tags::of(section);
        let y = tags.y.int().ok_or(ChunkError::Field("Y"))?;
        let slot = i8::try_from(y).map_err(|_| ChunkError::SectionHeight(y))? as u8;
        if std::mem::replace(&mut seen[usize::from(slot)], true) {
            return Err(ChunkError::SectionTwice(y));
        }
        let is_wide = tags.wide.any() || tags.palette.ints().is_some();
        if tags.block_states.or(tags.palette).or(tags.blocks).or(tags.data).exists() || is_wide {
            heights.push(y);
        }
        if tags.block_states.exists() {
            sections.extend(modern(y, tags.block_states, packing)?);
        } else if tags.packed_indices.exists() || tags.palette.exists() && !is_wide {
            let indices = tags.packed_indices;
            sections.extend(palette::section(y, tags.palette, indices, packing, Width::Any)?);
        } else if !tags.blocks.exists() && !is_wide {
            tags.check_is_empty()?;
        } else if let Some(name) = tags.unknown_per_cell {
            // It may hold more bits of the ids.
            return Err(ChunkError::unknown_tag(name));
        } else if is_wide {
            rebuilt.push(wide_ids::section(y, &tags)?);
        } else {
            old.push(numeric::Stored::new(y, tags.blocks, tags.data, tags.add)?);
        }
        if let Some(light) = &mut light {
            light.add(y, tags.sky_light, tags.block_light);
        }
    }
    old.extend(rebuilt.iter().map(Rebuilt::stored));
    sections.extend(numeric::sections(&old));
    Ok(sections)
}

fn modern(
    y: i32,
    states: Tag<'_>,
    packing: Option<Packing>,
) -> Result<Option<Section>, ChunkError> {
    let [entries, data] = states.fields(["palette", "data"]);
    let has_cells = entries.exists() && (data.exists() || entries.len() <= 1);
    if !has_cells {
        let mut names = states.entries().map(|(name, _)| name);
        if let Some(name) = names.find(|&name| name != b"palette" && name != b"data") {
            return Err(ChunkError::unknown_tag(name));
        }
    }
    palette::section(y, entries, data, packing, Width::Least)
}
