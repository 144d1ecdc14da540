//! What each mapblock held when it was last read, so that one in which no worker can find
//! anything is not read again.
//!
//! Luanti reports every change. If it missed one, work there would only come late: the memory is
//! never written back, and it is dropped after a while.

use std::rc::Rc;
use std::time::Duration;

use foldhash::HashMap;
use voxherd::{CellPos, ChunkId, Contents, GameTime};

const KEPT_FOR: Duration = Duration::from_secs(300);

/// Some mapblocks, each under its lowest cell.
pub(crate) type Known = HashMap<CellPos, Rc<Contents>>;

#[derive(Default)]
pub(crate) struct Memory {
    /// Before 5.7 Luanti reports no changes.
    pub(crate) is_on: bool,
    chunks: HashMap<ChunkId, (GameTime, Known)>,
}

impl Memory {
    pub(crate) fn recall(&mut self, chunk: ChunkId, now: GameTime) -> Known {
        match self.chunks.get(&chunk) {
            Some((since, contents)) if now.since(*since) < KEPT_FOR => contents.clone(),
            _ => {
                self.forget_chunk(chunk);
                Known::default()
            }
        }
    }

    pub(crate) fn note(
        &mut self,
        chunk: ChunkId,
        now: GameTime,
        corner: CellPos,
        contents: Rc<Contents>,
    ) {
        if self.is_on {
            self.chunks
                .entry(chunk)
                .or_insert_with(|| (now, Known::default()))
                .1
                .insert(corner, contents);
        }
    }

    pub(crate) fn forget_block(&mut self, chunk: ChunkId, corner: CellPos) {
        if let Some((_, contents)) = self.chunks.get_mut(&chunk) {
            contents.remove(&corner);
        }
    }

    pub(crate) fn forget_chunk(&mut self, chunk: ChunkId) {
        self.chunks.remove(&chunk);
    }
}
