//! Sponge schematics, which WorldEdit reads and writes.

mod codec;
mod file;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;
use parking_lot::Mutex;
use rayon::prelude::*;
use voxherd::{CellBox, CellPos};
use voxherd_storage::{Area, MapblockPos};

use self::codec::{Piece, PieceCodec};
use self::file::Header;
pub use self::file::SchemFile;
use super::checksum::checksum;
use super::edit::moved;
use super::mapped::map_blocks;
use crate::error::Context;
use crate::game::Game;
use crate::output::Staging;
use crate::schematic::{self, Gathered, Grid};
use crate::seam::{
    Access, Converted, Decoded, Facts, FileContents, Format, Found, Light, Mapped, Names, OneFile,
    Options, Reader, Records, Request, SavedWorld, Shape, Transaction,
};
use crate::{Job, JobError, MinecraftWarning, Notes, Warning};

/// The data version of 1.13.2. The blocks of older worlds are read with its names.
const OLDEST_NAMES: i32 = 1631;

pub struct Schem;

struct SchemWorld {
    path: PathBuf,
    /// Only parsing all of the file tells its size, so `own_area` leaves the result here for `open`.
    parsed: Mutex<Option<Parsed>>,
}

struct Parsed {
    /// Tells whether the file has changed since.
    checksum: (u64, u32),
    file: SchemFile,
}

impl Format for Schem {
    fn name(&self) -> &'static str {
        "schem"
    }

    fn facts(&self) -> Facts {
        Facts {
            light: Light::Refused("a schematic has no light"),
            bounds: CellBox::WORLD,
            shape: Shape::Block,
            ..super::facts()
        }
    }

    /// By the name of its root, or of the first tag in that.
    fn recognise(&self, found: &Found<'_>) -> Result<Option<Box<dyn SavedWorld>>, JobError> {
        let mut start = Vec::new();
        let _cut_short = GzDecoder::new(&found.start[..]).take(16).read_to_end(&mut start);
        let has_name = start.windows(9).any(|bytes| bytes == b"Schematic");
        let is_named = found.has_extension("schem") && found.start.starts_with(&[0x1f, 0x8b]);
        Ok((has_name || is_named).then(|| Box::new(SchemWorld::at(found.path)) as _))
    }

    fn description(&self) -> Option<&'static str> {
        Some("A Sponge schematic of --area of a Minecraft world")
    }

    fn write(
        &self,
        source: &dyn SavedWorld,
        staging: &Staging,
        request: Request<'_>,
        done: &mut Converted,
    ) -> Result<(), JobError> {
        if source.format().facts().names != Names::States {
            return Err(JobError::Usage(
                "a .schem has Minecraft's blocks, so it is made only from a Minecraft world; use --to mts",
            ));
        }
        let Gathered { grid, data, game_version, .. } = Gathered::of(source, request.job, done)?;
        done.notes.warnings.push(MinecraftWarning::SchematicHasOnlyBlocks.into());
        let block_entities =
            data.iter().map(|(&cell, payload)| (cell, moved(payload, cell))).collect();
        let header = Header::new(
            request.options.version.unwrap_or(3),
            game_version.unwrap_or(0).max(OLDEST_NAMES),
        );
        fs::write(staging.path(), SchemFile { grid, block_entities, header }.encode())
            .context("write", staging.target())
    }

    fn takes_shards(&self) -> bool {
        false
    }

    fn takes_version(&self) -> bool {
        true
    }
}

impl SchemWorld {
    fn at(path: &Path) -> SchemWorld {
        SchemWorld { path: path.to_owned(), parsed: Mutex::default() }
    }

    /// The file as it is now.
    fn read(&self) -> Result<Parsed, JobError> {
        let path = &self.path;
        let checksum = checksum(path).context("open", path)?;
        if let Some(parsed) = self.parsed.lock().take().filter(|it| it.checksum == checksum) {
            return Ok(parsed);
        }
        let file = SchemFile::read(path, File::open(path).context("open", path)?)?;
        Ok(Parsed { checksum, file })
    }
}

