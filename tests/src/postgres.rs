//! A real PostgreSQL server in a temporary folder, which listens on a Unix socket in it, and at most
//! on loopback besides.

use std::fs::{self, File};
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use postgres::{Client, NoTls};
use rustix::process::{Pid, Signal, geteuid, kill_process};
use tempfile::TempDir;

use crate::world::{Blobs, WORLD_MT, World};

/// The password of the user `luanti`, who owns the databases and is no superuser.
pub const PASSWORD: &str = "hunter2";

/// A running server. Dropping it stops the server and deletes its files.
///
/// ```text
/// let cluster = Cluster::start();
/// let twin = cluster.twin_of(&world);           // the same world, with its map in PostgreSQL
/// voxherd!("replace", twin.path(), "a=b", "--in-place").run().exits(0);
/// twin.blobs();                                 // as blocks() and cells(), it follows world.mt
/// ```
#[derive(Debug)]
pub struct Cluster {
    server: Child,
    folder: TempDir,
    port: u16,
    databases: AtomicU32,
}

impl Cluster {
    /// Makes a cluster and starts its server, which takes about a second.
    pub fn start() -> Cluster {
        Cluster::start_with(5432, "", &[])
    }

    /// With more lines for `pg_hba.conf`, and these files in its folder of data. Among them may be
    /// `postgresql.auto.conf`. If there are such lines, it listens on loopback too.
    pub fn start_with(port: u16, more_access: &str, files: &[(&str, Vec<u8>)]) -> Cluster {
        let folder = TempDir::new().unwrap();
        let (path, user) = (folder.path(), unprivileged());
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
        user.iter().for_each(|&(uid, gid)| chown(path, Some(uid), Some(gid)).unwrap());
        let command = |name: &str| {
            let mut command = Command::new(program(name));
            command.env_clear().current_dir(path).stdin(Stdio::null()).args(["-D", "data"]);
            user.map(|(uid, gid)| command.uid(uid).gid(gid));
            command
        };
        let flags =
            ["--no-sync", "--no-locale", "--encoding=UTF8", "--auth=trust", "--username=admin"];
        let made = command("initdb").args(flags).output().unwrap();
        assert!(made.status.success(), "{made:?}");
        let access = "local all admin trust\nlocal all all scram-sha-256\n";
        fs::write(path.join("data/pg_hba.conf"), [access, more_access].concat()).unwrap();
        for (name, bytes) in files {
            let file = path.join("data").join(name);
            fs::write(&file, bytes).unwrap();
            fs::set_permissions(&file, fs::Permissions::from_mode(0o600)).unwrap();
            user.iter().for_each(|&(uid, gid)| chown(&file, Some(uid), Some(gid)).unwrap());
        }

        let mut server = command("postgres");
        let address = if more_access.is_empty() { "" } else { "127.0.0.1" };
        server
            .args([format!("--listen_addresses={address}"), format!("--port={port}")])
            .args(["--fsync=off", "--shared_buffers=32MB", "-k"])
            .arg(path);
        let server = server.stderr(File::create(path.join("log")).unwrap()).spawn().unwrap();
        let cluster = Cluster { server, folder, port, databases: AtomicU32::new(0) };
        let start = Instant::now();
        while Client::connect(&cluster.admin_connection(), NoTls).is_err() {
            assert!(start.elapsed() < Duration::from_secs(120), "no start:\n{}", cluster.log());
            std::thread::sleep(Duration::from_millis(20));
        }
        cluster
            .admin()
            .batch_execute(&format!("CREATE USER luanti PASSWORD '{PASSWORD}'"))
            .unwrap();
        cluster
    }

    /// The folder of the server's socket.
    pub fn host(&self) -> &Path {
        self.folder.path()
    }

    /// The superuser's connection, to a database that holds no map.
    pub fn admin(&self) -> Client {
        connect(&self.admin_connection())
    }

    /// Makes a database with no table, and gives the connection string for it.
    pub fn database(&self) -> String {
        let name = format!("map{}", self.databases.fetch_add(1, Ordering::Relaxed));
        self.admin().batch_execute(&format!("CREATE DATABASE {name} OWNER luanti")).unwrap();
        let host = self.host().display();
        format!("host={host} port={} user=luanti password={PASSWORD} dbname={name}", self.port)
    }

