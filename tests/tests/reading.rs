//! `demo`, `count`, `find`, `check` and `render`, and how a world is recognised.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::BufReader;
use std::path::Path;

use serde_json::{Value, json};
use voxherd_tests::cells::{Area, between, census};
use voxherd_tests::random::Random;
use voxherd_tests::run::{Run, levels, nodes};
use voxherd_tests::world::Snapshot;
use voxherd_tests::{Block, Pos, Table, World, voxherd};

const AREAS: [Option<Area>; 4] = [
    None,
    Some(Area { corners: [[9, -20, 3], [-17, 5, -30]], invert: false }),
    Some(Area { corners: [[9, -20, 3], [-17, 5, -30]], invert: true }),
    Some(Area { corners: [[-16, -16, -16], [15, -1, -16]], invert: false }),
];

fn random_world(table: Table) -> World {
    let mut random = Random::new(5);
    World::new(table, between([-2; 3], [0; 3]).map(|at| (at, random.block())))
}

fn stone_world() -> World {
    World::new(Table::Pos, [([0, 0, 0], Block::filled(29, "a:stone"))])
}

fn found(report: &Value) -> Vec<(Pos, String)> {
    let entry = |entry: &Value| serde_json::from_value(json!([entry["cell"], entry["name"]]));
    report["found"].as_array().unwrap().iter().map(|found| entry(found).unwrap()).collect()
}

/// Width, height and the colours, row by row.
fn picture(path: &Path) -> (usize, usize, Vec<[u8; 3]>) {
    let mut decoder = png::Decoder::new(BufReader::new(File::open(path).unwrap()));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let mut reader = decoder.read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let info = reader.next_frame(&mut bytes).unwrap();
    let pixels =
        bytes.chunks(info.color_type.samples()).map(|pixel| [pixel[0], pixel[1], pixel[2]]);
    (info.width as usize, info.height as usize, pixels.collect())
}

#[test]
fn the_demo_needs_no_input_and_brings_winter() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path().join("demo");
    let said = voxherd!("demo", folder).run().exits(0).says(&["before.png", "after.png", "cells"]);
    assert!(!said.stdout.contains(" 0  "), "a row of zeros: {}", said.stdout);
    let next_steps =
        Vec::from_iter(said.stdout.lines().filter_map(|line| line.strip_prefix("  voxherd ")));
    assert_eq!(next_steps.len(), 3);
    for line in next_steps {
        voxherd!().args(line.split(' ')).current_dir(&folder).run().exits(0);
    }
    let [before, after] = ["before.png", "after.png"].map(|name| picture(&folder.join(name)));
    assert_eq!((before.0, before.1), (after.0, after.1));
    let year = picture(&folder.join("year.png"));
    assert_eq!((year.0, year.1, year.2.last()), (2 * after.0, 2 * after.1, after.2.last()));
    let pale = |pixels: &[[u8; 3]]| {
        pixels.iter().filter(|pixel| pixel.iter().all(|&part| part > 150)).count() * 100
            / pixels.len()
    };
    assert!(pale(&after.2) > pale(&before.2) + 30, "{}% to {}%", pale(&before.2), pale(&after.2));
}

#[test]
fn a_second_demo_keeps_what_the_user_has_changed() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path();
    // An earlier demo, of which only the world has changed since.
    let write = |name: &str, seconds| {
        let file = std::fs::File::create(folder.join(name)).unwrap();
        file.set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(seconds)).unwrap();
    };
    std::fs::create_dir(folder.join("world")).unwrap();
    write("voxherd-demo.txt", 1000);
    write("winter.toml", 1000);
    write("year.png", 2000);
    write("world/mine.txt", 3000);
    write("old-1-world", 1000);
    voxherd!("demo", folder).run().exits(0).says(&["old-2-world"]);
    assert!(folder.join("old-2-world/mine.txt").exists());
    assert!(!folder.join("world/mine.txt").exists());
    assert!(!folder.join("old-1-winter.toml").exists());
}

