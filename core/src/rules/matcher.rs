//! What a name in a rule stands for: exact names, groups and patterns, and which of them wins.

use foldhash::{HashMap, HashSet};
use voxherd_storage::Name;

use super::wildcard::captures;
use super::{Groups, Naming};

/// What starts the name of one of the game's groups.
pub(super) const GAME_GROUP: &str = "group:";

/// Two sources match a node equally well and give it different targets.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "{:?} and {:?} match {node:?} equally well, but make it {:?} and {:?}; add a pair for that exact name",
    sources[0], sources[1], targets[0], targets[1]
)]
pub struct Tie {
    node: Name,
    sources: [Name; 2],
    targets: [Name; 2],
}

/// A list of sources, each with a target, ready to be asked about any node.
#[derive(Debug)]
pub(crate) struct Matcher {
    pairs: Vec<(Name, Option<Name>)>,
    exact: HashMap<Name, Vec<Claim>>,
    patterns: Vec<(Name, Claim)>,
    match_states: bool,
}

/// A source's claim on the nodes that one name or pattern matches.
#[derive(Clone, Copy, Debug)]
struct Claim {
    rank: Rank,
    pair: usize,
}

/// The greater wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    /// A block's name ranks for its states as `NAME[*]` does, and then by how it was listed.
    Pattern {
        literal_bytes: usize,
        block: Option<Listed>,
    },
    Exact(Listed),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Listed {
    InGroup,
    Itself,
}

impl Matcher {
    /// A source with no target keeps the node as it is.
    pub(crate) fn new(pairs: Vec<(Name, Option<Name>)>, naming: Naming<'_>) -> Matcher {
        let Naming { groups, match_states } = naming;
        let (mut exact, mut patterns) = (HashMap::<Name, Vec<Claim>>::default(), Vec::new());
        for (pair, (source, _)) in pairs.iter().enumerate() {
            for member in members(source, groups) {
                let literal_bytes = member.as_bytes().len() - stars(member);
                if stars(member) > 0 {
                    let rank = Rank::Pattern { literal_bytes, block: None };
                    patterns.push((member.clone(), Claim { rank, pair }));
                } else {
                    let listed = if member == source { Listed::Itself } else { Listed::InGroup };
                    let rank = Rank::Exact(listed);
                    exact.entry(member.clone()).or_default().push(Claim { rank, pair });
                }
            }
        }
        Matcher { pairs, exact, patterns, match_states }
    }

    /// A matcher of names without targets.
    pub(crate) fn of_names(names: &[Name], naming: Naming<'_>) -> Matcher {
        Matcher::new(names.iter().map(|name| (name.clone(), None)).collect(), naming)
    }

    /// The sources, as they were written.
    pub(crate) fn sources(&self) -> impl Iterator<Item = &Name> {
        self.pairs.iter().map(|pair| &pair.0)
    }

    /// The exact names that the sources mention, in groups too.
    pub(crate) fn exact_names(&self) -> impl Iterator<Item = &Name> {
        self.exact.keys()
    }

    /// The index of each source that matches `node`, whether it wins or not.
    pub(crate) fn matching<'a>(&'a self, node: &'a Name) -> impl Iterator<Item = usize> + 'a {
        self.claims(node).map(|claim| claim.pair)
    }

    /// Whether any source matches `node`.
    pub(crate) fn matches(&self, node: &Name) -> bool {
        self.claims(node).next().is_some()
    }

    /// What `node` becomes, or `None` if no source matches it.
    pub(crate) fn target(&self, node: &Name) -> Result<Option<Name>, Tie> {
        Ok(self.winner(node)?.map(|(_, target)| target))
    }

