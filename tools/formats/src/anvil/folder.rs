//! Finds the region files of one dimension, and what else a world's folder has to say.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use voxherd_storage::platform::read_at;
use voxherd_storage::{CellBox, CellPos};

use super::error::reading;
use super::inflate::{GZIP, with_plain};
use super::nbt::Tag;
use super::{AnvilError, Region};

/// Each of the game's own dimensions: its name here, its id, and its folder before 26.1.
const VANILLA: [(&str, &str, &str); 3] =
    [("overworld", "overworld", ""), ("nether", "the_nether", "DIM-1"), ("end", "the_end", "DIM1")];

/// The position of a region: 512 x 512 cells. Ordered by z first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RegionPos {
    /// South.
    pub z: i32,
    /// East.
    pub x: i32,
}

/// The region files of one dimension.
#[derive(Clone, Debug)]
pub struct Dimension {
    /// `overworld`, `nether`, `end` or `NAMESPACE:NAME`; `None` if only its regions were named.
    pub name: Option<String>,
    /// Each region's file.
    pub regions: BTreeMap<RegionPos, PathBuf>,
    /// Files that end in `.mca` and are not named as regions are.
    pub strays: Vec<PathBuf>,
    /// The world's other dimensions that have regions.
    pub others: Vec<String>,
    /// The world's folder, if that is what was named.
    world: Option<PathBuf>,
}

/// Whether `folder` is a Minecraft world, one of its dimensions, or a folder of regions.
pub fn is_world(folder: &Path) -> bool {
    let is_region =
        |path: PathBuf| path.extension().is_some_and(|end| end == "mca" || end == "mcr");
    ["level.dat", "region", "dimensions", "DIM-1/region", "DIM1/region"]
        .iter()
        .any(|name| folder.join(name).exists())
        || children(folder).into_iter().any(is_region)
}

impl Dimension {
    /// The dimension `wanted`, or else the overworld, of a world; or what a folder of regions or one
    /// region file holds.
    pub fn open(path: &Path, wanted: Option<&str>) -> Result<Dimension, AnvilError> {
        let wanted = wanted.filter(|&wanted| name_of_folder(path) != Some(&short_name(wanted)));
        let mut found = Dimension::empty();
        if path.is_file() {
            found.regions.insert(place(path)?, path.to_owned());
        } else {
            found.list(path)?;
        }
        match (found.regions.is_empty(), wanted) {
            (true, _) => Dimension::of_world(path, &short_name(wanted.unwrap_or("overworld"))),
            (false, None) => Ok(found),
            (false, Some(_)) => Err(AnvilError::OneDimension(path.to_owned())),
        }
    }

    /// Whether it is the Nether, by whichever of its folders or files it was named.
    pub fn is_nether(&self) -> bool {
        self.regions.values().next().and_then(|file| name_of_folder(file)) == Some("nether")
    }

    /// Opens a region, if the dimension has it.
    pub fn region(&self, pos: RegionPos) -> Result<Option<Region>, AnvilError> {
        self.regions.get(&pos).map(|path| Region::open(path, pos)).transpose()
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
        let path = self.world.as_ref()?.join("level.dat");
        let len = path.metadata().ok().filter(|file| file.is_file())?.len().try_into().ok()?;
        let read = |plain: &[u8]| {
            let data = Tag::root(plain)?.get("Data");
            let [x, y, z, spawn] = data.fields(["SpawnX", "SpawnY", "SpawnZ", "spawn"]);
            let [pos, dimension] = spawn.fields(["pos", "dimension"]);
            let dimension = String::from_utf8_lossy(dimension.string().unwrap_or(b"overworld"));
            let cell = match pos.ints() {
                Some(&[x, y, z]) => Some([x, y, z].map(i32::from_be_bytes)),
                _ => x.int().zip(y.int()).zip(z.int()).map(|((x, y), z)| [x, y, z]),
            };
            Ok(cell.filter(|_| self.name == Some(short_name(&dimension))))
        };
        let load = |out: &mut [u8]| read_at(&File::open(&path)?, 0, out);
        let cell = CellPos::from(with_plain(GZIP, len, load, read).ok()?.ok()??);
        CellBox::WORLD.contains(cell).then_some(cell)
    }

    /// How many players have a file in the world.
    pub fn players(&self) -> u64 {
        let folders =
            self.world.iter().flat_map(|w| ["playerdata", "players/data"].map(|f| w.join(f)));
        let files = folders.flat_map(|folder| children(&folder));
        files.filter(|file| file.extension().is_some_and(|ending| ending == "dat")).count() as u64
    }

