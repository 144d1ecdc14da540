//! A conversion to Luanti in shards, each of which makes a run of its units.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use voxherd::tools::Reach;
use voxherd::{CellBox, CellPos};
use voxherd_kernels::mix;
use voxherd_storage::MapblockPos;

use super::checksum::checksum;
use super::mapping::BlockMapping;
use super::rows::UnitMaker;
use super::source::Selection;
use super::spawn;
use super::to_luanti::{make_units, plan, with_few_threads};
use super::unit::{self, Unit};
use crate::error::Context;
use crate::losses::Losses;
use crate::minecraft::anvil::{ChunkPos, Dimension, RegionPos, external_chunk};
use crate::seam::{NewLand, Outcome, Plan, Request, ShardLog, ShardSource, Tally};
use crate::share::Shard;
use crate::{Job, JobError};

/// A dimension, and what one shard is to make of it.
pub(super) struct Sharded {
    source: Selection,
    files: Files,
    mapping: BlockMapping,
    /// Its own, with the chunks in each.
    units: BTreeMap<Unit, u64>,
    /// The first shard sees to what is of the whole world.
    is_first: bool,
    outcome: Outcome,
}

/// The files that a dimension's chunks come from.
pub(super) struct Files {
    by_region: BTreeMap<RegionPos, Vec<PathBuf>>,
    spawn: Option<CellPos>,
}

impl Sharded {
    pub(super) fn open(request: Request<'_>) -> Result<Sharded, JobError> {
        let path = request.source.path();
        let job = &with_few_threads(request.job)?;
        let mapping = BlockMapping::load(request.options, &job.game)?;
        let mut outcome = Outcome::default();
        let source = Selection::to_map(request, job, &mut outcome.done.notes.warnings)?;
        let files = Files::open(path, job.dimension.as_deref())?;
        Ok(Sharded { source, files, mapping, units: BTreeMap::new(), is_first: false, outcome })
    }
}

impl ShardSource for Sharded {
    /// It has no name if only its regions were given.
    fn dimension(&self) -> Option<&str> {
        self.source.dimension.name.as_deref()
    }

    fn plan(&mut self, shard: Shard) -> Result<Plan, JobError> {
        let job = &self.source.job;
        let mut losses = self.source.losses(1);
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
            let [a, b] = ends.map(|(cell, y)| CellPos { y, ..unit::turned(cell, 0) });
            let cells = CellBox::new(a, b);
            job.area.part_in_bounds(cells)
        });
        Ok(Plan { share, reads: reads.collect() })
    }

    fn tally(&mut self, reads: &[CellBox]) -> Result<Tally, JobError> {
        self.source.job.start("reading", None);
        self.files.tally(reads, &self.source.job)
    }

    /// Checks nothing more: a game that saves meanwhile leaves files that fail the merge.
    fn run(
        self: Box<Self>,
        _: &Plan,
        _: Tally,
        mut log: ShardLog,
    ) -> Result<(Outcome, ShardLog), JobError> {
        let Sharded { source, mapping, units, is_first, mut outcome, .. } = *self;
        if is_first {
            let spawn = spawn::find(&source, &mapping)?;
            outcome.land = Some(NewLand { game: mapping.game().to_owned(), spawn });
        }
        let maker = UnitMaker::new(&source, &mapping);
        make_units(&maker, &units, &mut outcome.done, |rows| {
            rows.iter().try_for_each(|(pos, bytes)| log.append(*pos, bytes))
        })?;
        outcome.unmatched.extend(mapping.unused());
        source.job.warn_all(&mut outcome.done.notes.warnings, mapping.warnings())?;
        outcome.done.notes.damaged.sort();
        Ok((outcome, log))
    }
}

impl Files {
    pub(super) fn open(path: &Path, dimension: Option<&str>) -> Result<Files, JobError> {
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
            for entry in fs::read_dir(&folder).context("read", &folder)? {
                let file = entry.context("read", &folder)?.path();
                let region = external_chunk(&file).filter(|_| file.is_file()).map(ChunkPos::region);
                region.and_then(|pos| by_region.get_mut(&pos)).into_iter().for_each(|files| {
                    files.push(file.clone());
                });
            }
        }
        Ok(Files { by_region, spawn: dimension.spawn() })
    }

    /// A checksum of the spawn point and of the regions that `reads` touch. Its rows are files.
    pub(super) fn tally(&self, reads: &[CellBox], job: &Job) -> Result<Tally, JobError> {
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
            let (bytes, crc) = checksum(file).context("read", file)?;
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
