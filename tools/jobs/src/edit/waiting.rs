//! Keeps changed records out of the world until no window needs the old ones.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::rc::Rc;

use voxherd_worlds::log::{LogError, LogReader, LogWriter, Seal, Update};
use voxherd_worlds::{Context, JobError};

use super::plan::Turn;

/// A queue, in memory up to a budget and beyond it in files that have no name, so that nothing is
/// left behind however the job ends.
pub(super) struct Waiting {
    waiting: VecDeque<(Turn, Held)>,
    memory_left: usize,
    disk_bytes: u64,
    folder: PathBuf,
    /// Grows until it is first read from, and goes with its last entry. So there are at most two,
    /// and the disk holds about twice what waits, and not all that the job changes.
    growing: Option<Rc<File>>,
}

enum Held {
    InMemory(Vec<Update>),
    /// A change log at `offset`.
    OnDisk {
        file: Rc<File>,
        offset: u64,
        seal: Seal,
    },
}

fn bytes(updates: &[Update]) -> usize {
    updates.iter().map(|(_, blob)| size_of::<Update>() + blob.capacity()).sum()
}

impl Waiting {
    pub(super) fn new(folder: PathBuf, memory: usize) -> Waiting {
        Waiting {
            waiting: VecDeque::new(),
            memory_left: memory,
            disk_bytes: 0,
            folder,
            growing: None,
        }
    }

    /// The bytes that wait on the disk.
    pub(super) fn bytes(&self) -> u64 {
        self.disk_bytes
    }

    /// Holds `updates` until the window at `last_reader` is read. Calls come in the order of that.
    pub(super) fn push(&mut self, last_reader: Turn, updates: Vec<Update>) -> Result<(), JobError> {
        let held = match self.memory_left.checked_sub(bytes(&updates)) {
            _ if updates.is_empty() => return Ok(()),
            Some(left) => {
                self.memory_left = left;
                Held::InMemory(updates)
            }
            None => self.spill(&updates).context("write a temporary file in", &self.folder)?,
        };
        self.waiting.push_back((last_reader, held));
        Ok(())
    }

    /// Some updates whose readers all come before `turn`, if there are any.
    pub(super) fn pop_before(&mut self, turn: Turn) -> Result<Option<Vec<Update>>, JobError> {
        if self.waiting.front().is_none_or(|(last_reader, _)| *last_reader >= turn) {
            return Ok(None);
        }
        match self.waiting.pop_front().map(|(_, held)| held) {
            Some(Held::InMemory(updates)) => {
                self.memory_left += bytes(&updates);
                Ok(Some(updates))
            }
            Some(Held::OnDisk { file, offset, seal }) => {
                self.disk_bytes -= seal.bytes;
                self.growing.take_if(|growing| Rc::ptr_eq(growing, &file));
                fetch(&file, offset, seal)
                    .map_err(io::Error::other)
                    .map(Some)
                    .context("read a temporary file in", &self.folder)
            }
            None => Ok(None),
        }
    }

    fn spill(&mut self, updates: &[Update]) -> io::Result<Held> {
        let create = || tempfile::tempfile_in(&self.folder).map(Rc::new);
        let file = self.growing.take().map_or_else(create, Ok)?;
        let file = self.growing.insert(file);
        let mut out = BufWriter::new(&**file);
        let offset = out.seek(SeekFrom::End(0))?;
        let mut log = LogWriter::new(out);
        updates.iter().try_for_each(|(pos, blob)| log.append(*pos, blob))?;
        let (mut out, seal) = log.finish();
        out.flush()?;
        self.disk_bytes += seal.bytes;
        Ok(Held::OnDisk { file: Rc::clone(file), offset, seal })
    }
}

fn fetch(file: &File, offset: u64, seal: Seal) -> Result<Vec<Update>, LogError> {
    let mut file = io::BufReader::new(file);
    file.seek(SeekFrom::Start(offset))?;
    let mut log = LogReader::new(file, seal);
    std::iter::from_fn(|| log.next_entry().transpose()).collect()
}

#[cfg(test)]
mod tests {
    use voxherd_storage::MapblockPos;

    use super::*;

    #[test]
    fn updates_come_back_in_order_from_memory_and_disk_and_never_early() {
        let folder = tempfile::tempdir().unwrap();
        let mut queue = Waiting::new(folder.path().to_owned(), 500);
        let updates = |i: i32| vec![(MapblockPos { x: i, y: -i, z: 7 }, vec![i as u8; 100]); 2];
        let mut released = 0;
        for i in 0..20 {
            queue.push([0, 0, i + 5], updates(i)).unwrap();
            while let Some(back) = queue.pop_before([0, 0, i]).unwrap() {
                assert_eq!(back, updates(released));
                released += 1;
            }
            assert_eq!(released, (i - 5).max(0));
        }
        assert!(!files(&queue).is_empty());
        // Windows lists such a file until its process lets go of it, however that ends.
        let _queue = cfg!(unix).then_some(queue);
        assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);
    }

    #[test]
    fn the_disk_holds_at_most_twice_what_waits() {
        let folder = tempfile::tempdir().unwrap();
        let mut queue = Waiting::new(folder.path().to_owned(), 0);
        for i in 0..100 {
            let pos = MapblockPos { x: i, y: 0, z: 0 };
            queue.push([0, 0, i + 5], vec![(pos, vec![0; 84])]).unwrap();
            let sizes = Vec::from_iter(files(&queue).iter().map(|it| it.metadata().unwrap().len()));
            assert!(sizes.len() <= 2 && sizes.iter().sum::<u64>() <= 2 * 7 * 100, "{sizes:?}");
            while queue.pop_before([0, 0, i]).unwrap().is_some() {}
        }
    }

    fn files(queue: &Waiting) -> Vec<&Rc<File>> {
        let mut files = Vec::from_iter(queue.waiting.iter().filter_map(|(_, held)| match held {
            Held::OnDisk { file, .. } => Some(file),
            Held::InMemory(_) => None,
        }));
        files.dedup_by(|a, b| Rc::ptr_eq(a, b));
        files
    }
}
