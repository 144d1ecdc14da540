//! What `merge` and `--shard` refuse. Nothing is written then.

use std::fs;

use voxherd_tests::run::Run;
use voxherd_tests::world::Snapshot;
use voxherd_tests::{Block, Table, World, voxherd};

use crate::shards::kit::{Job, NEIGHBOURS, done, land};

fn sharded(count: u32) -> (World, Job) {
    let world = World::of_blobs(Table::Pos, land(1));
    let job = Job::apply(&world, NEIGHBOURS, &[]);
    job.make(count);
    (world, job)
}

#[track_caller]
fn assert_refused(world: &World, job: &Job, words: &[&str]) {
    let before = Snapshot::of(world.scratch());
    job.merge().arg("--in-place").run().exits(1).complains(words);
    job.merge().arg("-o").arg(world.beside("out").path()).run().exits(1).complains(words);
    before.assert_unchanged();
}

#[test]
fn a_missing_or_doubled_shard() {
    let (world, job) = sharded(6);
    fs::copy(job.file(3), job.file(33)).unwrap();
    assert_refused(&world, &job, &["3/6", "twice"]);
    [33, 1, 4, 5, 6].iter().for_each(|&index| fs::remove_file(job.file(index)).unwrap());
    assert_refused(&world, &job, &["missing: 1, 4-6"]);
    [2, 3].iter().for_each(|&index| fs::remove_file(job.file(index)).unwrap());
    assert_refused(&world, &job, &["no shard"]);
    fs::write(job.file(1), "some notes that are not a shard").unwrap();
    assert_refused(&world, &job, &["not a shard"]);
}

#[test]
fn a_shard_of_another_job() {
    let (world, job) = sharded(2);
    let nodes = world.file("nodes.toml", "[nodes]\nglass = { passes_sunlight = true }");
    let edited = NEIGHBOURS.replace("0.7", "0.71");
    let others = [
        (NEIGHBOURS, &["--seed", "1"][..], 2, "--seed"),
        (NEIGHBOURS, &["--set", "weather=wet"], 2, "parameters"),
        (&edited, &[], 2, "rules"),
        (NEIGHBOURS, &["--area", "-99,-99,-99:99,99,99"], 2, "--area"),
        (NEIGHBOURS, &["--relight"], 2, "--relight"),
        (NEIGHBOURS, &["--ignore-labels"], 2, "--ignore-labels"),
        (NEIGHBOURS, &["--nodes", nodes.to_str().unwrap()], 2, "node definitions"),
        (NEIGHBOURS, &["--window", "2"], 2, "--window"),
        (NEIGHBOURS, &[], 3, "number of shards"),
    ];
    for (rules, flags, count, cause) in others {
        let other = Job::apply(&world, rules, flags);
        other.shard(1, count).run().exits(1).complains(&["another job", cause]);
        fs::remove_file(job.file(2)).unwrap();
        done(&mut other.shard(2, count));
        assert_refused(&world, &job, &["another job", cause]);
    }
}

#[test]
fn a_shard_that_is_cut_or_has_a_flipped_bit() {
    let (world, job) = sharded(2);
    let whole = fs::read(job.file(2)).unwrap();
    let size = whole.len();
    let cuts = [0, 7, 16, 20, size / 2, size - 12, size - 1].map(|end| whole[..end].to_vec());
    // The mark, each number of a row's head, a row, the manifest, and each number after that.
    let flips =
        [3, 16, 20, 24, 28, 31, size / 2, size - 40, size - 12, size - 9, size - 6, size - 1];
    let flipped = flips.map(|at| [&whole[..at], &[whole[at] ^ 0x40], &whole[at + 1..]].concat());
    for bytes in cuts.into_iter().chain(flipped).chain([[&whole[..], &[0]].concat()]) {
        fs::write(job.file(2), &bytes).unwrap();
        let cause = if bytes.starts_with(&whole[..16]) { "is damaged" } else { "not a shard" };
        job.shard(2, 2).run().exits(1).complains(&[cause]);
        assert_refused(&world, &job, &[cause]);
    }
}

