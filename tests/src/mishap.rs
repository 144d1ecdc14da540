//! Ways to make a job fail in the middle, and a job that is long enough for them.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use rustix::process::{Pid, Signal, geteuid, kill_process};

use crate::block::CELLS;
use crate::cells::between;
use crate::random::Random;
use crate::run::{self, Run};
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
    midway(command, |pid| ready() && kill_process(pid, signal).is_ok())
}

/// Stops the job again and again and calls `act`, until that says that it has acted.
pub fn midway(command: &mut Command, mut act: impl FnMut(Pid) -> bool) -> Outcome {
    Outcome::new(command, |command| {
        let mut child = command.spawn().unwrap();
        let pid = Pid::from_child(&child);
        // The job moves only in short steps between looks, so a busy machine cannot let it
        // run past the moment unseen.
        while child.try_wait().unwrap().is_none() {
            kill_process(pid, Signal::STOP).unwrap();
            let has_acted = act(pid);
            kill_process(pid, Signal::CONT).unwrap();
            if has_acted {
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

/// Sets the permissions of a file or folder.
pub fn chmod(path: &Path, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

/// The same command for a user whom permissions bind, and who may write in the world's scratch.
pub fn unprivileged(world: &World, command: &Command) -> Command {
    // Root may write anywhere, so another user runs a copy that it can reach. `cp` makes the
    // copy: a file that this process writes can stay open in another test's child.
    let program = world.scratch().join("voxherd");
    if !program.exists() {
        chmod(world.scratch(), 0o777);
        Command::new("cp").arg(command.get_program()).arg(&program).run().exits(0);
    }
    let mut command = run::command(&program, &command.get_args().collect::<Vec<_>>());
    if geteuid().is_root() {
        command.uid(65534).gid(65534);
    }
    command
}
