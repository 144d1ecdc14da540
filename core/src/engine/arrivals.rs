//! A tick's first step: takes in what players, the host and the generator have changed, and decides
//! which chunks can be worked at which tier.

use voxherd_kernels::eighths;

use super::pipeline::{Chore, Task};
use super::{Engine, Place, TierEvent};
use crate::{ChunkId, Tier, Unwritten};

const PAGES_TO_RELEASE: usize = 32;

impl Engine {
    pub(super) fn take_in_arrivals(&mut self) {
        let (events, mut affected) = self.tracking.update(self.world.time());
        events.iter().for_each(|event| self.tier_listeners.call(event, &self.world));
        self.page(&events);

        for (&id, &set) in self.world.journal.iter().flat_map(|journal| &journal.changed) {
            self.land.note_change(&self.world, id, set);
        }
        let moved = affected.clone();
        for chunk in std::mem::take(&mut self.land.done) {
            let is_complete = self.land.is_complete(&self.world, chunk);
            self.land.look_at(&self.world, chunk, is_complete);
            self.land.release(chunk, &mut affected);
            affected.push(chunk);
        }
        if self.options.generator.is_some() {
            moved.into_iter().for_each(|chunk| self.update_generation(chunk, &mut affected));
        }
        self.take_in_writes(&mut affected);
        affected.sort_unstable();
        affected.dedup();
        affected.into_iter().for_each(|chunk| self.update_schedule(chunk));
    }

    /// Loading prefetches leaves, and unloading gives their memory back.
    fn page(&self, events: &[TierEvent]) {
        let crossing = |loads: bool| {
            let chunk = |event: &TierEvent| match (
                event.place,
                [event.from, event.to].map(|t| t >= Some(Tier::Loaded)),
            ) {
                (Place::Chunk(chunk), loaded)
                    if loaded == [!loads, loads] && self.land.exists(chunk) =>
                {
                    Some(chunk)
                }
                _ => None,
            };
            Vec::from_iter(events.iter().filter_map(chunk))
        };
        if self.world.memory_budget().is_some() {
            let chunks = [true, false].map(crossing);
            if chunks.iter().any(|chunks| !chunks.is_empty()) {
                self.pipeline.offer(Chore::Page(self.world.snapshot(), chunks));
            }
        }
    }

    fn update_generation(&mut self, chunk: ChunkId, affected: &mut Vec<ChunkId>) {
        if !self.tracking.chunks.is_to_be_generated(chunk) {
            // One that has left the queue is being generated, and is released when it is back.
            if self.land.queue.contains(chunk) {
                self.land.release(chunk, affected);
            }
        } else if self.land.queue.contains(chunk)
            || !self.land.is_awaited(chunk) && !self.land.is_complete(&self.world, chunk)
        {
            self.land.request(
                chunk,
                self.world.time(),
                self.tracking.nearness.distance(chunk),
                affected,
            );
        }
    }

    /// A chunk that the host wrote to may have come to exist, or have lost what made it fail.
    fn take_in_writes(&mut self, affected: &mut Vec<ChunkId>) {
        let written =
            self.world.journal.as_mut().map(|journal| std::mem::take(&mut journal.changed));
        let grid = self.world.chunk_grid();
        let (mut chunks, is_air) = (Vec::new(), self.world.unwritten() == Unwritten::Air);
        for (id, set) in written.into_iter().flatten() {
            let present = self.world.leaf_or_blank(id).present;
            // Where unwritten space is air, a write makes all of a leaf, and so other chunks too.
            for eighth in eighths(if is_air { present & !set } else { 0 }) {
                let chunk = grid.chunk_of_eighth(id, eighth);
                if !self.land.exists(chunk) {
                    self.land.look_at(&self.world, chunk, true);
                    affected.push(chunk);
                }
            }
            chunks.extend(
                eighths(set)
                    .map(|eighth| (grid.chunk_of_eighth(id, eighth), present >> eighth & 1 == 0)),
            );
        }
        // Of a chunk's entries, one that says that a mapblock is there sorts first.
        chunks.sort_unstable();
        chunks.dedup_by_key(|entry| entry.0);
        for (chunk, may_be_gone) in chunks {
            self.land.look_at(&self.world, chunk, !may_be_gone);
            self.world
                .state
                .labels
                .index(chunk)
                .into_iter()
                .for_each(|index| self.schedule.unpark(index));
            affected.push(chunk);
        }
    }

    /// Gives up the places in the label table of chunks that have no label, visit or work, a few
    /// pages at a time. What the host wrote during a round is on record by those places.
    pub(super) fn release_indices(&mut self) {
        let pages = self.world.state.labels.page_count();
        if !self.rounds.is_idle() || pages == 0 {
            return;
        }
        let first = self.next_page_to_release % pages;
        let numbers = first..pages.min(first + PAGES_TO_RELEASE);
        let mut in_use = Vec::from_iter(numbers.clone().map(|page| self.schedule.workable(page)));
        for index in self.rounds.tasks().flat_map(Task::taken).map(|chunk| chunk.index) {
            if numbers.contains(&index.page()) {
                in_use[index.page() - first].set(index, true);
            }
        }
        self.next_page_to_release = numbers.end;
        numbers
            .zip(in_use)
            .for_each(|(page, bits)| self.world.now.state.labels.release(page, bits));
    }

    fn update_schedule(&mut self, chunk: ChunkId) {
        let tier = self
            .tracking
            .chunks
            .tier(chunk)
            .filter(|&tier| tier >= Tier::Loaded)
            .filter(|_| self.options.no_copy || self.land.is_workable(chunk));
        let table = &mut self.world.now.state.labels;
        if let Some(index) =
            if tier.is_some() { Some(table.ensure_index(chunk)) } else { table.index(chunk) }
        {
            self.schedule.set_tier(chunk, index, tier);
        }
    }
}
