//! A conversion to Luanti in shards, each of which makes a run of its units.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use voxherd::exec::Reach;
use voxherd::{CellBox, CellPos};
use voxherd_formats::anvil::{ChunkPos, Dimension, RegionPos, external_chunk};
use voxherd_formats::luanti::Tally;
use voxherd_kernels::mix;
use voxherd_storage::MapblockPos;

use super::mapping::Mapping;
use super::rows::Maker;
use super::source::Source;
use super::to_luanti::{make_units, plan};
use super::unit::{self, Unit};
use super::{Losses, spawn};
use crate::error::Doing;
use crate::shard::{self, Outcome, Plan, Shard, Writer};
use crate::{Job, JobError};

/// A dimension, and what one shard is to make of it.
pub(crate) struct Sharded<'a> {
    source: Source<'a>,
    files: Files,
    mapping: Mapping,
    /// Its own, with the chunks in each.
    units: BTreeMap<Unit, u64>,
    /// The first shard sees to what is of the whole world.
    is_first: bool,
    outcome: Outcome,
}

/// The files that a dimension's chunks come from.
pub(crate) struct Files {
    by_region: BTreeMap<RegionPos, Vec<PathBuf>>,
    spawn: Option<CellPos>,
}

impl<'a> Sharded<'a> {
    pub(crate) fn open(
        path: &Path,
        job: &'a Job,
        mapping: Option<&Path>,
    ) -> Result<Sharded<'a>, JobError> {
        let (mapping, mut outcome) = (Mapping::load(mapping, &job.game)?, Outcome::default());
        let source = Source::open(path, job, &mut outcome.done.notes.warnings)?;
        let files = Files::open(path, job.dimension.as_deref())?;
        Ok(Sharded { source, files, mapping, units: BTreeMap::new(), is_first: false, outcome })
    }

    /// The dimension's name, unless only its regions were given.
    pub(crate) fn dimension(&self) -> Option<&str> {
        self.source.dimension.name.as_deref()
    }
}

impl shard::Source for Sharded<'_> {
    fn plan(&mut self, shard: Shard) -> Result<Plan, JobError> {
        let (job, mut losses) = (self.source.job, self.source.losses());
        self.units = plan(&self.source, &mut losses)?;
        self.is_first = shard.index() == 1;
        self.outcome.done.losses = Some(if self.is_first { losses } else { Losses::default() });

        let grid = unit::grid(job.window);
        let work = self.units.iter().map(|(unit, &chunks)| (grid.column(unit.corner()), chunks));
        let share = grid.share(&work.collect(), shard);
        self.units.retain(|unit, _| share.contains(unit.corner()));
        // In Minecraft's axes, with the chunk of margin that light needs.
        let reads = share.around(None, Reach::all_round(MapblockPos::SIDE as u32)).into_iter();
        let reads = reads.filter_map(|cells| {
            let ends = [(cells.min(), CellPos::MIN), (cells.max(), CellPos::MAX)];
            let [a, b] = ends.map(|(cell, y)| CellPos { y, ..unit::turned(cell) });
            let cells = CellBox::new(a, b);
            cells.intersection(job.area.bounds().unwrap_or(cells))
        });
        Ok(Plan { share, reads: reads.collect() })
    }

    fn tally(&mut self, reads: &[CellBox]) -> Result<Tally, JobError> {
        self.source.job.start("reading", None);
        self.files.tally(reads, self.source.job)
    }

    /// Checks nothing more: a game that saves meanwhile leaves files that fail the merge.
    fn run(self, _: &Plan, _: Tally, mut file: Writer) -> Result<(Outcome, Writer), JobError> {
        let Sharded { source, mapping, units, is_first, mut outcome, .. } = self;
        if is_first {
            outcome.folder = Some((mapping.game().to_owned(), spawn::find(&source, &mapping)?));
        }
        let maker = Maker::new(&source, &mapping);
        make_units(&maker, units, &mut outcome.done, |rows| file.write(rows))?;
        outcome.unmatched.extend(mapping.unused());
        source.job.warn_all(&mut outcome.done.notes.warnings, mapping.warnings())?;
        outcome.done.notes.damaged.sort();
        Ok((outcome, file))
    }
}

impl Files {
    pub(crate) fn open(path: &Path, dimension: Option<&str>) -> Result<Files, JobError> {
        let dimension = Dimension::open(path, dimension)?;
        let mut by_region = BTreeMap::new();
        // No row comes from the others.
        let is_read = |pos: &RegionPos| !dimension.unsupported.contains(pos);
        for (&pos, file) in dimension.regions.iter().filter(|(pos, _)| is_read(pos)) {
            let entities = dimension.entities(pos)?.map(|region| region.path().to_owned());
            by_region.insert(pos, Vec::from_iter([file.clone()].into_iter().chain(entities)));
        }
        // A chunk that is too large for its region has a file beside it.
        let folder = dimension.regions.values().next().map(|file| file.with_file_name("."));
        if let Some(folder) = folder {
            for entry in fs::read_dir(&folder).doing("read", &folder)? {
                let file = entry.doing("read", &folder)?.path();
                let region = external_chunk(&file).filter(|_| file.is_file()).map(ChunkPos::region);
                region.and_then(|pos| by_region.get_mut(&pos)).into_iter().for_each(|files| {
                    files.push(file.clone());
                });
            }
        }
        Ok(Files { by_region, spawn: dimension.spawn() })
    }

    /// A checksum of the spawn point and of the regions that `reads` touch. Its rows are files.
    pub(crate) fn tally(&self, reads: &[CellBox], job: &Job) -> Result<Tally, JobError> {
        let is_read =
            |pos: RegionPos| reads.iter().any(|it| it.intersection(pos.cells()).is_some());
        let regions = self.by_region.iter().filter(|(pos, _)| is_read(**pos));
        let mut files = regions.flat_map(|(pos, files)| files.iter().map(move |file| (*pos, file)));
        let spawn = self.spawn.iter().flat_map(|cell| cell.to_array());
        let mut sum = Tally {
            checksum: spawn.fold(0, |key, part| mix(key, part as u64)),
            ..Tally::default()
        };
        let work = |(pos, file): (RegionPos, &PathBuf)| {
            let (bytes, crc) = checksum(file).doing("read", file)?;
            let key = mix(mix(pos.x as u64, pos.z as u64), bytes);
            Ok(Tally { rows: 1, bytes, checksum: mix(key, crc.into()) })
        };
        job.stream(
            job.depth(),
            || Ok(files.next()),
            work,
            |tally| {
                job.advance(1);
                sum.add(tally);
                Ok(true)
            },
        )?;
        Ok(sum)
    }
}

/// A file's length and CRC-32.
fn checksum(path: &Path) -> std::io::Result<(u64, u32)> {
    let mut file = BufReader::with_capacity(1 << 18, File::open(path)?);
    let (mut length, mut crc) = (0, crc32fast::Hasher::new());
    while let bytes @ [_, ..] = file.fill_buf()? {
        let count = bytes.len();
        crc.update(bytes);
        file.consume(count);
        length += count as u64;
    }
    Ok((length, crc.finalize()))
}
