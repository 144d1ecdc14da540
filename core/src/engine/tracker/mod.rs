//! From players and pins to the tier of each chunk.
//!
//! Reporting a position only notes it. The work is done once a tick, and only for players who
//! crossed a border.

pub(super) mod choice;
mod chunks;
mod nearness;
mod zones;

use std::collections::BTreeSet;

use chunks::ChunkTiers;
use foldhash::HashMap;
use nearness::Nearness;
use voxherd_storage::points;
use zones::ZoneTiers;

use super::Tracker;
use crate::{CellBox, CellPos, ChunkGrid, ChunkId, Error, GameTime, Tier, ZoneId};

const MAX_PINNED_CHUNKS: usize = 1 << 22;

/// The host's name for a player.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PlayerId(pub u64);

/// Names a pinned area, so that it can be unpinned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PinId(pub u64);

/// Something that has a tier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Place {
    /// A zone.
    Zone(ZoneId),
    /// A chunk, whether it exists or not: a host with its own storage loads it on this event.
    Chunk(ChunkId),
}

/// A zone or chunk changed its tier. `None` means that it is not tracked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TierEvent {
    /// What changed.
    pub place: Place,
    /// Its tier at the last tick.
    pub from: Option<Tier>,
    /// Its tier now.
    pub to: Option<Tier>,
}

pub(super) struct Tracking {
    grid: ChunkGrid,
    shape: Shape,
    players: HashMap<PlayerId, Player>,
    moved: BTreeSet<PlayerId>,
    pins: HashMap<PinId, (CellBox, Tier)>,
    pins_made: u64,
    pub(super) chunks: ChunkTiers,
    pub(super) nearness: Nearness,
}

enum Shape {
    Cubes { radius: i32 },
    Zones(Box<ZoneTiers>),
}

/// Where the tiers have a player, and where the host last said; `None` for absent.
#[derive(Default)]
struct Player {
    tracked: Option<Spot>,
    reported: Option<Spot>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Spot {
    chunk: ChunkId,
    zone: ZoneId,
}

/// How many players, zones or pins want each tier for one place.
#[derive(Default)]
struct Wants([u32; 4]);

const TIERS: [Tier; 4] = [Tier::Generated, Tier::Loaded, Tier::Active, Tier::Current];

impl Wants {
    /// Returns whether the highest tier may have changed: only the first and the last want of a tier
    /// can do that.
    fn shift(&mut self, from: Option<Tier>, to: Option<Tier>) -> bool {
        to.into_iter().for_each(|tier| self.0[tier as usize] += 1);
        from.into_iter().for_each(|tier| self.0[tier as usize] -= 1);
        let has =
            |tier: Option<Tier>, count| tier.is_some_and(|tier| self.0[tier as usize] == count);
        has(to, 1) || has(from, 0)
    }

    fn highest(&self) -> Option<Tier> {
        self.0.iter().rposition(|&count| count > 0).map(|index| TIERS[index])
    }
}

impl Tracking {
    pub(super) fn new(tracker: &Tracker, grid: ChunkGrid, bounds: CellBox) -> Tracking {
        let shape = match tracker {
            Tracker::Neighbourhood { viewing_range } => {
                Shape::Cubes { radius: (2 * viewing_range).div_ceil(grid.side() as u32) as i32 }
            }
            Tracker::Zones(zones) => Shape::Zones(Box::new(ZoneTiers::new(zones.clone()))),
        };
        let (players, moved, pins, nearness) = Default::default();
        Tracking {
            grid,
            shape,
            players,
            moved,
            pins,
            pins_made: 0,
            chunks: ChunkTiers::new(grid, bounds),
            nearness,
        }
    }

    pub(super) fn report(&mut self, id: PlayerId, position: [f64; 3]) -> Result<(), Error> {
        let cell = CellPos::from_world(position)?;
        let spot = Some(Spot { chunk: self.grid.chunk_of(cell)?, zone: ZoneId::from_cell(cell)? });
        if std::mem::replace(&mut self.players.entry(id).or_default().reported, spot) != spot {
            self.moved.insert(id);
        }
        Ok(())
    }

    pub(super) fn remove(&mut self, id: PlayerId) -> bool {
        let was_here =
            self.players.get_mut(&id).is_some_and(|player| player.reported.take().is_some());
        self.moved.extend(was_here.then_some(id));
        was_here
    }

    pub(super) fn player_count(&self) -> usize {
        self.players.values().filter(|player| player.reported.is_some()).count()
    }

    pub(super) fn pin(&mut self, cells: CellBox, tier: Tier) -> Result<PinId, Error> {
        if self.chunks.within_bounds(cells.checked()?).nth(MAX_PINNED_CHUNKS).is_some() {
            return Err(Error::BadOption(format!(
                "a pin may cover at most {MAX_PINNED_CHUNKS} chunks"
            )));
        }
        self.pins_made += 1;
        self.pins.insert(PinId(self.pins_made), (cells, tier));
        self.chunks.shift_box(cells, None, Some(tier));
        Ok(PinId(self.pins_made))
    }

    pub(super) fn unpin(&mut self, id: PinId) -> bool {
        self.pins
            .remove(&id)
            .map(|(cells, tier)| self.chunks.shift_box(cells, Some(tier), None))
            .is_some()
    }

    pub(super) fn zone_tier(&self, zone: ZoneId) -> Option<Tier> {
        match &self.shape {
            Shape::Zones(zones) => zones.tier(zone),
            Shape::Cubes { .. } => None,
        }
    }

    /// Brings the tiers up to date. Returns the events, and the chunks to look at again.
    pub(super) fn update(&mut self, now: GameTime) -> (Vec<TierEvent>, Vec<ChunkId>) {
        for id in std::mem::take(&mut self.moved) {
            let player = self.players.entry(id).or_default();
            let (from, to) =
                (std::mem::replace(&mut player.tracked, player.reported), player.reported);
            if to.is_none() {
                self.players.remove(&id);
            }
            let [from_chunk, to_chunk] = [from, to].map(|spot| spot.map(|spot| spot.chunk));
            self.nearness.shift(from_chunk, to_chunk);
            match &mut self.shape {
                Shape::Cubes { radius } => {
                    shift_cube(&mut self.chunks, *radius, from_chunk, to_chunk)
                }
                Shape::Zones(zones) => {
                    zones.shift_player(id, from.map(|s| s.zone), to.map(|s| s.zone), now)
                }
            }
        }
        let mut events = Vec::new();
        if let Shape::Zones(zones) = &mut self.shape {
            zones.settle(now, &mut self.chunks, &mut events);
        }
        let touched = self.chunks.settle(&mut events);
        (events, touched)
    }
}

/// Touches only the chunks that are in one cube and not in the other.
fn shift_cube(chunks: &mut ChunkTiers, radius: i32, from: Option<ChunkId>, to: Option<ChunkId>) {
    if from == to {
        return;
    }
    for (centre, other, entering) in [(to, from, true), (from, to, false)] {
        let Some(centre) = centre else {
            continue;
        };
        let (min, max) =
            chunks.clip(centre.grid().map(|c| c - radius), centre.grid().map(|c| c + radius));
        let is_shared = |at: &[i32; 3]| {
            other.is_some_and(|other| (0..3).all(|i| (at[i] - other.grid()[i]).abs() <= radius))
        };
        let ring = points(min, max).filter(|at| !is_shared(at)).map(|at| (at.into(), Tier::Active));
        for (chunk, tier) in ring.chain([(centre, Tier::Current)]) {
            chunks.shift(chunk, (!entering).then_some(tier), entering.then_some(tier), false);
        }
    }
}
