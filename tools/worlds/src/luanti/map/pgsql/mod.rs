//! A Luanti map in PostgreSQL: `blocks(posx, posy, posz, data)`.
//!
//! An open map is one transaction. A reader has a snapshot, which holds up no server. A writer
//! locks other writers out, and the database undoes its work unless the commit arrives.

mod connect;
mod defaults;
mod error;
mod handshake;
mod scan;
mod table;
mod tls;
mod verify;
mod write;

use std::thread;
use std::time::{Duration, Instant};

use postgres::Client;

use crate::database::Conninfo;
use error::Context;
pub use error::PostgresError;
pub(super) use scan::Portal;
use scan::Scans;
use write::Pending;

/// A client that has just left is still listed for a moment.
const LEAVING: Duration = Duration::from_millis(500);

/// Programs that may connect during a job, since they save no old blocks afterwards.
const READERS: [&str; 2] = ["voxherd %", "pg_dump"];

/// As Luanti makes it.
const CREATE: &str = "CREATE TABLE blocks (posX smallint NOT NULL, posY smallint NOT NULL, \
    posZ smallint NOT NULL, data BYTEA, PRIMARY KEY (posX, posY, posZ))";

/// Each applies only if the server's version has it. A job may take hours, and must see every row.
/// The planner is kept to the key's index: its statistics know nothing of this transaction's rows.
const SETTINGS: &str = "SELECT set_config(name, wanted, true) FROM pg_settings JOIN (VALUES \
    ('statement_timeout', '0'), ('idle_in_transaction_session_timeout', '0'), \
    ('transaction_timeout', '0'), ('row_security', 'off'), ('jit', 'off'), \
    ('enable_seqscan', 'off'), ('enable_bitmapscan', 'off'), ('enable_hashjoin', 'off'), \
    ('enable_mergejoin', 'off'), ('max_parallel_workers_per_gather', '0'), \
    ('synchronize_seqscans', 'off'), ('plan_cache_mode', 'force_generic_plan'), \
    ('synchronous_commit', 'local')) AS ours (name, wanted) USING (name) \
    WHERE name <> 'synchronous_commit' OR setting = 'off'";

/// Waits as long for a lock as a map in SQLite does.
const PATIENCE: &str = "SET LOCAL lock_timeout = '3s'";

/// An open map. Dropping it undoes every write.
pub struct PostgresMap {
    client: Client,
    place: String,
    scans: Scans,
    pending: Pending,
    is_writer: bool,
    /// Whether the commit needs a database that has no other client.
    wants_no_company: bool,
}

impl PostgresMap {
    /// Opens a map to read it as it is now.
    pub fn open(conninfo: &Conninfo) -> Result<PostgresMap, PostgresError> {
        let (mut client, place) = connect::connect(conninfo)?;
        let begin =
            format!("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {PATIENCE}; {SETTINGS}");
        client.batch_execute(&begin).at(&place)?;
        PostgresMap::over(client, place, false)
    }

    /// Opens a map to change it in place. Unless `force`, its database may have no other client.
    pub fn open_to_write(conninfo: &Conninfo, force: bool) -> Result<PostgresMap, PostgresError> {
        let (mut client, place) = connect::connect(conninfo)?;
        if !force && let Some(other) = lasting_client(&mut client, &[]).at(&place)? {
            return Err(PostgresError::InUse { place, client: other });
        }
        begin_writing(&mut client).at(&place)?;
        Ok(PostgresMap { wants_no_company: !force, ..PostgresMap::over(client, place, true)? })
    }

    /// Opens an empty map, and makes its table if there is none.
    pub fn create(conninfo: &Conninfo) -> Result<PostgresMap, PostgresError> {
        let (mut client, place) = connect::connect(conninfo)?;
        begin_writing(&mut client).at(&place)?;
        if !table::exists(&mut client).at(&place)? {
            client.batch_execute(CREATE).at(&place)?;
        }
        let mut map = PostgresMap::over(client, place, true)?;
        match map.client.query_opt("SELECT FROM blocks LIMIT 1", &[]).at(&map.place)? {
            Some(_) => Err(PostgresError::NotEmpty(map.place)),
            None => Ok(map),
        }
    }

