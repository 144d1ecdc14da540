//! The ways to reach a database, the guards, and what a lost connection or a killed job leaves.

use std::fs::{self, Permissions};
use std::io::{self, Read};
use std::net::{Shutdown, TcpListener};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::process::Command;
use std::thread;

use rustix::process::Signal;
use voxherd_tests::mishap::{SPECKLE, large_world, signalled};
use voxherd_tests::postgres::{PASSWORD, connect};
use voxherd_tests::run::Run;
use voxherd_tests::world::Snapshot;
use voxherd_tests::{Outcome, World, voxherd};

use crate::databases::kit::{
    add_trigger, cluster, number, set_connection, stone_world, while_locked,
};

const SOCKET: &str = ".s.PGSQL.5432";

fn replace(world: &World) -> Command {
    voxherd!("replace", world.path(), "a:stone=air", "--in-place")
}

#[track_caller]
fn fails(command: &mut Command, words: &[&str]) -> Outcome {
    let outcome = command.arg("--json").run().exits(1).complains(words);
    assert!(!outcome.text().contains(PASSWORD), "{outcome:?}");
    outcome
}

#[test]
fn a_connection_that_cannot_be_used_is_explained_without_its_password() {
    let world = World::without_map();
    let (host, out) = (world.scratch().display(), world.beside("out"));
    for (connection, words) in [
        (String::new(), &["pgsql_connection", "empty"][..]),
        (format!("host={host} password=my {PASSWORD}"), &["item 3", "quotes"]),
        (format!("host={host} user= password={PASSWORD}"), &["user", "password"]),
        (format!("postgresql://me:{PASSWORD}@/d?host={host}&port=x"), &["port"]),
        (format!("host={host} password={PASSWORD} dbname=d"), &["cannot connect", "\"d\""]),
        (
            format!("host={host} password={PASSWORD} gssencmode=require"),
            &["gssencmode", "not support"],
        ),
    ] {
        set_connection(&world, &connection);
        fails(&mut voxherd!("count", world.path()), words);
    }
    let typo = format!("host={host} pasword={PASSWORD}");
    let mut convert =
        voxherd!("convert", world.path(), out.path(), "--to", "luanti", "--pgsql", typo);
    assert!(!convert.run().exits(2).complains(&["--pgsql", "item 2"]).text().contains(PASSWORD));
}

#[test]
fn a_server_that_never_answers_is_given_up() {
    let world = World::without_map();
    let _silent = UnixListener::bind(world.scratch().join(SOCKET)).unwrap();
    let host = world.scratch().display();
    set_connection(&world, &format!("host={host} port=5432 connect_timeout=1"));
    fails(&mut voxherd!("count", world.path()), &["no answer in 1 s"]);
}

#[test]
fn nothing_is_sent_where_tls_is_demanded_and_the_server_has_none() {
    use std::io::{Read, Write};
    let (world, server) = (World::without_map(), TcpListener::bind("127.0.0.1:0").unwrap());
    let port = server.local_addr().unwrap().port();
    set_connection(
        &world,
        &format!("postgresql://me:{PASSWORD}@127.0.0.1:{port}/d?sslmode=require"),
    );
    let listening = std::thread::spawn(move || {
        let (mut client, _) = server.accept().unwrap();
        let mut rest = Vec::new();
        client.read_exact(&mut [0; 8]).unwrap();
        client.write_all(b"N").unwrap();
        client.read_to_end(&mut rest).unwrap();
        (server, rest)
    });
    fails(&mut voxherd!("count", world.path()), &["does not support TLS"]);
    let (server, after_the_request) = listening.join().unwrap();
    server.set_nonblocking(true).unwrap();
    assert!(after_the_request.is_empty() && server.accept().is_err());
}

