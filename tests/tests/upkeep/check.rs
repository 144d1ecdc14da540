//! `check --delete-damaged`.

use serde_json::json;
use voxherd_tests::run::{Run, damaged};
use voxherd_tests::world::{Blobs, Snapshot};
use voxherd_tests::{Block, Table, World};

use crate::upkeep::kit::*;

#[test]
fn damaged_blocks_go_and_unsupported_ones_never_do() {
    let sound = Block::filled(29, "a:stone").encode();
    let unsupported = [[&[30], &sound[1..]].concat(), [&sound[..], b"more"].concat()];
    let broken = [None, Some(Vec::new()), Some(sound[..9].to_vec()), Some(vec![28; 40])];
    let rows = [sound].into_iter().chain(unsupported).map(Some).chain(broken);
    let mut blobs = Blobs::from_iter((0..).map(|x| [x, 0, 0]).zip(rows));
    let world = World::of_blobs(Table::Xyz, blobs.clone());
    let check = |flags: &str| command(&world, &format!("check WORLD --json {flags}")).run();

    let snapshot = Snapshot::of(world.scratch());
    let (plain, planned) =
        (check("").exits(3).json(), check("--delete-damaged --dry-run").exits(3).json());
    check("--delete-damaged").exits(2).complains(&["--in-place"]);
    check("--in-place").exits(2).complains(&["--delete-damaged"]);
    check("--delete-damaged --in-place --dry-run").exits(2);
    snapshot.assert_unchanged();
    for key in ["blocks", "nodes", "damaged"] {
        assert_eq!(planned[key], plain[key]);
    }
    assert_eq!(planned["blocks_deleted"], 4);

    let report = check("--delete-damaged --in-place --area 48,0,0:48,0,0").exits(0).json();
    assert_eq!(report["deleted"][0]["block"], json!([3, 0, 0]));
    let report = check("--delete-damaged --in-place").exits(3).json();
    assert_eq!(report["blocks_deleted"], 3);
    assert_eq!(Vec::from_iter(damaged(&report).into_values()), ["unsupported"; 2]);
    blobs.retain(|at, _| at[0] < 3);
    assert_eq!(world.blobs(), blobs);
}

#[test]
fn an_old_block_with_unreadable_metadata_is_never_deleted() {
    let blob = |version| {
        let block = Block::filled(version, "a:gold");
        let spoil = |part, bytes: &mut Vec<u8>| {
            if part == voxherd_tests::block::Part::Metadata {
                bytes[0] = 7;
            }
        };
        ([version.into(), 0, 0], Some(block.encode_tampered(spoil)))
    };
    let world = World::of_blobs(Table::Pos, [25, 28, 29].map(blob));
    command(&world, "check WORLD --delete-damaged --in-place").run().exits(3);
    assert_eq!(Vec::from_iter(world.blobs().keys().map(|at| at[0])), [25, 28]);
}
