//! Makes a store of a Luanti world. It has whole leaves, each with all that its mapblocks hold.

use std::collections::BTreeSet;

use foldhash::HashSet;
use voxherd::{ChunkGrid, GameTime, LeafId, NameTable, NodeId, World, WorldOptions};
use voxherd_kernels::mix;
use voxherd_storage::{Leaf, LeafBuilder};

use super::copy::{copy_files, files_size};
use super::export::warn_of_cut_chunks;
use super::labels::read_labels;
use super::origin::Origin;
use super::rows::{MigrateError, left_behind};
use super::{LuantiWorld, chunk_grid, game_time};
use crate::database::Layout;
use crate::leaves::Survey;
use crate::luanti::records::MapRecords;
use crate::luanti::{Decoder, Map, MapError, MapSource, Mapblock, attach_undecoded};
use crate::seam::{Converted, NoData, Record, Records, list_records};
use crate::stored::{self, Filler, NewStore};
use crate::{Damaged, Job, JobError, Notes};

/// How many leaves the estimate of a store's size decodes.
const SAMPLES: usize = 256;
/// What the side masks of a leaf with a surface take, on average.
const SIDE_MASK_BYTES: usize = 4096;

/// A leaf with more metadata and objects than this is loaded alone, and waits in no queue.
const MAX_QUEUED_BYTES: usize = 4 << 20;

pub(super) fn import(
    source: &LuantiWorld,
    store: &NewStore<'_>,
    done: &mut Converted,
) -> Result<World, JobError> {
    let job = store.job;
    let folder = source.folder();
    let grid = folder.map_or(Ok(ChunkGrid::default()), chunk_grid)?;
    let import = Import::plan(&source.map, job, &mut done.notes)?;
    // The estimate is from a sample, so only a clear miss is refused.
    store.staging.check_space(import.estimate(job)? / 10 * 9 + files_size(folder))?;
    let mut world = store.create(WorldOptions::new().chunk_size(grid.chunk_size()))?;
    world.set_value(stored::LUANTI_MAP, Some(&import.origin()?.to_bytes()))?;
    if let Some(folder) = folder {
        copy_files(folder, &stored::kept_files(store.path), None, job, &mut done.notes.warnings)?;
        world.set_time(GameTime::from_secs(game_time(folder)?.unwrap_or(0)))?;
        done.labels = read_labels(folder, &mut world, job, &mut done.notes)?;
    }
    warn_of_cut_chunks(grid, job, &mut done.notes);
    // Its name table is the world's own, and can be shared while the world is written.
    let snapshot = world.snapshot();
    let mut filler = Filler::new(&mut world, job);
    done.blocks =
        import.run(snapshot.names(), job, &mut done.notes, |id, leaf| filler.put(id, leaf))?;
    filler.finish()?;
    Ok(world)
}

/// An open map, and the leaves that it has selected mapblocks in.
struct Import {
    map: Box<MapRecords>,
    leaves: Vec<LeafId>,
    blocks: u64,
}

impl Import {
    fn plan(source: &MapSource, job: &Job, notes: &mut Notes) -> Result<Import, JobError> {
        let map = MapRecords::open(source)?;
        let mut leaves = BTreeSet::new();
        let mut blocks = 0;
        notes.add_strays(list_records(&*map, job, |pos| {
            leaves.insert(LeafId::holding(pos.corner()));
            blocks += 1;
        })?);
        notes.warnings.extend(left_behind(&mut map.map())?);
        Ok(Import { map, leaves: Vec::from_iter(leaves), blocks })
    }

    /// What an export needs to make the same kind of map.
    fn origin(&self) -> Result<Origin, JobError> {
        Ok(match &*self.map.map() {
            Map::Sqlite(map) => Origin { layout: map.layout(), wal: map.is_in_wal_mode()? },
            Map::Postgres(_) => Origin { layout: Layout::Pos, wal: false },
        })
    }

    /// Roughly the bytes that the leaves take in a store, from a sample of them.
    fn estimate(&self, job: &Job) -> Result<u64, JobError> {
        let (names, decoder, mut bytes) = (NameTable::default(), Decoder::default(), Vec::new());
        // At random, since every nth leaf of a regular world may be at the same height.
        let draw = |id: &&LeafId| mix(1, id.to_bits()) % self.leaves.len() as u64;
        for &id in self.leaves.iter().filter(|id| draw(id) < SAMPLES as u64) {
            job.check_cancel()?;
            let rows = rows_of(&self.map, id, job)?;
            let leaf = load(id, &rows, &decoder, &names, job)?.leaf;
            // Solid ground has no exposed face, however many nodes it is of.
            let has_surface = leaf.summary().len() > 1 && leaf.summary().contains(&NodeId::AIR.0);
            let side_masks = if has_surface { SIDE_MASK_BYTES } else { 0 };
            bytes.push((leaf.heap_bytes() + side_masks) as u64);
        }
        Ok(bytes.iter().sum::<u64>() / bytes.len().max(1) as u64 * self.leaves.len() as u64)
    }

