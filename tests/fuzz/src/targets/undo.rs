//! An undo record, with right checksums. The input's parts are its one entry and its manifest, and
//! its first byte chooses between a map and a store. It is read as an intent too.

use std::fs;
use std::num::NonZero;
use std::path::Path;

use voxherd::Rules;
use voxherd_jobs::{Conversion, apply, convert, undo};
use voxherd_worlds::database::Layout;
use voxherd_worlds::luanti::SqliteMap;
use voxherd_worlds::output::{Destination, Undo};
use voxherd_worlds::seam::SavedWorld;
use voxherd_worlds::seam::undo::History;
use voxherd_worlds::store::Store;
use voxherd_worlds::{Edit, Job, recognise};

use super::{MIB, input, mapblock, scratch, within};

const HEAD: &[u8] = b"voxherd undo\x01\0\0\0";
/// The seal of the one part, and the count of no players.
const MANIFEST_END: usize = 16;

/// A map and a store that were changed twice, and the records of the first change.
struct Edited {
    job: Job,
    worlds: [Box<dyn SavedWorld>; 2],
    records: [Vec<u8>; 2],
}

thread_local!(static EDITED: Edited = Edited::new());

pub fn check(input: &[u8]) -> bool {
    let Some((which, input)) = input.split_first() else { return false };
    let mut parts = input::parts(input);
    let mut manifest = parts.pop().unwrap();
    let entry = parts.concat();
    let log = [&[0; 12][..], &(entry.len() as u32).to_le_bytes(), &entry].concat();
    if let Some(end) = manifest.last_chunk_mut::<MANIFEST_END>() {
        end[..8].copy_from_slice(&(log.len() as u64).to_le_bytes());
        end[8..12].copy_from_slice(&crc32fast::hash(&log).to_le_bytes());
    }
    let tail = [manifest.len() as u32, crc32fast::hash(&manifest)].map(u32::to_le_bytes);
    EDITED.with(|Edited { job, worlds, .. }| {
        let world = &*worlds[usize::from(which & 1)];
        let history = History::of(world, job);
        let intent = [&[1, 0, 0, 0, 1][..], &entry].concat();
        put(
            &history.folder().join("intent"),
            &[&intent[..], &crc32fast::hash(&intent).to_le_bytes()].concat(),
        );
        within(MIB + 64 * intent.len(), || history.has_damaged_intent());
        put(
            &history.folder().join("1.undo"),
            &[HEAD, &log, &manifest, tail.as_flattened()].concat(),
        );
        within(16 * MIB + 512 * (log.len() + manifest.len()), || {
            undo(world, job, false, &Destination::DryRun)
        })
        .is_ok()
    })
}

pub fn seeds() -> Vec<Vec<u8>> {
    let seed = |(file, which): (&Vec<u8>, u8)| {
        let (body, tail) = file[HEAD.len()..].split_last_chunk::<8>().unwrap();
        let manifest_bytes = u32::from_le_bytes(*tail.first_chunk().unwrap()) as usize;
        let (log, manifest) = body.split_at(body.len() - manifest_bytes);
        [&[which][..], &input::join(&[&log[16..], manifest])].concat()
    };
    EDITED.with(|edited| edited.records.iter().zip(0..).map(seed).collect())
}

/// Not over the old file: some file systems flush one that is emptied and written again.
fn put(path: &Path, bytes: &[u8]) {
    let _ = fs::remove_file(path);
    fs::write(path, bytes).unwrap();
}

impl Edited {
    fn new() -> Edited {
        let [map, store] = ["edited.sqlite", "edited"].map(|name| scratch().join(name));
        let mut rows = SqliteMap::create(&map, Layout::Pos).unwrap();
        rows.insert([0; 3].into(), &mapblock::furnished(29).encode()).unwrap();
        rows.commit().unwrap();
        let job = Job::new(NonZero::new(1)).unwrap();
        convert(&*recognise(&map).unwrap(), &store, &job, Conversion::to(&Store)).unwrap();
        let worlds = [map, store].map(|path| recognise(&path).unwrap());
        let records = worlds.each_ref().map(|world| {
            let keep = Undo { budget: u64::MAX, command: "job".into(), is_kept: Default::default() };
            for (worker, undo) in [
                ("replace = { 'a:chest' = 'a:box' }\nclear_metadata = true\nset_param2 = 2\nrelight = true", Some(keep)),
                ("replace = { air = 'a:moss' }\nchance = 0.01", None),
            ] {
                let rules = &Rules::parse(&format!("[[worker]]\nname = 'w'\n{worker}")).unwrap();
                let edit = Edit { rules, seed: 0, ignore_labels: false };
                apply(&**world, &job, edit, &Destination::InPlace { force: true, undo }).unwrap();
            }
            fs::read(History::of(&**world, &job).folder().join("1.undo")).unwrap()
        });
        Edited { job, worlds, records }
    }
}
