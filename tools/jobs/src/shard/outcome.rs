//! How the reports of all shards become that of the whole job.

use std::sync::Arc;

use voxherd::tools::Spellings;
use voxherd_worlds::game::Game;
use voxherd_worlds::seam::{Converted, Outcome};
use voxherd_worlds::{EditReport, MinecraftWarning, Notes, Text, Warning};

/// Adds the outcome of the next shard.
pub(super) fn add(sum: &mut Outcome, next: Outcome) {
    let done = &mut sum.done;
    let more = next.done;
    done.blocks += more.blocks;
    done.sections += more.sections;
    done.edit.as_mut().zip(more.edit).into_iter().for_each(|(sum, more)| add_edit(sum, more));
    done.losses.as_mut().zip(more.losses).into_iter().for_each(|(sum, more)| sum.merge(more));
    let Notes { damaged, damaged_count, warnings } = more.notes;
    done.notes.damaged_count += damaged_count.saturating_sub(damaged.len() as u64);
    done.notes.add_damaged(damaged);
    done.notes.damaged.sort();
    for warning in warnings {
        add_warning(&mut done.notes.warnings, warning);
    }
    let both = |own: &Warning| next.unmatched.iter().find_map(|other| in_both(own, other));
    sum.unmatched = sum.unmatched.iter().filter_map(both).collect();
}

/// The report of the job, from the sum over its shards.
pub(super) fn conclude(sum: Outcome) -> Converted {
    let mut done = sum.done;
    if let Some(edit) = &mut done.edit {
        let mut workers = edit.workers.iter().zip(sum.relighting);
        edit.light_is_old &= workers.any(|(ran, relit)| ran.1 > 0 && !relit);
        let game = if sum.has_all_nodes {
            Game::Written(Arc::default())
        } else {
            Game::BuiltIn { other_game: None }
        };
        done.notes.warnings.extend(game.warn_of_undefined(&edit.undefined));
        let absent = sum.filled.and_then(|cells| edit.absent_in(cells, &done.notes));
        done.notes.warnings.extend(absent);
    }
    done.notes.warnings.extend(sum.unmatched);
    done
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

fn add_warning(sum: &mut Vec<Warning>, more: Warning) {
    for own in sum.iter_mut() {
        if own.absorb(&more) {
            return;
        }
    }
    sum.push(more);
}

/// What two shards together say, if both warnings are of one name that was never met.
fn in_both(own: &Warning, other: &Warning) -> Option<Warning> {
    use MinecraftWarning::UnusedMapping;
    match (own, other) {
        (Warning::Unmatched(own), Warning::Unmatched(other))
            if (&own.worker, &own.source) == (&other.worker, &other.source) =>
        {
            let nearest = nearer(&own.source, [&own.nearest, &other.nearest]);
            Some(Warning::Unmatched(voxherd_worlds::Unmatched { nearest, ..own.clone() }))
        }
        (
            Warning::Minecraft(UnusedMapping { block, nearest }),
            Warning::Minecraft(UnusedMapping { block: same, nearest: other }),
        ) if block == same => {
            let nearest = nearer(block, [nearest, other]);
            Some(UnusedMapping { block: block.clone(), nearest }.into())
        }
        _ => (own == other).then(|| own.clone()),
    }
}

/// The better of two hints. Only some shards may have met the name that was meant.
fn nearer(name: &Text, hints: [&Option<Text>; 2]) -> Option<Text> {
    let hints = Spellings::new(hints.into_iter().flatten().map(Text::as_str));
    hints.least_far(name.as_str()).map(Text::from)
}
