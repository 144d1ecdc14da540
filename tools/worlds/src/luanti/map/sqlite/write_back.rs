//! Sends a map's changes to the disk while the job still computes.
//!
//! SQLite syncs when its cache is full and when it commits, and everything waits for that. Those
//! syncs still happen, in SQLite's order; they only find little left to do. The system may write
//! any page early, so doing it on purpose changes nothing about a crash.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, SyncSender};
use std::thread::{self, JoinHandle};

use super::open::sibling;

/// How much is written between syncs, if the disk keeps up.
const STEP_BYTES: usize = 2 << 20;

/// Must outlive the connection: closing any handle of a database drops this process's locks on it.
pub(super) struct WriteBack {
    map: Arc<File>,
    /// The journal and the WAL, of which one exists. Neither is ever locked.
    logs: [PathBuf; 2],
    unsynced: usize,
    /// Started by the first full step, so a small change costs no thread.
    thread: Option<(SyncSender<()>, JoinHandle<io::Result<()>>)>,
}

impl WriteBack {
    pub(super) fn new(path: &Path) -> io::Result<WriteBack> {
        let logs = ["-journal", "-wal"].map(|suffix| sibling(path, suffix));
        Ok(WriteBack { map: Arc::new(open(path)?), logs, unsynced: 0, thread: None })
    }

    /// Never waits.
    pub(super) fn wrote(&mut self, bytes: usize) {
        self.unsynced += bytes;
        if self.unsynced < STEP_BYTES {
            return;
        }
        self.unsynced = 0;
        if self.thread.is_none() {
            let (map, logs) = (Arc::clone(&self.map), self.logs.clone());
            let (wake, steps) = mpsc::sync_channel(1);
            let sync = move || {
                steps.iter().try_for_each(|()| {
                    logs.iter().flat_map(|log| open(log)).try_for_each(|log| log.sync_data())?;
                    map.sync_data()
                })
            };
            // Without the thread the job is only slower.
            self.thread = thread::Builder::new().spawn(sync).ok().map(|thread| (wake, thread));
        }
        if let Some((wake, _)) = &self.thread {
            // Either a sync is due already, or one failed and `finish` will say so.
            let _ = wake.try_send(());
        }
    }

    /// Waits for the last sync. A failure must fail the job: some systems report a lost write only
    /// once, so SQLite might never hear of it.
    pub(super) fn finish(&mut self) -> io::Result<()> {
        let Some((wake, thread)) = self.thread.take() else {
            return Ok(());
        };
        drop(wake);
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

fn open(path: &Path) -> io::Result<File> {
    File::options().write(true).open(path)
}

#[cfg(test)]
mod tests {
    use voxherd_storage::MapblockPos;

    use super::*;
    use crate::database::Layout;
    use crate::luanti::{Scan, SqliteMap};

    #[test]
    fn a_map_that_was_synced_early_still_commits_or_rolls_back_whole() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("map.sqlite");
        let positions = || (0..24).map(|x| MapblockPos { x, y: 0, z: 0 });
        let mut map = SqliteMap::create(&path, Layout::Pos).unwrap();
        positions().for_each(|pos| map.insert(pos, &vec![0; STEP_BYTES / 2]).unwrap());
        map.commit().unwrap();

        for (byte, commits, expected) in [(1, false, 0), (2, true, 2)] {
            let mut map = SqliteMap::open_to_write(&path).unwrap();
            positions().for_each(|pos| map.update(pos, &vec![byte; STEP_BYTES / 2]).unwrap());
            let write_back = map.write_back.as_mut().unwrap();
            assert!(write_back.thread.is_some());
            write_back.finish().unwrap();
            #[cfg(target_os = "linux")]
            {
                let inode = std::os::unix::fs::MetadataExt::ino(&path.metadata().unwrap());
                let locks = std::fs::read_to_string("/proc/locks").unwrap();
                assert!(locks.contains(&format!(":{inode} ")), "the map lost its lock");
            }
            if commits {
                map.commit().unwrap()
            } else {
                drop(map)
            }

            let (map, mut scan) = (SqliteMap::open(&path).unwrap(), Scan::new(None));
            let rows = std::iter::from_fn(|| map.next_rows(&mut scan).unwrap()).flatten();
            let expected = Ok(vec![expected; STEP_BYTES / 2]);
            assert_eq!(rows.filter(|row| row.blob == expected).count(), 24);
            assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
        }
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_failed_sync_is_reported() {
        // Linux refuses to sync this device.
        let mut write_back = WriteBack::new(Path::new("/dev/null")).unwrap();
        write_back.wrote(STEP_BYTES);
        assert!(write_back.finish().is_err());
    }
}
