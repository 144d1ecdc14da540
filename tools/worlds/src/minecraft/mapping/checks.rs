//! Whether a game can have the nodes that a mapping file names.

use std::collections::BTreeSet;

use voxherd::tools::MistakeTools;
use voxherd::tools::toml_value::Value;
use voxherd::{Mistake, NodeDefs};

/// How a user's file is checked.
pub(super) struct Checks<'a> {
    defs: &'a NodeDefs,
    /// Whether `defs` has every node that the world may hold, and not only Minetest Game's.
    is_complete: bool,
    /// The mods that `defs` has nodes of.
    mods: BTreeSet<&'a [u8]>,
}

/// Takes the node names of one file. The shipped one has no checks.
#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    pub(super) checks: Option<&'a Checks<'a>>,
    pub(super) is_minetest: bool,
}

impl<'a> Checks<'a> {
    pub(super) fn new(defs: &'a NodeDefs, is_complete: bool) -> Checks<'a> {
        let mod_of = |name: &'a [u8]| Some(&name[..name.iter().position(|&byte| byte == b':')?]);
        let mods = defs.iter().filter_map(|(name, _)| mod_of(name.as_bytes())).collect();
        Checks { defs, is_complete, mods }
    }
}

impl Reader<'_> {
    /// Notes a mistake if the game cannot have this node. Of a mod that is not known, it may.
    pub(super) fn node(self, name: String, value: Value<'_>) -> String {
        let Some(checks) = self.checks.filter(|checks| checks.defs.get(&name).is_none()) else {
            return name;
        };
        let is_of_known_mod = (name.split_once(':'))
            .is_none_or(|(of, _)| checks.mods.contains(of.trim().to_lowercase().as_bytes()));
        if (checks.is_complete || self.is_minetest && is_of_known_mod) && !name.contains('{') {
            let known = checks.defs.iter().map(|(name, _)| name.to_text());
            let known = known.filter(|name| name.contains(':')).chain(["air".into()]);
            value.report(|| Mistake::unknown("node", &name, known));
            return name;
        }
        well_formed(name, value)
    }
}

/// Notes a mistake unless Luanti would let a mod register this name.
pub(super) fn well_formed(name: String, value: Value<'_>) -> String {
    let is_word = |word: &str| {
        (1..=255).contains(&word.len())
            && word.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_')
    };
    let is_mod = |word: &str| is_word(word) && !word.bytes().any(|b| b.is_ascii_uppercase());
    if !name.split_once(':').is_some_and(|(of, name)| is_mod(of) && is_word(name)) {
        let hint = if name.contains('{') { "; a {set} must be in the key too" } else { "" };
        value.report(|| Mistake::new(format!("{name:?} is not a name like \"mod:thing\"{hint}")));
    }
    name
}
