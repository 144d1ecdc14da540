//! Sunlight falls down a column of mapblocks, and a change of it as far as it makes a difference.

use std::borrow::Cow;

use foldhash::HashMap;
use voxherd_kernels::{BlockMask, HALF, Layer};
use voxherd_storage::{CellBox, Damage, MapblockPos};

use super::{Cells, Land, Optical};

/// The sunlight at some heights, as a job found it in the window above the one that it is at.
#[derive(Default)]
pub struct Sunlight {
    given: HashMap<MapblockPos, Given>,
    /// The box, one cell high, whose sunlight the window below will need.
    kept: Option<CellBox>,
}

#[derive(Clone, Copy)]
struct Given {
    y: usize,
    known: Layer,
    sun: Layer,
    changed: Layer,
}

/// A mapblock and the sunlight in it.
#[derive(Clone)]
pub(super) struct Sunlit<'a> {
    pub(super) block: Cow<'a, Optical>,
    /// The open cells that are in sunlight.
    pub(super) sun: Cells,
    /// The cells whose part in the light has changed.
    pub(super) seeds: Cells,
}

/// How sunlight fell through a mapblock.
struct Fall {
    /// The cells that pass it on.
    sun: Cells,
    /// The cells under which it may not be what is stored.
    changed: Cells,
}

/// What the cells just above a layer pass down.
struct Above {
    sun: Layer,
    changed: Layer,
    void: Layer,
    is_generated: bool,
}

/// What a fall down one column came to.
#[derive(Default)]
pub(super) struct Fallen<'a> {
    pub(super) blocks: Vec<(MapblockPos, Sunlit<'a>)>,
    pub(super) handed_down: Sunlight,
}

impl Sunlight {
    /// Has later runs hand down the sunlight in `layer`, a box one cell high.
    pub fn keep(&mut self, layer: CellBox) {
        self.kept = Some(layer);
    }

    /// Takes what a run has handed down.
    pub fn add(&mut self, more: Sunlight) {
        for (pos, more) in more.given {
            let given = self.given.entry(pos).or_insert(more);
            given.known = given.known | more.known;
            (given.sun, given.changed) = (given.sun | more.sun, given.changed | more.changed);
        }
    }

    /// Forgets the mapblocks for which `is_done` holds.
    pub fn forget(&mut self, is_done: impl Fn(MapblockPos) -> bool) {
        self.given.retain(|&pos, _| !is_done(pos));
    }

    /// Whether a shadow or a shaft of light is still falling.
    pub fn is_falling(&self) -> bool {
        self.falling().next().is_some()
    }

    pub(super) fn falling(&self) -> impl Iterator<Item = MapblockPos> + '_ {
        self.given.iter().filter(|(_, given)| !given.changed.is_empty()).map(|(&pos, _)| pos)
    }

    /// Lets sunlight fall from each of `starts`, which are one above another, the highest first.
    /// Each has its dirty cells.
    pub(super) fn fall<'a>(
        &self,
        land: &'a dyn Land,
        starts: &[(MapblockPos, &Cells)],
    ) -> Result<Fallen<'a>, Damage> {
        let top = |(index, &(pos, dirty)): (usize, &(MapblockPos, _))| {
            // The start above has its own top, and from there the fall goes straight on.
            let is_next = starts[..index].last().is_some_and(|upper| upper.0.y == pos.y + 1);
            Ok((pos, dirty, if is_next { pos } else { top_of(land, pos)? }))
        };
        let starts: Vec<_> = starts.iter().enumerate().map(top).collect::<Result<_, Damage>>()?;
        let (mut fallen, mut starts) = (Fallen::default(), starts.into_iter().peekable());
        fallen.blocks.reserve(starts.len() + 1);
        while let Some(&(_, _, mut pos)) = starts.peek() {
            let mut above = Above::NOTHING;
            loop {
                let dirty = starts.next_if(|start| start.0 == pos).map_or(&Cells::None, |it| it.1);
                let Some(block) = land.block(pos)? else { break };
                let fall = above.fall_through(&block, dirty, self.given.get(&pos));
                fallen.handed_down.given.extend(self.to_keep(pos, &fall).map(|kept| (pos, kept)));
                let (sun, seeds) = (fall.sun.and(&block.open), fall.changed.and(&block.open));
                fallen.blocks.push((pos, Sunlit { block, sun, seeds: seeds.or(dirty) }));
                pos.y -= 1;
                let leads_on = starts.peek().is_some_and(|(_, _, top)| top.y >= pos.y);
                if above.changed.is_empty() && !leads_on {
                    break;
                }
            }
        }
        Ok(fallen)
    }

    fn to_keep(&self, pos: MapblockPos, fall: &Fall) -> Option<Given> {
        let cells = self.kept.filter(|kept| MapblockPos::of(kept.min()).y == pos.y)?;
        let cells = cells.intersection(pos.cells())?;
        let [[west, y, south], [east, _, north]] =
            [cells.min(), cells.max()].map(|cell| cell.to_array().map(|it| it as usize % HALF));
        let mut known = Layer::EMPTY;
        known.0[south..=north].fill(u16::MAX << west & u16::MAX >> (HALF - 1 - east));
        let [sun, changed] = [&fall.sun, &fall.changed].map(|cells| cells.mask().0[y] & known);
        Some(Given { y, known, sun, changed })
    }
}

