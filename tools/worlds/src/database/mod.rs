//! Which database a user wants a map in, and the passwords that this may take.

mod conninfo;

use std::io;
use std::path::Path;

use voxherd_storage::text;

pub use conninfo::{Conninfo, ConninfoError, has_password};
pub(crate) use conninfo::{Values, keyword};

/// Which table a map has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// `blocks(pos, data)`, where `pos` is `z * 2²⁴ + y * 2¹² + x`. Every server reads it.
    Pos,
    /// `blocks(x, y, z, data)`, in worlds made since Luanti 5.12.
    Xyz,
}

/// The table and database that a new map is to have.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MapFormat {
    /// A SQLite file with this table.
    Sqlite(Layout),
    /// This PostgreSQL database, which must hold no mapblock yet.
    Postgres(Conninfo),
}

/// Whether a `world.mt` has the password of a database, even in a comment.
pub fn holds_password(world_mt: &Path) -> io::Result<bool> {
    let text = text::read_lossy(world_mt)?.to_lowercase();
    let mut lines = text.lines().filter(|line| !line.starts_with("load_mod_"));
    Ok(lines.any(has_password))
}
