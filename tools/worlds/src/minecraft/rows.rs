//! Makes the rows of one unit: reads its chunks and a margin of one, lights them, and encodes them.
//!
//! Light travels less than a chunk, so the margin makes it exact. What Minecraft has not stored
//! counts as air under the open sky, which is what Luanti will generate there.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicUsize, Ordering};

use foldhash::HashMap;
use rayon::prelude::*;
use voxherd::tools::{BlockLighting, Cells, Land, NewLight, Optical, Optics, Sunlight};
use voxherd::{Damage, NodeId};
use voxherd_kernels::BLOCK_CELLS;
use voxherd_storage::{MapblockPos, points};

use super::SUNLIT;
use super::column::{Body, Column, Converter, MappedSection, SKY, encode};
use super::mapping::BlockMapping;
use super::source::{Selection, Skipped};
use super::unit::{self, CHUNK_SIZE, Unit};
use crate::Cube;
use crate::JobError;
use crate::luanti::Mapblock;

/// The most memory that a unit may take, unless it is one column of mapchunks.
const MAX_UNIT_BYTES: usize = 112 << 20;
/// What lighting may add to a mapblock.
const LIGHT_BYTES: usize = 5 << 10;

/// What all units share.
pub(super) struct UnitMaker<'a> {
    pub(super) source: &'a Selection,
    mapping: &'a BlockMapping,
    optics: Optics,
    air: Optical,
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
    pub(super) skipped: Skipped,
}

/// Every mapblock of a unit and its margin between two heights.
struct Blocks<'a> {
    unit: Unit,
    heights: RangeInclusive<i32>,
    sections: HashMap<MapblockPos, MappedSection>,
    air: &'a Optical,
}

/// The heights that are written in each column of mapchunks.
type Written = BTreeMap<Unit, RangeInclusive<i32>>;

