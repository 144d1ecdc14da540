//! Subspace maps.

use proptest::prelude::*;
use voxherd_worlds::lvl::{self, Map};

fn record(x: u32, y: u32, tile: u32) -> [u8; 4] {
    (x | y << 12 | tile << 24).to_le_bytes()
}

/// A picture of odd length, with metadata that no reader could parse.
const HEADER: &[u8] = b"BM\x0f\0\0\0elvl\xff\xff\xff\xff\x01";

fn message(bytes: &[u8]) -> String {
    Map::decode(bytes).unwrap_err().to_string()
}

#[test]
fn the_last_record_wins_and_the_header_comes_back() {
    let records = [
        record(5, 9, 1),
        record(1023, 1023, 255),
        record(5, 9, 220),
        record(7, 0, 3),
        record(7, 0, 0),
    ];
    let map = Map::decode(&[HEADER, records.as_flattened()].concat()).unwrap();
    assert_eq!(Vec::from_iter(map.tiles()), [(5, 9, 220), (1023, 1023, 255)]);
    assert_eq!(map.encode(), [HEADER, &records[2], &records[1]].concat());
}

#[test]
fn a_map_with_nothing_in_it_reads_back() {
    assert_eq!(Map::decode(&Map::default().encode()).unwrap(), Map::default());
}

#[test]
fn a_bad_file_says_where() {
    assert_eq!(message(b""), "the file is empty");
    assert!(message(b"BM\x0f").contains("cut short in the header"));
    assert!(message(&HEADER[..10]).contains("should start at byte 15, and it has 10 bytes"));
    assert!(message(b"BM\x02\0\0\0").contains("start at byte 2"));
    assert!(
        message(&[HEADER, &[1, 0]].concat()).contains("record at byte 15 has 2 of its 4 bytes")
    );
    for (x, y) in [(1024, 0), (0, 1024)] {
        let text = message(&[HEADER, &record(0, 0, 1), &record(x, y, 1)].concat());
        assert!(text.contains(&format!("byte 19 is out of range: it is for ({x}, {y})")), "{text}");
    }
}

#[test]
fn each_tile_has_exactly_one_name() {
    assert_eq!(lvl::name_of(171), "subspace:tile_171");
    assert!((0..=255).all(|tile| lvl::tile_of(&lvl::name_of(tile)) == Some(tile)));
    for name in ["subspace:tile_0", "subspace:tile_01", "subspace:tile_256", "default:stone"] {
        assert_eq!(lvl::tile_of(&name.into()), None, "{name}");
    }
}

#[test]
fn a_map_without_a_picture_is_told_from_other_files() {
    assert!(lvl::is_likely(&[record(1, 2, 3), record(1023, 0, 9)].concat()));
    assert!(!lvl::is_likely(b"some plain text, of a length") && !lvl::is_likely(&[0; 64]));
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(64))]

    #[test]
    fn a_mutated_file_is_refused_or_reads_back(
        records in prop::collection::vec((0..1024u32, 0..1024u32, 0..256u32), 0..8),
        (at, byte, cut) in (0..64usize, any::<u8>(), 0..8usize),
    ) {
        let mut bytes = HEADER.to_vec();
        bytes.extend(records.iter().flat_map(|&(x, y, tile)| record(x, y, tile)));
        let len = bytes.len();
        bytes[at % len] = byte;
        if let Ok(map) = Map::decode(&bytes[..len - cut]) {
            prop_assert!(Map::decode(&map.encode()).unwrap() == map);
        }
    }
}