    /// As [`Matcher::target`], with the index of the source that says so.
    pub(super) fn winner(&self, node: &Name) -> Result<Option<(usize, Name)>, Tie> {
        let claims: Vec<Claim> = self.claims(node).collect();
        let best = claims.iter().map(|claim| claim.rank).max();
        let mut winners = claims.iter().filter(|claim| Some(claim.rank) == best).map(|claim| {
            let (source, target) = &self.pairs[claim.pair];
            // A source that is its own target keeps each state as it is.
            let changed = target.as_ref().filter(|target| *target != source);
            (claim.pair, changed.map_or(node.clone(), |target| fill(target, source, node)))
        });
        let Some((pair, target)) = winners.next() else {
            return Ok(None);
        };
        if let Some((rival, other)) = winners.find(|(_, other)| *other != target) {
            let sources = [pair, rival].map(|pair| self.pairs[pair].0.clone());
            return Err(Tie { node: node.clone(), sources, targets: [target, other] });
        }
        // A pattern can spell these by accident, and neither may be written.
        Ok((target != "ignore" && target != "").then_some((pair, target)))
    }

    fn claims<'a>(&'a self, node: &'a Name) -> impl Iterator<Item = Claim> + 'a {
        let block = block_of(node).filter(|_| self.match_states);
        let fits = move |pattern: &Name| {
            let mut texts = [node.as_bytes()].into_iter().chain(block);
            texts.any(|text| captures(pattern.as_bytes(), text).is_some())
        };
        let patterns = self.patterns.iter().filter(move |it| fits(&it.0)).map(|it| it.1);
        let exact = self.exact.get(node).into_iter().flatten().copied();
        let of_block = block.into_iter().flat_map(|block| {
            self.exact.get(block).into_iter().flatten().map(move |claim| claim.on_states(block))
        });
        exact.chain(of_block).chain(patterns).filter(|_| *node != "ignore")
    }
}

impl Claim {
    /// What a claim on the name of a block comes to for its states.
    fn on_states(self, block: &[u8]) -> Claim {
        let Rank::Exact(listed) = self.rank else { return self };
        let literal_bytes = block.len() + "[]".len();
        Claim { rank: Rank::Pattern { literal_bytes, block: Some(listed) }, ..self }
    }
}

/// The name of a block, if `node` is one of its states: `NAME[PROPERTIES]`.
fn block_of(node: &Name) -> Option<&[u8]> {
    let name = node.as_bytes().strip_suffix(b"]")?;
    Some(&name[..name.iter().position(|&byte| byte == b'[')?])
}

/// The name of the group, if `name` is `@group`.
pub(super) fn group_name(name: &Name) -> Option<&str> {
    str::from_utf8(name.as_bytes().strip_prefix(b"@")?).ok()
}

/// All of `name`, if it is `group:NAME`.
pub(super) fn game_group(name: &Name) -> Option<&str> {
    str::from_utf8(name.as_bytes()).ok().filter(|name| name.starts_with(GAME_GROUP))
}

pub(super) fn stars(name: &Name) -> usize {
    name.as_bytes().iter().filter(|&&byte| byte == b'*').count()
}

/// The names and patterns that `name` stands for. Groups may hold groups, even themselves.
fn members<'a>(name: &'a Name, groups: &'a Groups) -> Vec<&'a Name> {
    let (mut found, mut open, mut seen) = (Vec::new(), vec![name], HashSet::default());
    while let Some(name) = open.pop() {
        match group_name(name) {
            Some(group) if seen.insert(group) => {
                open.extend(groups.own.get(group).into_iter().flatten())
            }
            Some(_) => {}
            None => match game_group(name) {
                Some(group) => found.extend(groups.game.get(group).into_iter().flatten()),
                None => found.push(name),
            },
        }
    }
    found
}

