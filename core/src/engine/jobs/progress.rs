//! Cuts the running job into pieces, and counts those that are published.

use std::sync::Arc;

use super::{Entry, JobId, JobState, Left};
use crate::Error;
use crate::engine::Engine;
use crate::engine::land::has_mapblock;
use crate::engine::pipeline::{Chore, Patch, Piece, PieceEffects, PieceWork};

/// A job's part of a share, so that neither it nor the workers starve the other.
const PIECES: usize = 8;

/// A share looks at no more chunks of a box than this, of which most may be missing.
const MAX_LOOKS: usize = 4096;

impl Entry {
    fn is_complete(&mut self) -> bool {
        let is_all_formed = match &mut self.left {
            Some(Left::Rules { chunks, .. }) => chunks.peek().is_none(),
            Some(Left::Undo(pieces)) => pieces.is_empty(),
            None => false,
        };
        is_all_formed && self.pieces == 0
    }
}

impl Engine {
    /// The running job's pieces for one share.
    pub(in crate::engine) fn next_pieces(&mut self) -> Vec<Piece> {
        let wakes = self.has_waking_worker();
        let Some((&job, entry)) = self.jobs.entries.iter_mut().find(|it| it.1.left.is_some())
        else {
            return Vec::new();
        };
        entry.status.state = JobState::Running;
        let mut works = Vec::new();
        match &mut entry.left {
            Some(Left::Rules { script, start, chunks }) => {
                let start = start.get_or_insert_with(|| self.world.snapshot());
                let mut existing = Vec::new();
                for chunk in chunks.take(MAX_LOOKS) {
                    if has_mapblock(start, chunk) {
                        existing.push(chunk);
                    } else {
                        entry.status.chunks_missing += 1;
                        entry.status.done += 1;
                    }
                    if existing.len() == PIECES * self.options.batch_chunks {
                        break;
                    }
                }
                works.extend(existing.chunks(self.options.batch_chunks).map(|chunks| {
                    PieceWork::Rules {
                        script: Arc::clone(script),
                        start: start.clone(),
                        chunks: chunks.to_vec(),
                    }
                }));
            }
            Some(Left::Undo(pieces)) => {
                let ignores_protection = entry.ignores_protection;
                let last = std::iter::from_fn(|| pieces.pop()).take(PIECES);
                works.extend(last.map(|patches| PieceWork::Undo { patches, ignores_protection }));
            }
            None => {}
        }
        entry.pieces += works.len();
        if entry.is_complete() {
            self.end_job(job, JobState::Done);
        }
        works.into_iter().map(|work| Piece { job, work, wakes }).collect()
    }

    /// Counts a piece that is published.
    pub(in crate::engine) fn take_piece(&mut self, piece: &Piece, effects: PieceEffects) {
        let Some(entry) = self.jobs.entries.get_mut(&piece.job) else { return };
        let count = |patch: &Patch| self.world.simd.count_cells(&patch.cells) as u64;
        entry.pieces -= 1;
        entry.status.cells_changed += effects.undo.iter().map(count).sum::<u64>();
        entry.status.cells_kept += effects.cells_kept;
        entry.status.done += match &piece.work {
            PieceWork::Rules { chunks, .. } => chunks.len() as u64,
            PieceWork::Undo { .. } => 1,
        };
        if entry.status.can_undo && !effects.undo.is_empty() {
            let bytes: usize = effects.undo.iter().map(Patch::heap_bytes).sum();
            entry.undo_bytes += bytes;
            self.jobs.undo_bytes += bytes;
            entry.undo.push(effects.undo.into());
        } else {
            self.pipeline.offer(Chore::Drop(Box::new(effects)));
        }
        if entry.is_complete() {
            self.end_job(piece.job, JobState::Done);
        }
        self.keep_undo_within_memory(piece);
    }

    pub(in crate::engine) fn fail_job(&mut self, id: JobId, error: &Error) {
        if self.end_job(id, JobState::Failed) {
            self.jobs.entries.entry(id).and_modify(|it| it.status.error = Some(error.to_string()));
        }
    }

    /// Returns whether it had not ended.
    pub(super) fn end_job(&mut self, id: JobId, state: JobState) -> bool {
        let Some(entry) = self.jobs.entries.get_mut(&id) else { return false };
        let Some(left) = entry.left.take() else { return false };
        entry.status.state = state;
        self.pipeline.offer(Chore::Drop(Box::new(left)));
        true
    }

    /// Older jobs' records go first. A job whose own is too large stops, and can still be undone.
    /// An undo goes on without one.
    fn keep_undo_within_memory(&mut self, piece: &Piece) {
        let is_undo = matches!(piece.work, PieceWork::Undo { .. });
        for (&id, entry) in &mut self.jobs.entries {
            if self.jobs.undo_bytes <= self.options.undo_memory {
                return;
            }
            if entry.undo_bytes > 0 && (id != piece.job || is_undo) {
                entry.status.can_undo = false;
                self.jobs.undo_bytes -= std::mem::take(&mut entry.undo_bytes);
                self.pipeline.offer(Chore::Drop(Box::new(std::mem::take(&mut entry.undo))));
            }
        }
        let is_running = self.jobs.open().next() == Some(piece.job);
        if is_running && self.jobs.undo_bytes > self.options.undo_memory {
            let cause = "has stopped, since undoing it needs more than the engine's undo_memory; \
                         raise that, or run it without keeping an undo";
            let error = Error::NoUndo { job: piece.job, cause };
            self.fail_job(piece.job, &error);
            self.note(Err(error));
        }
    }
}
