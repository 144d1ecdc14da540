//! Sends a file's changes to the disk while the job still computes.
//!
//! The syncs that make it durable still happen, in their order; they only find little left to do.
//! The system may write any page early, so doing it on purpose changes nothing about a crash.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, SyncSender};
use std::thread::{self, JoinHandle};

/// How much is written between syncs, if the disk keeps up.
pub(crate) const STEP_BYTES: usize = 2 << 20;

/// For a database, it must outlive the connection: closing any handle of the file drops this
/// process's locks on it.
pub(crate) struct WriteBack {
    file: Arc<File>,
    /// Files that are synced first, if they exist. None is ever locked.
    logs: Vec<PathBuf>,
    unsynced: usize,
    /// Started by the first full step, so a small change costs no thread.
    thread: Option<(SyncSender<()>, JoinHandle<io::Result<()>>)>,
}

impl WriteBack {
    pub(crate) fn new(path: &Path, logs: Vec<PathBuf>) -> io::Result<WriteBack> {
        Ok(WriteBack { file: Arc::new(open(path)?), logs, unsynced: 0, thread: None })
    }

    /// Never waits.
    pub(crate) fn wrote(&mut self, bytes: usize) {
        self.unsynced += bytes;
        if self.unsynced < STEP_BYTES {
            return;
        }
        self.unsynced = 0;
        if self.thread.is_none() {
            let file = Arc::clone(&self.file);
            let logs = self.logs.clone();
            let (wake, steps) = mpsc::sync_channel(1);
            let sync = move || {
                steps.iter().try_for_each(|()| {
                    logs.iter().flat_map(|log| open(log)).try_for_each(|log| log.sync_data())?;
                    file.sync_data()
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

    #[cfg(test)]
    pub(crate) fn has_begun(&self) -> bool {
        self.thread.is_some()
    }

    /// Waits for the last sync. A failure must fail the job: some systems report a lost write only
    /// once, so the last sync might never hear of it.
    pub(crate) fn finish(&mut self) -> io::Result<()> {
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
    #[test]
    #[cfg(target_os = "linux")]
    fn a_failed_sync_is_reported() {
        use super::*;
        // Linux refuses to sync this device.
        let mut write_back = WriteBack::new(Path::new("/dev/null"), Vec::new()).unwrap();
        write_back.wrote(STEP_BYTES);
        assert!(write_back.finish().is_err());
    }
}
