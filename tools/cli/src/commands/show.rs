//! `show`.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use voxherd::{CellPos, Name};
use voxherd_jobs::Shown;
use voxherd_worlds::Job;
use voxherd_worlds::extras::{CellField, CellTimer, FilledSlot, Stack};

use crate::args::ShowArgs;
use crate::console::{Console, FEW_DAMAGED, position, slot};
use crate::error::{CliError, Status};
use crate::formats::recognise;
use crate::json::{by_name, set_some};

pub(super) fn show(args: &ShowArgs, job: &Job, console: &Console) -> Result<Status, CliError> {
    let (shown, notes) = voxherd_jobs::show(&*recognise(&args.world)?, job, args.cell)?;
    lines(args.cell, &shown).iter().try_for_each(|line| console.result(line))?;
    Ok(console.answer(fields(args.cell, &shown), &notes, FEW_DAMAGED)?)
}

fn lines(cell: CellPos, shown: &Shown) -> Vec<String> {
    let cell = position(cell);
    let mut lines = vec![match &shown.node {
        Some(node) if shown.is_stored => format!(
            "{cell} {node}, param2 {}, light {} by day and {} by night",
            shown.param2,
            shown.light & 15,
            shown.light >> 4,
        ),
        Some(node) => format!("{cell} {node}: nothing is stored here"),
        None => format!("{cell} cannot be read"),
    }];
    for CellField { key, value, is_private } in &shown.data.metadata.fields {
        lines.push(format!("  {key} = {value:?}{}", if *is_private { " (private)" } else { "" }));
    }
    for FilledSlot { list, index, stack } in &shown.data.metadata.slots {
        lines.push(format!("  {}: {}", slot(list, *index), describe(stack)));
    }
    if let Some(timer) = shown.data.timer {
        let [timeout, elapsed] = seconds(timer);
        lines.push(format!("  timer: {elapsed} s of {timeout} s have passed"));
    }
    for entity in &shown.entities {
        lines.push(match &entity.stack {
            Some(stack) => format!("  dropped: {}", describe(stack)),
            None => format!("  object: {}", entity.name),
        });
    }
    lines
}

fn describe(Stack { name, count, wear, metadata }: &Stack) -> String {
    let wear = if *wear == 0 { String::new() } else { format!(", wear {wear}") };
    let metadata = if *metadata == "" { String::new() } else { format!(", metadata {metadata}") };
    format!("{name} {count}{wear}{metadata}")
}

fn seconds(timer: CellTimer) -> [f64; 2] {
    [timer.timeout, timer.elapsed].map(|millis| f64::from(millis) / 1000.0)
}

fn fields(cell: CellPos, shown: &Shown) -> Value {
    let field = |it: &CellField| json!({ "name": it.key.to_text(), "value": it.value.to_text(), "private": it.is_private });
    let slot = |FilledSlot { list, index, stack }: &FilledSlot| {
        json!({
            "list": list.to_text(),
            "slot": u64::from(*index) + 1,
            "name": stack.name.to_text(),
            "count": stack.count,
            "wear": stack.wear,
            "value": stack.metadata.to_text(),
        })
    };
    let mut objects = BTreeMap::<Name, u64>::new();
    shown.entities.iter().for_each(|entity| *objects.entry(entity.name.clone()).or_default() += 1);
    let mut fields = json!({
        "cell": cell.to_array(),
        "stored": shown.is_stored,
        "param2": shown.param2,
        "day_light": shown.light & 15,
        "night_light": shown.light >> 4,
        "fields": Value::from_iter(shown.data.metadata.fields.iter().map(field)),
        "inventory": Value::from_iter(shown.data.metadata.slots.iter().map(slot)),
        "objects": by_name(&objects),
    });
    set_some(&mut fields, "name", shown.node.as_ref().map(Name::to_text));
    let timer = |[timeout, elapsed]: [f64; 2]| json!({ "timeout": timeout, "elapsed": elapsed });
    set_some(&mut fields, "timer", shown.data.timer.map(seconds).map(timer));
    fields
}
