//! The first look at a window: every record is decoded and checked, and a few facts of it are kept.

use std::mem;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use parking_lot::RwLock;
use rayon::prelude::*;
use voxherd::tools::{BlockSky, Executor, Outlook};
use voxherd::{CellBox, NodeId};
use voxherd_storage::MapblockPos;
use voxherd_worlds::leaves::Survey;
use voxherd_worlds::memo::{Memo, SMALL_EXTRAS};
use voxherd_worlds::seam::{Decoded, Record, Shape, Unreadable};
use voxherd_worlds::{Cube, Damaged, JobError};

use super::Editing;
use super::light::Lit;
use super::plan::Window;

/// The summaries that a job remembers, in each of two generations.
const MAX_REMEMBERED: usize = 1 << 16;

/// A column would be decoded again for each of its cubes, so nearly every one is held.
const HELD_COLUMN_EXTRAS: usize = 2 << 20;

/// What is known of a cube without its cells.
pub(super) struct Summary {
    /// In mapblocks above its record's position.
    height: i32,
    nodes: Vec<NodeId>,
    brightest: u8,
    pub(super) sky: BlockSky,
}

/// A decoded record. Equal small ones share one.
pub(super) struct Opened {
    pub(super) decoded: Box<dyn Decoded>,
    /// For each cube.
    pub(super) surveys: Vec<Survey>,
    summaries: Arc<[Summary]>,
    lit: OnceLock<Arc<[Lit]>>,
}

/// A sound record of a window.
pub(super) struct Slot {
    pub(super) record: Record,
    pub(super) summaries: Arc<[Summary]>,
    /// It is held if it is small and likely to be needed, and else decoded again when it is.
    pub(super) held: Option<Arc<Opened>>,
    lit: OnceLock<Arc<[Lit]>>,
}

/// One cube of a window.
#[derive(Clone, Copy)]
pub(super) struct Block {
    pub(super) pos: MapblockPos,
    pub(super) slot: usize,
    pub(super) cube: usize,
}

/// A window with its margin. A damaged record is left out, so to its neighbours it is not stored.
pub(super) struct Surveyed {
    pub(super) window: Window,
    pub(super) slots: Vec<Slot>,
    pub(super) blocks: Vec<Block>,
    index: HashMap<MapblockPos, usize>,
    /// Those that are the window's own, and in the job's area.
    pub(super) damaged: Vec<Damaged>,
}

/// What windows learn from those before them.
pub(super) struct Surveyor<'a> {
    editing: &'a Editing<'a>,
    equal: Memo<Result<Arc<Opened>, Unreadable>>,
    /// The newer and the older generation. Light's margin is as large as a window, and this spares
    /// decoding it for each window that it borders.
    by_position: RwLock<[HashMap<MapblockPos, Arc<[Summary]>>; 2]>,
}

impl Summary {
    pub(super) fn outlook(&self) -> Outlook<'_> {
        Outlook { nodes: Some(&self.nodes), brightest: self.brightest }
    }

    pub(super) fn nodes(&self) -> &[NodeId] {
        &self.nodes
    }
}

impl Surveyed {
    /// The place of a cube among the blocks.
    pub(super) fn find(&self, pos: MapblockPos) -> Option<usize> {
        self.index.get(&pos).copied()
    }

    pub(super) fn summary(&self, block: Block) -> &Summary {
        &self.slots[block.slot].summaries[block.cube]
    }

    /// Whether these cells are among those that the window can change.
    pub(super) fn is_wanted(&self, cells: CellBox) -> bool {
        self.window.wanted.intersection(cells).is_some()
    }
}

