//! Worlds with the mod installed, and servers that run a script on them.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use voxherd_tests::World;
use voxherd_tests::run::{Run, command};
use voxherd_tests::server::Server;

/// Short steps and saves, and no limit on the mod's work. A later line wins.
const SETTINGS: &str = "secure.trusted_mods = voxherd\ndedicated_server_step = 0.01\n\
    server_map_save_interval = 0.5\nvoxherd.step_budget_ms = 20\nvoxherd.blocks_per_save = 100000\n\
    server_unload_unused_data_timeout = 1000\n";

pub fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

fn lua(path: &str) -> PathBuf {
    source("tests/tests/luanti_mod/lua").join(path)
}

/// Cargo puts it beside this test.
pub fn library() -> PathBuf {
    std::env::current_exe().unwrap().with_file_name("libvoxherd_luanti.so")
}

/// `VOXHERD_INSTALLER` may name that of a release, which has its own library.
pub fn installer(world: &World) -> Command {
    if let Some(released) = std::env::var_os("VOXHERD_INSTALLER") {
        return command(PathBuf::from(released), &[world.path().as_ref()]);
    }
    let mut installer = command(source("tools/luanti/install"), &[]);
    installer.arg("--library").arg(library()).arg(world.path());
    installer
}

pub fn copy(from: &Path, to: &Path) {
    command("cp", &["-R".as_ref(), from.as_ref(), to.as_ref()]).run().exits(0);
}

/// Installs a mod of `lua/mods`.
pub fn add_mod(world: &World, name: &str) {
    fs::create_dir_all(world.path().join("worldmods")).unwrap();
    copy(&lua("mods").join(name), &world.path().join("worldmods"));
}

/// A world of the small game, with nothing generated and no voxherd.
pub fn empty_world(chunk_size: u32) -> World {
    let world = World::without_map();
    copy(&lua("game"), world.path());
    let meta =
        format!("mg_name = singlenode\nseed = 1\nchunksize = {chunk_size}\n[end_of_params]\n");
    fs::write(world.path().join("map_meta.txt"), meta).unwrap();
    add_mod(&world, "kit");
    world
}

/// Four chunks of hills, with the mod installed. They hold nodes of a mod that is gone.
pub fn hills() -> World {
    let world = empty_world(5);
    add_mod(&world, "gone");
    run(&world, "build_hills", "");
    fs::remove_dir_all(world.path().join("worldmods/gone")).unwrap();
    installer(&world).run().exits(0);
    world
}

/// A new world of Minetest Game, with both mods installed.
pub fn minetest_game() -> World {
    let world = World::without_map();
    add_mod(&world, "kit");
    installer(&world).arg("--shepherd").run().exits(0);
    world
}

pub fn twin(world: &World, name: &str) -> World {
    let twin = world.beside(name);
    copy(world.path(), twin.path());
    twin
}

pub fn set_rules(world: &World, rules: impl AsRef<[u8]>) -> PathBuf {
    let path = world.path().join("voxherd.toml");
    fs::write(&path, rules).unwrap();
    path
}

pub fn start(world: &World, script: &str, settings: &str) -> Server {
    fs::copy(lua(&format!("scripts/{script}.lua")), world.path().join("script.lua")).unwrap();
    Server::start_by(world, "kit.run(answer)", |command, home| {
        command.arg("--world").arg(world.path());
        let mut config = OpenOptions::new().append(true).open(home.join("server.conf")).unwrap();
        writeln!(config, "{SETTINGS}{settings}").unwrap();
    })
}

/// What the script returns. The server must log no error.
pub fn run(world: &World, script: &str, settings: &str) -> Value {
    let mut server = start(world, script, settings);
    let answer = server.answer();
    server.stop();
    answer
}

/// What the script returns, and the log.
pub fn run_for_log(world: &World, script: &str, settings: &str) -> (Value, String) {
    let mut server = start(world, script, settings);
    (server.answer(), server.stop_for_log())
}

/// How many stored cells hold a node.
pub fn stored(world: &World, node: &str) -> usize {
    let count = |block: &voxherd_tests::Block| {
        let id = block.names.iter().find(|(_, name)| name == node);
        id.map_or(0, |(id, _)| block.ids.iter().filter(|&own| own == id).count())
    };
    world.blocks().values().map(count).sum()
}

#[track_caller]
pub fn assert_has(text: &str, words: &[&str]) {
    for word in words {
        assert!(text.contains(word), "{word:?} is not in:\n{text}");
    }
}
