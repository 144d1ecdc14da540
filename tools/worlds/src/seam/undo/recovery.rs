//! Finishes or takes back a job that was killed while it committed.

use std::collections::BTreeMap;

use super::intent::{Intent, Step};
use super::{Evidence, History};
use crate::error::Context;
use crate::platform::remove_if_there;
use crate::seam::{Players, SavedWorld, SlotChange};
use crate::{JobError, UndoWarning};

/// For a world that is open to write. Returns what the user should know.
pub(super) fn settle<T: Evidence + ?Sized>(
    world: &dyn SavedWorld,
    opened: &T,
    history: &History,
) -> Result<Option<UndoWarning>, JobError> {
    let Some(intent) = Intent::read(history)? else {
        let _ = remove_if_there(&history.partial());
        let _ = remove_if_there(&history.intent().with_extension("new"));
        return Ok(None);
    };
    let players = (!intent.players.is_empty()).then(|| world.players(None)).transpose()?;
    let has_happened = match (intent.step, &players) {
        (Step::Keep(number), _) if history.record(number).exists() => true,
        (Step::Drop(number), _) if !history.has(number) => true,
        // If a server has saved over every probe, the record stays: it takes back only what is there.
        (step, _) if !intent.probes.is_empty() => {
            opened.has_changes(&intent.probes)?.unwrap_or(matches!(step, Step::Keep(_)))
        }
        (_, Some(players)) => have_all(&**players, &intent.players)?,
        (_, None) => true,
    };
    if has_happened {
        intent.finish(history).context("write in", history.folder())?;
        return Ok(None);
    }
    intent.abandon(history, players.as_deref())?;
    Ok(players.map(|_| UndoWarning::KilledJobTakenBack))
}

fn have_all(players: &dyn Players, changes: &[SlotChange]) -> Result<bool, JobError> {
    let mut missing = BTreeMap::from_iter(changes.iter().map(|change| (&change.slot, &change.new)));
    players.read(&mut |slot, bytes| {
        if missing.get(&slot).is_some_and(|new| *new == bytes) {
            missing.remove(&slot);
        }
        Ok(())
    })?;
    Ok(missing.is_empty())
}
