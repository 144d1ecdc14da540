//! New chunks: what a generator fills in, how it joins the world, and the finders that label it.

use std::collections::BTreeSet;

use voxherd_kernels::Mask;
use voxherd_storage::Leaf;

use crate::{CellBox, ChunkGrid, ChunkId, Error, Finder, LeafId, NodeId, Snapshot, Volume, World};

/// The most chunks that one decoration may touch.
const MAX_DECORATED_CHUNKS: usize = 4096;

/// Why a generator could not make a chunk.
pub type GeneratorError = Box<dyn std::error::Error + Send + Sync>;

/// Makes chunks, on the engine's threads and several at once. A closure is one.
pub trait Generator: Send + Sync {
    /// Fills a chunk, which starts as unlit air. After an error or a panic the chunk stays as it was,
    /// `tick` returns the error, and it is tried again when it next comes into range.
    fn generate(&self, chunk: &mut NewChunk) -> Result<(), GeneratorError>;
}

impl<F: Fn(&mut NewChunk) -> Result<(), GeneratorError> + Send + Sync> Generator for F {
    fn generate(&self, chunk: &mut NewChunk) -> Result<(), GeneratorError> {
        self(chunk)
    }
}

/// A generated chunk's cells, with its biomes and the decorations placed from it.
#[derive(Clone, Debug)]
pub struct NewChunk {
    volume: Volume,
    pub(super) features: Features,
}

/// What finders look at.
#[derive(Clone, Debug)]
pub(super) struct Features {
    pub(super) chunk: ChunkId,
    biomes: BTreeSet<String>,
    decorations: Vec<(String, CellBox)>,
}

impl NewChunk {
    /// A chunk of air.
    pub fn new(grid: ChunkGrid, chunk: ChunkId) -> Result<NewChunk, Error> {
        let volume = Volume::new(grid.cells_in_world(chunk).checked()?, NodeId::AIR)?;
        Ok(NewChunk {
            volume,
            features: Features { chunk, biomes: BTreeSet::new(), decorations: Vec::new() },
        })
    }

    /// Which chunk it is.
    pub fn id(&self) -> ChunkId {
        self.features.chunk
    }

    /// The cells.
    pub fn volume(&self) -> &Volume {
        &self.volume
    }

    /// The cells, to fill. Their box must stay the chunk's.
    pub fn volume_mut(&mut self) -> &mut Volume {
        &mut self.volume
    }

    /// Says that a biome occurs in the chunk.
    pub fn add_biome(&mut self, name: &str) {
        if !self.features.biomes.contains(name) {
            self.features.biomes.insert(name.to_owned());
        }
    }

    /// Says that a decoration was placed. Its box may reach into other chunks.
    pub fn add_decoration(&mut self, name: &str, cells: CellBox) {
        self.features.decorations.push((name.to_owned(), cells));
    }

    /// What is wrong with the chunk, if anything.
    pub(super) fn check(&self, world: &Snapshot) -> Result<(), String> {
        let grid = world.chunk_grid();
        let last = self.volume.nodes().iter().map(|node| node.0).fold(0, u16::max);
        let too_large = |(_, cells): &&(String, CellBox)| {
            grid.chunks_in(*cells).nth(MAX_DECORATED_CHUNKS).is_some()
        };
        if grid.cells(self.id()).intersection(CellBox::WORLD) != Some(self.volume.cells()) {
            Err(format!("its cells are {}, which is not the chunk", self.volume.cells()))
        } else if let Err(error) = world.check_node(last) {
            Err(error.to_string())
        } else if let Some((name, _)) = self.features.decorations.iter().find(too_large) {
            Err(format!("the decoration {name:?} touches more than {MAX_DECORATED_CHUNKS} chunks"))
        } else {
            Ok(())
        }
    }

    /// One of the chunk's leaves, with the new cells in `eighths`. Whatever was written there before stays.
    pub(super) fn merged_into(
        &self,
        world: &Snapshot,
        id: LeafId,
        eighths: u8,
    ) -> Result<Leaf, Error> {
        let old = world.leaf_or_blank(id);
        let mut leaf = old.clone();
        world.copy_in(id, &mut leaf, &self.volume)?;
        if old.present & eighths != 0 {
            let mut kept = Mask::of_eighths(old.unfinished & eighths);
            old.nodes.keep(world.simd, &mut kept, |id| id != world.state.unwritten.0)?;
            kept |= &Mask::of_eighths(old.present & !old.unfinished & eighths);
            leaf.paste(world.simd, old, &kept)?;
        }
        (leaf.present, leaf.unfinished) = (old.present | eighths, old.unfinished & !eighths);
        Ok(leaf)
    }
}

impl Features {
    /// In order, each label that the finders edit, and whether it is added.
    pub(super) fn edits<'a>(
        &self,
        finders: &'a [Finder],
        grid: ChunkGrid,
    ) -> Vec<(ChunkId, &'a str, bool)> {
        let mut edits = Vec::new();
        for finder in finders {
            let placed =
                self.decorations.iter().filter(|(name, _)| finder.decorations.contains(name));
            let mut found: BTreeSet<ChunkId> =
                placed.flat_map(|(_, cells)| grid.chunks_in(*cells)).collect();
            found.extend(
                finder.biomes.iter().any(|biome| self.biomes.contains(biome)).then_some(self.chunk),
            );
            for chunk in found {
                edits.extend(finder.remove_labels.iter().map(|tag| (chunk, tag.as_str(), false)));
                edits.extend(finder.add_labels.iter().map(|tag| (chunk, tag.as_str(), true)));
            }
        }
        edits
    }

    /// Edits the labels of each chunk that a finder finds, where `may_set` allows.
    pub(super) fn label(
        &self,
        finders: &[Finder],
        world: &mut World,
        may_set: impl Fn(&World, ChunkId, &str) -> bool,
    ) -> Result<(), Error> {
        for (chunk, tag, add) in self.edits(finders, world.chunk_grid()) {
            if may_set(world, chunk, tag) {
                world.set_label(chunk, tag, add.then_some(world.time()))?;
            }
        }
        Ok(())
    }
}
