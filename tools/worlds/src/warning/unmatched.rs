//! A name of the user's that matched nothing in a world.

use std::fmt;

use serde::{Deserialize, Serialize};
use voxherd::Name;
use voxherd::tools::UnmatchedTools;

use super::{Text, Warning, written_by_user};

/// A name or pattern that matched nothing that it was tried on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unmatched {
    /// The worker that has it, if one does.
    pub worker: Option<Text>,
    /// The name or pattern.
    pub source: Text,
    /// What it was tried on, such as `node` or `dropped item`.
    pub kind: Text,
    /// One of those that is spelled much like it.
    pub nearest: Option<Text>,
}

impl Warning {
    /// A warning for each of the names that were tried in vain on things of this `kind`.
    pub fn unmatched(all: Vec<voxherd::Unmatched>, kind: &str) -> Vec<Warning> {
        let warning = |found: voxherd::Unmatched| {
            Warning::Unmatched(Unmatched {
                worker: found.worker.map(Text::from),
                source: Text::from(&found.source),
                kind: kind.into(),
                nearest: found.nearest.as_ref().map(Text::from),
            })
        };
        all.into_iter().map(warning).collect()
    }
}

impl fmt::Display for Unmatched {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let found = voxherd::Unmatched::new(
            self.worker.as_ref().filter(|it| written_by_user(it)).map(|it| it.as_str().to_owned()),
            self.source.as_str().into(),
            self.nearest.as_ref().map(|near| Name::from(near.as_str())),
        );
        f.write_str(&found.describe(self.kind.as_str()))
    }
}
