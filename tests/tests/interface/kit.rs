//! The manual's pages, the pinned lists, and worlds to run commands on.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde_json::Value;
use voxherd_tests::run::Run;
use voxherd_tests::voxherd;

use crate::interface::saves::{Build, Save};
use crate::interface::writer::Era;

/// What `voxherd demo` made, with its world cut down to one mapchunk in which somebody has built.
pub static DEMO: LazyLock<Demo> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("interface-demo");
    let (report, world) = (voxherd!("demo", folder).json(), folder.join("world"));
    let part = "-32,-32,-32:47,47,47";
    voxherd!("clear", "blocks", world, "--area", part, "--invert", "--in-place").json();
    for (x, node) in ["default:torch", "doors:door_wood_a", "default:furnace"].iter().enumerate() {
        let (pair, cell) = (format!("*={node}"), format!("{x},0,0:{x},0,0"));
        voxherd!("replace", world, pair, "--area", cell, "--in-place").json();
    }
    voxherd!("compact", world, "--in-place").json();
    voxherd!("undo", world, "--forget").json();
    Demo { folder, report }
});

pub struct Demo {
    pub folder: PathBuf,
    pub report: Value,
}

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

pub fn page(name: &str) -> String {
    fs::read_to_string(repository().join(name)).unwrap()
}

/// The cells of each row of the tables under a heading of `docs/cli.md`.
pub fn rows_under(heading: &str) -> Vec<Vec<String>> {
    let text = page("docs/cli.md").replace("\\|", "/");
    let section =
        text.split("\n#").find(|it| it.trim_start_matches(['#', ' ']).starts_with(heading));
    let rows = section.expect(heading).lines().filter_map(|line| line.strip_prefix("| "));
    rows.map(|row| row.split('|').map(|cell| cell.trim().to_owned()).collect()).collect()
}

/// What stands between backticks.
pub fn spans(text: &str) -> Vec<&str> {
    text.split('`').skip(1).step_by(2).collect()
}

/// Asserts that `found` is the list in a file beside this one.
#[track_caller]
pub fn assert_pinned(file: &str, found: &BTreeSet<String>) {
    let text = page(&format!("tests/tests/interface/{file}"));
    let pinned = text.lines().filter(|line| !line.starts_with('#')).map(str::to_owned).collect();
    let list = |lines: Vec<&String>| String::from_iter(lines.iter().map(|it| format!("\n{it}")));
    let gone = list(BTreeSet::difference(&pinned, found).collect());
    assert!(gone.is_empty(), "scripts depend on these, so they must stay:{gone}");
    let new = list(found.difference(&pinned).collect());
    assert!(new.is_empty(), "if these are to stay for good, add them to {file}:{new}");
}

/// Makes a Minecraft world with a Nether, a player, and a block that no mapping knows.
pub fn minecraft(path: &Path) {
    let mut build = Build::default();
    build.fill([0, 64, 0], [9, 64, 9], "stone").set([1, 65, 1], "no_such_block");
    build.set([2, 65, 1], "furnace");
    let chunks = build.chunks(Era::Modern);
    let save = Save::of(&chunks);
    save.add("DIM-1/region", &chunks);
    save.file("playerdata/someone.dat", "");
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::rename(save.path(), path).unwrap();
}
