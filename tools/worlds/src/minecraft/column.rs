//! Maps and turns a chunk into a column of mapblocks.

use std::collections::BTreeMap;
use std::ops::Range;

use parking_lot::Mutex;
use voxherd::Simd;
use voxherd::tools::{BlockSky, Optical, Optics};
use voxherd_kernels::{BLOCK_CELLS, Block, HALF};
use voxherd_storage::MapblockPos;

use super::contents::Contents;
use super::mapping::{BlockMapping, Mapped};
use super::source::{Regions, Skipped};
use super::unit;
use crate::losses::{LeftOut, Losses};
use crate::luanti::{MAX_BLOCK_BYTES, Mapblock};
use crate::minecraft::anvil::{BlockEntity, Chunk, Section, Wanted};
use crate::{Cube, JobError, census, split_state};

/// Every converted mapblock is whole land, and the highest is under the open sky.
pub(super) const SKY: BlockSky = BlockSky { is_generated: true, is_open: true };

/// The extra bytes of a block that is worth packing, and can be unpacked again.
const PACKED: Range<usize> = 16 << 10..MAX_BLOCK_BYTES - (1 << 20);

/// A chunk's sections, in Luanti's nodes and axes.
#[derive(Default)]
pub(super) struct Column {
    pub(super) blocks: Vec<(MapblockPos, MappedSection)>,
    /// Of a unit's own chunks only, so that each is reported once.
    pub(super) skipped: Skipped,
}

/// What a section has become.
pub(super) struct MappedSection {
    pub(super) optical: Optical,
    /// Nothing in a margin, or once it has been taken.
    pub(super) body: Mutex<Option<Body>>,
}

pub(super) enum Body {
    /// It has no cell that stores light, so it was encoded while it was in the cache.
    Solid(Vec<u8>),
    /// Each cell's index among the targets. It waits for its light in a quarter of a mapblock's
    /// memory, most of which would be fresh pages.
    Plain(Box<Block<u8>>, Vec<Mapped>),
    Unlit(Box<Mapblock>),
    /// It waits for its light encoded: a few bytes of a chunk can stand for thousands of chests.
    Packed(Vec<u8>),
}

/// Turns chunks into columns.
#[derive(Clone, Copy)]
pub(super) struct Converter<'a> {
    pub(super) simd: Simd,
    pub(super) mapping: &'a BlockMapping,
    pub(super) optics: &'a Optics,
    /// The sections by which the land goes up.
    pub(super) rise: i32,
}

impl Converter<'_> {
    /// Reads the chunk that becomes the mapblocks at `[x, z]`. Unless it `is_own`, only light needs it.
    pub(super) fn read(
        self,
        place @ [x, z]: [i32; 2],
        is_own: bool,
        regions: &Regions<'_>,
    ) -> Result<Column, JobError> {
        let (mut column, pos) = (Column::default(), unit::chunk_of(place));
        let skipped = if is_own { &mut column.skipped } else { &mut Skipped::default() };
        let wanted = Wanted { light: false, block_entities: is_own };
        let chunk =
            if unit::is_inside_map(pos) { regions.chunk(pos, wanted, skipped)? } else { None };
        let Some(Chunk { sections, block_entities, .. }) = chunk else {
            return Ok(column);
        };
        for section in sections {
            let (targets, ids) = (self.mapping.targets(&section.names)?, turn(&section.ids));
            let optic = |target: &Mapped| self.optics.of(target.node.0, &self.mapping.names);
            let nodes = Vec::from_iter((0..).zip(targets.iter().map(optic)));
            let (optical, mut body) = (Optical::new(self.simd, &nodes, &ids, SKY), None);
            if is_own {
                let here = block_entities.iter().filter(|entity| entity.cell.y >> 4 == section.y);
                let here = here.map(|entity| (Section::index_of(entity.cell), entity)).collect();
                count_unmapped(&section, &targets, self.simd, &mut skipped.losses);
                let contents =
                    fill_cells(&section, &targets, here, self.mapping, &mut skipped.losses);
                body = Some(self.body(&ids, targets, contents, optical.open().is_empty()));
            }
            let pos = MapblockPos { x, y: section.y + self.rise, z };
            column.blocks.push((pos, MappedSection { optical, body: Mutex::new(body) }));
        }
        Ok(column)
    }

    fn body(
        self,
        ids: &Block<u16>,
        targets: Vec<Mapped>,
        contents: Contents,
        is_solid: bool,
    ) -> Body {
        if !is_solid && contents.is_empty() && targets.len() <= 256 {
            return Body::Plain(Box::new(std::array::from_fn(|cell| ids[cell] as u8)), targets);
        }
        let mut block = Mapblock::new(self.cube(ids, &targets));
        contents.put_in(&mut block);
        match is_solid {
            true => Body::Solid(encode(block, false)),
            false if PACKED.contains(&block.extra_bytes()) => Body::Packed(block.encode()),
            false => Body::Unlit(Box::new(block)),
        }
    }

    /// The mapblock that a section becomes, with no light. `entities` are by their index in it.
    pub(super) fn unlit(
        self,
        section: &Section,
        entities: BTreeMap<usize, &BlockEntity>,
        losses: &mut Losses,
    ) -> Result<Mapblock, JobError> {
        let targets = self.mapping.targets(&section.names)?;
        count_unmapped(section, &targets, self.simd, losses);
        let mut block = Mapblock::new(self.cube(&turn(&section.ids), &targets));
        fill_cells(section, &targets, entities, self.mapping, losses).put_in(&mut block);
        Ok(block)
    }

    /// The mapblock of a [`Body::Plain`].
    pub(super) fn plain(self, ids: &Block<u8>, targets: &[Mapped]) -> Mapblock {
        Mapblock::new(self.cube(&std::array::from_fn(|cell| ids[cell].into()), targets))
    }

    /// Lists each node that is used, once.
    fn cube(self, ids: &Block<u16>, targets: &[Mapped]) -> Cube {
        let (mut nodes, mut pairs, mut param2) = (Vec::new(), Vec::new(), Vec::new());
        for id in census::ids_in(self.simd, ids, targets.len()) {
            let target = targets[usize::from(id)];
            let known = nodes.iter().position(|&node| node == target.node);
            pairs.push((id, known.unwrap_or(nodes.len()) as u16));
            nodes.extend(known.is_none().then_some(target.node));
            param2.push((id, u16::from(target.param2)));
        }
        let names = nodes.into_iter().map(|node| census::name_of(&self.mapping.names, node));
        let mut cube = Cube { names: names.collect(), cells: bytemuck::zeroed_box() };
        let cells = &mut *cube.cells;
        if param2.iter().any(|pair| pair.1 != 0) {
            param2.sort_unstable_by_key(|pair| pair.1);
            census::translate(ids, &param2, &mut cells.ids);
            cells.param2.iter_mut().zip(&cells.ids).for_each(|(byte, wide)| *byte = *wide as u8);
        }
        census::translate(ids, &pairs, &mut cells.ids);
        cube
    }
}

