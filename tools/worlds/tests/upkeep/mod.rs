//! What the jobs of upkeep parse: metadata, objects and land claims.

mod claims;
mod metadata;
mod objects;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

fn seeded() -> ProptestConfig {
    ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(8),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// One of `texts` with a few bytes changed, added or taken out.
fn mutated(texts: &'static [&'static str]) -> impl Strategy<Value = Vec<u8>> {
    let edit =
        (any::<Index>(), 0..=1usize, vec(select(&b" \n\"\\{}[]=,;_.-09exu\0\xff"[..]), 0..2));
    (select(texts), vec(edit, 0..4)).prop_map(|(text, edits)| {
        let mut text = text.as_bytes().to_vec();
        for (at, removed, added) in edits {
            let at = at.index(text.len());
            text.splice(at..at + removed, added);
        }
        text
    })
}
