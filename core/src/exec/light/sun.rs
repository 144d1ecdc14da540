//! Sunlight falls down a column of leaves, and a change of it as far as it makes a difference.

use foldhash::HashMap;
use voxherd_kernels::{HALF, Mask, SIDE, eighth_of, row_index};
use voxherd_storage::{CellBox, Damage, LeafId};

use super::optics::{Lit, Shaft};
use super::{Lighting, Sky};

/// One bit for each cell of a leaf at one height: a word for each z.
type Layer = [u32; SIDE];

/// The sunlight at some heights, as a job found it in the window above the one that it is at.
#[derive(Default)]
pub struct Sunlight(HashMap<LeafId, Given>);

struct Given {
    y: usize,
    known: Layer,
    sun: Layer,
    changed: Layer,
}

/// How sunlight fell through a leaf.
pub(super) struct Fall {
    /// The cells that pass it on.
    sun: Mask,
    /// The cells under which it may not be what is stored.
    changed: Mask,
}

/// What the cells just above a layer pass down.
#[derive(Clone, Copy)]
struct Above {
    sun: Layer,
    changed: Layer,
    void: Layer,
    generated: u8,
}

impl Sunlight {
    /// Forgets the leaves for which `is_done` holds.
    pub fn forget(&mut self, is_done: impl Fn(LeafId) -> bool) {
        self.0.retain(|&id, _| !is_done(id));
    }

    /// Whether a shadow or a shaft of light is still falling.
    pub fn is_falling(&self) -> bool {
        self.falling().next().is_some()
    }

    pub(super) fn falling(&self) -> impl Iterator<Item = LeafId> + '_ {
        self.0.iter().filter(|(_, given)| given.changed != [0; SIDE]).map(|(&id, _)| id)
    }

    /// Keeps what fell through those of a leaf's cells that are in `layer`, a box one cell high.
    pub(super) fn keep(&mut self, id: LeafId, fall: &Fall, layer: CellBox) {
        let Some([[_, y, _], _]) = layer.within(id) else {
            return;
        };
        let (cells, none) = (layer.mask(id), [0; SIDE]);
        let given = self.0.entry(id).or_insert(Given { y, known: none, sun: none, changed: none });
        for (z, row) in (0..SIDE).map(|z| (z, row_index(y, z))) {
            given.known[z] |= cells.0[row];
            given.sun[z] |= fall.sun.0[row] & cells.0[row];
            given.changed[z] |= fall.changed.0[row] & cells.0[row];
        }
    }
}

impl Lighting<'_> {
    /// Lets sunlight fall from each of `starts`, which are one above another, the highest first.
    pub(super) fn fall(
        &self,
        starts: &[LeafId],
        dirty: &HashMap<LeafId, &Mask>,
        given: &Sunlight,
    ) -> Result<Vec<(LeafId, Lit, Fall)>, Damage> {
        let top = |(index, &id): (usize, &LeafId)| {
            // The start above has its own top, and from there the fall goes straight on.
            let is_next =
                starts[..index].last().is_some_and(|&it| id.beside([0, 1, 0]) == Some(it));
            Ok((id, if is_next { id } else { self.top_of(id)? }))
        };
        let starts: Vec<_> = starts.iter().enumerate().map(top).collect::<Result<_, Damage>>()?;
        let (mut fallen, mut starts) = (Vec::new(), starts.into_iter().peekable());
        while let Some(&(_, top)) = starts.peek() {
            let (mut next, mut above) = (Some(top), Above::NOTHING);
            while let Some(id) = next {
                starts.next_if(|start| start.0 == id);
                let Some(leaf) = self.world.leaf(id)? else { break };
                let sky = (self.sky)(id, leaf)?;
                let shaft = self.lens().shaft(leaf, sky)?;
                let dirty = dirty.get(&id).copied().unwrap_or(&Mask::EMPTY);
                let fall = above.fall_through(&shaft, sky, dirty, given.0.get(&id));
                let (mut sun, mut seeds) = (fall.sun, fall.changed);
                sun &= &shaft.open;
                seeds &= &shaft.open;
                seeds |= dirty;
                fallen.push((id, self.lens().lit(leaf, &shaft.open, &sun, Some(&seeds))?, fall));
                next = id.beside([0, -1, 0]).filter(|below| {
                    let leads_on = |(_, top): &(_, LeafId)| top.grid()[1] >= below.grid()[1];
                    above.changed != [0; SIDE] || starts.peek().is_some_and(leads_on)
                });
            }
        }
        Ok(fallen)
    }

    /// The leaf from whose stored light the sunlight on top of `id` can be told: the one above, or a
    /// higher one if sunlight can pass all through that without being stored.
    fn top_of(&self, mut id: LeafId) -> Result<LeafId, Damage> {
        while let Some(upper) = id.beside([0, 1, 0]) {
            let Some(leaf) = self.world.leaf(upper)? else { break };
            id = upper;
            let Shaft { mut clear, open, .. } = self.lens().shaft(leaf, (self.sky)(id, leaf)?)?;
            clear.remove(&open);
            if !clear.0.chunks(SIDE).any(|slab| slab.iter().fold(!0, |all, row| all & row) != 0) {
                break;
            }
        }
        Ok(id)
    }
}

