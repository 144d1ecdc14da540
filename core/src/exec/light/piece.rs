//! The new light of some mapblocks that lie together, from what is in and around them.

use std::borrow::Cow;

use foldhash::HashMap;
use voxherd_kernels::{Block, BlockMask, FACES, Simd};
use voxherd_storage::{Damage, MapblockPos, points};

use super::spread::{NOTHING, Web};
use super::sun::Sunlit;
use super::{BlockLighting, Cells};

/// The most mapblocks in the box around a piece. Its light then stays in the cache.
const MAX_VOLUME: u64 = 4096;
/// The mapblocks whose light a thread hands on at a time.
const RUN: usize = 64;

/// The new light of some cells of a mapblock.
pub struct NewLight<'a> {
    simd: Simd,
    cells: &'a BlockMask,
    /// Sets of cells, each with bits that their light bytes have.
    parts: &'a [(u8, &'a BlockMask)],
}

/// The index of each mapblock in a box.
struct Places {
    corner: [i32; 3],
    strides: [i32; 3],
    indices: Vec<u32>,
}

impl NewLight<'_> {
    /// The byte that all of the cells get, if they get the same.
    pub fn only(&self) -> Option<u8> {
        self.parts.iter().try_fold(0, |byte, (bits, part)| {
            if part.covers(self.cells) {
                Some(byte | bits)
            } else {
                part.zip(self.cells, |a, b| a & b).any().is_empty().then_some(byte)
            }
        })
    }

    /// Writes it over the mapblock's old light.
    pub fn write(&self, light: &mut Block<u8>) {
        self.simd.write_bits(light, self.parts, self.cells);
    }
}

/// Sorts mapblocks into pieces, by halving the box around them until each part is small.
pub(super) fn split<'a>(blocks: &'a mut [MapblockPos], pieces: &mut Vec<&'a [MapblockPos]>) {
    let Some([min, max]) = hull(blocks) else { return };
    let sides = [0, 1, 2].map(|axis| u64::from(max[axis].abs_diff(min[axis])) + 1);
    if sides.into_iter().fold(1, u64::saturating_mul) <= MAX_VOLUME {
        return pieces.push(blocks);
    }
    // Light is mostly in a thin layer at the surface, which a level cut could put in both margins.
    let axis = [1, 0, 2].into_iter().max_by_key(|&axis| sides[axis] << (axis != 1) as u32);
    let axis = axis.unwrap_or_default();
    let is_high = |pos: &MapblockPos| pos.to_array()[axis] >= min[axis] + (sides[axis] / 2) as i32;
    blocks.sort_by_key(is_high);
    let (low, high) = blocks.split_at_mut(blocks.partition_point(|pos| !is_high(pos)));
    split(low, pieces);
    split(high, pieces);
}

