//! Reads any kind of world as a stream of cubes, for the jobs that only look.

use std::any::Any;
use std::mem;

use voxherd::{CellBox, LeafId, NameTable};
use voxherd_storage::{Leaf, MapblockPos};

use super::{
    Decoded, Facts, Record, Records, SavedWorld, SharedDecoder, list_records, stream_records,
};
use crate::{Cube, Damaged, Job, JobError, Notes, census, stored};

/// A job that looks at each selected cube once, in no promised order.
pub trait Reading: Sync {
    /// What a batch of cubes comes to.
    type Part: Default + Send + 'static;

    /// Whether [`Reading::read_leaf`] reads light or param2.
    const READS_BYTES: bool = true;

    /// Whether it has a [`Reading::read_extras`].
    const READS_EXTRAS: bool = false;

    /// Adds a cube to its batch's part, on one of the pool's threads.
    fn read(&self, pos: MapblockPos, cube: &Cube, part: &mut Self::Part) -> Result<(), JobError>;

    /// Adds what is stored with a cube. A cube that has nothing may be left out.
    fn read_extras(
        &self,
        _pos: MapblockPos,
        _record: &dyn Decoded,
        _cube: usize,
        _part: &mut Self::Part,
    ) -> Result<(), JobError> {
        Ok(())
    }

    /// Adds the selected mapblocks of a store's leaf, whose ids are those of `names`.
    fn read_leaf(
        &self,
        id: LeafId,
        leaf: &Leaf,
        names: &NameTable,
        job: &Job,
        part: &mut Self::Part,
    ) -> Result<(), JobError> {
        stored::selected(id, leaf.present, job).try_for_each(|(eighth, pos)| {
            self.read(pos, &census::cube_of(job.simd, leaf, eighth, names)?, part)
        })
    }
}

/// A [`Reading`] as formats see it, with the type of its part hidden.
pub trait AnyReading: Sync {
    fn reads_bytes(&self) -> bool;

    fn reads_extras(&self) -> bool;

    fn add_extras(
        &self,
        pos: MapblockPos,
        record: &dyn Decoded,
        cube: usize,
        to: &mut Scanned,
    ) -> Result<(), JobError>;

    fn start_batch(&self) -> Scanned;

    fn add_cube(&self, pos: MapblockPos, cube: &Cube, to: &mut Scanned) -> Result<(), JobError>;

    fn add_leaf(
        &self,
        id: LeafId,
        leaf: &Leaf,
        names: &NameTable,
        job: &Job,
        to: &mut Scanned,
    ) -> Result<(), JobError>;
}

/// A [`Reading::Part`], with the blocks that went into it and those that could not.
pub struct Scanned {
    part: Box<dyn Any + Send>,
    pub blocks: u64,
    pub damaged: Vec<Damaged>,
}

/// Takes each batch, and says whether to go on.
pub type Take<'a> = &'a mut dyn FnMut(Scanned) -> Result<bool, JobError>;

/// A world that is open for one job to look at.
pub trait Reader {
    /// Those of its format; a store's also depend on what it was made from.
    fn facts(&self) -> Facts;

    /// A box around the selected cells that are stored.
    fn extent(&self) -> Result<Option<CellBox>, JobError>;

    /// How many selected records are stored, if that is known without reading them.
    fn count_stored(&self) -> Result<Option<u64>, JobError> {
        Ok(None)
    }

    /// Runs `reading` over the job's area, and returns what else there is to say.
    fn scan(self: Box<Self>, reading: &dyn AnyReading, take: Take<'_>) -> Result<Notes, JobError>;
}

impl<R: Reading> AnyReading for R {
    fn reads_bytes(&self) -> bool {
        R::READS_BYTES
    }

    fn reads_extras(&self) -> bool {
        R::READS_EXTRAS
    }

    fn add_extras(
        &self,
        pos: MapblockPos,
        record: &dyn Decoded,
        cube: usize,
        to: &mut Scanned,
    ) -> Result<(), JobError> {
        self.read_extras(pos, record, cube, to.part())
    }

    fn start_batch(&self) -> Scanned {
        Scanned { part: Box::<R::Part>::default(), blocks: 0, damaged: Vec::new() }
    }