impl Above {
    const NOTHING: Above =
        Above { sun: [0; SIDE], changed: [0; SIDE], void: [!0; SIDE], generated: 0 };

    /// Becomes what the leaf's lowest cells pass down.
    fn fall_through(
        &mut self,
        shaft: &Shaft,
        sky: Sky,
        dirty: &Mask,
        given: Option<&Given>,
    ) -> Fall {
        let mut fall = Fall { sun: Mask::EMPTY, changed: Mask::EMPTY };
        if given.is_none() && shaft.clear.is_empty() {
            // Solid rock: no sunlight gets in, and none is stored.
            let bottom = |mask: &Mask| std::array::from_fn(|z| mask.0[row_index(0, z)]);
            (self.sun, self.changed, self.void) = ([0; SIDE], bottom(dirty), bottom(&shaft.void));
            self.generated = sky.generated;
            return Fall { changed: *dirty, ..fall };
        }
        let row_of = |set: u8, y, z| {
            [0, 0xffff, 0xffff_0000, !0u32][usize::from(set >> eighth_of([0, y, z]) & 3)]
        };
        for z in 0..SIDE {
            let (mut sun, mut changed, mut void) = (self.sun[z], self.changed[z], self.void[z]);
            let mut generated = row_of(self.generated, 0, z);
            for y in (0..SIDE).rev() {
                if y % HALF == HALF - 1 {
                    // Under land that is not there, the block's own word decides.
                    let here = row_of(sky.generated, y, z);
                    let first = here & !generated;
                    sun = sun & !first | row_of(sky.open, y, z) & first;
                    (changed, generated) = (changed & !first, here);
                }
                let row = row_index(y, z);
                let (open, clear) = (shaft.open.0[row], shaft.clear.0[row]);
                let (stored, dirty) = (shaft.stored.0[row], dirty.0[row]);
                // In a block that is not generated, a cell with nothing above keeps what it has.
                let loose = !generated & void;
                (sun, changed) = (sun & !loose | stored & loose, changed & !loose);
                let afresh = dirty | changed | !open;
                sun = afresh & sun & clear | !afresh & stored;
                changed = dirty | changed & (open & (sun ^ stored) | !open & clear);
                if let Some(given) = given.filter(|given| given.y == y) {
                    sun = sun & !given.known[z] | given.sun[z];
                    changed = changed & !given.known[z] | given.changed[z];
                }
                (fall.sun.0[row], fall.changed.0[row], void) = (sun, changed, shaft.void.0[row]);
            }
            (self.sun[z], self.changed[z], self.void[z]) = (sun, changed, void);
        }
        self.generated = sky.generated;
        fall
    }
}
