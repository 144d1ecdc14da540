//! The zone tracker: ranges around each player, zones that load one at a time and linger.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use foldhash::HashMap;

use super::{ChunkTiers, Place, PlayerId, TIERS, TierEvent, Wants};
use crate::engine::Zones;
use crate::{GameTime, Tier, ZoneId};

pub(super) struct ZoneTiers {
    options: Zones,
    zones: HashMap<ZoneId, Zone>,
    touched: BTreeSet<ZoneId>,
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

impl ZoneTiers {
    pub(super) fn new(options: Zones) -> ZoneTiers {
        let mut load_order = Vec::from_iter(square(options.radii[Tier::Loaded as usize]));
        load_order.sort_by_key(|&(dx, dz)| dx * dx + dz * dz);
        let (zones, touched, next_load, loading, unloading) = Default::default();
        ZoneTiers { options, zones, touched, load_order, next_load, loading, unloading }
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
            let distance =
                centre.map(|centre| centre.x.abs_diff(zone.x).max(centre.z.abs_diff(zone.z)))?;
            radii.iter().rposition(|&radius| distance <= radius).map(|index| TIERS[index])
        };
        let around = |centre: Option<ZoneId>| {
            centre.into_iter().flat_map(move |c| {
                square(radii[0]).map(move |(dx, dz)| ZoneId::new(c.x + dx, c.z + dz))
            })
        };
        for zone in around(to).chain(around(from).filter(|&zone| wanted(to, zone).is_none())) {
            let (old, new) = (wanted(from, zone), wanted(to, zone));
            if old != new {
                let wants = &mut self.zones.entry(zone).or_default().wants;
                let before = wants.highest();
                wants.shift(old, new);
                self.touched.extend((wants.highest() != before).then_some(zone));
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
            self.touched.insert(zone);
        }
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
                    self.touched.insert(id);
                    *next_load = *next_load + self.options.load_every;
                }
                *done += 1;
            }
            false
        });
    }
}
