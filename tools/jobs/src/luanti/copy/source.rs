//! What a copy into a Luanti world reads: a map, a schematic, or Minecraft's blocks once they are mapped.

use std::fs;

use voxherd::CellBox;
use voxherd_storage::Area;
use voxherd_worlds::game::{Game, Shipped};
use voxherd_worlds::losses::Losses;
use voxherd_worlds::luanti::{LuantiWorld, ScratchMap, game_id};
use voxherd_worlds::mts::{MtsWorld, Rolled};
use voxherd_worlds::seam::{
    Access, Change, Names, Options, Record, Records, SavedWorld, Transaction, stream_records,
};
use voxherd_worlds::turn::Placement;
use voxherd_worlds::{Job, JobError, Notes, Warning};

use super::place::{Build, Placer};
use crate::upkeep::CopyPlan;

/// Where the cells are read.
pub(super) struct Source {
    blocks: Blocks,
    pub(super) area: Area,
    pub(super) offset: [i32; 3],
    /// Whether they come from anything but the world itself.
    pub(super) is_other: bool,
    pub(super) has_light: bool,
    pub(super) losses: Option<Losses>,
}

enum Blocks {
    Own,
    Other(Box<dyn Records>),
    Rolled(Box<Rolled>),
    Scratch(ScratchMap),
}

impl Source {
    /// Also returns the job for `world`, with its definitions and without the source's dimension.
    pub(super) fn open(
        world: &LuantiWorld,
        job: &Job,
        plan: CopyPlan<'_>,
        notes: &mut Notes,
    ) -> Result<(Source, Job), JobError> {
        let mut own = job.clone();
        // If the source has no dimensions either, the world refuses `--dimension`.
        let dimension =
            own.dimension.take_if(|_| plan.from.is_some_and(SavedWorld::has_dimensions));
        let own = own.for_world(world)?;
        let job = &Job { dimension, ..own.clone() };
        let mut source = Source {
            blocks: Blocks::Own,
            area: job.area,
            offset: plan.offset,
            is_other: false,
            has_light: true,
            losses: None,
        };
        let is_mapped = plan.from.is_some_and(|from| from.format().facts().names == Names::States);
        if plan.mapping.is_some() && !is_mapped {
            return Err(JobError::Usage(
                "--mapping is for a copy from a Minecraft world or a .schem",
            ));
        }
        let Some(from) = plan.from else {
            check_offset(plan.offset)?;
            return Ok((source, own));
        };
        source.area = job.for_reading(from)?.area;
        job.warn_all(&mut notes.warnings, from.warnings())?;
        if is_mapped {
            source.map(from, world, job, plan, notes)?;
        } else if let Some(schematic) = from.downcast::<MtsWorld>() {
            source.blocks = Blocks::Rolled(Box::new(schematic.rolled(plan.seed)?));
            source.has_light = false;
        } else {
            let from = LuantiWorld::of(from, "copy --from")?;
            check_offset(plan.offset)?;
            job.warn_all(&mut notes.warnings, other_game(from, world))?;
            if !is_same_map(from, world) {
                source.blocks = Blocks::Other(from.open(job, Access::Read, &mut notes.warnings)?);
            }
        }
        source.is_other = !matches!(source.blocks, Blocks::Own);
        Ok((source, own))
    }

    /// Its rows. A schematic has none, and always has a placer.
    pub(super) fn records<'a>(&'a self, own: &'a Transaction) -> &'a dyn Records {
        match &self.blocks {
            Blocks::Own | Blocks::Rolled(_) => own.records(),
            Blocks::Other(records) => &**records,
            Blocks::Scratch(map) => map.blocks.records(),
        }
    }

