//! A compiled test: narrows a mask to the cells for which the test holds.

use std::ops::RangeInclusive;

use voxherd_kernels::{
    ByteRange, Halo, Mask, Offset, Outline, Pattern, SIDE, Slab, keep_heights, sides_reached,
    widened,
};
use voxherd_storage::{Bytes, CellPos, Damage, Leaf, NodeId};

use super::id_cache::IdCache;
use super::{Executor, Outlook, Surroundings, Work};
use crate::Test;
use crate::rules::{Limits, Matcher, Naming};

const HERE: Offset = [0, 0, 0];

#[derive(Debug)]
pub(super) struct Probe {
    pub(super) at: Vec<Offset>,
    at_least: u8,
    /// The neighbouring leaves that `at` reaches into.
    pub(super) sides: Vec<Offset>,
    is: Option<Matcher>,
    is_not: Option<Matcher>,
    /// Whether each node passes those two.
    passing: IdCache,
    param2: Option<Pattern>,
    light: Vec<Pattern>,
    /// The least day light and night light that pass.
    least_light: [u8; 2],
    y: Option<RangeInclusive<i32>>,
}

impl Probe {
    /// Those that read only the cell itself come first, since they cost least.
    pub(super) fn all(tests: &[Test], naming: Naming<'_>) -> Vec<Probe> {
        let mut probes = Vec::from_iter(tests.iter().map(|test| Probe::new(test, naming)));
        probes.sort_by_key(|probe| probe.sides.len());
        probes
    }

    /// Also asks that one bit of the light byte is set.
    pub(super) fn with_light_bit(mut self, bit: u8) -> Probe {
        self.light.push(Pattern::of_range(ByteRange {
            bits: 1 << bit,
            min: 1 << bit,
            max: 1 << bit,
        }));
        self
    }

    pub(super) fn new(test: &Test, naming: Naming<'_>) -> Probe {
        let at = test.at.offsets();
        let sides = sides_reached(&at).filter(|side| *side != HERE).collect();
        let field = |limits: Option<Limits>, bits: u8| {
            let placed = |value: i64| (value as u8) << bits.trailing_zeros();
            limits.map(|limits| {
                let min = limits.min.map_or(0, placed);
                Pattern::of_range(ByteRange { bits, min, max: limits.max.map_or(bits, placed) })
            })
        };
        let height = |end: Option<i64>, open| end.map_or(open, |y| y as i32);
        Probe {
            at,
            at_least: test.at_least as u8,
            sides,
            is: test.is.as_ref().map(|names| Matcher::of_names(names, naming)),
            is_not: test.is_not.as_ref().map(|names| Matcher::of_names(names, naming)),
            passing: IdCache::new(),
            param2: field(test.param2, 0xff),
            light: field(test.day_light, 0x0f)
                .into_iter()
                .chain(field(test.night_light, 0xf0))
                .collect(),
            least_light: [test.day_light, test.night_light]
                .map(|limits| limits.and_then(|limits| limits.min).unwrap_or(0) as u8),
            y: test.y.map(|y| height(y.min, CellPos::MIN)..=height(y.max, CellPos::MAX)),
        }
    }

    pub(super) fn reads_light(&self) -> bool {
        !self.light.is_empty()
    }

    /// Whether the height and the summaries show that the test holds for no cell of a leaf.
    pub(super) fn is_ruled_out(
        &self,
        exec: &Executor<'_>,
        work: &Work,
        around: &dyn Surroundings,
    ) -> Result<bool, Damage> {
        if self.at_least == 0 && !self.sides.is_empty() {
            return Ok(false);
        }
        if self
            .heights(work)
            .is_some_and(|heights| *heights.end() < -1 || *heights.start() > SIDE as i32)
        {
            return Ok(true);
        }
        let has_node = |leaf: &Leaf| leaf.summary().iter().any(|&id| self.passes(exec, id));
        if has_node(&work.leaf) {
            return Ok(false);
        }
        for &side in &self.sides {
            if beside(work, side, around)?.is_some_and(has_node) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Whether the test may hold for a cell of the mapblock `own`.
    pub(super) fn may_hold<'a>(
        &self,
        exec: &Executor<'_>,
        own: Outlook<'a>,
        beside: &impl Fn(Offset) -> Option<Outlook<'a>>,
    ) -> bool {
        let [day, night] = self.least_light;
        let may_pass = |block: Outlook<'_>| {
            block.brightest & 15 >= day
                && block.brightest >> 4 >= night
                && block.may_hold(|node| self.passes(exec, node.0))
        };
        self.at_least == 0
            || may_pass(own)
            || self.sides.iter().filter_map(|&side| beside(side)).any(may_pass)
    }