/// Gives `each` the new light of those `targets` that have a cell which light can reach from a seed.
pub(super) fn relight<'a, T: Send, E: From<Damage> + Send>(
    lighting: BlockLighting<'a>,
    fallen: &'a HashMap<MapblockPos, Sunlit<'a>>,
    targets: &[MapblockPos],
    each: impl Fn(MapblockPos, &NewLight<'_>) -> Result<Option<T>, E> + Sync,
) -> Result<Vec<T>, E> {
    let BlockLighting { simd, land, .. } = lighting;
    let Some(mut places) = hull(targets).map(Places::around) else { return Ok(Vec::new()) };
    let (mut found, mut is_seen) = (Vec::new(), vec![false; places.indices.len()]);
    let mut find = |places: &mut Places, pos: MapblockPos, place: usize| {
        if !std::mem::replace(&mut is_seen[place], true) {
            let block = match fallen.get(&pos) {
                Some(block) => Some(Cow::Borrowed(block)),
                None => land.block(pos)?.map(|block| Cow::Owned(Sunlit::as_stored(block))),
            };
            // Plain rock is as good as nothing, unless a cell of it has just changed.
            let matters = |it: &Cow<'_, Sunlit<'_>>| {
                !(it.block.open.is_empty() && it.block.sources.is_empty() && it.seeds.is_empty())
            };
            if let Some(block) = block.filter(matters) {
                found.push((place, block));
                places.indices[place] = found.len() as u32;
            }
        }
        let index = places.indices[place];
        Ok::<_, Damage>((
            index != NOTHING && !found[index as usize - 1].1.block.open.is_empty(),
            index,
        ))
    };
    let steps = Vec::from_iter(points([-1; 3], [1; 3]).map(|step| (step, places.step(step))));
    let mut open = Vec::new();
    for &pos in targets {
        let place = places.of(pos);
        if let (true, index) = find(&mut places, pos, place)? {
            open.push((pos, index));
            for &([x, y, z], step) in &steps {
                let near = MapblockPos { x: pos.x + x, y: pos.y + y, z: pos.z + z };
                find(&mut places, near, place.wrapping_add_signed(step))?;
            }
        }
    }

    let nothing = Sunlit::as_stored(Cow::Owned(Default::default()));
    let faces = FACES.map(|face| places.step(face.map(i32::from)));
    let beside = |place: usize| faces.map(|step| places.indices[place.wrapping_add_signed(step)]);
    let web = Web {
        simd,
        blocks: [&nothing].into_iter().chain(found.iter().map(|it| &*it.1)).collect(),
        beside: [[NOTHING; 6]].into_iter().chain(found.iter().map(|it| beside(it.0))).collect(),
    };
    let block = |index: u32| web.blocks[index as usize];
    let is_all_seeds = |index: u32| block(index).seeds.covers(&block(index).block.open);
    let reached =
        (!open.iter().all(|it| is_all_seeds(it.1))).then(|| web.spread(|it| &it.seeds, false));
    let (day, night) = (web.spread(|it| &it.sun, true), web.spread(|_| &Cells::None, true));
    // A job may have one piece at a time, and `each` may take longer than all of the above.
    let results = lighting.map(&Vec::from_iter(open.chunks(RUN)), |run| {
        let (mut parts, mut results) = (Vec::new(), Vec::new());
        for &(pos, index) in *run {
            let open = block(index).block.open.mask();
            let some = reached.as_ref().map(|reached| open.zip(reached.lit(index), |a, b| a & b));
            if some.as_ref().is_none_or(|cells| !cells.any().is_empty()) {
                parts.clear();
                parts.extend(day.parts(index));
                parts.extend(night.parts(index).map(|(bits, cells)| (bits << 4, cells)));
                let cells = some.as_ref().unwrap_or(open);
                results.extend(each(pos, &NewLight { simd, cells, parts: &parts })?);
            }
        }
        Ok::<_, E>(results)
    })?;
    Ok(results.into_iter().flatten().collect())
}

fn hull(blocks: &[MapblockPos]) -> Option<[[i32; 3]; 2]> {
    blocks.iter().map(|pos| [pos.to_array(); 2]).reduce(|[min, max], [pos, _]| {
        [[0, 1, 2].map(|i| min[i].min(pos[i])), [0, 1, 2].map(|i| max[i].max(pos[i]))]
    })
}

impl Places {
    /// Room for a box, the mapblocks around it, and their neighbours.
    fn around([min, max]: [[i32; 3]; 2]) -> Places {
        let [x, y, z] = [0, 1, 2].map(|axis| max[axis] - min[axis] + 5);
        let indices = vec![NOTHING; (x * y * z) as usize];
        Places { corner: min.map(|part| part - 2), strides: [1, x, x * y], indices }
    }

    fn of(&self, pos: MapblockPos) -> usize {
        self.step([0, 1, 2].map(|axis| pos.to_array()[axis] - self.corner[axis])) as usize
    }

    fn step(&self, step: [i32; 3]) -> isize {
        (0..3).map(|axis| step[axis] * self.strides[axis]).sum::<i32>() as isize
    }
}
