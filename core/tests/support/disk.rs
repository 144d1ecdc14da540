//! A disk in memory that counts, fills up, fails its syncs and loses power.
//!
//! It is as unkind as `docs/store.md` allows: an unsynced write is kept, dropped or torn whatever
//! became of the others, a torn one may garble all of each page that it touches, and the writes
//! before a failed sync stay readable though no later sync makes them durable.

use std::io::{self, ErrorKind};
use std::sync::Arc;

use parking_lot::Mutex;
use voxherd::tools::WorldOptionsTools;
use voxherd::{ChunkGrid, Error, NodeId, World, WorldOptions};
use voxherd_storage::store::{Disk, Part, Store};

use super::Rng;

const PAGE: usize = 4096;
const SECTOR: usize = 512;

/// Clones are handles to the same disk.
#[derive(Clone, Default)]
pub struct FakeDisk(Arc<Mutex<Inner>>);

/// Both files between two operations.
#[derive(Clone, Default)]
pub struct Moment([File; 2]);

/// What becomes of the writes that were not synced.
#[derive(Clone, Copy, Debug)]
pub enum Fate {
    Kept,
    Dropped,
    Torn(u64),
    /// Each has a fate of its own.
    Mixed(u64),
}

/// Operations so far. The arrays are indexed by [`Part`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    pub writes: usize,
    pub syncs: usize,
    pub bytes_read: [usize; 2],
    pub bytes_written: [usize; 2],
}

#[derive(Default)]
struct Inner {
    now: Moment,
    counts: Counts,
    moments: Option<Vec<Moment>>,
    full_from: Option<usize>,
    failing_sync: Option<(usize, Fate)>,
    unreadable: Vec<(Part, u64)>,
}

#[derive(Clone, Default)]
struct File {
    /// What reads see.
    cached: Image,
    durable: Image,
    unsynced: Vec<(usize, Arc<[u8]>)>,
}

/// Clones share their pages.
#[derive(Clone, Default)]
struct Image {
    pages: Arc<Vec<Arc<[u8; PAGE]>>>,
    len: usize,
}

impl FakeDisk {
    /// A disk with an empty store, in which unwritten space reads as `unwritten`.
    pub fn formatted(unwritten: NodeId) -> FakeDisk {
        let disk = FakeDisk::default();
        Store::format(&disk, ChunkGrid::default(), unwritten).unwrap();
        disk
    }

    /// A disk with the files of the store in `folder`.
    pub fn of_folder(folder: impl AsRef<std::path::Path>) -> FakeDisk {
        let disk = FakeDisk::default();
        for part in [Part::Index, Part::Leaves] {
            let bytes = std::fs::read(folder.as_ref().join(part.file_name())).unwrap();
            disk.write(part, 0, &bytes).and_then(|()| disk.sync(part)).unwrap();
        }
        disk
    }

    pub fn open(&self, options: &WorldOptions) -> Result<World, Error> {
        options.open_disk(Arc::new(self.clone()))
    }

    pub fn counts(&self) -> Counts {
        self.0.lock().counts
    }

    pub fn lens(&self) -> [usize; 2] {
        self.0.lock().now.0.each_ref().map(|file| file.cached.len)
    }

    pub fn now(&self) -> Moment {
        self.0.lock().now.clone()
    }

    /// The moment after each write and sync since the last call. The first call starts recording.
    pub fn moments(&self) -> Vec<Moment> {
        self.0.lock().moments.replace(Vec::new()).unwrap_or_default()
    }

    /// Lets `writes` more writes through. The rest stop halfway, until [`FakeDisk::make_room`].
    pub fn fill_after(&self, writes: usize) {
        let mut disk = self.0.lock();
        disk.full_from = Some(disk.counts.writes + writes);
    }

    pub fn make_room(&self) {
        self.0.lock().full_from = None;
    }

    /// Lets `syncs` more syncs through and fails the next, whose writes meet `fate`.
    pub fn fail_sync_after(&self, syncs: usize, fate: Fate) {
        let mut disk = self.0.lock();
        disk.failing_sync = Some((disk.counts.syncs + syncs, fate));
    }

    /// Fails every read of a page until it is written again, as a bad sector does.
    pub fn spoil(&self, part: Part, page: u64) {
        self.0.lock().unreadable.push((part, page));
    }

    pub fn flip_bit(&self, part: Part, bit: usize) {
        let file = &mut self.0.lock().now.0[part as usize];
        let mut byte = [0];
        file.cached.read(bit / 8, &mut byte);
        for image in [&mut file.cached, &mut file.durable] {
            image.write(bit / 8, &[byte[0] ^ 1 << (bit % 8)]);
        }
    }
}

impl Moment {
    /// The disk as it comes back if the power fails now.
    pub fn power_cut(&self, fate: Fate) -> FakeDisk {
        let mut moment = self.clone();
        for file in &mut moment.0 {
            file.settle(fate);
            file.cached = file.durable.clone();
        }
        moment.killed()
    }

    /// The disk if only the process dies now: what is not synced is readable, and still at risk.
    pub fn killed(&self) -> FakeDisk {
        FakeDisk(Arc::new(Mutex::new(Inner { now: self.clone(), ..Inner::default() })))
    }