#[test]
fn count_and_check_agree_with_the_cells() {
    for table in [Table::Pos, Table::Xyz] {
        let world = random_world(table);
        let (cells, files) = (world.cells(), Snapshot::of(world.scratch()));
        for area in AREAS {
            let inside = cells.iter().filter(|(at, _)| area.is_none_or(|area| area.contains(**at)));
            let expected = census(inside.map(|(_, cell)| cell));
            for (command, level) in ["count", "check"].into_iter().cycle().zip(levels()) {
                let mut command = voxherd!(command, world.path());
                command.env("VOXHERD_SIMD", level).args(area.iter().flat_map(Area::arguments));
                assert_eq!(nodes(&command.json()), expected, "{command:?}");
            }
        }
        assert_eq!(voxherd!("count", world.map()).json()["blocks"], 27);
        voxherd!("count", world.path()).run().exits(0).says(&["a:stone", "b:water"]);
        files.assert_unchanged();
    }
}

#[test]
fn find_lists_each_cell_once() {
    let world = random_world(Table::Xyz);
    let cells = world.cells();
    for area in AREAS {
        let mut expected: Vec<(Pos, String)> = (cells.iter())
            .filter(|(at, _)| area.is_none_or(|area| area.contains(**at)))
            .filter(|(_, cell)| &*cell.node == "a:sand" || cell.node.starts_with("b:water"))
            .map(|(at, cell)| (*at, cell.node.to_string()))
            .collect();
        let mut command = voxherd!("find", world.path(), "a:sand", "b:water*", "--limit", "999999");
        let mut all = found(&command.args(area.iter().flat_map(Area::arguments)).json());
        all.sort();
        expected.sort();
        assert!(!all.is_empty() && all == expected, "{command:?}");
    }
    let few = found(&voxherd!("find", world.path(), "a:sand", "--limit", "7").json());
    assert_eq!(BTreeSet::from_iter(&few).len(), 7);
    assert!(few.iter().all(|(at, _)| &*cells[at].node == "a:sand"));
    assert_eq!(found(&voxherd!("find", world.path(), "no:such").json()), []);
}

#[test]
fn render_shows_the_top_node_with_north_up() {
    let ground = |at: Pos| match at {
        [-1, 0, 0] => Block::filled(29, "default:water_source"),
        [0, 0, -1] => Block::filled(28, "default:snowblock"),
        [_, 0, _] => Block::filled(29, "default:dirt_with_grass"),
        [_, 1, _] => Block::filled(29, "air"),
        _ => Block::filled(25, "default:stone"),
    };
    let world = World::new(Table::Pos, between([-1; 3], [0, 1, 0]).map(|at| (at, ground(at))));
    let path = world.scratch().join("map.png");
    voxherd!("render", world.path(), "-o", path).run().exits(0);
    let (width, height, pixels) = picture(&path);
    assert_eq!(width, height);
    let quarter = |x: usize, y: usize| pixels[height * y / 4 * width + width * x / 4];
    let ([r, g, b], snow, grass) = (quarter(1, 1), quarter(3, 3), quarter(3, 1));
    assert!(b > r && b > g, "water is {:?}", [r, g, b]);
    assert!(snow.iter().all(|&part| part > 180), "snow is {snow:?}");
    assert!(grass[1] > grass[0] && grass[1] > grass[2], "grass is {grass:?}");
}

#[test]
fn cost_follows_the_stored_blocks_and_not_the_box() {
    let corners = [[-2048; 3], [2047; 3]].map(|at| (at, Block::filled(29, "a:stone")));
    let world = World::new(Table::Pos, corners);
    let rules = "[[worker]]\nname = 'w'\nreplace = { 'a:stone' = 'air' }\n\
        where = [{ at = 'faces', is = 'a:stone', at_least = 6 }]";
    let (rules, area) = (world.file("r.toml", rules), "-32768,-32768,-32768:32767,32767,32767");
    assert_eq!(voxherd!("count", world.path(), "--area", area).json()["blocks"], 2);
    let report = voxherd!("apply", world.path(), rules, "--area", area, "--in-place").json();
    assert_eq!(report["cells_changed"], 2 * 14 * 14 * 14);

    // A picture of 65,536 pixels a side is scaled down or refused, but never allocated.
    let render = voxherd!("render", world.path(), "-o", world.scratch().join("map.png"));
    let outcome = render.after_shell("ulimit -d 1000000").args(["--threads", "2"]).run();
    if outcome.status != Some(0) {
        outcome.exits(1).complains(&["--area"]);
    }
}

