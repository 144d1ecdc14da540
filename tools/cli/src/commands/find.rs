//! `find`, whose results are printed as they come, even as JSON: there can be billions.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Stdout, Write};

use serde_json::{Value, json};
use voxherd::{CellPos, Name};
use voxherd_jobs::{Holder, Kind, Thing};
use voxherd_worlds::Job;

use super::read::key_of;
use crate::args::FindArgs;
use crate::console::{Console, FEW_DAMAGED, position, slot};
use crate::error::{CliError, Status};
use crate::formats::recognise;
use crate::json::{add_notes, by_name, failure, json_text, player_slot};

/// Prints results as lines, or as the entries of a JSON list.
struct Printer<'a> {
    console: &'a Console,
    out: BufWriter<Stdout>,
    count: u64,
    /// The last node's name, and how it is printed. Hits come in runs of one name.
    last: Option<(Name, String)>,
    /// Of items or objects.
    totals: BTreeMap<Name, u64>,
}

pub(super) fn find(args: &FindArgs, job: &Job, console: &Console) -> Result<Status, CliError> {
    let world = recognise(&args.world)?;
    let job = &args.sought.nodes.for_job(job);
    let things = args.sought.things(&args.names);
    let mut printer = Printer::begin(console)?;
    let result = if things.kind == Kind::Node {
        voxherd_jobs::find(&*world, job, things.selection, args.limit, |cell, name| {
            printer.node(cell, name)
        })
    } else {
        let print = |thing| printer.thing(thing, things.kind);
        voxherd_jobs::find_things(&*world, job, things, args.limit, print).map(|(_, notes)| notes)
    };
    let result = result.map_err(CliError::from);
    if console.json {
        let mut rest = match &result {
            Ok(_) if things.kind == Kind::Node => json!({}),
            Ok(_) => json!({ key_of(things.kind): by_name(&printer.totals) }),
            Err(error) => failure(error, error.exit_status()),
        };
        rest["found_count"] = printer.count.into();
        result.iter().for_each(|notes| add_notes(&mut rest, notes));
        writeln!(printer.out, "],{}", &json_text(&rest)[1..])?;
    }
    printer.out.flush()?;
    Ok(console.show_notes(&result.map_err(|error| CliError::Reported(error.into()))?, FEW_DAMAGED))
}

impl Printer<'_> {
    fn begin(console: &Console) -> io::Result<Printer<'_>> {
        // A person sees each line as it is found.
        let buffer = if io::stdout().is_terminal() { 0 } else { 1 << 16 };
        let mut out = BufWriter::with_capacity(buffer, io::stdout());
        if console.json {
            write!(out, "{{\"found\":[")?;
        }
        Ok(Printer { console, out, count: 0, last: None, totals: BTreeMap::new() })
    }

    fn node(&mut self, CellPos { x, y, z }: CellPos, name: &Name) -> io::Result<()> {
        let is_json = self.console.json;
        let spell = || if is_json { json_text(&json!(name.to_text())) } else { name.to_string() };
        let known = self.last.take().filter(|(known, _)| known == name);
        let (name, spelled) = known.unwrap_or_else(|| (name.clone(), spell()));
        if is_json {
            self.print(format_args!("{{\"cell\":[{x},{y},{z}],\"name\":{spelled}}}"))?;
        } else {
            self.print(format_args!("{x},{y},{z} {spelled}"))?;
        }
        self.last = Some((name, spelled));
        Ok(())
    }

    fn thing(&mut self, thing: Thing, kind: Kind) -> io::Result<()> {
        *self.totals.entry(thing.name.clone()).or_default() += u64::from(thing.count);
        if self.console.json {
            self.print(json_text(&entry(&thing, kind)))
        } else {
            self.print(line(&thing, kind))
        }
    }

    fn print(&mut self, result: impl Display) -> io::Result<()> {
        self.count += 1;
        if self.count == 1 && io::stdout().is_terminal() {
            self.console.clear_progress();
        }
        match (self.console.json, self.count) {
            (true, 1) => write!(self.out, "{result}"),
            (true, _) => write!(self.out, ",{result}"),
            (false, _) => writeln!(self.out, "{result}"),
        }
    }
}

fn line(Thing { name, count, holder }: &Thing, kind: Kind) -> String {
    match holder {
        Holder::Open(cell) if kind == Kind::Object => format!("{} {name}", position(*cell)),
        Holder::Open(cell) => format!("{} {name} {count}, dropped", position(*cell)),
        Holder::Node { cell, node, list, index } => {
            format!("{} {name} {count}, in {node}, {}", position(*cell), slot(list, *index))
        }
        Holder::Player(at) => {
            format!("player {} {name} {count}, {}", at.player, slot(&at.list, at.index))
        }
    }
}

fn entry(Thing { name, count, holder }: &Thing, kind: Kind) -> Value {
    let mut entry = match holder {
        Holder::Open(cell) => json!({ "cell": cell.to_array() }),
        Holder::Node { cell, node, list, index } => json!({
            "cell": cell.to_array(),
            "node": node.to_text(),
            "list": list.to_text(),
            "slot": u64::from(*index) + 1,
        }),
        Holder::Player(slot) => player_slot(slot),
    };
    entry["name"] = name.to_text().into();
    if kind == Kind::Item {
        entry["count"] = (*count).into();
    }
    entry
}