impl<'a> Sunlit<'a> {
    /// A mapblock with the sunlight that it has stored.
    pub(super) fn as_stored(block: Cow<'a, Optical>) -> Sunlit<'a> {
        Sunlit { sun: block.stored.clone(), block, seeds: Cells::None }
    }
}

/// The mapblock from whose stored light the sunlight on top of `pos` can be told: the one above, or
/// a higher one if sunlight can pass all through that without being stored.
fn top_of(land: &dyn Land, mut pos: MapblockPos) -> Result<MapblockPos, Damage> {
    while let Some(upper) = land.block(MapblockPos { y: pos.y + 1, ..pos })? {
        pos.y += 1;
        if upper.clear.mask().zip(upper.open.mask(), |clear, open| clear & !open).all().is_empty() {
            break;
        }
    }
    Ok(pos)
}

impl Above {
    const NOTHING: Above =
        Above { sun: Layer::EMPTY, changed: Layer::EMPTY, void: Layer::FULL, is_generated: false };

    /// Becomes what the mapblock's lowest cells pass down.
    fn fall_through(&mut self, block: &Optical, dirty: &Cells, given: Option<&Given>) -> Fall {
        let is_generated = block.sky.is_generated;
        if is_generated && !self.is_generated {
            // Under land that is not there, the block's own word decides.
            let sun = if block.sky.is_open { Layer::FULL } else { Layer::EMPTY };
            (self.sun, self.changed) = (sun, Layer::EMPTY);
        }
        let is_afresh = is_generated && matches!(dirty, Cells::All);
        let fall = match &block.clear {
            _ if given.is_some() => self.by_layers(block, dirty, given),
            // Rock, shadow and open sky are most of a world, and need no arithmetic.
            Cells::None => Fall { sun: Cells::None, changed: dirty.clone() },
            _ if is_afresh && self.sun.is_empty() => Fall { sun: Cells::None, changed: Cells::All },
            Cells::All if is_afresh && self.sun == Layer::FULL => {
                Fall { sun: Cells::All, changed: Cells::All }
            }
            _ => self.by_layers(block, dirty, None),
        };
        let [sun, changed, void] = [&fall.sun, &fall.changed, &block.void].map(|it| it.mask().0[0]);
        *self = Above { sun, changed, void, is_generated };
        fall
    }

    fn by_layers(&self, block: &Optical, dirty: &Cells, given: Option<&Given>) -> Fall {
        let Above { mut sun, mut changed, mut void, .. } = *self;
        let masks = [&block.open, &block.clear, &block.stored, dirty].map(Cells::mask);
        let (mut suns, mut changes) = (BlockMask::EMPTY, BlockMask::EMPTY);
        for y in (0..HALF).rev() {
            let [open, clear, stored, dirty] = masks.map(|mask| mask.0[y]);
            if !block.sky.is_generated {
                // Here a cell with nothing above keeps what it has.
                (sun, changed) = (sun & !void | stored & void, changed & !void);
                void = block.void.mask().0[y];
            }
            let afresh = dirty | changed | !open;
            sun = afresh & sun & clear | !afresh & stored;
            changed = dirty | changed & (open & (sun ^ stored) | !open & clear);
            if let Some(given) = given.filter(|given| given.y == y) {
                sun = sun & !given.known | given.sun;
                changed = changed & !given.known | given.changed;
            }
            (suns.0[y], changes.0[y]) = (sun, changed);
        }
        Fall { sun: Cells::of(&suns), changed: Cells::of(&changes) }
    }
}
