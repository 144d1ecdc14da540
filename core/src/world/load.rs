//! Land in a host's own form, made ready on any thread so that loading it costs the host's little.

use std::collections::BTreeMap;
use std::fmt;

use voxherd_kernels::{BLOCK_CELLS, Block, HALF};
use voxherd_storage::{BlockBytes, BlockCells, ByteBits, Leaf, LeafBuilder, MapblockPos};

use super::{World, Writing};
use crate::{CellBox, CellPos, Error, LeafId, NodeId, Simd};

/// The order of a section's 4,096 cells. In both, x changes fastest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Order {
    /// Then y, and z slowest, as in a [`Volume`](crate::Volume) and in Luanti.
    #[default]
    Xyz,
    /// Then z, and y slowest, as in Minecraft.
    Xzy,
}

/// One mapblock of 16³ cells as a host keeps it. Its light and param2 are 0 unless they are given.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Section<'a> {
    corner: CellPos,
    nodes: Nodes<'a>,
    light: Bytes<'a>,
    param2: Bytes<'a>,
    order: Order,
}

#[derive(Clone, Copy, Debug)]
enum Nodes<'a> {
    Filled(NodeId),
    Flat { table: &'a [NodeId], ids: &'a [u16] },
    Packed { table: &'a [NodeId], bits: u32, words: &'a [u64] },
}

#[derive(Clone, Copy, Debug)]
enum Bytes<'a> {
    Filled(u8),
    Flat(&'a [u8]),
}

/// Each of a section's ids that occurs, with its node.
type Palette = Vec<(u16, u16)>;

/// Turns sections into a [`Load`]. It needs no world, so any thread may do it.
///
/// ```
/// use voxherd::*;
///
/// let mut world = WorldOptions::new().chunk_size(1).side_masks(false).in_memory()?;
/// let palette = [NodeId::AIR, world.names().register("stone")?];
/// let load = std::thread::spawn(move || {
///     let floor: [u16; 4096] = std::array::from_fn(|index| u16::from(index < 256));
///     let mut builder = LoadBuilder::new();
///     builder.add(Section::new(CellPos::new(0, 0, 0), &palette, &floor).order(Order::Xzy))?;
///     builder.add(Section::filled(CellPos::new(0, 16, 0), NodeId::AIR).filled_light(15))?;
///     Ok::<_, Error>(builder.finish())
/// });
/// world.load(&load.join().unwrap()?)?;
/// assert_eq!(world.get(CellPos::new(3, 0, 9))?.node, palette[1]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Default)]
pub struct LoadBuilder(BTreeMap<LeafId, Box<LeafBuilder>>);

/// Mapblocks that are ready for [`World::load`] or [`Engine::hand_over`](crate::Engine::hand_over).
#[derive(Clone, Default)]
pub struct Load {
    /// The eighths that are not present hold `ignore`.
    pub(crate) leaves: Vec<(LeafId, Leaf)>,
}

impl<'a> Section<'a> {
    /// One node in every cell. `corner` is the lowest cell, and each of its parts a multiple of 16.
    pub fn filled(corner: CellPos, node: NodeId) -> Section<'a> {
        let zeros = Bytes::Filled(0);
        Section {
            corner,
            nodes: Nodes::Filled(node),
            light: zeros,
            param2: zeros,
            order: Order::Xyz,
        }
    }

    /// Each cell's node is `table[id]`. The table may be the section's palette, or that of all the
    /// host's ids.
    pub fn new(corner: CellPos, table: &'a [NodeId], ids: &'a [u16]) -> Section<'a> {
        Section { nodes: Nodes::Flat { table, ids }, ..Section::filled(corner, NodeId::AIR) }
    }

    /// As [`Section::new`], with ids of 1 to 16 `bits` packed as Minecraft does it: from the lowest
    /// bits of each word, and none across two words.
    pub fn packed(
        corner: CellPos,
        table: &'a [NodeId],
        bits: u32,
        words: &'a [u64],
    ) -> Section<'a> {
        let nodes = Nodes::Packed { table, bits, words };
        Section { nodes, ..Section::filled(corner, NodeId::AIR) }
    }

    /// The order of the ids, the light and the param2.
    pub fn order(self, order: Order) -> Section<'a> {
        Section { order, ..self }
    }

    /// Each cell's day light + 16 * night light.
    pub fn light(self, light: &'a [u8]) -> Section<'a> {
        Section { light: Bytes::Flat(light), ..self }
    }

    /// The same light in every cell.
    pub fn filled_light(self, light: u8) -> Section<'a> {
        Section { light: Bytes::Filled(light), ..self }
    }

    /// Each cell's param2.
    pub fn param2(self, param2: &'a [u8]) -> Section<'a> {
        Section { param2: Bytes::Flat(param2), ..self }
    }

    /// The ids in our order, and the node of each that occurs. An error says what is wrong.
    fn ids(&self, simd: Simd) -> Result<(Block<u16>, Palette), String> {
        let (table, ids) = match self.nodes {
            Nodes::Filled(node) => return Ok(([0; BLOCK_CELLS], vec![(0, node.0)])),
            Nodes::Flat { table, ids } => (table, self.ordered(ids, "ids")?),
            Nodes::Packed { table, bits, words } => {
                (table, self.ordered(&unpack(bits, words)?, "ids")?)
            }
        };
        let with_node = |id: u16| match table.get(usize::from(id)) {
            Some(node) => Ok((id, node.0)),
            None => Err(format!("has the id {id}, and a table of only {} nodes", table.len())),
        };
        let nodes = simd.distinct_ids(ids.as_chunks().0).into_iter().map(with_node);
        Ok((ids, nodes.collect::<Result<_, _>>()?))
    }

    fn bytes(&self, bytes: Bytes<'_>, what: &str) -> Result<Block<u8>, String> {
        match bytes {
            Bytes::Filled(byte) => Ok([byte; BLOCK_CELLS]),
            Bytes::Flat(bytes) => self.ordered(bytes, what),
        }
    }

    fn ordered<T: Copy>(&self, values: &[T], what: &str) -> Result<Block<T>, String> {
        let mut block = Block::<T>::try_from(values)
            .map_err(|_| format!("has {} {what}, and needs {BLOCK_CELLS}", values.len()))?;
        if self.order == Order::Xzy {
            let rows = values.as_chunks::<HALF>().0;
            for (index, row) in block.as_chunks_mut().0.iter_mut().enumerate() {
                *row = rows[index % HALF * HALF + index / HALF];
            }
        }
        Ok(block)
    }
}

