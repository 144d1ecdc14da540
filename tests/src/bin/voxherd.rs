//! The `voxherd` command, built where the tests can find it.

fn main() -> std::process::ExitCode {
    if std::env::var_os("VOXHERD_TEST_TOY").is_some() {
        voxherd_cli::set_formats([voxherd_worlds::FORMATS, &[&voxherd_tests::toy::Toy]].concat());
    }
    voxherd_cli::main()
}
