//! What a world's files say of it.

use super::settings::MAP_META;
use super::{LuantiWorld, Map, Settings, game_id, game_time, mapchunk_size};
use crate::JobError;
use crate::seam::Description;

impl LuantiWorld {
    pub(super) fn description(&self) -> Result<Description, JobError> {
        let mut map = Map::open(&self.map)?;
        let (backend, table) = match &map {
            Map::Sqlite(map) => ("sqlite3", Some(map.layout())),
            Map::Postgres(_) => ("postgresql", None),
        };
        Ok(Description {
            bytes: map.size()?,
            game: game_id(self.files()),
            generator: self.generator_setting("mg_name"),
            backend: Some(backend),
            table,
            chunk_size: mapchunk_size(self.files())?.and_then(Result::ok),
            game_millis: game_time(self.files())?.map(|seconds| seconds.saturating_mul(1000)),
        })
    }

    pub(super) fn generator_setting(&self, key: &str) -> Option<String> {
        Settings::read(&self.files().join(MAP_META)).ok()?.get(key).map(str::to_owned)
    }
}
