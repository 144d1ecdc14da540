//! Plans a batch of chunks into leaves, and takes it through each worker in turn.

use std::sync::Arc;
use std::time::Instant;

use foldhash::HashMap;
use voxherd_kernels::eighths;
use voxherd_storage::MapblockPos;
use voxherd_storage::labels::{Bits, ChunkIndex, ColumnKey, Kind};

use super::light::relight;
use super::stages::Computed;
use super::{Attempt, Batch, Effects, Failure, Round, Run, Settings, Taken, custom};
use crate::engine::land::holds_ignore;
use crate::engine::roster::Member;
use crate::engine::schedule::is_parked;
use crate::exec::{self, ExecError, Executor, Odds, Recording, Scope};
use crate::rules::WORKER_FAILED;
use crate::world::guarded;
use crate::{Cause, Damage, GameTime, LeafId, Visited};

/// A batch on its way through the workers.
pub(super) struct Visiting<'a> {
    settings: &'a Settings,
    pub(super) round: &'a mut Round,
    attempt: &'a Attempt,
    /// The least that is noted of the writes.
    recording: Recording,
    /// The eighths to visit, if workers were woken.
    woken: Option<HashMap<LeafId, u8>>,
    pub(super) time: GameTime,
    pub(super) leaves: exec::Batch,
    pub(super) chunks: Vec<Chunk>,
    effects: Effects,
}

pub(super) struct Chunk {
    pub(super) taken: Taken,
    /// The index in the batch of each of its leaves, with the chunk's eighths there. It is planned
    /// when the first worker is due, so a chunk on which none is costs next to nothing.
    pub(super) parts: Option<Vec<(usize, u8)>>,
    holds_ignore: bool,
    visited: bool,
    failed: bool,
}

/// A worker's turn on one chunk: the chunk's place in the batch, and the chance there.
pub(super) type Turn = (usize, Odds);

/// For each turn, whether the worker found something or else why it failed; and the cells changed.
pub(super) type Results = (Vec<Result<bool, String>>, u64);

pub(super) fn run(
    settings: &Settings,
    round: &mut Round,
    batch: &Batch,
    attempt: &Attempt,
) -> Result<Computed, Failure> {
    let _span = tracing::debug_span!("batch", chunks = batch.chunks.len()).entered();
    let mut visiting = Visiting::through(settings, round, batch, attempt, Recording::Cells)?;
    relight(settings, &visiting.round.world, &mut visiting.leaves)?;
    Ok(visiting.finish(batch))
}

/// The eighths of each leaf that these mapblocks are.
pub(super) fn by_leaf(blocks: impl IntoIterator<Item = MapblockPos>) -> HashMap<LeafId, u8> {
    let mut leaves = HashMap::<LeafId, u8>::default();
    for (id, eighth) in blocks.into_iter().filter_map(|block| block.leaf().ok()) {
        *leaves.entry(id).or_default() |= 1 << eighth;
    }
    leaves
}

