//! A chunk as cubes, one for every height that it has room for.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use voxherd::CellPos;
use voxherd_storage::MapblockPos;

use super::block_entities::{BlockEntities, cell_of, is_same_block, moved};
use super::parts::{LAND, POINTS, Parts};
use crate::Cube;
use crate::extras::CellData;
use crate::minecraft::SUNLIT;
use crate::minecraft::anvil::{
    AIR, ChunkError, ChunkPos, EDITABLE_FROM, Outline, Patch, Section, Slot, Wanted, poi,
};
use crate::seam::{Blob, Codec, Decoded, Unreadable};

const TICKS_PER_SECOND: u64 = 20;
const SOUND: &str = "the same bytes were decoded before";

pub(in crate::minecraft) struct ChunkCodec;

struct OpenChunk {
    /// Without the land, which is in `plain`.
    parts: Parts,
    plain: Vec<u8>,
    /// None, if the game has not finished it.
    cubes: Vec<Cube>,
    heights: RangeInclusive<i32>,
    block_entities: BlockEntities,
    version: Option<i32>,
    inhabited_ticks: Option<i64>,
}

impl Codec for ChunkCodec {
    fn decode(&self, blob: &Blob) -> Result<Box<dyn Decoded>, Unreadable> {
        Ok(Box::new(OpenChunk::decode(blob, false)?))
    }

    fn decode_to_edit(
        &self,
        blob: &Blob,
        with_light: bool,
    ) -> Result<Box<dyn Decoded>, Unreadable> {
        let chunk = OpenChunk::decode(blob, with_light)?;
        if chunk.version < Some(EDITABLE_FROM) && !chunk.cubes.is_empty() {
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
    fn decode(blob: &Blob, with_light: bool) -> Result<OpenChunk, Unreadable> {
        let bytes = blob.as_ref().map_err(|_| unreadable(&ChunkError::TooLarge))?;
        let mut parts = Parts::decode(bytes).unwrap_or_default();
        let land = std::mem::take(&mut parts.0[LAND]);
        if let Slot::Lost { cause, is_unsupported, .. } = land {
            return Err(Unreadable { cause: format!("the whole chunk: {cause}"), is_unsupported });
        }
        let plain = land.plain().unwrap_or(Err(ChunkError::CutShort));
        plain
            .and_then(|plain| OpenChunk::of(parts, plain, with_light))
            .map_err(|it| unreadable(&it))
    }

    fn of(parts: Parts, plain: Vec<u8>, with_light: bool) -> Result<OpenChunk, ChunkError> {
        let outline = Outline::of(&plain)?;
        let (heights, cubes) = cubes_of(&outline, with_light)?;
        let mut block_entities = BlockEntities::default();
        for entity in outline.block_entities().items().filter(|entity| entity.is_compound()) {
            let place = cell_of(entity).and_then(|cell| place_in(&heights, cell));
            block_entities.add(place, entity.payload, &cubes);
        }
        let version = outline.version();
        let inhabited_ticks = outline.inhabited_ticks().or(cubes.is_empty().then_some(0));
        Ok(OpenChunk { parts, plain, cubes, heights, block_entities, version, inhabited_ticks })
    }

    /// Points of interest that cannot be read stay as they are.
    fn outdated_points(&self, old: &[Cube], patch: &Patch<'_>) -> Option<Slot> {
        let plain = self.parts.0[POINTS].plain()?.ok()?;
        let is_another_block = |cell| {
            place_in(&self.heights, cell).is_some_and(|(cube, cell)| {
                !is_same_block(old[cube].name_at(cell), self.cubes[cube].name_at(cell))
            })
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
        self.heights.start() + cube as i32
    }

    fn patched(&mut self) -> Vec<u8> {
        let outline = Outline::of(&self.plain).expect(SOUND);
        let (_, old) = cubes_of(&outline, false).expect(SOUND);
        let mut patch = Patch::default();
        for ((old, new), y) in old.iter().zip(&self.cubes).zip(self.heights.clone()) {
            if !has_same_nodes(old, new) {
                patch.sections.insert(y, Section::of_cube(y, new));
            }
        }
        let kept = self.block_entities.payloads(&self.cubes);
        let stored = outline.block_entities().items().filter(|entity| entity.is_compound());
        if !stored.map(|entity| entity.payload).eq(kept.iter().copied()) {
            patch.block_entities = Some(kept);
        }
        let mut parts = self.parts.clone();
        parts.0[LAND] = Slot::of(&patch.apply(&self.plain, &outline));
        if let Some(points) = self.outdated_points(&old, &patch) {
            parts.0[POINTS] = points;
        }
        parts.encode()
    }

    fn game_version(&self) -> Option<i32> {
        self.version
    }

    fn extra_bytes(&self) -> usize {
        self.plain.len()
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
        self.cubes.is_empty()
    }

    fn inhabited_seconds(&self) -> Option<u64> {
        Some(u64::try_from(self.inhabited_ticks?).ok()? / TICKS_PER_SECOND)
    }
}

fn cubes_of(
    outline: &Outline<'_>,
    with_light: bool,
) -> Result<(RangeInclusive<i32>, Vec<Cube>), ChunkError> {
    let wanted = Wanted { light: with_light, block_entities: false };
    let Some(chunk) = outline.decode(ChunkPos::default(), wanted)? else {
        return Ok((RangeInclusive::new(0, -1), Vec::new()));
    };
    let mut sections = chunk.sections.into_iter().peekable();
    let cube = |y| {
        sections
            .next_if(|it| it.y == y)
            .map_or_else(|| Cube::filled(AIR.into()), Section::into_cube)
    };
    let mut cubes = Vec::from_iter(chunk.heights.clone().map(cube));
    if with_light && outline.is_lit() {
        cubes
            .iter_mut()
            .zip(chunk.heights.clone())
            .for_each(|(cube, y)| chunk.light.write(y, &mut cube.cells.light));
    } else if with_light {
        let_sun_in(&mut cubes);
    }
    Ok((chunk.heights, cubes))
}

/// For a chunk that waits for its light: the sun falls straight down, through air alone.
fn let_sun_in(cubes: &mut [Cube]) {
    const SIDE: usize = MapblockPos::SIDE as usize;
    let mut open =
        Vec::from_iter((0..SIDE * SIDE).map(|foot| foot / SIDE * SIDE * SIDE + foot % SIDE));
    for cube in cubes.iter_mut().rev() {
        let air = Vec::from_iter(cube.names.iter().map(|name| *name == AIR));
        for y in (0..SIDE).rev() {
            open.retain(|foot| air[usize::from(cube.cells.ids[foot + y * SIDE])]);
            open.iter().for_each(|foot| cube.cells.light[foot + y * SIDE] = SUNLIT);
        }
    }
}

fn place_in(heights: &RangeInclusive<i32>, cell: CellPos) -> Option<(usize, usize)> {
    let height = MapblockPos::of(cell).y;
    heights
        .contains(&height)
        .then(|| ((height - heights.start()) as usize, MapblockPos::index_of(cell)))
}

fn has_same_nodes(a: &Cube, b: &Cube) -> bool {
    if a.names == b.names && a.cells.ids == b.cells.ids {
        return true;
    }
    // For each id of one, the id of the other that it was last found equal to.
    let mut equal = vec![None; a.names.len()];
    a.cells.ids.iter().zip(&b.cells.ids).all(|(&in_a, &in_b)| {
        equal[usize::from(in_a)].replace(in_b) == Some(in_b)
            || a.names[usize::from(in_a)] == b.names[usize::from(in_b)]
    })
}
