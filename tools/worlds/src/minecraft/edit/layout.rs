//! Where the files of one dimension are, and how a copy of them is made.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{self, Path, PathBuf};

use super::EditError;
use super::parts::{FOLDERS, LAND};
use crate::error::Context;
use crate::minecraft::anvil::{Dimension, RegionPos, external_chunk};
use crate::output::{Staging, UNDO_FOLDER, copy_folder, tree_size};
use crate::seam::undo::folder_beside;
use crate::{Job, JobError, MinecraftWarning, Warning, platform};

/// How far above its regions a world's folder can be: `dimensions/NAMESPACE/A/B/C/D/region`.
const MAX_DEPTH: usize = 8;

#[derive(Clone)]
pub(in crate::minecraft) struct Layout {
    /// Those of [`FOLDERS`]; or only one, if its name is not `region`.
    pub(super) folders: Vec<PathBuf>,
    /// The name of each region's files.
    pub(super) names: BTreeMap<RegionPos, OsString>,
    pub(super) unsupported: BTreeSet<RegionPos>,
    /// Whether one region file was named.
    pub(super) is_one_file: bool,
}

impl Layout {
    /// `path` is what was named.
    pub(in crate::minecraft) fn of(path: &Path, dimension: &Dimension) -> Result<Layout, JobError> {
        let first = dimension.regions.values().next().map_or(path, PathBuf::as_path);
        let land = path::absolute(first).context("find", first)?.with_file_name("");
        let land = land.components().as_path().to_owned();
        let folders = match land.ends_with(FOLDERS[LAND]) {
            true => FOLDERS.map(|name| land.with_file_name(name)).into(),
            false => vec![land],
        };
        let name = |file: &PathBuf| file.file_name().unwrap_or_default().to_owned();
        Ok(Layout {
            folders,
            names: dimension.regions.iter().map(|(&pos, file)| (pos, name(file))).collect(),
            unsupported: dimension.unsupported.clone(),
            is_one_file: path.is_file(),
        })
    }

    /// The folder with the world's `level.dat` or `session.lock`, if there is one.
    pub(super) fn world(&self) -> Option<&Path> {
        let is_world = |folder: &&Path| {
            ["level.dat", "session.lock"].iter().any(|it| folder.join(it).exists())
        };
        self.folders[LAND].ancestors().take(MAX_DEPTH).find(is_world)
    }

    /// The same for all ways to name a dimension or one of its regions.
    pub(in crate::minecraft) fn undo_folder(&self) -> PathBuf {
        let land = &self.folders[LAND];
        match self.names.values().next() {
            _ if self.folders.len() > 1 => land.with_file_name(UNDO_FOLDER),
            Some(name) if self.is_one_file => folder_beside(&land.join(name)),
            _ => land.join(UNDO_FOLDER),
        }
    }

    /// Whether the dimension may get a region that it lacks. One `.mca` would hide all `.mcr` files.
    pub(super) fn can_grow(&self) -> bool {
        let is_anvil = |name: &OsString| Path::new(name).extension() == Some(OsStr::new("mca"));
        !self.is_one_file && self.names.values().all(is_anvil)
    }

    /// Copies `path`, which is what was named, and returns where the dimension is in the copy.
    pub(super) fn copy(
        &self,
        path: &Path,
        staging: &Staging,
        job: &Job,
        warnings: &mut Vec<Warning>,
    ) -> Result<Layout, JobError> {
        staging.check_space(tree_size(path))?;
        let copy = staging.path();
        if self.is_one_file {
            return self.copy_file(path, &copy);
        }
        let named = path::absolute(path).context("find", path)?;
        let real = fs::canonicalize(path).context("open", path)?;
        let mut folders = Vec::new();
        for (part, folder) in self.folders.iter().enumerate() {
            // A link to a folder stays a link, and the job would change the source through it.
            let is_linked =
                |inner: &&Path| fs::canonicalize(folder).is_ok_and(|it| it != real.join(inner));
            match folder.strip_prefix(&named).ok() {
                Some(inner) if !is_linked(&inner) => folders.push(copy.join(inner)),
                None if part != LAND => {}
                _ => return Err(EditError::NotInCopy(folder.clone()).into()),
            }
        }
        copy_folder(path, &copy, &|_| false, job, warnings)?;
        Ok(Layout { folders, ..self.clone() })
    }

    fn copy_file(&self, path: &Path, copy: &Path) -> Result<Layout, JobError> {
        let folder = &self.folders[LAND];
        for entry in fs::read_dir(folder).context("read", folder)? {
            let chunk = external_chunk(&entry.context("read", folder)?.path());
            if let Some(chunk) = chunk.filter(|chunk| self.names.contains_key(&chunk.region())) {
                return Err(EditError::NeedsFolder(chunk).into());
            }
        }
        fs::copy(path, copy).and_then(|_| platform::allow_writing(copy)).context("copy", path)?;
        let name = copy.file_name().unwrap_or_default();
        Ok(Layout {
            folders: vec![copy.with_file_name("")],
            names: self.names.keys().map(|&pos| (pos, name.to_owned())).collect(),
            ..self.clone()
        })
    }
}

/// The job's dimension of the world at `path`, with warnings of the files that are not read.
pub(in crate::minecraft) fn dimension(
    path: &Path,
    job: &Job,
    warnings: &mut Vec<Warning>,
) -> Result<Dimension, JobError> {
    let dimension = Dimension::open(path, job.dimension.as_deref())?;
    let strays = dimension.strays.iter().take(20);
    job.warn_all(warnings, strays.map(|file| MinecraftWarning::StrayFile(Path::new(file).into())))?;
    let twins = dimension.twins.iter().map(|folder| folder.as_path().into());
    job.warn_all(warnings, twins.map(MinecraftWarning::TwinDimension))?;
    Ok(dimension)
}
