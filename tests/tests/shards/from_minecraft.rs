//! Sharded conversions from Minecraft to Luanti.

use std::fs;

use voxherd_tests::World;
use voxherd_tests::run::Run;

use crate::shards::kit::{Job, NEIGHBOURS, done};
use crate::shards::saves::{Build, Save, stone_chunk};
use crate::shards::writer::{Era, Nbt, compound, compress};

/// Roofs and lamps across the borders of units and regions, with some of all that is reported.
fn save() -> (Save, World) {
    let mut build = Build::default();
    for (x, z) in [(-33, 31), (47, 31), (-33, -49), (47, -49), (0, 0), (600, 31)] {
        build.fill([x - 9, 64, z - 9], [x + 9, 64, z + 9], "stone");
        build.fill([x - 6, 70, z - 6], [x + 6, 70, z + 6], "oak_planks");
        build.set([x, 65, z], "glowstone").set([x + 2, 65, z + 2], "no_such_block");
    }
    build.set([600, 66, 31], "only_here");
    let save = Save::of(&build.chunks(Era::Modern));
    save.add_stored("region", [([-40, 0], compress(2, b"not a chunk")), ([0, -40], vec![2, 0])]);
    save.add("region", &[([3000, 0], stone_chunk([3000, 0]))].into());
    save.file("playerdata/someone.dat", "");
    save.level(compound(["SpawnX", "SpawnY", "SpawnZ"].map(|key| (key, Nbt::Int(3)))));
    let place = save.beside("out");
    (save, place)
}

#[test]
fn sharded_equals_unsharded() {
    let (save, place) = save();
    let report = Job::convert(save.path(), &[]).assert_shardable(&place, 4);
    assert_eq!(report["unmapped"]["minecraft:no_such_block"], 6);
    assert_eq!(report["damaged_count"], 2);
    assert_eq!([&report["left_out"]["players"], &report["left_out"]["far_chunks"]], [1, 1]);

    let mapping = "[blocks]\nonly_here = 'default:mese'\nnowhere = 'default:mese'";
    let mapping = place.file("mapping.toml", mapping);
    let flags = ["--mapping", mapping.to_str().unwrap(), "--table", "xyz"];
    let report = Job::convert(save.path(), &flags).assert_shardable(&place, 15);
    let warnings = report["warnings"].to_string();
    assert!(warnings.contains("nowhere") && !warnings.contains("has \\\"only_here"), "{warnings}");
    let flags = ["--area", "-35,0,-50:47,255,31", "--window", "4"];
    Job::convert(save.path(), &flags).assert_shardable(&place, 2);
    let flags = ["--area", "9000,0,0:9001,1,1"];
    assert_eq!(Job::convert(save.path(), &flags).assert_shardable(&place, 2)["blocks"], 0);
}

#[test]
fn another_mapping_or_a_changed_world_is_refused() {
    let (save, out) = save();
    let mapping = out.file("mapping.toml", "[blocks]\nonly_here = 'default:mese'");
    let job = Job::convert(save.path(), &["--mapping", mapping.to_str().unwrap()]);
    job.make(2);
    assert_eq!(done(&mut job.shard(1, 2)).json()["already_done"], true);
    job.merge().arg("--in-place").run().exits(2).complains(&["-o"]);
    out.file("mapping.toml", "[blocks]\nonly_here = 'default:dirt'");
    job.shard(1, 2).run().exits(1).complains(&["another job", "mapping"]);
    let rules = out.file("rules.toml", NEIGHBOURS);
    job.shard(1, 2).arg("--rules").arg(rules).run().exits(2).complains(&["apply --shard"]);

    for name in ["region/r.1.0.mca", "region/r.9.9.mca", "region/c.1.1.mcc", "entities/r.0.0.mca"] {
        let old = fs::read(save.path().join(name)).ok();
        let mut new = old.clone().unwrap_or(vec![0; 8192]);
        *new.last_mut().unwrap() ^= 1;
        let path = save.file(name, new);
        job.merge().arg("-o").arg(out.path()).run().exits(1).complains(&["has changed"]);
        old.map_or_else(|| fs::remove_file(&path), |old| fs::write(&path, old)).unwrap();
    }
    done(job.merge().arg("--dry-run"));
    assert!(!out.path().exists());
    done(job.merge().arg("-o").arg(out.scratch().join("bare.sqlite"))).says(&["a map alone"]);
}