impl SavedWorld for SchemWorld {
    fn format(&self) -> &'static dyn Format {
        &Schem
    }

    fn path(&self) -> &Path {
        &self.path
    }

    fn open(
        &self,
        job: &Job,
        access: Access<'_>,
        _: &mut Vec<Warning>,
    ) -> Result<Box<dyn Records>, JobError> {
        let read = || Ok(self.read()?.file.split(&self.path, job));
        OneFile::open(&self.path, access, &PieceCodec, read)
    }

    fn reader<'a>(&'a self, job: &'a Job) -> Result<Box<dyn Reader + 'a>, JobError> {
        schematic::reader(self, job)
    }

    fn check_conversion(&self, to: &dyn Format, _: Options<'_>) -> Result<(), JobError> {
        schematic::check_conversion(&Schem, to)
    }

    fn own_area(&self, job: &Job) -> Result<Area, JobError> {
        let parsed = self.read()?;
        let bounds = schematic::bounds(parsed.file.grid.size);
        *self.parsed.lock() = Some(parsed);
        schematic::own_area(job.area, bounds)
    }

    fn is_schematic(&self) -> bool {
        true
    }

    fn own_game(&self, found: &Game) -> Result<Game, JobError> {
        Ok(if let Game::BuiltIn { .. } = found { Game::Minecraft } else { found.clone() })
    }

    fn map_blocks(
        &self,
        job: &Job,
        options: Options<'_>,
        map: &Transaction,
        notes: &mut Notes,
    ) -> Result<Mapped, JobError> {
        map_blocks(self, job, options, map, notes)
    }
}

impl SchemFile {
    fn split(self, path: &Path, job: &Job) -> (Facts, FileContents) {
        let simd = job.simd;
        let bounds = schematic::bounds(self.grid.size);
        let game_version = self.header.game_version().unwrap_or(0);
        let mut by_block = BTreeMap::<MapblockPos, Vec<&[u8]>>::new();
        for (&cell, payload) in &self.block_entities {
            by_block.entry(MapblockPos::of(cell)).or_default().push(payload);
        }
        let record = |pos: MapblockPos| {
            let entities = by_block.get(&pos).map_or(&[][..], Vec::as_slice);
            (pos, codec::encode(self.grid.cube(pos, simd), entities, game_version))
        };
        let records = job
            .pool
            .install(|| Vec::from_iter(bounds.mapblocks()).into_par_iter().map(record).collect());
        let header = self.header;
        let path = path.to_owned();
        let join = move |records: &BTreeMap<MapblockPos, Vec<u8>>| {
            let mut file = SchemFile {
                grid: Grid::new(bounds.size())?,
                block_entities: BTreeMap::new(),
                header: header.clone(),
            };
            for (&pos, bytes) in records {
                let cause = "a part of it cannot be read, and saving it would lose that part";
                let piece = Piece::decode(bytes).ok_or_else(|| schematic::damaged(&path, cause))?;
                file.grid.put(pos, CellPos::default(), &piece.cube, simd)?;
                file.block_entities.extend(
                    piece
                        .packed_data(0)
                        .into_iter()
                        .map(|(cell, it)| (pos.cell(cell), it.to_vec())),
                );
            }
            Ok(file.encode())
        };
        (Facts { bounds, ..Schem.facts() }, FileContents { records, join: Box::new(join) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of_air(size: [u64; 3]) -> SchemFile {
        let grid = Grid::new(size).unwrap();
        SchemFile { grid, block_entities: BTreeMap::new(), header: Header::new(3, OLDEST_NAMES) }
    }

    #[test]
    fn a_file_that_changed_after_its_size_was_read_is_parsed_again() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.schem");
        let job = Job::new(None).unwrap();
        let world = SchemWorld::at(&path);
        fs::write(&path, of_air([1, 2, 3]).encode()).unwrap();
        world.own_area(&job).unwrap();
        fs::write(&path, of_air([3, 2, 1]).encode()).unwrap();
        let records = world.open(&job, Access::Read, &mut Vec::new()).unwrap();
        assert_eq!(records.facts().bounds.size(), [3, 2, 1]);
    }

    #[test]
    fn a_block_that_cannot_be_read_is_not_saved_as_air() {
        let job = Job::new(None).unwrap();
        let (_, mut contents) = of_air([1, 1, 1]).split(Path::new("a.schem"), &job);
        assert!((contents.join)(&contents.records).is_ok());
        contents.records.values_mut().for_each(Vec::clear);
        assert!((contents.join)(&contents.records).is_err());
    }
}
