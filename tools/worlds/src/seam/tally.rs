//! A count and a checksum of rows, in whatever order they come.

use std::fmt;

use voxherd_kernels::mix;

use super::{Batches, Record};
use crate::{Job, JobError};

/// The same for the same rows, whichever table or database holds them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// How many rows there are.
    pub rows: u64,
    /// The bytes of their data.
    pub bytes: u64,
    /// The sum over the rows of a hash of position, length and CRC-32.
    pub checksum: u64,
}

impl Tally {
    /// The tally of these rows.
    pub fn of(rows: &[Record]) -> Tally {
        let mut tally = Tally::default();
        for row in rows {
            let data =
                |blob: &Vec<u8>| (blob.len() as u64) << 32 | u64::from(crc32fast::hash(blob));
            let key = row.pos.to_array().into_iter().fold(0, |key, part| mix(key, part as u64));
            let checksum = mix(key, row.blob.as_ref().map_or(u64::MAX, data));
            tally.add(Tally { rows: 1, bytes: row.bytes() as u64, checksum });
        }
        tally
    }

    /// Adds all that a scan gives, once `prepare` has seen each batch.
    pub fn add_scan(
        &mut self,
        mut scan: Box<dyn Batches + '_>,
        job: &Job,
        prepare: impl Fn(&mut [Record]) + Sync,
    ) -> Result<(), JobError> {
        let work = |mut batch: Vec<Record>| {
            prepare(&mut batch);
            Ok(Tally::of(&batch))
        };
        let add = |tally: Tally| {
            job.advance(tally.rows);
            self.add(tally);
            Ok(true)
        };
        job.stream(job.depth(), || scan.next_batch(), work, add)
    }

    /// Adds the tally of other rows.
    pub fn add(&mut self, other: Tally) {
        self.rows += other.rows;
        self.bytes += other.bytes;
        self.checksum = self.checksum.wrapping_add(other.checksum);
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} rows of {} bytes with checksum {:016x}", self.rows, self.bytes, self.checksum)
    }
}
