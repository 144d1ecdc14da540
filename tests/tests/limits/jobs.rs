//! Worlds and jobs at the edges of what is held in memory, named or stored.

use voxherd_tests::block::Metadata;
use voxherd_tests::cells::between;
use voxherd_tests::compare::assert_job;
use voxherd_tests::naive::Rules;
use voxherd_tests::random::Random;
use voxherd_tests::run::{Run, nodes};
use voxherd_tests::world::Snapshot;
use voxherd_tests::{Block, Table, World, voxherd};

use crate::limits::{is_refused, is_taken};

const RENAME: &str = "[[worker]]\nname = 'w'\nreplace = { '*' = 'new_*' }\n";
const BESIDE: &str = "where = [{ at = 'faces', is_not = 'new_*', at_least = 6 }]";

/// Runs the rules in place and holds the result to the naive interpreter's.
fn assert_naive_result(world: &World, rules: &str, window: &str) {
    let (before, mut expected) = (world.blobs(), world.cells());
    let effects = Rules::parse(rules).apply(&mut expected, 0, |_| true);
    let rules = world.file("rules.toml", rules);
    let report = voxherd!("apply", world.path(), rules, "--in-place", "--window", window).json();
    assert_job([&before, &world.blobs()], &report, &expected, &effects);
}

/// A block with `count` names of `length` bytes or more that no other `series` has.
fn many_names(series: usize, count: u16, length: usize) -> Block {
    let mut block = Block::filled(29, "air");
    let name = |id| format!("{series}:{id}:{}", "x".repeat(length));
    block.names = (0..count).map(|id| (id, name(id))).collect();
    block.ids = (0..4096).map(|cell| cell % count).collect();
    block
}

#[test]
fn windows_too_large_for_memory_leave_no_seam() {
    // 48 MB that do not compress: more than one window reads at once, or waits in memory.
    let mut block = Block::filled(29, "a:stone");
    let mut book = Metadata::chest(&[]);
    book.fields.push((b"text".into(), Random::new(1).bytes(2_000_000), false));
    block.metadata.push((0, book));
    let blob = Some(block.encode());
    for window in ["1", "8"] {
        let blobs = between([0; 3], [3, 2, 1]).map(|at| (at, blob.clone()));
        assert_naive_result(
            &World::of_blobs(Table::Pos, blobs),
            &[RENAME, BESIDE].concat(),
            window,
        );
    }
}

#[test]
fn every_cell_of_a_block_may_have_its_own_name() {
    for more in ["", BESIDE] {
        let blocks = (0..2).map(|x| ([x, 0, 0], many_names(x as usize, 4096, 1)));
        assert_naive_result(&World::new(Table::Pos, blocks), &[RENAME, more].concat(), "1");
    }
}

#[test]
fn a_job_meets_65536_names_of_32_mebibytes() {
    // `air` and `ignore` are always among them.
    let counted = |last| (0..16).map(move |x| many_names(x, if x < 15 { 4096 } else { last }, 1));
    let long = |more: usize| {
        let mut block = many_names(0, 513, 0);
        let lengths = std::iter::repeat_n(65_535, 512).chain([512 - "airignore".len() + more]);
        for ((_, name), length) in block.names.iter_mut().zip(lengths) {
            name.extend(std::iter::repeat_n('x', length - name.len()));
        }
        vec![block]
    };
    let world = |blocks: Vec<Block>| World::new(Table::Pos, (0..).map(|x| [x, 0, 0]).zip(blocks));
    for (at, past) in [(counted(4094).collect(), counted(4095).collect()), (long(0), long(1))] {
        let [at, past] = [at, past].map(world);
        is_taken(voxherd!("replace", at.path(), "*=air", "--in-place"));
        let files = Snapshot::of(past.scratch());
        is_refused(voxherd!("replace", past.path(), "*=air", "--in-place"), "names");
        files.assert_unchanged();
    }
}

#[test]
fn more_new_names_than_ids_is_an_error() {
    let blocks = (0..12).map(|x| ([x, 0, 0], many_names(x as usize, 4096, 1)));
    let world = World::new(Table::Pos, blocks);
    for more in ["", BESIDE] {
        let rules = world.file("rules.toml", [RENAME, more].concat());
        let files = Snapshot::of(world.scratch());
        is_refused(voxherd!("apply", world.path(), rules, "--in-place"), "names");
        files.assert_unchanged();
    }
}

