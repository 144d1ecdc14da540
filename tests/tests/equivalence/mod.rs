//! Random worlds and random rule files give the same result through the command as through the
//! naive interpreter, however the job is run. `PROPTEST_CASES` sets the number of cases.

mod drivers;
mod rule_files;

use std::collections::BTreeMap;

use proptest::collection::{btree_map, vec};
use proptest::option::weighted;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use voxherd_tests::cells::{self, Area, between};
use voxherd_tests::compare::assert_job;
use voxherd_tests::naive::Rules;
use voxherd_tests::random::{NODES, Random};
use voxherd_tests::run::{Run, levels};
use voxherd_tests::world::Snapshot;
use voxherd_tests::{Block, Pos, Table, World, voxherd};

const HEADER: &str = r#"
[params]
season = "winter"
[groups]
soft = ["a:sand", "b:water*"]
loose = ["@soft", "b:snow", "a:dirt*"]
"#;

/// No two of these can tie: they differ in rank, or match no name in common.
const PATTERNS: [&str; 7] = ["*", "a:*", "b:*", "*:s*e", "*_ore", "a:dirt*", "@soft"];

/// The lowest mapblock of a world: around 0, odd, negative, and at both ends of the map.
const ORIGINS: [Pos; 6] =
    [[-1, -1, -1], [-2, -1, -3], [1, 1, 1], [-17, -9, 15], [-2048; 3], [2044, 2045, 2044]];

fn config(cases: u32) -> ProptestConfig {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |cases| cases.parse().unwrap());
    ProptestConfig { cases, max_shrink_iters: 60, failure_persistence: None, ..Default::default() }
}

proptest! {
    #![proptest_config(config(80))]

    #[test]
    fn any_rules((land, rules, area) in job(|origin| vec(worker(origin), 1..5)), how in how()) {
        check(&land.blocks(), &rules, area, &how);
    }

    #[test]
    fn plain_renames((land, rules, area) in job(|_| vec(rename(), 1..4)), how in how()) {
        check(&land.blocks(), &rules, area, &how);
    }
}

proptest! {
    #![proptest_config(config(12))]

    #[test]
    fn chains_of_neighbour_workers(
        (land, rules, area) in job(|_| vec(link(), 5..24)),
        how in how(),
    ) {
        check(&land.blocks(), &rules, area, &how);
    }
}

/// Each worker carries moss one cell further, so too thin a margin leaves a seam.
#[test]
fn long_chains_cross_blocks_leaves_and_windows() {
    let chains = [
        ([1, 0, 0], 17),
        ([-1, 0, 0], 35),
        ([0, 1, 0], 35),
        ([0, -1, 0], 16),
        ([0, 0, 1], 70),
        ([0, 0, -1], 33),
        ([1, 0, -1], 34),
        ([-1, 1, 1], 18),
    ];
    for (step, length) in chains {
        let half = length / 32 + 2;
        let min = step.map(|part: i32| if part == 0 { -1 } else { -half });
        let max = step.map(|part| if part == 0 { -1 } else { half - 1 });
        let mut blocks: BTreeMap<Pos, Block> =
            between(min, max).map(|at| (at, Block::filled(29, "a:stone"))).collect();
        // Moss starts at every distance from a border, each on a line of its own.
        let mut random = Random::new(length as u64);
        for block in blocks.values_mut() {
            for offset in 0..16 {
                let cell =
                    step.map(|part| if part == 0 { random.below(16) as i32 } else { offset });
                *block = block.clone().with(cell, "b:moss");
            }
        }
        let link = format!(
            "replace = {{ 'a:stone' = 'b:moss' }}\nwhere = [{{ at = [{step:?}], is = 'b:moss' }}]"
        );
        let rules = rule_file(vec![link; length as usize]);
        for in_place in [true, false] {
            let (table, simd) = (Table::Pos, *levels().last().unwrap());
            let how = How { table, wal: false, threads: 2, window: 1, simd, in_place, seed: 0 };
            check(&blocks, &rules, None, &how);
        }
    }
}

/// All that must not matter, and the seed.
#[derive(Clone, Debug)]
struct How {
    table: Table,
    wal: bool,
    threads: usize,
    window: usize,
    simd: &'static str,
    in_place: bool,
    seed: u64,
}

