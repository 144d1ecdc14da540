//! The light that the game stored in a chunk.

use std::collections::BTreeMap;

use super::nbt::Tag;
use super::section::{CELLS, Nibbles, nibbles, swap_y_and_z};

/// A chunk's sky light and block light, by the height of their section.
#[derive(Clone, Debug, Default)]
pub struct StoredLight {
    sky: BTreeMap<i32, Box<Nibbles>>,
    lamps: BTreeMap<i32, Box<Nibbles>>,
}

impl StoredLight {
    /// Writes day light + 16 * night light of the section at `y`, in a cube's order.
    pub fn write(&self, y: i32, cube: &mut [u8; CELLS]) {
        // Sky light that is not stored is that of the lowest layer above; with none, the open sky's.
        let (sky, lamps) = (self.sky.range(y..).next(), self.lamps.get(&y));
        let open = if self.sky.is_empty() { 0 } else { 15 };
        let sun = match sky {
            Some((&at, sky)) if at == y => spread(sky),
            Some((_, sky)) => {
                let mut cells = spread(sky);
                (1..16).for_each(|layer| cells.copy_within(..256, layer * 256));
                cells
            }
            None => [open; CELLS],
        };
        let Some(night) = lamps.map(|lamps| spread(lamps)) else { return swap_y_and_z(&sun, cube) };
        let mut light = sun;
        light.iter_mut().zip(night).for_each(|(byte, night)| *byte = night.max(*byte) | night << 4);
        swap_y_and_z(&light, cube);
    }

    pub(super) fn add(&mut self, y: i32, sky: Tag<'_>, lamps: Tag<'_>) {
        // The game works out again the light that it cannot read, so that is no damage.
        let layer = |tag| nibbles(tag, "light").ok()?.copied();
        self.add_layers(y, layer(sky), layer(lamps));
    }

    pub(super) fn add_layers(&mut self, y: i32, sky: Option<Nibbles>, lamps: Option<Nibbles>) {
        self.sky.extend(sky.map(|layer| (y, Box::new(layer))));
        self.lamps.extend(lamps.map(|layer| (y, Box::new(layer))));
    }
}

/// A byte for each nibble.
fn spread(nibbles: &Nibbles) -> [u8; CELLS] {
    let mut cells = [0; CELLS];
    for (pair, byte) in cells.as_chunks_mut().0.iter_mut().zip(nibbles) {
        *pair = [byte & 15, byte >> 4];
    }
    cells
}
