//! All of a mapblock besides its cells, as the attachments of a leaf.
//!
//! **This is a stored format**: every later release must read it. Numbers are big-endian.
//!
//! ```text
//! kind  anchor    bytes
//! 1     mapblock  header: u8 version, u8 flags, u16 lighting_complete, u32 timestamp,
//!                 u8 version of the metadata list when it is empty, u32 fingerprint
//! 2     mapblock  the list of objects as stored; left out when it is 00 00 00
//! 3     mapblock  the bytes after the timers; left out when there are none
//! 4     cell      metadata: u16 place in the list, u16 cell, u8 version of the list, the body
//! 5     cell      timer: u16 place in the list, u16 cell, 8 bytes of times
//! 6     mapblock  a blob that could not be decoded, whole; the mapblock is not present
//! 7     mapblock  none: the row's data was NULL; the mapblock is not present
//! ```
//!
//! `cell` is the index in the mapblock. An entry whose index is 4,096 or more has no cell, and is
//! anchored to the mapblock; for the others the anchor decides.
//!
//! The fingerprint tells whether the block changed in the store. It is the CRC-32 of: the CRC-32 of
//! each cell's name, the light, the param2, and the cell and bytes of each metadata entry and timer.

use voxherd_kernels::{HALF, cell_at, cell_index, eighth_corner, eighth_of};
use voxherd_storage::{Anchor, Attachment, MapblockPos};

use super::bytes::Reader;
use super::{BlockError, Mapblock, Metadata, Timer};
use crate::seam::{Blob, NoData};
use crate::{Cube, Damaged};

const HEADER: u8 = 1;
const OBJECTS: u8 = 2;
const TRAILING: u8 = 3;
const METADATA: u8 = 4;
const TIMER: u8 = 5;
const UNDECODED: u8 = 6;
const NULL: u8 = 7;

/// The attachments of one eighth of a leaf.
pub struct Attached<'a> {
    all: &'a [Attachment],
    eighth: usize,
}

/// What is wrong with a mapblock that a store keeps as bytes.
pub(crate) fn damage_of_undecoded(pos: MapblockPos, blob: &Blob) -> Option<Damaged> {
    Mapblock::of(blob).err().map(|error| Damaged::mapblock(pos, &error))
}

impl Mapblock {
    /// Adds all of the block but its cells to the attachments of the leaf that it is an eighth of.
    pub fn attach(&self, eighth: usize, out: &mut Vec<Attachment>) {
        let block = Anchor::Mapblock(eighth as u8);
        let mut add = |anchor, kind, parts: &[&[u8]]| {
            out.push(Attachment { anchor, kind, bytes: parts.concat() })
        };
        let header: [&[u8]; 5] = [
            &[self.version, self.flags],
            &self.lighting_complete.to_be_bytes(),
            &self.timestamp.to_be_bytes(),
            &[if self.metadata.is_empty() { self.metadata_version } else { 0 }],
            &self.fingerprint().to_be_bytes(),
        ];
        add(block, HEADER, &header);
        if self.objects != Mapblock::NO_OBJECTS {
            add(block, OBJECTS, &[&self.objects]);
        }
        if !self.trailing.is_empty() {
            add(block, TRAILING, &[&self.trailing]);
        }
        for (Metadata { cell, body }, place) in self.metadata.iter().zip(0..=u16::MAX) {
            let key = [place, *cell].map(u16::to_be_bytes);
            add(
                anchor(eighth, *cell),
                METADATA,
                &[key.as_flattened(), &[self.metadata_version], body],
            );
        }
        for (Timer { cell, times }, place) in self.timers.iter().zip(0..=u16::MAX) {
            let key = [place, *cell].map(u16::to_be_bytes);
            add(anchor(eighth, *cell), TIMER, &[key.as_flattened(), times]);
        }
    }

    fn fingerprint(&self) -> u32 {
        let Cube { names, cells } = &self.cube;
        let names =
            Vec::from_iter(names.iter().map(|n| crc32fast::hash(n.as_bytes()).to_be_bytes()));
        let mut crc = crc32fast::Hasher::new();
        crc.update(cells.ids.map(|id| names[usize::from(id)]).as_flattened());
        crc.update(&cells.light);
        crc.update(&cells.param2);
        let metadata = self.metadata.iter().map(|entry| (entry.cell, &entry.body[..]));
        for (cell, bytes) in metadata.chain(self.timers.iter().map(|t| (t.cell, &t.times[..]))) {
            crc.update(&cell.to_be_bytes());
            crc.update(bytes);
        }
        crc.finalize()
    }
}