#[test]
fn a_shard_of_a_later_format() {
    let (world, job) = sharded(2);
    let whole = fs::read(job.file(2)).unwrap();
    fs::write(job.file(2), [b"voxherd shard 12\n", &whole[16..]].concat()).unwrap();
    assert_refused(&world, &job, &["format 12", "later voxherd"]);
}

#[test]
fn a_world_that_has_changed_wherever_the_job_read_it() {
    let world = World::of_blobs(Table::Xyz, land(1));
    let job = Job::apply(&world, NEIGHBOURS, &["--area", "-32,-16,-32:31,15,31"]);
    job.make(2);
    let (original, gold) = (fs::read(world.map()).unwrap(), Block::filled(29, "a:gold").encode());
    let change = |sql: &str| {
        fs::write(world.map(), &original).unwrap();
        let hex: String = gold.iter().map(|byte| format!("{byte:02x}")).collect();
        assert!(world.open().execute(&sql.replace('?', &format!("x'{hex}'")), []).unwrap() > 0);
    };
    for sql in [
        "UPDATE blocks SET data = ? WHERE x = 0 AND z = 0",
        "DELETE FROM blocks WHERE x = -1 AND z = -2",
        // These are outside the area, and only read.
        "UPDATE blocks SET data = ? WHERE x = 2 AND z = 1",
        "INSERT INTO blocks VALUES (0, -2, 0, ?)",
    ] {
        change(sql);
        assert_refused(&world, &job, &["has changed"]);
    }
    job.shard(2, 2).run().exits(1).complains(&["has changed"]);

    // Work beyond the job's reach is no obstacle, and is kept.
    change("INSERT INTO blocks VALUES (9, 0, 9, ?)");
    done(job.merge().arg("--in-place"));
    assert_eq!(world.blobs()[&[9, 0, 9]], Some(gold));
    assert_refused(&world, &job, &["has changed"]);
}

#[test]
fn another_world_or_new_land_far_away() {
    let (world, mut job) = sharded(3);
    world.open().execute("INSERT INTO blocks VALUES (2000 << 24, x'00')", []).unwrap();
    assert_refused(&world, &job, &["has changed"]);
    let other = World::of_blobs(Table::Pos, land(2));
    job.source = other.path().to_owned();
    assert_refused(&other, &job, &["another world"]);
}

#[test]
fn shards_that_split_the_world_differently() {
    let (world, job) = sharded(2);
    world.open().execute("DELETE FROM blocks WHERE pos > 1 << 23", []).unwrap();
    fs::remove_file(job.file(2)).unwrap();
    done(&mut job.shard(2, 2));
    assert_refused(&world, &job, &["do not fit together"]);
}

#[test]
fn what_cannot_be_sharded() {
    let (world, job) = sharded(1);
    let [rules, store, out] = ["rules.toml", "store", "out"].map(|name| world.scratch().join(name));
    done(&mut voxherd!("convert", world.path(), store, "--to", "store"));
    let before = Snapshot::of(world.scratch());
    for shard in ["0/2", "3/2", "1/0", "1", "1/2/3", "a/b", "1/10001"] {
        job.to(&out).args(["--shard", shard]).run().exits(2).complains(&["from 1 to N"]);
    }
    let apply = |world: &std::path::Path| voxherd!("apply", world, rules, "--shard", "1/2");
    apply(world.path()).arg("--in-place").run().exits(2);
    apply(world.path()).arg("--dry-run").run().exits(2);
    apply(&store).arg("-o").arg(&out).run().exits(2).complains(&["cannot be sharded"]);
    apply(world.path()).arg("-o").arg(world.path().join("1")).run().exits(1).complains(&["inside"]);
    apply(world.path()).arg("-o").arg(&rules).run().exits(1).complains(&["not a shard"]);
    let convert = |to| voxherd!("convert", world.path(), out, "--shard", "1/2", "--to", to);
    convert("store").run().exits(2).complains(&["--to luanti"]);
    convert("luanti").run().exits(2).complains(&["of that kind already"]);
    job.merge().args(["--dry-run", "--table", "xyz"]).run().exits(2).complains(&["convert"]);
    job.merge().args(["--dry-run", "--area", "0,0,0:1,1,1"]).run().exits(2);
    job.merge().arg("-o").arg(&store).run().exits(1).complains(&["already exists"]);
    before.assert_unchanged();
}
