//! Both trackers, worked out afresh from all players and pins in each tick.

use std::collections::BTreeMap;

use voxherd::*;

/// The heights of the model's zones.
pub const HEIGHTS: std::ops::RangeInclusive<i32> = 0..=20;

#[derive(Clone, Copy, Debug)]
pub enum Shape {
    Neighbourhood {
        viewing_range: u32,
    },
    /// The radii from current to generated.
    Zones([u32; 4]),
}

#[derive(Default)]
pub struct Tracked {
    pub players: BTreeMap<PlayerId, [f64; 3]>,
    pub pins: Vec<(CellBox, Tier)>,
    pub zones: BTreeMap<ZoneId, Tier>,
    /// Each with whether it is to be generated.
    pub chunks: BTreeMap<ChunkId, (Tier, bool)>,
    /// The loaded zones, and since when no player wants them.
    loaded: BTreeMap<ZoneId, Option<u64>>,
    /// When each player's next zone may load, and whether one is waiting for that.
    pace: BTreeMap<PlayerId, (u64, bool)>,
}

impl Shape {
    pub fn tracker(self) -> Tracker {
        match self {
            Shape::Neighbourhood { viewing_range } => Tracker::neighbourhood(viewing_range),
            Shape::Zones([a, b, c, d]) => Zones::new(HEIGHTS).radii(a, b, c, d).into(),
        }
    }
}

fn square(centre: ZoneId, radius: u32) -> Vec<ZoneId> {
    let along = move || -(radius as i32)..=radius as i32;
    let mut steps = Vec::from_iter(along().flat_map(|x| along().map(move |z| (x, z))));
    steps.sort_by_key(|&(x, z)| x * x + z * z);
    steps.into_iter().map(|(x, z)| ZoneId::new(centre.x + x, centre.z + z)).collect()
}

impl Tracked {
    pub fn update(&mut self, shape: Shape, grid: ChunkGrid, bounds: CellBox, now: u64) {
        let mut wants = Vec::from_iter(self.pins.iter().map(|&(cells, tier)| (cells, tier, true)));
        match shape {
            Shape::Neighbourhood { viewing_range } => {
                let radius = (2.0 * f64::from(viewing_range) / f64::from(grid.side())).ceil();
                let reach = radius as i32 * grid.side();
                for &position in self.players.values() {
                    let own = grid.cells(grid.chunk_at(position).unwrap());
                    let cube =
                        CellBox::new(own.min().offset([-reach; 3]), own.max().offset([reach; 3]));
                    wants.extend([(own, Tier::Current, false), (cube, Tier::Active, false)]);
                }
            }
            Shape::Zones(radii) => {
                self.update_zones(radii, now);
                wants.extend(
                    self.zones.iter().map(|(zone, &tier)| (zone.cells(HEIGHTS), tier, true)),
                );
            }
        }
        self.chunks.clear();
        for (cells, tier, generates) in wants {
            let inside = |&chunk: &ChunkId| grid.cells(chunk).intersection(bounds).is_some();
            for chunk in grid.chunks_in(cells).filter(inside) {
                let entry = self.chunks.entry(chunk).or_insert((tier, generates));
                *entry = (entry.0.max(tier), entry.1 || generates);
            }
        }
    }

    /// In chunks, to the nearest player.
    pub fn distance(&self, grid: ChunkGrid, chunk: ChunkId) -> u32 {
        let apart = |&position: &[f64; 3]| {
            let own = grid.chunk_at(position).unwrap();
            own.x.abs_diff(chunk.x).max(own.y.abs_diff(chunk.y)).max(own.z.abs_diff(chunk.z))
        };
        self.players.values().map(apart).fold(8, u32::min)
    }

    fn update_zones(&mut self, radii: [u32; 4], now: u64) {
        let mut wanted = BTreeMap::new();
        self.pace.retain(|id, _| self.players.contains_key(id));
        for (&id, &position) in &self.players {
            let centre = ZoneId::from_world(position).unwrap();
            let tiers = [Tier::Current, Tier::Active, Tier::Loaded, Tier::Generated];
            for (tier, radius) in tiers.into_iter().zip(radii) {
                for zone in square(centre, radius) {
                    let highest = wanted.entry(zone).or_insert(tier);
                    *highest = tier.max(*highest);
                }
            }
            let (next, waiting) = self.pace.entry(id).or_default();
            if !std::mem::take(waiting) {
                *next = now.max(*next);
            }
            for zone in square(centre, radii[2]) {
                if self.loaded.contains_key(&zone) {
                    continue;
                }
                if *next <= now {
                    self.loaded.insert(zone, None);
                    *next += 100;
                } else {
                    *waiting = true;
                }
            }
        }
        self.loaded.retain(|zone, since| {
            *since = (wanted.get(zone) < Some(&Tier::Loaded)).then_some(since.unwrap_or(now));
            since.is_none_or(|since| now < since + 10_000)
        });
        self.zones = wanted.keys().map(|&zone| (zone, Tier::Generated)).collect();
        for zone in self.loaded.keys() {
            self.zones
                .insert(*zone, wanted.get(zone).map_or(Tier::Loaded, |t| Tier::Loaded.max(*t)));
        }
    }
}
