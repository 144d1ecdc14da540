//! The parts of the offline crates stand in layers, and the jobs know no format.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

fn source(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tools").join(name).join("src")
}

/// The code of a file or a folder, without comments.
fn code(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| code(&entry.unwrap().path())).collect(),
        Err(_) => {
            let text = fs::read_to_string(path).unwrap();
            text.split_inclusive('\n').filter(|line| !line.trim().starts_with("//")).collect()
        }
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .filter(|word| !word.is_empty())
}

/// The first word of each path that begins with `root`.
fn named_under<'a>(code: &'a str, root: &str) -> BTreeSet<&'a str> {
    let first_words = |rest: &'a str| match rest.strip_prefix('{') {
        Some(list) => words(list.split(';').next().unwrap()).collect(),
        None => Vec::from_iter(words(rest).take(1)),
    };
    code.split(root).skip(1).flat_map(first_words).collect()
}

/// Each part of a crate, with its code.
fn parts(name: &str) -> BTreeMap<String, String> {
    let paths = fs::read_dir(source(name)).unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| (path.file_stem().unwrap().to_str().unwrap().into(), code(&path))).collect()
}

#[test]
fn no_part_imports_one_that_imports_it() {
    for name in ["worlds", "jobs"] {
        let mut parts = parts(name);
        let root = parts.remove("lib").unwrap();
        let mut homes =
            BTreeMap::from_iter(parts.keys().map(|part| (part.as_str(), part.as_str())));
        for export in root.split("pub use ").skip(1) {
            let mut words = words(export.split(';').next().unwrap());
            let home = words.next().unwrap();
            homes.extend(words.map(|item| (item, home)));
        }
        let mut imports = BTreeMap::new();
        for (part, code) in &parts {
            let named = named_under(code, "crate::").into_iter();
            let others = named.filter_map(|word| homes.get(word).copied()).filter(|it| it != part);
            imports.insert(part.as_str(), BTreeSet::from_iter(others));
        }
        assert!(imports.values().map(BTreeSet::len).sum::<usize>() > 5);
        let is_lowest =
            |all: &BTreeMap<_, BTreeSet<_>>, part| all[part].iter().all(|it| !all.contains_key(it));
        while let Some(&lowest) = imports.keys().find(|&&part| is_lowest(&imports, part)) {
            imports.remove(lowest);
        }
        assert!(imports.is_empty(), "in {name}, these are in a circle or above one: {imports:#?}");
    }
}

#[test]
fn only_luantis_own_jobs_name_a_format() {
    let formats = ["luanti", "lvl", "minecraft", "store"];
    for (part, code) in parts("jobs") {
        let named = named_under(&code, "voxherd_worlds::");
        let found = Vec::from_iter(formats.into_iter().filter(|it| named.contains(it)));
        assert_eq!(found, Vec::from_iter((part == "luanti").then_some("luanti")), "{part}");
    }
}
