//! Finds the records that differ between two worlds of one format.

use voxherd_storage::MapblockPos;

use super::{Blob, Codec, Decoded, Record, Records, list_records, stream_records};
use crate::{Damaged, Job, JobError, Notes};

/// Takes the old and the new record at a position, on any thread. At least one is stored.
pub type EachPair<'a> =
    &'a (dyn Fn(MapblockPos, [Option<&dyn Decoded>; 2]) -> Result<(), JobError> + Sync);

/// Records with equal bytes are not decoded, so damage that both worlds have is not found.
pub(super) fn differing(
    [old, new]: [Box<dyn Records>; 2],
    job: &Job,
    each: EachPair<'_>,
) -> Result<Notes, JobError> {
    let mut notes = Notes::default();
    let codec = new.codec();
    let compare = |batch: Vec<Record>| {
        let mut shared = 0;
        let mut damaged = Vec::new();
        for (record, before) in batch.iter().zip(get_all(&*old, &batch)?) {
            shared += u64::from(before.is_some());
            if before.as_ref() != Some(&record.blob) {
                job.check_cancel()?;
                damaged.extend(give(
                    codec,
                    record.pos,
                    [before.as_ref(), Some(&record.blob)],
                    each,
                )?);
            }
        }
        job.advance(batch.len() as u64);
        Ok((shared, damaged))
    };
    let mut in_both = 0;
    let strays = stream_records(&*new, job, "comparing", compare, |(shared, damaged)| {
        in_both += shared;
        notes.add_damaged(damaged);
        Ok(true)
    })?;
    notes.add_strays(strays);

    let mut in_old = 0;
    list_records(&*old, job, |_| in_old += 1)?;
    if in_old != in_both {
        let find_gone = |batch: Vec<Record>| {
            let mut damaged = Vec::new();
            for (record, after) in batch.iter().zip(get_all(&*new, &batch)?) {
                if after.is_none() {
                    damaged.extend(give(codec, record.pos, [Some(&record.blob), None], each)?);
                }
            }
            job.advance(batch.len() as u64);
            Ok(damaged)
        };
        stream_records(&*old, job, "comparing", find_gone, |damaged| {
            notes.add_damaged(damaged);
            Ok(true)
        })?;
    }
    old.commit(job, &mut notes.warnings)?;
    new.commit(job, &mut notes.warnings)?;
    Ok(notes)
}

fn get_all(records: &dyn Records, like: &[Record]) -> Result<Vec<Option<Blob>>, JobError> {
    records.get(&Vec::from_iter(like.iter().map(|record| record.pos)))
}

/// Returns the damage that keeps the two from being compared.
fn give(
    codec: &dyn Codec,
    pos: MapblockPos,
    blobs: [Option<&Blob>; 2],
    each: EachPair<'_>,
) -> Result<Option<Damaged>, JobError> {
    match blobs.map(|blob| blob.map(|blob| codec.decode(blob)).transpose()) {
        [Ok(old), Ok(new)] => each(pos, [old.as_deref(), new.as_deref()]).map(|()| None),
        [_, Err(error)] => Ok(Some(error.at(pos).of_world("new"))),
        [Err(error), _] => Ok(Some(error.at(pos).of_world("old"))),
    }
}