impl<'a> Visiting<'a> {
    /// Takes a batch through all its workers.
    pub(super) fn through(
        settings: &'a Settings,
        round: &'a mut Round,
        batch: &Batch,
        attempt: &'a Attempt,
        recording: Recording,
    ) -> Result<Visiting<'a>, Failure> {
        let chunk = |&taken| Chunk {
            taken,
            parts: None,
            holds_ignore: false,
            visited: false,
            failed: false,
        };
        let mut visiting = Visiting {
            settings,
            round,
            attempt,
            recording,
            woken: batch.woken.as_ref().map(|blocks| by_leaf(blocks.iter().copied())),
            time: batch.time,
            leaves: exec::Batch::default(),
            chunks: batch.chunks.iter().map(chunk).collect(),
            effects: Effects::default(),
        };
        for (member, enabled_since) in batch.workers.iter() {
            if batch.woken.is_none() || member.worker.spec().wake_on_change {
                visiting.run_worker(member, *enabled_since)?;
            }
        }
        Ok(visiting)
    }

    fn run_worker(&mut self, member: &Arc<Member>, enabled_since: GameTime) -> Result<(), Failure> {
        let start = Instant::now();
        let turns = self.turns(member, enabled_since)?;
        if turns.is_empty() {
            return Ok(());
        }
        let spec = member.worker.spec();
        let _span =
            tracing::debug_span!("worker", name = spec.name, chunks = turns.len()).entered();
        let (results, cells_changed) = match &spec.hooks.custom {
            Some(closure) => custom::run(self, &**closure, &turns, &member.worker)?,
            None => self
                .run_kernels(member, &turns)
                .map_err(|error| self.diagnose(member, &turns, error))?,
        };
        let mut visits = Vec::new();
        for ((place, _), result) in turns.into_iter().zip(results) {
            match result {
                Ok(found) => {
                    self.label(place, member, found);
                    self.chunks[place].visited = true;
                    visits.push(Visited {
                        chunk: self.chunks[place].taken.id,
                        time: self.time,
                        found,
                    });
                }
                Err(cause) => self.fail(place, member, &cause),
            }
        }
        self.effects.runs.push(Run {
            member: Arc::clone(member),
            visits,
            cells_changed,
            time: start.elapsed(),
        });
        Ok(())
    }

    /// A woken worker has seen only a part of the chunk. So it cannot say that there is nothing, and
    /// its visit to the whole stays due.
    fn label(&mut self, place: usize, member: &Member, found: bool) {
        let is_whole = self.woken.is_none();
        if is_whole || found {
            member.due.labels.edits(found).for_each(|(key, add)| self.set(place, key, add));
        }
        if is_whole {
            self.set(place, member.due.visits, true);
        } else if found && member.worker.spec().hooks.custom.is_some() {
            for &(leaf, set) in &self.chunks[place].parts.clone().unwrap_or_default() {
                self.keep_awake(leaf, set);
            }
        }
    }

    /// Those of some eighths of the batch's leaf that are to be visited.
    fn in_scope(&self, leaf: usize, set: u8) -> u8 {
        let id = self.leaves.leaves()[leaf].id;
        self.woken.as_ref().map_or(set, |woken| set & woken.get(&id).unwrap_or(&0))
    }

    fn keep_awake(&mut self, leaf: usize, found: u8) {
        let id = self.leaves.leaves()[leaf].id;
        let awake = eighths(self.in_scope(leaf, found));
        self.effects.awake.extend(awake.map(|eighth| MapblockPos::in_leaf(id, eighth)));
    }

    /// The chunks on which the worker is due now, after those before it have had their turn.
    fn turns(&mut self, member: &Member, enabled_since: GameTime) -> Result<Vec<Turn>, Damage> {
        let spec = member.worker.spec();
        let mut turns = Vec::new();
        for place in self.due(member) {
            let index = self.chunks[place].taken.index;
            let world = &self.round.world;
            let cycles = member.due.cycles(&world.state.labels, index, self.time, enabled_since);
            self.plan(place)?;
            // The host has evicted it since the batch was formed.
            if self.chunks[place].parts.as_ref().is_some_and(Vec::is_empty) {
                continue;
            }
            let chance = member.worker.chance();
            let odds = match &spec.hooks.catch_up {
                _ if self.chunks[place].holds_ignore => Err("the chunk holds `ignore`".to_owned()),
                _ if self.woken.is_some() => Ok(Odds::once(chance)),
                Some(custom) if spec.catch_up => {
                    guarded("its catch-up function", || custom(chance.min(1.0), cycles))
                        .map(Odds::once)
                }
                _ if spec.catch_up => Ok(Odds { chance, cycles }),
                _ => Ok(Odds::once(chance)),
            };
            match odds {
                Ok(odds) => turns.push((place, odds)),
                Err(cause) => self.fail(place, member, &cause),
            }
        }
        Ok(turns)
    }

    /// The places of those chunks. They are mostly on one page of labels, which is asked once.
    fn due(&self, member: &Member) -> Vec<usize> {
        let mut pages = Vec::<(usize, Bits)>::new();
        for &Chunk { taken: Taken { index, tier, .. }, .. } in &self.chunks {
            if tier >= member.worker.spec().tier
                && !is_parked(&self.round.parked, index, member.due.visits)
            {
                let at =
                    pages.iter().position(|page| page.0 == index.page()).unwrap_or_else(|| {
                        pages.push((index.page(), Bits::NONE));
                        pages.len() - 1
                    });
                pages[at].1.set(index, true);
            }
        }
        let world = &self.round.world;
        for (page, chunks) in &mut pages {
            let table = &world.state.labels;
            *chunks = match self.woken {
                Some(_) => member.due.labels.allowed(table, *page, *chunks),
                None => member.due.due(world.simd, table, *page, *chunks, self.time),
            };
        }
        let is_due =
            |index: ChunkIndex| pages.iter().any(|it| it.0 == index.page() && it.1.contains(index));
        (0..self.chunks.len()).filter(|&place| is_due(self.chunks[place].taken.index)).collect()
    }

    fn plan(&mut self, place: usize) -> Result<(), Damage> {
        let (chunk, world) = (&mut self.chunks[place], &self.round.world);
        if chunk.parts.is_none() {
            chunk.holds_ignore = holds_ignore(world, chunk.taken.id, self.settings.bounds)?;
            let part = |(id, set): (_, u8)| {
                let leaf = world.stored_leaf(id).filter(|leaf| leaf.present & set != 0)?;
                Some((
                    self.leaves.position(id).unwrap_or_else(|| self.leaves.push(id, leaf.clone())),
                    leaf.present & set,
                ))
            };
            chunk.parts =
                Some(world.chunk_grid().leaves(chunk.taken.id).filter_map(part).collect());
        }
        Ok(())
    }

    fn run_kernels(&mut self, member: &Member, turns: &[Turn]) -> Result<Results, ExecError> {
        let (world, parts) =
            (&self.round.world, |place: usize| self.chunks[place].parts.iter().flatten());
        let mut scopes = vec![Scope::new(0, &member.worker); self.leaves.leaves().len()];
        for &(place, odds) in turns {
            for &(leaf, set) in parts(place) {
                scopes[leaf].eighths |= self.in_scope(leaf, set);
                eighths(set).for_each(|eighth| scopes[leaf].odds[eighth] = odds);
            }
        }
        let (seed, time) = (self.settings.seed, self.time.as_millis());
        let mut exec = self.attempt.adapt(Executor { seed, time, ..world.executor() });
        exec.recording = exec.recording.max(self.recording);
        let outcomes = exec.run(&member.worker, &mut self.leaves, &scopes, world)?;
        let found = |&(place, _): &Turn| {
            Ok(parts(place).any(|&(leaf, set)| outcomes[leaf].found & set != 0))
        };
        let found = turns.iter().map(found).collect();
        if self.woken.is_some() {
            outcomes.iter().enumerate().for_each(|(leaf, it)| self.keep_awake(leaf, it.found));
        }
        Ok((found, outcomes.iter().map(|leaf| u64::from(leaf.cells_changed)).sum()))
    }

    /// Finds the chunks that an error came from by trying each alone. The batch is dropped anyway.
    fn diagnose(&mut self, member: &Member, turns: &[Turn], error: ExecError) -> Failure {
        let worker = (!matches!(error, ExecError::Damage(_))).then(|| {
            let mut failing = turns.to_vec();
            failing.retain(|&turn| self.run_kernels(member, &[turn]).is_err());
            let chunks = failing.iter().map(|&(place, _)| self.chunks[place].taken.id);
            Box::new((member.due.visits, chunks.collect()))
        });
        Failure { error: error.into(), worker }
    }

    /// Adds a label or a visit at the batch's time, or removes one.
    pub(super) fn set(&mut self, place: usize, key: ColumnKey, add: bool) {
        let (index, time) = (self.chunks[place].taken.index, add.then_some(self.time.as_millis()));
        let table = &mut self.round.world.state.labels;
        if table.column(key).time(index) != time {
            table.set(key, index, time);
            self.effects.labels.push((key, index, time));
        }
    }

    fn fail(&mut self, place: usize, member: &Member, cause: &str) {
        let chunk = &mut self.chunks[place];
        tracing::warn!(worker = member.worker.spec().name, chunk = %chunk.taken.id, "a worker failed: {cause}");
        chunk.failed = true;
        self.effects.failures.push((chunk.taken, member.due.visits));
    }

    pub(super) fn finish(mut self, batch: &Batch) -> Computed {
        for place in 0..self.chunks.len() {
            let Chunk { taken, visited, failed, .. } = self.chunks[place];
            self.effects.chunks_visited += u64::from(visited);
            let succeeded =
                visited && self.woken.is_none() && !self.round.parked.contains_key(&taken.index);
            if let Some(key) = self
                .round
                .world
                .state
                .labels
                .key(Kind::Label, WORKER_FAILED)
                .filter(|_| failed || succeeded)
            {
                self.set(place, key, failed);
            }
        }
        // A chunk can be in two batches of a round, if workers are woken there.
        for (chunk, worker) in &self.effects.failures {
            Arc::make_mut(&mut self.round.parked).entry(chunk.index).or_default().push(*worker);
        }
        let mut computed = Computed::of(self.leaves, Cause::Worker, self.effects);
        if batch.workers.iter().any(|(member, _)| member.worker.spec().wake_on_change) {
            // A woken worker's own changes count too, or it would stop at a mapblock's border.
            computed.wake_near(|author| author.is_move || batch.woken.is_some());
        }
        computed
    }
}
