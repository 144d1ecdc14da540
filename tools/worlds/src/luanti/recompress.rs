//! Compresses the selected mapblocks of a map again.

use super::records::MapRecords;
use crate::luanti::Mapblock;
use crate::memo::{Memo, SMALL_EXTRAS};
use crate::seam::{Change, Compacted, Compaction, Record, Transaction, Unreadable, each_record};
use crate::{Job, JobError};

/// Does nothing unless there is a level or an upgrade. Also returns the bytes of data that it saved.
pub(super) fn recompress(
    map: Transaction<MapRecords>,
    compaction: Compaction,
    job: &Job,
    done: &mut Compacted,
) -> Result<(Box<MapRecords>, i64), JobError> {
    if !compaction.reads_blocks() {
        return Ok((map.into_opened(), 0));
    }
    let memo = Memo::default();
    let recode = |row: &Record| {
        let Ok(blob) = &row.blob else { return Mapblock::of(&row.blob).map(|_| None) };
        let compute = || Mapblock::recompress(blob, compaction.level, compaction.upgrade);
        memo.get(blob, compute, |new| new.as_ref().is_none_or(|new| new.len() <= SMALL_EXTRAS))
    };
    let look = |row: &Record| Ok(recode(row).map_err(|error| Unreadable::from(&error)));
    let mut saved = 0;
    let (blocks, notes) = each_record(map.opened(), job, "packing", look, |old, new| {
        let (Ok(Some(new)), Ok(blob)) = (new, &old.blob) else { return Ok(()) };
        done.blocks_changed += 1;
        done.blocks_upgraded += u64::from(new[0] != blob[0]);
        saved += blob.len() as i64 - new.len() as i64;
        map.put(old.pos, Change::Update(&new))
    })?;
    done.blocks += blocks;
    done.notes.merge(notes);
    Ok((map.into_opened(), saved))
}
