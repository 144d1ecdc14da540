//! Lets libFuzzer drive the target that `VOXHERD_FUZZ` names. `./run` starts it.
#![no_main]

mod targets;

use std::path::PathBuf;
use std::sync::LazyLock;
use std::{env, fs};

use targets::{TARGETS, Target};

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = env::var("VOXHERD_FUZZ").unwrap_or_default();
    TARGETS.iter().find(|target| target.name == name).unwrap_or_else(|| {
        eprintln!("the targets are {}", TARGETS.map(|target| target.name).join(", "));
        std::process::exit(2)
    })
});

/// Puts the seeds in the first folder on the command line.
fn write_seeds() {
    let corpus = env::args_os().skip(1).map(PathBuf::from).find(|path| path.is_dir());
    for (number, seed) in (TARGET.seeds)().iter().enumerate() {
        corpus.iter().for_each(|it| fs::write(it.join(format!("seed-{number}")), seed).unwrap());
    }
}

libfuzzer_sys::fuzz_target!(init: write_seeds(), |input: &[u8]| {
    (TARGET.check)(input);
});
