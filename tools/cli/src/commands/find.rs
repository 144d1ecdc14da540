//! `find`, whose results are printed as they come, even as JSON: there can be billions.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;

use serde_json::json;
use voxherd::{CellPos, Name};
use voxherd_convert::{Job, WorldPath};

use crate::console::{Console, FEW_DAMAGED, add_notes};
use crate::error::{CliError, Status};

pub(super) fn find(
    world: &Path,
    names: &[Name],
    limit: Option<u64>,
    job: &Job,
    console: &Console,
) -> Result<Status, CliError> {
    let world = WorldPath::recognise(world)?;
    let on_terminal = io::stdout().is_terminal();
    let (mut out, mut count) = (BufWriter::new(io::stdout()), 0u64);
    // Hits come in runs of one name.
    let mut last: Option<(Name, String)> = None;
    if console.json {
        write!(out, "{{\"found\":[")?;
    }
    let result = voxherd_convert::find(&world, job, names, limit, |CellPos { x, y, z }, name| {
        let spell =
            || if console.json { json!(name.to_text()).to_string() } else { name.to_string() };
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
    if console.json {
        let mut rest = json!({ "count": count });
        match &result {
            Ok(notes) => add_notes(&mut rest, notes),
            Err(error) => rest["error"] = error.to_string().into(),
        }
        writeln!(out, "],{}", &rest.to_string()[1..])?;
    }
    out.flush()?;
    Ok(console.show_notes(&result.map_err(CliError::Reported)?, FEW_DAMAGED))
}
