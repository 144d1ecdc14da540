//! What voxherd needs of `map_meta.txt` and `env_meta.txt`.

use std::path::Path;
use std::{fs, io};

use voxherd_storage::ChunkGrid;

use super::{FolderError, Settings};

const ENV_META: &str = "env_meta.txt";

/// The grid of a world's mapchunks.
pub fn chunk_grid(folder: &Path) -> Result<ChunkGrid, FolderError> {
    let Some(text) = setting(folder, "map_meta.txt", "chunksize")? else {
        return Ok(ChunkGrid::default());
    };
    let parts = text.trim_start_matches('(').trim_end_matches(')').split(',');
    let grid = match Vec::from_iter(parts.map(|part| part.trim().parse().ok()))[..] {
        [Some(size)] => ChunkGrid::new(size).ok(),
        [Some(x), y, z] if [y, z] == [Some(x); 2] => ChunkGrid::new(x).ok(),
        _ => None,
    };
    grid.ok_or(FolderError::ChunkSize(text))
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

fn setting(folder: &Path, file: &str, key: &str) -> Result<Option<String>, FolderError> {
    let path = folder.join(file);
    let settings =
        Settings::read(&path).map_err(|source| FolderError::Settings { path, source })?;
    Ok(settings.get(key).map(str::to_owned))
}
