//! Rewrites a store in the current format, with no free page.

use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use parking_lot::Mutex;
use voxherd::tools::SnapshotTools;
use voxherd_storage::store::{Disk, Files, Part};

use super::{StoreWorld, drop_free_pages};
use crate::error::Context;
use crate::output::{Destination, copy_folder, tree_size};
use crate::seam::{Access, Compacted, Compaction, SavedWorld, rewrite, undo};
use crate::stored::open;
use crate::{Job, JobError, Warning};

const PARTS: [Part; 2] = [Part::Index, Part::Leaves];

/// The two roots, which are all that is read back of a store while it is written.
const ROOT_BYTES: usize = 8192;

/// A disk that keeps only the lengths of its files, and the roots.
struct Measuring(Mutex<([u64; 2], Vec<u8>)>);

/// All or nothing. A damaged leaf fails it, since its bytes cannot be carried over.
pub(super) fn compact(
    store: &StoreWorld,
    job: &Job,
    compaction: Compaction,
    destination: &Destination,
) -> Result<Compacted, JobError> {
    if compaction.reads_blocks() || compaction.table.is_some() {
        return Err(JobError::Usage(
            "--level, --upgrade and --table are for Luanti maps, and this is a store",
        ));
    }
    let path = store.path();
    let mut done = Compacted { bytes_before: size(path), ..Compacted::default() };
    undo::settle_before(store, job, destination, &mut done.notes.warnings)?;
    let world = open(path)?;
    job.warn_all(&mut done.notes.warnings, Warning::sentences(world.warnings()))?;
    let go_on = &|| job.check_cancel().is_ok();
    job.start("compacting", None);
    rewrite(store, job, destination, |access| {
        done.bytes_after = match access {
            Access::Read | Access::Try => {
                let disk = Arc::new(Measuring(Mutex::new(([0; 2], vec![0; ROOT_BYTES]))));
                world
                    .save_to_disk(Arc::clone(&disk) as Arc<dyn Disk>, go_on)
                    .map_err(voxherd::Error::from)?;
                disk.0.lock().0.iter().sum()
            }
            Access::Write { .. } => {
                drop(world);
                drop_free_pages(path, job)?;
                size(path)
            }
            Access::Copy(staging) => {
                staging.check_space(tree_size(path).saturating_sub(done.bytes_before))?;
                let scratch = staging.scratch();
                let copy = staging.path();
                let fill = |disk| world.save_to_disk(disk, go_on);
                Files::create(&scratch, Some(path), fill).map_err(voxherd::Error::from)?;
                let is_own = |name: &str| PARTS.iter().any(|part| part.file_name() == name);
                copy_folder(path, &copy, &is_own, job, &mut done.notes.warnings)?;
                for name in PARTS.map(Part::file_name) {
                    fs::rename(scratch.join(name), copy.join(name))
                        .context("write", staging.target())?;
                }
                size(&copy)
            }
        };
        Ok(())
    })?;
    Ok(done)
}

/// The bytes of a store's own two files.
fn size(store: &Path) -> u64 {
    PARTS.iter().map(|part| tree_size(&store.join(part.file_name()))).sum()
}

impl Disk for Measuring {
    fn len(&self, part: Part) -> io::Result<u64> {
        Ok(self.0.lock().0[part as usize])
    }

    fn read(&self, _: Part, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        io::Read::read_exact(
            &mut self.0.lock().1.get(offset as usize..).unwrap_or_default(),
            buffer,
        )
    }

    fn write(&self, part: Part, offset: u64, bytes: &[u8]) -> io::Result<()> {
        let (lengths, roots) = &mut *self.0.lock();
        let end = offset + bytes.len() as u64;
        lengths[part as usize] = lengths[part as usize].max(end);
        if part == Part::Index && end <= ROOT_BYTES as u64 {
            roots[offset as usize..end as usize].copy_from_slice(bytes);
        }
        Ok(())
    }

    fn sync(&self, _: Part) -> io::Result<()> {
        Ok(())
    }

    fn cut(&self, part: Part, len: u64) -> io::Result<()> {
        self.0.lock().0[part as usize] = len;
        Ok(())
    }
}