fn check(blocks: &BTreeMap<Pos, Block>, rules: &str, area: Option<Area>, how: &How) {
    let mut expected = cells::of_blocks(blocks);
    let selected = |at| area.is_none_or(|area| area.contains(at));
    let effects = Rules::parse(rules).apply(&mut expected, how.seed, selected);

    let world = World::new(how.table, blocks.clone());
    if how.wal {
        world.open().pragma_update(None, "journal_mode", "wal").unwrap();
    }
    let (before, schema, files) = (world.blobs(), world.schema(), Snapshot::of(world.path()));
    let mut command = voxherd!("apply", world.path(), world.file("rules.toml", rules));
    command.env("VOXHERD_SIMD", how.simd).args(area.iter().flat_map(Area::arguments));
    command.args(["--threads", &how.threads.to_string(), "--window", &how.window.to_string()]);
    command.args(["--seed", &how.seed.to_string()]);
    let result = if how.in_place { world.clone() } else { world.beside("out") };
    if how.in_place {
        command.arg("--in-place");
    } else {
        command.arg("-o").arg(result.path());
    }
    let report = command.json();

    if !how.in_place {
        files.assert_unchanged();
    }
    voxherd!("undo", result.path(), "--forget").json();
    assert_eq!(Snapshot::of(result.path()).names(), files.names());
    assert_job([&before, &result.blobs()], &report, &expected, &effects);
    assert_eq!(result.schema(), schema);
    assert_eq!(report["simd"], how.simd);
}

fn how() -> impl Strategy<Value = How> {
    let table = select(vec![Table::Pos, Table::Xyz]);
    let window = prop_oneof![2 => Just(1usize), 1 => 2..=8usize];
    let flags = (prop::bool::weighted(0.2), any::<bool>());
    (table, flags, 1..=5usize, window, select(levels()), any::<u64>()).prop_map(
        |(table, (wal, in_place), threads, window, simd, seed)| How {
            table,
            wal,
            threads,
            window,
            simd,
            in_place,
            seed,
        },
    )
}

/// A box of random mapblocks with holes in it.
#[derive(Clone, Debug)]
struct Land {
    origin: Pos,
    size: Pos,
    seed: u64,
}

impl Land {
    fn blocks(&self) -> BTreeMap<Pos, Block> {
        let mut random = Random::new(self.seed);
        let mut blocks = BTreeMap::new();
        let mut block = random.block();
        for at in between(self.origin, [0, 1, 2].map(|i| self.origin[i] + self.size[i] - 1)) {
            // Real worlds repeat many blobs, and equal blobs need not have equal results.
            if !random.one_in(4) {
                block = random.block();
            }
            if !random.one_in(7) {
                blocks.insert(at, block.clone());
            }
        }
        blocks
    }
}

fn job<S: Strategy<Value = Vec<String>>>(
    workers: impl Fn(Pos) -> S,
) -> impl Strategy<Value = (Land, String, Option<Area>)> {
    select(&ORIGINS[..]).prop_flat_map(move |origin| {
        let land = ([1..=4, 1..=3, 1..=4], any::<u64>()).prop_map(move |(size, seed)| Land {
            origin,
            size,
            seed,
        });
        // Some corners lie on the borders of mapblocks, where a shortcut starts or ends.
        let part = |i: usize| {
            let offset = prop_oneof![-4..56, select(vec![-1, 0, 15, 16, 31, 32, 47, 63])];
            offset.prop_map(move |offset| origin[i] * 16 + offset)
        };
        let corner = || [part(0), part(1), part(2)];
        let area = ([corner(), corner()], any::<bool>())
            .prop_map(|(corners, invert)| Area { corners, invert });
        (land, workers(origin).prop_map(rule_file), weighted(0.4, area))
    })
}

fn rule_file(workers: Vec<String>) -> String {
    let named = |(index, keys)| format!("\n[[worker]]\nname = 'w{index}'\n{keys}\n");
    HEADER.to_owned() + &workers.iter().enumerate().map(named).collect::<String>()
}

/// `key = value` with this probability, or else nothing.
fn maybe<T: ToString + std::fmt::Debug>(
    probability: f64,
    key: &'static str,
    value: impl Strategy<Value = T> + 'static,
) -> BoxedStrategy<Option<String>> {
    weighted(probability, value.prop_map(move |value| format!("{key} = {}", value.to_string())))
        .boxed()
}

fn joined(keys: Vec<BoxedStrategy<Option<String>>>, by: &'static str) -> BoxedStrategy<String> {
    keys.prop_map(move |keys| keys.into_iter().flatten().collect::<Vec<_>>().join(by)).boxed()
}

fn always(key: &'static str, value: BoxedStrategy<String>) -> BoxedStrategy<Option<String>> {
    value.prop_map(move |value| Some(format!("{key} = {value}"))).boxed()
}

fn rename() -> BoxedStrategy<String> {
    joined(vec![always("replace", pairs()), maybe(0.3, "clear_metadata", any::<bool>())], "\n")
}

