//! Which chunks can be worked, when each is scanned next, and the queue of those that are due.

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use voxherd_storage::labels::{Bits, ChunkIndex, ColumnKey, PAGE_CHUNKS};

use super::due::DueRule;
use super::queue::Queue;
use super::roster::Enabled;
use super::tracker::Tracking;
use crate::{ChunkId, GameTime, Snapshot, Tier};

/// A tick stops scanning at the end of the page in which its cost reaches this. Each chunk that
/// it queues costs 1.
const SCAN_PER_TICK: usize = 1024;
/// What scanning a page costs besides.
const PAGE_COST: usize = 16;

/// For each chunk on which workers failed, those workers. They are not tried there again until the
/// chunk changes or is loaded again.
pub(super) type Parked = HashMap<ChunkIndex, Vec<ColumnKey>>;

pub(super) struct Schedule {
    interval: Duration,
    pages: Vec<Box<Page>>,
    /// Where the last tick stopped, so that no page starves.
    next_page: usize,
    pub(super) queue: Queue,
    pub(super) parked: Arc<Parked>,
}

struct Page {
    /// The workable chunks that are at least loaded, at least active, and current.
    tiers: [Bits; 3],
    scan_at: [u64; PAGE_CHUNKS],
    /// No chunk is scanned before this.
    earliest: u64,
}

fn level(tier: Tier) -> usize {
    (tier as usize).saturating_sub(Tier::Loaded as usize)
}

impl Schedule {
    pub(super) fn new(interval: Duration) -> Schedule {
        Schedule {
            interval,
            pages: Vec::new(),
            next_page: 0,
            queue: Queue::new(interval),
            parked: Arc::default(),
        }
    }

    /// The tier that a chunk is worked at, if it is.
    pub(super) fn tier(&self, index: ChunkIndex) -> Option<Tier> {
        let tiers = &self.pages.get(index.page())?.tiers;
        [Tier::Current, Tier::Active, Tier::Loaded]
            .into_iter()
            .find(|&tier| tiers[level(tier)].contains(index))
    }

    /// The chunks of a page that have a tier.
    pub(super) fn workable(&self, page: usize) -> Bits {
        self.pages.get(page).map_or(Bits::NONE, |page| page.tiers[0])
    }

    pub(super) fn workable_count(&self) -> usize {
        self.pages.iter().map(|page| page.tiers[0].count()).sum()
    }

    /// A chunk whose tier rises has arrived, and is scanned at once.
    pub(super) fn set_tier(&mut self, chunk: ChunkId, index: ChunkIndex, tier: Option<Tier>) {
        let before = self.tier(index);
        if before == tier {
            return;
        }
        let blank = || {
            Box::new(Page { tiers: [Bits::NONE; 3], scan_at: [0; PAGE_CHUNKS], earliest: u64::MAX })
        };
        self.pages.resize_with(self.pages.len().max(index.page() + 1), blank);
        for (at_least, bits) in self.pages[index.page()].tiers.iter_mut().enumerate() {
            bits.set(index, tier.is_some_and(|tier| level(tier) >= at_least));
        }
        if tier > before {
            self.scan_at(index, GameTime::ZERO);
        } else if tier.is_none() {
            self.queue.remove(chunk);
        }
        // On arrival too: a batch in flight may have failed on it after it left.
        if tier.is_none() || before.is_none() {
            self.unpark(index);
        }
    }

    /// Returns whether the worker was not parked there yet.
    pub(super) fn park(&mut self, index: ChunkIndex, worker: ColumnKey) -> bool {
        let workers = Arc::make_mut(&mut self.parked).entry(index).or_default();
        let is_new = !workers.contains(&worker);
        workers.extend(is_new.then_some(worker));
        is_new
    }

    pub(super) fn unpark(&mut self, index: ChunkIndex) {
        if self.parked.contains_key(&index) {
            Arc::make_mut(&mut self.parked).remove(&index);
            self.scan_at(index, GameTime::ZERO);
        }
    }

    pub(super) fn unpark_all(&mut self) {
        std::mem::take(&mut self.parked)
            .keys()
            .for_each(|&index| self.scan_at(index, GameTime::ZERO));
    }

    /// Has every chunk scanned at once, for when the workers have changed.
    pub(super) fn scan_all_again(&mut self) {
        self.pages
            .iter_mut()
            .for_each(|page| (page.scan_at, page.earliest) = ([0; PAGE_CHUNKS], 0));
    }

    /// Whether a chunk's turn to be scanned has come.
    pub(super) fn has_scan_due(&self, now: GameTime) -> bool {
        self.pages.iter().any(|page| page.earliest <= now.as_millis())
    }

    /// A visit starts the interval again, so the next scan does not come just too early for it.
    pub(super) fn taken(&mut self, index: ChunkIndex, now: GameTime) {
        self.scan_at(index, now + self.interval);
    }

    /// Queues the chunks whose turn it is to be scanned and on which a worker is due. Returns
    /// `false` if it stopped early to keep the tick short.
    pub(super) fn scan(
        &mut self,
        world: &Snapshot,
        workers: &Enabled,
        tracking: &Tracking,
    ) -> bool {
        let (now, table, mut cost) = (world.time(), &world.state.labels, 0);
        for number in (self.next_page..self.pages.len()).chain(0..self.next_page) {
            let page = &mut self.pages[number];
            if page.earliest > now.as_millis() {
                continue;
            } else if cost >= SCAN_PER_TICK {
                self.next_page = number;
                return false;
            }
            let mut scanned = page.tiers[0];
            world.simd.keep_earlier(&mut scanned.0, &page.scan_at, now.as_millis() + 1);
            // At the end of time, a chunk is scanned no more.
            let next = (now + self.interval).as_millis();
            scanned.indices(number).for_each(|index| page.scan_at[index.place()] = next);
            let earliest =
                page.tiers[0].indices(number).map(|index| page.scan_at[index.place()]).min();
            page.earliest = earliest.filter(|&time| time > now.as_millis()).unwrap_or(u64::MAX);

            let mut any_due = Bits::NONE;
            let near_enough = |tier| scanned & page.tiers[level(tier)];
            let members = workers.iter().map(|(member, _)| member);
            let mut queries =
                Vec::from_iter(members.map(|it| (&it.due, near_enough(it.worker.spec().tier))));
            DueRule::narrow_all(world.simd, table, number, &mut queries, now);
            for (rule, mut due) in queries {
                for index in due.indices(number).take_while(|_| !self.parked.is_empty()) {
                    due.set(index, !is_parked(&self.parked, index, rule.visits));
                }
                any_due = any_due | due;
            }
            cost += PAGE_COST;
            for chunk in any_due.indices(number).map(|index| table.chunk(index)) {
                self.queue.push(chunk, now, tracking.nearness.distance(chunk));
                cost += 1;
            }
        }
        true
    }

    pub(super) fn scan_at(&mut self, index: ChunkIndex, time: GameTime) {
        if let Some(page) = self.pages.get_mut(index.page()) {
            page.scan_at[index.place()] = time.as_millis();
            page.earliest = page.earliest.min(time.as_millis());
        }
    }
}

pub(super) fn is_parked(parked: &Parked, chunk: ChunkIndex, worker: ColumnKey) -> bool {
    parked.get(&chunk).is_some_and(|workers| workers.contains(&worker))
}
