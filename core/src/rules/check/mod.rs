//! Finds the mistakes in rules that are well formed, whether they came from a file or from code.

mod closed;
mod moves;

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use voxherd_storage::{CellPos, Name, NameTable};

use super::matcher::{game_group, group_name, stars};
use super::mistake::Step;
use super::{
    At, Conditions, Finder, Limits, Matcher, Mistake, RuleError, Rules, Test, Tier, Worker,
};

/// The label that the engine gives a chunk whose workers failed. It is always registered.
pub(crate) const WORKER_FAILED: &str = "worker_failed";

/// `knows_game` says that the game's groups are in the rules. `closed` has every node that a target
/// may be.
pub(super) fn mistakes(
    rules: &Rules,
    knows_game: bool,
    closed: Option<&NameTable>,
) -> Vec<Mistake> {
    let tags = rules.tags.iter().map(String::as_str).chain([WORKER_FAILED]).collect();
    let mut check = Check { rules, knows_game, closed, tags, place: Vec::new(), found: Vec::new() };
    check.each("tags", &rules.tags, |check, tag| {
        check.require(is_word(tag), || format!("the tag {tag:?} is empty, too long or has spaces"));
    });
    check.key("groups", |check| {
        rules.groups.own.iter().for_each(|(name, members)| check.names(name, members));
    });
    let mut names = BTreeSet::new();
    check.each("worker", &rules.workers, |check, worker| {
        let first = check.found.len();
        check.key("name", |check| {
            check.require(!worker.name.is_empty(), || "the name is empty".into());
            check.require(worker.name.len() <= 255, || "the name is over 255 bytes long".into());
            check.require(names.insert(&worker.name), || "duplicate worker name".into());
        });
        check.worker(worker);
        let part = format!("worker {:?}", worker.name);
        let found: Vec<_> = check.found.drain(first..).collect();
        check.found.extend(found.into_iter().map(|mistake| mistake.within(&part)));
    });
    check.each("finder", &rules.finders, Check::finder);
    check.found
}

/// Whether a tag can be typed as one word of a chat command.
pub(crate) fn is_word(tag: &str) -> bool {
    (1..=255).contains(&tag.len()) && !tag.contains(|c: char| c.is_whitespace() || c.is_control())
}

struct Check<'a> {
    rules: &'a Rules,
    knows_game: bool,
    closed: Option<&'a NameTable>,
    tags: BTreeSet<&'a str>,
    place: Vec<Step>,
    found: Vec<Mistake>,
}

impl<'a> Check<'a> {
    fn worker(&mut self, worker: &'a Worker) {
        let (replaces, finds) = (!worker.replace.is_empty(), !worker.find.is_empty());
        let custom = worker.hooks.custom.is_some();
        let has_keys = replaces
            || finds
            || !worker.tests.is_empty()
            || worker.set_param2.is_some()
            || worker.clear_metadata
            || worker.moves.is_some()
            || !worker.scales.is_empty();
        self.require(!(custom && has_keys), || {
            "a custom worker tests and writes its cells itself, and takes no `replace`, `find`, \
             `when`, `set_param2`, `clear_metadata`, `moves` or `scale_chance`"
                .into()
        });
        self.require(replaces || finds || custom, || {
            "it needs `replace` or `find`, with a node in it".into()
        });
        self.key("find", |check| {
            check.require(!(replaces && finds), || "it has both `replace` and `find`".into());
        });
        self.names("find", &worker.find);
        self.key("replace", |check| check.pairs(&worker.replace, worker));
        self.each("where", &worker.tests, Check::test);
        self.key("chance", |check| {
            let chance = worker.chance;
            check.require((0.0..=1.0).contains(&chance), || {
                format!("chance {chance} is outside 0 to 1")
            });
        });
        self.scales(&worker.scales);
        self.key("move", |check| worker.moves.iter().for_each(|moves| check.moves(moves, worker)));
        let writes = [
            ("set_param2", worker.set_param2.is_some()),
            ("clear_metadata", worker.clear_metadata),
            ("relight", worker.relight),
            ("ignore_protection", worker.ignore_protection),
            ("move", worker.moves.is_some()),
        ];
        for (key, given) in writes {
            let cause = || format!("`find` changes no cells, so `{key}` needs `replace`");
            self.key(key, |check| check.require(!(given && finds), cause));
        }
        self.key("work_every", |check| {
            let valid = worker.work_every.is_none_or(|seconds| (0.001..=1e12).contains(&seconds));
            check.require(valid, || "work_every must be from 0.001 to 1e12 game seconds".into());
        });
        self.key("tier", |check| {
            check.require(worker.tier >= Tier::Loaded, || "the lowest tier is `loaded`".into());
        });
        self.conditions(&worker.enabled_when);
        worker.tag_lists().for_each(|(key, tags)| self.tag_list(key, tags));
    }

    fn conditions(&mut self, conditions: &Conditions) {
        self.key("enabled_when", |check| {
            for (param, values) in conditions {
                check.key(param, |check| {
                    let params = &check.rules.params;
                    if !params.contains_key(param) {
                        check.report(|| Mistake::unknown("parameter", param, params.keys()));
                    }
                    check
                        .require(!values.is_empty(), || format!("no value of {param:?} is listed"));
                });
            }
        });
    }

