//! One pass over the selected records, for a job that takes each by itself.

use super::{Record, Records, Unreadable, stream_records};
use crate::{Damaged, Job, JobError, Notes};

/// What a job makes of a record that it can read.
pub type Looked<T> = Result<Result<T, Unreadable>, JobError>;

/// Runs `look` on each selected record in the pool, and then `take` on this thread, in the order of
/// reading. Returns how many records were sound, and notes of the others.
pub fn each_record<T: Send>(
    records: &dyn Records,
    job: &Job,
    phase: &'static str,
    look: impl Fn(&Record) -> Looked<T> + Sync,
    mut take: impl FnMut(&Record, Result<T, &Damaged>) -> Result<(), JobError>,
) -> Result<(u64, Notes), JobError> {
    let look = |record: Record| {
        job.check_cancel()?;
        Ok((look(&record)?, record))
    };
    let work = |batch: Vec<Record>| batch.into_iter().map(look).collect();
    let mut sound = 0;
    let mut notes = Notes::default();
    let strays = stream_records(records, job, phase, work, |batch: Vec<_>| {
        job.advance(batch.len() as u64);
        for (looked, record) in batch {
            match looked {
                Ok(found) => {
                    sound += 1;
                    take(&record, Ok(found))?;
                }
                Err(error) => {
                    let damaged = error.at(record.pos);
                    take(&record, Err(&damaged))?;
                    notes.add_damaged(vec![damaged]);
                }
            }
        }
        Ok(true)
    })?;
    notes.add_strays(strays);
    Ok((sound, notes))
}
