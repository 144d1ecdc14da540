//! Stops a long call into a database from another thread.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

/// Says whether to go on.
pub type Proceed<'a> = &'a (dyn Fn() -> bool + Sync);

/// Runs `work`, and calls `stop` again and again once `proceed` says no.
pub(super) fn watched<T>(
    proceed: Proceed<'_>,
    stop: impl Fn() + Send,
    work: impl FnOnce() -> T,
) -> T {
    thread::scope(|threads| {
        let (_working, ended) = mpsc::channel::<()>();
        threads.spawn(move || {
            while ended.recv_timeout(Duration::from_millis(50)) == Err(RecvTimeoutError::Timeout) {
                if !proceed() {
                    stop();
                }
            }
        });
        work()
    })
}
