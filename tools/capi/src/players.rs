//! Players, pins and their chat commands.

use std::mem::MaybeUninit;

use voxherd::{Command, PinId, PlayerId};

use crate::engine::{VoxherdEngine, with};
use crate::pointers::{VoxherdString, required};
use crate::status::{Failure, VoxherdStatus, found, guard};
use crate::types::{VoxherdBox, VoxherdBytes, VoxherdChunk, VoxherdTier, tier_from_c, tier_to_c};

/// Says where a player is, from the next tick on. The first call for an id is that player joining.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_move_player(
    engine: Option<&mut VoxherdEngine>,
    player: u64,
    x: f64,
    y: f64,
    z: f64,
) -> VoxherdStatus {
    with(engine, |handle| Ok(handle.engine.move_player(PlayerId(player), [x, y, z])?))
}

/// Says that a player has left, or returns `VOXHERD_NONE`.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_remove_player(
    engine: Option<&mut VoxherdEngine>,
    player: u64,
) -> VoxherdStatus {
    with(engine, |handle| found(handle.engine.remove_player(PlayerId(player))))
}

/// Keeps the chunks that a box touches at a tier, with no player near, from the next tick on.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_pin(
    engine: Option<&mut VoxherdEngine>,
    cells: VoxherdBox,
    tier: VoxherdTier,
    pin: Option<&mut MaybeUninit<u64>>,
) -> VoxherdStatus {
    with(engine, |handle| {
        let out = required(pin, "pin")?;
        out.write(handle.engine.pin(cells.checked()?, tier_from_c(tier)?)?.0);
        Ok(())
    })
}

/// Takes a pin away, or returns `VOXHERD_NONE`.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_unpin(engine: Option<&mut VoxherdEngine>, pin: u64) -> VoxherdStatus {
    with(engine, |handle| found(handle.engine.unpin(PinId(pin))))
}

/// A chunk's tier as of the last tick, whether the chunk exists or not.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_chunk_tier(
    engine: Option<&mut VoxherdEngine>,
    chunk: VoxherdChunk,
    tier: Option<&mut MaybeUninit<VoxherdTier>>,
) -> VoxherdStatus {
    with(engine, |handle| {
        required(tier, "tier")?.write(tier_to_c(handle.engine.chunk_tier(chunk.into())));
        Ok(())
    })
}

/// Sets `*needs_admin` to 1 if only admins should run a chat line, else to 0; or returns
/// `VOXHERD_NONE` if the line is no command of voxherd's.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_command_needs_admin(
    line: VoxherdString,
    needs_admin: Option<&mut MaybeUninit<u32>>,
) -> VoxherdStatus {
    guard(|| {
        let out = required(needs_admin, "needs_admin")?;
        out.write(Command::of(line.get("line")?).ok_or(Failure::None)?.needs_admin.into());
        Ok(())
    })
}

/// Runs a chat line for a caller at a position, admin or not, and gives the text to show; or
/// returns `VOXHERD_NONE` if the line is no command of voxherd's.
#[unsafe(no_mangle)]
pub extern "C" fn voxherd_command(
    engine: Option<&mut VoxherdEngine>,
    line: VoxherdString,
    x: f64,
    y: f64,
    z: f64,
    reply: Option<&mut MaybeUninit<VoxherdBytes>>,
) -> VoxherdStatus {
    with(engine, |handle| {
        let out = required(reply, "reply")?;
        let reply = handle.engine.command(line.get("line")?, [x, y, z]).ok_or(Failure::None)?;
        out.write(handle.lend(reply));
        Ok(())
    })
}
