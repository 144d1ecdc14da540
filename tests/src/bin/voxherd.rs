//! The `voxherd` command, built where the tests can find it.

fn main() -> std::process::ExitCode {
    voxherd_cli::main()
}
