//! Pastes into one column.

use std::collections::BTreeSet;

use voxherd::{CellBox, Name, NameTable, NodeId};
use voxherd_storage::MapblockPos;
use voxherd_worlds::leaves::{Ids, world_ids};
use voxherd_worlds::seam::{Decoded, Needs, Record, Records, Transaction};
use voxherd_worlds::turn::{Placement, Turn};
use voxherd_worlds::{
    Cube, Damaged, Job, JobError, MinecraftWarning, Warning, census, turned_state,
};

use crate::named::Named;

const IGNORE: u16 = NodeId::IGNORE.0;

pub(super) struct Copying<'a> {
    pub(super) job: &'a Job,
    pub(super) transaction: &'a Transaction,
    pub(super) source: &'a dyn Records,
    pub(super) placement: Placement,
    pub(super) turn: Turn,
    /// Whether a record of the source fits the world as it is, at its own position.
    pub(super) restores: bool,
    pub(super) only: Named,
    pub(super) only_over: Named,
    pub(super) names: NameTable,
}

#[derive(Default)]
pub(super) struct Done {
    pub(super) cells_copied: u64,
    pub(super) cells_changed: u64,
    pub(super) metadata_changed: u64,
    pub(super) blocks_changed: u64,
    pub(super) blocks_created: u64,
    /// Whether there was no land to copy into.
    pub(super) is_missing: bool,
    /// The nodes that cells have got.
    pub(super) brought: BTreeSet<Name>,
    pub(super) damaged: Vec<Damaged>,
    pub(super) warnings: Vec<Warning>,
    /// The new record, and whether it replaces one.
    pub(super) write: Option<(MapblockPos, Vec<u8>, bool)>,
}

type Source = (Record, Box<dyn Decoded>);

