//! The targets of the fuzzer in `tests/fuzz`, on seeded mutations of their own seeds.

#[path = "../../fuzz/src/targets/mod.rs"]
mod targets;

mod stores;

use std::cell::Cell;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner};

use targets::{TARGETS, Target};

#[derive(Clone, Debug)]
enum Mutation {
    Set(u8),
    Add(i8),
    Insert(u8),
    Remove(usize),
    /// Inserts so many bytes from another place.
    Repeat(Index, usize),
}

fn mutants(seeds: Vec<Vec<u8>>) -> impl Strategy<Value = Vec<u8>> {
    let byte = || prop_oneof![any::<u8>(), select(&b"\0\x01\x7f\x80\xff \n\r\"\\{}[]=,.-09*"[..])];
    let mutation = prop_oneof![
        2 => byte().prop_map(Mutation::Set),
        2 => (-2..=2i8).prop_map(Mutation::Add),
        1 => byte().prop_map(Mutation::Insert),
        1 => (1..9usize).prop_map(Mutation::Remove),
        1 => (any::<Index>(), 1..40usize).prop_map(|(from, len)| Mutation::Repeat(from, len)),
    ];
    (select(seeds), vec((any::<Index>(), mutation), 1..3)).prop_map(|(mut input, mutations)| {
        for (at, mutation) in mutations {
            let (at, len) = (at.index(input.len()), input.len());
            match mutation {
                Mutation::Set(byte) => input[at] = byte,
                Mutation::Add(step) => input[at] = input[at].wrapping_add_signed(step),
                Mutation::Insert(byte) => input.insert(at, byte),
                Mutation::Remove(count) => drop(input.drain(at..len.min(at + count))),
                Mutation::Repeat(from, count) => {
                    let piece =
                        Vec::from_iter(input[from.index(len)..].iter().take(count).copied());
                    input.splice(at..at, piece);
                }
            }
        }
        input
    })
}

/// Some mutants must be accepted and some refused, or they do not reach the parser.
fn try_mutants(name: &str, cases: u32) {
    let Target { check, seeds, .. } = TARGETS.iter().find(|target| target.name == name).unwrap();
    for (number, seed) in seeds().iter().enumerate() {
        assert!(check(seed), "seed {number} is refused");
    }
    let rng_seed = RngSeed::Fixed(9);
    let config = Config { cases, rng_seed, failure_persistence: None, ..Config::default() };
    let accepted = Cell::new(0);
    let result = TestRunner::new(config).run(&mutants(seeds()), |input| {
        accepted.set(accepted.get() + u32::from(check(&input)));
        Ok(())
    });
    result.unwrap_or_else(|error| panic!("{error}"));
    assert!((cases / 50..cases - cases / 50).contains(&accepted.get()), "{accepted:?} of {cases}");
}

macro_rules! targets {
    ($($name:ident: $cases:literal,)*) => {
        const _: [&str; TARGETS.len()] = [$(stringify!($name)),*];
        $(#[test] fn $name() { try_mutants(stringify!($name), $cases) })*
    };
}

targets! {
    mapblock: 3000,
    inventory: 9000,
    chunk: 6000,
    region: 1500,
    lvl: 900,
    mts: 900,
    schem: 900,
    labels: 6000,
    claims: 9000,
    store: 1200,
    shard: 1500,
    undo: 900,
    player: 300,
    rules: 3000,
    nodes: 1500,
    mapping: 3000,
    settings: 3000,
    conninfo: 3000,
}
