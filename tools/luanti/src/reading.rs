//! Gathers what a visit needs of a chunk, one mapblock after another.
//!
//! First come the mapblocks that are visited, which must all be there. Then come those that the
//! workers' tests and moves reach from where they have a source.

use std::rc::Rc;

use foldhash::HashSet;
use voxherd::{CellPos, Contents, Due, Engine, Error, NodeId};

use crate::Block;
use crate::copies::{Copies, any_and_all, ids_of};
use crate::memory::{Known, Memory};
use crate::nodes::Nodes;

pub(crate) struct Reading {
    due: Due,
    stage: Stage,
    /// What is still to be read in this stage, from the end.
    wanted: Vec<CellPos>,
    known: Known,
    copies: Copies,
    added: HashSet<CellPos>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Visited,
    Reached,
    /// A mapblock of the chunk is missing, or not generated.
    NotWhole,
}

/// What Lua must do before it gives a mapblock again.
pub(crate) enum Lacking {
    /// Name this content id.
    Name(u16),
    /// Read the light and the param2 too.
    Bytes,
}

impl Reading {
    /// `first` is a mapblock that is loaded. If that is not generated, the disk is never asked.
    pub(crate) fn new(due: Due, known: Known, first: CellPos, copies: Copies) -> Reading {
        let mut wanted = due.mapblocks();
        wanted.retain(|corner| known.get(corner).is_none_or(|contents| due.may_find(contents)));
        wanted.sort_by_key(|&corner| corner == first);
        Reading { due, stage: Stage::Visited, wanted, known, copies, added: HashSet::default() }
    }

    /// The mapblock to give next, or `None` when it is time to finish.
    pub(crate) fn next_block(&mut self) -> Option<CellPos> {
        if self.wanted.is_empty() && self.stage == Stage::Visited {
            self.stage = Stage::Reached;
            if !self.added.is_empty() {
                let needed = self.due.needed(|corner| &self.known[&corner]);
                self.wanted.extend(needed.into_iter().filter(|it| !self.added.contains(it)));
            }
        }
        self.wanted.last().copied()
    }

    /// Takes the mapblock that was asked for. Without `has_bytes`, only its nodes are right.
    pub(crate) fn give(
        &mut self,
        block: &Block,
        has_bytes: bool,
        nodes: &Nodes,
        memory: &mut Memory,
        engine: &Engine,
    ) -> Result<(), Lacking> {
        let Some(&corner) = self.wanted.last() else { return Ok(()) };
        let simd = engine.world().simd();
        let (any, all) = any_and_all(simd, block);
        let distinct = if any as u16 == all as u16 {
            vec![block[0].node]
        } else {
            simd.distinct_ids(ids_of(simd, block).as_chunks().0)
        };
        let named = |content| nodes.id(content).ok_or(Lacking::Name(content));
        let found = distinct.into_iter().map(named).collect::<Result<_, _>>()?;
        let [_, _, light_bits, param2_bits] = if has_bytes { any } else { u32::MAX }.to_le_bytes();
        let contents = Rc::new(Contents::new(found, light_bits, param2_bits));
        let is_visited = self.stage == Stage::Visited;
        if is_visited && contents.nodes.contains(&NodeId::IGNORE) {
            self.give_none();
            return Ok(());
        }
        if !is_visited || self.due.may_find(&contents) {
            if !has_bytes {
                return Err(Lacking::Bytes);
            }
            self.added.insert(corner);
            if any == all && param2_bits == 0 {
                self.copies.add_plain(corner, contents.nodes[0], light_bits);
            } else {
                self.copies.add(corner, block);
            }
        }
        if is_visited {
            memory.note(self.due.chunk(), engine.world().time(), corner, Rc::clone(&contents));
            self.known.insert(corner, contents);
        }
        self.wanted.pop();
        Ok(())
    }

    /// Luanti has no mapblock where one was asked for.
    pub(crate) fn give_none(&mut self) {
        if self.stage == Stage::Visited {
            self.stage = Stage::NotWhole;
            self.wanted.clear();
        } else if let Some(corner) = self.wanted.pop() {
            self.copies.add_plain(corner, NodeId::IGNORE, 0);
        }
    }

    /// Hands the chunk to the workers, who fail on one that is not whole. A chunk with no generated
    /// mapblock is dropped, so that the rim of the world gets no labels.
    pub(crate) fn finish(self, nodes: &Nodes, engine: &mut Engine) -> Result<(), Error> {
        let idle_node = if self.stage != Stage::NotWhole {
            let mut unread = self.due.mapblocks().into_iter().filter(|it| !self.added.contains(it));
            unread.next().map_or(NodeId::AIR, |corner| self.known[&corner].nodes[0])
        } else if self.known.is_empty() {
            return Ok(());
        } else {
            NodeId::IGNORE
        };
        let Reading { due, copies, .. } = self;
        let (simd, table, cells) = (engine.world().simd(), nodes.table(), due.cells());
        engine.hand_over_with(due, move || copies.to_load(simd, &table, cells, idle_node))
    }
}
