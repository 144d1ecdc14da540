//! Players in `players.sqlite`.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use rusqlite::Connection;

use super::{PlayersError, SLOTS};
use crate::JobError;
use crate::luanti::map::sqlite::{read_only, writable};
use crate::seam::{EachSlot, PlayerSlot, SlotChange};

/// A running server must not wait long, so the slots are read in pages.
const PAGE: usize = 4096;

const UPDATE: &str = "UPDATE player_inventory_items SET item = CAST(?5 AS TEXT) \
    WHERE player = CAST(?1 AS TEXT) AND slot_id = ?3 AND CAST(item AS BLOB) = ?4 AND inv_id IN \
    (SELECT inv_id FROM player_inventories \
     WHERE player = CAST(?1 AS TEXT) AND inv_name = CAST(?2 AS TEXT))";

/// The key of a row: the player, the list's id and the slot.
type Key = (Vec<u8>, i64, i64);

pub(super) fn read(path: &Path, each: EachSlot<'_>) -> Result<(), JobError> {
    // The server makes the file when it first needs it.
    if fs::symlink_metadata(path).is_err_and(|error| error.kind() == ErrorKind::NotFound) {
        return Ok(());
    }
    read_only(path, |connection| {
        let mut after = (Vec::new(), i64::MIN, i64::MIN);
        loop {
            let rows = page(connection, &after).map_err(|source| error(path, source))?;
            let is_last = rows.len() < PAGE;
            for (key, list, item) in rows {
                let player = key.0[..].into();
                each(PlayerSlot { player, list: list[..].into(), index: key.2 as u32 }, &item)?;
                after = key;
            }
            if is_last {
                return Ok(());
            }
        }
    })?
}

/// Each row's key, list and item.
type Page = Vec<(Key, Vec<u8>, Vec<u8>)>;

fn page(connection: &Connection, after: &Key) -> rusqlite::Result<Page> {
    let sql = format!(
        "SELECT CAST(player AS BLOB), inv_id, slot_id, CAST(inv_name AS BLOB), CAST(item AS BLOB) \
         {SLOTS} WHERE (player, inv_id, slot_id) > (CAST(?1 AS TEXT), ?2, ?3) \
         ORDER BY player, inv_id, slot_id LIMIT {PAGE}"
    );
    let read = |row: &rusqlite::Row<'_>| {
        Ok(((row.get(0)?, row.get(1)?, row.get(2)?), row.get(3)?, row.get(4)?))
    };
    connection.prepare_cached(&sql)?.query_map((&after.0, after.1, after.2), read)?.collect()
}

pub(super) fn change(path: &Path, changes: &[SlotChange]) -> Result<usize, JobError> {
    let connection = writable(path)?;
    let write = || {
        let mut update = connection.prepare(UPDATE)?;
        let mut changed = 0;
        for SlotChange { slot, old, new } in changes {
            let values = (slot.player.as_bytes(), slot.list.as_bytes(), slot.index, old, new);
            changed += update.execute(values)?;
        }
        connection.execute_batch("COMMIT").map(|()| changed)
    };
    write().map_err(|source| error(path, source))
}

fn error(path: &Path, source: rusqlite::Error) -> JobError {
    PlayersError::Sqlite { path: path.to_owned(), source }.into()
}
