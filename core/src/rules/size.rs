//! How much one rule file may hold. Checking and compiling it take the product of some of these.

use foldhash::HashSet;

use super::matcher::{game_group, group_name, stars};
use super::{Mistake, Rules, Worker};

/// Of workers, of finders, of tags and of parameters.
const MAX_OF_A_KIND: usize = 1024;
const MAX_TESTS: usize = 256;
/// With each `@group` written out wherever it is used.
const MAX_NAMES: usize = 250_000;
/// Of those names, the patterns and the game's groups: each is compared with every node.
const MAX_PATTERNS: usize = 4096;

pub(super) fn check(rules: &Rules) -> Result<(), Mistake> {
    let tests = rules.workers.iter().map(|worker| worker.all_tests().count()).max();
    let (names, patterns) = written_out(rules);
    let sizes = [
        (rules.workers.len(), MAX_OF_A_KIND, "workers"),
        (rules.finders.len(), MAX_OF_A_KIND, "finders"),
        (rules.tags.len(), MAX_OF_A_KIND, "tags"),
        (rules.params.len(), MAX_OF_A_KIND, "parameters"),
        (tests.unwrap_or(0), MAX_TESTS, "tests in one worker"),
        (names, MAX_NAMES, "node names, counting a group's wherever it is used"),
        (patterns, MAX_PATTERNS, "patterns, counting a group's wherever it is used"),
    ];
    match sizes.into_iter().find(|(size, limit, _)| size > limit) {
        Some((_, limit, what)) => {
            Err(Mistake::new(format!("the file has more than the limit of {limit} {what}")))
        }
        None => Ok(()),
    }
}

/// The names and the patterns among them, counted only until there are too many.
fn written_out(rules: &Rules) -> (usize, usize) {
    let (mut names, mut patterns) = (0, 0);
    for name in rules.workers.iter().flat_map(Worker::matched_names) {
        let (mut open, mut seen) = (vec![name], HashSet::default());
        while let Some(name) = open.pop().filter(|_| names <= MAX_NAMES) {
            names += 1;
            patterns += usize::from(stars(name) > 0 || game_group(name).is_some());
            let group = group_name(name).filter(|group| seen.insert(*group));
            open.extend(group.and_then(|group| rules.groups.own.get(group)).into_iter().flatten());
        }
    }
    (names, patterns)
}
