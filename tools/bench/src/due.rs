//! The row `due_query`: which of a million chunks each of 16 workers is due on.
//!
//! Biome tags come in patches of 64 chunks, as land does. Each worker needs one of two of the 8
//! biomes, is kept off by a rare tag, and has a period, measured from its visits and from a label
//! that it leaves on most chunks. Times are random, and a tenth of the periods have passed.

use std::time::Duration;

use foldhash::HashMap;
use voxherd::tools::DueRule;
use voxherd::{ChunkId, GameTime, Worker};
use voxherd_kernels::mix;
use voxherd_storage::labels::{Bits, Kind, LabelTable};

use crate::measure::timed;
use crate::{BenchError, Case, Scene, Side, check};

const CHUNKS: usize = 1 << 20;
const WORKERS: usize = 16;
const BIOMES: usize = 8;
const NOW: u64 = 1_000_000;
const INTERVAL: u64 = 10_000;

/// Tags and visits by number: the biomes, the rare tag, each worker's label, each worker's visits.
const RARE: usize = BIOMES;
const LABELS: usize = RARE + 1;
const VISITS: usize = LABELS + WORKERS;

/// A worker's conditions, for the baseline.
struct Conditions {
    one_of: Vec<u16>,
    none_of: Vec<u16>,
    rework: Vec<u16>,
    visits: u16,
    period: u64,
}

fn conditions(worker: usize) -> Conditions {
    Conditions {
        one_of: [worker % BIOMES, (worker + 3) % BIOMES].map(|tag| tag as u16).to_vec(),
        none_of: vec![RARE as u16],
        rework: vec![(LABELS + worker) as u16],
        visits: (VISITS + worker) as u16,
        period: 60_000 + 5_000 * worker as u64,
    }
}

fn labels_of(chunk: usize, workers: &[Conditions]) -> Vec<(u16, u64)> {
    let biome = (mix(1, chunk as u64 / 64) % BIOMES as u64) as u16;
    let mut labels = vec![(biome, 0)];
    labels.extend(mix(2, chunk as u64).is_multiple_of(50).then_some((RARE as u16, 0)));
    for worker in workers.iter().filter(|worker| worker.one_of.contains(&biome)) {
        let roll = mix(worker.visits.into(), chunk as u64);
        let time = NOW - (roll >> 8) % (worker.period * 10 / 9);
        labels.push((worker.visits, time));
        labels.extend((!roll.is_multiple_of(4)).then_some((worker.rework[0], time)));
    }
    labels
}

#[inline(never)]
fn scalar_due(chunks: &HashMap<ChunkId, Vec<(u16, u64)>>, workers: &[Conditions]) -> Vec<u32> {
    let mut due = vec![0; workers.len()];
    for labels in chunks.values() {
        let time = |tag: &u16| labels.iter().find(|label| label.0 == *tag).map(|label| label.1);
        for (worker, due) in workers.iter().zip(&mut due) {
            if worker.one_of.iter().any(|tag| time(tag).is_some())
                && worker.none_of.iter().all(|tag| time(tag).is_none())
            {
                let visit = time(&worker.visits);
                let since = worker.rework.iter().filter_map(time).min().max(visit);
                let passed = since.is_none_or(|since| NOW - since > worker.period);
                *due += u32::from(passed && visit.is_none_or(|visit| NOW - visit >= INTERVAL));
            }
        }
    }
    due
}

pub(crate) fn due_query(scene: &Scene) -> Result<Case, BenchError> {
    let workers: Vec<Conditions> = std::hint::black_box((0..WORKERS).map(conditions).collect());
    let (mut table, mut map) = (LabelTable::default(), HashMap::default());
    let kind = |number| if number < VISITS { Kind::Label } else { Kind::Visit };
    let keys: Vec<_> = (0..VISITS + WORKERS)
        .map(|number| table.ensure_key(kind(number), &number.to_string()))
        .collect();
    for number in 0..CHUNKS {
        let (chunk, labels) = (
            ChunkId::new(number as i32 % 1024, 0, number as i32 / 1024),
            labels_of(number, &workers),
        );
        let index = table.ensure_index(chunk);
        labels.iter().for_each(|&(tag, time)| table.set(keys[usize::from(tag)], index, Some(time)));
        map.insert(chunk, labels);
    }
    let rule = |worker: &Conditions| {
        let tags = |tags: &[u16]| Vec::from_iter(tags.iter().map(u16::to_string));
        let spec = Worker::new(worker.visits.to_string())
            .has_one_of(tags(&worker.one_of))
            .none_of(tags(&worker.none_of));
        let spec = spec.rework_labels(tags(&worker.rework)).work_every(worker.period as f64 / 1e3);
        DueRule::new(&spec, Duration::from_millis(INTERVAL), &mut table)
    };
    let (rules, simd, answer): (Vec<DueRule>, _, _) =
        (workers.iter().map(rule).collect(), scene.simd(), scalar_due(&map, &workers));

    let query = move || {
        let mut due = vec![0; rules.len()];
        for page in 0..table.page_count() {
            let mut queries = Vec::from_iter(rules.iter().map(|rule| (rule, !Bits::NONE)));
            DueRule::narrow_all(simd, &table, page, &mut queries, GameTime::from_millis(NOW));
            for ((_, chunks), due) in queries.iter().zip(&mut due) {
                *due += chunks.count() as u32;
            }
        }
        due
    };
    let ours = Side::new("voxherd", CHUNKS, move || {
        let (due, time) = timed(&query);
        check(due == answer && due[0] > 0, "the due query differs from its baseline").map(|()| time)
    });
    let baseline = Side::new("a hash map of labels per chunk", CHUNKS, move || {
        Ok(timed(|| scalar_due(&map, &workers)).1)
    });
    Ok(Case::new("chunks", vec![ours, baseline]))
}
