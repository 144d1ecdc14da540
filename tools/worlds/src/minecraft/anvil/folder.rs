//! Finds the region files of one dimension, and what else a world's folder has to say.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use voxherd_storage::{CellBox, CellPos};

use super::dimensions::{self, CUBIC_REGIONS, children, name_of_folder, short_name};
use super::error::reading;
use super::inflate::{GZIP, with_plain};
use super::nbt::Tag;
use super::{AnvilError, Region};
use crate::platform::read_at;

/// The position of a region: 512 x 512 cells. Ordered by z first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RegionPos {
    /// South.
    pub z: i32,
    /// East.
    pub x: i32,
}

/// The region files of one dimension.
#[derive(Clone, Debug, Default)]
pub struct Dimension {
    /// `overworld`, `nether`, `end`, `NAMESPACE:NAME` or a mod's folder; `None` if only its regions were named.
    pub name: Option<String>,
    /// Each region's file.
    pub regions: BTreeMap<RegionPos, PathBuf>,
    /// The regions whose file is in a format that is not read, such as `.linear`.
    pub unsupported: BTreeSet<RegionPos>,
    /// Files that look like regions and are not read: by their names, the game does not use them.
    pub strays: Vec<PathBuf>,
    /// Further folders with regions of this dimension, which are not read.
    pub twins: Vec<PathBuf>,
    /// The world's other dimensions that have regions.
    pub others: Vec<String>,
    /// The world's folder, if that is what was named.
    world: Option<PathBuf>,
}

/// Whether `folder` is a Minecraft world, one of its dimensions, or a folder of regions.
pub fn is_world(folder: &Path) -> bool {
    ["level.dat", "region", CUBIC_REGIONS, "dimensions", "DIM-1/region", "DIM1/region"]
        .iter()
        .any(|name| folder.join(name).exists())
        || children(folder).iter().any(|file| is_region_name(file))
}

/// Whether a file is named as a region is, in any format.
pub fn is_region_name(file: &Path) -> bool {
    let has_ending = |ending| file.extension().is_some_and(|own| own.eq_ignore_ascii_case(ending));
    has_ending("mca")
        || has_ending("mcr")
        || region_name(file).is_some_and(|it| !it.1.contains('.'))
}

impl Dimension {
    /// The dimension `wanted`, or else the overworld, of a world; or what a folder of regions or one
    /// region file holds.
    pub fn open(path: &Path, wanted: Option<&str>) -> Result<Dimension, AnvilError> {
        let wanted = wanted.filter(|&wanted| name_of_folder(path) != Some(&short_name(wanted)));
        let mut found = Dimension::default();
        if path.is_file() {
            let pos = place(path)?;
            found.regions.insert(pos, path.to_owned());
            // A renamed copy of a region is known by its table, which PocketMine's format has too.
            let is_copy = Region::open(path, pos)?.has_likely_table()
                && path.extension().is_none_or(|ending| ending != "mcapm");
            let is_other = region_name(path).is_some_and(|(_, ending)| !is_read(ending));
            found.unsupported.extend((is_other && !is_copy).then_some(pos));
        } else {
            found.list(path)?;
        }
        match (found.regions.is_empty(), wanted) {
            (true, _) => Dimension::of_world(path, &short_name(wanted.unwrap_or("overworld"))),
            (false, None) => Ok(found),
            (false, Some(_)) => Err(AnvilError::OneDimension(path.to_owned())),
        }
    }

