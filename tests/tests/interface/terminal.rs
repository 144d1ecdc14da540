//! The progress bar, on a terminal.

use voxherd_tests::cells::between;
use voxherd_tests::run::{Run, command};
use voxherd_tests::{Block, Table, World, voxherd};

#[test]
#[ignore = "needs util-linux's script"]
fn each_frame_is_of_one_phase_and_none_is_left_on_the_screen() {
    let blocks = between([0; 3], [5; 3]).map(|at| (at, Block::filled(29, "default:stone")));
    let world = World::new(Table::Pos, blocks);
    let on_terminal = |flag: &str| {
        let line = format!("\"$VOXHERD\" relight world --in-place {flag}");
        let mut script = command("script", &["-qec", &line, "/dev/null"].map(AsRef::as_ref));
        script.env("VOXHERD", voxherd!().get_program()).env("TERM", "xterm");
        script.current_dir(world.scratch()).run().exits(0).stdout
    };
    let screen = on_terminal("");
    // What follows the last erasing of a line is what stays.
    let (frames, rest) = screen.rsplit_once("\x1b[2K").unwrap();
    assert!(rest.starts_with("Changed the light") && rest.lines().count() == 1, "{screen:?}");
    let bars = Vec::from_iter(frames.split("\x1b[2K").filter(|frame| frame.contains(" left")));
    let is_whole = |bar: &&str| bar.starts_with("editing") && bar.contains("/216 blocks, ");
    assert!(!bars.is_empty() && bars.iter().all(is_whole), "{screen:?}");
    assert!(frames.starts_with("listing"), "{screen:?}");
    assert_eq!(on_terminal("--quiet"), "");
}
