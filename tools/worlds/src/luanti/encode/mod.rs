//! From a [`Mapblock`] to the blob that is stored.

mod recompress;

use super::{Mapblock, Timer, compress, metadata};
use crate::Cells;

const WIDTHS: [u8; 2] = [2, 2];

impl Mapblock {
    /// Encodes the block in its own version.
    pub fn encode(&self) -> Vec<u8> {
        let mut blob = vec![self.version];
        let mut plain = Vec::with_capacity(size_of::<Cells>() + 64 + self.extra_bytes());
        if self.version >= 29 {
            self.write_flags(&mut plain);
            self.write_timestamp_and_names(&mut plain);
            plain.extend(WIDTHS);
            let cells_at = plain.len();
            self.write_cells(&mut plain);
            metadata::write_list(self.metadata_version, &self.metadata, &mut plain);
            plain.extend(&self.objects);
            self.write_timers_and_trailing(&mut plain);
            compress::zstd(&plain, cells_at, &mut blob);
        } else {
            self.write_flags(&mut blob);
            blob.extend(WIDTHS);
            self.write_cells(&mut plain);
            compress::deflate(&plain, &mut blob);
            plain.clear();
            metadata::write_list(self.metadata_version, &self.metadata, &mut plain);
            compress::deflate(&plain, &mut blob);
            blob.extend(&self.objects);
            self.write_timestamp_and_names(&mut blob);
            self.write_timers_and_trailing(&mut blob);
            blob.shrink_to_fit();
        }
        blob
    }

    fn write_flags(&self, out: &mut Vec<u8>) {
        out.push(self.flags);
        if self.version >= 27 {
            out.extend(self.lighting_complete.to_be_bytes());
        }
    }

    fn write_timestamp_and_names(&self, out: &mut Vec<u8>) {
        out.extend(self.timestamp.to_be_bytes());
        out.push(0);
        out.extend((self.cube.names.len() as u16).to_be_bytes());
        for (name, id) in self.cube.names.iter().zip(0..=u16::MAX) {
            out.extend(id.to_be_bytes());
            out.extend((name.as_bytes().len() as u16).to_be_bytes());
            out.extend(name.as_bytes());
        }
    }

    fn write_cells(&self, out: &mut Vec<u8>) {
        let cells = &self.cube.cells;
        out.extend(cells.ids.iter().flat_map(|id| id.to_be_bytes()));
        out.extend(&cells.light);
        out.extend(&cells.param2);
    }

    fn write_timers_and_trailing(&self, out: &mut Vec<u8>) {
        out.push(size_of::<Timer>() as u8);
        out.extend((self.timers.len() as u16).to_be_bytes());
        for timer in &self.timers {
            out.extend(timer.cell.to_be_bytes());
            out.extend(timer.times);
        }
        out.extend(&self.trailing);
    }
}