    /// Sets the world's own rows aside. A copy that turns has no order in which it reads each row
    /// before it writes that.
    pub(super) fn set_aside(&mut self, own: &Transaction, job: &Job) -> Result<(), JobError> {
        let map = scratch()?;
        stream_records(own.records(), &job.within(self.area), "reading", Ok, |rows| {
            job.advance(rows.len() as u64);
            let insert =
                |row: &Record| map.blocks.put(row.pos, Change::Insert(row.blob.as_deref().ok()));
            rows.iter().try_for_each(insert).map(|()| true)
        })?;
        self.blocks = Blocks::Scratch(map);
        Ok(())
    }

    /// What turns the cells and rolls their chances, if there is any of that to do; and where they land.
    pub(super) fn placer<'a>(
        &'a self,
        own: &'a Transaction,
        job: &Job,
        plan: CopyPlan<'_>,
    ) -> Result<Option<(Placer<'a>, CellBox)>, JobError> {
        let build = match &self.blocks {
            Blocks::Rolled(rolled) => {
                Build::Schematic { rolled, gives_way: plan.only_over.is_empty() }
            }
            _ if plan.turn.is_none() => return Ok(None),
            _ => Build::Map(self.records(own)),
        };
        let Area::Inside(cells) = self.area else { return Ok(None) };
        let placement = Placement::new(cells, self.offset, plan.turn, 1);
        Ok(Some((
            Placer::new(job.within(self.area), build, placement, plan.turn),
            placement.boxes()[1],
        )))
    }

    /// Checks that the source held still.
    pub(super) fn close(self, job: &Job, notes: &mut Notes) -> Result<(), JobError> {
        match self.blocks {
            Blocks::Other(records) => records.commit(job, &mut notes.warnings),
            _ => Ok(()),
        }
    }

    fn map(
        &mut self,
        from: &dyn SavedWorld,
        world: &LuantiWorld,
        job: &Job,
        plan: CopyPlan<'_>,
        notes: &mut Notes,
    ) -> Result<(), JobError> {
        let game = game_id(world.files()).and_then(|id| Shipped::with_id(&id));
        if game.is_none()
            && plan.mapping.is_none()
            && let Game::BuiltIn { other_game: Some(id) } = world.built_in_game()
        {
            job.warn(
                &mut notes.warnings,
                Warning::CopyFromOtherGame { from: "minetest".into(), to: id.into() },
            )?;
        }
        let options = Options { game, mapping: plan.mapping, ..Options::default() };
        let map = scratch()?;
        let mapped = from.map_blocks(&job.within(self.area), options, &map.blocks, notes)?;
        self.blocks = Blocks::Scratch(map);
        self.area = Area::Inside(mapped.cells);
        self.offset = [0, 1, 2].map(|axis| self.offset[axis] + mapped.offset[axis]);
        self.has_light = false;
        self.losses = Some(mapped.losses);
        Ok(())
    }
}

/// For a source that is a Luanti map. The cells of any other may lie further out.
fn check_offset(offset: [i32; 3]) -> Result<(), JobError> {
    if offset.iter().any(|part| part.unsigned_abs() >= 1 << 16) {
        return Err(JobError::Usage("--offset is too far: a Luanti map is only 65,536 cells wide"));
    }
    Ok(())
}

/// Not beside the world, which a dry run must not write in.
fn scratch() -> Result<ScratchMap, JobError> {
    ScratchMap::new(&std::env::temp_dir())
}

/// A warning, if both worlds name their games and those differ.
fn other_game(from: &LuantiWorld, to: &LuantiWorld) -> Option<Warning> {
    let [from, to] = [from, to].map(|world| game_id(world.files()));
    let (from, to) = from.zip(to).filter(|(from, to)| from != to)?;
    Some(Warning::CopyFromOtherGame { from: from.into(), to: to.into() })
}

fn is_same_map(a: &LuantiWorld, b: &LuantiWorld) -> bool {
    let [a, b] = [a, b].map(|world| world.map.file().and_then(|file| fs::canonicalize(file).ok()));
    a.is_some() && a == b
}
