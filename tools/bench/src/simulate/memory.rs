//! The system keeps no peak of the heap, so a thread samples it.

use std::thread::{self, JoinHandle};
use std::time::Duration;

use crossbeam::channel::{RecvTimeoutError, Sender, bounded};
use voxherd_worlds::platform::heap_memory;

const PERIOD: Duration = Duration::from_millis(20);

/// Its thread ends when it is dropped.
pub(super) struct HeapWatch {
    running: Sender<()>,
    thread: Option<JoinHandle<Option<u64>>>,
}

impl HeapWatch {
    pub(super) fn start() -> HeapWatch {
        let (running, stopped) = bounded(0);
        let sample = move || {
            let mut peak = heap_memory();
            while stopped.recv_timeout(PERIOD) == Err(RecvTimeoutError::Timeout) {
                peak = peak.max(heap_memory());
            }
            peak.max(heap_memory())
        };
        HeapWatch { running, thread: thread::Builder::new().spawn(sample).ok() }
    }

    /// The greatest sample, in bytes.
    pub(super) fn stop(self) -> Option<u64> {
        drop(self.running);
        self.thread?.join().ok()?
    }
}
