//! A chunk as cubes, one for every height that it has room for.

use std::collections::BTreeMap;

use voxherd::CellPos;
use voxherd_storage::MapblockPos;

use super::block_entities::{BlockEntities, cell_of, is_same_block, moved};
use super::parts::{LAND, POINTS, Parts};
use crate::Cube;
use crate::extras::CellData;
use crate::minecraft::SUNLIT;
use crate::minecraft::anvil::{
    AIR, Chunk, ChunkError, ChunkPos, EDITABLE_FROM, Outline, Patch, Section, Slot, Wanted, poi,
};
use crate::seam::{Blob, Codec, Decoded, Needs, Unreadable};

const TICKS_PER_SECOND: u64 = 20;
const SOUND: &str = "the same bytes were decoded before";

pub(in crate::minecraft) struct ChunkCodec;

struct OpenChunk {
    /// Without the land, which is in `plain`.
    parts: Parts,
    plain: Vec<u8>,
    cubes: Vec<Cube>,
    /// Of each cube, rising.
    heights: Vec<i32>,
    /// The sections as they are stored, without those of air.
    stored: Vec<Section>,
    /// How many sections it has room for; none, if the game has not finished it.
    room: usize,
    block_entities: BlockEntities,
    version: Option<i32>,
    inhabited_ticks: Option<i64>,
}

impl Codec for ChunkCodec {
    fn decode(&self, blob: &Blob) -> Result<Box<dyn Decoded>, Unreadable> {
        Ok(Box::new(OpenChunk::decode(blob, Needs::ALL_NODES)?))
    }

    fn decode_to_edit(&self, blob: &Blob, needs: Needs) -> Result<Box<dyn Decoded>, Unreadable> {
        let chunk = OpenChunk::decode(blob, needs)?;
        if chunk.version < Some(EDITABLE_FROM) && !chunk.is_placeholder() {
            return Err(unreadable(&ChunkError::TooOldToEdit));
        }
        Ok(Box::new(chunk))
    }
}

/// The record without light and heightmaps, if it is one that has some and can do without.
pub(super) fn unlit(blob: &Blob) -> Option<Vec<u8>> {
    let mut parts = Parts::decode(blob.as_ref().ok()?)?;
    let plain = parts.0[LAND].plain()?.ok()?;
    let chunk = Outline::of(&plain).ok().filter(|chunk| chunk.version() >= Some(EDITABLE_FROM))?;
    // A chunk that is damaged or unfinished keeps its bytes.
    chunk.decode(ChunkPos::default(), Wanted::default()).ok()??;
    let new = Some(Patch::default().apply(&plain, &chunk)).filter(|new| *new != plain)?;
    parts.0[LAND] = Slot::of(&new);
    Some(parts.encode())
}

fn unreadable(error: &ChunkError) -> Unreadable {
    Unreadable {
        cause: format!("the whole chunk: {error}"),
        // Such as the mobs in `entities`, which are sound, and must not be deleted as damage.
        is_unsupported: error.is_unsupported() || *error == ChunkError::NoTerrain,
    }
}

impl OpenChunk {
    fn decode(blob: &Blob, needs: Needs) -> Result<OpenChunk, Unreadable> {
        let bytes = blob.as_ref().map_err(|_| unreadable(&ChunkError::TooLarge))?;
        let mut parts = Parts::decode(bytes).unwrap_or_default();
        let land = std::mem::take(&mut parts.0[LAND]);
        if let Slot::Lost { cause, is_unsupported, .. } = land {
            return Err(Unreadable { cause: format!("the whole chunk: {cause}"), is_unsupported });
        }
        let plain = land.plain().unwrap_or(Err(ChunkError::CutShort));
        plain.and_then(|plain| OpenChunk::of(parts, plain, needs)).map_err(|it| unreadable(&it))
    }

