//! The options of `voxherd_open`.

use std::time::Duration;

use voxherd::{EngineOptions, Priority, Tracker, Unwritten, WorldOptions, Zones};

use crate::events::{ALL_CAUSES, VoxherdCauses};
use crate::status::{Outcome, bad_argument};
use crate::types::VoxherdBox;

/// Which chunks around a player are tracked.
pub type VoxherdTracker = u32;

/// A cube of chunks, by `viewing_range`.
pub const VOXHERD_TRACKER_NEIGHBOURHOOD: VoxherdTracker = 0;
/// Squares of zones, by the `zone_` options.
pub const VOXHERD_TRACKER_ZONES: VoxherdTracker = 1;

/// What space that was never written reads as.
pub type VoxherdUnwritten = u32;

/// `ignore`, for generated terrain.
pub const VOXHERD_UNWRITTEN_IGNORE: VoxherdUnwritten = 0;
/// `air`, for tile maps.
pub const VOXHERD_UNWRITTEN_AIR: VoxherdUnwritten = 1;

/// Whether something is on. 0 is its default.
pub type VoxherdSwitch = u32;

/// On.
pub const VOXHERD_ON: VoxherdSwitch = 1;
/// Off.
pub const VOXHERD_OFF: VoxherdSwitch = 2;

/// How the engine's threads rank against the host's. Only Linux lets threads differ.
pub type VoxherdPriority = u32;

/// A host that keeps every core busy leaves them a tenth.
pub const VOXHERD_PRIORITY_LOWER: VoxherdPriority = 0;
/// As the thread that opens the engine.
pub const VOXHERD_PRIORITY_SAME: VoxherdPriority = 1;
/// Such a host leaves them a seventieth.
pub const VOXHERD_PRIORITY_LOWEST: VoxherdPriority = 2;

/// How to open an engine. A field that is 0 has its default, given in brackets.
#[repr(C)]
#[derive(Default)]
pub struct VoxherdOptions {
    pub size: u32,
    /// The side of a chunk in mapblocks of 16 cells, at most 16. [the store's own, or 5]
    pub chunk_size: u32,
    /// 1 lets a store of another chunk size open, at the price of its labels.
    pub purge_to_resize: u32,
    /// A store keeps the choice that it was made with.
    pub unwritten: VoxherdUnwritten,
    /// No chunk wholly outside is tracked, and `ignore` outside fails no worker. [the whole world]
    pub bounds: VoxherdBox,
    pub tracker: VoxherdTracker,
    /// In cells. [190]
    pub viewing_range: u32,
    /// The lowest cell of a zone.
    pub zone_min_y: i32,
    /// The highest cell of a zone.
    pub zone_max_y: i32,
    /// The odd sides, in zones, of the generated, loaded, active and current squares. [9, 5, 3, 1]
    pub zone_sides: [u32; 4],
    /// The chunks in a batch, at most 4,096. [16]
    pub batch_chunks: u32,
    /// The threads that compute, at most 1,024. [all cores but one]
    pub threads: u32,
    /// The real time after which a tick publishes no further batch. [1,000]
    pub tick_budget_us: u32,
    /// Changes of these causes are not kept for `voxherd_poll_change`.
    pub ignored_causes: VoxherdCauses,
    /// Seeds the chance rolls.
    pub seed: u64,
    /// Between two scans of a chunk for due work. [10,000]
    pub interval_ms: u64,
    /// Between two commits. [5,000]
    pub commit_interval_ms: u64,
    /// Between two zones loading for one player. [100]
    pub zone_load_every_ms: u64,
    /// How long a zone stays loaded after it left every player's range. [10,000]
    pub zone_unload_after_ms: u64,
    /// The bytes of uncommitted leaves that a store holds in memory. [128 MiB]
    pub world_memory: u64,
    /// The bytes of finished work that may wait to be published. [64 MiB]
    pub engine_memory: u64,
    /// The bytes that are kept to undo jobs. [256 MiB]
    pub undo_memory: u64,
    /// [a store's own choice, or on]
    pub side_masks: VoxherdSwitch,
    /// Of the engine's threads.
    pub priority: VoxherdPriority,
    /// 1 keeps no cells in the engine; see `voxherd_next_due`.
    pub no_copy: u32,
    /// 1 keeps what `voxherd_changed_cells` gives, at some 40 bytes a changed cell until it is polled.
    pub change_details: u32,
}

/// The size of the options when they were first released.
pub(crate) const FIRST_SIZE: usize = std::mem::offset_of!(VoxherdOptions, undo_memory);

