//! The file of a shard, with right checksums. The input's parts are its rows and its manifest.

use std::fs;
use std::num::NonZero;
use std::path::PathBuf;

use voxherd::Rules;
use voxherd_jobs::shard;
use voxherd_worlds::database::Layout;
use voxherd_worlds::luanti::SqliteMap;
use voxherd_worlds::output::Destination;
use voxherd_worlds::seam::SavedWorld;
use voxherd_worlds::share::Shard;
use voxherd_worlds::{Edit, Job, recognise};

use super::{MIB, input, mapblock, scratch, within, write};

const MAGIC: &[u8] = b"voxherd shard 2\n";

/// A map of two blocks, and the two shards of a job on it.
struct Sharded {
    job: Job,
    world: Box<dyn SavedWorld>,
    shards: [PathBuf; 2],
}

thread_local!(static SHARDED: Sharded = Sharded::new());

pub fn check(input: &[u8]) -> bool {
    let mut parts = input::parts(input);
    let (mut end, rows) = (parts.pop().unwrap(), parts.concat());
    end.extend([end.len() as u32, crc32fast::hash(&rows)].map(u32::to_le_bytes).concat());
    end.extend(crc32fast::hash(&end).to_le_bytes());
    let first = write("changed.shard", [MAGIC, &rows, &end].concat());
    SHARDED.with(|Sharded { job, world, shards: [_, second] }| {
        let merge =
            || shard::merge(&**world, &[first, second.clone()], job, &Destination::DryRun, None);
        within(4 * MIB + 256 * (rows.len() + end.len()), merge).is_ok()
    })
}

pub fn seeds() -> Vec<Vec<u8>> {
    let file = SHARDED.with(|sharded| fs::read(&sharded.shards[0]).unwrap());
    let (body, trailer) = file[MAGIC.len()..].split_last_chunk::<12>().unwrap();
    let manifest_bytes = u32::from_le_bytes(*trailer.first_chunk().unwrap()) as usize;
    let (rows, manifest) = body.split_at(body.len() - manifest_bytes);
    vec![input::join(&[rows, manifest])]
}

impl Sharded {
    fn new() -> Sharded {
        let path = scratch().join("map.sqlite");
        let mut map = SqliteMap::create(&path, Layout::Pos).unwrap();
        let blob = mapblock::furnished(29).encode();
        for (at, blob) in [([0; 3], &blob[..]), ([0, 1, 0], &[29]), ([900, 0, 900], &blob)] {
            map.insert(at.into(), blob).unwrap();
        }
        map.commit().unwrap();
        let (job, world) = (Job::new(NonZero::new(1)).unwrap(), recognise(&path).unwrap());
        let rules = "[[worker]]\nname = 'w'\nreplace = { 'a:chest' = 'a:box', missing = 'air' }";
        let edit = Edit { rules: &Rules::parse(rules).unwrap(), seed: 0, ignore_labels: false };
        let shards = [1, 2].map(|index| {
            let path = scratch().join(format!("{index}.shard"));
            shard::apply(&*world, &job, edit, Shard::new(index, 2).unwrap(), &path).unwrap();
            path
        });
        Sharded { job, world, shards }
    }
}
