//! Closes the gaps in a dimension's region files. Each chunk keeps its bytes and its time.

use std::fs::{self, File};
use std::path::Path;

use super::EditError;
use super::files::Files;
use crate::error::Context;
use crate::minecraft::anvil::{Region, RegionWriter, Slot, external_name, saving_times};
use crate::seam::{Access, Compacted};
use crate::{Job, JobError, MinecraftWarning};

/// A region's two tables.
const EMPTY_BYTES: u64 = 8192;

pub(in crate::minecraft) fn compact(
    path: &Path,
    job: &Job,
    access: Access<'_>,
    done: &mut Compacted,
) -> Result<(), JobError> {
    let mut files = Files::open(path, job, access, &mut done.notes.warnings)?;
    let layout = files.layout.clone();
    let mut skipped = 0;
    job.start_counting("compacting", Some(layout.names.len() as u64), "regions");
    for (&pos, name) in &layout.names {
        job.check_cancel()?;
        job.advance(1);
        for folder in 0..layout.folders.len() {
            let Some(region) = files.region((folder, pos))? else { continue };
            let file = region.path();
            let before = fs::metadata(file).context("read", file)?.len();
            let packed = packed_size(&region)?;
            skipped += u64::from(packed.is_none());
            let after = packed.unwrap_or(before).min(before);
            done.bytes_before += before;
            done.bytes_after += after;
            if after < before && !matches!(access, Access::Try) {
                let new = files.plan((folder, pos), name).context("write", file)?;
                // In a copy, the new version takes the place of the file that is being read.
                let unfinished = new.with_extension("new");
                write(&region, &unfinished)?;
                fs::rename(unfinished, new).context("write", file)?;
            }
        }
    }
    done.notes.warn_of(skipped, MinecraftWarning::RegionsNotCompacted);
    job.check_cancel()?;
    files.commit()
}

/// `None` unless the data of every chunk is found, and can stay in the file that it is in.
fn packed_size(region: &Region) -> Result<Option<u64>, JobError> {
    let mut bytes = EMPTY_BYTES;
    for pos in region.chunks() {
        let Some(slot @ Slot::Data { .. }) = region.slot(pos)? else { return Ok(None) };
        if slot.external_data().is_some()
            && !region.path().with_file_name(external_name(pos)).exists()
        {
            return Ok(None);
        }
        bytes += slot.sectors().len() as u64;
    }
    Ok(Some(bytes))
}

fn write(region: &Region, new: &Path) -> Result<(), JobError> {
    let time_of = saving_times(region.path()).context("read", region.path())?;
    let mut writer =
        File::create(new).and_then(|_| RegionWriter::open(new)).context("write", new)?;
    for pos in region.chunks() {
        let slot = region
            .slot(pos)?
            .ok_or_else(|| EditError::ChangedMeanwhile(region.path().to_owned()))?;
        writer.put_with_time(pos, &slot, time_of(pos)).context("write", new)?;
    }
    Ok(())
}
