//! Random rule files with tests, chance, moves and light, over nodes that every kind of world has.

use voxherd_tests::naive::light::Optic;
use voxherd_tests::random::Random;

/// A `.lvl` holds only air and tiles: these stand for stone, glass, water, a torch and sand.
pub const NODES: [(&str, Optic); 6] = [
    ("air", Optic { light: true, sun: true, gives: 0 }),
    ("subspace:tile_1", Optic { light: false, sun: false, gives: 0 }),
    ("subspace:tile_2", Optic { light: true, sun: true, gives: 0 }),
    ("subspace:tile_3", Optic { light: true, sun: false, gives: 0 }),
    ("subspace:tile_4", Optic { light: true, sun: true, gives: 13 }),
    ("subspace:tile_5", Optic { light: false, sun: false, gives: 0 }),
];

const FLAT_CHOICES: [&str; 3] = [
    "'sides'",
    "{ at = [[1, 0, 0], [-1, 0, 1]], weights = [3, 1] }",
    "{ at = 'sides', where = [{ at = 'faces', is_not = 'air' }] }",
];
const STEEP_CHOICES: [&str; 3] = ["'below'", "'below_sides'", "'around'"];

/// What a rule file may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Only renames, for which a Luanti map has a shortcut.
    Renames,
    /// What a `.lvl` allows: no light, and no moves up or down.
    Flat,
    /// Anything. Every worker relights.
    Lit,
}

/// The definitions of [`NODES`], as `--nodes` takes them.
pub fn nodes_file() -> String {
    let mut text = "[nodes]\n".to_owned();
    for (name, Optic { light, sun, gives }) in &NODES[1..] {
        text += &format!("'{name}'.passes_light = {light}\n'{name}'.passes_sunlight = {sun}\n");
        text += &format!("'{name}'.light_source = {gives}\n");
    }
    text
}

/// Three workers. Unless they only rename, the second one moves.
pub fn rule_file(random: &mut Random, kind: Kind) -> String {
    let mut text = String::new();
    for index in 0..3 {
        let keys = match kind {
            Kind::Renames => rename(random),
            _ if index == 1 || random.one_in(4) => mover(random, kind) + &conditions(random),
            _ => rename(random) + &conditions(random),
        };
        let relight = kind == Kind::Lit;
        text += &format!("[[worker]]\nname = 'w{index}'\nrelight = {relight}\n{keys}\n");
    }
    text
}

fn tile(random: &mut Random) -> &'static str {
    random.pick(&NODES[1..]).0
}

fn rename(random: &mut Random) -> String {
    let source = tile(random);
    let target = random.pick(&NODES).0;
    let others = random.pick(&["", "", ", '*_5' = '*_1'", ", air = 'subspace:tile_2'"]);
    format!("replace = {{ '{source}' = '{target}'{others} }}\n")
}

fn mover(random: &mut Random, kind: Kind) -> String {
    let mut choices = FLAT_CHOICES.to_vec();
    if kind != Kind::Flat {
        choices.extend(STEEP_CHOICES);
    }
    let to = Vec::from_iter((0..=random.below(2)).map(|_| random.pick(&choices))).join(", ");
    let node = tile(random);
    let passes = random.pick(&[1, 1, 3]);
    format!(
        "replace = {{ '{node}' = 'air' }}\n\
         move = {{ replace = {{ air = '{node}' }}, to = [{to}], passes = {passes} }}\n"
    )
}

fn conditions(random: &mut Random) -> String {
    let neighbour = tile(random);
    let test = random.pick(&[
        format!("at = 'around', is = '{neighbour}'"),
        format!("at = 'sides', is_not = '{neighbour}', at_least = 3"),
        "at = 'above', is = 'air'".to_owned(),
        "at = 'faces', day_light = { max = 9 }".to_owned(),
        "param2 = 0".to_owned(),
    ]);
    let scale = random.pick(&["by = 'day_light', at = 'above'", "by = 0.5, where = [{ y = 0 }]"]);
    let keys = [
        format!("where = [{{ {test} }}]\n"),
        format!("chance = {}\n", random.pick(&[0.02, 0.5, 0.9])),
        format!("scale_chance = [{{ {scale} }}]\n"),
        "set_param2 = 2\n".to_owned(),
    ];
    let odds = [2, 2, 5, 5];
    keys.into_iter().zip(odds).filter(|(_, odds)| random.one_in(*odds)).map(|it| it.0).collect()
}
