//! A job that writes in place finds a server on its world, and only on its world.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use voxherd_tests::mishap::{chmod, is_writing, large_world, midway, unprivileged};
use voxherd_tests::run::{self, Run};
use voxherd_tests::server::Server;
use voxherd_tests::world::{Snapshot, WORLD_MT};
use voxherd_tests::{World, voxherd};

use crate::safety::kit::{dig, stone_world, use_wal};

const IDLE: &str = "answer(1)";
const LOAD: &str = "answer(census(vector.zero(), vector.zero()))";

fn running(world: &World, script: &str, name_world: impl FnOnce(&mut Command, &Path)) -> Server {
    let mut server = Server::start_by(world, script, name_world);
    server.answer();
    server
}

fn running_on(world: &World, script: &str) -> Server {
    running(world, script, |command, _| {
        command.arg("--world").arg(world.path());
    })
}

/// A world of which an idle server has no file open.
fn world_without_databases() -> World {
    let world = stone_world();
    let files = ["player", "auth", "mod_storage"].map(|of| format!("{of}_backend = files\n"));
    let settings = format!("gameid = minetest\nworld_name = Our land\n{}", files.concat());
    fs::write(world.path().join("world.mt"), settings).unwrap();
    world
}

/// The job of a user who may write the world, and cannot inspect root's server.
fn dig_as_another_user(world: &World) -> Command {
    assert!(rustix::process::geteuid().is_root(), "only root can be two users");
    chmod(world.path(), 0o777);
    chmod(&world.map(), 0o666);
    unprivileged(world, &dig(world))
}

fn start_in_folder_above(world: &World) -> impl FnOnce(&mut Command, &Path) {
    |command, _| {
        command.current_dir(world.scratch()).arg("world");
    }
}

#[test]
#[ignore = "needs minetest-server"]
fn an_idle_server_stops_every_command_that_writes_in_place() {
    let world = stone_world();
    let (before, path) = (world.blobs(), world.path());
    let rules =
        world.file("r.toml", "[[worker]]\nname = 'a'\nreplace = { 'default:stone' = 'air' }");
    let [shard, link] = ["shard", "link.sqlite"].map(|name| world.scratch().join(name));
    voxherd!("apply", path, rules, "--shard", "1/1", "-o", shard).json();
    symlink(world.map(), &link).unwrap();

    let server = running_on(&world, IDLE);
    let area = "--area=0,0,0:15,15,15";
    let mut commands = [
        voxherd!("replace", path, "default:stone=air"),
        voxherd!("replace", world.map(), "default:stone=air"),
        voxherd!("replace", link, "default:stone=air"),
        voxherd!("apply", path, rules),
        voxherd!("merge", path, shard),
        voxherd!("relight", path),
        voxherd!("copy", path, area, "--offset=16,0,0"),
        voxherd!("check", path, "--delete-damaged"),
        voxherd!("compact", path),
    ];
    let pid = format!("pid {}", server.id());
    std::thread::scope(|threads| {
        for command in &mut commands {
            threads
                .spawn(|| command.arg("--in-place").run().exits(1).complains(&[&pid, "--force"]));
        }
    });
    assert_eq!(world.blobs(), before);
    assert_eq!(dig(&world).arg("--force").json()["cells_changed"], 4096);
}

