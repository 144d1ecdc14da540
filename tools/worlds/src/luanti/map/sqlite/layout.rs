//! The two `blocks` tables, and how each keys a mapblock.

use rusqlite::types::ValueRef;
use rusqlite::{Row, Statement};
use voxherd_storage::MapblockPos;

use crate::database::Layout;
use crate::luanti::map::scan;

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

    /// The position in the columns from `first` on, unless it is none that Luanti could load.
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
