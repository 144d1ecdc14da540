//! Renames or deletes stacks in inventories and dropped items, and renames the nodes.

use std::collections::BTreeSet;
use std::slice;

use parking_lot::Mutex;
use voxherd::tools::CompiledWorker;
use voxherd::{Name, NameTable, NodeId, Rules, Worker};
use voxherd_storage::MapblockPos;
use voxherd_worlds::luanti::{ItemStack, LuantiWorld, Mapblock};
use voxherd_worlds::output::Destination;
use voxherd_worlds::seam::{Players, SavedWorld, SlotChange};
use voxherd_worlds::{
    Edit, EditReport, Job, JobError, Listed, Notes, REPLACE_WORKER, Warning, census,
};

use super::UpkeepError;
use super::pass::{edit_blocks, in_transaction};
use crate::edit::run_workers;
use crate::named::{Kind, Named, Selection};
use crate::things::check_players;

/// The target of a pair that has none. No item can have this name.
const DELETED: &str = "(deleted)";

/// What to do to items.
#[derive(Clone, Copy, Debug)]
pub struct ItemEdit<'a> {
    /// Old and new names, as in a worker. An empty new name deletes the stacks and spares the
    /// nodes; `air` deletes both.
    pub pairs: &'a [(Name, Name)],
    /// Whether placed nodes stay as they are.
    pub spare_nodes: bool,
    /// If there are any, only the inventories of these nodes are edited, and no dropped item.
    pub containers: &'a [Name],
    /// Whether players' inventories are edited too.
    pub players: bool,
    /// Drops the metadata of each stack that a pair matches.
    pub clear_item_metadata: bool,
    /// Drops the metadata and timers of the cells whose node changes.
    pub clear_metadata: bool,
    /// The new param2 of the cells whose node a pair matches.
    pub param2: Option<u8>,
}

/// What was changed, or would be.
#[derive(Clone, Debug, Default)]
pub struct Replaced {
    /// The nodes. Its blocks include those in which only stacks changed.
    pub edit: EditReport,
    /// The stacks that have another name or lost their metadata.
    pub stacks_changed: u64,
    /// The stacks that went.
    pub stacks_deleted: u64,
    /// The players of whom a stack changed or went.
    pub players_changed: u64,
}

impl ItemEdit<'_> {
    /// The pairs as the rules for stacks. They have a mistake if the pairs do.
    pub fn rules(&self) -> Rules {
        let pair = |(old, new): &(Name, Name)| {
            (old.clone(), if *new == "" { DELETED.into() } else { new.clone() })
        };
        Rules::new().worker(Worker::simple_replacer(REPLACE_WORKER, self.pairs.iter().map(pair)))
    }

    /// Looks for slips before any work, and returns the rules for stacks as they are in the game.
    fn check(
        &self,
        world: &dyn SavedWorld,
        job: &Job,
        warnings: &mut Vec<Warning>,
    ) -> Result<Rules, JobError> {
        let (emptied, renamed): (Vec<_>, Vec<_>) = self.pairs.iter().partition(|pair| pair.1 == "");
        renamed.iter().try_for_each(|(old, new)| job.game.check_target(old, new))?;
        // A variable that the shell does not have gives such a pair too.
        let emptied = emptied.iter().take(Listed::SHOWN);
        job.warn_all(warnings, emptied.map(|(old, _)| Warning::EmptyTarget(old.into())))?;
        let rules = &self.rules();
        let edit = Edit { rules, seed: 0, ignore_labels: false };
        if edit.needs_defs(job) {
            job.check_game(world, warnings)?;
        }
        Ok(edit.for_game(&job.game, job)?.into_owned())
    }

    /// A node that is its own target is kept out of wider patterns.
    fn node_worker(&self, groups: &Rules) -> Option<CompiledWorker> {
        if self.spare_nodes || self.pairs.iter().all(|(_, new)| *new == "") {
            return None;
        }
        let pair =
            |(old, new): &(Name, Name)| (old.clone(), if *new == "" { old } else { new }.clone());
        let worker = Worker::simple_replacer(REPLACE_WORKER, self.pairs.iter().map(pair));
        let worker = self.param2.into_iter().fold(worker, Worker::set_param2);
        Some(CompiledWorker::new(&worker.clear_metadata(self.clear_metadata), groups))
    }
}

