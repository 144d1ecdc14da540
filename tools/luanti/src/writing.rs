//! Compares a visit's edits with what Luanti holds now, and says how to write those that stand.
//!
//! A *piece* is the edits that begin in one mapblock. It is read, compared and written in one go, so
//! the cells that a move ties together change together.

use voxherd::{CellPos, Edit};
use voxherd_capi::extend::VoxherdCell;

use crate::cover::{self, Beside};
use crate::nodes::{Flow, Nodes};
use crate::{Block, SIDE, corner_of, index_of};

/// A piece ends at this many edits if each costs a call in Lua.
const SLOW_EDITS: usize = 256;
/// Up to this many cells that change light, `swap_node` is quicker than relighting their mapblock.
const MAX_LIT_SWAPS: usize = 64;
/// So few cells are swapped in any case. Players then get those cells, and not the whole mapblock.
const FEW_SWAPS: usize = 4;

/// From this many cells of cover on, it pays to read the mapblocks beside theirs.
const MANY_COVERS: usize = 16;

const FACES: [[i32; 3]; 6] = [[1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0], [0, 0, 1], [0, 0, -1]];

/// Something for Lua to do.
#[derive(Clone, Copy)]
pub(crate) enum Step {
    /// Read this mapblock. They are numbered from 0.
    Read(CellPos),
    /// Read this one too if it is loaded, to look at.
    Peek(CellPos),
    /// Load the mapblocks that sunlight passes on its way through this one.
    LoadColumn(CellPos),
    /// Bar the edit of this number if its cell is protected.
    Ask(CellPos, usize),
    /// Write the mapblock of this number, with its light as it is.
    Write(usize),
    /// Write it, and recompute its light.
    WriteAndLight(usize),
    /// Give a cell this content id and param2.
    Swap(CellPos, u16, u8),
    ClearMetadata(CellPos),
    /// Let liquids react to this cell.
    Flow(CellPos),
}

/// How far the oldest edits are written.
#[derive(Default)]
pub(crate) struct Writing {
    /// A number, and not a place, since a new claim takes edits out of the list.
    next_group: u32,
    piece: Vec<Edit>,
    barred_groups: Vec<u32>,
    corners: Vec<CellPos>,
    /// The mapblocks to look at.
    peeked: Vec<CellPos>,
}

/// What a piece comes to.
#[derive(Default)]
pub(crate) struct Patched {
    pub(crate) steps: Vec<Step>,
    pub(crate) cells: u32,
    pub(crate) blocks: u32,
}

impl Writing {
    /// Takes the next piece, and says what to ask and read for it. Nothing, if all is written.
    pub(crate) fn next_piece(
        &mut self,
        edits: &[Edit],
        nodes: &Nodes,
        asks_protection: bool,
    ) -> Vec<Step> {
        self.piece.clear();
        self.barred_groups.clear();
        self.corners.clear();
        let rest = &edits[edits.partition_point(|edit| edit.group < self.next_group)..];
        let mut is_slow = asks_protection;
        for group in groups(rest) {
            let is_elsewhere = corner_of(group[0].cell) != corner_of(rest[0].cell);
            if is_elsewhere || (is_slow && self.piece.len() >= SLOW_EDITS) {
                break;
            }
            for edit in group {
                is_slow |= edit.clears_metadata;
                if !self.corners.contains(&corner_of(edit.cell)) {
                    self.corners.push(corner_of(edit.cell));
                }
                self.piece.push(*edit);
            }
        }
        let asked = self.piece.iter().enumerate().take_while(|_| asks_protection);
        let asked = asked.filter(|(_, edit)| edit.obeys_protection);
        let asks = asked.map(|(number, edit)| Step::Ask(edit.cell, number));
        self.peeked = self.beside_covers(nodes);
        let peeks = self.peeked.iter().copied().map(Step::Peek);
        asks.chain(self.corners.iter().copied().map(Step::Read)).chain(peeks).collect()
    }

    /// The other mapblocks that the piece's cover touches, if it has much of that.
    fn beside_covers(&self, nodes: &Nodes) -> Vec<CellPos> {
        let covers = self.piece.iter().filter(|edit| cover::is_cover(edit, nodes));
        let mut corners = Vec::new();
        if self.corners.len() == 1 && covers.clone().count() >= MANY_COVERS {
            for corner in
                covers.flat_map(|edit| FACES.map(|step| corner_of(edit.cell.offset(step))))
            {
                if corner != self.corners[0] && !corners.contains(&corner) {
                    corners.push(corner);
                }
            }
        }
        corners
    }

    /// How many mapblocks are to be read, and which to be looked at after those.
    pub(crate) fn blocks(&self) -> (usize, &[CellPos]) {
        (self.corners.len(), &self.peeked)
    }

    pub(crate) fn bar(&mut self, number: usize) {
        self.barred_groups.extend(self.piece.get(number).map(|edit| edit.group));
    }

