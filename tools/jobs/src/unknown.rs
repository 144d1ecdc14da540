//! Lists what a game does not define, for a job that is about to change or delete it.

use std::collections::BTreeMap;

use voxherd::tools::CompiledWorker;
use voxherd::{Name, NameTable, Rules, Worker};
use voxherd_worlds::game::Game;
use voxherd_worlds::seam::SavedWorld;
use voxherd_worlds::{Job, JobError, REPLACE_WORKER, Warning, census};

use crate::count::count_selected;
use crate::named::{Kind, Named, Selection};
use crate::things::{Things, count_things};

/// How many there are of each unknown thing of some kinds.
#[derive(Clone, Debug, Default)]
pub struct Unknown {
    /// In the order in which the kinds were asked for.
    pub counts: Vec<(Kind, BTreeMap<Name, u64>)>,
    /// Of names that had to be left out, and pairs that took nothing.
    pub warnings: Vec<Warning>,
}

#[derive(Debug, thiserror::Error)]
enum UnknownError {
    #[error(
        "--unknown would also match the things of installed mods, since the world has no definitions \
         of its own; run `voxherd nodes-mod` on it and start its server once, or pass --nodes"
    )]
    NoDefinitions,
    #[error("--unknown needs definitions that are up to date, so nothing was changed: {0}")]
    Doubt(Warning),
}

voxherd_worlds::particular_errors!(UnknownError);

/// Lists the unknown things among `names`. Refuses definitions that may lack what the game has.
pub fn list_unknown(
    world: &dyn SavedWorld,
    job: &Job,
    kinds: &[Kind],
    names: &[Name],
    players: bool,
) -> Result<Unknown, JobError> {
    let defined = job.for_world(world)?;
    match (world.own_game(&defined.game)?, defined.doubt_of_definitions(world)?) {
        (Game::BuiltIn { .. }, _) if world.has_no_mods() => {}
        (Game::BuiltIn { .. } | Game::Minecraft, _) => {
            return Err(UnknownError::NoDefinitions.into());
        }
        (_, Some(doubt)) => return Err(UnknownError::Doubt(doubt).into()),
        (_, None) => {}
    }
    let selection = Selection { names, unknown: true };
    let mut unknown = Unknown::default();
    for &kind in kinds {
        let mut counts = match kind {
            Kind::Node => count_selected(world, job, selection)?.nodes,
            Kind::Item => count_things(world, job, Things { kind, selection, players })?.0,
            Kind::Object => count_things(world, job, Things { kind, selection, players: false })?.0,
        };
        if kind == Kind::Node && kinds.contains(&Kind::Item) {
            // One list of names serves both, and must not take the stacks of an item that is known.
            let items = Named::select(
                world,
                job,
                Kind::Item,
                Selection { names: &[], unknown: true },
                &mut Vec::new(),
            )?;
            counts.retain(|name, _| items.has(Some(name.as_bytes())).unwrap_or(false));
        }
        unknown.counts.push((kind, counts));
    }
    let has_any = unknown.counts.iter().any(|(_, counts)| !counts.is_empty());
    if has_any && matches!(defined.game, Game::BuiltIn { .. }) {
        unknown.warnings.push(Warning::OnlyBuiltInNodes);
    }
    Ok(unknown)
}

impl Unknown {
    /// A pair for each name, with the target that `pairs` give it. The names that would be read as
    /// patterns are left out.
    pub fn pairs(&mut self, pairs: &[(Name, Name)]) -> Result<Vec<(Name, Name)>, JobError> {
        // No worker has an empty target.
        const NOTHING: &str = "(nothing)";
        let filled = |(old, new): &(Name, Name)| {
            (old.clone(), if *new == "" { NOTHING.into() } else { new.clone() })
        };
        let worker = Worker::simple_replacer(REPLACE_WORKER, pairs.iter().map(filled));
        let worker = CompiledWorker::new(&worker, &Rules::new());
        let table = NameTable::default();
        let mut exact = BTreeMap::new();
        let mut skipped = Vec::new();
        for name in self.counts.iter().flat_map(|(_, counts)| counts.keys()) {
            let bytes = name.as_bytes();
            if bytes.is_empty()
                || bytes.contains(&b'*')
                || bytes[0] == b'@'
                || bytes.starts_with(b"group:")
            {
                skipped.push(name);
                continue;
            }
            let target = census::name_of(&table, worker.renamed(table.register(name)?, &table)?);
            exact.insert(name.clone(), if target == NOTHING { "".into() } else { target });
        }
        if !skipped.is_empty() {
            self.warnings.push(Warning::UnknownNamesSkipped(skipped.into_iter().collect()));
        }
        // A misspelt pair would leave its thing to `*`.
        let mut unmatched = worker.unmatched(&table);
        unmatched.retain(|it| it.source != "*");
        self.warnings.extend(Warning::unmatched(unmatched, "unknown name"));
        Ok(exact.into_iter().collect())
    }
}
