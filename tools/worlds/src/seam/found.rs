//! What is at a path, as far as a format needs to know to tell whether it is its own.

use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::path::Path;

use crate::JobError;
use crate::database::has_password;
use crate::error::Context;

pub struct Found<'a> {
    pub path: &'a Path,
    pub is_folder: bool,
    /// The first bytes of a file.
    pub start: Vec<u8>,
    /// The size of a file.
    pub bytes: u64,
}

impl<'a> Found<'a> {
    pub fn at(path: &'a Path) -> Result<Found<'a>, JobError> {
        let metadata = match fs::metadata(path) {
            Err(_) if has_password(&path.to_string_lossy()) => {
                return Err(JobError::NotAWorld {
                    path: "a connection string".into(),
                    reason: "name the folder whose world.mt has it",
                });
            }
            Err(error) if error.kind() == ErrorKind::NotFound => {
                return Err(JobError::Missing(path.to_owned()));
            }
            metadata => metadata.context("open", path)?,
        };
        let mut found =
            Found { path, is_folder: metadata.is_dir(), start: Vec::new(), bytes: metadata.len() };
        if metadata.is_file() {
            let read = |file: File| file.take(4096).read_to_end(&mut found.start);
            File::open(path).and_then(read).context("read", path)?;
        } else if !found.is_folder {
            return Err(found.refusal("it is neither a file nor a folder"));
        }
        Ok(found)
    }

    /// The error for something that is no world.
    pub fn refusal(&self, reason: &'static str) -> JobError {
        JobError::NotAWorld { path: self.path.to_owned(), reason }
    }

    pub fn has_extension(&self, extension: &str) -> bool {
        self.path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
    }

    pub fn is_zip(&self) -> bool {
        self.start.starts_with(b"PK\x03\x04")
    }
}
