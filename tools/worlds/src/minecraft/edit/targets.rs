//! Whether the game has the blocks that a job would write. It turns any other into air.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;

use voxherd::Name;
use voxherd::tools::nearest;

use super::parts::LAND;
use super::{EditError, Layout};
use crate::minecraft::anvil::{Outline, Region, RegionPos, full_name, saved_version};
use crate::{Job, JobError, Listed, MinecraftWarning, Warning};

const MAX_NAME_BYTES: usize = 1024;

/// The blocks that a list does not have for a game of this data version, each with a warning.
/// Refuses a target that no block can be.
pub(in crate::minecraft) fn check_targets(
    targets: &[Name],
    version: Option<i32>,
) -> Result<BTreeMap<String, Warning>, EditError> {
    let known = known_blocks(version.unwrap_or(i32::MAX));
    let mut unknown = BTreeMap::new();
    for target in targets {
        let state = String::from_utf8(full_name(target)).ok().filter(|state| is_possible(state));
        let state = state.ok_or_else(|| EditError::NotABlock(target.into()))?;
        let block = crate::split_state(&state).0;
        let own = block.strip_prefix("minecraft:");
        if !own.is_some_and(|name| known.contains(name)) {
            let nearest = own
                .and_then(|name| nearest(name, &known))
                .map(|it| format!("minecraft:{it}").into());
            let warning = MinecraftWarning::UnknownBlock { block: block.into(), nearest };
            unknown.insert(block.to_owned(), warning.into());
        }
    }
    Ok(unknown)
}

/// As [`check_targets`], without the blocks that the dimension has.
pub(super) fn in_world(
    layout: &Layout,
    targets: &[Name],
    job: &Job,
) -> Result<Vec<Warning>, JobError> {
    if targets.is_empty() {
        return Ok(Vec::new());
    }
    let open =
        |(&pos, name): (&RegionPos, &OsString)| Region::open(&layout.folders[LAND].join(name), pos);
    let mut version = layout.world().and_then(saved_version);
    if version.is_none() {
        version =
            layout.names.iter().next().map(open).transpose()?.and_then(|it| newest_version(&it));
    }
    let mut unknown = check_targets(targets, version)?;
    for region in layout.names.iter().map(open) {
        if unknown.is_empty() {
            break;
        }
        job.check_cancel()?;
        let region = region?;
        for pos in region.chunks() {
            let _unless_damaged = region.read(pos, |plain| {
                unknown.retain(|block, _| !has_string(plain, block));
                Ok(())
            })?;
        }
    }
    Ok(unknown.into_values().take(Listed::SHOWN).collect())
}

/// Among a region's first chunks.
fn newest_version(region: &Region) -> Option<i32> {
    let version = |pos| region.read(pos, |plain| Ok(Outline::of(plain)?.version())).ok()?.ok()?;
    region.chunks().take(8).filter_map(version).max()
}

fn has_string(nbt: &[u8], text: &str) -> bool {
    let stored = [&(text.len() as u16).to_be_bytes()[..], text.as_bytes()].concat();
    memchr::memmem::find(nbt, &stored).is_some()
}

fn known_blocks(version: i32) -> BTreeSet<&'static str> {
    let mut known = BTreeSet::new();
    let lines = voxherd_games::minecraft::BLOCKS.lines().filter(|line| !line.starts_with('#'));
    for word in lines.flat_map(str::split_whitespace) {
        let since =
            word.strip_prefix('[').and_then(|it| it.trim_end_matches(']').parse::<i32>().ok());
        match (since, word.strip_prefix('-')) {
            (Some(since), _) if since > version => break,
            (Some(_), _) => {}
            (None, Some(gone)) => drop(known.remove(gone)),
            (None, None) => drop(known.insert(word)),
        }
    }
    known
}

/// `NAMESPACE:NAME`, and perhaps `[KEY=VALUE,...]` with each key once.
fn is_possible(state: &str) -> bool {
    let is_word = |word: &str| {
        !word.is_empty()
            && word.bytes().all(|b| matches!(b, b'a'..=b'z' | b'0'..=b'9') || b"_-./".contains(&b))
    };
    let is_pair =
        |text: &str, sign| text.split_once(sign).is_some_and(|(a, b)| is_word(a) && is_word(b));
    let Some((block, properties)) = state.split_once('[') else {
        return state.len() <= MAX_NAME_BYTES && is_pair(state, ':');
    };
    let pairs = Vec::from_iter(properties.strip_suffix(']').unwrap_or("").split(','));
    let keys = BTreeSet::from_iter(pairs.iter().map(|pair| pair.split('=').next()));
    let are_pairs = keys.len() == pairs.len() && pairs.iter().all(|pair| is_pair(pair, '='));
    state.len() <= MAX_NAME_BYTES && is_pair(block, ':') && are_pairs
}
