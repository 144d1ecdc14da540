//! Zone biomes: the shares that each blend gives, and storing the corners.

use voxherd::*;

fn share_of_first(corners: [u16; 4], blend: Blend) -> usize {
    let centre = |cell: i32| (f64::from(cell) + 0.5) / 64.0;
    let biomes = ZoneBiomes(corners.map(BiomeId));
    (0..4096)
        .filter(|i| biomes.at(centre(i % 64), centre(i / 64), blend) == BiomeId(corners[0]))
        .count()
}

#[test]
fn the_main_biome_gets_its_documented_share() {
    let layouts = [[1, 1, 2, 2], [1, 1, 1, 2], [1, 1, 2, 3], [1, 2, 3, 4], [5, 5, 5, 5]];
    assert_eq!(layouts.map(|c| share_of_first(c, Blend::Nearness)), [2048, 3311, 2218, 1024, 4096]);
    assert_eq!(
        layouts.map(|c| share_of_first(c, Blend::OppositeCorner)),
        [2048, 3525, 2284, 1024, 4096]
    );
}

#[test]
fn a_tie_goes_to_the_lowest_id() {
    assert_eq!(ZoneBiomes([9, 4, 7, 8].map(BiomeId)).at(0.5, 0.5, Blend::Nearness), BiomeId(4));
}

#[test]
fn corners_are_shared_by_four_zones_and_outlast_a_restart() {
    let folder = tempfile::tempdir().unwrap();
    let mut world = WorldOptions::new().open(&folder).unwrap();
    for (x, z) in (-1..=1).flat_map(|x| (-1..=1).map(move |z| (x, z))) {
        world
            .set_corner_biome(ZoneId::new(x, z), BiomeId(if (x, z) == (1, 0) { 65_535 } else { 0 }))
            .unwrap();
    }
    world.commit().unwrap();
    drop(world);
    let world = WorldOptions::new().open_read_only(&folder).unwrap();
    let full = |x, z| world.zone_biomes(ZoneId::new(x, z)).map(ZoneBiomes::is_full);
    assert_eq!(
        [full(-1, -1), full(0, 0), full(0, -1), full(1, 0)],
        [Some(true), Some(false), Some(false), None]
    );
    let at = |x, z| world.biome_at(CellPos::new(x, 9, z), Blend::Nearness).unwrap();
    assert_eq!(
        [at(31, -32), at(-32, -32), at(32, 0)],
        [Some(BiomeId(65_535)), Some(BiomeId(0)), None]
    );
}
