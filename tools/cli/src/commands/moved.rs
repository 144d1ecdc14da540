//! Rows that went to another table or database, in words and as JSON.

use serde_json::{Value, json};
use voxherd_worlds::database::{Layout, MapFormat};
use voxherd_worlds::seam::Migrated;

use crate::console::{Console, counted};
use crate::json::set_some;

/// Shows what was done to the rows, and adds it to the JSON.
pub(super) fn show(rows: &Migrated, fields: &mut Value, console: &Console) {
    let (backend, table, place) = match rows.format {
        MapFormat::Sqlite(Layout::Pos) => ("sqlite3", Some("pos"), "SQLite's pos table"),
        MapFormat::Sqlite(Layout::Xyz) => ("sqlite3", Some("xyz"), "SQLite's xyz table"),
        MapFormat::Postgres(_) => ("postgresql", None, "PostgreSQL"),
    };
    let checksum = format!("{:016x}", rows.tally.checksum);
    console.summary(format_args!(
        "Moved {} to {place}, and read them back: the count and the checksum, {checksum}, agree.",
        counted(rows.tally.rows, "row"),
    ));
    fields["moved"] = json!({
        "backend": backend,
        "rows": rows.tally.rows,
        "bytes": rows.tally.bytes,
        "checksum": checksum,
    });
    set_some(&mut fields["moved"], "table", table);
}
