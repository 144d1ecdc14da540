//! A new world with some of the chunks of one dimension.

use std::fs;
use std::path::{self, Path};

use super::files::Files;
use super::parts::FOLDERS;
use super::{EditError, Layout, dimension, lock};
use crate::error::Context;
use crate::minecraft::anvil::ChunkError;
use crate::output::{Staging, copy_folder};
use crate::seam::{Access, Converted, Unreadable};
use crate::{Job, JobError};

/// The folders with the land of other dimensions.
const DIMENSIONS: [&str; 3] = ["DIM-1", "DIM1", "dimensions"];

/// Stages the chunks that the job's area touches, as they are, and the world's files that hold no land.
pub(in crate::minecraft) fn cut(
    path: &Path,
    staging: &Staging,
    job: &Job,
    done: &mut Converted,
) -> Result<(), JobError> {
    let warnings = &mut done.notes.warnings;
    let source = Files::open(path, job, Access::Read, warnings)?;
    lock::check(&source.layout)?;
    let out = staging.path();
    let named = path::absolute(path).context("find", path)?;
    let mut folders = FOLDERS.map(|name| out.join(name));
    if named.join("level.dat").exists() {
        let others = dimension(path, job, warnings)?.others;
        let land = &source.layout.folders[0];
        let inner = land.strip_prefix(&named).map_err(|_| EditError::NotInCopy(land.clone()))?;
        let holds_land = |name: &str| {
            FOLDERS.contains(&name)
                || DIMENSIONS.contains(&name)
                || inner.starts_with(name)
                || others.iter().any(|it| it == name)
        };
        copy_folder(path, &out, &holds_land, job, warnings)?;
        folders = FOLDERS.map(|name| out.join(inner).with_file_name(name));
    }
    fs::create_dir_all(&folders[0]).context("create", staging.target())?;
    let mut new = Files::of_new(Layout {
        folders: folders.into(),
        is_one_file: false,
        ..source.layout.clone()
    });
    for &pos in source.layout.names.keys().filter(|pos| job.area.touches(pos.cells())) {
        let region = source.region((0, pos))?;
        for chunk in region
            .iter()
            .flat_map(|region| region.chunks())
            .filter(|it| job.area.touches(it.cells()))
        {
            job.check_cancel()?;
            match source.parts(chunk)? {
                Some(parts) => {
                    new.put(chunk, &parts)?;
                    done.blocks += 1;
                }
                None => {
                    let error = Unreadable {
                        cause: ChunkError::TooLarge.to_string(),
                        is_unsupported: true,
                    };
                    done.notes.add_damaged(vec![error.at(chunk.section(0))]);
                }
            }
        }
    }
    new.commit()
}
