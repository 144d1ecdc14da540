//! Moves and scaled chance equal the naive interpreter's; moves make and lose nothing.

use voxherd_kernels::mix;
use voxherd_tests::cells::{self, census};
use voxherd_tests::naive::Rules;
use voxherd_tests::random::Random;
use voxherd_tests::run::Run;
use voxherd_tests::{Pos, Table, World, voxherd};

use crate::living::kit::{self, Blocks, assert_cells, build, seeds, words};

/// Tables of the mover and the taker. In the last two a node is in both.
const TABLES: [[&str; 2]; 4] = [
    ["{ 'w:2' = 'air' }", "{ air = 'w:2' }"],
    ["{ 'w:*' = 'air' }", "{ air = 'new:drop', 'stone' = 'new:mud' }"],
    ["{ 'w:2' = 'w:1', 'w:1' = 'air' }", "{ 'w:1' = 'w:2', air = 'w:1' }"],
    ["{ '*' = '*' }", "{ 'w:*' = 'stone' }"],
];
const CHOICES: [&str; 9] = [
    "'below'",
    "'above'",
    "'sides'",
    "'faces'",
    "'around'",
    "{ at = 'below_sides', where = [{ at = 'above', is = 'air' }] }",
    "[[1, 1, -1]]",
    "{ at = [[1, 0, 0], [0, 0, -1], [1, -1, 1]], weights = [1, 5, 100] }",
    "{ at = [[-1, 0, 0], [1, 0, 0]], weights = [3, 2], where = [{ param2 = 0 }] }",
];
const SCALES: [&str; 7] = [
    "{ by = 'day_light' }",
    "{ by = 'night_light', at = 'above' }",
    "{ by = 'day_light', at = [[-1, -1, 1]], where = [{ at = 'sides', is = 'stone' }] }",
    "{ by = 3, where = [{ at = 'faces', is = 'w:*', at_least = 2 }] }",
    "{ by = 0, where = [{ param2 = 1 }] }",
    "{ by = 0.25, enabled_when = { weather = 'drizzle' } }",
    "{ by = 1.5, enabled_when = { weather = 'storm' } }",
];

fn land(random: &mut Random) -> Blocks {
    let min = random.pick(&[[-1, -1, -1], [1, 7, -3], [15, -9, 7]]);
    let size = random.pick(&[[2, 2, 2], [5, 1, 2], [2, 4, 1], [1, 2, 4]]);
    let (seed, water) = (random.below(1 << 30) as u64, random.pick(&[1, 4, 12]));
    let node = |at: Pos| match at.iter().fold(seed, |key, part| mix(key, *part as u64)) % 20 {
        roll if roll < water => "w:2",
        12..=14 => "w:1",
        15..=17 => "stone",
        18 if at[0] % 5 == 0 => "ignore",
        _ => "air",
    };
    let mut blocks = build(min, [0, 1, 2].map(|i| min[i] + size[i] - 1), node);
    blocks.retain(|at, _| *at == min || !random.one_in(8));
    for block in blocks.values_mut() {
        let other = random.block();
        (block.light, block.param2, block.timers) = (other.light, other.param2, other.timers);
    }
    blocks
}

fn scales(random: &mut Random) -> String {
    let by_light = random.one_in(2).then(|| random.pick(&SCALES[..3]));
    let others = SCALES[3..].iter().copied().filter(|_| random.one_in(2));
    format!("scale_chance = [{}]\n", Vec::from_iter(by_light.into_iter().chain(others)).join(", "))
}

fn mover(random: &mut Random, [mover, taker]: [&str; 2]) -> String {
    let mut keys = format!("replace = {mover}\n");
    let extras = [
        "chance = 0.6\n",
        "clear_metadata = true\n",
        "where = [{ at = 'above', is_not = 'stone' }]\n",
    ];
    keys.extend(extras.into_iter().filter(|_| random.one_in(3)));
    keys.extend(random.one_in(4).then(|| scales(random)));
    let choices = Vec::from_iter((0..=random.below(3)).map(|_| random.pick(&CHOICES))).join(", ");
    let (passes, param2) = (random.pick(&[1, 2, 4]), random.pick(&["", ", set_param2 = 7"]));
    keys + &format!("move = {{ replace = {taker}, to = [{choices}], passes = {passes}{param2} }}")
}

