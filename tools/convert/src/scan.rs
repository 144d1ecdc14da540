//! Reads any kind of world as a stream of cubes, for the jobs that only read.

use voxherd::{LeafId, NameTable, Unwritten, World};
use voxherd_formats::Cube;
use voxherd_storage::{CellBox, Leaf, MapblockPos};

use crate::{
    Damaged, Job, JobError, Notes, Warning, WorldPath, census, luanti, lvl, minecraft, store,
};

/// A job that looks at each selected cube once, in no promised order.
pub(crate) trait Reading: Sync {
    /// What a batch of cubes comes to.
    type Part: Default + Send;

    /// Whether [`Reading::read_leaf`] reads light or param2.
    const READS_BYTES: bool = true;

    /// Adds a cube to its batch's part, on one of the pool's threads.
    fn read(&self, pos: MapblockPos, cube: &Cube, part: &mut Self::Part) -> Result<(), JobError>;

    /// Adds the selected mapblocks of a store's leaf, whose ids are those of `names`.
    fn read_leaf(
        &self,
        id: LeafId,
        leaf: &Leaf,
        names: &NameTable,
        job: &Job,
        part: &mut Self::Part,
    ) -> Result<(), JobError> {
        store::selected(id, leaf.present, job).try_for_each(|(eighth, pos)| {
            self.read(pos, &census::cube_of(job.simd, leaf, eighth, names)?, part)
        })
    }
}

/// A [`Reading::Part`], with the blocks that went into it and those that could not.
#[derive(Default)]
pub(crate) struct Scanned<P> {
    pub(crate) part: P,
    pub(crate) blocks: u64,
    pub(crate) damaged: Vec<Damaged>,
}

/// A world that is being read. A store is opened once, and no writer can change it meanwhile.
pub(crate) struct Opened<'a> {
    path: &'a WorldPath,
    job: &'a Job,
    store: Option<World>,
}

impl<'a> Opened<'a> {
    pub(crate) fn new(path: &'a WorldPath, job: &'a Job) -> Result<Opened<'a>, JobError> {
        path.check(job)?;
        let store = match path {
            WorldPath::Store(folder) => Some(store::open(folder)?),
            _ => None,
        };
        Ok(Opened { path, job, store })
    }

    /// Runs `reading` over the job's area, and gives each part to `merge` until it returns `false`.
    /// Returns how many blocks were read.
    pub(crate) fn scan<R: Reading>(
        &self,
        reading: &R,
        mut merge: impl FnMut(R::Part) -> Result<bool, JobError>,
    ) -> Result<(u64, Notes), JobError> {
        let job = self.job;
        let mut blocks = 0;
        let mut notes = Notes::default();
        job.warn_all(&mut notes.warnings, self.path.warnings())?;
        let take = |scanned: Scanned<R::Part>| {
            blocks += scanned.blocks;
            // Only its chunks can be counted beforehand, so a Minecraft world shows those.
            if !matches!(self.path, WorldPath::Minecraft(_)) {
                job.advance(scanned.blocks + scanned.damaged.len() as u64);
            }
            notes.add_damaged(scanned.damaged);
            merge(scanned.part)
        };
        match self.path {
            WorldPath::Luanti { map, .. } => {
                let strays = luanti::scan(map, job, reading, take)?;
                notes.add_strays(strays);
            }
            WorldPath::Store(_) => {
                store::scan(self.store(), job, reading, take)?;
                notes.warnings.extend(Warning::sentences(self.store().warnings()));
            }
            WorldPath::Lvl(path) => lvl::scan(path, job, reading, take)?,
            WorldPath::Minecraft(path) => notes = minecraft::scan(path, job, reading, take)?,
        }
        notes.damaged.sort();
        Ok((blocks, notes))
    }

    /// Whether unwritten space reads as air, so that there is no end of air in the world.
    pub(crate) fn is_open_air(&self) -> bool {
        match self.path {
            WorldPath::Luanti { .. } => false,
            WorldPath::Store(_) => self.store().unwritten() == Unwritten::Air,
            WorldPath::Lvl(_) | WorldPath::Minecraft(_) => true,
        }
    }

    /// Whether north is -z, as in Minecraft, and not +z.
    pub(crate) fn z_runs_south(&self) -> bool {
        match self.path {
            WorldPath::Store(_) => minecraft::is_origin_of(self.store()),
            other => matches!(other, WorldPath::Minecraft(_)),
        }
    }

    /// The box around the selected mapblocks. Only a Minecraft world's cells are read for it.
    pub(crate) fn bounds(&self) -> Result<Option<CellBox>, JobError> {
        let job = self.job;
        let mut bounds: Option<CellBox> = None;
        let add =
            |pos: MapblockPos| bounds = Some(bounds.map_or(pos.cells(), |b| b.hull(pos.cells())));
        match self.path {
            WorldPath::Luanti { map, .. } => luanti::positions_in(map, job, add)?,
            WorldPath::Store(_) => store::selected_blocks(self.store(), job).for_each(add),
            WorldPath::Lvl(_) => bounds = Some(lvl::floor(lvl::home())),
            WorldPath::Minecraft(path) => minecraft::positions(path, job, add)?,
        }
        Ok(bounds.and_then(|bounds| bounds.intersection(job.area.bounds().unwrap_or(bounds))))
    }

    fn store(&self) -> &World {
        self.store.as_ref().expect("the path is a store's")
    }
}
