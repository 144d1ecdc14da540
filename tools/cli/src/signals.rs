//! Turns signals into errors, so that a job undoes its work before the process ends.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;
use voxherd_storage::platform;

/// Makes Ctrl-C and its kin set `cancel`.
pub(crate) fn cancel_on_signals(cancel: &Arc<AtomicBool>) -> io::Result<()> {
    for signal in [SIGINT, SIGTERM] {
        flag::register(signal, Arc::clone(cancel))?;
    }
    // Without a handler, a file size limit kills the process; with one, the write fails. SIGHUP is
    // left alone, so that `nohup` works.
    if let Some(signal) = platform::file_size_signal() {
        flag::register(signal, Arc::default())?;
    }
    Ok(())
}