/// Returns the cells before and after.
fn check(seed: u64, workers: impl Fn(&mut Random) -> Vec<String>) -> [cells::Cells; 2] {
    let random = &mut Random::new(seed);
    let (blocks, workers) = (land(random), workers(random));
    let named = |(index, keys)| format!("[[worker]]\nname = 'w{index}'\n{keys}\n");
    let workers: String = workers.iter().enumerate().map(named).collect();
    let (rules, area) =
        (format!("[params]\nweather = 'drizzle'\n{workers}"), kit::area(random, &blocks));
    let before = cells::of_blocks(&blocks);
    let mut expected = before.clone();
    let effects =
        Rules::parse(&rules).apply(&mut expected, seed, |at| area.is_none_or(|it| it.contains(at)));

    let arguments = words(&["apply", "rules", "--seed", &seed.to_string()], area);
    let (world, report) = kit::run(random, &blocks, &arguments, &[("rules", &rules)]);
    assert_cells(&world, &expected, &format!("seed {seed}, {area:?}\n{rules}"));
    for (index, (_, effect)) in effects.iter().enumerate() {
        assert_eq!(report["workers"][index]["cells_changed"], effect.changed.len(), "seed {seed}");
    }
    [before, expected]
}

#[test]
fn any_moves_equal_the_model() {
    let worker = |random: &mut Random| {
        let tables = random.pick(&TABLES);
        mover(random, tables)
    };
    for seed in seeds(24) {
        check(seed, |random| (0..=random.below(2)).map(|_| worker(random)).collect());
    }
}

#[test]
fn moves_make_and_lose_nothing() {
    let mut moved = 0;
    for seed in seeds(12) {
        let tables = TABLES[seed as usize % 2 * 2];
        let [before, after] = check(500 + seed, |random| vec![mover(random, tables)]);
        let water = |cells: &cells::Cells| {
            let counts = census(cells.values());
            [counts["w:1"] + 2 * counts["w:2"], counts["stone"]]
        };
        assert_eq!(water(&before), water(&after));
        moved += before.iter().filter(|(at, cell)| after[*at].node != cell.node).count();
    }
    assert!(moved > 10_000, "{moved}");
}

#[test]
fn scaled_chance_equals_the_model() {
    for seed in seeds(16) {
        let chance = if seed % 4 == 0 { 1.0 } else { 0.5 };
        check(900 + seed, |random| {
            vec![format!(
                "replace = {{ air = 'w:1', 'w:2' = 'air' }}\nchance = {chance}\n{}",
                scales(random)
            )]
        });
    }
}

/// What a cell that had these four offsets to choose from, or these four rivals, comes to.
#[test]
fn choices_follow_their_weights_and_rivals_are_equal() {
    let steps = [[1, 0, 0], [-1, 0, 0], [0, 0, 1], [0, 0, -1]];
    let is_centre = |[x, _, z]: Pos| x % 4 == 1 && z % 4 == 1;
    let shares = |node: &dyn Fn(Pos) -> &'static str, wanted: &str| {
        let world = World::new(Table::Pos, build([0; 3], [3, 1, 3], node));
        let rules = format!(
            "[[worker]]\nname = 'w'\nreplace = {{ water = 'dry' }}\nmove.replace = {{ air = 'wet' }}\n\
             move.to = [{{ at = {steps:?}, weights = [1, 2, 3, 4] }}]"
        );
        let report = voxherd!("apply", world.path(), world.file("r", rules), "--in-place").json();
        let (cells, centres) = (world.cells(), 16 * 16 * 32);
        assert_eq!(report["cells_changed"], 2 * centres);
        steps.map(|[dx, _, dz]| {
            let beside = cells.iter().filter(|([x, y, z], _)| is_centre([x - dx, *y, z - dz]));
            beside.filter(|(_, cell)| &*cell.node == wanted).count() as f64 / f64::from(centres)
        })
    };
    let picked = shares(&|at| if is_centre(at) { "water" } else { "air" }, "wet");
    let granted = shares(&|at| if is_centre(at) { "air" } else { "water" }, "dry");
    for (found, expected) in
        picked.into_iter().zip([0.1, 0.2, 0.3, 0.4]).chain(granted.map(|it| (it, 0.25)))
    {
        assert!((found - expected).abs() < 0.02, "{picked:?} {granted:?}");
    }
}