impl Copying<'_> {
    pub(super) fn column(&self, pos: MapblockPos) -> Result<Done, JobError> {
        self.job.check_cancel()?;
        let records = self.transaction.records();
        let mut done = Done::default();
        let [min, max] = [pos.cells().min(), pos.cells().max()];
        let column = CellBox::new([min.x, i32::MIN, min.z], [max.x, i32::MAX, max.z]);
        let mut sources = self.sources(column, &mut done)?;
        if sources.is_empty() {
            return Ok(done);
        }
        let stored = records.get(&[pos])?.remove(0);
        match stored
            .as_ref()
            .map(|blob| records.codec().decode_to_edit(blob, Needs::ALL_NODES))
            .transpose()
        {
            Err(error) => done.damaged.push(error.at(pos)),
            Ok(Some(mut target)) if !target.is_placeholder() => {
                for cube in 0..target.cubes().len() {
                    self.paste(&sources, pos, &mut *target, cube, &mut done)?;
                }
                if done.blocks_changed > 0 && !self.transaction.is_dry_run() {
                    target.check(pos)?;
                    done.write = Some((pos, target.patched(), true));
                }
                if sources.iter().any(|source| self.is_cut_off(source, column, &*target)) {
                    done.warnings.push(MinecraftWarning::CopyBeyondHeights.into());
                }
                let is_other =
                    |(_, source): &Source| source.game_version() != target.game_version();
                if done.blocks_changed > 0 && sources.iter().any(is_other) {
                    done.warnings.push(MinecraftWarning::CopyAcrossVersions.into());
                }
            }
            Ok(_) => self.restore(sources.remove(0), stored.is_some(), &mut done),
        }
        Ok(done)
    }

    /// The finished records whose cells land in `cells`.
    fn sources(&self, cells: CellBox, done: &mut Done) -> Result<Vec<Source>, JobError> {
        let Some(origin) = self.placement.origin_box(cells) else { return Ok(Vec::new()) };
        let mut sources = Vec::new();
        for record in self.source.read(origin, usize::MAX)?.unwrap_or_default() {
            match self.source.codec().decode_to_edit(&record.blob, Needs::ALL_NODES) {
                Ok(decoded) if decoded.is_placeholder() => {}
                Ok(decoded) => sources.push((record, decoded)),
                Err(error) => done.damaged.push(error.at(record.pos).of_world("source")),
            }
        }
        Ok(sources)
    }

    /// Whether more than air would land in `column` at a height that `target` lacks.
    fn is_cut_off(&self, (record, source): &Source, column: CellBox, target: &dyn Decoded) -> bool {
        source.cubes().iter().enumerate().any(|(index, cube)| {
            let block = source.position(record.pos, index);
            let Some(part) =
                self.placement.origin_box(column).and_then(|it| it.intersection(block.cells()))
            else {
                return false;
            };
            let is_outside =
                |cell| target.index_at(MapblockPos::of(self.placement.landed(cell)).y).is_none();
            let is_lost = |cell| {
                is_outside(cell)
                    && self.job.area.contains(cell)
                    && *cube.name_at(MapblockPos::index_of(cell)) != "air"
            };
            (is_outside(part.min()) || is_outside(part.max())) && part.iter().any(is_lost)
        })
    }

    /// Where the world has no land, only a whole record can go.
    fn restore(&self, (record, decoded): Source, is_stored: bool, done: &mut Done) {
        let blocks = decoded.cubes().len();
        let is_selected = |cube| self.job.area.covers(decoded.position(record.pos, cube).cells());
        let takes_all = self.only.is_everything() && self.only_over.is_everything();
        done.is_missing = !(self.restores && takes_all && (0..blocks).all(is_selected));
        if !done.is_missing {
            done.blocks_created = blocks as u64;
            done.blocks_changed = blocks as u64;
            done.cells_copied = (blocks * MapblockPos::CELLS) as u64;
            done.cells_changed = done.cells_copied;
            done.write = record.blob.ok().map(|bytes| (record.pos, bytes, is_stored));
        }
    }

    fn paste(
        &self,
        sources: &[Source],
        pos: MapblockPos,
        target: &mut dyn Decoded,
        cube: usize,
        done: &mut Done,
    ) -> Result<(), JobError> {
        let block = target.position(pos, cube);
        let Some(origin) = self.placement.origin_box(block.cells()) else { return Ok(()) };
        let old = &target.cubes()[cube];
        let gives_way = self.only_over.ids_in(self.job.simd, old)?;
        let mut pasted: Ids = [IGNORE; MapblockPos::CELLS];
        let mut data = Vec::new();
        for from in origin.mapblocks() {
            let mut column = sources
                .iter()
                .filter(|(record, _)| (record.pos.x, record.pos.z) == (from.x, from.z));
            let found =
                column.find_map(|(record, it)| Some((it, it.index_at(from.y - record.pos.y)?)));
            let Some((source, index)) = found else { continue };
            let nodes = self.nodes(&source.cubes()[index])?;
            let packed = source.packed_data(index);
            let part = from.cells().intersection(origin).into_iter().flat_map(CellBox::iter);
            for cell in part.filter(|&cell| self.job.area.contains(cell)) {
                let landed = self.placement.landed(cell);
                let [from, to] = [cell, landed].map(MapblockPos::index_of);
                let node = nodes[usize::from(source.cubes()[index].cells.ids[from])];
                if node != IGNORE && gives_way[usize::from(old.cells.ids[to])] {
                    pasted[to] = node;
                    data.extend(packed.get(&from).map(|&bytes| (landed, bytes)));
                }
            }
        }

        let mut nodes = world_ids(self.job.simd, old, &self.names)?;
        let mut brought = BTreeSet::new();
        for (node, &new) in nodes.iter_mut().zip(&pasted).filter(|(_, new)| **new != IGNORE) {
            done.cells_copied += 1;
            if *node != new {
                done.cells_changed += 1;
                brought.insert(new);
                *node = new;
            }
        }
        let mut before = target.data(cube);
        let holds = |cell: &usize| {
            pasted[*cell] != IGNORE && target.has_stacks(cube, &|asked| asked == *cell)
        };
        let holders = Vec::from_iter(before.keys().copied().filter(holds));
        census::set_nodes(self.job.simd, &mut target.cubes_mut()[cube], &nodes, &self.names);
        target.clear_data(cube, &|cell| pasted[cell] != IGNORE);
        data.into_iter().for_each(|(cell, bytes)| target.set_packed_data(cell, bytes));
        let after = target.data(cube);
        if holders.iter().any(|cell| before.get(cell) != after.get(cell)) {
            done.warnings.push(MinecraftWarning::DeletesContents.into());
        }
        let other =
            after.iter().filter(|(cell, new)| before.remove(cell).as_ref() != Some(new)).count();
        done.metadata_changed += (other + before.len()) as u64;
        done.blocks_changed += u64::from(!brought.is_empty() || other + before.len() > 0);
        done.brought.extend(brought.into_iter().map(|id| census::name_of(&self.names, NodeId(id))));
        Ok(())
    }

    /// What each of a cube's ids lands as; `ignore` if it is not copied.
    fn nodes(&self, cube: &Cube) -> Result<Vec<u16>, JobError> {
        let is_copied = self.only.ids_in(self.job.simd, cube)?;
        let node = |(name, is_copied)| match is_copied {
            true => Ok(self.names.register(turned_state(name, self.turn))?.0),
            false => Ok(IGNORE),
        };
        cube.names.iter().zip(is_copied).map(node).collect()
    }
}
