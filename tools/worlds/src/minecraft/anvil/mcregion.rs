//! A chunk from before 1.2, as `.mcr` files have: one column of 128 cells' height, with no sections.
//! Its arrays are indexed by `x * 2048 + z * 128 + y`.

use super::nbt::Tag;
use super::numeric::{self, Rebuilt};
use super::section::{CELLS, Nibbles, array, nibble};
use super::{ChunkError, Section, StoredLight};

const HEIGHT: usize = 128;
const SECTIONS: usize = HEIGHT / 16;

type ColumnNibbles = [u8; SECTIONS * CELLS / 2];

/// The sections that are not all air. Their light is added to `light`, if there is one.
pub(super) fn decode(
    level: Tag<'_>,
    light: Option<&mut StoredLight>,
) -> Result<Vec<Section>, ChunkError> {
    let [blocks, data, add, sky, lamps] =
        level.fields(["Blocks", "Data", "Add", "SkyLight", "BlockLight"]);
    // Mods have made it higher, and its ids wider.
    let blocks: &[u8; SECTIONS * CELLS] =
        array(blocks, "Blocks").map_err(|_| ChunkError::unknown_tag(b"Blocks"))?;
    if add.exists() {
        return Err(ChunkError::unknown_tag(b"Add"));
    }
    let data: &ColumnNibbles = array(data, "Data")?;
    let section = |y: usize| {
        let cell = |index: usize| (blocks[index].into(), nibble(data, index).into());
        Rebuilt::new(y as i32, (0..CELLS).map(|in_section| cell(index(y, in_section))))
    };
    let rebuilt = Vec::from_iter((0..SECTIONS).map(section));
    if let Some(light) = light {
        for y in 0..SECTIONS {
            light.add_layers(y as i32, layer(sky, y), layer(lamps, y));
        }
    }
    Ok(numeric::sections(&Vec::from_iter(rebuilt.iter().map(Rebuilt::stored))))
}

/// The index in the column of a cell of section `y`.
fn index(y: usize, cell: usize) -> usize {
    (cell % 16 * 16 + cell / 16 % 16) * HEIGHT + y * 16 + cell / 256
}

fn layer(light: Tag<'_>, y: usize) -> Option<Nibbles> {
    let column: &ColumnNibbles = array(light, "light").ok()?;
    let level = |cell| nibble(column, index(y, cell));
    Some(std::array::from_fn(|pair| level(2 * pair) | level(2 * pair + 1) << 4))
}
