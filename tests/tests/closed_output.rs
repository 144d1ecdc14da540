//! A standard output that is closed or full.
#![cfg(unix)]

use voxherd_tests::run::Run;
use voxherd_tests::{Block, Table, World, voxherd};

#[test]
fn a_reader_of_the_output_may_go_away() {
    let world = World::new(Table::Pos, [([0; 3], Block::filled(29, "a:stone"))]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let outcome = voxherd!("find", world.path(), "a:stone").stdout(writer).run();
    assert_eq!(outcome.exits(0).stderr, "");
}

#[test]
#[cfg(target_os = "linux")]
fn a_lost_answer_is_a_failure_but_a_lost_summary_is_not() {
    let world = World::new(Table::Pos, [([0; 3], Block::filled(29, "a:stone"))]);
    let full = || std::fs::File::options().write(true).open("/dev/full").unwrap();
    for line in ["count .", "count . --json", "check . --json", "find . a:stone --json"] {
        let mut command = voxherd!();
        command.args(line.split(' ')).current_dir(world.path()).stdout(full());
        command.run().exits(1).complains(&["space"]);
    }

    let mut command = voxherd!("replace", world.path(), "a:stone=air", "--in-place", "--json");
    command.stdout(full()).run().exits(0).complains(&["space"]);
    assert_eq!(world.blocks()[&[0; 3]].node(0), "air");
}
