//! The two `blocks` tables, and how each keys a mapblock.

use std::path::Path;

use rusqlite::types::ValueRef;
use rusqlite::{Connection, Row, Statement};
use voxherd_storage::MapblockPos;

use super::{Context, MapError};
use crate::luanti::map::scan;

/// Which table a map has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// `blocks(pos, data)`, where `pos` is `z * 2²⁴ + y * 2¹² + x`. Every server reads it.
    Pos,
    /// `blocks(x, y, z, data)`, in worlds made since Luanti 5.12.
    Xyz,
}

/// What a map's `blocks` table is like.
#[derive(Clone, Copy, Debug)]
pub(super) struct Table {
    pub(super) layout: Layout,
    /// The axes in the order of the primary key.
    pub(super) key_axes: [usize; 3],
    pub(super) has_rowid: bool,
}

impl Table {
    pub(super) fn inspect(connection: &Connection, path: &Path) -> Result<Table, MapError> {
        let sql = "SELECT lower(name) FROM pragma_table_info('blocks') ORDER BY pk = 0, pk, cid";
        let read = || connection.prepare(sql)?.query_map([], |row| row.get(0))?.collect();
        let columns: rusqlite::Result<Vec<String>> = read();
        let columns = columns.on(path)?;
        let has = |name: &str| columns.iter().any(|column| column == name);
        let axis = |column: &String| AXES.iter().position(|axis| axis == column);
        let not_a_map = |reason| Err(MapError::NotAMap { path: path.to_owned(), reason });
        let (layout, key_axes) = match Vec::from_iter(columns.iter().filter_map(axis)).try_into() {
            _ if columns.is_empty() => return not_a_map("it has no `blocks` table"),
            _ if !has("data") => return not_a_map("its `blocks` table has no `data` column"),
            // Tools add x, y and z beside `pos` for their own queries; the key tells which is real.
            Ok(axes) if !has("pos") || axis(&columns[0]).is_some() => (Layout::Xyz, axes),
            _ if has("pos") => (Layout::Pos, [2, 1, 0]),
            _ => return not_a_map("its `blocks` table has neither `pos` nor `x`, `y` and `z`"),
        };
        let has_rowid = !has("rowid") && connection.prepare("SELECT rowid FROM blocks").is_ok();
        Ok(Table { layout, key_axes, has_rowid })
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

const AXES: [&str; 3] = ["x", "y", "z"];

impl Layout {
    pub(super) fn create(self) -> &'static str {
        match self {
            Layout::Pos => "CREATE TABLE `blocks` (`pos` INT PRIMARY KEY, `data` BLOB)",
            Layout::Xyz => {
                "CREATE TABLE `blocks` (`x` INTEGER, `y` INTEGER, `z` INTEGER, `data` BLOB NOT NULL, \
                 PRIMARY KEY (`x`, `z`, `y`))"
            }
        }
    }

    pub(super) fn update(self) -> &'static str {
        match self {
            Layout::Pos => "UPDATE blocks SET data = ?1 WHERE pos = ?2",
            Layout::Xyz => "UPDATE blocks SET data = ?1 WHERE x = ?2 AND y = ?3 AND z = ?4",
        }
    }

    pub(super) fn delete(self) -> &'static str {
        match self {
            Layout::Pos => "DELETE FROM blocks WHERE pos = ?2",
            Layout::Xyz => "DELETE FROM blocks WHERE x = ?2 AND y = ?3 AND z = ?4",
        }
    }

    pub(super) fn insert(self) -> &'static str {
        match self {
            Layout::Pos => "INSERT INTO blocks (data, pos) VALUES (?1, ?2)",
            Layout::Xyz => "INSERT INTO blocks (data, x, y, z) VALUES (?1, ?2, ?3, ?4)",
        }
    }

    /// The columns that [`Layout::position`] reads.
    pub(super) fn position_columns(self) -> &'static str {
        match self {
            Layout::Pos => "pos",
            Layout::Xyz => "x, y, z",
        }
    }

    pub(super) fn bind(
        self,
        statement: &mut Statement<'_>,
        first: usize,
        pos: MapblockPos,
    ) -> rusqlite::Result<()> {
        let [x, y, z] = pos.to_array().map(i64::from);
        match self {
            Layout::Pos => statement.raw_bind_parameter(first, (z << 24) + (y << 12) + x),
            Layout::Xyz => {
                (first..).zip([x, y, z]).try_for_each(|(i, v)| statement.raw_bind_parameter(i, v))
            }
        }
    }

    /// The position in the columns from `first` on, unless it is none that the engine could load.
    pub(super) fn position(self, row: &Row<'_>, first: usize) -> Option<MapblockPos> {
        let integer = |column| match row.get_ref(first + column) {
            Ok(ValueRef::Integer(value)) => Some(value),
            _ => None,
        };
        let parts = match self {
            Layout::Pos => {
                let biased = integer(0)?.checked_add(0x8_0080_0800)?;
                [biased & 0xfff, biased >> 12 & 0xfff, biased >> 24].map(|part| part - 0x800)
            }
            Layout::Xyz => [integer(0)?, integer(1)?, integer(2)?],
        };
        scan::position(parts)
    }
}