impl Column {
    /// Roughly the memory that the column holds.
    pub(super) fn bytes(&self) -> usize {
        let body = |body: &Body| match body {
            Body::Solid(blob) | Body::Packed(blob) => blob.capacity(),
            Body::Plain(ids, targets) => ids.len() + size_of_val(&targets[..]),
            Body::Unlit(block) => size_of_val(&*block.cube.cells) + block.extra_bytes(),
        };
        let bytes =
            |it: &MappedSection| it.optical.bytes() + it.body.lock().as_ref().map_or(0, body);
        self.blocks.iter().map(|(_, turned)| bytes(turned)).sum()
    }
}

/// Luanti lets the sun into a block with nothing stored above it, unless it is underground.
pub(super) fn encode(mut block: Mapblock, is_under_sky: bool) -> Vec<u8> {
    if !is_under_sky {
        block.flags |= Mapblock::UNDERGROUND;
    }
    block.encode()
}

/// A section's ids in the order of the mapblock that it becomes.
fn turn(ids: &Block<u16>) -> Block<u16> {
    let (rows, mut turned) = (ids.as_chunks::<HALF>().0, [0; BLOCK_CELLS]);
    for (row, ids) in rows.iter().enumerate() {
        turned[turned_index(row * HALF)..][..HALF].copy_from_slice(ids);
    }
    turned
}

/// From an index in a section to the one in its mapblock.
fn turned_index(index: usize) -> usize {
    let [x, z, y] = [index % HALF, index / HALF % HALF, index / (HALF * HALF)];
    ((HALF - 1 - z) * HALF + y) * HALF + x
}

fn count_unmapped(section: &Section, targets: &[Mapped], simd: Simd, losses: &mut Losses) {
    let rows = section.ids.as_chunks().0;
    for ((name, _), id) in section.names.iter().zip(targets).zip(0..).filter(|e| e.0.1.is_unmapped)
    {
        let cells = simd.count_id(rows, id) as u64;
        if cells > 0 {
            Losses::tally(&mut losses.unmapped, split_state(&name.to_text()).0, cells);
        }
    }
}

/// The metadata and timers of a section's cells.
fn fill_cells(
    section: &Section,
    targets: &[Mapped],
    mut entities: BTreeMap<usize, &BlockEntity>,
    mapping: &BlockMapping,
    losses: &mut Losses,
) -> Contents {
    let mut contents = Contents::default();
    if targets.iter().any(|&target| mapping.extras(target).is_some()) {
        let extras = Vec::from_iter(targets.iter().map(|&target| mapping.extras(target)));
        for (index, &id) in section.ids.iter().enumerate() {
            if let Some(extras) = extras[usize::from(id)] {
                let entity = entities.remove(&index);
                contents.add(turned_index(index) as u16, extras, entity, mapping, losses);
            }
        }
    }
    losses.leave_out(LeftOut::BlockEntities, entities.len() as u64);
    losses.leave_out(LeftOut::Stacks, entities.values().map(|e| e.stacks.len() as u64).sum());
    contents
}
