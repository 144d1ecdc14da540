//! What an engine does in a tick and a drain: on one thread, a cell at a time, with plain maps.
//! Of the product it uses only the grids and the dice.

use std::collections::{BTreeMap, BTreeSet};

use voxherd::*;
use voxherd_kernels::mix;
use voxherd_storage::MapblockPos;

use crate::engine::kit::*;
use crate::engine::model_tracker::{Shape, Tracked};
use crate::engine::model_work::{Rolls, Undo};

pub const INTERVAL: u64 = 2000;
pub const FACES: [[i32; 3]; 6] =
    [[0, -1, 0], [0, 1, 0], [1, 0, 0], [-1, 0, 0], [0, 0, 1], [0, 0, -1]];

type Tags = Vec<&'static str>;
type Times = BTreeMap<(ChunkId, &'static str), u64>;

#[derive(Clone, Copy, Debug)]
pub struct Setup {
    pub grid: ChunkGrid,
    pub shape: Shape,
    pub bounds: CellBox,
    pub unwritten: NodeId,
    pub batch_chunks: usize,
    pub seed: u64,
}

/// A worker.
#[derive(Clone, Debug)]
pub struct Spec {
    pub name: &'static str,
    pub pair: [NodeId; 2],
    /// A node that must be behind one of the first so many [`FACES`].
    pub beside: Option<(NodeId, usize)>,
    /// It rolls nothing, writes its chance into the light, and panics on a bomb.
    pub custom: bool,
    /// It swaps a cell of the pair's first node with one of the second at this step, in so many passes.
    pub moves: Option<([i32; 3], u32)>,
    pub wakes: bool,
    pub ignores_protection: bool,
    pub chance: f64,
    pub period: Option<u64>,
    pub catch_up: bool,
    pub tier: Tier,
    pub season: Option<&'static str>,
    /// Needed, one of, none of, rework.
    pub conditions: [Tags; 4],
    /// To remove and to add: if nothing was found, and if something was.
    pub edits: [[Tags; 2]; 2],
}

pub struct Block {
    pub cells: Vec<Cell>,
    finished: bool,
}

/// What a restart forgets.
#[derive(Default)]
pub struct Session {
    pub tracked: Tracked,
    worked: BTreeMap<ChunkId, Tier>,
    scan_at: BTreeMap<ChunkId, u64>,
    parked: BTreeSet<(ChunkId, &'static str)>,
    written: BTreeSet<ChunkId>,
    unregistered: Vec<&'static str>,
    pub workers_changed: bool,
    pub claims: Vec<CellBox>,
    pub jobs: Vec<Undo>,
    woken: BTreeSet<MapblockPos>,
}

pub struct Model {
    pub setup: Setup,
    pub time: u64,
    pub season: &'static str,
    pub workers: Vec<Spec>,
    pub labels: Times,
    pub visits: Times,
    pub session: Session,
    pub blocks: BTreeMap<[i32; 3], Block>,
    enabled_since: BTreeMap<&'static str, u64>,
    /// Proof that a run was not idle.
    pub totals: BTreeMap<&'static str, usize>,
}

/// The generator's cells: scattered nodes on rough ground.
pub fn terrain(at: CellPos) -> NodeId {
    let noise = mix(mix(at.x as u64, at.y as u64), at.z as u64);
    let above = at.y > 8 + (at.x + at.z).rem_euclid(11);
    if above { AIR } else { [STONE, STONE, DIRT, DIRT, DIRT, SNOW, ICE, GLASS][noise as usize % 8] }
}

/// Whether a chunk has the biome that adds `a` and removes `b`, and its decoration, which adds `b`.
pub fn features(grid: ChunkGrid, chunk: ChunkId) -> (bool, Option<CellBox>) {
    let number = chunk.x * 7 + chunk.y * 3 + chunk.z;
    (number % 2 == 0, (number % 5 == 0).then(|| CellBox::cube(grid.cells(chunk).max(), 2)))
}

pub fn place(at: CellPos) -> ([i32; 3], usize) {
    (
        [at.x >> 4, at.y >> 4, at.z >> 4],
        ((at.z & 15) * 256 + (at.y & 15) * 16 + (at.x & 15)) as usize,
    )
}

impl Model {
    pub fn new(setup: Setup) -> Model {
        let (workers, labels, visits, session, blocks, enabled_since, totals) = Default::default();
        let (time, season) = (0, "winter");
        Model {
            setup,
            time,
            season,
            workers,
            labels,
            visits,
            session,
            blocks,
            enabled_since,
            totals,
        }
    }

    pub fn get(&self, at: CellPos) -> Cell {
        let (block, index) = place(at);
        self.blocks.get(&block).map_or(self.setup.unwritten.into(), |block| block.cells[index])
    }

    pub fn blocks(&self) -> impl Iterator<Item = (CellBox, &[Cell])> {
        let cells = |at: &[i32; 3]| CellBox::cube(at.map(|part| part * 16).into(), 16);
        self.blocks.iter().map(move |(at, block)| (cells(at), &block.cells[..]))
    }

    pub fn write(&mut self, cells: CellBox, cell: Cell) {
        for leaf in cells.leaves() {
            let mut blocks = leaf.cells().mapblocks();
            if self.setup.unwritten == AIR
                && !blocks.any(|b| self.blocks.contains_key(&b.to_array()))
            {
                leaf.cells().mapblocks().for_each(|block| _ = self.block(block));
            }
        }
        for block in cells.mapblocks() {
            self.block(block).finished |= cells.covers(block.cells());
        }
        self.wake_near(Vec::from_iter(cells.iter().filter(|&at| self.get(at) != cell)));
        cells.iter().for_each(|at| self.set(at, cell));
        self.session.written.extend(self.setup.grid.chunks_in(cells));
    }

    pub fn set(&mut self, at: CellPos, cell: Cell) {
        self.block(MapblockPos::of(at)).cells[place(at).1] = cell;
    }

    pub fn count(&mut self, what: &'static str, more: usize) {
        *self.totals.entry(what).or_default() += more;
    }

    pub fn wake_near(&mut self, cells: impl IntoIterator<Item = CellPos>) {
        if self.workers.iter().any(|spec| spec.wakes) {
            let near = |at: CellPos| CellBox::cube(at.offset([-2; 3]), 5).mapblocks();
            self.session.woken.extend(cells.into_iter().flat_map(near));
        }
    }

    pub fn enabled(&self) -> Vec<Spec> {
        let is_on = |spec: &&Spec| spec.season.is_none_or(|season| season == self.season);
        self.workers.iter().filter(is_on).cloned().collect()
    }

    fn forget_wakes_unless_watched(&mut self) {
        if !self.workers.iter().any(|spec| spec.wakes) {
            self.session.woken.clear();
        }
    }

    pub fn evict(&mut self, chunk: ChunkId) {
        let blocks = self.setup.grid.cells(chunk).mapblocks();
        blocks.for_each(|block| _ = self.blocks.remove(&block.to_array()));
    }

    pub fn register(&mut self, spec: Spec) {
        match self.workers.iter_mut().find(|old| old.name == spec.name) {
            Some(old) => *old = spec,
            None => self.workers.push(spec),
        }
        self.forget_wakes_unless_watched();
        self.session.parked.clear();
        self.session.workers_changed = true;
    }

    pub fn unregister(&mut self, name: &'static str) -> bool {
        let known = self.workers.extract_if(.., |spec| spec.name == name).count() > 0;
        if known {
            self.forget_wakes_unless_watched();
            self.session.parked.clear();
            self.session.unregistered.push(name);
            self.session.workers_changed = true;
        }
        known
    }

    pub fn tick_and_drain(&mut self, time: u64) {
        let Setup { grid, shape, bounds, .. } = self.setup;
        self.time = time;
        let enabled = self.settle_workers();
        self.session.tracked.update(shape, grid, bounds, time);
        let in_turn = |model: &Model, mut chunks: Vec<ChunkId>| {
            chunks.sort_by_key(|&chunk| (model.session.tracked.distance(grid, chunk), chunk));
            chunks
        };
        let to_generate = self.session.tracked.chunks.iter().filter(|(_, entry)| entry.1);
        let is_whole = |chunk| self.blocks_of(chunk).all(|block| block.is_some_and(|b| b.finished));
        let awaited = Vec::from_iter(to_generate.map(|(&c, _)| c).filter(|&c| !is_whole(c)));
        let scanned = self.arrivals_and_scans(&awaited);
        let due = |&chunk: &ChunkId| enabled.iter().any(|spec| self.chance(spec, chunk).is_some());
        let queue = in_turn(self, scanned.into_iter().filter(due).collect());

        let woken = std::mem::take(&mut self.session.woken);
        let waking = Vec::from_iter(enabled.iter().filter(|spec| spec.wakes).cloned());
        let chunks =
            BTreeSet::from_iter(woken.iter().map(|it| grid.chunk_of(it.corner()).unwrap()));
        let chunks =
            Vec::from_iter(chunks.into_iter().filter(|it| self.session.worked.contains_key(it)));
        for batch in chunks.chunks(self.setup.batch_chunks) {
            self.run_batch(batch, &waking, Some(&woken));
        }
        in_turn(self, awaited).into_iter().for_each(|chunk| self.generate(chunk));
        queue
            .chunks(self.setup.batch_chunks)
            .for_each(|batch| self.run_batch(batch, &enabled, None));
    }

    fn settle_workers(&mut self) -> Vec<Spec> {
        let enabled = self.enabled();
        let gone = std::mem::take(&mut self.session.unregistered);
        for name in self.workers.iter().map(|spec| spec.name).chain(gone) {
            match enabled.iter().any(|spec| spec.name == name) {
                true => _ = self.enabled_since.entry(name).or_insert(self.time),
                false => _ = self.enabled_since.remove(name),
            }
        }
        if std::mem::take(&mut self.session.workers_changed) {
            self.session.scan_at.clear();
        }
        enabled
    }

    fn arrivals_and_scans(&mut self, awaited: &[ChunkId]) -> Vec<ChunkId> {
        let waiting: BTreeSet<ChunkId> =
            awaited.iter().flat_map(|&chunk| chunk.neighbours(1, 1).chain([chunk])).collect();
        let mut worked: BTreeMap<ChunkId, Tier> =
            self.session.tracked.chunks.iter().map(|(&chunk, entry)| (chunk, entry.0)).collect();
        worked.retain(|chunk, tier| {
            let exists = self.blocks_of(*chunk).any(|block| block.is_some());
            *tier >= Tier::Loaded && exists && !waiting.contains(chunk)
        });
        let Session { worked: before, scan_at, parked, written, .. } = &mut self.session;
        let is_retried = |chunk: &ChunkId| written.contains(chunk) || !worked.contains_key(chunk);
        parked.iter().filter(|entry| is_retried(&entry.0)).for_each(|e| _ = scan_at.remove(&e.0));
        parked.retain(|entry| !is_retried(&entry.0));
        scan_at.retain(|chunk, at| *at > self.time && worked.get(chunk) <= before.get(chunk));
        let scanned = Vec::from_iter(worked.keys().copied().filter(|c| !scan_at.contains_key(c)));
        scan_at.extend(scanned.iter().map(|&chunk| (chunk, self.time + INTERVAL)));
        (*before, *written) = (worked, BTreeSet::new());
        scanned
    }

    pub fn has_labels_for(&self, spec: &Spec, chunk: ChunkId) -> bool {
        let has = |tag: &&'static str| self.labels.contains_key(&(chunk, *tag));
        let [needed, one_of, none_of, _] = &spec.conditions;
        needed.iter().all(has)
            && (one_of.is_empty() || one_of.iter().any(has))
            && !none_of.iter().any(has)
    }

    fn may_visit(&self, spec: &Spec, chunk: ChunkId) -> bool {
        self.has_labels_for(spec, chunk)
            && self.session.worked[&chunk] >= spec.tier
            && !self.session.parked.contains(&(chunk, spec.name))
    }

    /// The chance of a visit now, if the worker is due.
    fn chance(&self, spec: &Spec, chunk: ChunkId) -> Option<f64> {
        let age_of = |times: &Times, name| times.get(&(chunk, name)).map(|time| self.time - time);
        let [.., rework] = &spec.conditions;
        let since_visit = age_of(&self.visits, spec.name);
        let oldest_label = rework.iter().filter_map(|&tag| age_of(&self.labels, tag)).max();
        let age = oldest_label.into_iter().chain(since_visit).min();
        let due = self.may_visit(spec, chunk)
            && age.zip(spec.period).is_none_or(|(age, period)| age > period)
            && since_visit.is_none_or(|age| age >= INTERVAL);
        let enabled_for = self.time - self.enabled_since[spec.name];
        let cycles =
            age.zip(spec.period).map(|(age, every)| age.min(enabled_for) as f64 / every as f64);
        due.then(|| match cycles {
            Some(cycles) if spec.catch_up && cycles > 1.0 => 1.0 - (1.0 - spec.chance).powf(cycles),
            _ => spec.chance,
        })
    }

    fn run_batch(
        &mut self,
        batch: &[ChunkId],
        workers: &[Spec],
        woken: Option<&BTreeSet<MapblockPos>>,
    ) {
        let (mut visited, mut failed) = (BTreeSet::new(), Vec::new());
        let is_woken = |block: &MapblockPos| woken.is_none_or(|woken| woken.contains(block));
        for spec in workers {
            let mut turns = Vec::new();
            for &chunk in batch {
                let when_woken = self.may_visit(spec, chunk).then_some(spec.chance);
                let chance = if woken.is_some() { when_woken } else { self.chance(spec, chunk) };
                let Some(chance) = chance else { continue };
                if self.holds(chunk, NodeId::IGNORE, self.setup.bounds)
                    || spec.custom && self.holds(chunk, BOMB, CellBox::WORLD)
                {
                    failed.push((chunk, spec.name));
                } else {
                    turns.push((chunk, chance));
                }
            }
            let rolls = Rolls { seed: self.setup.seed, time: self.time };
            let in_scope = |at| spec.custom || is_woken(&MapblockPos::of(at));
            let (found, written) = self.work(spec, &turns, &in_scope, rolls);
            for (chunk, chance) in turns {
                let blocks = self.setup.grid.cells(chunk).mapblocks();
                let has_found = blocks.clone().any(|block| found.contains(&block));
                if has_found || woken.is_none() {
                    self.edit_labels(chunk, &spec.edits[usize::from(has_found)]);
                }
                if woken.is_some() {
                    let stays = |block: &MapblockPos| match spec.custom {
                        true => has_found && self.blocks.contains_key(&block.to_array()),
                        false => found.contains(block),
                    };
                    let awake = Vec::from_iter(blocks.filter(is_woken).filter(stays));
                    self.session.woken.extend(awake);
                    self.count("woken visits", 1);
                } else {
                    self.visits.insert((chunk, spec.name), self.time);
                    self.count("visits that caught up", usize::from(chance != spec.chance));
                    visited.insert(chunk);
                }
            }
            if workers.iter().any(|spec| spec.wakes) && (woken.is_some() || spec.moves.is_some()) {
                self.wake_near(written.into_keys());
            }
        }
        for chunk in visited {
            if !self.session.parked.iter().any(|entry| entry.0 == chunk) {
                self.labels.remove(&(chunk, FAILED));
            }
        }
        self.count("failures", failed.len());
        self.labels.extend(failed.iter().map(|entry| ((entry.0, FAILED), self.time)));
        self.session.parked.extend(failed);
    }

    fn generate(&mut self, chunk: ChunkId) {
        let Setup { grid, unwritten, .. } = self.setup;
        for at in grid.cells(chunk).mapblocks() {
            let block = self.block(at);
            for (index, cell) in block.cells.iter_mut().enumerate() {
                if !block.finished && cell.node == unwritten {
                    *cell = terrain(at.cell(index)).into();
                }
            }
            block.finished = true;
        }
        let (biome, decoration) = features(grid, chunk);
        if biome {
            self.edit_labels(chunk, &[vec!["b"], vec!["a"]]);
        }
        for touched in decoration.into_iter().flat_map(|cells| grid.chunks_in(cells)) {
            self.edit_labels(touched, &[vec![], vec!["b"]]);
        }
    }

    pub fn edit_labels(&mut self, chunk: ChunkId, [remove, add]: &[Tags; 2]) {
        remove.iter().for_each(|&tag| _ = self.labels.remove(&(chunk, tag)));
        self.labels.extend(add.iter().map(|&tag| ((chunk, tag), self.time)));
    }

    fn holds(&self, chunk: ChunkId, node: NodeId, within: CellBox) -> bool {
        self.setup.grid.cells(chunk).mapblocks().any(|at| match self.blocks.get(&at.to_array()) {
            None => node == self.setup.unwritten && at.cells().intersection(within).is_some(),
            Some(block) => {
                (0..4096).any(|i| block.cells[i].node == node && within.contains(at.cell(i)))
            }
        })
    }

    pub fn blocks_of(&self, chunk: ChunkId) -> impl Iterator<Item = Option<&Block>> {
        self.setup.grid.cells(chunk).mapblocks().map(|block| self.blocks.get(&block.to_array()))
    }

    fn block(&mut self, at: MapblockPos) -> &mut Block {
        let blank = || Block { cells: vec![self.setup.unwritten.into(); 4096], finished: false };
        self.blocks.entry(at.to_array()).or_insert_with(blank)
    }
}
