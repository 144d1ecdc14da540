//! Puts the cells of a source where they land, turned, in blocks that hold `ignore` around them.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use foldhash::HashMap;
use parking_lot::RwLock;
use voxherd::{CellBox, CellPos, Name, NameTable, NodeId};
use voxherd_storage::MapblockPos;
use voxherd_worlds::leaves::{Ids, world_ids};
use voxherd_worlds::luanti::{Decoder, Facing, Mapblock, Metadata, PLAYABLE, Timer};
use voxherd_worlds::mts::{FORCED, Rolled};
use voxherd_worlds::schematic::rows_of;
use voxherd_worlds::seam::{Record, Records, list_records};
use voxherd_worlds::turn::{Placement, Turn};
use voxherd_worlds::{Cube, Damaged, Job, JobError, Notes, Warning, census};

use super::paste::home;
use super::rows;
use super::tile::{TILE, Tile};
use crate::luanti::UpkeepError;

const IGNORE: u16 = NodeId::IGNORE.0;

/// What is placed.
#[derive(Clone, Copy)]
pub(super) enum Build<'a> {
    Map(&'a dyn Records),
    /// With `gives_way`, a cell that is not forced in goes only into air.
    Schematic {
        rolled: &'a Rolled,
        gives_way: bool,
    },
}

pub(super) struct Placer<'a> {
    /// Its area is the part of the source.
    job: Job,
    build: Build<'a>,
    placement: Placement,
    turn: Turn,
    names: NameTable,
    decoder: Decoder,
    facings: RwLock<HashMap<u16, Arc<Facing>>>,
    cells_not_forced: AtomicU64,
}

/// A block of the source, with the nodes and param2 that it lands with.
struct Turned {
    block: Mapblock,
    nodes: Box<Ids>,
}

