//! What voxherd needs of `map_meta.txt` and `env_meta.txt`.

use std::path::Path;
use std::{fs, io};

use voxherd_storage::ChunkGrid;

use super::settings::{ENV_META, MAP_META};
use super::{FolderError, Settings};

/// The grid of a world's mapchunks, which must be cubes.
pub fn chunk_grid(folder: &Path) -> Result<ChunkGrid, FolderError> {
    let Some(text) = chunk_size(folder)? else {
        return Ok(ChunkGrid::default());
    };
    let cube = sizes(&text).filter(|[x, y, z]| x == y && y == z);
    cube.and_then(|[side, ..]| ChunkGrid::new(side).ok()).ok_or(FolderError::ChunkSize(text))
}

/// The mapblocks along each axis of a world's mapchunks, if it says; or the text that is no size
/// that Luanti would use.
pub fn mapchunk_size(folder: &Path) -> Result<Option<Result<[u32; 3], String>>, FolderError> {
    const MAX_SIDE: u32 = 999;
    const MAX_VOLUME: u32 = 2000;
    let is_usable = |size: &[u32; 3]| {
        size.iter().all(|side| (1..=MAX_SIDE).contains(side))
            && size.iter().product::<u32>() <= MAX_VOLUME
    };
    Ok(chunk_size(folder)?.map(|text| sizes(&text).filter(is_usable).ok_or(text)))
}

/// A world's game time in seconds, if it has run.
pub fn game_time(folder: &Path) -> Result<Option<u64>, FolderError> {
    let settings = Settings::read(&folder.join(ENV_META))?;
    let seconds = |text: &str| text.parse().map_err(|_| FolderError::GameTime(text.to_owned()));
    settings.agreed("game_time", None)?.map(seconds).transpose()
}

/// Sets a world's game time, and keeps the other lines of its file.
pub fn set_game_time(folder: &Path, seconds: u64) -> io::Result<()> {
    let path = folder.join(ENV_META);
    if !path.exists() {
        fs::write(&path, "EnvArgsEnd\n")?;
    }
    Settings::change(&path, &[("game_time", Some(&seconds.to_string()))])
}

fn chunk_size(folder: &Path) -> Result<Option<String>, FolderError> {
    let settings = Settings::read(&folder.join(MAP_META))?;
    Ok(settings.agreed("chunksize", Some("5"))?.map(str::to_owned))
}

/// `5` or `(5,2,5)`. What else Luanti takes differs from version to version.
fn sizes(text: &str) -> Option<[u32; 3]> {
    let number = |part: &str| part.parse().ok().filter(|_| !part.starts_with('+'));
    let inside = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let parts = inside.unwrap_or(text).trim_ascii().splitn(4, ',').map(str::trim_ascii_start);
    match (parts.map(number).collect::<Option<Vec<u32>>>()?.as_slice(), inside) {
        (&[side], None) => Some([side; 3]),
        (&[x, y, z], _) => Some([x, y, z]),
        _ => None,
    }
}