/// The attachment that stands for a row that cannot be decoded. `None` is a NULL.
pub fn attach_undecoded(eighth: usize, blob: Option<Vec<u8>>) -> Attachment {
    let kind = if blob.is_some() { UNDECODED } else { NULL };
    Attachment { anchor: Anchor::Mapblock(eighth as u8), kind, bytes: blob.unwrap_or_default() }
}

impl<'a> Attached<'a> {
    /// Picks one eighth's from all of a leaf's.
    pub fn new(all: &'a [Attachment], eighth: usize) -> Attached<'a> {
        Attached { all, eighth }
    }

    /// How many attachments are not of a kind that a mapblock has.
    pub fn foreign(&self) -> usize {
        self.iter().filter(|attachment| !(HEADER..=NULL).contains(&attachment.kind)).count()
    }

    /// The row that was here and could not be decoded.
    pub fn undecoded(&self) -> Option<Blob> {
        self.iter().find_map(|attachment| match attachment.kind {
            UNDECODED => Some(Ok(attachment.bytes.clone())),
            NULL => Some(Err(NoData::Null)),
            _ => None,
        })
    }

    /// The mapblock with these cells. It is flagged to be sent if it differs from what was attached.
    pub fn mapblock(&self, cube: Cube) -> Result<Mapblock, BlockError> {
        let (mut block, mut fingerprint) = (Mapblock::new(cube), None);
        let (mut metadata, mut timers, mut list_version) = (Vec::new(), Vec::new(), None);
        for Attachment { anchor, kind, bytes } in self.iter() {
            let reader = &mut Reader { rest: bytes, part: "attachment" };
            let key = |reader: &mut Reader<'_>| {
                let (place, stated) = (reader.u16()?, reader.u16()?);
                Ok::<_, BlockError>((place, cell_of(*anchor).unwrap_or(stated)))
            };
            match *kind {
                HEADER => {
                    [block.version, block.flags] = reader.array()?;
                    (block.lighting_complete, block.timestamp) = (reader.u16()?, reader.u32()?);
                    (block.metadata_version, fingerprint) = (reader.u8()?, Some(reader.u32()?));
                }
                OBJECTS => block.objects.clone_from(bytes),
                TRAILING => block.trailing.clone_from(bytes),
                METADATA => {
                    let (place, cell) = key(reader)?;
                    list_version = Some(reader.u8()?);
                    metadata.push((place, Metadata { cell, body: reader.rest.to_vec() }));
                }
                TIMER => {
                    let (place, cell) = key(reader)?;
                    timers.push((place, Timer { cell, times: reader.array()? }));
                }
                _ => {}
            }
        }
        if !(25..=29).contains(&block.version) {
            return Err(BlockError::Version(block.version));
        }
        block.metadata_version = list_version.unwrap_or(block.metadata_version);
        (block.metadata, block.timers) = (in_order(metadata), in_order(timers));
        if block.flags & Mapblock::DAY_NIGHT_DIFFERS == 0
            && fingerprint != Some(block.fingerprint())
        {
            block.flags |= Mapblock::DAY_NIGHT_DIFFERS;
        }
        Ok(block)
    }

    fn iter(&self) -> impl Iterator<Item = &'a Attachment> {
        self.all.iter().filter(|attachment| match attachment.anchor {
            Anchor::Cell(index) => eighth_of(cell_at(index.into())) == self.eighth,
            Anchor::Mapblock(eighth) => usize::from(eighth) == self.eighth,
        })
    }
}

fn in_order<T>(mut entries: Vec<(u16, T)>) -> Vec<T> {
    entries.sort_by_key(|entry| entry.0);
    entries.into_iter().map(|entry| entry.1).collect()
}

fn anchor(eighth: usize, cell: u16) -> Anchor {
    let (cell, [x, y, z]) = (usize::from(cell), eighth_corner(eighth));
    if cell >= MapblockPos::CELLS {
        return Anchor::Mapblock(eighth as u8);
    }
    Anchor::Cell(
        cell_index([x + cell % HALF, y + cell / HALF % HALF, z + cell / HALF / HALF]) as u16
    )
}

/// The index in its mapblock of the cell that an attachment is anchored to.
fn cell_of(anchor: Anchor) -> Option<u16> {
    let Anchor::Cell(index) = anchor else {
        return None;
    };
    let [x, y, z] = cell_at(index.into()).map(|part| part % HALF);
    Some(((z * HALF + y) * HALF + x) as u16)
}
