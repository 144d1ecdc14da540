//! Hills, lakes and trees, around a flat meadow where players arrive.

use valence::prelude::*;

use crate::land::{HEIGHT, MIN_Y};

/// The top of the meadow's grass.
pub const MEADOW_Y: i32 = 66;
const MEADOW_RADIUS: f64 = 24.0;
const SEA_Y: i32 = 62;

fn ground_at(x: i32, z: i32) -> i32 {
    let [x, z] = [x, z].map(f64::from);
    let hills = 9.0 * (x / 31.0).sin() * (z / 23.0).cos() + 4.0 * ((x + 2.0 * z) / 17.0).sin();
    let wildness = ((x.hypot(z) - MEADOW_RADIUS) / 16.0).clamp(0.0, 1.0);
    MEADOW_Y + (wildness * hills).round() as i32
}

pub fn generate(pos: ChunkPos) -> UnloadedChunk {
    let mut column = UnloadedChunk::with_height(HEIGHT);
    // No valley reaches into these.
    let rock_sections = (48 - MIN_Y) as u32 / 16;
    (0..rock_sections)
        .for_each(|section| column.fill_block_state_section(section, BlockState::STONE));
    let mut set = |x: i32, y: i32, z: i32, state| {
        column.set_block_state(x as u32, (y - MIN_Y) as u32, z as u32, state);
    };
    for (x, z) in (0..256).map(|index| (index % 16, index / 16)) {
        let ground = ground_at(16 * pos.x + x, 16 * pos.z + z);
        for y in 48..=ground.max(SEA_Y) {
            let state = match ground - y {
                ..0 => BlockState::WATER,
                0..3 if ground <= SEA_Y => BlockState::SAND,
                0 => BlockState::GRASS_BLOCK,
                1..3 => BlockState::DIRT,
                _ => BlockState::STONE,
            };
            set(x, y, z, state);
        }
    }
    let ground = ground_at(16 * pos.x + 8, 16 * pos.z + 8);
    if ground > MEADOW_Y {
        for (x, y, z) in (0..75).map(|index| (6 + index % 5, 4 + index / 25, 6 + index / 5 % 5)) {
            set(x, ground + y, z, BlockState::OAK_LEAVES);
        }
        (1..=5).for_each(|y| set(8, ground + y, 8, BlockState::OAK_LOG));
    }
    column
}
