//! What the model's workers and jobs do to cells.

use std::collections::{BTreeMap, BTreeSet};

use voxherd::*;
use voxherd_kernels::{Chance, Dice, mix};
use voxherd_storage::MapblockPos;

use crate::engine::model::{FACES, Model, Spec};

/// What seeds the dice.
#[derive(Clone, Copy)]
pub struct Rolls {
    pub seed: u64,
    pub time: u64,
}

/// Each cell that was written, with what it held before.
type Written = BTreeMap<CellPos, Cell>;

/// Piece by piece: each cell that a job changed, before and after.
#[derive(Clone, Default)]
pub struct Undo {
    pieces: Vec<Vec<(CellPos, Cell, Cell)>>,
    ignores_protection: bool,
}

impl Model {
    fn may_change(&self, at: CellPos, ignores_protection: bool) -> bool {
        let is_claimed = self.session.claims.iter().any(|claim| claim.contains(at));
        self.blocks.contains_key(&MapblockPos::of(at).to_array())
            && (ignores_protection || !is_claimed)
    }

    /// One worker on some chunks, each with its chance. Also returns where it found something.
    pub fn work(
        &mut self,
        spec: &Spec,
        turns: &[(ChunkId, f64)],
        in_scope: &dyn Fn(CellPos) -> bool,
        rolls: Rolls,
    ) -> (BTreeSet<MapblockPos>, Written) {
        let (mut found, mut written) = (BTreeSet::new(), Written::new());
        let name = spec.name.bytes().map(u64::from).fold(0, mix);
        for pass in 0..spec.moves.map_or(1, |moves| moves.1) {
            let mut writes = Vec::new();
            let mut spared = 0;
            for (at, cell, chance) in self.sources(spec, turns, in_scope) {
                let leaf = LeafId::from_cell(at).unwrap().to_bits();
                let key = [name, rolls.time, leaf].into_iter().fold(rolls.seed, mix);
                let key = if spec.moves.is_some() { mix(key, pass.into()) } else { key };
                let hits = Dice::new(key).hits(at.index_in_leaf(), Chance::new(chance));
                let is_free = self.may_change(at, spec.ignores_protection);
                let taker = spec.moves.map(|(step, _)| at.offset(step));
                let takes = |to| {
                    self.get(to).node == spec.pair[1]
                        && self.may_change(to, spec.ignores_protection)
                };
                spared += usize::from(!is_free);
                if spec.custom {
                    let node = if is_free { spec.pair[1] } else { cell.node };
                    writes.push((at, Cell { node, light: (chance * 255.0) as u8, ..cell }));
                } else if !(is_free && taker.is_none_or(takes)) {
                    continue;
                } else if hits {
                    writes.push((at, Cell { node: spec.pair[1], ..cell }));
                    writes
                        .extend(taker.map(|to| (to, Cell { node: spec.pair[0], ..self.get(to) })));
                }
                found.extend((pass == 0).then(|| MapblockPos::of(at)));
            }
            self.count("protected cells", spared);
            self.count(
                if spec.moves.is_some() { "moved cells" } else { "changed cells" },
                writes.len(),
            );
            for (at, cell) in writes {
                if cell.node != self.get(at).node {
                    written.entry(at).or_insert(self.get(at));
                }
                self.set(at, cell);
            }
        }
        (found, written)
    }

    /// The cells that match a worker's source and pass its test, each with its chance.
    fn sources(
        &self,
        spec: &Spec,
        turns: &[(ChunkId, f64)],
        in_scope: &dyn Fn(CellPos) -> bool,
    ) -> Vec<(CellPos, Cell, f64)> {
        let mut sources = Vec::new();
        for &(chunk, chance) in turns {
            for block in self.setup.grid.cells(chunk).mapblocks() {
                let cells =
                    self.blocks.get(&block.to_array()).map_or(&[][..], |block| &block.cells);
                for (index, &cell) in cells.iter().enumerate().filter(|c| c.1.node == spec.pair[0])
                {
                    let at = block.cell(index);
                    let is_beside = |(node, faces): (NodeId, usize)| {
                        FACES[..faces].iter().any(|&step| self.get(at.offset(step)).node == node)
                    };
                    if in_scope(at) && spec.beside.is_none_or(is_beside) {
                        sources.push((at, cell, chance));
                    }
                }
            }
        }
        sources
    }

    /// A job. One with no move is all one piece here, since its pieces must not show.
    pub fn run_job(&mut self, workers: &[Spec], cells: CellBox, seed: u64) {
        let grid = self.setup.grid;
        let exists = |chunk: &ChunkId| self.blocks_of(*chunk).any(|block| block.is_some());
        let chunks = Vec::from_iter(grid.chunks_in(cells).filter(exists));
        let has_moves = workers.iter().any(|spec| spec.moves.is_some());
        let ignores_protection = workers.iter().all(|spec| spec.ignores_protection);
        let mut undo = Undo { pieces: Vec::new(), ignores_protection };
        for piece in chunks.chunks(if has_moves { self.setup.batch_chunks } else { usize::MAX }) {
            let mut before = Written::new();
            for spec in workers {
                let allowed = piece.iter().filter(|&&chunk| self.has_labels_for(spec, chunk));
                let turns = Vec::from_iter(allowed.map(|&chunk| (chunk, spec.chance)));
                let (found, mut written) =
                    self.work(spec, &turns, &|at| cells.contains(at), Rolls { seed, time: 0 });
                written.append(&mut before);
                before = written;
                for (chunk, _) in turns {
                    let has_found =
                        grid.cells(chunk).mapblocks().any(|block| found.contains(&block));
                    if has_found || cells.covers(grid.cells(chunk)) {
                        self.edit_labels(chunk, &spec.edits[usize::from(has_found)]);
                    }
                }
            }
            let changes = before.into_iter().map(|(at, old)| (at, old, self.get(at)));
            undo.pieces.push(changes.filter(|(_, old, new)| old != new).collect());
        }
        self.end_job(undo, "cells of jobs");
    }

    pub fn undo_job(&mut self, number: usize) {
        let Undo { pieces, ignores_protection } = self.session.jobs[number].clone();
        let mut redo = Undo { pieces: Vec::new(), ignores_protection };
        for mut piece in pieces.into_iter().rev() {
            piece.retain(|&(at, _, new)| {
                Cell { light: new.light, ..self.get(at) } == new
                    && self.may_change(at, ignores_protection)
            });
            piece
                .iter()
                .for_each(|&(at, old, _)| self.set(at, Cell { node: old.node, ..self.get(at) }));
            redo.pieces.push(piece.into_iter().map(|(at, old, new)| (at, new, old)).collect());
        }
        self.end_job(redo, "undone cells");
    }

    fn end_job(&mut self, undo: Undo, what: &'static str) {
        let changed = Vec::from_iter(undo.pieces.iter().flatten().map(|change| change.0));
        self.count(what, changed.len());
        if self.enabled().iter().any(|spec| spec.wakes) {
            self.wake_near(changed);
        }
        self.session.jobs.push(undo);
    }
}
