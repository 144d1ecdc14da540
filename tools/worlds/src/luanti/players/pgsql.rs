//! Players in PostgreSQL.

use postgres::fallible_iterator::FallibleIterator;

use super::SLOTS;
use crate::JobError;
use crate::database::Conninfo;
use crate::luanti::map::pgsql::in_transaction;
use crate::seam::{EachSlot, PlayerSlot, SlotChange};

const UPDATE: &str = "UPDATE player_inventory_items AS items SET item = convert_from($5, 'UTF8') \
    FROM player_inventories AS lists \
    WHERE items.player = convert_from($1, 'UTF8') AND lists.player = items.player \
    AND lists.inv_id = items.inv_id AND inv_name = convert_from($2, 'UTF8') \
    AND slot_id = $3::int8 AND item = convert_from($4, 'UTF8')";

pub(super) fn read(conninfo: &Conninfo, each: EachSlot<'_>) -> Result<(), JobError> {
    in_transaction(conninfo, |client| {
        let sql = format!("SELECT player::text, inv_name::text, slot_id::int8, item::text {SLOTS}");
        let mut rows = client.query_raw(&sql, [0; 0])?;
        while let Some(row) = rows.next()? {
            let slot = PlayerSlot {
                player: row.try_get::<_, &str>(0)?.into(),
                list: row.try_get::<_, &str>(1)?.into(),
                index: row.try_get::<_, i64>(2)? as u32,
            };
            if let Err(error) = each(slot, row.try_get::<_, &str>(3)?.as_bytes()) {
                return Ok(Err(error));
            }
        }
        Ok(Ok(()))
    })?
}

pub(super) fn change(conninfo: &Conninfo, changes: &[SlotChange]) -> Result<usize, JobError> {
    Ok(in_transaction(conninfo, |client| {
        let update = client.prepare(UPDATE)?;
        let mut changed = 0;
        for SlotChange { slot, old, new } in changes {
            let (player, list) = (slot.player.as_bytes(), slot.list.as_bytes());
            changed +=
                client.execute(&update, &[&player, &list, &i64::from(slot.index), old, new])?;
        }
        Ok(changed as usize)
    })?)
}
