//! A mapblock's way to a leaf's attachments and back.

use proptest::prelude::*;
use voxherd_storage::{Anchor, Attachment};
use voxherd_worlds::Cube;
use voxherd_worlds::luanti::{Attached, Mapblock, Metadata, Timer, attach_undecoded};
use voxherd_worlds::seam::NoData;

/// Its lists are out of order, name a cell twice, and name a cell that does not exist.
fn block() -> Mapblock {
    let entry = |(cell, body): (u16, &str)| Metadata { cell, body: body.into() };
    Mapblock {
        version: 28,
        flags: 0x09,
        lighting_complete: 0xf00f,
        timestamp: 0x0102_0304,
        metadata_version: 2,
        metadata: [(0x321, "x"), (5000, "y"), (0, "z"), (0x321, "w")].map(entry).into(),
        objects: vec![0, 0, 1, 7],
        timers: vec![Timer { cell: 4095, times: *b"12345678" }],
        trailing: vec![9],
        ..Mapblock::new(Cube::filled("air".into()))
    }
}

fn attached(block: &Mapblock, eighth: usize) -> Vec<Attachment> {
    let mut all = Vec::new();
    block.attach(eighth, &mut all);
    all
}

/// Stores hold these bytes, so they must never change.
#[test]
fn the_stored_bytes_are_as_drawn() {
    let (whole, cell) =
        (Anchor::Mapblock(5), |x: u16, y: u16, z: u16| Anchor::Cell(z * 1024 + y * 32 + x));
    let expected: [(Anchor, u8, &[u8]); 8] = [
        (whole, 1, b"\x1c\x09\xf0\x0f\x01\x02\x03\x04\x00\xe5\xc3\xe9\xb8"),
        (whole, 2, b"\0\0\x01\x07"),
        (whole, 3, b"\x09"),
        (cell(17, 2, 19), 4, b"\0\0\x03\x21\x02x"),
        (whole, 4, b"\0\x01\x13\x88\x02y"),
        (cell(16, 0, 16), 4, b"\0\x02\0\0\x02z"),
        (cell(17, 2, 19), 4, b"\0\x03\x03\x21\x02w"),
        (cell(31, 15, 31), 5, b"\0\0\x0f\xff12345678"),
    ];
    let expected =
        expected.map(|(anchor, kind, bytes)| Attachment { anchor, kind, bytes: bytes.into() });
    assert_eq!(attached(&block(), 5), expected);
}

#[test]
fn a_block_comes_back_in_whatever_order_the_store_keeps() {
    let other = Mapblock { metadata_version: 1, ..Mapblock::new(Cube::filled("a:b".into())) };
    let mut all = [attached(&block(), 2), attached(&other, 7)].concat();
    all.extend([attach_undecoded(0, Some(vec![30, 1])), attach_undecoded(1, None)]);
    all.reverse();
    assert_eq!(Attached::new(&all, 2).mapblock(block().cube), Ok(block()));
    assert_eq!(Attached::new(&all, 7).mapblock(other.cube.clone()), Ok(other));
    let undecoded = [0, 1, 2].map(|eighth| Attached::new(&all, eighth).undecoded());
    assert_eq!(undecoded, [Some(Ok(vec![30, 1])), Some(Err(NoData::Null)), None]);
}

#[test]
fn any_change_sets_the_flag_and_other_ids_do_not() {
    let all = attached(&block(), 0);
    let flags = |all: &[Attachment], change: fn(&mut Cube)| {
        let mut cube = block().cube;
        change(&mut cube);
        Attached::new(all, 0).mapblock(cube).unwrap().flags
    };
    let renumber = |cube: &mut Cube| {
        cube.names.push("air".into());
        cube.cells.ids[7] = 1;
    };
    assert_eq!(flags(&all, renumber), 0x09);
    assert_eq!(flags(&all, |cube| cube.names[0] = "stone".into()), 0x0b);
    assert_eq!(flags(&all, |cube| cube.cells.light[9] = 1), 0x0b);
    assert_eq!(flags(&all, |cube| cube.cells.param2[9] = 1), 0x0b);
    assert_eq!(flags(&all[..all.len() - 1], |_| ()), 0x0b);
}

#[test]
fn clearing_the_last_metadata_leaves_the_empty_list() {
    let mut block = block();
    block.metadata.truncate(1);
    let mut all = attached(&block, 3);
    all.retain(|attachment| !matches!(attachment.anchor, Anchor::Cell(_)));
    block.clear_cells(|_| true);
    block.flags |= Mapblock::DAY_NIGHT_DIFFERS;
    assert_eq!(Attached::new(&all, 3).mapblock(block.cube.clone()), Ok(block));
}

proptest! {
    #[test]
    fn foreign_attachments_are_refused_or_encode(
        all in prop::collection::vec((any::<u16>(), 0..9u8, prop::collection::vec(any::<u8>(), 0..16)), 0..4),
    ) {
        let attachment = |(cell, kind, bytes)| Attachment { anchor: Anchor::Cell(cell % 16), kind, bytes };
        let all = Vec::from_iter(all.into_iter().map(attachment));
        if let Ok(block) = Attached::new(&all, 0).mapblock(block().cube) {
            prop_assert!((25..=29).contains(&block.encode()[0]));
        }
    }
}
