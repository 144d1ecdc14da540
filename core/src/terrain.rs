//! A small terrain generator, for the demo, tests and benchmarks.

use voxherd_kernels::mix;
use voxherd_storage::{Cell, CellBox, CellPos, NameError, NameTable, NodeId, Volume};

use crate::{Generator, GeneratorError, NewChunk};

/// Hills, lakes, beaches, forests and ores, made of Minetest Game's nodes and lit by the sun.
///
/// Every cell depends on the seed and its position alone, so boxes can be filled in any order.
/// Water reaches y = 0, and nothing rises above [`Terrain::TOP`]. It is for trials: what it generates may
/// change from one release to the next.
#[derive(Clone, Debug)]
pub struct Terrain {
    seed: u64,
    stone: NodeId,
    coal: NodeId,
    iron: NodeId,
    dirt: NodeId,
    turf: NodeId,
    sand: NodeId,
    water: NodeId,
    trunk: NodeId,
    leaves: NodeId,
    grass: NodeId,
}

const SUNLIGHT: u8 = 15;
/// Each square of this many cells has at most one tree, whose crown stays inside it.
const PLOT: i32 = 8;
const CROWN: i32 = 2;

/// What the generator knows of one x, z.
#[derive(Clone, Copy)]
struct Column {
    ground: i32,
    sandy: bool,
    has_grass: bool,
    trunk_top: i32,
    /// The lowest and highest leaves.
    crown: (i32, i32),
}

impl Terrain {
    /// No cell above this height is anything but air.
    pub const TOP: i32 = 47;

    /// A generator whose nodes are registered in `names`.
    pub fn new(seed: u64, names: &NameTable) -> Result<Terrain, NameError> {
        let node = |name: &str| names.register(format!("default:{name}"));
        Ok(Terrain {
            seed,
            stone: node("stone")?,
            coal: node("stone_with_coal")?,
            iron: node("stone_with_iron")?,
            dirt: node("dirt")?,
            turf: node("dirt_with_grass")?,
            sand: node("sand")?,
            water: node("water_source")?,
            trunk: node("tree")?,
            leaves: node("leaves")?,
            grass: node("grass_3")?,
        })
    }

    /// The y of the highest solid ground at `x`, `z`.
    pub fn height(&self, x: i32, z: i32) -> i32 {
        let octaves = [(160, 24.0), (56, 9.0), (20, 3.0)];
        let hills: f32 = octaves.iter().map(|&(size, rise)| rise * self.noise(size, x, z)).sum();
        (hills + 4.0).floor() as i32
    }