// No padding, now or at the end, where a later field would find bytes that nobody zeroed.
const _: () = assert!(size_of::<VoxherdOptions>() == 26 * 4 + 8 * 8);

/// Calls a builder's method unless `value` is 0.
fn set<B>(builder: B, value: impl Into<u64>, method: impl FnOnce(B, u64) -> B) -> B {
    match value.into() {
        0 => builder,
        value => method(builder, value),
    }
}

fn size(value: u64) -> usize {
    value.try_into().unwrap_or(usize::MAX)
}

fn unknown<T>(option: &str, value: u32) -> Outcome<T> {
    Err(bad_argument(format!("{value} is not a value of the option {option}")))
}

pub(crate) fn flag(option: &str, value: u32) -> Outcome<bool> {
    if value <= 1 { Ok(value == 1) } else { unknown(option, value) }
}

impl VoxherdOptions {
    pub(crate) fn world(&self) -> Outcome<WorldOptions> {
        let options = WorldOptions::new()
            .unwritten(match self.unwritten {
                VOXHERD_UNWRITTEN_IGNORE => Unwritten::Ignore,
                VOXHERD_UNWRITTEN_AIR => Unwritten::Air,
                other => return unknown("unwritten", other),
            })
            .purge_to_resize(flag("purge_to_resize", self.purge_to_resize)?);
        let options = match self.side_masks {
            0 => options,
            VOXHERD_ON | VOXHERD_OFF => options.side_masks(self.side_masks == VOXHERD_ON),
            other => return unknown("side_masks", other),
        };
        let options = set(options, self.chunk_size, |o, _| o.chunk_size(self.chunk_size));
        Ok(set(options, self.world_memory, |o, bytes| o.memory(size(bytes))))
    }

    pub(crate) fn engine(&self) -> Outcome<EngineOptions> {
        if self.ignored_causes & !ALL_CAUSES != 0 {
            return unknown("ignored_causes", self.ignored_causes);
        }
        let mut o = EngineOptions::new().tracker(self.tracker()?).seed(self.seed);
        o = o.no_copy(flag("no_copy", self.no_copy)?).priority(match self.priority {
            VOXHERD_PRIORITY_LOWER => Priority::Lower,
            VOXHERD_PRIORITY_SAME => Priority::Same,
            VOXHERD_PRIORITY_LOWEST => Priority::Lowest,
            other => return unknown("priority", other),
        });
        o = set(o, self.undo_memory, |o, bytes| o.undo_memory(size(bytes)));
        if self.bounds != VoxherdBox::default() {
            o = o.bounds(self.bounds.checked()?);
        }
        o = set(o, self.batch_chunks, |o, chunks| o.batch_chunks(size(chunks)));
        o = set(o, self.threads, |o, threads| o.threads(size(threads)));
        o = set(o, self.tick_budget_us, |o, us| o.tick_budget(Duration::from_micros(us)));
        o = set(o, self.interval_ms, |o, ms| o.interval(Duration::from_millis(ms)));
        o = set(o, self.commit_interval_ms, |o, ms| o.commit_interval(Duration::from_millis(ms)));
        Ok(set(o, self.engine_memory, |o, bytes| o.memory(size(bytes))))
    }

    fn tracker(&self) -> Outcome<Tracker> {
        match (self.tracker, self.viewing_range) {
            (VOXHERD_TRACKER_NEIGHBOURHOOD, 0) => Ok(Tracker::default()),
            (VOXHERD_TRACKER_NEIGHBOURHOOD, viewing_range) => {
                Ok(Tracker::neighbourhood(viewing_range))
            }
            (VOXHERD_TRACKER_ZONES, _) => Ok(self.zones()?.into()),
            (other, _) => unknown("tracker", other),
        }
    }

    fn zones(&self) -> Outcome<Zones> {
        let mut radii = [4, 2, 1, 0];
        for (radius, side) in radii.iter_mut().zip(self.zone_sides) {
            match side {
                0 => {}
                _ if side % 2 == 1 => *radius = side / 2,
                _ => return unknown("zone_sides, which are odd", side),
            }
        }
        let [generated, loaded, active, current] = radii;
        let mut z =
            Zones::new(self.zone_min_y..=self.zone_max_y).radii(current, active, loaded, generated);
        z = set(z, self.zone_load_every_ms, |z, ms| z.load_every(Duration::from_millis(ms)));
        Ok(set(z, self.zone_unload_after_ms, |z, ms| z.unload_after(Duration::from_millis(ms))))
    }
}
