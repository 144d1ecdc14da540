//! Compresses the selected mapblocks of a map again.

use parking_lot::Mutex;
use voxherd_formats::luanti::{BlockError, Map, Mapblock, Row};

use super::{Compacted, Compaction};
use crate::luanti::read::{SMALL_EXTRAS, stream_rows};
use crate::memo::Memo;
use crate::{Damaged, Job, JobError, Notes};

/// A block's new bytes, if it gets any.
type Recompressed = Result<Option<Vec<u8>>, BlockError>;

/// Does nothing unless there is a level or an upgrade. Returns the bytes of data that it saved.
pub(super) fn recompress(
    map: &Mutex<Map>,
    compaction: Compaction,
    dry_run: bool,
    job: &Job,
    done: &mut Compacted,
) -> Result<i64, JobError> {
    if !compaction.reads_blocks() {
        return Ok(0);
    }
    let memo = Memo::new();
    let recode = |row: &Row| {
        let blob = row.blob.as_ref().map_err(BlockError::clone)?;
        let compute = || Mapblock::recompress(blob, compaction.level, compaction.upgrade);
        memo.get(blob, compute, |new| new.as_ref().is_none_or(|new| new.len() <= SMALL_EXTRAS))
    };
    let work = |rows: Vec<Row>| {
        rows.into_iter().map(|row| job.check_cancel().map(|()| (recode(&row), row))).collect()
    };
    let (mut notes, mut saved) = (Notes::default(), 0);
    let write = |rows: Vec<(Recompressed, Row)>| {
        job.advance(rows.len() as u64);
        let mut map = map.lock();
        for (new, old) in rows {
            done.blocks += u64::from(new.is_ok());
            match (new, &old.blob) {
                (Err(error), _) => notes.add_damaged(vec![Damaged::mapblock(old.pos, &error)]),
                (Ok(Some(new)), Ok(blob)) => {
                    done.blocks_changed += 1;
                    done.blocks_upgraded += u64::from(new[0] != blob[0]);
                    saved += blob.len() as i64 - new.len() as i64;
                    if !dry_run {
                        map.update(old.pos, &new)?;
                    }
                }
                _ => {}
            }
        }
        Ok(true)
    };
    let strays = stream_rows(map, job, "packing", work, write)?;
    notes.add_strays(strays);
    done.notes.merge(notes);
    Ok(saved)
}
