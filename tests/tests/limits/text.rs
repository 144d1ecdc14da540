//! Rule files, node definitions, mapping files and settings.

use std::fs;
use std::process::Command;

use voxherd_tests::{World, voxherd};

use crate::limits::minecraft::{chunk, region};
use crate::limits::{MIB, assert_limit, is_refused, is_taken, list, padded, stone_world};

const WORKER: &str = "[[worker]]\nname='w'\nfind='a:stone'\n";
const NODES: &str = "[nodes]\n'a:stone'={}\n";
const MAPPING: &str = "replace=true\nfallback='default:dirt'\n";

fn apply(world: &World, rules: &str) -> Command {
    voxherd!("apply", world.path(), world.file("rules.toml", rules), "--dry-run")
}

fn relight(world: &World, nodes: &str) -> Command {
    voxherd!("relight", world.path(), "--nodes", world.file("nodes.toml", nodes), "--dry-run")
}

fn convert(world: &World, mapping: &str) -> Command {
    let (out, mapping) = (world.scratch().join("out"), world.file("mapping.toml", mapping));
    let _ = fs::remove_dir_all(&out);
    voxherd!("convert", region(world, &chunk()), out, "--to", "luanti", "--mapping", mapping)
}

type Reads = fn(&World, &str) -> Command;
const FILES: [(Reads, &str); 3] = [(apply, WORKER), (relight, NODES), (convert, MAPPING)];

#[test]
fn a_text_file_has_16_mebibytes() {
    let world = stone_world();
    for (command, start) in FILES {
        assert_limit(16 * MIB, "16 MiB", |bytes| command(&world, &padded(start, '#', bytes)));
    }
    for name in ["world.mt", "map_meta.txt", "env_meta.txt"] {
        let world = stone_world();
        assert_limit(16 * MIB, "16 MiB", |bytes| {
            fs::write(world.path().join(name), padded("", '#', bytes)).unwrap();
            voxherd!(
                "convert",
                world.path(),
                world.scratch().join(bytes.to_string()),
                "--to",
                "store"
            )
        });
    }
    is_refused(voxherd!("apply", world.path(), "/dev/zero", "--dry-run"), "16 MiB");
}

#[test]
fn groups_of_settings_may_nest_to_any_depth() {
    let world = stone_world();
    fs::write(world.path().join("world.mt"), "={\n".repeat(MIB) + &"}\n".repeat(MIB)).unwrap();
    is_taken(voxherd!("count", world.path()));
}

#[test]
fn toml_nests_80_deep() {
    let world = stone_world();
    for (command, _) in FILES {
        // At the limit it is valid TOML, whose mistake is the key.
        for (depth, cause) in [(80, "unknown key"), (81, "recurs"), (500_000, "recurs")] {
            let lists = format!("a={}{}", "[".repeat(depth), "]".repeat(depth));
            is_refused(command(&world, &lists), cause);
            is_refused(
                command(
                    &world,
                    &format!("{}a=1", "a.".repeat(depth - 1 + usize::from(depth > 80))),
                ),
                cause,
            );
        }
    }
}

#[test]
#[ignore = "slow"]
fn toml_has_two_million_tokens() {
    let world = stone_world();
    for (command, _) in FILES {
        // Each line has 100 tokens, and each dot makes a table.
        let tables = list(20_000, |line| format!("k{line}{}=1\n", ".a".repeat(48)));
        is_refused(command(&world, &tables), "unknown key");
        is_refused(command(&world, &(tables + "\n")), "2,000,000");
        is_refused(command(&world, &"[".repeat(16 * MIB)), "2,000,000");
    }
    let node =
        |id| format!("\"my:node_{id}\" = {{ passes_light = true, groups = [\"a\", \"b\"] }}\n");
    is_taken(relight(&world, &format!("[nodes]\n{}", list(65_536, node))));
}

