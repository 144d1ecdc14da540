//! Finds where players are to appear in the converted world.

use voxherd::{CellPos, NodeId};

use super::mapping::BlockMapping;
use super::source::{Selection, Skipped};
use super::unit;
use crate::JobError;
use crate::minecraft::anvil::{Chunk, ChunkPos, Section, Wanted};

/// The roof of the Nether, on which nobody is meant to stand.
const NETHER_ROOF: i32 = 127;

/// A cell to stand in, in Luanti's axes: the nearest to the world's own spawn point, or else to the
/// origin, among those that are converted.
pub(super) fn find(
    source: &Selection,
    mapping: &BlockMapping,
) -> Result<Option<CellPos>, JobError> {
    let stated = source.dimension.spawn();
    let near = stated.unwrap_or_default();
    let distance = |x: i32, z: i32| i64::from(x - near.x).pow(2) + i64::from(z - near.z).pow(2);
    let mut regions = Vec::from_iter(source.dimension.regions.keys().copied());
    regions.sort_by_key(|pos| distance(pos.x * 512 + 256, pos.z * 512 + 256));
    let roof = if source.dimension.kind() == Some("nether") { NETHER_ROOF } else { i32::MAX };
    // In a world of only water, swimming will have to do.
    let mut afloat = None;
    for region in regions {
        let open = source.regions([region], false)?;
        let mut chunks = Vec::from_iter(open.chunks().filter(|&pos| unit::is_inside_map(pos)));
        let home = ChunkPos { x: near.x >> 4, z: near.z >> 4 };
        chunks.sort_by_key(|pos| (*pos != home, distance(pos.x * 16 + 8, pos.z * 16 + 8)));
        for pos in chunks {
            let Some(chunk) = open.chunk(pos, Wanted::default(), &mut Skipped::default())? else {
                continue;
            };
            let ground = Ground::of(&chunk, mapping)?;
            if let Some(cell) = stated.filter(|&cell| pos == home && ground.can_stand(cell)) {
                return Ok(Some(unit::turned(cell, source.rise)));
            }
            let corner = pos.section(0).corner();
            let mut columns =
                Vec::from_iter((0..256).map(|i| (corner.x + i % 16, corner.z + i / 16)));
            columns.sort_by_key(|&(x, z)| distance(x, z));
            for cell in columns.into_iter().filter_map(|(x, z)| ground.surface(x, z, roof)) {
                if ground.can_stand(cell) {
                    return Ok(Some(unit::turned(cell, source.rise)));
                }
                afloat.get_or_insert(unit::turned(cell, source.rise));
            }
        }
        if afloat.is_some() {
            break;
        }
    }
    Ok(afloat)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Footing {
    Air,
    /// Such as a plant, a liquid or glass.
    Doubtful,
    Firm,
}

/// A chunk, with the footing of each name of each section.
struct Ground<'a>(&'a Chunk, Vec<Vec<Footing>>);

impl<'a> Ground<'a> {
    fn of(chunk: &'a Chunk, mapping: &BlockMapping) -> Result<Ground<'a>, JobError> {
        let footing = |node: NodeId| {
            let name = mapping.names.name(node);
            match name.and_then(|name| mapping.defs.get(name)) {
                _ if node == NodeId::AIR => Footing::Air,
                Some(def) if def.passes_light || def.light_source > 0 => Footing::Doubtful,
                _ => Footing::Firm,
            }
        };
        let section = |names| Ok(mapping.targets(names)?.iter().map(|t| footing(t.node)).collect());
        let sections = chunk.sections.iter().map(|s| section(&s.names));
        Ok(Ground(chunk, sections.collect::<Result<_, JobError>>()?))
    }

    fn at(&self, cell: CellPos) -> Footing {
        let index = self.0.sections.binary_search_by_key(&(cell.y >> 4), |section| section.y);
        index.map_or(Footing::Air, |index| {
            self.1[index][usize::from(self.0.sections[index].ids[Section::index_of(cell)])]
        })
    }

    fn has_room(&self, cell: CellPos) -> bool {
        [0, 1].iter().all(|&up| self.at(cell.offset([0, up, 0])) == Footing::Air)
    }

    fn can_stand(&self, cell: CellPos) -> bool {
        self.has_room(cell) && self.at(cell.offset([0, -1, 0])) == Footing::Firm
    }

    /// The highest cell below `roof` that has room, and anything under it.
    fn surface(&self, x: i32, z: i32, roof: i32) -> Option<CellPos> {
        let heights =
            self.0.sections.iter().flat_map(|section| section.y * 16..section.y * 16 + 16);
        let cells = heights.rev().filter(|&y| y < roof).map(|y| CellPos::new(x, y, z));
        let filled = cells.filter(|&cell| self.at(cell) != Footing::Air);
        filled.map(|cell| cell.offset([0, 1, 0])).find(|&cell| self.has_room(cell))
    }
}