    fn of(parts: Parts, plain: Vec<u8>, needs: Needs) -> Result<OpenChunk, ChunkError> {
        let outline = Outline::of(&plain)?;
        let chunk = outline
            .decode(ChunkPos::default(), Wanted { light: needs.light, block_entities: false })?;
        let (heights, cubes) = chunk
            .as_ref()
            .map(|chunk| cubes_of(chunk, needs, outline.is_lit()))
            .unwrap_or_default();
        let (room, stored) =
            chunk.map(|chunk| (chunk.heights.count(), chunk.sections)).unwrap_or_default();
        let mut block_entities = BlockEntities::default();
        for entity in outline.block_entities().items().filter(|entity| entity.is_compound()) {
            let place = cell_of(entity).and_then(|cell| place_in(&heights, cell));
            block_entities.add(place, entity.payload, &cubes);
        }
        let version = outline.version();
        let inhabited_ticks = outline.inhabited_ticks().or((room == 0).then_some(0));
        Ok(OpenChunk {
            parts,
            plain,
            cubes,
            heights,
            stored,
            room,
            block_entities,
            version,
            inhabited_ticks,
        })
    }

    fn stored_at(&self, y: i32) -> Option<&Section> {
        self.stored.iter().find(|section| section.y == y)
    }

    /// Points of interest that cannot be read stay as they are.
    fn outdated_points(&self, patch: &Patch<'_>) -> Option<Slot> {
        let plain = self.parts.0[POINTS].plain()?.ok()?;
        let is_another_block = |cell: CellPos| {
            let name_in =
                |it: &Section| it.names[usize::from(it.ids[Section::index_of(cell)])].clone();
            let old = self.stored_at(cell.y >> 4).map_or(AIR.into(), name_in);
            patch
                .sections
                .get(&(cell.y >> 4))
                .is_some_and(|new| !is_same_block(&old, &name_in(new)))
        };
        let new =
            poi::outdate(&plain, |y| patch.sections.contains_key(&y), is_another_block).ok()?;
        (new != plain).then(|| Slot::of(&new))
    }
}

impl Decoded for OpenChunk {
    fn cubes(&self) -> &[Cube] {
        &self.cubes
    }

    fn cubes_mut(&mut self) -> &mut [Cube] {
        &mut self.cubes
    }

    fn height(&self, cube: usize) -> i32 {
        self.heights[cube]
    }

    fn cubes_left_out(&self) -> usize {
        self.room - self.cubes.len()
    }

    fn patched(&mut self) -> Vec<u8> {
        let outline = Outline::of(&self.plain).expect(SOUND);
        let mut patch = Patch::default();
        for (cube, &y) in self
            .cubes
            .iter()
            .zip(&self.heights)
            .filter(|(cube, y)| self.stored_at(**y).is_some() || cube.names != [AIR])
        {
            let new = Section::of_cube(y, cube);
            if !self.stored_at(y).map_or_else(|| new.is_air(), |old| has_same_nodes(old, &new)) {
                patch.sections.insert(y, new);
            }
        }
        let kept = self.block_entities.payloads(&self.cubes);
        let stored = outline.block_entities().items().filter(|entity| entity.is_compound());
        if !stored.map(|entity| entity.payload).eq(kept.iter().copied()) {
            patch.block_entities = Some(kept);
        }
        let mut parts = self.parts.clone();
        parts.0[LAND] = Slot::of(&patch.apply(&self.plain, &outline));
        if let Some(points) = self.outdated_points(&patch) {
            parts.0[POINTS] = points;
        }
        parts.encode()
    }

    fn game_version(&self) -> Option<i32> {
        self.version
    }

    fn extra_bytes(&self) -> usize {
        self.plain.len() + self.stored.len() * size_of::<[u16; MapblockPos::CELLS]>()
    }

    fn has_stacks(&self, cube: usize, is_asked: &dyn Fn(usize) -> bool) -> bool {
        self.block_entities.have_stacks(cube, &self.cubes, is_asked)
    }