impl<'a> UnitMaker<'a> {
    pub(super) fn new(source: &'a Selection, mapping: &'a BlockMapping) -> UnitMaker<'a> {
        let padding = [SUNLIT, 0].map(|light| {
            let mut block = air();
            block.cube.cells.light.fill(light);
            encode(block, light == SUNLIT)
        });
        let optics = Optics::new(mapping.defs.clone());
        let nodes = [(0, optics.of(NodeId::AIR.0, &mapping.names))];
        let air = Optical::new(source.job.simd, &nodes, &[0; BLOCK_CELLS], SKY);
        UnitMaker { source, mapping, optics, air, padding }
    }

    /// The rows of a unit; `None` if it is too large, and must be made as [`Unit::split`] gives it.
    /// Call it in the job's pool.
    pub(super) fn make(&self, unit: Unit) -> Result<Option<Rows>, JobError> {
        let limit = if unit.side > CHUNK_SIZE { MAX_UNIT_BYTES } else { usize::MAX };
        let places =
            points([unit.x - 1, 0, unit.z - 1], [unit.x + unit.side, 0, unit.z + unit.side]);
        let places = Vec::from_iter(places.map(|[x, _, z]| [x, z]));
        let regions = BTreeSet::from_iter(places.iter().map(|&it| unit::chunk_of(it).region()));
        let (regions, bytes) = (self.source.regions(regions, true)?, AtomicUsize::new(0));
        let (simd, converter) = (self.source.job.simd, self.converter());
        let read = |&place: &[i32; 2]| {
            if bytes.load(Ordering::Relaxed) > limit {
                return Ok(Column::default());
            }
            let column = converter.read(place, unit.has(place, 0), &regions)?;
            bytes.fetch_add(column.bytes(), Ordering::Relaxed);
            Ok(column)
        };
        let (mut out, mut sections) = (Rows::default(), HashMap::default());
        for column in places.par_iter().map(read).collect::<Result<Vec<_>, JobError>>()? {
            out.skipped.merge(column.skipped);
            sections.extend(column.blocks);
        }
        let heights = unit::whole_mapchunks(sections.keys().map(|pos| pos.y));
        let layers = heights.clone().map_or(0, Iterator::count);
        if bytes.into_inner() + places.len() * layers * LIGHT_BYTES > limit {
            return Ok(None);
        }
        let Some(heights) = heights else { return Ok(Some(out)) };
        out.sections = sections.keys().filter(|pos| unit.has([pos.x, pos.z], 0)).count() as u64;

        let written = written(unit, &sections);
        let top_over = |pos: MapblockPos| {
            let heights = written.get(&Unit::mapchunks_at([pos.x, pos.z]));
            heights.filter(|heights| heights.contains(&pos.y)).map(|heights| *heights.end())
        };
        let column = |&[x, z]: &[i32; 2]| heights.clone().map(move |y| MapblockPos { x, y, z });
        let dirty = Vec::from_iter(places.iter().flat_map(column).map(|pos| (pos, Cells::All)));
        let blocks = Blocks { unit, heights, sections, air: &self.air };
        let encode = |pos: MapblockPos, light: &NewLight<'_>| {
            let blob = self.encode(blocks.sections.get(&pos), light, top_over(pos) == Some(pos.y));
            Ok::<_, JobError>(Some((pos, blob)))
        };
        let lighting = BlockLighting { simd, land: &blocks, parallel: true };
        let is_written = |pos| top_over(pos).is_some();
        out.rows = lighting.run(&dirty, &Sunlight::default(), is_written, encode)?.results;
        for (pos, turned) in blocks.sections {
            if let Some(Body::Solid(blob)) = turned.body.into_inner() {
                out.rows.push((pos, blob));
            }
        }
        out.rows.sort_unstable_by_key(|(pos, _)| (pos.z, pos.y, pos.x));
        Ok(Some(out))
    }

    fn converter(&self) -> Converter<'_> {
        Converter {
            simd: self.source.job.simd,
            mapping: self.mapping,
            optics: &self.optics,
            rise: self.source.rise,
        }
    }

    /// A mapblock that has light. It is air if no section went to it.
    fn encode(
        &self,
        section: Option<&MappedSection>,
        light: &NewLight<'_>,
        is_top: bool,
    ) -> Vec<u8> {
        let mut block = match section.and_then(|section| section.body.lock().take()) {
            Some(Body::Solid(blob)) => return blob,
            Some(Body::Plain(ids, targets)) => self.converter().plain(&ids, &targets),
            Some(Body::Unlit(block)) => *block,
            Some(Body::Packed(blob)) => Mapblock::decode(&blob).expect("it was encoded here"),
            None => match light.only() {
                Some(SUNLIT) => return self.padding[0].clone(),
                Some(0) if !is_top => return self.padding[1].clone(),
                _ => air(),
            },
        };
        light.write(&mut block.cube.cells.light);
        let brightest = block.cube.cells.light.iter().fold(0, |most, byte| most.max(byte & SUNLIT));
        encode(block, is_top || brightest == SUNLIT)
    }
}

impl Land for Blocks<'_> {
    fn block(&self, pos: MapblockPos) -> Result<Option<Cow<'_, Optical>>, Damage> {
        let is_known = self.unit.has([pos.x, pos.z], 1) && self.heights.contains(&pos.y);
        let block = || self.sections.get(&pos).map_or(self.air, |section| &section.optical);
        Ok(is_known.then(|| Cow::Borrowed(block())))
    }
}

/// A column of mapchunks runs from the lowest section in or beside it to the highest. So all that
/// Luanti is left to generate is out of the reach of any lamp or shadow's edge.
fn written(unit: Unit, sections: &HashMap<MapblockPos, MappedSection>) -> Written {
    let heights = |part: Unit| {
        let near = sections.keys().filter(|pos| part.has([pos.x, pos.z], 1));
        let is_inside = unit::is_inside_map(unit::chunk_of([part.x, part.z]));
        Some((part, unit::whole_mapchunks(near.map(|pos| pos.y)).filter(|_| is_inside)?))
    };
    unit.split().filter_map(heights).collect()
}

fn air() -> Mapblock {
    Mapblock::new(Cube::filled("air".into()))
}
