//! Runs the real Luanti server on a world, bound to loopback, with a script of the test's.

use std::fs::{self, File};
use std::net::UdpSocket;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

use crate::world::World;

/// What every script can call.
const PRELUDE: &str = r#"
local function answer(value)
  minetest.safe_file_write(minetest.get_worldpath() .. "/answer.json", minetest.write_json(value))
end

local function generate(min, max, after)
  minetest.emerge_area(min, max, function(_, _, remaining)
    if remaining == 0 then minetest.after(0, after) end
  end)
end

local function census(min, max)
  local by_id, by_name = {}, {}
  for _, id in ipairs(VoxelManip(min, max):get_data()) do by_id[id] = (by_id[id] or 0) + 1 end
  for id, count in pairs(by_id) do by_name[minetest.get_name_from_content_id(id)] = count end
  return by_name
end

local function stop_when_asked()
  local request = io.open(minetest.get_worldpath() .. "/stop")
  if not request then return minetest.after(0.05, stop_when_asked) end
  request:close()
  minetest.request_shutdown()
end
minetest.after(0, stop_when_asked)
"#;

/// A running server. Dropping it kills the process.
#[derive(Debug)]
pub struct Server {
    child: Child,
    world: PathBuf,
    home: TempDir,
    port: u16,
}

impl Server {
    /// Runs `script` until it answers, stops the server, and gives the answer.
    pub fn ask(world: &World, script: &str) -> Value {
        let mut server = Server::start(world, script);
        let answer = server.answer();
        server.stop();
        answer
    }

    /// Starts the server, which runs the Lua `script` once the world is up.
    ///
    /// The script may call `answer(value)`, `generate(min, max, after)`, and `census(min, max)`,
    /// which counts the nodes of whole mapblocks and generates none.
    pub fn start(world: &World, script: &str) -> Server {
        Server::start_by(world, script, |command, _| {
            command.arg("--world").arg(world.path());
        })
    }

    /// As [`Server::start`], but `name_world` tells the server of its world. It gets the command,
    /// and the server's home folder, whose `server.conf` it may add to.
    pub fn start_by(
        world: &World,
        script: &str,
        name_world: impl FnOnce(&mut Command, &Path),
    ) -> Server {
        let probe = world.path().join("worldmods/probe");
        fs::create_dir_all(&probe).unwrap();
        fs::write(probe.join("mod.conf"), "name = probe\n").unwrap();
        let init = format!("{PRELUDE}\nminetest.after(0, function()\n{script}\nend)\n");
        fs::write(probe.join("init.lua"), init).unwrap();

        let home = TempDir::new().unwrap();
        let port = UdpSocket::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let settings = format!(
            "bind_address = 127.0.0.1\nport = {port}\nipv6_server = false\n\
             server_announce = false\nmg_name = v7\nfixed_map_seed = 1225\n\
             liquid_update = 100000\nprometheus_listener_address = 127.0.0.1:0\n"
        );
        let config = home.path().join("server.conf");
        fs::write(&config, settings).unwrap();
        let log = File::create(home.path().join("log")).unwrap();
        let mut command = Command::new(program());
        command.args(["--logfile", "", "--config"]).arg(config);
        name_world(&mut command, home.path());
        let child = command
            .env("HOME", home.path())
            .stdin(Stdio::null())
            .stdout(log.try_clone().unwrap())
            .stderr(log)
            .spawn()
            .unwrap();
        Server { child, world: world.path().to_owned(), home, port }
    }

    /// Waits for the script's answer.
    pub fn answer(&mut self) -> Value {
        let path = self.world.join("answer.json");
        self.wait_until(|child| path.exists() || child.try_wait().unwrap().is_some());
        let text = fs::read(&path).unwrap_or_else(|_| panic!("no answer:\n{}", self.log()));
        fs::remove_file(path).unwrap();
        whole_numbers(serde_json::from_slice(&text).unwrap())
    }

    /// The server's process id.
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Lets the server save and end, asserts that it logged no error, and takes the script away.
    pub fn stop(self) {
        let log = self.stop_for_log();
        assert!(!log.contains("ERROR"), "{log}");
    }

    /// As [`Server::stop`], but gives the log, which may have errors.
    pub fn stop_for_log(mut self) -> String {
        fs::write(self.world.join("stop"), "").unwrap();
        self.wait_until(|child| child.try_wait().unwrap().is_some());
        let log = self.log();
        assert!(self.child.wait().unwrap().success(), "{log}");
        fs::remove_file(self.world.join("stop")).unwrap();
        fs::remove_dir_all(self.world.join("worldmods/probe")).unwrap();
        log
    }

    /// The port that it listens on.
    pub fn port(&self) -> u16 {
        self.port
    }

    fn wait_until(&mut self, done: impl Fn(&mut Child) -> bool) {
        let start = Instant::now();
        while !done(&mut self.child) {
            assert!(start.elapsed() < Duration::from_secs(300), "it hangs:\n{}", self.log());
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.home.path().join("log")).unwrap()).into_owned()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// The one that `VOXHERD_SERVER` names, or else Debian's.
pub fn program() -> PathBuf {
    std::env::var_os("VOXHERD_SERVER").map_or_else(|| installed("minetestserver"), PathBuf::from)
}

/// A program of Debian's packages of Luanti.
pub fn installed(name: &str) -> PathBuf {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let folders = std::env::split_paths(&path).chain([Path::new("/usr/games").to_owned()]);
    let mut programs = folders.map(|folder| folder.join(name));
    programs.find(|program| program.is_file()).unwrap_or_else(|| panic!("{name} is not installed"))
}

/// Lua has only floats, so the server writes 3 as `3.0`.
fn whole_numbers(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(whole_numbers).collect(),
        Value::Object(fields) => fields.into_iter().map(|(k, v)| (k, whole_numbers(v))).collect(),
        other => other.as_f64().filter(|n| n.fract() == 0.0).map_or(other, |n| (n as i64).into()),
    }
}
