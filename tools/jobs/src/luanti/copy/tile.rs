//! One tile of a copy: from the rows that were read to the rows to write.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use voxherd::{CellBox, Name, NameTable};
use voxherd_storage::MapblockPos;
use voxherd_worlds::game::Lacking;
use voxherd_worlds::log::Update;
use voxherd_worlds::luanti::{BlockError, Decoder, Mapblock};
use voxherd_worlds::seam::{Blob, Record, Transaction};
use voxherd_worlds::{Damaged, Job, JobError, census};

use super::paste::{Canvas, Source};
use super::shifted;
use crate::luanti::pass::encode;
use crate::named::Named;

/// Cells along each edge of a tile. A larger one decodes fewer blocks twice, and holds more.
pub(super) const TILE: i32 = 4 * MapblockPos::SIDE;
/// With more metadata and objects than this in its open blocks, a tile is copied block by block.
const MAX_HELD_BYTES: usize = 16 << 20;

pub(super) struct Copying<'a> {
    pub(super) job: &'a Job,
    pub(super) transaction: &'a Transaction,
    pub(super) offset: [i32; 3],
    pub(super) objects: bool,
    /// The nodes of the source that are copied, and those of the destination that give way.
    pub(super) only: Named,
    pub(super) only_over: Named,
    pub(super) is_from_other: bool,
    /// No new block gets a later version.
    pub(super) newest_version: u8,
    /// The destination's.
    pub(super) game_time: u32,
    /// Of the destination, if the source is another world.
    pub(super) lacking: Option<Lacking<'a>>,
    pub(super) names: NameTable,
    pub(super) decoder: Decoder,
}

pub(super) struct Tile {
    /// A part of the destination.
    pub(super) cells: CellBox,
    pub(super) sources: Vec<Record>,
    /// Further sources, which are stored nowhere.
    pub(super) made: Vec<(MapblockPos, Arc<Mapblock>)>,
    pub(super) targets: Vec<Record>,
}

#[derive(Clone, Copy)]
enum Input<'a> {
    Stored(&'a Record),
    Made(&'a Arc<Mapblock>),
}

impl<'a> Input<'a> {
    fn decode(self, decoder: &Decoder) -> Result<Arc<Mapblock>, BlockError> {
        match self {
            Input::Stored(row) => decoder.decode(row),
            Input::Made(block) => Ok(Arc::clone(block)),
        }
    }

    fn blob(self) -> Option<&'a Blob> {
        if let Input::Stored(row) = self { Some(&row.blob) } else { None }
    }
}

#[derive(Default)]
pub(super) struct Done {
    /// The source's blocks whose lowest cell lands in the tile.
    pub(super) sources: u64,
    pub(super) cells_copied: u64,
    pub(super) cells_changed: u64,
    pub(super) metadata_changed: u64,
    pub(super) objects_copied: u64,
    pub(super) blocks_changed: u64,
    /// In a dry run too.
    pub(super) created: Vec<MapblockPos>,
    /// Changed blocks that are marked as not generated.
    pub(super) unfinished: u64,
    /// Nodes that came along, and that the destination's game lacks.
    pub(super) unknown: BTreeSet<Name>,
    /// Blocks that got objects and now have too many, and how many.
    pub(super) crowded: Vec<(MapblockPos, usize)>,
    /// Whether an inventory with stacks gave way to something else.
    pub(super) deletes_stacks: bool,
    pub(super) damaged: Vec<Damaged>,
    pub(super) updates: Vec<Update>,
    pub(super) inserts: Vec<Update>,
}