#[test]
#[ignore = "needs minetest-server"]
fn a_server_with_no_file_open_is_found_however_it_chose_its_world() {
    let (world, other) = (world_without_databases(), stone_world());
    let list = |home: &Path| {
        fs::create_dir_all(home.join(".minetest/worlds")).unwrap();
        symlink(world.path(), home.join(".minetest/worlds/ours")).unwrap();
    };
    let by_settings = |_: &mut Command, home: &Path| {
        let mut settings = File::options().append(true).open(home.join("server.conf")).unwrap();
        writeln!(settings, "map-dir = {}", world.path().display()).unwrap();
    };
    let by_name = |command: &mut Command, home: &Path| {
        list(home);
        symlink(other.path(), home.join(".minetest/worlds/other")).unwrap();
        command.args(["--worldname", "Our land"]);
    };
    let check = |server: Server| {
        let pid = format!("pid {}", server.id());
        dig(&world).run().exits(1).complains(&["was started on", &pid]);
        assert!(!dig(&other).run().exits(0).stderr.contains(&pid));
    };
    check(running_on(&world, IDLE));
    check(running(&world, IDLE, start_in_folder_above(&world)));
    check(running(&world, IDLE, by_settings));
    check(running(&world, IDLE, by_name));
    check(running(&world, IDLE, |_, home| list(home)));
}

#[test]
#[ignore = "needs minetest-server, and root"]
fn the_server_of_another_user_is_found_by_its_command_line_or_its_locks() {
    let (world, other) = (world_without_databases(), stone_world());
    let before = world.blobs();
    let server = running_on(&world, LOAD);
    let pid = format!("pid {}", server.id());
    dig_as_another_user(&world).run().exits(1).complains(&["was started on", &pid]);
    assert!(!dig_as_another_user(&other).run().exits(0).stderr.contains(&pid));
    server.stop();

    use_wal(&world);
    let server = running(&world, LOAD, start_in_folder_above(&world));
    let pid = format!("pid {}", server.id());
    dig_as_another_user(&world).run().exits(1).complains(&["map.sqlite", "locked", &pid]);
    server.stop();
    assert_eq!(world.blobs(), before);
}

#[test]
#[ignore = "needs minetest-server, and root"]
fn a_server_whose_world_cannot_be_found_out_gets_a_warning() {
    let (world, other) = (stone_world(), stone_world());
    let server = running(&other, LOAD, start_in_folder_above(&other));
    let pid = format!("pid {}", server.id());
    let outcome = dig_as_another_user(&world).arg("--json").run().exits(0);
    let report = outcome.complains(&["cannot see on which world", &pid]).json();
    assert!(report["warnings"].to_string().contains(&pid));
    assert_eq!(report["cells_changed"], 4096);
}

#[test]
#[ignore = "needs the right to mount"]
fn a_system_that_hides_other_users_programs_gets_a_warning() {
    const SCRIPT: &str = "mount -t proc -o hidepid=2 proc /proc && \
        exec setpriv --reuid=65534 --regid=65534 --clear-groups \"$0\" \"$@\"";
    let world = stone_world();
    let job = dig_as_another_user(&world);
    let mut hidden = run::command("unshare", &["--mount", "sh", "-c", SCRIPT].map(AsRef::as_ref));
    hidden.arg(job.get_program()).args(job.get_args());
    hidden.run().exits(0).complains(&["does not show", "all running programs"]);
}

#[test]
#[ignore = "needs minetest-server"]
fn a_server_on_another_world_that_shares_a_database_does_not_block() {
    let (world, other) = (stone_world(), stone_world());
    let name = "mod_storage.sqlite";
    let _server = running_on(&other, LOAD);
    symlink(other.path().join(name), world.path().join(name)).unwrap();
    assert_eq!(dig(&world).json()["cells_changed"], 4096);
}

#[test]
#[ignore = "needs minetest-server"]
fn a_server_that_starts_during_the_job_fails_it() {
    for is_wal in [true, false] {
        let world = large_world(24);
        is_wal.then(|| use_wal(&world));
        let before = world.blobs();
        let is_packing = || world.path().join(".map.sqlite-compact.voxherd-partial").exists();
        let jobs: [(_, &dyn Fn() -> bool); 2] = [
            (dig(&world), &|| is_writing(&world)),
            (voxherd!("compact", world.path(), "--table=xyz", "--in-place"), &is_packing),
        ];
        for (mut job, is_under_way) in jobs {
            let mut server = None;
            let outcome = midway(&mut job, |_| {
                server = is_under_way().then(|| running_on(&world, IDLE));
                server.is_some()
            });
            outcome.exits(1).complains(&["during the job", "nothing was changed"]);
            server.unwrap().stop();
            assert!(world.blobs() == before && world.schema()[1].contains("pos"));
        }
    }
}

