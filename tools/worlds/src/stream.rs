//! The shape of every job: a reader, rayon and a writer, joined by bounded channels.

use std::thread;

use crossbeam::channel::bounded;

use crate::{Job, JobError};

impl Job {
    /// Enough small items in flight to keep every thread busy while the two ends wait for a disk.
    pub fn depth(&self) -> usize {
        4 * self.threads() + 4
    }

    /// Takes items from `read` on a thread of its own, runs `work` on each in the pool, and gives
    /// the results to `write` on this thread, in the order of reading.
    ///
    /// At most `depth + 2` items exist at once. The first error ends it, as does `write` returning
    /// `false`.
    pub fn stream<I: Send, O: Send>(
        &self,
        depth: usize,
        mut read: impl FnMut() -> Result<Option<I>, JobError> + Send,
        work: impl Fn(I) -> Result<O, JobError> + Sync,
        mut write: impl FnMut(O) -> Result<bool, JobError>,
    ) -> Result<(), JobError> {
        let work = &work;
        self.pool.in_place_scope(|pool| {
            thread::scope(|threads| {
                // Each item has a channel for its result, and those queue up in order.
                let (queue, in_order) = bounded(depth);
                let reader = threads.spawn(move || {
                    while let Some(item) = self.check_cancel().and_then(|()| read())? {
                        let (done, result) = bounded(1);
                        // A failed send means that the writer has stopped, and it knows why.
                        pool.spawn(move |_| drop(done.send(work(item))));
                        if queue.send(result).is_err() {
                            break;
                        }
                    }
                    Ok(())
                });
                // A result is missing only after a panic, which the pool's scope passes on.
                for result in in_order.into_iter().map_while(|result| result.recv().ok()) {
                    if !write(result?)? {
                        break;
                    }
                }
                reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
        })
    }
}
