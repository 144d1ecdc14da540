//! The dimensions that servers and mods keep in places of their own.

use voxherd_tests::run::Run;
use voxherd_tests::voxherd;

use crate::minecraft::kit::{Build, Save, found};
use crate::minecraft::writer::Era;

/// A world with one block in each of these folders, which is named by the folder's place in the list.
fn save_with(folders: &[&str]) -> Save {
    let save = Save::empty();
    save.file("level.dat", "");
    for (index, folder) in folders.iter().enumerate() {
        let chunks = Build::default().set([0; 3], &format!("b{index}")).chunks(Era::Modern);
        save.add(&format!("{folder}/region"), &chunks);
    }
    save
}

fn block_in(save: &Save, dimension: &str) -> String {
    found(save.path(), &["--dimension", dimension]).remove(&[0; 3]).unwrap()
}

#[test]
fn papers_dimensions_are_beside_the_world() {
    let save = save_with(&[
        ".",
        "../save_nether/DIM-1",
        "../save_the_end/DIM1",
        "../save_pack_sky/dimensions/pack/sky",
        "../save_2/dimensions/pack/other",
    ]);
    save.file("../save_nether/level.dat", "");
    let blocks = ["overworld", "nether", "end", "pack:sky"].map(|name| block_in(&save, name));
    assert_eq!(blocks, ["b0", "b1", "b2", "b3"]);
    assert_eq!(save.to_luanti("out", &[]).1["left_out"]["dimensions"], 3);
    let mut from_inside = voxherd!("count", ".", "--dimension", "nether");
    assert_eq!(from_inside.current_dir(save.path()).json()["nodes"]["minecraft:b1"], 1);
}

#[test]
fn a_whole_world_with_such_a_name_is_no_dimension() {
    let save = save_with(&[".", "../save_nether", "../save_nether/DIM-1"]);
    voxherd!("count", save.path(), "--dimension", "nether")
        .run()
        .exits(1)
        .complains(&["no region"]);
}

#[test]
fn forges_dimensions_go_by_their_folders() {
    let save = save_with(&[".", "DIM7", "DIM-28", "AoA_Abyss", "mod/sky", "backup", "backup/DIM1"]);
    save.file("backup/level.dat", "");
    let blocks = ["DIM7", "dim-28", "AoA_Abyss", "mod:sky"].map(|name| block_in(&save, name));
    assert_eq!(blocks, ["b1", "b2", "b3", "b4"]);
    assert_eq!(save.to_luanti("out", &[]).1["left_out"]["dimensions"], 4);
    voxherd!("count", save.path(), "--dimension", "7")
        .run()
        .exits(1)
        .complains(&["DIM7", "DIM-28"]);
}

#[test]
fn a_second_folder_of_one_dimension_is_warned_of() {
    let save = save_with(&["DIM-1", "../save_nether/DIM-1"]);
    let outcome = voxherd!("count", save.path(), "--dimension", "nether").run().exits(0);
    outcome.says(&["minecraft:b0"]).complains(&["save_nether", "not read"]);
    assert_eq!(found(&save.path().join("../save_nether/DIM-1"), &[])[&[0; 3]], "b1");
}