    fn empty() -> Dimension {
        let (regions, strays, others) = Default::default();
        Dimension { name: None, regions, strays, others, world: None }
    }

    fn of_world(world: &Path, wanted: &str) -> Result<Dimension, AnvilError> {
        let (mut chosen, mut others) = (None, Vec::new());
        for (name, folder) in region_folders(world) {
            let mut found = Dimension::empty();
            found.list(&folder)?;
            if found.regions.is_empty() || others.contains(&name) {
                continue;
            } else if name == wanted {
                chosen.get_or_insert(found);
            } else {
                others.push(name);
            }
        }
        let (path, wanted) = (world.to_owned(), wanted.to_owned());
        let mut files = [world, &world.join("region")].map(children).into_iter().flatten();
        match chosen {
            Some(found) => Ok(Dimension { name: Some(wanted), others, world: Some(path), ..found }),
            None if others.is_empty()
                && files.any(|file| file.extension().is_some_and(|ending| ending == "mcr")) =>
            {
                Err(AnvilError::McRegion(path))
            }
            None => Err(AnvilError::NoRegions { path, wanted, found: others }),
        }
    }

    fn list(&mut self, folder: &Path) -> Result<(), AnvilError> {
        if !folder.is_dir() {
            return Ok(());
        }
        for entry in fs::read_dir(folder).map_err(reading(folder))? {
            let path = entry.map_err(reading(folder))?.path();
            match named_pos(&path).filter(|pos| pos.is_in_range() && path.is_file()) {
                Some(pos) => drop(self.regions.insert(pos, path)),
                None if path.extension().is_some_and(|end| end == "mca") => self.strays.push(path),
                None => {}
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

/// Each place where a dimension may have its regions. The newer layout comes first.
fn region_folders(world: &Path) -> Vec<(String, PathBuf)> {
    let root = world.join("dimensions");
    let (mut found, mut level) = (Vec::new(), children(&root));
    // An id's path may have several parts. Links could make a loop, hence the limit.
    for _ in 0..4 {
        level = level.iter().flat_map(|folder| children(folder)).collect();
        level.retain(|folder| folder.is_dir());
        for folder in level.extract_if(.., |folder| folder.join("region").is_dir()) {
            let parts = folder.strip_prefix(&root).unwrap_or(&folder).iter();
            let id = Vec::from_iter(parts.map(|part| part.to_string_lossy())).join("/");
            found.push((short_name(&id.replacen('/', ":", 1)), folder.join("region")));
        }
    }
    found.extend(VANILLA.map(|(name, _, folder)| (name.into(), world.join(folder).join("region"))));
    found
}

/// Which of the game's own dimensions a folder is named for, given it or a path inside it.
fn name_of_folder(path: &Path) -> Option<&'static str> {
    let path = std::path::absolute(path).ok()?;
    let folder = path.ancestors().find(|it| !it.is_file() && !it.ends_with("region"))?;
    // A world may have any name.
    let name = folder.file_name().filter(|_| !folder.join("level.dat").exists())?;
    VANILLA.iter().find(|names| name == names.1 || name == names.2).map(|names| names.0)
}

fn short_name(name: &str) -> String {
    let id = name.strip_prefix("minecraft:").unwrap_or(name);
    let is_it = |names: &&(&str, &str, &str)| {
        !id.is_empty() && [names.0, names.1, names.2].iter().any(|n| n.eq_ignore_ascii_case(id))
    };
    VANILLA.iter().find(is_it).map_or(name, |names| names.0).to_owned()
}

fn children(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths = Vec::from_iter(entries.map(|entry| entry.path()));
    paths.sort();
    paths
}

fn named_pos(path: &Path) -> Option<RegionPos> {
    let name = path.file_name()?.to_str()?;
    let (x, z) = name.strip_prefix("r.")?.strip_suffix(".mca")?.split_once('.')?;
    let pos = RegionPos { x: x.parse().ok()?, z: z.parse().ok()? };
    (name == format!("r.{}.{}.mca", pos.x, pos.z)).then_some(pos)
}

/// Where a file lies that was named on its own.
fn place(path: &Path) -> Result<RegionPos, AnvilError> {
    let pos = match named_pos(path) {
        Some(pos) => pos,
        None => {
            let region = Region::open(path, RegionPos::default())?;
            let nowhere = region.chunks().next().is_none().then(RegionPos::default);
            region.stated_pos()?.or(nowhere).ok_or(AnvilError::Unplaced(path.to_owned()))?
        }
    };
    if pos.is_in_range() { Ok(pos) } else { Err(AnvilError::TooFar(path.to_owned())) }
}
