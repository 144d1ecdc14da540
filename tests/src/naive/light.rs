//! Light, one cell at a time.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::moves::plus;
use crate::block::NOT_GENERATED;
use crate::cells::{Cells, Pos, block_of};

const UNDERGROUND: u8 = 1;
const FACES: [Pos; 6] = [[1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0], [0, 0, 1], [0, 0, -1]];

/// What a node does to light. The default is opaque.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Optic {
    /// Light spreads through it, and it stores light.
    pub light: bool,
    /// Sunlight falls through it.
    pub sun: bool,
    /// The light that it gives.
    pub gives: u8,
}

/// A game's nodes and a world's mapblock flags.
#[derive(Debug)]
pub struct Light {
    /// By name.
    pub nodes: HashMap<String, Optic>,
    /// By position.
    pub flags: BTreeMap<Pos, u8>,
}

impl Light {
    /// What a node does to light.
    pub fn of(&self, node: &str) -> Optic {
        self.nodes.get(node).copied().unwrap_or_default()
    }

    /// Recomputes the light wherever it can have come from a `dirty` cell or a change of sunlight.
    pub fn relight(&self, cells: &mut Cells, dirty: impl Fn(Pos) -> bool) {
        let optics: HashMap<Pos, Optic> =
            cells.iter().map(|(at, c)| (*at, self.of(&c.node))).collect();
        let (sunlit, seeds) = self.sunlight(cells, &optics, dirty);
        let lamps = || optics.iter().filter(|it| it.1.gives > 0).map(|(at, it)| (*at, it.gives));
        let night = spread(&optics, lamps());
        let day = spread(&optics, lamps().chain(sunlit.into_iter().map(|at| (at, 15))));
        for at in spread(&optics, seeds.into_iter().map(|at| (at, 15))).into_keys() {
            if optics[&at].light {
                let level = |levels: &HashMap<Pos, u8>| levels.get(&at).copied().unwrap_or(0);
                cells.get_mut(&at).unwrap().light = level(&day) + 16 * level(&night);
            }
        }
    }

    /// The cells in sunlight, and those that are dirty or whose sunlight changes.
    fn sunlight(
        &self,
        cells: &Cells,
        optics: &HashMap<Pos, Optic>,
        dirty: impl Fn(Pos) -> bool,
    ) -> (Vec<Pos>, HashSet<Pos>) {
        let is_generated =
            |at| self.flags.get(&block_of(at)).is_some_and(|f| f & NOT_GENERATED == 0);
        let (mut sunlit, mut seeds) = (Vec::new(), HashSet::default());
        for &top in cells.keys().filter(|at| !cells.contains_key(&plus(**at, [0, 1, 0]))) {
            let (mut sun, mut changed) = (false, false);
            for at in (0..).map(|down| plus(top, [0, -down, 0])) {
                let Some(cell) = cells.get(&at) else { break };
                let (above, optic) = (plus(at, [0, 1, 0]), optics[&at]);
                let stored = optic.light && optic.sun && cell.light % 16 == 15;
                if is_generated(at) && !is_generated(above) {
                    (sun, changed) = (self.flags[&block_of(at)] & UNDERGROUND == 0, false);
                }
                if !is_generated(at) && cells.get(&above).is_none_or(|c| &*c.node == "ignore") {
                    (sun, changed) = (stored, false);
                }
                let passes = optic.sun || (&*cell.node == "ignore" && is_generated(at));
                sun = if dirty(at) || changed || !optic.light { sun && passes } else { stored };
                changed =
                    dirty(at) || (changed && if optic.light { sun != stored } else { passes });
                sunlit.extend((sun && optic.light).then_some(at));
                seeds.extend((dirty(at) || (changed && optic.light)).then_some(at));
            }
        }
        (sunlit, seeds)
    }
}

/// The level of each cell that has any: light loses one for each step.
fn spread(
    optics: &HashMap<Pos, Optic>,
    sources: impl Iterator<Item = (Pos, u8)>,
) -> HashMap<Pos, u8> {
    let (mut levels, mut waiting) = (HashMap::default(), vec![Vec::new(); 16]);
    sources.for_each(|(at, level)| waiting[usize::from(level)].push(at));
    for level in (1..16).rev() {
        for at in std::mem::take(&mut waiting[level]) {
            if levels.contains_key(&at) {
                continue;
            }
            levels.insert(at, level as u8);
            let beside = FACES.iter().map(|step| plus(at, *step));
            waiting[level - 1]
                .extend(beside.filter(|at| optics.get(at).is_some_and(|it| it.light)));
        }
    }
    levels
}
