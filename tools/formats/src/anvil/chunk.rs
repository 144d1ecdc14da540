//! A chunk, in whichever layout it was saved. One region mixes them.
//!
//! ```text
//! to 1.12    Level.Sections[].{Blocks, Data, Add}         numeric ids
//! 1.13-1.17  Level.Sections[].{Palette, BlockStates}
//! from 1.18  sections[].block_states.{palette, data}      and no Level
//! ```

use std::fmt;

use voxherd_storage::{Area, CellBox, MapblockPos};

use super::nbt::Tag;
use super::palette::Packing;
use super::{BlockEntity, ChunkError, RegionPos, Section, StoredLight, numeric, palette};

/// The data version (20w17a) from which an index no longer spans two words.
const PADDED_FROM: i32 = 2529;
/// The data version (25w02a, before 1.21.5) from which text is no longer JSON.
const NBT_TEXT_FROM: i32 = 4290;
/// The statuses of a chunk that has all its blocks; the last four are 1.13's. An upgrade leaves land
/// that people have built on at `spawn` or `heightmaps`, until someone goes there again.
const FINISHED: [&[u8]; 7] = [
    b"spawn",
    b"heightmaps",
    b"full",
    b"mobs_spawned",
    b"finalized",
    b"fullchunk",
    b"postprocessed",
];

/// The position of a chunk. Ordered by z first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ChunkPos {
    /// South.
    pub z: i32,
    /// East.
    pub x: i32,
}

/// What to decode besides the nodes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wanted {
    /// The light that the game stored.
    pub light: bool,
    /// The contents of chests, the text of signs, and so on.
    pub block_entities: bool,
}

/// A finished chunk.
#[derive(Clone, Debug)]
pub struct Chunk {
    /// Where it is.
    pub pos: ChunkPos,
    /// The sections that are not all air, from the bottom up.
    pub sections: Vec<Section>,
    /// The light of every height, air too, if it was wanted.
    pub light: StoredLight,
    /// Its block entities, if they were wanted.
    pub block_entities: Vec<BlockEntity>,
    /// How many entities are stored in it. From 1.17 they are in a file of their own.
    pub entities: u64,
}

impl ChunkPos {
    /// The region that holds the chunk.
    pub fn region(self) -> RegionPos {
        RegionPos { x: self.x >> 5, z: self.z >> 5 }
    }

    /// The position of one of the chunk's sections.
    pub fn section(self, y: i32) -> MapblockPos {
        MapblockPos { x: self.x, y, z: self.z }
    }

    /// Every cell that the chunk can have.
    pub fn cells(self) -> CellBox {
        self.section(i8::MIN.into()).cells().hull(self.section(i8::MAX.into()).cells())
    }
}

impl fmt::Display for ChunkPos {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({}, {})", self.x, self.z)
    }
}

impl Chunk {
    /// Decodes the NBT of the chunk at `pos`; `None` if the game has not finished generating it.
    /// As in the game, `pos` counts and not the position that the chunk states.
    pub fn decode(
        plain: &[u8],
        pos: ChunkPos,
        wanted: Wanted,
    ) -> Result<Option<Chunk>, ChunkError> {
        const NEW: [&str; 8] = [
            "Status",
            "below_zero_retrogen",
            "hasLegacyStructureData",
            "sections",
            "block_entities",
            "entities",
            "DataVersion",
            "Level",
        ];
        const OLD: [&str; 6] = [NEW[0], NEW[1], NEW[2], "Sections", "TileEntities", "Entities"];
        let [fields @ .., version, level] = Tag::root(plain)?.fields(NEW);
        let [status, retrogen, legacy, listed, block_entities, entities] =
            if level.exists() { level.fields(OLD) } else { fields };
        let is_finished = |tag: Tag<'_>| {
            let short = tag.string().map(|id| id.strip_prefix(b"minecraft:").unwrap_or(id));
            short.is_some_and(|status| FINISHED.contains(&status))
        };
        // A chunk from before 1.13 has no status, and the one that an upgrade gives it is a guess.
        let is_old = status.string().is_none() || legacy.int() == Some(1);
        // An upgrade to 1.18 resets the status until the ground below y = 0 is generated.
        if !(is_old || is_finished(status) || is_finished(retrogen.get("target_status"))) {
            return Ok(None);
        }
        // From 1.14 to 1.17, a chunk with neither blocks nor light may have no list.
        if !listed.is_list() && (listed.exists() || !level.is_compound()) {
            return Err(ChunkError::NoTerrain);
        }
        let packing = version.int().map(|version| match version {
            ..PADDED_FROM => Packing::Spanning,
            _ => Packing::Padded,
        });
        let (sections, light) = sections(listed, packing, wanted.light)?;
        let entities = entities.len() as u64;
        let mut chunk = Chunk { pos, sections, light, block_entities: Vec::new(), entities };
        if wanted.block_entities {
            let has_json = version.int().is_none_or(|version| version < NBT_TEXT_FROM);
            chunk.block_entities = BlockEntity::decode_all(block_entities, &chunk, has_json);
        }
        Ok(Some(chunk))
    }

    /// Makes air of the cells that are not in `area`.
    pub fn clip(&mut self, area: Area) {
        let pos = self.pos;
        self.sections.retain_mut(|section| section.clip(pos.section(section.y), area));
        self.block_entities.retain(|entity| area.contains(entity.cell));
    }
}

fn sections(
    listed: Tag<'_>,
    packing: Option<Packing>,
    with_light: bool,
) -> Result<(Vec<Section>, StoredLight), ChunkError> {
    let (mut sections, mut old, mut seen) = (Vec::new(), Vec::new(), [false; 256]);
    let mut light = StoredLight::default();
    for section in listed.items() {
        let [y, states, entries, data, blocks, nibble_data, add, sky, lamps] = section.fields([
            "Y",
            "block_states",
            "Palette",
            "BlockStates",
            "Blocks",
            "Data",
            "Add",
            "SkyLight",
            "BlockLight",
        ]);
        let y = y.int().ok_or(ChunkError::Field("Y"))?;
        let slot = i8::try_from(y).map_err(|_| ChunkError::SectionHeight(y))? as u8;
        if std::mem::replace(&mut seen[usize::from(slot)], true) {
            return Err(ChunkError::SectionTwice(y));
        }
        if states.exists() {
            let [entries, data] = states.fields(["palette", "data"]);
            sections.extend(palette::section(y, entries, data, packing)?);
        } else if entries.exists() || data.exists() {
            sections.extend(palette::section(y, entries, data, packing)?);
        } else if blocks.exists() {
            old.push(numeric::Stored::new(y, blocks, nibble_data, add)?);
        }
        if with_light {
            light.add(y, sky, lamps);
        }
    }
    sections.extend(numeric::sections(&old));
    sections.sort_by_key(|section| section.y);
    Ok((sections, light))
}