#[test]
fn a_gigabyte_of_names_in_a_small_file_is_not_held() {
    let blocks = (0..32).map(|x| ([x, 0, 0], many_names(x as usize, 512, 65_000)));
    let world = World::new(Table::Pos, blocks);
    let rules = world.file("rules.toml", [RENAME, BESIDE].concat());
    for mut command in [
        voxherd!("count", world.path()),
        voxherd!("find", world.path(), "air"),
        voxherd!("replace", world.path(), "air=a:stone", "--dry-run"),
        voxherd!("apply", world.path(), rules, "--dry-run"),
        voxherd!("relight", world.path(), "--dry-run"),
    ] {
        let outcome = command.args(["--threads", "2"]).after_shell("ulimit -d 700000").run();
        outcome.exits(1).complains(&["names"]);
    }
}

#[test]
fn a_target_too_long_for_a_name_table_is_an_error() {
    let world = World::new(Table::Pos, [([0; 3], Block::filled(29, &"x".repeat(65_533)))]);
    for more in ["", BESIDE] {
        let rules = world.file("rules.toml", [RENAME, more].concat());
        let files = Snapshot::of(world.scratch());
        let outcome = voxherd!("apply", world.path(), rules, "--in-place").run();
        assert!(outcome.exits(1).complains(&["long"]).stderr.len() < 1000);
        files.assert_unchanged();
    }
}

#[test]
fn workers_that_reach_too_far_together_are_refused() {
    let world = World::new(Table::Pos, [([0; 3], Block::filled(29, "a:stone"))]);
    let worker =
        |index| format!("[[worker]]\nname = 'w{index}'\nreplace = {{ a = 'b' }}\n{BESIDE}\n");
    let apply = |reach| {
        let rules = world.file("rules.toml", (0..reach).map(worker).collect::<String>());
        voxherd!("apply", world.path(), rules, "--in-place")
    };
    is_taken(apply(96));
    is_refused(apply(97), "97");
}

#[test]
fn tables_that_other_tools_rebuilt_are_edited() {
    for columns in [
        "(pos INT PRIMARY KEY, data) WITHOUT ROWID",
        "(data, pos INTEGER PRIMARY KEY)",
        "(pos, data)",
    ] {
        for more in ["", BESIDE] {
            let mut random = Random::new(4);
            let blocks = between([-1, 0, -1], [1, 1, 0]).map(|at| (at, random.block()));
            let world = World::new(Table::Pos, blocks);
            let rebuild = format!(
                "ALTER TABLE blocks RENAME TO old; CREATE TABLE blocks {columns};
                 INSERT INTO blocks (pos, data) SELECT pos, data FROM old; DROP TABLE old"
            );
            world.open().execute_batch(&rebuild).unwrap();
            assert_naive_result(&world, &[RENAME, more].concat(), "1");
        }
    }
}

#[test]
fn rows_whose_key_is_no_position_are_kept_and_mentioned() {
    let stone = Block::filled(29, "a:stone");
    for more in ["", BESIDE] {
        let world = World::new(Table::Pos, [([0; 3], stone.clone())]);
        let strays = "VALUES (NULL, ?1), ('x', ?1), (0.5, ?1), (1 << 62, ?1), (-1 << 62, ?1)";
        world.open().execute(&format!("INSERT INTO blocks {strays}"), [stone.encode()]).unwrap();
        let count = voxherd!("count", world.path(), "--json").run().complains(&["5 rows"]);
        assert_eq!(nodes(&count.json())["a:stone"], 4096);

        let rules = world.file("rules.toml", [RENAME, more].concat());
        let apply = voxherd!("apply", world.path(), rules, "--in-place", "--json").run();
        assert_eq!(apply.complains(&["5 rows"]).json()["blocks_changed"], 1);
        voxherd!("relight", world.path(), "--dry-run").run().complains(&["5 rows"]);
        let query = "SELECT count(*) FROM blocks WHERE data = ?";
        assert_eq!(world.open().query_row(query, [stone.encode()], |row| row.get(0)), Ok(5));
    }
}

#[test]
fn a_row_below_every_position_is_not_dropped_from_a_table_without_rowids() {
    let world = World::new(Table::Pos, [([0; 3], Block::filled(29, "a:stone"))]);
    let rebuild = "ALTER TABLE blocks RENAME TO old;
        CREATE TABLE blocks (pos INT PRIMARY KEY, data) WITHOUT ROWID;
        INSERT INTO blocks SELECT pos, data FROM old; DROP TABLE old;
        INSERT INTO blocks VALUES (-1 << 62, x'00')";
    world.open().execute_batch(rebuild).unwrap();
    let compact = voxherd!("compact", world.path(), "--table", "xyz", "--in-place").run();
    compact.exits(1).complains(&["1 rows that have no valid position"]);
    assert_eq!(world.open().query_row("SELECT count(*) FROM blocks", [], |row| row.get(0)), Ok(2));
}
