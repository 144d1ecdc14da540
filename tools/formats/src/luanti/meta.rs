//! What voxherd needs of `map_meta.txt` and `env_meta.txt`.

use std::path::Path;
use std::{fs, io};

use voxherd_storage::ChunkGrid;

use super::{FolderError, Settings};

const MAP_META: &str = "map_meta.txt";
const ENV_META: &str = "env_meta.txt";

/// The grid of a world's mapchunks, which must be cubes.
pub fn chunk_grid(folder: &Path) -> Result<ChunkGrid, FolderError> {
    let Some(text) = setting(folder, MAP_META, "chunksize")? else {
        return Ok(ChunkGrid::default());
    };
    let cube = sizes(&text).filter(|[x, y, z]| x == y && y == z);
    cube.and_then(|[side, ..]| ChunkGrid::new(side).ok()).ok_or(FolderError::ChunkSize(text))
}

/// The mapblocks along each axis of a world's mapchunks, if it says; or the text that is no size
/// that the engine would use.
pub fn mapchunk_size(folder: &Path) -> Result<Option<Result<[u32; 3], String>>, FolderError> {
    const MAX_SIDE: u32 = 999;
    let is_usable = |size: &[u32; 3]| size.iter().all(|side| (1..=MAX_SIDE).contains(side));
    let text = setting(folder, MAP_META, "chunksize")?;
    Ok(text.map(|text| sizes(&text).filter(is_usable).ok_or(text)))
}

/// A world's game time in seconds, if it has run.
pub fn game_time(folder: &Path) -> Result<Option<u64>, FolderError> {
    Ok(setting(folder, ENV_META, "game_time")?.and_then(|text| text.parse().ok()))
}

/// Sets a world's game time, and keeps the other lines of its file.
pub fn set_game_time(folder: &Path, seconds: u64) -> io::Result<()> {
    let path = folder.join(ENV_META);
    let old = match fs::read(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => b"EnvArgsEnd\n".to_vec(),
        read => read?,
    };
    let is_time = |line: &[u8]| {
        line.split(|&byte| byte == b'=').next().is_some_and(|key| key.trim_ascii() == b"game_time")
    };
    let mut new = format!("game_time = {seconds}\n").into_bytes();
    new.extend(old.split_inclusive(|&byte| byte == b'\n').filter(|line| !is_time(line)).flatten());
    fs::write(path, new)
}

/// `5` or `(5,2,5)`.
fn sizes(text: &str) -> Option<[u32; 3]> {
    let parts = text.trim_start_matches('(').trim_end_matches(')').split(',');
    match parts.map(|part| part.trim().parse().ok()).collect::<Option<Vec<u32>>>()?[..] {
        [side] => Some([side; 3]),
        [x, y, z] => Some([x, y, z]),
        _ => None,
    }
}

fn setting(folder: &Path, file: &str, key: &str) -> Result<Option<String>, FolderError> {
    let path = folder.join(file);
    let settings =
        Settings::read(&path).map_err(|source| FolderError::Settings { path, source })?;
    Ok(settings.get(key).map(str::to_owned))
}
