//! From a stored blob to a [`Mapblock`].
//!
//! A block is damaged only if every Luanti from 5.6 on refuses it. So where some would go on
//! reading, this does too, and reports its [`Dispute`] only if nothing worse follows.

use foldhash::HashMap;
use voxherd_storage::{MapblockPos, Name};

use super::bytes::Reader;
use super::{BlockError, Mapblock, Timer, compress, metadata};
use crate::{Cells, Cube};

/// Room for nearly every name table.
const USUAL_NAMES: usize = 32;

/// The first thing in a block that cannot be kept, and that does not stop every Luanti.
pub(super) type Dispute = Option<&'static str>;

impl Mapblock {
    /// Decodes and checks all of a blob.
    pub fn decode(blob: &[u8]) -> Result<Mapblock, BlockError> {
        match *blob {
            [] => Err(BlockError::Empty),
            [version @ 25..=28, ref rest @ ..] => zlib_block(version, rest),
            [29, ref frame @ ..] => compress::unzstd(frame, zstd_block),
            [version, ..] => Err(BlockError::Version(version)),
        }
    }
}

fn zlib_block(version: u8, rest: &[u8]) -> Result<Mapblock, BlockError> {
    let reader = &mut Reader { rest, part: "header" };
    let flags = reader.u8()?;
    let lighting_complete = if version >= 27 { reader.u16()? } else { u16::MAX };
    let mut dispute = None;
    id_width(reader, &mut dispute)?;
    reader.part = "node data";
    let mut plain = compress::inflate(reader)?;
    if plain.len() != size_of::<Cells>() {
        dispute.get_or_insert("the node data has the wrong size");
        plain.resize(size_of::<Cells>(), 0);
    }
    let cells = cells(&mut Reader { rest: &plain, part: "" })?;

    reader.part = "metadata";
    let plain = compress::inflate(reader)?;
    let list = &mut Reader { rest: &plain, part: "" };
    let listed = metadata::read_list(list, &mut dispute);
    let objects = objects(reader)?;
    reader.part = "timestamp";
    let timestamp = reader.u32()?;
    let table = name_table(reader)?;
    let timers = timers(reader)?;
    settle(dispute)?;
    let cube = cube(&table, cells)?;
    let (metadata_version, metadata) =
        listed.map_err(|error| BlockError::OldMetadata(Box::new(error)))?;
    if !list.rest.is_empty() {
        return Err(BlockError::UnknownBytes("metadata"));
    }
    let trailing = reader.rest.to_vec();
    Ok(Mapblock {
        version,
        flags,
        lighting_complete,
        timestamp,
        cube,
        metadata_version,
        metadata,
        objects,
        timers,
        trailing,
    })
}

fn zstd_block(plain: &[u8]) -> Result<Mapblock, BlockError> {
    let reader = &mut Reader { rest: plain, part: "header" };
    let (flags, lighting_complete, timestamp) = (reader.u8()?, reader.u16()?, reader.u32()?);
    let table = name_table(reader)?;
    let mut dispute = None;
    let cells = if id_width(reader, &mut dispute)? == 2 {
        cells(reader)?
    } else {
        reader.take(size_of::<Cells>() - MapblockPos::CELLS).map(|_| bytemuck::zeroed_box())?
    };
    let (metadata_version, metadata) = metadata::read_list(reader, &mut dispute)?;
    let objects = objects(reader)?;
    let timers = timers(reader)?;
    settle(dispute)?;
    let cube = cube(&table, cells)?;
    let trailing = reader.rest.to_vec();
    Ok(Mapblock {
        version: 29,
        flags,
        lighting_complete,
        timestamp,
        cube,
        metadata_version,
        metadata,
        objects,
        timers,
        trailing,
    })
}

fn settle(dispute: Dispute) -> Result<(), BlockError> {
    dispute.map_or(Ok(()), |what| Err(BlockError::Disputed(what)))
}

