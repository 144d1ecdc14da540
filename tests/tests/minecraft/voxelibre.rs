//! `convert --game voxelibre`, its winter, and `render --colors`.

use std::fs;
use std::path::Path;

use serde_json::json;
use voxherd_tests::run::Run;
use voxherd_tests::voxherd;

use crate::minecraft::kit::{Build, Save, picture};
use crate::minecraft::writer::Era;
use crate::undo::kit::job;

fn three_dimensions() -> Save {
    let land = |y, block| Build::default().fill([0, y, 0], [3, y, 3], block).chunks(Era::Modern);
    let save = Save::of(&land(-64, "grass_block[snowy=false]"));
    save.add("DIM-1/region", &land(0, "netherrack"));
    save.add("DIM1/region", &land(0, "end_stone"));
    save
}

#[test]
fn each_dimension_lands_above_the_games_void_and_only_the_overworld_has_a_winter() {
    let save = three_dimensions();
    let (world, report) = save.to_luanti("out", &["--game", "voxelibre"]);
    assert_eq!(
        [&report["warnings"], &report["left_out"], &report["unmapped"]],
        [&json!([]), &json!({}), &json!({})]
    );
    let cells = world.cells();
    let nodes = [-64, -29056, -27072].map(|y| &*cells[&[0, y, -1]].node);
    assert_eq!(nodes, ["mcl_core:dirt_with_grass", "mcl_nether:netherrack", "mcl_end:end_stone"]);
    assert!(
        fs::read_to_string(world.path().join("world.mt")).unwrap().contains("gameid = mineclone2")
    );
    let spawn = fs::read_to_string(world.path().join("worldmods/voxherd_spawn/init.lua")).unwrap();
    assert!(spawn.starts_with("local spawn = {x = 0, y = -63, z = -1}"), "{spawn}");

    let winter = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tools/games/voxelibre/winter.toml");
    job(&world, &format!("apply WORLD {} --relight --strict", winter.display()));
    let changed =
        Vec::from_iter(world.cells().into_iter().filter(|(at, cell)| cells[at].node != cell.node));
    assert!(changed.len() >= 16 && changed.iter().all(|(at, _)| at[1] >= -64));

    let (nether, report) =
        save.to_luanti("nether", &["--game", "voxelibre", "--dimension", "nether"]);
    assert_eq!(report["left_out"], json!({ "dimensions": 2 }));
    assert_eq!(&*nether.cells()[&[0, -29056, -1]].node, nodes[1]);
    voxherd!(
        "convert",
        save.path(),
        save.beside("store").path(),
        "--to",
        "store",
        "--game",
        "voxelibre"
    )
    .run()
    .exits(2);
}

#[test]
fn a_file_of_colours_comes_before_the_guesses() {
    let save = three_dimensions();
    let colours = |text: &str| save.file("../colors.txt", text).to_str().unwrap().to_owned();
    let file =
        colours("\u{feff}# mod\r\nair 1 1 1\r\nminecraft:grass_block\t200 0 0 128 64 # red\r\n");
    let [red, green, _] = picture(save.path(), &["--colors", &file]).2[17];
    assert!(red > 150 && green == 0);
    for (text, cause) in
        [("a:b 1 2\n", "line 1"), ("\na:b 1 2 300", "line 2"), ("# none", "no node")]
    {
        voxherd!(
            "render",
            save.path(),
            "-o",
            save.beside("a.png").path(),
            "--colors",
            colours(text)
        )
        .run()
        .exits(1)
        .complains(&[cause]);
    }
}
