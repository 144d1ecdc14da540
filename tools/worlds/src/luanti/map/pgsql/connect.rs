//! From a connection string to a connection.

use std::net::IpAddr;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use postgres::config::{ChannelBinding, SslMode, SslNegotiation, TargetSessionAttrs};
use postgres::{Client, Config, NoTls};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::defaults::{Environment, complete, stored_password};
use super::error::{Context, PostgresError};
use super::handshake::Watched;
use super::tls::{Encryption, encryption};
use crate::database::{Conninfo, Values};
use crate::platform::POSTGRES_SOCKET_FOLDERS;

/// libpq would wait for ever.
const USUAL_TIMEOUT: Duration = Duration::from_secs(20);

/// One server to try.
struct Server {
    config: Config,
    encryption: Encryption,
    /// Names the database in messages.
    place: String,
    timeout: Duration,
}

/// Tries each host in turn. Returns the connection, and its database's name for messages.
pub(super) fn connect(conninfo: &Conninfo) -> Result<(Client, String), PostgresError> {
    let env = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
    let mut outcome = Err(PostgresError::Setting("host"));
    for target in targets(conninfo, &env)? {
        outcome = outcome.or_else(|_| target.connect());
    }
    outcome
}

/// How this process's connections show in `pg_stat_activity`.
pub(super) fn own_name() -> String {
    format!("voxherd {}", std::process::id())
}

impl Server {
    /// On a thread, since the driver's own limit does not cover a server that accepts and is silent.
    fn connect(self) -> Result<(Client, String), PostgresError> {
        let Server { config, encryption, place, timeout } = self;
        let (done, result) = mpsc::channel();
        thread::spawn(move || drop(done.send(attempt(config, &encryption))));
        match result.recv_timeout(timeout) {
            Ok(client) => Ok((client.connecting_to(&place)?, place)),
            Err(_) => Err(PostgresError::Connect {
                place,
                cause: format!("no answer in {} s", timeout.as_secs()),
            }),
        }
    }
}

/// Of two refusals, the server's own says more than one of the network or of TLS.
fn attempt(mut config: Config, encryption: &Encryption) -> Result<Client, postgres::Error> {
    let mut refusal: Option<postgres::Error> = None;
    for &mode in encryption.attempts {
        config.ssl_mode(mode);
        let began = Arc::new(AtomicBool::new(false));
        let watched = |tls| Watched { tls: MakeRustlsConnect::new(tls), began: Arc::clone(&began) };
        let outcome = match encryption.config.clone().filter(|_| mode != SslMode::Disable) {
            Some(tls) => config.connect(watched(tls)),
            None => config.connect(NoTls),
        };
        match outcome {
            Ok(client) => return Ok(client),
            // That was in the clear already, so another try would only repeat it.
            Err(error) if mode == SslMode::Prefer && !began.load(Ordering::Relaxed) => {
                return Err(error);
            }
            Err(error) => {
                refusal = refusal.filter(|first| first.as_db_error().is_some()).or(Some(error))
            }
        }
    }
    Err(refusal.expect("there is at least one attempt"))
}

fn targets(conninfo: &Conninfo, env: Environment<'_>) -> Result<Vec<Server>, PostgresError> {
    let values = complete(conninfo, env)?;
    let list = |key| values.get(key).map_or_else(Vec::new, |list| list.split(',').collect());
    let (hosts, addresses, ports) = (list("host"), list("hostaddr"), list("port"));
    let count = hosts.len().max(addresses.len()).max(1);
    if ports.len() > 1 && ports.len() != count {
        return Err(PostgresError::Setting("port"));
    }
    let target = |i: usize| {
        let parts = [hosts.get(i), addresses.get(i), ports.get(i).or(ports.first())];
        target(&values, parts.map(|part| part.map(|p| p.trim()).filter(|p| !p.is_empty())), env)
    };
    (0..count).map(target).collect()
}

