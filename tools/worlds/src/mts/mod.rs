//! Luanti's schematics. As records they are mapblocks, with each cell's chance in place of its light.

mod file;
mod rolled;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::BufReader;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use voxherd::{CellPos, NodeId, Unwritten};
use voxherd_storage::{Area, MapblockPos};

use self::file::{ALWAYS, MAGIC, read_header};
pub use self::file::{FORCED, MtsFile};
pub use self::rolled::Rolled;
use crate::error::Context;
use crate::luanti::{MAP_BOUNDS, Mapblock, MapblockCodec};
use crate::output::Staging;
use crate::schematic::{self, Gathered, Grid};
use crate::seam::{
    Access, Converted, Facts, FileContents, Format, Found, Light, Names, North, OneFile, Options,
    Param2, Reader, Records, Request, SavedWorld, Shape,
};
use crate::{Job, JobError, Warning};

pub struct Mts;

pub struct MtsWorld(PathBuf);

impl Format for Mts {
    fn name(&self) -> &'static str {
        "mts"
    }

    fn facts(&self) -> Facts {
        Facts {
            names: Names::Luanti,
            light: Light::Refused("a schematic has no light"),
            param2: Param2::Stored,
            north: North::PlusZ,
            bounds: MAP_BOUNDS,
            unwritten: Unwritten::Ignore,
            shape: Shape::Block,
        }
    }

    fn recognise(&self, found: &Found<'_>) -> Result<Option<Box<dyn SavedWorld>>, JobError> {
        Ok(found.start.starts_with(MAGIC).then(|| Box::new(MtsWorld(found.path.to_owned())) as _))
    }

    fn description(&self) -> Option<&'static str> {
        Some("A Luanti schematic of --area")
    }

    /// Each cell is forced in, so that a paste gives the same cells whatever it lands on.
    fn write(
        &self,
        source: &dyn SavedWorld,
        staging: &Staging,
        request: Request<'_>,
        done: &mut Converted,
    ) -> Result<(), JobError> {
        if source.format().facts().names == Names::States {
            return Err(JobError::Usage(
                "an .mts has Luanti's nodes; use --to schem, or copy the build into a Luanti world first",
            ));
        }
        let Gathered { grid, param2, .. } = Gathered::of(source, request.job, done)?;
        let chances = grid
            .ids
            .iter()
            .map(|&id| if id == NodeId::IGNORE.0 { 0 } else { ALWAYS | FORCED })
            .collect();
        let mut file = MtsFile { layer_chances: vec![ALWAYS; grid.size[1]], grid, chances, param2 };
        if let Some(whole) = source.downcast::<MtsWorld>() {
            let corner = source.own_area(request.job)?.bounds().map(|cells| cells.min());
            file.take_chances(&whole.read()?, corner.unwrap_or_default());
        }
        fs::write(staging.path(), file.encode()).context("write", staging.target())
    }

    fn takes_shards(&self) -> bool {
        false
    }
}

impl MtsWorld {
    /// The schematic as it is placed with this seed.
    pub fn rolled(&self, seed: u64) -> Result<Rolled, JobError> {
        Ok(Rolled::new(self.read()?, seed))
    }

    fn read(&self) -> Result<MtsFile, JobError> {
        MtsFile::read(&self.0, BufReader::new(File::open(&self.0).context("open", &self.0)?))
    }
}

impl SavedWorld for MtsWorld {
    fn format(&self) -> &'static dyn Format {
        &Mts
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
        OneFile::open(&self.0, access, &MapblockCodec, || Ok(self.read()?.split(job)))
    }

    fn reader<'a>(&'a self, job: &'a Job) -> Result<Box<dyn Reader + 'a>, JobError> {
        schematic::reader(self, job)
    }

    fn check_conversion(&self, to: &dyn Format, _: Options<'_>) -> Result<(), JobError> {
        schematic::check_conversion(&Mts, to)
    }

    fn own_area(&self, job: &Job) -> Result<Area, JobError> {
        let (_, size) = read_header(&self.0, &mut File::open(&self.0).context("open", &self.0)?)?;
        schematic::own_area(job.area, schematic::bounds(size.map(|side| side as usize)))
    }

    fn is_schematic(&self) -> bool {
        true
    }
}

impl MtsFile {
    fn split(self, job: &Job) -> (Facts, FileContents) {
        let simd = job.simd;
        let bounds = schematic::bounds(self.grid.size);
        let record = |pos: MapblockPos| {
            let mut cube = self.grid.cube(pos, simd);
            for [own, shared] in self.grid.rows(pos, CellPos::default()) {
                cube.cells.light[own.clone()].copy_from_slice(&self.chances[shared.clone()]);
                cube.cells.param2[own].copy_from_slice(&self.param2[shared]);
            }
            (pos, Mapblock::new(cube).encode())
        };
        let records = job
            .pool
            .install(|| Vec::from_iter(bounds.mapblocks()).into_par_iter().map(record).collect());
        let layer_chances = self.layer_chances;
        let join = move |records: &BTreeMap<MapblockPos, Vec<u8>>| {
            let mut grid = Grid::new(bounds.size())?;
            let [mut chances, mut param2] = [(); 2].map(|()| vec![0; grid.ids.len()]);
            for (&pos, bytes) in records {
                let cube = Mapblock::decode(bytes).expect("it was encoded here").cube;
                for [own, shared] in grid.put(pos, CellPos::default(), &cube, simd)? {
                    chances[shared.clone()].copy_from_slice(&cube.cells.light[own.clone()]);
                    param2[shared].copy_from_slice(&cube.cells.param2[own]);
                }
            }
            Ok(MtsFile { grid, layer_chances: layer_chances.clone(), chances, param2 }.encode())
        };
        (Facts { bounds, ..Mts.facts() }, FileContents { records, join: Box::new(join) })
    }

    /// For a part of `whole` that begins at `corner`.
    fn take_chances(&mut self, whole: &MtsFile, corner: CellPos) {
        self.layer_chances = whole.layer_chances[corner.y as usize..][..self.grid.size[1]].to_vec();
        for cell in schematic::bounds(self.grid.size).iter() {
            self.chances[self.grid.index(cell)] =
                whole.chances[whole.grid.index(cell.offset(corner.to_array()))];
        }
    }
}
