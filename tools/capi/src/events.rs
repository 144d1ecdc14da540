//! Changes and tier events, kept until the host polls them.

use std::sync::Arc;

use parking_lot::Mutex;
use voxherd::{Cause, Change, Engine, LeafId, Place, TierEvent};

use crate::details::{Details, Polled};
use crate::engine::{VoxherdEngine, with};
use crate::pending::Pending;
use crate::pointers::{growing_out, size};
use crate::status::{Failure, VoxherdStatus};
use crate::types::{VoxherdPos, VoxherdTier, tier_to_c};

/// A set of those who change cells.
pub type VoxherdCauses = u32;

/// The host: a write, an eviction or new node definitions.
pub const VOXHERD_CAUSE_HOST: VoxherdCauses = 1;
/// A worker.
pub const VOXHERD_CAUSE_WORKER: VoxherdCauses = 2;
/// A generated chunk.
pub const VOXHERD_CAUSE_GENERATOR: VoxherdCauses = 4;
/// A job, or the undoing of one.
pub const VOXHERD_CAUSE_JOB: VoxherdCauses = 8;

pub(crate) const ALL_CAUSES: VoxherdCauses =
    VOXHERD_CAUSE_HOST | VOXHERD_CAUSE_WORKER | VOXHERD_CAUSE_GENERATOR | VOXHERD_CAUSE_JOB;

/// What a tier event is about. Pass over a kind that you do not know.
pub type VoxherdPlace = u32;

/// A chunk, whether it exists or not.
pub const VOXHERD_PLACE_CHUNK: VoxherdPlace = 0;
/// A zone, whose y is 0.
pub const VOXHERD_PLACE_ZONE: VoxherdPlace = 1;

/// All that has happened to one leaf of 32 x 32 x 32 cells since it was last polled. In both masks,
/// bit x of word 32 * z + y is the cell at `corner` + (x, y, z).
#[repr(C)]
pub struct VoxherdChange {
    pub size: u32,
    pub causes: VoxherdCauses,
    /// The leaf's version after the last of the changes.
    pub version: u64,
    /// The leaf's lowest cell.
    pub corner: VoxherdPos,
    /// How many changes were merged into this one.
    pub batches: u32,
    /// The cells whose node, light or param2 changed.
    pub cells: [u32; 1024],
    /// The cells whose side mask changed.
    pub sides: [u32; 1024],
}

/// A chunk or zone is at another tier than when it was last polled.
#[repr(C)]
pub struct VoxherdTierEvent {
    pub size: u32,
    pub place: VoxherdPlace,
    /// Its coordinates, in chunks or in zones.
    pub x: i32,
    pub y: i32,
    pub z: i32,
    pub old_tier: VoxherdTier,
    pub new_tier: VoxherdTier,
}

type Changes = Pending<LeafId, (Box<VoxherdChange>, Details)>;

/// The locks are only for the listeners' sake: those run on the host's thread too.
#[derive(Default)]
pub(crate) struct Events {
    changes: Arc<Mutex<Changes>>,
    /// Of the change that was polled last, if they are kept.
    pub(crate) polled: Option<Polled>,
    tiers: Arc<Mutex<Pending<Place, VoxherdTierEvent>>>,
}

impl Events {
    pub(crate) fn listen(
        engine: &mut Engine,
        ignored: VoxherdCauses,
        keeps_details: bool,
    ) -> Events {
        let events = Events { polled: keeps_details.then(Polled::default), ..Events::default() };
        let (changes, tiers) = (Arc::clone(&events.changes), Arc::clone(&events.tiers));
        engine.world_mut().on_change(move |change, _| {
            let cause = match change.cause() {
                Cause::Worker => VOXHERD_CAUSE_WORKER,
                Cause::Generator => VOXHERD_CAUSE_GENERATOR,
                Cause::Job => VOXHERD_CAUSE_JOB,
                _ => VOXHERD_CAUSE_HOST,
            };
            if cause & ignored == 0 {
                let mut pending = changes.lock();
                let (merged, details) =
                    pending.entry(change.leaf(), || (blank(change.leaf()), Details::default()));
                merge_change(merged, change, cause);
                if keeps_details {
                    details.add(change);
                }
            }
        });
        engine.on_tier(move |event, _| merge_tier(&mut tiers.lock(), event));
        events
    }
}

fn blank(leaf: LeafId) -> Box<VoxherdChange> {
    Box::new(VoxherdChange {
        size: size::<VoxherdChange>(),
        causes: 0,
        version: 0,
        corner: leaf.corner().into(),
        batches: 0,
        cells: [0; 1024],
        sides: [0; 1024],
    })
}

fn merge_change(merged: &mut VoxherdChange, change: &Change, cause: VoxherdCauses) {
    merged.causes |= cause;
    merged.version = change.version();
    merged.batches = merged.batches.saturating_add(1);
    for (to, from) in [(&mut merged.cells, change.cells()), (&mut merged.sides, change.sides())] {
        to.iter_mut().zip(&from.0).for_each(|(to, from)| *to |= from);
    }
}

fn merge_tier(pending: &mut Pending<Place, VoxherdTierEvent>, event: &TierEvent) {
    let (place, [x, y, z]) = match event.place {
        Place::Chunk(chunk) => (VOXHERD_PLACE_CHUNK, chunk.grid()),
        Place::Zone(zone) => (VOXHERD_PLACE_ZONE, [zone.x, 0, zone.z]),
        _ => return,
    };
    let (size, old_tier, new_tier) =
        (size::<VoxherdTierEvent>(), tier_to_c(event.from), tier_to_c(event.to));
    let merged = pending.entry(event.place, || VoxherdTierEvent {
        size,
        place,
        x,
        y,
        z,
        old_tier,
        new_tier,
    });
    merged.new_tier = new_tier;
    if merged.old_tier == new_tier {
        pending.remove(event.place);
    }
}

/// Takes the oldest change, or returns `VOXHERD_NONE`. None is dropped: while a leaf's change waits,
/// later ones are merged into it, so at most 8 KiB wait for each leaf.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn voxherd_poll_change(
    engine: Option<&mut VoxherdEngine>,
    change: *mut VoxherdChange,
) -> VoxherdStatus {
    with(engine, |handle| {
        // SAFETY: the header's contract, and the struct starts with its size.
        let out = unsafe { growing_out(change, "change") }?;
        let (merged, details) = handle.events.changes.lock().pop().ok_or(Failure::None)?;
        if let Some(polled) = &mut handle.events.polled {
            *polled = Polled::of(merged.corner.into(), details);
        }
        out.write(*merged);
        Ok(())
    })
}

/// Takes the oldest tier event, or returns `VOXHERD_NONE`. While a place's event waits, later ones
/// are merged into it, and if the place is back at its old tier there is nothing left to tell.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn voxherd_poll_tier(
    engine: Option<&mut VoxherdEngine>,
    event: *mut VoxherdTierEvent,
) -> VoxherdStatus {
    with(engine, |handle| {
        // SAFETY: the header's contract, and the struct starts with its size.
        let out = unsafe { growing_out(event, "event") }?;
        out.write(handle.events.tiers.lock().pop().ok_or(Failure::None)?);
        Ok(())
    })
}
