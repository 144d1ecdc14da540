//! The list of node metadata in a mapblock.
//!
//! ```text
//! list   u8 version; unless that is 0: u16 count, entries
//! entry  u16 cell, u32 count, (u16 key, u32 value, [u8 private, in version 2]) ..., inventory
//! ```
//!
//! An inventory is lines of text and states no length, so finding its end means reading it.

use super::BlockError;
use super::bytes::Reader;

/// One cell's metadata.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Metadata {
    /// The cell's index in the mapblock.
    pub cell: u16,
    /// Its fields and inventory, as stored.
    pub body: Vec<u8>,
}

/// Returns the list's version and its entries.
pub(super) fn read_list(reader: &mut Reader<'_>) -> Result<(u8, Vec<Metadata>), BlockError> {
    reader.part = "metadata";
    let version = reader.u8()?;
    let count = match version {
        0 => 0,
        1 | 2 => reader.u16()?,
        _ => return Err(BlockError::Invalid { field: "metadata version", found: version.into() }),
    };
    let entry = |_| {
        let cell = reader.u16()?;
        let body = reader
            .span(|reader| skip_fields(reader, version).and_then(|()| skip_inventory(reader)))?;
        Ok(Metadata { cell, body: body.to_vec() })
    };
    Ok((version, (0..count).map(entry).collect::<Result<_, _>>()?))
}

pub(super) fn write_list(version: u8, entries: &[Metadata], out: &mut Vec<u8>) {
    out.push(version);
    if version != 0 {
        out.extend((entries.len() as u16).to_be_bytes());
        for entry in entries {
            out.extend(entry.cell.to_be_bytes());
            out.extend(&entry.body);
        }
    }
}

fn skip_fields(reader: &mut Reader<'_>, version: u8) -> Result<(), BlockError> {
    for _ in 0..reader.u32()? {
        reader.short_string()?;
        reader.long_string()?;
        reader.take(usize::from(version >= 2))?;
    }
    Ok(())
}

/// A line counts by its first word. Very old inventories close both levels with `end`.
fn skip_inventory(reader: &mut Reader<'_>) -> Result<(), BlockError> {
    let mut in_list = false;
    loop {
        match (in_list, reader.line()?.split(|&byte| byte == b' ').next()) {
            (false, Some(b"EndInventory" | b"end")) => return Ok(()),
            (false, Some(b"List")) => in_list = true,
            (true, Some(b"EndInventoryList" | b"end")) => in_list = false,
            _ => {}
        }
    }
}
