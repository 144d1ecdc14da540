//! Makes the rows of one unit: reads its chunks and a margin of one, lights them, and encodes them.
//!
//! Light travels less than a chunk, so the margin makes it exact. What Minecraft has not stored
//! counts as air under the open sky, which is what Luanti will generate there.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Range, RangeInclusive};
use std::sync::atomic::{AtomicUsize, Ordering};

use foldhash::HashMap;
use rayon::prelude::*;
use voxherd::exec::{Lighting, Optics, Sky, Sunlight, Surroundings};
use voxherd::{Damage, LeafId, Mask, NodeId};
use voxherd_formats::Cube;
use voxherd_formats::luanti::Mapblock;
use voxherd_kernels::HALF;
use voxherd_storage::{Leaf, MapblockPos, points};

use super::column::Column;
use super::contents::Contents;
use super::mapping::Mapping;
use super::source::{Passed, Source};
use super::unit::{self, CHUNK_SIZE, Unit};
use crate::{JobError, census};

/// The most memory that a unit may take, unless it is one column of mapchunks.
const MAX_UNIT_BYTES: usize = 112 << 20;
/// What lighting adds to a leaf: its plane and its masks.
const LIGHT_BYTES: usize = 56 << 10;
const SUNLIT: u8 = 0x0f;

/// What all units share.
pub(super) struct Maker<'a> {
    pub(super) source: &'a Source<'a>,
    pub(super) mapping: &'a Mapping,
    optics: Optics,
    /// The blobs of air in the sun and of air in the dark.
    padding: [Vec<u8>; 2],
}

/// What a unit comes to.
#[derive(Default)]
pub(super) struct Rows {
    /// In the order of a map's keys.
    pub(super) rows: Vec<(MapblockPos, Vec<u8>)>,
    /// How many of them a section went to. The others are air.
    pub(super) sections: u64,
    pub(super) passed: Passed,
}

/// Every leaf of a unit and its margin between two heights.
struct Leaves {
    by_id: HashMap<LeafId, Leaf>,
    /// In mapblocks.
    heights: Range<i32>,
}

