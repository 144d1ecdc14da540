//! `world.mt`, `map_meta.txt` and `env_meta.txt`, which voxherd must read as the server does.

use std::fs;

use voxherd::WorldOptions;
use voxherd_tests::run::Run;
use voxherd_tests::server::Server;
use voxherd_tests::{Block, Outcome, Table, World, voxherd};
use voxherd_worlds::luanti::{MapSource, map_of_folder};

use crate::typed::saved;

/// How many of the [`saved`] forms come first that the server reads as they are meant.
const UNDERSTOOD: usize = 3;
const UNCLEAR: &str = "server does not read";

fn world_with(name: &str, bytes: impl AsRef<[u8]>) -> World {
    let world = World::new(Table::Pos, [([0; 3], Block::filled(29, "a:stone"))]);
    fs::write(world.path().join(name), bytes).unwrap();
    world
}

/// What voxherd makes of a `world.mt`.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Verdict {
    Sqlite,
    Leveldb,
    /// It seems to say `leveldb`, and for this cause the server does not see that.
    Unclear(&'static str),
}

fn world_files() -> Vec<(Vec<u8>, Verdict)> {
    use Verdict::*;
    let typed: [(&[u8], _); 15] = [
        (b"backend=leveldb", Leveldb),
        (b"\x0b backend\x0c= leveldb\r\r\n", Leveldb),
        (b"world_name = caf\xe9\nbackend = leveldb", Leveldb),
        (b"\xef\xbb\xbfgameid = minetest\nbackend = leveldb", Leveldb),
        (b"backend = sqlite3\nbackend = leveldb", Leveldb),
        (b"}\nmotd = \"\"\"\n\"\"\"\nbackend = leveldb", Leveldb),
        (b"backend: leveldb", Sqlite),
        (b"mod = {\nbackend = leveldb\n}", Sqlite),
        // As the server leaves a file whose key it did not see.
        (b"Backend = leveldb\nbackend = sqlite3", Sqlite),
        (b"Backend = leveldb", Unclear("lower case")),
        (b"backend = sqlite3\nBACKEND = leveldb", Unclear("lower case")),
        (b"backend\xc2\xa0= leveldb", Unclear("no-break space")),
        (b"backend\xa0= leveldb", Unclear("not UTF-8")),
        (b"motd = \"\"\"\r\n\"\"\"\r\nbackend = leveldb", Unclear("closes nothing")),
        (b"motd = \"\"\"\n \"\"\"\nbackend = leveldb", Unclear("closes nothing")),
    ];
    let mut files = Vec::from(typed.map(|(bytes, verdict)| (bytes.to_vec(), verdict)));
    let leveldb = saved("backend = leveldb\ngameid = minetest\n").into_iter().enumerate();
    files.extend(
        leveldb.map(|(n, (form, bytes))| {
            (bytes, if n < UNDERSTOOD { Leveldb } else { Unclear(form) })
        }),
    );
    files.extend(saved("gameid = minetest\nbackend = sqlite3\n").map(|(_, bytes)| (bytes, Sqlite)));
    files
}

#[test]
fn a_map_is_used_only_if_both_the_server_and_a_person_would_take_it() {
    for (bytes, verdict) in world_files() {
        let outcome = voxherd!("count", world_with("world.mt", bytes).path()).run();
        match verdict {
            Verdict::Sqlite => outcome.exits(0),
            Verdict::Leveldb => outcome.exits(1).complains(&["leveldb", "--migrate"]),
            Verdict::Unclear(cause) => outcome.exits(1).complains(&["world.mt:", UNCLEAR, cause]),
        };
    }
}

#[test]
#[ignore = "needs minetest-server"]
fn the_real_server_reads_each_file_as_is_assumed() {
    let (world, files) = (world_with("unused", ""), world_files());
    for (number, (bytes, _)) in files.iter().enumerate() {
        fs::write(world.path().join(format!("{number}.mt")), bytes).unwrap();
    }
    let script = r#"local seen = {}
        for n = 0, LAST do
          seen[n + 1] = Settings(minetest.get_worldpath() .. "/" .. n .. ".mt"):get("backend") or "sqlite3"
        end
        answer(seen)"#;
    let seen = Server::ask(&world, &script.replace("LAST", &(files.len() - 1).to_string()));
    for (number, (bytes, verdict)) in files.iter().enumerate() {
        let is_right = match verdict {
            Verdict::Sqlite => seen[number] == "sqlite3",
            Verdict::Leveldb => seen[number] == "leveldb",
            Verdict::Unclear(_) => seen[number] != "leveldb",
        };
        assert!(is_right, "it reads {} in {}", seen[number], bytes.escape_ascii());
    }
}

