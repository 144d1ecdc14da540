//! Each command: from its arguments to a job, and from the job's result to the console.

mod apply;
mod bench;
mod change;
mod check;
mod clear;
mod compact;
mod convert;
mod copy;
mod demo;
mod diff;
mod edited;
mod find;
mod help;
mod info;
mod labels;
mod light;
mod moved;
mod places;
mod prune;
mod read;
mod replace;
mod shard;
mod show;
mod simulate;
mod undo;
mod unknown;

use voxherd_worlds::Job;

use crate::args::{Cli, Command, Shared};
use crate::console::Console;
use crate::error::{CliError, Status};
use crate::signals;

pub(crate) fn run(cli: Cli, console: &Console) -> Result<Status, CliError> {
    let job = &mut job(&cli.shared, console)?;
    match cli.command {
        Command::Demo(args) => demo::demo(&args.dir, job, console),
        Command::Apply(args) => apply::apply(&args, job, console),
        Command::Replace(args) => replace::replace(&args, job, console),
        Command::Undo(args) => undo::undo(&args, job, console),
        Command::Diff(args) => diff::diff(&args, job, console),
        Command::Info(args) => info::info(&args.world, job, console),
        Command::Show(args) => show::show(&args, job, console),
        Command::Count(args) => read::count(&args, job, console),
        Command::Find(args) => find::find(&args, job, console),
        Command::Check(args) => check::check(&args, job, console),
        Command::Render(args) => read::render(&args, job, console),
        Command::Convert(args) => convert::convert(&args, job, console),
        Command::Merge(args) => shard::merge(&args, job, console),
        Command::Relight(args) => light::relight(&args, job, console),
        Command::NodesMod(args) => light::nodes_mod(&args.folder, job, console),
        Command::Prune(args) => prune::prune(&args, job, console),
        Command::Clear(args) => clear::clear(&args, job, console),
        Command::SetMetadata(args) => clear::set_metadata(&args, job, console),
        Command::Copy(args) => copy::copy(&args, job, console),
        Command::Compact(args) => compact::compact(&args, job, console),
        Command::Simulate(args) => simulate::simulate(args, &cli.shared, job, console),
        Command::Labels(args) => labels::labels(&args.store, &args.action, job, console),
        Command::Bench(args) => bench::bench(&args, job, console),
        Command::Completions { shell } => help::completions(shell),
        Command::Man { folder } => help::man(&folder, console),
    }
}

fn job(shared: &Shared, console: &Console) -> Result<Job, CliError> {
    let mut job = Job::new(shared.threads())?;
    job.area = shared.selection();
    job.dimension.clone_from(&shared.dimension);
    job.window = shared.window.unwrap_or(job.window);
    job.progress = console.progress();
    job.warner = Some(console.warner());
    job.strict = shared.strict;
    signals::cancel_on_signals(&job.cancel).map_err(CliError::Signals)?;
    Ok(job)
}