impl Copying<'_> {
    pub(super) fn tile(&self, tile: Tile) -> Result<Done, JobError> {
        let mut done = Done::default();
        if !self.fill(&tile, tile.cells, MAX_HELD_BYTES, &mut done)? {
            done = Done::default();
            for pos in tile.cells.mapblocks() {
                self.fill(&tile, pos.cells(), usize::MAX, &mut done)?;
            }
        }
        Ok(done)
    }

    /// Copies into some whole mapblocks of a tile. Gives up, with `false`, rather than hold over
    /// `limit` bytes besides their cells.
    fn fill(
        &self,
        tile: &Tile,
        cells: CellBox,
        limit: usize,
        done: &mut Done,
    ) -> Result<bool, JobError> {
        let stored = BTreeMap::from_iter(tile.targets.iter().map(|row| (row.pos, row)));
        let (mut held, mut open) = (0, BTreeMap::<_, Option<Canvas>>::new());
        let is_aligned = self.offset.iter().all(|part| part % MapblockPos::SIDE == 0);
        let rows = tile.sources.iter().map(|row| (row.pos, Input::Stored(row)));
        for (from, row) in
            rows.chain(tile.made.iter().map(|(pos, block)| (*pos, Input::Made(block))))
        {
            self.job.check_cancel()?;
            let landed = shifted(from.cells(), self.offset);
            if landed.intersection(cells).is_none() {
                continue;
            }
            let is_ours = cells.contains(landed.min());
            done.sources += u64::from(is_ours);
            let block = match row.decode(&self.decoder) {
                Ok(block) => block,
                Err(error) => {
                    done.damaged.extend(is_ours.then(|| self.damaged_source(from, &error)));
                    continue;
                }
            };
            let is_there =
                |old: &&Record| Some(&old.blob) == row.blob() && self.job.area.covers(from.cells());
            if is_aligned
                && stored.get(&MapblockPos::of(landed.min())).is_some_and(is_there)
                && self.takes_all()
                && self.is_idle(&block)
            {
                let counts = census::counts(self.job.simd, &block.cube).into_iter();
                let nodes = counts.zip(&block.cube.names).filter(|(_, name)| **name != "ignore");
                done.cells_copied += nodes.map(|(cells, _)| u64::from(cells)).sum::<u64>();
                continue;
            }
            let source = Source::new(self, from, &block)?;
            for pos in landed.mapblocks().filter(|pos| cells.contains(pos.corner())) {
                let Some(part) = source.part_for(self, pos) else { continue };
                let old = stored.get(&pos);
                let target = match open.entry(pos) {
                    Entry::Occupied(entry) => entry.into_mut(),
                    Entry::Vacant(entry) => {
                        let target = self.open(pos, old, &block, done)?;
                        held += target.as_ref().map_or(0, Canvas::old_extra_bytes);
                        entry.insert(target)
                    }
                };
                target.iter_mut().for_each(|target| target.paste(self, &source, part));
                if let Some(target) = target.take_if(|_| is_aligned) {
                    let original =
                        row.blob().and_then(|it| it.as_deref().ok()).map(|blob| (&*block, blob));
                    self.close(target, original, done)?;
                } else if !is_aligned && held + block.extra_bytes() > limit {
                    return Ok(false);
                }
            }
            held += block.extra_bytes();
        }
        for target in open.into_values().flatten() {
            self.close(target, None, done)?;
        }
        Ok(true)
    }

    pub(super) fn takes_all(&self) -> bool {
        self.only.is_everything() && self.only_over.is_everything()
    }

    /// Whether copying a block onto its equal does nothing. Objects have positions of their own.
    fn is_idle(&self, block: &Mapblock) -> bool {
        !self.objects || !block.has_objects()
    }

    /// The block to paste into, unless it is damaged.
    fn open(
        &self,
        pos: MapblockPos,
        stored: Option<&&Record>,
        source: &Mapblock,
        done: &mut Done,
    ) -> Result<Option<Canvas>, JobError> {
        match stored.map(|row| self.decoder.decode(row)) {
            // It holds none of the nodes that may give way.
            None if !self.only_over.is_everything() => Ok(None),
            None => Ok(Some(Canvas::missing(pos, source, self.newest_version))),
            Some(Ok(block)) => Canvas::stored(self, pos, block).map(Some),
            Some(Err(error)) => {
                done.damaged.push(Damaged::mapblock(pos, &error));
                Ok(None)
            }
        }
    }

    /// A block that comes out as its `original` gets that one's bytes, which saves encoding it.
    fn close(
        &self,
        target: Canvas,
        original: Option<(&Mapblock, &[u8])>,
        done: &mut Done,
    ) -> Result<(), JobError> {
        let (pos, is_new) = (target.pos, target.is_new);
        let Some(mut block) = target.finish(self, original.map(|(block, _)| &block.cube), done)?
        else {
            return Ok(());
        };
        done.blocks_changed += 1;
        done.created.extend(is_new.then_some(pos));
        done.unfinished += u64::from(block.flags & Mapblock::NOT_GENERATED != 0);
        block.flags |= Mapblock::DAY_NIGHT_DIFFERS;
        let blob = match original {
            Some((same, blob)) if *same == block && !self.transaction.is_dry_run() => {
                Some(blob.to_vec())
            }
            _ => encode(self.transaction, pos, block)?,
        };
        let writes = if is_new { &mut done.inserts } else { &mut done.updates };
        writes.extend(blob.map(|blob| (pos, blob)));
        Ok(())
    }

    fn damaged_source(&self, pos: MapblockPos, error: &BlockError) -> Damaged {
        let damaged = Damaged::mapblock(pos, error);
        if self.is_from_other { damaged.of_world("source") } else { damaged }
    }
}
