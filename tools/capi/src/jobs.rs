//! Rules that run once over a box, and undoing them.

use std::mem::MaybeUninit;

use voxherd::{Job, JobId, JobState, Rules};

use crate::engine::{VoxherdEngine, with};
use crate::options::flag;
use crate::pointers::{VoxherdString, growing_in, growing_out, required, size};
use crate::status::{Failure, VoxherdStatus, found};
use crate::types::{VoxherdBox, VoxherdBytes};

/// How far a job is. From `VOXHERD_JOB_DONE` on, it has ended.
pub type VoxherdJobState = u32;

/// It has not begun.
pub const VOXHERD_JOB_WAITING: VoxherdJobState = 0;
/// It has begun.
pub const VOXHERD_JOB_RUNNING: VoxherdJobState = 1;
/// All of it is published.
pub const VOXHERD_JOB_DONE: VoxherdJobState = 2;
/// It was cancelled. What was published stays.
pub const VOXHERD_JOB_CANCELLED: VoxherdJobState = 3;
/// It met an error. What was published stays.
pub const VOXHERD_JOB_FAILED: VoxherdJobState = 4;

/// Rules to run once over a box.
#[repr(C)]
pub struct VoxherdJob {
    pub size: u32,
    /// 1 keeps nothing to undo it with.
    pub no_undo: u32,
    /// The text of a rule file.
    pub rules: VoxherdString,
    pub cells: VoxherdBox,
    /// Seeds the chance rolls. With 0, each job rolls differently.
    pub seed: u64,
}

/// What a job has published so far.
#[repr(C)]
pub struct VoxherdJobStatus {
    pub size: u32,
    pub state: VoxherdJobState,
    /// The steps that are done, of `total`.
    pub done: u64,
    pub total: u64,
    pub cells_changed: u64,
    /// The cells that it left because something else had changed them since; for an undo, also
    /// those that are protected.
    pub cells_kept: u64,
    /// The chunks of its box that the world does not hold, and that it skipped.
    pub chunks_missing: u64,
    /// 1 if all that it changed is on record for `voxherd_undo_job`.
    pub can_undo: u64,
    /// Why it failed, or "".
    pub error: VoxherdBytes,
}

/// Queues a job. From the next tick on it runs on the engine's threads, and is published a few whole
/// chunks at a time, whether a player is near or not. No id is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn voxherd_start_job(
    engine: Option<&mut VoxherdEngine>,
    job: *const VoxherdJob,
    id: Option<&mut MaybeUninit<u64>>,
) -> VoxherdStatus {
    with(engine, |handle| {
        // SAFETY: the header's contract, and the struct is its size, integers and a raw pointer.
        let given = unsafe { growing_in(job, "job") }?;
        let out = required(id, "id")?;
        let job = Job::new(Rules::parse(given.rules.get("rules")?)?, given.cells.checked()?);
        let job = job.keep_undo(!flag("no_undo", given.no_undo)?);
        let job = if given.seed == 0 { job } else { job.seed(given.seed) };
        out.write(handle.engine.start_job(job)?.0);
        Ok(())
    })
}

/// A job's status, or `VOXHERD_NONE`. The last 1,024 that have ended are remembered.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn voxherd_job(
    engine: Option<&mut VoxherdEngine>,
    id: u64,
    status: *mut VoxherdJobStatus,
) -> VoxherdStatus {
    with(engine, |handle| {
        // SAFETY: the header's contract, and the struct starts with its size.
        let out = unsafe { growing_out(status, "status") }?;
        let status = handle.engine.job(JobId(id)).ok_or(Failure::None)?;
        out.write(VoxherdJobStatus {
            size: size::<VoxherdJobStatus>(),
            state: match status.state {
                JobState::Waiting => VOXHERD_JOB_WAITING,
                JobState::Running => VOXHERD_JOB_RUNNING,
                JobState::Done => VOXHERD_JOB_DONE,
                JobState::Cancelled => VOXHERD_JOB_CANCELLED,
                _ => VOXHERD_JOB_FAILED,
            },
            done: status.done,
            total: status.total,
            cells_changed: status.cells_changed,
            cells_kept: status.cells_kept,
            chunks_missing: status.chunks_missing,
            can_undo: status.can_undo.into(),
            error: handle.lend(status.error.unwrap_or_default()),
        });
        Ok(())
    })
}

/// Stops a job, or returns `VOXHERD_NONE` if it has ended. From now on it changes nothing; each of
/// its chunks is done, or untouched.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_cancel_job(engine: Option<&mut VoxherdEngine>, id: u64) -> VoxherdStatus {
    with(engine, |handle| found(handle.engine.cancel_job(JobId(id))))
}

/// Queues a job that takes back one that has ended. It leaves each cell that has changed since.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_undo_job(
    engine: Option<&mut VoxherdEngine>,
    id: u64,
    undo_id: Option<&mut MaybeUninit<u64>>,
) -> VoxherdStatus {
    with(engine, |handle| {
        let out = required(undo_id, "undo_id")?;
        out.write(handle.engine.undo_job(JobId(id))?.0);
        Ok(())
    })
}

/// Cancels a job and frees what was kept to undo it, or returns `VOXHERD_NONE`.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_forget_job(engine: Option<&mut VoxherdEngine>, id: u64) -> VoxherdStatus {
    with(engine, |handle| found(handle.engine.forget_job(JobId(id))))
}
