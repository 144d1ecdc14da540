//! Biomes that are stored at the corners of zones and blended between them.

use super::{Snapshot, World};
use crate::{CellPos, Error, ZoneId};

/// Corners along each side of one stored value, which holds a `u32` for each: its biome plus 1.
const PAGE: i32 = 32;

/// A biome's number; the host decides what it means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BiomeId(pub u16);

/// How much a corner weighs at a point. Distances are in zone sides.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Blend {
    /// (1.414 - the distance to it)³.
    #[default]
    Nearness,
    /// The distance to the opposite corner, cubed.
    OppositeCorner,
}

/// The biomes at one zone's corners: at low x and z, high x, high z, and high x and z.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ZoneBiomes(pub [BiomeId; 4]);

impl ZoneBiomes {
    /// Whether the four corners agree. Otherwise it is an edge zone.
    pub fn is_full(self) -> bool {
        self.0.iter().all(|biome| *biome == self.0[0])
    }

    /// The biome at a point of the zone, `x` and `z` being from 0 to 1. The weights of equal biomes
    /// add up; the greatest wins, and of equals the lowest id.
    pub fn at(self, x: f64, z: f64, blend: Blend) -> BiomeId {
        let distance = |corner: usize| {
            let (dx, dz) = (x - (corner & 1) as f64, z - (corner >> 1) as f64);
            (dx * dx + dz * dz).sqrt()
        };
        let weight = |corner: usize| match blend {
            Blend::Nearness => (1.414 - distance(corner)).powi(3),
            Blend::OppositeCorner => distance(corner ^ 3).powi(3),
        };
        let total =
            |biome| (0..4).filter(|&corner| self.0[corner] == biome).map(weight).sum::<f64>();
        let best =
            self.0.into_iter().max_by(|&a, &b| total(a).total_cmp(&total(b)).then(b.cmp(&a)));
        best.unwrap_or(self.0[0])
    }
}

/// The name of the value that holds a corner, and where in it the corner is.
fn place(zone: ZoneId) -> (String, usize) {
    let name = format!("voxherd/biomes/{}/{}", zone.x.div_euclid(PAGE), zone.z.div_euclid(PAGE));
    (name, (zone.z.rem_euclid(PAGE) * PAGE + zone.x.rem_euclid(PAGE)) as usize * size_of::<u32>())
}

impl Snapshot {
    /// The biome at the corner of a zone where x and z are lowest, if it was set.
    pub fn corner_biome(&self, zone: ZoneId) -> Option<BiomeId> {
        let (name, at) = place(zone);
        let stored = u32::from_le_bytes(*self.value(&name)?.get(at..)?.first_chunk()?);
        stored.checked_sub(1)?.try_into().ok().map(BiomeId)
    }

    /// The biomes at a zone's corners, if all four were set.
    pub fn zone_biomes(&self, zone: ZoneId) -> Option<ZoneBiomes> {
        let corner = |dx, dz| {
            self.corner_biome(ZoneId::new(zone.x.checked_add(dx)?, zone.z.checked_add(dz)?))
        };
        Some(ZoneBiomes([corner(0, 0)?, corner(1, 0)?, corner(0, 1)?, corner(1, 1)?]))
    }

    /// The biome at the centre of a cell, if its zone's corners were set.
    pub fn biome_at(&self, cell: CellPos, blend: Blend) -> Result<Option<BiomeId>, Error> {
        let zone = ZoneId::from_cell(cell)?;
        let corner = zone.cells(0..=0).min();
        let across = |cells: i32| (f64::from(cells) + 0.5) / f64::from(ZoneId::SIDE);
        Ok(self
            .zone_biomes(zone)
            .map(|biomes| biomes.at(across(cell.x - corner.x), across(cell.z - corner.z), blend)))
    }
}

impl World {
    /// Sets the biome at the corner of a zone where x and z are lowest. Four zones share it.
    pub fn set_corner_biome(&mut self, zone: ZoneId, biome: BiomeId) -> Result<(), Error> {
        let (name, at) = place(zone);
        let mut page = self.value(&name).unwrap_or_default().to_vec();
        page.resize((PAGE * PAGE) as usize * size_of::<u32>(), 0);
        page[at..][..size_of::<u32>()].copy_from_slice(&(u32::from(biome.0) + 1).to_le_bytes());
        self.set_own_value(&name, Some(&page))
    }
}
