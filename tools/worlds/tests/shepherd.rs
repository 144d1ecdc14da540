//! Mapchunk Shepherd's labels, and the settings that go with them.

use std::fs;
use std::path::Path;

use proptest::prelude::*;
use rusqlite::Connection;
use tempfile::TempDir;
use voxherd_storage::ChunkId;
use voxherd_worlds::luanti::shepherd::{
    Format, Label, Labels, Shepherd, parse_labels, write_labels,
};
use voxherd_worlds::luanti::{chunk_grid, game_time, set_game_time};

fn label(tag: &str, millis: u64) -> Label {
    Label { tag: tag.into(), millis }
}

fn with_file(name: &str, text: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("mod_storage")).unwrap();
    fs::write(folder.path().join(name), text).unwrap();
    folder
}

fn with_json(json: &str) -> TempDir {
    with_file("mod_storage/mapchunk_shepherd", json)
}

fn chunks(folder: &Path) -> Vec<(ChunkId, Option<Vec<Label>>)> {
    Shepherd::read(folder).unwrap().chunks().collect()
}

#[test]
fn every_spelling_of_a_list_is_read() {
    let text = b" return { { 'a\\'\\65\\0661\\x43\\u{e9}\\z \n \\\r\n\\t' , 1.5 , } ;\n{\"b\\\\\",1e+3}, } ";
    assert_eq!(parse_labels(text).unwrap(), [label("a'AB1Cé\n\t", 1500), label("b\\", 1_000_000)]);
    assert_eq!(parse_labels(b"return {}").unwrap(), []);
    assert_eq!(
        write_labels(&[label("tag", 10_000), label("o", 20_250)]),
        br#"return {{"tag",10},{"o",20.25}}"#
    );
}

#[test]
fn anything_else_is_refused() {
    for text in [
        "",
        "return {{\"a\",1}} os.exit()",
        "return {{\"a\",os.time()}}",
        "return {{\"a\",-1}}",
        "return {{\"a\",1e99}}",
        "return {{\"a\"}}",
        "return {{\"a\",1}{\"b\",2}}",
        "return {{\"\\256\",1}}",
        "return {{\"\\255\",1}}",
        "return {{\"a,1}}",
    ] {
        assert_eq!(parse_labels(text.as_bytes()), None, "{text}");
    }
}

