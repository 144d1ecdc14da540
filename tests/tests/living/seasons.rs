//! The seasons pack.

use voxherd_tests::cells::census;
use voxherd_tests::run::Run;
use voxherd_tests::{Pos, Table, World, voxherd};

use crate::living::kit::{assert_cells, build};

const PACK: &str = include_str!("../../../tools/games/minetest_game/seasons.toml");

/// A slope with trees, a pond, a field, and ice and snow that are not the pack's.
fn garden() -> World {
    let node = |[x, y, z]: Pos| match (x, y - x.clamp(0, 8) / 2, z) {
        (_, ..0, _) => "default:stone",
        (..-8, 0, _) => "default:water_source",
        (20.., 0, 0..) => {
            if x < 24 {
                "farming:soil_wet"
            } else {
                "farming:soil"
            }
        }
        (-4, 0, _) => "default:ice",
        (_, 0, _) => "default:dirt_with_grass",
        (-2, 1, _) => "default:snow",
        (12, 1, _) => "default:grass_2",
        (10..=14, 5..=7, -12..=-8) => "default:leaves",
        (10..=14, 5..=7, 8..=12) => "default:aspen_leaves",
        _ => "air",
    };
    let world = World::new(Table::Pos, build([-1; 3], [1, 0, 0], node));
    voxherd!("relight", world.path(), "--in-place").json();
    world
}

#[test]
fn every_worker_acts_light_stays_right_and_a_year_leaves_the_land_as_it_was() {
    let world = garden();
    let (before, rules) = (world.cells(), world.file("seasons.toml", PACK));
    let (mut seed, mut acted) = (0, std::collections::BTreeSet::new());
    let mut pass = |season: &str, weather: &str, pace: &str| {
        seed += 1;
        let mut command =
            voxherd!("apply", world.path(), &rules, "--in-place", "--seed", seed.to_string());
        for (param, value) in [("season", season), ("weather", weather), ("pace", pace)] {
            command.args(["--set", &format!("{param}={value}")]);
        }
        let report = command.json();
        assert!(!report["warnings"].to_string().contains("no worker tests"), "{report}");
        let workers = report["workers"].as_array().unwrap().iter();
        acted
            .extend(workers.filter(|it| it["cells_changed"] != 0).map(|it| it["name"].to_string()));
        assert_eq!(voxherd!("relight", world.path(), "--dry-run").json()["cells_relit"], 0);
        census(world.cells().values())
    };
    (0..4).for_each(|_| drop(pass("summer", "clear", "slow")));
    let autumn = pass("autumn", "clear", "at_once");
    assert!(
        !autumn.contains_key("default:aspen_leaves") && autumn["default:dirt_with_dry_grass"] > 500
    );
    let winter = pass("winter", "storm", "at_once");
    assert!(winter["default:snow"] > 1000 && !winter.contains_key("default:water_source"));
    (0..4).for_each(|_| drop(pass("spring", "storm", "slow")));
    pass("spring", "storm", "at_once");
    pass("summer", "storm", "at_once");
    assert_eq!(acted.len(), PACK.matches("[[worker]]").count(), "{acted:?}");

    let (mut expected, after) = (before, world.cells());
    for (at, cell) in expected.iter_mut().filter(|(_, cell)| cell.node.starts_with("farming:")) {
        cell.node = after[at].node.clone();
    }
    assert_cells(&world, &expected, "");
}

#[test]
fn land_without_aspens_and_fields_gets_no_warning_in_any_season() {
    let node = |[x, y, _]: Pos| match (x, y) {
        (_, ..0) => "default:stone",
        (..-8, 0) => "default:water_source",
        (_, 0) => "default:dirt_with_grass",
        (12, 1) => "default:grass_2",
        (10, 5) => "default:leaves",
        _ => "air",
    };
    let world = World::new(Table::Pos, build([-1; 3], [0; 3], node));
    voxherd!("relight", world.path(), "--in-place").json();
    let rules = world.file("seasons.toml", PACK);
    for season in ["spring", "summer", "autumn", "winter"] {
        for weather in ["clear", "storm"] {
            let mut command = voxherd!("apply", world.path(), &rules, "--dry-run");
            command.args([
                "--set",
                &format!("season={season}"),
                "--set",
                &format!("weather={weather}"),
            ]);
            assert_eq!(command.json()["warnings"], serde_json::json!([]), "{season}, {weather}");
        }
    }
}
