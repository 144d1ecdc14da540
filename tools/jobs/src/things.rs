//! Finds and counts stacks and objects.

use std::collections::BTreeMap;
use std::io;

use voxherd::{CellPos, Name};
use voxherd_storage::{Area, MapblockPos};
use voxherd_worlds::extras::{Entity, Stack};
use voxherd_worlds::seam::{Decoded, PlayerSlot, Reading, SavedWorld};
use voxherd_worlds::{Cube, Job, JobError, Notes};

use crate::named::{Kind, Named, Selection};

/// What to look for.
#[derive(Clone, Copy, Debug)]
pub struct Things<'a> {
    /// Items or objects.
    pub kind: Kind,
    /// Which of them.
    pub selection: Selection<'a>,
    /// Whether to look in players' inventories too.
    pub players: bool,
}

/// One stack or object.
#[derive(Clone, Debug)]
pub struct Thing {
    /// The name of the item or object.
    pub name: Name,
    /// The items of a stack; 1 for an object.
    pub count: u16,
    /// Where it is.
    pub holder: Holder,
}

/// Where a stack or an object is.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "the fields' names say it")]
pub enum Holder {
    /// In the inventory of a node.
    Node { cell: CellPos, node: Name, list: Name, index: u32 },
    /// In the open: an object, or a dropped item.
    Open(CellPos),
    /// With a player.
    Player(PlayerSlot),
}

/// Calls `found` for each of some things, up to `limit` times. Returns how many blocks were read.
pub fn find_things(
    world: &dyn SavedWorld,
    job: &Job,
    things: Things<'_>,
    limit: Option<u64>,
    mut found: impl FnMut(Thing) -> io::Result<()>,
) -> Result<(u64, Notes), JobError> {
    world.check(job)?;
    if world.format().has_unread_extras() {
        return Err(JobError::Usage(
            "voxherd does not read the items and objects of this kind of world",
        ));
    }
    check_players(things.players, job)?;
    let mut early = Vec::new();
    let wanted = Named::select(world, job, things.kind, things.selection, &mut early)?;
    let search = Search { area: job.area, kind: things.kind, wanted };
    let limit = limit.unwrap_or(u64::MAX);
    let mut left = limit;
    let mut give = |things: Vec<Thing>| {
        for thing in things.into_iter().take(usize::try_from(left).unwrap_or(usize::MAX)) {
            found(thing).map_err(JobError::Results)?;
            left -= 1;
        }
        Ok(left > 0)
    };
    if things.players {
        let players = world.players(None)?;
        players.read(&mut |slot, bytes| {
            job.check_cancel()?;
            let mut part = Vec::new();
            search.add_stack(players.stack(bytes), Holder::Player(slot), &mut part)?;
            give(part).map(drop)
        })?;
    }
    let (blocks, mut notes) = world.reader(job)?.run(world, job, &search, give)?;
    notes.begin_with(early);
    if left > 0 {
        notes.warnings.extend(search.wanted.unmatched(things.kind.noun()));
    }
    notes.warnings.extend(search.wanted.doubt_of_unknown(left < limit));
    Ok((blocks, notes))
}

/// How many there are of each item or object, and how many blocks were read.
pub fn count_things(
    world: &dyn SavedWorld,
    job: &Job,
    things: Things<'_>,
) -> Result<(BTreeMap<Name, u64>, u64, Notes), JobError> {
    let mut counts = BTreeMap::<Name, u64>::new();
    let (blocks, notes) = find_things(world, job, things, None, |thing| {
        *counts.entry(thing.name).or_default() += u64::from(thing.count);
        Ok(())
    })?;
    Ok((counts, blocks, notes))
}

pub(crate) fn check_players(players: bool, job: &Job) -> Result<(), JobError> {
    if players && job.area != Area::Everywhere {
        return Err(JobError::Usage(
            "--players is for all players, wherever they are, and takes no --area",
        ));
    }
    Ok(())
}

struct Search {
    area: Area,
    kind: Kind,
    wanted: Named,
}

impl Search {
    fn add_stack(
        &self,
        stack: Option<Stack>,
        holder: Holder,
        part: &mut Vec<Thing>,
    ) -> Result<(), JobError> {
        if let Some(Stack { name, count, .. }) = stack
            && self.wanted.has(Some(name.as_bytes()))?
        {
            part.push(Thing { name, count, holder });
        }
        Ok(())
    }
}

impl Reading for Search {
    type Part = Vec<Thing>;

    const READS_BYTES: bool = false;
    const READS_EXTRAS: bool = true;

    fn read(&self, _: MapblockPos, _: &Cube, _: &mut Vec<Thing>) -> Result<(), JobError> {
        Ok(())
    }

    fn read_extras(
        &self,
        pos: MapblockPos,
        record: &dyn Decoded,
        cube: usize,
        part: &mut Vec<Thing>,
    ) -> Result<(), JobError> {
        for Entity { name, cell, stack } in record.entities(cube) {
            if !self.area.contains(cell) {
                continue;
            }
            // As `clear objects` takes them: one with no name is only part of everything.
            let known_name = (name != Entity::NAMELESS).then_some(name.as_bytes());
            if self.kind == Kind::Item {
                self.add_stack(stack, Holder::Open(cell), part)?;
            } else if self.wanted.has(known_name)? {
                part.push(Thing { name, count: 1, holder: Holder::Open(cell) });
            }
        }
        if self.kind != Kind::Item {
            return Ok(());
        }
        for (index, data) in record.data(cube) {
            let cell = pos.cell(index);
            for slot in data.metadata.slots.into_iter().filter(|_| self.area.contains(cell)) {
                let node = record.cubes()[cube].name_at(index).clone();
                let holder = Holder::Node { cell, node, list: slot.list, index: slot.index };
                self.add_stack(Some(slot.stack), holder, part)?;
            }
        }
        Ok(())
    }
}