/// Edits the stacks in the job's area and then the nodes, all or nothing.
pub fn replace_items(
    world: &dyn SavedWorld,
    job: &Job,
    edit: ItemEdit<'_>,
    destination: &Destination,
) -> Result<Replaced, JobError> {
    LuantiWorld::of(world, "replace --items")?;
    check_players(edit.players, job)?;
    let job = &job.for_world(world)?;
    let mut notes = Notes::default();
    let rules = edit.check(world, job, &mut notes.warnings)?;
    let containers = Selection::of(edit.containers);
    let replacing = Replacing {
        job,
        edit,
        stacks: CompiledWorker::new(&rules.workers()[0], &rules),
        nodes: edit.node_worker(&rules),
        names: NameTable::default(),
        containers: Named::select(world, job, Kind::Node, containers, &mut notes.warnings)?,
        totals: Mutex::default(),
    };
    let mut report = EditReport::default();
    in_transaction(
        "replace --items",
        world,
        job,
        destination,
        &mut notes,
        |transaction, notes| {
            if edit.players {
                transaction.change_players(world, |players| replacing.players(players))?;
            }
            let blocks =
                edit_blocks(transaction, job, notes, |pos, block| replacing.block(pos, block))?;
            if let Some(worker) = edit.node_worker(&rules) {
                // The first pass met the items too, so only it can tell that a source matched nothing.
                let _unmatched =
                    run_workers(transaction, job, slice::from_ref(&worker), 0, &mut report)?;
                report.note_relit([worker.spec()].into_iter(), job.relight);
                notes.merge(std::mem::take(&mut report.notes));
            }
            report.blocks = blocks;
            Ok(())
        },
    )?;

    let Replacing { stacks, names, containers, totals, .. } = replacing;
    let totals = totals.into_inner();
    let aliases = job.game.missed_aliases(stacks.met(&names), |item| stacks.has_source_for(item));
    job.warn_all(&mut notes.warnings, totals.warnings.into_iter().chain(aliases))?;
    notes.warnings.extend(Warning::unmatched(stacks.unmatched(&names), "name"));
    notes.warnings.extend(containers.unmatched("node"));
    notes.warnings.extend(
        totals
            .still_placed
            .into_iter()
            .map(|node| Warning::StillPlaced((&census::name_of(&names, node)).into())),
    );
    report.blocks_changed += totals.blocks_with_only_stacks_changed;
    report.notes = notes;
    Ok(Replaced {
        edit: report,
        stacks_changed: totals.changed,
        stacks_deleted: totals.deleted,
        players_changed: totals.players,
    })
}

struct Replacing<'a> {
    job: &'a Job,
    edit: ItemEdit<'a>,
    stacks: CompiledWorker,
    /// Only asked what the second pass will do.
    nodes: Option<CompiledWorker>,
    names: NameTable,
    containers: Named,
    totals: Mutex<Totals>,
}

#[derive(Default)]
struct Totals {
    changed: u64,
    deleted: u64,
    players: u64,
    blocks_with_only_stacks_changed: u64,
    still_placed: BTreeSet<NodeId>,
    warnings: Vec<Warning>,
}

