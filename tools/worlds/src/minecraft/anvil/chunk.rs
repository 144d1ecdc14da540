//! A chunk, in whichever layout it was saved. One region mixes them.
//!
//! ```text
//! before 1.2  Level.Blocks
//! to 1.17     Level.Sections
//! from 1.18   sections, which some generators put inside Level
//! ```

use std::fmt;
use std::ops::{Range, RangeInclusive};

use voxherd_storage::{Area, CellBox, MapblockPos};

use super::error::shown;
use super::nbt::Tag;
use super::palette::Packing;
use super::{BlockEntity, ChunkError, RegionPos, Section, StoredLight, mcregion, section_list};

/// The data version (before 1.16) from which an index no longer spans two words.
const PADDED_FROM: i32 = 2527;
/// The data versions (1.14 to 1.17) in which a chunk with neither blocks nor light may have no list.
const MAY_HAVE_NO_LIST: Range<i32> = 1901..2825;
/// The data version (25w02a, before 1.21.5) from which text is no longer JSON.
pub(super) const NBT_TEXT_FROM: i32 = 4290;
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

/// The statuses that come before those; the last five are 1.13's.
const UNFINISHED: [&[u8]; 17] = [
    b"empty",
    b"structure_starts",
    b"structure_references",
    b"biomes",
    b"noise",
    b"surface",
    b"carvers",
    b"liquid_carvers",
    b"terrain",
    b"features",
    b"initialize_light",
    b"light",
    b"base",
    b"carved",
    b"liquid_carved",
    b"decorated",
    b"lighted",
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
    /// The sections that the game has room for in it, air too.
    pub heights: RangeInclusive<i32>,
}

/// A chunk's NBT, and where its parts are.
pub(in crate::minecraft) struct Outline<'a> {
    pub(super) root: Tag<'a>,
    /// The tags of the root, and those of `Level`.
    tags: [Tags<'a>; 2],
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
        Outline::of(plain)?.decode(pos, wanted)
    }

    /// Makes air of the cells that are not in `area`.
    pub fn clip(&mut self, area: Area) {
        let pos = self.pos;
        self.sections.retain_mut(|section| section.clip(pos.section(section.y), area));
        self.block_entities.retain(|entity| area.contains(entity.cell));
    }
}

impl<'a> Outline<'a> {
    pub(in crate::minecraft) fn of(plain: &'a [u8]) -> Result<Outline<'a>, ChunkError> {
        let root = Tag::root(plain)?;
        let top = Tags::of(root)?;
        let level = Tags::of(top.level)?;
        if top.sections.len() > 0 && level.sections.len() > 0 {
            return Err(ChunkError::TwoLists);
        }
        Ok(Outline { root, tags: [top, level] })
    }

    pub(in crate::minecraft) fn version(&self) -> Option<i32> {
        self.tags[0].version.int()
    }

    /// The compound that has the land, if that is not the root.
    pub(super) fn level(&self) -> Option<Tag<'a>> {
        Some(self.tags[0].level).filter(|level| level.exists() && self.tags[0].sections.len() == 0)
    }

