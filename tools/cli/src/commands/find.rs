//! `find`, whose results are printed as they come, even as JSON: there can be billions.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;

use serde_json::json;
use voxherd::{CellPos, Name};
use voxherd_worlds::Job;

use crate::console::{Console, FEW_DAMAGED};
use crate::error::{CliError, Status};
use crate::formats::recognise;
use crate::json::{add_notes, failure, json_text};

pub(super) fn find(
    world: &Path,
    names: &[Name],
    limit: Option<u64>,
    job: &Job,
    console: &Console,
) -> Result<Status, CliError> {
    let world = recognise(world)?;
    let on_terminal = io::stdout().is_terminal();
    // A person sees each line as it is found.
    let buffer = if on_terminal { 0 } else { 1 << 16 };
    let (mut out, mut count) = (BufWriter::with_capacity(buffer, io::stdout()), 0u64);
    // Hits come in runs of one name.
    let mut last: Option<(Name, String)> = None;
    if console.json {
        write!(out, "{{\"found\":[")?;
    }
    let result = voxherd_jobs::find(&*world, job, names, limit, |CellPos { x, y, z }, name| {
        let spell =
            || if console.json { json_text(&json!(name.to_text())) } else { name.to_string() };
        let known = last.take().filter(|(known, _)| known == name);
        let (_, spelled) = last.insert(known.unwrap_or_else(|| (name.clone(), spell())));
        count += 1;
        if on_terminal && count == 1 {
            console.clear_progress();
        }
        match console.json {
            true => write!(
                out,
                "{}{{\"cell\":[{x},{y},{z}],\"name\":{spelled}}}",
                if count > 1 { "," } else { "" }
            ),
            false => writeln!(out, "{x},{y},{z} {spelled}"),
        }
    });
    let result = result.map_err(CliError::from);
    if console.json {
        let mut rest = match &result {
            Ok(_) => json!({}),
            Err(error) => failure(error, error.exit_status()),
        };
        rest["found_count"] = count.into();
        result.iter().for_each(|notes| add_notes(&mut rest, notes));
        writeln!(out, "],{}", &json_text(&rest)[1..])?;
    }
    out.flush()?;
    Ok(console.show_notes(&result.map_err(|error| CliError::Reported(error.into()))?, FEW_DAMAGED))
}