#[test]
fn a_rule_file_has_so_many_of_each_kind() {
    let world = stone_world();
    let limit = |limit, what, text: &dyn Fn(usize) -> String| {
        assert_limit(limit, what, |count| apply(&world, &text(count)));
    };
    let move_to = "[[worker]]\nname='w'\nreplace.a='b'\nmove.replace.b='a'\nmove.";
    limit(1024, "workers", &|n| list(n, |n| format!("[[worker]]\nname='{n}'\nfind='a:stone'\n")));
    limit(1024, "finders", &|n| "[[finder]]\nbiomes='sea'\n".repeat(n) + WORKER);
    limit(1024, "tags", &|n| format!("tags=[{}]\n{WORKER}", list(n, |n| format!("'{n}',"))));
    limit(1024, "parameters", &|n| list(n, |n| format!("params.{n}=1\n")) + WORKER);
    limit(256, "tests", &|n| format!("{WORKER}where=[{}]", "{param2=0},".repeat(n)));
    limit(4096, "patterns", &|n| format!("{WORKER}where.is=[{}]", list(n, |n| format!("'*{n}',"))));
    limit(255, "too long", &|n| format!("tags='{}'\n{WORKER}", "t".repeat(n)));
    limit(255, "255 bytes", &|n| WORKER.replace("'w'", &format!("'{}'", "w".repeat(n))));
    limit(8, "8 entries", &|n| format!("{WORKER}scale_chance=[{}]", "{by=1},".repeat(n)));
    limit(8, "8 choices", &|n| format!("{move_to}to=[{}]", "'below',".repeat(n)));
    limit(16, "1 to 16", &|n| format!("{move_to}to='below'\nmove.passes={n}"));
}

#[test]
fn a_group_counts_wherever_it_is_used() {
    let world = stone_world();
    let groups = format!("groups.a=[{}]\n", list(998, |n| format!("'a:{n}',")));
    let workers = list(250, |n| format!("[[worker]]\nname='{n}'\nreplace={{'@a'='b',c='d'}}\n"));
    is_taken(apply(&world, &format!("{groups}{workers}")));
    is_refused(apply(&world, &format!("{groups}{workers}{WORKER}")), "250000 node names");

    let chain = list(100_000, |n| format!("groups.{n}='@{}'\n", (n + 1) % 100_000));
    is_taken(apply(&world, &format!("{chain}{WORKER}where.is_not='@0'")));
}

#[test]
fn an_alias_leads_through_15_others_at_most() {
    let world = stone_world();
    for (steps, is_defined) in [(15, true), (16, false)] {
        let chain = list(steps - 1, |n| format!("'n{}'='n{n}'\n", n + 1));
        let nodes = format!("nodes.n0={{}}\n[aliases]\n{chain}'a:stone'='n{}'", steps - 1);
        let outcome = is_taken(relight(&world, &nodes));
        assert_eq!(outcome.stderr.contains("a:stone"), !is_defined, "{outcome:?}");
    }
}

#[test]
fn a_mapping_is_measured_with_its_sets_written_out() {
    let world = stone_world();
    let set = |count, word: &str| list(count, |n| format!("sets.s.{n}='{word}'\n"));
    assert_limit(200_000, "200,000", |entries| {
        let keys = list(200, |n| format!("b{n}_{{s}} ")) + &"one ".repeat(entries - 200_000);
        convert(&world, &format!("{MAPPING}{}blocks.'{keys}'='air'", set(1000, "x")))
    });
    // Each value of a condition is a string of its own.
    let conditions = |members| {
        let key = format!("b{{s}}[p={}a]", "a|".repeat(8000));
        convert(&world, &format!("{MAPPING}{}blocks.'{key}'='air'", set(members, "x")))
    };
    is_taken(conditions(1030));
    is_refused(conditions(1050), "16 MiB");
    let (word, node) = ("x".repeat(MIB), "{s}".repeat(MIB));
    let squared = format!("{MAPPING}{}blocks.'b{{s}}'='{node}'", set(1, &word));
    is_refused(convert(&world, &squared), "16 MiB");

    let stone =
        |keys: String| convert(&world, &format!("{MAPPING}[blocks.stone]\nnode='air'\n{keys}"));
    assert_limit(1024, "1024", |slots| stone(format!("inventory.main={slots}")));
    assert_limit(16 << 10, "16 KiB", |bytes| {
        stone(format!("fields.k='{}'", "v".repeat(bytes - 8)))
    });
}
