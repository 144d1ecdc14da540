//! What libpq adds to a connection string: a service, `PG*` variables and the password file.

use std::path::{Path, PathBuf};

use voxherd_storage::text;

use super::PostgresError;
use crate::database::{Conninfo, Values, keyword};
use crate::platform;

/// Looks up a variable of the environment.
pub(super) type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

const VARIABLES: [(&str, &str); 24] = [
    ("host", "PGHOST"),
    ("hostaddr", "PGHOSTADDR"),
    ("port", "PGPORT"),
    ("dbname", "PGDATABASE"),
    ("user", "PGUSER"),
    ("password", "PGPASSWORD"),
    ("passfile", "PGPASSFILE"),
    ("options", "PGOPTIONS"),
    ("connect_timeout", "PGCONNECT_TIMEOUT"),
    ("target_session_attrs", "PGTARGETSESSIONATTRS"),
    ("sslmode", "PGSSLMODE"),
    ("requiressl", "PGREQUIRESSL"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("sslcert", "PGSSLCERT"),
    ("sslkey", "PGSSLKEY"),
    ("sslcertmode", "PGSSLCERTMODE"),
    ("sslcrl", "PGSSLCRL"),
    ("sslcrldir", "PGSSLCRLDIR"),
    ("sslsni", "PGSSLSNI"),
    ("sslnegotiation", "PGSSLNEGOTIATION"),
    ("ssl_min_protocol_version", "PGSSLMINPROTOCOLVERSION"),
    ("ssl_max_protocol_version", "PGSSLMAXPROTOCOLVERSION"),
    ("gssencmode", "PGGSSENCMODE"),
    ("channel_binding", "PGCHANNELBINDING"),
];

/// The string's values, then its service's, then the environment's. Empty ones are left out.
pub(super) fn complete(conninfo: &Conninfo, env: Environment<'_>) -> Result<Values, PostgresError> {
    let mut values = conninfo.values.clone();
    let service = match values.get("service").cloned().or_else(|| env("PGSERVICE")) {
        Some(name) => service(&name, env).ok_or(PostgresError::NoService(name))?,
        None => Vec::new(),
    };
    let variables = VARIABLES.into_iter().filter_map(|(key, name)| Some((key, env(name)?)));
    for (key, value) in service.into_iter().chain(variables) {
        values.entry(key).or_insert(value);
    }
    values.retain(|_, value| !value.is_empty());
    Ok(values)
}

/// The password of the first line of the password file that fits `[host, port, dbname, user]`.
pub(super) fn stored_password(
    values: &Values,
    wanted: [&str; 4],
    env: Environment<'_>,
) -> Option<String> {
    let usual = || platform::postgres_user_files(env).map(|files| files.passwords);
    let path = values.get("passfile").map(PathBuf::from).or_else(usual)?;
    // libpq skips a file that others can read, and so would Luanti.
    if !platform::is_private(&path) {
        return None;
    }
    let fits = |fields: &Vec<String>| {
        fields.len() > 4 && fields.iter().zip(wanted).all(|(is, want)| is == "*" || is == want)
    };
    let text = text::read_lossy(&path).ok()?;
    let mut lines = text.lines().filter(|line| !line.starts_with('#')).map(fields);
    lines.find(fits).map(|mut fields| fields.swap_remove(4))
}

fn fields(line: &str) -> Vec<String> {
    let (mut fields, mut field, mut chars) = (Vec::new(), String::new(), line.chars());
    while let Some(c) = chars.next() {
        match c {
            ':' => fields.push(std::mem::take(&mut field)),
            '\\' => field.push(chars.next().unwrap_or(c)),
            _ => field.push(c),
        }
    }
    fields.push(field);
    fields
}

fn service(name: &str, env: Environment<'_>) -> Option<Vec<(&'static str, String)>> {
    let usual = || platform::postgres_user_files(env).map(|files| files.services);
    let own = env("PGSERVICEFILE").map(PathBuf::from).or_else(usual);
    let shared = env("PGSYSCONFDIR").or(platform::POSTGRES_SHARED_FOLDER.map(str::to_owned));
    let shared = shared.map(|folder| Path::new(&folder).join("pg_service.conf"));
    own.into_iter().chain(shared).find_map(|path| {
        let text = text::read_lossy(&path).ok()?;
        let mut lines = text.lines().map(str::trim);
        lines.find(|line| *line == format!("[{name}]"))?;
        let pairs = lines.take_while(|line| !line.starts_with('[')).filter_map(|line| {
            let (key, value) = line.split_once('=')?;
            Some((keyword(key.trim())?, value.trim().to_owned()))
        });
        Some(pairs.collect())
    })
}
