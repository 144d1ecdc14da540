//! The items and objects of a game, from the file that the mod of `nodes-mod` writes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use voxherd_games::{ITEMS_FILE, minetest_game};

use crate::{JobError, read_text};

const FORMAT: u32 = 1;

#[derive(Clone, Debug, Deserialize)]
pub struct Items {
    format: u32,
    /// The groups of each item. Nodes are items too, and so are aliases.
    pub items: BTreeMap<String, Vec<String>>,
    pub objects: Vec<String>,
    /// Old nodes that the game replaces when it loads their blocks.
    #[serde(default)]
    pub converted: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
enum ItemsError {
    #[error(
        "the game's items and objects are not known, since {} is missing; install the mod of \
         `voxherd nodes-mod` in place of an older one, and start the server once",
        .0.display()
    )]
    Missing(PathBuf),
    #[error("{} is not a list of a game's items: {source}", path.display())]
    Json { path: PathBuf, source: serde_json::Error },
    #[error("{} has format {format}, which needs a later voxherd", path.display())]
    Format { path: PathBuf, format: u32 },
}

crate::particular_errors!(ItemsError);

impl Items {
    /// Minetest Game's.
    pub fn built_in() -> Items {
        serde_json::from_str(minetest_game::ITEMS).expect("a test reads the built-in items")
    }

    /// Reads the file in `folder`.
    pub fn load(folder: &Path) -> Result<Items, JobError> {
        let path = folder.join(ITEMS_FILE);
        if !path.exists() {
            return Err(ItemsError::Missing(path).into());
        }
        match serde_json::from_str(&read_text(&path)?) {
            Ok(items @ Items { format: FORMAT, .. }) => Ok(items),
            Ok(Items { format, .. }) => Err(ItemsError::Format { path, format }.into()),
            Err(source) => Err(ItemsError::Json { path, source }.into()),
        }
    }
}
