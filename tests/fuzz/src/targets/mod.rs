//! What is asked of each parser, whatever bytes it is given.
//!
//! The fuzzer and the seeded tests in `tests/tests/fuzzed` both include this module.

mod anvil;
pub mod input;
mod inventory;
mod lua;
mod lvl;
mod mapblock;
mod players;
mod schematics;
mod settings;
mod shard;
pub mod store;
mod toml;
mod undo;

use std::path::PathBuf;

/// One parser.
pub struct Target {
    pub name: &'static str,
    /// Panics at a fault, and says whether the input was accepted.
    pub check: fn(&[u8]) -> bool,
    /// Inputs that are accepted.
    pub seeds: fn() -> Vec<Vec<u8>>,
}

pub const TARGETS: [Target; 18] = [
    Target { name: "mapblock", check: mapblock::check, seeds: mapblock::seeds },
    Target { name: "inventory", check: inventory::check, seeds: inventory::seeds },
    Target { name: "chunk", check: anvil::check_chunk, seeds: anvil::chunks },
    Target { name: "region", check: anvil::check_region, seeds: anvil::regions },
    Target { name: "lvl", check: lvl::check, seeds: lvl::seeds },
    Target { name: "mts", check: schematics::check_mts, seeds: schematics::mts_files },
    Target { name: "schem", check: schematics::check_schem, seeds: schematics::schem_files },
    Target { name: "labels", check: lua::check_labels, seeds: lua::labels },
    Target { name: "claims", check: lua::check_claims, seeds: lua::claims },
    Target { name: "store", check: store::check, seeds: store::seeds },
    Target { name: "shard", check: shard::check, seeds: shard::seeds },
    Target { name: "undo", check: undo::check, seeds: undo::seeds },
    Target { name: "player", check: players::check, seeds: players::seeds },
    Target { name: "rules", check: toml::check_rules, seeds: toml::rules },
    Target { name: "nodes", check: toml::check_nodes, seeds: toml::nodes },
    Target { name: "mapping", check: toml::check_mapping, seeds: toml::mappings },
    Target { name: "settings", check: settings::check, seeds: settings::seeds },
    Target { name: "conninfo", check: settings::check_conninfo, seeds: settings::conninfos },
];

const MIB: usize = 1 << 20;

/// Runs `read`, which may hold no more than `bytes` at a time on this thread.
fn within<T>(bytes: usize, read: impl FnOnce() -> T) -> T {
    let mut result = None;
    let held = allocation_counter::measure(|| result = Some(read())).bytes_max;
    assert!(held <= bytes as u64, "it held {held} bytes, and may hold {bytes}");
    result.unwrap()
}

/// This thread's folder for the parsers that take a path.
fn scratch() -> PathBuf {
    thread_local!(static FOLDER: tempfile::TempDir = tempfile::tempdir().unwrap());
    FOLDER.with(|folder| folder.path().to_owned())
}

/// Not over the old file: some file systems flush one that is emptied and written again.
fn write(name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
    let path = scratch().join(name);
    let _ = std::fs::remove_file(&path);
    std::fs::write(&path, bytes).unwrap();
    path
}

fn texts(texts: &[&str]) -> Vec<Vec<u8>> {
    texts.iter().map(|text| text.as_bytes().to_vec()).collect()
}