    /// Gives each leaf to `put`, and returns how many mapblocks were decoded.
    fn run(
        self,
        names: &NameTable,
        job: &Job,
        notes: &mut Notes,
        mut put: impl FnMut(LeafId, Leaf) -> Result<(), JobError>,
    ) -> Result<u64, JobError> {
        job.start("importing", Some(self.blocks));
        let (map, mut leaves) = (self.map, self.leaves.into_iter());
        let (decoder, mut blocks) = (Decoder::default(), 0);
        let read = || leaves.next().map(|id| Ok((id, rows_of(&map, id, job)?))).transpose();
        let work = |(id, rows): (_, Vec<Record>)| {
            Ok(load_within(MAX_QUEUED_BYTES, id, &rows, &decoder, names, job)?.ok_or((id, rows)))
        };
        job.stream(job.depth(), read, work, |small| {
            let Loaded { id, leaf, damaged } =
                small.or_else(|(id, rows)| load(id, &rows, &decoder, names, job))?;
            let decoded = u64::from(leaf.present.count_ones());
            blocks += decoded;
            job.advance(decoded + damaged.len() as u64);
            notes.add_damaged(damaged);
            put(id, leaf).map(|()| true)
        })?;
        map.into_map().commit()?;
        Ok(blocks)
    }
}

struct Loaded {
    id: LeafId,
    leaf: Leaf,
    damaged: Vec<Damaged>,
}

fn rows_of(map: &MapRecords, id: LeafId, job: &Job) -> Result<Vec<Record>, JobError> {
    let mut rows = map.read(id.cells(), usize::MAX)?.expect("there is no limit");
    rows.retain(|row| job.area.touches(row.pos.cells()));
    let mut seen = HashSet::default();
    // A map in PostgreSQL has a primary key.
    match (rows.iter().find(|row| !seen.insert(row.pos)), &*map.map()) {
        (Some(row), Map::Sqlite(map)) => {
            Err(MapError::Ambiguous { path: map.path().to_owned(), pos: row.pos, rows: 2 }.into())
        }
        _ => Ok(rows),
    }
}

fn load(
    id: LeafId,
    rows: &[Record],
    decoder: &Decoder,
    names: &NameTable,
    job: &Job,
) -> Result<Loaded, JobError> {
    Ok(load_within(usize::MAX, id, rows, decoder, names, job)?.expect("there is no limit"))
}

/// `None` if the blocks hold over `limit` bytes besides their cells.
fn load_within(
    limit: usize,
    id: LeafId,
    rows: &[Record],
    decoder: &Decoder,
    names: &NameTable,
    job: &Job,
) -> Result<Option<Loaded>, JobError> {
    let (mut builder, mut attachments, mut damaged) =
        (LeafBuilder::new(job.simd), Vec::new(), Vec::new());
    let (mut unfinished, mut held) = (0, 0);
    for row in rows {
        let (_, eighth) = row.pos.leaf()?;
        match decoder.decode(row) {
            Ok(block) => {
                held += block.extra_bytes();
                if held > limit {
                    return Ok(None);
                }
                builder.add(eighth, Survey::of(job.simd, &block.cube, names)?.cells(&block.cube));
                block.attach(eighth, &mut attachments);
                unfinished |= u8::from(block.flags & Mapblock::NOT_GENERATED != 0) << eighth;
            }
            Err(_) if row.blob == Err(NoData::TooLarge) => {
                return Err(MigrateError::TooLargeForStore(row.pos).into());
            }
            Err(error) => {
                damaged.push(Damaged::mapblock(row.pos, &error));
                attachments.push(attach_undecoded(eighth, row.blob.clone().ok()));
            }
        }
    }
    let mut leaf = builder.finish();
    leaf.unfinished = unfinished;
    leaf.set_attachments(&attachments);
    Ok(Some(Loaded { id, leaf, damaged }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::output::{Staging, tree_size};

    #[test]
    fn the_estimate_is_near_the_size_of_the_store() {
        let folder = tempfile::tempdir().unwrap();
        let job = &Job::new(None).unwrap();
        let path = folder.path().join("world");
        let cells = voxherd::CellBox::new([0, -100, 0], [280, 100, 200]);
        crate::luanti::create(&path, cells, 1, job).unwrap();
        let map = MapSource::Sqlite(path.join("map.sqlite"));
        let plan = Import::plan(&map, job, &mut Notes::default()).unwrap();
        assert!(plan.leaves.len() > 2 * SAMPLES);
        let staging = &Staging::new(&folder.path().join("store"), 0).unwrap();
        let store = NewStore { path: &staging.path(), staging, job };
        let source = LuantiWorld { folder: Some(path), map };
        import(&source, &store, &mut Converted::default()).unwrap().commit().unwrap();
        let ratio = plan.estimate(job).unwrap() as f64 / tree_size(store.path) as f64;
        assert!((0.8..1.1).contains(&ratio), "{ratio}");
    }
}