#[test]
fn any_database_of_the_world_that_is_open_is_a_sign() {
    let world = stone_world();
    for name in ["auth.sqlite", "players.sqlite", "mod_storage.sqlite", "rollback.sqlite"] {
        let _open = File::create(world.path().join(name)).unwrap();
        dig(&world).run().exits(1).complains(&[name, "open", "--force"]);
    }
    // A map under another name belongs to no folder.
    let _open = File::open(world.path().join("auth.sqlite")).unwrap();
    let backup = world.path().join("backup.sqlite");
    fs::copy(world.map(), &backup).unwrap();
    voxherd!("replace", backup, "default:stone=air", "--in-place").json();
}

#[test]
fn a_map_that_stops_being_the_worlds_fails_the_job_even_with_force() {
    for is_wal in [false, true] {
        let world = large_world(24);
        is_wal.then(|| use_wal(&world));
        let (before, backup) = (world.blobs(), world.scratch().join("backup"));
        let settings = world.path().join("world.mt");
        let restore = || fs::rename(&backup, world.map());
        let migrate = || fs::write(&settings, "backend = leveldb\n");
        let changes: [(&dyn Fn() -> _, _); 2] = [(&restore, "replaced"), (&migrate, "no longer")];
        for (change, words) in changes {
            fs::copy(world.map(), &backup).unwrap();
            let act = |_| is_writing(&world) && change().is_ok();
            midway(dig(&world).arg("--force"), act).exits(1).complains(&[words]);
            fs::write(&settings, WORLD_MT).unwrap();
            assert!(world.blobs() == before);
        }
    }
}

#[test]
fn a_subspace_map_that_is_replaced_during_the_job_is_kept() {
    let world = World::without_map();
    let tiles =
        (0..1 << 20).flat_map(|n: u32| (1 << 24 | (n >> 10) << 12 | n & 1023).to_le_bytes());
    let map = world.file("map.lvl", Vec::from_iter(tiles));
    let (other, backup) = ([0, 0, 0, 2], world.scratch().join("backup"));
    fs::write(&backup, other).unwrap();
    // The job has read the old file once it has read this much.
    let has_read = |pid| {
        let counts = fs::read_to_string(format!("/proc/{pid}/io")).unwrap();
        counts.split_whitespace().nth(1).unwrap().parse::<u64>().unwrap() > 4 << 20
    };
    let mut job = voxherd!("replace", map, "subspace:tile_1=air", "--in-place");
    let act = |pid| has_read(pid) && fs::rename(&backup, &map).is_ok();
    midway(&mut job, act).exits(1).complains(&["replaced"]);
    assert_eq!(fs::read(map).unwrap(), other);
}

#[test]
fn damage_is_blamed_on_the_users_file_and_not_on_a_copy() {
    let world = large_world(4);
    let mut bytes = fs::read(world.map()).unwrap();
    let middle = bytes.len() / 8192 * 4096;
    bytes[middle..][..40_960].fill(0);
    fs::write(world.map(), bytes).unwrap();
    let (files, out) = (Snapshot::of(world.scratch()), world.scratch().join("out"));
    for mut command in [
        voxherd!("compact", world.path(), "-o", out),
        voxherd!("compact", world.path(), "--level=3", "-o", out),
        voxherd!("compact", world.path(), "--level=3", "--in-place"),
        voxherd!("replace", world.path(), "a:stone=air", "-o", out),
    ] {
        command.run().exits(1).complains(&[&format!("{} is damaged", world.map().display())]);
        files.assert_unchanged();
    }
}
