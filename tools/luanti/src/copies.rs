//! Copies of mapblocks, which the engine's threads turn into leaves. On the server's thread that
//! would be a third of what a visit costs there.

use std::sync::{Arc, Mutex};

use voxherd::{CellBox, CellPos, Error, Load, LoadBuilder, NodeId, Section, Simd};

use crate::{BLOCK_CELLS, Block};

/// Fresh memory costs more than the copying, so this many lists are kept for reuse.
const MAX_SPARE: usize = 4;

#[derive(Clone, Default)]
pub(crate) struct Spare(Arc<Mutex<Vec<Vec<Block>>>>);

pub(crate) struct Copies {
    /// Where each of `blocks` is.
    corners: Vec<CellPos>,
    blocks: Vec<Block>,
    /// Mapblocks with one node, one light and no param2.
    plain: Vec<(CellPos, NodeId, u8)>,
    spare: Spare,
}

impl Copies {
    pub(crate) fn new(spare: &Spare) -> Copies {
        let blocks = spare.0.lock().ok().and_then(|mut lists| lists.pop()).unwrap_or_default();
        Copies { corners: Vec::new(), blocks, plain: Vec::new(), spare: spare.clone() }
    }

    pub(crate) fn add(&mut self, corner: CellPos, block: &Block) {
        self.corners.push(corner);
        self.blocks.extend_from_slice(std::slice::from_ref(block));
    }

    pub(crate) fn add_plain(&mut self, corner: CellPos, node: NodeId, light: u8) {
        self.plain.push((corner, node, light));
    }

    /// `table` has our id for each content id. The rest of `cells` is filled with `idle_node`.
    pub(crate) fn to_load(
        &self,
        simd: Simd,
        table: &[NodeId],
        cells: CellBox,
        idle_node: NodeId,
    ) -> Result<Load, Error> {
        let mut builder = LoadBuilder::new();
        for (&corner, block) in self.corners.iter().zip(&self.blocks) {
            let ids = ids_of(simd, block);
            let light = part_of(simd, block, |word| (word >> 16) as u8);
            let param2 = part_of(simd, block, |word| (word >> 24) as u8);
            builder.add(Section::new(corner, table, &ids).light(&light).param2(&param2))?;
        }
        for &(corner, node, light) in &self.plain {
            builder.add(Section::filled(corner, node).filled_light(light))?;
        }
        builder.finish_filled(cells, idle_node)
    }
}

impl Drop for Copies {
    fn drop(&mut self) {
        self.blocks.clear();
        if let Ok(mut lists) = self.spare.0.lock()
            && lists.len() < MAX_SPARE
        {
            lists.push(std::mem::take(&mut self.blocks));
        }
    }
}

pub(crate) fn ids_of(simd: Simd, block: &Block) -> [u16; BLOCK_CELLS] {
    part_of(simd, block, |word| word as u16)
}

/// Each cell as one number: from the lowest bits its node, light and param2. Loops over these are
/// vectorised better than those over fields.
#[inline(always)]
fn words(block: &Block) -> impl Iterator<Item = u32> {
    let bytes: &[[u8; 4]] = bytemuck::cast_slice(block);
    bytes.iter().map(|&[a, b, light, param2]| {
        let [low, high] = u16::from_ne_bytes([a, b]).to_le_bytes();
        u32::from_le_bytes([low, high, light, param2])
    })
}

/// The bits that any of the words has, and those that all have.
pub(crate) fn any_and_all(simd: Simd, block: &Block) -> (u32, u32) {
    simd.widened(
        #[inline(always)]
        || {
            let (mut any, mut all) = (0, u32::MAX);
            for word in words(block) {
                any |= word;
                all &= word;
            }
            (any, all)
        },
    )
}

fn part_of<T: Copy + Default>(
    simd: Simd,
    block: &Block,
    part: impl Fn(u32) -> T,
) -> [T; BLOCK_CELLS] {
    let mut parts = [T::default(); BLOCK_CELLS];
    simd.widened(
        #[inline(always)]
        || {
            for (out, word) in parts.iter_mut().zip(words(block)) {
                *out = part(word);
            }
        },
    );
    parts
}