    /// Which of the game's own it is, by whichever of its folders or files it was named.
    pub fn kind(&self) -> Option<&'static str> {
        self.regions.values().next().and_then(|file| name_of_folder(file))
    }

    /// Opens a region, if the dimension has it.
    pub fn region(&self, pos: RegionPos) -> Result<Option<Region>, AnvilError> {
        let region = self.regions.get(&pos).map(|path| Region::open(path, pos)).transpose()?;
        if self.unsupported.contains(&pos) {
            return Ok(region.map(Region::in_other_format));
        }
        Ok(region)
    }

    /// Opens the file in which a region's entities are from 1.17 on, if there is one.
    pub fn entities(&self, pos: RegionPos) -> Result<Option<Region>, AnvilError> {
        let beside = |path: &PathBuf| {
            let folder = path.parent().filter(|folder| folder.ends_with("region"))?;
            Some(folder.with_file_name("entities").join(path.file_name()?))
        };
        let path = self.regions.get(&pos).and_then(beside).filter(|path| path.is_file());
        path.map(|path| Region::open(&path, pos)).transpose()
    }

    /// Where new players appear, if that is in this dimension and `level.dat` can be read.
    pub fn spawn(&self) -> Option<CellPos> {
        let read = |data: Tag<'_>| {
            let [x, y, z, spawn] = data.fields(["SpawnX", "SpawnY", "SpawnZ", "spawn"]);
            let [pos, dimension] = spawn.fields(["pos", "dimension"]);
            let dimension = String::from_utf8_lossy(dimension.string().unwrap_or(b"overworld"));
            let cell = match pos.ints() {
                Some(&[x, y, z]) => Some([x, y, z].map(i32::from_be_bytes)),
                _ => x.int().zip(y.int()).zip(z.int()).map(|((x, y), z)| [x, y, z]),
            };
            cell.filter(|_| self.name == Some(short_name(&dimension)))
        };
        let cell = CellPos::from(read_level(self.world.as_ref()?, read)?);
        CellBox::WORLD.contains(cell).then_some(cell)
    }

    /// How many players have a file in the world.
    pub fn players(&self) -> u64 {
        let folders =
            self.world.iter().flat_map(|w| ["playerdata", "players/data"].map(|f| w.join(f)));
        let files = folders.flat_map(|folder| children(&folder));
        files.filter(|file| file.extension().is_some_and(|ending| ending == "dat")).count() as u64
    }

    fn of_world(world: &Path, wanted: &str) -> Result<Dimension, AnvilError> {
        let mut chosen: Option<Dimension> = None;
        let mut others = Vec::new();
        for (name, folder) in dimensions::folders(world) {
            let is_wanted = name.eq_ignore_ascii_case(wanted);
            let is_cubic = folder.join(CUBIC_REGIONS).is_dir();
            let mut found = Dimension::default();
            found.list(&folder.join("region"))?;
            if is_wanted && is_cubic {
                return Err(AnvilError::CubicChunks(folder.join(CUBIC_REGIONS)));
            } else if found.regions.is_empty() && !is_cubic || others.contains(&name) {
                continue;
            } else if !is_wanted {
                others.push(name);
            } else if let Some(chosen) = &mut chosen {
                chosen.twins.push(folder);
            } else {
                chosen = Some(Dimension { name: Some(name), ..found });
            }
        }
        let path = world.to_owned();
        match chosen {
            Some(found) => Ok(Dimension { others, world: Some(path), ..found }),
            None => Err(AnvilError::NoRegions { path, wanted: wanted.to_owned(), found: others }),
        }
    }

    fn list(&mut self, folder: &Path) -> Result<(), AnvilError> {
        if !folder.is_dir() {
            return Ok(());
        }
        let mut other_formats = Vec::new();
        for entry in fs::read_dir(folder).map_err(reading(folder))? {
            let path = entry.map_err(reading(folder))?.path();
            match region_name(&path).filter(|(pos, _)| pos.is_in_range() && path.is_file()) {
                Some((pos, "mca")) => drop(self.regions.insert(pos, path)),
                Some((pos, ending)) => other_formats.push((pos, ending.to_owned(), path)),
                None if is_region_name(&path) => self.strays.push(path),
                None => {}
            }
        }
        other_formats.sort();
        let has_anvil = !self.regions.is_empty();
        for (pos, ending, path) in other_formats {
            // The game leaves its .mcr files behind when it upgrades a world, and makes backups
            // such as r.0.0.mca.123.backup.
            let is_leftover = ending == "mcr" && has_anvil || ending.contains('.');
            match self.regions.entry(pos) {
                Entry::Vacant(place) if !is_leftover => {
                    self.unsupported.extend((!is_read(&ending)).then_some(pos));
                    place.insert(path);
                }
                Entry::Occupied(_) if is_leftover => {}
                _ => self.strays.push(path),
            }
        }
        self.strays.sort();
        Ok(())
    }
}

impl RegionPos {
    fn is_in_range(self) -> bool {
        [self.x, self.z].iter().all(|part| (CellPos::MIN >> 9..=CellPos::MAX >> 9).contains(part))
    }
}

/// The data version of the game that last saved the world in this folder.
pub(in crate::minecraft) fn saved_version(world: &Path) -> Option<i32> {
    read_level(world, |data| data.get("DataVersion").int())
}

/// What `read` finds in a world's `level.dat`, if that can be read.
fn read_level<T>(world: &Path, read: impl FnOnce(Tag<'_>) -> Option<T>) -> Option<T> {
    let path = world.join("level.dat");
    let len = path.metadata().ok().filter(|file| file.is_file())?.len().try_into().ok()?;
    let load = |out: &mut [u8]| read_at(&File::open(&path)?, 0, out);
    with_plain(GZIP, len, load, |plain| Ok(read(Tag::root(plain)?.get("Data")))).ok()?.ok()?
}

fn is_read(ending: &str) -> bool {
    matches!(ending, "mca" | "mcr")
}

/// The position and the ending of a file that is named `r.X.Z.ENDING`.
pub(super) fn region_name(path: &Path) -> Option<(RegionPos, &str)> {
    let name = path.file_name()?.to_str()?;
    let (x, rest) = name.strip_prefix("r.")?.split_once('.')?;
    let (z, ending) = rest.split_once('.')?;
    let pos = RegionPos { x: x.parse().ok()?, z: z.parse().ok()? };
    (name == format!("r.{}.{}.{ending}", pos.x, pos.z)).then_some((pos, ending))
}

/// Where a file lies that was named on its own.
fn place(path: &Path) -> Result<RegionPos, AnvilError> {
    let pos = match region_name(path) {
        Some((pos, _)) => pos,
        None => {
            let region = Region::open(path, RegionPos::default())?;
            let nowhere = region.chunks().next().is_none().then(RegionPos::default);
            region.stated_pos()?.or(nowhere).ok_or(AnvilError::Unplaced(path.to_owned()))?
        }
    };
    if pos.is_in_range() { Ok(pos) } else { Err(AnvilError::TooFar(path.to_owned())) }
}