    fn pairs(&mut self, pairs: &[(Name, Name)], worker: &Worker) {
        for (source, target) in pairs {
            self.key(&source.to_text(), |check| {
                check.name(source);
                let bytes = target.as_bytes();
                let problem = if bytes.is_empty() {
                    "is empty; to remove a node, make it \"air\""
                } else if *target == "ignore" {
                    "stands for space that was never generated, and is never written"
                } else if group_name(target).or(game_group(target)).is_some() {
                    "is a group, but must be one node"
                } else if bytes.len() > Name::MAX_LEN {
                    "is longer than 65,535 bytes"
                } else if bytes.trim_ascii() != bytes {
                    "starts or ends with a space"
                } else if stars(target) > stars(source) {
                    "has more * than its source"
                } else {
                    return;
                };
                check.report(|| {
                    Mistake::new(format!("the target {target:.80} of {source:?} {problem}"))
                });
            });
        }
        let targeted = pairs.iter().map(|(source, target)| (source.clone(), Some(target.clone())));
        let matcher = Matcher::new(targeted.collect(), self.rules.naming(worker));
        if let Some(names) = self.closed {
            self.targets(pairs, &matcher, names);
        }
        let exact: BTreeSet<&Name> = matcher.exact_names().collect();
        for tie in exact.into_iter().filter_map(|name| matcher.target(name).err()) {
            self.report(|| Mistake::new(tie.to_string()));
        }
    }

    fn at(&mut self, at: &At) {
        if let At::Offsets(offsets) = at {
            self.key("at", |check| check.require(!offsets.is_empty(), || "`at` is empty".into()));
            let mut seen = BTreeSet::new();
            self.each("at", offsets, |check, offset| {
                let near = offset.iter().all(|part| (-1..=1).contains(part));
                check.require(near, || {
                    format!("each part of the offset {offset:?} must be from -1 to 1")
                });
                check.require(seen.insert(*offset), || {
                    format!("the offset {offset:?} is listed twice")
                });
            });
        }
    }

    fn test(&mut self, test: &'a Test) {
        self.at(&test.at);
        self.key("at_least", |check| {
            let (at_least, cells) = (test.at_least, test.at.offsets().len().max(1));
            check.require((1..=cells).contains(&(at_least as usize)), || {
                format!("at_least is {at_least}, but must be from 1 to {cells}, the cells that the test looks at")
            });
        });
        for (key, names) in [("is", &test.is), ("is_not", &test.is_not)] {
            self.names(key, names.as_deref().unwrap_or_default());
        }
        let lists_none = test.is.as_ref().is_some_and(Vec::is_empty);
        self.key("is", |check| check.require(!lists_none, || "`is` lists no node".into()));
        self.range("param2", test.param2, 0..=255);
        self.range("day_light", test.day_light, 0..=15);
        self.range("night_light", test.night_light, 0..=15);
        self.range("y", test.y, CellPos::MIN.into()..=CellPos::MAX.into());
    }

    fn range(&mut self, key: &str, limits: Option<Limits>, valid: RangeInclusive<i64>) {
        let Some(Limits { min, max }) = limits else {
            return;
        };
        let (least, most) = (*valid.start(), *valid.end());
        let (min, max) = (min.unwrap_or(least), max.unwrap_or(most));
        self.key(key, |check| match [min, max].into_iter().find(|end| !valid.contains(end)) {
            Some(end) => {
                check.require(false, || format!("{key} {end} is outside {least} to {most}"))
            }
            None => {
                check.require(min <= max, || format!("the {key} range {min} to {max} is empty"))
            }
        });
    }

    fn finder(&mut self, finder: &'a Finder) {
        self.require(finder.biomes.is_empty() != finder.decorations.is_empty(), || {
            "a finder needs either `biomes` or `decorations`".into()
        });
        self.tag_list("add_labels", &finder.add_labels);
        self.tag_list("remove_labels", &finder.remove_labels);
    }

    fn tag_list(&mut self, key: &str, tags: &[String]) {
        self.each(key, tags, |check, tag| {
            if !check.tags.contains(tag.as_str()) {
                let known = &check.rules.tags;
                check.report(|| Mistake::unknown("tag", tag, known));
            }
        });
    }

    fn names(&mut self, key: &str, names: &[Name]) {
        self.each(key, names, Check::name);
    }

    fn name(&mut self, name: &Name) {
        let groups = &self.rules.groups;
        self.require(*name != "", || "a node name is empty".into());
        if let Some(group) = group_name(name).filter(|group| !groups.own.contains_key(*group)) {
            self.report(|| Mistake::unknown("group", group, groups.own.keys()));
        }
        match game_group(name).filter(|group| self.knows_game && !groups.game.contains_key(*group))
        {
            Some(group) if groups.game.is_empty() => self.require(false, || {
                format!("{group:?} needs the game's node definitions, but no node with a group is defined")
            }),
            Some(group) => self.report(|| Mistake::unknown("group", group, groups.game.keys())),
            None => {}
        }
    }

    fn key(&mut self, key: &str, check: impl FnOnce(&mut Self)) {
        self.place.push(Step::Key(key.to_owned()));
        check(self);
        self.place.pop();
    }

    fn each<'i, T>(&mut self, key: &str, items: &'i [T], mut check: impl FnMut(&mut Self, &'i T)) {
        self.key(key, |this| {
            for (index, item) in items.iter().enumerate() {
                this.place.push(Step::Index(index));
                check(this, item);
                this.place.pop();
            }
        });
    }

    fn require(&mut self, holds: bool, cause: impl FnOnce() -> String) {
        if !holds {
            self.report(|| Mistake::new(cause()));
        }
    }

    fn report(&mut self, mistake: impl FnOnce() -> Mistake) {
        if self.found.len() < RuleError::MAX_MISTAKES {
            let mut mistake = mistake();
            mistake.place.clone_from(&self.place);
            self.found.push(mistake);
        }
    }
}