impl<'a> Surveyor<'a> {
    pub(super) fn new(editing: &'a Editing<'a>) -> Surveyor<'a> {
        Surveyor { editing, equal: Memo::default(), by_position: RwLock::default() }
    }

    pub(super) fn survey(
        &self,
        window: Window,
        records: Vec<Record>,
    ) -> Result<Surveyed, JobError> {
        let known = self.recall(&records);
        let look = |(record, known)| self.look(record, known);
        let looks: Vec<_> =
            records.into_par_iter().zip(known).map(look).collect::<Result<_, _>>()?;
        let mut surveyed = Surveyed {
            window,
            slots: Vec::with_capacity(looks.len()),
            blocks: Vec::with_capacity(looks.len()),
            index: HashMap::default(),
            damaged: Vec::new(),
        };
        for look in looks {
            match look {
                Ok(slot) => surveyed.slots.push(slot),
                Err(damaged) => surveyed.damaged.push(damaged),
            }
        }
        surveyed.damaged.retain(|damaged| {
            let cells = self.editing.facts.cells_of(damaged.block);
            window.wanted.intersection(cells).is_some() && self.editing.job.area.touches(cells)
        });
        for (slot, Slot { record, summaries, .. }) in surveyed.slots.iter().enumerate() {
            for (cube, summary) in summaries.iter().enumerate() {
                let pos = MapblockPos { y: record.pos.y + summary.height, ..record.pos };
                surveyed.blocks.push(Block { pos, slot, cube });
            }
        }
        surveyed.index = surveyed.blocks.iter().map(|block| block.pos).zip(0..).collect();
        self.remember(&surveyed.slots);
        Ok(surveyed)
    }

    /// The record of a slot, decoded.
    pub(super) fn open(&self, slot: &Slot) -> Arc<Opened> {
        slot.held.clone().unwrap_or_else(|| match self.decode(&slot.record) {
            Ok(Ok(opened)) => opened,
            _ => unreachable!("the same bytes were decoded when they were surveyed"),
        })
    }

    /// A cube as light sees it, with the nodes that it had before the job.
    pub(super) fn lit<'s>(&self, slot: &'s Slot, cube: usize) -> &'s Lit {
        &slot.lit.get_or_init(|| self.light_of(&self.open(slot)))[cube]
    }

    fn light_of(&self, opened: &Opened) -> Arc<[Lit]> {
        let lit = |(index, cube): (usize, &Cube)| {
            let nodes = opened.surveys[index].nodes();
            let sky = opened.summaries[index].sky;
            Lit::new(&self.editing.exec, nodes, &cube.cells.ids, &cube.cells.light, sky)
        };
        Arc::clone(
            opened.lit.get_or_init(|| opened.decoded.cubes().iter().enumerate().map(lit).collect()),
        )
    }

    fn look(
        &self,
        record: Record,
        known: Option<Arc<[Summary]>>,
    ) -> Result<Result<Slot, Damaged>, JobError> {
        self.editing.job.check_cancel()?;
        let lit = OnceLock::new();
        if let Some(summaries) = known {
            return Ok(Ok(Slot { record, summaries, held: None, lit }));
        }
        let opened = match self.decode(&record)? {
            Ok(opened) => opened,
            Err(error) => return Ok(Err(error.at(record.pos))),
        };
        if self.editing.margin.is_light_alone {
            // Now, while the cells are in the cache.
            lit.get_or_init(|| self.light_of(&opened));
        }
        let summaries = Arc::clone(&opened.summaries);
        let held = Some(opened).filter(|opened| self.is_worth_holding(opened));
        Ok(Ok(Slot { record, summaries, held, lit }))
    }

    fn is_worth_holding(&self, opened: &Opened) -> bool {
        let Editing { exec, workers, facts, .. } = self.editing;
        if facts.shape == Shape::Column {
            return opened.decoded.extra_bytes() <= HELD_COLUMN_EXTRAS;
        }
        let may_change = |summary: &Summary| {
            workers
                .iter()
                .any(|worker| exec.may_select(worker, summary.outlook(), |_| Some(Outlook::ANY)))
        };
        opened.summaries.iter().any(may_change) && opened.decoded.extra_bytes() <= SMALL_EXTRAS
    }

    fn decode(&self, record: &Record) -> Result<Result<Arc<Opened>, Unreadable>, JobError> {
        let compute = || match self.editing.decode(&record.blob) {
            Ok(decoded) => Opened::new(&self.editing.exec, decoded).map(|it| Ok(Arc::new(it))),
            Err(error) => Ok(Err(error)),
        };
        let is_small = |result: &Result<Arc<Opened>, Unreadable>| {
            result.as_ref().is_ok_and(|opened| opened.decoded.extra_bytes() <= SMALL_EXTRAS)
        };
        self.equal.get(record.blob.as_deref().unwrap_or_default(), compute, is_small)
    }

    fn recall(&self, records: &[Record]) -> Vec<Option<Arc<[Summary]>>> {
        let generations = self.by_position.read();
        let recall =
            |record: &Record| generations.iter().find_map(|it| it.get(&record.pos)).cloned();
        records.iter().map(recall).collect()
    }

    fn remember(&self, slots: &[Slot]) {
        let margin = self.editing.margin;
        if !margin.relights || margin.is_light_alone {
            return;
        }
        let [newer, older] = &mut *self.by_position.write();
        if newer.len() >= MAX_REMEMBERED {
            *older = mem::take(newer);
        }
        newer.extend(slots.iter().map(|slot| (slot.record.pos, Arc::clone(&slot.summaries))));
    }
}

impl Opened {
    fn new(exec: &Executor<'_>, decoded: Box<dyn Decoded>) -> Result<Opened, JobError> {
        let survey = |cube| Survey::of(exec.simd, cube, exec.names);
        let surveys: Vec<Survey> = decoded.cubes().iter().map(survey).collect::<Result<_, _>>()?;
        let summary = |(index, survey): (usize, &Survey)| Summary {
            height: decoded.height(index),
            nodes: survey.nodes().iter().map(|&(_, node)| NodeId(node)).collect(),
            brightest: brightest(&decoded.cubes()[index].cells.light),
            sky: decoded.sky(index),
        };
        let summaries = surveys.iter().enumerate().map(summary).collect();
        Ok(Opened { decoded, surveys, summaries, lit: OnceLock::new() })
    }
}

/// The greatest day light + 16 * the greatest night light. It has no branch, so it is vectorised.
fn brightest(light: &[u8; MapblockPos::CELLS]) -> u8 {
    let (day, both) = light
        .iter()
        .fold((0, 0), |(day, both), &byte| (u8::max(day, byte & 15), u8::max(both, byte)));
    both & 0xf0 | day
}