    /// Whether every fate comes to the same.
    pub fn is_synced(&self) -> bool {
        self.0.iter().all(|file| file.unsynced.is_empty())
    }
}

impl File {
    fn settle(&mut self, fate: Fate) {
        let mut rng = Rng(if let Fate::Torn(seed) | Fate::Mixed(seed) = fate { seed } else { 0 });
        for (offset, bytes) in std::mem::take(&mut self.unsynced) {
            let fates = [Fate::Kept, Fate::Dropped, Fate::Torn(0)];
            match if let Fate::Mixed(_) = fate { rng.pick(&fates) } else { fate } {
                Fate::Kept => self.durable.write(offset, &bytes),
                Fate::Dropped => {}
                _ => self.durable.tear(offset, &bytes, &mut rng),
            }
        }
    }
}

impl Image {
    fn read(&self, mut offset: usize, mut buffer: &mut [u8]) {
        while !buffer.is_empty() {
            let page = &self.pages[offset / PAGE][offset % PAGE..];
            let part = buffer.split_off_mut(..page.len().min(buffer.len())).unwrap();
            part.copy_from_slice(&page[..part.len()]);
            offset += part.len();
        }
    }

    fn write(&mut self, mut offset: usize, mut bytes: &[u8]) {
        self.len = self.len.max(offset + bytes.len());
        let pages = Arc::make_mut(&mut self.pages);
        if pages.len() < self.len.div_ceil(PAGE) {
            pages.resize(self.len.div_ceil(PAGE), Arc::new([0; PAGE]));
        }
        while !bytes.is_empty() {
            let page = &mut Arc::make_mut(&mut pages[offset / PAGE])[offset % PAGE..];
            let part = bytes.split_off(..page.len().min(bytes.len())).unwrap();
            page[..part.len()].copy_from_slice(part);
            offset += part.len();
        }
    }

    fn tear(&mut self, offset: usize, bytes: &[u8], rng: &mut Rng) {
        let cut = rng.below(bytes.len().max(1));
        match rng.below(4) {
            0 => self.write(offset, &bytes[..cut]),
            1 => self.write(offset + cut, &bytes[cut..]),
            2 => {
                for (i, sector) in bytes.chunks(SECTOR).enumerate().filter(|_| rng.one_in(2)) {
                    self.write(offset + i * SECTOR, sector);
                }
            }
            _ => {
                self.write(offset, bytes);
                self.write((offset + cut) / PAGE * PAGE, &[rng.bits() as u8; PAGE]);
            }
        }
    }
}

impl Inner {
    fn record(&mut self) {
        if let Some(moments) = &mut self.moments {
            moments.push(self.now.clone());
        }
    }
}

fn pages(offset: u64, len: usize) -> std::ops::Range<u64> {
    offset / PAGE as u64..(offset + len as u64).div_ceil(PAGE as u64)
}

impl Disk for FakeDisk {
    fn len(&self, part: Part) -> io::Result<u64> {
        Ok(self.lens()[part as usize] as u64)
    }

    fn read(&self, part: Part, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let mut disk = self.0.lock();
        disk.counts.bytes_read[part as usize] += buffer.len();
        let image = &disk.now.0[part as usize].cached;
        if offset.saturating_add(buffer.len() as u64) > image.len as u64 {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        if pages(offset, buffer.len()).any(|page| disk.unreadable.contains(&(part, page))) {
            return Err(io::Error::other("bad sector"));
        }
        image.read(offset as usize, buffer);
        Ok(())
    }

    fn write(&self, part: Part, offset: u64, bytes: &[u8]) -> io::Result<()> {
        let mut disk = self.0.lock();
        let full = disk.full_from.is_some_and(|from| disk.counts.writes >= from);
        let bytes = if full { &bytes[..bytes.len() / 2] } else { bytes };
        disk.counts.writes += 1;
        disk.counts.bytes_written[part as usize] += bytes.len();
        disk.unreadable.retain(|bad| bad.0 != part || !pages(offset, bytes.len()).contains(&bad.1));
        let file = &mut disk.now.0[part as usize];
        file.cached.write(offset as usize, bytes);
        file.unsynced.push((offset as usize, bytes.into()));
        disk.record();
        if full { Err(ErrorKind::StorageFull.into()) } else { Ok(()) }
    }

    /// It is durable at once, which is the harsher of its two fates.
    fn cut(&self, part: Part, len: u64) -> io::Result<()> {
        let mut disk = self.0.lock();
        let file = &mut disk.now.0[part as usize];
        for image in [&mut file.cached, &mut file.durable] {
            let cut_off = image.len.saturating_sub(len as usize);
            image.write(image.len - cut_off, &vec![0; cut_off]);
            image.len -= cut_off;
        }
        disk.record();
        Ok(())
    }

    fn sync(&self, part: Part) -> io::Result<()> {
        let mut disk = self.0.lock();
        let failure = disk.failing_sync.filter(|(number, _)| *number == disk.counts.syncs);
        disk.counts.syncs += 1;
        disk.now.0[part as usize].settle(failure.map_or(Fate::Kept, |(_, fate)| fate));
        disk.record();
        if failure.is_some() { Err(io::Error::other("the sync failed")) } else { Ok(()) }
    }
}
