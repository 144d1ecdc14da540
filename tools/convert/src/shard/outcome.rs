//! What a shard has to report, and how the reports of all become that of the whole job.

use std::sync::Arc;

use voxherd::CellPos;
use voxherd::exec::nearest;

use crate::game::Game;
use crate::{Converted, EditReport, Notes};

/// The hint for a mapping's entry whose block was met, in another state.
const OTHER_PROPERTIES: &str = " with those properties";

/// A report from which the conclusions that need the whole world are not drawn yet.
#[derive(Default)]
pub(crate) struct Outcome {
    /// Its `light_is_old` says only whether a cell holds another node.
    pub(crate) done: Converted,
    /// Warnings that something was never met, which are true only if every shard has them.
    pub(crate) unmatched: Vec<String>,
    /// For each worker, whether its changes are relit.
    pub(crate) relighting: Vec<bool>,
    /// Whether the node definitions came from a file.
    pub(crate) has_all_nodes: bool,
    /// The game and the spawn point of a new world. The first shard finds them.
    pub(crate) folder: Option<(String, Option<CellPos>)>,
}

impl Outcome {
    /// Adds the outcome of the next shard.
    pub(super) fn add(&mut self, next: Outcome) {
        let (done, more) = (&mut self.done, next.done);
        done.blocks += more.blocks;
        done.sections += more.sections;
        done.edit.as_mut().zip(more.edit).into_iter().for_each(|(sum, more)| add_edit(sum, more));
        done.losses.as_mut().zip(more.losses).into_iter().for_each(|(sum, more)| sum.merge(more));
        let Notes { damaged, damaged_count, warnings } = more.notes;
        done.notes.damaged_count += damaged_count.saturating_sub(damaged.len() as u64);
        done.notes.add_damaged(damaged);
        done.notes.merge(Notes { warnings, ..Notes::default() });
        self.unmatched.retain_mut(|own| {
            let same = next.unmatched.iter().find(|other| subject(other) == subject(own));
            if let Some(other) = same.filter(|other| has_better_hint(other, own)) {
                own.clone_from(other);
            }
            same.is_some()
        });
    }

    /// The report of the job, once this is the sum over its shards.
    pub(super) fn conclude(self) -> Converted {
        let mut done = self.done;
        if let Some(edit) = &mut done.edit {
            let mut workers = edit.workers.iter().zip(self.relighting);
            edit.light_is_old &= workers.any(|(ran, relit)| ran.1 > 0 && !relit);
            let game = match self.has_all_nodes {
                true => Game::Written(Arc::default()),
                false => Game::BuiltIn { other_game: None },
            };
            done.notes.warnings.extend(game.warn_of_undefined(&edit.undefined));
        }
        done.notes.warnings.extend(self.unmatched);
        done
    }
}

fn add_edit(sum: &mut EditReport, more: EditReport) {
    sum.blocks += more.blocks;
    sum.blocks_changed += more.blocks_changed;
    sum.workers.iter_mut().zip(more.workers).for_each(|(sum, more)| sum.1 += more.1);
    sum.cells_with_old_metadata += more.cells_with_old_metadata;
    sum.light_is_old |= more.light_is_old;
    sum.cells_relit = sum.cells_relit.zip(more.cells_relit).map(|(sum, more)| sum + more);
    sum.undefined.extend(more.undefined);
}

/// A warning without its hint, which depends on what else was met.
fn subject(warning: &str) -> &str {
    let hinted = warning.split_once("; the nearest").map_or(warning, |parts| parts.0);
    hinted.trim_end_matches(OTHER_PROPERTIES)
}

/// Of two warnings with one subject. Only some shards may have met the name that was meant.
fn has_better_hint(warning: &str, than: &str) -> bool {
    fn last_name(text: &str) -> &str {
        text.rsplit('"').nth(1).unwrap_or_default()
    }
    let rank = |text: &str| (text.ends_with(OTHER_PROPERTIES), text != subject(text));
    let hints = [than, warning].map(|text| last_name(text).to_owned());
    let is_nearer = || nearest(last_name(subject(than)), &hints).is_some_and(|it| *it != hints[0]);
    rank(warning) > rank(than) || rank(warning) == rank(than) && is_nearer()
}