#[test]
fn a_world_without_blocks_is_a_world() {
    let world = World::new(Table::Xyz, []);
    let report = voxherd!("count", world.path()).json();
    assert_eq!((&report["blocks"], &report["nodes"]), (&json!(0), &json!({})));
    assert_eq!(voxherd!("replace", world.path(), "a=b", "--in-place").json()["cells_changed"], 0);
}

#[test]
fn names_from_a_world_cannot_steer_a_terminal() {
    let name = "evil:\u{1b}]0;title\u{7}\u{9b}2J\rx";
    let world = World::new(Table::Pos, [([0; 3], Block::filled(29, "air").with([1; 3], name))]);
    for mut command in [
        voxherd!("count", world.path()),
        voxherd!("find", world.path(), "evil:*"),
        voxherd!("replace", world.path(), "evil:]0;title2Jx=air", "--dry-run"),
    ] {
        let text = command.run().exits(0).says(&["title"]).text();
        assert!(!text.contains(|c: char| c.is_control() && !"\n\t".contains(c)), "{text:?}");
    }
    assert_eq!(voxherd!("count", world.path()).json()["nodes"][name], 1);
}

#[test]
fn a_map_is_recognised_by_its_content() {
    let world = stone_world();
    let name = if cfg!(windows) { "a map#%41.lvl" } else { "a map?#%41.lvl" };
    let odd = world.file(name, fs::read(world.map()).unwrap());
    assert_eq!(voxherd!("count", odd).json()["blocks"], 1);
    assert_eq!(voxherd!("replace", odd, "a:stone=air", "--in-place").json()["blocks_changed"], 1);
    assert_eq!(voxherd!("count", ".").current_dir(world.path()).json()["blocks"], 1);
}

#[test]
fn forms_of_world_mt_that_mean_sqlite() {
    let world = stone_world();
    for text in [
        "",
        "gameid = minetest",
        "backend=sqlite3",
        "\u{feff}backend = sqlite3\r\ngameid = minetest\r\n",
        "# backend = leveldb\n\t backend   =  sqlite3  \nblocksize = 16\n",
        "player_backend = postgresql\nbackend = sqlite3\nauth_backend = leveldb\n",
        "backend = sqlite3\nnote = \"\"\"\nbackend = redis\n\"\"\"\n",
    ] {
        fs::write(world.path().join("world.mt"), text).unwrap();
        assert_eq!(voxherd!("count", world.path()).json()["blocks"], 1, "{text:?}");
    }
}

#[test]
fn world_mt_overrules_a_stale_map() {
    let world = stone_world();
    for (text, words) in [
        ("backend = leveldb", &["leveldb", "--migrate"][..]),
        ("\u{feff}backend = redis\r\n", &["byte order mark"]),
        ("backend = sqlite3\nreadonly_backend = sqlite3", &["readonly_backend"]),
        ("backend = sqlite3\nblocksize = 32", &["blocksize"]),
    ] {
        fs::write(world.path().join("world.mt"), text).unwrap();
        let files = Snapshot::of(world.scratch());
        voxherd!("count", world.path()).run().exits(1).complains(words);
        voxherd!("replace", world.path(), "*=air", "--in-place").run().exits(1).complains(words);
        files.assert_unchanged();
    }
}

#[test]
fn a_database_password_is_never_printed() {
    let world = stone_world();
    let host = world.scratch().join("no-socket-here");
    let connection = format!("host={} user=me password=hunter2 dbname=map", host.display());
    let text = format!("backend = postgresql\npgsql_connection = {connection}\n");
    fs::write(world.path().join("world.mt"), text).unwrap();
    let outcome = voxherd!("count", world.path()).run().exits(1).complains(&["postgres"]);
    assert!(!outcome.text().contains("hunter2"), "{outcome:?}");
}
