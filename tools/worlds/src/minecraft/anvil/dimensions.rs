//! Where the game, its servers and its mods keep the dimensions of a world.
//!
//! ```text
//! from 26.1, and data packs  WORLD/dimensions/NAMESPACE/NAME
//! before 26.1                WORLD, WORLD/DIM-1, WORLD/DIM1
//! Paper, Spigot              WORLD_nether/DIM-1, WORLD_the_end/DIM1, WORLD_NAMESPACE_NAME/dimensions/..
//! Forge to 1.12              WORLD/DIM7, or any other name
//! Forge 1.13-1.15            WORLD/NAMESPACE/NAME
//! ```

use std::fs;
use std::path::{Path, PathBuf};

/// Each of the game's own dimensions: its name here, its id, and its folder before 26.1.
const VANILLA: [(&str, &str, &str); 3] =
    [("overworld", "overworld", ""), ("nether", "the_nether", "DIM-1"), ("end", "the_end", "DIM1")];

/// Where the mod Cubic Chunks has its land, in place of `region`.
pub(super) const CUBIC_REGIONS: &str = "region3d";

/// The name and the folder of each dimension that a world may have. Of two with one name, the
/// first counts.
pub(super) fn folders(world: &Path) -> Vec<(String, PathBuf)> {
    let mut found = by_id(&world.join("dimensions"), 4);
    found.extend(VANILLA.map(|(name, _, folder)| (name.into(), world.join(folder))));
    found.extend(beside(world));
    found.extend(of_mods(world));
    found
}

/// The dimensions in `root/NAMESPACE/NAME`, where a name has up to `parts` parts. Links could make
/// a loop, so there has to be a limit.
fn by_id(root: &Path, parts: usize) -> Vec<(String, PathBuf)> {
    let mut found = Vec::new();
    let mut level = children(root);
    for _ in 0..parts {
        level.retain(|folder| !is_another_world(folder));
        level = level.iter().flat_map(|folder| subfolders(folder)).collect();
        for folder in level.extract_if(.., |folder| has_land(folder)) {
            let parts = folder.strip_prefix(root).unwrap_or(&folder).iter();
            let id = Vec::from_iter(parts.map(|part| part.to_string_lossy())).join("/");
            found.push((short_name(&id.replacen('/', ":", 1)), folder));
        }
    }
    found
}

/// The dimensions that a server has moved to worlds of their own, named after this one.
fn beside(world: &Path) -> Vec<(String, PathBuf)> {
    let world = fs::canonicalize(world).unwrap_or_default();
    let Some((parent, own_name)) = world.parent().zip(world.file_name()) else {
        return Vec::new();
    };
    let prefix = format!("{}_", own_name.to_string_lossy());
    let mut found = Vec::new();
    for other in children(parent) {
        let name = other.file_name().unwrap_or_default().to_string_lossy();
        // With an overworld, it is a whole world that happens to have such a name.
        match name.strip_prefix(&prefix).filter(|_| !has_land(&other)) {
            Some("nether") => found.push(("nether".into(), other.join("DIM-1"))),
            Some("the_end") => found.push(("end".into(), other.join("DIM1"))),
            Some(ending) => {
                let all = by_id(&other.join("dimensions"), 4).into_iter();
                found.extend(all.filter(|(id, _)| id.replace([':', '/'], "_") == ending));
            }
            None => {}
        }
    }
    found
}

fn of_mods(world: &Path) -> Vec<(String, PathBuf)> {
    let mut found = by_id(world, 1);
    found.retain(|(_, folder)| !is_another_world(folder));
    for folder in children(world).into_iter().filter(|folder| has_land(folder)) {
        let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let is_vanilla = VANILLA.iter().any(|names| name == names.2);
        if !is_vanilla && (name.starts_with("DIM") || !is_another_world(&folder)) {
            found.push((name, folder));
        }
    }
    found
}

fn has_land(folder: &Path) -> bool {
    folder.join("region").is_dir() || folder.join(CUBIC_REGIONS).is_dir()
}

/// Such as a backup inside the world's folder.
fn is_another_world(folder: &Path) -> bool {
    folder.join("level.dat").exists()
}

/// Which of the game's own dimensions a folder is named for, given it or a path inside it.
pub(super) fn name_of_folder(path: &Path) -> Option<&'static str> {
    let path = std::path::absolute(path).ok()?;
    let folder = path.ancestors().find(|it| !it.is_file() && !it.ends_with("region"))?;
    // A world may have any name.
    let name = folder.file_name().filter(|_| !is_another_world(folder))?;
    VANILLA.iter().find(|names| name == names.1 || name == names.2).map(|names| names.0)
}

/// The name that a dimension has here, given any of its names.
pub(super) fn short_name(name: &str) -> String {
    let id = name.strip_prefix("minecraft:").unwrap_or(name);
    let is_it = |names: &&(&str, &str, &str)| {
        !id.is_empty() && [names.0, names.1, names.2].iter().any(|n| n.eq_ignore_ascii_case(id))
    };
    VANILLA.iter().find(is_it).map_or(name, |names| names.0).to_owned()
}

/// What a folder holds, sorted; nothing if it cannot be read.
pub(super) fn children(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths = Vec::from_iter(entries.map(|entry| entry.path()));
    paths.sort();
    paths
}

/// As [`children`], but without a look at each of the many files that `region` has.
fn subfolders(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let others = entries.filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_file()));
    let mut paths = Vec::from_iter(others.map(|entry| entry.path()));
    paths.sort();
    paths
}
