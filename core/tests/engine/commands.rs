//! The admin commands.

use voxherd::*;

use crate::engine::kit::*;

/// In chunk -1_1_1.
const THERE: [f64; 3] = [-33.0, 48.0, 127.0];

fn say(engine: &mut Engine, line: &str) -> String {
    engine.command(line, THERE).unwrap()
}

#[test]
fn labels_are_listed_added_and_removed() {
    let mut engine = options().start(empty_world(5)).unwrap();
    assert_eq!(say(&mut engine, "/registered_labels"), "Registered labels: a, b, c, worker_failed");
    assert!(say(&mut engine, "/chunk_labels").ends_with("no labels"));
    for (second, line) in [
        (10, "/chunk_label_add b"),
        (25, " chunk_label_add  a "),
        (30, "/chunk_label_add c MF8wXzA"),
    ] {
        step(&mut engine, second);
        assert!(say(&mut engine, line).starts_with("Added"));
    }
    let listed = say(&mut engine, "/chunk_labels");
    assert!(
        listed.contains("LTFfMV8x") && listed.ends_with("a (5 s old), b (20 s old)"),
        "{listed}"
    );
    assert_eq!(tags(engine.world(), HOME), ["c"]);
    assert_eq!(say(&mut engine, "/chunk_label_remove c"), "Chunk LTFfMV8x has no label c");
    assert_eq!(say(&mut engine, "/chunk_label_remove c MF8wXzA"), "Removed c from chunk MF8wXzA");
    assert_eq!(engine.world().labelled_chunks(), [ChunkId::new(-1, 1, 1)]);
}

#[test]
fn bad_lines_are_refused_and_change_nothing() {
    let mut engine = options().start(empty_world(5)).unwrap();
    let outside = format!("/chunk_label_add a {}", ChunkId::new(i32::MAX, 0, i32::MIN).key());
    for line in [
        "/chunk_label_add aa",
        "/chunk_label_remove aa",
        "/chunk_label_add a !",
        "/chunk_label_add a MF8w",
        &outside,
    ] {
        assert!(say(&mut engine, line).starts_with("Refused: "), "{line}");
    }
    for line in ["/chunk_label_add", "/chunk_label_add a MF8wXzA b", "/chunk_labels a"] {
        assert!(say(&mut engine, line).starts_with("Usage: /chunk_label"), "{line}");
    }
    assert!(engine.command("/chunk_label_add a", [f64::NAN; 3]).unwrap().starts_with("Refused: "));
    for line in ["", "/", "/teleport", "say /chunk_labels"] {
        assert_eq!(engine.command(line, THERE), None);
    }
    assert_eq!(engine.world().labelled_chunks(), []);
}

#[test]
fn only_edits_need_an_admin() {
    let guarded =
        Command::ALL.iter().filter(|command| command.needs_admin).map(|command| command.name);
    assert_eq!(Vec::from_iter(guarded), ["chunk_label_add", "chunk_label_remove"]);
    assert!(Command::of("  /chunk_label_add a").unwrap().needs_admin);
}

#[test]
fn the_status_gives_each_workers_totals() {
    let mut engine = on_dirt(options(), empty_world(1), 3);
    let off = Worker::new("off").find(["ice"]).enabled_when("season", ["summer"]);
    engine.add_rules(&Rules::new().param("season", "winter").worker(freeze()).worker(off)).unwrap();
    [0, 10].into_iter().for_each(|second| step(&mut engine, second));
    let status = say(&mut engine, "/shepherd_status");
    let lines =
        Vec::from_iter(status.lines().map(|line| line.split("; ms a visit: min").next().unwrap()));
    let wanted = [
        "Tracked chunks: 3",
        "Queue length: 0",
        "freeze: 6 visits, 12288 cells changed",
        "off (disabled): 0 visits, 0 cells changed",
    ];
    assert_eq!(lines, wanted);
    assert!(["median", "mean", "max"].iter().all(|word| status.contains(word)));
}
