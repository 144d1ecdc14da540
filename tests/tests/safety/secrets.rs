//! What is private stays so: in outputs, and in messages.

use std::fs;
use std::os::unix::fs::{MetadataExt, chown};
use std::path::{Path, PathBuf};
use std::process::Command;

use voxherd_tests::mishap::{bytes_under, chmod, large_world, midway, unprivileged};
use voxherd_tests::postgres::{Cluster, PASSWORD};
use voxherd_tests::run::Run;
use voxherd_tests::world::{Snapshot, WORLD_MT};
use voxherd_tests::{World, voxherd};

use crate::safety::kit::stone_world;

const DIG: &str = "default:stone=air";
const RULES: &str = "[[worker]]\nname = 'a'\nreplace = { 'default:stone' = 'air' }";

fn mode(path: &Path) -> u32 {
    path.metadata().unwrap().mode() & 0o777
}

/// The rights that any file of an output gives to its group and to others.
fn shared_rights(output: &Path) -> u32 {
    let inside = fs::read_dir(output).into_iter().flatten();
    inside.fold(mode(output) & 0o77, |all, entry| all | shared_rights(&entry.unwrap().path()))
}

fn run_with_usual_umask(command: &Command) {
    command.after_shell("umask 022").run().exits(0);
}

/// Makes every kind of output from a world, and from the outputs that are worlds too.
fn every_output(world: &World) -> Vec<PathBuf> {
    let (path, rules) = (world.path(), world.file("rules.toml", RULES));
    let names =
        ["copy", "packed", "xyz", "bare.sqlite", "store", "store2", "back", "shard", "merged"];
    let outputs = names.map(|name| world.scratch().join(name));
    let [copy, packed, xyz, bare, store, store2, back, shard, merged] = &outputs;
    for command in [
        voxherd!("replace", path, DIG, "-o", copy),
        voxherd!("compact", path, "-o", packed),
        voxherd!("convert", path, xyz, "--to=luanti", "--table=xyz"),
        voxherd!("convert", path, bare, "--to=luanti", "--table=pos"),
        voxherd!("convert", path, store, "--to=store"),
        voxherd!("replace", store, DIG, "-o", store2),
        voxherd!("convert", store, back, "--to=luanti"),
        voxherd!("apply", path, rules, "--shard=1/1", "-o", shard),
        voxherd!("merge", path, shard, "-o", merged),
    ] {
        run_with_usual_umask(&command);
    }
    outputs.into()
}

#[test]
fn no_output_is_more_readable_than_its_source() {
    for (folder, map, rights) in
        [(0o700, 0o644, 0), (0o755, 0o600, 0), (0o750, 0o640, 0o40), (0o755, 0o644, 0o44)]
    {
        let world = stone_world();
        chmod(&world.path().join("world.mt"), 0o644);
        chmod(&world.map(), map);
        chmod(world.path(), folder);
        for output in every_output(&world) {
            assert_eq!(shared_rights(&output) & 0o44, rights, "{output:?} of {folder:o}, {map:o}");
        }
    }
}

#[test]
fn a_private_subspace_map_and_a_private_folder_of_a_public_world_stay_private() {
    let world = stone_world();
    let (map, mail) = (world.file("map.lvl", [0, 0, 0, 1]), world.path().join("mail"));
    fs::create_dir(&mail).unwrap();
    chmod(&mail, 0o700);
    chmod(&map, 0o600);
    let [lvl, store, copy] = ["out.lvl", "store", "copy"].map(|name| world.scratch().join(name));
    run_with_usual_umask(&voxherd!("replace", map, "subspace:tile_1=air", "-o", lvl));
    run_with_usual_umask(&voxherd!("convert", map, store, "--to=store"));
    run_with_usual_umask(&voxherd!("replace", world.path(), DIG, "-o", copy));
    assert_eq!([lvl, store, copy.join("mail")].map(|path| shared_rights(&path)), [0; 3]);
}

#[test]
fn the_conversion_of_private_minecraft_regions_is_private() {
    let world = World::without_map();
    let [source, out] = ["minecraft", "out"].map(|name| world.scratch().join(name));
    fs::create_dir_all(source.join("region")).unwrap();
    chmod(&world.file("minecraft/region/r.0.0.mca", [0; 8192]), 0o600);
    run_with_usual_umask(&voxherd!("convert", source, out, "--to=store"));
    assert_eq!(shared_rights(&out), 0);
}

#[test]
#[ignore = "needs root"]
fn the_rights_of_one_group_never_pass_to_another() {
    const GROUP: u32 = 4242;
    let world = stone_world();
    for (path, mode) in [(world.path(), 0o750), (&world.map(), 0o640)] {
        chown(path, Some(65534), Some(GROUP)).unwrap();
        chmod(path, mode);
    }
    for output in every_output(&world) {
        assert_eq!(output.metadata().unwrap().gid(), GROUP, "{output:?}");
    }
    // This user owns the world, and is not in its group.
    let out = world.scratch().join("out");
    unprivileged(&world, &voxherd!("replace", world.path(), DIG, "-o", out)).run().exits(0);
    assert_eq!(shared_rights(&out), 0);
}