fn worker(origin: Pos) -> impl Strategy<Value = String> {
    let tests = || vec(test(origin), 1..3).prop_map(|tests| format!("[{}]", tests.join(", ")));
    let seasons = select(vec!["{ season = 'summer' }", "{ season = ['autumn', 'winter'] }"]);
    let replacer = vec![
        always("replace", pairs()),
        maybe(0.8, "where", tests()),
        maybe(0.4, "chance", prop_oneof![6 => 0.0..1.0, 1 => select(vec![0.0, 0.001, 1.0])]),
        maybe(0.3, "set_param2", select(vec![0, 1, 3, 255])),
        maybe(0.4, "clear_metadata", Just(true)),
        maybe(0.1, "enabled_when", seasons),
    ];
    let scanner = vec![always("find", names()), maybe(0.5, "where", tests())];
    prop_oneof![12 => joined(replacer, "\n"), 1 => joined(scanner, "\n")]
}

/// A worker that keeps the world mixed, so that every link of a chain has something to change.
fn link() -> impl Strategy<Value = String> {
    let is = select(vec!["a:*", "b:*", "air", "@loose"]);
    (place(), is, select(vec!["is", "is_not"])).prop_map(|(place, name, key)| {
        let pairs = "{ 'a:*' = 'b:*', 'b:*' = 'a:*', air = 'b:snow', 'a:snow' = 'air' }";
        format!("replace = {pairs}\nwhere = [{{ {place}, {key} = '{name}' }}]")
    })
}

fn pairs() -> BoxedStrategy<String> {
    let source = prop_oneof![select(&NODES[..]), select(&PATTERNS[..])];
    let fixed = prop_oneof![3 => select(&NODES[..]), 1 => select(vec!["c:new", "b:gold_ore"])];
    let starred = weighted(0.5, select(vec!["c:*", "b:*", "a:*_ore"]));
    let pair = |(source, (fixed, starred)): (&str, (&str, Option<&str>))| {
        format!("'{source}' = '{}'", starred.filter(|_| source.contains('*')).unwrap_or(fixed))
    };
    btree_map(source, (fixed, starred), 1..6)
        .prop_map(move |pairs| pairs.into_iter().map(pair).collect::<Vec<_>>().join(", "))
        .prop_map(|pairs| format!("{{ {pairs} }}"))
        .boxed()
}

fn names() -> BoxedStrategy<String> {
    let all = [&NODES[..], &PATTERNS, &["@loose", "c:*", "c:new", "ignore", "no:such"]].concat();
    let list = subsequence(all.clone(), 1..6).prop_map(|names| format!("{names:?}"));
    prop_oneof![3 => list, 1 => select(all).prop_map(|name| format!("{name:?}"))].boxed()
}

/// `at`, and an `at_least` that fits it.
fn place() -> impl Strategy<Value = String> {
    let words = [("above", 1), ("below", 1), ("sides", 4), ("faces", 6), ("around", 26)];
    let word = select(words.to_vec()).prop_map(|(word, cells)| (format!("'{word}'"), cells));
    let offsets = subsequence(between([-1; 3], [1; 3]).collect::<Vec<_>>(), 1..6)
        .prop_map(|offsets| (format!("{offsets:?}"), offsets.len()));
    (prop_oneof![3 => word, 1 => offsets], weighted(0.6, 0..26usize)).prop_map(
        |((at, cells), count)| match count {
            Some(count) => format!("at = {at}, at_least = {}", count % cells + 1),
            None => format!("at = {at}"),
        },
    )
}

fn test(origin: Pos) -> impl Strategy<Value = String> {
    let light = || range(select(vec![0, 2, 3, 7, 14, 15]));
    let bottom = origin[1] * 16;
    let keys = vec![
        weighted(0.75, place()).boxed(),
        maybe(0.4, "is", names()),
        maybe(0.3, "is_not", names()),
        maybe(0.2, "param2", range(select(vec![0, 1, 3, 127, 128, 255]))),
        maybe(0.2, "day_light", light()),
        maybe(0.2, "night_light", light()),
        maybe(0.2, "y", ends(bottom..bottom + 36)),
    ];
    joined(keys, ", ").prop_map(|keys| format!("{{ {keys} }}"))
}

fn range(value: impl Strategy<Value = i32> + Clone) -> impl Strategy<Value = String> {
    prop_oneof![1 => value.clone().prop_map(|value| value.to_string()), 3 => ends(value)]
}

fn ends(value: impl Strategy<Value = i32> + Clone) -> impl Strategy<Value = String> {
    (value.clone(), value, 0..3).prop_map(|(a, b, form)| match form {
        0 => format!("{{ min = {} }}", a.min(b)),
        1 => format!("{{ max = {} }}", a.max(b)),
        _ => format!("{{ min = {}, max = {} }}", a.min(b), a.max(b)),
    })
}
