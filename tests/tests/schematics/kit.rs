//! Schematics that are written plainly, and where cells land.

use std::io::Write;

use flate2::Compression;
use flate2::write::ZlibEncoder;
use voxherd_tests::cells::between;
use voxherd_tests::{Block, Pos, Table, World};

/// Every way to turn a copy.
pub fn turns() -> impl Iterator<Item = (Option<char>, u32)> {
    [None, Some('x'), Some('z')]
        .into_iter()
        .flat_map(|mirror| (0..4).map(move |quarters| (mirror, quarters)))
}

pub fn flags((mirror, quarters): (Option<char>, u32)) -> String {
    let mirror = mirror.map(|axis| format!(" --mirror {axis}")).unwrap_or_default();
    if quarters == 0 { mirror } else { format!("{mirror} --rotate {}", quarters * 90) }
}

/// Where a cell of a box from 0,0,0 lands, if north is +z.
pub fn landed(
    [mut x, y, mut z]: Pos,
    [mut width, _, mut depth]: Pos,
    (mirror, quarters): (Option<char>, u32),
) -> Pos {
    match mirror {
        Some('x') => x = width - 1 - x,
        Some(_) => z = depth - 1 - z,
        None => {}
    }
    for _ in 0..quarters {
        (x, z, width, depth) = (z, width - 1 - x, depth, width);
    }
    [x, y, z]
}

pub fn plus(a: Pos, b: Pos) -> Pos {
    [0, 1, 2].map(|i| a[i] + b[i])
}

/// An `.mts` of this version. Each cell, x fastest and z slowest, is its node, its chance and its param2.
pub fn mts(
    version: u16,
    size: [u16; 3],
    layers: &[u8],
    names: &[&str],
    cells: &[(u16, u8, u8)],
) -> Vec<u8> {
    let mut head = b"MTSM".to_vec();
    head.extend([version, size[0], size[1], size[2]].into_iter().flat_map(u16::to_be_bytes));
    head.extend(layers);
    head.extend((names.len() as u16).to_be_bytes());
    for name in names {
        head.extend((name.len() as u16).to_be_bytes().iter().chain(name.as_bytes()));
    }
    let mut body = Vec::from_iter(cells.iter().flat_map(|cell| cell.0.to_be_bytes()));
    body.extend(cells.iter().map(|cell| cell.1).chain(cells.iter().map(|cell| cell.2)));
    let mut file = ZlibEncoder::new(head, Compression::fast());
    file.write_all(&body).unwrap();
    file.finish().unwrap()
}

/// One node from -32,-16,-32 to 31,15,31.
pub fn filled(node: &str) -> World {
    World::new(Table::Pos, between([-2, -1, -2], [1, 0, 1]).map(|at| (at, Block::filled(29, node))))
}
