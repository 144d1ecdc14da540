//! A compiled test: narrows a mask to the cells for which the test holds.

use std::ops::{Range, RangeInclusive};

use bytemuck::Pod;
use voxherd_kernels::{ByteRange, Halo, Mask, Offset, Row, Rows, SIDE, Simd, sides_reached};
use voxherd_storage::{CellPos, Damage, Leaf, NodeId, Plane, View};

use super::{Executor, NodeSet, Surroundings, Work};
use crate::Test;
use crate::rules::{Groups, Limits};

const HERE: Offset = [0, 0, 0];

/// Which cells of a leaf are tested.
enum Part {
    Whole,
    /// The border of the leaf at this side. Across x only these heights matter; see [`Halo::gather`].
    Border(Offset, Range<usize>),
}

#[derive(Debug)]
pub(super) struct Probe {
    pub(super) at: Vec<Offset>,
    at_least: u8,
    /// The neighbouring leaves that `at` reaches into.
    pub(super) sides: Vec<Offset>,
    is: Option<NodeSet>,
    is_not: Option<NodeSet>,
    param2: Option<ByteRange>,
    light: Vec<ByteRange>,
    y: Option<RangeInclusive<i32>>,
}

impl Probe {
    /// Those that read only the cell itself come first, since they cost least.
    pub(super) fn all(tests: &[Test], groups: &Groups) -> Vec<Probe> {
        let mut probes = Vec::from_iter(tests.iter().map(|test| Probe::new(test, groups)));
        probes.sort_by_key(|probe| probe.sides.len());
        probes
    }

    /// Also asks that one bit of the light byte is set.
    pub(super) fn with_light_bit(mut self, bit: u8) -> Probe {
        self.light.push(ByteRange { bits: 1 << bit, min: 1 << bit, max: 1 << bit });
        self
    }

    pub(super) fn new(test: &Test, groups: &Groups) -> Probe {
        let at = test.at.offsets();
        let sides = sides_reached(&at).filter(|side| *side != HERE).collect();
        let field = |limits: Option<Limits>, bits: u8| {
            let placed = |value: i64| (value as u8) << bits.trailing_zeros();
            limits.map(|l| ByteRange {
                bits,
                min: l.min.map_or(0, placed),
                max: l.max.map_or(bits, placed),
            })
        };
        let height = |end: Option<i64>, open| end.map_or(open, |y| y as i32);
        Probe {
            at,
            at_least: test.at_least as u8,
            sides,
            is: test.is.as_ref().map(|names| NodeSet::with_groups(names, groups)),
            is_not: test.is_not.as_ref().map(|names| NodeSet::with_groups(names, groups)),
            param2: field(test.param2, 0xff),
            light: field(test.day_light, 0x0f)
                .into_iter()
                .chain(field(test.night_light, 0xf0))
                .collect(),
            y: test.y.map(|y| height(y.min, CellPos::MIN)..=height(y.max, CellPos::MAX)),
        }
    }

    /// Keeps those of `cells` for which the test holds. None of them may be `ignore`.
    pub(super) fn narrow(
        &self,
        exec: &Executor<'_>,
        work: &Work,
        around: &dyn Surroundings,
        cells: &mut Mask,
    ) -> Result<(), Damage> {
        let floor = work.id.corner().y;
        let heights = self.y.as_ref().map(|y| y.start() - floor..=y.end() - floor);
        if self.sides.is_empty() {
            if let Some(heights) = heights {
                let outside = |(row, _): &(usize, _)| !heights.contains(&((row % SIDE) as i32));
                cells.0.iter_mut().enumerate().filter(outside).for_each(|(_, bits)| *bits = 0);
            }
            if self.is.is_some() || self.is_not.is_some() {
                self.narrow_by_node(exec, &work.leaf, &Part::Whole, &mut cells.0)?;
            }
            return self.narrow_by_bytes(exec.simd, &work.leaf, &Part::Whole, &mut cells.0);
        }

        let mut halo = Halo::EMPTY;
        let mut inside = Mask::FULL;
        let mut any = self.passing(exec, &work.leaf, &Part::Whole, &mut inside.0)?;
        if any {
            halo.set_inside(&inside);
        }
        let faces = cells.faces();
        for &side in self.sides.iter().filter(|side| faces.touch(**side)) {
            let Some(leaf) = work.id.beside(side).map_or(Ok(None), |id| around.leaf(id))? else {
                continue;
            };
            let mut border = [!0; SIDE];
            if self.passing(exec, leaf, &Part::Border(side, faces.heights(side)), &mut border)? {
                halo.set_border(side, &border);
                any = true;
            }
        }
        if let Some(heights) = heights {
            halo.keep_heights(heights);
        }
        match any {
            true => exec.simd.keep_with_neighbours(cells, &halo, &self.at, self.at_least),
            false => *cells = Mask::EMPTY,
        }
        Ok(())
    }

