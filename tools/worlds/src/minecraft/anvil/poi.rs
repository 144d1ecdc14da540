//! A chunk's points of interest: the beds, workplaces, hives and portals that mobs know of.
//!
//! ```text
//! Sections.Y  Valid, and Records with a `pos` each
//! ```

use voxherd_storage::CellPos;

use super::ChunkError;
use super::nbt::Tag;
use super::nbt_writer::{NbtWriter, rewritten};

/// Has the game look again at the sections that changed. It would keep what it knew of a cell, so
/// the records of those that hold another block go.
pub(in crate::minecraft) fn outdate(
    plain: &[u8],
    has_changed: impl Fn(i32) -> bool,
    is_another_block: impl Fn(CellPos) -> bool,
) -> Result<Vec<u8>, ChunkError> {
    let root = Tag::root(plain)?;
    let write_sections = |sections: Tag<'_>, out: &mut NbtWriter| {
        for (name, section) in sections.entries() {
            let y = str::from_utf8(name).ok().and_then(|name| name.parse().ok());
            if section.is_compound() && y.is_some_and(&has_changed) {
                write_section(section, &is_another_block, out.begin(name));
                out.end();
            } else {
                out.copy(name, section);
            }
        }
    };
    Ok(rewritten(plain, root, |out| {
        for (name, tag) in root.entries() {
            if name == b"Sections" && tag.is_compound() {
                write_sections(tag, out.begin(name));
                out.end();
            } else {
                out.copy(name, tag);
            }
        }
    }))
}

fn write_section(
    section: Tag<'_>,
    is_another_block: impl Fn(CellPos) -> bool,
    out: &mut NbtWriter,
) {
    let stays = |record: &Tag<'_>| match record.get("pos").ints() {
        Some(&[x, y, z]) => !is_another_block([x, y, z].map(i32::from_be_bytes).into()),
        _ => true,
    };
    for (name, tag) in section.entries() {
        match name {
            b"Valid" => out.byte(name, 0),
            b"Records" if !tag.items().all(|record| stays(&record)) => {
                out.compounds(name, &Vec::from_iter(tag.items().filter(stays).map(|it| it.payload)))
            }
            _ => out.copy(name, tag),
        };
    }
}