#[test]
fn an_output_in_the_making_is_private() {
    let world = large_world(16);
    let staging = world.scratch().join(".out.voxherd-partial");
    let command =
        voxherd!("replace", world.path(), "a:stone=air", "-o", world.scratch().join("out"));
    let mut seen = None;
    let look = |_| {
        seen = (bytes_under(&staging) > 0).then(|| mode(&staging));
        seen.is_some()
    };
    midway(&mut command.after_shell("umask 022"), look).exits(0);
    assert_eq!(seen, Some(0o700));
}

#[test]
fn a_copied_world_mt_with_a_password_is_private() {
    for line in ["pgsql_auth_connection = password = a", "# pgsql_connection = postgres://u:a@h"] {
        let world = stone_world();
        let settings = world.path().join("world.mt");
        fs::write(&settings, format!("{WORLD_MT}{line}\n")).unwrap();
        chmod(&settings, 0o644);
        let [copy, store] = ["copy", "store"].map(|name| world.scratch().join(name));
        run_with_usual_umask(&voxherd!("replace", world.path(), DIG, "-o", copy));
        run_with_usual_umask(&voxherd!("convert", world.path(), store, "--to=store"));
        for folder in [copy, store.join("luanti-files")] {
            assert_eq!(mode(&folder.join("world.mt")), 0o600);
        }
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_new_world_mt_with_a_password_is_private() {
    let (cluster, world) = (Cluster::start(), stone_world());
    for (source, name) in [(world.path(), "of_folder"), (&world.map(), "of_map")] {
        let out = world.scratch().join(name);
        run_with_usual_umask(&voxherd!(
            "convert",
            source,
            out,
            "--to=luanti",
            "--pgsql",
            cluster.database()
        ));
        assert_eq!(mode(&out.join("world.mt")), 0o600);
    }
}

#[test]
fn no_message_repeats_a_password_of_a_mistyped_world_mt() {
    let world = stone_world();
    let uri = format!("postgresql://me:{PASSWORD}@/d?host={}", world.scratch().display());
    for text in [
        format!("gameid = other\rpgsql_auth_connection = password={PASSWORD}\r"),
        format!("gameid = other pgsql_auth_connection = {uri}\n"),
        format!("gameid = \"\"\"\nother\npgsql_auth_connection = {uri}\n"),
        format!("gameid = other\npgsql_auth_connection {uri}\n"),
        format!("gameid = other\nmod_storage_backend = {uri}\n"),
    ] {
        fs::write(world.path().join("world.mt"), text).unwrap();
        let out = tempfile::tempdir().unwrap();
        let said = [
            voxherd!("relight", world.path(), "--dry-run"),
            voxherd!("count", world.path(), "--unknown"),
            voxherd!("convert", world.path(), out.path().join("store"), "--to=store"),
        ]
        .map(|mut command| command.arg("--json").run().text())
        .concat();
        assert!(said.contains("other") && !said.contains(PASSWORD), "{said}");
    }
}

#[test]
fn no_message_repeats_a_password_of_a_mistyped_command() {
    let world = stone_world();
    let files = Snapshot::of(world.scratch());
    let (pair, out) = (format!("password={PASSWORD}"), world.scratch().join("out"));
    for mut command in [
        voxherd!("count", format!("postgresql://me:{PASSWORD}@/d")),
        voxherd!("count", format!("dbname=d {pair}")),
        voxherd!("convert", world.path(), out, "--to=luanti", "--pgsql", "dbname=d", pair),
    ] {
        let outcome = command.arg("--json").run();
        assert!(outcome.status != Some(0) && !outcome.text().contains(PASSWORD), "{outcome:?}");
    }
    files.assert_unchanged();
}

#[test]
fn no_error_has_a_raw_control_byte_of_a_path() {
    let world = stone_world();
    let odd = world.scratch().join("a\u{1b}[2J\r\nb\u{9b}");
    for mut command in [
        voxherd!("count", odd),
        voxherd!("apply", world.path(), odd, "--dry-run"),
        voxherd!("replace", world.path(), DIG, "-o", odd.join("out")),
    ] {
        let said = command.run().exits(1).stderr;
        assert!(said.contains("[2J") && !said.trim_end().contains(char::is_control), "{said:?}");
    }
    let said = voxherd!("check", world.path(), odd).run().exits(2).stderr;
    assert!(said.contains("[2J") && !said.contains(['\u{1b}', '\r', '\u{9b}']), "{said:?}");
}

#[test]
fn a_closed_folder_above_the_source_closes_an_output_outside_it() {
    let (world, elsewhere) = (stone_world(), tempfile::tempdir().unwrap());
    chmod(world.scratch(), 0o700);
    let (outside, beside) = (elsewhere.path().join("out.sqlite"), world.scratch().join("beside"));
    run_with_usual_umask(&voxherd!("compact", world.map(), "-o", outside));
    run_with_usual_umask(&voxherd!("compact", world.path(), "-o", beside));
    assert_eq!(shared_rights(&outside), 0);
    assert_ne!(shared_rights(&beside), 0);
}