#[test]
fn a_value_that_the_server_would_refuse_is_refused_with_the_fix() {
    let count = |text| voxherd!("count", world_with("world.mt", text).path()).run();
    for text in ["blocksize = 016", "blocksize = 16 # cells", "blocksize = 16.0"] {
        count(text).exits(0);
    }
    for (text, cause) in [
        ("backend = SQLite3", "`backend = sqlite3`"),
        ("backend = \"sqlite3\"", "`backend = sqlite3`"),
        ("backend = “sqlite3”", "`backend = sqlite3`"),
        ("backend = sqlite3 # the default", "`backend = sqlite3`"),
        ("backend = postgres", "`backend = postgresql`"),
        ("blocksize = \"16\"", "plain 16"),
        ("Readonly_backend = sqlite3", "lower case"),
        ("backend = sqlite3\nnoise = {\n", "world.mt:2: this { is never closed"),
    ] {
        count(text).exits(1).complains(&[cause]);
    }
}

/// These are only parsed: no command may connect to what a mangled file names.
#[test]
fn no_form_of_a_database_is_misread_or_shows_its_password() {
    let text = "backend = postgresql\npgsql_connection = dbname=a password=hunter2\n";
    let read = |bytes: &[u8]| map_of_folder(world_with("world.mt", bytes).path());
    let MapSource::Postgres(expected) = read(text.as_bytes()).unwrap() else { panic!() };
    let joined = [" ", ";", ""].map(|end| text.replace('\n', end).into_bytes());
    let others =
        [text.replace("postgresql\n", "redis ").into(), text.replace("pgsql", "PGSQL").into()];
    let latin1 = [text.trim_end().as_bytes(), b"\xe9x"].concat();
    let forms =
        saved(text).map(|form| form.1).into_iter().chain(joined).chain(others).chain([latin1]);
    for (number, bytes) in forms.enumerate() {
        match read(&bytes) {
            Ok(MapSource::Postgres(read)) => assert!(number < UNDERSTOOD && read == expected),
            Ok(other) => panic!("{other:?} for {}", bytes.escape_ascii()),
            Err(error) => assert!(number >= UNDERSTOOD && !error.to_string().contains("hunter2")),
        }
    }
}

/// The chunk size and the game time in seconds of the store that the world becomes.
fn converted(name: &str, bytes: impl AsRef<[u8]>) -> Result<(u32, u64), Outcome> {
    let world = world_with(name, bytes);
    let store = world.scratch().join("store");
    let outcome = voxherd!("convert", world.path(), store, "--to", "store").run();
    let store = WorldOptions::new().open_read_only(store).map_err(|_| outcome.exits(1))?;
    Ok((store.chunk_grid().chunk_size(), store.time().as_millis() / 1000))
}

#[test]
fn the_chunk_size_and_the_game_time_are_the_servers_or_an_error() {
    for (name, text, expected) in [
        ("map_meta.txt", "chunksize = 3\nseed = 1\n[end_of_params]\n", (3, 0)),
        ("env_meta.txt", "game_time = 70\nday_count = 1\nEnvArgsEnd\n", (5, 70)),
    ] {
        for (number, (form, bytes)) in saved(text).into_iter().enumerate() {
            match number < UNDERSTOOD {
                true => assert_eq!(converted(name, bytes).unwrap(), expected),
                false => _ = converted(name, bytes).unwrap_err().complains(&[name, UNCLEAR, form]),
            }
        }
    }
    for (name, text, cause) in [
        ("map_meta.txt", "[end_of_params]\nchunksize = 3", "end mark"),
        ("map_meta.txt", "ChunkSize = 3", "lower case"),
        ("map_meta.txt", "chunksize = \"3\"", "plain number"),
        ("map_meta.txt", "chunksize = (3)", "plain number"),
        ("map_meta.txt", "chunksize = 3 # small", "plain number"),
        ("env_meta.txt", "game_time = \"70\"", "whole number"),
        ("env_meta.txt", "game_time = 1,070", "whole number"),
    ] {
        converted(name, text).unwrap_err().complains(&[name, cause]);
    }
    // The server takes 5 in place of so large a size.
    let world = world_with("map_meta.txt", "chunksize = 13");
    let mut prune = voxherd!("prune", world.path(), "--keep", "air", "--dry-run");
    prune.run().exits(1).complains(&["chunksize", "13"]);
}

#[test]
fn a_mod_storage_that_the_server_would_not_open_is_not_read() {
    for (text, warning) in [("gameid = minetest", ""), ("Mod_storage_backend = sqlite3", UNCLEAR)] {
        let world = world_with("world.mt", text);
        fs::write(world.path().join("mod_storage.sqlite"), "stale").unwrap();
        let store = world.scratch().join("store");
        let outcome = voxherd!("convert", world.path(), store, "--to", "store").run().exits(0);
        assert_eq!(outcome.complains(&[warning]).stderr.contains("labels"), !warning.is_empty());
    }
}