    /// A new world with the rows and the top-level files of `world`, and its map in a new database.
    pub fn twin_of(&self, world: &World) -> World {
        let twin = self.world("smallint", "posx, posy, posz", &world.blobs());
        for entry in fs::read_dir(world.path()).unwrap().map(Result::unwrap) {
            let name = entry.file_name().into_string().unwrap();
            if entry.path().is_file() && name != "world.mt" && !name.starts_with("map.sqlite") {
                fs::copy(entry.path(), twin.path().join(name)).unwrap();
            }
        }
        twin
    }

    /// A world of these rows, whose table has positions of the type `integer` and this primary key.
    pub fn world(&self, integer: &str, key: &str, blobs: &Blobs) -> World {
        let (world, connection) = (World::without_map(), self.database());
        let backend = format!("\nbackend = postgresql\npgsql_connection = {connection}\n");
        let settings = WORLD_MT.replace("\nbackend = sqlite3\n", &backend);
        fs::write(world.path().join("world.mt"), settings).unwrap();

        let mut client = connect(&connection);
        let columns = ["posX", "posY", "posZ"].map(|name| format!("{name} {integer} NOT NULL, "));
        let create =
            format!("CREATE TABLE blocks ({}data BYTEA, PRIMARY KEY ({key}))", columns.concat());
        client.batch_execute(&create).unwrap();
        let [x, y, z] = [0, 1, 2].map(|axis| Vec::from_iter(blobs.keys().map(|at| at[axis])));
        let insert =
            "INSERT INTO blocks SELECT * FROM unnest($1::int[], $2::int[], $3::int[], $4::bytea[])";
        client.execute(insert, &[&x, &y, &z, &Vec::from_iter(blobs.values())]).unwrap();
        world
    }

    /// What the server has logged.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.host().join("log")).unwrap()).into_owned()
    }

    fn admin_connection(&self) -> String {
        format!("host={} port={} user=admin dbname=postgres", self.host().display(), self.port)
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        // An immediate shutdown, which also ends the server's children.
        let _ = kill_process(Pid::from_child(&self.server), Signal::QUIT);
        let _ = self.server.wait();
    }
}

impl World {
    /// The connection string of its map, if `world.mt` says that it is in PostgreSQL.
    pub fn connection(&self) -> Option<String> {
        let text = fs::read_to_string(self.path().join("world.mt")).ok()?;
        text.lines().find(|line| *line == "backend = postgresql")?;
        text.lines().find_map(|line| line.strip_prefix("pgsql_connection = ")).map(str::to_owned)
    }

    /// A connection to its map in PostgreSQL. While it lives, `--in-place` is refused.
    pub fn client(&self) -> Client {
        connect(&self.connection().expect("the map is in PostgreSQL"))
    }
}

/// Connects to a database of a [`Cluster`].
pub fn connect(connection: &str) -> Client {
    Client::connect(connection, NoTls).unwrap()
}

/// Every row of a map.
pub fn blobs(connection: &str) -> Blobs {
    let rows =
        connect(connection).query("SELECT posx::int, posy::int, posz::int, data FROM blocks", &[]);
    rows.unwrap().iter().map(|row| ([row.get(0), row.get(1), row.get(2)], row.get(3))).collect()
}

/// PostgreSQL refuses to run as root, so root runs it as `postgres`.
fn unprivileged() -> Option<(u32, u32)> {
    geteuid().is_root().then(|| {
        let users = fs::read_to_string("/etc/passwd").unwrap();
        let user = users.lines().find(|line| line.starts_with("postgres:"));
        let mut ids = user.expect("there is no user postgres").split(':').skip(2).map(str::parse);
        (ids.next().unwrap().unwrap(), ids.next().unwrap().unwrap())
    })
}

/// One of PostgreSQL's programs, which Debian keeps off the path.
pub fn program(name: &str) -> PathBuf {
    let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let path = std::env::var_os("PATH").unwrap_or_default();
    let folders =
        versions.map(|version| version.path().join("bin")).chain(std::env::split_paths(&path));
    let mut complete = folders.filter(|folder| folder.join("initdb").is_file());
    complete.next().expect("postgresql is not installed").join(name)
}
