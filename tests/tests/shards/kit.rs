//! A job that can be run whole or in shards, and a world that makes the difference show.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use voxherd_tests::block::CELLS;
use voxherd_tests::cells::between;
use voxherd_tests::random::Random;
use voxherd_tests::run::Run;
use voxherd_tests::world::Blobs;
use voxherd_tests::{Block, Outcome, World, voxherd};

/// The second worker reads what the first one did in another shard.
pub const NEIGHBOURS: &str = "[params]\nweather = 'dry'\n\
    [[worker]]\nname = 'moss'\nchance = 0.4\n\
    replace = { 'default:stone' = 'default:mossycobble', 'default:snad' = 'air' }\n\
    where = [{ at = 'sides', is = 'default:dirt' }]\n\
    [[worker]]\nname = 'spread'\nchance = 0.7\nreplace = { 'default:dirt' = 'default:gravle' }\n\
    where = [{ at = 'around', is = 'default:mossycobble' }]\n";

const NODES: [&str; 5] = ["air", "default:stone", "default:dirt", "default:sand", "mod:unknown"];

/// A command without its output, which is the next argument.
#[derive(Clone)]
pub struct Job {
    pub source: PathBuf,
    /// The shards' folder.
    pub folder: PathBuf,
    words: Vec<String>,
}

/// Noise in windows of the smallest size, with holes, three damaged rows, and one diamond.
pub fn land(seed: u64) -> Blobs {
    let random = &mut Random::new(seed);
    let mut blobs = Blobs::new();
    for at in between([-3, -1, -3], [2, 0, 2]) {
        let mut block = Block::filled(random.pick(&[28, 29]), "air");
        block.names = (0..).zip(NODES.map(str::to_owned)).collect();
        // Enough air for the sun to get in, and for moves.
        let filled = random.pick(&[2, 30]);
        let id = |_| if random.one_in(filled) { 1 + random.below(4) as u16 } else { 0 };
        (block.ids, block.flags) = ((0..CELLS).map(id).collect(), 0);
        blobs.extend((!random.one_in(8)).then(|| (at, Some(block.encode()))));
    }
    let diamond = Block::filled(29, "air").with([1, 2, 3], "default:diamondblock");
    blobs.extend([
        ([-1, 1, -1], None),
        ([0, 1, 2], Some(vec![29, 1])),
        ([2, 1, 0], Some(vec![30])),
    ]);
    blobs.insert([2, 1, 2], Some(diamond.encode()));
    blobs
}

/// Asserts that a merge reports what the whole job did.
#[track_caller]
pub fn assert_same_report(merged: &Outcome, whole: &Outcome) {
    let lasting = |outcome: &Outcome| {
        let mut report = outcome.json();
        report.as_object_mut().unwrap().retain(|key, _| !["seconds", "shards"].contains(&&key[..]));
        report["warnings"].as_array_mut().unwrap().sort_by_key(Value::to_string);
        (outcome.status, report)
    };
    assert_eq!(lasting(merged), lasting(whole));
}

/// Runs a command that may pass over damage.
#[track_caller]
pub fn done(command: &mut Command) -> Outcome {
    let outcome = command.arg("--json").run();
    assert!(matches!(outcome.status, Some(0 | 3)), "{outcome:#?}");
    outcome
}

impl Job {
    pub fn apply(world: &World, rules: &str, more: &[&str]) -> Job {
        let rules = world.file("rules.toml", rules);
        Job::new("apply", world.path(), &[&[rules.to_str().unwrap()], more].concat())
    }

    pub fn convert(source: &Path, more: &[&str]) -> Job {
        Job::new("convert", source, &[&["--to", "luanti"], more].concat())
    }

    fn new(command: &str, source: &Path, more: &[&str]) -> Job {
        let window = if more.contains(&"--window") { &[][..] } else { &["--window", "1"] };
        let start = [&[command, source.to_str().unwrap()], window].concat();
        let words = start.iter().chain(more).map(|word| word.to_string()).collect();
        let folder = source.with_file_name("shards");
        fs::create_dir_all(&folder).unwrap();
        Job { source: source.to_owned(), folder, words }
    }

    pub fn to(&self, output: &Path) -> Command {
        let mut command = voxherd!();
        command.args(&self.words).args((self.words[0] == "apply").then_some("-o")).arg(output);
        command
    }

    pub fn file(&self, index: u32) -> PathBuf {
        self.folder.join(index.to_string())
    }

    pub fn shard(&self, index: u32, count: u32) -> Command {
        let mut command = self.to(&self.file(index));
        command.args(["--shard", &format!("{index}/{count}")]);
        command
    }

    /// Makes all shards afresh, as different machines might, and gives their reports.
    #[track_caller]
    pub fn make(&self, count: u32) -> Vec<Value> {
        fs::remove_dir_all(&self.folder).and_then(|()| fs::create_dir(&self.folder)).unwrap();
        let make = |index: u32| {
            let threads = (1 + index % 3).to_string();
            done(self.shard(index, count).args(["--threads", &threads])).json()
        };
        (1..=count).map(make).collect()
    }

    pub fn merge(&self) -> Command {
        voxherd!("merge", self.source, self.folder)
    }

    /// Asserts that `count` shards come to the bytes and the report of the whole job, and gives that.
    #[track_caller]
    pub fn assert_shardable(&self, place: &World, count: u32) -> Value {
        let [whole, merged] = ["whole", "merged"].map(|name| place.beside(name));
        let expected = done(&mut self.to(whole.path()));
        self.make(count);
        let found = done(self.merge().arg("-o").arg(merged.path()));
        assert_same_report(&found, &expected);
        assert_eq!(found.json()["shards"], count);
        assert!(merged.blobs() == whole.blobs(), "the rows differ: {:?}", self.words);
        assert_eq!(merged.schema(), whole.schema());
        assert_eq!(other_files(merged.path()), other_files(whole.path()));
        [whole, merged].iter().for_each(|world| fs::remove_dir_all(world.path()).unwrap());
        expected.json()
    }
}

/// The names and text of what is in a world besides its map.
fn other_files(path: &Path) -> Vec<String> {
    let Ok(entries) = fs::read_dir(path) else {
        return Vec::from_iter(
            (!path.ends_with("map.sqlite")).then(|| fs::read_to_string(path).unwrap()),
        );
    };
    let mut names = Vec::from_iter(entries.map(|entry| entry.unwrap().file_name()));
    names.sort();
    let entry = |name| [vec![format!("{name:?}")], other_files(&path.join(name))].concat();
    names.iter().flat_map(entry).collect()
}
