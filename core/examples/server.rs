//! A small server loop: a player walks east through generated land, and snow falls around them.
//!
//! `cargo run -p voxherd --example server [STORE]`. Without a store the world is in memory.

use std::error::Error;
use std::io::{self, Write};
use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

use voxherd::{
    Cause, CellPos, EngineOptions, NodeId, PlayerId, Rules, Terrain, WorldOptions, Zones,
};

const RULES: &str = r#"
tags = ["grassy", "snowed"]

[[finder]]
biomes = ["grassland", "forest"]
add_labels = ["grassy"]

[[worker]]
name = "snow"
needed_labels = ["grassy"]
work_every = 20
chance = 0.1
catch_up = true
replace = { "air" = "default:snow" }
where = [{ at = "below", is = "default:dirt*" }, { day_light = 15 }]
add_labels = ["snowed"]
"#;

const FRAME: Duration = Duration::from_millis(50);

fn main() -> Result<(), Box<dyn Error>> {
    let store = std::env::args_os().nth(1);
    serve(store.as_deref().map(Path::new), &mut io::stdout())
}

fn serve(store: Option<&Path>, out: &mut impl Write) -> Result<(), Box<dyn Error>> {
    let options = WorldOptions::new();
    let world = store.map_or_else(|| options.in_memory(), |folder| options.open(folder))?;
    let terrain = Terrain::new(7, world.names())?;
    let mut engine = EngineOptions::new()
        .tracker(Zones::new(-32..=47).radii(0, 0, 1, 2))
        .generator(terrain.clone())
        .start(world)?;
    engine.add_rules(&Rules::parse(RULES)?)?;

    // A real server would turn these into packets for the players nearby.
    let (outbox, packets) = mpsc::channel();
    engine.world_mut().on_change(move |change, _world| {
        if change.cause() == Cause::Worker {
            let _ = outbox.send(change.cells().cells().count());
        }
    });

    let (mut position, mut sent) = ([0.0; 3], 0);
    for frame in 0..60 {
        let ground = CellPos::new(frame / 5, terrain.height(frame / 5, 0), 0);
        position = ground.offset([0, 1, 0]).to_world();
        engine.move_player(PlayerId(1), position)?;
        if frame == 30 {
            // The player digs. The write stands, whatever the workers are doing there.
            engine.world_mut().set(ground, NodeId::AIR)?;
        }
        // From the world's own time, since a store goes on from its last commit.
        engine.tick(engine.world().time() + FRAME)?;
        sent += packets.try_iter().sum::<usize>();
        std::thread::sleep(FRAME);
    }

    // Shutting down: finish what is due, and then what the chunks generated meanwhile need.
    engine.drain()?;
    engine.tick(engine.world().time())?;
    engine.drain()?;
    engine.commit()?;
    sent += packets.try_iter().sum::<usize>();

    writeln!(out, "Game time: {}", engine.world().time())?;
    writeln!(out, "Cells changed: {}", engine.stats().cells_changed)?;
    writeln!(out, "Cells sent: {sent}")?;
    writeln!(out, "{}", engine.command("/chunk_labels", position).unwrap_or_default())?;
    Ok(())
}

#[test]
fn snow_falls_once_in_a_period_even_across_a_restart() {
    let folder = tempfile::tempdir().unwrap();
    let run = || {
        let mut out = Vec::new();
        serve(Some(folder.path()), &mut out).unwrap();
        String::from_utf8(out).unwrap()
    };
    let figure = |text: &str, key| -> u64 {
        text.lines().find_map(|line| line.strip_prefix(key)).unwrap().parse().unwrap()
    };
    let (first, second) = (run(), run());
    assert!(figure(&first, "Cells changed: ") > 100, "{first}");
    assert_eq!(figure(&first, "Cells changed: "), figure(&first, "Cells sent: "));
    assert_eq!(figure(&second, "Cells changed: "), 0);
    assert!(second.contains("Game time: 6.000 s") && second.contains("snowed"), "{second}");
}
