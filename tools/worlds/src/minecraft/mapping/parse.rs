//! The keys of a mapping file.

use std::collections::BTreeMap;
use std::sync::Arc;

use voxherd::tools::MistakeTools;
use voxherd::tools::toml_value::{Document, Fields, Value};
use voxherd::{Mistake, RuleError};

use super::checks::{Checks, Reader, well_formed};
use super::pattern::{Conditions, Pattern};
use super::{Entry, Extras, Param2, Table};

/// More than any formspec can show.
const MAX_SLOTS: u16 = 1024;
/// Sets multiply a file's entries, and each new block is compared with them all.
const MAX_ENTRIES: usize = 200_000;
/// Of the entries' patterns and nodes, with each set written out.
const MAX_BYTES: usize = 16 << 20;
/// Of one node's fields and empty inventory. A mapblock may hold 4,096 of it.
const MAX_EXTRA_BYTES: usize = 16 << 10;

/// What the files that were read so far come to.
#[derive(Default)]
pub(super) struct Parsed {
    pub(super) game: String,
    pub(super) fallback: String,
    pub(super) waterlogged: Option<String>,
    pub(super) blocks: Vec<Entry>,
    pub(super) items: Vec<Entry>,
    sets: BTreeMap<String, Vec<(String, String)>>,
    tables: BTreeMap<String, Arc<Table>>,
    /// See [`MAX_BYTES`].
    bytes: usize,
}

impl Parsed {
    /// Adds a file, whose entries win over those before. Only a user's has `checks`.
    pub(super) fn add(&mut self, text: &str, checks: Option<&Checks<'_>>) -> Result<(), RuleError> {
        if text.trim().is_empty() {
            return Err(Mistake::new("the file is empty").into());
        }
        let document = Document::parse(text)?;
        let mut file = document.root();
        if file.get("replace").and_then(Value::boolean) == Some(true) {
            (self.blocks, self.items, self.waterlogged) = Default::default();
            self.fallback.clear();
        }
        if let Some(game) = file.get("game") {
            let is_id = |id: &&str| {
                !id.is_empty()
                    && id.bytes().all(|b| b.is_ascii_alphanumeric() || b"_-".contains(&b))
            };
            let id = game.string().and_then(|id| {
                Some(id).filter(is_id).or_else(|| game.expected("the name of a game's folder"))
            });
            self.game = id.unwrap_or_default().to_owned();
            if self.game != "minetest" && self.game.eq_ignore_ascii_case("minetest") {
                game.report(|| Mistake::unknown("game", &self.game, ["minetest"]));
            }
        }
        let reader = Reader { checks, is_minetest: self.game == "minetest" };
        let node = |value: Value<'_>| value.string().map(|name| reader.node(name.into(), value));
        let fallback =
            if self.fallback.is_empty() { file.require("fallback") } else { file.get("fallback") };
        self.fallback = fallback.and_then(node).unwrap_or(self.fallback.clone());
        self.waterlogged = file.get("waterlogged").and_then(node).or(self.waterlogged.take());
        for set in file.entries("sets") {
            let member = |member: Value<'_>| Some((member.key.to_owned(), member.word()?));
            self.sets
                .insert(set.key.into(), set.entries().into_iter().filter_map(member).collect());
        }
        for table in file.entries("param2") {
            let row = |row: Value<'_>| Some((noted(row, Conditions::parse(row.key))?, row.byte()?));
            let rows = table.entries().into_iter().filter_map(row).collect();
            self.tables.insert(table.key.into(), Arc::new(rows));
        }
        for key in ["fallbacks", "blocks", "items"] {
            file.entries(key).into_iter().for_each(|value| self.add_entries(key, value, reader));
        }
        drop(file);
        document.finish()
    }

