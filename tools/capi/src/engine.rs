//! The handle, and its life: open, tick, drain, commit, close.

use std::mem::MaybeUninit;

use voxherd::{Due, Engine, GameTime};

use crate::attachments::Listed;
use crate::events::Events;
use crate::lending::VoxherdEdit;
use crate::options::{FIRST_SIZE, VoxherdOptions, flag};
use crate::pointers::{VoxherdString, grown_in, required};
use crate::status::{Failure, Outcome, VOXHERD_ERROR_PANIC, VoxherdStatus, guard};
use crate::types::VoxherdBytes;

/// A world, and the engine that runs workers on it.
pub struct VoxherdEngine {
    /// The engine itself.
    pub engine: Engine,
    pub(crate) events: Events,
    /// What `voxherd_next_due` gave last, until it is handed over.
    pub(crate) due: Option<Due>,
    /// The lists that were lent last.
    pub(crate) edits: Vec<VoxherdEdit>,
    pub(crate) attachments: Listed,
    /// What the last `VoxherdBytes` points to.
    lent: Vec<u8>,
    /// Set during a call, so that it stays set after a panic.
    poisoned: bool,
}

impl VoxherdEngine {
    fn new(engine: Engine, events: Events) -> VoxherdEngine {
        let (due, edits, attachments, lent) = Default::default();
        VoxherdEngine { engine, events, due, edits, attachments, lent, poisoned: false }
    }

    /// Keeps bytes for the caller, until the next are lent.
    pub fn lend(&mut self, bytes: impl Into<Vec<u8>>) -> VoxherdBytes {
        self.lent = bytes.into();
        self.lent.push(0);
        VoxherdBytes { data: self.lent.as_ptr().cast(), length: self.lent.len() - 1 }
    }
}

/// Runs the body of a call on an engine.
pub fn with(
    engine: Option<&mut VoxherdEngine>,
    body: impl FnOnce(&mut VoxherdEngine) -> Outcome,
) -> VoxherdStatus {
    guard(|| {
        let handle = required(engine, "engine")?;
        if std::mem::replace(&mut handle.poisoned, true) {
            let message = "an earlier call on this engine panicked; close it";
            return Err(Failure::Error(VOXHERD_ERROR_PANIC, message.into()));
        }
        let outcome = body(handle);
        handle.poisoned = false;
        outcome
    })
}

/// Opens or makes the store in the folder `store`, or with NULL a world with no files, and starts
/// the engine's threads. `options` may be NULL for the defaults. After an error `*engine` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn voxherd_open(
    store: VoxherdString,
    options: *const VoxherdOptions,
    engine: Option<&mut MaybeUninit<Option<Box<VoxherdEngine>>>>,
) -> VoxherdStatus {
    guard(|| {
        let out = required(engine, "engine")?.write(None);
        let options = match options.is_null() {
            true => VoxherdOptions::default(),
            // SAFETY: the header's contract, and the struct is its size and then integers.
            false => unsafe { grown_in(options, FIRST_SIZE, "options") }?,
        };
        let (world, setup) = (options.world()?, options.engine()?);
        let keeps_details = flag("change_details", options.change_details)?;
        let world = match store.optional("store")? {
            Some(folder) => world.open(folder)?,
            None => world.in_memory()?,
        };
        let mut engine = setup.start(world)?;
        let events = Events::listen(&mut engine, options.ignored_causes, keeps_details);
        *out = Some(Box::new(VoxherdEngine::new(engine, events)));
        Ok(())
    })
}

/// Ends the engine's threads, discards what is not committed, and frees it. NULL is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_close(engine: Option<Box<VoxherdEngine>>) {
    guard(|| {
        drop(engine);
        Ok(())
    });
}

/// One frame's work, which never waits for workers or the disk. Time going back is an error, and
/// then nothing is done. Any other error is of earlier work, and the tick was done all the same.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_tick(engine: Option<&mut VoxherdEngine>, time_ms: u64) -> VoxherdStatus {
    with(engine, |handle| Ok(handle.engine.tick(GameTime::from_millis(time_ms))?))
}

/// Waits until all that was due at the last tick is done and visible.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_drain(engine: Option<&mut VoxherdEngine>) -> VoxherdStatus {
    with(engine, |handle| Ok(handle.engine.drain()?))
}

/// Makes all that is visible durable, and returns when it is. With no files it does nothing.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_commit(engine: Option<&mut VoxherdEngine>) -> VoxherdStatus {
    with(engine, |handle| Ok(handle.engine.commit()?))
}

#[cfg(test)]
mod tests {
    use std::ffi::CStr;

    use super::*;
    use crate::status::{VOXHERD_OK, voxherd_last_error};

    #[test]
    fn a_panic_becomes_an_error_and_poisons_the_engine() {
        let options = VoxherdOptions::default();
        let (Ok(world), Ok(setup)) = (options.world(), options.engine()) else { panic!() };
        let mut engine = setup.start(world.in_memory().unwrap()).unwrap();
        let events = Events::listen(&mut engine, 0, false);
        let mut handle = VoxherdEngine::new(engine, events);
        assert_eq!(voxherd_tick(Some(&mut handle), 1), VOXHERD_OK);

        assert_eq!(with(Some(&mut handle), |_| panic!("a\0b")), VOXHERD_ERROR_PANIC);
        // SAFETY: the message ends in a NUL, and no error comes before it is compared.
        assert_eq!(unsafe { CStr::from_ptr(voxherd_last_error()) }, c"voxherd panicked: a\\0b");
        assert_eq!(voxherd_tick(Some(&mut handle), 2), VOXHERD_ERROR_PANIC);
        voxherd_close(Some(Box::new(handle)));
    }
}
