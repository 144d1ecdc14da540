//! What makes two runs the same job: all that the result depends on, besides the source.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use voxherd::tools::{NodeDefsTools, RulesTools};
use voxherd::{Name, NodeDef, NodeDefs};
use voxherd_kernels::mix;
use voxherd_storage::Area;
use voxherd_worlds::database::{Layout, MapFormat};
use voxherd_worlds::game::Game;
use voxherd_worlds::{Edit, Job};

use super::Shard;

pub(super) const COMMAND: &str = "command";
pub(super) const SOURCE: &str = "source";
pub(super) const DIMENSION: &str = "dimension";
pub(super) const FORMAT: &str = "map";
pub(super) const MAPPING: &str = "mapping";
/// Each format has digests of its own, so shards of two are never of one job.
pub(super) const SHARD_FORMAT: &str = "shard_format";
/// A shard keeps no connection string, which may have a password.
pub(super) const POSTGRES: &str = "postgresql";

/// Each setting, under its key in a manifest. It has no path, which differs between
/// machines, and no number of threads or instruction set, which change no result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Identity(pub(super) BTreeMap<String, String>);

impl Identity {
    pub(super) fn new(command: &str, job: &Job, edit: Option<Edit<'_>>, shard: Shard) -> Identity {
        let mut identity = Identity(BTreeMap::new());
        identity.set(COMMAND, command);
        identity.set("voxherd", env!("CARGO_PKG_VERSION"));
        identity.set(SHARD_FORMAT, 2);
        identity.set("shards", shard.count());
        identity.set("area", area(job.area));
        // It sets the columns that shards are made of.
        identity.set("window", job.window);
        identity.set("relight", job.relight);
        identity.set("nodes", game(&job.game));
        if let Some(Edit { rules, seed, ignore_labels }) = edit {
            identity.set("rules", digest(&rules.meaning()));
            identity.set("seed", seed);
            identity.set("ignore_labels", ignore_labels);
        }
        identity
    }

    pub(super) fn set(&mut self, name: &str, value: impl ToString) {
        self.0.insert(name.to_owned(), value.to_string());
    }

    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    pub(super) fn set_format(&mut self, format: &MapFormat) {
        let name = match format {
            MapFormat::Sqlite(Layout::Pos) => "pos",
            MapFormat::Sqlite(Layout::Xyz) => "xyz",
            MapFormat::Postgres(_) => POSTGRES,
        };
        self.set(FORMAT, name);
    }

    /// The table that was asked for, if one was.
    pub(super) fn table(&self) -> Option<Layout> {
        match self.get(FORMAT)? {
            "pos" => Some(Layout::Pos),
            "xyz" => Some(Layout::Xyz),
            _ => None,
        }
    }

    /// The settings that differ, in words, if any do.
    pub(super) fn differences(&self, other: &Identity) -> Option<String> {
        let differs = |key: &&str| self.get(key) != other.get(key);
        let keys = BTreeSet::from_iter(self.0.keys().chain(other.0.keys()).map(String::as_str));
        // After one of these, the rest need not mean the same.
        let list = match ["voxherd", SHARD_FORMAT, COMMAND, SOURCE].into_iter().find(differs) {
            Some(key) => vec![describe(key)],
            None => keys.into_iter().filter(differs).map(describe).collect(),
        };
        (!list.is_empty()).then(|| list.join(", "))
    }
}

/// A setting, as the user knows it.
fn describe(key: &str) -> String {
    let words = match key {
        COMMAND => "the command",
        SOURCE => "the kind of source",
        FORMAT => "--table or --pgsql",
        MAPPING => "the mapping",
        "voxherd" | SHARD_FORMAT => "the version of voxherd",
        "shards" => "the number of shards",
        "nodes" => "the node definitions",
        "rules" => "the rules or their parameters",
        flag => return format!("--{}", flag.replace('_', "-").escape_debug()),
    };
    words.to_owned()
}

fn area(area: Area) -> String {
    let (side, cells) = match area {
        Area::Everywhere => return "everywhere".to_owned(),
        Area::Inside(cells) => ("inside", cells),
        Area::Outside(cells) => ("outside", cells),
    };
    json!([side, cells.min().to_array(), cells.max().to_array()]).to_string()
}

fn game(game: &Game) -> String {
    match game {
        Game::Written(defs) | Game::Stored(defs) => digest(nodes(defs).to_string().as_bytes()),
        _ => "built in".to_owned(),
    }
}

/// All of the definitions that the rows of a Luanti map can depend on.
fn nodes(defs: &NodeDefs) -> Value {
    let node = |(name, def): (&Name, &NodeDef)| {
        let light = (def.passes_light, def.passes_sunlight, def.light_source);
        json!([name.as_bytes(), defs.resolve(name.as_bytes()), def.empty, light, def.groups])
    };
    defs.iter().map(node).collect()
}

/// Stands for a value that is too long to keep. It tells mistakes apart, and is no signature.
pub(super) fn digest(bytes: &[u8]) -> String {
    format!("{:016x}", bytes.iter().fold(0, |key, &byte| mix(key, byte.into())))
}

#[cfg(test)]
mod tests {
    use voxherd::Rules;

    use super::*;

    /// Runs of one job on different builds must agree, whatever keys rules have gained since.
    #[test]
    fn the_digests_of_format_2_are_fixed() {
        let rules = "params = { p = 'v' }\n[[worker]]\nname = 'w'\nchance = 0.5\n\
            replace = { a = 'b' }\nwhere = [{ at = 'above', is = 'air' }]\n\
            move = { replace = { air = 'a' }, to = ['below'] }";
        assert_eq!(digest(&Rules::parse(rules).unwrap().meaning()), "a7f1aa82c7bce161");
        let defs = NodeDefs::new().define("a", NodeDef::cube().light_source(3)).alias("b", "a");
        assert_eq!(game(&Game::Written(defs.into())), "3fc7df03abda2dd5");
    }
}
