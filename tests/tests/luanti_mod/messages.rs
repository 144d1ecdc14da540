//! What an admin or a mod is told when something is wrong. The server goes on each time.

use std::fs;

use serde_json::json;
use voxherd_tests::World;
use voxherd_tests::run::{Run, command};

use crate::luanti_mod::kit::*;

fn installed_world() -> World {
    let world = empty_world(1);
    installer(&world).arg("--shepherd").run().exits(0);
    world
}

#[track_caller]
fn assert_stopped(world: &World, settings: &str, words: &[&str]) {
    let (answer, log) = run_for_log(world, "call_everything", settings);
    assert_eq!((&answer["running"], &answer["busy"]), (&json!(false), &json!(false)), "{log}");
    assert_has(&log, words);
    assert_has(answer["status"].as_str().unwrap(), words);
}

/// Puts a library in the mod's place that is the real one but for the functions in `source`.
fn replace_functions(world: &World, source: &str) {
    let source = world.file("shim.c", source);
    let target = world.path().join("worldmods/voxherd/libvoxherd_luanti.so");
    let mut cc =
        command("cc", &["-shared", "-fPIC", "-Wl,--no-as-needed", "-o"].map(AsRef::as_ref));
    cc.arg(target).arg(source).arg(library()).run().exits(0);
}

#[test]
#[ignore = "needs the server"]
fn a_server_that_cannot_run_the_library_says_what_to_do() {
    let world = installed_world();
    assert_eq!(run(&world, "call_everything", "")["running"], true);
    assert_stopped(&world, "secure.trusted_mods =", &["secure.trusted_mods = voxherd"]);

    let again = "install script again";
    replace_functions(&world, r#"const char *voxherd_version(void) { return "9.9.9"; }"#);
    assert_stopped(&world, "", &["9.9.9", "another version", again]);
    replace_functions(&world, r#"const char *voxherd_luanti_headers(void) { return ""; }"#);
    assert_stopped(&world, "", &["another version or build", again]);
    let path = world.path().join("worldmods/voxherd/libvoxherd_luanti.so");
    fs::write(&path, "MZ, as a library for Windows begins").unwrap();
    assert_stopped(&world, "", &["another system", again]);
    fs::remove_file(&path).unwrap();
    assert_stopped(&world, "", &["is missing", again]);

    // Debian has no server without LuaJIT, so a mod that loads earlier takes `ffi` away.
    add_mod(&world, "no_ffi");
    let conf = world.path().join("worldmods/voxherd/mod.conf");
    fs::write(conf, "name = voxherd\ndepends = no_ffi\n").unwrap();
    assert_stopped(&world, "secure.trusted_mods = voxherd,no_ffi", &["without LuaJIT"]);
}

#[test]
#[ignore = "needs the server"]
fn a_fault_in_the_library_stops_the_mod_and_not_the_server() {
    for function in ["voxherd_tick", "voxherd_pin", "voxherd_luanti_next_due"] {
        let world = installed_world();
        let message = r#"const char *voxherd_last_error(void) { return "voxherd panicked: oh"; }"#;
        replace_functions(&world, &format!("int {function}(void) {{ return -12; }} {message}"));
        assert_stopped(&world, "", &["voxherd panicked: oh", "Restart the server"]);
    }
}

#[test]
#[ignore = "needs the server"]
fn a_mistake_in_the_rules_names_its_line() {
    let world = installed_world();
    set_rules(&world, "[[worker]]\r\nname = 'w'\r\nreplace = { 't:stone' = 't:mos' }\r\n");
    let (answer, log) = run_for_log(&world, "mistakes", "voxherd.interval = soon");
    assert_has(
        &log,
        &["voxherd.toml:3", "did you mean \"t:moss\"", "voxherd.interval is \"soon\""],
    );
    let says = |key: &str, words: &[&str]| assert_has(answer[key].as_str().unwrap(), words);
    says("key", &["line 3", "chnace", "script.lua"]);
    says("target", &["line 4", "t:icy"]);
    says("group", &["line 3", "group:soill"]);
    says("zero", &["zero byte"]);
    says("param", &["season"]);
    says("box", &["two positions"]);
    assert_eq!(answer["running"], true);
}

#[test]
#[ignore = "needs the server"]
fn commands_check_privileges_and_keep_text_as_text() {
    let answer = run(&installed_world(), "commands", "");
    let expected = json!({
        "need_server": ["chunk_label_add", "chunk_label_remove"],
        "added": "Added %s\"]] to chunk MF8wXzA",
        "stored": "%s\"]]",
        "escape": "The tag ?(c@red) is not registered; see /registered_labels.",
        "bad_key": "That is not a chunk key. /chunk_labels shows the key of your chunk.",
        "tags": "Registered labels: %s\"]], worker_failed",
        "removed": "",
        "absent": "Chunk MF8wXzA has no label %s\"]]",
        "season": "Seasons are off. Set voxherd.seasons = true, then restart the server.",
    });
    assert_eq!(answer, expected);
}
