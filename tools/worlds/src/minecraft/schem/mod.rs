//! Sponge schematics, which WorldEdit reads and writes.

mod codec;
mod file;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;
use rayon::prelude::*;
use voxherd::{CellBox, CellPos};
use voxherd_storage::{Area, MapblockPos};

use self::codec::{Piece, PieceCodec};
use self::file::Header;
pub use self::file::SchemFile;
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

struct SchemWorld(PathBuf);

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
        Ok((has_name || is_named).then(|| Box::new(SchemWorld(found.path.to_owned())) as _))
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
    fn read(&self) -> Result<SchemFile, JobError> {
        SchemFile::read(&self.0, File::open(&self.0).context("open", &self.0)?)
    }
}

impl SavedWorld for SchemWorld {
    fn format(&self) -> &'static dyn Format {
        &Schem
    }

    fn path(&self) -> &Path {
        &self.0
    }

    fn open(
        &self,
        job: &Job,
        access: Access<'_>,
        _: &mut Vec<Warning>,
    ) -> Result<Box<dyn Records>, JobError> {
        OneFile::open(&self.0, access, &PieceCodec, || Ok(self.read()?.split(job)))
    }

    fn reader<'a>(&'a self, job: &'a Job) -> Result<Box<dyn Reader + 'a>, JobError> {
        schematic::reader(self, job)
    }

    fn check_conversion(&self, to: &dyn Format, _: Options<'_>) -> Result<(), JobError> {
        schematic::check_conversion(&Schem, to)
    }

    fn own_area(&self, job: &Job) -> Result<Area, JobError> {
        schematic::own_area(job.area, schematic::bounds(self.read()?.grid.size))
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
    fn split(self, job: &Job) -> (Facts, FileContents) {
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
        let join = move |records: &BTreeMap<MapblockPos, Vec<u8>>| {
            let mut file = SchemFile {
                grid: Grid::new(bounds.size())?,
                block_entities: BTreeMap::new(),
                header: header.clone(),
            };
            for (&pos, piece) in
                records.iter().filter_map(|(pos, bytes)| Some((pos, Piece::decode(bytes)?)))
            {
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
