//! `demo`, `apply`, `relight` and `nodes-mod`.

use std::path::{Path, PathBuf};

use clap::Args;
use voxherd::{RuleError, Rules};
use voxherd_worlds::Edit;
use voxherd_worlds::share::Shard;

use super::{Light, Nodes, Output};
use crate::values;

/// Make a small world, take it through the seasons into winter, and draw the year
#[derive(Args)]
#[command(after_help = "Examples:\n  voxherd demo\n  voxherd demo my_demo --threads 1")]
pub(crate) struct DemoArgs {
    /// Where to put the world, the rules and the pictures
    #[arg(default_value = "voxherd-demo")]
    pub(crate) dir: PathBuf,
}

/// Run a rule file
#[derive(Args)]
#[command(after_help = "\
Examples:
  voxherd apply my_world winter.toml --in-place
  voxherd apply my_world seasons.toml --set season=spring --area -500,-30,-500:500,120,500 -o spring
  voxherd apply my_world winter.toml --shard 3/8 -o shards/3")]
pub(crate) struct ApplyArgs {
    /// The world to change
    pub(crate) world: PathBuf,
    /// The rule file
    #[arg(value_name = "RULES.toml")]
    pub(crate) rules: PathBuf,
    #[command(flatten)]
    pub(crate) options: RuleOptions,
    #[command(flatten)]
    pub(crate) output: Output,
    #[command(flatten)]
    pub(crate) light: Light,
    /// Do only part I of N, from 1, and write it to the file that -o names; `merge` joins the parts
    #[arg(long, value_name = "I/N", conflicts_with_all = ["in_place", "dry_run", "force"])]
    pub(crate) shard: Option<Shard>,
}

/// Recompute day and night light
#[derive(Args)]
#[command(after_help = "\
Examples:
  voxherd relight my_world --in-place
  voxherd relight my_world --area -100,-30,-100:100,60,100 --dry-run")]
pub(crate) struct RelightArgs {
    /// The world to change
    pub(crate) world: PathBuf,
    #[command(flatten)]
    pub(crate) output: Output,
    #[command(flatten)]
    pub(crate) nodes: Nodes,
}

/// Install the Luanti mod that writes a game's node definitions for voxherd
#[derive(Args)]
#[command(after_help = "Example:\n  voxherd nodes-mod my_world")]
pub(crate) struct NodesModArgs {
    /// A world folder, or a folder of mods
    pub(crate) folder: PathBuf,
}

/// How a rule file is run.
#[derive(Args)]
pub(crate) struct RuleOptions {
    /// Give a parameter of the rule file another value
    #[arg(long, value_name = "NAME=VALUE", value_parser = values::setting)]
    set: Vec<(String, String)>,
    /// The seed for chance: the same seed gives the same result
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Run workers whatever their label conditions, and write no label
    #[arg(long)]
    ignore_labels: bool,
}

impl RuleOptions {
    pub(crate) fn are_default(&self) -> bool {
        self.set.is_empty() && self.seed == 0 && !self.ignore_labels
    }

    pub(crate) fn load(&self, path: &Path) -> Result<Rules, RuleError> {
        let mut rules = Rules::load(path)?;
        self.set.iter().try_for_each(|(param, value)| rules.set(param, value))?;
        Ok(rules)
    }

    pub(crate) fn edit<'a>(&self, rules: &'a Rules) -> Edit<'a> {
        Edit { rules, seed: self.seed, ignore_labels: self.ignore_labels }
    }
}
