//! A format: how to tell its worlds, and how to write a new one.

use std::path::Path;

use voxherd::CellBox;

use super::{Converted, Facts, Found, NewLand, Request, SavedWorld, Step, Transaction};
use crate::output::{Destination, Staging};
use crate::{Job, JobError};

pub trait Format: Sync {
    /// One word, which shards keep and `--to` takes.
    fn name(&self) -> &'static str;

    fn facts(&self) -> Facts;

    /// The world, if it is of this format. An error if it is, and cannot be used.
    fn recognise(&self, found: &Found<'_>) -> Result<Option<Box<dyn SavedWorld>>, JobError>;

    /// What `--to` says of it, unless no conversion writes it.
    fn description(&self) -> Option<&'static str>;

    /// Stages a new world with the selected cells of `source`, which is the request's own or a store
    /// that was made from it.
    fn write(
        &self,
        source: &dyn SavedWorld,
        staging: &Staging,
        request: Request<'_>,
        done: &mut Converted,
    ) -> Result<(), JobError>;

    /// Whether [`Format::write`] takes only a store.
    fn is_written_from_store(&self) -> bool {
        false
    }

    /// Whether a job that writes it may be split into shards.
    fn takes_shards(&self) -> bool {
        true
    }

    /// Whether a world lies in one tile, which `--tile` chooses.
    fn takes_tile(&self) -> bool {
        false
    }

    /// Whether [`Options::version`](super::Options::version) means anything for it.
    fn takes_version(&self) -> bool {
        false
    }

    /// Whether `--table` and `--pgsql` choose where a new world's records go.
    fn takes_database(&self) -> bool {
        false
    }

    /// Whether its worlds may have metadata or objects that we do not read.
    fn has_unread_extras(&self) -> bool {
        false
    }

    /// The cells that its game would load, if those are not all that it can hold.
    fn playable(&self) -> Option<CellBox> {
        None
    }

    /// Whether [`Format::copy`] moves the records, and so has a use even if nothing changes them.
    fn moves_records(&self, _request: Request<'_>) -> bool {
        false
    }

    /// Writes a copy of a source of this same format, in which `change` has run.
    fn copy(
        &self,
        request: Request<'_>,
        done: &mut Converted,
        change: Step<'_>,
    ) -> Result<(), JobError> {
        request.copy(done, change)
    }

    /// Has `write` make a new world at a path, from which it gets to the request's output.
    fn deliver(
        &self,
        request: Request<'_>,
        done: &mut Converted,
        write: &mut dyn FnMut(&Path, &mut Converted) -> Result<(), JobError>,
    ) -> Result<(), JobError> {
        write(request.output, done)
    }

    /// Stages a world for the records that a [`Mapping`](super::Mapping) makes, which `fill` inserts.
    fn create(
        &self,
        _staging: &Staging,
        _land: &NewLand,
        _job: &Job,
        _done: &mut Converted,
        _fill: Step<'_>,
    ) -> Result<(), JobError> {
        Err(JobError::Usage("voxherd cannot convert blocks for that kind of world"))
    }
}

impl Request<'_> {
    /// What [`Format::copy`] does unless the records move.
    pub fn copy(self, done: &mut Converted, change: Step<'_>) -> Result<(), JobError> {
        let output = Destination::New(self.output.to_owned());
        let copy = Transaction::begin(self.source, self.job, &output, &mut done.notes.warnings)?;
        change(&copy, done)?;
        copy.commit(self.job, &mut done.notes.warnings)
    }
}
