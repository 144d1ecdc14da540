//! Status codes, the last error's message, and the guard that stops panics.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use voxherd::{Error, NameError, StoreError};

/// How a call ended. Errors are negative, and later releases may add some.
pub type VoxherdStatus = i32;

/// Done.
pub const VOXHERD_OK: VoxherdStatus = 0;
/// No error, but there is no such thing: no event, label, player, pin, worker, job or command.
pub const VOXHERD_NONE: VoxherdStatus = 1;
/// A pointer is NULL.
pub const VOXHERD_ERROR_NULL: VoxherdStatus = -1;
/// A string is not UTF-8.
pub const VOXHERD_ERROR_UTF8: VoxherdStatus = -2;
/// An array has too few items, or a struct's `size` is wrong.
pub const VOXHERD_ERROR_SIZE: VoxherdStatus = -3;
/// A value is not allowed: an option, tier, position, node id or tag, or time going back.
pub const VOXHERD_ERROR_ARGUMENT: VoxherdStatus = -4;
/// Rules or node definitions have a mistake, or a parameter is not declared.
pub const VOXHERD_ERROR_RULES: VoxherdStatus = -5;
/// A limit is reached, such as that of 65,536 node names.
pub const VOXHERD_ERROR_LIMIT: VoxherdStatus = -6;
/// The store cannot be opened, read or written.
pub const VOXHERD_ERROR_STORE: VoxherdStatus = -7;
/// The store is open elsewhere.
pub const VOXHERD_ERROR_LOCKED: VoxherdStatus = -8;
/// The disk is full. Workers pause until a commit succeeds.
pub const VOXHERD_ERROR_DISK_FULL: VoxherdStatus = -9;
/// A part of the store is damaged.
pub const VOXHERD_ERROR_DAMAGED: VoxherdStatus = -10;
/// The system refused something, such as a thread.
pub const VOXHERD_ERROR_SYSTEM: VoxherdStatus = -11;
/// A bug in voxherd. The engine refuses every further call but `voxherd_close`.
pub const VOXHERD_ERROR_PANIC: VoxherdStatus = -12;

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// The message of this thread's last error, or "". It is valid until this thread's next error.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_last_error() -> *const c_char {
    LAST_ERROR.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// The library's version, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Any status but `VOXHERD_OK`.
pub enum Failure {
    None,
    Error(VoxherdStatus, String),
}

pub type Outcome<T = ()> = Result<T, Failure>;

pub fn found(is_found: bool) -> Outcome {
    is_found.then_some(()).ok_or(Failure::None)
}

pub fn bad_argument(message: impl Into<String>) -> Failure {
    Failure::Error(VOXHERD_ERROR_ARGUMENT, message.into())
}

impl<E: Into<Error>> From<E> for Failure {
    fn from(error: E) -> Failure {
        let error = error.into();
        let status = match &error {
            Error::Rules(_) | Error::Tie { .. } => VOXHERD_ERROR_RULES,
            Error::Name(NameError::TableFull(_) | NameError::TooManyBytes) | Error::Volume(_) => {
                VOXHERD_ERROR_LIMIT
            }
            Error::Store(StoreError::Locked(_)) => VOXHERD_ERROR_LOCKED,
            Error::Store(StoreError::DiskFull { .. }) => VOXHERD_ERROR_DISK_FULL,
            Error::Damage(_) | Error::Store(StoreError::DamagedIndex { .. }) => {
                VOXHERD_ERROR_DAMAGED
            }
            Error::Store(_) | Error::ChunkSizeMismatch { .. } => VOXHERD_ERROR_STORE,
            Error::Threads(_) | Error::Simd(_) => VOXHERD_ERROR_SYSTEM,
            _ => VOXHERD_ERROR_ARGUMENT,
        };
        Failure::Error(status, error.to_string())
    }
}

/// Runs a call's body, and turns its outcome or its panic into a status.
pub fn guard(body: impl FnOnce() -> Outcome) -> VoxherdStatus {
    let outcome = catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<&str>().copied();
        let text = text.or(panic.downcast_ref::<String>().map(String::as_str));
        let message = format!("voxherd panicked: {}", text.unwrap_or("no message"));
        Err(Failure::Error(VOXHERD_ERROR_PANIC, message))
    });
    match outcome {
        Ok(()) => VOXHERD_OK,
        Err(Failure::None) => VOXHERD_NONE,
        Err(Failure::Error(status, message)) => {
            let message = CString::new(message.replace('\0', "\\0")).unwrap_or_default();
            // A thread that is ending has nowhere to keep it.
            let _ = LAST_ERROR.try_with(|last| last.replace(message));
            status
        }
    }
}
