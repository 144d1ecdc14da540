//! Turns signals into errors, so that a job undoes its work before the process ends.
//!
//! A job that waits for a silent database or a full pipe never sees that. A second signal therefore
//! ends the process, which is as safe as `kill -9`.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;
use voxherd_worlds::platform;

/// Makes Ctrl-C and its kin set `cancel`.
pub(crate) fn cancel_on_signals(cancel: &Arc<AtomicBool>) -> io::Result<()> {
    let signals = Vec::from_iter([SIGINT, SIGTERM].into_iter().chain(hangup()));
    end_at_second_signal(&signals, cancel)?;
    for signal in signals {
        flag::register(signal, Arc::clone(cancel))?;
    }
    // Without a handler, a file size limit kills the process; with one, the write fails.
    if let Some(signal) = platform::file_size_signal() {
        flag::register(signal, Arc::default())?;
    }
    Ok(())
}

/// SIGHUP, if it is known not to be ignored: `nohup` must keep working.
fn hangup() -> Option<i32> {
    #[cfg(unix)]
    return (platform::ignores_hangup() == Some(false)).then_some(signal_hook::consts::SIGHUP);
    #[cfg(not(unix))]
    None
}

#[cfg(unix)]
fn end_at_second_signal(signals: &[i32], _: &Arc<AtomicBool>) -> io::Result<()> {
    use std::thread;
    use std::time::Duration;

    use signal_hook::iterator::Signals;
    use signal_hook::low_level::emulate_default_handler;

    /// `timeout` and `sudo` deliver one signal twice within this time.
    const ECHO: Duration = Duration::from_millis(50);
    /// Most jobs have undone their work by then, so a hasty second Ctrl-C leaves no journal.
    const GRACE: Duration = Duration::from_secs(1);

    let mut signals = Signals::new(signals)?;
    let watch = move || {
        signals.forever().next();
        thread::sleep(ECHO);
        signals.pending().for_each(drop);
        // A terminal that closes may send several SIGHUPs, and none of them means haste.
        if let Some(second) = signals.forever().find(|signal| [SIGINT, SIGTERM].contains(signal)) {
            thread::sleep(GRACE);
            let _ = emulate_default_handler(second);
        }
    };
    thread::Builder::new().stack_size(64 << 10).spawn(watch).map(drop)
}

/// Must come before the handlers that set `cancel`, since they run in that order.
#[cfg(not(unix))]
fn end_at_second_signal(signals: &[i32], cancel: &Arc<AtomicBool>) -> io::Result<()> {
    let end_at = |&signal| flag::register_conditional_default(signal, Arc::clone(cancel)).map(drop);
    signals.iter().try_for_each(end_at)
}
