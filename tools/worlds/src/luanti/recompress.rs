//! Compresses the selected mapblocks of a map again.

use super::records::MapRecords;
use crate::luanti::{BlockError, Mapblock};
use crate::memo::{Memo, SMALL_EXTRAS};
use crate::seam::{Change, Compacted, Compaction, Record, Transaction, stream_records};
use crate::{Damaged, Job, JobError, Notes};

/// A block's new bytes, if it gets any.
type Recompressed = Result<Option<Vec<u8>>, BlockError>;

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
    let work = |rows: Vec<Record>| {
        rows.into_iter().map(|row| job.check_cancel().map(|()| (recode(&row), row))).collect()
    };
    let (mut notes, mut saved) = (Notes::default(), 0);
    let write = |rows: Vec<(Recompressed, Record)>| {
        job.advance(rows.len() as u64);
        for (new, old) in rows {
            done.blocks += u64::from(new.is_ok());
            match (new, &old.blob) {
                (Err(error), _) => notes.add_damaged(vec![Damaged::mapblock(old.pos, &error)]),
                (Ok(Some(new)), Ok(blob)) => {
                    done.blocks_changed += 1;
                    done.blocks_upgraded += u64::from(new[0] != blob[0]);
                    saved += blob.len() as i64 - new.len() as i64;
                    map.put(old.pos, Change::Update(&new))?;
                }
                _ => {}
            }
        }
        Ok(true)
    };
    let strays = stream_records(map.opened(), job, "packing", work, write)?;
    notes.add_strays(strays);
    done.notes.merge(notes);
    Ok((map.into_opened(), saved))
}
