//! What a simulation measured.

use std::time::Duration;

use voxherd::{GameTime, Stats, Timing};
use voxherd_worlds::Notes;

/// What a simulation measured. Times are real, and memory is in bytes.
#[derive(Clone, Debug, Default)]
pub struct SimulationReport {
    /// The engine's state and totals after the final drain.
    pub stats: Stats,
    /// The timed ticks: 20 for each game second.
    pub ticks: u64,
    /// The game time at the end. A store that is continued does not start at zero.
    pub game_time: GameTime,
    /// The time of one call of `tick`.
    pub tick_time: Timing,
    /// The part of it in which the thread ran, where the system tells.
    pub tick_cpu_time: Timing,
    /// The time of all calls of `tick`.
    pub tick_total: Duration,
    /// The time of all calls of `move_player`.
    pub move_total: Duration,
    /// The time of all the host's writes, which are one batch a frame.
    pub write_total: Duration,
    /// The time from the first tick to the last, sleep and lockstep's drains included.
    pub loop_time: Duration,
    /// The time of the final drain and commit.
    pub drain_time: Duration,
    /// The cells that players wrote.
    pub cells_written: u64,
    /// The chunks in the queue after a tick, on average.
    pub mean_queue_depth: f64,
    /// The most chunks in the queue after a tick.
    pub max_queue_depth: usize,
    /// The greatest [`voxherd::World::uncommitted_bytes`] after a tick.
    pub max_uncommitted_bytes: usize,
    /// The chunks that are loaded at the end and have no visit on record.
    pub never_visited: usize,
    /// The process's greatest resident memory, a store's mapped pages included, where the system tells.
    pub peak_memory: Option<u64>,
    /// The greatest resident memory that no file backs, sampled every 20 ms, where the system tells.
    pub peak_heap: Option<u64>,
    /// A hash of every cell's position, node name, light and param2.
    pub digest: u64,
    /// Warnings about the rules and the store.
    pub notes: Notes,
}
