//! Changes some tags of a chunk from 1.14 on, and keeps the bytes and the order of all others.
//!
//! Light and heightmaps always go. The game works out those that are missing, and trusts those that
//! are there, whatever a flag says.

use std::collections::BTreeMap;

use super::nbt::Tag;
use super::nbt_writer::{NbtWriter, rewritten};
use super::pack::{Style, write_blocks};
use super::palette::Packing;
use super::{Outline, Section};

/// The data version of 1.14. An older game needs the light that it stored.
pub(in crate::minecraft) const EDITABLE_FROM: i32 = 1952;
/// The data version (21w37a, before 1.18) from which a section has `block_states`.
const NESTED_FROM: i32 = 2834;

/// The last of each is Starlight's, which Paper has too.
const OUTDATED: [&[u8]; 3] = [b"Heightmaps", b"isLightOn", b"starlight.light_version"];
const OUTDATED_IN_SECTION: [&[u8]; 4] =
    [b"SkyLight", b"BlockLight", b"starlight.skylight_state", b"starlight.blocklight_state"];

/// What a chunk gets. An empty one only takes its light and heightmaps away.
#[derive(Default)]
pub(in crate::minecraft) struct Patch<'a> {
    pub(in crate::minecraft) sections: BTreeMap<i32, Section>,
    /// The payload of each block entity, if those change.
    pub(in crate::minecraft) block_entities: Option<Vec<&'a [u8]>>,
}

impl Patch<'_> {
    /// `chunk` is the outline of `plain`.
    pub(in crate::minecraft) fn apply(&self, plain: &[u8], chunk: &Outline<'_>) -> Vec<u8> {
        rewritten(plain, chunk.root, |out| {
            let Some(level) = chunk.level() else { return self.write_land(chunk.root, chunk, out) };
            for (name, tag) in chunk.root.entries().filter(|(name, _)| !OUTDATED.contains(name)) {
                if tag.is(level) {
                    self.write_land(level, chunk, out.begin(name));
                    out.end();
                } else {
                    out.copy(name, tag);
                }
            }
        })
    }

    fn write_land(&self, land: Tag<'_>, chunk: &Outline<'_>, out: &mut NbtWriter) {
        for (name, tag) in land.entries().filter(|(name, _)| !OUTDATED.contains(name)) {
            match &self.block_entities {
                _ if tag.is(chunk.sections()) && tag.len() + self.sections.len() > 0 => {
                    out.compounds(name, &self.sections_of(chunk))
                }
                Some(entities) if tag.is(chunk.block_entities()) => out.compounds(name, entities),
                _ => out.copy(name, tag),
            };
        }
        if !chunk.sections().exists() && !self.sections.is_empty() {
            out.compounds(b"Sections", &self.sections_of(chunk));
        }
        if let Some(entities) =
            self.block_entities.as_ref().filter(|_| !chunk.block_entities().exists())
        {
            let name = if chunk.level().is_some() { "TileEntities" } else { "block_entities" };
            out.compounds(name.as_bytes(), entities);
        }
    }

    /// A new section comes before the first that is higher.
    fn sections_of(&self, chunk: &Outline<'_>) -> Vec<Vec<u8>> {
        let stored = Vec::from_iter(chunk.sections().items().map(|it| (it.get("Y").int(), it)));
        let style = style_of(chunk);
        let is_stored = |y: i32| stored.iter().any(|(at, _)| *at == Some(y));
        let mut added = self.sections.values().filter(|section| !is_stored(section.y)).peekable();
        let add = |section| write_section(Tag::default(), Some(section), style);
        let mut all = Vec::new();
        for &(y, tag) in &stored {
            all.extend(std::iter::from_fn(|| added.next_if(|it| Some(it.y) < y)).map(add));
            all.push(write_section(tag, y.and_then(|y| self.sections.get(&y)), style));
        }
        all.extend(added.map(add));
        all
    }
}

fn style_of(chunk: &Outline<'_>) -> Style {
    let palettes =
        chunk.sections().items().map(|section| section.fields(["block_states", "Palette"]));
    let first = palettes.into_iter().find(|[nested, flat]| nested.or(*flat).exists());
    let entry = first.and_then(|[nested, flat]| nested.get("palette").or(flat).items().next());
    Style {
        packing: chunk.packing().unwrap_or(Packing::Spanning),
        is_nested: first
            .map_or(chunk.version() >= Some(NESTED_FROM), |[nested, _]| nested.exists()),
        has_short_entries: entry.is_some_and(|entry| !entry.get("Name").exists()),
    }
}

fn write_section(old: Tag<'_>, new: Option<&Section>, style: Style) -> Vec<u8> {
    let mut out = NbtWriter::default();
    let is_replaced = |name: &[u8]| matches!(name, b"block_states" | b"Palette" | b"BlockStates");
    for (name, tag) in old.entries().filter(|(name, _)| !OUTDATED_IN_SECTION.contains(name)) {
        if new.is_none() || !is_replaced(name) {
            out.copy(name, tag);
        }
    }
    let Some(new) = new else { return out.finish() };
    if !old.exists() {
        out.byte(b"Y", new.y as i8);
    }
    let [nested, flat] = old.fields(["block_states", "Palette"]);
    if style.is_nested {
        write_blocks(new, nested.get("palette"), style, out.begin(b"block_states"));
        for (name, tag) in
            nested.entries().filter(|(name, _)| !matches!(*name, b"palette" | b"data"))
        {
            out.copy(name, tag);
        }
        out.end();
    } else {
        write_blocks(new, flat, style, &mut out);
    }
    out.finish()
}
