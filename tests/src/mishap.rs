//! Ways to make a job fail in the middle, and a job that is long enough for them.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use crate::block::CELLS;
use crate::cells::between;
use crate::random::Random;
use crate::run::Run;
use crate::{Block, Outcome, Table, World};

/// Every block changes, and grows, since noise does not compress.
pub const SPECKLE: &str = "[[worker]]\nname = 'speckle'\nchance = 0.5\n\
    replace = { 'a:stone' = 'a:moss' }\nwhere = [{ at = 'faces', is = 'a:*' }]";

/// `side * side * 4` blocks of 4 KiB each.
pub fn large_world(side: i32) -> World {
    let mut block = Block::filled(29, "a:stone");
    block.param2 = Random::new(1).bytes(CELLS);
    let blob = Some(block.encode());
    let positions = between([0; 3], [side - 1, 3, side - 1]);
    World::of_blobs(Table::Pos, positions.map(|at| (at, blob.clone())))
}

/// A small file system, mounted while this lives.
pub struct SmallDisk<'a>(&'a Path);

impl SmallDisk<'_> {
    /// Mounts one of this size on `folder`.
    pub fn mount(folder: &Path, bytes: u64) -> SmallDisk<'_> {
        fs::create_dir_all(folder).unwrap();
        let options = ["-t", "tmpfs", "-o", &format!("size={bytes}"), "tmpfs"];
        Command::new("mount").args(options).arg(folder).run().exits(0);
        SmallDisk(folder)
    }
}

impl Drop for SmallDisk<'_> {
    fn drop(&mut self) {
        let _ = Command::new("umount").arg("--lazy").arg(self.0).status();
    }
}

/// Sends `signal` as soon as `ready` holds.
pub fn signalled(command: &mut Command, signal: Signal, ready: impl Fn() -> bool) -> Outcome {
    Outcome::new(command, |command| {
        let mut child = command.spawn().unwrap();
        let pid = Pid::from_child(&child);
        // The job moves only in short steps between looks, so a busy machine cannot let it
        // run past the moment unseen.
        while child.try_wait().unwrap().is_none() {
            kill_process(pid, Signal::STOP).unwrap();
            let ready = ready();
            if ready {
                kill_process(pid, signal).unwrap();
            }
            kill_process(pid, Signal::CONT).unwrap();
            if ready {
                break;
            }
            std::thread::sleep(Duration::from_micros(200));
        }
        child.wait_with_output().unwrap()
    })
}

/// The bytes of all files under a folder, which may be changing.
pub fn bytes_under(path: &Path) -> u64 {
    match fs::read_dir(path) {
        Ok(entries) => entries.flatten().map(|entry| bytes_under(&entry.path())).sum(),
        Err(_) => fs::metadata(path).map_or(0, |file| file.len()),
    }
}

/// Whether the map's journal or WAL holds a mebibyte.
pub fn is_writing(world: &World) -> bool {
    let logs = ["map.sqlite-journal", "map.sqlite-wal"];
    logs.iter().any(|name| bytes_under(&world.path().join(name)) > 1 << 20)
}