    fn add_entries(&mut self, section: &str, value: Value<'_>, reader: Reader<'_>) {
        let (node, param2, extras) = match value.is_table() && section != "items" {
            true => self.details(value.fields()),
            false => (Some(value), Param2::Fixed(0), None),
        };
        let Some((node_value, node)) = node.and_then(|value| Some((value, value.string()?))) else {
            return;
        };
        if Pattern::split(value.key).next().is_none() {
            value.report(|| Mistake::new("this key names no block"));
        }
        for text in Pattern::split(value.key) {
            let set = text.split_once('{').and_then(|(_, rest)| Some(rest.split_once('}')?.0));
            let members = match set.map(|name| self.sets.get(name).ok_or(name)) {
                None => &vec![Default::default()],
                Some(Ok(members)) => members,
                Some(Err(name)) => {
                    return value.report(|| Mistake::unknown("set", name, self.sets.keys()));
                }
            };
            let place = format!("{{{}}}", set.unwrap_or(""));
            let list = if section == "items" { &mut self.items } else { &mut self.blocks };
            if list.len() + members.len() > MAX_ENTRIES {
                return value.report(|| Mistake::new("a mapping has at most 200,000 entries"));
            }
            let written = |text: &str, word: &str| {
                text.len().saturating_add(text.matches(&place).count().saturating_mul(word.len()))
            };
            for (from, to) in members {
                let bytes = written(text, from).saturating_add(written(node, to));
                self.bytes = self.bytes.saturating_add(bytes);
                if self.bytes > MAX_BYTES {
                    let cause = "a mapping has at most 16 MiB, with its sets written out";
                    return value.report(|| Mistake::new(cause));
                }
                let Some(pattern) = noted(value, Pattern::parse(&text.replace(&place, from)))
                else {
                    return;
                };
                let node = node.replace(&place, to);
                list.push(Entry {
                    pattern,
                    node: match section {
                        "items" => well_formed(node, node_value),
                        _ => reader.node(node, node_value),
                    },
                    param2: param2.clone(),
                    extras: extras.clone(),
                    is_fallback: section == "fallbacks",
                    is_users: reader.checks.is_some(),
                    is_in_set: set.is_some(),
                });
            }
        }
    }

    fn details<'d>(
        &self,
        mut keys: Fields<'d>,
    ) -> (Option<Value<'d>>, Param2, Option<Arc<Extras>>) {
        let param2 = |value: Value<'_>| match value.is_string() {
            true => {
                let name = value.string()?;
                if !self.tables.contains_key(name) && name.trim().parse::<u8>().is_ok() {
                    return value.expected("a number without quotes, or the name of a table");
                }
                let unknown = || Mistake::unknown("param2 table", name, self.tables.keys());
                noted(value, self.tables.get(name).cloned().ok_or_else(unknown)).map(Param2::By)
            }
            false => value.byte().map(Param2::Fixed),
        };
        let field = |field: Value<'_>| Some((field.key.to_owned(), field.word()?));
        let list = |list: Value<'_>| {
            const SIZES: &str = "a number of slots from 1 to 1024";
            if list.key.is_empty() || list.key.contains(|c: char| c.is_whitespace()) {
                list.report(|| Mistake::new("the name of an inventory list is one word"));
            }
            let slots = Some(list.integer(SIZES)?).filter(|slots| (1..=MAX_SLOTS).contains(slots));
            Some((list.key.to_owned(), slots.or_else(|| list.expected(SIZES))?))
        };
        let timer = |timer: Value<'_>| {
            let seconds = Some(timer.number()?).filter(|seconds| (0.001..=2e6).contains(seconds));
            let seconds = seconds.or_else(|| timer.expected("seconds, from 0.001 to 2000000"))?;
            Some((seconds * 1000.0).round() as i32)
        };
        let node = keys.require("node");
        let param2 = keys.get("param2").and_then(param2).unwrap_or(Param2::Fixed(0));
        let extras = Extras {
            fields: keys.entries("fields").into_iter().filter_map(field).collect(),
            lists: keys.entries("inventory").into_iter().filter_map(list).collect(),
            timer_millis: keys.get("timer").and_then(timer),
        };
        if let Some(node) = node.filter(|_| extras.bytes() > MAX_EXTRA_BYTES) {
            node.report(|| Mistake::new("a node has at most 16 KiB of fields and inventory"));
        }
        (node, param2, (extras != Extras::default()).then(|| Arc::new(extras)))
    }
}

impl Extras {
    /// About what they take in a mapblock, for each cell.
    fn bytes(&self) -> usize {
        let fields = self.fields.iter().map(|(key, value)| 7 + key.len() + value.len());
        let lists =
            self.lists.iter().map(|(name, slots)| 36 + name.len() + 6 * usize::from(*slots));
        fields.chain(lists).sum()
    }
}

fn noted<T>(value: Value<'_>, result: Result<T, Mistake>) -> Option<T> {
    result.map_err(|mistake| value.report(|| mistake)).ok()
}