    /// Makes the writes take effect.
    pub fn commit(&mut self) -> Result<(), PostgresError> {
        self.flush()?;
        // The lock lets others read, so a client that has come meanwhile may hold old blocks.
        if self.wants_no_company
            && let Some(client) = lasting_client(&mut self.client, &READERS).at(&self.place)?
        {
            return Err(PostgresError::CameIntoUse { place: self.place.clone(), client });
        }
        // Fails if the connection is gone already, which leaves no doubt of the outcome; or if an
        // earlier statement failed, after which COMMIT would roll back and report success.
        self.client.batch_execute("SELECT").at(&self.place)?;
        match self.client.batch_execute("COMMIT").at(&self.place) {
            Err(PostgresError::Lost { place, cause }) if self.is_writer => {
                Err(PostgresError::LostInCommit { place, cause })
            }
            outcome => outcome,
        }
    }

    fn over(mut client: Client, place: String, is_writer: bool) -> Result<Self, PostgresError> {
        let scans = Scans::new(table::inspect(&mut client, &place)?);
        // Either mode lets others read.
        let mode = if is_writer { "EXCLUSIVE" } else { "ACCESS SHARE" };
        client.batch_execute(&format!("LOCK TABLE blocks IN {mode} MODE")).at(&place)?;
        let pending = Pending::default();
        Ok(PostgresMap { client, place, scans, pending, is_writer, wants_no_company: false })
    }
}

/// Runs `work` in one transaction on another of a world's databases.
pub(crate) fn in_transaction<T>(
    conninfo: &Conninfo,
    work: impl FnOnce(&mut Client) -> Result<T, postgres::Error>,
) -> Result<T, PostgresError> {
    let (mut client, place) = connect::connect(conninfo)?;
    begin_writing(&mut client).at(&place)?;
    let result = work(&mut client).at(&place)?;
    client.batch_execute("COMMIT").at(&place)?;
    Ok(result)
}

/// Whatever the database's default, each statement must see what was committed before the lock.
fn begin_writing(client: &mut Client) -> Result<(), postgres::Error> {
    client.batch_execute(&format!("BEGIN ISOLATION LEVEL READ COMMITTED; {PATIENCE}; {SETTINGS}"))
}

/// Another client that stays, and whose program's name fits none of the `allowed` patterns.
fn lasting_client(
    client: &mut Client,
    allowed: &[&str],
) -> Result<Option<String>, postgres::Error> {
    let start = Instant::now();
    loop {
        match other_client(client, allowed)? {
            Some(_) if start.elapsed() < LEAVING => thread::sleep(LEAVING / 25),
            other => return Ok(other),
        }
    }
}

/// The database's own workers have no user. Of another user's process, the kind is hidden.
fn other_client(client: &mut Client, allowed: &[&str]) -> Result<Option<String>, postgres::Error> {
    // A transaction would see its first list again.
    client.batch_execute("SELECT pg_stat_clear_snapshot()")?;
    let sql = "SELECT pid, usename::text, coalesce(application_name, '') FROM pg_stat_activity \
        WHERE datname = current_database() AND pid <> pg_backend_pid() AND usename IS NOT NULL \
        AND coalesce(backend_type, 'client backend') = 'client backend' \
        AND application_name IS DISTINCT FROM $1 \
        AND NOT coalesce(application_name, '') LIKE ANY ($2) LIMIT 1";
    let describe = |row: postgres::Row| {
        let (pid, user, program): (i32, &str, &str) = (row.get(0), row.get(1), row.get(2));
        let program = if program.is_empty() { String::new() } else { format!("{program:?}, ") };
        format!("{program}user {user:?}, server pid {pid}")
    };
    Ok(client.query_opt(sql, &[&connect::own_name(), &allowed])?.map(describe))
}
