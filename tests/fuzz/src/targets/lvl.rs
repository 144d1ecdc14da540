//! Subspace maps.

use std::collections::BTreeMap;

use voxherd_worlds::lvl::Map;

use super::{MIB, within};

pub fn check(file: &[u8]) -> bool {
    let Ok(map) = within(2 * MIB + file.len(), || Map::decode(file)) else {
        return false;
    };
    let records = file.strip_prefix(map.header()).expect("the header keeps its bytes");
    let (records, []) = records.as_chunks() else { panic!("a part of a record was passed over") };
    let place = |record: u32| (record as usize & 0xfff, record as usize >> 12 & 0xfff);
    let tiles = records.iter().map(|record| (place(u32::from_le_bytes(*record)), record[3]));
    let tiles = BTreeMap::from_iter(tiles);
    assert!(tiles.iter().all(|(&(x, y), &tile)| map.get(x, y) == tile), "the last record wins");

    let again = map.encode();
    let filled = tiles.values().filter(|&&tile| tile != 0).count();
    assert_eq!(again.len(), (map.header().len() + 4 * filled).max(4));
    assert!(Map::decode(&again).unwrap() == map, "it does not read back");
    true
}

pub fn seeds() -> Vec<Vec<u8>> {
    let file = |header: &[u8]| {
        let mut map = Map::with_header(header);
        [(0, 0, 1), (5, 0, 217), (1023, 1023, 255)]
            .into_iter()
            .for_each(|(x, y, t)| map.set(x, y, t));
        map.encode()
    };
    vec![file(b""), file(b"BM\x0b\0\0\0eLVL.")]
}
