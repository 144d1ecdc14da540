//! Gathers what a visit needs of a chunk, one mapblock after another.
//!
//! First come the mapblocks that are visited, which must all be there. Then come those that the
//! workers' tests and moves reach from where they have a source.

use std::rc::Rc;

use foldhash::HashSet;
use voxherd::{CellPos, Due, Engine, Error, Load, LoadBuilder, NodeId, Section, Simd};

use crate::memory::{Contents, Memory};
use crate::nodes::Nodes;
use crate::{BLOCK_CELLS, Block};

pub(crate) struct Reading {
    due: Due,
    stage: Stage,
    /// What is still to be read in this stage, from the end.
    wanted: Vec<CellPos>,
    contents: Contents,
    builder: LoadBuilder,
    added: HashSet<CellPos>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Visited,
    Reached,
    /// A mapblock of the chunk is missing, or not generated.
    NotWhole,
}

/// A content id that Lua must name before it gives the mapblock again.
pub(crate) struct Unnamed(pub(crate) u16);

impl Reading {
    /// `first` is a mapblock that is loaded. If that is not generated, the disk is never asked.
    pub(crate) fn new(due: Due, contents: Contents, first: CellPos) -> Reading {
        let mut wanted = due.mapblocks();
        wanted.retain(|corner| contents.get(corner).is_none_or(|nodes| due.has_source(nodes)));
        wanted.sort_by_key(|&corner| corner == first);
        let (builder, added) = Default::default();
        Reading { due, stage: Stage::Visited, wanted, contents, builder, added }
    }

    /// The mapblock to give next, or `None` when it is time to finish.
    pub(crate) fn next_block(&mut self) -> Option<CellPos> {
        if self.wanted.is_empty() && self.stage == Stage::Visited {
            self.stage = Stage::Reached;
            if !self.added.is_empty() {
                let needed = self.due.needed(|corner| &self.contents[&corner]);
                self.wanted.extend(needed.into_iter().filter(|it| !self.added.contains(it)));
            }
        }
        self.wanted.last().copied()
    }

    /// Takes the mapblock that was asked for; `None` if Luanti has none there.
    pub(crate) fn give(
        &mut self,
        block: Option<&Block>,
        nodes: &Nodes,
        memory: &mut Memory,
        engine: &Engine,
    ) -> Result<Option<Unnamed>, Error> {
        let Some(&corner) = self.wanted.last() else { return Ok(None) };
        let Some(block) = block else {
            return self.take_missing(corner).map(|()| None);
        };
        let simd = engine.world().simd();
        let ids = part_of(simd, block, |cell| cell.node);
        let named = |content| nodes.id(content).ok_or(Unnamed(content));
        let found: Rc<[NodeId]> =
            match simd.distinct_ids(ids.as_chunks().0).into_iter().map(named).collect() {
                Ok(found) => found,
                Err(unnamed) => return Ok(Some(unnamed)),
            };
        if self.stage == Stage::Visited {
            if found.contains(&NodeId::IGNORE) {
                return self.take_missing(corner).map(|()| None);
            }
            memory.note(self.due.chunk(), engine.world().time(), corner, Rc::clone(&found));
            self.contents.insert(corner, Rc::clone(&found));
        }
        self.wanted.pop();
        if self.stage == Stage::Reached || self.due.has_source(&found) {
            let light = part_of(simd, block, |cell| cell.light);
            let param2 = part_of(simd, block, |cell| cell.param2);
            self.builder
                .add(Section::new(corner, nodes.table(), &ids).light(&light).param2(&param2))?;
            self.added.insert(corner);
        }
        Ok(None)
    }

    /// Hands the chunk to the workers, who fail on one that is not whole. A chunk with no generated
    /// mapblock is dropped, so that the rim of the world gets no labels.
    pub(crate) fn finish(self, engine: &mut Engine) -> Result<(), Error> {
        if self.stage == Stage::NotWhole {
            if self.contents.is_empty() {
                return Ok(());
            }
            let ignore = LoadBuilder::new().finish_filled(self.due.cells(), NodeId::IGNORE)?;
            return engine.hand_over(self.due, ignore);
        }
        let mut unread = self.due.mapblocks().into_iter().filter(|it| !self.added.contains(it));
        let idle_node = unread.next().map_or(NodeId::AIR, |corner| self.contents[&corner][0]);
        let load: Load = self.builder.finish_filled(self.due.cells(), idle_node)?;
        engine.hand_over(self.due, load)
    }

    fn take_missing(&mut self, corner: CellPos) -> Result<(), Error> {
        if self.stage == Stage::Visited {
            self.stage = Stage::NotWhole;
            self.wanted.clear();
            return Ok(());
        }
        self.wanted.pop();
        self.added.insert(corner);
        self.builder.add(Section::filled(corner, NodeId::IGNORE))
    }
}

fn part_of<T: Copy + Default>(
    simd: Simd,
    block: &Block,
    part: impl Fn(&voxherd_capi::extend::VoxherdCell) -> T,
) -> [T; BLOCK_CELLS] {
    let mut parts = [T::default(); BLOCK_CELLS];
    simd.widened(
        #[inline(always)]
        || {
            for (out, cell) in parts.iter_mut().zip(block) {
                *out = part(cell);
            }
        },
    );
    parts
}
