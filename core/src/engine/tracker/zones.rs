//! The zone tracker: ranges around each player, zones that load one at a time and linger.

use std::collections::{BTreeMap, VecDeque};

use foldhash::HashMap;

use super::{ChunkTiers, Place, PlayerId, TIERS, TierEvent, Wants};
use crate::engine::Zones;
use crate::{GameTime, Tier, ZoneId};

pub(super) struct ZoneTiers {
    options: Zones,
    zones: HashMap<ZoneId, Zone>,
    /// Those whose tier may have changed, some of them twice.
    touched: Vec<ZoneId>,
    /// The steps from a player's zone to all in range, each with its tier.
    range: Vec<(i32, i32, Tier)>,
    /// The steps from a player's zone to those in the loaded range, nearest first.
    load_order: Vec<(i32, i32)>,
    /// For each player, the game time from which the next zone may load.
    next_load: HashMap<PlayerId, GameTime>,
    /// The players with zones left to load: where each is, and how far through `load_order`.
    loading: BTreeMap<PlayerId, (ZoneId, usize)>,
    unloading: VecDeque<(GameTime, ZoneId)>,
}

#[derive(Default)]
struct Zone {
    wants: Wants,
    loaded: bool,
    unload_at: Option<GameTime>,
    /// As of the last tick.
    tier: Option<Tier>,
}

fn square(radius: u32) -> impl Iterator<Item = (i32, i32)> {
    let radius = radius as i32;
    (-radius..=radius).flat_map(move |dx| (-radius..=radius).map(move |dz| (dx, dz)))
}

fn tier_at(radii: [u32; 4], distance: u32) -> Option<Tier> {
    radii.iter().rposition(|&radius| distance <= radius).map(|index| TIERS[index])
}

impl ZoneTiers {
    pub(super) fn new(options: Zones) -> ZoneTiers {
        let mut load_order = Vec::from_iter(square(options.radii[Tier::Loaded as usize]));
        load_order.sort_by_key(|&(dx, dz)| dx * dx + dz * dz);
        let with_tier = |(dx, dz): (i32, i32)| {
            Some((dx, dz, tier_at(options.radii, dx.unsigned_abs().max(dz.unsigned_abs()))?))
        };
        let range = square(options.radii[0]).filter_map(with_tier).collect();
        let (zones, touched, next_load, loading, unloading) = Default::default();
        ZoneTiers { options, zones, touched, range, load_order, next_load, loading, unloading }
    }

    pub(super) fn tier(&self, zone: ZoneId) -> Option<Tier> {
        self.zones.get(&zone)?.tier
    }

    pub(super) fn shift_player(
        &mut self,
        id: PlayerId,
        from: Option<ZoneId>,
        to: Option<ZoneId>,
        now: GameTime,
    ) {
        if from == to {
            return;
        }
        let radii = self.options.radii;
        let wanted = |centre: Option<ZoneId>, zone: ZoneId| {
            let centre = centre?;
            tier_at(radii, centre.x.abs_diff(zone.x).max(centre.z.abs_diff(zone.z)))
        };
        let mut shift = |zone: ZoneId, old: Option<Tier>, new: Option<Tier>| {
            let wants = &mut self.zones.entry(zone).or_default().wants;
            if wants.shift(old, new) {
                self.touched.push(zone);
            }
        };
        for &(dx, dz, tier) in &self.range {
            if let Some(zone) = to.map(|centre| ZoneId::new(centre.x + dx, centre.z + dz)) {
                let old = wanted(from, zone);
                if old != Some(tier) {
                    shift(zone, old, Some(tier));
                }
            }
            if let Some(zone) = from.map(|centre| ZoneId::new(centre.x + dx, centre.z + dz))
                && wanted(to, zone).is_none()
            {
                shift(zone, Some(tier), None);
            }
        }
        let Some(zone) = to else {
            self.loading.remove(&id);
            self.next_load.remove(&id);
            return;
        };
        // Time spent with nothing to load is not saved up.
        if self.loading.insert(id, (zone, 0)).is_none() {
            self.next_load.entry(id).and_modify(|next| *next = now.max(*next)).or_insert(now);
        }
    }

    /// Loads and unloads what is due, and passes each change of tier on to the zone's chunks.
    pub(super) fn settle(
        &mut self,
        now: GameTime,
        chunks: &mut ChunkTiers,
        events: &mut Vec<TierEvent>,
    ) {
        self.load(now);
        while let Some(&(_, zone)) = self.unloading.front().filter(|(at, _)| *at <= now) {
            self.unloading.pop_front();
            self.touched.push(zone);
        }
        self.touched.sort_unstable();
        self.touched.dedup();
        for id in std::mem::take(&mut self.touched) {
            let zone = self.zones.entry(id).or_default();
            let wanted = zone.wants.highest();
            if wanted >= Some(Tier::Loaded) {
                zone.unload_at = None;
            } else if zone.loaded {
                let at = *zone.unload_at.get_or_insert_with(|| {
                    self.unloading.push_back((now + self.options.unload_after, id));
                    now + self.options.unload_after
                });
                (zone.loaded, zone.unload_at) = (at > now, Some(at).filter(|&at| at > now));
            }
            let to = if zone.loaded {
                wanted.max(Some(Tier::Loaded))
            } else {
                wanted.min(Some(Tier::Generated))
            };
            let from = std::mem::replace(&mut zone.tier, to);
            if from != to {
                events.push(TierEvent { place: Place::Zone(id), from, to });
                chunks.shift_box(id.cells(self.options.heights.clone()), from, to);
            }
            if to.is_none() {
                self.zones.remove(&id);
            }
        }
    }

    fn load(&mut self, now: GameTime) {
        self.loading.retain(|id, (centre, done)| {
            let next_load = self.next_load.entry(*id).or_insert(now);
            for &(dx, dz) in &self.load_order[*done..] {
                let id = ZoneId::new(centre.x + dx, centre.z + dz);
                let zone = self.zones.entry(id).or_default();
                if !zone.loaded {
                    if *next_load > now {
                        return true;
                    }
                    zone.loaded = true;
                    self.touched.push(id);
                    *next_load = *next_load + self.options.load_every;
                }
                *done += 1;
            }
            false
        });
    }
}
