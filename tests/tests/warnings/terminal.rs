//! No path or name can steer the terminal.

use std::fs;

use voxherd_tests::run::Run;
use voxherd_tests::{Block, Table, World, voxherd};

const WILD: &str = "a\x1b[2J\x07\r\nfake\u{9b}\x7f";

#[test]
fn no_output_has_a_raw_control_character() {
    let world = World::new(Table::Pos, [([0; 3], Block::filled(29, WILD))]);
    let wild = |ending: &str| world.scratch().join(format!("{WILD}{ending}"));
    fs::write(wild(".toml"), "[[worker]]\nnmae = 1\nchnace = 2").unwrap();
    std::os::unix::fs::symlink("/", world.path().join(WILD)).unwrap();
    for json in [false, true] {
        for mut command in [
            voxherd!("count", wild(".missing")),
            voxherd!("count", world.path()),
            voxherd!("count", world.path(), "--threads", WILD),
            voxherd!("count", world.path(), WILD),
            voxherd!("find", world.path(), "*", "--limit", "1"),
            voxherd!("find", world.path(), format!("{WILD}x")),
            voxherd!("apply", world.path(), wild(".toml"), "--dry-run"),
            voxherd!("replace", world.path(), "*=air", "-o", wild(&json.to_string())),
            voxherd!("render", world.path(), "-o", wild(".png")),
        ] {
            let outcome = command.args(json.then_some("--json")).run();
            let text = outcome.text();
            assert!(text.contains("fake") || json, "{outcome:#?}");
            assert!(!text.contains("\nfake"), "{outcome:#?}");
            assert!(
                !text.contains(|letter: char| letter.is_control() && letter != '\n'),
                "{outcome:#?}"
            );
        }
    }
    assert_eq!(voxherd!("count", world.path()).json()["nodes"][WILD], 4096);
}
