//! Statistics.

use crate::engine::{VoxherdEngine, with};
use crate::pointers::{growing_out, size};
use crate::status::{Failure, VoxherdStatus};
use crate::types::VoxherdBytes;

/// An engine's state, and its totals since it was opened.
#[repr(C)]
pub struct VoxherdStats {
    pub size: u32,
    /// 1 while workers are paused because the last commit failed.
    pub paused: u32,
    /// The game time. A store that is opened again goes on from that of its last commit.
    pub time_ms: u64,
    pub players: u64,
    /// The chunks that exist and are at least loaded.
    pub tracked_chunks: u64,
    /// The chunks that are due and not yet in a batch.
    pub queue_length: u64,
    pub chunks_visited: u64,
    pub cells_changed: u64,
    /// The times that a worker failed on a chunk.
    pub failures: u64,
    /// The commits that the engine made by itself.
    pub commits: u64,
    pub uncommitted_bytes: u64,
    /// The number of the last purge of labels, which a store keeps; 0 if there was none.
    pub purge_seq: u64,
}

/// One worker's totals, and the real time of a visit over its last 1,024 batches.
#[repr(C)]
pub struct VoxherdWorkerStats {
    pub size: u32,
    /// 1 if the parameters let it run.
    pub enabled: u32,
    pub name: VoxherdBytes,
    pub visits: u64,
    pub cells_changed: u64,
    pub min_ns: u64,
    pub median_ns: u64,
    pub mean_ns: u64,
    pub max_ns: u64,
}

/// The state and the totals now.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn voxherd_stats(
    engine: Option<&mut VoxherdEngine>,
    stats: *mut VoxherdStats,
) -> VoxherdStatus {
    with(engine, |handle| {
        // SAFETY: the header's contract, and the struct starts with its size.
        let out = unsafe { growing_out(stats, "stats") }?;
        let (stats, world) = (handle.engine.stats(), handle.engine.world());
        out.write(VoxherdStats {
            size: size::<VoxherdStats>(),
            paused: stats.paused.into(),
            time_ms: world.time().as_millis(),
            players: stats.players as u64,
            tracked_chunks: stats.tracked_chunks as u64,
            queue_length: stats.queue_length as u64,
            chunks_visited: stats.chunks_visited,
            cells_changed: stats.cells_changed,
            failures: stats.failures,
            commits: stats.commits,
            uncommitted_bytes: world.uncommitted_bytes() as u64,
            purge_seq: world.purge_seq(),
        });
        Ok(())
    })
}

/// The totals of the worker that runs at `index`, from 0, or `VOXHERD_NONE` past the last.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn voxherd_worker_stats(
    engine: Option<&mut VoxherdEngine>,
    index: usize,
    stats: *mut VoxherdWorkerStats,
) -> VoxherdStatus {
    with(engine, |handle| {
        // SAFETY: the header's contract, and the struct starts with its size.
        let out = unsafe { growing_out(stats, "stats") }?;
        let worker = handle.engine.stats().workers.into_iter().nth(index).ok_or(Failure::None)?;
        let time = worker.visit_time;
        let [min_ns, median_ns, mean_ns, max_ns] =
            [time.min, time.median, time.mean, time.max].map(|time| time.as_nanos() as u64);
        out.write(VoxherdWorkerStats {
            size: size::<VoxherdWorkerStats>(),
            enabled: worker.enabled.into(),
            name: handle.lend(worker.name),
            visits: worker.visits,
            cells_changed: worker.cells_changed,
            min_ns,
            median_ns,
            mean_ns,
            max_ns,
        });
        Ok(())
    })
}