    fn loses_stacks(&self) -> bool {
        self.block_entities.lose_stacks(&self.cubes)
    }

    fn clear_data(&mut self, cube: usize, is_cleared: &dyn Fn(usize) -> bool) -> bool {
        self.block_entities.clear(cube, is_cleared)
    }

    fn data(&self, cube: usize) -> BTreeMap<usize, CellData> {
        self.block_entities.data(cube, &self.cubes)
    }

    fn packed_data(&self, cube: usize) -> BTreeMap<usize, &[u8]> {
        self.block_entities.packed(cube, &self.cubes)
    }

    fn set_packed_data(&mut self, cell: CellPos, packed: &[u8]) {
        if let Some(place) = place_in(&self.heights, cell) {
            self.block_entities.put(place, Some(moved(packed, cell)));
        }
    }

    fn copy_data(&mut self, cube: usize, from: &dyn Decoded, metadata: &[usize], _: &[usize]) {
        let packed = from.packed_data(cube);
        for &cell in metadata {
            self.block_entities
                .put((cube, cell), packed.get(&cell).map(|payload| payload.to_vec()));
        }
    }

    fn is_placeholder(&self) -> bool {
        self.room == 0
    }

    fn inhabited_seconds(&self) -> Option<u64> {
        Some(u64::try_from(self.inhabited_ticks?).ok()? / TICKS_PER_SECOND)
    }
}

/// The heights of the cubes that are needed, and those.
fn cubes_of(chunk: &Chunk, needs: Needs, is_lit: bool) -> (Vec<i32>, Vec<Cube>) {
    let cube = |y| match chunk.sections.iter().find(|section| section.y == y) {
        Some(section) => Some((y, section.to_cube())),
        None => needs.air.then(|| (y, Cube::filled(AIR.into()))),
    };
    let (heights, mut cubes): (Vec<i32>, Vec<Cube>) =
        chunk.heights.clone().filter_map(cube).unzip();
    if needs.light && is_lit {
        cubes
            .iter_mut()
            .zip(&heights)
            .for_each(|(cube, &y)| chunk.light.write(y, &mut cube.cells.light));
    } else if needs.light {
        let_sun_in(&mut cubes);
    }
    (heights, cubes)
}

/// For a chunk that waits for its light: the sun falls straight down, through air alone.
fn let_sun_in(cubes: &mut [Cube]) {
    const SIDE: usize = MapblockPos::SIDE as usize;
    let mut open =
        Vec::from_iter((0..SIDE * SIDE).map(|foot| foot / SIDE * SIDE * SIDE + foot % SIDE));
    for cube in cubes.iter_mut().rev() {
        if cube.names == [AIR] && open.len() == SIDE * SIDE {
            cube.cells.light.fill(SUNLIT);
            continue;
        }
        let air = Vec::from_iter(cube.names.iter().map(|name| *name == AIR));
        for y in (0..SIDE).rev() {
            open.retain(|foot| air[usize::from(cube.cells.ids[foot + y * SIDE])]);
            open.iter().for_each(|foot| cube.cells.light[foot + y * SIDE] = SUNLIT);
        }
    }
}

fn place_in(heights: &[i32], cell: CellPos) -> Option<(usize, usize)> {
    Some((heights.binary_search(&MapblockPos::of(cell).y).ok()?, MapblockPos::index_of(cell)))
}

fn has_same_nodes(a: &Section, b: &Section) -> bool {
    if a.names == b.names && a.ids == b.ids {
        return true;
    }
    // For each id of one, the id of the other that it was last found equal to.
    let mut equal = vec![None; a.names.len()];
    a.ids.iter().zip(&*b.ids).all(|(&in_a, &in_b)| {
        equal[usize::from(in_a)].replace(in_b) == Some(in_b)
            || a.names[usize::from(in_a)] == b.names[usize::from(in_b)]
    })
}