#[test]
fn a_stale_file_that_is_named_directly_gets_a_warning() {
    let world = stone_world(1);
    set_connection(&world, &format!("host={}", world.scratch().display()));
    voxherd!("count", world.map()).run().exits(0).complains(&["may not be", "PostgreSQL"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_forms_and_defaults_of_libpq_reach_the_map() {
    let cluster = cluster();
    let world = cluster.twin_of(&stone_world(1));
    let (usual, host) = (world.connection().unwrap(), cluster.host().to_str().unwrap());
    let name = usual.rsplit('=').next().unwrap();
    let passwords = world.file(".pgpass", format!("*:5432:{name}:luanti:{PASSWORD}\n"));
    fs::set_permissions(passwords, Permissions::from_mode(0o600)).unwrap();
    let services = world.file("services", format!("[map]\n{}\n", usual.replace(' ', "\n")));
    let (home, nowhere) = (world.scratch().to_str().unwrap(), world.path().display());
    let variables = [("PGHOST", host), ("PGUSER", "luanti"), ("PGPASSWORD", PASSWORD)];
    for (connection, variables) in [
        (format!("{usual} sslmode = 'require' keepalives_count=3 client_encoding=UTF8"), &[][..]),
        (format!("postgres://luanti:{PASSWORD}@{}/{name}", host.replace('/', "%2F")), &[]),
        (format!("{usual} host={nowhere},{host}"), &[]),
        (format!("dbname={name}"), &variables),
        (format!("host={host} user=luanti dbname={name}"), &[("HOME", home)]),
        ("service=map".to_owned(), &[("PGSERVICEFILE", services.to_str().unwrap())]),
    ] {
        set_connection(&world, &connection);
        let mut count = voxherd!("count", world.path());
        assert_eq!(count.env_clear().envs(variables.iter().copied()).json()["blocks"], 4);
    }
    for (wrong, words) in [
        (format!("{usual} password={PASSWORD}x"), "authentication failed"),
        (format!("{usual} dbname=none"), "does not exist"),
        (cluster.database(), "no `blocks` table"),
    ] {
        set_connection(&world, &wrong);
        fails(&mut replace(&world), &[words]);
    }
    let connection = world.connection().unwrap();
    let keyless = "CREATE TABLE blocks (posx int, posy int, posz int, data bytea)";
    connect(&connection).batch_execute(keyless).unwrap();
    fails(&mut replace(&world), &["primary key"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn in_place_needs_force_while_another_client_is_connected() {
    let cluster = cluster();
    let world = cluster.twin_of(&stone_world(1));
    let (before, connection) = (world.blobs(), world.connection().unwrap());
    // Of another user's client, ours may not see the kind.
    for user in ["luanti", "admin"] {
        let _idle = connect(&format!("{connection} user={user}"));
        fails(&mut replace(&world), &["another client", user, "--force"]);
        fails(&mut voxherd!("compact", world.path(), "--in-place"), &["another client"]);
    }
    let mut saving = world.client();
    saving.batch_execute("BEGIN; UPDATE blocks SET data = NULL WHERE posy = 0").unwrap();
    assert_eq!(voxherd!("count", world.path()).json()["blocks"], 4);
    fails(replace(&world).arg("--force"), &["locked"]);
    saving.batch_execute("ROLLBACK").unwrap();
    assert!(world.blobs() == before);
    assert_eq!(replace(&world).arg("--force").json()["blocks_changed"], 4);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_client_that_connects_during_the_job_fails_it_unless_it_makes_a_backup() {
    let cluster = cluster();
    let world = cluster.twin_of(&large_world(16));
    let (before, connection) = (world.blobs(), world.connection().unwrap());
    for (program, status) in [("editor", 1), ("pg_dump", 0)] {
        assert!(world.blobs() == before);
        let mut client = None;
        let outcome = while_locked(&cluster, &mut replace(&world), || {
            client = Some(connect(&format!("{connection} application_name={program}")));
        });
        assert!(client.is_some());
        assert_eq!(outcome.exits(status).stderr.contains("during the job"), status == 1);
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_connection_that_is_cut_halfway_changes_nothing() {
    let cluster = cluster();
    let world = cluster.twin_of(&stone_world(36));
    let (before, direct) = (world.blobs(), world.connection().unwrap());
    add_trigger(&direct, "TRIGGER t AFTER UPDATE ON blocks", "PERFORM nextval('calls')");
    let relay = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = relay.local_addr().unwrap().port();
    let relayed = format!("{direct} host=127.0.0.1 port={port}");
    let run_until = |bytes: u64| {
        set_connection(&world, &relayed);
        let outcome = thread::scope(|threads| {
            threads.spawn(|| {
                let (job, _) = relay.accept().unwrap();
                let server = UnixStream::connect(cluster.host().join(SOCKET)).unwrap();
                thread::scope(|threads| {
                    threads.spawn(|| io::copy(&mut &server, &mut &job));
                    let _ = io::copy(&mut (&job).take(bytes), &mut &server);
                    let _ = (job.shutdown(Shutdown::Both), server.shutdown(Shutdown::Both));
                });
            });
            replace(&world).arg("--force").run()
        });
        set_connection(&world, &direct);
        outcome
    };
    // The job sends about 400 kB, nearly all of it in three statements.
    for (bytes, words) in
        [(99, "cannot connect"), (2_000, "lost"), (99_000, "lost"), (250_000, "lost")]
    {
        run_until(bytes).exits(1).complains(&[words]);
        assert!(world.blobs() == before);
    }
    assert!(number(&direct, "SELECT nextval('calls')") > 1, "no write had arrived");
    run_until(u64::MAX).exits(0);
    assert!(world.blocks().values().all(|block| block.node(0) == "air"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_server_that_ends_the_session_or_refuses_a_write_changes_nothing() {
    const END: &str = "PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(9)";
    const LATE: &str =
        "CONSTRAINT TRIGGER t AFTER UPDATE ON blocks INITIALLY DEFERRED FOR EACH ROW";
    let (cluster, source) = (cluster(), stone_world(24));
    let each_row = "TRIGGER t BEFORE UPDATE ON blocks FOR EACH ROW";
    for (trigger, deed, words) in [
        (each_row, END, "was lost"),
        (each_row, "RAISE 'no room'", "no room"),
        (each_row, "RETURN NULL", "a trigger or a rule"),
        (LATE, END, "all of the changes or none"),
        (LATE, "RAISE 'too late'", "too late"),
    ] {
        let world = cluster.twin_of(&source);
        let body = format!("IF nextval('calls') = 2200 THEN {deed}; END IF");
        add_trigger(&world.connection().unwrap(), trigger, &body);
        fails(&mut replace(&world), &[words]);
        assert!(world.blobs() == source.blobs());
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_job_that_is_killed_or_interrupted_changes_nothing() {
    let cluster = cluster();
    let world = cluster.twin_of(&stone_world(36));
    let (before, rules) = (world.blobs(), world.file("rules.toml", SPECKLE));
    let files = Snapshot::of(world.scratch());
    let connection = world.connection().unwrap();
    add_trigger(&connection, "TRIGGER t AFTER UPDATE ON blocks", "PERFORM nextval('calls')");
    let watcher = std::cell::RefCell::new(world.client());
    let calls = || -> i64 {
        let sql = "SELECT last_value + is_called::int FROM calls";
        watcher.borrow_mut().query_one(sql, &[]).unwrap().get(0)
    };
    for (signal, status) in [(Signal::INT, Some(1)), (Signal::KILL, None)] {
        let mut apply = voxherd!("apply", world.path(), rules, "--in-place", "--force");
        let start = calls();
        let outcome = signalled(apply.args(["--window", "2"]), signal, || calls() > start);
        assert_eq!(outcome.status, status);
        assert!(world.blobs() == before);
        if signal == Signal::INT {
            files.assert_unchanged();
        }
    }
    drop(watcher);
    // The killed job left half of an undo record, which does not count, and which the next removes.
    let listed = voxherd!("undo", world.path(), "--list").json();
    assert!(listed["records"].as_array().unwrap().is_empty());
    assert_eq!(replace(&world).json()["blocks_changed"], before.len());
    assert!(!world.path().join("voxherd-undo/partial").exists());
}
