//! Each command: from its arguments to a job, and from the job's result to the console.

mod bench;
mod convert;
mod edit;
mod find;
mod labels;
mod migrate;
mod read;
mod shard;
mod simulate;
mod upkeep;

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
        Command::Demo(args) => edit::demo(&args.dir, job, console),
        Command::Apply(args) => edit::apply(&args, job, console),
        Command::Replace(args) => upkeep::replace(args, job, console),
        Command::Count(args) => read::count(&args, job, console),
        Command::Find(args) => find::find(&args.world, &args.names, args.limit, job, console),
        Command::Check(args) => upkeep::check(&args, job, console),
        Command::Render(args) => read::render(&args, job, console),
        Command::Convert(args) => convert::convert(&args, job, console),
        Command::Merge(args) => shard::merge(&args, job, console),
        Command::Relight(args) => edit::relight(&args, job, console),
        Command::NodesMod(args) => edit::nodes_mod(&args.folder, job, console),
        Command::Upkeep(command) => upkeep::run(command, job, console),
        Command::Map(command) => migrate::run(command, job, console),
        Command::Simulate(args) => simulate::simulate(args, &cli.shared, job, console),
        Command::Labels(args) => labels::labels(&args.store, &args.action, job, console),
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
    job.dimension.clone_from(&shared.dimension);
    job.window = shared.window.unwrap_or(job.window);
    job.progress = console.progress();
    signals::cancel_on_signals(&job.cancel).map_err(CliError::Signals)?;
    Ok(job)
}