    /// Narrows `bits` by everything but height, and returns whether a cell may be left.
    fn passing(
        &self,
        exec: &Executor<'_>,
        leaf: &Leaf,
        part: &Part,
        bits: &mut [u32],
    ) -> Result<bool, Damage> {
        let any = self.narrow_by_node(exec, leaf, part, bits)?;
        if any {
            self.narrow_by_bytes(exec.simd, leaf, part, bits)?;
        }
        Ok(any)
    }

    fn narrow_by_node(
        &self,
        exec: &Executor<'_>,
        leaf: &Leaf,
        part: &Part,
        bits: &mut [u32],
    ) -> Result<bool, Damage> {
        narrow_part(exec.simd, leaf, part, bits, |id| {
            let is_in = |set: &NodeSet| set.contains(NodeId(id), exec.names);
            NodeId(id) != NodeId::IGNORE
                && self.is.as_ref().is_none_or(is_in)
                && !self.is_not.as_ref().is_some_and(is_in)
        })
    }

    fn narrow_by_bytes(
        &self,
        simd: Simd,
        leaf: &Leaf,
        part: &Part,
        bits: &mut [u32],
    ) -> Result<(), Damage> {
        let light = self.light.iter().map(|range| (&leaf.light, range));
        for (plane, &range) in light.chain(self.param2.iter().map(|range| (&leaf.param2, range))) {
            match plane.view()? {
                View::Uniform(byte) if range.contains(byte) => {}
                View::Uniform(_) => bits.fill(0),
                View::Rows(rows) => part.with_rows((plane, rows), |rows| {
                    let mut passed = Mask::EMPTY;
                    simd.in_range(rows, range, &mut passed.0);
                    bits.iter_mut().zip(&passed.0).for_each(|(bits, passed)| *bits &= passed);
                })?,
            }
        }
        Ok(())
    }
}

impl Part {
    fn with_rows<T: Pod + PartialEq>(
        &self,
        (plane, rows): (&Plane<T>, &Rows<T>),
        test: impl FnOnce(&[Row<T>]),
    ) -> Result<(), Damage> {
        match self {
            Part::Whole => test(rows),
            Part::Border(side, heights) => match plane.face(*side)? {
                Some(rows) => test(rows),
                None => test(Halo::gather(
                    rows,
                    *side,
                    heights.clone(),
                    &mut [[T::zeroed(); SIDE]; SIDE],
                )),
            },
        }
        Ok(())
    }
}

/// Narrows a mask of a leaf to the cells whose id is `wanted`, and returns whether it has such a cell.
pub(crate) fn narrow_to_nodes(
    simd: Simd,
    leaf: &Leaf,
    cells: &mut Mask,
    wanted: impl Fn(u16) -> bool,
) -> Result<bool, Damage> {
    narrow_part(simd, leaf, &Part::Whole, &mut cells.0, wanted)
}

/// The summary often settles it; if not, the shorter of the two lists is compared.
fn narrow_part(
    simd: Simd,
    leaf: &Leaf,
    part: &Part,
    bits: &mut [u32],
    wanted: impl Fn(u16) -> bool,
) -> Result<bool, Damage> {
    let (mut set, all) = (leaf.summary().to_vec(), leaf.summary().len());
    set.retain(|&id| wanted(id));
    let count = set.len();
    if count == 0 {
        bits.fill(0);
    } else if count < all
        && let View::Rows(plane) = leaf.ids().view()?
    {
        let invert = 2 * count > all;
        if invert {
            set = leaf
                .summary()
                .iter()
                .copied()
                .filter(|id| set.binary_search(id).is_err())
                .collect();
        }
        part.with_rows((leaf.ids(), plane), |rows| simd.keep_members(rows, &set, invert, bits))?;
    }
    Ok(count > 0)
}