/// The bytes of a node id.
fn id_width(reader: &mut Reader<'_>, dispute: &mut Dispute) -> Result<u8, BlockError> {
    reader.part = "header";
    let width = reader.u8()?;
    match width {
        1 => *dispute = Some("the node ids have one byte each"),
        2 => {}
        _ => return Err(BlockError::Invalid { field: "content width", found: width.into() }),
    }
    reader.expect("params width", 2).map(|()| width)
}

fn cells(reader: &mut Reader<'_>) -> Result<Box<Cells>, BlockError> {
    reader.part = "node data";
    const WORDS: usize = size_of::<Cells>() / 2;
    let (ids, params) = reader.take(size_of::<Cells>())?.as_chunks().0.split_at(MapblockPos::CELLS);
    // Built up as words, so that each byte is written once.
    let mut words = Vec::with_capacity(WORDS);
    words.extend(ids.iter().map(|&id| u16::from_be_bytes(id)));
    words.extend(params.iter().map(|&pair| u16::from_ne_bytes(pair)));
    let words: Box<[u16; WORDS]> = words.try_into().expect("that many bytes were taken");
    Ok(bytemuck::cast_box(words))
}

fn name_table<'a>(reader: &mut Reader<'a>) -> Result<Vec<(u16, &'a [u8])>, BlockError> {
    reader.part = "name table";
    reader.expect("name table version", 0)?;
    let count = reader.u16()?;
    let mut table = Vec::with_capacity(usize::from(count).min(USUAL_NAMES));
    for _ in 0..count {
        table.push((reader.u16()?, reader.short_string()?));
    }
    Ok(table)
}

/// Makes each id an index of a list of names. As in Luanti, an id's last entry wins.
fn cube(table: &[(u16, &[u8])], mut cells: Box<Cells>) -> Result<Cube, BlockError> {
    let mut by_id: Vec<Option<&[u8]>> = vec![None; table.len()];
    for &(id, name) in table {
        if let Some(slot) = by_id.get_mut(usize::from(id)) {
            *slot = Some(name);
        }
    }
    // Luanti numbers its names from 0 without gaps, so the ids are usually indices already.
    if by_id.iter().all(Option::is_some) {
        let names: Vec<Name> = by_id.iter().map(|name| name.unwrap_or_default().into()).collect();
        let last = cells.ids.iter().copied().fold(0, u16::max);
        if usize::from(last) >= names.len() {
            return Err(BlockError::UnnamedId(last));
        }
        return Ok(Cube { names, cells });
    }
    let index: HashMap<u16, u16> =
        table.iter().zip(0..=u16::MAX).map(|(entry, i)| (entry.0, i)).collect();
    for id in &mut cells.ids {
        *id = *index.get(id).ok_or(BlockError::UnnamedId(*id))?;
    }
    Ok(Cube { names: table.iter().map(|entry| Name::from(entry.1)).collect(), cells })
}

fn objects(reader: &mut Reader<'_>) -> Result<Vec<u8>, BlockError> {
    const TYPE_AND_POSITION: usize = 13;
    reader.part = "objects";
    let list = reader.span(|reader| {
        reader.u8()?;
        for _ in 0..reader.u16()? {
            reader.take(TYPE_AND_POSITION)?;
            reader.short_string()?;
        }
        Ok(())
    });
    list.map(<[u8]>::to_vec)
}

fn timers(reader: &mut Reader<'_>) -> Result<Vec<Timer>, BlockError> {
    reader.part = "timers";
    reader.expect("timer size", size_of::<Timer>() as u8)?;
    let mut list = || -> Result<_, BlockError> {
        (0..reader.u16()?)
            .map(|_| Ok(Timer { cell: reader.u16()?, times: reader.array()? }))
            .collect()
    };
    // Up to 5.14, Luanti reads zeros beyond the end.
    list().map_err(|_| BlockError::Disputed("the data is cut short in the timers"))
}
