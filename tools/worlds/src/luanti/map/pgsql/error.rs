//! PostgreSQL's errors, in words that say what to do. None holds a password.

use std::error::Error;

use postgres::error::{Severity, SqlState};
use voxherd_storage::Name;

/// A map in PostgreSQL cannot be read or written. Each `place` names the database and its server.
#[derive(Debug, thiserror::Error)]
pub enum PostgresError {
    #[error("the PostgreSQL connection's {0} is not valid")]
    Setting(&'static str),
    #[error("the PostgreSQL service {0:?} is not in any pg_service.conf")]
    NoService(String),
    #[error("the PostgreSQL connection has {0}, which voxherd does not support")]
    Unsupported(&'static str),
    #[error(
        "the PostgreSQL connection's sslmode checks the server's certificate, and there is no file \
         of root certificates; name one with sslrootcert=FILE, or use sslrootcert=system"
    )]
    NoRoots,
    #[error("the PostgreSQL connection has sslrootcert=system, which needs sslmode=verify-full")]
    SystemRootsNeedFull,
    #[error("the PostgreSQL connection's certificates cannot be used: {0}")]
    Certificates(String),
    #[error("cannot connect to {place}: {cause}")]
    Connect { place: String, cause: String },
    #[error(
        "the connection to {place} was lost ({cause}), so PostgreSQL undoes the unfinished changes"
    )]
    Lost { place: String, cause: String },
    #[error(
        "the connection to {place} was lost while it committed ({cause}), so it has either all of \
         the changes or none; look with --dry-run or `voxherd count`"
    )]
    LostInCommit { place: String, cause: String },
    #[error("{place} is not a Luanti map: {reason}")]
    NotAMap { place: String, reason: &'static str },
    #[error(
        "{place} has another client ({client}), which would write over the changes; \
         stop it, write a copy with -o, or override with --force"
    )]
    InUse { place: String, client: String },
    #[error(
        "another client ({client}) connected to {place} during the job, so nothing was changed; \
         stop it, and run the job again"
    )]
    CameIntoUse { place: String, client: String },
    #[error(
        "the map in {0} is locked by another client; stop the server or wait for the other tool"
    )]
    Locked(String),
    #[error("{0} already has mapblocks, and voxherd never writes over them")]
    NotEmpty(String),
    #[error("only the owner of the `blocks` table can give its space back, in {0}")]
    NotOwner(String),
    #[error("{place} changed {found} rows of {expected}; a trigger or a rule may be in the way")]
    RowsMissed { place: String, expected: u64, found: u64 },
    #[error("{place}: {cause}")]
    Refused { place: String, cause: String },
}

/// Says which database an error is about.
pub(super) trait Context<T> {
    fn at(self, place: &str) -> Result<T, PostgresError>;
    fn connecting_to(self, place: &str) -> Result<T, PostgresError>;
}

impl<T> Context<T> for Result<T, postgres::Error> {
    fn at(self, place: &str) -> Result<T, PostgresError> {
        self.map_err(|error| {
            let (place, cause) = (place.to_owned(), cause(&error));
            let is_lost = match error.as_db_error() {
                Some(error) => error.parsed_severity() != Some(Severity::Error),
                None => {
                    error.is_closed() || error.source().is_some_and(|e| e.is::<std::io::Error>())
                }
            };
            match error.code() {
                _ if is_lost => PostgresError::Lost { place, cause },
                Some(&SqlState::LOCK_NOT_AVAILABLE) => PostgresError::Locked(place),
                _ => PostgresError::Refused { place, cause },
            }
        })
    }

    fn connecting_to(self, place: &str) -> Result<T, PostgresError> {
        self.map_err(|error| PostgresError::Connect {
            place: place.to_owned(),
            cause: cause(&error),
        })
    }
}

/// The server's words may come from a trigger, so they are escaped.
fn cause(error: &postgres::Error) -> String {
    match (error.as_db_error(), error.source()) {
        (Some(error), _) => Name::from(error.message()).to_string(),
        (None, Some(source)) => source.to_string(),
        (None, None) => error.to_string(),
    }
}