impl Replacing<'_> {
    fn block(&self, pos: MapblockPos, old: &Mapblock) -> Result<Option<Mapblock>, JobError> {
        if !self.edit.spare_nodes {
            self.meet_nodes(old)?;
        }
        if old.metadata.is_empty() && !old.has_objects() {
            return Ok(None);
        }
        let (mut block, mut changed, mut deleted) = (old.clone(), 0, 0);
        let mut edit = |old: &ItemStack| {
            let new = self.stack(old)?;
            deleted += u64::from(new.is_none());
            changed += u64::from(new.as_ref().is_some_and(|new| new != old));
            Ok::<_, JobError>(new)
        };
        for entry in &mut block.metadata {
            if self.containers.has_cell(self.job.area, pos, old, entry.cell)? {
                entry.edit_stacks(old.metadata_version, &mut edit)?;
            }
        }
        if self.containers.is_everything() && old.has_objects() {
            let mut kept = Vec::new();
            for mut object in old.read_objects() {
                let stack = object.stack().filter(|_| self.job.area.contains(object.cell()));
                match stack.as_ref().map(&mut edit).transpose()? {
                    Some(None) => continue,
                    Some(Some(new)) if Some(&new) != stack.as_ref() => object.set_stack(&new),
                    _ => {}
                }
                kept.push(object);
            }
            block.write_objects(&kept).map_err(|_| UpkeepError::Overfull(pos, "dropped items"))?;
        }
        if changed + deleted == 0 {
            return Ok(None);
        }
        let only_stacks = !self.nodes_will_change(pos, old)?;
        let mut totals = self.totals.lock();
        totals.changed += changed;
        totals.deleted += deleted;
        totals.blocks_with_only_stacks_changed += u64::from(only_stacks);
        Ok(Some(block))
    }

    fn players(&self, players: &dyn Players) -> Result<Vec<SlotChange>, JobError> {
        let mut changes = Vec::new();
        players.read(&mut |slot, bytes| {
            self.job.check_cancel()?;
            let Some(old) = ItemStack::parse(bytes) else { return Ok(()) };
            let new = self.stack(&old)?;
            if new.as_ref() != Some(&old) {
                let new = new.map(|stack| stack.to_bytes()).unwrap_or_default();
                changes.push(SlotChange { slot, old: bytes.to_vec(), new });
            }
            Ok(())
        })?;
        let deleted = changes.iter().filter(|change| change.new.is_empty()).count() as u64;
        let mut totals = self.totals.lock();
        totals.deleted += deleted;
        totals.changed += changes.len() as u64 - deleted;
        totals.players = BTreeSet::from_iter(changes.iter().map(|it| &it.slot.player)).len() as u64;
        Ok(changes)
    }

    /// What a stack becomes, if anything.
    fn stack(&self, old: &ItemStack) -> Result<Option<ItemStack>, JobError> {
        let (item, mut new) = (self.names.register(old.name())?, old.clone());
        if self.stacks.matches(item, &self.names)? {
            let target = self.stacks.renamed(item, &self.names)?;
            let name = census::name_of(&self.names, target);
            if name == DELETED {
                return Ok(None);
            }
            if target == NodeId::AIR && item != target {
                self.job.warn(&mut self.totals.lock().warnings, Warning::AirDeletesStacks)?;
                return Ok(None);
            }
            new.rename(name.as_bytes());
            if self.edit.clear_item_metadata {
                new.clear_metadata();
            }
        }
        Ok(Some(new))
    }

    /// A source that matches only nodes is no typo, and one that deletes stacks leaves them placed.
    fn meet_nodes(&self, block: &Mapblock) -> Result<(), JobError> {
        for used in census::used(self.job.simd, &block.cube, &self.names)? {
            let target = self.stacks.renamed(used.node, &self.names)?;
            if target != used.node && self.names.id(DELETED) == Some(target) {
                self.totals.lock().still_placed.insert(used.node);
            }
        }
        Ok(())
    }

    /// So that a block which both passes change counts once.
    fn nodes_will_change(&self, pos: MapblockPos, block: &Mapblock) -> Result<bool, JobError> {
        let (Some(worker), cells) = (&self.nodes, &block.cube.cells) else { return Ok(false) };
        for used in census::used(self.job.simd, &block.cube, &self.names)? {
            let is_renamed = worker.renamed(used.node, &self.names)? != used.node;
            let changes = |cell: usize| {
                cells.ids[cell] == used.local
                    && (is_renamed || self.edit.param2.is_some_and(|new| new != cells.param2[cell]))
                    && self.job.area.contains(pos.cell(cell))
            };
            if worker.matches(used.node, &self.names)? && (0..MapblockPos::CELLS).any(changes) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