fn target(
    values: &Values,
    [host, address, port]: [Option<&str>; 3],
    env: Environment<'_>,
) -> Result<Server, PostgresError> {
    let get = |key| values.get(key).map(String::as_str);
    let port: u16 =
        port.map_or(Ok(5432), str::parse).map_err(|_| PostgresError::Setting("port"))?;
    let has_socket = |folder: &&str| Path::new(folder).join(format!(".s.PGSQL.{port}")).exists();
    let usual = || {
        let mut folders = POSTGRES_SOCKET_FOLDERS.iter().copied();
        folders.clone().find(has_socket).or(folders.next()).unwrap_or("localhost")
    };
    let host = host.or(address).unwrap_or_else(usual);
    let encryption = encryption(values, address.is_none() && host.starts_with('/'), env)?;

    let mut config = Config::new();
    config.host(host).port(port).application_name(&own_name());
    // A server that vanishes is noticed within a minute, and not after two hours.
    let (idle, interval) = (Duration::from_secs(20), Duration::from_secs(10));
    config.keepalives_idle(idle).keepalives_interval(interval).keepalives_retries(4);
    if let Some(address) = address {
        config.hostaddr(address.parse::<IpAddr>().map_err(|_| PostgresError::Setting("hostaddr"))?);
    }
    get("user").map(|user| config.user(user));
    get("dbname").map(|dbname| config.dbname(dbname));
    get("options").map(|options| config.options(options));
    config.target_session_attrs(match get("target_session_attrs") {
        Some("read-write" | "primary") => TargetSessionAttrs::ReadWrite,
        Some("read-only" | "standby") => TargetSessionAttrs::ReadOnly,
        None | Some("any" | "prefer-standby") => TargetSessionAttrs::Any,
        Some(_) => return Err(PostgresError::Setting("target_session_attrs")),
    });
    config.channel_binding(match get("channel_binding") {
        Some("require") => ChannelBinding::Require,
        Some("disable") => ChannelBinding::Disable,
        None | Some("prefer") => ChannelBinding::Prefer,
        Some(_) => return Err(PostgresError::Setting("channel_binding")),
    });
    if get("sslnegotiation") == Some("direct") && encryption.attempts == [SslMode::Require] {
        config.ssl_negotiation(SslNegotiation::Direct);
    }
    let timeout = match get("connect_timeout").map(str::parse::<i32>) {
        Some(Ok(seconds @ 1..)) => Duration::from_secs(seconds.unsigned_abs().into()),
        Some(Err(_)) => return Err(PostgresError::Setting("connect_timeout")),
        _ => USUAL_TIMEOUT,
    };

    // The name that the driver and libpq log in with. After `su`, $USER may be another.
    let login = || whoami::username().unwrap_or_default();
    let user = &get("user").map_or_else(login, str::to_owned);
    let dbname = get("dbname").unwrap_or(user);
    let listed_as = if POSTGRES_SOCKET_FOLDERS.contains(&host) { "localhost" } else { host };
    let stored = || stored_password(values, [listed_as, &port.to_string(), dbname, user], env);
    if let Some(password) = get("password").map(str::to_owned).or_else(stored) {
        config.password(password);
    }
    let place = format!("the PostgreSQL database {dbname:?} at {}:{port}", host.escape_debug());
    Ok(Server { config, encryption, place, timeout })
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;
    use std::os::unix::fs::PermissionsExt;

    use postgres::config::Host;

    use super::*;

    /// Nothing here connects.
    fn plan(text: &str, variables: &[(&str, &str)]) -> Result<Vec<Server>, PostgresError> {
        let env = |name: &str| variables.iter().find(|v| v.0 == name).map(|v| v.1.to_owned());
        targets(&Conninfo::parse(text).unwrap(), &env)
    }

    #[test]
    fn the_string_wins_over_its_service_and_that_over_the_environment() {
        let home = tempfile::tempdir().unwrap();
        let services = "[other]\nport=1\n[map]\n# a comment\nport=2\nuser=b\n[last]\nhost=x\n";
        fs::write(home.path().join(".pg_service.conf"), services).unwrap();
        let home = home.path().to_str().unwrap();
        let env = [("HOME", home), ("PGSYSCONFDIR", home), ("PGPORT", "3"), ("PGHOST", "h,i")];
        let found = plan("service=map user=a", &env).unwrap();
        let places = ["h", "i"].map(|host| format!("the PostgreSQL database \"a\" at {host}:2"));
        assert_eq!(Vec::from_iter(found.into_iter().map(|target| target.place)), places);
        assert!(matches!(plan("service=none", &env), Err(PostgresError::NoService(_))));
    }

    #[test]
    fn without_a_host_the_usual_socket_and_its_stored_password_are_used() {
        let home = tempfile::tempdir().unwrap();
        let file = home.path().join(".pgpass");
        let id = std::process::Command::new("id").arg("-un").output().unwrap();
        let me = str::from_utf8(&id.stdout).unwrap().trim();
        let others = "h:*:*:*:no\n#*:*:*:*:no\n*:*:*:not-me:no";
        fs::write(&file, format!("{others}\nlocalhost:9:d:{me}:a\\:b\n*:*:*:*:no\n")).unwrap();
        let env = [("HOME", home.path().to_str().unwrap()), ("USER", "not-me")];
        for (mode, password) in [(0o600, Some(&b"a:b"[..])), (0o644, None)] {
            fs::set_permissions(&file, fs::Permissions::from_mode(mode)).unwrap();
            let config = &plan("dbname=d port=9", &env).unwrap()[0].config;
            assert_eq!(config.get_hosts(), [Host::Unix("/var/run/postgresql".into())]);
            assert_eq!(config.get_password(), password);
        }
    }

    #[test]
    fn a_demand_for_encryption_is_never_skipped() {
        let attempts = |text, mode| {
            let found = plan(text, &[("PGHOST", "h"), ("PGSSLMODE", mode)]);
            found.map(|servers| servers[0].encryption.attempts)
        };
        for (text, mode) in [("sslmode=require", ""), ("requiressl=1", ""), ("user=a", "require")] {
            assert_eq!(attempts(text, mode).unwrap(), [SslMode::Require], "{text}");
        }
        assert_eq!(attempts("host=/run sslmode=require", "").unwrap(), [SslMode::Disable]);
        assert_eq!(attempts("user=a", "").unwrap(), [SslMode::Prefer, SslMode::Disable]);
        assert!(matches!(attempts("sslmode=verify-ca", ""), Err(PostgresError::NoRoots)));
        for text in ["gssencmode=require", "sslmode=requir", "sslrootcert=system sslmode=require"] {
            assert!(attempts(text, "").is_err(), "{text}");
        }
    }
}