#[test]
fn water_falls_then_slides_then_spreads() {
    let rules = "[[worker]]\nname = 'flow'\nreplace = { water = 'air' }\n\
                 move = { replace = { air = 'water' }, to = ['below', 'below_sides', 'sides'] }";
    let open: [&[Pos]; 3] =
        [&[[0, -1, 0], [-1, -1, 0], [0, 0, -1]], &[[-1, -1, 0], [0, 0, -1]], &[[0, 0, -1]]];
    for open in open {
        let node = |at: Pos| match at {
            [0, 0, 0] => "water",
            _ if open.contains(&at) => "air",
            _ => "stone",
        };
        let world = World::new(Table::Pos, build([-1; 3], [0; 3], node));
        let mut command = voxherd!("apply", world.path(), world.file("r", rules), "--in-place");
        command.args(["--area", "0,0,0:0,0,0"]).json();
        let cells = world.cells();
        assert_eq!([&*cells[&open[0]].node, &cells[&[0; 3]].node], ["water", "air"]);
    }
}

#[test]
fn mistakes_in_moves_and_scales_are_named_with_their_lines() {
    let world = World::new(Table::Pos, build([0; 3], [0; 3], |_| "air"));
    let into = "replace = { air = 'a' }";
    let cases = [
        (format!("move = {{ {into} }}"), "needs `to`"),
        ("move = { to = 'below' }".into(), "needs its own `replace`"),
        (format!("move = {{ {into}, to = 'belo' }}"), "did you mean \"below\""),
        (format!("move = {{ {into}, to = [[0, 0, 0]] }}"), "to itself"),
        (format!("move = {{ {into}, to = [[2, 0, 0]] }}"), "from -1 to 1"),
        (format!("move = {{ {into}, to = 'below', passes = 17 }}"), "from 1 to 16"),
        (format!("move = {{ {into}, to = 'below', pases = 2 }}"), "did you mean \"passes\""),
        (
            format!("move = {{ {into}, to = {{ at = 'sides', weights = [1, 2, 3, 4] }} }}"),
            "a list of offsets",
        ),
        (
            format!("move = {{ {into}, to = {{ at = [[1, 0, 0]], weights = [0] }} }}"),
            "from 1 to 100",
        ),
        ("scale_chance = [{ by = -1 }]".into(), "outside 0"),
        ("scale_chance = [{ by = nan }]".into(), "outside 0"),
        ("scale_chance = [{ by = 'daylight' }]".into(), "did you mean \"day_light\""),
        ("scale_chance = [{ by = 'day_light', at = 'sides' }]".into(), "one cell"),
        ("scale_chance = [{ by = 2, at = 'above' }]".into(), "goes in `where`"),
        ("scale_chance = [{ by = 2, enabled_when = { rain = 'x' } }]".into(), "unknown parameter"),
    ];
    for (keys, cause) in cases {
        let rules = world
            .file("r.toml", format!("[[worker]]\nname = 'w'\nreplace = {{ a = 'air' }}\n{keys}"));
        voxherd!("apply", world.path(), rules, "--in-place")
            .run()
            .exits(1)
            .complains(&["r.toml:4", cause]);
    }
}
