//! `info`.

use std::path::Path;

use indicatif::HumanBytes;
use serde_json::json;
use voxherd_jobs::Info;
use voxherd_worlds::Job;
use voxherd_worlds::database::Layout;

use super::undo;
use crate::console::{Console, FEW_DAMAGED, grouped, position};
use crate::error::{CliError, Status};
use crate::formats::recognise;
use crate::json::{game_time, set_some};

pub(super) fn info(path: &Path, job: &Job, console: &Console) -> Result<Status, CliError> {
    let world = recognise(path)?;
    let Info { description, blocks, bounds, records, notes } = voxherd_jobs::info(&*world, job)?;
    let format = world.format().name();
    let seed = world.seed();
    let table = description.table.map(|table| if table == Layout::Pos { "pos" } else { "xyz" });
    let time = description.game_millis.map(game_time);
    for (title, value) in [
        ("Kind", Some(format.to_owned())),
        ("Game", description.game.clone()),
        ("Generator", description.generator.clone()),
        ("Seed", seed.clone()),
        ("Database", description.backend.map(str::to_owned)),
        ("Table", table.map(str::to_owned)),
        ("Size", Some(HumanBytes(description.bytes).to_string())),
        ("Blocks", blocks.map(grouped)),
        ("Bounds", bounds.map(|cells| [cells.min(), cells.max()].map(position).join(":"))),
        ("Chunk size", description.chunk_size.map(|[x, y, z]| format!("{x} x {y} x {z} blocks"))),
        ("Game time", time.as_ref().map(|seconds| format!("{seconds} s"))),
        ("Undo", records.as_deref().filter(|records| !records.is_empty()).map(undo::amount)),
    ] {
        value.map_or(Ok(()), |value| console.result(format_args!("{title:<12}{value}")))?;
    }

    let mut fields = json!({ "format": format, "size_bytes": description.bytes });
    set_some(&mut fields, "game", description.game);
    set_some(&mut fields, "generator", description.generator);
    set_some(&mut fields, "seed", seed);
    set_some(&mut fields, "backend", description.backend);
    set_some(&mut fields, "table", table);
    set_some(&mut fields, "blocks", blocks);
    set_some(&mut fields, "min_cell", bounds.map(|cells| cells.min().to_array()));
    set_some(&mut fields, "max_cell", bounds.map(|cells| cells.max().to_array()));
    set_some(&mut fields, "chunk_size", description.chunk_size);
    set_some(&mut fields, "game_time", time);
    set_some(&mut fields, "undo_bytes", records.as_deref().map(undo::bytes));
    Ok(console.answer(fields, &notes, FEW_DAMAGED)?)
}