    /// Keeps those of `cells` for which the test holds. None of them may be `ignore`. Returns `false`
    /// only if none is left.
    pub(super) fn narrow(
        &self,
        exec: &Executor<'_>,
        work: &Work,
        around: &dyn Surroundings,
        cells: &mut Mask,
    ) -> Result<bool, Damage> {
        if self.sides.is_empty() {
            if let Some(heights) = self.heights(work) {
                keep_heights(cells.slabs_mut(), &heights);
            }
            let names_nodes = self.is.is_some() || self.is_not.is_some();
            if names_nodes && !work.leaf.nodes.keep(exec.simd, cells, |id| self.passes(exec, id))? {
                return Ok(false);
            }
            return self.keep_by_bytes(exec, &work.leaf, cells);
        }
        let outline = exec.simd.outline(cells);
        if outline.is_empty() {
            return Ok(false);
        }
        let mut halo = Halo::EMPTY;
        let inside = halo.inside_mut();
        exec.simd.fill_slabs(inside, widened(outline.slabs));
        if work.leaf.nodes.keep(exec.simd, inside, |id| self.passes(exec, id))? {
            self.keep_by_bytes(exec, &work.leaf, inside)?;
        }
        for &side in self.sides.iter().filter(|side| outline.touches(**side)) {
            if let Some(leaf) = beside(work, side, around)?
                && let Some(border) = self.border(exec, leaf, side, outline)?
            {
                halo.set_border(side, &border);
            }
        }
        if let Some(heights) = self.heights(work) {
            halo.keep_heights(&heights);
        }
        Ok(exec.simd.keep_with_neighbours(cells, &halo, &self.at, self.at_least))
    }

    /// The heights that pass, from the floor of a leaf.
    fn heights(&self, work: &Work) -> Option<RangeInclusive<i32>> {
        let y = self.y.as_ref()?;
        let floor = work.id.corner().y;
        Some(y.start() - floor..=y.end() - floor)
    }

    #[inline(always)]
    fn passes(&self, exec: &Executor<'_>, id: u16) -> bool {
        self.passing.get(id).map_or_else(|| self.test_node(exec, id), |answer| answer != 0)
    }

    #[cold]
    fn test_node(&self, exec: &Executor<'_>, id: u16) -> bool {
        let name = exec.names.name(NodeId(id));
        let is_in = |set: &Matcher| name.as_ref().is_some_and(|name| set.matches(name));
        let passes = NodeId(id) != NodeId::IGNORE
            && self.is.as_ref().is_none_or(is_in)
            && !self.is_not.as_ref().is_some_and(is_in);
        self.passing.set(id, passes.into());
        passes
    }

    /// Each test of a leaf's light or param2.
    fn byte_tests<'a>(&'a self, leaf: &'a Leaf) -> impl Iterator<Item = (&'a Bytes, &'a Pattern)> {
        let light = self.light.iter().map(|pattern| (&leaf.light, pattern));
        light.chain(self.param2.iter().map(|pattern| (&leaf.param2, pattern)))
    }

    fn keep_by_bytes(
        &self,
        exec: &Executor<'_>,
        leaf: &Leaf,
        cells: &mut Mask,
    ) -> Result<bool, Damage> {
        for (bytes, pattern) in self.byte_tests(leaf) {
            if !bytes.keep(exec.simd, pattern, cells)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The cells of a neighbour's border that pass all but the height, unless none does.
    fn border(
        &self,
        exec: &Executor<'_>,
        leaf: &Leaf,
        side: Offset,
        tested: Outline,
    ) -> Result<Option<Slab>, Damage> {
        let passes = |id| self.passes(exec, id);
        let heights = tested.heights(side);
        let mut border = [0; SIDE];
        let class_of = |id| u8::from(passes(id));
        leaf.nodes
            .borders(exec.simd, (side, heights.clone()), 1, class_of, |_, cells| border = *cells)?;
        if border == [0; SIDE] {
            return Ok(None);
        }
        for (bytes, pattern) in self.byte_tests(leaf) {
            if !bytes.keep_on_border(exec.simd, pattern, side, heights.clone(), &mut border)? {
                return Ok(None);
            }
        }
        Ok(Some(border))
    }
}

fn beside<'a>(
    work: &Work,
    side: Offset,
    around: &'a dyn Surroundings,
) -> Result<Option<&'a Leaf>, Damage> {
    work.id.beside(side).map_or(Ok(None), |id| around.leaf(id))
}