impl<'a> Placer<'a> {
    pub(super) fn new(job: Job, build: Build<'a>, placement: Placement, turn: Turn) -> Placer<'a> {
        let (names, decoder, facings, cells_not_forced) = Default::default();
        Placer { job, build, placement, turn, names, decoder, facings, cells_not_forced }
    }

    /// The tiles that cells land in, and how many blocks of the source those come from.
    pub(super) fn tiles(&self) -> Result<(Vec<CellBox>, u64), JobError> {
        let mut tiles = BTreeSet::new();
        let mut blocks = 0;
        let mut outside = None;
        let mut add = |pos: MapblockPos| {
            let Some(landed) = self.placement.landed_box(pos.cells()) else { return };
            blocks += 1;
            let ends = [landed.min(), landed.max()];
            outside = outside.max(ends.into_iter().find(|&cell| !PLAYABLE.contains(cell)));
            let [low, high] = ends.map(|cell| cell.to_array().map(|part| part.div_euclid(TILE)));
            tiles.extend(CellBox::new(low, high).iter());
        };
        match self.build {
            Build::Map(records) => drop(list_records(records, &self.job, add)?),
            Build::Schematic { rolled, .. } => rolled.bounds().mapblocks().for_each(&mut add),
        }
        outside
            .map_or(Ok(()), |cell| Err(UpkeepError::OutOfBounds(self.placement.origin(cell))))?;
        let cells =
            |tile: CellPos| CellBox::cube(tile.to_array().map(|part| part * TILE).into(), TILE);
        Ok((tiles.into_iter().map(cells).collect(), blocks))
    }

    /// The rows whose cells land in a tile.
    pub(super) fn rows(&self, tile: CellBox) -> Result<Vec<Record>, JobError> {
        match self.build {
            Build::Map(records) => rows(records, self.placement.origin_box(tile)),
            Build::Schematic { .. } => Ok(Vec::new()),
        }
    }

    /// Gives a tile the blocks that its rows come to, in their place. Returns the damaged ones.
    pub(super) fn fill(&self, tile: &mut Tile) -> Result<Vec<Damaged>, JobError> {
        let mut damaged = Vec::new();
        let mut turned = BTreeMap::new();
        for record in std::mem::take(&mut tile.sources) {
            self.job.check_cancel()?;
            match self.decoder.decode(&record) {
                Ok(block) => {
                    drop(turned.insert(record.pos, self.turned(Arc::unwrap_or_clone(block))?))
                }
                Err(error) => {
                    damaged.push(Damaged::mapblock(record.pos, &error).of_world("source"))
                }
            }
        }
        let origins =
            |cells| self.placement.origin_box(cells).into_iter().flat_map(CellBox::mapblocks);
        if let Build::Schematic { rolled, gives_way } = self.build {
            let [part, _] = self.placement.boxes();
            if self.turn.is_none() {
                // Each block is cut straight out of it.
                for pos in tile
                    .cells
                    .mapblocks()
                    .filter(|pos| self.placement.origin_box(pos.cells()).is_some())
                {
                    let mut cube =
                        rolled.cube(self.placement.origin(pos.corner()), part, self.job.simd);
                    let old = tile.targets.iter().find(|record| gives_way && record.pos == pos);
                    self.give_way(&mut cube, old)?;
                    tile.made.push((pos, Arc::new(Mapblock::new(cube))));
                }
                return Ok(damaged);
            }
            for pos in origins(tile.cells) {
                turned.insert(
                    pos,
                    self.turned(Mapblock::new(rolled.cube(pos.corner(), part, self.job.simd)))?,
                );
            }
        }
        for pos in tile.cells.mapblocks() {
            let parts =
                Vec::from_iter(origins(pos.cells()).filter_map(|at| Some((at, turned.get(&at)?))));
            if !parts.is_empty() {
                let old = tile.targets.iter().find(|record| record.pos == pos);
                tile.made.push((pos, Arc::new(self.block(pos, &parts, old)?)));
            }
        }
        Ok(damaged)
    }

    /// Says what could not be placed as it should.
    pub(super) fn report(&self, notes: &mut Notes) -> Result<(), JobError> {
        notes.warn_of(self.cells_not_forced.load(Ordering::Relaxed), Warning::CellsNotForced);
        self.job.warn_all(&mut notes.warnings, self.warning())
    }

    fn turned(&self, mut block: Mapblock) -> Result<Turned, JobError> {
        let mut nodes = Box::new(world_ids(self.job.simd, &block.cube, &self.names)?);

        let version = block.metadata_version;
        for entry in &mut block.metadata {
            if nodes
                .get(usize::from(entry.cell))
                .is_some_and(|&node| self.facing(node).swaps_hinges)
            {
                swap_hinges(entry, version);
            }
        }
        let mut last: Option<(u16, u16, Arc<Facing>)> = None;
        for (node, param2) in nodes.iter_mut().zip(&mut block.cube.cells.param2) {
            let (_, new, facing) = match &mut last {
                Some(known) if known.0 == *node => known,
                other => {
                    let facing = self.facing(*node);
                    other.insert((*node, self.names.register(&facing.node)?.0, facing))
                }
            };
            *param2 = facing.param2[usize::from(*param2)];
            *node = *new;
        }
        Ok(Turned { block, nodes })
    }

    fn facing(&self, node: u16) -> Arc<Facing> {
        let known = self.facings.read().get(&node).cloned();
        known.unwrap_or_else(|| {
            let name = census::name_of(&self.names, NodeId(node));
            let facing = Arc::new(Facing::of(&name, self.turn, self.job.game.defs()));
            self.facings.write().insert(node, Arc::clone(&facing));
            facing
        })
    }

    /// `old` is the world's block there.
    fn block(
        &self,
        pos: MapblockPos,
        parts: &[(MapblockPos, &Turned)],
        old: Option<&Record>,
    ) -> Result<Mapblock, JobError> {
        let Placer { ref job, placement, turn, .. } = *self;
        let first = &parts[0].1.block;
        let cube = Cube::filled("ignore".into());
        let mut block =
            Mapblock { flags: first.flags, timestamp: first.timestamp, ..Mapblock::new(cube) };
        let mut nodes: Ids = [IGNORE; MapblockPos::CELLS];
        let mut objects = Vec::new();
        for &(at, Turned { block: from, nodes: from_nodes }) in parts {
            let Some(part) =
                placement.origin_box(pos.cells()).and_then(|it| it.intersection(at.cells()))
            else {
                continue;
            };
            block.flags |= from.flags & Mapblock::NOT_GENERATED;
            let own = &mut *block.cube.cells;
            let other = &*from.cube.cells;
            each_row(placement, part, |from, to, step| {
                copy_row(&from_nodes[from.clone()], &mut nodes, to, step);
                copy_row(&other.light[from.clone()], &mut own.light, to, step);
                copy_row(&other.param2[from], &mut own.param2, to, step);
            });
            let landed = |cell: CellPos| part.contains(cell).then(|| placement.landed(cell));
            let moved = |cell: u16| {
                let cell = Some(usize::from(cell)).filter(|&cell| cell < MapblockPos::CELLS)?;
                landed(at.cell(cell)).map(|cell| MapblockPos::index_of(cell) as u16)
            };
            for entry in &from.metadata {
                let entry =
                    moved(entry.cell).map(|cell| Metadata { cell, body: entry.body.clone() });
                entry
                    .into_iter()
                    .for_each(|entry| block.add_metadata(entry, from.metadata_version));
            }
            block.timers.extend(
                from.timers.iter().filter_map(|it| Some(Timer { cell: moved(it.cell)?, ..*it })),
            );
            let stays = from
                .read_objects()
                .into_iter()
                .filter(|it| part.contains(at.cell(home(at, it).into())));
            objects
                .extend(stays.map(|object| object.turned(placement.landed(object.cell()), turn)));
        }
        block.write_objects(&objects).map_err(|_| UpkeepError::Overfull(pos, "objects"))?;
        census::set_nodes(job.simd, &mut block.cube, &nodes, &self.names);
        if let Build::Schematic { gives_way, .. } = self.build {
            self.give_way(&mut block.cube, old.filter(|_| gives_way))?;
        }
        Ok(block)
    }

    /// Leaves out the cells of a schematic that are not forced in, where the world has more than air.
    /// The flags go.
    fn give_way(&self, cube: &mut Cube, old: Option<&Record>) -> Result<(), JobError> {
        let flags = std::mem::replace(&mut cube.cells.light, [0; MapblockPos::CELLS]);
        let are_all_forced = flags.iter().fold(FORCED, |all, flag| all & flag) != 0;
        // The copy reports a damaged block.
        let Some(Ok(old)) =
            old.filter(|_| !are_all_forced).map(|record| self.decoder.decode(record))
        else {
            return Ok(());
        };
        let is_free =
            Vec::from_iter(old.cube.names.iter().map(|name| *name == "air" || *name == "ignore"));
        let mut nodes = world_ids(self.job.simd, cube, &self.names)?;
        let mut left_out = 0;
        for ((node, flag), &id) in nodes.iter_mut().zip(flags).zip(&old.cube.cells.ids) {
            if flag & FORCED == 0 && !is_free[usize::from(id)] {
                left_out += u64::from(*node > NodeId::AIR.0);
                *node = IGNORE;
            }
        }
        self.cells_not_forced.fetch_add(left_out, Ordering::Relaxed);
        census::set_nodes(self.job.simd, cube, &nodes, &self.names);
        Ok(())
    }

    fn warning(&self) -> Option<Warning> {
        // Definitions from an older mod do not say what any param2 means.
        let tells = self.job.game.defs().iter().any(|(_, def)| def.paramtype2.is_some());
        let facings = self.facings.read();
        let is_air = |node: &Name| *node == "air" || *node == "ignore";
        let unsure = facings.values().filter(|it| !it.is_known || !tells && !is_air(&it.node));
        let nodes = BTreeSet::from_iter(unsure.map(|facing| &facing.node));
        (!nodes.is_empty()).then(|| Warning::FacingNotTurned(nodes.into_iter().collect()))
    }
}

/// Calls `each` for every row of a part of one block: with its cells, the cell that the first lands
/// in, and the step from that to the next.
fn each_row(placement: Placement, part: CellBox, mut each: impl FnMut(Range<usize>, usize, isize)) {
    const SIDE: i32 = MapblockPos::SIDE;
    let corner = part.min();
    let first = placement.landed(corner);
    let [along_x, along_z] = [[1, 0, 0], [0, 0, 1]].map(|step| {
        let next = placement.landed(corner.offset(step));
        next.x - first.x + (next.z - first.z) * SIDE * SIDE
    });
    for (start, width) in rows_of(Some(part)) {
        let from = MapblockPos::index_of(start);
        let further = (start.y - corner.y) * SIDE + (start.z - corner.z) * along_z;
        each(
            from..from + width,
            MapblockPos::index_of(first).wrapping_add_signed(further as isize),
            along_x as isize,
        );
    }
}

fn copy_row<T: Copy>(row: &[T], plane: &mut [T; MapblockPos::CELLS], first: usize, step: isize) {
    if step == 1 {
        return plane[first..][..row.len()].copy_from_slice(row);
    }
    for (&value, x) in row.iter().zip(0..) {
        plane[first.wrapping_add_signed(x * step)] = value;
    }
}

/// A door's state is 0 or 1 with its hinges on the left, and 2 or 3 with them on the right.
fn swap_hinges(entry: &mut Metadata, version: u8) {
    let state =
        entry.fields(version).find(|field| field.key == b"state").map(|field| field.value.to_vec());
    if let Some(&[digit @ b'0'..=b'3']) = state.as_deref() {
        entry.set_field(version, b"state", Some(&[digit ^ 2]));
    }
}
