//! Each command: from its arguments to a job, and from the job's result to the console.

mod bench;
mod convert;
mod edit;
mod find;
mod labels;
mod read;
mod simulate;

use std::io::{self, Write};

use clap::CommandFactory;
use voxherd_convert::Job;
use voxherd_storage::Area;

use crate::args::{Cli, Command, Shared};
use crate::console::Console;
use crate::error::{CliError, Status};
use crate::signals;

pub(crate) fn run(cli: Cli, console: &Console) -> Result<Status, CliError> {
    let job = &mut job(&cli.shared, console)?;
    match cli.command {
        Command::Demo { dir } => edit::demo(&dir, job, console),
        Command::Apply { world, rules, options, output } => {
            edit::apply(&world, &rules, &options, &output, job, console)
        }
        Command::Replace { world, pairs, clear_metadata, output } => {
            edit::replace(&world, pairs, clear_metadata, &output, job, console)
        }
        Command::Count { world } => read::count(&world, job, console),
        Command::Find { world, names, limit } => find::find(&world, &names, limit, job, console),
        Command::Check { world } => read::check(&world, job, console),
        Command::Render { world, output, max_size } => {
            read::render(&world, &output, max_size, job, console)
        }
        Command::Convert(args) => convert::convert(&args, job, console),
        Command::Simulate(args) => simulate::simulate(args, &cli.shared, job, console),
        Command::Labels { store, action } => labels::labels(&store, &action, job, console),
        Command::Bench(args) => bench::bench(&args, job, console),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "voxherd", &mut script);
            io::stdout().write_all(&script)?;
            Ok(Status::Done)
        }
    }
}

fn job(shared: &Shared, console: &Console) -> Result<Job, CliError> {
    let mut job = Job::new(shared.threads())?;
    job.area = match (shared.area, shared.invert) {
        (None, false) => Area::Everywhere,
        (None, true) => return Err(CliError::Usage("--invert needs --area".into())),
        (Some(cells), false) => Area::Inside(cells),
        (Some(cells), true) => Area::Outside(cells),
    };
    job.window = shared.window.unwrap_or(job.window);
    job.progress = console.progress();
    signals::cancel_on_signals(&job.cancel).map_err(CliError::Signals)?;
    Ok(job)
}
