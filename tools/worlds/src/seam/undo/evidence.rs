//! How to tell whether a world has a job's changes, and whether a record is of this world.
//! **The hashes are a stored format.**

use std::cmp::Reverse;

use voxherd_storage::MapblockPos;
use voxherd_storage::codec::{Reader, Writer};

use super::Keeper;
use super::entry::{self, Version};
use crate::seam::{Blob, Codec, Records};
use crate::{Job, JobError};

/// The records by which a world is known again.
const LANDMARKS: usize = 16;
/// A cube is hashed row by row, so that it is still known after somebody has built in it.
const ROWS: usize = 256;
/// The bit of a row's hash that says that it has several nodes.
const MIXED: u16 = 1;
/// Rows of one node are in every world. They count only in a cube with fewer mixed rows than this.
const FEW_MIXED: usize = 16;

/// One change of a job, as hashes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Probe {
    pub pos: MapblockPos,
    pub old: u64,
    pub new: u64,
}

/// An open world, as far as undo must know it.
pub trait Evidence {
    /// Tells `keeper` of the changes that did not pass through the transaction.
    fn note_changes(&mut self, _keeper: &Keeper, _job: &Job) -> Result<(), JobError> {
        Ok(())
    }

    /// Whether it has the changes of a job that was killed, unless nothing shows that any more.
    fn has_changes(&self, probes: &[Probe]) -> Result<Option<bool>, JobError>;

    /// Bytes by which it is known again as it is now.
    fn mark(&self) -> Result<Vec<u8>, JobError>;

    fn has_mark(&self, mark: &[u8]) -> Result<bool, JobError>;
}

pub(super) fn hash(version: Version<'_>) -> u64 {
    match version {
        None => u64::MAX,
        Some(Err(_)) => u64::MAX - 1,
        Some(Ok(bytes)) => (bytes.len() as u64) << 32 | u64::from(crc32fast::hash(bytes)),
    }
}

impl<T: Records + ?Sized> Evidence for T {
    /// A record that a server has saved since is neither the old nor the new one, and has no vote.
    fn has_changes(&self, probes: &[Probe]) -> Result<Option<bool>, JobError> {
        let mut votes = 0;
        for probe in probes {
            let now = hash(entry::borrowed(self.get(&[probe.pos])?[0].as_ref()));
            votes += i32::from(now == probe.new) - i32::from(now == probe.old);
        }
        Ok((votes != 0).then_some(votes > 0))
    }

    /// Of its first records, the largest: they are the least likely to be in another world.
    fn mark(&self) -> Result<Vec<u8>, JobError> {
        let mut records = self.scan(None, true).next_batch()?.unwrap_or_default();
        records.sort_by_key(|record| (Reverse(record.bytes()), record.pos));
        let hashed = records.iter().filter_map(|it| Some((it.pos, rows(self.codec(), &it.blob)?)));
        let mut mark = Writer::default();
        for (pos, rows) in hashed.take(LANDMARKS) {
            mark.put(pos.to_array()).put(rows);
        }
        Ok(mark.0)
    }

    fn has_mark(&self, mark: &[u8]) -> Result<bool, JobError> {
        let mut reader = Reader(mark);
        while let Some((pos, then)) = reader.get::<[i32; 3]>().zip(reader.get::<[u16; ROWS]>()) {
            let blob = self.get(&[pos.into()])?.remove(0);
            if blob
                .and_then(|blob| rows(self.codec(), &blob))
                .is_some_and(|now| are_alike(then, now))
            {
                return Ok(true);
            }
        }
        Ok(mark.is_empty())
    }
}

/// Whether at least half of the rows that count are as they were.
fn are_alike(then: [u16; ROWS], now: [u16; ROWS]) -> bool {
    let has_few = then.iter().filter(|&row| row & MIXED != 0).count() < FEW_MIXED;
    let counted = then.iter().zip(&now).filter(|&(row, _)| has_few || row & MIXED != 0);
    2 * counted.clone().filter(|(then, now)| then == now).count() >= counted.count()
}

/// For each row along x, the low bits of the CRC-32 of the CRC-32 of each cell's name.
fn rows(codec: &dyn Codec, blob: &Blob) -> Option<[u16; ROWS]> {
    let mut rows = [0u16; ROWS];
    for cube in codec.decode(blob).ok()?.cubes() {
        let hash = |name: &voxherd::Name| crc32fast::hash(name.as_bytes()).to_le_bytes();
        let names = Vec::from_iter(cube.names.iter().map(hash));
        let cells = cube.cells.ids.map(|id| names[usize::from(id)]);
        for (row, cells) in rows.iter_mut().zip(cells.chunks(MapblockPos::CELLS / ROWS)) {
            let is_mixed = cells.iter().any(|cell| *cell != cells[0]);
            let hash = crc32fast::hash(cells.as_flattened()) as u16;
            *row = row.wrapping_add(hash & !MIXED) | u16::from(is_mixed);
        }
    }
    Some(rows)
}
