//! Changes single chunks in a region file that no game has open. No other chunk's bytes move or
//! change, even those of a damaged one.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::Path;
use std::time::UNIX_EPOCH;

use super::region::{EXTERNAL, SECTOR, SLOTS, slot};
use super::{ChunkPos, Slot};
use crate::platform::{read_at, write_at};

/// The table counts a chunk's sectors in one byte.
const MAX_SECTORS: u64 = 255;
/// The length and the type of compression.
const HEADER: usize = 5;

pub(in crate::minecraft) struct RegionWriter {
    file: File,
    /// The sectors that each chunk has, or says that it has.
    claims: Vec<Range<u64>>,
}

impl Slot {
    /// Its data, if that is too large for a region, and belongs in a file of its own.
    pub(in crate::minecraft) fn external_data(&self) -> Option<&[u8]> {
        match self {
            Slot::Data { data, .. } if (HEADER + data.len()) as u64 > MAX_SECTORS * SECTOR => {
                Some(data)
            }
            _ => None,
        }
    }

    /// What it takes in a region, padded.
    pub(in crate::minecraft) fn sectors(&self) -> Vec<u8> {
        let mut bytes = match self {
            Slot::Empty => return Vec::new(),
            Slot::Data { compression, .. } if self.external_data().is_some() => {
                vec![0, 0, 0, 1, compression | EXTERNAL]
            }
            Slot::Data { compression, data } => {
                [&(data.len() as u32 + 1).to_be_bytes()[..], &[*compression], data].concat()
            }
            Slot::Lost { sectors, .. } => sectors.clone(),
        };
        let sectors = (bytes.len() as u64).div_ceil(SECTOR).clamp(1, MAX_SECTORS);
        bytes.resize((sectors * SECTOR) as usize, 0);
        bytes
    }
}

impl RegionWriter {
    /// Opens a file, which may be empty, and pads it to whole sectors.
    pub(in crate::minecraft) fn open(path: &Path) -> io::Result<RegionWriter> {
        let file = File::options().read(true).write(true).open(path)?;
        let mut len = file.metadata()?.len();
        if len < SECTOR {
            // Half a table stands for one damaged chunk, which is about to be replaced.
            file.set_len(0)?;
            len = 0;
        }
        let sectors = len.div_ceil(SECTOR).max(2);
        file.set_len(sectors * SECTOR)?;
        let mut table = [[0; 4]; SLOTS];
        read_at(&file, 0, table.as_flattened_mut())?;
        let claim = |entry: u32| {
            let start = u64::from(entry >> 8);
            let mut length = [0; 4];
            if (2..sectors).contains(&start) {
                read_at(&file, start * SECTOR, &mut length)?;
            }
            // Data can run on past the sectors that the table gives it.
            let stated = (u64::from(u32::from_be_bytes(length)) + 4).div_ceil(SECTOR);
            let stated = if entry != 0 && start + stated <= sectors { stated } else { 0 };
            Ok(start..start + stated.max((entry & 255).into()))
        };
        let claims =
            table.map(u32::from_be_bytes).into_iter().map(claim).collect::<io::Result<_>>()?;
        Ok(RegionWriter { file, claims })
    }

    /// The caller stores [`Slot::external_data`].
    pub(in crate::minecraft) fn put(&mut self, pos: ChunkPos, new: &Slot) -> io::Result<()> {
        // Maps on the web redraw the chunks whose time has changed.
        let now = UNIX_EPOCH.elapsed().map_or(0, |time| time.as_secs() as u32);
        self.put_with_time(pos, new, if *new == Slot::Empty { 0 } else { now })
    }

    pub(in crate::minecraft) fn put_with_time(
        &mut self,
        pos: ChunkPos,
        new: &Slot,
        time: u32,
    ) -> io::Result<()> {
        let bytes = new.sectors();
        let count = bytes.len() as u64 / SECTOR;
        let old = std::mem::take(&mut self.claims[slot(pos)]);
        let start = if count == 0 { 0 } else { self.room(count, old) };
        write_at(&self.file, start * SECTOR, &bytes)?;
        self.claims[slot(pos)] = start..start + count;
        let entry = u32::try_from(start << 8 | count).map_err(|_| io::ErrorKind::FileTooLarge)?;
        write_at(&self.file, 4 * slot(pos) as u64, &entry.to_be_bytes())?;
        write_at(&self.file, SECTOR + 4 * slot(pos) as u64, &time.to_be_bytes())
    }

    /// The first of `count` sectors that no chunk claims: the old ones, if those will do.
    fn room(&self, count: u64, old: Range<u64>) -> u64 {
        let is_taken =
            |claim: &Range<u64>| claim.start < old.start + count && old.start < claim.end;
        // The entry of a damaged chunk may point gigabytes beyond the end.
        let is_in_file = self.file.metadata().is_ok_and(|file| old.start * SECTOR < file.len());
        if old.start >= 2 && is_in_file && !self.claims.iter().any(is_taken) {
            return old.start;
        }
        let mut claims = self.claims.clone();
        claims.sort_unstable_by_key(|claim| claim.start);
        let mut start = 2;
        for claim in claims {
            if claim.start >= start + count {
                break;
            }
            start = start.max(claim.end);
        }
        start
    }
}

/// When each chunk of a region file was saved.
pub(in crate::minecraft) fn saving_times(path: &Path) -> io::Result<impl Fn(ChunkPos) -> u32> {
    let mut times = [[0; 4]; SLOTS];
    read_at(&File::open(path)?, SECTOR, times.as_flattened_mut())?;
    Ok(move |pos| u32::from_be_bytes(times[slot(pos)]))
}
