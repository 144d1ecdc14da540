//! Finds out what a map's `blocks` table is like.
//!
//! A table may have both `pos` and `x, y, z`. From 5.12 on Luanti then uses `x, y, z`, and saves rows
//! with no `pos`; an older server does the opposite. So the rows decide: the columns that all of them
//! have are used, and if neither kind is complete the map is refused.

use std::path::Path;

use rusqlite::Connection;

use super::{Context, Layout, MapError};

const AXES: [&str; 3] = ["x", "y", "z"];
const POS_AXES: [usize; 3] = [2, 1, 0];

#[derive(Clone, Copy, Debug)]
pub(super) struct Table {
    pub(super) layout: Layout,
    /// The axes in the order of the index.
    pub(super) key_axes: [usize; 3],
    pub(super) has_rowid: bool,
    has_both_keys: bool,
}

impl Table {
    pub(super) fn inspect(connection: &Connection, path: &Path) -> Result<Table, MapError> {
        let sql = "SELECT name FROM pragma_table_info('blocks') ORDER BY pk = 0, pk, cid";
        let columns = texts(connection, sql).on(path)?;
        let has = |name: &str| columns.iter().any(|column| column.eq_ignore_ascii_case(name));
        let not_a_map = |reason| Err(MapError::NotAMap { path: path.to_owned(), reason });
        let has_rowid = !has("rowid") && connection.prepare("SELECT rowid FROM blocks").is_ok();
        let table = |layout, key_axes| Table { layout, key_axes, has_rowid, has_both_keys: false };
        match axes(columns.iter().map(String::as_str)) {
            _ if columns.is_empty() => not_a_map("it has no `blocks` table"),
            _ if !has("data") => not_a_map("its `blocks` table has no `data` column"),
            Some(axes) if !has("pos") => Ok(table(Layout::Xyz, axes)),
            // Luanti looks for a column `z`, in lower case.
            Some(axes) if columns.iter().any(|column| column == "z") => {
                let keyed = if axis(&columns[0]).is_some() { Layout::Xyz } else { Layout::Pos };
                let layout = complete_layout(connection, keyed, has_rowid).on(path)?;
                let layout = layout.ok_or_else(|| MapError::TwoKeys(path.to_owned()))?;
                let key_axes = match layout {
                    Layout::Pos => POS_AXES,
                    Layout::Xyz => indexed_axes(connection).on(path)?.unwrap_or(axes),
                };
                Ok(Table { has_both_keys: true, ..table(layout, key_axes) })
            }
            _ if has("pos") => Ok(table(Layout::Pos, POS_AXES)),
            _ => not_a_map("its `blocks` table has neither `pos` nor `x`, `y` and `z`"),
        }
    }

    /// A new row gets both kinds of position if the table has both, so that every server finds it.
    pub(super) fn insert(&self) -> &'static str {
        match self.layout {
            layout if !self.has_both_keys => layout.insert(),
            Layout::Pos => {
                "INSERT INTO blocks (data, pos, x, y, z) VALUES (?1, ?2, ((?2 + 0x800) & 0xfff) - 0x800, \
                 ((?2 + 0x800800) >> 12 & 0xfff) - 0x800, (?2 + 0x800800) >> 24)"
            }
            Layout::Xyz => {
                "INSERT INTO blocks (data, x, y, z, pos) VALUES (?1, ?2, ?3, ?4, (?4 * 4096 + ?3) * 4096 + ?2)"
            }
        }
    }

    /// The columns of the key, in the order of its index.
    pub(super) fn key_columns(&self) -> String {
        match self.layout {
            Layout::Pos => "pos".to_owned(),
            Layout::Xyz => self.key_axes.map(|axis| AXES[axis]).join(", "),
        }
    }

    /// The parameters that [`Layout::bind`] sets from 1 on, in the order of [`Table::key_columns`].
    pub(super) fn key_parameters(&self) -> String {
        match self.layout {
            Layout::Pos => "?1".to_owned(),
            Layout::Xyz => self.key_axes.map(|axis| format!("?{}", axis + 1)).join(", "),
        }
    }
}

/// The kind of position that every row has, and `keyed` if both are. It asks the indexes, and reads
/// only the newest rows, since every job on the map waits for it.
fn complete_layout(
    connection: &Connection,
    keyed: Layout,
    has_rowid: bool,
) -> rusqlite::Result<Option<Layout>> {
    let exists = |rows: &str| connection.prepare(&format!("SELECT 1 FROM {rows}"))?.exists([]);
    // Where a column fills itself, as an INTEGER PRIMARY KEY does, a saved row has a false position.
    let order = if has_rowid { "ORDER BY rowid DESC" } else { "" };
    let newest = format!("(SELECT pos, x, y, z FROM blocks {order} LIMIT 256)");
    if exists(&format!("{newest} WHERE pos != (z * 4096 + y) * 4096 + x"))? {
        return Ok(None);
    }
    let first = AXES[indexed_axes(connection)?.map_or(0, |axes| axes[0])];
    let misses_rows = |layout| match layout {
        Layout::Pos => exists("blocks WHERE pos IS NULL AND x + y + z NOT NULL"),
        Layout::Xyz => exists(&format!("blocks WHERE {first} IS NULL AND +pos NOT NULL")),
    };
    let other = if keyed == Layout::Pos { Layout::Xyz } else { Layout::Pos };
    for layout in [keyed, other] {
        if !misses_rows(layout)? {
            return Ok(Some(layout));
        }
    }
    Ok(None)
}

/// The order of the axes in an index that starts with all three. The primary key comes first.
fn indexed_axes(connection: &Connection) -> rusqlite::Result<Option<[usize; 3]>> {
    let sql = "SELECT (SELECT coalesce(group_concat(name, ',' ORDER BY seqno), '') \
        FROM pragma_index_info(list.name) WHERE seqno < 3) \
        FROM pragma_index_list('blocks') AS list WHERE NOT partial ORDER BY origin != 'pk'";
    Ok(texts(connection, sql)?.iter().find_map(|columns| axes(columns.split(','))))
}

fn axes<'a>(columns: impl Iterator<Item = &'a str>) -> Option<[usize; 3]> {
    Vec::from_iter(columns.filter_map(axis)).try_into().ok()
}

fn axis(column: &str) -> Option<usize> {
    AXES.iter().position(|axis| axis.eq_ignore_ascii_case(column))
}

fn texts(connection: &Connection, sql: &str) -> rusqlite::Result<Vec<String>> {
    connection.prepare(sql)?.query_map([], |row| row.get(0))?.collect()
}