    fn add_cube(&self, pos: MapblockPos, cube: &Cube, to: &mut Scanned) -> Result<(), JobError> {
        to.blocks += 1;
        self.read(pos, cube, to.part())
    }

    fn add_leaf(
        &self,
        id: LeafId,
        leaf: &Leaf,
        names: &NameTable,
        job: &Job,
        to: &mut Scanned,
    ) -> Result<(), JobError> {
        to.blocks += stored::selected(id, leaf.present, job).count() as u64;
        self.read_leaf(id, leaf, names, job, to.part())
    }
}

impl Scanned {
    fn part<P: 'static>(&mut self) -> &mut P {
        self.part.downcast_mut().expect("the same reading started the batch")
    }
}

impl dyn Reader + '_ {
    /// Runs `reading` over the job's area of `world`, and gives each part to `merge` until that
    /// returns `false`. Returns how many blocks were read.
    pub fn run<R: Reading>(
        self: Box<Self>,
        world: &dyn SavedWorld,
        job: &Job,
        reading: &R,
        mut merge: impl FnMut(R::Part) -> Result<bool, JobError>,
    ) -> Result<(u64, Notes), JobError> {
        let mut blocks = 0;
        let mut notes = Notes::default();
        job.warn_all(&mut notes.warnings, world.warnings())?;
        let later = self.scan(reading, &mut |mut scanned| {
            blocks += scanned.blocks;
            notes.add_damaged(mem::take(&mut scanned.damaged));
            merge(mem::take(scanned.part()))
        })?;
        notes.merge(later);
        Ok((blocks, notes))
    }
}

/// Reads any format by its records and its codec.
pub struct RecordReader<'a> {
    records: Box<dyn Records>,
    job: &'a Job,
    /// The extent, if it does not depend on which records there are.
    pub fixed_extent: Option<CellBox>,
}

impl<'a> RecordReader<'a> {
    pub fn new(records: Box<dyn Records>, job: &'a Job) -> RecordReader<'a> {
        RecordReader { records, job, fixed_extent: None }
    }
}

impl Reader for RecordReader<'_> {
    fn facts(&self) -> Facts {
        self.records.facts()
    }

    fn extent(&self) -> Result<Option<CellBox>, JobError> {
        let facts = self.facts();
        let mut hull = self.fixed_extent;
        if hull.is_none() {
            list_records(&*self.records, self.job, |pos| {
                let cells = facts.cells_of(pos);
                hull = Some(hull.map_or(cells, |hull| hull.hull(cells)));
            })?;
        }
        Ok(hull)
    }

    fn count_stored(&self) -> Result<Option<u64>, JobError> {
        let mut count = 0;
        list_records(&*self.records, self.job, |_| count += 1)?;
        Ok(Some(count))
    }

    fn scan(self: Box<Self>, reading: &dyn AnyReading, take: Take<'_>) -> Result<Notes, JobError> {
        let RecordReader { records, job, .. } = *self;
        let known = SharedDecoder::default();
        let work = |batch: Vec<Record>| {
            let mut scanned = reading.start_batch();
            for Record { pos, blob } in &batch {
                job.check_cancel()?;
                match known.decode(records.codec(), blob) {
                    Ok(decoded) => add_record(reading, *pos, &*decoded, job, &mut scanned)?,
                    Err(error) => scanned.damaged.push(error.at(*pos)),
                }
            }
            job.advance(batch.len() as u64);
            Ok(scanned)
        };
        let mut notes = Notes::default();
        notes.add_strays(stream_records(&*records, job, "reading", work, take)?);
        records.commit(job, &mut notes.warnings)?;
        Ok(notes)
    }
}

fn add_record(
    reading: &dyn AnyReading,
    pos: MapblockPos,
    decoded: &dyn Decoded,
    job: &Job,
    scanned: &mut Scanned,
) -> Result<(), JobError> {
    for (index, cube) in decoded.cubes().iter().enumerate() {
        let pos = decoded.position(pos, index);
        if job.area.touches(pos.cells()) {
            reading.add_cube(pos, cube, scanned)?;
            reading.add_extras(pos, decoded, index, scanned)?;
        }
    }
    Ok(())
}
