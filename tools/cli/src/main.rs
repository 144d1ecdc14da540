//! The `voxherd` command.

fn main() -> std::process::ExitCode {
    voxherd_cli::main()
}
