//! A real process on real files is killed at random, again and again. The child is this binary.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Duration;

use voxherd::{Cell, CellBox, ChunkId, Error, GameTime, StoreError, Volume, World, WorldOptions};

use crate::store::crashes::twin;
use crate::support::{Contents, Rng, at};

const FOLDER: &str = "VOXHERD_TEST_KILL_FOLDER";

/// Changes cells, masks, labels and a value. The game time counts the rounds.
fn round(world: &mut World) {
    let number = world.time().as_millis() + 1;
    let rng = &mut Rng(number);
    world.set_time(GameTime::from_millis(number)).unwrap();
    for _ in 0..2 {
        let node = world.names().register(rng.pick(&["air", "stone", "dirt"])).unwrap();
        let cells = rng.box_in(CellBox::new([-20, 0, -20], [20, 9, 20]));
        let cell = Cell { node, light: number as u8, param2: 0 };
        world.write_volume(&Volume::new(cells, cell).unwrap()).unwrap();
    }
    world.attach(at(0, 0, 0), 200, Some(&rng.bytes(9000))).unwrap();
    world.register_tag("seen").unwrap();
    world.add_label(ChunkId::new(rng.between(-9, 9), 0, 0), "seen").unwrap();
    world.set_value("round", Some(&rng.bytes(100))).unwrap();
    world.commit().unwrap();
}

fn child(folder: &std::ffi::OsStr) {
    println!("\nstarted");
    let mut world = WorldOptions::new().memory(400 << 10).open(folder).unwrap();
    // Printing fails once the parent is gone, so the child cannot be left behind.
    loop {
        round(&mut world);
        println!("committed {}", world.time().as_millis());
    }
}

#[test]
fn a_killed_writer_leaves_the_last_or_the_next_commit() {
    if let Some(folder) = std::env::var_os(FOLDER) {
        return child(&folder);
    }
    let (mut rng, mut rounds) = (Rng(9), 0);
    for _ in 0..4 {
        let (folder, mut twin) = (tempfile::tempdir().unwrap(), twin(voxherd::Unwritten::Ignore));
        for kill in 0..12 {
            let mut child = Command::new(std::env::current_exe().unwrap())
                .args(["kill::a_killed_writer_leaves_the_last_or_the_next_commit", "--nocapture"])
                .env(FOLDER, folder.path())
                .stdout(Stdio::piped())
                .spawn()
                .unwrap();
            let mut lines =
                BufReader::new(child.stdout.take().unwrap()).lines().map_while(Result::ok);
            assert!(lines.any(|line| line == "started"));
            let mut commits =
                lines.filter_map(|line| line.strip_prefix("committed ")?.parse::<u64>().ok());
            // Some die while they make or open the store, and the others in a later commit.
            let mut known = twin.time().as_millis();
            if kill % 3 != 0 {
                known = commits.next().expect("the child commits");
                let second = WorldOptions::new().open_read_only(&folder);
                assert!(matches!(second, Err(Error::Store(StoreError::Locked(_)))));
            }
            std::thread::sleep(Duration::from_micros(rng.bits() % (500 + kill * 1500)));
            child.kill().unwrap();
            assert!(!child.wait().unwrap().success());
            known = commits.last().unwrap_or(known);

            // A reader leaves the recovery to the next child.
            let world = match known {
                0 => WorldOptions::new().open(&folder).unwrap(),
                _ => WorldOptions::new().open_read_only(&folder).unwrap(),
            };
            assert!((known..=known + 1).contains(&world.time().as_millis()));
            while twin.time() < world.time() {
                round(&mut twin);
                rounds += 1;
            }
            assert_eq!(Contents::of(&world), Contents::of(&twin));
        }
    }
    println!("48 kills in {rounds} commits");
}