impl<'a> Maker<'a> {
    pub(super) fn new(source: &'a Source<'a>, mapping: &'a Mapping) -> Maker<'a> {
        let padding = [SUNLIT, 0].map(|light| air([light; MapblockPos::CELLS], false));
        Maker { source, mapping, optics: Optics::new(mapping.defs.clone()), padding }
    }

    /// The rows of a unit; `None` if it is too large, and must be made as [`Unit::split`] gives it.
    /// Call it in the job's pool.
    pub(super) fn make(&self, unit: Unit) -> Result<Option<Rows>, JobError> {
        let limit = if unit.side > CHUNK_SIZE { MAX_UNIT_BYTES } else { usize::MAX };
        let (low, high) = ([unit.x - 1, unit.z - 1], [unit.x, unit.z].map(|part| part + unit.side));
        let square = |shift: u32| {
            let ([x1, z1], [x2, z2]) = (low.map(|p| p >> shift), high.map(|p| p >> shift));
            points([x1, 0, z1], [x2, 0, z2]).map(|[x, _, z]| [x, z])
        };
        let regions = BTreeSet::from_iter(square(0).map(|place| unit::chunk_of(place).region()));
        let (regions, bytes) = (self.source.regions(regions, true)?, AtomicUsize::new(0));
        let read = |&place: &[i32; 2]| {
            if bytes.load(Ordering::Relaxed) > limit {
                return Ok(Column::default());
            }
            let column = Column::read(place, unit, &regions, self.mapping, self.source.job.simd)?;
            bytes.fetch_add(column.bytes(), Ordering::Relaxed);
            Ok(column)
        };
        let places = Vec::from_iter(square(1));
        let mut columns = places.par_iter().map(read).collect::<Result<Vec<_>, JobError>>()?;

        let (mut out, mut blocks) = (Rows::default(), HashMap::default());
        for column in &mut columns {
            out.passed.merge(std::mem::take(&mut column.passed));
            blocks.extend(column.blocks.drain(..));
        }
        // Beyond a mapblock above and below the sections, light no longer changes with height.
        let ys = || blocks.keys().map(|pos: &MapblockPos| pos.y);
        let heights = ys().min().zip(ys().max());
        let heights = heights.map_or(0..0, |(low, high)| (low - 1) >> 1..((high + 1) >> 1) + 1);
        if bytes.into_inner() + places.len() * heights.len() * LIGHT_BYTES > limit {
            return Ok(None);
        }
        let written = written(unit, &blocks);
        blocks.retain(|pos, _| unit.has([pos.x, pos.z], 0));
        out.sections = blocks.len() as u64;

        let mut leaves =
            Leaves { by_id: HashMap::default(), heights: 2 * heights.start..2 * heights.end };
        for ([x, z], mut column) in places.into_iter().zip(columns) {
            for y in heights.clone() {
                let mut leaf =
                    column.leaves.remove(&y).unwrap_or_else(|| Leaf::filled(NodeId::AIR));
                leaf.present = 0xff;
                leaves.by_id.insert(LeafId::from_grid([x, y, z])?, leaf);
            }
        }
        self.light(unit, &mut leaves, &written)?;
        let encode = |&(pos, is_top): &(MapblockPos, bool)| {
            Ok((pos, self.encode(&leaves, pos, blocks.get(&pos), is_top)?))
        };
        out.rows =
            written.par_iter().with_min_len(32).map(encode).collect::<Result<_, JobError>>()?;
        Ok(Some(out))
    }

    fn light(
        &self,
        unit: Unit,
        leaves: &mut Leaves,
        written: &[(MapblockPos, bool)],
    ) -> Result<(), JobError> {
        if written.is_empty() {
            return Ok(());
        }
        let wanted = written.iter().map(|(pos, _)| pos.leaf().map(|(id, _)| id));
        let wanted = wanted.collect::<Result<foldhash::HashSet<_>, _>>()?;
        // Past the margin nothing was read. Left dark, it costs nothing to spread.
        let sky = |id, _: &Leaf| {
            let is_read = |&eighth: &usize| {
                let MapblockPos { x, z, .. } = MapblockPos::in_leaf(id, eighth);
                unit.has([x, z], 1)
            };
            let open = (0..8).filter(is_read).fold(0, |set, eighth| set | 1 << eighth);
            Ok(Sky { generated: 0xff, open })
        };
        let lighting = Lighting {
            simd: self.source.job.simd,
            names: &self.mapping.names,
            optics: &self.optics,
            world: leaves,
            sky: &sky,
            parallel: true,
        };
        let dirty = Vec::from_iter(leaves.by_id.keys().map(|&id| (id, &Mask::FULL)));
        let relit = lighting.run(&dirty, &Sunlight::default(), |id| wanted.contains(&id))?;
        for (id, light, _) in relit.leaves {
            leaves.by_id.entry(id).and_modify(|leaf| leaf.light = light);
        }
        Ok(())
    }

    fn encode(
        &self,
        leaves: &Leaves,
        pos: MapblockPos,
        contents: Option<&Contents>,
        is_top: bool,
    ) -> Result<Vec<u8>, JobError> {
        let Some(contents) = contents else {
            return self.air(leaves, pos, is_top);
        };
        let (id, eighth) = pos.leaf()?;
        let (simd, names) = (self.source.job.simd, &self.mapping.names);
        let mut block = mapblock(census::cube_of(simd, &leaves.by_id[&id], eighth, names)?, is_top);
        contents.put_in(&mut block);
        Ok(block.encode())
    }

    /// A mapblock that no section went to.
    fn air(&self, leaves: &Leaves, pos: MapblockPos, is_top: bool) -> Result<Vec<u8>, JobError> {
        if pos.y >= leaves.heights.end {
            return Ok(self.padding[0].clone());
        }
        let lit = MapblockPos { y: pos.y.max(leaves.heights.start), ..pos };
        let ((id, eighth), mut light) = (lit.leaf()?, [0; MapblockPos::CELLS]);
        leaves.by_id[&id].light.view()?.copy_eighth(eighth, &mut light);
        let is_uniform = light[1..] == light[..light.len() - 1];
        if lit != pos && !is_uniform {
            for rows in light.as_chunks_mut::<HALF>().0.chunks_mut(HALF) {
                rows.fill(rows[0]);
            }
        }
        Ok(match light[0] {
            SUNLIT if is_uniform => self.padding[0].clone(),
            0 if is_uniform && !is_top => self.padding[1].clone(),
            _ => air(light, is_top),
        })
    }
}

impl Surroundings for Leaves {
    fn leaf(&self, id: LeafId) -> Result<Option<&Leaf>, Damage> {
        Ok(self.by_id.get(&id))
    }
}

/// The mapblocks to write, in the order of a map's keys, and whether each is the top of its column.
///
/// A column of mapchunks runs from the lowest section in or beside it to the highest. So all that the
/// engine is left to generate is out of the reach of any lamp or shadow's edge.
fn written(unit: Unit, sections: &HashMap<MapblockPos, Contents>) -> Vec<(MapblockPos, bool)> {
    let heights = |part: Unit| {
        let near = sections.keys().filter(|pos| part.has([pos.x, pos.z], 1));
        let is_inside = unit::is_inside_map(unit::chunk_of([part.x, part.z]));
        Some((part, unit::whole_mapchunks(near.map(|pos| pos.y)).filter(|_| is_inside)?))
    };
    let columns: BTreeMap<Unit, RangeInclusive<i32>> = unit.split().filter_map(heights).collect();
    let mut written = Vec::new();
    for (Unit { x, z, side }, y) in columns {
        let all = points([x, *y.start(), z], [x + side - 1, *y.end(), z + side - 1]);
        written.extend(all.map(|pos| (MapblockPos::from(pos), pos[1] == *y.end())));
    }
    written.sort_unstable_by_key(|(pos, _)| (pos.z, pos.y, pos.x));
    written
}

fn air(light: [u8; MapblockPos::CELLS], is_top: bool) -> Vec<u8> {
    let mut cube = Cube::filled("air".into());
    cube.cells.light = light;
    mapblock(cube, is_top).encode()
}

/// The engine lets the sun into a block with nothing stored above it, unless it is underground.
fn mapblock(cube: Cube, is_top: bool) -> Mapblock {
    let has_sun = cube.cells.light.iter().fold(0, |most, light| most.max(light & SUNLIT)) == SUNLIT;
    let mut block = Mapblock::new(cube);
    if !has_sun && !is_top {
        block.flags |= Mapblock::UNDERGROUND;
    }
    block
}