    /// `blocks` are those that were to be read. It changes those that are to be written.
    /// `beside` is `None` if the mapblocks' light cannot be read and written.
    pub(crate) fn patch(
        &mut self,
        blocks: &mut [&mut Block],
        beside: Option<&Beside<'_>>,
        nodes: &Nodes,
    ) -> Patched {
        self.next_group = self.piece.last().map_or(self.next_group, |last| last.group + 1);
        let number_of = |edit: &Edit| {
            self.corners.iter().position(|&it| it == corner_of(edit.cell)).unwrap_or_default()
        };
        let is_as_before = |edit: &Edit| {
            let now = blocks[number_of(edit)][index_of(edit.cell)];
            now.node == nodes.content(edit.old.node) && now.param2 == edit.old.param2
        };
        let stands = |group: &&[Edit]| {
            !self.barred_groups.contains(&group[0].group) && group.iter().all(is_as_before)
        };
        let mut by_block = vec![Vec::new(); blocks.len()];
        for edit in groups(&self.piece).filter(stands).flatten() {
            if (edit.old.node, edit.old.param2) != (edit.new.node, edit.new.param2) {
                by_block[number_of(edit)].push(edit);
            }
        }
        let mut patched = Patched::default();
        for (number, edits) in by_block.iter().enumerate().filter(|(_, edits)| !edits.is_empty()) {
            patched.cells += edits.len() as u32;
            patched.blocks += 1;
            patch_block(number, blocks[number], beside, edits, nodes, &mut patched.steps);
        }
        // A mapblock is written with the light that it was read with, so that goes before all that
        // spreads light.
        patched.steps.sort_by_key(|step| match step {
            Step::Write(_) => 0,
            Step::LoadColumn(_) => 1,
            Step::WriteAndLight(_) => 2,
            _ => 3,
        });
        patched
    }
}

fn groups(edits: &[Edit]) -> impl Iterator<Item = &[Edit]> {
    edits.chunk_by(|a, b| a.group == b.group)
}

fn changes_light(edit: &Edit, nodes: &Nodes) -> bool {
    let [old, new] = nodes.kinds(edit);
    old.optics != new.optics
}

fn patch_block(
    number: usize,
    block: &mut Block,
    beside: Option<&Beside<'_>>,
    edits: &[&Edit],
    nodes: &Nodes,
    steps: &mut Vec<Step>,
) {
    let mut written = Vec::new();
    let mut rest = Vec::new();
    for &edit in edits {
        let beside = beside.filter(|_| edits.len() > FEW_SWAPS && cover::is_cover(edit, nodes));
        if let Some(light) =
            beside.and_then(|beside| cover::light_after(edit, block, beside, nodes))
        {
            let node = nodes.content(edit.new.node);
            block[index_of(edit.cell)] = VoxherdCell { node, light, param2: edit.new.param2 };
            written.push(edit);
        } else {
            rest.push(edit);
        }
        steps.extend(edit.clears_metadata.then_some(Step::ClearMetadata(edit.cell)));
    }
    let relights = rest.iter().filter(|edit| changes_light(edit, nodes)).count() > MAX_LIT_SWAPS;
    for &edit in &rest {
        let content = nodes.content(edit.new.node);
        if edits.len() <= FEW_SWAPS || (changes_light(edit, nodes) && !relights) {
            steps.push(Step::Swap(edit.cell, content, edit.new.param2));
        } else {
            let cell = &mut block[index_of(edit.cell)];
            cell.node = content;
            cell.param2 = edit.new.param2;
            if changes_light(edit, nodes) {
                cell.light = 0;
            }
            written.push(edit);
        }
    }
    if !written.is_empty() {
        steps.push(if relights { Step::WriteAndLight(number) } else { Step::Write(number) });
    }
    if rest
        .iter()
        .any(|edit| changes_light(edit, nodes) && is_in_open_column(edit.cell, block, nodes))
    {
        steps.push(Step::LoadColumn(corner_of(edits[0].cell)));
    }
    // `swap_node` tells the liquids by itself.
    written.into_iter().for_each(|edit| stir_liquids(edit, block, nodes, steps));
}

/// Whether a cell's sunlight comes straight from the mapblock above, or can reach the one below. What
/// stops it may be a cell that is swapped too, but then that one is asked about.
fn is_in_open_column(cell: CellPos, block: &Block, nodes: &Nodes) -> bool {
    let height = cell.y - corner_of(cell).y;
    let passes_sun =
        |depth: i32| nodes.kind(block[index_of(cell.offset([0, -depth, 0]))].node).passes_sun();
    height == SIDE - 1 || (1..=height).all(passes_sun)
}

/// Lists the cells at which a liquid may start or stop flowing because of an edit.
fn stir_liquids(edit: &Edit, block: &Block, nodes: &Nodes, steps: &mut Vec<Step>) {
    let [old, new] = nodes.kinds(edit).map(|kind| kind.flow);
    if old == new && !new.is_liquid() {
        return;
    }
    let mut may_flow_here = new == Flow::Flowing;
    for near in FACES.map(|step| edit.cell.offset(step)) {
        // What lies in another mapblock is not known here.
        let is_known = corner_of(near) == corner_of(edit.cell);
        let flow = is_known.then(|| nodes.kind(block[index_of(near)].node).flow);
        may_flow_here |= match new {
            Flow::Floods => flow.is_none_or(Flow::is_liquid),
            Flow::Source => flow.is_none_or(|it| matches!(it, Flow::Floods | Flow::Flowing)),
            Flow::Blocks | Flow::Flowing => false,
        };
        if old.is_liquid() && flow.is_none_or(|it| it == Flow::Flowing) {
            steps.push(Step::Flow(near));
        }
    }
    steps.extend(may_flow_here.then_some(Step::Flow(edit.cell)));
}
