//! A host with a fixed list of block states, and rules that must fit it.

use voxherd::*;

use crate::engine::kit::*;
use crate::support::at;

const STATES: [&str; 5] =
    ["log[axis=x]", "log[axis=y]", "wood[axis=x]", "wood[axis=y]", "fire[age=1]"];

/// A row of the states in a chunk of dirt. A block's last state is its default.
fn closed() -> Engine {
    let mut engine = on_dirt(options(), empty_world(1), 1);
    let names = engine.world().names();
    let states = STATES.map(|state| names.register(state).unwrap());
    names.alias("wood", states[3]).unwrap();
    names.close();
    engine.world_mut().write((0..).zip(states).map(|(x, node)| (at(x, 0, 0), node))).unwrap();
    engine
}

fn row_after(rules: &str) -> Vec<String> {
    let mut engine = closed();
    engine.add_rules(&Rules::parse(rules).unwrap()).unwrap();
    step(&mut engine, 0);
    (0..5)
        .map(|x| engine.world().names().name(node(&engine, [x, 0, 0])).unwrap().to_text())
        .collect()
}

#[test]
fn a_blocks_name_matches_its_states_and_as_a_target_is_its_default() {
    let worker = "[[worker]]\nname = 'w'\nreplace = { log = 'wood' }";
    assert_eq!(row_after(worker), STATES);
    assert_eq!(
        row_after(&format!("match_states = true\n{worker}"))[..3],
        [STATES[3], STATES[3], STATES[2]]
    );
    let keeping = "[[worker]]\nname = 'w'\nreplace = { 'log[*]' = 'wood[*]' }";
    assert_eq!(row_after(keeping)[..2], STATES[2..4]);
    let burning = "match_states = true\n[[worker]]\nname = 'w'\nreplace = { wood = 'air' }\n\
                   where = [{ at = 'sides', is = 'fire' }]";
    assert_eq!(row_after(burning)[2..4], [STATES[2], "air"]);
}

#[test]
fn in_a_closed_table_an_unknown_target_is_a_mistake_with_its_line() {
    let mut engine = closed();
    for (pair, words) in [
        ("dirt = 'stoen'", "unknown target \"stoen\"; did you mean \"stone\"?"),
        ("absent = 'fire'", "unknown target \"fire\""),
        ("'log[*]' = 'fire[*]'", "unknown target \"fire[axis=x]\""),
    ] {
        let rules =
            Rules::parse(&format!("[[worker]]\nname = 'w'\n[worker.replace]\n{pair}")).unwrap();
        let errors = [
            engine.add_rules(&rules).unwrap_err(),
            engine.start_job(Job::new(rules.clone(), CellBox::cube(at(0, 0, 0), 1))).unwrap_err(),
            engine.world_mut().apply(&rules, ApplyOptions::new()).unwrap_err(),
        ];
        for error in errors {
            assert!(error.to_string().contains(words), "{error}");
            assert!(matches!(error, Error::Rules(error) if error.mistakes()[0].line() == Some(4)));
        }
    }
    let names = engine.world().names();
    assert_eq!(names.register("new"), Err(NameError::Closed("new".into())));
    assert_eq!(names.alias("stone", DIRT), Err(NameError::Taken("stone".into())));
    assert_eq!(names.register("stone"), Ok(STONE));
}

#[test]
fn names_that_match_nothing_are_listed_with_the_nearest() {
    let mut engine = closed();
    let worker = Worker::simple_replacer("w", [("log", "air"), ("dirt", "air"), ("stoen", "air")]);
    let worker = worker.when(Test::at(At::Above).is(["ice", "water*"]));
    let mut unmatched = |match_states| {
        engine.add_rules(&Rules::new().match_states(match_states).worker(worker.clone())).unwrap();
        Vec::from_iter(engine.unmatched().into_iter().map(|it| (it.source.to_text(), it.nearest)))
    };
    assert_eq!(unmatched(false)[0].0, "log");
    assert_eq!(unmatched(true), [("stoen".into(), Some("stone".into())), ("water*".into(), None)]);
}

#[test]
fn a_finder_that_is_removed_sees_no_more_chunks() {
    let mut engine = options().start(empty_world(1)).unwrap();
    let finder = Finder::biomes(["plain"]).add_labels(["a"]);
    engine.add_rules(&Rules::new().finder(finder.clone())).unwrap();
    for (x, was_there) in [(0, true), (1, false)] {
        let mut new = NewChunk::new(engine.world().chunk_grid(), chunk(x)).unwrap();
        new.add_biome("plain");
        engine.add_generated(&new).unwrap();
        assert_eq!(engine.remove_finder(&finder), was_there);
    }
    assert_eq!(engine.world().labelled_chunks(), [HOME]);
}