fn unpack(bits: u32, words: &[u64]) -> Result<Vec<u16>, String> {
    if !(1..=u16::BITS).contains(&bits) {
        return Err(format!("has ids of {bits} bits, which is not from 1 to 16"));
    }
    let in_word = u64::BITS / bits;
    let needed = BLOCK_CELLS.div_ceil(in_word as usize);
    if words.len() != needed {
        return Err(format!("has {} words, and ids of {bits} bits need {needed}", words.len()));
    }
    let id = |word: u64, place: u32| (word >> (place * bits) & ((1 << bits) - 1)) as u16;
    let ids = words.iter().flat_map(|&word| (0..in_word).map(move |place| id(word, place)));
    Ok(ids.take(BLOCK_CELLS).collect())
}

impl LoadBuilder {
    /// With no section yet.
    pub fn new() -> LoadBuilder {
        LoadBuilder::default()
    }

    /// Adds a section. After an error the builder is as it was.
    pub fn add(&mut self, section: Section<'_>) -> Result<(), Error> {
        let simd = Simd::detect()?;
        let corner = section.corner.checked()?;
        let bad = |cause| Error::BadSection { corner, cause };
        let block = MapblockPos::of(corner);
        if block.corner() != corner {
            return Err(bad("must begin at multiples of 16".to_owned()));
        }
        let (ids, nodes) = section.ids(simd).map_err(bad)?;
        let light = section.bytes(section.light, "bytes of light").map_err(bad)?;
        let param2 = section.bytes(section.param2, "bytes of param2").map_err(bad)?;
        let (id, eighth) = block.leaf()?;
        let leaf = self.0.entry(id).or_insert_with(|| Box::new(LeafBuilder::new(simd)));
        if leaf.has(eighth) {
            return Err(bad("is given twice".to_owned()));
        }
        let [light, param2] =
            [&light, &param2].map(|bytes| BlockBytes { bytes, bits: ByteBits::of(simd, bytes) });
        leaf.add(eighth, BlockCells { ids: &ids, nodes: &nodes, light, param2 });
        Ok(())
    }

    /// All the sections.
    pub fn finish(self) -> Load {
        Load { leaves: self.0.into_iter().map(|(id, leaf)| (id, leaf.finish())).collect() }
    }

    /// All the sections, and `node` in every other mapblock of the leaves that a box touches. That
    /// costs far less than adding them. It serves [`Due::needed`](crate::Due::needed).
    pub fn finish_filled(mut self, cells: CellBox, node: NodeId) -> Result<Load, Error> {
        let zeros = &[0; BLOCK_CELLS];
        let zeros = BlockBytes { bytes: zeros, bits: ByteBits::of(Simd::detect()?, zeros) };
        let nodes = &[(0, node.0)];
        let filled = BlockCells { ids: &[0; BLOCK_CELLS], nodes, light: zeros, param2: zeros };
        let mut whole = Vec::new();
        for id in cells.checked()?.leaves() {
            if let Some(leaf) = self.0.get_mut(&id) {
                for eighth in 0..8 {
                    if !leaf.has(eighth) {
                        leaf.add(eighth, filled);
                    }
                }
            } else {
                let mut leaf = Leaf::filled(node);
                leaf.present = u8::MAX;
                whole.push((id, leaf));
            }
        }
        let mut load = self.finish();
        load.leaves.append(&mut whole);
        Ok(load)
    }
}

impl World {
    /// Writes every cell of some prepared mapblocks, in one batch. It wakes no worker.
    pub fn load(&mut self, load: &Load) -> Result<(), Error> {
        let leaves = load.leaves.iter().map(|(id, loaded)| (*id, loaded));
        self.edit(leaves, Writing::Land, |world, _, leaf, loaded| {
            let cells = world.simd.mask_of_eighths(loaded.present);
            leaf.paste(world.simd, loaded, &cells)?;
            Ok(cells)
        })
    }
}

impl fmt::Debug for LoadBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LoadBuilder").field("leaves", &self.0.len()).finish()
    }
}

impl fmt::Debug for Load {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Load").field("leaves", &self.leaves.len()).finish()
    }
}