    pub(super) fn sections(&self) -> Tag<'a> {
        self.own().sections
    }

    pub(in crate::minecraft) fn block_entities(&self) -> Tag<'a> {
        self.own().block_entities
    }

    /// Whether the game has worked out its light.
    pub(in crate::minecraft) fn is_lit(&self) -> bool {
        self.own().light_flag.exists()
    }

    /// How long players have been near it. The game counts that from 1.6 on.
    pub(in crate::minecraft) fn inhabited_ticks(&self) -> Option<i64> {
        self.own().inhabited.long()
    }

    pub(super) fn packing(&self) -> Option<Packing> {
        self.version().map(|version| match version {
            ..PADDED_FROM => Packing::Spanning,
            _ => Packing::Padded,
        })
    }

    fn own(&self) -> &Tags<'a> {
        &self.tags[usize::from(self.level().is_some())]
    }

    pub(in crate::minecraft) fn decode(
        &self,
        pos: ChunkPos,
        wanted: Wanted,
    ) -> Result<Option<Chunk>, ChunkError> {
        let [root, level] = &self.tags;
        let own = self.own();
        if !own.is_finished()? {
            return Ok(None);
        }
        let version = self.version();
        // Not every program that writes chunks lists the sections that are all air.
        let mut heights = match own.lowest.int() {
            None | Some(0) => vec![0, 15],
            Some(-4) => vec![-4, 19],
            Some(_) => Vec::new(),
        };
        let mut light = StoredLight::default();
        let wanted_light = wanted.light.then_some(&mut light);
        let may_have_no_list = version.is_some_and(|version| MAY_HAVE_NO_LIST.contains(&version));
        let mut sections = if level.blocks.exists() && own.sections.len() == 0 {
            mcregion::decode(root.level, wanted_light)?
        } else if own.sections.is_list() {
            section_list::decode(own.sections, self.packing(), wanted_light, &mut heights)?
        } else if own.sections.exists() || root.entities.exists() && !root.status.exists() {
            return Err(ChunkError::NoTerrain);
        } else if may_have_no_list && root.level.is_compound() {
            Vec::new()
        } else {
            return Err(ChunkError::UnknownLayout);
        };
        sections.sort_by_key(|section| section.y);
        let entities = own.entities.len() as u64;
        heights.sort_unstable();
        let heights = *heights.first().unwrap_or(&0)..=*heights.last().unwrap_or(&-1);
        let mut chunk =
            Chunk { pos, sections, light, block_entities: Vec::new(), entities, heights };
        if wanted.block_entities {
            let has_json = version.is_none_or(|version| version < NBT_TEXT_FROM);
            chunk.block_entities = BlockEntity::decode_all(own.block_entities, &chunk, has_json);
        }
        Ok(Some(chunk))
    }
}

/// The tags of a chunk's root, or of its `Level`, under their old or their new names.
#[derive(Default)]
struct Tags<'a> {
    version: Tag<'a>,
    level: Tag<'a>,
    status: Tag<'a>,
    retrogen: Tag<'a>,
    legacy: Tag<'a>,
    sections: Tag<'a>,
    blocks: Tag<'a>,
    block_entities: Tag<'a>,
    entities: Tag<'a>,
    lowest: Tag<'a>,
    light_flag: Tag<'a>,
    inhabited: Tag<'a>,
}

impl<'a> Tags<'a> {
    fn of(compound: Tag<'a>) -> Result<Tags<'a>, ChunkError> {
        let mut tags = Tags::default();
        for (name, tag) in compound.entries() {
            let place = match name {
                b"DataVersion" => &mut tags.version,
                b"Level" => &mut tags.level,
                b"Status" => &mut tags.status,
                b"below_zero_retrogen" => &mut tags.retrogen,
                b"hasLegacyStructureData" => &mut tags.legacy,
                b"Sections" | b"sections" if tags.sections.len() > 0 && tag.len() > 0 => {
                    return Err(ChunkError::TwoLists);
                }
                b"Sections" | b"sections" => &mut tags.sections,
                b"Blocks" => &mut tags.blocks,
                b"TileEntities" | b"block_entities" => &mut tags.block_entities,
                b"Entities" | b"entities" => &mut tags.entities,
                b"yPos" => &mut tags.lowest,
                b"isLightOn" => &mut tags.light_flag,
                b"InhabitedTime" => &mut tags.inhabited,
                _ => continue,
            };
            // An empty list under one name does not hide a full one under the other.
            if place.len() == 0 {
                *place = tag;
            }
        }
        Ok(tags)
    }

    fn is_finished(&self) -> Result<bool, ChunkError> {
        let short =
            |tag: Tag<'a>| tag.string().map(|id| id.strip_prefix(b"minecraft:").unwrap_or(id));
        // A chunk from before 1.13 has no status, and the one that an upgrade gives it is a guess.
        let Some(status) = short(self.status).filter(|_| self.legacy.int() != Some(1)) else {
            return Ok(true);
        };
        // An upgrade to 1.18 resets the status until the ground below y = 0 is generated.
        let target = short(self.retrogen.get("target_status"));
        if FINISHED.contains(&status) || target.is_some_and(|it| FINISHED.contains(&it)) {
            Ok(true)
        } else if UNFINISHED.contains(&status) {
            Ok(false)
        } else {
            Err(ChunkError::UnknownStatus(shown(status)))
        }
    }
}
