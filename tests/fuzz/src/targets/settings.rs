//! `world.mt`, `map_meta.txt`, `env_meta.txt` and connection strings. Nothing is connected to.

use std::collections::BTreeMap;
use std::fs;

use voxherd_worlds::database::Conninfo;
use voxherd_worlds::luanti::{
    MapSource, game_time, map_of_folder, mapchunk_size, set_backend, set_game_time,
};

use super::{MIB, scratch, texts, within, write};

const PASSWORD: &str = "hunter2";

type Values<'a> = BTreeMap<&'a [u8], Vec<u8>>;

/// The input is all three files. What is accepted must be what the server reads.
pub fn check(file: &[u8]) -> bool {
    let folder = scratch();
    let [world, _, env] =
        ["world.mt", "map_meta.txt", "env_meta.txt"].map(|name| write(name, file));
    let number = |value: &Vec<u8>| str::from_utf8(value).ok()?.parse::<u64>().ok();

    if let Ok(time) = game_time(&folder) {
        assert_eq!(time, as_server(file, "EnvArgsEnd").get(&b"game_time"[..]).and_then(number));
    }
    set_game_time(&folder, 77).unwrap();
    assert_eq!(as_server(&fs::read(env).unwrap(), "EnvArgsEnd")[&b"game_time"[..]], b"77");

    if let Ok(size) = mapchunk_size(&folder) {
        let stated = as_server(file, "[end_of_params]").remove(&b"chunksize"[..]);
        assert_eq!(size.is_some(), stated.is_some());
        if let Some((Ok(size), side)) = size.zip(stated.as_ref().and_then(number)) {
            assert_eq!(size.map(u64::from), [side; 3]);
        }
    }

    let Ok(map) = within(MIB + 32 * file.len(), || map_of_folder(&folder)) else {
        return false;
    };
    assert_is_the_servers(&map, file);
    set_backend(&folder, None).unwrap();
    let copy = fs::read(world).unwrap();
    assert_is_the_servers(&MapSource::Sqlite(folder), &copy);
    assert!(!as_server(&copy, "").contains_key(&b"pgsql_connection"[..]));
    true
}

fn assert_is_the_servers(map: &MapSource, file: &[u8]) {
    let values = as_server(file, "");
    let value = |key: &str| values.get(key.as_bytes()).map(|value| String::from_utf8_lossy(value));
    assert_eq!(value("readonly_backend"), None);
    match map {
        MapSource::Sqlite(_) => assert_eq!(value("backend").unwrap_or("sqlite3".into()), "sqlite3"),
        MapSource::Postgres(database) => {
            assert_eq!(value("backend").unwrap(), "postgresql");
            let servers = Conninfo::parse(&value("pgsql_connection").unwrap());
            assert!(servers.as_ref() == Ok(database));
        }
    }
}

/// The settings as the server reads them on Unix, plainly and slowly.
fn as_server<'a>(file: &'a [u8], end: &str) -> Values<'a> {
    let mut values = Values::new();
    read_group(&mut file.split(|&byte| byte == b'\n'), end, &mut values);
    values
}

/// Returns whether it found the group's end.
fn read_group<'a>(
    lines: &mut dyn Iterator<Item = &'a [u8]>,
    end: &str,
    values: &mut Values<'a>,
) -> bool {
    while let Some(line) = lines.next().map(trim) {
        if !line.is_empty() && line == end.as_bytes() {
            return true;
        }
        let Some(equals) = line.iter().position(|&byte| byte == b'=').filter(|_| line[0] != b'#')
        else {
            continue;
        };
        let value = match trim(&line[equals + 1..]) {
            b"{" if !read_group(lines, "}", &mut Values::new()) => break,
            b"\"\"\"" => {
                let inside = Vec::from_iter(lines.take_while(|line| line != b"\"\"\""));
                trim(&inside.join(&b'\n')).to_vec()
            }
            value => value.to_vec(),
        };
        values.insert(trim(&line[..equals]), value);
    }
    false
}

fn trim(mut text: &[u8]) -> &[u8] {
    while let [b' ' | 9..=13, rest @ ..] | [rest @ .., b' ' | 9..=13] = text {
        text = rest;
    }
    text
}

pub fn seeds() -> Vec<Vec<u8>> {
    texts(&[
        "gameid = minetest\nbackend = sqlite3\nblocksize = 16\n# readonly_backend = x\n",
        "\u{feff}gameid = a\r\nbackend = postgresql\r\npgsql_connection = dbname=a user=b\r\n",
        "noise = {\n\tchunksize = 2\n}\nchunksize = (3,2,3)\n[end_of_params]\n",
        "note = \"\"\"\nbackend = redis\n\"\"\"\ngame_time = 12\nchunksize = 4\nEnvArgsEnd\n",
    ])
}

/// The input is a connection string, in which no message may repeat the password.
pub fn check_conninfo(text: &[u8]) -> bool {
    let text = String::from_utf8_lossy(text);
    let parsed = within(MIB + 64 * text.len(), || Conninfo::parse(&text));
    let shown = parsed.as_ref().map_or_else(ToString::to_string, |all| format!("{all:?}"));
    assert!(!shown.contains(PASSWORD), "{shown}");
    let Ok(database) = parsed else {
        return false;
    };
    // What is written to a new world is what the server then reads, or else is refused.
    let world = write("world.mt", "gameid = minetest\n");
    set_backend(&scratch(), Some(&database)).unwrap();
    assert_is_the_servers(&MapSource::Postgres(database), &fs::read(world).unwrap());
    true
}

pub fn conninfos() -> Vec<Vec<u8>> {
    texts(&[
        r"dbname = a user='b \'c' password=hunter2 port=1",
        "postgresql://u:hunter2%40@[::1]:2,%2Frun/d?ssl=true&port=3",
    ])
}
