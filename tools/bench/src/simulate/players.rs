//! Players who walk, gather at meeting places, dig and teleport.
//!
//! What they do depends on the seed alone, never on what the engine has done to the world.

use voxherd::{CellBox, CellPos, Terrain};
use voxherd_kernels::mix;

/// Cells a tick, which is 4 a second.
const SPEED: f64 = 0.2;
/// How far along an axis a stroll goes, and how far from a meeting place its crowd stands.
const STROLL: f64 = 160.0;
const CROWD: f64 = 12.0;
const MEETING_PLACES: usize = 4;
const TICKS_PER_DIG: u64 = 10;

pub(super) struct Players {
    area: CellBox,
    terrain: Terrain,
    dice: Dice,
    meeting_places: [[f64; 2]; MEETING_PLACES],
    all: Vec<Player>,
}

/// What the players did in one tick.
#[derive(Default)]
pub(super) struct Moves {
    /// Where each player is.
    pub(super) positions: Vec<[f64; 3]>,
    /// The cells that were dug out.
    pub(super) dug: Vec<CellPos>,
    /// The cells that were filled with cobble.
    pub(super) built: Vec<CellPos>,
}

#[derive(Clone, Copy)]
struct Player {
    at: [f64; 2],
    activity: Activity,
    ticks_left: u64,
}

#[derive(Clone, Copy)]
enum Activity {
    /// Towards a place, to stand there.
    Walking([f64; 2]),
    Digging,
}

struct Dice {
    key: u64,
    rolls: u64,
}

impl Dice {
    fn below(&mut self, limit: u64) -> u64 {
        self.rolls += 1;
        mix(self.key, self.rolls) % limit
    }

    /// A point of `area` at most `reach` from `centre` along each axis.
    fn near(&mut self, area: CellBox, centre: [f64; 2], reach: f64) -> [f64; 2] {
        let (min, max) = (area.min(), area.max());
        [(centre[0], min.x, max.x), (centre[1], min.z, max.z)].map(|(centre, min, max)| {
            let (low, high) = ((centre - reach).max(min.into()), (centre + reach).min(max.into()));
            low + (high - low) * self.below(1 << 32) as f64 / (1u64 << 32) as f64
        })
    }

    fn anywhere(&mut self, area: CellBox) -> [f64; 2] {
        self.near(area, [0.0; 2], f64::INFINITY)
    }
}

impl Players {
    pub(super) fn new(count: u32, area: CellBox, terrain: Terrain, seed: u64) -> Players {
        let mut dice = Dice { key: seed, rolls: 0 };
        let meeting_places = [(); MEETING_PLACES].map(|()| dice.anywhere(area));
        let join =
            |_| Player { at: dice.anywhere(area), activity: Activity::Digging, ticks_left: 0 };
        let all = (0..count).map(join).collect();
        Players { area, terrain, dice, meeting_places, all }
    }

    /// Plays one tick.
    pub(super) fn step(&mut self, moves: &mut Moves) {
        moves.positions.clear();
        moves.dug.clear();
        moves.built.clear();
        for index in 0..self.all.len() {
            let mut player = self.all[index];
            if player.ticks_left == 0 {
                player = self.decide(player.at);
            }
            player.ticks_left -= 1;
            match player.activity {
                Activity::Walking(goal) => player.at = towards(player.at, goal),
                Activity::Digging if player.ticks_left.is_multiple_of(TICKS_PER_DIG) => {
                    self.dig(player.at, moves);
                }
                Activity::Digging => {}
            }
            let (feet, [x, z]) = (self.ground(player.at).y + 1, player.at);
            moves.positions.push([x, feet.clamp(self.area.min().y, self.area.max().y).into(), z]);
            self.all[index] = player;
        }
    }

    /// What a player does for the next 5 to 30 seconds.
    fn decide(&mut self, at: [f64; 2]) -> Player {
        let (dice, area) = (&mut self.dice, self.area);
        let meeting_place = self.meeting_places[dice.below(MEETING_PLACES as u64) as usize];
        let (at, activity) = match dice.below(20) {
            0..10 => (at, Activity::Walking(dice.near(area, at, STROLL))),
            10..14 => (at, Activity::Digging),
            14..17 => (at, Activity::Walking(dice.near(area, meeting_place, CROWD))),
            // The rest teleport: to a crowd, or anywhere.
            17 => {
                let at = dice.near(area, meeting_place, CROWD);
                (at, Activity::Walking(at))
            }
            _ => {
                let at = dice.anywhere(area);
                (at, Activity::Walking(dice.near(area, at, STROLL)))
            }
        };
        Player { at, activity, ticks_left: 100 + dice.below(501) }
    }

    /// Takes a cell out of the ground within reach, or one time in four puts one in.
    fn dig(&mut self, at: [f64; 2], moves: &mut Moves) {
        let column = self.dice.near(self.area, at, 3.0);
        let cell = self.ground(column).offset([0, -(self.dice.below(4) as i32), 0]);
        let list = if self.dice.below(4) == 0 { &mut moves.built } else { &mut moves.dug };
        list.extend(self.area.contains(cell).then_some(cell));
    }

    fn ground(&self, at: [f64; 2]) -> CellPos {
        let [x, z] = at.map(|part| part.floor() as i32);
        CellPos::new(x, self.terrain.height(x, z), z)
    }
}

fn towards(at: [f64; 2], goal: [f64; 2]) -> [f64; 2] {
    let (dx, dz) = (goal[0] - at[0], goal[1] - at[1]);
    // Not `hypot`, whose last digit differs between systems.
    let distance = (dx * dx + dz * dz).sqrt();
    if distance <= SPEED {
        return goal;
    }
    [at[0] + dx * SPEED / distance, at[1] + dz * SPEED / distance]
}

#[cfg(test)]
mod tests {
    use voxherd::NameTable;

    use super::*;

    #[test]
    fn players_walk_gather_dig_and_teleport_within_the_area() {
        let area = CellBox::new([100, -20, -900], [1099, 10, 99]);
        let mut players =
            Players::new(50, area, Terrain::new(1, &NameTable::default()).unwrap(), 1);
        let (mut moves, mut steps, mut jumps, mut digs) = (Moves::default(), 0, 0, 0);
        let apart = |a: [f64; 3], b: [f64; 2]| (a[0] - b[0]).hypot(a[2] - b[1]);
        let mut largest_crowd = 0;
        for _ in 0..4000 {
            let before = moves.positions.clone();
            players.step(&mut moves);
            for (&from, &to) in std::iter::zip(&before, &moves.positions) {
                assert!(area.contains(CellPos::from_world(to).unwrap()), "{to:?}");
                let distance = apart(from, [to[0], to[2]]);
                steps += usize::from(distance > 0.0 && distance < 0.21);
                jumps += usize::from(distance > 50.0);
            }
            assert!(moves.dug.iter().chain(&moves.built).all(|&cell| area.contains(cell)));
            digs += moves.dug.len();
            for place in players.meeting_places {
                let crowd = moves.positions.iter().filter(|&&at| apart(at, place) < 20.0);
                largest_crowd = largest_crowd.max(crowd.count());
            }
        }
        let seen = [steps, jumps, digs, largest_crowd];
        assert!(steps > 100_000 && jumps > 30 && digs > 500 && largest_crowd >= 4, "{seen:?}");
    }
}
