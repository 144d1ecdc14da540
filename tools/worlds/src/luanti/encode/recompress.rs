//! Compresses a stored blob again. It moves the stored bytes and never encodes the decoded block,
//! so even the ids and the order of the name table stay.

use crate::luanti::bytes::Reader;
use crate::luanti::{BlockError, MAX_BLOCK_BYTES, Mapblock, Timer, compress};

/// The level of a block that is only upgraded: zstd's default, as in Luanti.
const USUAL_LEVEL: u8 = 3;

/// A block of version 25 to 28, cut into its parts and inflated.
struct OldParts<'a> {
    /// From the version to the widths.
    header: &'a [u8],
    cells: Vec<u8>,
    metadata: Vec<u8>,
    /// Objects, timestamp, names and timers.
    rest: &'a [u8],
}

impl Mapblock {
    /// The blob at zstd's `level` (for zlib, 9 at most), if that is smaller; or with `upgrade`, an
    /// older one as version 29, whatever its size. `None` if the blob is to stay.
    pub fn recompress(
        blob: &[u8],
        level: Option<u8>,
        upgrade: bool,
    ) -> Result<Option<Vec<u8>>, BlockError> {
        let block = Mapblock::decode(blob)?;
        let new = match (block.version, level) {
            (..29, _) if upgrade => {
                let plain = upgraded(&block, &OldParts::of(blob)?)?;
                return Ok(Some(framed(&plain, level.unwrap_or(USUAL_LEVEL))));
            }
            (_, None) => return Ok(None),
            (..29, Some(level)) => {
                let old = OldParts::of(blob)?;
                let mut new = old.header.to_vec();
                compress::deflate_at(&old.cells, level, &mut new);
                compress::deflate_at(&old.metadata, level, &mut new);
                new.extend(old.rest);
                new
            }
            (_, Some(level)) => {
                framed(&compress::unzstd(&blob[1..], |all| Ok(all.to_vec()))?, level)
            }
        };
        Ok((new.len() < blob.len()).then_some(new))
    }
}

impl OldParts<'_> {
    fn of(blob: &[u8]) -> Result<OldParts<'_>, BlockError> {
        let reader = &mut Reader { rest: blob, part: "header" };
        let header = reader.take(if blob[0] >= 27 { 6 } else { 4 })?;
        let (cells, metadata) = (compress::inflate(reader)?, compress::inflate(reader)?);
        Ok(OldParts { header, cells, metadata, rest: reader.rest })
    }
}

fn framed(plain: &[u8], level: u8) -> Vec<u8> {
    [&[29][..], &compress::zstd_at(plain, level)].concat()
}

/// What version 29 compresses.
fn upgraded(block: &Mapblock, old: &OldParts<'_>) -> Result<Vec<u8>, BlockError> {
    let timers_len = 3 + block.timers.len() * size_of::<Timer>() + block.trailing.len();
    let (objects, rest) = old.rest.split_at(block.objects.len());
    let (timestamp_and_names, timers) = rest.split_at(rest.len() - timers_len);
    let mut plain = vec![block.flags];
    plain.extend(block.lighting_complete.to_be_bytes());
    plain.extend(timestamp_and_names);
    plain.extend(super::WIDTHS);
    plain.extend(&old.cells);
    match block.metadata_version {
        1 => write_with_private_flags(block, &mut plain)?,
        _ => plain.extend(&old.metadata),
    }
    plain.extend(objects);
    plain.extend(timers);
    if plain.len() > MAX_BLOCK_BYTES { Err(BlockError::TooLarge) } else { Ok(plain) }
}

/// From version 28 on Luanti writes lists of version 2, in which a field says if it is private.
fn write_with_private_flags(block: &Mapblock, out: &mut Vec<u8>) -> Result<(), BlockError> {
    out.push(2);
    out.extend((block.metadata.len() as u16).to_be_bytes());
    for entry in &block.metadata {
        let reader = &mut Reader { rest: &entry.body, part: "metadata" };
        let fields = reader.u32()?;
        out.extend(entry.cell.to_be_bytes());
        out.extend(fields.to_be_bytes());
        for _ in 0..fields {
            out.extend(
                reader.span(|field| field.short_string().and(field.long_string()).map(drop))?,
            );
            out.push(0);
        }
        out.extend(reader.rest);
    }
    Ok(())
}
