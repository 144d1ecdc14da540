//! A format that the product does not have, to show that the seam is all that a new one needs.
//!
//! ```text
//! file    "toy\n", column ...
//! column  i8 x and z in mapblocks; a byte for each cell from y = -16 to 15: 0 is air, N is toy:N
//! ```

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use voxherd::{CellBox, Name, Unwritten};
use voxherd_storage::MapblockPos;
use voxherd_worlds::output::Staging;
use voxherd_worlds::seam::*;
use voxherd_worlds::{Context, Cube, Job, JobError, Warning};

const MAGIC: &[u8] = b"toy\n";
const CELLS: usize = MapblockPos::CELLS;
/// A column with this byte is damaged.
pub const BAD_BYTE: u8 = 255;

/// The format.
pub struct Toy;

struct ToyWorld(PathBuf);

struct Column([Cube; 2]);

/// The cells of each column.
pub type Columns = BTreeMap<MapblockPos, Vec<u8>>;

/// The columns of a file.
pub fn split(file: &[u8]) -> Columns {
    let place = |x: u8, z: u8| MapblockPos { x: (x as i8).into(), y: 0, z: (z as i8).into() };
    let columns = file[MAGIC.len()..].chunks_exact(2 + 2 * CELLS);
    columns.map(|column| (place(column[0], column[1]), column[2..].to_vec())).collect()
}

/// The file of some columns.
pub fn join(columns: &Columns) -> Vec<u8> {
    let column =
        |(pos, cells): (&MapblockPos, &Vec<u8>)| [&[pos.x as u8, pos.z as u8], &cells[..]].concat();
    MAGIC.iter().copied().chain(columns.iter().flat_map(column)).collect()
}

/// The node that a byte stands for.
pub fn name_of(byte: u8) -> String {
    if byte == 0 { "air".into() } else { format!("toy:{byte}") }
}

fn bytes_of(cube: &Cube) -> impl Iterator<Item = u8> {
    let byte =
        |name: &Name| name.to_text().strip_prefix("toy:").map_or(0, |it| it.parse().unwrap());
    let by_id = Vec::from_iter(cube.names.iter().map(byte));
    cube.cells.ids.iter().map(move |&id| by_id[usize::from(id)])
}

impl Format for Toy {
    fn name(&self) -> &'static str {
        "toy"
    }

    fn facts(&self) -> Facts {
        Facts {
            names: Names::Unchecked,
            light: Light::Refused("a toy has no light"),
            param2: Param2::Lost(|cells| {
                Warning::Sentence(format!("{cells} cells lose their param2"))
            }),
            north: North::PlusZ,
            bounds: CellBox::new([-2048, -16, -2048], [2047, 15, 2047]),
            unwritten: Unwritten::Ignore,
            shape: Shape::Column,
        }
    }

    fn recognise(&self, found: &Found<'_>) -> Result<Option<Box<dyn SavedWorld>>, JobError> {
        Ok(found.start.starts_with(MAGIC).then(|| Box::new(ToyWorld(found.path.into())) as _))
    }

    fn description(&self) -> Option<&'static str> {
        Some("A toy")
    }

    fn write(
        &self,
        source: &dyn SavedWorld,
        staging: &Staging,
        request: Request<'_>,
        done: &mut Converted,
    ) -> Result<(), JobError> {
        let mut columns = Columns::new();
        let (blocks, notes) =
            source.reader(request.job)?.run(source, request.job, &Toy, |cubes| {
                for (pos, cells) in cubes {
                    let column =
                        columns.entry(MapblockPos { y: 0, ..pos }).or_insert(vec![0; 2 * CELLS]);
                    column[(pos.y + 1) as usize * CELLS..][..CELLS].copy_from_slice(&cells);
                }
                Ok(true)
            })?;
        done.blocks = blocks;
        done.notes.merge(notes);
        fs::write(staging.path(), join(&columns)).context("write", request.output)
    }
}

impl Reading for Toy {
    type Part = Vec<(MapblockPos, Vec<u8>)>;

    fn read(&self, pos: MapblockPos, cube: &Cube, part: &mut Self::Part) -> Result<(), JobError> {
        part.extend(matches!(pos.y, -1 | 0).then(|| (pos, bytes_of(cube).collect())));
        Ok(())
    }
}

impl SavedWorld for ToyWorld {
    fn format(&self) -> &'static dyn Format {
        &Toy
    }

    fn path(&self) -> &Path {
        &self.0
    }

    fn open(
        &self,
        _: &Job,
        access: Access<'_>,
        _: &mut Vec<Warning>,
    ) -> Result<Box<dyn Records>, JobError> {
        OneFile::open(&self.0, access, &Toy, || {
            let records = split(&fs::read(&self.0).context("read", &self.0)?);
            Ok((Toy.facts(), FileContents { records, join: Box::new(|all| Ok(join(all))) }))
        })
    }
}

impl Codec for Toy {
    fn decode(&self, blob: &Blob) -> Result<Box<dyn Decoded>, Unreadable> {
        let sound = blob.as_ref().ok().filter(|bytes| !bytes.contains(&BAD_BYTE));
        let bytes =
            sound.ok_or(Unreadable { cause: "a bad byte".into(), is_unsupported: false })?;
        let cube = |cells: &[u8]| {
            let mut cube = Cube::filled("air".into());
            cube.names =
                (0..=*cells.iter().max().unwrap()).map(|byte| name_of(byte).into()).collect();
            cube.cells.ids = std::array::from_fn(|cell| cells[cell].into());
            cube
        };
        Ok(Box::new(Column([&bytes[..CELLS], &bytes[CELLS..]].map(cube))))
    }
}

impl Decoded for Column {
    fn cubes(&self) -> &[Cube] {
        &self.0
    }

    fn cubes_mut(&mut self) -> &mut [Cube] {
        &mut self.0
    }

    fn height(&self, cube: usize) -> i32 {
        cube as i32 - 1
    }

    fn patched(&mut self) -> Vec<u8> {
        self.0.iter().flat_map(bytes_of).collect()
    }
}
