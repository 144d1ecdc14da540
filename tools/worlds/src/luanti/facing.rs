//! How a node's param2 follows a rotation or a mirroring.
//!
//! A node is taken to look the same from its left as from its right. Corner stairs and doors do not,
//! and are known by their names.

use voxherd::{Name, NodeDefs};

use crate::turn::{Axis, Turn};

/// A step along x, y and z.
type Step = [i32; 3];

const X: Step = [1, 0, 0];
const Y: Step = [0, 1, 0];
const Z: Step = [0, 0, 1];

/// For each four values of `facedir`: where the node's top points, and its back at the first of them.
const FACEDIRS: [[Step; 2]; 6] =
    [[Y, Z], [Z, back(Y)], [back(Z), Y], [X, Z], [back(X), Z], [back(Y), Z]];
/// The wall of each value of `wallmounted` from 2 on.
const WALLS: [Step; 4] = [X, back(X), Z, back(Z)];

/// What becomes of one node.
pub struct Facing {
    pub node: Name,
    /// The new param2 for each old one.
    pub param2: [u8; 256],
    /// Whether it is a door that has its hinges on the other side now.
    pub swaps_hinges: bool,
    /// Whether that is all that it needs, as far as the definitions tell.
    pub is_known: bool,
}

const fn back([x, y, z]: Step) -> Step {
    [-x, -y, -z]
}

impl Facing {
    pub fn of(node: &Name, turn: Turn, defs: &NodeDefs) -> Facing {
        let def = defs.get(node);
        let text = node.to_text();
        let is_corner =
            text.contains("stair") && ["_inner", "_outer"].iter().any(|it| text.contains(it));
        let extra = u8::from(is_corner && turn.mirror.is_some());
        let kind = def.and_then(|def| def.paramtype2.as_deref()).unwrap_or_default();
        let turned = |old: u8| match kind.trim_start_matches("color") {
            "facedir" if old & 31 < 24 => old & !31 | facedir(old & 31, turn, extra),
            "4dir" => old & !3 | facedir(old & 3, turn, extra),
            "wallmounted" if (2..6).contains(&(old & 7)) => {
                let wall = step(WALLS[usize::from(old & 7) - 2], turn);
                old & !7
                    | WALLS.iter().position(|it| *it == wall).map_or(old & 7, |it| it as u8 + 2)
            }
            "degrotate" if kind == "degrotate" && old < 240 => angle(old, 240, turn),
            "degrotate" if kind != "degrotate" && old & 31 < 24 => {
                old & !31 | angle(old & 31, 24, turn)
            }
            _ => old,
        };
        let is_door = def.is_some_and(|def| def.groups.iter().any(|it| it == "door"))
            && !text.contains("trapdoor");
        let has_hand = is_door && turn.mirror.is_some();
        let twin = other_hand(node).filter(|twin| has_hand && defs.get(twin).is_some());
        Facing {
            param2: std::array::from_fn(|old| turned(old as u8)),
            swaps_hinges: twin.is_some(),
            is_known: def.is_some() && has_hand == twin.is_some()
                || *node == "ignore"
                || *node == "air",
            node: twin.unwrap_or_else(|| node.clone()),
        }
    }
}

/// Minetest Game's doors end in `_a` or `_b` when shut, and in `_c` or `_d` when open.
fn other_hand(door: &Name) -> Option<Name> {
    let (stem, ending) = door.as_bytes().split_last_chunk::<2>()?;
    let endings = [b"_a", b"_b", b"_c", b"_d"];
    let other = endings[endings.iter().position(|it| *it == ending)? ^ 1];
    Some(Name::from(&[stem, other].concat()))
}

fn step([x, y, z]: Step, turn: Turn) -> Step {
    let [x, z] = turn.of([x, z]);
    [x, y, z]
}

/// The top and the back of a node.
fn frame(facedir: u8) -> [Step; 2] {
    let [top, first] = FACEDIRS[usize::from(facedir / 4)];
    let quarter = |b: Step, _| {
        [0, 1, 2].map(|i| top[(i + 1) % 3] * b[(i + 2) % 3] - top[(i + 2) % 3] * b[(i + 1) % 3])
    };
    [top, (0..facedir % 4).fold(first, quarter)]
}

/// With so many more quarters about the node's own top.
fn facedir(old: u8, turn: Turn, extra: u8) -> u8 {
    let wanted = frame(old).map(|direction| step(direction, turn));
    let new = (0..24).find(|&new| frame(new) == wanted).unwrap_or(old);
    new / 4 * 4 + (new + extra) % 4
}

/// A quarter is added as Luanti adds it when it places a schematic.
fn angle(old: u8, circle: u16, turn: Turn) -> u8 {
    let mirrored = match turn.mirror {
        None => old.into(),
        Some(Axis::X) => circle - u16::from(old),
        Some(Axis::Z) => circle * 3 / 2 - u16::from(old),
    };
    ((mirrored + circle / 4 * u16::from(turn.quarters)) % circle) as u8
}
