//! `convert`.

use std::time::Instant;

use serde_json::json;
use voxherd_convert::{Conversion, Edit, Job, Kind, WorldPath};

use super::edit::{load_rules, mention_leftovers, summarise};
use super::migrate;
use crate::args::{ConvertArgs, To};
use crate::console::{Console, FEW_DAMAGED, counted};
use crate::error::{CliError, Status};

pub(super) fn convert(
    args: &ConvertArgs,
    job: &Job,
    console: &Console,
) -> Result<Status, CliError> {
    let options = &args.options;
    if args.rules.is_none()
        && (!options.set.is_empty() || options.seed != 0 || options.ignore_labels)
    {
        return Err(CliError::Usage("--set, --seed and --ignore-labels need --rules".into()));
    }
    let rules = args.rules.as_deref().map(|path| load_rules(path, &options.set)).transpose()?;
    let edit = |rules| Edit { rules, seed: options.seed, ignore_labels: options.ignore_labels };
    let (to, name) = match args.to {
        To::Store => (Kind::Store, "store"),
        To::Luanti => (Kind::Luanti, "luanti"),
        To::Lvl => (Kind::Lvl, "lvl"),
    };
    let map = migrate::format(&args.map)?;
    let conversion = Conversion {
        to,
        edit: rules.as_ref().map(edit),
        nodes: args.nodes.as_deref(),
        tile: args.tile,
        map: map.as_ref(),
    };
    let start = Instant::now();
    let done = voxherd_convert::convert(
        &WorldPath::recognise(&args.source)?,
        &args.output,
        job,
        conversion,
    )?;
    let time = start.elapsed();

    let mut fields = json!({});
    if let Some(report) = &done.edit {
        fields = summarise(report, "Changed", time, job, console);
        mention_leftovers(report, console);
    }
    console.summary(format_args!(
        "Wrote {}: {}, {} ({:.2} s).",
        args.output.display(),
        counted(done.blocks, "block"),
        counted(done.labels, "label"),
        time.as_secs_f64(),
    ));
    done.migrated.iter().for_each(|rows| migrate::summarise(rows, &mut fields, console));
    fields["to"] = name.into();
    fields["blocks"] = done.blocks.into();
    fields["labels"] = done.labels.into();
    fields["seconds"] = time.as_secs_f64().into();
    Ok(console.finish(fields, &done.notes, FEW_DAMAGED))
}
