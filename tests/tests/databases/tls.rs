//! A connection is encrypted, checked and refused exactly when libpq's own would be.

use std::fs;
use std::net::TcpListener;
use std::process::Command;

use voxherd_tests::postgres::{Cluster, PASSWORD, program};
use voxherd_tests::run::Run;
use voxherd_tests::{World, voxherd};

use super::kit::{set_connection, stone_world};

const MODES: [&str; 6] = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"];
const ONLY_TLS: &str = "hostssl all all 127.0.0.1/32 scram-sha-256\n";

/// A server with a map, and a folder of certificates that is also the client's home.
struct Setup {
    _cluster: Cluster,
    world: World,
    connection: String,
}

/// Makes `NAME.crt` and `NAME.key` in the folder.
fn certificate(folder: &World, name: &str, common_name: &str, more: &str) {
    let words = format!(
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 \
         -subj /CN={common_name} -keyout {name}.key -out {name}.crt {more}"
    );
    let mut openssl = Command::new("openssl");
    let made = openssl.current_dir(folder.scratch()).args(words.split_whitespace()).output();
    assert!(made.as_ref().unwrap().status.success(), "{made:?}");
}

impl Setup {
    /// `server` names the server's certificate, if it has TLS.
    fn new(access: &str, server: Option<&str>) -> Setup {
        let folder = World::without_map();
        let signed = "-CA root.crt -CAkey root.key -addext basicConstraints=CA:false";
        certificate(&folder, "root", "root", "");
        certificate(&folder, "other", "root", "");
        certificate(&folder, "own", "db.test", "");
        certificate(
            &folder,
            "signed",
            "x",
            &format!("{signed} -addext subjectAltName=DNS:db.test"),
        );
        certificate(&folder, "client", "luanti", signed);
        let read = |name: String| fs::read(folder.scratch().join(name)).unwrap();
        let files = server.map_or(Vec::new(), |name| {
            vec![
                ("postgresql.auto.conf", b"ssl = on\nssl_ca_file = 'root.crt'\n".to_vec()),
                ("server.crt", read(format!("{name}.crt"))),
                ("server.key", read(format!("{name}.key"))),
                ("root.crt", read("root.crt".into())),
            ]
        });
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let cluster = Cluster::start_with(port, access, &files);
        let local = cluster.twin_of(&stone_world(2)).connection().unwrap();
        let connection = format!("{local} hostaddr=127.0.0.1 host=db.test");
        Setup { _cluster: cluster, world: folder, connection }
    }

    fn command(&self, mut command: Command, settings: &str) -> Command {
        set_connection(&self.world, &format!("{} {settings}", self.connection));
        command.current_dir(self.world.scratch()).env("HOME", self.world.scratch());
        command
    }

    /// Whether voxherd gets in. It must agree with `psql`.
    #[track_caller]
    fn gets_in(&self, settings: &str) -> bool {
        let ours = self.command(voxherd!("count", self.world.path()), settings).run().text();
        let mut psql = self.command(Command::new(program("psql")), settings);
        psql.args(["-Xwc", "SELECT", &format!("{} {settings}", self.connection)]);
        let theirs = psql.output().unwrap();
        assert!(!ours.contains(PASSWORD));
        assert_eq!(
            ours.contains("16 blocks"),
            theirs.status.success(),
            "{settings}: {ours} {theirs:?}"
        );
        theirs.status.success()
    }

    /// The modes in which voxherd gets in with these settings.
    #[track_caller]
    fn modes(&self, settings: &str) -> Vec<&str> {
        MODES
            .into_iter()
            .filter(|mode| self.gets_in(&format!("sslmode={mode} {settings}")))
            .collect()
    }
}

#[test]
fn each_mode_checks_what_it_says() {
    let setup = Setup::new(ONLY_TLS, Some("signed"));
    assert_eq!(setup.modes(""), MODES[1..4]);
    assert_eq!(setup.modes("sslrootcert=root.crt"), MODES[1..]);
    assert_eq!(setup.modes("sslrootcert=root.crt host=wrong.test"), MODES[1..5]);
    assert_eq!(setup.modes("sslrootcert=other.crt"), [""; 0]);
    assert!(setup.gets_in("channel_binding=require"));

    let count = || setup.command(voxherd!("count", setup.world.path()), "sslrootcert=system");
    count().env("SSL_CERT_FILE", "root.crt").run().exits(0);
    count().env("SSL_CERT_FILE", "other.crt").run().exits(1).complains(&["certificate"]);
    let replace = voxherd!("replace", setup.world.path(), "a:stone=a:sand", "--in-place");
    let report = setup.command(replace, "sslmode=verify-full sslrootcert=root.crt").json();
    assert_eq!(report["blocks_changed"], 16);
}

#[test]
fn a_certificate_that_signs_itself_may_be_the_root() {
    let setup = Setup::new(ONLY_TLS, Some("own"));
    assert_eq!(setup.modes("sslrootcert=own.crt"), MODES[1..]);
    assert_eq!(setup.modes("sslrootcert=own.crt host=wrong.test"), MODES[1..5]);
    assert_eq!(setup.modes("sslrootcert=root.crt"), [""; 0]);
}

#[test]
fn a_client_may_need_a_certificate_of_its_own() {
    let setup = Setup::new("hostssl all all 127.0.0.1/32 cert\n", Some("signed"));
    assert!(!setup.gets_in("sslmode=require"));
    assert!(setup.gets_in("sslmode=require sslcert=client.crt sslkey=client.key"));
    assert!(!setup.gets_in("sslmode=require sslcert=client.crt sslkey=other.key"));
}

#[test]
fn only_the_weak_modes_go_on_without_encryption() {
    let without_tls = Setup::new("host all all 127.0.0.1/32 scram-sha-256\n", None);
    assert_eq!(without_tls.modes("sslrootcert=root.crt"), MODES[..3]);
    assert!(!without_tls.gets_in("channel_binding=require"));
    let refusing_tls = Setup::new("hostnossl all all 127.0.0.1/32 scram-sha-256\n", Some("signed"));
    assert_eq!(refusing_tls.modes("sslrootcert=root.crt"), MODES[..3]);
}