#[test]
fn the_settings_say_which_format_it_is() {
    for (json, format) in [
        ("null", Format::Absent),
        (r#"{"shepherd_db_version":"1","chunksize":"5"}"#, Format::Current),
        (r#"{"shepherd_purge_seq":"2"}"#, Format::Current),
        (r#"{"chunksize":"80"}"#, Format::Legacy),
        (r#"{"MF8wXzA":"return {}"}"#, Format::Legacy),
        (r#"{"shepherd_db_version":"2","chunksize":"5"}"#, Format::Newer(2)),
        (r#"{"shepherd_db_version":"1","chunksize":"3"}"#, Format::OtherChunkSize(3)),
    ] {
        assert_eq!(Shepherd::read(with_json(json).path()).unwrap().format(5), format, "{json}");
    }
    let error = Shepherd::read(with_json("[1]").path()).err().unwrap();
    assert!(error.to_string().contains("mapchunk_shepherd is not a JSON object"), "{error}");
}

#[test]
fn writing_a_database_changes_only_the_chunks_that_differ() {
    let folder = with_file("world.mt", "mod_storage_backend = sqlite3");
    fs::write(folder.path().join("mod_storage/mapchunk_shepherd"), "stale").unwrap();
    let database = Connection::open(folder.path().join("mod_storage.sqlite")).unwrap();
    database
        .execute_batch("CREATE TABLE entries (modname, key, value, PRIMARY KEY (modname, key))")
        .unwrap();
    let [same, changed, gone, odd, new] = [0, 1, 2, 3, 4].map(|x| ChunkId::new(x, -1, 0));
    let mut rows = vec![
        ("shepherd_db_version".to_owned(), "1"),
        (format!("{}_time", gone.key()), "7"),
        (same.key(), "return { {'b', 2}, {'a', 1} }"),
        (odd.key(), "return nil"),
        (changed.key(), "return {{'a',1}}"),
        (gone.key(), "return {{'a',1}}"),
    ];
    let insert = |name, (key, value): &(String, &str)| {
        let row = (name, key.as_bytes(), value.as_bytes());
        database.execute("INSERT INTO entries VALUES (?1, ?2, ?3)", row).unwrap();
    };
    rows.iter().for_each(|row| {
        ["mapchunk_shepherd", "other"].into_iter().for_each(|name| insert(name, row))
    });
    let stored = |name| -> Vec<(Vec<u8>, Vec<u8>)> {
        let mut select = database
            .prepare("SELECT key, value FROM entries WHERE modname = ?1 ORDER BY rowid")
            .unwrap();
        select.query_map([name], |row| row.try_into()).unwrap().map(Result::unwrap).collect()
    };
    let before = stored("other");
    assert!(chunks(folder.path()).contains(&(odd, None)));

    let labels = Labels::from([
        (same, vec![label("a", 1000), label("b", 2000)]),
        (changed, vec![label("a", 9000)]),
        (new, vec![label("c", 0)]),
    ]);
    Shepherd::read(folder.path()).unwrap().write(labels, 5).unwrap();
    rows.splice(4.., [(changed.key(), r#"return {{"a",9}}"#), (new.key(), r#"return {{"c",0}}"#)]);
    let mut expected = Vec::from_iter(rows.into_iter().map(|(k, v)| (k.into_bytes(), v.into())));
    let mut found = stored("mapchunk_shepherd");
    expected.sort();
    found.sort();
    assert_eq!((found, stored("other")), (expected, before));
}

#[test]
fn a_purged_file_is_current_and_counts_the_purge() {
    let folder = with_json(r#"{"chunksize":"80","MV8xXzE":"return {{\"old\",1}}"}"#);
    let mut shepherd = Shepherd::read(folder.path()).unwrap();
    shepherd.purge(1, "migration");
    shepherd.write(Labels::from([(ChunkId::new(0, 0, 0), vec![label("é", 0)])]), 5).unwrap();
    assert_eq!(Shepherd::read(folder.path()).unwrap().format(5), Format::Current);
    assert_eq!(chunks(folder.path()), [(ChunkId::new(0, 0, 0), Some(vec![label("é", 0)]))]);
    let json = fs::read_to_string(folder.path().join("mod_storage/mapchunk_shepherd")).unwrap();
    assert!(json.contains(r#""shepherd_purge_seq":"1""#), "{json}");
}

#[test]
fn a_chunk_size_is_a_number_or_a_cube() {
    let size = |text| {
        chunk_grid(with_file("map_meta.txt", text).path()).map(|grid| grid.chunk_size()).ok()
    };
    assert_eq!(["", "chunksize = 3", "chunksize = (2, 2, 2)"].map(size), [5, 3, 2].map(Some));
    assert_eq!(["chunksize = (5,3,5)", "chunksize = 0", "chunksize = x"].map(size), [None; 3]);
}

#[test]
fn setting_the_game_time_keeps_the_other_lines() {
    let folder = with_file("env_meta.txt", "day_count = 3\ngame_time = 12\nEnvArgsEnd\n");
    assert_eq!(game_time(folder.path()).unwrap(), Some(12));
    set_game_time(folder.path(), 99).unwrap();
    let text = fs::read_to_string(folder.path().join("env_meta.txt")).unwrap();
    assert_eq!(text, "day_count = 3\ngame_time = 99\nEnvArgsEnd\n");
}

proptest! {
    #[test]
    fn labels_read_back_and_a_mutated_list_never_panics(
        labels in prop::collection::vec(("(?s).{0,6}|[\"\\\\\n\r0-9\0]{0,6}", 0..1u64 << 48), 0..4),
        (at, byte) in (0..200usize, any::<u8>()),
    ) {
        let labels = Vec::from_iter(labels.into_iter().map(|(tag, millis)| Label { tag, millis }));
        let mut text = write_labels(&labels);
        prop_assert_eq!(parse_labels(&text), Some(labels));
        let at = at % text.len();
        prop_assert_eq!(parse_labels(&text[..at]), None);
        text[at] = byte;
        if let Some(read) = parse_labels(&text) {
            prop_assert_eq!(parse_labels(&write_labels(&read)), Some(read));
        }
    }
}