/// `target` with each `*` replaced by what the same `*` of `source` matched in `node`.
fn fill(target: &Name, source: &Name, node: &Name) -> Name {
    let mut texts = [node.as_bytes()].into_iter().chain(block_of(node));
    let captures = texts.find_map(|text| captures(source.as_bytes(), text));
    let mut captures = captures.unwrap_or_default().into_iter();
    let mut name = Vec::new();
    for &byte in target.as_bytes() {
        match byte {
            b'*' => name.extend(captures.next().unwrap_or_default()),
            _ => name.push(byte),
        }
    }
    Name::from(&name)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn target(pairs: &[(&str, &str)], node: &str) -> Result<Option<String>, Tie> {
        target_with(false, pairs, node)
    }

    fn target_with(
        match_states: bool,
        pairs: &[(&str, &str)],
        node: &str,
    ) -> Result<Option<String>, Tie> {
        let own = std::collections::BTreeMap::from([
            ("soil".to_owned(), vec!["m:dirt*".into(), "m:sand".into(), "@soil".into()]),
            ("all".to_owned(), vec!["@soil".into(), "m:rock".into()]),
        ]);
        let pairs = pairs.iter().map(|&(from, to)| (from.into(), Some(to.into()))).collect();
        let groups = &Groups { own, ..Groups::default() };
        Ok(Matcher::new(pairs, Naming { groups, match_states })
            .target(&node.into())?
            .map(|name| name.to_text()))
    }

    #[test]
    fn the_most_exact_source_wins() {
        let pairs =
            [("*", "any"), ("m:*", "n:*"), ("@all", "g"), ("m:rock", "r"), ("m:sand*", "s")];
        for (node, expected) in [
            ("x", "any"),
            ("m:tree", "n:tree"),
            ("m:dirt_dry", "g"),
            ("m:sand", "g"),
            ("m:sandstone", "s"),
            ("m:rock", "r"),
            ("M:rock", "any"),
        ] {
            assert_eq!(target(&pairs, node), Ok(Some(expected.to_owned())), "{node}");
        }
    }

    #[test]
    fn stars_carry_text_over_in_order() {
        assert_eq!(target(&[("*:*_*", "*/*/*")], "a:b_c_d"), Ok(Some("a/b/c_d".into())));
        assert_eq!(target(&[("*:*", "*:x")], "a:b"), Ok(Some("a:x".into())));
        assert_eq!(target(&[("a*a", "x")], "a"), Ok(None));
        assert_eq!(target(&[("a**a", "<*|*>")], "aba"), Ok(Some("<|b>".into())));
    }

    #[test]
    fn a_tie_is_an_error_only_with_two_targets() {
        assert!(target(&[("a*", "x"), ("*b", "y")], "ab").is_err());
        assert_eq!(target(&[("a*", "x"), ("*b", "x")], "ab"), Ok(Some("x".into())));
        assert_eq!(target(&[("a*", "x"), ("*b", "y"), ("ab", "z")], "ab"), Ok(Some("z".into())));
    }

    #[test]
    fn a_blocks_name_matches_its_states_only_if_asked_to() {
        let pairs = [
            ("m:stairs", "m:slab"),
            ("m:stairs[half=top*", "top"),
            ("m:*_log", "m:*_wood"),
            ("m:door[*]", "m:gate[*]"),
            ("m:snow", "m:snow"),
            ("@all", "g"),
            ("m:sand", "s"),
        ];
        for (node, plain, with_states) in [
            ("m:stairs", Some("m:slab"), "m:slab"),
            ("m:stairs[half=bottom]", None, "m:slab"),
            ("m:stairs[half=top]", Some("top"), "top"),
            ("m:oak_log[axis=y]", None, "m:oak_wood"),
            ("m:door[open=true]", Some("m:gate[open=true]"), "m:gate[open=true]"),
            ("m:snow[layers=3]", None, "m:snow[layers=3]"),
            ("m:rock[a=b]", None, "g"),
            ("m:sand[a=b]", None, "s"),
        ] {
            assert_eq!(target(&pairs, node).unwrap().as_deref(), plain, "{node}");
            assert_eq!(target_with(true, &pairs, node).unwrap().as_deref(), Some(with_states));
        }
        assert_eq!(target_with(true, &pairs, "m:stairs_2[half=top]"), Ok(None));
    }

    #[test]
    fn ignore_is_neither_matched_nor_written() {
        assert_eq!(target(&[("*", "x"), ("ignore", "y")], "ignore"), Ok(None));
        assert_eq!(target(&[("old:*", "*")], "old:ignore"), Ok(None));
    }
}
