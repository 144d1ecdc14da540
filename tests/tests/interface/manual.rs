//! Every command line of the manual is parsed, and those that need no server are run.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use voxherd_tests::run::Run;
use voxherd_tests::voxherd;

use crate::interface::flags::commands;
use crate::interface::kit::{DEMO, minecraft, page, repository, spans};

/// A line with one of these needs PostgreSQL or a server's work, or runs for long.
const ONLY_PARSED: [&str; 6] = ["--again", "--pgsql", "big_world", "bench", "simulate", "demo"];

type Words = Vec<String>;

fn pages() -> Vec<String> {
    let files = fs::read_dir(repository().join("docs")).unwrap();
    let names = files.map(|file| format!("docs/{}", file.unwrap().file_name().display()));
    names
        .filter(|name| name.ends_with(".md"))
        .chain(["README.md".into()])
        .map(|it| page(&it))
        .collect()
}

/// Splits as a shell would, given only single quotes and comments.
fn split(line: &str) -> Words {
    let (mut words, mut is_quoted) = (vec![String::new()], false);
    for letter in line.split(" #").next().unwrap().chars() {
        match letter {
            '\'' => is_quoted = !is_quoted,
            ' ' if !is_quoted => words.push(String::new()),
            '*' | '"' | '$' | '(' if !is_quoted => panic!("a shell would expand this: {line}"),
            _ => words.last_mut().unwrap().push(letter),
        }
    }
    words.into_iter().filter(|word| !word.is_empty()).collect()
}

/// The lines for voxherd in each block of code, and the recipes in tables.
fn examples(page: &str) -> Vec<Vec<Words>> {
    let (mut blocks, mut is_fenced) = (vec![Vec::new()], false);
    let names = Vec::from_iter(commands().into_iter().map(|command| command.0));
    for line in page.lines() {
        is_fenced ^= line.starts_with("```");
        let code = if is_fenced { Some(line.trim()) } else { line.strip_prefix("    ") };
        match code.map(|code| code.replace("cargo run --release --", "voxherd")) {
            // The synopsis, and a line of Cargo.toml.
            Some(code) if code.starts_with("voxherd COMMAND") || code.starts_with("voxherd =") => {}
            Some(code) if code.starts_with("voxherd ") || code.starts_with("mkdir ") => {
                blocks.last_mut().unwrap().push(split(&code));
            }
            Some(_) => {}
            None => {
                for span in spans(line).into_iter().filter(|_| line.starts_with('|')) {
                    let words = Vec::from_iter(span.split(' '));
                    if words.contains(&"world") && names.iter().any(|name| name == words[0]) {
                        let line = span.replace("BOX", "0,0,0:20,20,20");
                        blocks.push(vec![split(&format!("voxherd {line} --dry-run"))]);
                    }
                }
                blocks.push(Vec::new());
            }
        }
    }
    blocks.retain(|block| block.iter().any(|words| words[0] == "voxherd"));
    blocks
}

#[track_caller]
fn assert_parses(words: &Words) {
    let verdict = voxherd_cli::check_usage(&Vec::from_iter(words.iter().map(OsString::from)));
    verdict.unwrap_or_else(|error| assert!(!error.use_stderr(), "{}\n{error}", words.join(" ")));
}

/// Makes the worlds and files that a line reads, by their names, unless an earlier line has.
fn provide(words: &Words, folder: &Path, demo: &Path) {
    let matches = voxherd_cli::command().get_matches_from(words);
    let (_, given) = matches.subcommand().unwrap();
    let inputs =
        ["world", "source", "from", "old", "new", "store", "folder", "rules", "nodes", "keep_file"]
            .into_iter();
    let inputs = inputs.filter(|id| given.ids().any(|known| known == id));
    for name in inputs.filter_map(|id| given.get_raw(id)?.next()?.to_str()) {
        let path = folder.join(name);
        if path.exists() {
            continue;
        }
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        if name.contains("minecraft") || name.contains("saves") {
            minecraft(&path);
        } else if name.contains("store") {
            voxherd!("convert", demo.join("world"), path, "--to", "store").json();
        } else if name.ends_with(".lvl") {
            fs::write(path, (1u32 << 24).to_le_bytes()).unwrap();
        } else if name.ends_with(".txt") {
            fs::write(path, "default:torch*\nbeds:*").unwrap();
        } else if name.ends_with("nodes.toml") {
            fs::write(path, "[nodes]\n'default:glass' = { passes_sunlight = true }").unwrap();
        } else if name == "moss.toml" {
            let rule = "[[worker]]\nname = 'moss'\nreplace = { 'minecraft:stone' = 'minecraft:moss_block' }";
            fs::write(path, rule).unwrap();
        } else if name.ends_with(".toml") {
            fs::copy(demo.join(path.file_name().unwrap()), path).expect("the demo writes it");
        } else {
            fs::create_dir(&path).unwrap();
            for file in fs::read_dir(demo.join("world")).unwrap().map(Result::unwrap) {
                fs::copy(file.path(), path.join(file.file_name())).unwrap();
            }
        }
    }
}

#[test]
fn the_examples_of_the_manual_run() {
    let mut ran = 0;
    for block in pages().iter().flat_map(|page| examples(page)) {
        let folder = tempfile::tempdir().unwrap();
        for words in &block {
            if words[0] == "mkdir" {
                fs::create_dir(folder.path().join(&words[1])).unwrap();
                continue;
            }
            assert_parses(words);
            if !words.iter().any(|word| ONLY_PARSED.contains(&&word[..])) {
                provide(words, folder.path(), &DEMO.folder);
                voxherd!().args(&words[1..]).current_dir(&folder).run().exits(0);
                ran += 1;
            }
        }
    }
    assert!(ran > 70, "only {ran} lines were found");
}

#[test]
fn every_command_has_examples_in_its_help_and_they_parse() {
    let root = voxherd_cli::command();
    for command in root.get_subcommands().chain([&root]) {
        let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
        let help = help.replace("source <(", "").replace("bash)", "bash");
        let lines = Vec::from_iter(help.lines().filter(|line| line.starts_with("  voxherd ")));
        assert!(!lines.is_empty(), "{} has no example", command.get_name());
        lines.into_iter().map(split).for_each(|words| assert_parses(&words));
    }
}

#[test]
fn a_flag_that_the_text_gives_to_a_command_is_one_of_its_own() {
    let commands = commands();
    for page in pages() {
        for span in page.lines().filter(|line| !line.starts_with("```")).flat_map(spans) {
            let words = Vec::from_iter(span.trim_start_matches("voxherd ").split([' ', '[', ']']));
            let named = commands.iter().filter(|it| it.0.split(' ').next() == Some(words[0]));
            let flags = Vec::from_iter(named.flat_map(|it| &it.1).filter_map(|arg| arg.get_long()));
            let mut given = words.iter().filter_map(|word| word.strip_prefix("--"));
            assert!(flags.is_empty() || given.all(|flag| flags.contains(&flag)), "`{span}`");
        }
    }
}
