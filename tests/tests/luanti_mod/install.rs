//! `tools/luanti/install`.

use std::fs;

use voxherd_tests::World;
use voxherd_tests::run::Run;

use crate::luanti_mod::kit::*;

#[test]
fn it_installs_real_files_and_upgrades_both_mods() {
    let world = World::without_map();
    let mods = world.path().join("worldmods");
    installer(&world).run().exits(0).says(&["secure.trusted_mods = voxherd"]);
    assert!(!mods.join("mapchunk_shepherd").exists());
    for file in fs::read_dir(mods.join("voxherd")).unwrap() {
        assert!(file.unwrap().file_type().unwrap().is_file());
    }
    installer(&world).arg("--shepherd").run().exits(0);
    let stale = mods.join("mapchunk_shepherd/stale.lua");
    fs::write(&stale, "").unwrap();
    installer(&world).run().exits(0);
    assert!(mods.join("mapchunk_shepherd/init.lua").exists() && !stale.exists());
    assert_eq!(fs::read_dir(mods).unwrap().count(), 2);
}

#[test]
fn it_never_replaces_or_hides_behind_another_mod_of_the_name() {
    let world = World::without_map();
    let theirs = world.path().join("worldmods/mapchunk_shepherd");
    fs::create_dir_all(&theirs).unwrap();
    installer(&world).arg("--shepherd").run().exits(1).complains(&["Move it out of the world"]);
    fs::remove_dir(theirs).unwrap();
    fs::write(world.path().join("world.mt"), "load_mod_mapchunk_shepherd = true\r\n").unwrap();
    installer(&world)
        .arg("--shepherd")
        .run()
        .exits(1)
        .complains(&["load_mod_mapchunk_shepherd = false"]);
    assert_eq!(fs::read_dir(world.path().join("worldmods")).unwrap().count(), 0);
    installer(&world.beside("nowhere")).run().exits(1).complains(&["no world.mt"]);
}