    /// The biome at `x`, `z`: `lake`, `beach`, `forest` or `grassland`.
    pub fn biome(&self, x: i32, z: i32) -> &'static str {
        match self.height(x, z) {
            ..0 => "lake",
            0..=1 => "beach",
            _ if self.noise(96, x, z) > 0.1 => "forest",
            _ => "grassland",
        }
    }

    /// The box of each tree whose trunk starts in `cells`.
    pub fn trees(&self, cells: CellBox) -> Vec<CellBox> {
        let plots = |low: i32, high: i32| low.div_euclid(PLOT)..=high.div_euclid(PLOT);
        let (min, max) = (cells.min(), cells.max());
        let all = plots(min.z, max.z).flat_map(|z| plots(min.x, max.x).map(move |x| (x, z)));
        all.filter_map(|(x, z)| self.tree(x, z))
            .filter(|(foot, _)| cells.contains(*foot))
            .map(|(foot, top)| {
                CellBox::new(
                    foot.offset([-CROWN, 0, -CROWN]),
                    [foot.x + CROWN, top + 1, foot.z + CROWN],
                )
            })
            .collect()
    }

    /// Overwrites every cell of `volume`.
    pub(crate) fn fill(&self, volume: &mut Volume) {
        let (min, max) = (volume.cells().min(), volume.cells().max());
        let (nodes, light, param2) = volume.planes_mut();
        param2.fill(0);
        if min.y > Terrain::TOP {
            nodes.fill(NodeId::AIR);
            return light.fill(SUNLIGHT);
        }
        let mut out = nodes.iter_mut().zip(light);
        for z in min.z..=max.z {
            let columns: Vec<Column> = (min.x..=max.x).map(|x| self.column(x, z)).collect();
            for y in min.y..=max.y {
                for ((x, column), (node, light)) in (min.x..).zip(&columns).zip(&mut out) {
                    let cell = self.cell(column, CellPos::new(x, y, z));
                    (*node, *light) = (cell.node, cell.light);
                }
            }
        }
    }

    fn cell(&self, column: &Column, at: CellPos) -> Cell {
        let lit = |node, light| Cell { node, light, param2: 0 };
        let (y, (crown_low, crown_high)) = (at.y, column.crown);
        let daylight = if y <= crown_high { SUNLIGHT - 2 } else { SUNLIGHT };
        match column.ground - y {
            4.. => self.rock(at).into(),
            0.. if column.sandy => self.sand.into(),
            1.. => self.dirt.into(),
            0 => self.turf.into(),
            _ if y <= 0 => lit(self.water, (i32::from(SUNLIGHT) - 1 + y).max(0) as u8),
            _ if y <= column.trunk_top => self.trunk.into(),
            _ if (crown_low..=crown_high).contains(&y) => lit(self.leaves, daylight),
            -1 if column.has_grass => lit(self.grass, daylight),
            _ => lit(NodeId::AIR, daylight),
        }
    }

    /// Ore comes in lumps of 2³ cells.
    fn rock(&self, at: CellPos) -> NodeId {
        let lump = at.to_array().iter().fold(self.seed, |key, &part| {
            (key ^ (part >> 1) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
        });
        match lump.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56 {
            0..3 => self.coal,
            3 => self.iron,
            _ => self.stone,
        }
    }

    fn column(&self, x: i32, z: i32) -> Column {
        let ground = self.height(x, z);
        let (sandy, has_grass) = (ground <= 1, ground > 1 && self.hash(1, x, z).is_multiple_of(14));
        let mut column =
            Column { ground, sandy, has_grass, trunk_top: i32::MIN, crown: (0, i32::MIN) };
        if let Some((foot, top)) = self.tree(x.div_euclid(PLOT), z.div_euclid(PLOT)) {
            let (dx, dz) = ((x - foot.x).abs(), (z - foot.z).abs());
            if dx + dz == 0 {
                column.trunk_top = top;
            }
            if dx.max(dz) <= CROWN && dx + dz < 2 * CROWN {
                column.crown = (top - 1, top + i32::from(dx + dz <= CROWN));
            }
        }
        column
    }

    /// The foot of a plot's tree and the height of its trunk's top, if it has one.
    fn tree(&self, plot_x: i32, plot_z: i32) -> Option<(CellPos, i32)> {
        let roll = self.hash(2, plot_x, plot_z);
        let place =
            |plot: i32, bits: u64| plot * PLOT + CROWN + (bits % (PLOT - 2 * CROWN) as u64) as i32;
        let (x, z) = (place(plot_x, roll >> 8), place(plot_z, roll >> 16));
        let in_16 = match self.biome(x, z) {
            "forest" => 13,
            "grassland" => 1,
            _ => 0,
        };
        (roll % 16 < in_16).then(|| {
            let foot = CellPos::new(x, self.height(x, z) + 1, z);
            (foot, foot.y + 3 + (roll >> 24 & 1) as i32)
        })
    }

    /// Smooth noise from -1 to 1, with features about `size` cells wide.
    fn noise(&self, size: i32, x: i32, z: i32) -> f32 {
        let corner = |dx, dz| {
            let roll = self.hash(size as u64, x.div_euclid(size) + dx, z.div_euclid(size) + dz);
            (roll >> 40) as f32 / (1 << 23) as f32 - 1.0
        };
        let blend = |a: f32, b: f32, along: i32| {
            let t = along.rem_euclid(size) as f32 / size as f32;
            a + (b - a) * t * t * (3.0 - 2.0 * t)
        };
        blend(blend(corner(0, 0), corner(1, 0), x), blend(corner(0, 1), corner(1, 1), x), z)
    }

    fn hash(&self, purpose: u64, x: i32, z: i32) -> u64 {
        mix(self.seed ^ purpose << 48, u64::from(x as u32) << 32 | u64::from(z as u32))
    }
}

impl Generator for Terrain {
    /// Reports the biomes of the ground in the chunk, and each tree as the decoration `tree`.
    fn generate(&self, chunk: &mut NewChunk) -> Result<(), GeneratorError> {
        self.fill(chunk.volume_mut());
        let cells = chunk.volume().cells();
        let (min, max) = (cells.min(), cells.max());
        for (x, z) in
            (min.z..=max.z).step_by(4).flat_map(|z| (min.x..=max.x).step_by(4).map(move |x| (x, z)))
        {
            if (min.y..=max.y).contains(&self.height(x, z)) {
                chunk.add_biome(self.biome(x, z));
            }
        }
        self.trees(cells).into_iter().for_each(|tree| chunk.add_decoration("tree", tree));
        Ok(())
    }
}
