//! Chat commands. This server has no admins, so every player may use each.

use valence::event_loop::PacketEvent;
use valence::prelude::*;
use valence::protocol::packets::play::CommandExecutionC2s;
use voxherd::{CellBox, CellPos, Job, JobId, Rules, Worker};

use crate::claims::Claims;
use crate::herd::Herd;
use crate::land::bounds;

pub const HELP: &str = "Commands: /season spring|summer|autumn|winter|off, /claim RADIUS, /unclaim, \
                        /pour, /replace RADIUS OLD NEW, /undo, /checksum RADIUS, /shepherd_status";

const SEASONS: [&str; 5] = ["spring", "summer", "autumn", "winter", "off"];
const MAX_RADIUS: i32 = 48;

type Reply = Result<String, Box<dyn std::error::Error>>;

/// A player's last `/replace`.
#[derive(Component)]
pub struct LastJob(JobId);

struct Call<'a> {
    herd: &'a mut Herd,
    claims: &'a mut Claims,
    layer: &'a mut ChunkLayer,
    player: &'a str,
    at: CellPos,
    last_job: Option<JobId>,
}

pub fn run(
    mut commands: Commands,
    mut herd: NonSendMut<Herd>,
    mut claims: ResMut<Claims>,
    mut layers: Query<&mut ChunkLayer>,
    mut players: Query<(&mut Client, &Username, &Position, Option<&LastJob>)>,
    mut packets: EventReader<PacketEvent>,
) {
    for packet in packets.iter() {
        let Some(line) = packet.decode::<CommandExecutionC2s<'_>>() else { continue };
        let Ok((mut client, name, position, last)) = players.get_mut(packet.client) else {
            continue;
        };
        let Ok(at) = CellPos::from_world(position.get().to_array()) else { continue };
        let mut call = Call {
            herd: &mut herd,
            claims: &mut claims,
            layer: &mut layers.single_mut(),
            player: &name.0,
            at,
            last_job: last.map(|job| job.0),
        };
        let reply = call.run(line.command);
        client.send_chat_message(reply.unwrap_or_else(|error| format!("Refused: {error}")));
        if let Some(job) = call.last_job {
            commands.entity(packet.client).insert(LastJob(job));
        }
    }
}

impl Call<'_> {
    fn run(&mut self, line: &str) -> Reply {
        let engine = &mut self.herd.engine;
        match Vec::from_iter(line.split_whitespace())[..] {
            ["season", season] if SEASONS.contains(&season) => {
                engine.set_param("season", season)?;
                Ok(format!("The season is {season}"))
            }
            ["claim", radius] => self.claim(self.square(radius)?),
            ["unclaim"] if self.claims.give_up(engine, self.player)? => Ok("Unclaimed".to_owned()),
            ["unclaim"] => Err("you have no claim".into()),
            ["pour"] => self.pour(),
            ["replace", radius, old, new] => self.replace(self.square(radius)?, old, new),
            ["undo"] => {
                let last = self.last_job.ok_or("there is nothing to undo")?;
                engine.cancel_job(last);
                self.last_job = Some(engine.undo_job(last)?);
                Ok("Undoing; /undo again takes that back".to_owned())
            }
            ["checksum", radius] => self.checksum(self.square(radius)?),
            _ => Ok(engine.command(line, self.at.to_world()).unwrap_or_else(|| HELP.to_owned())),
        }
    }

    /// The land around the player, from the bottom of the world to the top.
    fn square(&self, radius: &str) -> Result<CellBox, String> {
        let radius = radius.parse().ok().filter(|radius| (0..=MAX_RADIUS).contains(radius));
        let radius: i32 = radius.ok_or(format!("the radius is from 0 to {MAX_RADIUS}"))?;
        let CellPos { x, z, .. } = self.at;
        let [low, high] = [bounds().min().y, bounds().max().y];
        Ok(CellBox::new([x - radius, low, z - radius], [x + radius, high, z + radius]))
    }

    fn claim(&mut self, cells: CellBox) -> Reply {
        if let Some(owner) = self.claims.other_owner(self.player, cells) {
            return Err(format!("{owner} has claimed some of that").into());
        }
        self.claims.claim(&mut self.herd.engine, self.player, cells)?;
        Ok(format!("Claimed {cells}"))
    }

    /// A cube of water in the air, to the east.
    fn pour(&mut self) -> Reply {
        let cube = CellBox::new(self.at.offset([11, 6, -1]), self.at.offset([13, 8, 1]));
        let is_air =
            |at: &CellPos| self.layer.block(at.to_array()).is_some_and(|it| it.state.is_air());
        let free = cube.iter().filter(is_air).filter(|&at| self.claims.lets_edit(self.player, at));
        let water = Vec::from_iter(free.map(|at| (at, BlockState::WATER)));
        self.herd.write(self.layer, water.iter().copied())?;
        Ok(format!("Poured {} blocks of water", water.len()))
    }

    fn replace(&mut self, cells: CellBox, old: &str, new: &str) -> Reply {
        let name =
            |word: &str| if word == "air" { word.to_owned() } else { format!("minecraft:{word}") };
        let worker = Worker::new("replace").replace(name(old), name(new)).relight(true);
        let rules = Rules::new().match_states(true).worker(worker);
        self.last_job = Some(self.herd.engine.start_job(Job::new(rules, cells))?);
        Ok("Replacing, outside all claims".to_owned())
    }

    /// Of the states' ids, with x changing fastest and z slowest. A client can work it out too.
    fn checksum(&self, cells: CellBox) -> Reply {
        let add =
            |sum: u32, state: BlockState| sum.wrapping_mul(31).wrapping_add(state.to_raw().into());
        let own =
            |at: CellPos| self.layer.block(at.to_array()).map_or(BlockState::AIR, |it| it.state);
        let server = cells.iter().map(own).fold(0, add);
        let copy = self.herd.engine.world().read(cells)?;
        let engine = copy.nodes().iter().map(|&node| self.herd.blocks.state(node)).fold(0, add);
        Ok(format!("Checksum: server {server}, engine {engine}"))
    }
}
