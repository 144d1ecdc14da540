//! The files that voxherd 0.1.0 wrote.

use std::fs;
use std::path::{Path, PathBuf};

use voxherd_tests::World;

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released/fixtures").join(name)
}

/// A writable copy of a folder of the fixtures, in a scratch folder.
pub fn copy_of(name: &str) -> World {
    let copy = World::without_map().beside("copy");
    copy_folder(&fixture(name), copy.path());
    copy
}

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let target = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &target);
        } else {
            fs::copy(entry.path(), target).unwrap();
        }
    }
}
